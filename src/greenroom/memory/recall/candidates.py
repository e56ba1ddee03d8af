"""On PostgreSQL: fetches what one search is to rank, so that a server keeps nothing between searches.

That is the newest memories, and if there are older ones, the stretches of talk around those that the database rates
best with its full-text search and pgvector. It rates all that the character has, since an approximate index over
everyone's memories would lose those that few may know.
"""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cache
from typing import Any

import sqlalchemy as sa

from greenroom.memory.recall import ranking, reading
from greenroom.memory.recall.index import MemoryIndex
from greenroom.memory.recall.query import SearchQuery
from greenroom.memory.recall.ranking import SearchView
from greenroom.memory.recall.reading import Among, MemoryChange, Select
from greenroom.memory.recall.store import CATEGORIES
from greenroom.memory.recall.tables import hearers, memories, passages
from greenroom.storage.database import Transaction
from greenroom.timeline.scopes import CHARACTER, WORLD, Viewpoint, heard_by
from greenroom.timeline.tables import messages

# Memories, for each index.
NEWEST, SEEDS = 100, 40
_NEIGHBOURS = 2
_MOST_DIMENSIONS = 16_000
# Things are often told some days after they happened.
_TOLD_WITHIN = timedelta(3)

# What `Match.pool` does to an index. A passage with no vector of this embedder, or with one of zeros, is average.
_ROUGH = """max(
    CASE WHEN words @@ (SELECT CAST(:any_term AS tsquery)) THEN (
        SELECT sum(worth) FROM unnest(CAST(:terms AS tsquery[]), CAST(:worths AS float8[])) AS each (term, worth)
        WHERE words @@ term
    ) ELSE 0 END
    + CASE WHEN embedder = :embedder AND length(vector) = :width THEN
        coalesce(nullif((1 - (meaning <=> (SELECT CAST(:meaning AS halfvec))) - :mean) / :spread, 'NaN'), 0)
    ELSE 0 END
    + CASE WHEN speaker_name = ANY(CAST(:names AS text[])) AND speaker_id <> :character THEN :named_speaker
        WHEN speaker_id = ANY(CAST(:meant AS text[])) THEN :implied_speaker ELSE 0 END
    + CASE WHEN :dated AND EXISTS (
        SELECT FROM unnest(CAST(:firsts AS text[]), CAST(:lasts AS text[])) AS period (first, last)
        WHERE day BETWEEN first AND last
    ) THEN :named_date ELSE 0 END
)"""


@dataclass
class Candidates:
    """`hidden` are memories to pass over, and `excluded` are messages."""

    viewpoint: Viewpoint
    embedder: str
    hidden: Collection[int]
    excluded: Collection[int]
    with_categories: bool
    k: int
    indexes: list[MemoryIndex] = field(default_factory=list)
    # For each index that has left some out: the oldest memory that it has.
    cut_off: dict[int, int] = field(default_factory=dict)

    def newest(self, transaction: Transaction) -> list[MemoryIndex]:
        """The circle's index, and then the private one if there is one."""
        most = max(NEWEST, self.k)
        self.indexes = [MemoryIndex(self.embedder) for _ in self.viewpoint.scopes]
        for number in range(len(self.indexes)):
            keys = self._add(transaction, number, _newest(private=number > 0), {"most": most})
            if len(keys) == most:
                self.cut_off[number] = min(keys)
        return self.indexes

    def add_older(self, transaction: Transaction, query: SearchQuery) -> None:
        """The newest tell how rare each word is, and how close a passage usually is in meaning."""
        asked = {**self._rough(query), "most": max(SEEDS, self.k)}
        for number, oldest in self.cut_off.items():
            self._add(transaction, number, _likeliest(private=number > 0), {**asked, "oldest": oldest})

    def _add(self, transaction: Transaction, index: int, select: Select, asked: dict[str, Any]) -> set[int]:
        unwanted = {"hidden": json.dumps([*self.hidden]), "excluded": json.dumps([*self.excluded])}
        asked = {**self.viewpoint.parameters, **unwanted, "with_categories": self.with_categories, **asked}
        changes = list(map(MemoryChange._make, transaction.execute(select, asked).all()))
        self.indexes[index].apply(changes)
        return {change.key for change in changes}

    def _rough(self, query: SearchQuery) -> dict[str, Any]:
        look = ranking.first_look(SearchView(self.indexes, (), ()), query)
        # A lexeme is a term's id, so no player's text is ever read as a query.
        terms = [term.to_bytes(4, "little").hex() for term in look.worths]
        vector: Sequence[float] = [] if query.vector is None else query.vector.tolist()
        return {
            "any_term": " | ".join(terms) or None,
            "terms": terms,
            "worths": [*look.worths.values()],
            "embedder": self.embedder,
            "width": len(vector),
            "meaning": f"[{','.join(map('{:.4g}'.format, vector))}]" if 0 < len(vector) <= _MOST_DIMENSIONS else None,
            "mean": look.mean,
            "spread": look.spread,
            "names": [*query.maybe_names],
            "meant": [*query.meant],
            "dated": bool(look.periods),
            "firsts": [period.first.isoformat() for period in look.periods],
            "lasts": [
                (min(period.last, date.max - _TOLD_WITHIN) + _TOLD_WITHIN).isoformat() for period in look.periods
            ],
            **{name: ranking.WEIGHTS[name] for name in ("named_speaker", "implied_speaker", "named_date")},
        }


