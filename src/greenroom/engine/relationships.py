"""`engine.relationships`."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from greenroom import arguments
from greenroom.arguments import DEFAULT, PlayerLike
from greenroom.cast.catalog import Roster
from greenroom.engine.cast import Cast
from greenroom.errors import NotFoundError
from greenroom.relationships import reports
from greenroom.relationships.ledger import Ledger
from greenroom.relationships.reports import RelationshipFilter
from greenroom.storage.database import Database, Transaction
from greenroom.timeline.conversations import find_player, find_world, open_world
from greenroom.types import Relationship, SentimentChange

T = TypeVar("T")


class Relationships:
    """A character or player given as a string is an id, or else a name. A `Player` is known by its id alone."""

    def __init__(self, database: Database, roster: Roster, ledger: Ledger, cast: Cast) -> None:
        self._database, self._roster, self._ledger, self._cast = database, roster, ledger, cast

    async def get(self, *, player: PlayerLike, character: str | None = None, world: str = DEFAULT) -> float:
        """The character's sentiment toward the player, from 0 to 1."""
        ledger, character_id = self._ledger, await self._character(world, character)
        arguments.player(player)

        def read(transaction: Transaction) -> float:
            key = find_world(transaction, world)
            if key is None:
                return ledger.settings.default
            return ledger.value(transaction, key, character_id, reports.player_id(transaction, key, player))

        return await self._database.read(read)

    async def set(
        self, value: float, *, player: PlayerLike, character: str | None = None, world: str = DEFAULT
    ) -> Relationship:
        """No rewind undoes this."""
        value, character_id = arguments.fraction("A sentiment", value), await self._character(world, character)

        def write(transaction: Transaction) -> Relationship:
            key = open_world(transaction, world)
            id = reports.introduce(transaction, key, player)
            self._ledger.set(transaction, key, character_id, id, value)
            return Relationship(character_id, id, value, find_player(transaction, key, id).name)

        return await self._database.write(write)

    async def all(
        self, *, player: PlayerLike | None = None, character: str | None = None, world: str = DEFAULT
    ) -> list[Relationship]:
        """Every relationship in the world, or those of one character, one player or one pair."""
        return await self._select(reports.relationships, world, character, player)

    async def history(
        self, *, player: PlayerLike | None = None, character: str | None = None, world: str = DEFAULT
    ) -> list[SentimentChange]:
        """Each live step of those relationships with its cause, oldest first."""
        return await self._select(reports.history, world, character, player)

    async def reset(
        self, *, player: PlayerLike | None = None, character: str | None = None, world: str = DEFAULT
    ) -> list[Relationship]:
        """Sets those relationships to the default, and returns them. Their histories stay, and show the reset."""
        return await self._select(_reset, world, character, player, writes=True)

    async def _select(
        self,
        work: Callable[[Transaction, Ledger, RelationshipFilter], list[T]],
        world: str,
        character: str | None,
        player: PlayerLike | None,
        writes: bool = False,
    ) -> list[T]:
        arguments.identifier("world", world)
        character_id = None if character is None else await self._character(world, character)

        def run(transaction: Transaction) -> list[T]:
            key = find_world(transaction, world)
            if key is None:
                return []
            key = open_world(transaction, world) if writes else key
            player_id = None if player is None else reports.player_id(transaction, key, player)
            return work(transaction, self._ledger, RelationshipFilter(key, character_id, player_id))

        database = self._database
        return await (database.write(run) if writes else database.read(run))

    async def _character(self, world: str, given: str | None) -> str:
        arguments.identifier("world", world)
        try:
            return await self._roster.resolve(world, given)
        except NotFoundError:
            if not given:
                raise
            # A character who has left the project may still have relationships.
            if await self._database.read(_has_relationships, world, arguments.identifier("character", given)):
                return given
            cast = await self._cast.all(world=world)
            if id := reports.named("character", given, {member.id: member.name for member in cast}):
                return id
            raise


def _has_relationships(transaction: Transaction, world: str, character: str) -> bool:
    key = find_world(transaction, world)
    return key is not None and reports.any_in(transaction, RelationshipFilter(key, character))


def _reset(transaction: Transaction, ledger: Ledger, selection: RelationshipFilter) -> list[Relationship]:
    found, default = reports.relationships(transaction, ledger, selection), ledger.settings.default
    for each in found:
        ledger.set(transaction, selection.world, each.character, each.player, default, cause="reset")
    return [replace(each, value=default) for each in found]
