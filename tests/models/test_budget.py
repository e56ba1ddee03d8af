import asyncio
from datetime import UTC, datetime

import pytest
import sqlalchemy as sa

from greenroom import BudgetError, Completion, Line, ModelError, Question, StorageError, Usage
from greenroom.models import budget
from greenroom.models.protocol import Caller
from greenroom.storage.database import Database
from greenroom.testing import ScriptedModel

from support.fake_prompts import saying
from support.gates import PATIENCE

HELLO = saying("Hello.")


@pytest.fixture(autouse=True)
def set_clock(monkeypatch):
    def set_to(moment):
        seconds = datetime.fromisoformat(moment).replace(tzinfo=UTC).timestamp()
        monkeypatch.setattr(budget, "Now", lambda: sa.literal(seconds))

    set_to("2030-12-30 10:45")
    return set_to


@pytest.fixture
def capped(open_models, open_database):
    """Each use opens the same database anew, as another process would."""

    async def make(settings, reply=Completion("Hi.", input_tokens=30, output_tokens=20)):  # noqa: B008
        return open_models(settings, database=await open_database(), overrides={"default": ScriptedModel(reply)})

    return make


async def allowed(models, **caller):
    try:
        await models.complete(HELLO, Caller(**caller))
    except BudgetError:
        return False
    return True


async def test_a_cap_covers_every_role_and_survives_a_restart(capped):
    first = await capped("[limits]\ncalls_per_hour = 3")
    await first.complete(HELLO, Caller())
    await first.ask([Line("Ann", "Hi.")], [Question("Is Ann here?")], Caller())
    await first.rate("Hi.", Caller(background=True))
    await first.aclose()
    second = await capped("[limits]\ncalls_per_hour = 3")
    with pytest.raises(BudgetError, match=r"cap of 3 calls per hour.*15 min.*\[limits\]") as raised:
        await second.complete(HELLO, Caller())
    assert raised.value.retry_after == 15 * 60
    assert await second.usage() == {"reply": Usage(1, 30, 20), "judge": Usage(1), "sentiment": Usage(1)}


async def test_a_cap_holds_between_connections_at_the_same_time(capped):
    both = [await capped("[limits]\ncalls_per_hour = 7") for _ in range(2)]
    assert sum(await asyncio.gather(*(allowed(models) for models in both * 10))) == 7


@pytest.mark.parametrize(
    ("cap", "still_spent", "free"),
    [
        ("calls_per_hour = 2", "2030-12-30 10:59:59", "2030-12-30 11:00"),
        ("tokens_per_day = 100", "2030-12-30 23:59:59", "2030-12-31 00:00"),
        ("tokens_per_month = 100", "2030-12-31 23:59:59", "2031-01-01 00:00"),
    ],
)
async def test_a_cap_frees_up_with_the_calendar(capped, set_clock, cap, still_spent, free):
    models = await capped(f"[limits]\n{cap}")
    assert [await allowed(models) for _ in range(3)] == [True, True, False]
    set_clock(still_spent)
    assert not await allowed(models)
    set_clock(free)
    assert [await allowed(models) for _ in range(3)] == [True, True, False]


@pytest.mark.parametrize("scope", ["player", "circle"])
async def test_one_player_or_circle_does_not_spend_anothers_cap(capped, scope):
    models = await capped(f"[limits]\ncalls_per_hour = 3\n[limits.{scope}]\ncalls_per_hour = 1")
    callers = [("w", "a"), ("w", "a"), ("w", "a"), ("w", "b"), ("other", "a"), ("w", "c")]
    results = [await allowed(models, world=world, **{scope: who}) for world, who in callers]
    assert results == [True, False, False, True, True, False]


async def test_a_failed_call_spends_no_tokens(capped):
    models = await capped("[limits]\ntokens_per_day = 5", [ModelError("down"), "Hi."])
    with pytest.raises(ModelError, match="down"):
        await models.complete(HELLO, Caller())
    assert [await allowed(models) for _ in range(2)] == [True, False]


async def test_usage_reaches_other_processes_unasked_and_outlasts_a_failed_write(capped, monkeypatch):
    monkeypatch.setattr(budget, "_SAVE_SECONDS", 0)
    first, second, write = await capped(""), await capped(""), Database.write
    failures = [StorageError("Away.")]

    async def write_or_fail(*arguments):
        if failures:
            raise failures.pop()
        return await write(*arguments)

    monkeypatch.setattr(Database, "write", write_or_fail)
    await first.complete(HELLO, Caller())
    async with asyncio.timeout(PATIENCE):
        while not await second.usage():
            await asyncio.sleep(0.01)
    assert (failures, await second.usage()) == ([], {"reply": Usage(1, 30, 20)})
