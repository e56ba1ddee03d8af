import asyncio

import pytest

from greenroom import InputError, ModelError, Player, Relationship
from greenroom.testing import ScriptedModel

from support.gates import Gate

RATINGS = {"fool": "NEGATIVE", "thanks": "POSITIVE"}


async def values(engine, player="Ann"):
    await engine.drain()
    return [change.value for change in await engine.relationships.history(player=player)]


async def test_each_message_moves_it_a_step_and_colours_the_next_prompt(open_engine):
    model = ScriptedModel(ratings=RATINGS)
    engine = await open_engine(model)
    written_with = []
    for text in ["thanks"] * 3 + ["hm"] + ["fool"] * 6 + ["hm"]:
        written_with.append((await engine.send(text, player="Ann")).sentiment)
        await engine.drain()
    assert written_with == [0.5, 0.6, 0.7, 0.8, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2]
    for index, number, word in ((0, "0.5", "polite"), (3, "0.8", "warm"), (10, "0.2", "cold")):
        assert f"toward Ann is {number}," in model.prompts()[index]
        assert word in model.prompts()[index]


async def test_it_is_kept_per_world_character_and_player_id(open_engine):
    engine = await open_engine(ScriptedModel(ratings=RATINGS), characters=("odile", "dov"))
    await engine.send("fool", character="odile", player=Player("1", "Sam"), present=["dov"])
    await engine.send("fool", character="odile", player=Player("1", "Sam"), conversation="dm", private=True)
    await engine.send("thanks", character="odile", player=Player("2", "Sam"))
    await engine.send("thanks", character="dov", player="1", world="other")
    await engine.drain()
    assert await engine.relationships.all() == [Relationship("odile", "1", 0.3), Relationship("odile", "2", 0.6)]
    assert await engine.relationships.all(world="other", player="1") == [Relationship("dov", "1", 0.6)]


async def test_the_order_of_arrival_counts_and_no_reply_waits_for_a_rating(open_engine):
    gate = Gate()
    model = ScriptedModel(ratings=lambda text: gate.then("POSITIVE") if text == "first" else "NEGATIVE")
    engine = await open_engine(model, "[sentiment]\ndefault = 1.0\nstep = 0.25")
    await engine.send("first", player="Ann", at="2030-01-02T00:00:00Z")
    await engine.send("second", player="Ann", at="2030-01-01T00:00:00Z")
    for _ in range(1000):
        if await engine.relationships.get(player="Ann") == 0.75:
            break
        await asyncio.sleep(0.01)
    assert [change.cause for change in await engine.relationships.history(player="Ann")] == ["pending", "NEGATIVE"]
    gate.open()
    assert await values(engine) == [1.0, 0.75]


async def test_deleting_a_message_refolds_what_the_clamp_had_hidden(open_engine):
    engine = await open_engine(ScriptedModel(ratings=RATINGS), "[sentiment]\ndefault = 0.1")
    turns = [await engine.send(text, player="Ann") for text in ("fool", "fool", "thanks")]
    assert await values(engine) == [0, 0, 0.1]
    await engine.delete(turns[0].message.id)
    assert await values(engine) == [0, 0.1]
    await engine.edit(turns[1].message.id, "thanks")
    assert await values(engine) == [0.2, 0.3]


async def test_what_an_admin_sets_survives_a_rewind_and_reaches_a_swipe(open_engine):
    engine = await open_engine(ScriptedModel(ratings=RATINGS))
    await engine.send("fool", player="Ann")
    await engine.relationships.set(0.9, player="Ann")
    assert (await engine.regenerate()).sentiment == 0.9
    await engine.send("fool", player="Ann")
    assert await values(engine) == [0.4, 0.9, 0.8]
    await engine.rewind(None)
    assert await values(engine) == [0.9]
    with pytest.raises(InputError, match="0 to 1"):
        await engine.relationships.set(1.5, player="Ann")


async def test_a_failed_rating_is_reported_and_tried_again(open_engine):
    outcomes, seen = [ModelError("The rater is down."), "NEGATIVE"], []

    async def rate(text):
        seen.append((await engine.jobs()).errors)
        return outcomes.pop(0)

    engine = await open_engine(ScriptedModel(ratings=rate))
    await engine.send("fool", player="Ann")
    assert await values(engine) == [0.4]
    assert seen == [[], ["sentiment: The rater is down."]]


async def test_switched_off_it_is_neither_rated_nor_told(open_engine):
    model = ScriptedModel(ratings=RATINGS)
    engine = await open_engine(model, "[sentiment]\nenabled = false")
    turn = await engine.send("fool", player="Ann")
    assert (await values(engine), model.rated, turn.sentiment) == ([], [], None)
    assert "0.5" not in model.prompts()[0]


async def test_its_wording_is_a_setting(open_engine):
    model = ScriptedModel()
    engine = await open_engine(
        model, '[sentiment]\nprompt = "Mood for {player_name}: {sentiment_word}, {sentiment_value}"'
    )
    await engine.send("Hello.", player="Ann")
    assert "Mood for Ann: polite, 0.5" in model.prompts()[0]
