"""One turn, from a stored message to a stored reply.

`Engine.send` stores the message (`engine/hearing.py`), and takes its conversation's lease for each character who
answers (`engine/answering.py`). The rest is `take_turn`.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from greenroom.errors import ModelError, StoppedError
from greenroom.memory.lore import Activation
from greenroom.models.protocol import MODEST_ROOM, Caller, PromptMessage
from greenroom.parts import Parts
from greenroom.quoting import inline
from greenroom.replies.actions import permitted
from greenroom.scenario.director import OvertakenError
from greenroom.scenario.steps import Outcome, Step
from greenroom.telemetry.tracing import Trace
from greenroom.timeline.leases import Lease
from greenroom.turn import notes
from greenroom.turn.actions import Offer
from greenroom.turn.active import Ticket
from greenroom.turn.claims import ClaimCheck
from greenroom.turn.context import Cue, Stage, read_stage, stage_for
from greenroom.turn.decide import Decider, Decision
from greenroom.turn.deep import DeepMind, Thinking
from greenroom.turn.draft import Draft, Drafter
from greenroom.turn.listener import Listener
from greenroom.turn.notes import occasion_notes, players_language, sentiment_note
from greenroom.turn.prompt import STEADY, Brief, build_prompt, settle_history
from greenroom.turn.retrieval import Recalled, Recollection
from greenroom.turn.scenario import run_scenario
from greenroom.turn.store import Performance, keep_turn
from greenroom.types import JsonObject, Turn


async def take_turn(parts: Parts, lease: Lease, ticket: Ticket, cue: Cue, listener: Listener) -> Turn:
    """Nothing is stored until the end, so a turn that fails or is cancelled leaves only the player's message."""
    listener.begin(cue.actor.id)
    try:
        return await _play(parts, lease, ticket, cue, listener)
    except OvertakenError:
        if listener.has_spoken:
            raise
        return await _play(parts, lease, ticket, cue, listener)


async def _play(parts: Parts, lease: Lease, ticket: Ticket, cue: Cue, listener: Listener) -> Turn:
    trace = Trace(warnings=list(cue.actor.warnings), watcher=parts.monitor)
    with trace.turn(cue.conversation.world_name, cue.conversation.name, cue.actor.id):
        performer = await _Performer.enter(parts, cue, cue.caller(trace), listener)
        stage = performer.stage

        step, (recalled, thinking) = await listener.side_by_side(performer.run_scenario(), performer.recall_and_think())

        # From here on, everything sees this turn's state.
        state, outcome = step.standing.state, step.outcome
        brief, lore = performer.brief(state, outcome, recalled)
        performed = outcome.actions if outcome else []
        offer = Offer.of([*parts.actions.values()], cue.actions, performed, stage.sentiment, state, cue.facts)
        decision, draft = await performer.decide_and_speak(brief.noting(**thinking.notes(brief)), offer)
        if cue.replaced and not (draft.speech or draft.commands) and not draft.silence:
            raise ModelError("The model gave no reply, so the earlier one stays.")
        if stage.in_place and (listener.stopped or draft.silence):
            raise StoppedError("The new reply was not finished, so the earlier one stays.")
        actions = offer.settle(decision, draft.commands, trace)
        performer.explain(recalled, lore)

        done = Performance(
            speech=draft.speech,
            actions=actions,
            # Only a player is owed an answer, and the reason for passing over a cue might repeat its direction.
            silence=brief.render("silence", reason=inline(draft.silence)) if draft.silence and cue.from_player else "",
            emotion=thinking.thought.get("emotion") or None,
            categories=thinking.categories,
            memories=recalled.memories,
            step=step,
            history_start=draft.history_start,
            lore_timers=lore.timers,
            trace=trace,
        )
        ticket.settle()
        return await parts.leases.write_and_release(lease, partial(keep_turn, parts, cue, stage, done))


def read_ahead(parts: Parts, cue: Cue) -> None:
    """While the player types, the model reads all of the next prompt that is known already."""

    async def known_so_far() -> list[tuple[PromptMessage, ...]]:
        room = await parts.models.room("reply", caller)
        stage = await parts.database.read(stage_for, parts, cue)
        stage = replace(stage, brief=settle_history(stage.brief, room))
        performer = _Performer(
            parts, cue, stage, caller, Listener(), Recollection(parts, cue, stage, room, Trace()), None
        )
        state = stage.plan.start.state
        brief, _ = performer.brief(state, None, Recalled([], []))
        brief = replace(brief, notes={name: brief.notes.get(name, "") for name in STEADY})
        # The next message is likely to bring the same actions and facts as the last.
        allowed, _ = permitted(cue.actions, stage.sentiment, state, cue.facts)
        offered = [spec for spec in allowed if not spec.emotes]
        decider = Decider(parts.models, caller, parts.project.settings.replies, Listener(), cue.action_context)
        builders = [decider.prompt(offered), build_prompt] if offered else [build_prompt]
        return [build(brief, room).messages for build in builders]

    caller = cue.caller(Trace())
    parts.models.read_ahead(caller, known_so_far)


