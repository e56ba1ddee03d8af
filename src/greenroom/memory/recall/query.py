"""Reads a query for what it asks about, and for whom and when."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

import regex

from greenroom.memory.embedding import Floats
from greenroom.memory.recall.shelf import Shelf, Speaker
from greenroom.timeline.words import STOPS, fold, term_ids, terms, words

_MOST_CHARACTERS = 2000
# A category says what a message is about less surely than its own words do.
_CATEGORY_TERM = 0.5

_CAPITALISED = regex.compile(r"\b(\p{Lu}[\p{L}\p{N}]*)(['’]s\b)?")
_FIRST_PERSON = regex.compile(r"\b(?:i|my|mine)\b|我|私|僕|俺")
# The "you" of "do you remember" says nothing of who spoke.
_SECOND_PERSON = regex.compile(r"\b(?:yours?|(?:did|have|were) you|you (?:said|told|promised|mentioned))\b|你的|你说")
_WANTS_TIME = regex.compile(r"\b(?:when|how long|(?:what|which) (?:year|month|day|date|time))\b")
_WANTS_NAME = regex.compile(r"\b(?:where|who|which|name|called)\b")
# These frame a question about the past, and are seldom in its answer.
_FRAMING = frozenset(terms("remember recall remind mention tell say kind type"))


@dataclass(frozen=True)
class Query:
    """`terms` have weights. `meaning` is the text to embed, and `vector` the result, where there is one.

    For speakers who are on no shelf yet, `maybe_names` are the words that could name one, and `meant` the ids of those
    whom "I" and "your" stand for.
    """

    text: str
    meaning: str
    terms: dict[int, float]
    name_terms: frozenset[int]
    named: frozenset[Speaker]
    implied: frozenset[Speaker]
    asker: frozenset[Speaker]
    maybe_names: frozenset[str]
    meant: frozenset[str]
    conversation: int | None
    today: date
    wants_time: bool
    wants_name: bool
    vector: Floats | None = None
    categories: list[tuple[list[int], Floats | None]] = field(default_factory=list)


def read_query(
    text: str,
    categories: Sequence[str],
    shelves: Sequence[Shelf],
    *,
    character: str,
    asker: str | None,
    conversation: int | None,
    today: date,
) -> Query:
    if len(text) > _MOST_CHARACTERS:
        text = f"{text[: _MOST_CHARACTERS // 2]} {text[-_MOST_CHARACTERS // 2 :]}"
    text = text.encode(errors="replace").decode()
    folded, said = fold(text), set(words(text))

    named = {
        speaker
        for shelf in shelves
        for word in said
        for speaker in shelf.speakers_by_first_word.get(word, ())
        if _is_named(speaker, text, said)
    }
    name_words = {word for speaker in named for word in words(speaker.name)}
    capitalised = [found[1] for found in _CAPITALISED.finditer(text)]
    names = [word for word in capitalised if fold(word) in name_words]

    def as_they_would_say(found: regex.Match[str]) -> str:
        # People speak of themselves as "I", and a name would outweigh the rest of a short text's meaning.
        return ("my" if found[2] else "I") if found[1] in names else found[0]

    def speakers(role: str, id: str | None) -> set[Speaker]:
        return {speaker for shelf in shelves for speaker in shelf.speakers_by_id.get((role, id), ())}

    you, me = speakers("character", character), speakers("player", asker)
    pronouns = ((_FIRST_PERSON, "player", asker), (_SECOND_PERSON, "character", character))
    meant = [(role, id) for pronoun, role, id in pronouns if id is not None and pronoun.search(folded)]
    stems = terms(text)
    weights = dict.fromkeys(term_ids(terms(" ".join(categories))).tolist(), _CATEGORY_TERM)
    weights |= dict.fromkeys(term_ids([stem for stem in stems if stem not in _FRAMING] or stems).tolist(), 1.0)
    return Query(
        text=text,
        meaning=_CAPITALISED.sub(as_they_would_say, text),
        terms=weights,
        name_terms=frozenset(term_ids(terms(" ".join(names))).tolist()),
        # Saying the character's name is only a way to address it.
        named=frozenset(named - you),
        implied=frozenset(speaker for each in meant for speaker in speakers(*each)),
        asker=frozenset(me),
        maybe_names=frozenset(said.union(capitalised, map(str.lower, capitalised)) - STOPS),
        meant=frozenset(id for _, id in meant),
        conversation=conversation,
        today=today,
        wants_time=bool(_WANTS_TIME.search(folded)),
        wants_name=bool(_WANTS_NAME.search(folded)),
    )


def _is_named(speaker: Speaker, text: str, said: set[str]) -> bool:
    """By the whole name, or by its first word with a capital: "the dragon" is not Dragon Slayer, nor "will" Will."""
    first, whole = speaker.name.split()[0], words(speaker.name)
    if not terms(first):
        return bool(terms(speaker.name)) and said.issuperset(whole)
    return said.issuperset(whole) or (first[0].isupper() and first in text)
