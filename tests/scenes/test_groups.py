"""Groups, their standing toward a player, and knowledge with conditions."""

import json

import pytest

from greenroom import Group, GroupStanding, InputError, NotFoundError
from greenroom.testing import ScriptedModel

from support.commands import greenroom
from support.projects import each, query, says, write_project
from support.server import serving

GUARDS = """
[groups.watch]
[characters.hobb]
groups = ["watch"]
[characters.bram]
groups = ["watch"]
"""
CARDS = {f"characters/{id}.yaml": f"name: {id.title()}\ndescription: A guard.\n" for id in ("hobb", "bram")}


@pytest.fixture
def model():
    return ScriptedModel(ratings={"fool": "NEGATIVE"}, answers=lambda lines, _: "light" in lines[-1].text)


@pytest.fixture
def open_watch(open_engine, model):
    return lambda toml="", files=(), **more: open_engine(model, toml + GUARDS, files=CARDS | dict(files), **more)


async def prompt_for(engine, model, text, character="odile", **more):
    turn = await engine.send(text, player="Tom", character=character, **more)
    assert turn.warnings == []
    return model.prompts()[-1]


async def test_a_game_changes_groups_in_one_world_and_a_load_takes_that_back(open_watch):
    engine = await open_watch()
    await engine.cast.put("gull")
    await engine.saves.save("before")
    changed = await engine.groups.put("Watch", gossip=0.5, add=["gull", "Odile"], remove="bram")
    assert changed == Group("watch", 0.5, ["gull", "hobb", "odile"])
    assert await engine.groups.put("thieves", add=["bram"]) == Group("thieves", 0, ["bram"])
    as_written = [Group("watch", 0, ["bram", "hobb"])]
    assert await engine.groups.all(world="other") == as_written
    await engine.groups.delete("thieves")
    assert await engine.groups.all() == [changed]
    await engine.saves.load("before")
    assert await engine.groups.all() == as_written
    with pytest.raises(NotFoundError, match="Did you mean 'watch'"):
        await engine.groups.standing("wacth", player="Tom")
    with pytest.raises(InputError, match="gossip is a value from 0 to 1"):
        await engine.groups.put("watch", gossip=50)
    with pytest.raises(NotFoundError, match="no character 'nobody'"):
        await engine.groups.put("watch", add=["nobody"])


async def test_a_member_who_has_never_met_a_player_starts_from_the_standing(open_watch):
    engine = await open_watch()

    async def values():
        own = [await engine.relationships.get(player="Tom", character=id) for id in ("hobb", "bram", "odile")]
        return [await engine.groups.standing("watch", player="Tom"), *own]

    await engine.scenes.event("saved the tower", who="Tom", present=["hobb"], sentiment=0.4, remark=False)
    assert await values() == [0.6, 0.9, 0.6, 0.5]
    turn = await engine.send("You fool.", player="Tom", character="bram", conversation="inn")
    await engine.drain()
    assert (turn.sentiment, await values()) == (0.6, [0.575, 0.9, 0.5, 0.5])
    # What he started from follows the deed.
    await engine.rewind(None)
    assert await values() == [0.475, 0.475, 0.4, 0.5]
    await engine.groups.set_standing("watch", 0.1, player="Tom")
    assert await values() == [0.1, 0.1, 0.4, 0.5]
    assert await engine.groups.standings() == [GroupStanding("watch", "Tom", 0.1)]
    assert {each.character for each in await engine.relationships.all()} == {"hobb", "bram"}
    await engine.memory.forget("Tom")
    assert await values() == [0.5] * 4


@pytest.mark.parametrize("how", [{"channel": "whisper"}, {"private": True}])
async def test_what_is_said_in_private_moves_no_standing(open_watch, how):
    engine = await open_watch()
    await engine.send("You fool.", player="Tom", character="hobb", **how)
    await engine.drain()
    assert [await engine.relationships.get(player="Tom", character=id) for id in ("hobb", "bram")] == [0.4, 0.5]


