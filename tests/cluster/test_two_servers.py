"""Engines that share nothing but a PostgreSQL database."""

import asyncio
import re

import psycopg
import pytest

import greenroom
from greenroom import Completion, StoppedError
from greenroom.testing import ScriptedModel

from support.fake_openai import FakeOpenAI
from support.faults import Process
from support.gates import PATIENCE, Gate
from support.operations import eventually
from support.projects import served_by, write_project


@pytest.fixture
def ask(storage_url):
    with psycopg.connect(storage_url, autocommit=True) as connection:
        yield lambda sql: connection.execute(sql).fetchone()[0]


@pytest.fixture
def in_line(ask):
    """`await in_line(2, engine.send(...))` starts a turn, and waits until the line has that many tickets."""

    async def start(count, work):
        task = asyncio.create_task(work)
        await eventually(lambda: ask("SELECT count(*) FROM turns_underway") == count)
        return task

    return start


def echo(gate):
    """Repeats the newest "Line N", and waits at the gate for line 0."""

    def reply(request):
        number = re.findall(r"Line (\d+)", request.messages[-1].text)[-1]
        return gate.then("Echo 0.") if number == "0" else f"Echo {number}."

    return ScriptedModel(reply)


async def texts(engine):
    return [message.text for message in await engine.messages()]


async def test_turns_are_answered_in_the_order_that_they_came_whichever_server_took_them(open_engine, in_line, ask):
    model = echo(gate := Gate())
    one, two = await open_engine(model), await open_engine(model)
    servers = [one, two, one, one, two, one]
    turns = [await in_line(n + 1, engine.send(f"Line {n}", player="Ann")) for n, engine in enumerate(servers)]
    assert (await two.send("Line 9", player="Bob", conversation="yard")).reply.text == "Echo 9."
    gate.open()
    await asyncio.gather(*turns)
    assert (await texts(two))[6:] == [f"Echo {n}." for n in range(6)]
    await eventually(lambda: ask("SELECT count(*) FROM turns_underway") == 0)


async def test_a_cancel_reaches_a_turn_that_waits_or_runs_on_another_server(open_engine, in_line):
    model = echo(gate := Gate())
    one, two = await open_engine(model), await open_engine(model)
    running = await in_line(1, one.send("Line 0", player="Ann", id="first"))
    await gate.reached()
    waiting = await in_line(2, one.send("Line 1", player="Ann", id="second"))
    assert await two.scenes.idle(players=["Ann"]) is None
    assert not await two.cancel("unknown")
    for id, turn in (("second", waiting), ("first", running)):
        assert not running.done()
        assert await two.cancel(id)
        with pytest.raises(StoppedError):
            await turn
    assert await texts(two) == ["Line 0", "Line 1"]


async def test_a_reply_that_is_stopped_from_another_server_keeps_what_was_said(open_engine):
    gate = Gate()

    class Stalling(ScriptedModel):
        async def complete(self, request, on_text=None):
            on_text("The tide is low. And so ")
            return await gate.then(Completion("Never said."))

    one, two, heard = await open_engine(Stalling()), await open_engine(ScriptedModel()), []
    turn = asyncio.create_task(one.send("Well?", player="Ann", on_speech=heard.append, stop=asyncio.Event()))
    await gate.reached()
    assert await two.cancel(keep=True)
    assert (await turn).reply.text.startswith("The tide is low.")


async def test_a_reply_does_not_wait_out_another_servers_remark(open_engine):
    gate = Gate()
    one = await open_engine(ScriptedModel(lambda _: gate.then("Hm.")), f"[scenes]\nstale_seconds = {PATIENCE}\n")
    two = await open_engine(ScriptedModel("Aye."), f"[scenes]\nstale_seconds = {PATIENCE}\n")
    remark = asyncio.create_task(one.scenes.event("thunder", remark=True))
    await gate.reached()
    await two.send("Ferry?", player="Ann")
    assert "gave way" in (await remark).warnings[0]
    assert await texts(one) == ["thunder", "Ferry?", "Aye."]


async def test_a_request_that_is_repeated_to_another_server_is_told_of_every_answer(open_engine, in_line):
    gate, both = Gate(), ("odile", "bram")
    model = ScriptedModel(lambda _: gate.then("Aye."))
    all_answer = "[scenes.channels.party]\nplayer = 1\ncharacter = 0\n"
    one, two = [await open_engine(model, all_answer, characters=both) for _ in range(2)]
    message = {"text": "Hello.", "player": "Ann", "present": both, "channel": "party", "id": "m"}
    first = await in_line(1, one.send(**message))
    again = await in_line(2, two.send(**message))
    later = await in_line(3, two.scenes.speak(player="Ann", character="odile"))
    gate.open()
    assert len((await first).others) == 1
    assert await again == await first
    assert (await later).reply


async def test_a_killed_servers_place_in_line_runs_out(open_engine, in_line, ask):
    engine = await open_engine(ScriptedModel())
    await engine.hear("Hello", player="Ann")
    ask("""INSERT INTO turns_underway
        SELECT 'killed', 0, world, key, 'm', 'm', false, -1, -1, 'infinity' FROM conversations RETURNING 1""")
    turn = await in_line(2, engine.send("Anyone?", player="Ann"))
    assert not turn.done()
    ask("UPDATE turns_underway SET until = now() WHERE process = 'killed' RETURNING 1")
    assert (await turn).reply


async def test_jobs_take_effect_once_and_all_see_a_rewind_a_new_character_and_a_revoked_token(open_engine):
    model = ScriptedModel(ratings={"thanks": "POSITIVE"})
    one, two = [await open_engine(model, background=False) for _ in range(2)]
    workers = [await open_engine(model) for _ in range(2)]
    turns = [await engine.send(f"Bees {n}, thanks", player="Ann") for n, engine in enumerate([one, two] * 4)]
    await asyncio.gather(*(worker.drain() for worker in workers))
    assert sorted(model.rated) == [f"Bees {n}, thanks" for n in range(8)]
    assert len(await two.relationships.history()) == 8
    assert len(await two.recall("bees", k=50)) == 16

    await one.rewind(turns[0].reply.id)
    assert len(await two.relationships.history()) == 1
    assert sorted(memory.text for memory in await two.recall("bees", k=50)) == ["Bees 0, thanks", "Very well."]
    for manner in ("Hums sea shanties", "Counts his nails"):
        await one.cast.put("smith", name="Brann", personality=manner)
        await two.send("Hello", player="Ann", character="smith")
        assert manner in model.prompts()[-1]
    secret = await one.tokens.create("game", worlds=["*"])
    assert await two.tokens.find(secret)
    await one.tokens.revoke("game")
    assert await two.tokens.find(secret) is None


async def test_the_worker_command_does_what_a_server_left_and_stops_when_told(tmp_path, storage_url, ask, monkeypatch):
    monkeypatch.setenv("GREENROOM_STORAGE__URL", storage_url)
    with FakeOpenAI("POSITIVE") as server:
        folder = write_project(tmp_path / "project", served_by(server) + '[recall]\nembedder = "none"\n')
        async with greenroom.open(folder, background=False) as engine:
            await engine.send("Thanks!", player="Ann")
            assert (await engine.jobs()).pending == 1
            worker = Process(folder, "worker")
            try:
                await worker.start()
                await eventually(lambda: ask("SELECT count(*) FROM jobs") == 0)
                worker._process.terminate()
                assert await asyncio.wait_for(worker._process.wait(), PATIENCE) == 0
            finally:
                await worker.kill()
            assert (await engine.relationships.all())[0].value > 0.5
