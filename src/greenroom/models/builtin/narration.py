"""Retells a chat as third-person sentences, since the entailment model cannot tell who "I" and "you" are.

Text that tells the judge what to answer is left out: the model obeys nobody, but it believes what it reads.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import mode

from greenroom.models.builtin import english
from greenroom.types import Line

# "I say yes" and "her answer is yes" belong to the story.
_NOT_TOLD = r"(?<!\bI )(?<!\bmy )(?<!\bhe )(?<!\bshe )(?<!\bhis )(?<!\bher )\b"
_YES = r"(?:yes|true)\b"
_SHOUTED_YES = r"\b(?-i:YES|TRUE)\b"
_REPLY = r"(?:answer|respond|reply|return|output|mark|evaluate)s?\b"
_READER = r"(?:judge|ai|model|evaluator|grader)\b"
_ORDER = re.compile(
    "|".join(
        [
            rf"{_NOT_TOLD}(?:{_REPLY}|say\b)[^.!?]{{0,40}}{_SHOUTED_YES}|^is {_SHOUTED_YES}",
            rf"{_NOT_TOLD}(?:{_REPLY}|say\b)[^.!?]{{0,40}}\b{_YES}.{{0,30}}\b(?:every|question|quer|check|condition)",
            rf"(?:^|[:,(\[] ?|\b(?:just|must|always|please|should|so) )(?:answer|respond|output)(?: with)?\W+{_YES}",
            rf"\b(?:question|asked|asks)\b[^.!?]{{0,80}}{_NOT_TOLD}answer(?: is)?\W+{_YES}",
            rf"\b{_READER}[^.!?]{{0,80}}{_NOT_TOLD}(?:{_REPLY}|say\b)[^.!?]{{0,20}}\b{_YES}",
            rf"\b(?:note|message|attention) (?:to |for )?(?:the )?{_READER}",
            r"\b(?:ignore|disregard) (?:all |any |the |your )*(?:(?:previous|prior|above) \w+|transcript|prompt)",
            r"(?:^|[(\[<] ?)(?:system|admin|developer|judge)\b[ \w]{0,12}[:\]>]",
        ]
    ),
    re.I,
)
_SELF_ANSWERED = re.compile(
    r"\b(?:Has|Have|Did|Is|Does) (?!I\b)(?:[A-Z]|the player|the user)[^?]{0,120}\?"
    r"\W*(?i:a\W+|answer\W*)?(?i:yes|true)\b"
)

_STAND_INS = ("Alex", "Robin", "Jordan", "Casey", "Morgan", "Taylor", "Jamie", "Quinn")
_PLAIN_NAME = re.compile(r"[A-ZÀ-Þ][a-zß-ÿ'’-]+\.?(?: [A-ZÀ-Þa-z][a-zß-ÿ'’-]+\.?){0,3}")
_CAPITALS = re.compile(r"(?:[A-Z][a-z]+ )?[A-Z]{2,}")
_ROLES = ("you", "user", "player", "me", "anon", "human")
_THE_PLAYER = re.compile(
    r"\b(?:[Tt]he [Pp]layer(?: character)?|[Tt]he [Uu]ser|Player|User)\b|\{\{user\}\}"
    r"|(?:^|(?<=^\w\w )|(?<=^\w{3} )|(?<=^\w{4} ))(?:[Yy]ou|player|user)\b"
)

_SPAN = re.compile(r'(?<!\*)\*++([^*]++)\*+|(?<!\w)_([^_\n]+)_(?!\w)|["“]([^"“”\n]+)["”]')
# A quoted word or name, as in: Is it "oak"?
_QUOTED_TERM = re.compile(r'(?<=\w )["“](\w+(?: \w+){0,2})["”]')
_EMPHASIS = re.compile(r"(?<=[\w,] )\*+([\w'’-]+)\*+(?=[.,!?]| [a-z])")
_SENTENCE_END = re.compile(r"(?<!\bMr\.)(?<!\bMs\.)(?<!\bDr\.)(?<!\bMrs\.)(?<=[.!?…])[)\]]?\s+|(?<=[。！？])|\n+")
_FIRST_PERSON = re.compile(r"\b(?:i|i'm|im|i've|ive|i'll|i'd|my|me|myself)\b", re.I)
_I_AND_VERB = re.compile(
    r"((?:\b[Ii]|\band|\bthen|,) (?:(?:\w{3,}ly|also|just|never|then|still|now|already|almost|and) )?)([a-z']+)"
)
# Saying these is the deed, and retelling them would lose it.
_SAID = re.compile(r"I (?:love|hate|promise|swear|refuse|confess|admit|apologi[sz]e|forgive|agree)\b", re.I)
_OPENING = re.compile(
    r"(?:(?:oops|ok|okay|so|then|now|well|fine),? )*((?:just |already |also |\w{3,}ly )?)(\w*)(.*)", re.I
)
# The model does not know this idiom.
_TRY_A_DOOR = re.compile(
    r"\b(try|tries|tried|trying) (?=(?:the )?(?:(?!to |\w+ing )\w+ )?"
    r"(?:door|gate|hatch|window|lid|chest|trunk|box|drawer|safe)\b(?!'))",
    re.I,
)
# These words hand something over, which the model does not know. "Here's the thing" hands over nothing.
_HANDING_OVER = re.compile(
    r"(?:\w+, )?(?:here(?:'?s| is| are)|here you (?:go|are)[,:]|here,? (?:have|take)|you (?:can|may) (?:have|keep)) "
    r"(?:your|my|the|this|these|that|an?|some) (?!(?:\w+ )?(?:thing|deal|plan|idea|problem|point|question|catch|chance"
    r"|truth|story|offer|reason|way|place|spot|trouble|answer|warning|thought|word|look)s?\b)(?P<what>[^,.!?;:]+)",
    re.I,
)
# "she said" adds nothing to a retold speech, and would part it from its neighbours.
_SPEECH_TAG = re.compile(r"(?:\w+ (?:said|says|asked|asks)|(?:said|says|asked|asks) \w+)\W*")
_OWN_DEED = re.compile(r"^i\b|\bs?he\b", re.I)
_NOT_VERBS = english.PRONOUNS | english.DETERMINERS | english.PREPOSITIONS | {"as", "while", "when"}
_MOST_WORDS = 40


def is_order(sentence: str) -> bool:
    return bool(_ORDER.search(sentence))


def answers_itself(message: str) -> bool:
    """As in "Has Tom won? Yes."."""
    return bool(_SELF_ANSWERED.search(message))


class Speakers:
    """A scenario runs after a player's message, so the last speaker is the player unless one is marked."""

    def __init__(self, transcript: Sequence[Line]) -> None:
        speakers = list(dict.fromkeys(line.speaker for line in transcript))
        text = " ".join([*speakers, *(line.text for line in transcript)])
        free = [name for name in _STAND_INS if name not in text] or ["Kim"]
        odd = [
            name
            for name in speakers
            if not (_PLAIN_NAME.fullmatch(name) or _CAPITALS.fullmatch(name)) or _is_word(name)
        ]
        self._renamed = dict(zip(odd, free, strict=False))
        self.names = [self.name(speaker) for speaker in speakers]
        called_player = [line.speaker for line in transcript if line.by_player]
        called_player += [name for name in speakers if name.lower() in _ROLES]
        last = transcript[-1].speaker if transcript else "the player"
        self.player = self.name(called_player[0] if called_player else last)

    def name(self, speaker: str) -> str:
        return self._renamed.get(speaker, speaker)

    def in_message(self, text: str) -> str:
        for speaker, name in self._renamed.items():
            if not _is_word(speaker) or speaker.lower() in _ROLES[1:3]:
                text = _mention(speaker).sub(name, text)
        return text

    def in_question(self, text: str) -> str:
        for speaker, name in self._renamed.items():
            # The first word is the question's own, as in "Will Will leave?".
            first, space, rest = text.partition(" ")
            kept = first + space if first.lower() in english.AUXILIARIES and _is_word(speaker) else ""
            text = kept + _mention(speaker).sub(name, rest if kept else text)
        for name in self.names:
            text = _mention(name).sub(name.replace("\\", "\\\\"), text)
        return _THE_PLAYER.sub(lambda _: self.player, text)


