"""The turns that are being worked on, so that one can be cancelled, and a remark can give way to a reply."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, nullcontext

from greenroom.errors import StoppedError
from greenroom.storage.database import Database, Transaction
from greenroom.timeline import leases
from greenroom.timeline.conversations import Conversation
from greenroom.timeline.leases import Leases
from greenroom.turn.listener import Listener
from greenroom.turn.peers import Peers, QueuePlace

GAVE_WAY = "The remark gave way to a reply."


class DroppedError(StoppedError):
    """A remark came too late to be of use."""


class TurnHandle:
    """Stands for all the turns that come of one message. A regenerated reply also goes by what it `answers`.

    `twins` are set as the earlier requests with the same id end, if any were under way as this one came.
    """

    def __init__(
        self, conversation: Conversation, message: str, stop: asyncio.Event | None, twins: Sequence[asyncio.Event]
    ) -> None:
        self.conversation = conversation
        self.stand: QueuePlace | None = None
        self.message = self.answers = message
        self.stop = stop
        self.twins = twins
        self.remarking = self._settled = False
        self.done = asyncio.Event()
        self._ended: StoppedError | None = None
        self._scope: asyncio.Timeout | None = None

    async def wait_for_twins(self) -> None:
        for twin in self.twins:
            await twin.wait()

    @asynccontextmanager
    async def turn(self, stale_seconds: float | None, waited: float = 0) -> AsyncIterator[None]:
        """One turn, which `end` interrupts. With `stale_seconds` it is a remark, which has `waited` part of them."""
        self.remarking, self._settled = stale_seconds is not None, False
        self._raise_if_ended()
        scope = asyncio.timeout(None if stale_seconds is None else stale_seconds - waited)
        try:
            async with scope:
                self._scope = scope
                async with self.stand.in_line() if self.stand else nullcontext():
                    yield
        except TimeoutError:
            if not scope.expired():
                raise
            raise self._ended or DroppedError(f"The remark was dropped: it took over {stale_seconds:g} s.") from None
        finally:
            self._scope = None

    def settle(self) -> None:
        """The turn is about to be stored. Interrupting it now would leave a reply that nobody is told of."""
        self._raise_if_ended()
        self._settled = True
        if self._scope and not self._scope.expired():
            self._scope.reschedule(None)
            self._scope = None

    def end(self, error: StoppedError) -> None:
        """Interrupts the turn unless it has settled. Later ones do not begin either way."""
        self._ended = self._ended or error
        if self._scope and not self._scope.expired():
            self._scope.reschedule(0)

    def cancel(self, keep: bool) -> bool:
        """Whether it came in time."""
        if keep and self.stop and not self.remarking:
            self.stop.set()
        else:
            self.end(StoppedError("The turn was cancelled."))
        return not self._settled

    def give_way(self) -> None:
        if self.remarking:
            self.end(DroppedError(GAVE_WAY))

    def _raise_if_ended(self) -> None:
        if self._ended:
            raise self._ended


class ActiveTurns:
    def __init__(self, database: Database) -> None:
        self._database, self.leases = database, Leases(database)
        self._peers = Peers(database) if database.engine.dialect.name == "postgresql" else None
        self._handles: dict[tuple[int, int], list[TurnHandle]] = {}

    @contextmanager
    def handle(self, conversation: Conversation, message: str, listener: Listener) -> Iterator[TurnHandle]:
        """From here on the turn can be cancelled, so the listener is told its id."""
        twins = [each.done for each in self._in(conversation) if each.message == message]
        place, handle = (conversation.world, conversation.key), TurnHandle(conversation, message, listener.stop, twins)
        self._handles.setdefault(place, []).append(handle)
        try:
            with self._peers.stand(conversation, handle) if self._peers else nullcontext() as handle.stand:
                if listener.on_heard:
                    listener.on_heard(message)
                yield handle
        finally:
            handle.done.set()
            self._handles[place].remove(handle)
            if not self._handles[place]:
                del self._handles[place]

    def busy(self, transaction: Transaction, conversation: Conversation) -> bool:
        """Whether any process has a turn under way there."""
        return bool(self._in(conversation) or (self._peers and self._peers.busy(transaction, conversation)))

    async def cancel(self, conversation: Conversation, message: str | None, keep: bool) -> bool:
        """Whether a turn was interrupted, in this process or in another."""
        here = [each.cancel(keep) for each in self._in(conversation) if message in (None, each.message, each.answers)]
        elsewhere = await self._peers.cancel(conversation, message, keep) if self._peers else False
        if not here and not (keep and elsewhere):
            # Or the reply could be stored before its process has heard.
            elsewhere |= await self._database.write(leases.revoke, conversation, message)
        return any(here) or elsewhere

    def drop_remarks(self, conversation: Conversation) -> None:
        """Another process drops its own when it sees the reply get in line."""
        for handle in self._in(conversation):
            handle.give_way()

    async def aclose(self) -> None:
        if self._peers:
            await self._peers.aclose()

    def _in(self, conversation: Conversation) -> list[TurnHandle]:
        return self._handles.get((conversation.world, conversation.key), [])
