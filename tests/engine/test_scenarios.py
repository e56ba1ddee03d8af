"""How a tree runs within a conversation: when, on whose state, and from which file."""

import asyncio
import json

import pytest

from greenroom import Answer, InputError, ModelError
from greenroom.testing import ScriptedModel

from support.gates import Gate
from support.projects import each, query, says

COUNT = {"type": "increment_state", "data": {"runs": 1}}
TICK = each(COUNT, {"type": "add_scenarios", "data": ["Run {{state::runs}}"]})


def saying(line):
    return json.dumps({"type": "add_scenarios", "data": [line]})


async def lines(engine, **where):
    return (await engine.send("Go.", **{"player": "Ann", **where})).scenario.scenarios


async def test_frequency_counts_turns_and_not_swipes(open_engine):
    engine = await open_engine(ScriptedModel(), tree=TICK, settings="frequency = 3")
    seen = []
    for _ in range(7):
        seen.append(await lines(engine))
        assert (await engine.regenerate()).scenario.scenarios == seen[-1]
    assert seen == [["Run 1"], [], [], ["Run 2"], [], [], ["Run 3"]]
    assert (await engine.scenarios.state(player="Ann")).next_run == 3
    await engine.scenarios.edit(next_run=1, player="Ann")
    await engine.regenerate()
    assert [await lines(engine), await lines(engine)] == [["Run 4"], []]


async def test_an_empty_block_is_reused_too(open_engine):
    model = ScriptedModel()
    engine = await open_engine(model, tree=query("Is it night?"))
    await lines(engine)
    await engine.regenerate()
    assert model.asked == ["Is it night?"]


async def test_the_judge_reads_the_last_messages_by_query_length(open_engine):
    read = []
    model = ScriptedModel("Aye.", answers=lambda transcript, question: read.append(transcript))
    engine = await open_engine(model, "[scenario]\nquery_length = 3", tree=query("Is it night?"))
    for text in ("One.", "Two.", "Three."):
        await engine.send(text, player="Ann")
    assert [(line.speaker, line.text) for line in read[-1]] == [("Ann", "Two."), ("Odile", "Aye."), ("Ann", "Three.")]


@pytest.mark.parametrize(
    ("sharing", "expected"),
    [("player", [1, 1, 1, 2, 1, 3]), ("shared", [1, 2, 1, 1, 1, 3]), ("world", [1, 1, 2, 3, 1, 4])],
)
async def test_who_shares_a_state(open_engine, sharing, expected):
    engine = await open_engine(
        ScriptedModel(), f'[scenario]\nstate = "{sharing}"', tree=TICK, characters=("odile", "dov")
    )
    visits = [{}, {"player": "Bob"}, {"character": "dov"}, {"conversation": "inn"}, {"world": "other"}, {}]
    assert [await lines(engine, **{"character": "odile", **visit}) for visit in visits] == [
        [f"Run {n}"] for n in expected
    ]


async def test_two_characters_who_advance_a_quest_at_once_lose_nothing(open_engine):
    gate = Gate()
    model = ScriptedModel(lambda request: gate.then("Slow.") if "Odile" in request.messages[0].text else "Quick.")
    tree = each(*(query(f"Is {{{{char}}}} {name}?", yes={"set_state": {name: True}}) for name in ("Odile", "Dov")))
    model.answers = {"Is Odile Odile?": True, "Is Dov Dov?": True}
    engine = await open_engine(model, '[scenario]\nstate = "world"', tree=tree, characters=("odile", "dov"))
    slow = asyncio.create_task(lines(engine, character="odile", conversation="dock"))
    await gate.reached()
    await lines(engine, character="dov", conversation="inn")
    gate.open()
    await slow
    assert (await engine.scenarios.state(player="Ann", character="dov", conversation="new")).state == {
        "Odile": True,
        "Dov": True,
    }


