"""What recall asks of either database. Every answer is limited by the viewpoint, whose `parameters` it is given."""

import json
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.expression import FunctionElement

from greenroom.memory.recall.store import MEMBERS, MESSAGE, Memory
from greenroom.memory.recall.tables import memories, rules
from greenroom.project.settings.conditions import Conditions
from greenroom.storage.database import Transaction
from greenroom.timeline.scopes import ANY_VIEWPOINT, CHARACTER, PLAYER, PRIVATE, PUBLIC, WORLD, Viewpoint
from greenroom.timeline.tables import conversations, messages, records, revisions, sources
from greenroom.types import JsonObject

Select: TypeAlias = sa.Select[*tuple[Any, ...]]


class Among(FunctionElement[bool]):
    """Whether a key is in a JSON list. Unlike `IN`, it is the same statement for a list of any length."""

    inherit_cache = True


@compiles(Among, "sqlite")
def _sqlite_among(element: Among, compiler: Any, **options: Any) -> str:
    key, listed = (compiler.process(each, **options) for each in element.clauses)
    return f"{key} IN (SELECT value FROM json_each({listed}))"


@compiles(Among, "postgresql")
def _postgresql_among(element: Among, compiler: Any, **options: Any) -> str:
    key, listed = (compiler.process(each, **options) for each in element.clauses)
    return f"({key} = ANY(ARRAY(SELECT CAST(json_array_elements_text(CAST({listed} AS json)) AS bigint))))"


WITH_MESSAGE = memories.outerjoin(messages)
MAY_KNOW = sa.case(
    (memories.c.kind == MESSAGE, ANY_VIEWPOINT.may_know()),
    else_=sa.and_(memories.c.character == CHARACTER, memories.c.scope.in_([PUBLIC, PRIVATE])),
)
IS_LIVE = sa.select(records.c.live).where(records.c.world == WORLD, records.c.key == memories.c.key).scalar_subquery()
OF_A_MESSAGE = (*messages.c["conversation", "speaker", "speaker_id"], messages.c.kind.label("role"))
OF_A_PASSAGE = ("start", "stop", "traits", "terms", "embedder", "vector")

_TEXT = sa.select(revisions.c.text).where(revisions.c.world == WORLD, revisions.c.key == memories.c.revision)
_WHERE = sa.select(conversations.c.name).where(
    conversations.c.world == WORLD, conversations.c.key == messages.c.conversation
)
_LISTED = (
    sa.select(memories.c.key)
    .select_from(WITH_MESSAGE)
    .where(memories.c.world == WORLD, Among(memories.c.key, sa.bindparam("keys", type_=sa.String)), MAY_KNOW)
)
_CONFIRM = _LISTED.add_columns(IS_LIVE)
_DESCRIBE = _LISTED.add_columns(
    sa.case((messages.c.kind == "event", messages.c.kind), else_=memories.c.kind),
    messages.c.id,
    _WHERE.scalar_subquery(),
    sa.func.coalesce(messages.c.speaker, memories.c.character, ""),
    sa.func.coalesce(memories.c.text, _TEXT.scalar_subquery()),
    memories.c.at,
    sa.func.coalesce(memories.c.message, memories.c.key),
    memories.c.tellers,
    sa.select(rules.c.conditions).where(rules.c.world == WORLD, rules.c.memory == memories.c.key).scalar_subquery(),
).where(IS_LIVE)

_same = memories.alias("same_message")
# An edit makes a new memory of a message, which takes over the pin.
_AS_IT_READS_NOW = (
    sa.select(sa.func.max(_same.c.key))
    .where(_same.c.world == WORLD, _same.c.message == memories.c.message, _same.c.kind == MESSAGE, _same.c.live)
    .scalar_subquery()
)
_RULES = (
    sa.select(
        sa.func.coalesce(_AS_IT_READS_NOW, memories.c.key), memories.c.character, *rules.c["pinned", "conditions"]
    )
    .join_from(rules, memories)
    .where(rules.c.world == WORLD, sa.func.coalesce(memories.c.character, MEMBERS).in_([CHARACTER, MEMBERS]))
    .order_by(rules.c.memory.desc())
)
_OF_REVISIONS = sa.select(memories.c.key).where(
    memories.c.world == WORLD,
    Among(memories.c.revision, sa.bindparam("revisions", type_=sa.String)),
    sa.func.coalesce(memories.c.character, CHARACTER) == CHARACTER,
)
_RUMOURS = (
    sa.select(memories.c.key)
    .where(memories.c.world == WORLD, memories.c.character == CHARACTER, memories.c.tellers.is_not(None))
    .where(memories.c.player == sa.bindparam("about"), memories.c.key < sa.bindparam("before"), memories.c.live)
    .where(memories.c.scope.concat("") == PUBLIC)
    .order_by(memories.c.key.desc())
    .limit(2)
)
_REMINDERS = sa.union(_OF_REVISIONS, sa.select(_RUMOURS.subquery()))

