import pytest

from greenroom import ConflictError
from greenroom.testing import ScriptedModel

from support.projects import each, query, says

TREE = each(
    {"type": "increment_state", "data": {"runs": 1}},
    query("Did {{user}} pay?", yes=says("Cast off.")),
    query("Is {{user}} armed?", no=says("Relax.")),
)


async def test_notes_run_the_scenario_once_for_a_message_and_write_no_reply(open_engine):
    model = ScriptedModel(answers={"Did Ann pay?": True})
    engine = await open_engine(model, "[scenario]\ndepth = 2\n", tree=TREE)
    assert (await engine.notes(player="Ann")).text == ""
    await engine.memory.add("Ann owes a silver coin.")
    await engine.relationships.set(0.7, player="Ann")
    await engine.hear("Here is the silver coin.", player="Ann", id="m1")

    notes, again = await engine.notes(player="Ann"), await engine.notes(player="Ann", sentiment=False, memory=False)
    assert (notes.message, notes.depth, notes.scenario.state) == ("m1", 2, {"runs": 1})
    for expected in ("Cast off.\nRelax.", "You like Ann.", "Ann owes a silver coin."):
        assert expected in notes.text
    assert notes.memories == ["Ann owes a silver coin."]
    assert (again.text, again.scenario, again.why["reused"]) == (notes.block.strip(), notes.scenario, True)
    assert (len(model.asked), model.sent()) == (2, [])

    await engine.scenarios.edit({"runs": 10}, player="Ann")
    assert (await engine.notes(player="Ann")).scenario.state == {"runs": 11}
    await engine.rewind(None)
    assert (await engine.scenarios.state(player="Ann")).state == {}


async def test_the_clients_model_can_answer_the_questions(open_engine):
    model = ScriptedModel()
    engine = await open_engine(model, tree=TREE)
    await engine.hear("Here is my coin.", player="Ann", private=True)

    answers, said = {}, iter(["<think>No wait.</think> Yes, she did.", False])
    while (notes := await engine.notes(player="Ann", judge="client", answers=answers)).questions:
        (question,) = notes.questions
        assert "Here is my coin." in question.prompt
        assert question.text in question.prompt
        assert (await engine.scenarios.state(player="Ann")).state == {}
        answers[question.text] = next(said)
    assert (notes.scenario.scenarios, notes.scenario.state, model.asked) == (["Cast off.", "Relax."], {"runs": 1}, [])
    assert (await engine.notes(player="Ann", judge="client")).scenario == notes.scenario

    with pytest.raises(ConflictError, match="another player's private conversation"):
        await engine.notes(player="Bob")
