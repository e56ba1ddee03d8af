"""The operations that change what is live: append, rewind, edit, delete and restore.

Idle talk is set aside, so that chatter does not fill the history. The next message brings the last of it in.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import sqlalchemy as sa

from greenroom.storage.database import Transaction
from greenroom.storage.schema import given
from greenroom.storage.worker import Handler
from greenroom.timeline import conversations, messages, records
from greenroom.timeline.conversations import Conversation
from greenroom.timeline.messages import NewMessage, StoredMessage, add_revision, append
from greenroom.timeline.records import Series
from greenroom.timeline.redaction import GAP, attached, redact, unredact, with_attachments
from greenroom.timeline.tables import attachments, sources
from greenroom.timeline.tables import conversations as conversation_rows
from greenroom.timeline.tables import messages as rows
from greenroom.timeline.tables import records as record_rows
from greenroom.types import Action

# Told the lowest position in a series at which a record came or went.
ChangeHook: TypeAlias = Callable[[Transaction, Series, int], None]
# Told of each new revision of a message.
MessageHook: TypeAlias = Callable[[Transaction, Conversation, StoredMessage], None]

_UPDATE = rows.update().where(given(*rows.c["world", "key"]))
_LEAVE_PATH = (
    rows.update()
    .where(given(*rows.c["world", "conversation"]), rows.c.on_path == sa.true())
    .where(rows.c.key > sa.bindparam("fork"))
    .values(on_path=False)
    .returning(rows.c.key, rows.c.revision)
)
_STEP = sa.select(*rows.c["key", "parent", "revision", "on_path"]).where(given(rows.c.world))
_START = _STEP.where(given(rows.c.key)).cte("climb", recursive=True)
_CLIMB = sa.select(_START.union_all(_STEP.where(rows.c.key == _START.c.parent, _START.c.on_path == sa.false())))

_LINES_KEPT = 3
_HEAD = sa.select(sa.func.coalesce(conversation_rows.c.head, 0)).where(conversations.THIS_ROW).scalar_subquery()
_SINCE_THE_HEAD = (
    messages.SELECT.where(given(*rows.c["world", "conversation"]), rows.c.on_path == sa.false(), rows.c.key > _HEAD)
    .where(rows.c.kind == "cue", sa.func.coalesce(rows.c.parent, 0) == _HEAD)
    .order_by(rows.c.key.desc())
    .limit(_LINES_KEPT)
)


@dataclass(frozen=True)
class Feature:
    """How one kind of record follows the conversation. Each hook runs in the transaction that makes the change.

    `on_change` hears whenever one of its records comes or goes. `on_edit` hears only of edits and deletions, which no
    rewind takes back. `on_scene` hears only of events, and of messages with several characters present that are no
    replies. `on_revision` is told a message's key, and the revision that an edit or its undoing is about to give it.
    `on_taken_back` is told of words that were edited away, deleted or redacted, and what now stands for them.
    `job` runs the background jobs of this kind.
    """

    kind: str
    on_message: MessageHook | None = None
    on_scene: MessageHook | None = None
    on_revision: Callable[[Transaction, int, int, int], None] | None = None
    on_taken_back: Callable[[Transaction, int, Sequence[StoredMessage], str], None] | None = None
    on_answered: Callable[[Transaction, int, str, StoredMessage], None] | None = None
    on_change: ChangeHook | None = None
    on_edit: ChangeHook | None = None
    job: Handler | None = None
    job_calls_a_model: bool = True


class Timeline:
    def __init__(self, *features: Feature) -> None:
        self.features = features
        self.jobs = {each.kind: each.job for each in features if each.job}
        self.edit_hooks = {each.kind: each.on_edit for each in features if each.on_edit}
        self._change_hooks = {each.kind: each.on_change for each in features if each.on_change}

    def answered(self, transaction: Transaction, world: int, character: str, message: StoredMessage) -> None:
        """Call it once the character's reply to this message is stored."""
        for feature in self.features:
            if feature.on_answered:
                feature.on_answered(transaction, world, character, message)

    def append(self, transaction: Transaction, conversation: Conversation, new: NewMessage) -> StoredMessage:
        return self.announce(transaction, conversation, append(transaction, conversation, new))

    def rewind(self, transaction: Transaction, conversation: Conversation, to: int | None) -> None:
        """Moves the head to any message, or to the start. Only rows between the two heads are touched."""
        world = conversation.world
        transaction.lock_world(world)
        joining, fork = _path_to(transaction, conversation, to)
        after_fork = {"of_world": conversation.world, "of_conversation": conversation.key, "fork": fork or 0}
        left = {row.key: row.revision for row in transaction.execute(_LEAVE_PATH, after_fork)}
        if joining:
            transaction.execute(
                _UPDATE, [{"of_world": conversation.world, "of_key": key, "on_path": True} for key in joining]
            )
        conversations.set_head(transaction, conversation, to)
        self._flip(transaction, conversation.world, [*left.values()], [*joining.values()], moved=[*left, *joining])
        redact(transaction, self, world, with_attachments(transaction, world, [*left]), spared=conversation.key)
        unredact(transaction, self, world, with_attachments(transaction, world, [*joining]))

    def revise(
        self,
        transaction: Transaction,
        conversation: Conversation,
        message: StoredMessage,
        text: str,
        actions: list[Action],
        rewritten: bool = False,
        unredacted: str | None = None,
    ) -> StoredMessage:
        """Gives the message a new revision, and leaves the later ones standing. A model has `rewritten` it."""
        key = transaction.new_key()
        generation = key if rewritten else message.generation
        revised = replace(
            message, revision=key, text=text, actions=actions, generation=generation, unredacted=unredacted
        )
        add_revision(transaction, conversation.world, revised)
        self._revising(transaction, conversation.world, message.key, key)
        self._supersede(transaction, conversation.world, message, key)
        if message.kind == "player":
            self._take_back(transaction, conversation.world, [message])
            unredact(transaction, self, conversation.world, [revised] if revised.live else [])
        return self.announce(transaction, conversation, revised)

    def delete(self, transaction: Transaction, world: int, *deleted: StoredMessage) -> None:
        """Leaves tombstones, and the later messages standing."""
        lost = with_attachments(transaction, world, [message.key for message in deleted])
        for message in deleted:
            self._supersede(transaction, world, message, None)
        self._take_back(transaction, world, lost)

    def detach(self, transaction: Transaction, world: int, *which: sa.ColumnElement[bool]) -> None:
        """Deletes these attachments, and leaves their messages standing."""
        lost = attached(transaction, world, *which)
        transaction.execute(attachments.delete().where(attachments.c.world == world, *which))
        redact(transaction, self, world, lost)

    def restore(self, transaction: Transaction, world: int, message: int, current: int | None, revision: int) -> None:
        """Takes back an edit or a deletion on the path. What was made from that revision comes back with it."""
        self._revising(transaction, world, message, revision)
        transaction.execute(_UPDATE, {"of_world": world, "of_key": message, "revision": revision})
        for series, position in self._flip(transaction, world, [current], [revision], moved=[]).items():
            if (on_edit := self.edit_hooks.get(series.kind)) and drop_retellings(transaction, series):
                on_edit(transaction, series, position)
        unredact(transaction, self, world, with_attachments(transaction, world, [message]))

    def retract(self, transaction: Transaction, world: int, revisions: Sequence[int | None]) -> None:
        """Ends revisions that no message points to any more."""
        for series, position in self._flip(transaction, world, dying=revisions, living=[], moved=[]).items():
            if on_edit := self.edit_hooks.get(series.kind):
                on_edit(transaction, series, position)

    def announce(self, transaction: Transaction, conversation: Conversation, message: StoredMessage) -> StoredMessage:
        for feature in self.features:
            if feature.on_message:
                feature.on_message(transaction, conversation, message)
            if feature.on_scene and (message.kind == "event" or message.extras.get("company")):
                feature.on_scene(transaction, conversation, message)
        return message

    def taken_back(self, transaction: Transaction, world: int, lost: Sequence[StoredMessage], instead: str) -> None:
        for feature in self.features:
            if feature.on_taken_back:
                feature.on_taken_back(transaction, world, lost, instead)

    def _take_back(self, transaction: Transaction, world: int, lost: Sequence[StoredMessage]) -> None:
        redact(transaction, self, world, lost)
        self.taken_back(transaction, world, lost, GAP)

    def _revising(self, transaction: Transaction, world: int, message: int, revision: int) -> None:
        for feature in self.features:
            if feature.on_revision:
                feature.on_revision(transaction, world, message, revision)

    def _supersede(self, transaction: Transaction, world: int, message: StoredMessage, revision: int | None) -> None:
        transaction.execute(_UPDATE, {"of_world": world, "of_key": message.key, "revision": revision})
        self.retract(transaction, world, [message.revision])

    def _flip(
        self,
        transaction: Transaction,
        world: int,
        dying: Sequence[int | None],
        living: Sequence[int | None],
        moved: list[int],
    ) -> dict[Series, int]:
        transaction.lock_world(world)
        dead, alive = [*filter(None, dying)], [*filter(None, living)]
        records.set_revisions_live(transaction, world, dead, False)
        records.set_revisions_live(transaction, world, alive, True)
        lowest = records.reconsider(transaction, world, dead + alive, moved)
        for series, position in lowest.items():
            if on_change := self._change_hooks.get(series.kind):
                on_change(transaction, series, position)
        return lowest


