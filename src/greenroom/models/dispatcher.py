"""One provider's workers and queue. A turn's calls go before background work, which waits and is never refused."""

import asyncio
from collections import deque
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any, TypeVar

from greenroom.errors import BusyError

T = TypeVar("T")


@dataclass(eq=False)
class _QueuedCall:
    background: bool
    started: asyncio.Event = field(default_factory=asyncio.Event)
    gives_way: asyncio.Task[Any] | None = None


@dataclass(frozen=True)
class Load:
    """`running` of `workers` are busy. `waiting` calls belong to turns, and go before the `background` ones."""

    workers: int
    running: int
    waiting: int
    background: int


class Dispatcher:
    def __init__(self, name: str, workers: int, queue: int) -> None:
        self._name, self._workers, self._queue = name, workers, queue
        self._running: set[_QueuedCall] = set()
        self._foreground: deque[_QueuedCall] = deque()
        self._background: deque[_QueuedCall] = deque()

    @property
    def load(self) -> Load:
        return Load(self._workers, len(self._running), len(self._foreground), len(self._background))

    def resize(self, workers: int, queue: int) -> None:
        """Calls that are running or waiting keep their places."""
        self._workers, self._queue = workers, queue
        self._start_next()

    async def run(self, work: Callable[[], Coroutine[Any, Any, T]], background: bool, repeatable: bool = True) -> T:
        """With one worker, `repeatable` background work is cancelled for a turn's call, and run again later."""
        again = False
        while True:
            call = self._join(background, first=again)
            try:
                await call.started.wait()
                if not (background and repeatable and self._workers == 1):
                    return await work()
                if not self._foreground:
                    call.gives_way = task = asyncio.create_task(work())
                    try:
                        return await task
                    except asyncio.CancelledError:
                        if _being_cancelled():
                            raise
            finally:
                self._leave(call)
            again = True

    async def when_idle(self, work: Callable[[], Coroutine[Any, Any, object]]) -> None:
        """Work that is only worth doing before the next turn's call, which cancels it for good."""
        call = self._join(background=True, first=False)
        try:
            await call.started.wait()
            if not self._foreground:
                call.gives_way = asyncio.current_task()
                await work()
        finally:
            self._leave(call)

    def _join(self, background: bool, first: bool) -> _QueuedCall:
        call = _QueuedCall(background)
        if background:
            self._background.insert(0 if first else len(self._background), call)
        else:
            yielding = [each.gives_way for each in self._running if each.gives_way]
            # Background work beyond half of the queue waits outside it.
            queued = len(self._foreground) + min(len(self._background), self._queue // 2)
            if len(self._running) >= self._workers and queued >= self._queue + len(yielding):
                raise BusyError(
                    f"The provider '{self._name}' is busy: its queue is full. Try again in a moment, "
                    "or raise its concurrency or queue."
                )
            self._foreground.append(call)
            for task in yielding:
                if not task.cancelling():
                    task.cancel()
        self._start_next()
        return call

    def _leave(self, call: _QueuedCall) -> None:
        if call in self._running:
            self._running.remove(call)
        else:
            (self._background if call.background else self._foreground).remove(call)
        self._start_next()

    def _start_next(self) -> None:
        while len(self._running) < self._workers:
            if self._foreground:
                call = self._foreground.popleft()
            elif self._background and sum(each.background for each in self._running) < max(1, self._workers // 2):
                call = self._background.popleft()
            else:
                return
            self._running.add(call)
            call.started.set()


def _being_cancelled() -> bool:
    task = asyncio.current_task()
    return task is not None and task.cancelling() > 0
