"""A front end's hold on a turn while it runs."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass, replace
from typing import Any, TypedDict, TypeVar

from greenroom.errors import GreenroomError, InputError, StoppedError
from greenroom.types import JsonObject, Lookup, StageOutput, Turn

T = TypeVar("T")
U = TypeVar("U")


class Listening(TypedDict, total=False):
    """How a caller follows a turn. The functions are called, not awaited."""

    on_heard: Callable[[str], None] | None
    """Gets the message's id once it is stored and its turn can be cancelled."""
    on_speaker: Callable[[str], None] | None
    """Gets a character's id before it begins."""
    on_speech: Callable[[str], None] | None
    """Gets its reply in pieces."""
    on_stage: Callable[[StageOutput], None] | None
    """Gets what each stage comes up with."""
    on_turn: Callable[[Turn], None] | None
    """Gets each character's turn once it is stored."""
    on_failure: Callable[[GreenroomError], None] | None
    """Gets the error of each turn that fails without failing the call, such as a second speaker's."""
    on_lookup: Callable[[Lookup], object] | None
    """Returns the game's answer to a look-up that has no function of its own. This one may be async."""
    stop: asyncio.Event | None
    """Setting it ends the reply where it is, and keeps what was said."""


@dataclass
class Listener:
    on_speech: Callable[[str], None] | None = None
    stop: asyncio.Event | None = None
    on_stage: Callable[[StageOutput], None] | None = None
    on_heard: Callable[[str], None] | None = None
    on_speaker: Callable[[str], None] | None = None
    on_turn: Callable[[Turn], None] | None = None
    on_lookup: Callable[[Lookup], object] | None = None
    on_failure: Callable[[GreenroomError], None] | None = None
    has_spoken: bool = False

    def __post_init__(self) -> None:
        for name in ("on_heard", "on_speaker", "on_speech", "on_stage", "on_turn", "on_failure"):
            if inspect.iscoroutinefunction(getattr(self, name)):
                raise InputError(f"{name} is not awaited. Pass a plain function, such as a queue's put_nowait.")
        if self.on_speech and not self.stop:
            # For `engine.cancel(keep=True)`.
            self.stop = asyncio.Event()

    @property
    def stopped(self) -> bool:
        return self.stop is not None and self.stop.is_set()

    def begin(self, character: str) -> None:
        self.has_spoken = False
        if self.on_speaker:
            self.on_speaker(character)

    def tell(self, turn: Turn) -> None:
        """Says all of a turn that was not streamed."""
        self.begin(turn.character or "")
        self.say(turn.reply.text if turn.reply else "")

    def replay(self, turn: Turn) -> None:
        """Tells of turns that were stored already."""
        for each in (replace(turn, others=[]), *turn.others) if turn.character else ():
            self.tell(each)
            self.end(each)

    def muted(self) -> "Listener":
        """For a remark, which may yet be dropped: nothing of it is said before it is stored."""
        return Listener(stop=self.stop, on_stage=self.on_stage, on_lookup=self.on_lookup)

    def end(self, turn: Turn) -> None:
        if self.on_turn:
            self.on_turn(turn)

    def show(self, stage: str, output: JsonObject) -> None:
        if self.on_stage:
            self.on_stage(StageOutput(stage, output))

    def say(self, speech: str) -> None:
        if speech and self.on_speech:
            self.has_spoken = True
            self.on_speech(speech)

    async def side_by_side(self, one: Coroutine[Any, Any, T], other: Coroutine[Any, Any, U]) -> tuple[T, U]:
        """If either fails, or the turn is stopped, both are cancelled."""
        first, second = asyncio.create_task(one), asyncio.create_task(other)
        try:
            return await self.unless_stopped(asyncio.gather(first, second))
        finally:
            first.cancel()
            second.cancel()
            await asyncio.gather(first, second, return_exceptions=True)

    async def unless_stopped(self, work: Awaitable[T]) -> T:
        if self.stop is None:
            return await work
        working, stopped = asyncio.ensure_future(work), asyncio.ensure_future(self.stop.wait())
        try:
            await asyncio.wait((working, stopped), return_when=asyncio.FIRST_COMPLETED)
            if not working.done():
                raise StoppedError("The reply was stopped before it began.")
            return working.result()
        finally:
            working.cancel()
            stopped.cancel()
            await asyncio.gather(working, stopped, return_exceptions=True)
