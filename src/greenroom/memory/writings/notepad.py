"""A character's notes on one player in one scope. Each version builds on the one before, and dies with it."""

import re
from dataclasses import dataclass
from typing import Final

import sqlalchemy as sa

from greenroom.memory.writings.tables import notepads
from greenroom.memory.writings.writer import MENDING_DELAY, NoteWriter, caller_for
from greenroom.models.forms import Form, text
from greenroom.storage import jobs
from greenroom.storage.database import Database, Transaction
from greenroom.storage.jobs import Job
from greenroom.storage.schema import given
from greenroom.storage.worker import Store
from greenroom.timeline import messages, records
from greenroom.timeline.messages import StoredMessage
from greenroom.timeline.records import Series
from greenroom.timeline.rewinding import Feature
from greenroom.timeline.scopes import Viewpoint
from greenroom.timeline.syncing import JOURNALED
from greenroom.timeline.tables import messages as message_rows
from greenroom.timeline.tables import revisions
from greenroom.types import Notepad

KIND: Final = "notepad"
# Half a notepad would lose the other half. Without a schema, a model's notes come as a bare list.
_FORM = Form({"notepad": text(1000)}, needs=("notepad",), whole=True, bare=r"(?:^|\n)(?:[-*•]|\d+\.) +\w")
_NOTHING_NEW = re.compile(
    r"\W*(?:nothing|none|no (?:changes?|updates?|notes|new)|unchanged|n/a)(?: \w+){0,3}\W*", re.IGNORECASE
)
_MOST_AT_ONCE = 200
_UNREAD = (
    messages.SELECT.where(given(*message_rows.c["world", "player", "character", "scope"]))
    .where(message_rows.c.revision > sa.bindparam("after"), message_rows.c.kind == "player")
    .where(revisions.c.live == sa.true(), JOURNALED)
    .order_by(message_rows.c.revision)
    .limit(sa.bindparam("most"))
)
# An action's outcome is the character's doing, not the player's.
_DEEDS = messages.EVENTS_SEEN.where(
    given(message_rows.c.player), message_rows.c.speaker_id == message_rows.c.player
).where(message_rows.c.revision > sa.bindparam("after"), JOURNALED)


@dataclass(frozen=True)
class _Backlog:
    """The newest live version, and the player's messages and deeds that it has not taken in."""

    base: int | None
    text: str
    unread: list[StoredMessage]


@dataclass(frozen=True)
class Notepads:
    """A version's position is the last revision that it read, so whatever is above the newest one is unread."""

    database: Database
    writer: NoteWriter
    every: int

    @property
    def feature(self) -> Feature:
        return Feature(KIND, on_answered=self.count, on_change=self.watch, on_edit=self.mend, job=self.rewrite)

    def count(self, transaction: Transaction, world: int, character: str, message: StoredMessage) -> None:
        """Calls for a rewrite if this answered message makes one due."""
        self.watch(transaction, _series(world, character, message.scope, message.player), message.key)

    def watch(self, transaction: Transaction, series: Series, position: int) -> None:
        """A rewind in one conversation can end versions that also held what was said in others."""
        if self.every and len(_backlog(transaction, series, self.every).unread) >= self.every:
            self._call_for(transaction, series)

    def mend(self, transaction: Transaction, series: Series, position: int) -> None:
        self._call_for(transaction, series, MENDING_DELAY)

    async def rewrite(self, job: Job) -> Store | None:
        character, scope, player = job.payload["character"], job.payload["scope"], job.payload["player"]
        series = _series(job.world, character, scope, player)
        backlog = await self.database.read(_backlog, series, _MOST_AT_ONCE)
        if not backlog.unread:
            return None
        caller = await self.database.read(caller_for, job.world, character, scope, player)
        name = backlog.unread[-1].speaker
        form, read = await self.writer.write(
            KIND, KIND, _FORM, caller, name, backlog.unread, notepad=backlog.text or "(none)"
        )
        made_from = [message.revision for message in read]

        def store(transaction: Transaction) -> None:
            # What it read may have been taken back meanwhile, or moved to another scope.
            now = _backlog(transaction, series, len(read))
            fresh = now.base == backlog.base and [message.revision for message in now.unread] == made_from
            if fresh:
                notes = backlog.text if _NOTHING_NEW.fullmatch(form["notepad"]) else form["notepad"]
                version = {"text": notes, "at": read[-1].at}
                records.add(transaction, series, notepads, version, made_from, max(made_from), backlog.base)
            left = len(_backlog(transaction, series, self.every).unread)
            if left >= self.every or not fresh or len(read) < len(backlog.unread):
                self._call_for(transaction, series)

        return store

    def _call_for(self, transaction: Transaction, series: Series, delay: float = 0) -> None:
        if self.every:
            character, scope = series.parts
            payload = {"character": character, "scope": scope, "player": series.player}
            jobs.enqueue(transaction, series.world, KIND, payload, series.subject, delay)


def _series(world: int, character: str, scope: str, player: str) -> Series:
    return Series.of(world, KIND, character, scope, player=player)


def _backlog(transaction: Transaction, series: Series, most: int) -> _Backlog:
    newest, (character, scope) = series.newest(transaction, notepads), series.parts
    whose = {"of_world": series.world, "of_player": series.player, "of_character": character, "of_scope": scope}
    whose |= {"after": newest.position if newest else 0, "most": most}
    rows = (row for select in (_UNREAD, _DEEDS) for row in transaction.execute(select, whose))
    found = sorted((StoredMessage(*row) for row in rows), key=lambda message: message.revision)[:most]
    return _Backlog(newest.key if newest else None, newest.text if newest else "", found)


def known(transaction: Transaction, viewpoint: Viewpoint, player: str, before: int | None) -> dict[int, str]:
    """The notes on this player that may be used here, by key."""
    series = (_series(viewpoint.world, viewpoint.character, scope, player) for scope in viewpoint.scopes)
    return {row.key: row.text for each in series if (row := each.newest(transaction, notepads, before))}


def listed(transaction: Transaction, world: int) -> list[Notepad]:
    newest = ((series, series.newest(transaction, notepads)) for series in records.all_series(transaction, world, KIND))
    return [
        Notepad(series.parts[0], series.player or "", series.parts[1], row.text, row.at)
        for series, row in newest
        if row and row.text
    ]
