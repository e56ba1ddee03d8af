"""Forgets a player in a world and its saves, and again in whatever is later restored or imported from before that."""

import hashlib
from datetime import UTC, datetime
from typing import TypeAlias

import sqlalchemy as sa

from greenroom.challenge import store as challenge
from greenroom.memory.recall import store as memories
from greenroom.memory.recall.tables import memories as memory_rows
from greenroom.scenario import quotes, stories
from greenroom.storage.database import Transaction, Upsert
from greenroom.storage.schema import worlds
from greenroom.timeline import conversations, erasing
from greenroom.timeline.redaction import attached, redact
from greenroom.timeline.rewinding import Timeline
from greenroom.timeline.tables import attachments, messages, players, records
from greenroom.timeline.tables import conversations as conversation_rows
from greenroom.worlds import saves
from greenroom.worlds.tables import forgotten_players as forgotten

# A player's digest, and when they were forgotten.
Note: TypeAlias = tuple[str, str]

_ADD = Upsert(forgotten, lambda insert: insert.on_conflict_do_nothing())


def forget_player(transaction: Transaction, timeline: Timeline, world: str, id: str) -> int | None:
    """How many messages went, or None if the world holds nothing of them."""
    keys = saves.lock_with_copies(transaction, world)
    counts = [count for key in keys if (count := _erase(transaction, timeline, key, id)) is not None]
    note = {"digest": _digest(id), "at": datetime.now(UTC).isoformat(), "erased": True}
    for key in keys if counts else ():
        transaction.execute(_ADD, {"world": key, **note})
    if played := challenge.forget(transaction, world, id):
        transaction.note_erasure()
    return max(counts, default=0 if played else None)


def forget_conversation(transaction: Transaction, timeline: Timeline, world: str, name: str) -> None:
    for key in saves.lock_with_copies(transaction, world):
        its = sa.select(conversation_rows.c.key).where(
            conversation_rows.c.world == key, conversation_rows.c.name == name
        )
        if found := transaction.execute(its).scalar():
            transaction.note_erasure()
            memories.expire_caches(transaction)
            conversation = conversations.by_key(transaction, key, found)
            said = erasing.all_said(transaction, key, messages.c.conversation == found)
            quotes.take_out(transaction, key, said)
            erasing.empty_conversation(transaction, timeline, conversation)
            redact(transaction, timeline, key, said, erase=True)
            transaction.execute(conversation_rows.delete().where(conversation.row))


def notes_of(transaction: Transaction, world: str) -> list[Note]:
    found = sa.select(forgotten.c.digest, forgotten.c.at).join_from(forgotten, worlds).where(worlds.c.name == world)
    return [(row.digest, row.at) for row in transaction.execute(found)]


def carry_over(transaction: Transaction, notes: list[Note], keys: list[int], made_at: str) -> None:
    """These worlds have come from a file. Whoever was forgotten after it was made is left for `finish` to erase."""
    for digest, at in notes:
        for key in keys if datetime.fromisoformat(at) >= datetime.fromisoformat(made_at) else ():
            transaction.execute(_ADD, {"world": key, "digest": digest, "at": at, "erased": False})


def finish(transaction: Transaction, timeline: Timeline) -> None:
    left = sa.select(forgotten.c.world, worlds.c.name, forgotten.c.digest).join_from(forgotten, worlds)
    found = transaction.execute(left.where(~forgotten.c.erased)).all()
    for key, name, digest in found:
        transaction.lock_world(key)
        known = sa.union(
            sa.select(players.c.id).where(players.c.world == key),
            sa.select(records.c.player).where(records.c.world == key),
            sa.select(attachments.c.player).where(attachments.c.world == key),
            sa.select(memory_rows.c.player).where(memory_rows.c.world == key),
        )
        for id in [id for id in transaction.execute(known).scalars() if id and _digest(id) == digest]:
            _erase(transaction, timeline, key, id)
            if name:
                challenge.forget(transaction, name, id)
        transaction.execute(forgotten.update().where(forgotten.c.world == key).values(erased=True))


def _erase(transaction: Transaction, timeline: Timeline, world: int, id: str) -> int | None:
    added = [each for each in memories.added(transaction, world, kind="note") if each.player == id]
    if not added and not erasing.knows_of(transaction, world, id):
        return None
    transaction.note_erasure()
    for each in added:
        memories.remove(transaction, world, each.key)
    memories.expire_caches(transaction)
    stories.forget(transaction, world, id)
    said = erasing.all_said(transaction, world, messages.c.player == id)
    quotes.take_out(transaction, world, said)
    said += attached(transaction, world, attachments.c.player == id)
    count = erasing.forget(transaction, timeline, world, id)
    redact(transaction, timeline, world, said, erase=True)
    return count


def _digest(id: str) -> str:
    return hashlib.sha256(id.encode()).hexdigest()
