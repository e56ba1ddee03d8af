"""Answers a chat client, which sends its whole chat each time: as the character, or as a director of its prompt."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from greenroom.cast.catalog import LoadedCharacter
from greenroom.engine import syncing
from greenroom.frontends.openai.director import direct, with_notes
from greenroom.frontends.openai.hints import ChatOwner, Hints, RequestKind
from greenroom.frontends.openai.lines import Lines, said_in, sifted, split_name
from greenroom.models.attempts import TextStream
from greenroom.models.protocol import Caller, Completion, Request
from greenroom.models.tokens import estimate, estimate_prompt
from greenroom.parts import Parts
from greenroom.storage.database import Transaction
from greenroom.telemetry.tracing import Trace
from greenroom.timeline import conversations, messages, turns
from greenroom.timeline.conversations import Conversation
from greenroom.timeline.leases import Lease
from greenroom.timeline.messages import NewMessage, StoredMessage
from greenroom.timeline.syncing import History, marks
from greenroom.timeline.syncing.matching import ClientMessage
from greenroom.timeline.syncing.tree import normalised
from greenroom.timeline.tables import messages as message_rows
from greenroom.turn import receive
from greenroom.turn.client_history import called, read_history
from greenroom.turn.client_model import Wishes, take_notes
from greenroom.turn.context import TurnRequest
from greenroom.turn.listener import Listener
from greenroom.turn.rounds import Answering, ticket_for
from greenroom.turn.run import take_turn
from greenroom.types import Action, JsonObject, MessageRef, Notes, Player, Turn

_MARKED_EACH_TIME = 4


@dataclass(frozen=True)
class ChatReply:
    """One reply to a chat client. `world` and `conversation` are None if the request was no part of a chat."""

    completion: Completion
    world: str | None = None
    conversation: str | None = None
    actions: list[Action] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Chat:
    """One request's view of a chat. `actor` is None when a group's member who speaks now is no character of ours."""

    parts: Parts
    owner: ChatOwner
    request: Request
    conversation: Conversation
    lines: Lines
    player: Player
    actor: LoadedCharacter | None
    speaker: str
    present: list[str]

    @classmethod
    async def open(cls, parts: Parts, owner: ChatOwner, actor: LoadedCharacter, request: Request, world: str) -> "Chat":
        hints = owner.hints
        named = (message.extra.get("name") for message in reversed(request.messages) if message.role == "user")
        player = Player(owner.player_id, hints.user or Hints.read({"user": next(named, None)}).user or "User")
        members = _members(parts, actor, hints)
        present = list({actor.id, *(each["speaker_id"] for each in members.values() if "speaker_id" in each)})
        speaking = members[hints.char].get("speaker_id") if members and hints.char else actor.id
        speaker = hints.char or actor.character.name

        said = said_in(request.messages, [player.name, speaker, *actor.character.names], members)
        history = await read_history(parts, world, list(said.values()), speaking or actor.id, player, present)
        address = await parts.database.read(owner.address, history.entries)
        opened = await parts.database.write(address.enter, player)
        speaks = await parts.roster.get(world, speaking) if speaking else None
        return cls(parts, owner, request, opened, Lines(history, list(said)), player, speaks, speaker, present)

    async def perform(self, actor: LoadedCharacter, listener: Listener) -> ChatReply:
        """The whole character answers. Of the client's prompt and parameters, only the history and `stop` count."""
        parts, conversation = self.parts, self.conversation
        stream = TextStream(listener.on_speech, self.request.stop)
        listener = replace(listener, on_speech=stream.feed if listener.on_speech else None)
        answering = Answering(parts, conversation, "", listener)
        with ticket_for(parts, conversation, "", listener) as ticket:
            # Synced under the lease, so that no other request can move the head before the reply is there.
            async with ticket.turn(None), parts.leases.hold(conversation) as lease:
                message = await receive.write(parts, lambda transaction: self._follow_and_cue(transaction, actor))
                ticket.answers = message.id
                cue = await answering.request(message, actor.id)
                turn = await take_turn(parts, lease, ticket, cue, listener)
            await receive.write(parts, self._mark_the_head)
            turn = await answering.finish(cue, turn)
        text, actions = (turn.reply.text, turn.reply.actions) if turn.reply else ("", [])
        counted = Completion(text, input_tokens=estimate_prompt(self.request.messages), output_tokens=estimate(text))
        return ChatReply(stream.close(counted), conversation.world_name, conversation.name, actions, turn.warnings)

    async def direct(self, kind: RequestKind, listener: Listener) -> ChatReply:
        """The client's own prompt, with this turn's notes, goes to the reply model."""
        parts, place, continues = self.parts, self.conversation, kind is RequestKind.CONTINUATION
        character, trace = self.actor.id if self.actor else None, Trace(watcher=parts.monitor)
        caller = Caller(character, place.world_name, place.circle, self.player.id, trace=trace)
        with (
            ticket_for(parts, place, "", listener) as ticket,
            trace.turn(place.world_name, place.name, character or ""),
        ):
            async with ticket.turn(None), parts.leases.hold(place) as lease:
                lines, last = await receive.write(parts, self._follow)
                forgettings = await parts.database.read(conversations.forgettings, place.world)
                with trace.step("notes"):
                    notes = await self._notes(lease, last[:-1] if continues else last, len(set(lines.places)), trace)
                # A reply that is to be carried on must stay last.
                request = with_notes(self.request, notes, lines.places, int(last[-1].kind == "character"))
                with trace.step("reply"):
                    completion = await direct(parts, request, caller, notes.block, listener.on_speech)
                ticket.settle()

                def record(transaction: Transaction) -> None:
                    # If the conversation has moved on, the reply is left for the client's next request to bring.
                    if messages.live(transaction, place, messages.SPOKEN, last=1) == last[-1:]:
                        keys = self._sync(transaction, self._with_reply(lines.history, completion.text, continues))
                        if conversations.forgettings(transaction, place.world) == forgettings:
                            _keep_trace(transaction, place.world, keys[-1], notes, trace)

                if completion.text.strip():
                    await parts.leases.write_and_release(lease, record)
                    parts.worker.wake()
        return ChatReply(completion, place.world_name, place.name, warnings=trace.warnings)

    async def _notes(self, lease: Lease, last: list[StoredMessage], recent: int, trace: Trace) -> Notes:
        if not (self.actor and last):
            return Notes()
        # A reply that comes last, with no type to say why, may be one to carry on: that is no new turn.
        message = _unanswered(last, self.actor) or last[-1 if self.owner.hints.type else 0]
        cue = TurnRequest(self.conversation, self.actor, message, self.player, {}, ())
        notes = await take_notes(self.parts, lease, cue, Wishes(recent, sentiment=True, memory=True, answers=None))
        for warning in notes.warnings:
            trace.warn(warning)
        return notes

    def _follow(self, transaction: Transaction) -> tuple[Lines, list[StoredMessage]]:
        """Syncs, and returns the last messages: from the player's last one on."""
        transaction.lock_world(self.conversation.world)
        lines = sifted(transaction, self.conversation, self.lines, self.owner.hints)
        keys = self._sync(transaction, lines.history)
        spoke = max((at for at, new in enumerate(lines.history.messages) if new.kind == "player"), default=0)
        return lines, messages.live(transaction, self.conversation, messages.SPOKEN, message_rows.c.key >= keys[spoke])

    def _follow_and_cue(self, transaction: Transaction, actor: LoadedCharacter) -> StoredMessage:
        """With nothing new to answer, the character is cued to go on. A swipe takes up the same cue."""
        (_, last), conversation = self._follow(transaction), self.conversation
        if message := _unanswered(last, actor):
            syncing.answered_by(transaction, self.parts, conversation, message, actor.id)
            return message
        head = conversations.head(transaction, conversation)
        cues = messages.SELECT.where(messages.within(conversation), message_rows.c.parent == head)
        for row in transaction.execute(cues.where(message_rows.c.kind == "cue")).all():
            if (cue := StoredMessage(*row)).character == actor.id and not cue.text:
                self.parts.timeline.rewind(transaction, conversation, cue.key)
                return replace(cue, live=True)
        new = NewMessage("cue", "", "", "", self.present, self.player.id, actor.id)
        return self.parts.timeline.append(transaction, conversation, new)

    def _with_reply(self, history: History, text: str, continues: bool) -> History:
        entries, stored = list(history.entries), list(history.messages)
        if continues:
            begun, entry = stored.pop(), entries.pop()
            space = "" if begun.text[-1:].isspace() or text[0].isspace() else " "
            reply = replace(begun, text=begun.text + space + text)
        else:
            character = self.actor.id if self.actor else None
            text = split_name(text.strip(), [self.speaker])[1]
            reply = NewMessage(
                "character", character or self.speaker, self.speaker, text, self.present, self.player.id, character
            )
            entry = ClientMessage("character", "", speaker_id=reply.speaker_id)
        entries.append(entry._replace(text=normalised(reply.text)))
        return replace(history, entries=entries, messages=[*stored, reply])

    def _sync(self, transaction: Transaction, history: History) -> list[int]:
        keys = syncing.sync(transaction, self.parts, self.conversation, history).keys
        self._mark_the_head(transaction)
        return keys

    def _mark_the_head(self, transaction: Transaction) -> None:
        if not self.owner.hints.chat:
            transaction.lock_world(self.conversation.world)
            latest = messages.live(transaction, self.conversation, messages.SPOKEN, last=_MARKED_EACH_TIME)
            marks.mark(transaction, self.conversation, self.owner.key, latest)


