import asyncio
import gc
import threading

import pytest

import greenroom
from greenroom import BudgetError, InputError
from greenroom.engine import reloading
from greenroom.models.backends import ChatBackend
from greenroom.testing import ScriptedModel

from support.fake_openai import FakeOpenAI
from support.gates import Gate
from support.operations import PATIENCE, QUIET, eventually, logged, sample
from support.projects import served_by, write_project


@pytest.fixture(autouse=True)
def _looking_often(monkeypatch):
    monkeypatch.setattr(reloading, "LOOK_SECONDS", 0.02)


async def test_saved_settings_keys_and_prompts_are_taken_up_and_a_broken_edit_is_not(tmp_path):
    with FakeOpenAI("One.") as first, FakeOpenAI("Two.") as second:

        def toml(server):
            return QUIET + served_by(server).replace("[models]", 'api_key_env = "HOME_KEY"\n[models]')

        folder = write_project(tmp_path, toml(first), files={".env": "HOME_KEY=the-first-key"})
        async with greenroom.open(folder, watch=True) as engine:
            assert (await engine.send("Hi.", player="Ann")).reply.text == "One."
            write_project(folder, toml(second), files={".env": "HOME_KEY=second-key", "prompts/rules.md": "Be curt."})
            await eventually(lambda: engine.project.prompts.render("rules") == "Be curt.")
            assert (await engine.send("Hi.", player="Ann")).reply.text == "Two."
            assert "Be curt." in second.requests[0]["messages"][0]["content"]
            assert "Bearer second-key" in second.headers[0].values()

            with logged(engine.project) as log:
                write_project(folder, "[sentimnet]\n" + toml(first))
                (complaint,) = await eventually(lambda: [each for each in log.records() if each["level"] == "error"])
            turn = await engine.send("Hi.", player="Ann")
            assert turn.reply.text == "Two."
            assert turn.warnings == [complaint["message"]]
            assert "greenroom.toml:1: sentimnet" in turn.warnings[0] and "last good settings" in turn.warnings[0]
            assert sample(await engine.metrics(), "greenroom_settings_broken") == 1

            write_project(folder, toml(first))
            await eventually(lambda: engine.project.settings.providers["home"].url == first.url)
            await engine.reload()
            turn = await engine.send("Hi.", player="Ann")
            assert (turn.reply.text, turn.warnings) == ("One.", [])


async def test_a_turn_ends_on_the_model_that_it_began_with_which_is_closed_only_then(tmp_path, monkeypatch):
    closed, close, release = [], ChatBackend.aclose, threading.Event()
    monkeypatch.setattr(ChatBackend, "aclose", lambda backend: (closed.append(backend.name), close(backend))[1])
    # An empty reply is asked for again, so the turn needs its model after the reload too.
    replies = iter(["", "Old."])
    with FakeOpenAI(lambda body: release.wait(PATIENCE) and next(replies)) as old, FakeOpenAI("New.") as new:
        folder = write_project(tmp_path, QUIET + served_by(old), settings="actions = []")
        async with greenroom.open(folder) as engine:
            slow = asyncio.create_task(engine.send("Hi.", player="Ann"))
            await eventually(lambda: old.requests)
            write_project(folder, QUIET + served_by(new).replace(":fake", ":newer"), settings="actions = []")
            assert (await engine.reload()).changed == ["models.default.model", "providers.home.url"]
            assert (await engine.send("Hi.", player="Bo", conversation="other")).reply.text == "New."
            assert closed == []
            release.set()
            assert (await slow).reply.text == "Old."
            await eventually(lambda: closed or (gc.collect() and closed))
            assert closed == ["home:fake"]
        assert closed == ["home:fake", "home:newer"]


async def test_a_queue_is_kept_and_resized_with_the_calls_in_it(tmp_path):
    release = threading.Event()
    with FakeOpenAI(lambda body: release.wait(PATIENCE) and "Aye.") as server:

        def toml(workers):
            return QUIET + served_by(server).replace("[models]", f"concurrency = {workers}\n[models]")

        async with greenroom.open(write_project(tmp_path, toml(1))) as engine:
            turns = [asyncio.create_task(engine.send("Hi.", player=name, conversation=name)) for name in "abc"]
            await eventually(lambda: engine.queues()["home"].waiting == 2)
            write_project(tmp_path, toml(2))
            await engine.reload()
            turns.append(asyncio.create_task(engine.send("Hi.", player="d", conversation="d")))
            await eventually(lambda: engine.queues()["home"].waiting == 2 and len(server.requests) == 2)
            assert sample(await engine.metrics(), "greenroom_provider_calls", provider="home", state="running") == 2
            release.set()
            assert [turn.reply.text for turn in await asyncio.gather(*turns)] == ["Aye."] * 4