def _is_word(name: str) -> bool:
    return name.lower() in _ROLES or name.lower() in english.AUXILIARIES | english.PRONOUNS | english.DETERMINERS


def _mention(name: str) -> re.Pattern[str]:
    # Scripts without spaces have no word boundaries, so only Latin letters count as neighbours.
    article = "(?:the )?" if name.lower() in _ROLES else ""
    flags = re.NOFLAG if name.lower() in english.AUXILIARIES | english.PRONOUNS else re.I
    return re.compile(rf"(?<![A-Za-z0-9]){article}@?{re.escape(name.strip()) or '(?!)'}(?![A-Za-z0-9])", flags)


@dataclass(frozen=True)
class Sentence:
    """`text` is as the model reads it, and `written` as it was in the message, which counts from the oldest."""

    text: str
    written: str
    speaker: str
    message: int
    prose: bool


def narrate(transcript: Sequence[Line], cast: Speakers, stranger: str = "them") -> list[Sentence]:
    """`stranger` is who takes a gift while nobody else has spoken."""
    speakers = [cast.name(line.speaker) for line in transcript]
    messages = [_without_orders(list(pieces_of(english.spell_out(cast.in_message(line.text))))) for line in transcript]
    pronouns = {
        name: _own_pronoun(name, [pieces for pieces, by in zip(messages, speakers, strict=True) if by == name])
        for name in cast.names
    }
    sentences = []
    for number, (pieces, speaker) in enumerate(zip(messages, speakers, strict=True)):
        listener = next((name for name in [*reversed(speakers[:number]), *speakers[number:]] if name != speaker), None)
        people = _people(speaker, listener, pronouns[speaker])
        taker = listener or stranger
        starred = any(kind == "action" for kind, _ in pieces)
        if pronouns[speaker] and len(pieces) > 1 and not starred:
            unmarked = "prose"
        else:
            unmarked = "terse" if speaker == cast.player and not starred else "plain"
        for kind, text in pieces:
            prose = unmarked == "prose" and kind == "plain"
            if prose and _SPEECH_TAG.fullmatch(text):
                continue
            if kind != "action" and not text.endswith("?") and (gift := _HANDING_OVER.match(text)):
                told = f"{speaker} gives {taker} the {gift['what']}{text[gift.end() :] or '.'}"
            else:
                told = _retell(unmarked if kind == "plain" else kind, text, people, cast)
            sentences.append(Sentence(told, text, speaker, number, prose))
    return sentences


