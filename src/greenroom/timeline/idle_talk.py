"""Idle talk is set aside, so that chatter does not fill the history. The next message brings the last of it in."""

from dataclasses import replace

import sqlalchemy as sa

from greenroom.storage.database import Transaction
from greenroom.storage.schema import given
from greenroom.timeline import conversations, messages
from greenroom.timeline.conversations import Conversation
from greenroom.timeline.messages import StoredMessage
from greenroom.timeline.rewinding import Timeline
from greenroom.timeline.tables import conversations as conversation_rows
from greenroom.timeline.tables import messages as rows

_LINES_KEPT = 3
_HEAD = sa.select(sa.func.coalesce(conversation_rows.c.head, 0)).where(conversations.THIS_ROW).scalar_subquery()
_SINCE_THE_HEAD = (
    messages.SELECT.where(given(*rows.c["world", "conversation"]), rows.c.on_path == sa.false(), rows.c.key > _HEAD)
    .where(rows.c.kind == "cue", sa.func.coalesce(rows.c.parent, 0) == _HEAD)
    .order_by(rows.c.key.desc())
    .limit(_LINES_KEPT)
)


def take_up(transaction: Transaction, timeline: Timeline, conversation: Conversation) -> None:
    """Puts the lines that were said since the head onto the path, where they are like any others."""
    for cue, line in _lines(transaction, conversation):
        head = conversations.head(transaction, conversation)
        _update(transaction, conversation, cue, extras=cue.extras | {"taken_up": True})
        # Key order is path order, so the cue of a line that was written at the same time as the last stays aside.
        _update(transaction, conversation, cue if cue.key > (head or 0) else line, parent=head)
        timeline.rewind(transaction, conversation, line.key)
        timeline.announce(transaction, conversation, replace(line, live=True))


def pass_over(transaction: Transaction, conversation: Conversation) -> None:
    """After a rewind, which takes back whatever was said since."""
    for cue in _waiting(transaction, conversation):
        _update(transaction, conversation, cue, extras=cue.extras | {"passed_over": True})


def last_line(transaction: Transaction, conversation: Conversation) -> StoredMessage | None:
    return next((line for _, line in reversed(_lines(transaction, conversation))), None)


def _waiting(transaction: Transaction, conversation: Conversation) -> list[StoredMessage]:
    found = transaction.execute(_SINCE_THE_HEAD, {**conversation.bound, "of_conversation": conversation.key})
    cues = [StoredMessage(*row) for row in reversed(found.all())]
    return [cue for cue in cues if cue.is_aside and not cue.extras.get("passed_over")]


def _lines(transaction: Transaction, conversation: Conversation) -> list[tuple[StoredMessage, StoredMessage]]:
    """Each with its cue, in the order that they were said."""
    if not (cues := {cue.key: cue for cue in _waiting(transaction, conversation)}):
        return []
    said = messages.SELECT.where(messages.within(conversation), rows.c.parent.in_(cues), messages.SPOKEN)
    return [(cues[row.parent], StoredMessage(*row)) for row in transaction.execute(said.order_by(rows.c.key))]


def _update(transaction: Transaction, conversation: Conversation, message: StoredMessage, **values: object) -> None:
    transaction.execute(rows.update().where(messages.within(conversation), rows.c.key == message.key).values(**values))
