"""`engine.memory`."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import TypeVar

from greenroom import arguments
from greenroom.arguments import DEFAULT, PlayerLike
from greenroom.challenge import store as challenge_store
from greenroom.errors import InputError, NotFoundError
from greenroom.memory.writings.export import as_markdown
from greenroom.parts import Parts
from greenroom.scenario import stories
from greenroom.storage.database import Transaction
from greenroom.timeline import conversations, forgetting, scopes
from greenroom.timeline.redaction import redact
from greenroom.types import AddedMemory, JournalEntry, Notepad
from greenroom.worlds import saves

T = TypeVar("T")


class Memories:
    """An admin's view: it spans every scope of a world. `engine.recall` is the character's own."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    @property
    def problem(self) -> str | None:
        """Why recall is poorer than the settings ask for, if it is."""
        return self._parts.recall.problem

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
        parts, name, text = self._parts, arguments.identifier("world", world), arguments.text(text)
        character_id = await parts.roster.resolve(name, character)
        if not text.strip():
            raise InputError("A memory needs some text.")
        if player is not None and circle:
            raise InputError("A memory belongs to a player's private talks or to a circle, not both.")
        whose = None if player is None else arguments.player(player).id
        scope = scopes.private_scope(whose) if whose else scopes.circle_scope(arguments.optional_circle(circle))
        when = arguments.moment(at) or datetime.now(UTC).isoformat(timespec="seconds")

        def write(transaction: Transaction) -> int:
            key = conversations.open_world(transaction, name)
            return parts.recall.add(transaction, key, character_id, scope, text, kind="note", at=when, player=whose)

        id = str(await parts.database.write(write))
        parts.worker.wake()
        return id

    async def delete(self, id: str, *, world: str = DEFAULT) -> None:
        """Deletes an added memory. A message is deleted with `engine.delete`."""
        if id not in (note.id for note in await self.added(world=world)):
            raise NotFoundError(f"The world '{world}' has no added memory '{id}'.")

        def write(transaction: Transaction) -> None:
            self._parts.recall.remove(transaction, conversations.open_world(transaction, world), int(id))

        await self._parts.database.write(write)

    remove = delete

    async def added(
        self, *, character: str | None = None, player: PlayerLike | None = None, world: str = DEFAULT
    ) -> list[AddedMemory]:
        found = await self._read(world, partial(self._parts.recall.added, kind="note"))
        return [
            AddedMemory(str(each.key), each.character, each.scope, each.player, each.text, each.at)
            for each in found
            if _matches(each.character, each.player, character, player)
        ]

    async def notepads(
        self, *, character: str | None = None, player: PlayerLike | None = None, world: str = DEFAULT
    ) -> list[Notepad]:
        found = await self._read(world, self._parts.notepads.all)
        return [each for each in found if _matches(each.character, each.player, character, player)]

    async def journal(
        self, *, character: str | None = None, player: PlayerLike | None = None, world: str = DEFAULT
    ) -> list[JournalEntry]:
        """The live entries, oldest first. With a `player`, only those about private talks with them."""
        found = await self._read(world, self._parts.journal.all)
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
        parts, id = self._parts, arguments.player(player).id

        def erase(transaction: Transaction) -> int | None:
            keys = saves.lock_with_copies(transaction, world)
            counts = [count for key in keys if (count := erase_from(transaction, key)) is not None]
            played = challenge_store.forget(transaction, world, id)
            return max(counts, default=0 if played else None)

        def erase_from(transaction: Transaction, key: int) -> int | None:
            notes = [note for note in parts.recall.added(transaction, key, kind="note") if note.player == id]
            if not notes and not forgetting.knows_of(transaction, key, id):
                return None
            for note in notes:
                parts.recall.remove(transaction, key, note.key)
            parts.recall.scrub(transaction)
            stories.forget(transaction, key, id)
            said = forgetting.all_said(transaction, key, id)
            count = forgetting.forget(transaction, parts.timeline, key, id)
            redact(transaction, parts.timeline, key, said, erase=True)
            return count

        count = await parts.database.write(erase)
        parts.recall.drop_caches()
        parts.worker.wake()
        await parts.database.purge()
        if count is None:
            raise NotFoundError(
                f"The world '{world}' holds nothing of a player with the id '{id}'. Letter case counts."
            )
        return count

    async def _read(self, world: str, read: Callable[[Transaction, int], list[T]]) -> list[T]:
        def work(transaction: Transaction) -> list[T]:
            key = conversations.find_world(transaction, world)
            return read(transaction, key) if key else []

        return await self._parts.database.read(work)


def _matches(its_character: str, its_player: str | None, character: str | None, player: PlayerLike | None) -> bool:
    return (character is None or its_character.lower() == character.lower()) and (
        player is None or its_player == arguments.player(player).id
    )