def _keep_trace(transaction: Transaction, world: int, key: int, notes: Notes, trace: Trace) -> None:
    reply = messages.by_key(transaction, world, key)
    if reply and reply.answers and (answered := messages.by_key(transaction, world, reply.answers)):
        turn = Turn(
            MessageRef(answered.id), None, notes.scenario, notes.sentiment, trace.warnings, character=reply.character
        )
        # In the shape of any other trace. What was recalled is in its prompt.
        account = {"character": reply.character, "scenario": notes.why, "sentiment": notes.sentiment}
        unused: JsonObject = {name: [] for name in ("memories", "knowledge", "notepads", "lore")}
        actions: JsonObject = {"offered": [], "withheld": {}, "performed": [], "dropped": []}
        whole = {**trace.to_json(), **account, **unused, "actions": actions}
        turns.add(transaction, world, answered, reply, turn.to_json(), turns.Carried(), whole)


def _unanswered(last: list[StoredMessage], actor: LoadedCharacter) -> StoredMessage | None:
    """The player's last message, unless this character has spoken since."""
    answered = any(message.speaker_id == actor.id for message in last[1:])
    return last[0] if last[0].kind == "player" and not answered else None


def _members(parts: Parts, actor: LoadedCharacter, hints: Hints) -> Mapping[str, JsonObject]:
    """How sync is to know each member of a group, by name. Nobody, outside a group."""
    names = [hints.char, *hints.group] if hints.char and hints.group else []
    ids = {name: called(parts, name, {actor.id: actor.character.names}) for name in names}
    return {name: {"speaker": name} | ({"speaker_id": id} if id else {}) for name, id in ids.items()}
