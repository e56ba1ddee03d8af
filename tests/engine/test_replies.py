"""A clean reply whatever the model returns, and only the actions that are allowed."""

import json
from typing import Literal

import pytest

import greenroom
from greenroom import ActionContext, Completion, ModelError
from greenroom.testing import ScriptedModel

from support.fake_openai import Cut, FakeOpenAI, in_turn
from support.projects import each, served_by, write_project

GATE = '[actions.open_gate]\ndescription = "Opens the gate."\nmin_sentiment = 0.8\n'
HAPPY = {"type": "doEmote", "emote": "happy", "id": 0}


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    ("output", "speech", "actions"),
    [
        ("I should be rude.</think>Go away.", "Go away.", []),
        ("<|channel>thought hm<channel|>Hello", "Hello", []),
        ('{"text":"Hi","action":NONE}', "Hi", []),
        ('{"text":"Aye","command":{"type":"doEmote","emote":"happy"', "Aye", [HAPPY]),
        ('{"text":"Aye","command":{"type":"doEmote","emote":"hap', "Aye", []),
        (Completion('{"text":"Aye.","command":{"type":"doEmote","emote":"happy"', "length"), "Aye.", []),
        ("Odile: Welcome.\nTom: Thanks", "Welcome.", []),
        ("Welcome.\nTom, sit down.", "Welcome.\nTom, sit down.", []),
        (
            "Private stage notes. Never quote them.\nScenario:\nFog rolls in over the water.\nCold, isn't it?",
            "Cold, isn't it?",
            [],
        ),
    ],
)
async def test_only_speech_reaches_the_player(open_engine, streamed, output, speech, actions):
    model, heard = ScriptedModel(output), []
    tree = {"type": "add_scenarios", "data": ["Fog rolls in over the water."]}
    engine = await open_engine(model, f"[replies]\nhold_back = {json.dumps('</think>' in str(output))}", tree=tree)
    turn = await engine.send("Hello.", player="Tom", on_speech=heard.append if streamed else None)
    assert (turn.reply.text, turn.reply.actions, len(model.requests)) == (speech, actions, 1)
    assert "".join(heard) == (speech if streamed else "")


async def test_thinking_that_uses_up_the_reply_gets_one_more_try_with_more_room(open_engine):
    cut, heard = Completion("<think>The player wants", "length"), []
    model = ScriptedModel([cut, "Aye.", cut])
    engine = await open_engine(model)
    assert (await engine.send("Hello.", player="Ann", on_speech=heard.append)).reply.text == "Aye."
    assert model.requests[1].max_tokens > model.requests[0].max_tokens
    with pytest.raises(ModelError, match="max_tokens"):
        await engine.send("Again.", player="Ann", on_speech=heard.append)
    assert (len(model.requests), "".join(heard)) == (4, "Aye.")


async def test_an_empty_reply_is_tried_again_and_then_is_silence(open_engine):
    empty = {"text": "", "action": ""}
    model = ScriptedModel([empty, "Aye.", empty])
    engine = await open_engine(model)
    assert (await engine.send("Hello.", player="Ann")).reply.text == "Aye."
    turn = await engine.send("Again.", player="Ann")
    assert (turn.reply, len(model.requests)) == (None, 4)
    assert "empty" in turn.warnings[0]


@pytest.mark.parametrize("failure", [ModelError("Down."), Completion("", "refused"), ""])
async def test_a_character_may_have_a_line_for_when_all_else_fails(open_engine, failure):
    engine = await open_engine(ScriptedModel(failure), settings='fallback_line = "Not now, {{user}}."')
    turn = await engine.send("Hello.", player="Ann")
    assert (turn.reply.text, len(turn.warnings)) == ("Not now, Ann.", 1)


async def test_a_character_without_actions_is_asked_for_plain_text(open_engine):
    model = ScriptedModel({"text": "Hi", "command": {"type": "doEmote", "emote": "happy"}})
    engine = await open_engine(model, settings="actions = []")
    turn = await engine.send("Hello.", player="Ann")
    assert (turn.reply.text, turn.reply.actions, model.requests[0].schema) == ("Hi", [], None)
    assert "JSON" not in model.prompts()[0]


