"""One turn, from a stored message to a stored reply.

`Engine.send` stores the message (`engine/hearing.py`), and takes its conversation's lease for each character who
answers (`engine/answering.py`). The rest is `take_turn`.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from greenroom.errors import ModelError, StoppedError
from greenroom.memory.lore import Activation
from greenroom.models.protocol import MODEST_CAPACITY, Caller, PromptMessage
from greenroom.parts import Parts
from greenroom.quoting import inline
from greenroom.replies.actions import permitted
from greenroom.scenario.director import OvertakenError
from greenroom.scenario.steps import RunOutcome, Step
from greenroom.telemetry.tracing import Trace
from greenroom.timeline.leases import Lease
from greenroom.turn import notes
from greenroom.turn.actions import ActionOffer
from greenroom.turn.active import TurnHandle
from greenroom.turn.claims import ClaimCheck
from greenroom.turn.context import TurnContext, TurnRequest, read_stage, stage_for
from greenroom.turn.decide import Decider, Decision
from greenroom.turn.deep import DeepMind, Thinking
from greenroom.turn.draft import Draft, Drafter
from greenroom.turn.listener import Listener
from greenroom.turn.notes import occasion_notes, players_language, sentiment_note
from greenroom.turn.prompt import STEADY, PromptInputs, build_prompt, settle_history
from greenroom.turn.retrieval import Retrieved, Retriever
from greenroom.turn.scenario import run_scenario
from greenroom.turn.store import TurnResult, keep_turn
from greenroom.types import JsonObject, Turn


async def take_turn(parts: Parts, lease: Lease, handle: TurnHandle, request: TurnRequest, listener: Listener) -> Turn:
    """Nothing is stored until the end, so a turn that fails or is cancelled leaves only the player's message."""
    listener.begin(request.actor.id)
    try:
        return await _play(parts, lease, handle, request, listener)
    except OvertakenError:
        if listener.has_spoken:
            raise
        return await _play(parts, lease, handle, request, listener)


async def _play(parts: Parts, lease: Lease, handle: TurnHandle, request: TurnRequest, listener: Listener) -> Turn:
    trace = Trace(warnings=list(request.actor.warnings), watcher=parts.monitor)
    with trace.turn(request.conversation.world_name, request.conversation.name, request.actor.id):
        performer = await _Performer.enter(parts, request, request.caller(trace), listener)
        context = performer.context

        step, (recalled, thinking) = await listener.side_by_side(performer.run_scenario(), performer.recall_and_think())

        # From here on, everything sees this turn's state.
        state, outcome = step.story_state.state, step.outcome
        inputs, lore = performer.inputs(state, outcome, recalled)
        performed = outcome.actions if outcome else []
        offer = ActionOffer.of(
            [*parts.actions.values()], request.actions, performed, context.sentiment, state, request.facts
        )
        decision, draft = await performer.decide_and_speak(inputs.noting(**thinking.notes(inputs)), offer)
        if request.replaced and not (draft.speech or draft.commands) and not draft.silence:
            raise ModelError("The model gave no reply, so the earlier one stays.")
        if context.in_place and (listener.stopped or draft.silence):
            raise StoppedError("The new reply was not finished, so the earlier one stays.")
        actions = offer.settle(decision, draft.commands, trace)
        performer.explain(recalled, lore)

        done = TurnResult(
            speech=draft.speech,
            actions=actions,
            # Only a player is owed an answer, and the reason for passing over a cue might repeat its direction.
            silence=inputs.render("silence", reason=inline(draft.silence))
            if draft.silence and request.from_player
            else "",
            emotion=thinking.thought.get("emotion") or None,
            categories=thinking.categories,
            memories=recalled.memories,
            step=step,
            history_start=draft.history_start,
            lore_timers=lore.timers,
            trace=trace,
        )
        handle.settle()
        return await parts.leases.write_and_release(lease, partial(keep_turn, parts, request, context, done))


def read_ahead(parts: Parts, request: TurnRequest) -> None:
    """While the player types, the model reads all of the next prompt that is known already."""

    async def known_so_far() -> list[tuple[PromptMessage, ...]]:
        capacity = await parts.models.capacity("reply", caller)
        context = await parts.database.read(stage_for, parts, request)
        context = replace(context, inputs=settle_history(context.inputs, capacity))
        performer = _Performer(
            parts, request, context, caller, Listener(), Retriever(parts, request, context, capacity, Trace()), None
        )
        state = context.plan.start.state
        inputs, _ = performer.inputs(state, None, Retrieved([], []))
        inputs = replace(inputs, notes={name: inputs.notes.get(name, "") for name in STEADY})
        # The next message is likely to bring the same actions and facts as the last.
        allowed, _ = permitted(request.actions, context.sentiment, state, request.facts)
        offered = [spec for spec in allowed if not spec.emotes]
        decider = Decider(parts.models, caller, parts.project.settings.replies, Listener(), request.action_context)
        builders = [decider.prompt(offered), build_prompt] if offered else [build_prompt]
        return [build(inputs, capacity).messages for build in builders]

    caller = request.caller(Trace())
    parts.models.read_ahead(caller, known_so_far)