async def test_trees_actions_and_rehearsals_test_a_standing(open_watch, tmp_path):
    tree = each({"type": "check_standing", "data": {"group": "Watch", "at_least": 0.7}, "yes": says("A friend.")})
    toml = "[actions.salute]\nstanding = { watch = 0.7 }\n"
    engine = await open_watch(toml, tree=tree, settings='actions = ["salute"]')
    for value, trusted in ((0.6, False), (0.7, True)):
        await engine.groups.set_standing("watch", value, player="Tom")
        turn = await engine.send("Hello.", player="Tom", character="odile")
        withheld = (await engine.trace(turn.reply.id))["actions"]["withheld"]
        assert (bool(turn.scenario.scenarios), "salute" not in withheld) == (trusted, trusted)
    recorded = await engine.scenarios.record(player="Tom", character="odile")
    write_project(tmp_path / "copy", files={"played.json": json.dumps(recorded)})
    assert greenroom("rehearse", tmp_path / "copy/played.json", cwd=tmp_path / "project").returncode == 0


SECRET = "The smugglers land at Gull Cove."
ASK = "Where do the smugglers land?"
LIGHT = each(query("Is it lit?", yes={"set_state": {"lit": True}}, no={"set_state": {"lit": False}}))
CONDITIONS = {
    "groups": ({"groups": ["watch"]}, "groups: [watch]", 'groups = ["watch"]'),
    "state": ({"state": {"lit": True}}, "state: {lit: true}", "state = { lit = true }"),
    "sentiment": ({"min_sentiment": 0.7}, "min_sentiment: 0.7", "min_sentiment = 0.7"),
}


@pytest.mark.parametrize("kind", CONDITIONS)
@pytest.mark.parametrize("source", ["memory", "pinned", "front matter", "settings"])
async def test_knowledge_reaches_a_prompt_only_while_its_condition_holds(open_watch, model, source, kind):
    arguments, front_matter, table = CONDITIONS[kind]
    files = {"front matter": f"---\n{front_matter}\n---\n{SECRET}", "settings": SECRET}
    toml = f'[knowledge.conditions."coast.md"]\n{table}\n' if source == "settings" else ""
    engine = await open_watch(toml, {"knowledge/coast.md": files[source]} if source in files else {}, tree=LIGHT)
    if source not in files:
        character = None if kind == "groups" else "odile"
        await engine.memory.add(SECRET, character=character, pinned=source == "pinned", **arguments)
    for holds in (False, True, False):
        if kind == "groups":
            await engine.groups.put("watch", **{"add" if holds else "remove": ["odile"]})
        await engine.relationships.set(0.8 if holds else 0.5, player="Tom", character="odile")
        # The tree changes the state in this very turn.
        assert (SECRET in await prompt_for(engine, model, f"{ASK} {'I light it.' * holds}")) == holds
        recalled = await engine.recall(ASK, player="Tom", character="odile")
        assert any(each.text == SECRET for each in recalled) == (holds and source not in files)


@pytest.mark.parametrize(
    ("front_matter", "known"),
    [
        ("state: draft\ngroup: guides\nsentiment: positive", True),
        ("group: Watch", False),
        ("title: Cove: a secret\nstate: {lit: true}", False),
        ("state = {lit = true}", False),
        ("conditions:\n  state:\n    lit: true", False),
        ("when: {min_sentiment: 0.7}", False),
        ("characters: [odile]\nmeta:\n  groups: [watch]", False),
        ("max_sentiment: 0.9\nmeta:\n  characters: [hobb]", False),
    ],
)
async def test_a_garbled_condition_hides_its_file_and_other_front_matter_does_not(
    open_watch, model, front_matter, known
):
    engine = await open_watch(files={"knowledge/coast.md": f"---\n{front_matter}\n---\n{SECRET}"})
    await engine.send(ASK, player="Tom", character="odile")
    assert (SECRET in model.prompts()[-1]) == known


