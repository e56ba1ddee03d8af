import asyncio
from itertools import product

import pytest

from greenroom import InputError, ModelError, NotFoundError, Player, Relationship
from greenroom.testing import ScriptedModel
from greenroom.timeline.conversations import open_conversation
from greenroom.timeline.messages import NewMessage

from support.gates import Gate

RATINGS = {"fool": "NEGATIVE", "thanks": "POSITIVE"}


async def values(engine, player="Ann"):
    await engine.drain()
    return [change.value for change in await engine.relationships.history(player=player)]


async def test_each_message_moves_it_a_step_and_colours_the_next_prompt(open_engine):
    model = ScriptedModel(ratings={**RATINGS, "lovely": "POSITIVE", "splendid": "POSITIVE"})
    engine = await open_engine(model)
    written_with = []
    for text in ["thanks", "lovely", "splendid"] + ["hm"] + ["fool"] * 6 + ["hm"]:
        written_with.append((await engine.send(text, player="Ann")).sentiment)
        await engine.drain()
    assert written_with == [0.5, 0.6, 0.7, 0.8, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2]
    told = [[word for word in ("warm", "friendly", "wary", "cold") if word in prompt] for prompt in model.prompts()]
    assert [told[index] for index in (0, 2, 3, 9, 10)] == [[], ["friendly"], ["warm"], ["wary"], ["cold"]]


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
    for _ in range(12_000):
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
    assert await values(engine) == [0.2, 0.25]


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


async def steps(engine, **whose):
    await engine.drain()
    return [(step.cause, step.change, step.value) for step in await engine.relationships.history(**whose)]


async def test_a_message_is_rated_once_and_moves_each_who_answers_it(open_engine):
    model = ScriptedModel(ratings=RATINGS)
    everyone = ("odile", "dov", "pia")
    engine = await open_engine(model, "[scenes.channels]\nsay = {player = 1, character = 0}", characters=everyone)
    turn = await engine.send("You fools.", player="Ann", present=everyone, channel="say")
    await engine.drain()
    answerers = sorted(each.character for each in (turn, *turn.others))
    assert (len(answerers), model.rated) == (2, ["You fools."])
    assert await engine.relationships.all() == [Relationship(each, "Ann", 0.4) for each in answerers]


async def test_an_event_moves_its_witnesses_at_once_and_rewinds(open_engine):
    model = ScriptedModel()
    engine = await open_engine(model, characters=("odile", "dov", "pia"))
    theft = {"who": Player("7", "Ann"), "present": ["odile", "dov"], "conversation": "dock"}
    turn = await engine.scenes.event("stole an oar", sentiment=-0.7, remark=True, **theft)
    assert (turn.sentiment, "You hate Ann." in model.prompts()[0]) == (0, True)
    await engine.scenes.event("sneezed", remark=False, **theft)
    assert (await steps(engine), model.rated) == ([("event", -0.5, 0)] * 2, [])
    (step,) = await engine.relationships.history(character="dov")
    assert (step.message, step.conversation, step.text) == (turn.message.id, "dock", "Ann stole an oar")
    assert (step.character, step.player, step.player_name) == ("dov", "7", "Ann")
    await engine.rewind(None, conversation="dock")
    assert (await steps(engine), [each.value for each in await engine.relationships.all()]) == ([], [0.5, 0.5])


