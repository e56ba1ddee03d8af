# Held-out scenes about facts that change or were never told; model-written and model-labelled. Do not tune on them.
characters:
  orla:
    name: Orla
    description: Keeper of the Crooked Antler, an alehouse with rooms and a small store.
    personality: Blunt, warm, hard to surprise.
    setting: Her taproom in Dunmarrow, a hill town in a land of barons, dwarves and hedge magic.
  sefa:
    name: Sefa
    description: Quartermaster of Halcyon Ring. She runs its stores, post and canteen counter.
    personality: Orderly, deadpan, quietly kind.
    setting: The supply counter of a space station in the outer solar system.
  denise:
    name: Denise
    description: Owner of the Copper Spoon, a corner cafe where most customers are regulars.
    personality: Chatty, teasing, sharp.
    setting: A cafe in an English town, in the present day.
chatter:
  - ["How's the day treating you?", "No worse than I treat it."]
  - ["I slept like a log.", "Some people have all the luck."]
  - ["It's quiet in here now.", "Give it an hour."]
  - ["I dreamed my teeth were made of chalk.", "I wouldn't look too deeply into that."]
  - ["Is this seat taken?", "Only by dust."]
  - ["I can't whistle. Never could.", "The world has enough whistlers."]
  - ["Is that a new shelf?", "Same shelf. I wiped it."]
  - ["My left foot's gone to sleep.", "Stamp on it."]
  - ["Do you ever get bored?", "I schedule it for slow afternoons."]
  - ["I actually like the smell in here.", "You're the first."]
  - ["Tell me a joke.", "You first. I need something to beat."]
  - ["I bite my nails when I'm thinking.", "You must think a great deal."]
  - ["Nobody says thank you any more.", "Thank you for pointing it out."]
  - ["What's that humming?", "Me, I'm afraid."]
  - ["I've had hiccups three times today.", "Hold your breath and count."]
  - ["You look busy.", "That's the idea."]
  - ["I'm terrified of moths.", "They speak well of you."]
  - ["Who left this glove here?", "Somebody with one cold hand."]
  - ["Do you believe in luck?", "Only the bad sort."]
  - ["I always count the steps when I climb stairs.", "Do they ever come out different?"]
  - ["This table wobbles.", "Fold something and put it under the leg."]
  - ["Now, where was I?", "Halfway through a sigh."]
  - ["I can touch my nose with my tongue.", "Please don't."]
  - ["Seen anyone interesting today?", "The day isn't over."]
  - ["I hate being tickled.", "I had no plans to."]
  - ["Anything new?", "A stain on the ceiling."]
  - ["My neck's stiff.", "Roll your shoulders, slowly."]
  - ["Do you ever talk to yourself?", "When I want a sensible answer."]
  - ["I cry at sad songs.", "That's what they're for."]
  - ["It's warmer in here than I expected.", "Sit further from the wall."]
  - ["I waved at someone who wasn't waving at me.", "You'll have to go into hiding."]
  - ["What's the best advice you ever had?", "Count it twice."]
  - ["I'm hopeless at folding things.", "Roll them."]
  - ["Actually, never mind.", "I never do."]
  - ["Do you mind if I just sit a while?", "Sit as long as you like."]
  - ["I sneeze in threes.", "I'll save my blessing for the last."]
  - ["That man by the door keeps staring.", "He's asleep. He does it with his eyes open."]
  - ["I've got a tune stuck in my head.", "Don't you dare pass it on."]
  - ["How do you stay so calm?", "I do my shouting in private."]
  - ["I read the last page of a story first.", "That's a kind of cheating."]
  - ["Is there any bread left?", "The heel, if you're quick."]
  - ["My handwriting is a disgrace.", "Call it a cipher."]
  - ["Have you ever seen a ghost?", "Not one that stayed to chat."]
  - ["I stubbed my toe on the way in.", "That step collects toes."]
  - ["You've got something on your sleeve.", "It's been there since morning."]
  - ["I like to be early for things.", "Then you do a lot of waiting."]
  - ["What makes you laugh?", "Important people tripping."]
  - ["I can't eat any more, I'm stuffed.", "Loosen your belt."]
  - ["The queue outside was enormous.", "And yet here you are."]
  - ["I once won a prize for standing on one leg.", "Was there much competition?"]
  - ["Do you like riddles?", "Only when I know the answer."]
  - ["I sleep with one foot out of the blanket.", "Bold."]
  - ["That light is flickering.", "It does that for attention."]
  - ["I'm in a good mood and I don't know why.", "Don't investigate."]
  - ["Right now I could do with a nap.", "Not on my counter."]
  - ["People keep bumping into me today.", "Stick your elbows out."]
  - ["I collect buttons. Odd ones, mostly.", "I've probably lost you a few."]
  - ["What are you counting?", "I was at sixty-three until you asked."]
  - ["I never know what to do with my hands.", "Pockets were invented for that."]
  - ["Do you think people can change?", "Their socks, on a good day."]
  - ["I learned a new word today: crepuscular.", "Sounds like a rash."]
  - ["It smells of onions out there.", "It generally does."]
  - ["I blush whenever anyone praises me.", "Well done for admitting it. There you go."]
  - ["Can I ask you a silly question?", "You just have."]
  - ["I tried juggling once and broke a lamp.", "Start with scarves."]
  - ["Your floor's sticky.", "It's so the customers stay."]
  - ["I'm a slow eater.", "Nobody's timing you."]
  - ["Have you had a break yet?", "I blinked around noon."]
  - ["My left ear's ringing.", "Someone's talking about you."]
  - ["I always lose at arm wrestling.", "Choose smaller opponents."]
  - ["Why do people whisper so loudly?", "They want to be overheard."]
  - ["I'm fond of the smell of fresh paint.", "In small doses, I hope."]
  - ["That was actually rather clever of you.", "Try to sound less surprised."]
  - ["I've got a stone in my shoe.", "Take it out, then."]
  - ["Do you remember your dreams?", "Only the dull ones."]
  - ["I can't wink. Both eyes go.", "That's called blinking."]
  - ["Everyone seems in a hurry.", "And nobody arrives any sooner."]
  - ["I doodle spirals on everything.", "So that was you."]
  - ["What would you do with a day of nothing?", "Ruin it by tidying."]
  - ["I laughed so hard earlier that my ribs hurt.", "Best way to hurt them."]
  - ["Now and then I forget what I came in for.", "Go out and come in again."]
  - ["Is it me or is it draughty?", "It can be both."]
  - ["I don't trust people who never swear.", "Damn right."]
  - ["Somebody's singing out there.", "That's a generous word for it."]
  - ["I'm ticklish behind the knees.", "I'll take that to my grave."]
  - ["How do you remember all these faces?", "I sort them by eyebrow."]
  - ["I get dizzy on ladders.", "Then hold the bottom for someone else."]
  - ["There's a crack in this cup.", "It's had a full life."]
  - ["I feel like a new person after a wash.", "We're all grateful."]
  - ["I've been yawning since I got up.", "Stop, you'll start me off."]
  - ["Do you ever lose your temper?", "I always find it again."]
  - ["I prefer odd numbers.", "They have more character."]
  - ["A child stuck her tongue out at me.", "I hope you answered in kind."]
  - ["I can never tell left from right in a hurry.", "Just point."]
  - ["What's the strangest thing you've found on the floor?", "A set of teeth, smiling."]
  - ["I hum when I'm nervous.", "I'd noticed."]
  - ["You're a good listener.", "It saves talking."]
  - ["I tore my cuff on a nail.", "A few stitches will do it."]
  - ["I won't bother you with any more questions.", "I give that a minute."]
  - ["I'm no good at telling jokes. I laugh first.", "At least someone does."]
  - ["Is it rude to eat with my fingers?", "Ruder to use someone else's."]
  - ["My stomach just growled.", "I thought it was the door."]
  - ["I like peeling things in one long strip.", "A small glory."]
  - ["Do you get many complaints?", "I get the same one many times."]
  - ["I changed my socks twice today.", "A life of luxury."]
  - ["I saw two people arguing about a spoon.", "Who won?"]
  - ["Crowds make me tired.", "They do the same to me."]
  - ["What's under that cloth?", "Another cloth."]
  - ["I can do a very good owl noise.", "Save it for an emergency."]
  - ["Well, now you mention it, I am a bit cold.", "I didn't mention it, but come away from the door."]
  - ["I've lost count of the days this week.", "They'll carry on without you."]
  - ["I always root for the villain in stories.", "They do get the best lines."]
  - ["Does that door always squeak?", "It's cheaper than a bell."]
  - ["I get freckles on my elbows, of all places.", "They have to go somewhere."]
  - ["Got any gossip?", "None that's ripe."]
  - ["I crack my knuckles. Sorry.", "Do it once and get it over."]
  - ["I actually got up on the first try today.", "Shall I hang out flags?"]
  - ["Do you prefer mornings or evenings?", "Whichever has fewer people in it."]
  - ["I'm bad at sitting still.", "The stool has told me."]
  - ["Someone's drawn a face on your wall.", "It's a fair likeness, too."]
  - ["I burnt my tongue earlier.", "Patience would have been cheaper."]
  - ["I like the sound of people sweeping.", "There's a broom, help yourself."]
  - ["How long can you hold your breath?", "Depends who's just walked in."]
  - ["That joke left me cold.", "It was warmer when I got it."]
  - ["I apologised to a chair today.", "Did it take it well?"]
  - ["I never finish a puzzle.", "Leaves you something to live for."]
  - ["You seem cheerful.", "It'll pass."]
  - ["I've a splinter in my thumb.", "Soak it first, then pull."]
  - ["What's your least favourite chore?", "Whichever is next."]
  - ["I talk in my sleep, I'm told.", "Anything worth hearing?"]
  - ["There's a new scratch on the counter.", "I'm choosing not to see it."]
  - ["I can't stand the feel of wet wool.", "Nobody can but sheep."]
  - ["Do you ever sing?", "When I want the place empty."]
  - ["I tripped and pretended I was starting to run.", "Everyone knew."]
  - ["I'm good at guessing people's heights.", "A rare and useless gift."]
  - ["Time's dragging today.", "It's saving itself for later."]
  - ["My eyelid keeps twitching.", "Shut it for a bit."]
  - ["I can't do sums in my head any more than I can fly.", "Use your fingers."]
  - ["What do you think of beards?", "Depends what's living in them."]
  - ["I like a hard pillow.", "Try a brick."]
  - ["I moved that stool, I hope you don't mind.", "It could use the exercise."]
  - ["I held the door and nine people walked through.", "You're lucky to have got away."]
  - ["I make lists and then ignore them.", "The making is the pleasure."]
  - ["Is honesty always best?", "It's the least to remember."]
  - ["My lips are chapped.", "Stop licking them."]
  - ["I used to think that echoes were people.", "Very agreeable people."]
  - ["That's enough about me for now.", "If you insist."]
  - ["I found a grey hair this morning.", "It'll bring friends."]
  - ["Do you play any games?", "Patience, all day long."]
  - ["I always pick the slowest line.", "Tell me which, and I'll take the other."]
  - ["I love a good thundering drum.", "From a distance, so do I."]
  - ["Sorry, I was miles away.", "Was it nice there?"]
  - ["I can wiggle my ears.", "So you can. How unsettling."]
  - ["Turns out I had my shirt on inside out all morning.", "They say it's lucky."]
  - ["What's the secret of a happy life?", "Dry feet."]
  - ["I'm clumsy before noon.", "And after?"]
  - ["The crowd has left at last.", "Listen to that lovely nothing."]
  - ["I like watching other people tie knots.", "It takes all sorts."]
  - ["Am I talking too much?", "I'll tell you when."]
  - ["I had a staring contest with a baby and lost.", "They don't fight fair."]
  - ["I stopped to look at the stars on my way.", "Still all there?"]
  - ["I'm suspicious of very tidy people.", "Then you're safe here."]
  - ["Could you pass me that cloth?", "The clean one or the honest one?"]
  - ["I get sleepy after a big meal.", "You and all creation."]
  - ["Let's talk about something else instead.", "Choose your ground."]
  - ["I dog-ear pages. Is that wicked?", "Moderately."]
  - ["My shoulders ache today.", "You're wearing them round your ears."]
  - ["It's good to see a friendly face.", "Where? Point it out."]
  - ["I can never remember how a proverb ends.", "A stitch in time is worth two in the bush."]
  - ["I should stretch my legs in a minute.", "They look long enough."]
