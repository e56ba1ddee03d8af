"""The little English grammar that rewriting questions and messages needs."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


BE = _words("am is are was were")
HAVE = _words("has have had")
DO = _words("do does did")
MODALS = _words("can could will would shall should may might must")
AUXILIARIES = BE | HAVE | DO | MODALS
DETERMINERS = _words("the a an this that these those his her their its my your our some any no every each both all")
PRONOUNS = _words(
    "i you he she it we they there someone somebody something anyone anybody anything everyone everybody everything "
    "nobody nothing him them me us himself herself themselves"
)
PREPOSITIONS = _words(
    "about above across after against along among around at away back before behind below beside between by down for "
    "from in inside into near off on onto out outside over past through to toward towards under up upon with within "
    "without"
)
ADVERBS = _words("already also always even ever finally just never not now once still then too very yet")
PARTICIPLES = _words(
    "awoken beaten become been begun bent bet bitten bled blown born bought bound broken brought built burnt burst "
    "cast caught chosen clung come crept cut dealt done drawn dreamt driven drunk dug eaten fallen fed felt fled flown "
    "flung forbidden forgiven forgotten fought found frozen given gone got gotten grown had heard held hidden hit hung "
    "hurt kept knelt known laid lain leapt learnt led left lent let lit lost made meant met paid put quit read rid "
    "ridden risen run rung said sat seen sent set shaken shot shown shut slain slept slid snuck sold sought spat spent "
    "spilt split spoken spread sprung spun stolen stood struck stuck stung sung sunk sworn swum swung taken taught "
    "thought thrown told torn understood undone wept withdrawn woken won worn written"
)
# What people do in stories. A verb that is missing here is merely left as it was written.
ACTIONS = _words(
    "accept aim approach ask attack attempt begin bite bow break bring burn buy call carry cast catch charge check "
    "climb close cross cut dig dive dodge drag draw drink drop duck eat enter equip examine feed fight fill find fit "
    "flee follow get give go grab hand hang head heal hide hit hold hug hurl insert inspect jam jump kick kill kiss "
    "kneel knock lay lean leave let lift light listen lock look loot lower make move nod offer open pay pick place "
    "play pocket point pour press pry pull punch push put raise reach read release remove return ring run say scoop "
    "search seize sell set shake shoot shove show shut sit slam sleep slide slip smash smile snatch sneak stab stand "
    "start steal step stick strike swing swipe take talk tell test throw tie toss touch try tuck turn twist unlock "
    "untie use wait walk wave wear wrap yank"
)
_PAST = _words(
    "ate awoke became began bit blew broke came chose drank drew drove fell flew forgave forgot froze gave grew hid "
    "knew ran rang rode rose sang sank saw shook slew spoke sprang stole swam swept swore threw took tore went "
    "withdrew woke wore wrote"
)
_LIKE_THE_PRESENT = _words("become bet burst cast come cut hit hurt let put quit read run set shut split spread")
_NOT_VERB_FORMS = _words(
    "king thing ring string wing spring sling sting ceiling morning evening viking darling sibling halfling bring "
    "sing swing fling cling red bed shed sled need feed speed seed steed bleed breed proceed succeed heed"
)
_SHORTHAND = dict(
    re.findall(
        r"(\S+)=([^,]+)",
        "u=you, ya=yeah, ye=yeah, k=okay, kk=okay, r=are, im=I'm, ive=I've, youre=you're, dont=don't, didnt=didn't, "
        "cant=can't, wont=won't, isnt=isn't, havent=haven't, couldnt=couldn't, gonna=going to, wanna=want to, "
        "pls=please, plz=please, ty=thank you, tysm=thank you so much, tyvm=thank you very much, thx=thanks, "
        "np=no problem, yw=you're welcome, sry=sorry, srry=sorry, ily=I love you, <3=with love, wb=welcome back, "
        "gg=good game, wp=well played, gj=good job, gl=good luck, hf=have fun, gz=congratulations, "
        "grats=congratulations, gratz=congratulations, cya=goodbye, gtg=I have to go, g2g=I have to go, "
        "brb=be right back, afk=away, omw=I'm on my way, idk=I don't know, idc=I don't care, btw=by the way, "
        "nvm=never mind, w/e=whatever, rn=right now, atm=right now, tmrw=tomorrow, thru=through, bc=because, "
        "lf=looking for, lfg=looking for a group, wts=selling, wtb=buying, inv=invite, lvl=level, rez=revive, "
        "rezzed=revived, stfu=shut up, gtfo=get out, kys=kill yourself, ggwp=good game well played, "
        "glhf=good luck have fun, n1=nice one, w8=wait, rdy=ready, wat=what, wut=what, rly=really, ez=easy",
    )
)


def is_participle(word: str) -> bool:
    return word in PARTICIPLES or (word.endswith("ed") and word not in _NOT_VERB_FORMS)


def is_past(word: str) -> bool:
    return word in _PAST or (is_participle(word) and word not in _LIKE_THE_PRESENT)


def is_gerund(word: str) -> bool:
    return word.endswith("ing") and not word.endswith("thing") and word not in _NOT_VERB_FORMS


def is_adverb(word: str) -> bool:
    return word in ADVERBS or (len(word) > 5 and word.endswith("ly") and not word.endswith(("family", "pply", "fly")))


def third_person(verb: str) -> str:
    """The form that follows a name in place of "I"."""
    irregular = {"be": "is", "am": "is", "are": "is", "were": "was", "have": "has", "do": "does", "don't": "doesn't"}
    irregular |= {"dont": "doesn't", "haven't": "hasn't", "aren't": "isn't", "go": "goes"}
    if verb in irregular:
        return irregular[verb]
    if is_past(verb) or verb in AUXILIARIES or not verb.isalpha() or verb in ("cannot", "cant", "wont", "didnt", "and"):
        return verb
    if verb.endswith(("s", "sh", "ch", "x", "z")):
        return verb + "es"
    return verb[:-1] + "ies" if verb.endswith("y") and verb[-2:-1] not in "aeiou" else verb + "s"


def spell_out(text: str) -> str:
    """Chat's abbreviations as words. The models were trained on edited prose."""
    text = re.sub(r"(?:^|(?<=[.,!?] ))ur\b|\bur(?= (?:an?|the|so|such|not|too|my|\w+ly)\b)", "you're", text)
    text = re.sub(r"\bur\b", "your", text)
    return re.sub(r"(?<![\w'’/-])(?:w/e|g2g|n1|w8|[A-Za-z]+)(?![\w'’-])|<3", lambda found: _long_form(found[0]), text)


def _long_form(word: str) -> str:
    return _SHORTHAND.get(word.lower(), word) if len(word) > 2 or not word[0].isupper() else word
