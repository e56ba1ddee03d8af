"""Moves what was said in a conversation to another circle. Sentiment and scenario state stay as they are."""

from dataclasses import replace

import sqlalchemy as sa

from greenroom.memory.recall import Recall
from greenroom.memory.recall.store import RECORD, expire_caches
from greenroom.memory.recall.tables import memories
from greenroom.storage.database import Database, Transaction
from greenroom.timeline import conversations, messages, records
from greenroom.timeline.messages import StoredMessage
from greenroom.timeline.records import Series
from greenroom.timeline.redaction import redact, unredact
from greenroom.timeline.rewinding import Timeline
from greenroom.timeline.scopes import circle_scope
from greenroom.timeline.tables import messages as rows
from greenroom.timeline.tables import records as record_rows
from greenroom.timeline.tables import revisions, sources

# So that a large channel does not hold up everyone else's replies.
_AT_ONCE = 100


async def move_messages(
    database: Database,
    timeline: Timeline,
    recall: Recall,
    world: str,
    conversation: str,
    old_circle: str,
    new_circle: str,
) -> None:
    """The old circle's notepads and journal are written again without them."""

    def unmoved(transaction: Transaction) -> list[int]:
        found = conversations.find(transaction, world, conversation)
        if found is None:
            return []
        keys = sa.select(rows.c.key).where(messages.within(found), rows.c.scope == circle_scope(old_circle))
        return list(transaction.execute(keys.limit(_AT_ONCE)).scalars())

    def move(transaction: Transaction) -> None:
        place, keys = conversations.open_conversation(transaction, world, conversation), unmoved(transaction)
        these = sa.and_(rows.c.world == place.world, rows.c.key.in_(keys))
        _drop_what_was_written(transaction, timeline, place.world, keys)
        transaction.execute(rows.update().where(these).values(scope=circle_scope(new_circle)))
        for row in transaction.execute(messages.SELECT.where(these).order_by(rows.c.key)).all():
            recall.index(transaction, place, StoredMessage(*row))
        expire_caches(transaction)
        if not unmoved(transaction):
            moved = messages.live(transaction, place, rows.c.kind == "player", rows.c.scope == circle_scope(new_circle))
            as_they_were = [replace(message, scope=circle_scope(old_circle)) for message in moved]
            redact(transaction, timeline, place.world, as_they_were, spared=place.key)
            unredact(transaction, timeline, place.world, moved)

    while await database.read(unmoved):
        await database.write(move)


def _drop_what_was_written(transaction: Transaction, timeline: Timeline, world: int, keys: list[int]) -> None:
    hooks = timeline.edit_hooks
    written = (
        sa.select(*record_rows.c["key", "kind", "subject", "player"])
        .select_from(record_rows.join(sources).join(revisions))
        .where(revisions.c.world == world, revisions.c.message.in_(keys), record_rows.c.kind.in_([RECORD, *hooks]))
    )
    # A rumour that was only told here is of a deed elsewhere, and stays.
    of_elsewhere = sa.exists().where(
        memories.c.world == world,
        memories.c.key == record_rows.c.key,
        memories.c.tellers.is_not(None),
        memories.c.revision != revisions.c.key,
    )
    found = transaction.execute(written.where(~of_elsewhere).distinct()).all()
    for series in {Series(world, *row[1:]) for row in found if row.kind in hooks}:
        hooks[series.kind](transaction, series, 0)
    records.delete(transaction, world, [row.key for row in found])
