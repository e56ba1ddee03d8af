"""Renaming, duplicating, deleting and restoring files, over HTTP."""

import asyncio

import pytest

from greenroom.testing import ScriptedModel

from support.cards import png
from support.importing import invoke, png_card
from support.server import serving

TOML = """\
[characters.odile]  # the ferrywoman
scenario = "main.yaml"
groups = ["harbour"]

[groups.harbour]

[lore.characters]
secret = ["bram"]
"""
ENTRY = "entries: [{{keys: [river], content: {}}}]"
FILES = {
    "characters/bram.yaml": "name: Bram",
    "scenarios/main.yaml": "type: sequence\nnodes:\n  # The weather\n  - {type: subtree, data: parts/rain.yaml}\n",
    "scenarios/parts/rain.yaml": "type: add_scenarios\ndata: [It is raining.]\n",
    "rehearsals/wet.yaml": "scenario: ../scenarios/main.yaml # mine\nturns: [{expect: {scenarios: It is raining.}}]",
    "rehearsals/many.jsonl": '{"scenario": "../scenarios/main.yaml", "turns": [{}]}\n' * 2,
    "lore/secret.yaml": ENTRY.format("Gold lies in it."),
    "lore/open.yaml": ENTRY.format("It is cold."),
}


@pytest.fixture
async def studio(open_engine):
    model = ScriptedModel()
    engine = await open_engine(model, files=FILES)
    (engine.folder / "greenroom.toml").write_text(TOML, encoding="utf-8")
    await engine.reload()
    async with serving(engine) as client:
        client.base_url, client.engine, client.root = f"{client.url}/v1/authoring/", engine, engine.folder

        async def prompt(character, text="The river?"):
            await engine.send(text, player="Ann", character=character, conversation=character)
            return model.prompts()[-1]

        client.prompt = prompt
        yield client


async def move(studio, operation, path, name=""):
    answer = await studio.post(f"files/{operation}", json={"path": path, "name": name})
    return answer.json().get("path") or answer.json()["error"]["message"]


def text_of(studio, name):
    return (studio.root / name).read_text(encoding="utf-8")


async def test_a_renamed_tree_is_still_played_included_and_rehearsed(studio):
    assert await move(studio, "rename", "scenarios/parts/rain.yaml", "वर्षा") == "scenarios/parts/वर्षा.yaml"
    assert await move(studio, "rename", "scenarios/main.yaml", "Main: two") != "scenarios/Main: two.yaml"
    assert await move(studio, "rename", "scenarios/main.yaml", "ferry") == "scenarios/ferry.yaml"
    assert "It is raining." in await studio.prompt("odile")
    assert "# The weather" in text_of(studio, "scenarios/ferry.yaml")
    assert "ferry.yaml  # mine" in text_of(studio, "rehearsals/wet.yaml")
    assert "# the ferrywoman" in text_of(studio, "greenroom.toml")
    played = (await studio.post("rehearsals/run")).json()["rehearsals"]
    assert [each["failures"] for each in played] == [[]] * 3
    assert (await studio.get("versions", params={"path": "scenarios/ferry.yaml"})).json()["items"]


async def test_a_tree_outside_the_usual_folders_moves_too_and_its_neighbours_stay_closed(studio):
    (studio.root / "plot.yaml").write_text("type: subtree\ndata: scenarios/parts/rain.yaml\n")
    (studio.root / "keys.yaml").write_text("key: hunter2")
    (studio.root / "greenroom.toml").write_text(TOML.replace("main.yaml", "plot.yaml"))
    await studio.engine.reload()
    assert "There is a file keys.yaml" in await move(studio, "rename", "plot.yaml", "keys")
    assert "already means scenarios/main.yaml" in await move(studio, "duplicate", "plot.yaml", "main")
    assert await move(studio, "rename", "plot.yaml", "story") == "story.yaml"
    assert await move(studio, "duplicate", "story.yaml", "copy") == "copy.yaml"
    await move(studio, "rename", "scenarios/parts/rain.yaml", "wet")
    assert "wet.yaml" in text_of(studio, "copy.yaml") and "It is raining." in await studio.prompt("odile")

    await move(studio, "delete", "story.yaml")
    assert "raining" not in await studio.prompt("odile")
    assert (await studio.get("project")).json()["deleted"] == ["story.yaml"]
    await move(studio, "restore", "story.yaml")
    assert "It is raining." in await studio.prompt("odile")
    opened = [await studio.get("file", params={"path": name}) for name in ("copy.yaml", "keys.yaml", "plot.yaml")]
    assert [each.status_code for each in opened] == [200, 422, 422]

    await move(studio, "delete", "story.yaml")
    await move(studio, "rename", "scenarios/main.yaml", "story")
    assert "already means scenarios/story.yaml" in await move(studio, "restore", "story.yaml")
    (studio.root / "story.yaml").write_text("key: hunter2")
    assert (await studio.get("file", params={"path": "story.yaml"})).status_code == 422


