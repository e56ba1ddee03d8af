"""What is stored of a turn, in one write as it ends, and how a stored turn is read back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from greenroom.memory.lore import Activation
from greenroom.memory.recall import Recall
from greenroom.project.settings.replies import ReplySettings
from greenroom.quoting import inline
from greenroom.replies.chunks import split_chunks
from greenroom.scenario import stories
from greenroom.scenario.stories import Step
from greenroom.storage.database import Transaction
from greenroom.timeline import conversations, messages, records, turns
from greenroom.timeline.messages import NewMessage, StoredMessage
from greenroom.timeline.redaction import redact
from greenroom.timeline.rewinding import Timeline
from greenroom.turn.context import TurnContext, TurnRequest
from greenroom.turn.deep import Thinking
from greenroom.turn.draft import Draft
from greenroom.turn.gather import Retrieved
from greenroom.types import Action, MessageRef, Reply, ScenarioResult, Turn


@dataclass(frozen=True)
class TurnResult:
    step: Step
    retrieved: Retrieved
    thinking: Thinking | None
    draft: Draft
    actions: list[Action]
    lore: Activation
    guessed_right: Sequence[bool]


def store_turn(
    timeline: Timeline, recall: Recall, context: TurnContext, done: TurnResult, transaction: Transaction
) -> Turn:
    request, thinking = context.request, done.thinking
    message, character, world = request.message, request.actor.id, request.conversation.world
    request.check_still_live(transaction)
    if request.is_idle:
        reply = messages.set_aside(transaction, request.conversation, _new_reply(transaction, request, done))
    else:
        reply = _place_reply(transaction, timeline, request, done)
        context.director.keep(transaction, context.plan, done.step, reply)
        if thinking and thinking.categories:
            sources = _in_the_prompt(transaction, world, context, done, reply)
            recall.tag(
                transaction, world, character, reply if message.silent else message, thinking.categories, sources
            )
    silence = None
    changes = conversations.changes(transaction, world)
    someone_was_forgotten = changes.forgettings != context.changes.forgettings
    shown = _shown(context, done)
    # Nothing can have been taken back while the world's version has stood.
    if changes != context.changes:
        _redact_what_went_meanwhile(transaction, timeline, world, context, done, erase=someone_was_forgotten)
    # The reason for a silence and the trace may quote the forgotten player.
    # Store the reason only for a player's message. For a hidden direction it could leak that direction.
    if done.draft.silence and request.from_player and not someone_was_forgotten:
        silence = _remember_silence(transaction, recall, context, done, reply)
    if not request.is_idle:
        timeline.answered(transaction, world, character, message)
    start = done.draft.history_start
    carried = turns.Carried(
        start,
        done.lore.timers,
        context.message_count,
        context.last_heard,
        silence,
        done.guessed_right,
        context.greeting,
    )
    turn = Turn(
        MessageRef(message.id),
        scenario=done.step.result,
        sentiment=context.sentiment if context.feels else None,
        warnings=context.trace.warnings,
        emotion=(thinking.thought.get("emotion") or None) if thinking else None,
        character=character,
    )
    outcome = {name: getattr(turn, name) for name in ("sentiment", "warnings", "emotion", "character")}
    key = turns.add(
        transaction, world, message, reply, outcome | {"scenario": turn.scenario and vars(turn.scenario)}, carried
    )
    if not someone_was_forgotten:
        turns.add_trace(transaction, request.conversation, key, context.trace.to_json(), [*shown, reply])
    return replace(turn, reply=as_reply(context.project.settings.replies, reply))


def as_reply(settings: ReplySettings, message: StoredMessage) -> Reply | None:
    if message.silent:
        return None
    return Reply(message.id, message.said, split_chunks(message.said, settings), message.actions)


def _shown(context: TurnContext, done: TurnResult) -> list[StoredMessage]:
    """The messages that the reply's prompt held."""
    return replace(context.inputs, history_start=done.draft.history_start).in_sight