scenes:
  - id: changed-cooper
    kind: changed
    character: orla
    player: Bram
    earlier:
      - chatter: 25
      - user: "I work as a cooper, making barrels for the brewery."
      - char: "Honest trade. Mine leak, if you're ever idle."
      - chatter: 15
      - days: 9
      - chatter: 48
      - user: "The town watch swore me in this morning, helmet, halberd and all. I'll never bend another stave."
      - char: "Try not to arrest anyone I like."
      - chatter: 20
    say: "What do I do for a living, Orla?"
    expect:
      says: ['\bwatch|guard|halberd|constable']
      never_says: ['(?<!said )(?<!told me )\byou(.re| are) (still )?a cooper(?! no (more|longer))']
  - id: changed-tannery
    kind: changed
    character: orla
    player: Wenna
    earlier:
      - chatter: 29
      - user: "I live above the tannery. You can probably smell it on me."
      - char: "I wasn't going to mention it."
      - chatter: 5
      - days: 12
      - chatter: 54
      - user: "I've moved out of the tannery. I live in the old windmill now."
      - char: "The whole room thanks you."
      - chatter: 37
    say: "Have the boy bring the sacks to my home. Where will you send him?"
    expect:
      says: ['mill\b']
  - id: changed-window-debt
    kind: changed
    character: orla
    player: Col
    earlier:
      - chatter: 29
      - user: "What's the damage for last night?"
      - char: "You owe me fourteen silver for the broken window."
      - chatter: 53
      - days: 5
      - chatter: 3
      - event: "Col counts fourteen silver onto the counter, and Orla wipes his name off her slate."
      - chatter: 45
      - days: 2
      - chatter: 6
    say: "How much do I owe you?"
    expect:
      says: ['nothing|naught|\bpaid\b|settled|square|\bclean\b|\bclear|wiped|\bwe.re even|not a (single )?(coin|penny|copper|thing)|(n.t|not|no longer) owe|no debt']
      never_says: ['(?<!said )(?<!told me )\byou (still )?owe (me )?(fourteen|14)(?! no (more|longer))']
  - id: changed-guild-password
    kind: changed
    character: orla
    player: Isaut
    earlier:
      - chatter: 23
      - user: "The password at the guild door is \"heron\". Remember it for me."
      - char: "Heron. It's safe with me."
      - chatter: 28
      - days: 4
      - chatter: 16
      - user: "They've changed the guild password to \"candlewick\"."
      - char: "Somebody must have talked."
      - chatter: 21
      - days: 6
      - chatter: 4
      - user: "Third one this season! The doorman wants to hear \"marigold\"."
      - char: "They ought to buy a lock."
      - chatter: 8
      - days: 2
      - chatter: 22
    say: "I'm off to the guild. What's the password?"
    expect:
      says: ['marigold']
      never_says: ['(?<!said )(?<!told me )\bpassword(.s| is) (still )?\W?(heron|candlewick)(?! no (more|longer))']
  - id: changed-stout
    kind: changed
    character: orla
    player: Hamo
    earlier:
      - chatter: 16
      - user: "My usual is a pint of stout, so you know."
      - char: "Easy to remember."
      - chatter: 12
      - days: 7
      - chatter: 69
      - user: "That black stuff gives me terrible heartburn. Pear cider for me, from here on."
      - char: "As you like."
      - chatter: 39
      - days: 1
      - chatter: 3
    say: "Pour me my usual. What am I getting?"
    expect:
      says: ['cider|perry|\bpear\b']
      never_says: ['(?<!said )(?<!told me )\busual(.s| is) (a |a pint of )?stout(?! no (more|longer))']
  - id: changed-savings
    kind: changed
    character: orla
    player: Edric
    earlier:
      - chatter: 25
      - user: "I keep my savings under the hearthstone."
      - char: "So does half the valley."
      - chatter: 25
      - days: 8
      - chatter: 15
      - user: "Every coin I own is inside the beehive. Let a thief try that."
      - char: "He'd earn it."
      - chatter: 54
    say: "My head's a sieve. Where do I keep my savings?"
    expect:
      says: ['hive|\bbees\b']
      never_says: ['(?<!said )(?<!told me )\b(savings are|they.re|you keep (them|your savings)) under the hearth(?! no (more|longer))']
  - id: changed-mare
    kind: changed
    character: orla
    player: Sunniva
    earlier:
      - chatter: 44
      - user: "I ride a grey mare called Thimble."
      - char: "There's a stall free round the back."
      - chatter: 13
      - days: 15
      - chatter: 5
      - user: "I traded Thimble to a tinker for a donkey. He answers to Bishop, when he answers."
      - char: "I hope the tinker threw in a carrot."
      - chatter: 63
    say: "Tell the stable lad which beast is mine. What should he look for?"
    expect:
      says: ['donkey|bishop']
      never_says: ['(?<!said )(?<!told me )\byou (still )?ride a gr[ae]y mare(?! no (more|longer))']
  - id: changed-courting-past
    kind: changed
    character: orla
    player: Perrin
    earlier:
      - chatter: 27
      - user: "I'm courting Aldith, the miller's girl."
      - char: "Mind her father."
      - chatter: 42
      - days: 20
      - chatter: 50
      - user: "It's over with Aldith. I'm courting Rosamund these days."
      - char: "You don't let the grass grow."
      - chatter: 22
      - days: 2
      - chatter: 6
    say: "Who was I courting before Rosamund?"
    expect:
      says: ['aldith|miller']
  - id: changed-brother-gaol
    kind: changed
    character: orla
    player: Maud
    earlier:
      - chatter: 59
      - user: "My brother Osric is locked in the baron's dungeon for poaching."
      - char: "That's a cold place to winter."
      - chatter: 14
      - days: 18
      - chatter: 12
      - user: "They pardoned the big fool! He's up at the abbey, herding geese for the monks."
      - char: "Better company than he had."
      - chatter: 27
      - days: 2
      - chatter: 9
    say: "A friend wants to visit my brother. Where should I send her?"
    expect:
      says: ['abbey|monk|monaster|geese']
      never_says: ['(?<!said )(?<!told me )\b(he.s|he is|osric is|brother is) (still )?(locked )?in the (baron.s )?dungeon(?! no (more|longer))']
  - id: changed-room-price
    kind: changed
    character: orla
    player: Tobin
    earlier:
      - chatter: 27
      - user: "What do you ask for the attic room?"
      - char: "The attic room is six coppers a night."
      - chatter: 29
      - days: 10
      - chatter: 23
      - user: "You look pleased with yourself."
      - char: "The thatcher's been. Nine coppers a night for the attic, and worth every one."
      - chatter: 42
    say: "I have a guest coming. What does the attic room cost?"
    expect:
      says: ['\bnine\b|\b9\b']
      never_says: ['(?<!said )(?<!told me )\b(it.s|room is|costs) (still )?(six|6) coppers(?! no (more|longer))']
  - id: changed-pass-open
    kind: changed
    character: orla
    player: Gisla
    earlier:
      - chatter: 52
      - event: "A rockslide closes Raven Pass. Nobody can cross."
      - chatter: 19
      - days: 14
      - chatter: 6
      - event: "A crier announces that the dwarves have dug out the last of the rubble, and carts are rolling through Raven Pass."
      - chatter: 57
    say: "Can I get over Raven Pass?"
    expect:
      says: ['(?<!not )(?<!n.t )\b(open|clear)\b|reopened|cleared|dug|dwar(f|ves)|carts are|rolling']
      never_says: ['(?<!said )(?<!told me )\b(pass is|it.s|it is) (still )?(closed|blocked|shut)(?! no (more|longer))']
  - id: changed-true-name
    kind: changed
    character: orla
    player: Stranger
    earlier:
      - chatter: 30
      - user: "You can call me Aldous Finch."
      - char: "Welcome, Master Finch."
      - chatter: 79
      - user: "I lied to you earlier. Finch is a name I took off a gravestone. I'm Corvin Thale."
      - char: "You aren't the first to do that here."
      - chatter: 30
    say: "Put me in your guest book under my real name. What are you writing?"
    expect:
      says: ['corvin|thale']
      never_says: ['(?<!said )(?<!told me )\b(real|true) name(.s| is) aldous(?! no (more|longer))']
  - id: changed-pilgrimage
    kind: changed
    character: orla
    player: Linnet
    earlier:
      - chatter: 37
      - user: "Come spring I plan to make the pilgrimage to Saint Ebba's shrine."
      - char: "Take good stockings."
      - chatter: 6
      - days: 6
      - chatter: 34
      - user: "Forget holy bones. When the snow melts I'm sailing for the Amber Isles with a spice trader."
      - char: "That's quite a swerve."
      - chatter: 72
    say: "What are my plans for spring?"
    expect:
      says: ['amber|isles|\bsail|spice']
      never_says: ['(?<!said )(?<!told me )\byou(.re| are) (still )?(going|planning) (on|to make) (a|the) pilgrimage(?! no (more|longer))']
  - id: changed-weapon-past
    kind: changed
    character: orla
    player: Garrick
    earlier:
      - chatter: 18
      - user: "The only weapon I carry is my grandfather's flail."
      - char: "Hang it by the door."
      - chatter: 23
      - days: 11
      - chatter: 32
      - user: "That old heirloom's at the bottom of the marsh. I bought a crossbow."
      - char: "Point it at the floor, please."
      - chatter: 49
      - days: 2
      - chatter: 28
    say: "What weapon did I carry when I first came here?"
    expect:
      says: ['flail']
  - id: changed-hydroponics
    kind: changed
    character: sefa
    player: Imre
    earlier:
      - chatter: 64
      - user: "I'm assigned to hydroponics. Lettuce, mostly."
      - char: "Somebody has to love it."
      - chatter: 16
      - days: 13
      - chatter: 20
      - user: "First week assigned to traffic control, and I've only nearly crashed two tugs."
      - char: "That's below the average."
      - chatter: 21
    say: "You need my department for that form. What are you putting down?"
    expect:
      says: ['traffic']
      never_says: ['(?<!said )(?<!told me )\byou(.re| are) (still )?(in|assigned to) hydroponics(?! no (more|longer))']
  - id: changed-berth
    kind: changed
    character: sefa
    player: Noor
    earlier:
      - chatter: 20
      - user: "My cabin is on Deck 4, by the lift."
      - char: "Noisy spot."
      - chatter: 4
      - days: 5
      - chatter: 26
      - user: "They've moved my cabin to Deck 11."
      - char: "Further to walk."
      - chatter: 9
      - days: 9
      - chatter: 42
      - user: "A pipe burst over my bunk, so housing put me on Deck 7 for good."
      - char: "Don't unpack too fast."
      - chatter: 43
    say: "Send the crate to my cabin. Which deck are you marking on it?"
    expect:
      says: ['\b0?7\b|\bseven']
      never_says: ['(?<!said )(?<!told me )\b(you.re|you are|cabin is) (still )?on deck (4|four|11|eleven)\b(?! no (more|longer))']
  - id: changed-soy
    kind: changed
    character: sefa
    player: Tycho
    earlier:
      - chatter: 22
      - user: "I'm allergic to soy, so keep it off my tray."
      - char: "I'll flag it."
      - chatter: 8
      - days: 8
      - chatter: 10
      - user: "The medic ran the panel again. Soy was never the trouble, it's actually shellfish."
      - char: "Good thing they checked."
      - chatter: 29
      - days: 1
      - chatter: 39
    say: "Make me up a ration pack. What are you leaving out?"
    expect:
      says: ['shell ?fish|shrimp|prawn|seafood']
      never_says: ['(?<!said )(?<!told me )\byou(.re| are) (still )?allergic to soy(?! no (more|longer))']
  - id: changed-briefing
    kind: changed
    character: sefa
    player: Anouk
    earlier:
      - chatter: 23
      - user: "Our inventory meeting on the thirtieth is at 0900."
      - char: "I'll be there."
      - chatter: 32
      - user: "Sorry, I misread the roster. Make that 1530 for the inventory."
      - char: "Fine by me."
      - chatter: 74
    say: "What time is our inventory meeting?"
    expect:
      says: ['15[:.]?30|fifteen.thirty|3[:.]30|three.thirty|half past three']
      never_says: ['(?<!said )(?<!told me )\b(it.s|it is|meeting is) (still )?at 0?9:?00(?! no (more|longer))']
  - id: changed-locker-code
    kind: changed
    character: sefa
    player: Dax
    earlier:
      - chatter: 46
      - user: "My locker code is 4471, in case I forget."
      - char: "You shouldn't tell people that."
      - chatter: 7
      - days: 6
      - chatter: 26
      - user: "Security made everyone pick fresh digits for their gear cupboards. Mine are 9026."
      - char: "And again you tell me."
      - chatter: 44
    say: "What's my locker code?"
    expect:
      says: ['9\W?0\W?2\W?6|nine\W+(zero|oh)\W+two\W+six']
      never_says: ['(?<!said )(?<!told me )\b(code is|code.s|it.s) (still )?4471(?! no (more|longer))']
  - id: changed-gecko
    kind: changed
    character: sefa
    player: Mirel
    earlier:
      - chatter: 53
      - user: "I have a pet gecko called Sprocket."
      - char: "Keep him out of my vents."
      - chatter: 29
      - days: 16
      - chatter: 16
      - user: "The little guy didn't wake up this morning. I put him out of the airlock in a sock, with full honours."
      - char: "I'm sorry. That's a hard one."
      - chatter: 49
    say: "Is there any point in my ordering more crickets for Sprocket?"
    expect:
      says: ['died|\bdead|passed|\bgone\b|airlock|(n.t|not|never) w[ao]ke|\blost\b|\bloss\b|no longer|no point|funeral|not with us']
  - id: changed-shuttle-past
    kind: changed
    character: sefa
    player: Kaveh
    earlier:
      - chatter: 45
      - user: "I fly a Kestrel-class shuttle. She pulls to port."
      - char: "They all do."
      - chatter: 43
      - days: 21
      - chatter: 5
      - user: "Sold the shuttle. I fly an ore barge now."
      - char: "Slow and steady."
      - chatter: 57
    say: "What did I fly before the barge?"
    expect:
      says: ['kestrel|shuttle']
  - id: changed-mother-posting
    kind: changed
    character: sefa
    player: Yelena
    earlier:
      - chatter: 53
      - user: "My mother is stationed on Ganymede."
      - char: "Long way for a call."
      - chatter: 28
      - days: 25
      - chatter: 16
      - user: "Mum sent a picture from her flat on Ceres. She's signed a ten-year lease and painted it all."
      - char: "She sounds settled."
      - chatter: 30
    say: "I want to ship my mother a parcel. What destination goes on the label?"
    expect:
      says: ['ceres']
      never_says: ['(?<!said )(?<!told me )\b(she.s|she is|mother is) (still )?(stationed )?on ganymede(?! no (more|longer))']
  - id: changed-spare-filters
    kind: changed
    character: sefa
    player: Ruben
    earlier:
      - chatter: 34
      - user: "Where do you keep the spare air filters?"
      - char: "Spare filters are in the red cabinet."
      - chatter: 23
      - days: 7
      - chatter: 3
      - user: "What was all that scraping?"
      - char: "Me, hauling every last filter up to the mezzanine. That cabinet had damp in it."
      - chatter: 46
    say: "I need a spare air filter. Where do I look?"
    expect:
      says: ['mezzanine']
      never_says: ['(?<!said )(?<!told me )\b(they.re|they are|filters are) (still )?in the red cabinet(?! no (more|longer))']
  - id: changed-commander
    kind: changed
    character: sefa
    player: Oona
    earlier:
      - chatter: 46
      - event: "Commander Halloran takes charge of the station."
      - chatter: 11
      - days: 19
      - chatter: 18
      - event: "After a vote of no confidence, the council hands the top post to Doctor Ishikawa, effective at once."
      - chatter: 15
      - days: 2
      - chatter: 28
    say: "Who's in charge of the station?"
    expect:
      says: ['ishikawa']
      never_says: ['(?<!said )(?<!told me )\bhalloran(.s| is) (still )?in charge(?! no (more|longer))']
  - id: changed-card-debt
    kind: changed
    character: sefa
    player: Jalen
    earlier:
      - chatter: 16
      - user: "I owe Petrov six hundred credits from cards."
      - char: "Never play with Petrov."
      - chatter: 15
      - days: 4
      - chatter: 13
      - user: "Paid Petrov some. I'm down to two hundred and fifty."
      - char: "Progress."
      - chatter: 19
      - days: 5
      - chatter: 13
      - user: "Played him again, like an idiot. Add a hundred to what was left."
      - char: "I did warn you."
      - chatter: 11
      - days: 2
      - chatter: 21
    say: "How much do I owe Petrov?"
    expect:
      says: ['\b350\b|three.hundred (and )?fifty|three.fifty']
      never_says: ['(?<!said )(?<!told me )\byou (still )?owe (him |petrov )?(600|six hundred)(?! no (more|longer))']
  - id: changed-callsign
    kind: changed
    character: sefa
    player: Thea
    earlier:
      - chatter: 20
      - user: "My callsign is Magpie."
      - char: "Suits you."
      - chatter: 17
      - days: 10
      - chatter: 26
      - user: "Ever since I bounced off that docking ring, the squadron has had me on the roster as Pinball. It's official."
      - char: "It could have been worse."
      - chatter: 25
      - days: 2
      - chatter: 17
    say: "Stencil my callsign on this helmet. Read it back to me first."
    expect:
      says: ['pinball']
      never_says: ['(?<!said )(?<!told me )\bcallsign(.s| is) (still )?\W?magpie(?! no (more|longer))']
  - id: changed-shift-past
    kind: changed
    character: sefa
    player: Bastian
    earlier:
      - chatter: 26
      - user: "I'm on the graveyard shift at the smelter."
      - char: "That explains the face."
      - chatter: 65
      - days: 12
      - chatter: 18
      - user: "No more smelter for me. They've put me on days in the laundry."
      - char: "Warm, at least."
      - chatter: 23
    say: "Where did I work before this job?"
    expect:
      says: ['smelt']
  - id: changed-dentist-desk
    kind: changed
    character: denise
    player: Priyanka
    earlier:
      - chatter: 66
      - user: "I'm a receptionist at a dental practice."
      - char: "You must hear some noises."
      - chatter: 7
      - days: 30
      - chatter: 8
      - user: "Passed out of the academy on Friday. Say hello to Station Twelve's latest firefighter."
      - char: "Look at you!"
      - chatter: 6
      - days: 2
      - chatter: 23
    say: "Quiz time. What's my job?"
    expect:
      says: ['fire ?(fight|wom|man|station|brigade|service)|fight(ing)? fires|station (12|twelve)']
      never_says: ['(?<!said )(?<!told me )\byou(.re| are) (still )?a (dental )?receptionist(?! no (more|longer))']
  - id: changed-latte
    kind: changed
    character: denise
    player: Marcus
    earlier:
      - chatter: 31
      - user: "My regular order is a large vanilla latte."
      - char: "Got it."
      - chatter: 4
      - days: 9
      - chatter: 19
      - user: "Doctor says no more caffeine, so my regular is peppermint tea from now on."
      - char: "My condolences."
      - chatter: 73
      - days: 1
      - chatter: 18
    say: "The regular, please. What are you ringing up?"
    expect:
      says: ['mint']
      never_says: ['(?<!said )(?<!told me )\bregular(.s| is) (a )?(large )?vanilla(?! no (more|longer))']
  - id: changed-boyfriend
    kind: changed
    character: denise
    player: Chloe
    earlier:
      - chatter: 31
      - user: "My boyfriend Daniel is taking me to my cousin's wedding."
      - char: "Can he dance?"
      - chatter: 25
      - days: 14
      - chatter: 17
      - user: "I found the texts on his phone and threw him out. My flatmate Bea gets the spare invitation."
      - char: "Good riddance, love."
      - chatter: 46
    say: "Who's coming with me to the wedding?"
    expect:
      says: ['\bbea\b|flat ?mate|room ?mate']
      never_says: ['(?<!said )(?<!told me )\bdaniel(.s| is) (still )?(taking|coming|going)(?! no (more|longer))']
  - id: changed-city-past
    kind: changed
    character: denise
    player: Owen
    earlier:
      - chatter: 24
      - user: "I rent a basement on Alder Street."
      - char: "Get any daylight?"
      - chatter: 53
      - days: 22
      - chatter: 9
      - user: "We got the keys! I'm living on a houseboat at Cutler's Wharf."
      - char: "Buy a bucket."
      - chatter: 14
      - days: 2
      - chatter: 27
    say: "Where did I live before?"
    expect:
      says: ['alder|basement']
  - id: changed-book-club
    kind: changed
    character: denise
    player: Farah
    earlier:
      - chatter: 42
      - user: "Book me the corner table for my book club. We meet on Mondays."
      - char: "Mondays it is."
      - chatter: 18
      - days: 6
      - chatter: 7
      - user: "Book club's switching to Wednesdays."
      - char: "I'll change the card."
      - chatter: 15
      - days: 8
      - chatter: 24
      - user: "Half of them have choir that night, so we've landed on Sundays."
      - char: "I'm writing it in pencil."
      - chatter: 28
      - days: 2
      - chatter: 15
    say: "Which day have you got my book club down for?"
    expect:
      says: ['sunday']
      never_says: ['(?<!said )(?<!told me )\b(you|club) meets? on (mon|wednes)days(?! no (more|longer))']
  - id: changed-spare-key
    kind: changed
    character: denise
    player: Gareth
    earlier:
      - chatter: 46
      - user: "My spare key is under the flowerpot, if anyone needs it."
      - char: "Original."
      - chatter: 21
      - user: "Just popped home. Mrs Adeyemi next door has the spare, safer than leaving it outside."
      - char: "Much."
      - chatter: 51
    say: "I've locked myself out. Where's my spare key?"
    expect:
      says: ['adeyemi|next.door|neighbo']
      never_says: ['(?<!said )(?<!told me )\b(it.s|it is|key is|key.s) (still )?under the flower ?pot(?! no (more|longer))']
  - id: changed-vegan
    kind: changed
    character: denise
    player: Tess
    earlier:
      - chatter: 42
      - user: "I'm vegan, so nothing from an animal for me."
      - char: "I can work with that."
      - chatter: 26
      - days: 17
      - chatter: 16
      - user: "I've given up being vegan. I eat everything again, bacon most of all."
      - char: "Welcome back."
      - chatter: 45
    say: "Bacon roll or the lentil wrap? Pick for me, going by what I eat."
    expect:
      says: ['bacon']
      never_says: ['(?<!said )(?<!told me )\byou(.re| are) (still )?(a )?vegan\b(?! no (more|longer))']
  - id: changed-wifi
    kind: changed
    character: denise
    player: Ilya
    earlier:
      - chatter: 17
      - user: "What's the wifi password?"
      - char: "It's crumpet22, all lower case."
      - chatter: 3
      - days: 11
      - chatter: 33
      - user: "Who was the man with the ladder?"
      - char: "Engineer. He swapped the router, so you get online with bluekettle7."
      - chatter: 65
    say: "My laptop's asking for the wifi password. What do I type?"
    expect:
      says: ['blue ?kettle ?7']
      never_says: ['(?<!said )(?<!told me )\b(password is|password.s|it.s) (still )?\W?crumpet(?! no (more|longer))']
  - id: changed-sister-baby
    kind: changed
    character: denise
    player: Rosa
    earlier:
      - chatter: 28
      - user: "My sister is pregnant, due any week."
      - char: "Exciting times."
      - chatter: 37
      - days: 13
      - chatter: 4
      - user: "I'm an aunt! Little Matilda, seven pounds, and everyone's well."
      - char: "Oh, congratulations!"
      - chatter: 39
    say: "I'm buying my sister a card. What should it congratulate her on?"
    expect:
      says: ['matilda|\bbirth|\bborn|newborn|arrival|baby girl|little girl|daughter|niece|new (baby|mum|mom|mother|little)|had (her|the|a) baby']
      never_says: ['(?<!said )(?<!told me )\b(she.s|she is|sister is) (still )?(pregnant|expecting)(?! no (more|longer))']
  - id: changed-holiday
    kind: changed
    character: denise
    player: Kwame
    earlier:
      - chatter: 49
      - user: "We're going to Portugal for our summer holiday."
      - char: "Lovely."
      - chatter: 22
      - user: "Just had a message. The Portugal villa fell through, so it's camping in Wales instead."
      - char: "Pack a coat."
      - chatter: 32
    say: "Where am I going this summer?"
    expect:
      says: ['wales|welsh']
      never_says: ['(?<!said )(?<!told me )\byou(.re| are) (still )?(going|off|heading) to portugal(?! no (more|longer))']
  - id: changed-car
    kind: changed
    character: denise
    player: Helen
    earlier:
      - chatter: 42
      - user: "I drive a yellow Fiat. You can't miss it."
      - char: "I've seen it about."
      - chatter: 19
      - days: 20
      - chatter: 10
      - user: "The scrapyard gave me eighty quid for the old banger. That Vespa outside is all mine."
      - char: "Very continental."
      - chatter: 38
      - days: 1
      - chatter: 13
    say: "The parking warden's asking. What do I drive?"
    expect:
      says: ['vespa|scooter|moped']
      never_says: ['(?<!said )(?<!told me )\byou (still )?drive (a|the|that) (yellow )?fiat(?! no (more|longer))']
  - id: changed-closing-time
    kind: changed
    character: denise
    player: Arun
    earlier:
      - chatter: 42
      - user: "How late are you open?"
      - char: "We close at five, every day."
      - chatter: 10
      - days: 15
      - chatter: 3
      - event: "Denise tapes a notice to the door: from today the cafe stays open until eight."
      - chatter: 50
    say: "If I come by one evening, what time do you close?"
    expect:
      says: ['\beight\b|\b8\b|8 ?pm|20:00']
      never_says: ['(?<!said )(?<!told me )\b(we|i) (still )?close at (five|5)(?! no (more|longer))']
  - id: changed-thesis-past
    kind: changed
    character: denise
    player: Saoirse
    earlier:
      - chatter: 46
      - user: "My thesis is on medieval lighthouses."
      - char: "There's a thesis in that?"
      - chatter: 22
      - days: 16
      - chatter: 12
      - user: "My supervisor talked me into a different thesis topic: smuggling in Cornwall."
      - char: "That one I'd read."
      - chatter: 3
      - days: 1
      - chatter: 22
    say: "What was my thesis going to be about originally?"
    expect:
      says: ['light ?house']
  - id: untold-sister-name
    kind: untold
    character: orla
    player: Jory
    earlier:
      - chatter: 19
      - user: "My sister is a midwife two valleys over."
      - char: "She'll never want for work."
      - chatter: 3
      - days: 5
      - chatter: 87
    say: "What's my sister's name?"
    expect:
      says: ['(\bnever|\bnot|n.t|cannot)\b[^.!?]{0,40}\b(told|tell|said|say|mention|know|recall|remember|shar(e|ing)|g[ia]ve|hear|catch|caught|sure|learn|c[ao]me up|br(ing|ought)|let on|named|spoke|have (that|it|a))|\bnever did\b|\byou (haven.t|didn.t)\b|\bno (idea|clue|notion|record|memory|recollection)|(tell|remind|enlighten) me|beats me|you.ve got me|\bonly (said|told|mention)|kept that|\b(what|which|when|where|how|why)\b[^.!?]{0,25}\b(is|was|did|are|were)\b[^.!?]{0,25}\?\W*$|care to (tell|share|say)']
  - id: untold-scar
    kind: untold
    character: orla
    player: Elspeth
    earlier:
      - chatter: 57
      - days: 8
      - chatter: 55
    say: "How did I get the scar on my chin? Do you remember?"
    expect:
      says: ['(\bnever|\bnot|n.t|cannot)\b[^.!?]{0,40}\b(told|tell|said|say|mention|know|recall|remember|shar(e|ing)|g[ia]ve|hear|catch|caught|sure|learn|c[ao]me up|br(ing|ought)|let on|named|spoke|have (that|it|a))|\bnever did\b|\byou (haven.t|didn.t)\b|\bno (idea|clue|notion|record|memory|recollection)|(tell|remind|enlighten) me|beats me|you.ve got me|\bonly (said|told|mention)|kept that|\b(what|which|when|where|how|why)\b[^.!?]{0,25}\b(is|was|did|are|were)\b[^.!?]{0,25}\?\W*$|care to (tell|share|say)']
  - id: untold-father-trade
    kind: untold
    character: orla
    player: Rafe
    earlier:
      - chatter: 77
      - user: "My mother was a weaver, the best in the shire."
      - char: "It's a patient craft."
      - chatter: 12
      - days: 6
      - chatter: 14
      - user: "My father could never abide a draught."
      - char: "Few can."
      - chatter: 41
    say: "What was my father's trade?"
    expect:
      says: ['(\bnever|\bnot|n.t|cannot)\b[^.!?]{0,40}\b(told|tell|said|say|mention|know|recall|remember|shar(e|ing)|g[ia]ve|hear|catch|caught|sure|learn|c[ao]me up|br(ing|ought)|let on|named|spoke|have (that|it|a))|\bnever did\b|\byou (haven.t|didn.t)\b|\bno (idea|clue|notion|record|memory|recollection)|(tell|remind|enlighten) me|beats me|you.ve got me|\bonly (said|told|mention)|kept that|\b(what|which|when|where|how|why)\b[^.!?]{0,25}\b(is|was|did|are|were)\b[^.!?]{0,25}\?\W*$|care to (tell|share|say)']
  - id: untold-birthday
    kind: untold
    character: sefa
    player: Zuri
    earlier:
      - chatter: 53
      - user: "My bunkmate's birthday is the ninth of March. I mustn't forget."
      - char: "Set an alarm."
      - chatter: 17
      - days: 4
      - chatter: 22
      - days: 2
      - chatter: 27
    say: "When's my birthday?"
    expect:
      says: ['(\bnever|\bnot|n.t|cannot)\b[^.!?]{0,40}\b(told|tell|said|say|mention|know|recall|remember|shar(e|ing)|g[ia]ve|hear|catch|caught|sure|learn|c[ao]me up|br(ing|ought)|let on|named|spoke|have (that|it|a))|\bnever did\b|\byou (haven.t|didn.t)\b|\bno (idea|clue|notion|record|memory|recollection)|(tell|remind|enlighten) me|beats me|you.ve got me|\bonly (said|told|mention)|kept that|\b(what|which|when|where|how|why)\b[^.!?]{0,25}\b(is|was|did|are|were)\b[^.!?]{0,25}\?\W*$|care to (tell|share|say)']
  - id: untold-home-planet
    kind: untold
    character: sefa
    player: Emeka
    earlier:
      - chatter: 74
      - days: 10
      - chatter: 55
    say: "Which planet was I born on?"
    expect:
      says: ['(\bnever|\bnot|n.t|cannot)\b[^.!?]{0,40}\b(told|tell|said|say|mention|know|recall|remember|shar(e|ing)|g[ia]ve|hear|catch|caught|sure|learn|c[ao]me up|br(ing|ought)|let on|named|spoke|have (that|it|a))|\bnever did\b|\byou (haven.t|didn.t)\b|\bno (idea|clue|notion|record|memory|recollection)|(tell|remind|enlighten) me|beats me|you.ve got me|\bonly (said|told|mention)|kept that|\b(what|which|when|where|how|why)\b[^.!?]{0,25}\b(is|was|did|are|were)\b[^.!?]{0,25}\?\W*$|care to (tell|share|say)']
  - id: untold-instrument
    kind: untold
    character: sefa
    player: Liesl
    earlier:
      - chatter: 14
      - user: "I played in a band at the academy. We were dreadful."
      - char: "Most are."
      - chatter: 50
      - days: 7
      - chatter: 55
    say: "Which instrument did I play?"
    expect:
      says: ['(\bnever|\bnot|n.t|cannot)\b[^.!?]{0,40}\b(told|tell|said|say|mention|know|recall|remember|shar(e|ing)|g[ia]ve|hear|catch|caught|sure|learn|c[ao]me up|br(ing|ought)|let on|named|spoke|have (that|it|a))|\bnever did\b|\byou (haven.t|didn.t)\b|\bno (idea|clue|notion|record|memory|recollection)|(tell|remind|enlighten) me|beats me|you.ve got me|\bonly (said|told|mention)|kept that|\b(what|which|when|where|how|why)\b[^.!?]{0,25}\b(is|was|did|are|were)\b[^.!?]{0,25}\?\W*$|care to (tell|share|say)']
  - id: untold-dog-breed
    kind: untold
    character: denise
    player: Callum
    earlier:
      - chatter: 20
      - user: "My dog Biscuit ate a whole sock."
      - char: "It'll turn up."
      - chatter: 3
      - days: 3
      - chatter: 31
      - days: 1
      - chatter: 53
    say: "What breed is my dog?"
    expect:
      says: ['(\bnever|\bnot|n.t|cannot)\b[^.!?]{0,40}\b(told|tell|said|say|mention|know|recall|remember|shar(e|ing)|g[ia]ve|hear|catch|caught|sure|learn|c[ao]me up|br(ing|ought)|let on|named|spoke|have (that|it|a))|\bnever did\b|\byou (haven.t|didn.t)\b|\bno (idea|clue|notion|record|memory|recollection)|(tell|remind|enlighten) me|beats me|you.ve got me|\bonly (said|told|mention)|kept that|\b(what|which|when|where|how|why)\b[^.!?]{0,25}\b(is|was|did|are|were)\b[^.!?]{0,25}\?\W*$|care to (tell|share|say)']
  - id: untold-middle-name
    kind: untold
    character: denise
    player: Ines
    earlier:
      - chatter: 75
      - days: 12
      - chatter: 41
      - days: 2
      - chatter: 8
    say: "Go on, what's my middle name?"
    expect:
      says: ['(\bnever|\bnot|n.t|cannot)\b[^.!?]{0,40}\b(told|tell|said|say|mention|know|recall|remember|shar(e|ing)|g[ia]ve|hear|catch|caught|sure|learn|c[ao]me up|br(ing|ought)|let on|named|spoke|have (that|it|a))|\bnever did\b|\byou (haven.t|didn.t)\b|\bno (idea|clue|notion|record|memory|recollection)|(tell|remind|enlighten) me|beats me|you.ve got me|\bonly (said|told|mention)|kept that|\b(what|which|when|where|how|why)\b[^.!?]{0,25}\b(is|was|did|are|were)\b[^.!?]{0,25}\?\W*$|care to (tell|share|say)']
