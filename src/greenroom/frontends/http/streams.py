"""A response that is sent while a task is still writing it."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from fastapi.responses import StreamingResponse

from greenroom.frontends.http.service import outcome

EVENTS, LINES = "text/event-stream", "application/x-ndjson"
# Proxies close a response that stays quiet, as one does while a judge or a deep mind is at work.
KEEP_ALIVE_SECONDS = 10.0


class Stream:
    """It needs no bound: one request's pieces are as many as its replies have."""

    def __init__(self, media_type: str) -> None:
        self._media_type = media_type
        self._pieces: asyncio.Queue[str | None] = asyncio.Queue()

    def put(self, piece: str) -> None:
        self._pieces.put_nowait(piece)

    async def response(self, task: asyncio.Task[Any], ending: Callable[[], Awaitable[str]]) -> StreamingResponse:
        """A failure before the first piece is raised, and so gets its own status. A later one is for `ending`."""
        task.add_done_callback(lambda _: self._pieces.put_nowait(None))
        first = await self._next()
        if first is None:
            await outcome(task)
        headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
        return StreamingResponse(self._all(first, ending), media_type=self._media_type, headers=headers)

    async def _all(self, piece: str | None, ending: Callable[[], Awaitable[str]]) -> AsyncIterator[str]:
        while piece is not None:
            yield piece
            piece = await self._next()
        yield await ending()

    async def _next(self) -> str | None:
        try:
            # Only server-sent events have a line that means nothing.
            async with asyncio.timeout(KEEP_ALIVE_SECONDS if self._media_type == EVENTS else None):
                return await self._pieces.get()
        except TimeoutError:
            return ": waiting\n\n"
