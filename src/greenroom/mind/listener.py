"""A front end's hold on a turn while it runs."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from typing import Any, TypeVar

from greenroom.errors import InputError, StoppedError
from greenroom.types import JsonObject, StageOutput

T = TypeVar("T")
U = TypeVar("U")


@dataclass
class Listener:
    """`on_speech` gets the reply in pieces. Setting `stop` ends the reply where it is."""

    on_speech: Callable[[str], None] | None = None
    stop: asyncio.Event | None = None
    on_stage: Callable[[StageOutput], None] | None = None
    has_spoken: bool = False

    def __post_init__(self) -> None:
        if inspect.iscoroutinefunction(self.on_speech) or inspect.iscoroutinefunction(self.on_stage):
            raise InputError(
                "on_speech and on_stage are not awaited. Pass a plain function, such as a queue's put_nowait."
            )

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
