"""Writes and lists memories. Each is a record, so the timeline's rule decides whether it counts.

The caller has locked the world, or the part of it that the memory belongs to.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import regex
import sqlalchemy as sa

from greenroom.memory.recall.tables import cache_epoch, memories, passages, rules
from greenroom.models.tokens import estimate
from greenroom.storage.database import Transaction, Upsert
from greenroom.storage.schema import given
from greenroom.timeline import records
from greenroom.timeline.messages import StoredMessage
from greenroom.timeline.records import Series
from greenroom.timeline.scopes import circle_and_player
from greenroom.timeline.tables import records as record_rows
from greenroom.timeline.words import passage_spans, term_ids, terms
from greenroom.types import JsonObject

# The bits of a passage's `traits`.
ASKS, ENDS_ASKING, TELLS_TIME = 1, 2, 4
# The count of names is kept in the three bits above those.
ONE_NAME = 8
CHANGES = 64

QUESTION_MARKS = ("?", "？", "؟")
_MOST_NAMES = 7
_TIME = regex.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|recently|the other day|days|weeks|months|years|\d{4}|\d\d?:\d\d"
    r"|(?:last|next|this|past) (?:night|week|weekend|month|year|spring|summer|autumn|fall|winter)"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b"
)
# Words with which people take back or replace what they said before.
_CHANGE = regex.compile(
    r"\b(?:now|nowadays|these days|any ?more|no (?:longer|more)|used to|instead|actually|after all|new|ex|former\w*"
    r"|turn(?:s|ed) out|wrong|mistake\w*|correction|meant|lied|scratch that|forget (?:what|that|about)|never ?mind"
    r"|chang(?:e|ed|ing)|switch(?:ed|ing)|swapped|traded|replaced|renamed|mov(?:ed|ing)|left|quit|stopped|ended|sold"
    r"|ga?[iv]+en? (?:\w+ ){0,2}(?:up|away|back)|lost|gone|died|dead|passed away|br(?:oke|oken)|split|divorc\w+|fired"
    r"|sacked|retired|resigned|promoted|cancell?ed|called off|postponed|pushed|paid|settled|finished|done with|over"
    r"|start(?:ed|ing)?|from (?:today|tomorrow|next)|since"
    r"|jetzt|inzwischen|nicht mehr|stattdessen|eigentlich|neue?[mnrs]?|gekündigt|umgezogen|verkauft"
    r"|ahora|ya no|nuev[oa]|maintenant|désormais|nouve(?:au|lle)"
    r"|теперь|больше не|уже не|вместо|нов(?:ый|ая|ое|ую)|(?:уволил|переехал|продал|бросил)\w*)\b"
    r"|今は|もう|実は|辞め|やめ|引っ越|新しい|现在|不再|其实|搬"
)
# A capital inside a sentence. After a comma it is mostly the listener's name.
_NAME = regex.compile(r"""\p{Ll} ["“'‘]?\p{Lu}\p{L}""")

AddedKind: TypeAlias = Literal["journal", "note", "silence", "rumour"]

# What a prompt spends on saying when it was, beside the speaker and the text.
_TOKENS_AROUND = 10
_WORD = re.compile(r"\w+|[^\x00-\x7f]")

RECORD = "memory"
MESSAGE, CATEGORIES = "message", "categories"
# In place of a character, for a memory that the members of its groups share.
MEMBERS = "*"

_MOST_CATEGORIES = 8
_CATEGORY_CHARACTERS = 80

_own = record_rows.alias("own_record")
_IS_LIVE = sa.select(_own.c.live).where(given(_own.c.world), _own.c.key == memories.c.key).scalar_subquery()
_FOLLOW = memories.update().where(given(memories.c.world), memories.c.live != _IS_LIVE).values(live=~memories.c.live)
_FOLLOW_RECORD = _FOLLOW.where(given(memories.c.key))
_FOLLOW_SERIES = _FOLLOW.where(
    memories.c.key.in_(
        sa.select(record_rows.c.key).where(
            given(*record_rows.c["world", "kind", "subject"]),
            # Naming both values of `live` lets the series' index serve the range of positions.
            record_rows.c.live.in_([sa.true(), sa.false()]),
            record_rows.c.position >= sa.bindparam("from_position"),
        )
    )
)
_SET_RULE = Upsert(
    rules,
    lambda insert: insert.on_conflict_do_update(
        index_elements=["world", "memory"], set_={"pinned": insert.excluded.pinned}
    ),
)
_TEXT = sa.select(memories.c.text).where(given(*memories.c["world", "key"]), memories.c.live)


