"""Everything rewinds together."""

import asyncio

import pytest

from greenroom import ConflictError, ModelError, NotFoundError
from greenroom.testing import ScriptedModel

from support.gates import Gate, numbered
from support.projects import each, query, says

COUNT = {"type": "increment_state", "data": {"runs": 1}}
DICE = [
    {
        "type": "random_roll",
        "data": {"low": 1, "high": 2, "target": 2},
        "yes": says(f"Heads {n}"),
        "no": says(f"Tails {n}"),
    }
    for n in range(24)
]
KEY = query("Has {{user}} the key?", name="key", cacheYes=True, yes=says("The chest opens."))
RATINGS = {"fool": "NEGATIVE", "thanks": "POSITIVE"}


def took_key(transcript, question):
    return any("take the key" in line.text for line in transcript)


async def texts(engine):
    return [message.text for message in await engine.messages()]


async def state(engine):
    return (await engine.scenarios.state(player="Ann")).state


async def feeling(engine):
    await engine.drain()
    return await engine.relationships.get(player="Ann")


async def test_regenerating_three_times_keeps_the_block_and_changes_state_and_sentiment_once(open_engine):
    model = ScriptedModel(numbered(), answers=took_key, ratings=RATINGS)
    engine = await open_engine(model, tree=each(COUNT, query("Is it night?"), *DICE))
    first = await engine.send("Out of my way, fool.", player="Ann")
    await engine.drain()
    again = [await engine.regenerate() for _ in range(3)]

    assert [turn.scenario for turn in again] == [first.scenario] * 3
    assert model.prompts() == [model.prompts()[0]] * 4
    assert "\n".join(first.scenario.scenarios) in model.prompts()[0]
    assert await state(engine) == {"runs": 1}
    assert await feeling(engine) == 0.4
    assert (model.asked, model.rated) == (["Is it night?"], ["Out of my way, fool."])
    assert await texts(engine) == ["Out of my way, fool.", "Reply 4."]


async def test_switching_to_a_sibling_and_back_needs_no_model(open_engine):
    model = ScriptedModel(numbered(), answers=took_key, ratings=RATINGS)
    engine = await open_engine(model, tree=each(COUNT, KEY))
    a = (await engine.send("Hello.", player="Ann")).reply
    b = (await engine.regenerate()).reply
    await engine.rewind(a.id)
    end_of_a = (await engine.send("I take the key, thanks.", player="Ann")).reply
    assert await feeling(engine) == 0.6

    await engine.rewind(b.id)
    assert (await state(engine), await feeling(engine)) == ({"runs": 1}, 0.5)
    await engine.send("Nice weather.", player="Ann")
    assert not any(words in model.prompts()[-1] for words in (a.text, "take the key", "chest opens"))

    await engine.drain()
    calls = len(model.requests), len(model.asked), len(model.rated)
    await engine.rewind(end_of_a.id)
    assert (await state(engine), await feeling(engine)) == ({"runs": 2, "key": "YES"}, 0.6)
    assert await texts(engine) == ["Hello.", a.text, "I take the key, thanks.", end_of_a.text]
    assert (len(model.requests), len(model.asked), len(model.rated)) == calls
    assert [each.id for each in await engine.alternatives(a.id)] == [a.id, b.id]


async def test_the_dice_rewind_and_differ_from_turn_to_turn(open_engine):
    engine = await open_engine(ScriptedModel(), tree=each(*DICE))
    first, second = [(await engine.send("Go.", player="Ann")).scenario.block for _ in range(2)]
    await engine.rewind(None)
    assert await texts(engine) == []
    assert [(await engine.send("Other words.", player="Ann")).scenario.block for _ in range(2)] == [first, second]
    assert first != second


