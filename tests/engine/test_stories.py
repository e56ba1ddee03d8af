"""What a story keeps, and whom it follows."""

import asyncio

import pytest

from greenroom import ConflictError, ModelError, StoppedError
from greenroom.testing import ScriptedModel

from support.gates import Gate, numbered
from support.projects import each, query, says

COUNT = {"type": "increment_state", "data": {"runs": 1}}
KEY = query("Key?", yes={"set_state": {"key": True}})
REWARD = {
    "type": "check_state",
    "data": {"state": "paid", "target": True},
    "no": {"set_state": {"paid": True}, **says("Pay.")},
}
TOM = {"player": "Tom", "character": "odile"}


def asks_for_key(transcript, question):
    return "key" in transcript[-1].text


async def state(engine, **where):
    return (await engine.scenarios.state(**{**TOM, **where})).state


async def pays(engine, **where):
    return (await engine.send("Hello.", **TOM, **where)).scenario.scenarios == ["Pay."]


async def test_what_a_standing_reply_was_written_with_outlasts_a_mended_typo(open_engine):
    engine = await open_engine(ScriptedModel(numbered(), answers=asks_for_key), tree=each(COUNT, KEY))
    turn = await engine.send("The key, plaese.", **TOM)
    await engine.edit(turn.message.id, "The key, please.")
    assert await state(engine) == {"runs": 1, "key": True}
    await engine.send("Onward.", **TOM)
    await engine.rewind(turn.reply.id)
    assert await state(engine) == {"runs": 1, "key": True}
    await engine.delete(turn.reply.id)
    assert await state(engine) == {}


async def test_both_answers_to_an_edited_message_stand(open_engine):
    toml = "[scenes]\nmax_replies = 2\n[scenes.channels.say]\nplayer = 1\ncharacter = 0\n"
    engine = await open_engine(ScriptedModel(numbered()), toml, tree=each(COUNT), characters=("odile", "dov"))
    turn = await engine.send("Helo.", player="Tom", present=["odile", "dov"], channel="say")
    await engine.edit(turn.message.id, "Hello.")
    assert [await state(engine, character=id) for id in ("odile", "dov")] == [{"runs": 1}] * 2


async def test_a_story_follows_the_player_through_a_circle_unless_it_is_started_afresh(open_engine):
    engine = await open_engine(ScriptedModel(numbered()), tree=each(REWARD))
    await engine.greet(**TOM, conversation="anew", circle="town", fresh=True)
    places = [("gate", "town"), ("inn", "town"), ("keep", "castle"), ("anew", "town"), ("mill", "town")]
    paid = [await pays(engine, conversation=name, circle=circle) for name, circle in places]
    assert paid == [True, False, True, True, False]


async def test_a_reward_is_not_paid_twice_by_answering_a_rewound_message_again(open_engine):
    engine = await open_engine(ScriptedModel(numbered()), tree=each(REWARD))
    turn = await engine.send("Hello.", **TOM)
    await engine.rewind(turn.message.id)
    assert await pays(engine, conversation="inn")
    assert (await engine.regenerate()).scenario.scenarios == []


async def test_an_edit_before_the_first_message_does_not_join_two_circles(open_engine):
    engine = await open_engine(ScriptedModel(numbered()), tree=each(COUNT))
    for name in ("here", "there"):
        await engine.scenarios.edit({name: True}, **TOM, conversation=name)
        await engine.send("Hello.", **TOM, conversation=name, circle=name)
    assert await state(engine, conversation="there") == {"there": True, "runs": 1}


@pytest.mark.parametrize("failure", ["empty", "down", "stopped"])
async def test_an_older_reply_stays_if_its_rewrite_fails(open_engine, failure):
    model, stop = ScriptedModel(numbered()), asyncio.Event()
    engine = await open_engine(model, settings='fallback_line = "Hm."')
    first = await engine.send("One.", **TOM)
    await engine.send("Two.", **TOM)
    model.replies = {"empty": "", "down": ModelError("Down."), "stopped": "Well. I never. " * 2 + "Be off."}[failure]
    with pytest.raises((ModelError, StoppedError)):
        await engine.regenerate(first.reply.id, on_speech=lambda _: stop.set(), stop=stop)
    assert [each.text for each in await engine.messages()] == ["One.", "Reply 1.", "Two.", "Reply 2."]


async def test_a_rewrite_is_undone_with_its_state(open_engine):
    engine = await open_engine(ScriptedModel(numbered(), answers=asks_for_key), tree=each(COUNT, KEY))
    first = await engine.send("The key, please.", **TOM)
    await engine.send("Onward.", **TOM)
    await engine.edit(first.message.id, "Nothing, thanks.")
    await engine.regenerate(first.reply.id)
    assert ((await engine.messages())[1].rewritten, await state(engine)) == (True, {"runs": 2})
    assert (await engine.revert(first.reply.id)).text == "Reply 1."
    assert await state(engine) == {"runs": 2, "key": True}
    assert (await engine.trace(first.reply.id))["calls"][-1]["output"] == "Reply 1."
    with pytest.raises(ConflictError):
        await engine.revert(first.reply.id)


