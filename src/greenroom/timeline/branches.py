"""Where a conversation forks, and how far each of its branches was played."""

from dataclasses import dataclass, field

import sqlalchemy as sa

from greenroom.storage.database import Transaction
from greenroom.timeline import conversations
from greenroom.timeline.conversations import Conversation
from greenroom.timeline.messages import within
from greenroom.timeline.tables import messages, revisions
from greenroom.types import Json


@dataclass(frozen=True)
class Fork:
    """`ends` has the last message of each version. `shown` is the live one's place among them, if it can be seen."""

    after: str | None
    ends: list[str]
    shown: int | None
    message: str | None


@dataclass
class Branches:
    """`forward` is where a rewound conversation had got to. `silent` are the messages that were met with silence."""

    forks: list[Fork] = field(default_factory=list)
    forward: str | None = None
    edited: list[str] = field(default_factory=list)
    silent: list[str] = field(default_factory=list)


def note_leaving(transaction: Transaction, conversation: Conversation) -> None:
    """Before a rewind, so that going forward again leads here, and not to a branch that was written later."""
    head = within(conversation), messages.c.key == conversations.head(transaction, conversation)
    for extras in transaction.execute(sa.select(messages.c.extras).where(*head)).scalars().all():
        transaction.execute(messages.update().where(*head).values(extras=extras | {"left": transaction.new_key()}))


def branches_of(transaction: Transaction, conversation: Conversation) -> Branches:
    of_message = sa.and_(revisions.c.world == messages.c.world, revisions.c.message == messages.c.key)
    first = sa.select(sa.func.min(revisions.c.key)).where(of_message).correlate(messages).scalar_subquery()
    current = revisions.alias("current")
    select = (
        sa.select(*messages.c["key", "id", "parent", "on_path", "kind", "extras", "revision"], first.label("first"))
        .add_columns(current.c.silent, current.c.generation, current.c.unredacted)
        .outerjoin(current, sa.and_(current.c.world == messages.c.world, current.c.key == messages.c.revision))
    )
    rows = transaction.execute(select.where(within(conversation)).order_by(messages.c.key)).all()
    seen = {row.key: row.id for row in rows if row.revision and not row.silent and row.kind != "cue"}
    # The end of each message's branch that was played last, as a time and a key. Children come before their parents.
    ends: dict[int | None, tuple[int, int]] = {}
    children: dict[int | None, list[sa.Row[*tuple[Json, ...]]]] = {}
    for row in reversed(rows):
        if row.extras.get("idle") and not row.extras.get("taken_up"):
            continue
        if row.key in ends or row.key in seen:
            when, end = ends.get(row.key, (row.key, row.key))
            ends[row.key] = latest = max(when, row.extras.get("left", 0)), end
            ends[row.parent] = max(latest, ends.get(row.parent, latest))
            children.setdefault(row.parent, []).append(row)

    found, last, head = Branches(), None, None
    for row in (row for row in rows if row.on_path):
        versions = sorted(children.get(row.parent, ()), key=lambda each: (each.extras.get("swipe", each.key), each.key))
        keys = [each.key for each in versions if each.key in seen or each.key == row.key]
        if set(keys) - {row.key}:
            shown = keys.index(row.key) if row.key in keys else None
            found.forks.append(Fork(last, [seen[ends[key][1]] for key in keys], shown, seen.get(row.key)))
        if row.silent and row.kind == "character" and last:
            found.silent.append(last)
        if row.key in seen and row.revision not in (row.first, row.generation) and row.unredacted is None:
            found.edited.append(row.id)
        last, head = seen.get(row.key, last), row.key
    if head in ends and ends[head][1] != head:
        found.forward = seen[ends[head][1]]
    return found
