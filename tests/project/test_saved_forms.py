"""However people save their files, the same prompt is sent, and nothing in a file reaches outside the project."""

import json
import re
import socket
import stat
import unicodedata
import zipfile
from itertools import chain
from pathlib import Path, PurePosixPath

import pytest

import greenroom
from greenroom.testing import ScriptedModel

from support import commands
from support.cards import charx, png, text_chunk
from support.importing import CONF, PHPMYADMIN, card, chat, contents, png_card, told, write

ENTRY = {"keys": ["ferry"], "content": "Lore of the café.", "enabled": True, "insertion_order": 5, "comment": ""}
OFF = {"keys": ["ferry"], "content": "Switched off.", "enabled": False, "extensions": {"probability": 100}}
QUERY = {"type": "query", "data": "Paid?", "name": "", "cacheNo": False, "no": {"set_vars": {"mood": 30}}}
DATA = {
    "characters/Zoë K.json": card(
        "Zoë", description="She’s the ferrywoman.", personality="", extensions={"greenroom": {"query_length": 5}}
    ),
    "scenarios/渡し.json": {
        "type": "sequence",
        "nodes": [{"type": "create_vars", "data": {"mood": {"value": 40, "prompt": "Gaîté"}}}, QUERY],
    },
    "lore/мир.json": {"entries": [ENTRY, OFF]},
}
TEXTS = {
    "knowledge/fares.md": "# Ferry fares\n\nThe ferry fare is £3.\n",
    "prompts/sentiment.md": "Feeling: {sentiment_value}, voilà.\n",
    ".env": "# Mine\nGREENROOM_SCENARIO__PREAMBLE=Régie\n",
    "greenroom.toml": '[scenario]\nvars_heading = "Où:"\n[recall]\nembedder = "none"\n'
    '[characters."Zoë K"]\nscenario = "scenarios/\\u6e21\\u3057.json"\n',
}
FOR_IMPORT = {
    "talk.jsonl": chat(("Zoë", "Hello."), ("Ann", "Hi.")),
    "realm.sql": PHPMYADMIN,
    "names.csv": "guid;name\n503;Chloé\n",
    "module.conf": CONF,
}
LITTER = (
    ".DS_Store",
    "._Zoë K.json",
    "Thumbs.db",
    "desktop.ini",
    "~$fares.md",
    "a.json\uf03aZone.Identifier",
    "a.json~",
)


def loosely(value):
    """Numbers and booleans in quotes, and null for empty."""
    if isinstance(value, dict):
        return {key: loosely(item) for key, item in value.items()}
    if isinstance(value, list):
        return [*map(loosely, value)]
    return json.dumps(value) if isinstance(value, int) else value or None


def wrong_extension(name):
    """The tree keeps its name, since the settings spell it out."""
    if name.startswith("scenarios/"):
        return name
    return f"{name}.txt" if name in TEXTS else str(PurePosixPath(name).with_suffix(".dat"))


def upper_extension(name):
    stem, _, extension = name.rpartition(".")
    return f"{stem}.{extension.upper()}"


WAYS = {
    "a byte-order mark": {"encoding": "utf-8-sig", "rename": lambda name: unicodedata.normalize("NFD", name)},
    "UTF-16": {"encoding": "utf-16", "rename": upper_extension},
    "UTF-16 with no mark": {"encoding": "utf-16-be", "rename": wrong_extension},
    "Windows-1252": {"encoding": "cp1252", "change": loosely},
}


def save(folder, files, encoding="utf-8", rename=str, change=lambda value: value, newline="\r\n"):
    for name, content in files.items():
        text = content if isinstance(content, str) else json.dumps(change(content), indent=1, ensure_ascii=False)
        write(folder, {rename(name): text.replace("\n", newline).encode(encoding)})
    return folder


async def played(folder):
    model = ScriptedModel()
    async with greenroom.open(folder, models={"default": model}, background=False) as engine:
        turn = await engine.send("What is the ferry fare?", player="Ann")
        return engine.characters.ids(), turn.warnings, [re.sub(r"fares\.[\w.]+", "", each) for each in model.prompts()]


def check(*arguments):
    return commands.json_lines(commands.greenroom("check", "--json", *arguments))


def facts_of(report):
    return {name: value for name, value in report.items() if name not in ("file", "kind", "problems")}


def checked(reports, folder):
    """What the reports say of this folder's files, whatever their names."""
    own = [each for each in reports if Path(each["file"]).is_relative_to(folder)]
    assert own
    return sorted(
        (each["kind"], str(facts_of(each)), [problem["level"] for problem in each["problems"]]) for each in own
    )


async def test_a_project_plays_the_same_however_it_was_saved(tmp_path):
    clean = save(tmp_path / "clean", DATA | TEXTS, newline="\n")
    ids, warnings, (prompt,) = expected = await played(clean)
    assert (ids, list(warnings)) == (["Zoë K"], [])
    assert all(words in prompt for words in ("She’s the", "Lore of the café", "Régie\nOù:\nGaîté 30", "£3", "voilà"))
    assert "Switched off" not in prompt
    folders = {way: save(tmp_path / f"Мой проект ({way})", DATA | TEXTS, **how) for way, how in WAYS.items()}
    for way, folder in folders.items():
        for part in ("characters", "scenarios", "lore", "knowledge", "prompts"):
            write(folder / part, dict.fromkeys(LITTER, b"\x00\x05\x16\x07\x00\x02"))
        write(folder, {"characters/README.txt": "Cards go here.", "characters/face.jpg": b"\xff\xd8\xff\xe0"})
        write(folder, {"lore/notes.md": "To do."})
        assert await played(folder) == expected, way
    reports = check(clean, *folders.values())
    for way, folder in folders.items():
        assert checked(reports, folder) == checked(reports, clean), way


