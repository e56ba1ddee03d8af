"""What is acknowledged is kept, and answered once."""

import asyncio

import pytest

from greenroom import Completion, ConflictError, InputError, ModelError, NotFoundError, Player, StoppedError
from greenroom.testing import ScriptedModel

from support.gates import Gate, numbered
from support.projects import each

COUNT = each({"type": "increment_state", "data": {"runs": 1}})


async def texts(engine, **place):
    return [message.text for message in await engine.messages(**place)]


async def test_a_turn_has_the_documented_shape(open_engine):
    model = ScriptedModel({"text": "Mind the step.", "command": {"type": "doEmote", "emote": "Happy"}})
    engine = await open_engine(model, tree=each())
    turn = await engine.send("Hello.", character="odile", player={"id": "p1", "name": "Ann"}, id="m1")
    assert turn.to_json() == {
        "message": {"id": "m1"},
        "reply": {
            "id": turn.reply.id,
            "text": "Mind the step.",
            "chunks": [{"text": "Mind the step.", "delay_ms": 0}],
            "actions": [{"type": "doEmote", "emote": "happy", "id": 0}],
        },
        "scenario": {"vars": {}, "scenarios": [], "state": {}, "block": ""},
        "sentiment": 0.5,
        "warnings": [],
        "character": "odile",
    }


async def test_sending_an_id_again_makes_no_second_turn_and_leaves_the_head(open_engine):
    model = ScriptedModel(numbered())
    engine = await open_engine(model, tree=COUNT)
    twice = await asyncio.gather(*(engine.send("Hello.", player="Ann", id="m1") for _ in range(2)))
    await engine.rewind(None)
    assert twice[0] == twice[1] == await engine.send("Hello.", player="Ann", id="m1")
    assert (len(model.requests), await texts(engine)) == (1, [])
    with pytest.raises(ConflictError, match="m1"):
        await engine.send("Other text.", player="Ann", id="m1")


async def test_when_the_model_fails_the_message_is_kept_and_sending_again_finishes_the_turn(open_engine):
    engine = await open_engine(ScriptedModel([ModelError("Down."), "Aye."]), tree=COUNT)
    with pytest.raises(ModelError, match="Down"):
        await engine.send("Hello.", player="Ann", id="m1")
    assert (await texts(engine), (await engine.scenarios.state(player="Ann")).state) == (["Hello."], {})
    turn = await engine.send("Hello.", player="Ann", id="m1")
    assert (await texts(engine), turn.scenario.state) == (["Hello.", "Aye."], {"runs": 1})


async def test_a_slow_reply_holds_up_neither_messages_nor_other_conversations(open_engine):
    gate = Gate()
    model = ScriptedModel(lambda request: gate.then("Slow.") if len(model.sent()) == 1 else "Quick.")
    engine = await open_engine(model)
    slow = asyncio.create_task(engine.send("First.", player="Ann"))
    await gate.reached()
    await engine.send("Aside.", player="Bob", reply=False)
    assert (await engine.send("Hello.", player="Cy", conversation="other")).reply.text == "Quick."
    waiting = asyncio.create_task(engine.send("Second.", player="Bob"))
    gate.open()
    await asyncio.gather(slow, waiting)
    assert [text for text in await texts(engine) if text != "Second."] == ["First.", "Aside.", "Slow.", "Quick."]
    assert "Slow." in model.prompts()[-1]


async def test_two_engines_on_one_database_take_turns(open_engine):
    first, second = [await open_engine(ScriptedModel(), tree=COUNT) for _ in range(2)]
    turns = await asyncio.gather(*(engine.send("Go.", player="Ann") for engine in (first, second) * 3))
    assert sorted(turn.scenario.state["runs"] for turn in turns) == [1, 2, 3, 4, 5, 6]


async def test_an_overheard_message_costs_no_call_and_only_those_present_know_it(open_engine):
    model = ScriptedModel()
    engine = await open_engine(model, characters=("odile", "dov"))
    turn = await engine.send("The toll is a trick.", player="Ann", present=["odile"], reply=False)
    await engine.drain()
    assert (turn.reply, model.requests, model.rated) == (None, [], [])
    for character in ("odile", "dov"):
        await engine.send("What is the toll?", player="Ann", character=character)
    assert ["a trick" in prompt for prompt in model.prompts()] == [True, False]