@dataclass(frozen=True)
class _Performer:
    """The steps of a turn, in their order."""

    parts: Parts
    request: TurnRequest
    context: TurnContext
    caller: Caller
    listener: Listener
    recollection: Retriever
    deep: DeepMind | None

    @classmethod
    async def enter(cls, parts: Parts, request: TurnRequest, caller: Caller, listener: Listener) -> Self:
        try:
            capacity = await listener.unless_stopped(parts.models.capacity("reply", caller))
        except ModelError:
            # The draft will fail too, and the character may have a line for that.
            capacity = MODEST_CAPACITY
        with caller.trace.step("read"):
            context = await parts.database.read(read_stage, parts, request)
        company = await parts.roster.shown_names(request.conversation.world_name, context.present)
        language = context.inputs.language or await players_language(context.inputs)
        context = replace(
            context, inputs=settle_history(replace(context.inputs, company=company, language=language), capacity)
        )
        thinks = request.actor.settings.mind == "deep"
        deep = DeepMind(parts.models, caller, parts.project.settings.replies, listener) if thinks else None
        return cls(
            parts, request, context, caller, listener, Retriever(parts, request, context, capacity, caller.trace), deep
        )

    async def run_scenario(self) -> Step:
        models, caller = self.parts.models, self.caller
        lookahead = await models.lookahead(caller) if self.request.actor.tree else 1
        step = await run_scenario(
            self.request, self.context, partial(models.ask, caller=caller), lookahead, caller.trace
        )
        if step.outcome:
            self.listener.show("scenario", caller.trace.details["scenario"])
        return step

    async def recall_and_think(self) -> tuple[Retrieved, Thinking]:
        recalled, thinking = await self.recollection.search(), Thinking({}, {})
        if self.deep:
            inputs, _ = self.inputs(self.context.plan.start.state, None, recalled)
            thinking = await self.deep.think(inputs)
            recalled = await self.recollection.search(thinking.categories, thinking.theory.get("what", ""))
        self.listener.show("recall", recalled.to_json())
        return recalled, thinking

    def inputs(
        self, state: JsonObject, outcome: RunOutcome | None, recalled: Retrieved
    ) -> tuple[PromptInputs, Activation]:
        request, context = self.request, self.context
        macros = context.inputs.macros.with_tables(state=state, var=outcome.vars if outcome else {}, fact=request.facts)
        inputs = replace(context.inputs, macros=macros)
        if outcome:
            inputs = replace(inputs, block=outcome.block, scenarios=outcome.scenarios)
        to_the_player = context.feels and request.message.kind != "character"
        feeling = sentiment_note(inputs.prompts, request.player.name, context.sentiment) if to_the_player else ""
        inputs = inputs.noting(
            **notes.card_notes(inputs),
            facts=notes.facts_note(inputs, request.facts),
            situation=notes.situation_note(inputs, context.last_met),
            direction=notes.direction_note(inputs),
            **occasion_notes(inputs, feeling, context.sentiment),
        )
        lore = self.recollection.lore(inputs, state)
        return notes.with_lore(inputs, lore.entries).noting(**self.recollection.notes(inputs, recalled)), lore

    async def decide_and_speak(self, inputs: PromptInputs, offer: ActionOffer) -> tuple[Decision, Draft]:
        models, settings, listener = self.parts.models, self.parts.project.settings.replies, self.listener
        decider = Decider(models, self.caller, settings, listener, self.request.action_context)
        drafter = Drafter(models, self.caller, settings, [spec.name for spec in offer.known])
        # Nobody is waiting for a remark, and an earlier reply is better than a stand-in.
        line = None if self.request.is_remark or self.request.replaced else self.request.actor.settings.fallback_line
        try:
            inputs = offer.before_deciding(inputs)
            decision = await listener.unless_stopped(decider.decide(inputs, offer.allowed, offer.withheld))
            inputs = offer.after_deciding(inputs, decision)
            inputs = inputs.noting(closing=notes.closing_note(inputs))
            writer = ClaimCheck(drafter, undone) if (undone := offer.undone(decision)) else drafter
            with self.caller.trace.step("reply"):
                if self.deep:
                    draft = await listener.unless_stopped(self.deep.write(writer, inputs))
                    listener.say(draft.speech)
                else:
                    draft = await writer.write(inputs, listener)
            await decider.without_refused(decision, inputs, draft.speech, offer.known)
            if draft.speech or draft.commands or draft.silence:
                # To think better of the words is to think better of the deed.
                return Decision() if draft.silence else decision, draft
            self.caller.trace.warn("The model gave an empty reply twice.")
        except ModelError as error:
            if not line:
                raise
            self.caller.trace.warn(str(error))
        speech = inputs.macros.expand(line or "")
        # After a broken stream it would run on from the half-said words; the Turn alone carries it.
        listener.say("" if listener.has_spoken else speech)
        return Decision(), Draft(speech, inputs.history_start)

    def explain(self, recalled: Retrieved, lore: Activation) -> None:
        context, trace = self.context, self.caller.trace
        for warning in lore.warnings:
            trace.warn(warning)
        trace.details |= {"character": self.request.actor.id, "sentiment": context.sentiment, **recalled.to_json()}
        trace.details |= {"notepads": [*context.notepads.values()], "lore": lore.account}