async def test_retracting_an_older_message_leaves_later_replies_and_state_standing(open_engine):
    model = ScriptedModel(numbered(), answers=took_key, ratings=RATINGS)
    engine = await open_engine(model, tree=each(COUNT, KEY))
    rude = await engine.send("I take the key, fool.", player="Ann")
    await engine.send("Onward.", player="Ann")
    assert await feeling(engine) == 0.4

    await engine.edit(rude.message.id, "Many thanks.")
    assert (await state(engine), await feeling(engine)) == ({"runs": 2, "key": "YES"}, 0.6)
    await engine.delete(rude.message.id)
    assert (await state(engine), await feeling(engine)) == ({"runs": 2, "key": "YES"}, 0.5)
    assert await texts(engine) == ["Reply 1.", "Onward.", "Reply 2."]
    assert len(model.requests) == 2


async def test_a_deleted_message_stays_deleted_when_its_branch_returns(open_engine):
    engine = await open_engine(ScriptedModel(numbered(), ratings=RATINGS))
    turn = await engine.send("You fool.", player="Ann")
    await engine.delete(turn.message.id)
    await engine.rewind(None)
    await engine.rewind(turn.reply.id)
    assert (await texts(engine), await feeling(engine)) == (["Reply 1."], 0.5)


@pytest.mark.parametrize("edited", [0, 1])
async def test_an_edit_in_the_judges_window_runs_the_tree_again_from_the_state_before(open_engine, edited):
    engine = await open_engine(ScriptedModel(answers=took_key), tree=each(COUNT, KEY))
    turns = [await engine.send("Hello.", player="Ann") for _ in range(2)]
    await engine.edit(turns[edited].message.id, "I take the key.")
    assert (await engine.regenerate()).scenario.state == await state(engine) == {"runs": 2, "key": "YES"}
    await engine.edit(turns[edited].message.id, "I leave it.")
    assert (await engine.regenerate()).scenario.state == await state(engine) == {"runs": 2}


@pytest.mark.parametrize("then", [["edit reply"], ["swipe", "edit message", "swipe"], ["swipe", "edit reply", "swipe"]])
@pytest.mark.parametrize("tree", [each(COUNT), None])
async def test_a_state_edit_outlasts_swipes_and_mended_typos(open_engine, then, tree):
    engine = await open_engine(ScriptedModel(numbered()), tree=tree)
    await engine.send("Helo.", player="Ann")
    await engine.scenarios.edit({"gold": 5}, player="Ann")
    for step in then:
        message, reply = await engine.messages()
        await (
            engine.regenerate()
            if step == "swipe"
            else engine.edit((reply if "reply" in step else message).id, "Mended.")
        )
    assert await state(engine) == {"gold": 5, **({"runs": 1} if tree else {})}


@pytest.mark.parametrize("swiped", [False, True])
async def test_a_state_edit_made_while_a_reply_is_being_written_is_kept(open_engine, swiped):
    gate = Gate()
    model = ScriptedModel()
    engine = await open_engine(model, tree=each(COUNT))
    await engine.send("Hello.", player="Ann")
    model.replies = lambda request: gate.then("Slow.")
    writing = asyncio.create_task(engine.regenerate() if swiped else engine.send("Again.", player="Ann"))
    await gate.reached()
    await engine.scenarios.edit({"gold": 5}, player="Ann")
    gate.open()
    await writing
    await engine.regenerate()
    assert await state(engine) == {"gold": 5, "runs": 1 if swiped else 2}


async def test_a_swipe_asks_a_judge_that_had_failed_again(open_engine):
    model = ScriptedModel(answers={"Has Ann the key?": ModelError("Down.")})
    engine = await open_engine(model, tree=each(COUNT, KEY))
    await engine.send("I take the key.", player="Ann")
    model.answers = took_key
    turn = await engine.regenerate()
    assert (turn.scenario.state, turn.warnings) == ({"runs": 1, "key": "YES"}, [])


async def test_a_quest_keeps_a_second_run_and_what_happened_elsewhere_since(open_engine):
    met = {"type": "check_fact", "data": {"fact": "inn", "exists": True}, "yes": {"set_state": {"inn": True}}}
    engine = await open_engine(ScriptedModel(answers=took_key), '[scenario]\nstate = "world"', tree=each(KEY, met))
    turn = await engine.send("Hello.", player="Ann")
    await engine.send("Hello.", player="Ann", conversation="inn", facts={"inn": True})
    await engine.regenerate()
    await engine.edit(turn.message.id, "I take the key.")
    assert (await engine.regenerate()).scenario.state == await state(engine) == {"inn": True, "key": "YES"}


