"""What one running server keeps: its engine, who may come in, and the work under way."""

import asyncio
import hmac
from collections import Counter
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

from starlette.requests import HTTPConnection

from greenroom.access import tokens
from greenroom.access.grants import ADMIN, Grant, Rates
from greenroom.engine.core import Engine
from greenroom.errors import NotFoundError, RateLimitError, UnauthorizedError
from greenroom.frontends.http.errors import StoppingError
from greenroom.project.settings.frontends import ServerSettings
from greenroom.types import Json, Lookup

T = TypeVar("T")

# How long a connection that is closing gets to send what is left.
FLUSH_SECONDS = 3


class OpenLookups:
    """They live in this process, as the turns that wait for them do."""

    def __init__(self) -> None:
        self._waiting: dict[tuple[str, str, str], asyncio.Future[Json]] = {}

    async def ask(self, world: str, conversation: str, tell: Callable[[Lookup], None], lookup: Lookup) -> Json:
        """The turn bounds the wait."""
        key = world, conversation, lookup.id
        answer = self._waiting[key] = asyncio.get_running_loop().create_future()
        try:
            tell(lookup)
            return await answer
        finally:
            del self._waiting[key]

    def answer(self, id: str, answer: Json, *, world: str, conversation: str) -> None:
        waiting = self._waiting.get((world, conversation, id))
        if waiting is None or waiting.done():
            raise NotFoundError(
                f"No look-up '{id}' is waiting here. It was answered already, its time ran out, "
                "or another server asked it."
            )
        waiting.set_result(answer)


class Service:
    def __init__(self, engine: Engine, admin_token: str) -> None:
        self.engine = engine
        self.stopping = False
        self.closed = asyncio.Event()
        self._admin_digest = tokens.digest(admin_token)
        self.lookups = OpenLookups()
        self._rates = Rates()
        self._underway: set[asyncio.Future[Any]] = set()
        self._requests: set[asyncio.Future[Any]] = set()
        self._sockets: set[asyncio.Future[Any]] = set()
        self._turns: Counter[str] = Counter()

    @staticmethod
    def of(connection: HTTPConnection) -> "Service":
        service: Service = connection.app.state.service
        return service

    @property
    def settings(self) -> ServerSettings:
        return self.engine.project.settings.server

    async def identify(self, token: str | None) -> Grant:
        if not token:
            raise UnauthorizedError("Send a token, in the header Authorization: Bearer TOKEN.")
        if hmac.compare_digest(tokens.digest(token), self._admin_digest):
            return ADMIN
        if grant := await self.engine.tokens.find(token):
            return grant
        raise UnauthorizedError(
            "The token is unknown, revoked or another project's. "
            "To make one, run in the served project's folder: greenroom token create"
        )

    async def admit(self, token: str | None) -> Grant:
        """Checks the token, and counts one request against its rate."""
        grant = await self.identify(token)
        usual = self.settings.admin_rate if grant.admin else self.settings.rate
        self._rates.spend(tokens.digest(token or ""), usual if grant.rate is None else grant.rate)
        return grant

    def start(self, work: Coroutine[Any, Any, T], grant: Grant | None = None) -> asyncio.Task[T]:
        """Runs work that outlives its client, and that a stopping server waits for. With a `grant` it is a turn."""
        if grant and (most := self.settings.turns_at_once) <= self._turns[grant.name]:
            work.close()
            raise RateLimitError(f"This token has {most:,} turns under way, which is [server] turns_at_once.", 1)
        task = asyncio.create_task(work)
        self._underway.add(task)
        if grant:
            self._turns[grant.name] += 1
        task.add_done_callback(partial(self._ended, grant))
        return task

    @contextmanager
    def tracking_request(self) -> Iterator[None]:
        """A stopping server waits for a request that it has let in, such as a save that is still being uploaded."""
        answered = asyncio.get_running_loop().create_future()
        self._requests.add(answered)
        try:
            yield
        finally:
            self._requests.discard(answered)
            answered.set_result(None)

    def flush_on_stop(self, delivering: asyncio.Task[None]) -> None:
        """A stopping server gives a socket's task a moment to send what is left."""
        self._sockets.add(delivering)
        delivering.add_done_callback(self._sockets.discard)

    async def stop(self) -> None:
        """Takes no new requests, lets the work under way finish, and drops what is late. Its messages are kept."""
        self.stopping = True
        with suppress(TimeoutError):
            async with asyncio.timeout(self.settings.stop_seconds):
                await _all_done(self._requests)
                await _all_done(self._underway)
        for task in self._underway:
            task.cancel()
        await _all_done(self._underway)
        self.closed.set()
        with suppress(TimeoutError):
            await asyncio.wait_for(_all_done(self._sockets), FLUSH_SECONDS)

    def _ended(self, grant: Grant | None, task: asyncio.Task[Any]) -> None:
        self._underway.discard(task)
        if grant:
            self._turns[grant.name] -= 1
        if not task.cancelled():
            # The engine has logged a turn's failure. Were its client gone, asyncio would log it again.
            task.exception()


async def result_of(task: asyncio.Task[T]) -> T:
    """Waits for the task, and leaves it running if the waiting is cancelled."""
    await asyncio.wait([task])
    if task.cancelled():
        raise StoppingError
    return task.result()


async def _all_done(tasks: set[asyncio.Future[Any]]) -> None:
    while tasks:
        await asyncio.wait(tasks)
