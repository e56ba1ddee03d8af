import asyncio

import pytest

from greenroom import Completion, ModelError
from greenroom.testing import ScriptedModel

from support.gates import PATIENCE, numbered
from support.projects import query, says

DEEP = 'mind = "deep"'
THOUGHT = {"emotion": "wary", "reason": "A stranger.", "inner_thought": "She hides a knife.", "categories": ["tolls"]}
THEORY = {"what": "A free crossing.", "why": "Her purse is empty."}
TREE = query("Is it night?", no=says("The sun is high."))


def verdict(choice, **more):
    return {"choice": choice, "reason": "Too soft.", **more}


def deep_model(**stages):
    return ScriptedModel(numbered("Draft"), stages={"thought": THOUGHT, "theory": THEORY, **stages})


async def test_thought_theory_and_scenario_run_side_by_side_and_reach_the_draft(open_engine):
    all_three = asyncio.Barrier(3)

    async def meet(result):
        await asyncio.wait_for(all_three.wait(), PATIENCE)
        return result

    model = deep_model(thought=lambda request: meet(THOUGHT), theory=lambda request: meet(THEORY))
    model.answers = lambda transcript, question: meet(False)
    engine, stages = await open_engine(model, settings=DEEP, tree=TREE), []
    turn = await engine.send("Take me over.", player="Ann", on_stage=stages.append)

    assert (turn.reply.text, turn.to_json()["emotion"], turn.warnings) == ("Draft 1.", "wary", [])
    for words in ("wary", "hides a knife", "A free crossing.", "purse is empty", "The sun is high."):
        assert words in model.prompts("reply")[0]
        assert words in model.prompts("reflect")[0]
    assert "Draft 1." in model.prompts("reflect")[0]
    assert len({request.messages[0] for request in model.requests}) == 1
    assert {stage.name for stage in stages} == {"scenario", "thought", "theory", "recall", "draft", "reflect"}
    assert next(stage.output for stage in stages if stage.name == "thought") == THOUGHT
    assert [call["role"] for call in (await engine.trace(turn.reply.id))["calls"]][-2:] == ["reply", "reflect"]


@pytest.mark.parametrize(("choices", "sent"), [(["change", "respond"], "Draft 2."), (["change"], "Draft 3.")])
async def test_a_draft_is_rewritten_with_feedback_at_most_twice_and_only_the_last_is_heard(open_engine, choices, sent):
    model, heard = deep_model(reflect=[verdict(choice, feedback="Be curt.") for choice in choices]), []
    engine = await open_engine(model, settings=DEEP)
    turn = await engine.send("Hello.", player="Ann", on_speech=heard.append)
    assert (turn.reply.text, heard) == (sent, [sent])
    assert all(words in model.prompts()[1] for words in ("Draft 1.", "Be curt."))
    await engine.send("Hello.", player="Bob")
    assert not any(words in model.prompts("thought")[-1] for words in ("Draft 1.", "Be curt.", "hides a knife"))


async def test_silence_is_a_null_reply_whose_reason_is_remembered_until_it_is_swiped(open_engine):
    silent = {"choice": "nothing", "reason": "Flatterers deserve nothing."}
    model = deep_model(reflect=[verdict("change"), silent, verdict("respond")])
    engine, heard = await open_engine(model, settings=DEEP), []
    turn = await engine.send("You row so well.", player="Ann", id="m1", on_speech=heard.append)
    assert (turn.reply, heard, len(await engine.messages())) == (None, [], 1)
    assert await engine.send("You row so well.", player="Ann", id="m1") == turn

    await engine.send("Hello?", player="Ann")
    assert "Flatterers deserve nothing." in model.prompts()[-1]
    assert "Draft 2." not in model.prompts()[-1]
    assert "Flatterers" in (await engine.recall("flatterers", k=1))[0].text

    await engine.rewind("m1")
    assert (await engine.regenerate()).reply
    await engine.send("Flatterers?", player="Ann")
    assert "deserve nothing" not in model.prompts()[-1]


@pytest.mark.parametrize("stage", ["thought", "theory", "reflect"])
@pytest.mark.parametrize(
    "failure", [ModelError("Down."), "I would rather not.", {"choice": "maybe"}, Completion("<think>", "length")]
)
async def test_a_failed_stage_is_skipped_with_a_warning(open_engine, stage, failure):
    engine = await open_engine(deep_model(**{stage: failure}), settings=DEEP)
    turn = await engine.send("Hello.", player="Ann")
    assert turn.reply.text == "Draft 1."
    assert [warning.split(".")[0] for warning in turn.warnings] == [f"The {stage} stage was skipped"]


