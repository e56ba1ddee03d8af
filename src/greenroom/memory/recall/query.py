"""Reads a query for what it asks about, and for whom and when."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import NamedTuple

import regex

from greenroom.memory.embedding import Floats
from greenroom.memory.recall.index import MemoryIndex, Speaker
from greenroom.timeline.words import fold, term_ids, terms, words

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
_NUMBERS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "a few": 3, "a couple of": 2}
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_DAYS_BACK = {
    **dict.fromkeys(("earlier today", "this morning", "今早", "今朝"), 0),
    **dict.fromkeys(("yesterday", "last night", "昨天", "昨日"), 1),
}
_MOST_PERIODS = 4

_MONTH = "|".join([*_MONTHS, *(month[:3] for month in _MONTHS), "sept"])
_ORDINAL = r"(?:st|nd|rd|th)?"
_NUMERIC = re.compile(r"(?<!\d)(\d{4})[-/年](\d{1,2})(?:[-/月](\d{1,2}))?(?!\d)")
_WRITTEN = re.compile(
    rf"\b(?:(?P<lead>in|of|during|since|last|this|early|late|mid)[ -])?(?:(?P<before>\d{{1,2}}){_ORDINAL} ?(?:of )?)?"
    rf"(?P<month>{_MONTH})\b\.?(?: (?P<after>\d{{1,2}}){_ORDINAL}\b)?(?:(?:, ?| | of )(?P<year>\d{{4}})\b)?"
)
_YEAR = re.compile(r"\b(?:in|of|during|spring|summer|autumn|fall|winter) (\d{4})\b")
_NEAR = re.compile("|".join(rf"\b{word}\b" if word.isascii() else word for word in _DAYS_BACK))
_AGO = re.compile(rf"\b(\d{{1,3}}|{'|'.join(_NUMBERS)}) ({'|'.join(_UNIT_DAYS)})s? ago\b")
_LAST = re.compile(rf"\b(?:last (week|month|year)|(?:last|on) ({'|'.join(_WEEKDAYS)}))\b")
# "I fished yesterday" is news, and does not ask for what was said yesterday.
_LOOKS_BACK = re.compile(r"\?|\b(?:what|remember|remind|said|told)\b")

_MOST_CHARACTERS = 2000
# A category says what a message is about less surely than its own words do.
_CATEGORY_TERM = 0.5

_CAPITALISED = regex.compile(r"\b(\p{Lu}[\p{L}\p{N}]*)(['’]s\b)?")
_FIRST_PERSON = regex.compile(r"\b(?:i|my|mine|ich|mein\w{0,2}|я|меня|мо[йяеёию])\b|我|私|僕|俺")
# The "you" of "do you remember" says nothing of who spoke.
_SECOND_PERSON = regex.compile(r"\b(?:yours?|(?:did|have|were) you|you (?:said|told|promised|mentioned))\b|你的|你说")
_WANTS_TIME = regex.compile(r"\b(?:when|how long|(?:what|which) (?:year|month|day|date|time))\b")
_WANTS_NAME = regex.compile(r"\b(?:where|who|which|name|called)\b")
# These frame a question about the past, and are seldom in its answer.
_FRAMING = frozenset(terms("remember recall remind mention tell say kind type"))


class Period(NamedTuple):
    first: date
    last: date


def periods(text: str, today: date, newest: date) -> list[Period]:
    """`text` is in lower case. A date with no year is the latest such that is not after the `newest` memory."""
    found: list[Period] = []
    readers = [(_NUMERIC, _numeric, newest), (_WRITTEN, _written, newest)]
    if _LOOKS_BACK.search(text):
        readers += [(_NEAR, _near, today), (_AGO, _ago, today), (_LAST, _last, today)]
    for pattern, read, counted_from in readers:
        for match in pattern.finditer(text):
            with suppress(ValueError, OverflowError):
                found.append(read(match, counted_from))
    if not found:
        found = [Period(date(int(y), 1, 1), date(int(y), 12, 31)) for y in _YEAR.findall(text) if int(y)]
    return found[:_MOST_PERIODS]


def _day_or_month(year: int, month: int, day: str | None) -> Period:
    if day:
        return Period(date(year, month, int(day)), date(year, month, int(day)))
    return Period(date(year, month, 1), date(year + month // 12, month % 12 + 1, 1) - timedelta(1))


def _numeric(match: re.Match[str], today: date) -> Period:
    return _day_or_month(int(match[1]), int(match[2]), match[3])


def _written(match: re.Match[str], today: date) -> Period:
    month, day = [name[:3] for name in _MONTHS].index(match["month"][:3]) + 1, match["before"] or match["after"]
    if not (day or match["year"] or match["lead"]):
        raise ValueError("'may' and 'march' are also verbs, and April is also a name")
    if match["year"]:
        return _day_or_month(int(match["year"]), month, day)
    passed = (month, int(day or 1)) <= (today.month, today.day)
    return _day_or_month(today.year if passed else today.year - 1, month, day)


def _near(match: re.Match[str], today: date) -> Period:
    return _around(today, _DAYS_BACK[match[0]], 0)


def _ago(match: re.Match[str], today: date) -> Period:
    unit = _UNIT_DAYS[match[2]]
    return _around(today, (_NUMBERS.get(match[1]) or int(match[1])) * unit, unit // 2)


def _last(match: re.Match[str], today: date) -> Period:
    if match[2]:
        return _around(today, (today.weekday() - _WEEKDAYS.index(match[2]) - 1) % 7 + 1, 0)
    if match[1] == "week":
        return _around(today, today.weekday() + 4, 3)
    if match[1] == "month":
        before = today.replace(day=1) - timedelta(1)
        return _day_or_month(before.year, before.month, None)
    return Period(date(today.year - 1, 1, 1), date(today.year - 1, 12, 31))


def _around(today: date, days_back: int, slack: int) -> Period:
    return Period(today - timedelta(days_back + slack), today - timedelta(days_back - slack))


@dataclass(frozen=True)
class SearchQuery:
    """`terms` have weights. `meaning` is the text to embed, and `vector` the result, where there is one."""

    text: str
    meaning: str
    terms: dict[int, float]
    name_terms: frozenset[int]
    named: frozenset[Speaker]
    implied: frozenset[Speaker]
    asker: frozenset[Speaker]
    conversation: int | None
    today: date
    asks: bool
    wants_time: bool
    wants_name: bool
    vector: Floats | None = None
    categories: list[tuple[list[int], Floats | None]] = field(default_factory=list)


def read_query(
    text: str,
    categories: Sequence[str],
    indexes: Sequence[MemoryIndex],
    *,
    character: str,
    asker: str | None,
    conversation: int | None,
    today: date,
    stemmer: str = "english",
) -> SearchQuery:
    if len(text) > _MOST_CHARACTERS:
        text = f"{text[: _MOST_CHARACTERS // 2]} {text[-_MOST_CHARACTERS // 2 :]}"
    text = text.encode(errors="replace").decode()
    folded, said = fold(text), set(words(text))

    named = {
        speaker
        for index in indexes
        for word in said
        for speaker in index.speakers_by_first_word.get(word, ())
        if _is_named(speaker, text, said)
    }
    name_words = {word for speaker in named for word in words(speaker.name)}
    capitalised = [found[1] for found in _CAPITALISED.finditer(text)]
    names = [word for word in capitalised if fold(word) in name_words]

    def as_they_would_say(found: regex.Match[str]) -> str:
        # People speak of themselves as "I", and a name would outweigh the rest of a short text's meaning.
        return ("my" if found[2] else "I") if found[1] in names else found[0]

    def speakers(role: str, id: str | None) -> set[Speaker]:
        return {speaker for index in indexes for speaker in index.speakers_by_id.get((role, id), ())}

    you, me = speakers("character", character), speakers("player", asker)
    pronouns = ((_FIRST_PERSON, "player", asker), (_SECOND_PERSON, "character", character))
    meant = [(role, id) for pronoun, role, id in pronouns if id is not None and pronoun.search(folded)]
    stems = terms(text, stemmer)
    weights = dict.fromkeys(term_ids(terms(" ".join(categories), stemmer)).tolist(), _CATEGORY_TERM)
    weights |= dict.fromkeys(term_ids([stem for stem in stems if stem not in _FRAMING] or stems).tolist(), 1.0)
    return SearchQuery(
        text=text,
        meaning=_CAPITALISED.sub(as_they_would_say, text),
        terms=weights,
        name_terms=frozenset(term_ids(terms(" ".join(names), stemmer)).tolist()),
        # Saying the character's name is only a way to address it.
        named=frozenset(named - you),
        implied=frozenset(speaker for each in meant for speaker in speakers(*each)),
        asker=frozenset(me | speakers("event", asker)),
        conversation=conversation,
        today=today,
        asks=bool(_LOOKS_BACK.search(folded)),
        wants_time=bool(_WANTS_TIME.search(folded)),
        wants_name=bool(_WANTS_NAME.search(folded)),
    )


def _is_named(speaker: Speaker, text: str, said: set[str]) -> bool:
    """By the whole name, or by its first word with a capital: "the dragon" is not Dragon Slayer, nor "will" Will."""
    first, whole = speaker.name.split()[0], words(speaker.name)
    if not terms(first):
        return bool(terms(speaker.name)) and said.issuperset(whole)
    return said.issuperset(whole) or (first[0].isupper() and first in text)
