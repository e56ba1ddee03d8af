"""`engine.groups`."""

from collections.abc import Sequence

from greenroom import arguments
from greenroom.arguments import DEFAULT, PlayerLike
from greenroom.cast.catalog import Roster
from greenroom.characters import made
from greenroom.errors import InputError, NotFoundError, did_you_mean
from greenroom.relationships import reports
from greenroom.relationships.ledger import STANDING, Ledger
from greenroom.relationships.reports import RelationshipFilter
from greenroom.storage.database import Database, Transaction
from greenroom.timeline.conversations import find_player, find_world, open_world
from greenroom.types import Group, GroupStanding


class Groups:
    """What is changed here holds in one world, wins over the settings, and is saved and loaded with that world."""

    def __init__(self, database: Database, roster: Roster, ledger: Ledger) -> None:
        self._database, self._roster, self._ledger, self._book = database, roster, ledger, ledger.groups

    async def all(self, *, world: str = DEFAULT) -> list[Group]:
        """By name."""
        ids = list(self._roster.catalog.files())

        def read(transaction: Transaction) -> list[Group]:
            key = find_world(transaction, arguments.identifier("world", world)) or 0
            cast = self._book.of_each(transaction, key, {*ids, *(row.id for row in made.listed(transaction, world))})
            chances = sorted(self._book.gossip(transaction, key).items())
            return [Group(name, chance, sorted(id for id in cast if name in cast[id])) for name, chance in chances]

        return await self._database.read(read)

    async def get(self, name: str, *, world: str = DEFAULT) -> Group:
        groups = {group.name: group for group in await self.all(world=world)}
        if group := groups.get(arguments.group(name)):
            return group
        raise NotFoundError(f"The world '{world}' has no group '{name}'.{did_you_mean(name, groups)}")

    async def put(
        self,
        name: str,
        *,
        gossip: float | None = None,
        add: Sequence[str] = (),
        remove: Sequence[str] = (),
        world: str = DEFAULT,
    ) -> Group:
        """Makes a group, or changes what is given. `add` and `remove` are characters."""
        name, world = arguments.group(name), arguments.identifier("world", world)
        chance = None if gossip is None else arguments.fraction("gossip", gossip)
        joining = await self._roster.find(world, arguments.several("add", add))
        leaving = await self._roster.find(world, arguments.several("remove", remove))
        if both := joining.keys() & leaving.keys():
            raise InputError(f"'{min(both)}' is in both `add` and `remove`.")

        def write(transaction: Transaction) -> None:
            key = open_world(transaction, world)
            self._book.put(transaction, key, name, chance)
            self._book.enrol(transaction, key, name, dict.fromkeys(joining, True) | dict.fromkeys(leaving, False))

        await self._database.write(write)
        return await self.get(name, world=world)

    async def delete(self, name: str, *, world: str = DEFAULT) -> None:
        """Takes back every `put` of it. A group of the settings stays, as they have it."""
        name = (await self.get(name, world=world)).name
        await self._database.write(
            lambda transaction: self._book.reset(transaction, open_world(transaction, world), name)
        )

    async def standing(self, name: str, *, player: PlayerLike, world: str = DEFAULT) -> float:
        """What the group thinks of the player, from 0 to 1."""
        name = (await self.get(name, world=world)).name

        def read(transaction: Transaction) -> float:
            key = find_world(transaction, world) or 0
            return self._ledger.standing(transaction, key, name, reports.player_id(transaction, key, player))

        return await self._database.read(read)

    async def standings(self, *, player: PlayerLike | None = None, world: str = DEFAULT) -> list[GroupStanding]:
        """Every standing that something has moved, or one player's."""

        def read(transaction: Transaction) -> list[GroupStanding]:
            key = find_world(transaction, arguments.identifier("world", world)) or 0
            id = None if player is None else reports.player_id(transaction, key, player)
            found = reports.relationships(transaction, self._ledger, RelationshipFilter(key, None, id, STANDING))
            known = self._book.gossip(transaction, key)
            return [
                GroupStanding(each.character, each.player, each.value, each.player_name)
                for each in found
                if each.character in known
            ]

        return await self._database.read(read)

    async def set_standing(self, name: str, value: float, *, player: PlayerLike, world: str = DEFAULT) -> GroupStanding:
        """No rewind undoes this."""
        name, value = (await self.get(name, world=world)).name, arguments.fraction("A standing", value)

        def write(transaction: Transaction) -> GroupStanding:
            key = open_world(transaction, world)
            id = reports.introduce(transaction, key, player)
            self._ledger.set(transaction, key, name, id, value, kind=STANDING)
            return GroupStanding(name, id, value, find_player(transaction, key, id).name)

        return await self._database.write(write)
