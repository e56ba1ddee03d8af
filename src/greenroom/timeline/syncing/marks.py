"""Recognises a client's chat by its history, among those of one owner."""

import hashlib
from collections.abc import Callable, Sequence

import sqlalchemy as sa

from greenroom.storage.database import Transaction, Upsert
from greenroom.storage.schema import worlds
from greenroom.timeline import conversations
from greenroom.timeline.conversations import Conversation
from greenroom.timeline.messages import StoredMessage
from greenroom.timeline.syncing.matching import ClientMessage, SyncPlan, plan
from greenroom.timeline.syncing.tree import MessageTree, normalised
from greenroom.timeline.tables import chat_marks
from greenroom.timeline.tables import conversations as conversation_rows

_LATEST_LOOKED_UP = 200
_CHATS_COMPARED = 8
# This much of the same replies is no coincidence, whatever else differs.
_TELLING_CHARACTERS = 80

_ADD = Upsert(chat_marks, lambda insert: insert.on_conflict_do_nothing())
_ITS_CONVERSATION = sa.and_(
    conversation_rows.c.world == chat_marks.c.world, conversation_rows.c.key == chat_marks.c.conversation
)
_LIKELIEST = (
    sa.select(worlds.c.name, conversation_rows.c.name)
    .select_from(chat_marks.join(conversation_rows, _ITS_CONVERSATION).join(worlds, worlds.c.key == chat_marks.c.world))
    .where(chat_marks.c.digest.in_(sa.bindparam("digests", expanding=True)), worlds.c.name.is_not(None))
    .group_by(worlds.c.name, conversation_rows.c.name)
    .order_by(sa.func.count(chat_marks.c.digest.distinct()).desc(), sa.func.max(chat_marks.c.revision).desc())
    .limit(_CHATS_COMPARED)
)


def mark(transaction: Transaction, conversation: Conversation, owner: str, said: Sequence[StoredMessage]) -> None:
    for message in said:
        row = {"world": conversation.world, "revision": message.revision, "conversation": conversation.key}
        transaction.execute(_ADD, {**row, "digest": _digest(owner, normalised(message.text))})


def recognise(
    transaction: Transaction, owner: str, entries: Sequence[ClientMessage], world_of: Callable[[str], str]
) -> Conversation | None:
    """`world_of` says where a conversation of this name belongs, so that a copy of its world is not taken for it."""
    digests = list({_digest(owner, entry.text) for entry in entries[-_LATEST_LOOKED_UP:]})
    fitting: list[tuple[SyncPlan, Conversation]] = []
    for world, name in transaction.execute(_LIKELIEST, {"digests": digests}).all():
        if world == world_of(name):
            conversation = conversations.require(transaction, world, name)
            tree = MessageTree(transaction, conversation)
            if _is_the_same_chat(tree, reading := plan(tree, entries)):
                fitting.append((reading, conversation))
    best = max(fitting, key=lambda each: (each[0].kept, not each[0].truncated, -each[0].changes), default=None)
    return best[1] if best else None


def _is_the_same_chat(tree: MessageTree, reading: SyncPlan) -> bool:
    """Greetings and first lines repeat from chat to chat. Replies are what tells them apart."""
    said = [node for node in tree.nodes if node.kind == "player"]
    replies = sum(
        min(len(entry.text), max(map(len, node.texts)))
        for entry, node in reading.found
        if node.kind == "character" and said and node.key > said[0].key
        if any(text and (entry.text.startswith(text) or text.startswith(entry.text)) for text in node.texts)
    )
    if replies >= _TELLING_CHARACTERS:
        return True
    mostly_known = reading.kept * 2 >= len(reading.entries) - 1
    # A short window has little to show, so all of it but the newest line must fit.
    fits = all(reading.placed[:-1]) and not reading.changes
    if replies and mostly_known and (reading.kept > 2 or fits or not reading.truncated):
        return True
    # Until its first reply is taken up, a chat is known by holding everything that its player has said.
    return not reading.changes and not reading.truncated and set(said) <= set(reading.placed)


def _digest(owner: str, text: str) -> str:
    return hashlib.sha256(f"{owner}\n{text}".encode()).hexdigest()[:32]