async def test_each_kind_is_checked_and_imported_the_same_however_it_was_saved(open_engine, tmp_path):
    engine = await open_engine(ScriptedModel())
    files = DATA | FOR_IMPORT | {"fares.md": TEXTS["knowledge/fares.md"]}
    clean = save(tmp_path / "clean", files, newline="\n")
    folders = {way: save(tmp_path / way, files, **how) for way, how in WAYS.items()}
    paths = {folder: [folder / name for name in contents(folder)] for folder in (clean, *folders.values())}
    reports = check(*chain(*paths.values()), "--project", engine.folder)

    async def results(folder):
        report = await engine.imports.run(paths[folder], dry_run=True)
        assert not report.failed, told(report, "failed")
        added = sorted((item.kind, item.detail) for item in report.items if item.status == "added")
        return checked(reports, folder), added

    expected = await results(clean)
    assert {kind for kind, _ in expected[1]} == {"card", "scenario", "lorebook", "knowledge", "chat", "dump", "conf"}
    for way, folder in folders.items():
        assert await results(folder) == expected, way


def test_odd_cards_are_counted_as_their_authors_meant(tmp_path):
    full = card("Vi", alternate_greetings=["Oh.", "Ah."], character_book={"entries": [ENTRY]})
    files = {
        "a.png": png(text_chunk(full, kind=b"zTXt", compressed=True)),
        "b.json": card("Vi", character_book=None, alternate_greetings="Well met."),
        "Old Tam.json": card(""),
    }
    write(tmp_path, files)
    packed, loose, (facts, problems) = (
        (facts_of(report), [(each["level"], each["message"].partition(": ")[2]) for each in report["problems"]])
        for report in check(*(tmp_path / name for name in files))
    )
    assert packed == ({"name": "Vi", "alternate_greetings": 2, "lore_entries": 1}, [])
    assert loose == ({"name": "Vi", "alternate_greetings": 1, "lore_entries": 0}, [])
    assert (facts["name"], problems) == (
        "Old Tam",
        [("warning", "the character has no name, so the file's name is used.")],
    )


async def test_downloads_get_their_characters_names_and_keys_never_become_knowledge(open_engine, tmp_path):
    engine = await open_engine(ScriptedModel(), characters=())
    files = {"card (1).png": png_card("Tam"), "Vi (1).png": png_card("Vi"), "Vi.png": png_card("Vi")}
    downloads = write(tmp_path / "Downloads", files | {"Bo (2).PNG": png_card("Bo"), "keys.txt": "HOME_KEY=hunter2"})
    report = await engine.imports.run([downloads, downloads / "keys.txt"])
    assert engine.characters.ids() == ["Bo", "Tam", "Vi"]
    assert "keys are never imported" in told(report, "failed")
    assert not any(b"hunter2" in data for data in contents(engine.folder).values())


async def test_a_chat_may_be_one_list(open_engine, tmp_path):
    engine = await open_engine(ScriptedModel())
    rows = [json.loads(line) for line in chat(("Odile", "Hello."), ("Ann", "Hi.")).split("\n")]
    report = await engine.imports.run(write(tmp_path, {"talk.json": rows}) / "talk.json")
    assert "2 messages of Ann with odile" in told(report, "added")


async def test_a_card_reads_writes_and_calls_nothing_outside_the_project(open_engine, tmp_path):
    secret = write(tmp_path, {"outside/secret.json": {"type": "add_scenarios", "data": ["hunter2"]}}) / "outside"
    path, model = str(secret / "secret.json"), ScriptedModel()
    engine = await open_engine(model, characters=())
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        ours = {"scenario": path, "models": {"default": "home:x"}, "providers": {"home": {"url": url}}}
        assets = [{"type": "icon", "uri": uri} for uri in (url, f"file://{path}", "embeded://../secret.json")]
        grasping = card("../../outside/Up", assets=assets, avatar=url, extensions={"greenroom": ours, "world": path})
        link = zipfile.ZipInfo("assets/icon/main.png")
        link.external_attr = (stat.S_IFLNK | 0o777) << 16
        members = [("../../outside/new.json", "{}"), (str(secret / "new.json"), "{}"), (link, path)]
        files = {
            "card.charx": charx(json.dumps(grasping), others=members),
            "card.json": card("COM1 .json"),
            "includes.json": card("In", extensions={"greenroom": {"scenario": {"type": "subtree", "data": path}}}),
            "tree.json": {"type": "subtree", "data": "../outside/secret.json"},
        }
        report = await engine.imports.run(write(tmp_path / "in", files))
        assert engine.characters.ids() == ["_.._outside_Up", "_COM1"]
        assert all(cause in told(report, "failed") for cause in ("cannot include files", "is outside"))
        await engine.send("Hello.", character="_.._outside_Up", player="Ann")
        exported = await engine.imports.export("_.._outside_Up")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert "hunter2" not in model.prompts()[0]
    assert b"hunter2" not in exported.data
    assert list(contents(secret)) == ["secret.json"]


async def test_links_in_a_sillytavern_folder_are_not_followed(open_engine, tmp_path):
    engine = await open_engine(ScriptedModel(), characters=())
    files = {"private.json": card("Private"), "st/characters/Vi.PNG": png_card("Vi"), "st/settings.json": {}}
    (write(tmp_path, files) / "st/characters/link.json").symlink_to(tmp_path / "private.json")
    assert "links are not followed" in told(await engine.imports.run(tmp_path / "st"), "skipped")
    assert engine.characters.ids() == ["Vi"]
