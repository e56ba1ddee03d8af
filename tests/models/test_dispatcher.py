import asyncio
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from greenroom import BusyError, ModelTimeoutError
from greenroom.models.dispatcher import Dispatcher
from greenroom.models.protocol import Caller

from support.fake_openai import FakeOpenAI, Hang, in_turn
from support.fake_prompts import last_said, saying
from support.fake_servers import FakeOllama


async def settle():
    for _ in range(20):
        await asyncio.sleep(0)


class Bench:
    """Calls that run until they are finished by name. A name that starts with `b` is background work."""

    def __init__(self, workers, queue):
        self.dispatcher = Dispatcher("home", workers, queue)
        self.running, self.began, self.tasks, self._ends = set(), [], {}, {}

    async def submit(self, *names):
        for name in names:
            self._ends[name] = asyncio.Event()
            self.tasks[name] = asyncio.create_task(
                self.dispatcher.run(lambda name=name: self._work(name), name[0] == "b")
            )
            await settle()

    async def finish(self, *names):
        for name in names:
            self._ends[name].set()
            await settle()

    async def _work(self, name):
        self.running.add(name)
        self.began.append(name)
        try:
            await self._ends[name].wait()
        finally:
            self.running.remove(name)
        return name


async def test_replies_go_first():
    bench = Bench(2, 8)
    await bench.submit("f1", "f2", "b1", "f3", "f4")
    await bench.finish("f1", "f2", "f3", "f4", "b1")
    assert bench.began == ["f1", "f2", "f3", "f4", "b1"]


async def test_background_work_takes_half_of_the_workers_and_of_the_queue_and_is_never_refused():
    bench = Bench(4, 4)
    background = [f"b{number}" for number in range(20)]
    await bench.submit(*background)
    assert bench.running == {"b0", "b1"}
    await bench.submit("f1", "f2", "f3", "f4", "f5")
    assert bench.running == {"b0", "b1", "f1", "f2"}
    assert isinstance(bench.tasks.pop("f5").exception(), BusyError)
    await bench.finish(*bench.tasks)
    assert [task.result() for task in bench.tasks.values()] == list(bench.tasks)


@pytest.mark.parametrize("queue", [0, 8])
async def test_with_one_worker_a_reply_puts_running_background_work_back(queue):
    bench = Bench(1, queue)
    await bench.submit("b1", "b2", "f1")
    assert bench.running == {"f1"}
    await bench.finish("f1", "b1", "b2")
    assert bench.began == ["b1", "f1", "b1", "b2"]
    assert bench.tasks["b1"].result() == "b1"


@given(st.integers(1, 4), st.lists(st.tuples(st.sampled_from(["f", "b", "finish", "cancel"]), st.integers(0, 30))))
def test_whatever_happens_the_bounds_hold_and_no_worker_is_lost(workers, steps):
    async def play():
        bench, cancelled = Bench(workers, 4), set()
        for number, (step, pick) in enumerate(steps):
            name = list(bench.tasks)[pick % len(bench.tasks)] if bench.tasks else None
            if step in ("f", "b"):
                await bench.submit(f"{step}{number}")
            elif name and step == "finish":
                await bench.finish(name)
            elif name and bench.tasks[name].cancel():
                cancelled.add(name)
            assert len(bench.running) <= workers
            assert sum(name[0] == "b" for name in bench.running) <= max(1, workers // 2)
        await bench.finish(*bench.tasks)
        for name, task in bench.tasks.items():
            refused = name[0] == "f" and not task.cancelled() and isinstance(task.exception(), BusyError)
            assert refused or (task.cancelled() if name in cancelled else task.result() == name)
        last = [f"f-last{number}" for number in range(workers)]
        await bench.submit(*last)
        assert bench.running == set(last)

    asyncio.run(play())


async def test_others_are_served_while_one_call_is_slow(served, until):
    """Case 25."""
    release = threading.Event()
    with FakeOpenAI(lambda body: "Late." if last_said(body) == "slow" and release.wait(120) else "Quick.") as server:
        models = served(server)
        slow = asyncio.create_task(models.complete(saying("slow"), Caller(player="ann")))
        await until(lambda: server.requests)
        others = await asyncio.gather(*(models.complete(saying("hi"), Caller(player=str(n))) for n in range(20)))
        assert ({each.text for each in others}, slow.done()) == ({"Quick."}, False)
        release.set()
        assert (await slow).text == "Late."


async def test_a_reply_takes_ollama_from_a_rating_which_still_comes(served, until):
    with FakeOllama(in_turn(Hang(), "Evening.", "POSITIVE")) as server:
        models = served(server, "ollama")
        rating = asyncio.create_task(models.rate("Thanks!", Caller(background=True)))
        await until(lambda: server.requests)
        assert (await models.complete(saying("hi"), Caller())).text == "Evening."
        assert await rating == "POSITIVE"
        await until(server.abandoned.is_set)
    assert (await models.usage())["sentiment"].calls == 1


async def test_waiting_counts_against_a_reply_but_not_against_background_work(served, until):
    with FakeOpenAI(lambda body: Hang() if last_said(body) == "slow" else "Done.") as server:
        models = served(server, provider="concurrency = 1\ntimeout = 5")
        slow = [asyncio.create_task(models.complete(saying("slow"), Caller())) for _ in range(2)]
        await until(lambda: server.requests)
        later = await models.complete(saying("hi", "journal"), Caller(background=True))
        assert later.text == "Done."
        assert {type(each) for each in await asyncio.gather(*slow, return_exceptions=True)} == {ModelTimeoutError}
