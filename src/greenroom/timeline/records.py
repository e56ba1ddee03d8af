"""Derived records, and the liveness rule: a record counts only while its sources and its base are all live,
and the message that it may be anchored to is on the path. One that names a generation of that message goes by that, in
place of its sources. One with a successor rests while that is live.
"""

import json
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from typing import Any

import sqlalchemy as sa

from greenroom.storage.database import Transaction
from greenroom.storage.schema import BEYOND_ANY_KEY, given
from greenroom.timeline.tables import messages, records, revisions, sources

_KEYS_PER_STATEMENT = 5000

_base = records.alias("base_record")
_source_revision = revisions.alias("source_revision")
_HAS_DEAD_SOURCE = sa.exists().where(
    sources.c.world == records.c.world,
    sources.c.record == records.c.key,
    _source_revision.c.world == sources.c.world,
    _source_revision.c.key == sources.c.revision,
    _source_revision.c.live == sa.false(),
)
_HAS_LIVE_BASE = sa.exists().where(_base.c.world == records.c.world, _base.c.key == records.c.base, _base.c.live)
HAS_LIVE_SUCCESSOR = sa.exists().where(
    _base.c.world == records.c.world, _base.c.key == records.c.successor, _base.c.live
)
_ANCHOR_IS_ON_PATH = sa.exists().where(
    messages.c.world == records.c.world, messages.c.key == records.c.anchor, messages.c.on_path
)
_GENERATION_IS_LIVE = sa.exists().where(
    revisions.c.world == records.c.world,
    revisions.c.message == records.c.anchor,
    revisions.c.generation == records.c.generation,
    revisions.c.live,
)
_COUNTS = sa.and_(
    records.c.anchor.is_(None) | _ANCHOR_IS_ON_PATH,
    sa.case((records.c.generation.is_(None), ~_HAS_DEAD_SOURCE), else_=_GENERATION_IS_LIVE),
    records.c.base.is_(None) | _HAS_LIVE_BASE,
    records.c.successor.is_(None) | ~HAS_LIVE_SUCCESSOR,
)
_KEYS = sa.bindparam("keys", type_=sa.BigInteger, expanding=True)
_FLIP = records.update().where(given(records.c.world), records.c.live != _COUNTS).values(live=~records.c.live)
_APPLY_RULE = _FLIP.where(records.c.key.in_(_KEYS)).returning(
    *records.c["key", "kind", "subject", "player", "position"]
)
_APPLY_RULE_TO_ONE = _FLIP.where(given(records.c.key))
_IS_LIVE = sa.select(records.c.live).where(given(*records.c["world", "key"]))
_THESE_REVISIONS = sa.and_(given(revisions.c.world), revisions.c.key.in_(_KEYS))
_REVISION_IS_LIVE = sa.select(revisions.c.live).where(given(*revisions.c["world", "key"]))
_LIVE_REVISIONS = sa.select(revisions.c.key).where(_THESE_REVISIONS, revisions.c.live)
_SET_LIVE = revisions.update().where(_THESE_REVISIONS)
_CITING = sa.select(sources.c.record).where(given(sources.c.world), sources.c.revision.in_(_KEYS))
_ANCHORED_TO = sa.select(records.c.key).where(given(records.c.world), records.c.anchor.in_(_KEYS))
_MESSAGES_OF = sa.select(revisions.c.message).where(_THESE_REVISIONS)
_BUILT_ON = sa.select(records.c.key).where(given(records.c.world), records.c.base.in_(_KEYS))
_REPLACED_BY = sa.select(records.c.key).where(given(records.c.world), records.c.successor.in_(_KEYS))
_SET_SUCCESSOR = records.update().where(given(*records.c["world", "key"]))


