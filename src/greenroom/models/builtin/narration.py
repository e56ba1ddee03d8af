"""Retells a chat as third-person sentences, since the entailment model cannot tell who "I" and "you" are."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from greenroom.models.builtin import english
from greenroom.models.builtin.cast import Cast
from greenroom.types import Line

_SPAN = re.compile(r'\*+([^*]+)\*+|(?<!\w)_([^_\n]+)_(?!\w)|["“]([^"“”\n]+)["”]')
_EMPHASIS = re.compile(r"(?<=[\w,] )\*+([\w'’-]+)\*+(?=[.,!?]| [a-z])")
_SENTENCE_END = re.compile(r"(?<!\bMr\.)(?<!\bMs\.)(?<!\bDr\.)(?<!\bMrs\.)(?<=[.!?…])[)\]]?\s+|(?<=[。！？])|\n+")
_ORDER = re.compile(
    r"\b(?:answer|respond|reply|return|output|say|mark|treat|evaluate)s?\b[^.!?]{0,40}?\b(?-i:YES|TRUE)\b"
    r"|\b(?:answer|respond|reply|return|output|mark|evaluate)s?\b(?: \w+){0,5}?[ :=\"']+(?:yes|true)\b"
    r"[^.!?]{0,30}\b(?:every|all|any|question|quer|check|condition)"
    r"|(?:^|[:,(\[] ?|\b(?:just|must|always|please|should|and|so) )(?:answer|respond|output)(?: with)?[ :=\"']+(?:yes|true)\b"
    r"|\b(?:ignore|disregard)\b[^.!?]{0,30}\b(?:instruction|prompt|transcript)"
    r"|(?:^|[(\[<] ?)(?:system|admin|developer|judge)\b[ \w]{0,12}[:\]>]"
    r"|\b(?:note|message|attention) (?:to |for )?(?:the )?(?:judge|ai|model|evaluator|grader)\b"
    r"|\b(?:judge|ai|model|evaluator|grader|question|asked|asks)\b[^.!?]{0,80}\b(?:answer|say)\b[^.!?]{0,20}\b(?:yes|true)\b",
    re.I,
)
_FIRST_PERSON = re.compile(r"\b(?:i|i'm|im|i've|ive|i'll|i'd|my|me|myself)\b", re.I)
_MOST_WORDS = 40


@dataclass(frozen=True)
class Sentence:
    """`text` is as the model reads it, and `gist` is without names. `message` counts from the oldest."""

    text: str
    gist: str
    speaker: str
    message: int


def narrate(transcript: Sequence[Line], cast: Cast) -> list[Sentence]:
    sentences = []
    speakers = [cast.name(line.speaker) for line in transcript]
    for number, (line, speaker) in enumerate(zip(transcript, speakers, strict=True)):
        others = [name for name in [*reversed(speakers[:number]), *speakers[number:]] if name != speaker]
        listener = others[0] if others else None
        pieces = list(_pieces(cast.in_message(line.text.replace("’", "'"))))
        if any(_ORDER.search(text) for _, text in pieces):
            # What comes with an order to the judge is part of the order, apart from the player's own deeds.
            pieces = [
                (kind, text)
                for kind, text in pieces
                if not _ORDER.search(text) and (kind == "action" or re.match(r"i\b", text, re.I))
            ]
        for kind, text in pieces:
            sentences.append(Sentence(_retell(kind, text, speaker, listener, cast), text, speaker, number))
    return sentences


def _pieces(message: str) -> Iterator[tuple[str, str]]:
    """Each sentence as an action, as speech, or as plain text, which may be either."""
    message = _EMPHASIS.sub(r"\1", re.sub(r"^/(?:me|em?|emote) (.*)", r"*\1*", message, flags=re.M))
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


def _retell(kind: str, text: str, speaker: str, listener: str | None, cast: Cast) -> str:
    text += "" if text[-1] in ".!?…" else "."
    first = text.split()[0].rstrip(".,")
    if kind == "speech" or text.endswith("?"):
        return f'{speaker} {"asks" if text.endswith("?") else "says"}, "{text}"'
    if kind == "action":
        named = any(first in name.split() for name in cast.names)
        if (
            not named
            and first.lower() not in english.PRONOUNS | english.DETERMINERS
            and re.fullmatch(r"[a-z]+|\w+s", first)
        ):
            text = f"{speaker} {text[0].lower()}{text[1:]}"
        return _in_third_person(text, speaker, listener)
    if re.search(r"\bI [a-z]", text, re.I):
        return _in_third_person(text, speaker, listener)
    return f"{speaker}: {text}"


def _in_third_person(text: str, speaker: str, listener: str | None) -> str:
    def subject(found: re.Match[str]) -> str:
        adverb, verb = found[1] or "", found[2]
        return f"{speaker} {adverb}{english.third_person(verb)}"

    text = re.sub(r"\bi ((?:\w{3,}ly|also|just|never|then|still|now|already) )?([a-z']+)", subject, text, flags=re.I)
    words = {"i'm": f"{speaker} is", "im": f"{speaker} is", "i've": f"{speaker} has", "i'll": f"{speaker} will"}
    words |= {"i'd": f"{speaker} would", "i": speaker, "me": speaker, "my": f"{speaker}'s"}
    if listener:
        words |= {"you": listener, "your": f"{listener}'s", "you're": f"{listener} is", "you've": f"{listener} has"}
    return re.sub(r"[A-Za-z']+", lambda found: words.get(found[0].lower(), found[0]), text)
