"""A character's journal in one scope: an entry for each stretch of its exchanges and events, and a reflection on it."""

from dataclasses import dataclass
from typing import Final

import sqlalchemy as sa

from greenroom.errors import BudgetError, ModelError
from greenroom.memory.recall import Recall
from greenroom.memory.writings.tables import journal_entries as entries
from greenroom.memory.writings.writer import MENDING_DELAY, NoteWriter, caller_for
from greenroom.models.forms import THOUGHT, Form, text
from greenroom.storage import jobs
from greenroom.storage.database import Database, Transaction
from greenroom.storage.jobs import Job
from greenroom.storage.schema import given
from greenroom.storage.worker import Store
from greenroom.timeline import messages, records, scopes
from greenroom.timeline.messages import StoredMessage
from greenroom.timeline.records import Series
from greenroom.timeline.rewinding import Feature, drop_retellings
from greenroom.timeline.syncing import JOURNALED
from greenroom.timeline.tables import messages as message_rows
from greenroom.timeline.tables import records as record_rows
from greenroom.timeline.tables import revisions
from greenroom.types import JournalEntry

KIND: Final = "journal"
_FORM = Form({"title": text(80), "entry": text(1400)}, needs=("entry",), bare=r"(?:\w+\W+){20}")
_EXCHANGES = (
    messages.SELECT.where(given(*message_rows.c["world", "scope", "character"]))
    .where(revisions.c.live == sa.true(), JOURNALED, messages.SPOKEN)
    .order_by(message_rows.c.key)
    .limit(sa.bindparam("most"))
)
_SINCE = _EXCHANGES.where(message_rows.c.key > sa.bindparam("after"))
# Those that it remarked on are among its exchanges already.
_EVENTS = messages.EVENTS_SEEN.where(
    JOURNALED,
    message_rows.c.key > sa.bindparam("after"),
    message_rows.c.character.is_distinct_from(sa.bindparam("of_character")),
)
_COUNT_SINCE = sa.select(sa.func.count()).select_from(
    sa.union_all(
        *(sa.select(each.with_only_columns(message_rows.c.key).subquery()) for each in (_SINCE, _EVENTS))
    ).subquery()
)


@dataclass(frozen=True)
class Journal:
    """An entry's position is the key of the last message in it."""

    database: Database
    writer: NoteWriter
    recall: Recall
    every: int

    @property
    def feature(self) -> Feature:
        return Feature(KIND, on_answered=self.count, on_change=self.watch, on_edit=self.mend, job=self.write)

    def count(self, transaction: Transaction, world: int, character: str, message: StoredMessage) -> None:
        """Calls for an entry if this answered message makes one due."""
        self._call_if_due(transaction, _series(world, character, message.scope))

    def watch(self, transaction: Transaction, series: Series, position: int) -> None:
        """A rewind in one conversation can end an entry that also told of others, with later entries standing.

        Those others are then told again. If the entry comes back, the retelling has to go.
        """
        if drop_retellings(transaction, series):
            self.mend(transaction, series, position)
        newest = series.newest(transaction, entries)
        if newest and newest.position > position:
            self._call_for(transaction, series, newest.position, MENDING_DELAY)

    def mend(self, transaction: Transaction, series: Series, position: int) -> None:
        furthest = sa.select(sa.func.max(record_rows.c.position)).where(series.rows)
        self._call_for(transaction, series, transaction.execute(furthest).scalar(), MENDING_DELAY)

    async def write(self, job: Job) -> Store | None:
        """With `through`, it fills the gaps up to that message; without, it writes the next entry."""
        character, scope, through = job.payload["character"], job.payload["scope"], job.payload["through"]
        series = _series(job.world, character, scope)
        untold = await self.database.read(self._untold, series, through)
        if not untold or (through is None and len(untold) < self.every):
            return None
        caller = await self.database.read(caller_for, job.world, character, scope)
        user = next((message.speaker for message in untold if message.kind == "player"), "someone")
        form, told = await self.writer.write(KIND, KIND, _FORM, caller, user, untold)
        try:
            reflection, _ = await self.writer.write(
                KIND, "journal_reflection", THOUGHT, caller, user, entry=form["entry"]
            )
        except ModelError as error:
            # The second time, the entry is worth more than the reflection that keeps it waiting.
            if not job.failures or isinstance(error, BudgetError):
                raise
            reflection = THOUGHT.filled({})
        made_from = [message.revision for message in told]

        def store(transaction: Transaction) -> None:
            if self._untold(transaction, series, through)[: len(told)] == told:
                at = told[-1].at
                entry = {
                    "title": " ".join(form["title"].split()),
                    "text": form["entry"],
                    "reflection": reflection,
                    "at": at,
                }
                key = records.add(transaction, series, entries, entry, made_from, told[-1].key)
                passages = f"{form['entry']}\n\n{reflection['inner_thought']}"
                self.recall.add(
                    transaction,
                    job.world,
                    character,
                    scope,
                    passages,
                    kind="journal",
                    at=at,
                    made_from=made_from,
                    base=key,
                )
            # What did not fit the model, or changed meanwhile, is still owed.
            owed = through or untold[-1].key
            if self._untold(transaction, series, through, until=owed):
                self._call_for(transaction, series, owed)
            else:
                self._call_if_due(transaction, series)

        return store

    def _call_if_due(self, transaction: Transaction, series: Series) -> None:
        if (
            self.every
            and transaction.execute(_COUNT_SINCE, self._bounds(transaction, series)).scalar_one() >= self.every
        ):
            self._call_for(transaction, series, None)

    def _call_for(self, transaction: Transaction, series: Series, through: int | None, delay: float = 0) -> None:
        if self.every:
            character, scope = series.parts
            payload = {"character": character, "scope": scope, "through": through, "player": series.player}
            jobs.enqueue(transaction, series.world, KIND, payload, f"{series.subject} {through}", delay)

    def _untold(
        self, transaction: Transaction, series: Series, through: int | None, until: int | None = None
    ) -> list[StoredMessage]:
        untold, bounds = [_SINCE, _EVENTS], self._bounds(transaction, series)
        if through is not None:
            gaps = message_rows.c.key <= through, ~series.cites(message_rows.c.revision)
            untold, bounds = [each.where(*gaps) for each in untold], bounds | {"after": 0}
        rows = (row for select in untold for row in transaction.execute(select, bounds))
        found = sorted((StoredMessage(*row) for row in rows), key=lambda message: message.key)[: self.every]
        return [message for message in found if until is None or message.key <= until]

    def _bounds(self, transaction: Transaction, series: Series) -> dict[str, object]:
        newest, (character, scope) = series.newest(transaction, entries), series.parts
        whose = {"of_world": series.world, "of_scope": scope, "of_character": character}
        return {**whose, "after": newest.position if newest else 0, "most": self.every}


def _series(world: int, character: str, scope: str) -> Series:
    return Series.of(world, KIND, character, scope, player=scopes.circle_and_player(scope)[1])


def listed(transaction: Transaction, world: int) -> list[JournalEntry]:
    found = [
        (row.position, JournalEntry(series.parts[0], series.parts[1], row.title, row.text, row.reflection, row.at))
        for series in records.all_series(transaction, world, KIND)
        for row in transaction.execute(series.select(entries))
    ]
    return [entry for _, entry in sorted(found, key=lambda each: each[0])]