def drop_retellings(transaction: Transaction, series: Series) -> bool:
    """Deletes what was written in the place of records that are now back, so that no message is told twice."""
    cited = sa.select(sources.c.record, sources.c.revision).join_from(sources, record_rows).order_by(sources.c.record)
    tellers: dict[int, int] = {}
    doomed: set[int] = set()
    for record, revision in transaction.execute(cited.where(series.rows, record_rows.c.live)):
        if tellers.setdefault(revision, record) != record:
            doomed.add(record)
    records.delete(transaction, series.world, list(doomed))
    return bool(doomed)


def _path_to(
    transaction: Transaction, conversation: Conversation, to: int | None
) -> tuple[dict[int, int | None], int | None]:
    """The messages, with their revisions, that lead from the live path to `to`; and the message where they fork."""
    if to is None:
        return {}, None
    steps = transaction.execute(_CLIMB, {"of_world": conversation.world, "of_key": to}).all()
    fork = next((row.key for row in steps if row.on_path), None)
    return {row.key: row.revision for row in steps if not row.on_path}, fork


def take_up_idle_talk(transaction: Transaction, timeline: Timeline, conversation: Conversation) -> None:
    """Puts the lines that were said since the head onto the path, where they are like any others."""
    for cue, line in _lines(transaction, conversation):
        head = conversations.head(transaction, conversation)
        _update(transaction, conversation, cue, extras=cue.extras | {"taken_up": True})
        # Key order is path order, so the cue of a line that was written at the same time as the last stays aside.
        _update(transaction, conversation, cue if cue.key > (head or 0) else line, parent=head)
        timeline.rewind(transaction, conversation, line.key)
        timeline.announce(transaction, conversation, replace(line, live=True))


def drop_idle_talk(transaction: Transaction, conversation: Conversation) -> None:
    """After a rewind, which takes back whatever was said since."""
    for cue in _waiting(transaction, conversation):
        _update(transaction, conversation, cue, extras=cue.extras | {"passed_over": True})


def last_idle_line(transaction: Transaction, conversation: Conversation) -> StoredMessage | None:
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