async def test_what_is_slow_to_make_is_kept_until_its_own_settings_change(tmp_path):
    def slow_parts(engine):
        models, turns = engine.models, engine.turns
        chat = models.pool.backend(models.choices.chain("reply", None)[0])
        kept = {name: getattr(engine, name) for name in ("database", "active", "worker")}
        return kept | {
            "embeddings": turns.gatherer.recall.embeddings,
            "recall": turns.gatherer.recall,
            "knowledge": turns.gatherer.knowledge,
            "chat": chat,
        }

    async def remade_by(toml):
        before = slow_parts(engine)
        write_project(tmp_path, toml)
        await engine.reload()
        return {name for name, part in slow_parts(engine).items() if part is not before[name]}

    async with greenroom.open(write_project(tmp_path)) as engine:
        judge = engine.models.pool.entailment()
        assert await remade_by("[sentiment]\nstep = 0.2\n[recall]\ntokens = 9\n[models.reply]\ntop_k = 5\n") == set()
        assert await remade_by("[models.reply]\ncontext = 2048\n") == {"chat"}
        assert await remade_by("[knowledge]\npassages = 1\n") == {"chat", "knowledge"}
        assert await remade_by('[recall]\nembedder = "none"\n') == {"embeddings", "recall", "knowledge"}
        assert engine.models.pool.entailment() is judge


async def test_mistakes_that_show_only_in_the_wiring_change_nothing_and_storage_waits_for_a_restart(tmp_path):
    guest = tmp_path / "guest.yaml"
    guest.write_text("name: Guest")
    folder = write_project(tmp_path / "project")
    async with greenroom.open(
        folder, models={"default": ScriptedModel()}, settings={"journal": {"every": 7}}
    ) as engine:
        engine.characters.add(guest)
        assert await engine.reload() == greenroom.Reloaded([], [])
        write_project(folder, settings='mind = "direct"')
        assert (await engine.reload()).changed == ["characters.odile.mind"]
        write_project(folder)
        await engine.reload()
        write_project(folder, '[limits]\ncalls_per_hour = 1\n[models]\ndefault = "nowhere:x"\n')
        with pytest.raises(InputError, match=r"no provider is named 'nowhere'.*last good settings"):
            await engine.reload()
        for _ in range(2):
            await engine.send("Hi.", player="Ann", character="odile")

        write_project(folder, '[storage]\nurl = "sqlite:///other.db"\n[journal]\nevery = 3\n[notepad]\nevery = 4\n')
        assert await engine.reload() == greenroom.Reloaded(["notepad.every"], ["storage.url"])
        assert await engine.reload() == greenroom.Reloaded([], ["storage.url"])
        assert engine.project.settings.storage.url is None
        assert len(await engine.messages()) == 4
        assert engine.characters.get("guest").name == "Guest"


async def test_a_running_job_ends_once_and_one_that_waited_for_a_cap_runs_when_it_is_lifted(open_engine, tmp_path):
    gate = Gate()
    model = ScriptedModel(ratings=lambda text: gate.then("POSITIVE"))
    engine = await open_engine(model)
    await engine.send("Thanks.", player="Ann")
    await gate.reached()
    write_project(tmp_path / "project", "[limits]\ntokens_per_month = 1\n")
    await engine.reload()
    gate.open()
    await engine.drain()
    await engine.send("Spend it.", player="Ann")
    with pytest.raises(BudgetError) as spent:
        await engine.send("More.", player="Ann")
    assert spent.value.scope == "project"
    assert (await engine.drain()).pending > 0

    write_project(tmp_path / "project")
    await engine.reload()
    assert (await engine.drain()).pending == 0
    assert sorted(model.rated) == ["More.", "Spend it.", "Thanks."]
