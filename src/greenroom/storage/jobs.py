"""Durable background jobs. A job is a row, written in the transaction that calls for it."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from typing import Any

import sqlalchemy as sa

from greenroom.storage.database import Transaction, Upsert
from greenroom.storage.schema import Now, given, worlds
from greenroom.storage.tables import jobs
from greenroom.types import JobCounts, JsonObject

_BRIEF_SECONDS = 5
_LATER = Now() + sa.bindparam("seconds", type_=sa.Float)
# A save has no name. Its jobs wait until it is loaded.
_IN_PLAY = sa.exists().where(worlds.c.key == jobs.c.world, worlds.c.name.is_not(None))
_STILL_HELD = sa.and_(
    jobs.c.world == sa.bindparam("held_in"),
    jobs.c.key == sa.bindparam("held"),
    jobs.c.attempt == sa.bindparam("held_on"),
)
_ENQUEUE = Upsert(
    jobs,
    lambda insert: insert.values(due=_LATER, attempt=0, failures=0).on_conflict_do_update(
        index_elements=["world", "kind", "topic"],
        set_={"due": insert.excluded.due},
        where=jobs.c.due.is_(None),
    ),
)
_IS_PENDING = sa.select(jobs.c.key).where(given(*jobs.c["world", "kind", "topic"]), jobs.c.due.is_not(None))
_TAKE = (
    jobs.update()
    .where(jobs.c.world == sa.bindparam("held_in"), jobs.c.key == sa.bindparam("held"))
    .values(due=_LATER, attempt=sa.bindparam("held_on"))
)
_FINISH = jobs.delete().where(_STILL_HELD)
_RENEW = jobs.update().where(_STILL_HELD).values(due=_LATER)
_COUNT = sa.select(sa.func.count(), sa.func.count(jobs.c.due), sa.func.count(jobs.c.error)).where(_IN_PLAY)
_ERRORS = sa.select(jobs.c.kind, jobs.c.error).where(jobs.c.error.is_not(None), _IN_PLAY).distinct().limit(5)


@dataclass(frozen=True)
class Job:
    world: int
    key: int
    kind: str
    payload: JsonObject
    attempt: int
    failures: int


def enqueue(
    transaction: Transaction, world: int, kind: str, payload: JsonObject, topic: str | None = None, delay: float = 0
) -> None:
    """A job on the same `topic` that is waiting or running stands for this one, so it must look again as it ends.

    One that has failed gets one more try. A payload's `player` is whom the job is forgotten with, and its result
    may touch only that player's records.
    """
    # The upsert would lock the job's row, and so hold up every other turn that calls for the same.
    if not (
        topic and transaction.execute(_IS_PENDING, {"of_world": world, "of_kind": kind, "of_topic": topic}).first()
    ):
        row = {"world": world, "key": transaction.new_key(), "kind": kind, "payload": payload, "topic": topic}
        transaction.execute(_ENQUEUE, {**row, "seconds": delay})
    transaction.called_for_jobs = True


def hold(transaction: Transaction, world: int, kinds: Collection[str], seconds: float) -> None:
    """Makes the world's jobs that have yet to start wait this long. With 0, those that were held are due now."""
    waiting = sa.and_(jobs.c.world == world, jobs.c.kind.in_(kinds), jobs.c.attempt == 0)
    # A job that only waits out a burst of edits keeps its few seconds.
    which = jobs.c.due.is_not(None) if seconds else jobs.c.due > Now() + _BRIEF_SECONDS
    transaction.execute(jobs.update().where(waiting, which).values(due=Now() + seconds))
    transaction.called_for_jobs = True


def claim(transaction: Transaction, kinds: Collection[str], most: int, seconds: float) -> list[Job]:
    claimed = [Job(*row) for row in transaction.execute(_claimable(*kinds), {"seconds": 0, "most": most})]
    if claimed:
        transaction.execute(_TAKE, [{**_held(job), "seconds": seconds} for job in claimed])
    return claimed


def renew(transaction: Transaction, held: Collection[Job], seconds: float) -> None:
    transaction.execute(_RENEW, [{**_held(job), "seconds": seconds} for job in held])


def release(transaction: Transaction, job: Job, seconds: float | None, error: str | None = None) -> None:
    """Puts the job back, due in `seconds`, or as failed for None. With an `error`, its `failures` are stored too."""
    due = None if seconds is None else Now() + seconds
    failure = {"failures": job.failures, "error": error} if error else {}
    transaction.execute(
        jobs.update().where(_STILL_HELD).values(due=due, attempt=job.attempt + 1, **failure), _held(job)
    )


def finish(transaction: Transaction, job: Job) -> bool:
    """False if the job is no longer this worker's, and its result must be dropped."""
    return transaction.execute(_FINISH, _held(job)).rowcount == 1


def retry_failed(transaction: Transaction) -> None:
    transaction.execute(jobs.update().where(jobs.c.due.is_(None)).values(due=Now(), failures=0, error=None))


def failed_kinds(transaction: Transaction, most_failures: int) -> set[str]:
    return set(transaction.execute(sa.select(jobs.c.kind).where(_revivable(most_failures)).distinct()).scalars())


def revive(transaction: Transaction, kind: str, most_failures: int, only_one: bool) -> None:
    """Gives failed jobs one more try. A lone one is the least tried, so that one bad job cannot hide a recovery."""
    failed = sa.select(jobs.c.world, jobs.c.key).where(_revivable(most_failures), jobs.c.kind == kind)
    chosen = failed.order_by(jobs.c.attempt).limit(1) if only_one else failed
    is_chosen = sa.tuple_(jobs.c.world, jobs.c.key).in_(chosen.correlate(None))
    transaction.execute(jobs.update().where(is_chosen).values(due=Now()))


def hasten(transaction: Transaction, beyond_seconds: float) -> None:
    """Makes jobs due that have been tried, and were put off for longer than this."""
    put_off = jobs.update().where(jobs.c.attempt > 0, jobs.c.due > Now() + beyond_seconds)
    transaction.execute(put_off.values(due=Now()))


def any_due_within(transaction: Transaction, kinds: Collection[str], seconds: float) -> bool:
    return transaction.execute(_due(*kinds), {"seconds": seconds, "most": 1}).first() is not None


def count(transaction: Transaction) -> JobCounts:
    total, pending, with_errors = transaction.execute(_COUNT).one()
    errors = transaction.execute(_ERRORS).all() if with_errors else []
    return JobCounts(pending, total - pending, [f"{kind}: {error}" for kind, error in errors])


@cache
def _due(*kinds: str) -> sa.Select[*tuple[Any, ...]]:
    return (
        sa.select(*jobs.c["world", "key", "kind", "payload"], jobs.c.attempt + 1, jobs.c.failures)
        .where(jobs.c.due <= _LATER, jobs.c.kind.in_([sa.literal(kind) for kind in kinds]), _IN_PLAY)
        .order_by(jobs.c.due, jobs.c.key)
        .limit(sa.bindparam("most"))
    )


@cache
def _claimable(*kinds: str) -> sa.Select[*tuple[Any, ...]]:
    return _due(*kinds).with_for_update(skip_locked=True)


def _revivable(most_failures: int) -> sa.ColumnElement[bool]:
    return sa.and_(jobs.c.due.is_(None), jobs.c.failures < most_failures, _IN_PLAY)


def _held(job: Job) -> dict[str, int]:
    return {"held_in": job.world, "held": job.key, "held_on": job.attempt}
