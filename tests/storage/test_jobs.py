import asyncio

import pytest

from greenroom import BudgetError, ConflictError, JobCounts, ModelError
from greenroom.errors import UnusableError
from greenroom.storage import jobs
from greenroom.storage.opening import open_database
from greenroom.storage.worker import Pace, Worker
from greenroom.timeline.conversations import open_conversation, open_world
from greenroom.turn.active import Lease

from support.gates import PATIENCE, Gate
from support.operations import eventually

QUICK = Pace(backoff=(0.01, 0.01), poll=0.05)


@pytest.fixture
async def database(storage_url, tmp_path):
    opened = await open_database(storage_url, tmp_path)
    yield opened
    await opened.close()


async def enqueue(database, count=1, topic=None):
    def write(transaction):
        for number in range(count):
            jobs.enqueue(transaction, open_world(transaction, "w"), "work", {"number": number}, topic)

    await database.write(write)


def worker(database, handler):
    return Worker(database, {"work": handler}, QUICK)


async def test_two_workers_store_each_result_once(database):
    stored = []

    async def handle(job):
        await asyncio.sleep(0)
        return lambda transaction: stored.append(job.payload["number"])

    await enqueue(database, 150)
    await asyncio.gather(worker(database, handle).drain(), worker(database, handle).drain())
    assert sorted(stored) == list(range(150))


async def test_a_dead_workers_job_comes_back_and_its_late_result_is_fenced(database):
    await enqueue(database)
    (lost,) = await database.write(jobs.claim, ["work"], 1, -1)
    (taken,) = await database.write(jobs.claim, ["work"], 1, 60)
    assert await database.write(jobs.claim, ["work"], 1, 60) == []
    assert [await database.write(jobs.finish, job) for job in (lost, taken)] == [False, True]


async def test_a_job_that_keeps_failing_is_kept_reported_and_tried_at_the_next_start(database):
    tries = []

    async def handle(job):
        tries.append(job.key)
        if len(tries) <= 3:
            raise ModelError("Down.")

    await enqueue(database)
    await worker(database, handle).drain()
    assert (len(tries), await database.read(jobs.count)) == (3, JobCounts(0, 1, ["work: Down."]))
    await worker(database, handle).drain()
    assert (len(tries), await database.read(jobs.count)) == (4, JobCounts(0, 0, []))


async def test_a_failed_job_is_tried_again_once_its_kind_works_but_not_for_ever(database):
    tries, revived = [], asyncio.Event()

    async def handle(job):
        tries.append(job.payload["number"])
        if job.payload["number"] == 1:
            if job.failures == 1:
                revived.set()
            raise UnusableError("Refused.")

    running = Worker(database, {"work": handle}, Pace(backoff=(), poll=0.01, revive=0, most_failures=2))
    await running.start()
    await enqueue(database, 2)
    for _ in range(12_000):
        await running.drain()
        await enqueue(database)
        if revived.is_set() and tries.count(0) > 20:
            break
    await running.drain()
    await running.stop()
    assert (tries.count(1), await database.read(jobs.count)) == (2, JobCounts(0, 1, ["work: Refused."]))


async def test_jobs_finish_by_themselves_however_long_the_model_was_away(database):
    tries, done = [], set()

    async def handle(job):
        tries.append(job.key)
        if len(tries) < 30:
            raise ModelError("Down.")
        done.add(job.key)

    running = Worker(database, {"work": handle}, Pace(backoff=(), poll=0.01, revive=0.01, most_failures=2))
    await enqueue(database, 3)
    await running.start()
    await eventually(lambda: len(done) == 3)
    await running.stop()


async def test_hung_jobs_hold_up_no_other_kind(database):
    ran = asyncio.Event()

    async def other(job):
        ran.set()

    running = Worker(database, {"work": lambda job: asyncio.Event().wait(), "other": other}, Pace(jobs_at_once=2))
    await enqueue(database, 5)
    await database.write(lambda transaction: jobs.enqueue(transaction, open_world(transaction, "w"), "other", {}))
    await running.start()
    await asyncio.wait_for(ran.wait(), PATIENCE)
    await running.stop()


async def test_the_worker_outlives_any_error_of_the_database(database, monkeypatch):
    claim, surprises, ran = jobs.claim, [RuntimeError("Surprise.")], asyncio.Event()

    def claim_or_fail(*arguments):
        if surprises:
            raise surprises.pop()
        return claim(*arguments)

    async def handle(job):
        ran.set()

    monkeypatch.setattr(jobs, "claim", claim_or_fail)
    await enqueue(database)
    running = worker(database, handle)
    await running.start()
    await asyncio.wait_for(ran.wait(), PATIENCE)
    await running.stop()


async def test_a_spent_budget_postpones_a_job_without_failing_it(database):
    async def handle(job):
        raise BudgetError("Spent.", retry_after=3600)

    await enqueue(database)
    await worker(database, handle).drain()
    assert await database.read(jobs.count) == JobCounts(1, 0, [])


async def test_stopping_hands_running_jobs_back(database):
    gate = Gate()
    running = worker(database, lambda job: gate.then(None))
    await enqueue(database)
    await running.start()
    await gate.reached()
    await running.stop()
    assert len(await database.write(jobs.claim, ["work"], 1, 60)) == 1


async def test_jobs_on_one_topic_are_one_job(database):
    await enqueue(database, 3, topic="same")
    assert (await database.read(jobs.count)).pending == 1


async def test_a_lease_that_ran_out_is_taken_over_and_its_holder_is_fenced(database):
    conversation = await database.write(open_conversation, "w", "c")
    stalled, next_one, third = Lease(conversation, "a", -1), Lease(conversation, "b", 60), Lease(conversation, "c", 60)
    assert [await database.write(lease.take) for lease in (stalled, next_one, third)] == [True, True, False]
    with pytest.raises(ConflictError):
        await database.write(stalled.confirm)
