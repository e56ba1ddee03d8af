"""Runs the queued jobs of one process, beside any others that share the database."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from typing import TypeAlias

from greenroom.errors import BudgetError, ContextOverflowError, GreenroomError, ModelError, StorageError, UnusableError
from greenroom.storage import jobs
from greenroom.storage.database import Database, Transaction
from greenroom.storage.jobs import Job
from greenroom.telemetry.monitor import Monitor
from greenroom.telemetry.redaction import RedactedError

log = logging.getLogger(__name__)

# Long enough for a reply to send its prompt before the background work competes with it.
_HEAD_START_SECONDS = 0.05
_LASTING = (UnusableError, ContextOverflowError)

# A handler does the slow part, and returns what to store. That runs in the transaction that ends the job.
Store: TypeAlias = Callable[[Transaction], None]
Handler: TypeAlias = Callable[[Job], Awaitable[Store | None]]


@dataclass(frozen=True)
class Pace:
    """In seconds. A job has failed after a try for each `backoff`, and one more.

    Failed jobs are tried again after a wait that doubles up to `revive`: all of a kind that has worked meanwhile, and
    else one, as a probe. Only failures that waiting cannot mend count toward `most_failures`.
    `jobs_at_once` is for each kind, so that a hung model holds up no other.
    """

    lease: float = 10
    poll: float = 1
    backoff: tuple[float, ...] = (0.5, 1, 2, 4)
    revive: float = 30
    most_failures: int = 12
    jobs_at_once: int = 64


class Worker:
    """`handlers` may be replaced at any time; a running job keeps the one that it began with."""

    def __init__(
        self,
        database: Database,
        handlers: Mapping[str, Handler],
        pace: Pace | None = None,
        monitor: Monitor | None = None,
    ) -> None:
        self.handlers = handlers
        self._database = database
        self._monitor = monitor
        self._pace = pace or Pace()
        self._running: dict[asyncio.Task[None], Job] = {}
        self._woken = asyncio.Event()
        self._alarm: asyncio.TimerHandle | None = None
        self._more_are_due = False
        self._kinds_that_work: set[str] = set()
        self._loop: asyncio.Task[None] | None = None
        self._stopping = False
        self._draining = 0
        database.on_jobs = lambda: self.wake_within(_HEAD_START_SECONDS)

    async def start(self) -> None:
        """Failed jobs get another chance: whoever restarts has often mended the cause."""
        if self._loop is None:
            self._stopping = False
            await self._database.write(jobs.retry_failed)
            self._loop = self._loop or asyncio.create_task(self._work())

    def wake(self) -> None:
        self._woken.set()

    def wake_within(self, seconds: float) -> None:
        loop = asyncio.get_running_loop()
        if self._alarm is None or self._alarm.when() > loop.time() + seconds:
            self._silence_alarm()
            self._alarm = loop.call_later(seconds, self.wake)

    async def drain(self) -> None:
        """Returns when every job has ended or failed, but for those that wait for a budget."""
        started_here = self._loop is None
        await self.start()
        self.wake()
        horizon = max([self._pace.lease, *self._pace.backoff]) + 1
        self._draining += 1
        try:
            while await self._database.read(jobs.any_due_within, list(self.handlers), horizon):
                if self._running:
                    await asyncio.wait(list(self._running))
                else:
                    self.wake()
                    await asyncio.sleep(0.02)
        finally:
            self._draining -= 1
            if started_here:
                await self.stop()

    async def stop(self) -> None:
        """Unfinished jobs go back to the queue."""
        if self._loop is None:
            return
        self._stopping = True
        self.wake()
        await self._loop
        self._loop = None
        await self.put_back(self.handlers)

    async def put_back(self, kinds: Collection[str]) -> None:
        """Stops the running jobs of these kinds, which then begin again."""
        unfinished = {task: job for task, job in self._running.items() if job.kind in kinds}
        for task in unfinished:
            task.cancel()
        await asyncio.gather(*unfinished, return_exceptions=True)
        for job in unfinished.values():
            await self._release(job, 0)

    async def retry(self, over_budget: bool = False) -> None:
        """Gives the failed jobs another chance, and with `over_budget` those that wait for a cap to free up."""
        await self._database.write(jobs.retry_failed)
        if over_budget:
            # Only a budget puts a job that has been tried further off than a lease.
            await self._database.write(jobs.hasten, 2 * self._pace.lease)
        self.wake()

    async def _work(self) -> None:
        renewed = revived = time.monotonic()
        wait = first_wait = self._pace.revive / 8
        while not self._stopping:
            self._woken.clear()
            self._silence_alarm()
            try:
                if self._running and time.monotonic() - renewed > self._pace.lease / 3:
                    await self._database.write_unsynced(jobs.renew, list(self._running.values()), self._pace.lease)
                    renewed = time.monotonic()
                if time.monotonic() - revived > wait and not self._draining:
                    wait = min(wait * 2, self._pace.revive) if await self._revive() else first_wait
                    revived = time.monotonic()
                await self._claim()
            except Exception as error:
                # Were this loop to end, the process would go on taking messages and never work on them.
                unexpected = not isinstance(error, StorageError)
                log.warning("Background jobs are waiting for the database: %s", error, exc_info=unexpected)
            self.wake_within(self._pace.poll)
            await self._woken.wait()
        self._silence_alarm()

    def _silence_alarm(self) -> None:
        if self._alarm:
            self._alarm.cancel()
        self._alarm = None

    async def _revive(self) -> bool:
        """Whether any job has failed."""
        working, self._kinds_that_work = self._kinds_that_work, set()
        failed = await self._database.read(jobs.failed_kinds, self._pace.most_failures)
        probed = {job.kind for job in self._running.values()} - working
        for kind in (failed & self.handlers.keys()) - probed:
            await self._database.write(jobs.revive, kind, self._pace.most_failures, only_one=kind not in working)
        return bool(failed)

    async def _claim(self) -> None:
        running, most = Counter(job.kind for job in self._running.values()), self._pace.jobs_at_once
        kinds = [kind for kind in self.handlers if running[kind] < most]
        free = most - max((running[kind] for kind in kinds), default=most)
        self._more_are_due = True
        claimed = await self._database.write_unsynced(jobs.claim, kinds, free, self._pace.lease) if free else []
        self._more_are_due = len(claimed) == free or len(kinds) < len(self.handlers)
        if claimed and len(claimed) == free:
            self.wake()
        for job in claimed:
            task = asyncio.create_task(self._run(job))
            self._running[task] = job
            task.add_done_callback(self._ended)

    def _ended(self, task: asyncio.Task[None]) -> None:
        del self._running[task]
        if self._more_are_due:
            self.wake()

    async def _run(self, job: Job) -> None:
        try:
            with self._monitor.job(job.kind) if self._monitor else nullcontext():
                if await self._database.write_unsynced(_finish, job, await self.handlers[job.kind](job)):
                    self.wake()
            self._kinds_that_work.add(job.kind)
        except BudgetError as error:
            await self._release(job, error.retry_after)
        except Exception as error:
            log.warning(
                "A %s job failed: %s", job.kind, RedactedError(error), exc_info=not isinstance(error, GreenroomError)
            )
            backoff = self._pace.backoff[job.failures :]
            may_pass = isinstance(error, ModelError | StorageError) and not isinstance(error, _LASTING)
            counted = replace(job, failures=job.failures + (bool(backoff) or not may_pass))
            await self._release(counted, backoff[0] if backoff else None, str(error) or repr(error))

    async def _release(self, job: Job, seconds: float | None, error: str | None = None) -> None:
        # If the database is what failed, the job's lease runs out and brings it back.
        with suppress(StorageError):
            await self._database.write(jobs.release, job, seconds, error)
        if seconds is not None:
            asyncio.get_running_loop().call_later(seconds + 0.005, self.wake)


def _finish(transaction: Transaction, job: Job, store: Store | None) -> bool:
    """Whether it called for another job."""
    if player := job.payload.get("player"):
        transaction.lock_part(job.world, player)
    else:
        transaction.lock_world(job.world, rewrites=False)
    if jobs.finish(transaction, job) and store:
        store(transaction)
    return transaction.called_for_jobs
