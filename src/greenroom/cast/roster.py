"""Finds a character in a world: one of the project's, or else one that was made there."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

from greenroom import limits
from greenroom.cast.catalog import Card, Catalog, LoadedCharacter, unpack
from greenroom.characters import made
from greenroom.characters.made import StoredCharacter
from greenroom.errors import InputError, NotFoundError, did_you_mean
from greenroom.project.files import storable
from greenroom.storage.database import Database

# Every card in the largest crowd, or each message to it would read them all again.
_CARDS_KEPT_READ = limits.PRESENT


class Roster:
    def __init__(self, catalog: Catalog, database: Database) -> None:
        self.catalog = catalog
        self._database = database
        self._unpack: Callable[[StoredCharacter], Card] = lru_cache(_CARDS_KEPT_READ)(
            lambda each: unpack(each.character())
        )

    async def resolve(self, world: str, name: str | None) -> str:
        """With no name, the id of the project's only character."""
        (id,) = await self.find(world, [name])
        return id

    async def get(self, world: str, name: str | None) -> LoadedCharacter:
        ((id, row),) = (await self.find(world, [name])).items()
        return self.actor_of(row) if row else replace(self.catalog.get(id), id=id)

    async def names(self, world: str, characters: Sequence[str | None]) -> dict[str, tuple[str, ...]]:
        """What each is called, by id, in the order given."""
        return {id: self._names(id, row) for id, row in (await self.find(world, characters)).items()}

    async def shown_names(self, world: str, ids: Sequence[str]) -> list[str]:
        """Without anyone who has been removed, or whose card is broken: that must not silence the others."""
        try:
            return [names[0] for names in (await self.names(world, ids)).values()]
        except (InputError, NotFoundError):
            return [name for id in ids for name in await self.shown_names(world, [id])] if ids[1:] else []

    async def find(self, world: str, names: Sequence[str | None]) -> dict[str, StoredCharacter | None]:
        """By id, in the order given. One of the project's has no row.

        A file that replaces a made character keeps that one's spelling of the id, by which its memories go.
        """
        ours = self.catalog.find(names)
        wanted = [name for name in names if name and name != ours.get(name) and name == storable(name)]
        rows = await self._database.read(made.find, storable(world), wanted) if wanted else {}
        for name in names:
            if name not in ours and name not in rows:
                raise (NotFoundError if name else InputError)(await self._why_missing(world, name))
        ids = {name: name if name and name in rows else ours[name] for name in names}
        return {id: None if name in ours else rows[id] for name, id in ids.items()}

    def actor_of(self, row: StoredCharacter) -> LoadedCharacter:
        """Raises if its card cannot be used. A personality follows the pool's wording of today."""
        return self.catalog.cast(row.id, self._card(row))

    def _card(self, row: StoredCharacter) -> Card:
        manner = self.catalog.personalities.texts.get(row.personality or "", row.manner)
        return self._unpack(replace(row, manner=manner))

    def _names(self, id: str, row: StoredCharacter | None) -> tuple[str, ...]:
        if row is None:
            return self.catalog.names(self.catalog.resolve(id))
        return self._card(row)[0].names if row.card else (row.name,)

    async def _why_missing(self, world: str, name: str | None) -> str:
        ids = [row.id for row in await self._database.read(made.listed, storable(world))]
        if not ids:
            return self.catalog.why_missing(name)
        if not name:
            return "Say which character."
        hint = did_you_mean(name, [*self.catalog.files(), *ids])
        return f"There is no character '{name}' in the project, or made in the world '{world}'.{hint}"
