"""Decides whether a character's tree runs for a message, from which state, and what is kept of it."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from greenroom.errors import ConflictError
from greenroom.macros import Copy
from greenroom.project.settings.scenario import ScenarioSettings
from greenroom.scenario import interpreter, stories
from greenroom.scenario.interpreter import Ask
from greenroom.scenario.state import Change, StoryState, changes_between, difference
from greenroom.scenario.stories import RunOutcome, Step, StoredStep, Story
from greenroom.scenario.tree import RunInputs, Tree, TreeState
from greenroom.storage.database import Transaction
from greenroom.timeline import records
from greenroom.timeline.messages import StoredMessage
from greenroom.types import JsonObject

# The settings that change what a run gives. Depth and role only move the block.
_SHAPING = {"preamble", "vars_heading", "scenarios_heading", "frequency", "query_length", "cache_confidence"}


class OvertakenError(ConflictError):
    """Two turns at once have set the same key, and so may both have paid a reward that is due once."""


@dataclass(frozen=True)
class RunPlan:
    """`found` is the step that was newest as the turn began, and `start` is what a run begins from.

    `earlier` is the run that an earlier reply to the same message had. It is `reused` if it still holds.
    `position` is where the run goes among the steps, or 0 for last.
    """

    found: StoredStep
    start: StoryState
    earlier: StoredStep | None = None
    reused: Step | None = None
    position: int = 0
    # Filled as the turn's macros are expanded.
    copies: dict[Copy, None] = field(default_factory=dict)


@dataclass(frozen=True)
class Director:
    """One character's scenario, for one message."""

    tree: Tree | None
    settings: ScenarioSettings
    story: Story
    character: str
    message: StoredMessage
    seed: str

    def plan(self, transaction: Transaction, revised: StoredMessage | None) -> RunPlan:
        """`revised` is an older reply that is being written again in place. It sees no later step."""
        series = self.story.series
        earlier = stories.run_for(transaction, series.world, self.character, self.message.key, series)
        position = (earlier.position if earlier else revised.key) if revised else 0
        found = stories.newest(transaction, series, position and position + 1)
        if not (earlier and (run := earlier.step.outcome)):
            return RunPlan(found, found.step.story_state, position=position)

        before = (
            run.start if earlier.is_whole else stories.newest(transaction, series, earlier.position).step.story_state
        )
        later = [] if revised else stories.since(transaction, series, earlier.position + 1)
        start, disturbed = before, False
        for last, each in pairwise([earlier, *later]):
            changes = each.step.changes
            changes = last.step.story_state.changes_to(each.step.story_state) if changes is None else changes
            start = start.changed(changes)
            # Run again after an edit of the state. A later run matters only if the earlier one was rewound: it may
            # then have paid the same reward.
            disturbed |= not earlier.live if each.step.outcome else any(change.is_of_state for change in changes)
        start = start.changed([Change("track", self.character, {"wait": run.start.track(self.character).wait})])
        if disturbed or not self._still_holds(transaction, run, before):
            return RunPlan(found, start, earlier, position=position)
        if run.by_macros:
            # The macros run again for each reply, so from where they began last time.
            own = earlier.step.by_the_tree
            return RunPlan(
                found, start, earlier, Step(start.changed(own), replace(run, by_macros=0), own), earlier.position
            )
        now = (found if earlier.live else earlier).step.story_state
        return RunPlan(found, start, earlier, replace(earlier.step, story_state=now), earlier.position)

    async def run(
        self,
        plan: RunPlan,
        unset: list[Change],
        inputs: RunInputs,
        window: Sequence[StoredMessage],
        ask: Ask,
        lookahead: int,
    ) -> Step:
        """`unset` gives the card's variables their first values."""
        if plan.reused:
            return await self._with_path(plan.reused, inputs)
        before = plan.start.track(self.character)
        seed, turn = self._seed_and_turn(plan.start)
        if wait := min(before.wait, self.settings.frequency - 1):
            skipped = RunOutcome(plan.start, self._fingerprint(), [self.message.revision], account={"skipped": wait})
            changes = [Change("track", self.character, {"seed": seed, "turn": turn, "wait": wait - 1})]
            return Step(plan.start.changed(changes), skipped, changes)
        start = plan.start.changed(unset)
        run = await self._walk(start, inputs, ask, lookahead)
        account = {
            "now": inputs.now,
            "sentiment": inputs.sentiment,
            **({"standings": dict(inputs.standings)} if inputs.standings else {}),
            "asked": run.asked,
            "answers": {question: dict(vars(answer)) for question, answer in run.answers.items()},
            "rolls": run.rolls,
            "path": run.path,
        }
        read = [message.revision for message in window]
        outcome = RunOutcome(
            start,
            self._fingerprint(),
            read,
            run.judge_failed,
            run.vars,
            run.scenarios,
            run.block,
            run.actions,
            run.warnings,
            account,
        )
        track = {"seed": seed, "rolled": run.tree_state.rolled, "turn": turn, "wait": self.settings.frequency - 1}
        changes = [
            *unset,
            *run.changes,
            Change("track", self.character, track),
            Change("cooldowns", self.character, difference(before.cooldowns, run.tree_state.cooldowns)[0]),
        ]
        return Step(plan.start.changed(changes), outcome, changes)

    def with_variables(self, step: Step, state: JsonObject) -> Step:
        """The step, with what the prompt's macros have made of its state."""
        changes = changes_between(step.story_state.state, state)
        # With no tree, a step has no outcome yet, and its first values would not be kept.
        if not changes and (step.outcome or not step.changes):
            return step
        outcome = step.outcome or RunOutcome(step.story_state, self._fingerprint())
        own = step.changes if step.changes is None else [*step.changes, *changes]
        return Step(step.story_state.changed(changes), replace(outcome, by_macros=len(changes)), own)

    def keep(self, transaction: Transaction, plan: RunPlan, step: Step, reply: StoredMessage | None) -> None:
        """Call it once the reply is in place. There is none where a client's own model is to write it."""
        if step.outcome is None:
            return
        # A run that is reused has its own, as they were stored.
        copies = [*{json.dumps(each): each for each in (*step.outcome.copies, *plan.copies)}.values()]
        quoted = sorted({source for *_, source in copies if isinstance(source, int)})
        step = replace(step, outcome=replace(step.outcome, quoted=quoted, copies=copies))
        series, holder, earlier = self.story.series, reply or self.message, plan.earlier
        new = StoredStep(series, step, self.character, self.message.key, holder.key, holder.generation, plan.position)
        if earlier and earlier.is_whole:
            new = replace(new, step=earlier.step if plan.reused else replace(step, changes=None))
        if earlier and records.is_live(transaction, series.world, earlier.key):
            if reply is None:
                new = replace(new, anchor=earlier.anchor, generation=earlier.generation)
            # A step of format 1 serves every reply that its message had.
            if reply is None or not earlier.is_whole:
                stories.remove(transaction, earlier)
        meanwhile = [] if plan.position else stories.since(transaction, series, plan.found.position + 1)
        theirs = {key for each in meanwhile if each.message for key in _keys_set(each.step)}
        if reply and theirs & _keys_set(step) & difference(plan.start.state, step.story_state.state)[0].keys():
            raise OvertakenError("The story moved on in another conversation meanwhile. Send the message again.")
        self.story.join(transaction)
        stories.add(transaction, new)
        # An edit that was made while the model wrote has the last word.
        for edit in (each for each in meanwhile if each.message is None):
            stories.remove(transaction, edit)
            stories.add(transaction, replace(edit, position=0))

    def _seed_and_turn(self, start: StoryState) -> tuple[str, int]:
        before = start.track(self.character)
        return before.seed or _digest([self.seed, self.story.series.subject]), before.turn + 1

    async def _walk(self, start: StoryState, inputs: RunInputs, ask: Ask, lookahead: int) -> interpreter.Run:
        assert self.tree is not None
        before, (seed, turn) = start.track(self.character), self._seed_and_turn(start)
        # Seeded as a rehearsal can seed them, so that a recording plays back.
        inputs = replace(inputs, macros=replace(inputs.macros, seed=seed, turn=str(turn), in_a_run=True))
        tree_state = TreeState(start.state, before.cooldowns, seed, before.rolled, turn)
        return await interpreter.run(self.tree, tree_state, inputs, self.settings, ask, lookahead)

    async def _with_path(self, step: Step, inputs: RunInputs) -> Step:
        """A path is long, so a step is stored without it. The same answers lead along it again."""
        if not (run := step.outcome) or "answers" not in run.account:
            return step
        then = replace(inputs, sentiment=run.account["sentiment"], standings=run.account.get("standings", {}))
        again = await self._walk(run.start, then, run.answer_again, lookahead=1)
        return replace(step, outcome=replace(run, account=run.account | {"path": again.path}))

    def _still_holds(self, transaction: Transaction, run: RunOutcome, before: StoryState) -> bool:
        same_state = difference(before.state, run.start.state) == ({}, [])
        same_cooldowns = before.track(self.character).cooldowns == run.start.track(self.character).cooldowns
        same_tree = not run.judge_failed and run.fingerprint == self._fingerprint()
        world = self.story.series.world
        return same_state and same_cooldowns and same_tree and records.all_live(transaction, world, run.window)

    def _fingerprint(self) -> str:
        return _digest([self.tree.fingerprint if self.tree else None, self.settings.model_dump(include=_SHAPING)])


def _keys_set(step: Step) -> set[str]:
    return {change.key for change in step.changes or () if change.operation == "set"}


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
