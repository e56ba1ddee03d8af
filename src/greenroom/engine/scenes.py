"""`engine.scenes`."""

import random
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Unpack

from greenroom import arguments
from greenroom.arguments import DEFAULT, PlayerLike
from greenroom.comparisons import is_number
from greenroom.errors import InputError
from greenroom.project.settings.scenes import WHISPER
from greenroom.scenes import answerers, names, outcomes
from greenroom.storage.database import Transaction
from greenroom.timeline import conversations, messages
from greenroom.timeline.conversations import Conversation
from greenroom.timeline.messages import NewMessage, StoredMessage
from greenroom.turn.listener import Listener, Listening
from greenroom.turn.receive import ConversationAddress, Inbox
from greenroom.turn.rounds import Answering
from greenroom.turn.run import TurnRunner
from greenroom.types import Json, JsonObject, MessageRef, Turn


class Scenes:
    """What a game does besides passing on a player's words."""

    def __init__(self, inbox: Inbox, turns: TurnRunner) -> None:
        self._inbox, self._turns = inbox, turns

    async def named(self, text: str, among: Sequence[str], *, world: str = DEFAULT) -> list[str]:
        """Those of the characters whom the text names, earliest first."""
        return names.named(text, await self._turns.roster.names(world, arguments.several("among", among)))

    async def speak(
        self,
        direction: str = "",
        *,
        player: PlayerLike,
        character: str | None = None,
        present: Sequence[str] = (),
        world: str = DEFAULT,
        conversation: str = DEFAULT,
        id: str | None = None,
        at: datetime | str | None = None,
        circle: str | None = None,
        private: bool | None = None,
        facts: Mapping[str, Json] | None = None,
        actions: Sequence[str | Mapping[str, Json]] = (),
        **listening: Unpack[Listening],
    ) -> Turn:
        """Has the character speak first. `direction` says what it is after, and is never shown or remembered."""
        listener, addressed = Listener(**listening), arguments.player(player)
        address = ConversationAddress(world, conversation, circle, private)
        hearers = list(await self._turns.roster.names(world, [character, *arguments.several("present", present)]))
        new = NewMessage(
            kind="cue",
            speaker_id="",
            speaker="",
            text=arguments.text(direction, "direction"),
            present=hearers,
            player=addressed.id,
            character=hearers[0],
            id=arguments.optional_id(id),
            at=arguments.moment(at),
            given=self._inbox.given(facts, actions),
        )
        got = await self._inbox.receive(address, addressed, new)
        return await Answering(self._turns, got.conversation, got.heard.id, listener).answer(got.key)

    async def say(
        self,
        text: str,
        *,
        character: str | None = None,
        player: PlayerLike | None = None,
        present: Sequence[str] = (),
        channel: str | None = None,
        world: str = DEFAULT,
        conversation: str = DEFAULT,
        id: str | None = None,
        at: datetime | str | None = None,
        circle: str | None = None,
        private: bool | None = None,
        reply: bool = False,
        **listening: Unpack[Listening],
    ) -> Turn:
        """Records a line that the game wrote as the character's own. With `reply`, another may take it up."""
        listener = Listener(**listening)
        address = ConversationAddress(world, conversation, circle, private)
        addressed = arguments.optional_player(player)
        hearers = await self._turns.roster.names(world, [character, *arguments.several("present", present)])
        speaker = next(iter(hearers))
        channel = None if channel is None else answerers.known_channel(self._turns.project.settings.scenes, channel)
        text = arguments.text(text)
        if not text.strip():
            raise InputError("text is empty. An authored line needs some words.")
        new = NewMessage(
            kind="character",
            speaker_id=speaker,
            speaker=hearers[speaker][0],
            text=text,
            present=[speaker] if channel == WHISPER else list(hearers),
            player=addressed.id if addressed else "",
            character=speaker,
            id=arguments.optional_id(id),
            at=arguments.moment(at),
            extras={"channel": channel} if channel else {},
        )
        got = await self._inbox.receive(address, addressed, new)
        answering = Answering(self._turns, got.conversation, got.heard.id, listener)
        return await (answering.take_up if reply and got.heard.new else answering.recorded)(got.key)

    async def event(
        self,
        what: str,
        *,
        present: Sequence[str] = (),
        who: PlayerLike | None = None,
        character: str | None = None,
        detail: str = "",
        sentiment: float | None = None,
        remark: bool | None = None,
        world: str = DEFAULT,
        conversation: str = DEFAULT,
        id: str | None = None,
        at: datetime | str | None = None,
        circle: str | None = None,
        private: bool | None = None,
        facts: Mapping[str, Json] | None = None,
        actions: Sequence[str | Mapping[str, Json]] = (),
        **listening: Unpack[Listening],
    ) -> Turn:
        """Something that a player (`who`), a `character` or nobody did. Those present remember it, and may remark.

        `remark` overrules the dice: True has the first one present remark, and False nobody.
        """
        listener = Listener(**listening)
        settings = self._turns.project.settings.scenes.events
        address, player = ConversationAddress(world, conversation, circle, private), arguments.optional_player(who)
        what, detail = arguments.name("what", what), arguments.text(detail, "detail")
        if player and character:
            raise InputError("An event was done by a player (`who`) or by a `character`, not both.")
        if sentiment is not None and not (is_number(sentiment) and -1 <= sentiment <= 1):
            raise InputError(f"sentiment should be a change from -1 to 1, not {sentiment!r:.60}.")
        if sentiment and not player:
            raise InputError("sentiment needs the player that it is about, in `who`.")
        doer = await self._turns.roster.resolve(world, character) if character else None
        listed = [*arguments.several("present", present), *filter(None, [doer])]
        hearers = await self._turns.roster.names(world, listed or [None])
        doer_id = player.id if player else doer or ""
        doer_name = player.name if player else hearers[doer][0] if doer else ""
        extras: JsonObject = {"what": what}
        if player and (change := settings.type_of(what).sentiment if sentiment is None else sentiment):
            extras["sentiment"] = change
        new = NewMessage(
            kind="event",
            speaker_id=doer_id,
            speaker=doer_name,
            text=": ".join(filter(None, [f"{doer_name} {what}".strip(), detail.strip()])),
            present=list(hearers),
            player=player.id if player else "",
            character=None,
            id=arguments.optional_id(id),
            at=arguments.moment(at),
            extras=extras,
            given=self._inbox.given(facts, actions),
        )

        def choose(transaction: Transaction, opened: Conversation) -> list[str]:
            if remark is not None:
                return [*hearers][:1] if remark else []
            dice = answerers.dice(transaction, opened, new.text)
            return answerers.on_event(transaction, opened.world, settings, dice, what, [*hearers], doer)

        got = await self._inbox.receive(address, player, new, choose)
        answering = Answering(self._turns, got.conversation, got.heard.id, listener)
        return await (answering.remark if got.heard.new else answering.recorded)(got.key)

    async def idle(
        self,
        *,
        players: Sequence[PlayerLike] = (),
        present: Sequence[str] = (),
        topics: Sequence[str] = (),
        always: bool = False,
        world: str = DEFAULT,
        conversation: str = DEFAULT,
        circle: str | None = None,
        private: bool | None = None,
        facts: Mapping[str, Json] | None = None,
        at: datetime | str | None = None,
        **listening: Unpack[Listening],
    ) -> Turn | None:
        """Call it as often as you like. Now and then, while `players` are there, one character says something.

        It is remembered only if a message follows it. `always` is for a game that has decided already: no wait, no
        dice and no need of a player.
        """
        listener, settings = Listener(**listening), self._turns.project.settings.scenes.idle
        address, given = ConversationAddress(world, conversation, circle, private), self._inbox.given(facts, ())
        near = [arguments.player(each) for each in arguments.several("players", players)]
        hearers = list(await self._turns.roster.names(world, arguments.several("present", present) or [None]))
        choices = [arguments.text(topic, "topics") for topic in arguments.several("topics", topics)]
        when = arguments.moment(at)
        if not near and not always:
            return None

        def store(transaction: Transaction) -> tuple[Conversation, StoredMessage] | None:
            opened = address.enter(transaction, near[0] if near else None)
            if not always and self._turns.active.busy(transaction, opened):
                return None
            speaker = (
                random.choice(hearers) if always else answerers.when_idle(transaction, opened.world, settings, hearers)
            )
            if speaker is None:
                return None
            topic = random.choice(choices or settings.topics or [""])
            player = near[0].id if near else opened.private_player or ""
            new = NewMessage(
                "cue", "", "", topic, hearers, player, speaker, at=when, extras={"idle": True}, given=given
            )
            return opened, messages.set_aside(transaction, opened, new)

        if not (stored := await self._turns.database.write(store)):
            return None
        opened, cue = stored
        return await Answering(self._turns, opened, cue.id, listener).remark(cue.key)

    async def outcome(
        self,
        id: str,
        action: str | int,
        *,
        ok: bool = True,
        detail: str = "",
        world: str = DEFAULT,
        conversation: str = DEFAULT,
        at: datetime | str | None = None,
    ) -> Turn:
        """Tells those present how an action of the reply `id` went. `action` is its type, or its place in the list."""
        address, when = ConversationAddress(world, conversation), arguments.moment(at)
        id, detail = arguments.identifier("id", id), arguments.text(detail, "detail")
        prompts = self._turns.project.prompts

        def store(transaction: Transaction) -> str:
            conversations.require(transaction, world, conversation)
            opened = address.enter(transaction, None)
            return outcomes.tell(transaction, self._turns.timeline, prompts, opened, id, action, ok, detail, when)

        return Turn(MessageRef(await self._turns.database.write(store)))