def traits_of(passage: str) -> int:
    return (
        ASKS * any(mark in passage for mark in QUESTION_MARKS)
        | ENDS_ASKING * passage.rstrip().endswith(QUESTION_MARKS)
        | TELLS_TIME * bool(_TIME.search(passage.lower()))
        | CHANGES * bool(_CHANGE.search(passage.lower().replace("’", "'")))
        | ONE_NAME * min(len(_NAME.findall(passage)), _MOST_NAMES)
    )


@dataclass(frozen=True)
class Memory:
    """`text` is the passage that matched. `score` orders the results of one search, and means nothing outside it.

    `key` orders memories by when they happened. `related` is false for a memory that is only there to make up the
    number asked for. A rumour's `speaker` told it, and `tellers` are all who passed it on, from its witness.
    In a turn, `updates` is the id of an earlier memory that this one may correct.
    """

    id: str
    kind: Literal["message", "event"] | AddedKind
    message: str | None
    conversation: str | None
    speaker: str
    text: str
    at: str
    score: float
    key: int
    related: bool = True
    tellers: tuple[str, ...] = ()
    updates: str | None = None


@dataclass(frozen=True)
class AddedRow:
    """A whole memory that is not a message."""

    key: int
    kind: AddedKind
    character: str
    scope: str
    player: str | None
    text: str
    at: str
    pinned: bool | None
    conditions: JsonObject | None


def within_budget(memories: Iterable[Memory], tokens: int) -> list[Memory]:
    """The best that fit, best first, without the unrelated and without one speaker's repeats."""
    chosen: list[Memory] = []
    seen: set[tuple[str, ...]] = set()
    for memory in sorted(memories, key=lambda memory: -memory.score):
        if not memory.related or (cost := estimate(f"{memory.speaker}: {memory.text}") + _TOKENS_AROUND) > tokens:
            continue
        if (said := (memory.speaker, *_WORD.findall(memory.text.casefold()))) not in seen:
            chosen.append(memory)
            seen.add(said)
            tokens -= cost
    return chosen


def add_message(transaction: Transaction, world: int, stemmer: str, message: StoredMessage) -> None:
    row = {"kind": MESSAGE, **_place(message), "revision": message.revision, "live": message.live}
    _add(transaction, world, stemmer, row, message.text, passage_spans(message.text), [message.revision])


def add_text(
    transaction: Transaction, world: int, stemmer: str, row: JsonObject, made_from: Collection[int], base: int | None
) -> int:
    key = _add(transaction, world, stemmer, row, row["text"], passage_spans(row["text"]), made_from, base)
    follow_record(transaction, world, key)
    return key


def add_categories(
    transaction: Transaction,
    world: int,
    stemmer: str,
    character: str,
    message: StoredMessage,
    categories: Sequence[str],
    made_from: Collection[int],
) -> None:
    """Each category is a passage, and so gets terms and a vector."""
    text, spans = "", []
    for category in categories:
        spans.append((len(text), len(text) + len(category)))
        text += category + "\n"
    row = {"kind": CATEGORIES, **_place(message), "character": character, "text": text}
    key = _add(transaction, world, stemmer, row, text, spans, {*made_from, message.revision})
    follow_record(transaction, world, key)


def distinct_categories(categories: Sequence[str]) -> list[str]:
    """One of each set that differ only in case, order or inflection."""
    found: dict[frozenset[str], str] = {}
    for category in categories:
        tidy = " ".join(_tidy_words(category))[:_CATEGORY_CHARACTERS]
        if stems := frozenset(terms(tidy)):
            found.setdefault(stems, tidy)
    return list(found.values())[:_MOST_CATEGORIES]


def _tidy_words(category: str) -> list[str]:
    return "".join(sign if sign.isprintable() and sign != "_" else " " for sign in category).lower().split()


