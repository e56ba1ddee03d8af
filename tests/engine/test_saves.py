import asyncio

import pytest

from greenroom import ConflictError, JobCounts, NotFoundError, Player, World

from support.gates import Gate
from support.memory import OFTEN, prompts_for, say, scribe, short_mending_delay, take_notes  # noqa: F401
from support.worlds import COUNT, everything, play, rater, rows


async def test_a_load_while_a_job_is_held_leaves_nothing_of_the_later_turns(open_engine):
    gate = Gate()
    model = scribe(
        notepad=lambda request: gate.then(take_notes(request)) if "Late" in str(request) else take_notes(request)
    )
    model.ratings = {"Early": "POSITIVE", "Late": "NEGATIVE"}
    engine = await open_engine(model, OFTEN, tree=COUNT)
    await say(engine, *(f"Early news {number}." for number in range(5)))
    await engine.saves.save("five")
    saved = await everything(engine)
    for number in range(5):
        await engine.send(f"Late news {number}.", player="Ann")
    await engine.send("Late news at the inn.", player="Ann", conversation="inn")
    await gate.reached()

    await engine.saves.load("five")
    gate.open()
    assert await engine.drain() == JobCounts(0, 0, [])
    assert await everything(engine) == saved
    prompts = await prompts_for(engine, model, "What news?")
    assert ("Early news" in prompts, "Late" in prompts) == (True, False)
    await engine.saves.load("five")
    assert await everything(engine) == saved


async def test_a_saves_pending_work_waits_until_it_is_loaded(open_engine):
    model = scribe()
    model.ratings = {"fool": "NEGATIVE"}
    engine = await open_engine(model, background=False)
    await engine.send("You fool.", player="Ann")
    await engine.saves.save("rude")
    assert (await engine.drain(), len(model.rated)) == (JobCounts(0, 0, []), 1)
    await engine.saves.load("rude")
    assert await engine.relationships.get(player="Ann") == 0.5
    await engine.drain()
    assert await engine.relationships.get(player="Ann") == 0.4


async def test_a_reply_under_way_during_a_load_is_discarded_and_can_be_asked_for_again(open_engine):
    gate = Gate()
    engine = await open_engine(scribe(lambda request: gate.then("Aye.")))
    sending = asyncio.create_task(engine.send("Hello.", player="Ann", id="m1"))
    await gate.reached()
    await engine.saves.save("mid-turn")
    await engine.saves.load("mid-turn")
    gate.open()
    with pytest.raises(ConflictError):
        await sending
    await engine.send("Hello.", player="Ann", id="m1")
    assert [message.text for message in await engine.messages()] == ["Hello.", "Aye."]


async def test_saves_are_listed_replaced_and_deleted_for_each_world(open_engine):
    engine = await open_engine(scribe())
    for name in ("one", "two", "one"):
        await say(engine, name)
        await engine.saves.save(name)
    await engine.saves.load("one")
    assert len(await engine.messages()) == 6
    await engine.saves.delete("two")
    assert [save.name for save in await engine.saves.all()] == ["one"]
    for missing in (engine.saves.load("two"), engine.saves.load("one", world="other")):
        with pytest.raises(NotFoundError):
            await missing
    assert len(await engine.messages()) == 6


async def test_a_forgotten_player_does_not_come_back_with_a_save(open_engine):
    engine = await open_engine(scribe(), OFTEN)
    await engine.saves.save("empty")
    await say(engine, "I ride a zebra.")
    await say(engine, "I keep bees.", player="Bob")
    await engine.saves.save("both")
    await engine.saves.load("empty")
    await engine.memory.forget("Ann")
    await engine.saves.load("both")
    await engine.drain()
    known = str(await everything(engine))
    assert ("zebra" in known, "Dear diary: Bob: I keep bees." in known) == (False, True)


async def test_a_copy_is_a_world_of_its_own_and_pays_for_its_own_jobs(open_engine):
    model = rater()
    engine = await open_engine(model, OFTEN, tree=COUNT, background=False)
    await play(engine)
    await engine.send("You fool.", player="Ann")
    await engine.saves.save("rude")
    before = await everything(engine)
    await engine.saves.copy("rude", to="twin")
    assert await everything(engine, "twin") == before

    await engine.worlds.delete("default")
    await say(engine, "More thanks.", world="twin")
    history = await engine.relationships.history(player="Ann", character="odile", world="twin")
    assert [step.value for step in history[-2:]] == [0.75, 0.775]
    assert await engine.worlds.all() == [World("twin", conversations=4, players=3, saves=0)]
    assert await engine.worlds.players(world="twin") == [Player("Ann", "Ann"), Player("Bob", "Bob"), Player("Cy", "Cy")]


async def test_a_copy_never_replaces_a_world(open_engine):
    engine = await open_engine(scribe())
    await say(engine, "Hello.", world="taken")
    await engine.saves.save("empty")
    for to in ("taken", "default"):
        with pytest.raises(ConflictError, match=f"'{to}' exists"):
            await engine.saves.copy("empty", to=to)
    with pytest.raises(NotFoundError, match="Did you mean 'empty'"):
        await engine.saves.copy("emty", to="new")
    assert await engine.worlds.all() == [World("default", 0, 0, 1), World("taken", 1, 1, 0)]


async def test_deleting_a_world_takes_its_saves_and_the_reply_under_way(open_engine):
    gate = Gate()
    engine = await open_engine(scribe(lambda request: gate.then("Aye.") if "Wait" in str(request) else "Aye."))
    await say(engine, "I keep bees.", world="other")
    await say(engine, "I ride a zebra.")
    await engine.saves.save("one")
    sending = asyncio.create_task(engine.send("Wait.", player="Ann"))
    await gate.reached()
    await engine.worlds.delete("default")
    gate.open()
    with pytest.raises(ConflictError):
        await sending
    stored = str(await rows(engine))
    assert ("zebra" in stored, "bees" in stored, await engine.saves.all()) == (False, True, [])
    with pytest.raises(NotFoundError, match="no world 'default'"):
        await engine.worlds.delete("default")
