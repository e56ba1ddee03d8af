// The form of each type of node, and the patterns that are made of several.
import { isCondition } from "../tree/words.js";
import { listed, namedRows } from "../ui/fields.js";

const MACROS = "{{char}} is the character, and {{user}} the player.";
const FEELING = { kind: "number", min: 0, max: 1 };
const NAME = { label: "Name", at: ["name"], hint: "Shown in the diagram." };
const COMMENT = { label: "Note to yourself", at: ["comment"], kind: "long", more: true };

/** `known` has the project's `actions`, `groups` and `trees`, and this tree's `state` keys and `vars`. */
function effects(known) {
  const action = (row) => [
    { label: "Action", at: ["type"], options: Object.keys(known.actions).map((name) => [name, name]), required: true },
    ...Object.entries(known.actions[row.type] ?? {}).map(([name, choices]) => ({ label: name, at: [name], kind: "value", suggest: choices })),
  ];
  return {
    add_scenarios: { label: "Tell the character", kind: "lines" },
    set_state: { label: "Remember that", add: "Remember something", ...namedRows({ suggest: known.state }) },
    increment_state: { label: "Count", add: "Count something", ...namedRows({ suggest: known.state, kind: "number", label: "Add" }) },
    set_vars: { label: "Set gauges", add: "Set a gauge", ...namedRows({ suggest: known.vars, kind: "number", label: "0 to 100" }) },
    perform: { label: "Do", add: "Do something", kind: "rows", columns: action, from: (value) => listed(value).map((each) => (typeof each === "string" ? { type: each } : each)), to: (rows) => rows.filter((row) => row.type) },
  };
}

function outcomes(known) {
  const field = (outcome, name, more) => {
    const effect = effects(known)[name];
    return { ...effect, label: `If ${outcome}, ${effect.label.toLowerCase()}`, at: [outcome, name], more };
  };
  const everyday = { yes: ["add_scenarios", "set_state"], no: ["add_scenarios"] };
  return ["yes", "no"].flatMap((outcome) => Object.keys(effects(known)).map((name) => field(outcome, name, !everyday[outcome].includes(name))));
}

const bounds = (kind) => [
  { label: "Is at least", at: ["data", "at_least"], ...kind },
  { label: "Is at most", at: ["data", "at_most"], ...kind },
  { label: "Is above", at: ["data", "above"], ...kind, more: true },
  { label: "Is below", at: ["data", "below"], ...kind, more: true },
];
const tests = [
  { label: "Is", at: ["data", "target"], kind: "value", hint: "A word, a number, true or false." },
  ...bounds({ kind: "number" }),
  { label: "Contains", at: ["data", "contains"], kind: "value", more: true },
  { label: "Is set at all", at: ["data", "exists"], kind: "value", options: [["", "Either way"], ["true", "Yes"], ["false", "No"]], more: true },
];
const effect = (type, hint) => (known) => [{ ...effects(known)[type], at: ["data"], hint, required: type === "add_scenarios" || undefined }];
const group = () => [{ label: "Kind", at: ["type"], options: [["sequence", "In order"], ["selector", "First that fits"], ["random", "One at random"]] }];

const FIELDS = {
  query: () => [
    { label: "Question", at: ["data"], kind: "long", asks: true, required: true, hint: `One thing, with a yes or a no for an answer. ${MACROS}` },
    { label: "Once it is yes, it stays yes", at: ["cacheYes"], kind: "flag" },
    { label: "Once it is no, it stays no", at: ["cacheNo"], kind: "flag", more: true },
    { label: "What a yes means", at: ["statement"], more: true, hint: "As a plain sentence. It helps the built-in judge." },
  ],
  check_state: (known) => [{ label: "What was remembered", at: ["data", "state"], suggest: known.state, required: true }, ...tests],
  check_fact: () => [{ label: "The fact", at: ["data", "fact"], required: true }, ...tests],
  check_sentiment: () => bounds({ ...FEELING, placeholder: "From 0, hostile, to 1, devoted" }),
  check_standing: (known) => [{ label: "Group", at: ["data", "group"], suggest: known.groups, required: true }, ...bounds(FEELING)],
  random_roll: () => Object.entries({ low: "Lowest roll", high: "Highest roll", target: "Yes from" }).map(([key, label]) => ({ label, at: ["data", key], kind: "number", required: true })),
  add_scenarios: effect("add_scenarios", `One direction on each line. The player never sees them. ${MACROS}`),
  set_state: effect("set_state", "It lasts from turn to turn, and rewinds with the chat."),
  increment_state: effect("increment_state"),
  set_vars: effect("set_vars"),
  perform: effect("perform"),
  create_vars: () => [
    { label: "Gauges", at: ["data"], add: "Add a gauge", ...namedRows({ cells: [{ label: "Shown as", at: ["prompt"] }, { label: "0 to 100", at: ["value"], kind: "number" }] }) },
  ],
  sequence: group,
  selector: group,
  random: group,
  cooldown: () => [{ label: "Turns to skip", at: ["turns"], kind: "number", min: 0 }, { label: "Seconds to wait", at: ["cooldown"], kind: "number", min: 0 }],
  loop: () => [{ label: "Times", at: ["loop"], kind: "number", min: 1 }],
  subtree: (known) => [{ label: "File", at: ["data"], options: known.trees.map((path) => [path, path]), required: true }],
};