@pytest.mark.parametrize(
    "written",
    [
        'Sure!\n```json\n{"Emotion": "wary", "Inner Thought": "Hm: a knife.", "categories": "tolls, knives"}\n```',
        "<think>{plan}</think>{'emotion': 'wary', 'inner_thought': 'Hm: a knife.', 'categories': ['tolls', 'knives',",
        "**Emotion:** wary\n**Inner Thought:** Hm: a knife.\nCategories:\n- tolls\n- knives",
    ],
)
async def test_a_stage_is_read_tolerantly(open_engine, written):
    engine, stages = await open_engine(deep_model(thought=written), settings=DEEP), {}
    await engine.send("Hello.", player="Ann", on_stage=lambda stage: stages.update({stage.name: stage.output}))
    assert stages["thought"] == {
        "emotion": "wary",
        "reason": "",
        "inner_thought": "Hm: a knife.",
        "categories": ["tolls", "knives"],
    }


async def test_each_stage_has_its_own_prompt_file_and_sends_its_schema(open_engine):
    model = deep_model()
    engine = await open_engine(model, settings=DEEP, files={"prompts/theory.md": "Read {{user}} like a book."})
    await engine.send("Hello.", player="Ann")
    assert "Read Ann like a book." in model.prompts("theory")[0]
    assert model.sent("reflect")[0].schema["properties"]["choice"]["enum"] == ["respond", "change", "nothing"]


async def test_the_thoughts_categories_bring_back_what_shares_no_word_with_the_message(open_engine):
    def thought(request):
        about_money = any(word in request.messages[-1].text.split("Ann: ")[-1] for word in ("purse", "afford"))
        return {**THOUGHT, "categories": ["Poverty" if about_money else "weather"]}

    model = deep_model(thought=thought)
    engine = await open_engine(model, "[recall]\ntokens = 25", settings=DEEP)
    for text in ("Rain again.", "My purse is empty.", "Such wind.", "Cold today."):
        await engine.send(text, player="Ann", conversation=text)
    await engine.drain()
    await engine.send("Cannot afford it.", player="Ann")
    assert "My purse is empty." not in model.prompts("thought")[-1]
    assert "My purse is empty." in model.prompts()[-1]


@pytest.mark.parametrize("where", ["default", "inn"])
@pytest.mark.parametrize("how", ["delete", "forget"])
async def test_the_reason_for_a_silence_goes_with_what_it_may_quote(open_engine, where, how):
    model = deep_model(reflect=[{"choice": "nothing", "reason": "The password oakleaf is secret."}, verdict("respond")])
    engine = await open_engine(model, settings=DEEP)
    secret = await engine.send("The password is oakleaf.", player="Ann", conversation=where, reply=False)
    assert (await engine.send("What is the password?", player="Bob")).reply is None
    await (engine.memory.forget("Ann") if how == "forget" else engine.delete(secret.message.id, conversation=where))
    model.requests.clear()
    await engine.send("The password, please.", player="Bob")
    assert "oakleaf" not in str(model.requests)


@pytest.mark.parametrize(
    ("choice", "speaks"), [("nothing to change", True), ("**Nothing.**", False), ("Respond - fine", True)]
)
async def test_only_the_bare_word_is_a_choice(open_engine, choice, speaks):
    engine = await open_engine(deep_model(reflect=verdict(choice)), settings=DEEP)
    assert bool((await engine.send("Hello.", player="Ann")).reply) == speaks


async def test_a_thought_may_be_said_aloud_but_its_note_is_never_read_out(open_engine):
    sentence = "The ferry does not run in this fog."
    model = deep_model(thought={**THOUGHT, "reason": f"It is foggy. {sentence}"})
    model.replies = f"You think, and do not say: She hides a knife.\n{sentence} Go home."
    engine = await open_engine(model, settings=DEEP)
    assert (await engine.send("Hello.", player="Ann")).reply.text == f"{sentence} Go home."


async def test_a_model_that_always_thinks_is_given_room_for_it(open_engine):
    def after_thinking(output):
        return lambda request: output if request.max_tokens > 600 else Completion("<think>Let me see", "length")

    model = deep_model(thought=after_thinking(THOUGHT))
    engine = await open_engine(model, settings=DEEP)
    assert [(await engine.send("Hello.", player="Ann")).emotion for _ in range(2)] == [None, "wary"]


@pytest.mark.parametrize("direction", [[], ["Warn of the fog."]])
async def test_silence_is_not_on_offer_where_the_author_directs_the_turn(open_engine, direction):
    model = ScriptedModel()
    engine = await open_engine(model, tree={"type": "add_scenarios", "data": direction}, settings='mind = "deep"')
    await engine.send("Hello.", player="Ann")
    assert ("nothing" in model.sent("reflect")[0].schema["properties"]["choice"]["enum"]) != bool(direction)