async def test_an_edit_outside_the_judges_window_keeps_the_run(open_engine):
    model = ScriptedModel()
    engine = await open_engine(model, tree=each(query("Is it night?")), settings="query_length = 2")
    turns = [await engine.send(f"Line {n}", player="Ann") for n in range(3)]
    await engine.edit(turns[0].message.id, "Changed")
    await engine.regenerate()
    assert len(model.asked) == 3


async def test_a_state_edit_belongs_to_the_head_and_reaches_a_regenerated_reply(open_engine):
    door = {"type": "check_state", "data": {"state": "door", "target": "open"}, "yes": says("A draught.")}
    engine = await open_engine(ScriptedModel(numbered()), tree=each(COUNT, door))
    first = await engine.send("Hello.", player="Ann")
    second = await engine.regenerate()
    await engine.scenarios.edit({"door": "open"}, player="Ann")
    for _ in range(2):
        scenario = (await engine.regenerate()).scenario
        assert (scenario.scenarios, scenario.state) == (["A draught."], {"door": "open", "runs": 1})
    assert await state(engine) == {"door": "open", "runs": 1}

    await engine.rewind(first.reply.id)
    assert await state(engine) == {"runs": 1}
    await engine.rewind(second.reply.id)
    assert await state(engine) == {"runs": 1, "door": "open"}


async def test_an_older_reply_is_revised_in_place(open_engine):
    model = ScriptedModel(numbered())
    engine = await open_engine(model, tree=each(COUNT))
    first = await engine.send("One.", player="Ann")
    await engine.send("Two.", player="Ann")
    again = await engine.regenerate(first.reply.id)
    assert (again.reply.id, again.scenario.state) == (first.reply.id, {"runs": 1})
    assert "Two." not in model.prompts()[-1]
    assert await texts(engine) == ["One.", "Reply 3.", "Two.", "Reply 2."]
    assert await state(engine) == {"runs": 2}


async def test_a_failed_swipe_leaves_the_reply_standing(open_engine):
    engine = await open_engine(ScriptedModel(["Aye.", ModelError("Down.")]))
    await engine.send("Hello.", player="Ann")
    with pytest.raises(ModelError):
        await engine.regenerate()
    assert await texts(engine) == ["Hello.", "Aye."]


async def test_a_reply_to_a_message_that_was_rewound_meanwhile_is_discarded(open_engine):
    gate = Gate()
    engine = await open_engine(ScriptedModel(lambda request: gate.then("Too late.")), tree=each(COUNT))
    sending = asyncio.create_task(engine.send("Hello.", player="Ann"))
    await gate.reached()
    await engine.rewind(None)
    gate.open()
    with pytest.raises(ConflictError):
        await sending
    assert (await texts(engine), await state(engine)) == ([], {})


async def test_a_rating_that_ends_after_a_rewind_counts_only_when_its_branch_returns(open_engine):
    gate = Gate()
    engine = await open_engine(ScriptedModel(ratings=lambda text: gate.then("NEGATIVE")))
    turn = await engine.send("You fool.", player="Ann")
    await gate.reached()
    await engine.rewind(None)
    gate.open()
    assert await feeling(engine) == 0.5
    await engine.rewind(turn.reply.id)
    assert await feeling(engine) == 0.4


async def test_a_message_of_another_conversation_cannot_be_reached(open_engine):
    engine = await open_engine(ScriptedModel())
    turn = await engine.send("Hello.", player="Ann", world="elsewhere")
    for attempt in (engine.rewind(turn.reply.id), engine.edit(turn.reply.id, "x"), engine.delete(turn.reply.id)):
        with pytest.raises(NotFoundError, match=turn.reply.id):
            await attempt
