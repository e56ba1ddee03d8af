"""Stores scenario state. A snapshot holds all of it, dice included, and the newest live one counts."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import sqlalchemy as sa

from greenroom.project.settings.scenario import ScenarioSettings
from greenroom.scenario.tables import scenario_snapshots as table
from greenroom.storage.database import Transaction
from greenroom.timeline import messages, records
from greenroom.timeline.conversations import Conversation
from greenroom.timeline.records import Series
from greenroom.timeline.tables import records as record_rows
from greenroom.types import Action, JsonObject

_EDITS_CARRIED = 100


@dataclass(frozen=True)
class Track:
    """What one character carries from turn to turn besides the state. `wait` counts turns to sit out."""

    cooldowns: JsonObject = field(default_factory=dict)
    seed: str = ""
    rolled: int = 0
    turn: int = 0
    wait: int = 0


@dataclass(frozen=True)
class Edit:
    """A change made by hand, kept as a change so that it can be made again before a regenerated reply."""

    character: str
    values: JsonObject = field(default_factory=dict)
    remove: Sequence[str] = ()
    clear: bool = False
    next_run: int | None = None


@dataclass(frozen=True)
class Outcome:
    """What the tree gave for one message, and what that depended on. `account` is for traces and rehearsals."""

    fingerprint: str
    window: list[int]
    vars: dict[str, float] = field(default_factory=dict)
    scenarios: list[str] = field(default_factory=list)
    block: str = ""
    actions: list[Action] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    account: JsonObject = field(default_factory=dict)


@dataclass(frozen=True)
class Snapshot:
    """`since` is the position of the first run for the same message: a later run starts from what came before it."""

    state: JsonObject = field(default_factory=dict)
    tracks: dict[str, Track] = field(default_factory=dict)
    edits: Sequence[Edit] = ()
    outcome: Outcome | None = None
    since: int | None = None

    def track(self, character: str) -> Track:
        return self.tracks.get(character, Track())

    def edited(self, *edits: Edit) -> "Snapshot":
        state, tracks = self.state, dict(self.tracks)
        for edit in edits:
            track = tracks.get(edit.character, Track())
            if edit.clear:
                state, track = {}, replace(track, cooldowns={}, wait=0)
            state = {key: value for key, value in state.items() if key not in edit.remove} | edit.values
            tracks[edit.character] = track if edit.next_run is None else replace(track, wait=edit.next_run - 1)
        return Snapshot(state, tracks, edits)


@dataclass(frozen=True)
class Stored:
    key: int
    position: int
    character: str
    message: int | None
    snapshot: Snapshot


def series(conversation: Conversation, character: str, player: str, settings: ScenarioSettings) -> Series:
    if settings.state == "world":
        return quest_series(conversation.world, player)
    whose = None if settings.state == "shared" else player
    return Series.of(conversation.world, "scenario", conversation.key, character, player=whose)


def quest_series(world: int, player: str) -> Series:
    return Series.of(world, "scenario", player=player)


def newest(transaction: Transaction, series: Series, before: int | None = None) -> Stored | None:
    row = series.newest(transaction, table, before)
    return _stored(row) if row else None


def current(transaction: Transaction, series: Series) -> Snapshot:
    stored = newest(transaction, series)
    return stored.snapshot if stored else Snapshot()


def run_for(transaction: Transaction, series: Series, character: str, message: int) -> Stored | None:
    """The live snapshot of the character's run for this message."""
    # Found by message first: a new message has none, and a search by series would read all of it to learn that.
    made = sa.select(table.c.key).where(
        table.c.world == series.world, table.c.message == message, table.c.character == character
    )
    keys = list(transaction.execute(made).scalars())
    if not keys:
        return None
    select = series.select(table).where(record_rows.c.key.in_(keys), record_rows.c.position >= message)
    row = transaction.execute(select.limit(1)).first()
    return _stored(row) if row else None


def edits_after(transaction: Transaction, series: Series, position: int) -> list[Edit]:
    """The edits since then, unless the tree has run again and so already built on them."""
    later = series.select(table).where(record_rows.c.position > position).limit(_EDITS_CARRIED)
    found = [_stored(row) for row in transaction.execute(later)]
    if any(stored.message is not None for stored in found):
        return []
    return [edit for stored in reversed(found) for edit in stored.snapshot.edits]


def all_runs(transaction: Transaction, series: Series, character: str) -> dict[int, Snapshot]:
    """The character's live runs, by message."""
    found = map(_stored, transaction.execute(series.select(table, newest_first=False)))
    return {stored.message: stored.snapshot for stored in found if stored.message and stored.character == character}


def add(
    transaction: Transaction,
    series: Series,
    character: str,
    message: int | None,
    snapshot: Snapshot,
    made_from: Collection[int],
    position: int | None = None,
) -> None:
    values = {"character": character, "message": message, "snapshot": asdict(snapshot)}
    records.add(transaction, series, table, values, made_from, position)


def add_edit(transaction: Transaction, conversation: Conversation, series: Series, edit: Edit) -> Snapshot:
    """An edit belongs to the head, and is rewound with it."""
    head = messages.newest(transaction, conversation)
    snapshot = current(transaction, series).edited(edit)
    add(transaction, series, edit.character, None, snapshot, [head.revision] if head else [])
    return snapshot


def _stored(row: sa.Row[*tuple[Any, ...]]) -> Stored:
    data = row.snapshot
    snapshot = Snapshot(
        data["state"],
        {character: Track(**track) for character, track in data["tracks"].items()},
        [Edit(**edit) for edit in data["edits"]],
        Outcome(**data["outcome"]) if data["outcome"] else None,
        data["since"],
    )
    return Stored(row.key, row.position, row.character, row.message, snapshot)