async def test_a_thought_is_not_kept_if_the_tree_has_closed_what_it_knew(open_watch, model):
    model.stages["thought"] = lambda request: {"inner_thought": f"Known: {SECRET in str(request.messages)}"}
    engine = await open_watch(tree=LIGHT, settings='mind = "deep"')
    await engine.memory.add(SECRET, character="odile", state={"lit": None})
    assert "Known: False" in await prompt_for(engine, model, ASK)


async def test_a_groups_memory_keeps_to_its_circle(open_watch, model):
    engine = await open_watch()
    await engine.memory.add(SECRET, groups="watch", circle="north")
    for character, circle in (("hobb", "north"), ("bram", "north"), ("odile", "north"), ("hobb", "south")):
        prompt = await prompt_for(engine, model, ASK, character, circle=circle, conversation=character + circle)
        assert (SECRET in prompt) == (character != "odile" and circle == "north")
    assert [len(await engine.memory.added(character=id)) for id in ("hobb", "odile")] == [1, 0]
    assert 'groups \\["watch"]' in await engine.memory.export()
    with pytest.raises(InputError, match="never be known"):
        await engine.memory.add(SECRET, character="hobb", min_sentiment=0.8, max_sentiment=0.2)


@pytest.mark.parametrize(
    ("toml", "document", "where", "cause"),
    [
        ('[characters.dov]\ngroups = ["wacth"]', "", "greenroom.toml:2", "Did you mean 'watch'"),
        ("[groups.town]\ngossip = 2", "", "greenroom.toml:2", "less than or equal to 1"),
        ("[actions.bow]\n\nstanding = { wach = 0.5 }", "", "greenroom.toml:3", "Did you mean 'watch'"),
        ('[knowledge.conditions."a.md"]\n\ngroups = ["wach"]', "", "greenroom.toml:3", "Did you mean 'watch'"),
        ('\nlanguage = "Germna"', "", "greenroom.toml:2", "Did you mean 'German'"),
        ('[calendar]\nstart = 2030-01-01\nformat = "{dya}"', "", "greenroom.toml:3", "no slot {dya}"),
        ("", "title: A\ngroups: [wach]", "a.md:3", "Did you mean 'watch'"),
        ("", "title: A\ngroup: wach", "a.md:3", "Did you mean 'watch'"),
        ("", "title: A\nGroups: [wach]", "a.md:3", "Did you mean 'watch'"),
        ("", "title: A\ngroups:", "a.md:3", "is empty"),
        ("", "title: A\nmin_sentiment: high", "a.md:3", "valid number"),
        ("", "title: A\nmin-sentiment: 0.7", "a.md:3", "Did you mean 'min_sentiment'"),
        ("", "title: A\nstate: [lit]", "a.md:3", "should be a table"),
    ],
)
def test_check_names_a_mistake_with_its_line(tmp_path, toml, document, where, cause):
    write_project(tmp_path, toml + GUARDS, files=CARDS | {"knowledge/a.md": f"---\n{document}\n---\n{SECRET}"})
    result = greenroom("check", cwd=tmp_path)
    assert result.returncode == 1
    assert any(where in line and cause in line for line in (result.stdout + result.stderr).splitlines()), result


async def test_groups_and_pins_over_http(open_watch):
    async with serving(await open_watch()) as client:
        world = "/v1/worlds/w"
        made = await client.put(f"{world}/groups/thieves", json={"gossip": 1, "add": ["odile"]})
        assert made.json() == {"name": "thieves", "gossip": 1, "members": ["odile"]}
        await client.put(f"{world}/groups/thieves/standing", json={"player": "Tom", "value": 0.9})
        assert [each["value"] for each in (await client.get(f"{world}/standings")).json()["items"]] == [0.9]
        id = (await client.post(f"{world}/memories", json={"text": SECRET, "groups": ["thieves"]})).json()["id"]
        await client.put(f"{world}/memories/{id}/pin")
        (added,) = (await client.get(f"{world}/memories")).json()["items"]
        assert (added["pinned"], added["conditions"]) == (True, {"groups": ["thieves"]})
        await client.delete(f"{world}/groups/thieves")
        assert [each["name"] for each in (await client.get(f"{world}/groups")).json()["items"]] == ["watch"]
