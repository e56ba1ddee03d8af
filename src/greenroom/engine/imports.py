"""`engine.imports`."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path

from greenroom import arguments
from greenroom.arguments import DEFAULT
from greenroom.authoring.kinds import source_kind
from greenroom.cast.catalog import Roster
from greenroom.errors import InputError
from greenroom.importers.cards import import_card
from greenroom.importers.chat_export import export_chat
from greenroom.importers.chats import import_chats
from greenroom.importers.documents import import_knowledge, import_lorebook
from greenroom.importers.exporting import ExportedFile, export_card
from greenroom.importers.gathering import gather
from greenroom.importers.importing import Importing, ImportReport, Source, SourceKind, imported_chats
from greenroom.importers.ollama_chat.rows import import_tables
from greenroom.importers.ollama_chat.settings import import_conf
from greenroom.importers.sillytavern_settings import import_settings
from greenroom.importers.trees import import_trees
from greenroom.importers.trinity import import_journal
from greenroom.memory.recall import Recall
from greenroom.project.folder import EXAMPLE, Project
from greenroom.scenario import stories
from greenroom.storage.database import Database, Transaction
from greenroom.timeline import conversations, messages
from greenroom.timeline.rewinding import Timeline
from greenroom.types import Player


@dataclass(frozen=True)
class ImportedChat:
    """`characters` are those in it, and `at` is the time of its last message."""

    conversation: str
    player: Player
    characters: list[str]
    at: str


class Imports:
    def __init__(
        self,
        project: Project,
        database: Database,
        roster: Roster,
        recall: Recall,
        timeline: Timeline,
        sync: Callable[..., Awaitable[list[str]]],
    ) -> None:
        self._timeline = timeline
        self._project, self._database, self._roster, self._recall, self._sync = project, database, roster, recall, sync

    async def run(
        self,
        paths: Sequence[str | PathLike[str]] | str | PathLike[str],
        *,
        dry_run: bool = False,
        world: str = DEFAULT,
        character: str | None = None,
        player: str | None = None,
        circle: str | None = None,
    ) -> ImportReport:
        """Brings other tools' files and folders into the project and the world. Nothing of yours is overwritten.

        `character` is who gets the trees, lore, knowledge, chats and journal entries, and `player` who played
        the chats. Journal entries are known in private with `player`, or else in `circle`.
        """
        if self._project.root == EXAMPLE and not dry_run:
            raise InputError("The example project cannot be changed. Make one of your own first: greenroom init DIR")
        if player is not None and circle is not None:
            raise InputError("What is imported belongs to a player's private talks or to a circle, not both.")
        importing = Importing(
            self._project,
            self._database,
            self._roster,
            self._recall,
            self._timeline,
            ImportReport(dry_run),
            partial(self._sync, world=world, private=True, old=True, fresh=True),
            arguments.identifier("world", world),
            character,
            None if player is None else arguments.identifier("player", player),
            None if circle is None else arguments.identifier("circle", circle),
        )
        named = [Path(path) for path in ([paths] if isinstance(paths, str | PathLike) else paths)]
        sources = await asyncio.to_thread(_import_files, importing, named)
        await import_chats(importing, _of_kind(sources, "chat"))
        await import_tables(importing, _of_kind(sources, "dump", "names"))
        await import_journal(importing, _of_kind(sources, "journal"))
        return importing.report

    async def export(
        self, character: str | None = None, *, png: bool = True, packed: bool = False, world: str = DEFAULT
    ) -> ExportedFile:
        """The character as a PNG or JSON card, with its scenario and lore inside. It holds nothing of any player.

        With `packed`, a card that came as CHARX stays one, with its pictures and scripts.
        """
        actor = await self._roster.get(world, character)
        return await asyncio.to_thread(export_card, self._project, actor, png, packed)

    async def chats(self, *, world: str = DEFAULT) -> list[ImportedChat]:
        """The conversations that came from chat files, with the one that changed last at the end."""

        def read(transaction: Transaction) -> list[ImportedChat]:
            key, found = conversations.find_world(transaction, world), {}
            for name in imported_chats(transaction, key) if key else ():
                opened = conversations.find(transaction, world, name)
                if opened and (last := messages.newest(transaction, opened)):
                    player = conversations.find_player(transaction, opened.world, opened.private_player or "")
                    present = messages.present_at(transaction, opened.world, last.key)
                    found[last.key] = ImportedChat(name, player, present, last.at)
            return [found[key] for key in sorted(found)]

        return await self._database.read(read)

    async def export_chat(
        self, *, character: str | None = None, world: str = DEFAULT, conversation: str = DEFAULT
    ) -> ExportedFile:
        """The conversation as a SillyTavern chat file, with its swipes. The character's state becomes its variables."""
        actor = await self._roster.get(world, character)

        def read(transaction: Transaction) -> ExportedFile:
            opened = conversations.require(transaction, world, conversation)
            story = stories.find(transaction, opened, actor.id, opened.private_player or "", actor.settings)
            return export_chat(transaction, opened, stories.newest(transaction, story.series).step.story_state.state)

        return await self._database.read(read)


def _import_files(importing: Importing, paths: list[Path]) -> list[Source]:
    """Characters come first, since the rest refers to them."""
    sources = gather(importing, map(Path.expanduser, paths), source_kind)
    steps = {
        "card": import_card,
        "lorebook": import_lorebook,
        "knowledge": import_knowledge,
        "settings": import_settings,
        "conf": import_conf,
    }
    for kind, step in steps.items():
        for source in sources:
            if source.kind == kind:
                with importing.reading(source):
                    step(importing, source)
    import_trees(importing, _of_kind(sources, "scenario"))
    return sources


def _of_kind(sources: list[Source], *kinds: SourceKind) -> list[Source]:
    return [source for source in sources if source.kind in kinds]
