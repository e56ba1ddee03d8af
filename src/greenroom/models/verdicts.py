"""Reads a yes, a no or a rating out of whatever a chat model wrote. What is unclear stays unknown."""

import math
import re
from collections.abc import Mapping
from typing import cast

from greenroom.models.protocol import Completion
from greenroom.types import Answer, Rating

_VALUES = {"yes": True, "true": True, "no": False, "false": False}
_YES_OR_NO = "yes|no|true|false"
_RATINGS = "positive|negative|neutral"
_DOUBT = re.compile(
    r"\b(?:not|no|non|never|neither|nor|cannot|hardly|far from|anything but|unless|if)\b|n['’]t\b", re.I
)
# Under this share of the first token's probability, a yes or a no is noise.
_LEAST_SHARE = 0.02


def read_answer(completion: Completion) -> Answer:
    text = completion.text
    if completion.finish == "refused":
        return Answer(None, note="the model refused to answer")
    # After reasoning, the first token says nothing of the answer.
    first = {} if completion.reasoning else completion.first_token
    if word := _verdict(text, _YES_OR_NO, whole=completion.finish == "stop"):
        value = _VALUES[word]
        likeliest = (_likeliest_at_answers(completion, [value]) or [first])[0]
        return Answer(value, _confidence(value, likeliest))
    yes, no = _shares(first)
    if (
        yes + no >= _LEAST_SHARE
        and max(yes, no) > 2 * min(yes, no)
        and not re.search(rf"\b({_YES_OR_NO})\b", text, re.I)
    ):
        # It wrote something else, so all the probability that went to other words counts as doubt.
        return Answer(yes > no, round(0.5 + abs(yes - no) / 2, 4))
    return Answer(None, note=f"the model said neither yes nor no: {text[:60]!r}")


def read_answers(completion: Completion, count: int) -> list[Answer | None]:
    """Answers by number, from JSON or a numbered list, or else all in order. None is for one that is missing."""
    text = "" if completion.finish == "refused" else completion.text
    pairs = re.findall(
        rf"(?<![\d.])(\d{{1,3}})[\"'*]*\s*[:.)=-][\s\"'*]*({_YES_OR_NO})(?=\s*?(?:[^\w\s/]|\n|$|\d))", text, re.I
    )
    if not pairs and not re.sub(rf"\b(?:{_YES_OR_NO}|answers?|json)\b|\W", "", text, flags=re.I):
        words = re.findall(_YES_OR_NO, text, re.I)
        pairs = list(enumerate(words, 1)) if len(words) == count else []
    values = [_VALUES[word.lower()] for _, word in pairs]
    likeliest = _likeliest_at_answers(completion, values) or [{}] * len(values)
    given: dict[int, list[Answer]] = {}
    for (number, _), value, tokens in zip(pairs, values, likeliest, strict=True):
        given.setdefault(int(number), []).append(Answer(value, _confidence(value, tokens)))
    found = (given.get(number, []) for number in range(1, count + 1))
    return [answers[0] if len({each.value for each in answers}) == 1 else None for answers in found]


def read_rating(completion: Completion) -> Rating | None:
    text = "" if completion.finish == "refused" else completion.text
    whole = completion.finish == "stop"
    word = _verdict(text, _RATINGS, whole)
    if not word and whole and not _DOUBT.search(text) and "?" not in text:
        named = set(re.findall(rf"(?<![\w-])(?:{_RATINGS})(?![\w-])", text.lower()))
        word = named.pop() if len(named) == 1 else None
    return cast(Rating, word.upper()) if word else None


def _verdict(text: str, words: str, whole: bool) -> str | None:
    """The word, where it stands as an answer: first on a line, after a label, or (in text that was not cut) last."""
    text = re.sub(rf"\b(?:not|non|never)[\s*_\"'`-]+(?:{words})\b", "denied", text, flags=re.I)
    alone = rf"({words})(?=[*_\"'`\])]*[ \t]*(?:$|[\n.,;:!(}}<—–]|- |(?:because|as|since|s?he|they|it|the)\b))"
    label = r"\b(?:answer|rating|sentiment|verdict|label|result)[\W_]{0,4}(?:is|:|=)[\s:*_\"'`\[]*"
    places = [rf"(?m)^[^\w\n]*_*(?:1[.)]\W*)?{alone}", label + alone]
    if whole:
        places += [rf"(?:\n|[.:] |>)[ *_\"'`]*({words})[*_\"'`.! ]*(?:</\w+>)?$"]
    # A list of the choices is the prompt read back.
    if re.search(rf"\b({words})(?:\W*+(?:or|and)\b|[^\w/,]*+[/,])\W*+(?!\1)(?:{words})\b(?! \w)", text, re.I):
        return None
    found = {word.lower() for place in places for word in re.findall(place, text, re.I)}
    return found.pop() if len(found) == 1 else None


def _value(token: str) -> bool | None:
    return _VALUES.get(re.sub(r"[^a-z]", "", token.lower()))


def _shares(likeliest: Mapping[str, float]) -> tuple[float, float]:
    yes, no = (
        sum(math.exp(min(logprob, 0)) for token, logprob in likeliest.items() if _value(token) is value)
        for value in (True, False)
    )
    return yes, no


def _confidence(value: bool, likeliest: Mapping[str, float]) -> float | None:
    yes, no = _shares(likeliest)
    return round((yes if value else no) / (yes + no), 4) if yes + no >= _LEAST_SHARE else None


def _likeliest_at_answers(completion: Completion, values: list[bool]) -> list[Mapping[str, float]]:
    """What else the model weighed at each answer, if the answers can be told from its other tokens."""
    written = [(_value(token), likeliest) for token, likeliest in completion.logprobs if _value(token) is not None]
    return [likeliest for _, likeliest in written] if [value for value, _ in written] == values else []