async def test_a_greeting_by_the_games_calendar_keeps_a_grudge(open_engine):
    card = {"characters/odile.yaml": "name: Odile\ngreeting: Well met.\n"}
    engine = await open_engine(ScriptedModel(ratings={"fool": "NEGATIVE"}), "[sentiment]\ndrift = 0.05\n", files=card)
    await engine.send("You fool.", **TOM, at="1200-01-01T10:00")
    await engine.drain()
    assert (await engine.greet(**TOM, conversation="inn", at="1200-01-01T11:00")).at.startswith("1200")
    assert await engine.relationships.get(**TOM) == 0.4


async def test_saying_the_same_kind_thing_earns_less_and_less(open_engine):
    engine = await open_engine(ScriptedModel(numbered(), ratings=lambda text: "POSITIVE"))
    for text in ("Thanks!", "thanks", "Thank you so much!", "THANKS!!", "Thanks, Odile.", "Thanks!"):
        await engine.send(text, **TOM)
    for text in ("You are brave, Odile.", "Odile, I trust you."):
        await engine.send(text, **TOM)
    await engine.drain()
    steps = [step.change for step in await engine.relationships.history(player="Tom")]
    assert steps == [0.1, 0.05, 0.025, 0.0125, 0.00625, 0.003125, 0.1, 0.1]
    await engine.delete((await engine.messages())[0].id)
    assert [step.change for step in await engine.relationships.history(player="Tom")][:2] == [0.1, 0.05]


async def test_she_knows_the_idle_talk_that_is_answered_and_it_rewinds(open_engine):
    model = ScriptedModel(["Aye.", "The gulls are loud.", *(f"Reply {n}." for n in range(3))])
    engine = await open_engine(model)
    before = await engine.send("Hello.", **TOM)
    await engine.scenes.idle(players=["Tom"], always=True)
    assert len(await engine.messages()) == 2
    await engine.send("Are they?", **TOM)
    assert "gulls are loud" in model.prompts()[-1]
    assert "The gulls are loud." in [each.text for each in await engine.recall("gulls", conversation="inn")]
    await engine.rewind(before.reply.id)
    await engine.send("What of the gulls?", **TOM)
    assert "gulls are loud" not in model.prompts()[-1]


async def test_a_clients_swipe_and_its_hiding_of_old_messages_keep_the_plot(open_engine):
    engine, chat = await open_engine(ScriptedModel(), tree=each(COUNT)), []
    for number in range(3):
        chat.append({"id": f"t{number}", "kind": "player", "text": f"Line {number}."})
        await engine.sync(chat, **TOM)
        await engine.notes(**TOM)
        chat.append({"id": f"o{number}", "kind": "character", "text": f"Aye {number}."})
        await engine.sync(chat, **TOM)
    await engine.sync([*chat[:2], chat[4], {"id": "swipe", "kind": "character", "text": "Nay."}], **TOM)
    assert await state(engine) == {"runs": 3}


async def test_an_edit_before_the_first_message_goes_to_the_story_of_the_circle_that_it_fixes(open_engine):
    engine = await open_engine(ScriptedModel(numbered()), tree=each(REWARD))
    assert [await pays(engine), await pays(engine, conversation="gate", circle="town")] == [True, True]
    await engine.scenarios.edit({"room": 4}, **TOM, conversation="inn")
    assert not await pays(engine, conversation="inn", circle="town")
    assert [await state(engine), await state(engine, conversation="gate")] == [
        {"paid": True},
        {"paid": True, "room": 4},
    ]


async def test_two_turns_at_once_pay_a_reward_once(open_engine):
    gate, model = Gate(), ScriptedModel()
    engine = await open_engine(model, tree=each(REWARD))
    model.replies = lambda request: gate.then("Slow.")
    slow = asyncio.create_task(pays(engine, conversation="gate"))
    await gate.reached()
    model.replies = numbered()
    assert await pays(engine, conversation="inn")
    gate.open()
    assert not await slow


async def test_idle_lines_that_were_written_at_once_are_taken_up_in_order(open_engine):
    engine = await open_engine(ScriptedModel(numbered()), characters=("odile", "dov"))
    await asyncio.gather(*(engine.scenes.idle(present=[id], always=True) for id in ("odile", "dov")))
    await engine.send("Hello.", **TOM)
    assert [each.text for each in await engine.messages()] == ["Reply 1.", "Reply 2.", "Hello.", "Reply 3."]
    await engine.saves.save("slot")
    await engine.saves.import_(await engine.saves.export("slot"), world="copy")