# Each step below is a lateral subquery, which leaves PostgreSQL one way to join. It cannot tell how large a world is,
# and would choose ways that are quadratic.


@cache
def _newest(private: bool) -> Select:
    keys = sa.select(hearers.c.memory.label("key"), hearers.c.memory.label("worth")).where(_in_index(private))
    return _with_passages(_best_known(keys).subquery())


@cache
def _likeliest(private: bool) -> Select:
    own: Select = sa.select(passages.c.embedder, passages.c.vector, sa.column("words"), sa.column("meaning"))
    rated = (
        sa.select(hearers.c.memory.label("key"), sa.type_coerce(sa.text(_ROUGH), sa.Float).label("worth"))
        .join_from(
            hearers, _each(own.where(passages.c.world == WORLD, passages.c.memory == hearers.c.memory)), sa.true()
        )
        .where(_in_index(private), hearers.c.memory < sa.bindparam("oldest"))
        .group_by(hearers.c.memory)
    )
    seeds = _best_known(rated).cte("seeds")
    talk = sa.union(sa.select(seeds.c.message), _beside(seeds, later=False), _beside(seeds, later=True)).subquery()
    said = sa.select(memories.c.key).where(memories.c.world == WORLD, memories.c.message == talk.c.message)
    said_there = _each(said.where(reading.in_index(memories, private).is_(True)))
    keys = sa.union(
        sa.select(seeds.c.key), sa.select(said_there.c.key).join_from(talk, said_there, sa.true())
    ).subquery()
    known = _known(keys.c.key)
    return _with_passages(sa.select(known).join_from(keys, known, sa.true()).subquery())


def _in_index(private: bool) -> sa.ColumnElement[bool]:
    return reading.in_index(hearers, private, hearers.c.character == CHARACTER)


def _best_known(keys: Select) -> Select:
    """Sorted first, so that only the best are checked, for as far down as it takes."""
    ranked = keys.order_by(sa.desc("worth")).offset(sa.literal_column("0")).subquery()
    known = _known(ranked.c.key)
    return (
        sa.select(known).join_from(ranked, known, sa.true()).order_by(ranked.c.worth.desc()).limit(sa.bindparam("most"))
    )


def _known(key: sa.ColumnElement[int]) -> sa.FromClause:
    """The memory, if it is live and wanted and may be known."""
    hidden, excluded = (sa.bindparam(name, type_=sa.String) for name in ("hidden", "excluded"))
    return _each(
        sa.select(*memories.c["key", "changed", "kind"], sa.true().label("live"), *memories.c["message", "at"])
        .add_columns(*reading.OF_A_MESSAGE)
        .select_from(reading.WITH_MESSAGE)
        .where(memories.c.world == WORLD, memories.c.key == key, reading.IS_LIVE, reading.MAY_KNOW)
        .where(sa.not_(Among(memories.c.key, hidden)))
        .where(
            sa.case(
                (memories.c.kind == CATEGORIES, sa.bindparam("with_categories", type_=sa.Boolean)),
                else_=Among(memories.c.message, excluded).is_not(True),
            )
        )
    )


def _beside(seeds: sa.CTE, later: bool) -> Select:
    side = messages.c.key > seeds.c.message if later else messages.c.key < seeds.c.message
    nearest = (
        sa.select(messages.c.key)
        .where(messages.c.world == WORLD, messages.c.conversation == seeds.c.conversation, messages.c.on_path, side)
        .where(messages.c.revision.is_not(None), heard_by(CHARACTER).is_(True))
        .order_by(messages.c.key if later else messages.c.key.desc())
        .limit(sa.literal_column(str(_NEIGHBOURS)))
        .lateral()
    )
    return sa.select(nearest.c.key).join_from(seeds, nearest, sa.true())


def _with_passages(chosen: sa.Subquery) -> Select:
    own = sa.select(*passages.c[reading.OF_A_PASSAGE]).where(
        passages.c.world == WORLD, passages.c.memory == chosen.c.key
    )
    parts = _each(own)
    return sa.select(chosen, parts).outerjoin_from(chosen, parts, sa.true())


def _each(select: Select) -> sa.FromClause:
    return select.offset(sa.literal_column("0")).lateral()
