"""Finds what a character is to answer, takes the conversation's lease, and performs the reply's actions."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from greenroom.catalog import Actor
from greenroom.errors import ConflictError
from greenroom.keeping import as_reply
from greenroom.mind.listener import Listener
from greenroom.parts import Parts
from greenroom.replies.actions import ActionContext, ActionSpec, from_request, perform
from greenroom.stage import Cue
from greenroom.storage.database import Transaction
from greenroom.timeline import conversations, messages, turns
from greenroom.timeline.conversations import Conversation
from greenroom.timeline.messages import NewMessage, StoredMessage
from greenroom.timeline.tables import messages as message_rows
from greenroom.turn import take_turn
from greenroom.types import MessageRef, Player, ScenarioResult, Turn

log = logging.getLogger(__name__)


def receive(transaction: Transaction, parts: Parts, conversation: Conversation, new: NewMessage) -> tuple[int, str]:
    """Stores a player's message, unless one with its id is there already. Returns its key and id."""
    if new.id and (sent := messages.as_first_sent(transaction, conversation, new.id)):
        key, speaker_id, text = sent
        if (speaker_id, text) != (new.speaker_id, new.text):
            raise ConflictError(f"The id '{new.id}' belongs to another message. Edit that one, or use a new id.")
        return key, new.id
    message = parts.timeline.append(transaction, conversation, new)
    return message.key, message.id


async def answer(parts: Parts, conversation: Conversation, key: int, id: str, listener: Listener) -> Turn:
    """Answers the message once, however often it is sent."""
    async with parts.leases.hold(conversation) as lease:
        found = await parts.database.read(_message_or_its_turn, parts, conversation, key, id)
        if isinstance(found, Turn):
            listener.say(found.reply.text if found.reply else "")
            return found
        cue = _cue(parts, conversation, found, None)
        turn = await take_turn(parts, lease, cue, listener)
    return await _perform(parts, cue, turn)


async def answer_again(parts: Parts, conversation: Conversation, id: str | None, listener: Listener) -> Turn:
    async with parts.leases.hold(conversation) as lease:
        message, replaced = await parts.database.read(_what_to_redo, conversation, id)
        if replaced and message is replaced:
            actor = parts.catalog.get(replaced.speaker_id)
            shown = await parts.database.write(_next_greeting, parts, conversation, actor, replaced)
            listener.say(shown.text)
            return Turn(MessageRef(shown.id), as_reply(parts, shown))
        cue = _cue(parts, conversation, message, replaced)
        turn = await take_turn(parts, lease, cue, listener)
    return await _perform(parts, cue, turn)


def greeting(conversation: Conversation, actor: Actor, player: Player, number: int) -> NewMessage:
    text = actor.character.macros(player.name, conversation.seed).expand(actor.character.greetings[number])
    return NewMessage(
        "character", actor.id, actor.character.name, text, [actor.id], player.id, actor.id, extras={"greeting": number}
    )


def _cue(parts: Parts, conversation: Conversation, message: StoredMessage, replaced: StoredMessage | None) -> Cue:
    actor = parts.catalog.get((replaced or message).character)
    own = [parts.actions[name] for name in actor.settings.actions if name in parts.actions]
    offered = from_request(message.extras.get("actions", ()), parts.actions)
    return Cue(conversation, actor, message, _by_name([*own, *offered]), replaced)


def _by_name(specs: Sequence[ActionSpec]) -> list[ActionSpec]:
    return list({spec.name: spec for spec in specs}.values())


def _message_or_its_turn(
    transaction: Transaction, parts: Parts, conversation: Conversation, key: int, id: str
) -> StoredMessage | Turn:
    world = conversation.world
    if taken := turns.of_message(transaction, world, key):
        replies = [messages.by_key(transaction, world, turn.reply) for turn in taken]
        standing = [index for index, reply in enumerate(replies) if reply and reply.live]
        index = standing[-1] if standing else 0
        outcome, reply = taken[index].outcome, replies[index]
        scenario = outcome["scenario"] and ScenarioResult(**outcome["scenario"])
        return Turn(
            MessageRef(id),
            as_reply(parts, reply) if reply else None,
            scenario,
            outcome["sentiment"],
            outcome["warnings"],
            outcome.get("emotion"),
        )
    message = messages.by_key(transaction, world, key)
    if message is None:
        raise ConflictError("The message was deleted, so it gets no reply.")
    return message if message.character else Turn(MessageRef(id))


def _what_to_redo(
    transaction: Transaction, conversation: Conversation, id: str | None
) -> tuple[StoredMessage, StoredMessage | None]:
    """The message to answer and the reply to replace. A greeting answers nothing, and stands for both."""
    if id is not None:
        last = messages.by_id(transaction, conversation, id)
    elif found := messages.live(transaction, conversation, message_rows.c.character.is_not(None), last=1):
        last = found[0]
    else:
        raise ConflictError("There is no reply to regenerate yet.")
    if not last.live:
        raise ConflictError(f"The message '{last.id}' was rewound. Go back to its branch first.")
    if last.kind == "player":
        if id is not None:
            raise ConflictError(f"'{id}' is a player's message. Give the id of a reply.")
        return last, None
    message = last if last.answers is None else messages.by_key(transaction, conversation.world, last.answers)
    if message is None:
        raise ConflictError("The message that this reply answered was deleted, so it cannot be regenerated.")
    return message, last


def _next_greeting(
    transaction: Transaction, parts: Parts, conversation: Conversation, actor: Actor, shown: StoredMessage
) -> StoredMessage:
    transaction.lock_world(conversation.world)
    if len(actor.character.greetings) < 2:
        raise ConflictError(f"{actor.character.name} has no other greeting.")
    number = (shown.extras["greeting"] + 1) % len(actor.character.greetings)
    if messages.newest(transaction, conversation) != shown:
        raise ConflictError("The greeting has been answered. Rewind to it first.")
    for sibling in messages.siblings(transaction, conversation, shown):
        if sibling.extras.get("greeting") == number:
            parts.timeline.rewind(transaction, conversation, sibling.key)
            return replace(sibling, live=True)
    parts.timeline.rewind(transaction, conversation, shown.parent)
    player = conversations.find_player(transaction, conversation.world, shown.player)
    return parts.timeline.append(transaction, conversation, greeting(conversation, actor, player, number))


async def _perform(parts: Parts, cue: Cue, turn: Turn) -> Turn:
    """Runs after the lease is given up, so that a function may itself call the engine."""
    parts.worker.wake()
    specs = {spec.name: spec for spec in (*parts.actions.values(), *cue.actions)}
    player = Player(cue.message.speaker_id, cue.message.speaker)
    context = ActionContext(cue.conversation.world_name, cue.conversation.name, cue.actor.id, player)
    for action in turn.reply.actions if turn.reply else ():
        try:
            await perform(specs[action["type"]], action, context)
        except Exception as error:
            log.exception("The action %s failed", action["type"])
            turn = replace(turn, warnings=[*turn.warnings, f"The action {action['type']} failed: {error!r}"])
    return turn
