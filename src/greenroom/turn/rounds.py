"""Has each chosen character answer in turn, under the conversation's lease, and performs their actions."""

import logging
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace

from greenroom.cast.catalog import LoadedCharacter
from greenroom.errors import ConflictError, GreenroomError, StoppedError
from greenroom.parts import Parts
from greenroom.replies.actions import EMOTE, ActionSpec, fold, from_request, perform, with_plain_emotes
from greenroom.scenes import answerers
from greenroom.storage.database import Transaction
from greenroom.timeline import conversations, messages
from greenroom.timeline.conversations import Conversation
from greenroom.timeline.messages import StoredMessage
from greenroom.turn import store
from greenroom.turn.active import DroppedError, TurnHandle
from greenroom.turn.context import TurnRequest
from greenroom.turn.listener import Listener
from greenroom.turn.run import read_ahead, take_turn
from greenroom.types import MessageRef, Player, Turn

log = logging.getLogger(__name__)

_NO_PLAYER = Player("", "the player")


@dataclass(frozen=True)
class Answering:
    """Everything that comes of the message with this id."""

    parts: Parts
    conversation: Conversation
    id: str
    listener: Listener

    async def answer(self, key: int) -> Turn:
        """A player's message or a cue is answered once, however often it is sent. Only its first reply can fail it."""
        with self._ticket() as handle:
            if not handle.twins:
                self.parts.underway.drop_remarks(self.conversation)
            # The lease is given up between answerers, and a repeated request must be told of them all.
            await handle.wait_for_twins()
            async with handle.turn(None), self.parts.leases.hold(self.conversation, self.id) as lease:
                found = await self.parts.database.read(self._message_or_its_turn, key)
                if isinstance(found, Turn):
                    handle.settle()
                    return self._tell_again(found)
                request = await self.request(found, found.answerers[0])
                first = await take_turn(self.parts, lease, handle, request, self.listener)
            round = _Round(self, handle, found, [await self.finish(request, first)])
            await round.take_turns(found, found.answerers[1:], remarks=False)
            await round.chain([turn.reply.id for turn in round.played if turn.reply])
            return round.gathered()

    async def remark(self, key: int) -> Turn:
        """An event or an idle moment. A remark that fails, gives way or goes stale leaves only a warning."""
        with self._ticket() as handle:
            message = await self.parts.database.read(self._standing, key)
            round = _Round(self, handle, message)
            await round.take_turns(message, message.answerers, remarks=True)
            return round.gathered()

    async def take_up(self, key: int) -> Turn:
        """A character's authored line, which another may answer."""
        with self._ticket() as handle:
            round = _Round(self, handle, await self.parts.database.read(self._standing, key))
            await round.chain([self.id])
            return round.gathered()

    def pass_over(self) -> Turn:
        if self.listener.on_heard:
            self.listener.on_heard(self.id)
        return Turn(MessageRef(self.id))

    async def recorded(self, key: int) -> Turn:
        """What has come of the message, with no new turn."""
        with self._ticket() as handle:
            handle.settle()
            await handle.wait_for_twins()
        found = await self.parts.database.read(store.turn_of, self.parts, self.conversation.world, key, self.id)
        return self._tell_again(found or Turn(MessageRef(self.id)))

    async def request(
        self, message: StoredMessage, character: str, replaced: StoredMessage | None = None
    ) -> TurnRequest:
        parts = self.parts
        actor = await parts.roster.get(self.conversation.world_name, character)
        if message.extras.get("idle"):
            # Idle talk is mostly never remembered, so no tree runs for it.
            actor = replace(actor, tree=None)
        player, origin = Player(message.speaker_id, message.speaker), message
        if message.kind != "player":
            player, origin = await parts.database.read(self._player_and_origin, message)
        extras = origin.extras
        offered = (*own_actions(parts, actor), *from_request(extras.get("actions", ()), parts.actions))
        actions = {spec.name: spec for spec in offered}
        return TurnRequest(
            self.conversation, actor, message, player, extras.get("facts", {}), [*actions.values()], replaced
        )

    async def finish(self, request: TurnRequest, turn: Turn) -> Turn:
        """Runs after the lease is given up, so that an action's function may itself call the engine."""
        self.parts.worker.wake()
        specs = {spec.name: spec for spec in (*self.parts.actions.values(), *request.actions)}
        for action in turn.reply.actions if turn.reply else ():
            try:
                await perform(specs[action["type"]], action, request.action_context)
            except Exception as error:
                log.exception("The action %s failed", action["type"])
                turn = replace(turn, warnings=[*turn.warnings, f"The action {action['type']} failed: {error!r}"])
        self.listener.end(turn)
        read_ahead(
            self.parts,
            replace(request, message=messages.upcoming(request.conversation, request.player.id), replaced=None),
        )
        return turn

    def _ticket(self) -> AbstractContextManager[TurnHandle]:
        return ticket_for(self.parts, self.conversation, self.id, self.listener)

    def _tell_again(self, turn: Turn) -> Turn:
        for each in (replace(turn, others=[]), *turn.others) if turn.character else ():
            self.listener.tell(each)
            self.listener.end(each)
        return turn

    def _message_or_its_turn(self, transaction: Transaction, key: int) -> StoredMessage | Turn:
        if turn := store.turn_of(transaction, self.parts, self.conversation.world, key, self.id):
            return turn
        message = self._standing(transaction, key)
        return message if message.answerers else Turn(MessageRef(self.id))

    def _standing(self, transaction: Transaction, key: int) -> StoredMessage:
        message = messages.by_key(transaction, self.conversation.world, key)
        if message is None:
            raise ConflictError("The message was deleted, so it gets no reply.")
        return message

    def _player_and_origin(self, transaction: Transaction, message: StoredMessage) -> tuple[Player, StoredMessage]:
        """A chain of replies keeps the facts and the actions that came with the message that began it."""
        world, origin = self.conversation.world, message
        while origin.answers and (earlier := messages.by_key(transaction, world, origin.answers)):
            origin = earlier
        player = conversations.find_player(transaction, world, message.player) if message.player else _NO_PLAYER
        return player, origin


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
        began = time.monotonic()
        for character in characters:
            if self._over:
                break
            try:
                self.played.append(await self._take(message, character, remarks, time.monotonic() - began))
            except GreenroomError as error:
                if not self.played and isinstance(error, StoppedError) and not isinstance(error, DroppedError):
                    raise
                self.failures.append(f"'{character}' did not speak. {error}")
                # A cancel, a rewind, a player's next message and lateness hold for those still to come too.
                self.cut_short = isinstance(error, StoppedError | ConflictError)

    async def chain(self, ids: Sequence[str]) -> None:
        """Characters take up these lines, and then each other's."""
        settings = self.answering.parts.project.settings.scenes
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

    async def _take(self, message: StoredMessage, character: str, remark: bool, waited: float) -> Turn:
        answering, parts, told = self.answering, self.answering.parts, self.answering.listener
        stale_seconds = parts.project.settings.scenes.stale_seconds if remark else None
        # A remark may yet be dropped, so nothing of it is said before it is stored.
        listener = Listener(stop=told.stop, on_stage=told.on_stage, on_lookup=told.on_lookup) if remark else told
        async with (
            self.handle.turn(stale_seconds, waited),
            parts.leases.hold(answering.conversation, answering.id) as lease,
        ):
            request = replace(
                await answering.request(message, character), yields_after=self.origin.key if remark else None
            )
            turn = await take_turn(parts, lease, self.handle, request, listener)
        if remark:
            told.tell(turn)
        return await answering.finish(request, turn)

    async def _who_takes_up(self, id: str) -> tuple[StoredMessage, str | None]:
        parts, conversation = self.answering.parts, self.answering.conversation
        line = await parts.database.read(messages.by_id, conversation, id)
        hearers = await parts.database.read(messages.present_at, conversation.world, line.key)
        present = await parts.roster.names(conversation.world_name, hearers)
        settings, channel = parts.project.settings.scenes, self.origin.extras.get("channel")
        return line, await parts.database.read(answerers.for_character, conversation, settings, line, present, channel)

    def _speakers_since(self, line: StoredMessage) -> list[str | None]:
        """Whoever took a turn after this line has heard it, and has had their say."""
        ids = [turn.reply.id if turn.reply else None for turn in self.played]
        return [turn.character for turn in self.played[ids.index(line.id) + 1 if line.id in ids else 0 :]]


def own_actions(parts: Parts, actor: LoadedCharacter) -> list[ActionSpec]:
    own = [parts.actions[name] for name in actor.settings.actions if name in parts.actions]
    return own if fold(EMOTE) in map(fold, parts.project.settings.actions) else with_plain_emotes(own)


@contextmanager
def ticket_for(parts: Parts, conversation: Conversation, id: str, listener: Listener) -> Iterator[TurnHandle]:
    """From here on the turn can be cancelled, so the listener is told its id."""
    with parts.underway.handle(conversation, id, listener.stop) as handle:
        if listener.on_heard:
            listener.on_heard(id)
        yield handle