async def test_the_first_message_fixes_who_a_conversation_is_for(open_engine):
    engine = await open_engine(ScriptedModel())
    await engine.send("Psst.", player=Player("1", "Sam"), private=True, circle="town")
    await engine.send("Again.", player=Player("1", "Samuel"))
    for intruder in ({"player": Player("2", "Sam")}, {"player": "1", "private": False}, {"player": "1", "circle": "x"}):
        with pytest.raises(ConflictError):
            await engine.send("Hello.", **intruder)
    assert len(await texts(engine)) == 4


async def test_stopping_keeps_what_was_said_and_no_action(open_engine):
    stop, heard = asyncio.Event(), []
    reply = {"command": {"type": "doEmote", "emote": "sad"}, "text": "It began long ago. " * 200}
    engine = await open_engine(ScriptedModel(reply))

    def on_speech(piece):
        heard.append(piece)
        stop.set()

    turn = await engine.send("Tell me.", player="Ann", on_speech=on_speech, stop=stop)
    assert 0 < len(turn.reply.text) < len(reply["text"]) / 2
    assert (turn.reply.actions, await texts(engine)) == ([], ["Tell me.", "".join(heard)])


@pytest.mark.parametrize("how", ["stop", "cancel"])
async def test_ending_a_turn_before_it_speaks_cancels_its_call_and_keeps_the_message(open_engine, how):
    gate, stop, cancelled = Gate(), asyncio.Event(), asyncio.Event()

    async def never(request):
        try:
            return await gate.then("Never.")
        finally:
            cancelled.set()

    model = ScriptedModel(never)
    engine = await open_engine(model)
    sending = asyncio.create_task(engine.send("Hello.", player="Ann", stop=stop))
    await gate.reached()
    stop.set() if how == "stop" else sending.cancel()
    with pytest.raises(StoppedError if how == "stop" else asyncio.CancelledError):
        await sending
    assert cancelled.is_set()
    model.replies = lambda request: "Now."
    await engine.regenerate()
    assert await texts(engine) == ["Hello.", "Now."]


async def test_greetings_open_a_conversation_once_and_swipe_in_a_ring(open_engine):
    card = "name: Odile\ngreeting: Hello, {{user}}.\nalternate_greetings: [You again.]"
    engine = await open_engine(ScriptedModel(), files={"characters/odile.yaml": card})
    assert (await engine.greet(player="Ann")).text == "Hello, Ann."
    assert await engine.greet(player="Ann") is None
    assert [(await engine.regenerate()).reply.text for _ in range(2)] == ["You again.", "Hello, Ann."]
    assert await texts(engine) == ["Hello, Ann."]


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"character": "odlie"}, NotFoundError, "Did you mean 'odile'"),
        ({"player": ""}, InputError, "player.id"),
        ({"text": "x" * 100_001}, InputError, "limit"),
        ({"at": "yesterday"}, InputError, "ISO time"),
        ({"facts": {"hp": float("nan")}}, InputError, "facts"),
        ({"actions": ["fly"]}, InputError, "fly"),
        ({"on_speech": asyncio.sleep}, InputError, "plain function"),
        ({"world": ""}, InputError, "world"),
    ],
)
async def test_bad_arguments_are_named_and_store_nothing(open_engine, arguments, error, words):
    engine = await open_engine(ScriptedModel())
    with pytest.raises(error, match=words):
        await engine.send(**{"text": "Hello.", "player": "Ann", **arguments})
    assert await engine.conversations() == []


async def test_text_that_a_database_cannot_hold_is_mended(open_engine):
    engine = await open_engine(ScriptedModel())
    await engine.send("a\0b \ud83d 😀'; --", player="Ann", facts={"x": "\ud83d\0"})
    assert (await texts(engine))[0] == "ab \ufffd 😀'; --"


async def test_every_version_of_a_reply_keeps_its_trace(open_engine):
    model = ScriptedModel([Completion(text, input_tokens=50, output_tokens=3) for text in ("One.", "Two.")])
    engine = await open_engine(model, tree=COUNT)
    turns = [await engine.send("Hello.", player="Ann"), await engine.regenerate()]
    used = (await engine.usage())["reply"]
    assert (used.calls, used.input_tokens, used.output_tokens) == (2, 100, 6)
    for turn, request in zip(turns, model.requests, strict=True):
        trace = await engine.trace(turn.reply.id)
        (call,) = trace["calls"]
        assert call["prompt"] == [{"role": each.role, "text": each.text} for each in request.messages]
        assert call["output"] == turn.reply.text
        assert [visit["type"] for visit in trace["scenario"]["path"]] == ["sequence", "succeed", "increment_state"]
        assert {"scenario", "reply"} <= {step["name"] for step in trace["steps"]}
