"""Tells those who were present how an action of a reply went."""

from greenroom.errors import ConflictError, NotFoundError
from greenroom.project.prompts import Prompts
from greenroom.storage.database import Transaction
from greenroom.timeline import messages
from greenroom.timeline.conversations import Conversation
from greenroom.timeline.messages import NewMessage, StoredMessage
from greenroom.timeline.rewinding import Timeline
from greenroom.timeline.tables import messages as rows

_OUTCOME = rows.c.extras["outcome"].as_string()


def tell(
    transaction: Transaction,
    timeline: Timeline,
    prompts: Prompts,
    conversation: Conversation,
    id: str,
    action: str | int,
    ok: bool,
    detail: str,
    at: str | None,
) -> str:
    """Stores the outcome as an event, once, and returns its id. Idle talk that is still set aside gets none."""
    reply = messages.by_id(transaction, conversation, id)
    places = _places_of(action, reply)
    if messages.idle_cue_of(transaction, conversation.world, reply):
        return id
    if not reply.live:
        raise ConflictError(f"The reply '{id}' was rewound, so its actions have no outcome.")
    slots = {"char": reply.speaker, "action": reply.actions[places[0]]["type"], "detail": detail}
    text = prompts.render("outcome", result="worked" if ok else "failed", **slots).strip()
    marks = [f"{reply.revision}-{place}" for place in places]
    told = messages.live(transaction, conversation, rows.c.key > reply.key, _OUTCOME.in_(marks))
    # A type that the reply holds twice means the first that has no outcome yet.
    waiting = [mark for mark in marks if all(each.extras["outcome"] != mark for each in told)]
    if not waiting:
        if same := [each.id for each in told if each.text == text]:
            return same[-1]
        raise ConflictError(f"That action has another outcome. Delete the message '{told[-1].id}' first.")
    own, moment = {"outcome": waiting[0], **reply.whispered}, at or reply.at
    hearers = messages.present_at(transaction, conversation.world, reply.key)
    new = NewMessage("event", reply.speaker_id, reply.speaker, text, hearers, reply.player, None, at=moment, extras=own)
    return timeline.append(transaction, conversation, new).id


def _places_of(action: str | int, reply: StoredMessage) -> list[int]:
    types = [each["type"] for each in reply.actions]
    if places := [place for place, each in enumerate(types) if action in (place, each)]:
        return places
    raise NotFoundError(f"The reply '{reply.id}' has no action {action!r:.60}. It has: {', '.join(types) or 'none'}.")
