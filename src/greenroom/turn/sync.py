"""Follows the history of a client that keeps the chat itself, and does for its replies what a turn would."""

from dataclasses import dataclass, replace

import sqlalchemy as sa

from greenroom.relationships import ledger
from greenroom.relationships.ledger import Ledger
from greenroom.relationships.tables import ratings
from greenroom.scenario import stories
from greenroom.storage import jobs, tables
from greenroom.storage.database import Database, Transaction
from greenroom.timeline import conversations, messages, syncing
from greenroom.timeline.conversations import Conversation
from greenroom.timeline.messages import StoredMessage
from greenroom.timeline.rewinding import Timeline
from greenroom.timeline.syncing import History, Synced
from greenroom.timeline.tables import messages as message_rows
from greenroom.turn.receive import ConversationAddress
from greenroom.types import Player

# For a client that says it is generating, and is never heard from again.
_LONGEST_HOLD_SECONDS = 300


# A client asks for notes turn by turn, so the bulk of a long history has had none.
_REPLIES_WITH_RUNS = 12


@dataclass(frozen=True)
class HistorySync:
    database: Database
    timeline: Timeline
    ledger: Ledger

    async def store(
        self, address: ConversationAddress, history: History, player: Player | None, generating: bool
    ) -> list[str]:
        """The messages' ids. A long history is stored in steps, so that others can write in between."""
        opening = syncing.Opening(history)
        model_jobs = [each.kind for each in self.timeline.features if each.job and each.job_calls_a_model]
        if player is None and address.private:
            player = next(
                (Player(new.speaker_id, new.speaker) for new in history.messages if new.kind == "player"), None
            )

        def step(transaction: Transaction) -> list[str] | None:
            opened = address.enter(transaction, player)
            if some := opening.step(transaction, self.timeline, opened):
                self._follow_up(transaction, opened, some)
                return None
            synced = self.apply(transaction, opened, history)
            jobs.hold(transaction, opened.world, model_jobs, _LONGEST_HOLD_SECONDS if generating else 0)
            return synced.ids

        ids = None
        while ids is None:
            ids = await self.database.write(step)
        return ids

    def apply(self, transaction: Transaction, conversation: Conversation, history: History) -> Synced:
        synced = syncing.sync(transaction, self.timeline, conversation, history)
        self._follow_up(transaction, conversation, synced)
        return synced

    def _follow_up(self, transaction: Transaction, conversation: Conversation, synced: Synced) -> None:
        """Does for each new reply what a turn does as it ends."""
        world = conversation.world
        for id, name in {new.speaker_id: new.speaker for new in synced.added if new.kind == "player"}.items():
            conversations.admit(transaction, conversation, Player(id, name), None, None)
        for reply in synced.added[-_REPLIES_WITH_RUNS:]:
            if reply.kind == "character":
                stories.give_to_reply(transaction, world, reply)
        for reply in synced.added:
            if not (reply.character and reply.answers) or {"rated", "journaled"} <= reply.extras.keys():
                continue
            answered = messages.by_key(transaction, world, reply.answers)
            if answered is None or answered.kind != "player":
                continue
            if "rated" not in reply.extras:
                self.answered_by(transaction, conversation, answered, reply.character)
            if "journaled" not in reply.extras:
                self.timeline.answered(transaction, world, reply.character, answered)
        for message in synced.restored:
            _resume_rating(transaction, conversation, message)

    def answered_by(
        self, transaction: Transaction, conversation: Conversation, message: StoredMessage, character: str
    ) -> None:
        """In a group, who answers comes out one reply at a time. The one rating moves each of them."""
        if character in message.answerers:
            return
        extras = (
            {**message.extras, "others": [*message.answerers[1:], character]} if message.character else message.extras
        )
        row = sa.and_(message_rows.c.world == conversation.world, message_rows.c.key == message.key)
        transaction.execute(
            message_rows.update().where(row).values(character=message.character or character, extras=extras)
        )
        alone = replace(message, character=character, extras={**message.extras, "others": []})
        self.ledger.note(transaction, conversation, alone)


def _resume_rating(transaction: Transaction, conversation: Conversation, message: StoredMessage) -> None:
    """A rating's job gives up on a text that was edited away before its turn came, and this one is back."""
    world, revision, job = conversation.world, message.revision, tables.jobs.c
    unrated = sa.exists().where(ratings.c.world == world, ratings.c.revision == revision, ratings.c.rating.is_(None))
    waiting = sa.select(job.payload).where(job.world == world, job.kind == ledger.KIND)
    if not transaction.execute(sa.select(unrated)).scalar():
        return
    if all(payload["revision"] != revision for payload in transaction.execute(waiting).scalars()):
        caller = {"character": message.character, "circle": conversation.circle, "player": message.player}
        jobs.enqueue(transaction, world, ledger.KIND, {"message": message.key, "revision": revision, **caller})
