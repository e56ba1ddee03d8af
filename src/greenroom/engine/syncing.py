"""`engine.sync` and `engine.notes`: for a client that keeps the chat itself."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Literal
from weakref import WeakValueDictionary

import sqlalchemy as sa

from greenroom import arguments
from greenroom.arguments import DEFAULT, PlayerLike
from greenroom.errors import InputError
from greenroom.memory.writings import journal, notepad
from greenroom.parts import Parts
from greenroom.relationships import ledger
from greenroom.relationships.tables import ratings
from greenroom.scenario import steps
from greenroom.storage import jobs
from greenroom.storage.database import Transaction
from greenroom.timeline import conversations, messages, syncing
from greenroom.timeline.conversations import Conversation
from greenroom.timeline.messages import StoredMessage
from greenroom.timeline.syncing import History, Synced
from greenroom.timeline.tables import messages as message_rows
from greenroom.turn.client_history import marked, read_history
from greenroom.turn.client_model import Wishes, take_notes
from greenroom.turn.context import TurnRequest
from greenroom.turn.listener import Listener
from greenroom.turn.receive import ConversationAddress
from greenroom.types import Json, Notes, Player, StageOutput

_USE_A_MODEL = (ledger.KIND, notepad.KIND, journal.KIND)
# For a client that says it is generating, and is never heard from again.
_LONGEST_HOLD_SECONDS = 300
# A client asks for notes turn by turn, so the bulk of a long history has had none.
_REPLIES_WITH_RUNS = 12


class Syncing:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        # A long history is stored in steps, and a later one must not overtake it.
        self._syncing: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()

    async def sync(
        self,
        messages: Sequence[Mapping[str, Json]],
        *,
        character: str | None = None,
        player: PlayerLike | None = None,
        present: Sequence[str] = (),
        world: str = DEFAULT,
        conversation: str = DEFAULT,
        circle: str | None = None,
        private: bool | None = None,
        sentiment: bool = True,
        memory: bool = True,
        old: bool = False,
        generating: bool = False,
        fresh: bool = False,
    ) -> list[str]:
        """Makes the live messages those of a client's history, and returns their ids. It calls no model.

        Each message has `text` and `kind`, and may have `id`, `speaker_id`, `speaker`, `at` and `present`.
        Only the newest exchange is rated (with `sentiment`) and written about (with `memory`); with `old`, none is.
        `generating` keeps the world's background calls waiting until the next sync without it.
        With `fresh`, this chat has a scenario state of its own.
        """
        parts, speaker = self._parts, arguments.optional_player(player)
        address = ConversationAddress(world, conversation, circle, private, fresh)
        async with self._syncing.setdefault((world, conversation), asyncio.Lock()):
            history = await read_history(parts, world, messages, character, speaker, present)
            history = marked(history, sentiment=sentiment, memory=memory, old=old)
            opening = syncing.Opening(history)

            def store(transaction: Transaction) -> list[str] | None:
                opened = _enter(transaction, address, history, speaker)
                if some := opening.step(transaction, parts.timeline, opened):
                    _follow_up(transaction, parts, opened, some)
                    return None
                synced = sync(transaction, parts, opened, history)
                jobs.hold(transaction, opened.world, _USE_A_MODEL, _LONGEST_HOLD_SECONDS if generating else 0)
                return synced.ids

            ids = None
            while ids is None:
                ids = await parts.database.write(store)
        parts.worker.wake()
        return ids

    async def notes(
        self,
        *,
        player: PlayerLike,
        character: str | None = None,
        world: str = DEFAULT,
        conversation: str = DEFAULT,
        message: str | None = None,
        recent: int = 20,
        sentiment: bool = True,
        memory: bool = True,
        judge: Literal["greenroom", "client"] = "greenroom",
        answers: Mapping[str, str | bool | None] | None = None,
        on_stage: Callable[[StageOutput], None] | None = None,
    ) -> Notes:
        """This turn's notes, for a client whose own model replies to `message`, or to the newest one.

        The scenario runs once for a message. Memories leave out the `recent` messages, which the client has.
        With `judge="client"`, call again with `answers` to all the `questions` so far, until there are none.
        With ours, `on_stage` is told of the `questions` as they go to it.
        """
        if judge not in ("greenroom", "client"):
            raise InputError(f"judge should be 'greenroom' or 'client', not {judge!r:.60}.")
        parts, asker = self._parts, arguments.player(player)
        actor = await parts.roster.get(world, character)
        opened = await parts.database.read(conversations.find, world, conversation)
        if opened is None:
            return Notes()
        conversations.check_is_theirs(opened, asker)
        if isinstance(player, str):
            asker = await parts.database.read(conversations.find_player, opened.world, player)
        wishes = Wishes(recent, sentiment, memory, (answers or {}) if judge == "client" else None)
        async with parts.leases.hold(opened) as lease:
            last = await parts.database.read(messages.last_heard, opened, actor.id, message)
            if last is None:
                return Notes()
            cue = TurnRequest(opened, actor, last, asker, last.extras.get("facts", {}), ())
            return await take_notes(parts, lease, cue, wishes, Listener(on_stage=on_stage))


def _enter(
    transaction: Transaction, address: ConversationAddress, history: History, player: Player | None
) -> Conversation:
    if player is None and address.private:
        player = next((Player(new.speaker_id, new.speaker) for new in history.messages if new.kind == "player"), None)
    return address.enter(transaction, player)


def sync(transaction: Transaction, parts: Parts, conversation: Conversation, history: History) -> Synced:
    synced = syncing.sync(transaction, parts.timeline, conversation, history)
    _follow_up(transaction, parts, conversation, synced)
    return synced


def _follow_up(transaction: Transaction, parts: Parts, conversation: Conversation, synced: Synced) -> None:
    """Does for each new reply what a turn does as it ends."""
    world = conversation.world
    for id, name in {new.speaker_id: new.speaker for new in synced.added if new.kind == "player"}.items():
        conversations.admit(transaction, conversation, Player(id, name), None, None)
    for reply in synced.added[-_REPLIES_WITH_RUNS:]:
        if reply.kind == "character":
            steps.give_to_reply(transaction, world, reply)
    for reply in synced.added:
        if not (reply.character and reply.answers) or {"rated", "journaled"} <= reply.extras.keys():
            continue
        answered = messages.by_key(transaction, world, reply.answers)
        if answered is None or answered.kind != "player":
            continue
        if "rated" not in reply.extras:
            answered_by(transaction, parts, conversation, answered, reply.character)
        if "journaled" not in reply.extras:
            parts.notepads.count(transaction, world, reply.character, answered)
            parts.journal.count(transaction, world, reply.character, answered)
    for message in synced.restored:
        _resume_rating(transaction, conversation, message)


def answered_by(
    transaction: Transaction, parts: Parts, conversation: Conversation, message: StoredMessage, character: str
) -> None:
    """In a group, who answers comes out one reply at a time. The one rating moves each of them."""
    if character in message.answerers:
        return
    extras = {**message.extras, "others": [*message.answerers[1:], character]} if message.character else message.extras
    row = sa.and_(message_rows.c.world == conversation.world, message_rows.c.key == message.key)
    transaction.execute(
        message_rows.update().where(row).values(character=message.character or character, extras=extras)
    )
    alone = replace(message, character=character, extras={**message.extras, "others": []})
    parts.ledger.note(transaction, conversation, alone)


def _resume_rating(transaction: Transaction, conversation: Conversation, message: StoredMessage) -> None:
    """A rating's job gives up on a text that was edited away before its turn came, and this one is back."""
    world, revision, job = conversation.world, message.revision, jobs.jobs.c
    unrated = sa.exists().where(ratings.c.world == world, ratings.c.revision == revision, ratings.c.rating.is_(None))
    waiting = sa.select(job.payload).where(job.world == world, job.kind == ledger.KIND)
    if not transaction.execute(sa.select(unrated)).scalar():
        return
    if all(payload["revision"] != revision for payload in transaction.execute(waiting).scalars()):
        caller = {"character": message.character, "circle": conversation.circle, "player": message.player}
        jobs.enqueue(transaction, world, ledger.KIND, {"message": message.key, "revision": revision, **caller})
