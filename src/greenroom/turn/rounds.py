"""Has each character who was chosen answer a message in turn, and then take up each other's lines."""

import time
from collections import deque
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace

from greenroom.errors import ConflictError, GreenroomError, StoppedError
from greenroom.scenes import answerers
from greenroom.storage.database import Transaction
from greenroom.timeline import messages
from greenroom.timeline.conversations import Conversation
from greenroom.timeline.messages import StoredMessage
from greenroom.turn.active import DroppedError, TurnHandle
from greenroom.turn.context import TurnRequest, make_request
from greenroom.turn.listener import Listener
from greenroom.turn.run import TurnRunner
from greenroom.turn.store import turn_of
from greenroom.types import MessageRef, Turn


@dataclass(frozen=True)
class Answering:
    """Everything that comes of the message with this id."""

    turns: TurnRunner
    conversation: Conversation
    id: str
    listener: Listener

    async def answer(self, key: int) -> Turn:
        """A player's message or a cue is answered once, however often it is sent. Only its first reply can fail it."""
        message = None

        async def prepare() -> TurnRequest | Turn:
            nonlocal message
            found = await self.turns.database.peek(self._message_or_its_turn, key)
            if isinstance(found, Turn):
                return found
            message = found
            return await self.request(found, found.answerers[0])

        with self.handle() as handle:
            if not handle.twins:
                self.turns.active.drop_remarks(self.conversation)
            # The lease is given up between answerers, and a repeated request must be told of them all.
            await handle.wait_for_twins()
            first = await self.turns.run(handle, self.listener, prepare)
            if message is None:
                return first
            round = _Round(self, handle, message, [first])
            await round.take_turns(message, message.answerers[1:], remarks=False)
            await round.chain([turn.reply.id for turn in round.played if turn.reply])
            return round.gathered()

    async def remark(self, key: int) -> Turn:
        """An event or an idle moment. A remark that fails, gives way or goes stale leaves only a warning."""
        with self.handle() as handle:
            message = await self.turns.database.read(self._undeleted, key)
            round = _Round(self, handle, message)
            await round.take_turns(message, message.answerers, remarks=True)
            return round.gathered()

    async def take_up(self, key: int) -> Turn:
        """A character's authored line, which another may answer."""
        with self.handle() as handle:
            round = _Round(self, handle, await self.turns.database.read(self._undeleted, key))
            await round.chain([self.id])
            return round.gathered()

    def pass_over(self) -> Turn:
        if self.listener.on_heard:
            self.listener.on_heard(self.id)
        return Turn(MessageRef(self.id))

    async def recorded(self, key: int) -> Turn:
        """What has come of the message, with no new turn."""
        with self.handle() as handle:
            handle.settle()
            await handle.wait_for_twins()
        turn = await self.turns.database.read(self._stored_turn, key) or Turn(MessageRef(self.id))
        self.listener.replay(turn)
        return turn

    async def request(self, message: StoredMessage, character: str) -> TurnRequest:
        return await make_request(self.turns.database, self.turns.roster, self.conversation, message, character)

    def handle(self) -> AbstractContextManager[TurnHandle]:
        return self.turns.active.handle(self.conversation, self.id, self.listener)

    def _stored_turn(self, transaction: Transaction, key: int) -> Turn | None:
        return turn_of(transaction, self.turns.project.settings.replies, self.conversation.world, key, self.id)

    def _message_or_its_turn(self, transaction: Transaction, key: int) -> StoredMessage | Turn:
        if turn := self._stored_turn(transaction, key):
            return turn
        message = self._undeleted(transaction, key)
        return message if message.answerers else Turn(MessageRef(self.id))

    def _undeleted(self, transaction: Transaction, key: int) -> StoredMessage:
        message = messages.by_key(transaction, self.conversation.world, key)
        if message is None:
            raise ConflictError("The message was deleted, so it gets no reply.")
        return message


@dataclass
class _Round:
    """The turns that come of one message, the `origin`. Here a failure costs one turn, and leaves a warning."""

    answering: Answering
    handle: TurnHandle
    origin: StoredMessage
    played: list[Turn] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    cut_short: bool = False

    async def take_turns(self, message: StoredMessage, characters: Sequence[str], remarks: bool) -> None:
        began = time.monotonic() if remarks else None
        for character in characters:
            if self._over:
                break
            try:
                self.played.append(await self._take(message, character, began))
            except GreenroomError as error:
                if not self.played and isinstance(error, StoppedError) and not isinstance(error, DroppedError):
                    raise
                self.failures.append(f"'{character}' did not speak. {error}")
                # A cancel, a rewind, a player's next message and lateness hold for those still to come too.
                self.cut_short = isinstance(error, StoppedError | ConflictError)
                if (on_failure := self.answering.listener.on_failure) and not self.cut_short:
                    on_failure(error)

    async def chain(self, ids: Sequence[str]) -> None:
        """Characters take up these lines, and then each other's."""
        settings = self.answering.turns.project.settings.scenes
        lines = deque(ids if settings.max_chain and self.origin.extras.get("company") else ())
        while lines and not self._over:
            try:
                line, character = await self._who_takes_up(lines.popleft())
            except GreenroomError as error:
                self.failures.append(f"Nobody took up the reply. {error}")
                break
            if character and character not in self._speakers_since(line):
                known = len(self.played)
                await self.take_turns(line, [character], remarks=True)
                lines += [turn.reply.id for turn in self.played[known:] if turn.reply]

    def gathered(self) -> Turn:
        first, *others = self.played or [Turn(MessageRef(self.answering.id))]
        return replace(first, warnings=[*first.warnings, *self.failures], others=others)

    @property
    def _over(self) -> bool:
        return self.cut_short or self.answering.listener.stopped

    async def _take(self, message: StoredMessage, character: str, remark_since: float | None) -> Turn:
        async def prepare() -> TurnRequest:
            request = await self.answering.request(message, character)
            return request if remark_since is None else replace(request, yields_after=self.origin.key)

        return await self.answering.turns.run(self.handle, self.answering.listener, prepare, remark_since=remark_since)

    async def _who_takes_up(self, id: str) -> tuple[StoredMessage, str | None]:
        turns, conversation = self.answering.turns, self.answering.conversation
        line = await turns.database.read(messages.by_id, conversation, id)
        hearers = await turns.database.read(messages.present_at, conversation.world, line.key)
        present = await turns.roster.names(conversation.world_name, hearers)
        settings, channel = turns.project.settings.scenes, self.origin.extras.get("channel")
        return line, await turns.database.read(answerers.for_character, conversation, settings, line, present, channel)

    def _speakers_since(self, line: StoredMessage) -> list[str | None]:
        """Whoever took a turn after this line has heard it, and has had their say."""
        ids = [turn.reply.id if turn.reply else None for turn in self.played]
        return [turn.character for turn in self.played[ids.index(line.id) + 1 if line.id in ids else 0 :]]
