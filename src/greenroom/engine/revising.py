"""The engine's operations on what has been said: reading it, explaining it, changing it and taking it back."""

from collections.abc import Callable
from typing import TypeVar, Unpack

from greenroom import arguments
from greenroom.arguments import DEFAULT
from greenroom.errors import ConflictError, InputError, NotFoundError
from greenroom.parts import Parts
from greenroom.storage.database import Transaction
from greenroom.timeline import conversations, idle_talk, messages, turns
from greenroom.timeline.conversations import Conversation
from greenroom.timeline.redaction import redact_trace
from greenroom.turn import receive, regenerate
from greenroom.turn.listener import Listener, Listening
from greenroom.types import JsonObject, Message, Turn

T = TypeVar("T")


class Revising:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    async def regenerate(
        self,
        id: str | None = None,
        *,
        world: str = DEFAULT,
        conversation: str = DEFAULT,
        **listening: Unpack[Listening],
    ) -> Turn:
        """Writes a reply again: the last one as a new branch, an older one in place.

        A last message that has no reply gets one, and a greeting gives way to the card's next.
        """
        opened = await self._parts.database.read(conversations.require, world, conversation)
        return await regenerate.regenerate(self._parts, opened, id, Listener(**listening))

    async def rewind(self, to: str | None, *, world: str = DEFAULT, conversation: str = DEFAULT) -> None:
        """Moves the head to a message on any branch, or to the start. State and sentiment follow."""

        def move(transaction: Transaction, opened: Conversation) -> None:
            message = None if to is None else messages.by_id(transaction, opened, to)
            if idle := message and messages.idle_cue_of(transaction, opened.world, message):
                # It is not live yet, so it stands for the moment at which it was said.
                self._parts.timeline.rewind(transaction, opened, idle.parent)
            else:
                self._parts.timeline.rewind(transaction, opened, message.key if message else None)
                idle_talk.pass_over(transaction, opened)

        await self._write(world, conversation, move)

    async def edit(self, id: str, text: str, *, world: str = DEFAULT, conversation: str = DEFAULT) -> Message:
        """Changes one message and leaves the later ones standing."""
        parts, text = self._parts, arguments.text(text)

        def revise(transaction: Transaction, opened: Conversation) -> Message:
            message = messages.by_id(transaction, opened, id)
            if text != message.said:
                message = parts.timeline.revise(transaction, opened, message, text, message.actions)
            return message.public()

        return await self._write(world, conversation, revise)

    async def revert(self, id: str, *, world: str = DEFAULT, conversation: str = DEFAULT) -> Message:
        """Takes back the last time that an older reply was written again in place. The scenario's state follows."""

        def restore(transaction: Transaction, opened: Conversation) -> Message:
            reply = messages.by_id(transaction, opened, id)
            revision = messages.before_rewrite(transaction, opened.world, reply)
            if revision is None or not reply.live:
                raise ConflictError(f"'{id}' is no live reply that was written again in place.")
            self._parts.timeline.restore(transaction, opened.world, reply.key, reply.revision, revision)
            turns.undo(transaction, opened.world, reply)
            return messages.by_id(transaction, opened, id).public()

        return await self._write(world, conversation, restore)

    async def delete(self, id: str, *, world: str = DEFAULT, conversation: str = DEFAULT) -> None:
        """Removes one message and leaves the later ones standing."""

        def remove(transaction: Transaction, opened: Conversation) -> None:
            self._parts.timeline.delete(transaction, opened.world, messages.by_id(transaction, opened, id))

        await self._write(world, conversation, remove)

    async def messages(
        self, *, world: str = DEFAULT, conversation: str = DEFAULT, last: int | None = None
    ) -> list[Message]:
        """The live messages, or the `last` few, oldest first."""
        if last is not None and last < 0:
            raise InputError(f"last should be 0 or more, not {last}.")

        def read(transaction: Transaction) -> list[Message]:
            opened = conversations.find(transaction, world, conversation)
            found = messages.live(transaction, opened, messages.SPOKEN, last=last) if opened else []
            return [message.public() for message in found]

        return await self._parts.database.read(read)

    async def alternatives(self, id: str, *, world: str = DEFAULT, conversation: str = DEFAULT) -> list[Message]:
        """The message and those on other branches in its place, oldest first. `rewind` goes to any of them."""

        def read(transaction: Transaction) -> list[Message]:
            opened = conversations.require(transaction, world, conversation)
            message = messages.by_id(transaction, opened, id)
            return [
                sibling.public() for sibling in messages.siblings(transaction, opened, message) if not sibling.silent
            ]

        return await self._parts.database.read(read)

    async def trace(self, id: str, *, world: str = DEFAULT, conversation: str = DEFAULT) -> JsonObject:
        """Explains a reply, or the last answer to a player's message: the tree's path, prompts, time and tokens."""

        def read(transaction: Transaction) -> JsonObject | None:
            opened = conversations.require(transaction, world, conversation)
            message = messages.by_id(transaction, opened, id)
            whole = turns.trace_of(transaction, opened.world, message)
            return whole and redact_trace(transaction, opened, message, whole)

        trace = await self._parts.database.read(read)
        if trace is None:
            raise NotFoundError(
                "That message has no trace: no model has answered it or written it, "
                "or it is older than trace_days in [logs]."
            )
        return trace

    async def conversations(self, *, world: str = DEFAULT) -> list[str]:
        """A world's conversations, oldest first."""
        return await self._parts.database.read(conversations.names, world)

    async def _write(self, world: str, conversation: str, work: Callable[[Transaction, Conversation], T]) -> T:
        place = arguments.identifier("world", world), arguments.identifier("conversation", conversation)
        return await receive.write(
            self._parts, lambda transaction: work(transaction, conversations.open_conversation(transaction, *place))
        )
