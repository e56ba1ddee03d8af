"""Settles a turn's actions: the tree's, those decided before speaking, and any that the reply itself carries."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from greenroom.replies.actions import REPEAT, ActionSpec, fold, permitted, validate
from greenroom.scenario.steps import Step
from greenroom.telemetry.tracing import Trace
from greenroom.turn import notes
from greenroom.turn.context import TurnContext
from greenroom.turn.decide import Decision
from greenroom.turn.prompt import PromptInputs
from greenroom.types import Action, JsonObject


@dataclass(frozen=True)
class ActionOffer:
    """`staged` are the tree's actions. The model may choose among `allowed`, and `withheld` says why not the rest."""

    known: Sequence[ActionSpec]
    staged: list[Action]
    unknown: list[JsonObject]
    allowed: list[ActionSpec]
    withheld: dict[str, str]

    @classmethod
    def of(cls, actions: Mapping[str, ActionSpec], context: TurnContext, step: Step) -> Self:
        """The author's tree may perform any declared action, and the model has no say in one that it does."""
        declared, own, performed = (
            actions.values(),
            context.request.actions,
            step.outcome.actions if step.outcome else [],
        )
        known = [*own, *(spec for spec in declared if spec.name not in {each.name for each in own})]
        # A game's own faces are the author's to use, even where the model is offered only plain feelings.
        stageable = [*known, *(spec for spec in declared if spec.emotes)]
        staged, unknown = validate(performed, [spec for spec in stageable if not spec.lookup])
        free = [spec for spec in own if spec.name not in {action["type"] for action in staged}]
        return cls(
            known, staged, unknown, *permitted(free, context.sentiment, step.story_state.state, context.request.facts)
        )

    def before_deciding(self, inputs: PromptInputs) -> PromptInputs:
        refused = [spec for spec in self.known if spec.name in self.withheld]
        return inputs.noting(withheld=notes.withheld_note(inputs, refused))

    def after_deciding(self, inputs: PromptInputs, decision: Decision) -> PromptInputs:
        had_choice = any(not spec.lookup and not spec.emotes for spec in self.allowed)
        return inputs.noting(
            lookups=notes.lookups_note(inputs, decision.lookups),
            decision=notes.decision_note(inputs, [*self.staged, *decision.deeds], self.known, had_choice),
        )

    def undone(self, decision: Decision) -> list[ActionSpec]:
        """On a turn with no deed, those that the speech might claim."""
        done = {action["type"] for action in (*self.staged, *decision.deeds)}
        deeds = [spec for spec in self.known if not spec.lookup and not spec.emotes]
        if any(spec.name in done for spec in deeds):
            return []
        return [spec for spec in deeds if spec in self.allowed or spec.name in self.withheld]

    def settle(self, decision: Decision, commands: Sequence[JsonObject], trace: Trace) -> list[Action]:
        """`commands` came with the speech. One of a kind that was settled before it would do the deed twice."""
        actions = [*self.staged, *decision.deeds]
        settled = {fold(action["type"]) for action in actions}
        again = [{"command": each, "reason": REPEAT} for each in commands if fold(str(each["type"])) in settled]
        new = [each for each in commands if fold(str(each["type"])) not in settled]
        proposed, invalid = validate(new, [spec for spec in self.allowed if not spec.lookup], self.withheld)
        for drop in self.unknown:
            trace.warn(f"The scenario's action was dropped: {drop['reason']}")
        for drop in (*decision.dropped, *invalid):
            if drop["reason"] != REPEAT and fold(str(drop["command"]["type"])) not in settled:
                trace.warn(f"The model's action was dropped: {drop['reason']}.")
        trace.details["actions"] = {
            "offered": [spec.name for spec in self.allowed],
            "withheld": self.withheld,
            "performed": [*actions, *proposed],
            "dropped": [*self.unknown, *decision.dropped, *invalid, *again],
        }
        return [*actions, *proposed]