@dataclass(frozen=True)
class Series:
    """Records of one kind about one subject, such as a character's sentiment toward a player, in order."""

    world: int
    kind: str
    subject: str
    player: str | None = None

    @classmethod
    def of(cls, world: int, kind: str, *subject: str | int | None, player: str | None = None) -> "Series":
        """A series about a `player` is theirs alone, and is forgotten with them."""
        return cls(world, kind, json.dumps([*subject, player], ensure_ascii=False), player)

    @property
    def parts(self) -> list[Any]:
        """The subject as it was given to `of`."""
        return list(json.loads(self.subject)[:-1])

    @property
    def rows(self) -> sa.ColumnElement[bool]:
        return sa.and_(records.c.world == self.world, records.c.kind == self.kind, records.c.subject == self.subject)

    @property
    def bound(self) -> dict[str, Any]:
        """The parameters for `live_series`."""
        return {"of_world": self.world, "of_kind": self.kind, "of_subject": self.subject}

    def cites(self, revision: sa.ColumnElement[int]) -> sa.ColumnElement[bool]:
        """Whether a live record of this series was made from the revision."""
        cited = sa.and_(sources.c.world == self.world, sources.c.revision == revision)
        return sa.exists().where(cited, records.c.key == sources.c.record, self.rows, records.c.live)

    def select(self, contents: sa.Table, newest_first: bool = True) -> sa.Select[*tuple[Any, ...]]:
        return live_series(contents, newest_first).params(self.bound)

    def newest(
        self, transaction: Transaction, contents: sa.Table, before: int | None = None
    ) -> sa.Row[*tuple[Any, ...]] | None:
        return transaction.execute(_newest_with(contents), {**self.bound, "before": before or BEYOND_ANY_KEY}).first()


def add(
    transaction: Transaction,
    series: Series,
    contents: sa.Table,
    values: dict[str, Any],
    made_from: Collection[int],
    position: int | None = None,
    base: int | None = None,
    anchor: int | None = None,
    generation: int | None = None,
) -> int:
    """Stores a record made from these revisions, last in its series unless it is given a position.

    It is live only if they still are, so a job that finishes after a rewind lands dormant.
    """
    world, key = series.world, transaction.new_key()
    record = {"kind": series.kind, "subject": series.subject, "position": position or key, "base": base, "live": True}
    record |= {"player": series.player, "anchor": anchor, "generation": generation}
    transaction.insert(records, {"world": world, "key": key, **record})
    transaction.insert(contents, {"world": world, "key": key, **values})
    if made_from:
        transaction.insert(sources, [{"world": world, "record": key, "revision": each} for each in set(made_from)])
    transaction.execute(_APPLY_RULE_TO_ONE, {"of_world": world, "of_key": key})
    return key


def outlast(transaction: Transaction, world: int, anchor: int) -> None:
    """What stands with this message will outlast its deletion, and end only when it is rewound."""
    standing = records.update().where(records.c.world == world, records.c.anchor == anchor, records.c.live)
    transaction.execute(standing.values(generation=None))


def delete(transaction: Transaction, world: int, keys: list[int]) -> None:
    """With all that is built on them."""
    while keys:
        for batch in batches(keys):
            transaction.execute(records.delete().where(records.c.world == world, records.c.key.in_(batch)))
        keys = built_on(transaction, world, keys)


def all_series(transaction: Transaction, world: int, kind: str) -> list[Series]:
    found = sa.select(records.c.subject, records.c.player).where(records.c.world == world, records.c.kind == kind)
    return [Series(world, kind, *row) for row in transaction.execute(found.distinct().order_by(records.c.subject))]


def is_live(transaction: Transaction, world: int, key: int) -> bool:
    return bool(transaction.execute(_IS_LIVE, {"of_world": world, "of_key": key}).scalar())


def all_live(transaction: Transaction, world: int, revision_keys: Collection[int]) -> bool:
    asked = ({"of_world": world, "of_key": key} for key in revision_keys)
    return all(transaction.execute(_REVISION_IS_LIVE, each).scalar() for each in asked)