async def test_state_is_edited_and_cleared(open_engine):
    engine = await open_engine(ScriptedModel(), tree=TICK)
    await engine.scenarios.edit({"runs": 10, "spare": None}, player="Ann")
    assert await lines(engine) == ["Run 11"]
    assert (await engine.scenarios.edit(remove=["spare"], player="Ann")).state == {"runs": 11}
    await engine.scenarios.edit(clear=True, player="Ann")
    assert await lines(engine) == ["Run 1"]


async def test_sentiment_and_facts_reach_the_tree_and_a_swipe_keeps_the_facts(open_engine):
    liked = {"type": "check_sentiment", "data": {"at_least": 0.8}, "yes": says("Liked.")}
    hurt = {"type": "check_fact", "data": {"fact": "hp", "below": 5}, "yes": says("Hurt: {{fact::hp}}.")}
    model = ScriptedModel()
    engine = await open_engine(model, tree=each(liked, hurt))
    assert await lines(engine, facts={"hp": 9}) == []
    await engine.relationships.set(0.8, player="Ann")
    assert await lines(engine, facts={"hp": 3}) == ["Liked.", "Hurt: 3."]
    await engine.regenerate()
    assert "- hp: 3" in model.prompts()[-1]


@pytest.mark.parametrize(
    ("answer", "scenarios", "state"),
    [
        (Answer(True, 0.95), ["Yes."], {"key": "YES"}),
        (Answer(True, 0.7), ["Yes."], {}),
        (None, [], {}),
        (ModelError("The judge is down."), [], {}),
    ],
)
async def test_only_a_sure_answer_is_kept_and_the_reply_always_comes(open_engine, answer, scenarios, state):
    tree = query("Key?", name="key", cacheYes=True, cacheNo=True, yes=says("Yes."), no=says("No."))
    engine = await open_engine(ScriptedModel("Aye.", answers={"Key?": answer}), tree=tree)
    turn = await engine.send("Go.", player="Ann")
    assert (turn.reply.text, turn.scenario.scenarios, turn.scenario.state) == ("Aye.", scenarios, state)
    assert any("judge is down" in warning for warning in turn.warnings) == isinstance(answer, ModelError)


async def test_edited_files_are_picked_up_and_a_broken_edit_keeps_the_last_good_one(open_engine, tmp_path):
    model = ScriptedModel()
    engine = await open_engine(
        model, tree={"type": "subtree", "data": "part.json"}, files={"scenarios/part.json": saying("Old.")}
    )
    part, card = tmp_path / "project/scenarios/part.json", tmp_path / "project/characters/odile.yaml"
    assert await lines(engine) == ["Old."]
    part.write_text(saying("Much newer."))
    card.write_text("name: Odile\ndescription: She keeps geese.")
    assert (await engine.regenerate()).scenario.scenarios == ["Much newer."]

    part.write_text('{"type": "sequence",\n "nodes": [}')
    card.write_text("name: [")
    turn = await engine.send("Go.", player="Ann")
    assert turn.scenario.scenarios == ["Much newer."]
    assert "keeps geese" in model.prompts()[-1]
    assert ["odile.yaml" in turn.warnings[0], "part.json:2" in turn.warnings[1]] == [True, True]

    part.write_text(saying("Mended."))
    assert await lines(engine) == ["Mended."]


async def test_a_card_carries_a_tree_and_settings_which_the_project_overrides(open_engine):
    ours = {"scenario": json.loads(saying("From the card.")), "preamble": "Card's.", "scenarios_heading": "Card's:"}
    card = {"spec": "chara_card_v2", "data": {"name": "Vi", "extensions": {"greenroom": ours}}}
    files = {"characters/vi.json": json.dumps(card)}
    engine = await open_engine(ScriptedModel(), '[scenario]\npreamble = "Project\'s."', characters=(), files=files)
    assert (await engine.send("Go.", player="Ann")).scenario.block == "Project's.\nCard's:\nFrom the card.\n"


async def test_a_broken_tree_is_an_error_before_anything_is_stored(open_engine):
    engine = await open_engine(ScriptedModel(), tree={"type": "sequnce"})
    with pytest.raises(InputError, match=r"plot\.json:\d+.*sequence"):
        await lines(engine)
    assert await engine.messages() == []
