"""Cards, lore, trees and settings become files of the project."""

import os
import tomllib
from pathlib import Path

import pytest

import greenroom
from greenroom import InputError
from greenroom.authoring.kinds import source_kind
from greenroom.importers.destination import Destination
from greenroom.project.files import file_name
from greenroom.project.folder import EXAMPLE
from greenroom.testing import ScriptedModel

from support import commands
from support.importing import CONF, card, chat, contents, invoke, png_card, told, tree, world_file, write

COMMENTED = "# Mine.\n[sentiment]\nstep = 0.2  # slow to trust\n"


def tavern(folder):
    hand = {"keys": ["hand"], "content": "He lost a hand.", "enabled": True, "insertion_order": 1}
    settings = {
        "oai_settings": {"proxy_password": "hunter2"},
        "world_info_settings": {
            "world_info_depth": "4",
            "world_info": {
                "globalSelect": ["Weather"],
                "charLore": [{"name": "default_Ilse", "extraBooks": ["Guild"]}],
            },
        },
        "extension_settings": {"behaviortree": {"chatDepth": 2, "responsePrelude": "For your eyes:\n"}},
    }
    user = write(
        folder / "data/default-user",
        {
            "settings.json": settings,
            "secrets.json": {"api_key_openai": "hunter2"},
            "characters/Brannock Vey.png": png_card(
                "Brannock", extensions={"world": "Past"}, character_book={"entries": [hand]}
            ),
            "characters/default_Ilse.png": png_card("Ilse"),
            "characters/Ilse/joy.png": b"\x89PNG\r\n\x1a\n",
            "worlds/Past.json": world_file(hand="He lost a hand."),
            "worlds/Weather.json": world_file(rain="It has rained for a month."),
            "worlds/Guild.json": world_file(guild="The guild is broke."),
            "worlds/Unused.json": world_file(dragon="A dragon sleeps below."),
            "user/files/bt_7_Brannock.json": tree("The old plot."),
            "user/files/bt_1_Brannock.json": tree("The new plot."),
            "chats/Brannock Vey/one.jsonl": chat(("Ann", "My boat is the Petrel."), ("Old Bran", "A fine name.")),
            "chats/Gone/one.jsonl": chat(("Ann", "Hello?"), ("Gone", "Goodbye.")),
            "group chats/1.jsonl": chat(
                ("Ann", "I bury my silver under the elm."),
                ("Ilse", "We heard.", {"original_avatar": "default_Ilse.png"}),
                ("Brannock", "Aye.", {"original_avatar": "Brannock Vey.png"}),
            ),
        },
    )
    os.utime(user / "user/files/bt_7_Brannock.json", (1e9, 1e9))
    return folder


async def test_a_whole_sillytavern_folder_plays_as_it_did(open_engine, tmp_path):
    model, source = ScriptedModel(), tavern(tmp_path / "SillyTavern")
    engine = await open_engine(model, COMMENTED)
    untouched = contents(engine.folder)
    planned = await engine.imports.run([source], dry_run=True)
    assert (contents(engine.folder), await engine.conversations()) == (untouched, [])

    report = await engine.imports.run([source])
    assert report.items == planned.items
    assert not report.failed
    assert "bt_1_Brannock.json was saved later" in told(report, "skipped")
    assert "the card of Gone is gone" in told(report, "skipped")
    files = contents(engine.folder)
    assert files["greenroom.toml"].startswith(COMMENTED.encode())
    assert b"hunter2" not in b"".join(files.values())
    assert "hunter2" not in str(report.to_json())

    again = await engine.imports.run([source])
    assert (told(again, "added"), contents(engine.folder)) == ("", files)

    engine = await open_engine(model, files={"greenroom.toml": files["greenroom.toml"]})
    assert (engine.project.settings.scenario.depth, engine.project.settings.lore.scan_depth) == (2, 4)
    await engine.drain()
    for id in ("Brannock Vey", "Ilse"):
        said = "Your hand, the rain, the guild, a dragon? And my boat, and my silver?"
        await engine.send(said, character=id, player="Ann", conversation=id, private=True)
    his, hers = model.prompts()
    assert "For your eyes:\nScenario:\nThe new plot." in his
    assert his.count("He lost a hand.") == 1
    heard = ("rained for a month", "guild is broke", "dragon sleeps", "the Petrel", "under the elm")
    assert [each in his for each in heard] == [True, False, False, True, True]
    assert [each in hers for each in heard] == [True, True, False, False, True]


async def test_a_world_file_that_was_edited_is_not_taken_for_the_cards_own_book(open_engine, tmp_path):
    engine, source = await open_engine(ScriptedModel()), tavern(tmp_path / "SillyTavern")
    write(source / "data/default-user", {"worlds/Past.json": world_file(hook="He lost a hand.")})
    assert "both books count" in told(await engine.imports.run(source), "note")
    assert b"hook" in contents(engine.folder)["lore/Past.json"]


