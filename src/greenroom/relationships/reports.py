"""What an admin reads of the ledger: the values, and each step with its cause."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import groupby

import sqlalchemy as sa

from greenroom import arguments
from greenroom.arguments import PlayerLike
from greenroom.errors import InputError
from greenroom.relationships.ledger import KIND, Entry, Ledger
from greenroom.relationships.tables import ratings
from greenroom.relationships.tables import sentiment_entries as entries
from greenroom.storage.database import Transaction, Upsert
from greenroom.timeline.tables import conversations, messages, players, records, revisions
from greenroom.types import Relationship, SentimentChange

_ITS_PLAYER = sa.and_(players.c.world == entries.c.world, players.c.id == entries.c.player)
_PLAYER_NAME = sa.func.coalesce(players.c.name, entries.c.player).label("player_name")
_ENTRIES = entries.join(records).outerjoin(players, _ITS_PLAYER)

_INTRODUCE = Upsert(players, lambda insert: insert.on_conflict_do_nothing())


@dataclass(frozen=True)
class RelationshipFilter:
    """The relationships of a world, or those of one character, one player or one pair. Both are ids."""

    world: int
    character: str | None = None
    player: str | None = None
    kind: str = KIND

    @property
    def rows(self) -> sa.ColumnElement[bool]:
        columns = {**entries.c, "kind": records.c.kind}
        return sa.and_(*(columns[name] == wanted for name, wanted in vars(self).items() if wanted is not None))


def any_in(transaction: Transaction, selection: RelationshipFilter) -> bool:
    return bool(
        transaction.execute(sa.select(sa.exists().select_from(entries.join(records)).where(selection.rows))).scalar()
    )


def relationships(transaction: Transaction, ledger: Ledger, selection: RelationshipFilter) -> list[Relationship]:
    """A pair whose every step was rewound stands where a new one would."""
    place = sa.func.row_number().over(
        partition_by=(entries.c.character, entries.c.player),
        order_by=(records.c.live.desc(), records.c.position.desc(), records.c.key.desc()),
    )
    ranked = (
        sa.select(entries, records.c.live, _PLAYER_NAME, place.label("place"))
        .select_from(_ENTRIES)
        .where(selection.rows)
        .subquery()
    )
    now, as_new = (
        ledger.clock(transaction, selection.world),
        ledger.value if selection.kind == KIND else ledger.standing,
    )

    def value(row: Entry) -> float:
        return ledger.drifted(row, now) if row.live else as_new(transaction, selection.world, *_pair(row))

    return [
        Relationship(row.character, row.player, value(row), row.player_name)
        for row in sorted(transaction.execute(sa.select(ranked).where(ranked.c.place == 1)), key=_pair)
    ]


def history(transaction: Transaction, ledger: Ledger, selection: RelationshipFilter) -> list[SentimentChange]:
    """Oldest first. Each pair's last step has the value that `relationships` gives."""
    world = selection.world
    with_causes = (
        _ENTRIES.outerjoin(ratings, sa.and_(ratings.c.world == world, ratings.c.revision == entries.c.revision))
        .outerjoin(revisions, sa.and_(revisions.c.world == world, revisions.c.key == entries.c.revision))
        .outerjoin(messages, sa.and_(messages.c.world == world, messages.c.key == revisions.c.message))
        .outerjoin(
            conversations, sa.and_(conversations.c.world == world, conversations.c.key == messages.c.conversation)
        )
    )
    select = (
        sa.select(entries, records.c.position, _PLAYER_NAME, ratings.c.rating, messages.c.id, revisions.c.text)
        .add_columns(conversations.c.name.label("conversation"))
        .select_from(with_causes)
        .where(selection.rows, records.c.live)
        .order_by(records.c.position, records.c.key)
    )
    now = ledger.clock(transaction, world)
    by_pair = groupby(sorted(transaction.execute(select), key=_pair), key=_pair)
    placed = [step for _, rows in by_pair for step in _steps(ledger, list(rows), now)]
    return [step for _, step in sorted(placed, key=lambda each: each[0])]


def _steps(ledger: Ledger, rows: list[Entry], now: str | None) -> Iterator[tuple[float, SentimentChange]]:
    """One pair's steps, each with its place among all the world's."""
    value = ledger.settings.default
    for row in rows:
        step = SentimentChange(row.value, row.at, "drift", None, None, 0, None, *_pair(row), row.player_name)
        if row.start not in (None, value):
            yield row.position, replace(step, cause="standing", value=row.start, change=round(row.start - value, 6))
            value = row.start
        if row.drift:
            value = round(value + row.drift, 6)
            yield row.position, replace(step, value=value, change=row.drift)
        cause, change, value = row.cause or row.rating or "pending", round(row.value - value, 6), row.value
        yield (
            row.position,
            replace(step, cause=cause, change=change, message=row.id, text=row.text, conversation=row.conversation),
        )
    if now and (drifted := ledger.drifted(rows[-1], now)) != value:
        yield float("inf"), replace(step, value=drifted, at=now, change=round(drifted - value, 6))


def _pair(row: Entry) -> tuple[str, str]:
    return row.character, row.player


def named(kind: str, name: str, names: Mapping[str, str]) -> str | None:
    """The id that has this name, as written or else in any letter case. `names` are by id."""
    ids = [id for id, its in names.items() if its == name]
    ids = ids or [id for id, its in names.items() if its.casefold() == name.casefold()]
    if len(ids) > 1:
        raise InputError(f"{len(ids)} {kind}s are called '{name}'. Give one of their ids: {', '.join(sorted(ids))}.")
    return ids[0] if ids else None


def player_id(transaction: Transaction, world: int, player: PlayerLike) -> str:
    """An id wins over a name. What is neither is the id of someone who has yet to speak."""
    given = arguments.player(player).id
    if not isinstance(player, str):
        return given
    everyone = sa.select(players.c.id, players.c.name).where(players.c.world == world)
    if transaction.execute(everyone.where(players.c.id == given)).first():
        return given
    if any_in(transaction, RelationshipFilter(world, player=given)):
        return given
    return named("player", given, {row.id: row.name for row in transaction.execute(everyone)}) or given


def introduce(transaction: Transaction, world: int, player: PlayerLike) -> str:
    """The player's id. It keeps the name of someone who has yet to speak."""
    id, given = player_id(transaction, world, player), arguments.player(player)
    if given.name != given.id:
        transaction.execute(_INTRODUCE, {"world": world, "id": given.id, "name": given.name})
    return id
