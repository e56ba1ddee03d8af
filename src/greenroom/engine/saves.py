"""`engine.saves`."""

from greenroom.engine.arguments import DEFAULT, identifier
from greenroom.parts import Parts
from greenroom.types import Save
from greenroom.worlds import saves


class Saves:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    async def save(self, name: str, *, world: str = DEFAULT) -> Save:
        """Keeps the whole world as it is now, unfinished jobs included, in place of any save of that name."""
        return await self._parts.database.write(saves.save, identifier("world", world), identifier("name", name))

    async def load(self, name: str, *, world: str = DEFAULT) -> None:
        """Returns every conversation, relationship and memory to that moment. What happened since is gone."""
        await self._parts.database.write(saves.load, identifier("world", world), name)
        self._parts.worker.wake()

    async def delete(self, name: str, *, world: str = DEFAULT) -> None:
        await self._parts.database.write(saves.delete, identifier("world", world), name)

    async def all(self, *, world: str = DEFAULT) -> list[Save]:
        """Oldest first."""
        return await self._parts.database.read(saves.listed, world)