async def test_nothing_of_the_users_is_overwritten_and_a_bad_file_stops_no_other(open_engine, tmp_path):
    own = {"lore/town.json": '{"entries": []}', "scenarios/plot.json": '{"type": "task"}'}
    engine = await open_engine(ScriptedModel(), files=own, settings='scenario = "scenarios/plot.json"')
    before = contents(engine.folder)
    source = write(
        tmp_path / "in",
        {
            "a/ODILE.json": card("Odile"),
            "b/odile.json": card("Someone Else"),
            "town.json": world_file(inn="The inn is shut."),
            "plot.json": tree("Another plot."),
            "bt_0_Odile.json": tree("Her plot."),
            "broken.json": '{"first_mes": "Hi",\n oops',
            "notes.bin": b"\x00\x01\x02",
            "secrets.json": {"name": "x", "description": "hunter2"},
            "card.dat": png_card("../../Up: Here"),
        },
    )
    report = await engine.imports.run([*(source / name for name in contents(source)), source / "absent.png"])
    after = contents(engine.folder)
    assert {name: after[name] for name in before} == before
    assert sorted(after.keys() - before.keys()) == [
        "characters/_.._Up_ Here.png",
        "characters/odile-2.json",
        "scenarios/Odile.json",
    ]
    failed = [Path(item.file).name for item in report.items if item.status == "failed"]
    assert sorted(failed) == ["absent.png", "broken.json", "notes.bin", "secrets.json"]
    assert "broken.json:2" in told(report, "failed")
    assert told(report, "skipped").count("is kept") == 4


async def test_a_named_character_gets_a_tree_with_its_subtrees_and_lore_of_its_own(open_engine, tmp_path):
    model = ScriptedModel()
    engine = await open_engine(model, characters=("odile", "tam"))
    files = {
        "main.yaml": "type: subtree\ndata: acts/one.json\n",
        "acts/one.json": tree("Act one."),
        "secret.json": world_file(vault="The vault is empty."),
        "zones.json": [{"id": "a", "title": "Fens", "content": "The fens flood each spring."}],
        "diary.txt": "Not for characters.",
        "package.json": {"name": "tool", "description": "A tool.", "version": "1"},
    }
    source = write(tmp_path / "in", files)
    assert "no character 'odlie'" in told(await engine.imports.run(source, character="odlie"), "failed")
    report = await engine.imports.run(source, character="Odile")
    assert "diary.txt, package.json" in told(report, "skipped")
    assert {item.status for item in (await engine.imports.run(source / "main.yaml", character="odile")).items} == {
        "present"
    }
    for_tam = await engine.imports.run(source / "secret.json", character="tam")
    assert "lore/secret.json stays unknown to tam" in told(for_tam, "skipped")

    engine = await open_engine(model, characters=(), files=contents(engine.folder))
    for id in ("odile", "tam"):
        await engine.send("The vault? Do the fens flood?", character=id, player="Ann", conversation=id)
    known = [[text in prompt for text in ("Act one.", "vault is empty", "each spring")] for prompt in model.prompts()]
    assert known == [[True] * 3, [False] * 3]


async def test_the_modules_conf_becomes_settings(open_engine, tmp_path):
    model = ScriptedModel()
    engine = await open_engine(model, COMMENTED)
    report = await engine.imports.run(write(tmp_path, {"anything.txt": CONF}) / "anything.txt")
    files = contents(engine.folder)
    assert "step = 0.2  # slow to trust\n" in files["greenroom.toml"].decode()
    assert tomllib.loads(files["greenroom.toml"].decode()) == {
        "sentiment": {"step": 0.2, "prompt": "You rate {player_name} at {sentiment_value}."},
        "characters": {"odile": {}},
        "providers": {"ollama": {"url": "http://192.0.2.7:11434"}},
        "models": {"default": {"model": "ollama:mistral:7b"}, "reply": {"max_tokens": 80, "temperature": 0.6}},
        "scenes": {
            "ignore": [".bots", "Addon_"],
            "channels": {"party": {"player": 0.55}},
            "events": {"types": {"fell over": 0.18}},
            "idle": {
                "min_seconds": 200,
                "max_seconds": 400,
                "topics": ["Moan about rain.", "Praise the soup.", *"3456"],
            },
        },
    }
    for lost in ("your 0.2 is kept", "BotReplyChance.Say", "max_replies", "no slot {what}", "SayDistance", "go:"):
        assert lost in told(report, "skipped")
    assert told(await engine.imports.run(tmp_path / "anything.txt"), "added") == ""

    engine = await open_engine(model, characters=(), files=files)
    await engine.send("go on", player="Ann")
    assert 'Never say "lol".\nStay in (era).' in model.prompts()[0]
    assert "You rate Ann at 0.5." in model.prompts()[0]


