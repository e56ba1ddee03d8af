"""Rehearsals, checks and branches, over HTTP."""

import asyncio

import pytest

from greenroom.testing import ScriptedModel

from support.gates import Gate
from support.projects import each
from support.server import PATIENCE, serving

TREE = each({"type": "increment_state", "data": {"turns": 1}}, {"type": "add_scenarios", "data": "Turn {{.turns}}."})
SEAT = {"character": "odile", "player": {"id": "Ann"}}


@pytest.fixture
async def studio(open_engine):
    model = ScriptedModel("The fare is a penny.", answers={"Did Odile name a price?": True})
    engine = await open_engine(model, tree=TREE)
    async with serving(engine) as client:
        client.base_url, client.engine, client.model = f"{client.url}/v1/authoring/", engine, model
        yield client


async def finished(studio):
    async with asyncio.timeout(PATIENCE):
        while (run := (await studio.get("checks/run")).json())["running"]:
            await asyncio.sleep(0.02)
    return run


async def test_state_that_is_edited_while_a_reply_is_written_is_rehearsed_as_it_was_played(studio):
    gate, engine = Gate(), studio.engine
    await engine.send("One", player="Ann")
    studio.model.replies = lambda request: gate.then("Slowly.")
    sending = asyncio.create_task(engine.send("Two", player="Ann"))
    await gate.reached()
    await engine.scenarios.edit({"turns": 10, "mood": "cross"}, player="Ann")
    gate.open()
    await sending
    assert (await engine.send("Three", player="Ann")).scenario.scenarios == ["Turn 11."]
    await studio.post("rehearsals", json={"path": "rehearsals/edited.yaml", **SEAT})
    (played,) = (await studio.post("rehearsals/run")).json()["rehearsals"]
    assert (played["turns"], played["failures"]) == (3, [])


async def test_a_check_plays_its_turn_again_and_leaves_the_projects_talk_alone(studio):
    engine = studio.engine
    await engine.send("I am {{char}}.", player="Ann")
    turn = await engine.send("How much?", player="Ann")
    expected = {
        "good": {"mentions": ["coin, PENN"], "never_mentions": ["are"], "judged": ["Did {{char}} name a price?"]},
        "bad": {"mentions": ["gold"], "never_mentions": ["fare"], "judged": ["Did {{char}} sing?"]},
        "empty": {},
    }
    for name, expect in expected.items():
        kept = await studio.post(
            "checks", json={"path": f"checks/{name}.yaml", "reply": turn.reply.id, "expect": expect}
        )
        assert kept.is_success == bool(expect)
    (engine.folder / "checks" / "broken.yaml").write_text("say: [", encoding="utf-8")
    before = await engine.messages(), await engine.worlds.all()

    assert (await studio.post("checks/run")).json()["total"] == 3
    run = await finished(studio)
    broken, bad, good = (result["faults"] for result in run["results"])
    assert ("not valid YAML" in broken[0], good, run["outdated"]) == (True, [], False)
    assert bad == ["does not mention gold", "mentions 'fare'", "gets no yes from the judge to 'Did {{char}} sing?'"]
    assert all(text in studio.model.prompts()[-1] for text in ("I am {{char}}.", "Turn 2.", "How much?"))
    assert (await engine.messages(), await engine.worlds.all()) == before
    (engine.folder / "characters" / "odile.yaml").write_text("name: Odette", encoding="utf-8")
    assert (await finished(studio))["outdated"]


async def test_checks_can_be_stopped_and_the_model_still_plays(studio):
    gate, engine = Gate(), studio.engine
    turn = await engine.send("How much?", player="Ann")
    await studio.post("checks", json={"path": "checks/a.yaml", "reply": turn.reply.id, "expect": {"mentions": ["x"]}})
    studio.model.replies = lambda request: gate.then("Slowly.")
    await studio.post("checks/run")
    await gate.reached()
    assert (await studio.post("checks/run")).status_code == 409
    await studio.delete("checks/run")
    assert (await finished(studio))["results"] == []
    gate.open()
    assert (await engine.send("Well?", player="Ann")).reply.text == "Slowly."


async def test_a_silence_hides_no_other_version(open_engine):
    stages = {"reflect": [{"choice": "respond"}, {"choice": "nothing", "reason": "Bored."}]}
    engine = await open_engine(ScriptedModel("Aye.", stages=stages), settings='mind = "deep"')
    turn = await engine.send("Hello", player="Ann")
    assert (await engine.regenerate()).reply is None
    async with serving(engine) as client:
        place = {"world": "default", "conversation": "default"}
        found = (await client.get("/v1/authoring/branches", params=place)).json()
    assert found["forks"] == [{"after": turn.message.id, "ends": [turn.reply.id], "shown": None, "message": None}]
    assert (found["silent"], found["forward"]) == ([turn.message.id], None)
