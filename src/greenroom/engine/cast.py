"""`engine.characters` and `engine.cast`."""

import asyncio
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from greenroom import arguments
from greenroom.arguments import DEFAULT
from greenroom.cast.catalog import Roster
from greenroom.characters import made
from greenroom.characters.made import StoredCharacter
from greenroom.errors import ConflictError, InputError, ModelError, NotFoundError
from greenroom.models.protocol import Caller
from greenroom.storage.database import Database, Transaction
from greenroom.timeline.conversations import find_world, open_world
from greenroom.turn.gather import Gatherer
from greenroom.types import Json, Role


@dataclass(frozen=True)
class CharacterInfo:
    """`scenario` is the file that holds its tree, which may be the card. `warnings` are about its files."""

    id: str
    name: str
    file: Path
    scenario: Path | None
    warnings: tuple[str, ...]


class Characters:
    def __init__(self, gatherer: Gatherer) -> None:
        self._gatherer = gatherer

    def ids(self) -> list[str]:
        return list(self._gatherer.roster.catalog.files())

    def get(self, character: str | None = None) -> CharacterInfo:
        """With no id, the project's only character."""
        actor = self._gatherer.roster.catalog.get(character)
        file = Path(actor.character.document.file)
        scenario = actor.tree_file or (file if actor.tree else None)
        return CharacterInfo(actor.id, actor.character.name, file, scenario, actor.doubts)

    def find(self, name: str | None = None) -> str:
        """The id for a character's id or a card's path, which is then added. With no name, the only character's."""
        if name and name not in self.ids() and (Path(name).is_file() or Path(name).stem != name):
            return self.add(name)
        return self._gatherer.roster.catalog.resolve(name)

    def add(self, card: str | PathLike[str]) -> str:
        """Brings in a card from outside the project until the engine closes. Returns its id, the file's stem."""
        return self._gatherer.roster.catalog.add(Path(card).expanduser())

    def use_scenario(self, character: str | None, tree: str | PathLike[str]) -> None:
        """Gives the character this tree in place of its own until the engine closes."""
        catalog = self._gatherer.roster.catalog
        catalog.set_scenario(catalog.resolve(character), Path(tree).expanduser())

    async def prepare(self, character: str | None = None) -> list[str]:
        """Loads the character's models and indexes the knowledge now, which its first turn would otherwise wait for.

        Raises if there can be no replies. Returns a warning for each other model that could not be loaded.
        """
        actor, warnings = self._gatherer.roster.catalog.get(character), list[str]()
        needed: dict[Role, bool] = {
            "reply": True,
            "judge": actor.tree is not None,
            "sentiment": self._gatherer.project.settings.sentiment.enabled,
        }
        needed |= dict.fromkeys(("thought", "theory", "reflect"), actor.settings.mind == "deep")
        for role in filter(needed.get, needed):
            try:
                await self._gatherer.models.prepare([role], Caller(actor.id))
            except ModelError as error:
                if role == "reply" and not actor.settings.fallback_line:
                    raise
                warnings.append(str(error))
        if self._gatherer.project.settings.recall.enabled:
            await self._gatherer.recall.embeddings.prepare()
        await self._gatherer.knowledge.refresh()
        return list(dict.fromkeys(warnings))


@dataclass(frozen=True)
class CastMember:
    """`personality` is a name from the pool, or text. `made` is false for a character with a file in the project."""

    id: str
    name: str
    personality: str
    made: bool
    warnings: tuple[str, ...] = ()


class Cast:
    """Everyone who can appear in a world. Those who are made there are stored, saved and walled in with it."""

    def __init__(self, database: Database, roster: Roster) -> None:
        self._database, self._roster = database, roster

    def personalities(self) -> dict[str, str]:
        """The pool, by name."""
        return dict(self._roster.catalog.personalities.texts)

    async def put(
        self,
        id: str,
        *,
        name: str | None = None,
        personality: str | None = None,
        card: Mapping[str, Json] | None = None,
        world: str = DEFAULT,
    ) -> CastMember:
        """Makes a character, or changes what is given. With no personality and no card, it draws one and keeps it."""
        pool = self._roster.catalog.personalities
        arguments.identifier("world", world)
        if ours := self._roster.catalog.find([arguments.identifier("id", id)]):
            raise ConflictError(f"'{ours[id]}' has a file in the project. Edit that, or choose another id.")
        changes: dict[str, Any] = {} if name is None else {"name": arguments.name("name", name)}
        if personality is not None:
            given = arguments.text(personality, "personality").strip()
            given = pool.find(given) or given
            changes |= {"personality": given, "manner": pool.texts.get(given, given)}
        if card is not None:
            changes["card"] = json.dumps(arguments.json_object("card", card), ensure_ascii=False, indent=1)
            # A card that cannot be used is refused before it replaces one that can.
            actor = await asyncio.to_thread(self._roster.actor_of, StoredCharacter(id, "", card=changes["card"]))
            changes.setdefault("name", actor.character.name)
            if personality is None and actor.character.personality:
                # Or one that was drawn before the card came would hide the card's own.
                changes |= {"personality": None, "manner": None}

        def store(transaction: Transaction) -> StoredCharacter:
            key = open_world(transaction, world)
            before = made.find(transaction, world, [id]).get(id)
            row = replace(before or StoredCharacter(id, arguments.name("id", id)), **changes)
            if not row.personality and not row.card:
                drawn = pool.draw()
                row = replace(row, personality=drawn, manner=pool.texts[drawn])
            if row != before:
                made.put(transaction, key, row)
            return row

        return self._of_row(await self._database.write(store))

    async def get(self, id: str, *, world: str = DEFAULT) -> CastMember:
        ((id, row),) = (await self._roster.find(world, [id])).items()
        return self._of_row(row) if row else self._of_file(id)

    async def all(self, *, world: str = DEFAULT) -> list[CastMember]:
        """The project's characters, then the world's own. A file takes the place of a made character with its id."""
        catalog, rows = self._roster.catalog, await self._database.read(made.listed, world)
        hidden = catalog.find([row.id for row in rows])
        own = [CastMember(row.id, row.name, row.personality or "", True) for row in rows if row.id not in hidden]
        spelt = {file_id: made_id for made_id, file_id in hidden.items() if made_id}
        return [*(self._of_file(spelt.get(id, id)) for id in catalog.files()), *own]

    async def delete(self, id: str, *, world: str = DEFAULT) -> None:
        """Its memories and relationships stay, and return with a character of the same id."""
        arguments.identifier("world", world)
        arguments.identifier("id", id)

        def remove(transaction: Transaction) -> bool:
            return bool(find_world(transaction, world)) and made.remove(transaction, open_world(transaction, world), id)

        if not await self._database.write(remove):
            raise NotFoundError(f"No character '{id}' was made in the world '{world}'.")

    remove = delete

    def _of_row(self, row: StoredCharacter) -> CastMember:
        actor = self._roster.actor_of(row)
        return CastMember(row.id, row.name, row.personality or "", True, actor.warnings + actor.doubts)

    def _of_file(self, id: str) -> CastMember:
        try:
            actor = self._roster.catalog.get(id)
        except InputError as error:
            # One broken file does not hide everyone else.
            return CastMember(id, id, "", False, (str(error),))
        return CastMember(id, actor.character.name, actor.character.personality, False, actor.warnings + actor.doubts)
