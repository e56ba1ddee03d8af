"""A front end's hold on a turn while it runs."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar

from greenroom.errors import StoppedError

T = TypeVar("T")


@dataclass(frozen=True)
class Listener:
    """`on_speech` gets the reply in pieces. Setting `stop` ends the reply where it is."""

    on_speech: Callable[[str], None] | None = None
    stop: asyncio.Event | None = None

    def say(self, speech: str) -> None:
        if speech and self.on_speech:
            self.on_speech(speech)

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
            await asyncio.wait((working, stopped))
