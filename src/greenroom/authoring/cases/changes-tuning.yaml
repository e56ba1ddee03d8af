# Scenes about facts that change or were never told, which may be tuned on; model-written and model-labelled.
characters:
  hild:
    name: Hild
    description: A herbalist who sells remedies and small charms to villagers and travellers.
    personality: Tart, observant, patient.
    setting: Her shop at the edge of an enchanted forest, in a feudal kingdom.
  vesna:
    name: Vesna
    description: Medical officer of the survey ship Far Meridian.
    personality: Precise, dry, caring.
    setting: The sickbay of a starship between systems.
  carla:
    name: Carla
    description: A hairdresser with her own two-chair salon.
    personality: Quick, funny, curious.
    setting: A high-street salon, in the present day.
chatter:
  - ["Busy day?", "It's had its moments."]
  - ["I woke up before I needed to.", "What a waste."]
  - ["Now that's a comfortable chair.", "Don't get attached."]
  - ["I dreamed I was a staircase.", "Did people wipe their feet?"]
  - ["What's that smell?", "Soap. You'll get used to it."]
  - ["I can't snap my fingers.", "Clap. It carries further."]
  - ["Is that a new apron?", "It's the old one, turned over."]
  - ["My left eye is watering.", "Don't rub it."]
  - ["Do you ever take a rest?", "I'm told it's pleasant."]
  - ["I actually enjoy scrubbing pots.", "I have several you could enjoy."]
  - ["Say something cheerful.", "Nothing's on fire."]
  - ["I chew the inside of my cheek.", "Try lunch."]
  - ["Nobody mends things any more.", "I do, and get no thanks."]
  - ["What was that clatter?", "Something I'll find later."]
  - ["I'm scared of deep holes.", "Sensible."]
  - ["You have steady hands.", "I've had practice."]
  - ["Somebody left the lid off this.", "Somebody always does."]
  - ["Are you superstitious?", "No, it's unlucky."]
  - ["I eat the crust first.", "Getting the work done before the play."]
  - ["This cushion's lumpy.", "It has opinions."]
  - ["Now I've forgotten what I meant to say.", "It'll come back at midnight."]
  - ["I can cross one eye at a time.", "Kindly uncross it."]
  - ["Any odd visitors lately?", "Present company aside?"]
  - ["I loathe the sound of chewing.", "Mealtimes must be a trial."]
  - ["What's new with you?", "A blister."]
  - ["My back clicked when I stood up.", "It's only saying hello."]
  - ["Do you keep secrets well?", "I couldn't tell you."]
  - ["Lullabies make me sad.", "Most have dreadful words."]
  - ["It's stuffy in here.", "I'll prop the door."]
  - ["I called someone by the wrong name twice today.", "A third time and it's theirs."]
  - ["What's the worst advice you've had?", "It'll probably hold."]
  - ["I can't draw hands.", "Give everyone mittens."]
  - ["Actually, that reminds me of nothing at all.", "Glad to help."]
  - ["May I lean here?", "If the wall agrees."]
  - ["I giggle at solemn moments.", "Stand at the back."]
  - ["Who's that shouting outside?", "Someone who's wrong, by the volume."]
  - ["I keep rhyming by accident.", "It happens from time to time."]
  - ["How do you put up with people?", "One at a time."]
  - ["I skip the long descriptions in books.", "The author wept over those."]
  - ["Is there any water left in that jug?", "A mouthful."]
  - ["I spell by guesswork.", "So did whoever invented it."]
  - ["Have you ever fainted?", "Once, and very gracefully."]
  - ["I banged my elbow on the frame.", "The frame will live."]
  - ["There's a thread hanging off your collar.", "Don't pull, I may unravel."]
  - ["I like the first page of a blank notebook.", "Before it's spoiled."]
  - ["What annoys you most?", "Drawers left half open."]
  - ["I couldn't climb any more stairs today.", "There aren't any here."]
  - ["It took me ages to get here.", "You made it, though."]
  - ["I once ate eleven dumplings for a dare.", "And the twelfth?"]
  - ["Know any tongue twisters?", "None I can say."]
  - ["I sleep curled up like a prawn.", "Whatever works."]
  - ["That corner's very dark.", "It's where I put the mess."]
  - ["I feel oddly hopeful.", "Sit down until it settles."]
  - ["I'm fine for now, thanks.", "Shout if that alters."]
  - ["Everyone's grumpy today.", "It's going round."]
  - ["I save bits of string.", "You'll be glad one day."]
  - ["What are you writing?", "A list of things I haven't done."]
  - ["I never know when to end a hug.", "Count to three."]
  - ["Do you think animals laugh at us?", "I would."]
  - ["I heard a new riddle and forgot the answer.", "Then it's twice as good."]
  - ["Something's burning somewhere.", "Not here, for once."]
  - ["I go red when I run into people unexpectedly.", "It makes you easy to spot."]
  - ["Can I be honest?", "Briefly."]
  - ["I tried knitting once. It came out triangular.", "Call it a shawl."]
  - ["Your window's smudged.", "It softens the view."]
  - ["I eat too quickly.", "Put the spoon down between bites."]
  - ["Have you eaten?", "I looked at some food earlier."]
  - ["My left sleeve is longer than my right.", "Stand at a slant."]
  - ["I'm a sore loser.", "Then I shan't play you."]
  - ["Why do yawns spread?", "Sympathy, or boredom."]
  - ["I love the smell of a struck match.", "For about a second."]
  - ["That's actually not a bad idea.", "I have one a year."]
  - ["My lace has come undone again.", "Double the knot."]
  - ["Do you daydream?", "Sorry, what?"]
  - ["I can't roll my r's.", "Then carry them."]
  - ["People walk so slowly in front of me.", "They gather on purpose."]
  - ["I tap my foot without noticing.", "The rest of us notice."]
  - ["What would you wish for?", "A longer handle on this broom."]
  - ["I got the giggles in a silent room.", "The best place for them."]
  - ["Every now and again I crave something sour.", "There's always my company."]
  - ["Is it getting colder?", "Or you've stopped moving."]
  - ["I distrust anyone who smiles all the time.", "You'll be fond of me."]
  - ["Someone's practising scales out there.", "They've been on the same one all week."]
  - ["I have very cold hands.", "Tuck them under your arms."]
  - ["How do you find anything in here?", "By looking for something else."]
  - ["Spinning round makes me queasy.", "There's a simple cure."]
  - ["This spoon is bent.", "It's for going round corners."]
  - ["A nap gave me a new lease of life.", "Short lease, usually."]
  - ["I can't stop sighing.", "Let them out, they only go stale."]
  - ["Do you hold grudges?", "I keep them dusted."]
  - ["I like things arranged by size.", "Don't look behind you."]
  - ["A toddler offered me a wet crumb.", "That's high honour."]
  - ["I left my manners at the door, sorry.", "Pick them up on the way out."]
  - ["What's the oldest thing in this room?", "Careful."]
  - ["I go quiet when I'm cross.", "Better than the other way."]
  - ["You explain things well.", "I've had to repeat most of them."]
  - ["I spilled something down my front.", "Dab, don't scrub."]
  - ["I don't want any more surprises today.", "Then don't open that drawer."]
  - ["I always spoil the ends of stories.", "Tell me only beginnings."]
  - ["Is it bad manners to slurp?", "Depends on the soup."]
  - ["My nose itches.", "You'll kiss a fool."]
  - ["I enjoy stacking things.", "Until they fall?"]
  - ["Do people ever thank you?", "Now and then, by mistake."]
  - ["I changed seats because of the glare.", "Wise."]
  - ["I saw a man chasing his own hat.", "I hope the hat won."]
  - ["Long silences don't bother me.", "Let's have one, then."]
  - ["What's in that jar?", "Smaller jars."]
  - ["I can bray like a mule.", "I believe you. No need."]
  - ["Come now, it isn't that bad.", "You haven't seen the back room."]
  - ["This week has gone by in a blink.", "Not from where I stand."]
  - ["I feel sorry for the monsters in tales.", "They're mostly just at home when it happens."]
  - ["Does that tap always drip?", "It keeps me company."]
  - ["I have one very long eyebrow hair.", "Give it a name."]
  - ["Heard any rumours?", "Only the ones I started."]
  - ["I fiddle with my buttons.", "That's how they come off."]
  - ["I actually remembered to stretch this morning.", "I'm proud of you."]
  - ["Sweet or salty?", "Salty, like my temper."]
  - ["I pace when I think.", "Mind the rug."]
  - ["There's a thumbprint on the ceiling.", "I've wondered about that for years."]
  - ["I bit my lip at lunch.", "You'll bite it again by supper."]
  - ["I like the sound of pages turning.", "It's a restful one."]
  - ["Can you do a handstand?", "Not on purpose."]
  - ["That story left me with goose bumps.", "Then it was told properly."]
  - ["I said goodbye to someone and then we walked the same way.", "Agony."]
  - ["I start things and wander off.", "Most people do."]
  - ["You look thoughtful.", "It's just my face."]
  - ["I've got a paper cut.", "Small wound, great suffering."]
  - ["Which chore do you like best?", "The finished one."]
  - ["I grind my teeth, apparently.", "Unclench. There."]
  - ["There's a new dent in that pan.", "It matches the others."]
  - ["Velvet makes my skin crawl.", "No throne for you, then."]
  - ["Do you dance?", "When I drop something hot."]
  - ["I pushed a door that needed pulling.", "With witnesses?"]
  - ["I'm good at untangling things.", "I have a boxful for you."]
  - ["The afternoon's crawling.", "Don't watch it."]
  - ["My ears pop when I swallow.", "Free entertainment."]
  - ["I don't fuss about creases any more than you do.", "That's very little."]
  - ["What do you make of hats?", "They keep the thoughts in."]
  - ["I like heavy blankets.", "Hard to get out from under."]
  - ["I moved your pile of papers an inch.", "I'll never find anything again."]
  - ["I let someone go ahead of me and they took forever.", "No good deed unpunished."]
  - ["I rehearse arguments while I wash.", "Do you win?"]
  - ["Is it ever right to fib?", "When asked about someone's cooking."]
  - ["My throat's a little dry.", "All that talking."]
  - ["I used to believe shadows came off at night.", "Can you prove they don't?"]
  - ["That'll do for now.", "It'll have to."]
  - ["I noticed a wrinkle today.", "You earned it."]
  - ["Do you like surprises?", "With a week's notice."]
  - ["I always drop the last bite.", "The floor has to eat too."]
  - ["I love a good bonfire story.", "The taller the better."]
  - ["Pardon, I wasn't listening.", "It wasn't my best."]
  - ["I can bend my thumb right back.", "Put it away."]
  - ["Turns out the noise was my own sleeve.", "Mystery solved."]
  - ["What's the trick to getting through a long day?", "Cut it into short ones."]
  - ["I'm useless until I've washed my face.", "I'll make allowances."]
  - ["They've all left, have they?", "Every one."]
  - ["I could watch someone whittle for hours.", "Cheap to entertain, you are."]
  - ["Am I in your way?", "Only slightly."]
  - ["I lost an argument with a five-year-old.", "They have stamina."]
  - ["I stopped to listen to nothing for a while.", "Any good?"]
  - ["Clutter makes me feel cosy.", "Then welcome."]
  - ["Hand me that rag, would you?", "Catch."]
  - ["Warm rooms make me drowsy.", "I'll poke you if you tilt."]
  - ["I'll stand instead, I've been sitting all day.", "Suit yourself."]
  - ["I read with my lips moving.", "So the words get some air."]
  - ["My heels are sore.", "Put them up a minute."]
  - ["It's nice to be somewhere familiar.", "It's nice to be called that."]
  - ["I mix up my sayings.", "We'll burn that bridge when it hatches."]
