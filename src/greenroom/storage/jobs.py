"""Durable background jobs. A job is a row, written in the transaction that calls for it."""

from collections.abc import Collection
from dataclasses import dataclass

import sqlalchemy as sa

from greenroom.storage.database import Transaction
from greenroom.storage.schema import Now, metadata, own_key, world_key
from greenroom.types import JobCounts, JsonObject

jobs = sa.Table(
    "jobs",
    metadata,
    world_key(),
    own_key(),
    sa.Column("kind", sa.String, nullable=False),
    sa.Column("payload", sa.JSON, nullable=False),
    # When it may next be claimed. A claim pushes this ahead, so a dead worker's job comes back. Null: failed.
    sa.Column("due", sa.Float),
    # Counts claims, and fences a worker that finishes after its job went to another.
    sa.Column("attempt", sa.Integer, nullable=False),
    sa.Column("failures", sa.Integer, nullable=False),
    sa.Column("error", sa.Text),
    # Jobs with the same topic are one job.
    sa.Column("topic", sa.String),
    sa.UniqueConstraint("world", "kind", "topic"),
    sa.Index("ix_jobs_due", "due"),
)


@dataclass(frozen=True)
class Job:
    world: int
    key: int
    kind: str
    payload: JsonObject
    attempt: int
    failures: int


def enqueue(transaction: Transaction, world: int, kind: str, payload: JsonObject, topic: str | None = None, delay: float = 0) -> None:
    """A job on the same `topic` that is waiting or running stands for this one, so it must look again as it ends.

    One that has failed gets a fresh start.
    """
    row = {"world": world, "key": transaction.new_key(), "kind": kind, "payload": payload, "topic": topic}
    insert = transaction.upsert(jobs).values(**row, due=Now() + delay, attempt=0, failures=0)
    again = {"due": insert.excluded.due, "failures": 0}
    transaction.execute(insert.on_conflict_do_update(index_elements=["world", "kind", "topic"], set_=again, where=jobs.c.due.is_(None)))


def claim(transaction: Transaction, kinds: Collection[str], most: int, seconds: float) -> list[Job]:
    due = (
        sa.select(jobs.c.world, jobs.c.key)
        .where(jobs.c.due <= Now(), jobs.c.kind.in_(kinds))
        .order_by(jobs.c.due, jobs.c.key)
        .limit(most)
        .with_for_update(skip_locked=True)
    )
    found = [tuple(row) for row in transaction.execute(due)]
    if not found:
        return []
    claimed = transaction.execute(
        jobs.update()
        .where(sa.tuple_(jobs.c.world, jobs.c.key).in_(found))
        .values(due=Now() + seconds, attempt=jobs.c.attempt + 1)
        .returning(jobs.c.world, jobs.c.key, jobs.c.kind, jobs.c.payload, jobs.c.attempt, jobs.c.failures)
    )
    return sorted((Job(*row) for row in claimed), key=lambda job: job.key)


def renew(transaction: Transaction, held: Collection[Job], seconds: float) -> None:
    for job in held:
        transaction.execute(jobs.update().where(_still_held(job)).values(due=Now() + seconds))


def release(transaction: Transaction, job: Job, seconds: float | None, error: str | None = None) -> None:
    """Puts the job back, due in `seconds`, or as failed for None. An `error` counts as one failure."""
    due = None if seconds is None else Now() + seconds
    failure = {"failures": job.failures + 1, "error": error} if error else {}
    transaction.execute(jobs.update().where(_still_held(job)).values(due=due, attempt=job.attempt + 1, **failure))


def finish(transaction: Transaction, job: Job) -> bool:
    """False if the job is no longer this worker's, and its result must be dropped."""
    return transaction.execute(jobs.delete().where(_still_held(job))).rowcount == 1


def retry_failed(transaction: Transaction) -> None:
    transaction.execute(jobs.update().where(jobs.c.due.is_(None)).values(due=Now(), failures=0))


def any_due_within(transaction: Transaction, kinds: Collection[str], seconds: float) -> bool:
    soon = sa.exists().where(jobs.c.due <= Now() + seconds, jobs.c.kind.in_(kinds))
    return bool(transaction.execute(sa.select(soon)).scalar())


def count(transaction: Transaction) -> JobCounts:
    total, pending = transaction.execute(sa.select(sa.func.count(), sa.func.count(jobs.c.due))).one()
    errors = sa.select(jobs.c.kind, jobs.c.error).where(jobs.c.error.is_not(None)).distinct().limit(5)
    return JobCounts(pending, total - pending, [f"{kind}: {error}" for kind, error in transaction.execute(errors)])


def _still_held(job: Job) -> sa.ColumnElement[bool]:
    return sa.and_(jobs.c.world == job.world, jobs.c.key == job.key, jobs.c.attempt == job.attempt)