def text_of(transaction: Transaction, world: int, key: int) -> str:
    return transaction.execute(_TEXT, {"of_world": world, "of_key": key}).scalar() or ""


def remove(transaction: Transaction, world: int, key: int) -> bool:
    added = sa.select(memories.c.key).where(memories.c.world == world, memories.c.key == key, _is_added())
    delete = record_rows.delete().where(record_rows.c.world == world, record_rows.c.key.in_(added))
    return transaction.execute(delete).rowcount == 1


def set_rule(
    transaction: Transaction, world: int, key: int, pinned: bool, conditions: JsonObject | None = None
) -> None:
    """Conditions are set once, as the memory is added."""
    transaction.execute(_SET_RULE, {"world": world, "memory": key, "pinned": pinned, "conditions": conditions})


def pin(transaction: Transaction, world: int, key: int, pinned: bool) -> bool:
    """False if there is no such memory. A message has one pin, whichever of its revisions it was put on."""
    found = sa.select(memories.c.message).where(memories.c.world == world, memories.c.key == key)
    row = transaction.execute(found.where(memories.c.kind != CATEGORIES)).first()
    if row and row.message:
        its = sa.select(memories.c.key).where(memories.c.world == world, memories.c.message == row.message)
        transaction.execute(rules.delete().where(rules.c.world == world, rules.c.memory.in_(its)))
    if row:
        set_rule(transaction, world, key, pinned)
    return row is not None


def expire_caches(transaction: Transaction) -> None:
    """After rows were deleted or moved, which leaves no change for another process's cache to read."""
    transaction.execute(cache_epoch.update().values(epoch=cache_epoch.c.epoch + 1))


def added(
    transaction: Transaction, world: int, character: str | None = None, kind: str | None = None
) -> list[AddedRow]:
    """The live added memories, whole, oldest first."""
    select = (
        sa.select(
            *memories.c["key", "kind", "character", "scope", "player", "text", "at"], *rules.c["pinned", "conditions"]
        )
        .select_from(memories.join(record_rows).outerjoin(rules))
        .where(memories.c.world == world, _is_added(), record_rows.c.live)
        .order_by(memories.c.key)
    )
    for column, wanted in ((memories.c.character, character), (memories.c.kind, kind)):
        if wanted is not None:
            select = select.where(column == wanted)
    return [AddedRow(*row) for row in transaction.execute(select)]


def follow_timeline(transaction: Transaction, series: Series, position: int) -> None:
    """Marks the memories that came or went, so that caches notice."""
    which = {"of_kind": series.kind, "of_subject": series.subject, "from_position": position}
    transaction.execute(_FOLLOW_SERIES, {"of_world": series.world, **which, "changed": transaction.mark})


def follow_record(transaction: Transaction, world: int, key: int) -> None:
    transaction.execute(_FOLLOW_RECORD, {"of_world": world, "of_key": key, "changed": transaction.mark})


def _is_added() -> sa.ColumnElement[bool]:
    return memories.c.message.is_(None)


def _place(message: StoredMessage) -> JsonObject:
    return {"scope": message.scope, "player": message.player, "message": message.key, "at": message.at}


def _add(
    transaction: Transaction,
    world: int,
    stemmer: str,
    row: JsonObject,
    text: str,
    spans: Sequence[tuple[int, int]],
    made_from: Collection[int],
    base: int | None = None,
) -> int:
    values = {"live": True, "changed": transaction.mark, **row}
    circle, private_player = circle_and_player(row["scope"])
    series = Series.of(world, RECORD, circle, player=private_player)
    key = records.add(transaction, series, memories, values, made_from, base=base)
    if spans:
        rows = [
            {"world": world, "memory": key, "start": start, "stop": stop, **searchable(text[start:stop], stemmer)}
            for start, stop in spans
        ]
        transaction.insert(passages, rows)
    return key


def searchable(passage: str, stemmer: str) -> JsonObject:
    ids = term_ids(dict.fromkeys(terms(passage, stemmer)))
    return {"terms": ids.tobytes(), "stemmer": stemmer, "traits": traits_of(passage)}
