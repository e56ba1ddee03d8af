"""Imports mod-ollama-chat's tables: who each bot is, what it feels, and what was said."""

import asyncio
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import sqlalchemy as sa

from greenroom.characters import made
from greenroom.characters.made import StoredCharacter
from greenroom.errors import counted
from greenroom.importers.importing import Importing, Marks, Source, Status, digest
from greenroom.importers.ollama_chat.bots import UNASSIGNED, card_of, conversation_of
from greenroom.importers.ollama_chat.realm import Exchange, Realm, read_realm
from greenroom.project.files import fold
from greenroom.relationships.ledger import Ledger
from greenroom.relationships.tables import sentiment_entries as entries
from greenroom.storage.database import Transaction
from greenroom.timeline import conversations
from greenroom.types import Json

_IMPORTED_BEFORE = ": another value was imported before, and stands."


async def import_tables(importing: Importing, sources: Sequence[Source]) -> None:
    """The files are read together, since each may hold one table, and the names may be in any."""
    realm = await asyncio.to_thread(read_realm, importing, sources)
    if realm.source is None:
        return
    with importing.reading(realm.source):
        personalities: dict[tuple[str, ...], Json] = {
            ("personalities", key): value for key, value in realm.templates.items()
        }
        await asyncio.to_thread(importing.carry, realm.source, personalities)
        run = _Run(importing, realm)
        for bot in realm.bots:
            await importing.database.write(run.cast, bot)
        for (bot, player), exchanges in realm.history.items():
            await run.remember(bot, player, exchanges)
        for (status, noun, advice), number in sorted((+run.counts).items()):
            importing.tell(realm.source, status, counted(number, noun) + advice)


@dataclass
class _Run:
    importing: Importing
    realm: Realm
    counts: Counter[tuple[Status, str, str]] = field(default_factory=Counter)
    # The id of each bot that is in the world.
    ids: dict[str, str] = field(default_factory=dict)

    def cast(self, transaction: Transaction, bot: str) -> None:
        """Makes the bot, and gives it its feelings."""
        importing, marks = self.importing, Marks(self.importing.world, f"bot {bot}")
        world = None if importing.report.dry_run else conversations.open_world(transaction, importing.world)
        own = next((id for id in importing.cards if fold(id) == fold(bot)), None)
        if own or made.find(transaction, importing.world, [bot]):
            self.counts["present", "bot", ""] += 1
        elif marks.read(transaction):
            self.counts["skipped", "bot", ": removed here since the last import."] += 1
            return
        else:
            self.counts["added", "bot", ""] += 1
            if world:
                made.put(transaction, world, self._made(bot))
                marks.add(transaction, ["made"])
        self.ids[bot] = own or bot
        for player, value in self.realm.sentiments[bot].items():
            self._feel(transaction, world, self.ids[bot], player, value)

    def _made(self, bot: str) -> StoredCharacter:
        key = self.realm.personalities.get(bot, UNASSIGNED)
        template = self.realm.templates.get(key)
        text = template["text"] if isinstance(template, dict) else template
        return StoredCharacter(bot, bot, key if text else UNASSIGNED, text, json.dumps(card_of(bot)))

    def _feel(self, transaction: Transaction, world: int | None, bot: str, player: str, value: float) -> None:
        """The value is where the relationship starts, so what has happened here already counts on top of it."""
        ledger, name = Ledger(self.importing.project.settings), self.importing.world
        marks, key = Marks(name, f"sentiment {bot}", player), conversations.find_world(transaction, name)
        was_set = sa.exists().where(
            entries.c.world == key,
            entries.c.character == bot,
            entries.c.player == player,
            entries.c.set_to.is_not(None),
        )
        if before := marks.read(transaction):
            same = digest(value) in before
            self.counts["present" if same else "skipped", "sentiment", "" if same else _IMPORTED_BEFORE] += 1
        elif transaction.execute(sa.select(was_set)).scalar():
            self.counts["skipped", "sentiment", ": an admin has set a value here, which is kept."] += 1
        else:
            self.counts["added", "sentiment", ""] += 1
            if world:
                moved = ledger.value(transaction, world, bot, player) - ledger.settings.default
                ledger.set(transaction, world, bot, player, round(min(1.0, max(0.0, value + moved)), 6))
                marks.add(transaction, [digest(value)])

    async def remember(self, bot: str, player: str, exchanges: list[Exchange]) -> None:
        """Goes at the start of their talk. If that has begun, it goes beside it, where recall finds it."""
        if bot not in self.ids:
            return
        importing, id = self.importing, self.ids[bot]
        marks, talk = Marks(importing.world, f"history {id}", player), conversation_of(id, player)
        before, begun = await importing.database.read(
            lambda transaction: ({*marks.read(transaction)}, conversations.find(transaction, importing.world, talk))
        )
        new = {mark: each for each in exchanges if (mark := digest(each.message, each.reply)) not in before}
        self.counts.update(
            {("added", "exchange", ""): len(new), ("present", "exchange", ""): len(exchanges) - len(new)}
        )
        if new and not importing.report.dry_run:
            said = [
                {"kind": kind, "text": text, "at": each.at}
                for each in new.values()
                for kind, text in (("player", each.message), ("character", each.reply))
                if text.strip()
            ]
            conversation = f"{talk}/{digest(*new)}" if begun else talk
            await importing.sync(said, player=player, present=[id], conversation=conversation)
            await importing.database.write(marks.add, new)
