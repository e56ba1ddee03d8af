"""A character leaves as one card."""

import asyncio
import base64
import json
import re
import subprocess
import zipfile

import pytest

from greenroom.authoring.check import check_file
from greenroom.characters.cards import read_character
from greenroom.memory.lore import lorebook_from, read_lorebook
from greenroom.testing import ScriptedModel

from support import commands
from support.cards import charx
from support.importing import card, invoke, png_card, tree, world_file, write
from support.projects import query, says, write_project

PLOT = {
    "type": "sequence",
    "mine": "kept",
    "nodes": [
        {"type": "succeed", "node": [{"type": "subtree", "data": "parts/toll.yaml"}]},
        {"type": "check_state", "data": {"state": "paid", "target": "YES"}, "yes": says("Cast off.")},
    ],
}
FILES = {
    "scenarios/parts/toll.yaml": "type: subtree\ndata: ask.json\n",
    "scenarios/parts/ask.json": json.dumps(query("Paid?", name="paid", cacheYes=True, no=says("Ask for the toll."))),
}
ENTRY = {
    "uid": 0,
    "key": ["eel"],
    "keysecondary": ["night"],
    "comment": "Eels",
    "content": "Eels run at night.",
    "selectiveLogic": 3,
    "order": 7,
    "position": 4,
    "depth": 2,
    "scanDepth": 5,
    "excludeRecursion": True,
    "useProbability": True,
    "probability": 60,
    "someoneElses": {"a": 1},
    "extensions": {"greenroom": {"state": {"paid": "YES"}}},
}


