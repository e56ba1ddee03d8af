"""What is stored of a turn, in one write as it ends, and how a stored turn is read back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from greenroom.memory.recall import Memory
from greenroom.parts import Parts
from greenroom.replies.chunks import split_chunks
from greenroom.scenario import steps
from greenroom.scenario.steps import Step
from greenroom.storage.database import Transaction
from greenroom.telemetry.tracing import Trace
from greenroom.timeline import conversations, messages, records, turns
from greenroom.timeline.messages import NewMessage, StoredMessage
from greenroom.timeline.redaction import redact
from greenroom.turn.context import TurnContext, TurnRequest
from greenroom.types import Action, JsonObject, MessageRef, Reply, ScenarioResult, Turn


@dataclass(frozen=True)
class TurnResult:
    """`silence` is a note of why nothing was said."""

    speech: str
    actions: list[Action]
    silence: str
    emotion: str | None
    categories: Sequence[str]
    memories: Sequence[Memory]
    step: Step
    history_start: int
    lore_timers: JsonObject
    trace: Trace


def keep_turn(
    parts: Parts, request: TurnRequest, context: TurnContext, done: TurnResult, transaction: Transaction
) -> Turn:
    message, character, world = request.message, request.actor.id, request.conversation.world
    request.check_still_live(transaction)
    if request.is_idle:
        reply = messages.set_aside(transaction, request.conversation, _new_reply(transaction, request, done))
    else:
        reply = _place_reply(transaction, parts, request, done)
        context.director.keep(transaction, context.plan, done.step, reply)
        tagged = reply if message.silent else message
        if done.categories:
            sources = _in_the_prompt(transaction, world, context, done, reply)
            parts.recall.tag(transaction, world, character, tagged, done.categories, sources)
        parts.notepads.count(transaction, world, character, message)
        parts.journal.count(transaction, world, character, message)

    silence = trace = None
    someone_was_forgotten = conversations.forgettings(transaction, world) != context.forgettings
    _redact_what_went_meanwhile(transaction, parts, world, context, done, erase=someone_was_forgotten)
    # The reason for a silence and the trace may quote the forgotten player.
    if not someone_was_forgotten:
        silence = _remember_silence(transaction, parts, request, context, done, reply) if done.silence else None
        trace = done.trace.to_json()
    carried = turns.Carried(done.history_start, done.lore_timers, context.message_count, context.last_heard, silence)
    turn = Turn(
        MessageRef(message.id),
        scenario=done.step.result,
        sentiment=context.sentiment if context.feels else None,
        warnings=done.trace.warnings,
        emotion=done.emotion,
        character=character,
    )
    turns.add(transaction, world, message, reply, turn.to_json(), carried, trace)
    return replace(turn, reply=as_reply(parts, reply))


def as_reply(parts: Parts, message: StoredMessage) -> Reply | None:
    if message.silent:
        return None
    return Reply(message.id, message.said, split_chunks(message.said, parts.project.settings.replies), message.actions)


def _shown(context: TurnContext, done: TurnResult) -> list[StoredMessage]:
    """The messages that the reply's prompt held."""
    return replace(context.inputs, history_start=done.history_start).in_sight


def _redact_what_went_meanwhile(
    transaction: Transaction, parts: Parts, world: int, context: TurnContext, done: TurnResult, erase: bool
) -> None:
    """The reply may quote a message that was taken back while it was being written."""
    shown = [each for each in _shown(context, done) if each.kind == "player"]
    live = records.live_among(transaction, world, [each.revision for each in shown])
    lost = [each for each in shown if each.revision not in live]
    # Any recalled message may be the forgotten player's. Passing the others too is safe: standing words are kept.
    lost += [replace(context.inputs.message, text=each.text) for each in done.memories if erase and each.message]
    redact(transaction, parts.timeline, world, lost, erase)


def _in_the_prompt(
    transaction: Transaction, world: int, context: TurnContext, done: TurnResult, reply: StoredMessage
) -> list[int]:
    """The revisions that a thought may quote, and so the sources of what is kept of it."""
    shown = [*_shown(context, done), reply]
    recalled = [
        *(int(memory.id) for memory in done.memories),
        *context.notepads,
        *filter(None, [context.carried.silence]),
    ]
    return [*(each.revision for each in shown), *records.sources_of(transaction, world, recalled)]


def _remember_silence(
    transaction: Transaction,
    parts: Parts,
    request: TurnRequest,
    context: TurnContext,
    done: TurnResult,
    reply: StoredMessage,
) -> int:
    world, message = request.conversation.world, request.message
    return parts.recall.add(
        transaction,
        world,
        request.actor.id,
        message.scope,
        done.silence,
        kind="silence",
        at=message.at,
        made_from=_in_the_prompt(transaction, world, context, done, reply),
        base=max(context.notepads, default=None),
    )


def _place_reply(transaction: Transaction, parts: Parts, request: TurnRequest, done: TurnResult) -> StoredMessage:
    conversation, replaced = request.conversation, request.replaced
    if replaced and request.revises_in_place(transaction):
        return parts.timeline.revise(transaction, conversation, replaced, done.speech, done.actions, rewritten=True)
    if replaced:
        parts.timeline.rewind(transaction, conversation, replaced.parent)
    reply = parts.timeline.append(transaction, conversation, _new_reply(transaction, request, done))
    # Whoever edits the state and then swipes wants to see what the edit does.
    for edit in steps.edits_at(transaction, conversation.world, replaced.key) if replaced else ():
        steps.add(transaction, replace(edit, anchor=reply.key))
    return reply


def _new_reply(transaction: Transaction, request: TurnRequest, done: TurnResult) -> NewMessage:
    conversation, message = request.conversation, request.message
    return NewMessage(
        kind="character",
        speaker_id=request.actor.id,
        speaker=request.actor.character.name,
        text=done.speech,
        present=messages.present_at(transaction, conversation.world, message.key),
        player=message.player,
        character=request.actor.id,
        answers=message.key,
        # A game may keep its own clock.
        at=message.at,
        actions=done.actions,
        extras=message.whispered,
    )


def turn_of(transaction: Transaction, parts: Parts, world: int, key: int, id: str) -> Turn | None:
    played = _played(transaction, parts, world, key, id)
    if not played:
        return None
    first, *others = (turn for _, turn in sorted(played.items()))
    return replace(first, others=others)


def _played(transaction: Transaction, parts: Parts, world: int, key: int, id: str) -> dict[int, Turn]:
    """By reply: each character's standing turn, or else its first, and the turns that took those up."""
    taken = [
        (turn, messages.by_key(transaction, world, turn.reply)) for turn in turns.of_message(transaction, world, key)
    ]
    chosen = {turn.outcome["character"]: (turn, reply) for turn, reply in reversed(taken)}
    chosen |= {turn.outcome["character"]: (turn, reply) for turn, reply in taken if reply and reply.live}
    played = {}
    for turn, reply in chosen.values():
        outcome = turn.outcome
        played[turn.reply] = Turn(
            MessageRef(id),
            as_reply(parts, reply) if reply else None,
            outcome["scenario"] and ScenarioResult(**outcome["scenario"]),
            outcome["sentiment"],
            outcome["warnings"],
            outcome.get("emotion"),
            outcome["character"],
        )
        if reply:
            played |= _played(transaction, parts, world, reply.key, reply.id)
    return played
