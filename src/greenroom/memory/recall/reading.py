"""What recall asks of either database. Every answer is limited by the viewpoint, whose `parameters` it is given."""

import json
from collections.abc import Collection
from typing import Any, NamedTuple, TypeAlias

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.expression import FunctionElement

from greenroom.memory.recall.store import MESSAGE
from greenroom.memory.recall.tables import memories
from greenroom.storage.database import Transaction
from greenroom.timeline.scopes import Viewpoint
from greenroom.timeline.tables import conversations, messages, records, revisions, sources

Select: TypeAlias = sa.Select[*tuple[Any, ...]]

WORLD = sa.bindparam("world", type_=sa.BigInteger)
CHARACTER, _PUBLIC, _PRIVATE, _PLAYER = (
    sa.bindparam(name, type_=sa.String) for name in ("character", "public", "private", "player")
)


class _AnyViewpoint(Viewpoint):
    """Made of parameters, so that each statement is built once. In public, the private ones are null."""

    @property
    def scopes(self) -> Any:
        return _PUBLIC, _PRIVATE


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
    (memories.c.kind == MESSAGE, _AnyViewpoint(WORLD, CHARACTER, "", _PLAYER).may_know()),  # type: ignore[arg-type]
    else_=sa.and_(memories.c.character == CHARACTER, memories.c.scope.in_([_PUBLIC, _PRIVATE])),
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
).where(IS_LIVE)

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


def parameters(viewpoint: Viewpoint) -> dict[str, Any]:
    public, *private = viewpoint.scopes
    who = {"world": viewpoint.world, "character": viewpoint.character, "player": viewpoint.private_player}
    return {**who, "public": public, "private": private[0] if private else None}


def in_index(table: sa.FromClause, private: bool, *also: sa.ColumnElement[bool]) -> sa.ColumnElement[bool]:
    """The circle's rows, or else the others that a private talk may draw on.

    This only says which indexes to walk, so each branch is whole. `MAY_KNOW` decides.
    """
    ours = sa.and_(table.c.world == WORLD, *also)
    if not private:
        return sa.and_(ours, table.c.scope == _PUBLIC)
    return sa.and_(ours, table.c.scope == _PRIVATE) | sa.and_(ours, table.c.player == _PLAYER, table.c.scope != _PUBLIC)


def arisen_since(transaction: Transaction, world: int, conversation: int, before: int) -> list[int]:
    """The records made from this conversation's messages from `before` on, and those built on them."""
    return list(
        transaction.execute(_DERIVED, {"world": world, "conversation": conversation, "before": before}).scalars()
    )


def confirm(
    transaction: Transaction, viewpoint: Viewpoint, hits: Collection[int], others: Collection[int]
) -> tuple[dict[int, Described], dict[int, bool]]:
    """As the timeline has them now: the hits that count, and whether each memory that may be known is live."""
    asked = parameters(viewpoint)
    rows = transaction.execute(_DESCRIBE, {**asked, "keys": json.dumps([*hits])}).all()
    described = {row[0]: Described._make(row) for row in rows}
    live = dict.fromkeys(described, True)
    if rest := {*hits, *others} - described.keys():
        live.update(map(tuple, transaction.execute(_CONFIRM, {**asked, "keys": json.dumps([*rest])}).all()))
    return described, live