def live_among(transaction: Transaction, world: int, revision_keys: list[int]) -> set[int]:
    return set(_keys_by(transaction, _LIVE_REVISIONS, world, revision_keys))


def set_revisions_live(transaction: Transaction, world: int, keys: list[int], live: bool) -> None:
    for batch in batches(keys):
        transaction.execute(_SET_LIVE, {"of_world": world, "keys": batch, "live": live})


def reconsider(transaction: Transaction, world: int, revision_keys: list[int], anchors: list[int]) -> dict[Series, int]:
    """Applies the rule to whatever depends on these revisions, and on the messages that moved or else were revised.

    Returns the lowest position that changed in each series.
    """
    anchors = anchors or _keys_by(transaction, _MESSAGES_OF, world, revision_keys)
    affected = citing(transaction, world, revision_keys) + _keys_by(transaction, _ANCHORED_TO, world, anchors)
    return _spread(transaction, world, affected)


def replace(transaction: Transaction, world: int, key: int, successor: int) -> dict[Series, int]:
    """Has a record make room for another. Returns the lowest position that changed in each series.

    What it had replaced in its turn is deleted, so each live record keeps one at most.
    """
    delete(transaction, world, _keys_by(transaction, _REPLACED_BY, world, [key]))
    transaction.execute(_SET_SUCCESSOR, {"of_world": world, "of_key": key, "successor": successor})
    return _spread(transaction, world, [key])


def _spread(transaction: Transaction, world: int, affected: list[int]) -> dict[Series, int]:
    lowest: dict[Series, int] = {}
    while affected:
        flipped = [row for batch in batches(affected) for row in _apply_rule(transaction, world, batch)]
        for row in flipped:
            series = Series(world, row.kind, row.subject, row.player)
            lowest[series] = min(row.position, lowest.get(series, row.position))
        keys = [row.key for row in flipped]
        affected = built_on(transaction, world, keys) + _keys_by(transaction, _REPLACED_BY, world, keys)
    return lowest


def citing(transaction: Transaction, world: int, revision_keys: list[int]) -> list[int]:
    """The records that have any of these revisions as a source."""
    return _keys_by(transaction, _CITING, world, revision_keys)


def sources_of(transaction: Transaction, world: int, keys: Collection[int]) -> list[int]:
    found = sa.select(sources.c.revision).where(sources.c.world == world, sources.c.record.in_(keys))
    return list(transaction.execute(found).scalars())


def built_on(transaction: Transaction, world: int, bases: list[int]) -> list[int]:
    return _keys_by(transaction, _BUILT_ON, world, bases)


def _keys_by(transaction: Transaction, select: sa.Executable, world: int, keys: list[int]) -> list[int]:
    found = (transaction.execute(select, {"of_world": world, "keys": batch}) for batch in batches(keys))
    return [key for rows in found for key in rows.scalars()]


def _apply_rule(transaction: Transaction, world: int, keys: list[int]) -> list[sa.Row[*tuple[Any, ...]]]:
    return list(transaction.execute(_APPLY_RULE, {"of_world": world, "keys": keys}))


def live_series(contents: sa.Table, newest_first: bool = True) -> sa.Select[*tuple[Any, ...]]:
    """The live records of a series, with their position and their row in the feature's table."""
    return (
        sa.select(records.c.position, contents)
        .join_from(records, contents, sa.and_(contents.c.world == records.c.world, contents.c.key == records.c.key))
        .where(given(*records.c["world", "kind", "subject"]), records.c.live == sa.true())
        .order_by(*(column.desc() if newest_first else column for column in (records.c.position, records.c.key)))
    )


@cache
def _newest_with(contents: sa.Table) -> sa.Select[*tuple[Any, ...]]:
    return live_series(contents).where(records.c.position < sa.bindparam("before")).limit(1)


def batches(keys: list[int]) -> list[list[int]]:
    return [keys[start : start + _KEYS_PER_STATEMENT] for start in range(0, len(keys), _KEYS_PER_STATEMENT)]
