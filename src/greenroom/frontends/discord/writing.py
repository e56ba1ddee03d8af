"""What a channel sees while a reply is being written: the typing sign, and drafts."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import TypeVar

import discord

from greenroom.frontends.discord.errors import UNREACHABLE
from greenroom.frontends.discord.places import Channel

T = TypeVar("T")

# Discord shows it for ten seconds.
_TYPING_SECONDS = 8
# Discord takes about five edits in five seconds in a channel, and fewer through a webhook.
SECONDS_BETWEEN_EDITS = 2.0


@dataclass
class Writing:
    """The reply that is being written."""

    character: str = ""
    text: str = ""

    def begin(self, character: str) -> None:
        self.character, self.text = character, ""

    def add(self, piece: str) -> None:
        self.text += piece

    async def show_until(self, result: Awaitable[T], show: Callable[[str, str], Awaitable[None]]) -> T:
        """A quick reply gets no draft. After a refused draft, the reply itself may still go through."""
        task, shown, refused = asyncio.ensure_future(result), "", False
        try:
            while True:
                with suppress(TimeoutError):
                    async with asyncio.timeout(SECONDS_BETWEEN_EDITS):
                        await asyncio.wait([task])
                if task.done():
                    return task.result()
                if self.text.strip() and self.text != shown and not refused:
                    try:
                        await show(self.character, shown := self.text)
                    except (discord.HTTPException, *UNREACHABLE):
                        refused = True
        finally:
            task.cancel()


@asynccontextmanager
async def typing(channel: Channel) -> AsyncIterator[None]:
    """Unlike discord.py's own, it neither holds up the reply nor fails it."""

    async def keep_typing() -> None:
        with suppress(discord.HTTPException, *UNREACHABLE):
            while True:
                await channel.typing()
                await asyncio.sleep(_TYPING_SECONDS)

    task = asyncio.create_task(keep_typing())
    try:
        yield
    finally:
        task.cancel()
