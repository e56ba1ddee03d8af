"""Lore and knowledge, as they reach the prompt."""

import json

import pytest

from greenroom.testing import ScriptedModel


def book(*entries):
    return {"lore/world.json": json.dumps({"entries": dict(enumerate(entries))})}


@pytest.mark.parametrize(
    ("key", "text", "on"),
    [("AI", "Maine", False), ("AI", "the AI woke", True), ("龙", "我看见龙了", True), ("#hello", "say #hello", True)],
)
async def test_a_key_brings_its_entry(open_engine, key, text, on):
    model = ScriptedModel()
    engine = await open_engine(model, files=book({"key": [key], "content": "{{char}} knows the tale."}))
    await engine.send(text, player="Bo")
    assert ("Odile knows the tale." in model.prompts()[0]) == on


async def test_lore_follows_the_storys_phase_and_the_trace_says_why(open_engine):
    entries = [
        {"comment": phase, "content": f"Lore of {phase}.", "extensions": {"greenroom": {"state": {"phase": phase}}}}
        for phase in "AB"
    ]
    model = ScriptedModel(answers=lambda transcript, question: transcript[-1].text == f"Enter {question}")
    tree = {
        "type": "selector",
        "nodes": [{"type": "query", "data": phase, "yes": {"set_state": {"phase": phase}}} for phase in "AB"],
    }
    engine = await open_engine(model, tree=tree, files=book(*entries))
    for text in ("Hello", "Enter A", *["Talk"] * 30, "Enter B"):
        turn = await engine.send(text, player="Bo")
    on = ["".join(phase for phase in "AB" if f"Lore of {phase}." in prompt) for prompt in model.prompts()]
    assert on == ["", *["A"] * 31, "B"]
    account = {each["entry"]: each for each in (await engine.trace(turn.reply.id))["lore"]}
    assert (account["A"]["on"], account["B"]["on"], "phase" in account["B"]["why"]) == (False, True, True)


async def test_a_cards_constant_lore_is_stable_and_its_sticky_lore_rewinds(open_engine):
    entries = [
        {"keys": [], "constant": True, "content": "The river is wide.", "position": "before_char"},
        {"keys": ["eel"], "content": "Eels are sacred.", "extensions": {"sticky": 6, "scan_depth": 1}},
    ]
    card = json.dumps({"name": "Vi", "description": "Vi rows.", "character_book": {"entries": entries}})
    model = ScriptedModel()
    engine = await open_engine(model, characters=(), files={"characters/vi.json": card})
    turns = [await engine.send(text, player="Bo") for text in ("Hello", "An eel!", "Hm", "Hm", "Hm")]
    await engine.rewind(turns[1].reply.id)
    await engine.edit(turns[1].reply.id, "A mended reply.")
    await engine.send("Hm", player="Bo")
    await engine.rewind(turns[0].reply.id)
    await engine.send("Hm", player="Bo")
    assert ["Eels are sacred." in prompt for prompt in model.prompts()] == [False, True, True, True, False, True, False]
    (system,) = {request.messages[0].text for request in model.sent()}
    assert system.index("The river is wide.") < system.index("Vi rows.")


async def test_knowledge_comes_with_its_source_and_only_to_those_who_may_know_it(open_engine):
    model = ScriptedModel()
    files = {
        "knowledge/secrets/tunnel.md": "# The tunnel\n\nThe smugglers' tunnel starts behind the mill.",
        "lore/broken.json": "{",
    }
    engine = await open_engine(
        model, '[knowledge.characters]\nsecrets = ["odile"]', characters=("odile", "dov"), files=files
    )
    for character in ("odile", "dov"):
        turn = await engine.send("Where is the smugglers' tunnel?", player="Bo", character=character)
    assert [("behind the mill" in prompt, "tunnel.md" in prompt) for prompt in model.prompts()] == [
        (True, True),
        (False, False),
    ]
    assert ["broken.json" in warning for warning in turn.warnings] == [True]