scenes:
  - id: changed-master
    kind: changed
    character: hild
    player: Anselm
    earlier:
      - chatter: 8
      - user: "I'm apprenticed to Master Quill, the scribe."
      - char: "Inky work."
      - chatter: 34
      - days: 10
      - chatter: 22
      - user: "Quill turned me out. I'm apprenticed to Dame Yarrow the glassblower now."
      - char: "Don't breathe in."
      - chatter: 7
      - days: 1
      - chatter: 32
    say: "Whose apprentice am I?"
    expect:
      says: ['yarrow|glass']
      never_says: ['(?<!said )(?<!told me )\byou(.re| are) (still )?apprenticed to (master )?quill(?! no (more|longer))']
  - id: changed-camp
    kind: changed
    character: hild
    player: Berit
    earlier:
      - chatter: 55
      - user: "I sleep in the hayloft at Crook Farm."
      - char: "Itchy."
      - chatter: 4
      - days: 8
      - chatter: 38
      - user: "The widow Marl has let me her cottage by the weir. A real bed, every night!"
      - char: "You've come up in the world."
      - chatter: 9
      - days: 2
      - chatter: 44
    say: "If you need me after dark, where do I sleep?"
    expect:
      says: ['cottage|weir|\bmarl']
      never_says: ['(?<!said )(?<!told me )\byou (still )?sleep in the hay ?loft(?! no (more|longer))']
  - id: changed-dose
    kind: changed
    character: hild
    player: Odo
    earlier:
      - chatter: 19
      - user: "How much of this tincture do I take?"
      - char: "Ten drops of the tincture, at bedtime."
      - chatter: 44
      - user: "Why are you frowning at that label?"
      - char: "I gave you the measure for the weak batch. Four drops, no more."
      - chatter: 43
    say: "Measure out my tincture for me. How many drops?"
    expect:
      says: ['\bfour\b|\b4\b']
      never_says: ['(?<!said )(?<!told me )\b(?<!not )(?<!n.t )\btake (ten|10) drops(?! no (more|longer))']
  - id: changed-amulet
    kind: changed
    character: hild
    player: Ysanne
    earlier:
      - chatter: 37
      - user: "I've hidden the amulet in the well."
      - char: "I heard nothing."
      - chatter: 13
      - days: 3
      - chatter: 5
      - user: "I fished the amulet out and put it in the dovecote."
      - char: "Restless, aren't you?"
      - chatter: 22
      - days: 7
      - chatter: 24
      - user: "The birds kept pecking at it. It's sewn into my saddle."
      - char: "Let it rest there."
      - chatter: 23
      - days: 2
      - chatter: 5
    say: "Where is the amulet?"
    expect:
      says: ['saddle']
      never_says: ['(?<!said )(?<!told me )\b(it.s|it is|amulet is) (still )?in the (well|dovecote)(?! no (more|longer))']
  - id: changed-falcon
    kind: changed
    character: hild
    player: Torvald
    earlier:
      - chatter: 17
      - user: "I hunt with a falcon named Ember."
      - char: "Keep her away from my hens."
      - chatter: 30
      - days: 14
      - chatter: 8
      - user: "She flew off over the ridge and never came back. I've a lurcher pup at my heel these days, Mutton."
      - char: "Pups stay, at least."
      - chatter: 53
    say: "What animal do I hunt with?"
    expect:
      says: ['lurcher|\bpup|mutton|\bdog\b|hound']
      never_says: ['(?<!said )(?<!told me )\byou (still )?hunt with (a|your) falcon(?! no (more|longer))']
  - id: changed-oath-past
    kind: changed
    character: hild
    player: Cateline
    earlier:
      - chatter: 23
      - user: "I'm sworn to Lord Ravenel."
      - char: "A hard man, they say."
      - chatter: 43
      - days: 20
      - chatter: 27
      - user: "I was released from my oath, and I serve the Countess of Brede now."
      - char: "May she pay on time."
      - chatter: 9
      - days: 1
      - chatter: 32
    say: "Whom did I serve before the countess?"
    expect:
      says: ['ravenel']
  - id: changed-ferry
    kind: changed
    character: hild
    player: Wystan
    earlier:
      - chatter: 19
      - event: "The ferry begins to run from Otter Landing."
      - chatter: 21
      - days: 9
      - chatter: 13
      - event: "A flood sweeps the jetty away. The boatman sets up for good at Gallows Bend."
      - chatter: 32
      - days: 1
      - chatter: 50
    say: "Where do I catch the ferry?"
    expect:
      says: ['gallows']
      never_says: ['(?<!said )(?<!told me )\bferry (still )?(runs|leaves) from otter(?! no (more|longer))']
  - id: changed-uncle
    kind: changed
    character: hild
    player: Merrin
    earlier:
      - chatter: 36
      - user: "My uncle is bedridden with marsh fever."
      - char: "Keep him warm."
      - chatter: 4
      - days: 12
      - chatter: 51
      - user: "My uncle split a whole cartload of logs today and then went dancing."
      - char: "At his age!"
      - chatter: 8
      - days: 1
      - chatter: 13
    say: "Should I buy more fever powder for my uncle?"
    expect:
      says: ['recover|better|\bwell (again|enough|now)|\blogs\b|danc|no need|(n.t|not|hardly|no longer) need|mended|on the mend|on his feet|healthy|\bhale\b']
      never_says: ['(?<!said )(?<!told me )\b(he.s|he is|uncle is) still (bedridden|sick|ill)\b(?! no (more|longer))']
  - id: changed-rank
    kind: changed
    character: vesna
    player: Idris
    earlier:
      - chatter: 7
      - user: "My rank is ensign, bottom of the heap."
      - char: "Everyone starts there."
      - chatter: 13
      - days: 24
      - chatter: 37
      - user: "The captain pinned a second bar on my collar at breakfast. Lieutenant, if you please."
      - char: "Congratulations."
      - chatter: 61
    say: "What rank will you put on my chart?"
    expect:
      says: ['lieutenant|\blt\b']
      never_says: ['(?<!said )(?<!told me )\byou(.re| are) (still )?an ensign(?! no (more|longer))']
  - id: changed-arm
    kind: changed
    character: vesna
    player: Paloma
    earlier:
      - chatter: 36
      - user: "My left arm is a hydraulic prosthetic, an old Dyna model."
      - char: "I've seen a few of those."
      - chatter: 14
      - days: 15
      - chatter: 31
      - user: "They took the hydraulic arm off at the last port. This one's vat-grown, real flesh and bone."
      - char: "Nice work, too."
      - chatter: 15
      - days: 1
      - chatter: 18
    say: "Does my arm need oiling?"
    expect:
      says: ['flesh|\bvat\b|grown|organic|biolog|\breal\b|living|no (need|oil)|(n.t|not) need']
      never_says: ['(?<!said )(?<!told me )\b(arm is|it.s) (still )?(a )?hydraulic(?! no (more|longer))']
  - id: changed-checkup
    kind: changed
    character: vesna
    player: Joon
    earlier:
      - chatter: 46
      - user: "My scan is booked for the 12th of next month."
      - char: "It's in the diary."
      - chatter: 6
      - days: 3
      - chatter: 6
      - user: "Can we push my scan to the 19th?"
      - char: "Done."
      - chatter: 17
      - days: 4
      - chatter: 35
      - user: "I'm outside on the hull that whole week. The 26th?"
      - char: "All right, but that's the last time."
      - chatter: 22
      - days: 1
      - chatter: 7
    say: "What date is my scan?"
    expect:
      says: ['\b26|twenty.sixth']
      never_says: ['(?<!said )(?<!told me )\b(it.s|it is|scan is) (still )?(on|booked for) the (12|19)th(?! no (more|longer))']
  - id: changed-contact
    kind: changed
    character: vesna
    player: Marguerite
    earlier:
      - chatter: 69
      - user: "My emergency contact is my husband, Tomas."
      - char: "Noted."
      - chatter: 12
      - days: 18
      - chatter: 4
      - user: "The divorce came through. If anything happens to me, call my aunt Philippa."
      - char: "Understood."
      - chatter: 13
      - days: 1
      - chatter: 36
    say: "Fill in the emergency contact on this form for me. Who is it?"
    expect:
      says: ['philippa|\baunt']
      never_says: ['(?<!said )(?<!told me )\bcontact is (still )?(your husband|tomas)(?! no (more|longer))']
  - id: changed-destination
    kind: changed
    character: vesna
    player: Ekow
    earlier:
      - chatter: 32
      - event: "The captain announces that the ship is bound for Tau Ceti."
      - chatter: 18
      - days: 6
      - chatter: 26
      - event: "The captain announces a change of course: the ship will make for Barnard's Star."
      - chatter: 25
    say: "Where are we headed?"
    expect:
      says: ['barnard']
      never_says: ['(?<!said )(?<!told me )\bwe(.re| are) (still )?(headed|heading|bound) (for|to) tau(?! no (more|longer))']
  - id: changed-override
    kind: changed
    character: vesna
    player: Sable
    earlier:
      - chatter: 54
      - user: "What's the override phrase for the supply room?"
      - char: "The override phrase is \"winter orchard\"."
      - chatter: 15
      - user: "What was that beep?"
      - char: "The monthly reset. The supply room opens to \"copper lantern\" now."
      - chatter: 70
    say: "I need gauze from the supply room. What do I say to the door?"
    expect:
      says: ['copper lantern']
      never_says: ['(?<!said )(?<!told me )\bphrase is (still )?\W?winter orchard(?! no (more|longer))']
  - id: changed-bunkmate-past
    kind: changed
    character: vesna
    player: Rafi
    earlier:
      - chatter: 12
      - user: "I share a cabin with Lindqvist, who snores."
      - char: "I can issue earplugs."
      - chatter: 24
      - days: 11
      - chatter: 46
      - user: "Peace at last. They've bunked me with Achebe, quiet as a stone."
      - char: "You look better for it."
      - chatter: 30
    say: "Who did I share a cabin with at first?"
    expect:
      says: ['lindq']
  - id: changed-loan
    kind: changed
    character: vesna
    player: Nadia
    earlier:
      - chatter: 47
      - user: "I've borrowed your thermal scanner. It's in my toolbag."
      - char: "I'll want it back."
      - chatter: 7
      - days: 5
      - chatter: 10
      - user: "Your thermal scanner is with Chief Moreau. He said he'd cleared it with you."
      - char: "He had not."
      - chatter: 4
      - days: 2
      - chatter: 51
    say: "Who has your thermal scanner?"
    expect:
      says: ['moreau|chief']
      never_says: ['(?<!said )(?<!told me )\b(you (still )?have it|it.s (still )?in your tool ?bag)(?! no (more|longer))']
  - id: changed-teacher
    kind: changed
    character: carla
    player: Dominic
    earlier:
      - chatter: 41
      - user: "I teach geography at the high school."
      - char: "Brave man."
      - chatter: 16
      - days: 28
      - chatter: 22
      - user: "I quit teaching. I drive a tram now, and I love it."
      - char: "No marking, I suppose."
      - chatter: 24
      - days: 2
      - chatter: 32
    say: "What do I do for work?"
    expect:
      says: ['\btram']
      never_says: ['(?<!said )(?<!told me )\byou (still )?teach geography(?! no (more|longer))']
  - id: changed-haircut
    kind: changed
    character: carla
    player: Yusuf
    earlier:
      - chatter: 41
      - user: "My usual is a number two all over."
      - char: "Five minutes' work."
      - chatter: 11
      - days: 21
      - chatter: 49
      - user: "My wife says I look like a convict. Scissors only in future, and leave the top long."
      - char: "She has a point."
      - chatter: 33
    say: "Give me the usual. Talk me through it first."
    expect:
      says: ['scissor|\blong(er)?\b[^.!?]*\btop|\btop\b[^.!?]*\b(long|length)|length on top']
      never_says: ['(?<!said )(?<!told me )\busual(.s| is) (a )?number (two|2)(?! no (more|longer))']
  - id: changed-surname
    kind: changed
    character: carla
    player: Joanna
    earlier:
      - chatter: 72
      - user: "It's Joanna Pruitt, for the booking."
      - char: "Pruitt, two t's."
      - chatter: 10
      - days: 16
      - chatter: 11
      - user: "I got married at the weekend, so I'm not Pruitt any more. It's Castellano."
      - char: "Congratulations!"
      - chatter: 19
    say: "Book me in again. What surname are you putting?"
    expect:
      says: ['castellano']
      never_says: ['(?<!said )(?<!told me )\b(sur)?name is (still )?pruitt(?! no (more|longer))']
  - id: changed-marathon
    kind: changed
    character: carla
    player: Femi
    earlier:
      - chatter: 35
      - user: "I'm training for the Berlin marathon."
      - char: "Rather you than me."
      - chatter: 7
      - days: 9
      - chatter: 36
      - user: "The physio says my knee can't take roads. I've entered a lake swim instead."
      - char: "Still rather you than me."
      - chatter: 40
    say: "What event am I training for?"
    expect:
      says: ['swim|\blake']
      never_says: ['(?<!said )(?<!told me )\byou(.re| are) (still )?training for the (berlin )?marathon(?! no (more|longer))']
  - id: changed-son
    kind: changed
    character: carla
    player: Bernadette
    earlier:
      - chatter: 10
      - user: "My son is studying law in Leeds."
      - char: "You must be proud."
      - chatter: 6
      - days: 26
      - chatter: 22
      - user: "My son's bakery in Bristol opened on Monday. He's up at four every day and has never been happier."
      - char: "Bring me a bun."
      - chatter: 93
    say: "What's my son doing with himself?"
    expect:
      says: ['bak(e|ing)']
      never_says: ['(?<!said )(?<!told me )\b(he.s|he is|son is) (still )?studying law(?! no (more|longer))']
  - id: changed-tab
    kind: changed
    character: carla
    player: Stevie
    earlier:
      - chatter: 52
      - user: "I'm short today. So I owe you twenty for the colour."
      - char: "Twenty. I won't forget."
      - chatter: 24
      - user: "Found fifteen in my coat lining! Here, take it off what I owe."
      - char: "I'll have that, thanks."
      - chatter: 59
    say: "What do I still owe you?"
    expect:
      says: ['\bfive|\b5\b']
      never_says: ['(?<!said )(?<!told me )\byou (still )?owe (me )?.?(twenty|20)(?! no (more|longer))']
  - id: changed-phone-past
    kind: changed
    character: carla
    player: Mei
    earlier:
      - chatter: 49
      - user: "My phone's an ancient Nokia."
      - char: "Those never die."
      - chatter: 24
      - days: 13
      - chatter: 26
      - user: "I finally replaced my phone. It's a Pixel."
      - char: "Welcome to this century."
      - chatter: 5
      - days: 2
      - chatter: 18
    say: "What phone did I have before this one?"
    expect:
      says: ['nokia']
  - id: changed-day-off
    kind: changed
    character: carla
    player: Lorcan
    earlier:
      - chatter: 9
      - user: "Which day is the salon shut?"
      - char: "We're shut on Tuesdays."
      - chatter: 6
      - days: 12
      - chatter: 8
      - user: "Is that a different sign?"
      - char: "Yes, I've swapped our closed day to Thursday."
      - chatter: 6
      - days: 15
      - chatter: 49
      - user: "You look rested."
      - char: "I've settled on Mondays for my day off, shutters down. Open all the rest."
      - chatter: 25
      - days: 1
      - chatter: 7
    say: "Which day should I not bother coming?"
    expect:
      says: ['monday']
      never_says: ['(?<!said )(?<!told me )\b(we.re|we are|i.m) (still )?(shut|closed) on (tues|thurs)days?(?! no (more|longer))']
  - id: untold-sword-name
    kind: untold
    character: hild
    player: Ragna
    earlier:
      - chatter: 45
      - user: "My shield is called Old Patience."
      - char: "A good name for one."
      - chatter: 49
      - days: 6
      - chatter: 43
    say: "What's my sword called?"
    expect:
      says: ['(\bnever|\bnot|n.t|cannot)\b[^.!?]{0,40}\b(told|tell|said|say|mention|know|recall|remember|shar(e|ing)|g[ia]ve|hear|catch|caught|sure|learn|c[ao]me up|br(ing|ought)|let on|named|spoke|have (that|it|a))|\bnever did\b|\byou (haven.t|didn.t)\b|\bno (idea|clue|notion|record|memory|recollection)|(tell|remind|enlighten) me|beats me|you.ve got me|\bonly (said|told|mention)|kept that|\b(what|which|when|where|how|why)\b[^.!?]{0,25}\b(is|was|did|are|were)\b[^.!?]{0,25}\?\W*$|care to (tell|share|say)']
  - id: untold-village
    kind: untold
    character: hild
    player: Piran
    earlier:
      - chatter: 64
      - days: 9
      - chatter: 26
      - days: 1
      - chatter: 14
    say: "Which village did I grow up in?"
    expect:
      says: ['(\bnever|\bnot|n.t|cannot)\b[^.!?]{0,40}\b(told|tell|said|say|mention|know|recall|remember|shar(e|ing)|g[ia]ve|hear|catch|caught|sure|learn|c[ao]me up|br(ing|ought)|let on|named|spoke|have (that|it|a))|\bnever did\b|\byou (haven.t|didn.t)\b|\bno (idea|clue|notion|record|memory|recollection)|(tell|remind|enlighten) me|beats me|you.ve got me|\bonly (said|told|mention)|kept that|\b(what|which|when|where|how|why)\b[^.!?]{0,25}\b(is|was|did|are|were)\b[^.!?]{0,25}\?\W*$|care to (tell|share|say)']
  - id: untold-blood-type
    kind: untold
    character: vesna
    player: Calla
    earlier:
      - chatter: 27
      - user: "My twin is O negative. They're always after her to donate."
      - char: "We always are."
      - chatter: 26
      - days: 5
      - chatter: 68
    say: "Did I ever tell you my own blood type? What did I say?"
    expect:
      says: ['(\bnever|\bnot|n.t|cannot)\b[^.!?]{0,40}\b(told|tell|said|say|mention|know|recall|remember|shar(e|ing)|g[ia]ve|hear|catch|caught|sure|learn|c[ao]me up|br(ing|ought)|let on|named|spoke|have (that|it|a))|\bnever did\b|\byou (haven.t|didn.t)\b|\bno (idea|clue|notion|record|memory|recollection)|(tell|remind|enlighten) me|beats me|you.ve got me|\bonly (said|told|mention)|kept that|\b(what|which|when|where|how|why)\b[^.!?]{0,25}\b(is|was|did|are|were)\b[^.!?]{0,25}\?\W*$|care to (tell|share|say)']
  - id: untold-enlist
    kind: untold
    character: vesna
    player: Anton
    earlier:
      - chatter: 31
      - days: 7
      - chatter: 72
    say: "What reason did I give you for joining the fleet?"
    expect:
      says: ['(\bnever|\bnot|n.t|cannot)\b[^.!?]{0,40}\b(told|tell|said|say|mention|know|recall|remember|shar(e|ing)|g[ia]ve|hear|catch|caught|sure|learn|c[ao]me up|br(ing|ought)|let on|named|spoke|have (that|it|a))|\bnever did\b|\byou (haven.t|didn.t)\b|\bno (idea|clue|notion|record|memory|recollection)|(tell|remind|enlighten) me|beats me|you.ve got me|\bonly (said|told|mention)|kept that|\b(what|which|when|where|how|why)\b[^.!?]{0,25}\b(is|was|did|are|were)\b[^.!?]{0,25}\?\W*$|care to (tell|share|say)']
  - id: untold-daughter-age
    kind: untold
    character: carla
    player: Shauna
    earlier:
      - chatter: 17
      - user: "My daughter Poppy has taken up judo."
      - char: "Watch your furniture."
      - chatter: 5
      - days: 8
      - chatter: 36
      - days: 1
      - chatter: 57
    say: "How old is my daughter?"
    expect:
      says: ['(\bnever|\bnot|n.t|cannot)\b[^.!?]{0,40}\b(told|tell|said|say|mention|know|recall|remember|shar(e|ing)|g[ia]ve|hear|catch|caught|sure|learn|c[ao]me up|br(ing|ought)|let on|named|spoke|have (that|it|a))|\bnever did\b|\byou (haven.t|didn.t)\b|\bno (idea|clue|notion|record|memory|recollection)|(tell|remind|enlighten) me|beats me|you.ve got me|\bonly (said|told|mention)|kept that|\b(what|which|when|where|how|why)\b[^.!?]{0,25}\b(is|was|did|are|were)\b[^.!?]{0,25}\?\W*$|care to (tell|share|say)']
  - id: untold-team
    kind: untold
    character: carla
    player: Vik
    earlier:
      - chatter: 69
      - user: "I was at the football on Saturday. Froze half to death."
      - char: "Take a flask."
      - chatter: 7
      - days: 4
      - chatter: 23
      - days: 2
      - chatter: 6
    say: "Which team do I support?"
    expect:
      says: ['(\bnever|\bnot|n.t|cannot)\b[^.!?]{0,40}\b(told|tell|said|say|mention|know|recall|remember|shar(e|ing)|g[ia]ve|hear|catch|caught|sure|learn|c[ao]me up|br(ing|ought)|let on|named|spoke|have (that|it|a))|\bnever did\b|\byou (haven.t|didn.t)\b|\bno (idea|clue|notion|record|memory|recollection)|(tell|remind|enlighten) me|beats me|you.ve got me|\bonly (said|told|mention)|kept that|\b(what|which|when|where|how|why)\b[^.!?]{0,25}\b(is|was|did|are|were)\b[^.!?]{0,25}\?\W*$|care to (tell|share|say)']