def _redact_what_went_meanwhile(
    transaction: Transaction, timeline: Timeline, world: int, context: TurnContext, done: TurnResult, erase: bool
) -> None:
    """The reply may quote a message that was taken back while it was being written."""
    shown = [each for each in _shown(context, done) if each.kind == "player"]
    live = records.live_among(transaction, world, [each.revision for each in shown])
    lost = [each for each in shown if each.revision not in live]
    theirs = {each.key for each in (shown if erase else lost)} & context.inputs.attached.keys()
    lost += [replace(each, text=context.inputs.attached[each.key].text) for each in shown if each.key in theirs]
    # Any recalled message may be the forgotten player's. Passing the others too is safe: standing words are kept.
    recalled = (each.text for each in done.retrieved.in_mind if erase and (each.message or each.tellers))
    lost += [replace(context.inputs.message, kind="player", text=text) for text in recalled]
    if lost:
        redact(transaction, timeline, world, lost, erase)


def _in_the_prompt(
    transaction: Transaction, world: int, context: TurnContext, done: TurnResult, reply: StoredMessage
) -> list[int]:
    """The revisions that a thought may quote, and so the sources of what is kept of it."""
    shown = [*_shown(context, done), reply]
    recalled = [
        *(int(memory.id) for memory in done.retrieved.in_mind),
        *context.notepads,
        *filter(None, [context.carried.silence]),
    ]
    return [*(each.revision for each in shown), *records.sources_of(transaction, world, recalled)]


def _remember_silence(
    transaction: Transaction,
    recall: Recall,
    context: TurnContext,
    done: TurnResult,
    reply: StoredMessage,
) -> int:
    request = context.request
    world, message = request.conversation.world, request.message
    return recall.add(
        transaction,
        world,
        request.actor.id,
        message.scope,
        context.inputs.render("silence", reason=inline(done.draft.silence)),
        kind="silence",
        at=message.at,
        made_from=_in_the_prompt(transaction, world, context, done, reply),
        base=max(context.notepads, default=None),
    )


def _place_reply(transaction: Transaction, timeline: Timeline, request: TurnRequest, done: TurnResult) -> StoredMessage:
    conversation, replaced = request.conversation, request.replaced
    if replaced and request.revises_in_place(transaction):
        return timeline.revise(transaction, conversation, replaced, done.draft.speech, done.actions, rewritten=True)
    if replaced:
        timeline.rewind(transaction, conversation, replaced.parent)
    reply = timeline.append(transaction, conversation, _new_reply(transaction, request, done))
    # Whoever edits the state and then swipes wants to see what the edit does.
    for edit in stories.edits_at(transaction, conversation.world, replaced.key) if replaced else ():
        stories.add(transaction, replace(edit, anchor=reply.key))
    return reply


def _new_reply(transaction: Transaction, request: TurnRequest, done: TurnResult) -> NewMessage:
    conversation, message = request.conversation, request.message
    return NewMessage(
        kind="character",
        speaker_id=request.actor.id,
        speaker=request.actor.character.name,
        text=done.draft.speech,
        present=messages.present_at(transaction, conversation.world, message.key),
        player=message.player,
        character=request.actor.id,
        answers=message.key,
        # A game may keep its own clock.
        at=message.at,
        actions=done.actions,
        extras=message.whispered,
    )


def turn_of(transaction: Transaction, settings: ReplySettings, world: int, key: int, id: str) -> Turn | None:
    played = _played(transaction, settings, world, key, id)
    if not played:
        return None
    first, *others = (turn for _, turn in sorted(played.items()))
    return replace(first, others=others)


def _played(transaction: Transaction, settings: ReplySettings, world: int, key: int, id: str) -> dict[int, Turn]:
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
            as_reply(settings, reply) if reply else None,
            outcome["scenario"] and ScenarioResult(**outcome["scenario"]),
            outcome["sentiment"],
            outcome["warnings"],
            outcome.get("emotion"),
            outcome["character"],
        )
        if reply:
            played |= _played(transaction, settings, world, reply.key, reply.id)
    return played
