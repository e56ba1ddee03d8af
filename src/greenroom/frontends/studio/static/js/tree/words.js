// What a writer calls each type of node.
const WORDS = {
  sequence: ["In order", "Runs its steps from the top, and stops at a “no”"],
  selector: ["First that fits", "Tries its steps from the top, and stops at the first that fits"],
  random: ["One at random", "Runs one of its steps"],
  succeed: ["Either way", "The steps after it run, whatever comes of this one"],
  invert: ["Unless", "Turns a yes into a no, and a no into a yes"],
  fail: ["Then stop", "Runs its step, and counts as a “no”"],
  loop: ["Repeat", "Runs its step several times"],
  cooldown: ["Not too often", "Runs its step, and then skips it for a while"],
  subtree: ["Include", "Runs the tree in another file"],
  query: ["When", "Asks the judge about the chat"],
  random_roll: ["Dice", "Rolls a die"],
  check_state: ["If remembered", "Tests what the story has remembered"],
  check_fact: ["If the game says", "Tests a fact that the game sent"],
  check_sentiment: ["If they feel", "Tests how the character feels about the player"],
  check_standing: ["If a group thinks", "Tests what a group thinks of the player"],
  add_scenarios: ["Tell them", "Gives the character a direction"],
  set_state: ["Remember", "Keeps something for later turns"],
  increment_state: ["Count", "Adds to a number that is remembered"],
  create_vars: ["Gauges", "Shows the character numbers, such as their patience"],
  set_vars: ["Set gauges", "Changes those numbers for this turn"],
  perform: ["Do", "Makes the character perform an action"],
};

export const wordFor = (type) => (Object.hasOwn(WORDS, type) ? WORDS[type][0] : type || "unknown");
export const hintFor = (type) => (Object.hasOwn(WORDS, type) ? WORDS[type][1] : "");
export const isCondition = (type) => /^(query|random_roll|check_)/.test(type);
export const isGroup = (type) => ["sequence", "selector", "random"].includes(type);
