import json

import pytest

from greenroom import ConflictError, InputError, NotFoundError
from greenroom.testing import ScriptedModel

from support.projects import directs

POOL = '[personalities]\nsalty = "Swears by the tide."\nroyal = {text = "Says we.", drawn = false}\n'


async def test_a_personality_is_drawn_once_from_the_pool_and_kept(open_engine):
    model = ScriptedModel()
    engine = await open_engine(model)
    drawn = [await engine.cast.put(f"bot-{number}", name=f"Bot {number}") for number in range(40)]
    assert len({member.personality for member in drawn}) > 4

    again = await open_engine(ScriptedModel(), '[personalities]\nsalty = "Swears by the tide."\n')
    assert [await again.cast.put(member.id, name=member.name) for member in drawn] == drawn
    assert len(await again.cast.all()) == 41

    turn = await engine.send("Morning, bot 17!", player="Ann", present=[member.id for member in drawn])
    assert turn.character == "bot-17"
    assert "You play Bot 17" in model.prompts()[0]
    assert engine.cast.personalities()[drawn[17].personality] in model.prompts()[0]


async def test_a_projects_pool_replaces_ours_and_any_name_or_text_can_be_set(open_engine):
    model = ScriptedModel()
    engine = await open_engine(model, POOL + "[notepad]\nevery = 1\n")
    assert {(await engine.cast.put(f"Bot{number}")).personality for number in range(12)} == {"salty"}

    for given, kept, worded in [("ROYAL", "royal", "Says we."), ("Hums at {{user}}.",) * 2 + ("Hums at Ann.",)]:
        assert (await engine.cast.put("Bot1", personality=given)).personality == kept
        await engine.send("Hi", player="Ann", character="Bot1")
        await engine.drain()
        assert worded in model.prompts()[-1]
        assert worded in model.prompts("notepad")[-1]


async def test_a_made_character_belongs_to_its_world_and_its_saves(open_engine):
    engine = await open_engine(ScriptedModel())
    await engine.saves.save("empty", world="a")
    await engine.cast.put("grik", name="Grik", world="a")
    await engine.saves.save("with", world="a")

    with pytest.raises(NotFoundError, match="no character 'grik'"):
        await engine.send("Hi", player="Ann", character="grik", world="b")
    await engine.saves.load("empty", world="a")
    assert [member.id for member in await engine.cast.all(world="a")] == ["odile"]
    await engine.saves.load("with", world="a")
    assert (await engine.cast.get("grik", world="a")).made
    await engine.cast.delete("grik", world="a")
    with pytest.raises(NotFoundError):
        await engine.cast.delete("grik", world="a")
    with pytest.raises(ConflictError, match="has a file in the project"):
        await engine.cast.put("Odile")


async def test_a_card_brings_its_tree_and_a_bad_one_leaves_the_last(open_engine, tmp_path):
    engine = await open_engine(ScriptedModel(), files={"scenarios/secret.json": json.dumps(directs("Secret."))})

    def card(tree):
        return {"spec": "chara_card_v2", "data": {"name": "Vex", "extensions": {"greenroom": {"scenario": tree}}}}

    assert (await engine.cast.put("vex", card=card(directs("Stall {{user}}.")))).name == "Vex"
    for bad in ({"type": "selectr", "nodes": []}, {"type": "subtree", "data": "scenarios/secret.json"}):
        with pytest.raises(InputError):
            await engine.cast.put("vex", card=card(bad))
    assert (await engine.send("Hi", player="Ann", character="vex")).scenario.scenarios == ["Stall Ann."]


async def test_a_cards_personality_replaces_a_drawn_one_and_a_slip_in_an_id_gets_a_hint(open_engine):
    model = ScriptedModel()
    engine = await open_engine(model)
    await engine.cast.put("gull")
    await engine.cast.put("gull", card={"name": "Gull", "description": "A pilot.", "personality": "Hums."})

    await engine.send("Hello.", player="Ann", character="gull")
    assert "Hums." in model.prompts()[0]
    with pytest.raises(NotFoundError, match=r"'gul' in the project, or made in the world 'default'\. .*gull"):
        await engine.send("Hello.", player="Ann", present=["odile", "gul"])


async def test_a_file_in_another_letter_case_keeps_a_made_characters_memories(open_engine, tmp_path):
    model = ScriptedModel()
    engine = await open_engine(model)
    await engine.cast.put("Brakka")
    await engine.send("The key is oak.", player="Ann", character="Brakka")
    (tmp_path / "project/characters/brakka.yaml").write_text("name: Brakka\ndescription: A smith.\n", encoding="utf-8")

    assert (await engine.send("Well?", player="Ann", present=["Brakka"])).character == "Brakka"
    assert "A smith." in model.prompts()[-1]
    assert "The key is oak." in model.prompts()[-1]
    assert [(each.id, each.made) for each in await engine.cast.all()] == [("Brakka", False), ("odile", False)]