async def test_a_renamed_character_keeps_its_memories_and_its_copy_has_only_its_settings(studio):
    await studio.prompt("odile", "My name is Marzipan.")
    await move(studio, "rename", "characters/odile.yaml", "ferrywoman")
    assert "Marzipan" in await studio.prompt("odile")
    refused = await studio.put("file", json={"path": "characters/odile.yaml", "text": "name: O", "base": None})
    assert "is the character 'odile'" in refused.json()["error"]["message"]
    await move(studio, "duplicate", "characters/ferrywoman.yaml", "twin")
    prompt = await studio.prompt("twin")
    assert ("It is raining." in prompt, "Marzipan" in prompt) == (True, False)
    await move(studio, "rename", "characters/ferrywoman.yaml", "odile")
    assert "file" not in text_of(studio, "greenroom.toml")
    assert "Marzipan" in await studio.prompt("odile")


async def test_a_secret_stays_secret_however_its_file_is_moved_and_binds_no_other(studio):
    async def knowers():
        prompts = {id: await studio.prompt(id) for id in ("odile", "bram")}
        assert all("It is cold." in prompt for prompt in prompts.values())
        return [id for id, prompt in prompts.items() if "Gold" in prompt]

    await move(studio, "rename", "lore/secret.yaml", "gold")
    assert await knowers() == ["bram"]
    await move(studio, "duplicate", "lore/gold.yaml", "copy")
    await move(studio, "delete", "lore/gold.yaml")
    assert await knowers() == ["bram"]
    await move(studio, "delete", "lore/copy.yaml")
    assert await knowers() == []
    assert (await studio.get("project")).json()["deleted"] == ["lore/copy.yaml", "lore/gold.yaml"]
    await move(studio, "restore", "lore/gold.yaml")
    assert await knowers() == ["bram"]


async def test_a_deleted_tree_or_character_stops_playing_and_comes_back_with_its_settings(studio):
    await studio.prompt("odile")
    assert "scenarios/main.yaml includes this tree" in await move(studio, "delete", "scenarios/parts/rain.yaml")
    await move(studio, "delete", "scenarios/main.yaml")
    assert "raining" not in await studio.prompt("odile")
    await move(studio, "restore", "scenarios/main.yaml")
    await move(studio, "delete", "characters/odile.yaml")
    assert [each["id"] for each in (await studio.get("project")).json()["characters"]] == ["bram"]
    body = {"player": {"id": "Ann"}, "character": "odile", "text": "Hello?"}
    assert (await studio.post("../worlds/default/conversations/c/messages", json=body)).status_code == 404
    await move(studio, "restore", "characters/odile.yaml")
    assert "It is raining." in await studio.prompt("odile")
    assert (await studio.engine.groups.get("harbour")).members == ["odile"]


@pytest.mark.parametrize("name", ["open", "OPEN", "../open", "", ".hidden", "a/b"])
async def test_a_name_that_is_taken_or_is_no_name_changes_nothing(studio, name):
    for operation in ("rename", "duplicate"):
        answer = await studio.post(f"files/{operation}", json={"path": "lore/secret.yaml", "name": name})
        assert answer.is_client_error
    assert sorted(each.name for each in (studio.root / "lore").iterdir()) == ["open.yaml", "secret.yaml"]
    assert text_of(studio, "greenroom.toml") == TOML


