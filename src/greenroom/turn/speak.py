"""Decides what the character does, has it speak, and performs its actions."""

import logging
from collections.abc import Mapping
from dataclasses import replace

from greenroom.errors import ModelError, StoppedError
from greenroom.models.registry import Models
from greenroom.replies.actions import ActionSpec, perform
from greenroom.turn.claims import ClaimCheck
from greenroom.turn.context import TurnContext, TurnRequest
from greenroom.turn.decide import ActionOffer, Decider, Decision
from greenroom.turn.deep import DeepMind
from greenroom.turn.draft import Draft, Drafter, EarlyCall
from greenroom.turn.listener import Listener
from greenroom.turn.prompt import PromptInputs
from greenroom.types import Turn

log = logging.getLogger(__name__)


async def decide_and_speak(
    models: Models,
    context: TurnContext,
    inputs: PromptInputs,
    offer: ActionOffer,
    deep: DeepMind | None,
    listener: Listener,
    early: EarlyCall | None,
) -> tuple[Decision, Draft]:
    request, settings, trace = context.request, context.project.settings.replies, context.trace
    decider = Decider(models, context.caller, settings, listener, request.action_context)
    drafter = Drafter(models, context.caller, settings, [spec.name for spec in offer.known], early)
    # Nobody is waiting for a remark, and an earlier reply is better than a stand-in.
    line = None if request.is_remark or request.replaced else request.actor.settings.fallback_line
    if early and offer.needs_deciding:
        await early.aclose()
    try:
        inputs = offer.before_deciding(inputs)
        decision = await listener.unless_stopped(decider.decide(inputs, offer.allowed, offer.withheld))
        inputs = offer.after_deciding(inputs, decision)
        writer = ClaimCheck(drafter, undone) if (undone := offer.undone(decision)) else drafter
        with trace.step("reply"):
            if deep:
                draft = await listener.unless_stopped(deep.write(writer, inputs))
                listener.say(draft.speech)
            else:
                draft = await writer.write(inputs, listener)
        await decider.without_refused(decision, inputs, draft.speech, offer.known)
        if draft.speech or draft.commands or draft.silence:
            # A character that chooses silence drops its deeds too.
            return Decision() if draft.silence else decision, draft
        trace.warn("The model gave an empty reply twice.")
    except ModelError as error:
        if not line:
            raise
        trace.warn(str(error))
    speech = inputs.macros.expand(line or "")
    # After a broken stream it would run on from the half-said words; the Turn alone carries it.
    listener.say("" if listener.has_spoken else speech)
    return Decision(), Draft(speech, inputs.history_start)


def check_replacement(context: TurnContext, draft: Draft, listener: Listener) -> None:
    """A reply that is written again must not replace the earlier one with less."""
    if context.request.replaced and not (draft.speech or draft.commands or draft.silence):
        raise ModelError("The model gave no reply, so the earlier one stays.")
    if context.in_place and (listener.stopped or draft.silence):
        raise StoppedError("The new reply was not finished, so the earlier one stays.")


async def perform_actions(declared: Mapping[str, ActionSpec], request: TurnRequest, turn: Turn) -> Turn:
    """Calls the functions of the reply's actions. One that fails leaves a warning."""
    specs = {**declared, **{spec.name: spec for spec in request.actions}}
    for action in turn.reply.actions if turn.reply else ():
        try:
            await perform(specs[action["type"]], action, request.action_context)
        except Exception as error:
            log.exception("The action %s failed", action["type"])
            turn = replace(turn, warnings=[*turn.warnings, f"The action {action['type']} failed: {error!r}"])
    return turn
