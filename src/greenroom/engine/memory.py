"""`engine.memory`."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import TypeVar

from greenroom import arguments
from greenroom.arguments import DEFAULT, PlayerLike
from greenroom.cast.catalog import Roster
from greenroom.errors import InputError, NotFoundError
from greenroom.memory.recall import Recall, store
from greenroom.memory.writings import journal, notepad
from greenroom.memory.writings.export import as_markdown
from greenroom.storage.database import Database, Transaction
from greenroom.timeline import conversations, scopes
from greenroom.timeline.rewinding import Timeline
from greenroom.types import AddedMemory, JournalEntry, Notepad
from greenroom.worlds import forgetting

T = TypeVar("T")


class Memories:
    """An admin's view: it spans every scope of a world. `engine.recall` is the character's own."""

    def __init__(self, database: Database, roster: Roster, timeline: Timeline, recall: Recall) -> None:
        self._database, self._roster, self._timeline, self._recall = database, roster, timeline, recall

    @property
    def problem(self) -> str | None:
        """Why recall is poorer than the settings ask for, if it is."""
        return self._recall.problem

    async def add(
        self,
        text: str,
        *,
        character: str | None = None,
        player: PlayerLike | None = None,
        circle: str | None = None,
        world: str = DEFAULT,
        at: datetime | str | None = None,
    ) -> str:
        """Gives the character a memory that no rewind takes away, and returns its id.

        With a `player` it is known only in private with them; otherwise in the whole circle.
        """
        name, text = arguments.identifier("world", world), arguments.text(text)
        character_id = await self._roster.resolve(name, character)
        if not text.strip():
            raise InputError("A memory needs some text.")
        if player is not None and circle:
            raise InputError("A memory belongs to a player's private talks or to a circle, not both.")
        whose = None if player is None else arguments.player(player).id
        scope = scopes.private_scope(whose) if whose else scopes.circle_scope(arguments.optional_circle(circle))
        when = arguments.moment(at) or datetime.now(UTC).isoformat(timespec="seconds")

        def write(transaction: Transaction) -> int:
            key = conversations.open_world(transaction, name)
            return self._recall.add(transaction, key, character_id, scope, text, kind="note", at=when, player=whose)

        return str(await self._database.write(write))

    async def delete(self, id: str, *, world: str = DEFAULT) -> None:
        """Deletes an added memory. A message is deleted with `engine.delete`."""
        if id not in (note.id for note in await self.added(world=world)):
            raise NotFoundError(f"The world '{world}' has no added memory '{id}'.")

        def write(transaction: Transaction) -> None:
            store.remove(transaction, conversations.open_world(transaction, world), int(id))

        await self._database.write(write)

    remove = delete

    async def added(
        self, *, character: str | None = None, player: PlayerLike | None = None, world: str = DEFAULT
    ) -> list[AddedMemory]:
        found = await self._read(world, partial(store.added, kind="note"))
        return [
            AddedMemory(str(each.key), each.character, each.scope, each.player, each.text, each.at)
            for each in found
            if _matches(each.character, each.player, character, player)
        ]

    async def notepads(
        self, *, character: str | None = None, player: PlayerLike | None = None, world: str = DEFAULT
    ) -> list[Notepad]:
        found = await self._read(world, notepad.listed)
        return [each for each in found if _matches(each.character, each.player, character, player)]

    async def journal(
        self, *, character: str | None = None, player: PlayerLike | None = None, world: str = DEFAULT
    ) -> list[JournalEntry]:
        """The live entries, oldest first. With a `player`, only those about private talks with them."""
        found = await self._read(world, journal.listed)
        return [
            each
            for each in found
            if _matches(each.character, scopes.circle_and_player(each.scope)[1], character, player)
        ]

    async def export(
        self, *, character: str | None = None, player: PlayerLike | None = None, world: str = DEFAULT
    ) -> str:
        """The journal, the notepads and the added memories, as Markdown."""
        return as_markdown(
            await self.journal(character=character, player=player, world=world),
            await self.notepads(character=character, player=player, world=world),
            await self.added(character=character, player=player, world=world),
        )

    async def forget(self, player: PlayerLike, *, world: str = DEFAULT) -> int:
        """Erases the player's words, the replies to them and all that came of either, from the saves too.

        Returns how many messages.
        """
        id = arguments.player(player).id
        count = await self._database.write(forgetting.forget_player, self._timeline, world, id)
        self._recall.drop_caches()
        await self._database.purge()
        if count is None:
            raise NotFoundError(
                f"The world '{world}' holds nothing of a player with the id '{id}'. Letter case counts."
            )
        return count

    async def _read(self, world: str, read: Callable[[Transaction, int], list[T]]) -> list[T]:
        def work(transaction: Transaction) -> list[T]:
            key = conversations.find_world(transaction, world)
            return read(transaction, key) if key else []

        return await self._database.read(work)


def _matches(its_character: str, its_player: str | None, character: str | None, player: PlayerLike | None) -> bool:
    return (character is None or its_character.lower() == character.lower()) and (
        player is None or its_player == arguments.player(player).id
    )
