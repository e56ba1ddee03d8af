"""The engine, and its operations for talking. Those that it inherits are in `revising`, `syncing`, `reloading` and
`monitoring`, and each group such as `engine.saves` is in the module of its name.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Unpack

from greenroom import arguments
from greenroom.arguments import DEFAULT, PlayerLike
from greenroom.challenge.game import Challenge
from greenroom.engine.cast import Cast, Characters
from greenroom.engine.imports import Imports
from greenroom.engine.memory import Memories
from greenroom.engine.monitoring import Monitoring
from greenroom.engine.relationships import Relationships
from greenroom.engine.reloading import Reloading
from greenroom.engine.revising import Revising
from greenroom.engine.saves import Saves, Worlds
from greenroom.engine.scenarios import Scenarios
from greenroom.engine.scenes import Scenes
from greenroom.engine.syncing import Syncing
from greenroom.engine.tokens import Tokens
from greenroom.errors import InputError
from greenroom.memory.recall import Memory
from greenroom.parts import Parts
from greenroom.project.folder import EXAMPLE, Project
from greenroom.storage.database import Transaction
from greenroom.timeline import conversations, messages
from greenroom.timeline.conversations import Conversation
from greenroom.timeline.scopes import Viewpoint
from greenroom.turn import receive, regenerate
from greenroom.turn.context import TurnRequest
from greenroom.turn.listener import Listener, Listening
from greenroom.turn.receive import ConversationAddress
from greenroom.turn.rounds import Answering, own_actions
from greenroom.turn.run import read_ahead
from greenroom.types import Heard, Json, Message, Turn


class Engine(Revising, Syncing, Reloading, Monitoring):
    """An open project. Worlds and conversations come into being on first use."""

    def __init__(self, parts: Parts) -> None:
        Syncing.__init__(self, parts)
        self._adopt(parts)

    def _adopt(self, parts: Parts) -> None:
        """Called again when the settings change. What is under way keeps the parts that it began with."""
        self._parts = parts
        self.characters = Characters(parts)
        self.scenarios = Scenarios(parts)
        self.relationships = Relationships(parts)
        self.memory = Memories(parts)
        self.saves = Saves(parts)
        self.scenes = Scenes(parts)
        self.cast = Cast(parts)
        self.worlds = Worlds(parts)
        self.tokens = Tokens(parts)
        self.imports = Imports(parts)
        self.challenge = Challenge(parts)

    @property
    def project(self) -> Project:
        """As it was last loaded: its `settings`, its `environment`, and its `root` and `data` folders."""
        return self._parts.project

    @property
    def folder(self) -> Path | None:
        """The project's folder. None for the example project, which is part of the package."""
        root = self._parts.project.root
        return None if root == EXAMPLE else root

    async def send(
        self,
        text: str,
        *,
        player: PlayerLike,
        character: str | None = None,
        world: str = DEFAULT,
        conversation: str = DEFAULT,
        id: str | None = None,
        at: datetime | str | None = None,
        circle: str | None = None,
        private: bool | None = None,
        present: Sequence[str] = (),
        channel: str | None = None,
        facts: Mapping[str, Json] | None = None,
        actions: Sequence[str | Mapping[str, Json]] = (),
        reply: bool = True,
        **listening: Unpack[Listening],
    ) -> Turn:
        """Stores a player's message, and has it answered. With `reply=False` it is only overheard.

        If the model fails, the message is kept, and sending the same `id` again finishes the turn.
        """
        parts, listener = self._parts, Listener(**listening)
        new = receive.message(text, player, present, id, at, receive.extras(parts, facts, actions))
        got = await receive.hear(
            parts, ConversationAddress(world, conversation, circle, private), new, character, channel, reply
        )
        answering = Answering(parts, got.conversation, got.heard.id, listener)
        unanswered = not reply or (got.heard.new and not got.heard.answerers)
        return answering.pass_over() if unanswered else await answering.answer(got.key)

    async def hear(
        self,
        text: str,
        *,
        player: PlayerLike,
        character: str | None = None,
        world: str = DEFAULT,
        conversation: str = DEFAULT,
        id: str | None = None,
        at: datetime | str | None = None,
        circle: str | None = None,
        private: bool | None = None,
        present: Sequence[str] = (),
        channel: str | None = None,
        facts: Mapping[str, Json] | None = None,
        actions: Sequence[str | Mapping[str, Json]] = (),
        reply: bool = True,
    ) -> Heard:
        """The first half of `send`: it stores the message and chooses who answers, and waits for no model."""
        new = receive.message(text, player, present, id, at, receive.extras(self._parts, facts, actions))
        address = ConversationAddress(world, conversation, circle, private)
        return (await receive.hear(self._parts, address, new, character, channel, reply)).heard

    async def answer(
        self, id: str, *, world: str = DEFAULT, conversation: str = DEFAULT, **listening: Unpack[Listening]
    ) -> Turn:
        """The second half of `send`."""

        def read(transaction: Transaction) -> tuple[Conversation, int]:
            opened = conversations.require(transaction, world, conversation)
            return opened, messages.by_id(transaction, opened, id).key

        parts, listener = self._parts, Listener(**listening)
        opened, key = await parts.database.read(read)
        return await Answering(parts, opened, id, listener).answer(key)

    async def cancel(
        self, id: str | None = None, *, keep: bool = False, world: str = DEFAULT, conversation: str = DEFAULT
    ) -> bool:
        """Discards the replies that are under way for a message, or for any. False if there were none.

        Whoever waits for one gets a StoppedError, and the message stays. With `keep`, what was streamed is kept.
        """
        parts = self._parts
        opened = await parts.database.read(conversations.find, world, conversation)
        return opened is not None and await parts.underway.cancel(opened, id, keep)

    async def greet(
        self,
        *,
        player: PlayerLike,
        character: str | None = None,
        world: str = DEFAULT,
        conversation: str = DEFAULT,
        circle: str | None = None,
        private: bool | None = None,
        at: datetime | str | None = None,
        fresh: bool = False,
    ) -> Message | None:
        """Opens an empty conversation with the character's greeting. None if it has none, or the talk has begun.

        With `fresh`, the scenario starts over here, whatever the two have played elsewhere.
        """
        parts, address = self._parts, ConversationAddress(world, conversation, circle, private, fresh)
        listener, when = arguments.player(player), arguments.moment(at)
        actor = await parts.roster.get(world, character)

        def store(transaction: Transaction) -> tuple[Conversation, Message | None]:
            opened = address.enter(transaction, listener)
            if not actor.character.greetings or messages.newest(transaction, opened):
                return opened, None
            greeting = regenerate.greeting(opened, actor, listener, 0, when)
            return opened, parts.timeline.append(transaction, opened, greeting).public()

        opened, greeting = await receive.write(parts, store)
        read_ahead(
            parts,
            TurnRequest(opened, actor, messages.upcoming(opened, listener.id), listener, {}, own_actions(parts, actor)),
        )
        return greeting

    async def recall(
        self,
        query: str,
        *,
        player: PlayerLike | None = None,
        character: str | None = None,
        k: int = 10,
        world: str = DEFAULT,
        conversation: str | None = DEFAULT,
        circle: str | None = None,
    ) -> list[Memory]:
        """What the character can recall in a conversation, best first.

        With `conversation=None`: in a new one in `circle`, in private if there is a `player`.
        """
        parts, id = self._parts, await self._parts.roster.resolve(world, character)
        asker = None if player is None else arguments.player(player)
        if not isinstance(k, int) or k < 0:
            raise InputError(f"k should be 0 or more, not {k!r}.")

        def look(transaction: Transaction) -> Viewpoint | None:
            if opened := conversation and conversations.find(transaction, world, conversation):
                conversations.check_is_theirs(opened, asker)
                return Viewpoint.of(opened, id)
            key = conversations.find_world(transaction, world)
            in_private_with = asker.id if asker and conversation is None else None
            return Viewpoint(key, id, circle or "", in_private_with) if key else None

        viewpoint = await parts.database.read(look)
        return await parts.recall.search(viewpoint, arguments.text(query), k=k, asker=asker) if viewpoint else []
