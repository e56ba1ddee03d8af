"""`engine.worlds`."""

from greenroom.arguments import DEFAULT, identifier
from greenroom.challenge import store as challenge_store
from greenroom.parts import Parts
from greenroom.storage.database import Transaction
from greenroom.types import Player
from greenroom.worlds import listing
from greenroom.worlds.listing import World


class Worlds:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    async def all(self) -> list[World]:
        """By name."""
        return await self._parts.database.read(listing.all_worlds)

    async def players(self, *, world: str = DEFAULT) -> list[Player]:
        """By id, each with the name that they last used."""
        return await self._parts.database.read(listing.players_of, identifier("world", world))

    async def delete(self, world: str) -> None:
        """Deletes a world and its saves for good. A reply or job that is under way in it is discarded."""

        def delete(transaction: Transaction) -> None:
            listing.delete(transaction, identifier("world", world))
            challenge_store.forget(transaction, world)

        await self._parts.database.write(delete)