_cited = (
    sa.select(sources.c.record.label("key"))
    .select_from(messages)
    .join(sources, sa.and_(sources.c.world == messages.c.world, sources.c.revision == messages.c.revision))
    .where(messages.c.world == WORLD, messages.c.conversation == sa.bindparam("conversation"))
    .where(messages.c.on_path == sa.true(), messages.c.key >= sa.bindparam("before"))
    .cte("cited", recursive=True)
)
_DERIVED = sa.select(
    _cited.union(sa.select(records.c.key).where(records.c.world == WORLD, records.c.base == _cited.c.key))
)


class MemoryChange(NamedTuple):
    """A passage, after the columns of its memory and its message. A memory with no text has a null `start`."""

    key: int
    changed: int
    kind: str
    live: bool
    message: int
    at: str
    conversation: int
    speaker: str
    speaker_id: str
    role: str
    start: int
    stop: int
    traits: int
    terms: bytes
    embedder: str | None
    vector: bytes | None


class Described(NamedTuple):
    """A whole memory. `position` is its message's key, or else its own."""

    key: int
    kind: Any
    message: str | None
    conversation: str | None
    speaker: str
    text: str
    at: str
    position: int
    tellers: list[str] | None
    conditions: JsonObject | None

    def as_memory(self, span: slice = slice(None)) -> Memory:
        tellers = tuple(self.tellers or ())
        speaker, text = tellers[-1] if tellers else self.speaker, self.text[span].strip()
        where = self.message, self.conversation
        return Memory(str(self.key), self.kind, *where, speaker, text, self.at, 0, self.position, tellers=tellers)


class Rule(NamedTuple):
    """`owner` is a character, `MEMBERS`, or None for a message."""

    memory: int
    owner: str | None
    pinned: bool
    conditions: Conditions | None


def conditions_from(stored: JsonObject | None) -> Conditions | None:
    return Conditions.model_validate(stored) if stored else None


def rules_for(transaction: Transaction, viewpoint: Viewpoint) -> list[Rule]:
    """Newest first."""
    found = transaction.execute(_RULES, {"world": viewpoint.world, "character": viewpoint.character})
    return [Rule(key, owner, pinned, conditions_from(stored)) for key, owner, pinned, stored in found]


def with_shared(viewpoint: Viewpoint, rules: Sequence[Rule]) -> list[Viewpoint]:
    """Also that from which the memories of groups are seen, if there are any."""
    return [viewpoint, replace(viewpoint, character=MEMBERS)][: 1 + any(rule.owner == MEMBERS for rule in rules)]


def pinned(
    transaction: Transaction, viewpoint: Viewpoint, rules: Sequence[Rule], conversation: int, before: int | None
) -> list[Described]:
    """Newest first, whatever their conditions, and without what arose in `conversation` from `before` on."""
    keys = [rule.memory for rule in rules if rule.pinned]
    later = arisen_since(transaction, viewpoint.world, conversation, before) if keys and before else ()
    keys = [key for key in keys if key not in later]
    found = confirm(transaction, with_shared(viewpoint, rules), keys, ())[0] if keys else {}
    return [found[key] for key in keys if key in found]


def about_player(
    transaction: Transaction, viewpoint: Viewpoint, player: str, revisions: Sequence[int], before: int
) -> list[Memory]:
    """The memories of these revisions, seen or heard of, and the newest rumours about the player."""
    asked = {**viewpoint.parameters, "revisions": json.dumps(revisions), "about": player, "before": before}
    keys = [*transaction.execute(_REMINDERS, asked).scalars()]
    return [each.as_memory() for each in confirm(transaction, [viewpoint], keys, ())[0].values()] if keys else []


def in_index(table: sa.FromClause, private: bool, *also: sa.ColumnElement[bool]) -> sa.ColumnElement[bool]:
    """The circle's rows, or else the others that a private talk may draw on.

    This only says which indexes to walk, so each branch is whole. `MAY_KNOW` decides.
    """
    ours = sa.and_(table.c.world == WORLD, *also)
    if not private:
        return sa.and_(ours, table.c.scope == PUBLIC)
    return sa.and_(ours, table.c.scope == PRIVATE) | sa.and_(ours, table.c.player == PLAYER, table.c.scope != PUBLIC)


def arisen_since(transaction: Transaction, world: int, conversation: int, before: int) -> list[int]:
    """The records made from this conversation's messages from `before` on, and those built on them."""
    return list(
        transaction.execute(_DERIVED, {"world": world, "conversation": conversation, "before": before}).scalars()
    )


def confirm(
    transaction: Transaction, viewpoints: Sequence[Viewpoint], hits: Collection[int], others: Collection[int]
) -> tuple[dict[int, Described], dict[int, bool]]:
    """As the timeline has them now: the hits that count, and whether each memory that may be known is live."""
    described: dict[int, Described] = {}
    live: dict[int, bool] = {}
    for asked in (viewpoint.parameters for viewpoint in viewpoints):
        rows = transaction.execute(_DESCRIBE, {**asked, "keys": json.dumps([*hits])}).all()
        described |= {row[0]: Described._make(row) for row in rows}
        if rest := {*hits, *others} - described.keys():
            live.update(map(tuple, transaction.execute(_CONFIRM, {**asked, "keys": json.dumps([*rest])}).all()))
    return described, live | dict.fromkeys(described, True)
