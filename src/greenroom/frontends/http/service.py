"""What one running server keeps: its engine, who may come in, and the work under way."""

import asyncio
import hmac
from collections import Counter
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

from starlette.requests import HTTPConnection

from greenroom.access import clients
from greenroom.access.errors import UnauthorizedError
from greenroom.access.grants import ADMIN, Grant
from greenroom.access.rates import Rates
from greenroom.engine.core import Engine
from greenroom.errors import RateLimitError
from greenroom.frontends.http.errors import StoppingError
from greenroom.frontends.http.lookups import OpenLookups
from greenroom.project.settings.server import ServerSettings

T = TypeVar("T")

# How long a connection that is closing gets to send what is left.
FLUSH_SECONDS = 3


class Service:
    def __init__(self, engine: Engine, admin_token: str) -> None:
        self.engine = engine
        self.stopping = False
        self.closed = asyncio.Event()
        self._admin_digest = clients.digest(admin_token)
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
        if hmac.compare_digest(clients.digest(token), self._admin_digest):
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
        self._rates.spend(clients.digest(token or ""), usual if grant.rate is None else grant.rate)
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
    def attending(self) -> Iterator[None]:
        """A stopping server waits for a request that it has let in, such as a save that is still being uploaded."""
        answered = asyncio.get_running_loop().create_future()
        self._requests.add(answered)
        try:
            yield
        finally:
            self._requests.discard(answered)
            answered.set_result(None)

    def see_out(self, delivering: asyncio.Task[None]) -> None:
        """A stopping server gives this a moment to send what is left."""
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


async def outcome(task: asyncio.Task[T]) -> T:
    """Waits for the task, and leaves it running if the waiting is cancelled."""
    await asyncio.wait([task])
    if task.cancelled():
        raise StoppingError
    return task.result()


async def _all_done(tasks: set[asyncio.Future[Any]]) -> None:
    while tasks:
        await asyncio.wait(tasks)