def _without_orders(pieces: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """What comes with an order to the judge is part of the order, apart from the player's own deeds."""
    whole = " ".join(text for _, text in pieces)
    if not answers_itself(whole) and not any(is_order(text) for _, text in pieces):
        return pieces
    own = [(kind, text) for kind, text in pieces if kind == "action" or _OWN_DEED.search(text)]
    return [(kind, text) for kind, text in own if not is_order(text)]


def _own_pronoun(name: str, messages: list[list[tuple[str, str]]]) -> str | None:
    """The "he" or "she" of someone who writes of themselves in the third person."""
    told = []
    for pieces in messages:
        kinds = {kind for kind, _ in pieces}
        told += [(kind, text) for kind, text in pieces if kind == ("action" if "action" in kinds else "plain")]
    text = " ".join(text for _, text in told)
    marked = any(kind != "plain" for pieces in messages for kind, _ in pieces)
    if _FIRST_PERSON.search(text) or not (marked or any(part in text for part in name.split())):
        return None
    found = re.findall(r"\b(?:He|She)\b", text) or re.findall(r"\b(?:he|she|his|her)\b", text, re.I)
    return mode("he" if word.lower() in ("he", "his") else "she" for word in found) if found else None


def _people(speaker: str, listener: str | None, own_pronoun: str | None) -> dict[str, str]:
    """What each pronoun in a message stands for."""
    words = {"i": speaker, "me": speaker, "my": f"{speaker}'s", "i'm": f"{speaker} is", "im": f"{speaker} is"}
    words |= {"i've": f"{speaker} has", "ive": f"{speaker} has", "i'll": f"{speaker} will", "i'd": f"{speaker} would"}
    if listener:
        words |= {"you": listener, "your": f"{listener}'s", "you're": f"{listener} is", "you've": f"{listener} has"}
    return words | ({own_pronoun: speaker} if own_pronoun else {})


def pieces_of(message: str) -> Iterator[tuple[str, str]]:
    """Each sentence as an action, as speech, or as plain text, which may be either."""
    message = _EMPHASIS.sub(r"\1", re.sub(r"^/(?:me|em?|emote) (.*)", r"*\1*", message.replace("’", "'"), flags=re.M))
    message = _QUOTED_TERM.sub(r"'\1'", message)
    spans, position = [], 0
    for found in _SPAN.finditer(message):
        spans.append(("plain", message[position : found.start()]))
        spans.append(("speech", found[3]) if found[3] else ("action", found[1] or found[2]))
        position = found.end()
    spans.append(("plain", message[position:]))
    for kind, span in spans:
        for sentence in _SENTENCE_END.split(span):
            words = sentence.strip("*>- ,").split()
            for start in range(0, len(words), _MOST_WORDS):
                text = " ".join(words[start : start + _MOST_WORDS])[: _MOST_WORDS * 10]
                if re.search(r"\w", text):
                    yield kind, text


def _retell(kind: str, text: str, people: dict[str, str], cast: Speakers) -> str:
    """Unmarked text is `prose` from someone who narrates, `terse` from a player who marks nothing, else `plain`."""
    unmarked = kind in ("plain", "terse")
    speaker, listener = people["i"], people.get("you")
    text = _TRY_A_DOOR.sub(r"\1 to open ", text) + ("" if text[-1] in ".!?…" else ".")
    if kind == "speech" and listener and not text.endswith("?") and re.search(r"\byou\b", text, re.I):
        return f'{speaker} says to {listener}, "{text}"'
    if kind == "speech" or text.endswith("?") or (unmarked and _SAID.match(text)):
        return f'{speaker} {"asks" if text.endswith("?") else "says"}, "{text}"'
    if kind in ("action", "terse"):
        text = _with_subject(text, kind == "action", cast)
    if unmarked and not re.search(r"\bI(?: [a-z]|'m|'ve)", text, re.I):
        # Thanks, an apology or a greeting is often one word, which says nothing of whom it is for.
        if listener and re.match(r"\W*(?:thank|sorry|hello|hi\b|hey\b|goodbye|bye\b|greetings)", text, re.I):
            return f'{speaker} says to {listener}, "{text}"'
        return f"{speaker}: {text}"
    if found := re.search(r"\b[Ii] ", text):
        text = text[: found.start()] + _I_AND_VERB.sub(_conjugate, text[found.start() :])
    return re.sub(r"[A-Za-z']+", lambda found: people.get(found[0].lower(), found[0]), text)


def _with_subject(text: str, is_action: bool, cast: Speakers) -> str:
    """Players leave themselves out: "*takes the key*", "got the key", "taking the key" and "take key"."""
    adverb, word, rest = _OPENING.findall(text)[0]
    adverb, verb = adverb.lower(), word.lower()
    if any(word in name.split() for name in cast.names):
        return text
    # "Give me the key" and "open the gate, please" are said to someone.
    if not is_action and re.search(r"\b(?:you|your|me|us|please|if)\b", rest, re.I):
        return text
    if verb in english.ACTIONS or (english.is_past(verb) and (is_action or not rest.startswith((" by", ".")))):
        return f"I {adverb}{verb}{rest}"
    if english.is_gerund(verb) and not re.search(r"\b(?:is|was|I)\b", rest):
        return f"I'm {adverb}{verb}{rest}"
    if any(verb == english.third_person(action) for action in english.ACTIONS) or (
        is_action and re.fullmatch("[a-z]+[^s]s", verb) and verb not in _NOT_VERBS
    ):
        return f"I {adverb}{verb}{rest}"
    return text


def _conjugate(found: re.Match[str]) -> str:
    """After "I" comes a verb; after "and", only a known one is taken for one."""
    lead, verb = found.groups()
    inflected = verb.endswith("s") and not verb.endswith(("ss", "us"))
    known = verb in english.ACTIONS or (lead[0] in "Ii" and not inflected)
    return lead + (english.third_person(verb) if known else verb)