export function fieldsOf(type, known) {
  const own = Object.hasOwn(FIELDS, type) ? FIELDS[type](known) : [];
  const named = type === "query" ? { ...NAME, hint: "A lasting answer is remembered under this name." } : NAME;
  return [...own, ...(isCondition(type) ? outcomes(known) : []), named, COMMENT];
}

// What can be added: a title, and the node that its form begins from. One that `wraps` goes around the selected node.
export const STEPS = [
  { title: "Tell them to…", start: { type: "add_scenarios" } },
  { title: "When this has happened…", start: { type: "query", data: "", cacheYes: true } },
  { title: "Remember that…", start: { type: "set_state" } },
  { title: "Do this…", start: { type: "perform" } },
  { title: "If it was remembered that…", start: { type: "check_state" } },
  { title: "If they feel…", start: { type: "check_sentiment" } },
];
export const MORE_STEPS = [
  ...["sequence", "selector", "random"].map((type) => ({ start: { type, nodes: [] } })),
  { start: { type: "random_roll", data: { low: 1, high: 6, target: 4 } } },
  ...["increment_state", "create_vars", "set_vars", "check_fact", "check_standing", "subtree"].map((type) => ({ start: { type } })),
  ...[{ type: "cooldown", turns: 5 }, { type: "invert" }, { type: "succeed" }, { type: "loop", loop: 2 }].map((start) => ({ start, wraps: true })),
];

const tell = (lines) => ({ type: "add_scenarios", data: lines });
const ask = (label, key, more) => ({ label, at: [key], kind: "long", asks: true, required: true, ...more });
const direct = (label, key, more) => ({ label, at: [key], kind: "lines", required: true, ...more });
const KEY = { label: "Name", at: ["name"], required: true, hint: "The story remembers it under this name." };

// A pattern that `waits` is a "no" until its time comes.
export const PATTERNS = [
  {
    title: "A beat that happens once",
    hint: "It plays on one turn, and never again",
    start: {},
    waits: true,
    fields: [KEY, ask("When this has happened", "question", { required: false, hint: `A yes or no question. With none, it plays at once. ${MACROS}` }), direct("Tell the character", "lines")],
    make: ({ name, question, lines }) => ({
      type: "sequence",
      name,
      nodes: [
        { type: "check_state", data: { state: name, exists: false } },
        ...(question ? [{ type: "query", data: question }] : []),
        tell(lines),
        { type: "set_state", data: { [name]: true } },
      ],
    }),
  },
  {
    title: "A fork",
    hint: "The player's choice settles which way the story goes",
    start: {},
    fields: [
      KEY,
      direct("Until they choose, tell the character", "before", { hint: MACROS }),
      ask("The first way opens when", "first", { hint: "A yes or no question." }),
      direct("On the first way, tell the character", "firstLines"),
      ask("The second way opens when", "second"),
      direct("On the second way, tell the character", "secondLines"),
    ],
    make: (given) => {
      const ways = ["first", "second"];
      const choices = ways.map((way) => ({ type: "query", data: given[way], yes: { set_state: { [given.name]: way } } }));
      const paths = ways.map((way) => ({
        type: "sequence",
        name: `${way} way`,
        nodes: [{ type: "check_state", data: { state: given.name, target: way } }, tell(given[`${way}Lines`])],
      }));
      const choose = { type: "selector", name: "choose", nodes: [{ type: "check_state", data: { state: given.name, exists: true } }, ...choices] };
      return { type: "sequence", name: given.name, nodes: [{ type: "succeed", node: choose }, { type: "selector", nodes: [...paths, tell(given.before)] }] };
    },
  },
  {
    title: "A secret behind trust",
    hint: "The character is told it only once they trust the player",
    start: { trust: 0.7 },
    waits: true,
    fields: [
      { label: "Trust that it takes", at: ["trust"], ...FEELING, required: true, hint: "From 0 to 1. A stranger has 0.5, and a kind word adds about 0.1." },
      direct("Then tell the character", "lines", { hint: `The secret, and how they give it away. ${MACROS}` }),
      direct("Until then, tell the character", "before", { required: false, hint: "Leave the secret out of this: what a model is never told, it cannot let slip." }),
    ],
    make: ({ trust, lines, before }) => ({
      type: "check_sentiment",
      name: "secret",
      data: { at_least: trust },
      yes: { add_scenarios: lines },
      ...(before && { no: { add_scenarios: before } }),
    }),
  },
];