def test_the_exported_tree_rehearses_as_the_projects_does(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    project = write_project(tmp_path / "project", '[scenario]\npreamble = "Notes:"\n', tree=PLOT, files=FILES)
    assert invoke("export", "--project", project).exit_code == 0
    turns = [{"answers": {"Paid?": answer}} for answer in (False, True, False)]
    sources = {"ours": "project/scenarios/plot.json", "exported": "odile.png"}
    rehearsals = [{"id": id, "scenario": file, "turns": turns} for id, file in sources.items()]
    write(tmp_path, {"both.json": rehearsals})
    rehearsed = invoke("rehearse", tmp_path / "both.json", "--json", "--project", project)
    ours, exported = commands.json_lines(rehearsed)
    assert exported["turns"] == ours["turns"]
    assert [turn["scenarios"] for turn in ours["turns"]] == [["Ask for the toll."], ["Cast off."], ["Cast off."]]

    carried = read_character(tmp_path / "odile.png").document.value["data"]["extensions"]["greenroom"]
    assert (carried["preamble"], carried["scenario"]["mine"]) == ("Notes:", "kept")
    assert carried["scenario"]["nodes"][0]["node"]["type"] == "query"
    before = (tmp_path / "odile.png").read_bytes()
    again = invoke("export", "odile", tmp_path / "odile.png", "--project", project)
    assert ("Choose another name" in str(again.exception), (tmp_path / "odile.png").read_bytes()) == (True, before)


async def test_a_card_keeps_what_we_do_not_know_and_gains_only_its_own_lore(open_engine, tmp_path):
    own = {"id": 4, "keys": ["forge"], "content": "It is cold.", "enabled": True, "insertion_order": 1, "x": 1}
    written = card("Ilse", odd=[1], extensions={"risuai": {"a": None}}, character_book={"entries": [own], "y": 2})
    written |= {"spec": "chara_card_v3", "spec_version": "3.0", "top": "level"}
    others = {"key": ["spy"], "content": "Tam spies.", "characterFilter": {"names": ["Tam"], "isExclude": False}}
    files = {
        "characters/ilse.json": json.dumps(written),
        "characters/ilse.png": png_card("An older Ilse"),
        "lore/river.json": json.dumps({"entries": {"0": ENTRY, "1": others}}),
        "lore/twice.json": json.dumps(world_file(forge="It is cold.")),
        "lore/sea.json": json.dumps({"entries": [ENTRY]}),
        "lore/hers.json": json.dumps(world_file(debt="Odile is in debt.")),
        "scenarios/plot.json": json.dumps(tree("Strike.")),
    }
    toml = '[lore.characters]\nhers = ["odile"]\n[characters.ilse]\nscenario = "scenarios/plot.json"\nmind = "deep"\n'
    engine = await open_engine(ScriptedModel(), toml + 'models.reply = "builtin"\n', files=files)
    as_json, as_png = [await engine.imports.export("ilse", png=png) for png in (False, True)]
    exported = json.loads(as_json.data)
    chunks = re.findall(rb"(....)tEXt(chara|ccv3)\0", as_png.data, re.DOTALL)
    assert [keyword for _, keyword in chunks] == [b"chara", b"ccv3"]
    chara = as_png.data.partition(b"tEXtchara\0")[2][: int.from_bytes(chunks[0][0]) - len(b"chara\0")]
    assert json.loads(base64.b64decode(chara)) == exported | {"spec": "chara_card_v2", "spec_version": "2.0"}

    data = exported["data"]
    assert (exported["top"], data["odd"], data["character_book"]["y"]) == ("level", [1], 2)
    ours = {"mind": "deep", "scenario": tree("Strike.")}
    assert data["extensions"] == {"risuai": {"a": None}, "greenroom": ours, "world": data["character_book"]["name"]}
    kept, gained = data["character_book"]["entries"]
    assert (kept, gained["id"], gained["keys"], gained["insertion_order"]) == (own, 5, ["eel"], 7)
    spelt = {"position": 4, "scan_depth": 5, "exclude_recursion": True, "selectiveLogic": 3, "someoneElses": {"a": 1}}
    assert gained["extensions"].items() >= spelt.items()

    back = read_character(write(tmp_path, {"out.png": as_png.data}) / "out.png")
    in_card, in_file = (
        lorebook_from(back.document, back.book_location),
        read_lorebook(engine.folder / "lore/river.json"),
    )
    assert in_card.entries[1].model_dump() == in_file.entries[0].model_dump()
    assert not check_file(tmp_path / "out.png", tmp_path).failed


async def test_a_persona_and_a_made_character_become_whole_v2_cards(open_engine):
    persona = "Name: Tam\nDescription: A boy.\nSetting: A mill.\nObjective: Hide.\nGreeting: Boo.\nUsername: tam7\n"
    engine = await open_engine(ScriptedModel(), files={"characters/tam.yaml": persona})
    await engine.cast.put("Brakka", personality="Sour.")
    tam, brakka = [json.loads((await engine.imports.export(id, png=False)).data) for id in ("tam", "Brakka")]
    assert (tam["spec"], tam["Username"], brakka["data"]["personality"]) == ("chara_card_v2", "tam7", "Sour.")
    empty = ("personality", "mes_example", "system_prompt", "post_history_instructions", "creator", "creator_notes")
    assert tam["data"] == {
        **{"name": "Tam", "description": "A boy.", "scenario": "A mill.\nObjective: Hide.", "first_mes": "Boo."},
        **{"alternate_greetings": [], "tags": [], "extensions": {}, "character_version": ""},
        **dict.fromkeys(empty, ""),
    }


async def test_what_only_other_tools_use_is_kept_or_named(open_engine):
    assets = [{"type": "emotion", "uri": "embeded://assets/joy.png"}, {"type": "icon", "uri": "ccdefault:"}]
    files = {
        "characters/ilse.json": json.dumps(card("Ilse", tags="smith, gruff", assets=assets)),
        "lore/river.json": json.dumps({"entries": [ENTRY | {"position": 7, "outletName": "eels"}]}),
    }
    exported = await (await open_engine(ScriptedModel(), files=files)).imports.export("ilse", png=False)
    data = json.loads(exported.data)["data"]
    assert (data["tags"], data["character_book"]["entries"][0]["extensions"]["position"]) == (["smith", "gruff"], 7)
    assert "1 packed file" in exported.warnings[-1]


@pytest.mark.sillytavern
async def test_sillytaverns_own_reader_accepts_the_card(open_engine, tmp_path):
    files = {**FILES, "lore/river.json": json.dumps({"entries": {"0": ENTRY}})}
    engine = await open_engine(ScriptedModel(), tree=PLOT, files=files)
    source = (commands.REPOSITORY / ".services/sillytavern/node_modules/sillytavern/src").as_uri()
    script = f"""
        import fs from 'node:fs';
        import {{read}} from '{source}/character-card-parser.js';
        import {{TavernCardValidator}} from '{source}/validator/TavernCardValidator.js';
        const card = JSON.parse(read(fs.readFileSync('odile.png')));
        console.log(JSON.stringify([new TavernCardValidator(card).validateV2(), card]));
    """
    write(tmp_path, {"odile.png": (await engine.imports.export()).data, "read.mjs": script})
    printed = await asyncio.to_thread(subprocess.check_output, ["node", "read.mjs"], cwd=tmp_path, timeout=120)
    assert json.loads(printed) == [True, json.loads((await engine.imports.export(png=False)).data)]


def test_a_charx_keeps_its_scripts_and_pictures(tmp_path):
    packed = {"module.risum": b"\x6f\x00scripts", "assets/other/smile.png": b"a picture"}
    project = write_project(tmp_path / "project")
    (project / "characters" / "ines.charx").write_bytes(charx(json.dumps(card("Ines")), others=packed.items()))
    assert invoke("export", "ines", tmp_path, "--project", project).exit_code == 0
    with zipfile.ZipFile(tmp_path / "ines.charx") as archive:
        assert {name: archive.read(name) for name in packed} == packed
    assert read_character(tmp_path / "ines.charx").name == "Ines"
    assert "Only an export as .charx" in invoke("export", "ines", tmp_path / "ines.png", "--project", project).stderr
    assert "came as CHARX" in str(invoke("export", "odile", tmp_path / "o.charx", "--project", project).exception)