@dataclass(frozen=True)
class _Performer:
    """The steps of a turn, in their order."""

    parts: Parts
    cue: Cue
    stage: Stage
    caller: Caller
    listener: Listener
    recollection: Recollection
    deep: DeepMind | None

    @classmethod
    async def enter(cls, parts: Parts, cue: Cue, caller: Caller, listener: Listener) -> Self:
        try:
            room = await listener.unless_stopped(parts.models.room("reply", caller))
        except ModelError:
            # The draft will fail too, and the character may have a line for that.
            room = MODEST_ROOM
        with caller.trace.step("read"):
            stage = await parts.database.read(read_stage, parts, cue)
        company = await parts.roster.shown_names(cue.conversation.world_name, stage.present)
        language = stage.brief.language or await players_language(stage.brief)
        stage = replace(stage, brief=settle_history(replace(stage.brief, company=company, language=language), room))
        thinks = cue.actor.settings.mind == "deep"
        deep = DeepMind(parts.models, caller, parts.project.settings.replies, listener) if thinks else None
        return cls(parts, cue, stage, caller, listener, Recollection(parts, cue, stage, room, caller.trace), deep)

    async def run_scenario(self) -> Step:
        models, caller = self.parts.models, self.caller
        lookahead = await models.lookahead(caller) if self.cue.actor.tree else 1
        step = await run_scenario(self.cue, self.stage, partial(models.ask, caller=caller), lookahead, caller.trace)
        if step.outcome:
            self.listener.show("scenario", caller.trace.details["scenario"])
        return step

    async def recall_and_think(self) -> tuple[Recalled, Thinking]:
        recalled, thinking = await self.recollection.search(), Thinking({}, {})
        if self.deep:
            brief, _ = self.brief(self.stage.plan.start.state, None, recalled)
            thinking = await self.deep.think(brief)
            recalled = await self.recollection.search(thinking.categories, thinking.theory.get("what", ""))
        self.listener.show("recall", recalled.to_json())
        return recalled, thinking

    def brief(self, state: JsonObject, outcome: Outcome | None, recalled: Recalled) -> tuple[Brief, Activation]:
        cue, stage = self.cue, self.stage
        macros = stage.brief.macros.with_tables(state=state, var=outcome.vars if outcome else {}, fact=cue.facts)
        brief = replace(stage.brief, macros=macros)
        if outcome:
            brief = replace(brief, block=outcome.block, scenarios=outcome.scenarios)
        to_the_player = stage.feels and cue.message.kind != "character"
        feeling = sentiment_note(brief.prompts, cue.player.name, stage.sentiment) if to_the_player else ""
        brief = brief.noting(
            **notes.card_notes(brief),
            facts=notes.facts_note(brief, cue.facts),
            situation=notes.situation_note(brief, stage.last_met),
            direction=notes.direction_note(brief),
            **occasion_notes(brief, feeling, stage.sentiment),
        )
        lore = self.recollection.lore(brief, state)
        return notes.with_lore(brief, lore.entries).noting(**self.recollection.notes(brief, recalled)), lore

    async def decide_and_speak(self, brief: Brief, offer: Offer) -> tuple[Decision, Draft]:
        models, settings, listener = self.parts.models, self.parts.project.settings.replies, self.listener
        decider = Decider(models, self.caller, settings, listener, self.cue.action_context)
        drafter = Drafter(models, self.caller, settings, [spec.name for spec in offer.known])
        # Nobody is waiting for a remark, and an earlier reply is better than a stand-in.
        line = None if self.cue.is_remark or self.cue.replaced else self.cue.actor.settings.fallback_line
        try:
            brief = offer.before_deciding(brief)
            decision = await listener.unless_stopped(decider.decide(brief, offer.allowed, offer.withheld))
            brief = offer.after_deciding(brief, decision)
            brief = brief.noting(closing=notes.closing_note(brief))
            writer = ClaimCheck(drafter, undone) if (undone := offer.undone(decision)) else drafter
            with self.caller.trace.step("reply"):
                if self.deep:
                    draft = await listener.unless_stopped(self.deep.write(writer, brief))
                    listener.say(draft.speech)
                else:
                    draft = await writer.write(brief, listener)
            await decider.without_refused(decision, brief, draft.speech, offer.known)
            if draft.speech or draft.commands or draft.silence:
                # To think better of the words is to think better of the deed.
                return Decision() if draft.silence else decision, draft
            self.caller.trace.warn("The model gave an empty reply twice.")
        except ModelError as error:
            if not line:
                raise
            self.caller.trace.warn(str(error))
        speech = brief.macros.expand(line or "")
        # After a broken stream it would run on from the half-said words; the Turn alone carries it.
        listener.say("" if listener.has_spoken else speech)
        return Decision(), Draft(speech, brief.history_start)

    def explain(self, recalled: Recalled, lore: Activation) -> None:
        stage, trace = self.stage, self.caller.trace
        for warning in lore.warnings:
            trace.warn(warning)
        trace.details |= {"character": self.cue.actor.id, "sentiment": stage.sentiment, **recalled.to_json()}
        trace.details |= {"notepads": [*stage.notepads.values()], "lore": lore.account}
