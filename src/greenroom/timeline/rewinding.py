"""The operations that change what is live: rewind, edit and delete."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TypeAlias

import sqlalchemy as sa

from greenroom.storage.database import Transaction
from greenroom.timeline import conversations, records
from greenroom.timeline.conversations import Conversation
from greenroom.timeline.messages import StoredMessage, within
from greenroom.timeline.records import Series
from greenroom.timeline.tables import messages, revisions
from greenroom.types import Action

# Told, in the same transaction, the lowest position in a series at which a record came or went.
Watcher: TypeAlias = Callable[[Transaction, Series, int], None]


class Timeline:
    def __init__(self, watchers: Mapping[str, Watcher]) -> None:
        """`watchers` are by kind of record."""
        self._watchers = watchers

    def rewind(self, transaction: Transaction, conversation: Conversation, to: int | None) -> None:
        """Moves the head to any message, or to the start. Only rows between the two heads are touched."""
        joining, fork = _path_to(transaction, conversation, to)
        leave = (
            messages.update()
            .where(within(conversation), messages.c.on_path == sa.true(), messages.c.key > (fork or 0))
            .values(on_path=False)
            .returning(messages.c.revision)
        )
        left = list(transaction.execute(leave).scalars())
        if joining:
            join = messages.update().where(
                messages.c.world == conversation.world, messages.c.key == sa.bindparam("joins")
            )
            transaction.execute(join.values(on_path=True), [{"joins": key} for key in joining])
        conversations.set_head(transaction, conversation, to)
        self._flip(transaction, conversation.world, dying=left, living=list(joining.values()))

    def revise(
        self, transaction: Transaction, world: int, message: StoredMessage, text: str, actions: list[Action]
    ) -> StoredMessage:
        """Gives the message a new revision, and leaves the later ones standing."""
        revision = transaction.new_key()
        content = {"message": message.key, "live": message.live, "text": text, "actions": actions}
        transaction.execute(revisions.insert(), {"world": world, "key": revision, **content})
        self._supersede(transaction, world, message, revision)
        return replace(message, revision=revision, text=text, actions=actions)

    def delete(self, transaction: Transaction, world: int, message: StoredMessage) -> None:
        """Leaves a tombstone, and the later messages standing."""
        self._supersede(transaction, world, message, None)

    def _supersede(self, transaction: Transaction, world: int, message: StoredMessage, revision: int | None) -> None:
        row = sa.and_(messages.c.world == world, messages.c.key == message.key)
        transaction.execute(messages.update().where(row).values(revision=revision))
        self._flip(transaction, world, dying=[message.revision], living=[])

    def _flip(self, transaction: Transaction, world: int, dying: list[int | None], living: list[int | None]) -> None:
        lowest: dict[Series, int] = {}
        for keys, live in ((dying, False), (living, True)):
            changed = records.set_revisions_live(transaction, world, [key for key in keys if key is not None], live)
            lowest |= {series: min(position, lowest.get(series, position)) for series, position in changed.items()}
        for series, position in lowest.items():
            if watcher := self._watchers.get(series.kind):
                watcher(transaction, series, position)


def _path_to(
    transaction: Transaction, conversation: Conversation, to: int | None
) -> tuple[dict[int, int | None], int | None]:
    """The messages, with their revisions, that lead from the live path to `to`; and the message where they fork."""
    if to is None:
        return {}, None
    step = sa.select(*messages.c["key", "parent", "revision", "on_path"]).where(messages.c.world == conversation.world)
    climb = step.where(messages.c.key == to).cte("climb", recursive=True)
    climb = climb.union_all(step.where(messages.c.key == climb.c.parent, climb.c.on_path == sa.false()))
    rows = transaction.execute(sa.select(climb)).all()
    fork = next((row.key for row in rows if row.on_path), None)
    return {row.key: row.revision for row in rows if not row.on_path}, fork