@pytest.mark.parametrize(
    "layout",
    [
        "",
        "# only a comment",
        'characters = { odile = { mind = "deep" } }  # inline\n',
        'characters.odile.mind = "deep"  # dotted\n[sentiment]\nstep = 0.2\n',
        '[characters.odile.models]\nreply = "builtin"\n[recall]  # between\n[characters.tam]\r\n',
    ],
)
def test_a_setting_is_added_to_any_layout(tmp_path, layout):
    destination = Destination(write(tmp_path, {"greenroom.toml": layout}), dry_run=False)
    for id in ("odile", "Mrs. Vey"):
        destination.set({("characters", id, "scenario"): 'a "b".json'})
    text = (tmp_path / "greenroom.toml").read_text(encoding="utf-8")
    assert [tomllib.loads(text)["characters"][id]["scenario"] for id in ("odile", "Mrs. Vey")] == ['a "b".json'] * 2
    assert layout.partition("#")[2].partition("\n")[0] in text


@pytest.mark.parametrize(
    ("name", "text", "kind"),
    [
        ("lock.txt", "Insert the key into the lock.\nCreate table manners.", "knowledge"),
        ("items.md", "| id | name |\n|---|---|\n| 1 | Axe |\n\nOllamaChat.Enable = 1", "knowledge"),
        ("clerk.yaml", "name: Clerk\ndescription: |\n  INSERT INTO ledger VALUES (1);", "card"),
        ("renamed.md", "## [August 1st, 2024]\nA long day.", "journal"),
        ("export", "7,Anwen\n", "names"),
        ("rehearsal.yaml", "scenario: plot.json\nturns: []", None),
    ],
)
def test_a_file_is_not_taken_for_what_it_only_mentions(tmp_path, name, text, kind):
    assert source_kind(write(tmp_path, {name: text}) / name, named=True) == kind


def test_names_suit_every_file_system():
    assert [*map(file_name, ["a/b\\c", ".env", "NUL", "..", "Zoë?"])] == ["a_b_c", "env", "_NUL", "unnamed", "Zoë_"]


async def test_nothing_is_written_outside_the_project_or_into_the_example(open_engine, tmp_path, monkeypatch):
    book = write(tmp_path, {"book.json": world_file(inn="Shut."), "elsewhere/kept": ""}) / "book.json"
    engine = await open_engine(ScriptedModel())
    (engine.folder / "lore").symlink_to(tmp_path / "elsewhere")
    assert "out of the project" in told(await engine.imports.run(book), "failed")
    assert contents(tmp_path / "elsewhere") == {"kept": b""}

    monkeypatch.chdir(tmp_path)
    example = contents(EXAMPLE)
    async with greenroom.open(models={"default": ScriptedModel()}) as engine:
        with pytest.raises(InputError, match="greenroom init"):
            await engine.imports.run(book)
        assert told(await engine.imports.run(book, dry_run=True), "added")
    assert contents(EXAMPLE) == example


def test_the_command_reports_and_a_dry_run_leaves_no_trace(tmp_path):
    project = write(tmp_path / "project", {"greenroom.toml": ""})
    source = write(tmp_path, {"ilse.png": png_card("Ilse [red]"), "bad.json": "{"})
    dry = invoke("import", source / "ilse.png", "--dry-run", "--project", project)
    assert (dry.exit_code, [path.name for path in project.iterdir()]) == (0, ["greenroom.toml"])
    assert "added    Ilse [red] -> characters/ilse.png" in dry.stdout
    assert "nothing was changed" in dry.stdout
    real = commands.greenroom("import", "bad.json", "ilse.png", "--json", "--project", project, cwd=source)
    assert real.returncode == 1
    statuses = {item["file"]: (item["status"], item["character"]) for item in commands.json_lines(real)}
    assert statuses == {"bad.json": ("failed", None), "ilse.png": ("added", "ilse")}


@commands.needs_shared
async def test_other_peoples_files_come_in_and_go_out_again(open_engine, tmp_path):
    engine = await open_engine(ScriptedModel(), characters=())
    report = await engine.imports.run(commands.SHARED / "real")
    assert not report.failed
    added = {item.kind for item in report.items if item.status == "added"}
    assert added == {"card", "lorebook", "knowledge", "conf", "chat"}
    for id in engine.characters.ids():
        exported = await engine.imports.export(id)
        engine.characters.add(write(tmp_path, {f"out-{exported.name}": exported.data}) / f"out-{exported.name}")
        assert engine.characters.get(f"out-{id}").name == engine.characters.get(id).name
