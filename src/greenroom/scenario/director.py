"""Decides whether a character's tree runs for a message, from which state, and what is kept of it."""

import hashlib
import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import asdict, dataclass, replace

from greenroom.project.settings.scenario import ScenarioSettings
from greenroom.scenario import interpreter, snapshots
from greenroom.scenario.interpreter import Position, Scene
from greenroom.scenario.snapshots import Edit, Outcome, Snapshot, Stored, Track
from greenroom.scenario.tree import Tree
from greenroom.storage.database import Transaction
from greenroom.timeline import records
from greenroom.timeline.messages import StoredMessage
from greenroom.timeline.records import Series
from greenroom.types import Answer, JsonObject, Question

# The settings that change what a run gives. Depth and role only move the block.
_SHAPING = {"preamble", "vars_heading", "scenarios_heading", "frequency", "query_length", "cache_confidence"}


@dataclass(frozen=True)
class Plan:
    """Where a turn's scenario starts. `earlier` is the run that an earlier reply to the same message had."""

    start: Snapshot
    start_key: int | None = None
    earlier: Stored | None = None
    reuse: bool = False
    since: int | None = None
    position: int | None = None


@dataclass(frozen=True)
class Director:
    """One character's scenario, for one message."""

    tree: Tree | None
    settings: ScenarioSettings
    series: Series
    character: str
    message: StoredMessage
    seed: str

    def plan(self, transaction: Transaction, replaced: StoredMessage | None) -> Plan:
        earlier = snapshots.run_for(transaction, self.series, self.character, self.message.key)
        mark = earlier.position if earlier else replaced.key if replaced else None
        edits = snapshots.edits_after(transaction, self.series, mark) if mark else []
        if earlier and not edits and self._still_holds(transaction, earlier.snapshot.outcome):
            return Plan(earlier.snapshot, earlier=earlier, reuse=True, position=earlier.position)
        since = earlier.snapshot.since if earlier else mark
        before = snapshots.newest(transaction, self.series, since)
        start = (before.snapshot if before else Snapshot()).edited(*(earlier.snapshot.edits if earlier else ()), *edits)
        # Keeping the earlier position leaves the runs for later messages standing.
        return Plan(start, before.key if before else None, earlier, since=since, position=None if edits else mark)

    async def run(
        self,
        plan: Plan,
        scene: Scene,
        window: Sequence[StoredMessage],
        ask: Callable[[Sequence[Question]], Awaitable[Sequence[Answer]]],
        lookahead: int,
    ) -> Snapshot:
        if plan.reuse or self.tree is None:
            return plan.start
        start, track = plan.start, plan.start.track(self.character)
        track = replace(track, seed=track.seed or self.seed, turn=track.turn + 1)
        wait = min(track.wait, self.settings.frequency - 1)
        if wait:
            outcome = Outcome(self._fingerprint(), [], account={"skipped": wait})
            return Snapshot(
                start.state, {**start.tracks, self.character: replace(track, wait=wait - 1)}, start.edits, outcome
            )
        position = Position(start.state, track.cooldowns, track.seed, track.rolled, track.turn)
        run = await interpreter.run(self.tree, position, scene, self.settings, ask, lookahead)
        account = {
            "turn": track.turn,
            "state_before": start.state,
            "now": scene.now,
            "sentiment": scene.sentiment,
            "asked": list(run.asked),
            "answers": {question: asdict(answer) for question, answer in run.answers.items()},
            "rolls": list(run.rolls),
            "path": run.path,
        }
        outcome = Outcome(
            self._fingerprint(),
            [message.revision for message in window],
            dict(run.vars),
            list(run.scenarios),
            run.block,
            list(run.actions),
            list(run.warnings),
            account,
        )
        after = run.position
        track = Track(after.cooldowns, after.seed, after.rolled, after.turn, self.settings.frequency - 1)
        return Snapshot(after.state, {**start.tracks, self.character: track}, start.edits, outcome)

    def keep(self, transaction: Transaction, plan: Plan, snapshot: Snapshot, reply: StoredMessage) -> None:
        """Stores the run, once the reply is in place."""
        if self.tree is None:
            return
        if plan.reuse and plan.earlier and records.is_live(transaction, self.series.world, plan.earlier.key):
            return
        if plan.since is None and not plan.reuse:
            snapshot = self._on_top_of_newest(transaction, plan, snapshot)
        position = plan.position or transaction.new_key()
        snapshot = replace(snapshot, since=snapshot.since or plan.since or position)
        # A second run belongs to its own reply as well, so going back to the first reply brings the first back.
        made_from = [self.message.revision, *([reply.revision] if plan.earlier else [])]
        snapshots.add(transaction, self.series, self.character, self.message.key, snapshot, made_from, position)

    def _on_top_of_newest(self, transaction: Transaction, plan: Plan, snapshot: Snapshot) -> Snapshot:
        """An edit, or another character's run on the same quest, may have landed while the model was writing."""
        newest = snapshots.newest(transaction, self.series)
        if newest is None or newest.key == plan.start_key:
            return snapshot
        merged = newest.snapshot.edited(difference(self.character, plan.start.state, snapshot.state))
        tracks = {**merged.tracks, self.character: snapshot.track(self.character)}
        return replace(snapshot, state=merged.state, tracks=tracks)

    def _still_holds(self, transaction: Transaction, outcome: Outcome | None) -> bool:
        return (
            outcome is not None
            and outcome.fingerprint == self._fingerprint()
            and records.all_live(transaction, self.series.world, outcome.window)
        )

    def _fingerprint(self) -> str:
        shaping = (self.tree.fingerprint if self.tree else None, self.settings.model_dump(include=_SHAPING))
        return hashlib.sha256(json.dumps(shaping, sort_keys=True).encode()).hexdigest()[:16]


def difference(character: str, before: JsonObject, after: JsonObject) -> Edit:
    """The edit that turns one state into the other. Values are compared as JSON, where 1 is not true."""
    changed = {
        key: value for key, value in after.items() if key not in before or json.dumps(before[key]) != json.dumps(value)
    }
    return Edit(character, changed, [key for key in before if key not in after])
