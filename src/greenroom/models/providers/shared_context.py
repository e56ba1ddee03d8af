"""Keeps the calls that run at once within a context that they share, as llama.cpp's slots do by default."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from greenroom.models.protocol import Request
from greenroom.models.providers.failures import CrowdedError, TooLongError
from greenroom.models.tokens import estimate_prompt

# Our count of tokens is an estimate.
_FILLED_AT_MOST = 0.8
# What llama-server has when it is given no --parallel, and only then do its slots share the context unasked.
_DEFAULT_SLOTS = 4


class SharedContext:
    """A call that is alone always goes ahead. No server says whether its slots share, so a failure teaches that."""

    def __init__(self) -> None:
        self._context = 0
        self._room: float | None = None
        self._used = self._admitted = 0
        self._queue, self._freed = asyncio.Lock(), asyncio.Event()

    def learn(self, context: int, slots: object) -> None:
        self._context = context
        self._room = context * _FILLED_AT_MOST if slots == _DEFAULT_SLOTS else None

    @asynccontextmanager
    async def room_for(self, request: Request) -> AsyncIterator[None]:
        tokens = estimate_prompt(request.messages) + (request.max_tokens or 0)
        async with self._queue:
            while self._room is not None and self._used and self._used + tokens > self._room:
                self._freed.clear()
                await self._freed.wait()
            self._admitted += 1
            alone_as = None if self._used else self._admitted
            self._used += tokens
        try:
            yield
        except CrowdedError as error:
            if alone_as == self._admitted and tokens > self._context * _FILLED_AT_MOST:
                raise TooLongError("The prompt and its reply do not fit the server's context.", None) from error
            self._room = min(self._room or self._used, self._used) / 2
            raise
        finally:
            self._used -= tokens
            self._freed.set()
