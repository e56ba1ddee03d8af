"""The turns that are under way: one reply at a time in a conversation, across processes, and how one is cancelled."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from typing import TypeVar
from weakref import WeakValueDictionary

import sqlalchemy as sa

from greenroom.errors import ConflictError, StoppedError, StorageError
from greenroom.storage.database import Database, Transaction
from greenroom.storage.schema import Now, given
from greenroom.timeline.conversations import THIS_ROW, Conversation
from greenroom.timeline.tables import conversations
from greenroom.turn.listener import Listener
from greenroom.turn.peers import Peers, QueuePlace

T = TypeVar("T")

_RETRY_SECONDS = 0.1
_TOKEN_BYTES = 8
GAVE_WAY = "The remark gave way to a reply."
_LOST = "The turn was cancelled, or another process took it over, so the reply was discarded."
_EXTEND = conversations.update().where(THIS_ROW).values(lease_until=Now() + sa.bindparam("seconds", type_=sa.Float))
_TAKE = _EXTEND.where(sa.or_(conversations.c.lease_holder.is_(None), conversations.c.lease_until < Now()))
_EXISTS = sa.select(conversations.c.key).where(THIS_ROW)
_RENEW = _EXTEND.where(given(conversations.c.lease_holder))
_RELEASE = (
    conversations.update()
    .where(THIS_ROW, given(conversations.c.lease_holder))
    .values(lease_holder=None, lease_until=None)
)


@dataclass
class Lease:
    conversation: Conversation
    holder: str
    seconds: float
    released: bool = False

    def take(self, transaction: Transaction) -> bool:
        """False while another process holds it."""
        if self._apply(transaction, _TAKE, lease_holder=self.holder, seconds=self.seconds):
            return True
        if transaction.execute(_EXISTS, self.conversation.bound).first() is None:
            raise ConflictError("The conversation was deleted or replaced by a save, so the message gets no reply.")
        return False

    def renew(self, transaction: Transaction) -> bool:
        return self._apply(transaction, _RENEW, of_lease_holder=self.holder, seconds=self.seconds)

    def confirm(self, transaction: Transaction) -> None:
        """Fences the write of a process that stalled until another took over."""
        if not self.renew(transaction):
            raise ConflictError(_LOST)

    def release(self, transaction: Transaction) -> bool:
        return self._apply(transaction, _RELEASE, of_lease_holder=self.holder)

    def _apply(self, transaction: Transaction, update: sa.Update, **parameters: object) -> bool:
        return transaction.execute(update, self.conversation.bound | parameters).rowcount == 1


def revoke(transaction: Transaction, conversation: Conversation, message: str | None) -> bool:
    """Cancels a turn in any process: it finds out when it comes to store its reply."""
    held = conversations.update().where(conversation.row, conversations.c.lease_until > Now())
    if message is not None:
        held = held.where(sa.func.substr(conversations.c.lease_holder, 2 * _TOKEN_BYTES + 1) == message)
    return transaction.execute(held.values(lease_holder=None, lease_until=None)).rowcount == 1


class Leases:
    def __init__(self, database: Database, seconds: float = 10) -> None:
        """A lease is renewed while it is held; after a crash, the conversation waits `seconds` at most."""
        self._database = database
        self._seconds = seconds
        # Within a process, turns queue in order of arrival and never poll.
        self._queues: WeakValueDictionary[tuple[int, int], asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def hold(self, conversation: Conversation, message: str = "") -> AsyncIterator[Lease]:
        """`message` is the id by which the turn can be cancelled."""
        lease = Lease(conversation, secrets.token_hex(_TOKEN_BYTES) + message, self._seconds)
        queue = self._queues.setdefault((conversation.world, conversation.key), asyncio.Lock())
        async with queue:
            renewing = asyncio.create_task(self._keep(lease))
            try:
                while not await self._take(lease):  # noqa: ASYNC110 (the holder is another process)
                    await asyncio.sleep(_RETRY_SECONDS)
                yield lease
            finally:
                renewing.cancel()
                if not lease.released:
                    with suppress(StorageError):
                        await self._database.write_unsynced(lease.release)

    async def write_and_release(self, lease: Lease, work: Callable[[Transaction], T], only_for: str | None = None) -> T:
        """A holder's last write. Like `confirm`, it stores nothing if the lease was lost.

        One that only adds a reply names its player in `only_for`.
        """

        def fenced(transaction: Transaction) -> T:
            if only_for is None:
                transaction.lock_world(lease.conversation.world)
            else:
                transaction.lock_part(lease.conversation.world, only_for, lease.conversation.name)
            done = work(transaction)
            if not lease.release(transaction):
                raise ConflictError(_LOST)
            return done

        done = await self._database.write(fenced)
        lease.released = True
        return done

    async def _take(self, lease: Lease) -> bool:
        taking = asyncio.ensure_future(self._database.write_unsynced(lease.take))
        try:
            return await asyncio.shield(taking)
        except asyncio.CancelledError:
            # The write goes on, and on another connection the release could overtake it.
            await asyncio.gather(taking, return_exceptions=True)
            raise

    async def _keep(self, lease: Lease) -> None:
        while True:
            await asyncio.sleep(self._seconds / 3)
            with suppress(StorageError):
                await self._database.write_unsynced(lease.renew)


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
        self.queue_place: QueuePlace | None = None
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
                async with self.queue_place.in_line() if self.queue_place else nullcontext():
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
            with self._peers.join(conversation, handle) if self._peers else nullcontext() as handle.queue_place:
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
            elsewhere |= await self._database.write(revoke, conversation, message)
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