async def test_an_action_is_offered_and_accepted_only_while_it_is_allowed(open_engine):
    model = ScriptedModel({"text": "Go on.", "command": {"type": "open_gate"}})
    engine = await open_engine(model, GATE, settings='actions = ["open_gate", "doEmote"]')
    refused = await engine.send("Open up.", player="Ann")
    assert refused.reply.actions == []
    assert "open_gate" not in model.prompts()[0] + json.dumps(model.requests[0].schema)
    assert "0.8" in (await engine.trace(refused.reply.id))["actions"]["dropped"][0]["reason"]

    await engine.relationships.set(0.8, player="Ann")
    assert (await engine.send("Please.", player="Ann")).reply.actions == [{"type": "open_gate"}]
    assert "Opens the gate." in model.prompts("decide")[0]
    assert model.sent()[0].messages[0] == model.sent()[1].messages[0]


async def test_an_action_sees_the_state_of_this_turn(open_engine):
    model = ScriptedModel({"text": "Go on.", "command": {"type": "cast_off"}})
    tree = {"type": "set_state", "data": {"paid": True}}
    engine = await open_engine(
        model, "[actions.cast_off]\nstate = {paid = true}", tree=tree, settings='actions = ["cast_off"]'
    )
    assert (await engine.send("Here.", player="Ann")).reply.actions == [{"type": "cast_off"}]


async def test_a_request_offers_actions_for_its_own_turn(open_engine):
    engine = await open_engine(ScriptedModel({"text": "Here.", "command": {"type": "give", "coins": 3}}))
    offer = {"name": "give", "description": "Gives coins.", "parameters": {"coins": "integer"}}
    given = [{"type": "give", "coins": 3}]
    assert (await engine.send("Pay me.", player="Ann", actions=[offer])).reply.actions == given
    assert (await engine.regenerate()).reply.actions == given
    assert (await engine.send("Again.", player="Ann")).reply.actions == []


async def test_the_tree_performs_declared_actions_once(open_engine):
    performs = [{"type": "doEmote", "emote": "happy"}, {"type": "open_gate"}, {"type": "fly"}]
    model = ScriptedModel({"text": "Hi.", "command": performs[0]})
    engine = await open_engine(model, GATE, tree=each({"type": "perform", "data": performs}))
    turn = await engine.send("Hello.", player="Ann")
    assert turn.reply.actions == [HAPPY, {"type": "open_gate"}]
    assert "fly" in turn.warnings[0]


async def test_a_typed_function_is_an_action_and_may_call_the_engine(open_engine):
    async def pour(drink: Literal["tea", "rum"], where: ActionContext):
        """Pours a drink."""
        await engine.send(f"({drink} for {where.player.name})", player="game", reply=False)

    @greenroom.action
    def sink():
        """Sinks the boat."""
        raise RuntimeError("no boat")

    commands = [{"type": "pour", "drink": "Tea"}, {"type": "pour", "drink": "ink"}, {"type": "sink"}]
    engine = await open_engine(ScriptedModel({"text": "Here.", "command": commands}), actions=[pour, sink])
    turn = await engine.send("A drink.", player="Ann", id="m1")
    await engine.send("A drink.", player="Ann", id="m1")
    assert [message.text for message in await engine.messages()] == ["A drink.", "Here.", "(tea for Ann)"]
    assert ["ink" in turn.warnings[0], "no boat" in turn.warnings[1]] == [True, True]


@pytest.mark.parametrize(
    ("before_the_break", "heard", "kept"),
    [("<think>Hm", "Aye.", "Aye."), ('{"text": "I was going. And', "I was going.", "Zzz.")],
)
async def test_a_broken_stream_is_asked_again_only_if_nothing_was_heard(tmp_path, before_the_break, heard, kept):
    with FakeOpenAI(in_turn(Cut(before_the_break), "Aye.")) as server:
        toml = served_by(server) + "[sentiment]\nenabled = false\n[recall]\nenabled = false\n"
        async with greenroom.open(write_project(tmp_path, toml, settings='fallback_line = "Zzz."')) as engine:
            pieces = []
            turn = await engine.send("Hello.", player="Ann", on_speech=pieces.append)
    assert ("".join(pieces).removesuffix(" And"), turn.reply.text) == (heard, kept)