async def test_one_character_may_not_hide_another_but_may_have_a_portrait(studio):
    (studio.root / "characters" / "wren.png").write_bytes(png_card("Wren"))
    new = {"path": "characters/Wren.yaml", "text": "name: Wren", "base": None}
    assert "would hide the other" in (await studio.put("file", json=new)).json()["error"]["message"]
    (studio.root / "characters" / "wren.yaml").write_text("name: Wren", encoding="utf-8")
    (studio.root / "characters" / "bram.png").write_bytes(png())
    said = (await asyncio.to_thread(invoke, "check", "--project", studio.root)).output
    assert ("wren.png: this card is not played" in " ".join(said.split()), "bram.png" in said) == (True, False)


@pytest.mark.parametrize(
    "text",
    [
        '[characters.odile]  # mine\nmind = "deep"\n[actions.a]\n[characters.odile.models]\n[groups.g]\n[actions.b]\n',
        'characters.odile.mind = "deep"  # mine\ncharacters.odile.depth = 1\n[actions]\na.description = "x"\n',
        'characters = { odile = { mind = "deep" } }  # mine\nactions = { a = {} }\n',
    ],
    ids=["apart", "dotted", "inline"],
)
async def test_settings_are_changed_however_they_are_laid_out(studio, text):
    (studio.root / "greenroom.toml").write_text(text, encoding="utf-8")
    await studio.put("characters/bram/scenario", json={"scenario": "scenarios/main.yaml"})
    for name in ("a", "give"):
        body = {"name": name, "table": {"description": "Gives.", "state": {"paid": True}}, "characters": ["bram"]}
        assert (await studio.put("declared/actions", json=body)).is_success
    await move(studio, "rename", "characters/bram.yaml", "lad")
    settings = studio.engine.project.settings
    bram = settings.characters["bram"]
    assert (bram.scenario, bram.file, bram.actions) == ("scenarios/main.yaml", "lad.yaml", ("doEmote", "a", "give"))
    assert [settings.actions[name].state for name in ("a", "give")] == [{"paid": True}] * 2
    assert (settings.characters["odile"].mind, "# mine" in text_of(studio, "greenroom.toml")) == ("deep", True)


@pytest.mark.parametrize("operation", ["delete", "rename"])
async def test_a_secret_that_is_saved_again_under_its_old_name_is_still_secret(studio, operation):
    await move(studio, operation, "lore/secret.yaml", "hush")
    await studio.put("file", json={"path": "lore/secret.yaml", "text": ENTRY.format("Silver too."), "base": None})
    assert ["Silver" in await studio.prompt(id) for id in ("odile", "bram")] == [False, True]


async def test_a_folders_limit_does_not_go_with_its_last_file(studio):
    (studio.root / "lore" / "secret").mkdir()
    (studio.root / "lore" / "secret.yaml").rename(studio.root / "lore" / "secret" / "a.yaml")
    assert await move(studio, "rename", "lore/secret/a.yaml", "b") == "lore/secret/b.yaml"
    assert "the last file that 'secret'" in await move(studio, "delete", "lore/secret/b.yaml")
    assert text_of(studio, "greenroom.toml") == TOML


async def test_a_character_comes_back_to_a_project_that_has_moved_on(studio):
    await studio.put("declared/actions", json={"name": "give", "table": {}, "characters": ["odile"]})
    await move(studio, "rename", "characters/odile.yaml", "keeper")
    await move(studio, "delete", "characters/keeper.yaml")
    await studio.put("declared/actions", json={"name": "give"})
    await move(studio, "rename", "scenarios/main.yaml", "ferry")
    await studio.put("file", json={"path": "characters/odile.yaml", "text": "name: Another", "base": None})
    assert "there is another of that id" in await move(studio, "restore", "characters/keeper.yaml")
    await move(studio, "delete", "characters/odile.yaml")
    assert await move(studio, "restore", "characters/keeper.yaml") == "characters/keeper.yaml"
    assert "It is raining." in await studio.prompt("odile")
