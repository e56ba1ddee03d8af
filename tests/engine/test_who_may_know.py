"""A character knows only what it may know here. Each test reads the prompts that were really sent."""

import asyncio
import json

import pytest
import sqlalchemy as sa

from greenroom import ConflictError, NotFoundError, Player
from greenroom.storage.opening import open_database

from support.gates import Gate
from support.memory import OFTEN, prompts_for, say, scribe, short_mending_delay  # noqa: F401
from support.projects import query

DM = {"conversation": "dm", "private": True}
FILLER = ["Nice day.", "Indeed.", "Well then."]


@pytest.fixture(params=["direct", "deep"])
async def scene(request, open_engine):
    model = scribe()
    return await open_engine(model, OFTEN, characters=("odile", "dov"), settings=f'mind = "{request.param}"'), model


async def knows(scene, secret, question, **where):
    engine, model = scene
    return secret in await prompts_for(engine, model, question, **{"character": "odile", **where})


async def test_what_is_said_in_private_stays_there(scene):
    await say(scene[0], "My birthday is Midsummer.", *FILLER, character="odile", **DM)
    for _ in range(2):
        assert not await knows(scene, "Midsummer", "When is my birthday?", conversation="square")
    assert await knows(scene, "Midsummer", "When is my birthday?", **DM)
    assert await knows(scene, "Midsummer", "When is my birthday?", conversation="another dm", private=True, circle="b")


async def test_two_players_with_one_name_are_two_players(scene):
    await say(scene[0], "I keep bees.", *FILLER, character="odile", player=Player("1", "Sam"), **DM)
    for where in ({"conversation": "dm 2", "private": True}, {"conversation": "square"}):
        assert not await knows(scene, "bees", "What do I keep?", player=Player("2", "Sam"), **where)
    with pytest.raises(ConflictError):
        await scene[0].recall("keep", character="odile", player="2", conversation="dm")


async def test_nothing_crosses_between_circles_or_worlds(scene):
    await say(scene[0], "The raid is on Friday.", *FILLER, character="odile", conversation="a1", circle="a")
    ask = "When is the raid?"
    assert not await knows(scene, "Friday", ask, conversation="b1", circle="b")
    assert not await knows(scene, "Friday", ask, conversation="no circle")
    assert not await knows(scene, "Friday", ask, conversation="a1", circle="a", world="other")
    assert not await knows(scene, "Friday", ask, player="Bob", circle="b", **DM)
    assert await knows(scene, "Friday", ask, player="Bob", conversation="dm in a", private=True, circle="a")
    assert await knows(scene, "Friday", ask, conversation="her own dm", private=True, circle="b")


async def test_what_is_public_in_a_circle_is_recalled_with_who_and_when(scene):
    engine, model = scene
    await say(engine, "Call me Captain.", character="odile", conversation="a1", circle="a", at="1723-04-05T06:07:00")
    prompt = await prompts_for(engine, model, "What do you call me?", character="odile", conversation="a2", circle="a")
    assert " years ago, Ann said: Call me Captain." in prompt


async def test_a_character_who_was_away_never_learns_it(scene):
    await say(scene[0], "The gold is under the mill.", *FILLER, character="odile")
    assert not await knows(scene, "mill", "Where is the gold?", character="dov", present=["odile"])
    assert await knows(scene, "mill", "Where is the gold?", present=["dov"])


async def test_an_overheard_message_is_recalled(scene):
    await scene[0].send("The gold is under the mill.", player="Bob", present=["dov"], reply=False, conversation="inn")
    assert await knows(scene, "mill", "Where is the gold?", character="dov")
    assert not await knows(scene, "mill", "Where is the gold?")


async def test_an_added_memory_keeps_to_its_scope_and_survives_a_rewind(scene):
    engine, _ = scene
    id = await engine.memory.add("Ann's debt is ninety crowns.", character="odile", player="Ann")
    await engine.rewind(None, conversation="dm")
    assert not await knows(scene, "ninety", "What is my debt?")
    assert not await knows(scene, "ninety", "What is my debt?", character="dov", **DM)
    assert await knows(scene, "ninety", "What is my debt?", **DM)
    await engine.memory.delete(id)
    assert not await knows(scene, "ninety", "What is my debt?", **DM)
    with pytest.raises(NotFoundError):
        await engine.memory.delete(id)


async def everything_stored(storage_url, folder):
    """SQLite's files byte for byte, or every row of PostgreSQL."""
    if storage_url is None:
        return "".join(path.read_bytes().decode("latin-1") for path in folder.rglob("*") if path.is_file())
    database = await open_database(storage_url, folder)
    with database.engine.connect() as connection:
        tables = sa.inspect(connection).get_table_names()
        rows = [connection.execute(sa.text(f'SELECT * FROM "{table}"')).all() for table in tables]
    await database.close()
    return json.dumps([list(row) for table in rows for row in table], default=str)


async def test_a_forgotten_player_is_gone_from_the_database_and_others_are_not(open_engine, storage_url, tmp_path):
    model, ann = (
        scribe(lambda request: "Zebra indeed." if "Zelda: " in request.messages[-1].text[-60:] else "Aye."),
        Player("zid77", "Zelda"),
    )
    toml = OFTEN + "[limits.player]\ncalls_per_hour = 1000\n"
    engine = await open_engine(model, toml, tree=query("Is {{user}} here?"), settings='mind = "deep"')
    await engine.scenarios.edit({"pet": "zebra"}, player=ann)
    await say(engine, "I ride a zebra.", player=ann, facts={"mount": "zebra"}, id="zebra-1")
    await say(engine, "What does she ride?", "I keep bees.", player="Bob")
    await say(engine, "What does she ride?", player="Bob", **DM)
    turns = await say(engine, "My zebra bites.", "It is a zebra.", player=ann, conversation="zebra talk", private=True)
    await engine.edit(turns[0].message.id, "My zebra kicks.", conversation="zebra talk")
    await engine.memory.add("Owns a zebra.", player=ann)
    await engine.relationships.set(0.9, player=ann)
    data = tmp_path / "project/.greenroom"
    assert "zebra" in await everything_stored(storage_url, data)

    assert await engine.memory.forget(ann) == 6
    await engine.drain()
    stored = (await everything_stored(storage_url, data)).lower()
    assert [word for word in ("zebra", "zelda", "zid77") if word in stored] == []
    assert [message.speaker for message in await engine.messages()] == ["Bob", "Odile"] * 2
    assert "What does she ride?" in (await engine.memory.journal())[0].text
    prompt = await prompts_for(engine, model, "Who keeps bees, and who can ride?", player="Cy", conversation="inn")
    assert ("I keep bees." in prompt, "zebra" in prompt.lower()) == (True, False)


async def test_a_turn_under_way_while_a_player_is_forgotten_keeps_no_trace_of_them(open_engine, storage_url, tmp_path):
    gate = Gate()
    engine = await open_engine(scribe(lambda request: gate.then("Aye.")))
    await engine.send("I ride a zebra.", player="Ann", reply=False)
    sending = asyncio.create_task(engine.send("Hello.", player="Bob"))
    await gate.reached()
    await engine.memory.forget("Ann")
    gate.open()
    assert (await sending).reply.text == "Aye."
    assert "zebra" not in await everything_stored(storage_url, tmp_path / "project/.greenroom")