async def test_an_admin_picks_by_id_or_name_and_an_id_wins(open_engine):
    card = {"characters/dov.yaml": "name: Old Salt\ndescription: A sailor.\n"}
    engine = await open_engine(ScriptedModel(ratings=RATINGS), characters=("odile", "dov"), files=card)
    relationships = engine.relationships
    await engine.cast.put("npc-9", name="Brann")
    for id, name in (("1", "Sam"), ("2", "Sam"), ("3", "Émile"), ("4", "1")):
        await engine.send("thanks", character="odile", player=Player(id, name))

    assert await relationships.set(0.9, character="old salt", player="éMILE") == Relationship("dov", "3", 0.9)
    assert await relationships.set(0.1, character="Brann", player="1") == Relationship("npc-9", "1", 0.1)
    with pytest.raises(InputError, match=r"2 players are called 'sam'.*: 1, 2\."):
        await relationships.reset(player="sam")
    with pytest.raises(NotFoundError, match="no character 'Nobody'"):
        await relationships.all(character="Nobody")

    # Someone who has yet to speak, and whose id is another's name in other letters.
    await relationships.set(0.2, character="odile", player=Player("sam", "Samuel"))
    assert await relationships.get(character="odile", player="sam") == 0.2
    assert [each.player_name for each in await relationships.all(player="samuel")] == ["Samuel"]
    await relationships.set(0.3, character="odile", player="99")
    assert (await engine.send("Hello.", character="odile", player=Player("99", "Zed"))).sentiment == 0.3

    await engine.cast.delete("npc-9")
    assert await relationships.reset(character="npc-9") == [Relationship("npc-9", "1", 0.5)]


async def test_a_reset_reaches_what_it_names_and_stays_in_the_history(open_engine):
    engine = await open_engine(ScriptedModel(ratings=RATINGS), characters=("odile", "dov"))
    for world, character, player in product(("default", "other"), ("dov", "odile"), ("Ann", "Bob")):
        await engine.send("fool", character=character, player=player, world=world)
    await engine.drain()

    async def after_reset(**whose):
        await engine.relationships.reset(**whose)
        return [each.value for each in await engine.relationships.all()]

    assert await after_reset(character="dov", player="Bob") == [0.4, 0.5, 0.4, 0.4]
    assert await after_reset(player="Ann") == [0.5, 0.5, 0.5, 0.4]
    assert await after_reset() == [0.5] * 4
    assert await steps(engine, character="odile", player="Bob") == [("NEGATIVE", -0.1, 0.4), ("reset", 0.1, 0.5)]
    assert [each.value for each in await engine.relationships.all(world="other")] == [0.4] * 4
    assert (await engine.relationships.reset(world="unused"), len(await engine.worlds.all())) == ([], 2)


async def test_it_drifts_by_the_messages_clock_and_rewinds_with_it(open_engine):
    engine = await open_engine(ScriptedModel(ratings=RATINGS), "[sentiment]\nstep = 0.4\ndrift = 0.05")

    async def on(day, text="hm", player="Ann"):
        turn = await engine.send(text, player=player, at=f"1203-05-{day:02}T12:00:00Z")
        await engine.drain()
        return turn

    first = await on(1, "fool")
    assert [(await on(day)).sentiment for day in (1, 3)] == [0.1, 0.2]
    await on(6, player="Bob")
    assert await steps(engine, player="Ann") == [
        ("NEGATIVE", -0.4, 0.1),
        ("NEUTRAL", 0, 0.1),
        ("drift", 0.1, 0.2),
        ("NEUTRAL", 0, 0.2),
        ("drift", 0.15, 0.35),
    ]
    assert await engine.relationships.get(player="Ann") == (await engine.relationships.all())[0].value == 0.35
    assert ((await on(30, "thanks")).sentiment, (await engine.regenerate()).sentiment) == (0.5, 0.5)
    assert [(await on(day)).sentiment for day in (20, 21)] == [0.9, 0.85]

    await engine.rewind(first.reply.id)
    assert await engine.relationships.get(player="Ann") == 0.1
    await engine.relationships.set(1, player="Ann")
    assert [(await on(day)).sentiment for day in (10, 12)] == [1, 0.9]


async def test_a_message_marked_as_not_rated_stays_so_when_it_is_edited(open_engine):
    model = ScriptedModel(ratings=RATINGS)
    engine = await open_engine(model)
    old = NewMessage("player", "Ann", "Ann", "fool", ["odile"], "Ann", "odile", id="m1", extras={"rated": False})
    await engine.database.write(
        lambda each: engine.timeline.append(each, open_conversation(each, "default", "default"), old)
    )
    await engine.edit("m1", "thanks")
    assert (await steps(engine), model.rated) == ([], [])
