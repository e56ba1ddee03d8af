"""Opening, checking and saving an author's files, over HTTP."""

import asyncio
import json

import pytest

import greenroom
from greenroom.project.folder import EXAMPLE
from greenroom.testing import ScriptedModel

from support.importing import contents
from support.projects import query, says
from support.server import bearer, serving

TREE = "scenarios/plot.json"
SECRET = "sk-the-secret"


@pytest.fixture
async def studio(open_engine):
    tree = {"type": "selector", "nodes": [query("Paid?", yes=says("Aboard.")), {"type": "set_state", "data": {"a": 1}}]}
    files = {".env": f"HOME_KEY={SECRET}\n", "scenarios/windows.yaml": b"type: sequence\r\nname: Caf\xe9\r\n"}
    engine = await open_engine(ScriptedModel(answers={"Paid?": True}), "# My settings\n", tree=tree, files=files)
    async with serving(engine) as client:
        client.base_url, client.engine, client.root = f"{client.url}/v1/authoring/", engine, engine.folder
        yield client


async def opened(studio, path, **more):
    return (await studio.get("file", params={"path": path, **more})).json()


async def save(studio, path, text, base):
    return await studio.put("file", json={"path": path, "text": text, "base": base})


async def review(studio, path, text):
    return (await studio.post("review", json={"path": path, "text": text})).json()


async def test_saves_keep_each_version_and_never_overwrite_another_edit(studio):
    path, file = "scenarios/windows.yaml", studio.root / "scenarios" / "windows.yaml"
    first = await opened(studio, path)
    assert first["text"] == "type: sequence\nname: Café\n"
    second = (await save(studio, path, "type: selector\nname: Café\n", first["digest"])).json()
    assert file.read_bytes() == "type: selector\r\nname: Café\r\n".encode()

    file.write_text("type: random\n", encoding="utf-8")
    for base in (second["digest"], None):
        assert (await save(studio, path, "type: fail\n", base)).status_code == 409
    assert file.read_text(encoding="utf-8") == "type: random\n"

    base = (await opened(studio, path))["digest"]
    racing = await asyncio.gather(*(save(studio, path, f"type: sequence # {n}\n", base) for n in range(4)))
    assert sorted(each.status_code for each in racing) == [200, 409, 409, 409]
    versions = (await studio.get("versions", params={"path": path})).json()["items"]
    texts = [(await opened(studio, path, version=each["id"]))["text"] for each in versions]
    assert texts == ["type: random\n", second["text"], first["text"]]

    file.unlink()
    assert (await save(studio, path, "type: fail\n", base)).status_code == 409
    assert not file.exists()


async def test_only_an_authors_files_inside_the_project_can_be_reached(studio, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "secret.yaml").write_text(SECRET)
    (studio.root / "keys.json").write_text(SECRET)
    (studio.root / "scenarios" / "link.yaml").symlink_to(studio.root / ".env")
    (studio.root / "scenarios" / "dangling.yaml").symlink_to(outside / "new.yaml")
    (studio.root / "lore").symlink_to(outside)
    before = contents(tmp_path)
    for path in (
        *(".env", "greenroom.toml", "keys.json", ".greenroom/greenroom.db", "scenarios/../.env", "", "scenarios/"),
        *("../outside/secret.yaml", "scenarios/../../outside/new.yaml", str(outside / "secret.yaml")),
        *("scenarios/link.yaml", "scenarios/dangling.yaml", "lore/secret.yaml", "lore/new.yaml", "scenarios/run.py"),
        *("scenarios\\..\\..\\x.yaml", "C:/x.yaml", "scenarios/a:b.yaml", "scenarios/NUL.yaml", "scenarios/.. /x.yaml"),
        *("scenarios/a\0.yaml", f"scenarios/{'é' * 200}.yaml"),
    ):
        for response in (
            await studio.get("file", params={"path": path}),
            await studio.get("versions", params={"path": path}),
            await save(studio, path, "x: 1", None),
            await studio.put("characters/odile/scenario", json={"scenario": path}),
        ):
            assert (response.status_code, SECRET in response.text) == (422, False), path
    assert (await studio.get("file", params={"path": TREE, "version": "../../../../.env"})).status_code == 404
    assert (await studio.post("imports", params={"name": "../x.yaml"}, content=b"name: X")).status_code == 422
    assert contents(tmp_path) == before
    listed = [file["path"] for file in (await studio.get("project")).json()["files"]]
    assert listed == ["characters/odile.yaml", TREE, "scenarios/windows.yaml"]

    token = await studio.engine.tokens.create("game", worlds=["*"], traces=True)
    assert (await studio.get("project", headers=bearer(token))).status_code == 403


async def test_no_tree_can_quote_a_secret_file(studio):
    await save(studio, "rehearsals/prying.yaml", "scenario: ../.env\nturns: [{}]\n", None)
    played = await studio.post("rehearsals/run")
    assert played.json()["rehearsals"][0]["failures"]
    assert SECRET not in played.text
    found = await review(studio, "scenarios/prying.yaml", "type: subtree\ndata: ../.env\n")
    assert found["problems"]
    assert SECRET not in json.dumps(found)


async def test_the_example_project_is_never_written_to():
    before = contents(EXAMPLE)
    async with greenroom.open(models={"default": ScriptedModel()}) as engine, serving(engine) as studio:
        studio.base_url = f"{studio.url}/v1/authoring/"
        await engine.send("Hello", player="Ann")
        lamp = await opened(studio, "scenarios/lamp.yaml")
        recording = {"path": "rehearsals/new.yaml", "character": "maren", "player": {"id": "Ann"}}
        for response in (
            await save(studio, lamp["path"], "type: fail", lamp["digest"]),
            await studio.put("characters/maren/scenario", json={"scenario": None}),
            await studio.post("imports", params={"name": "x.yaml"}, content=b"name: X"),
            await studio.post("rehearsals", json=recording),
        ):
            assert "greenroom init" in response.json()["error"]["message"]
    assert contents(EXAMPLE) == before
    assert not (EXAMPLE / ".greenroom").exists()


async def test_a_review_places_each_node_and_problem_in_unsaved_text(studio):
    def cut(text, span):
        start, end = (sum(len(line) + 1 for line in text.split("\n")[: row - 1]) + column - 1 for row, column in span)
        return text[start:end]

    spellings = {
        "yaml": ("type: sequence\nnodes:\n  - {}\n\n  # Next\n  - {}\n", "type: query\n    data: 🐝?", "{type: qeury}"),
        "json": (
            '// A note\n{{\n\t"type": "sequence", /* a, b */ "nodes": [{},\n\n\n{}]}}',
            '{"type":"query", "data": "\\ud83d\\udc1d 🐝 \\/ // }"}',
            "{type: 'qeury',}",
        ),
    }
    for suffix, (frame, *nodes) in spellings.items():
        text = frame.format(*nodes)
        found = await review(studio, f"scenarios/new.{suffix}", text)
        assert [cut(text, node["span"]) for node in found["tree"]["nodes"][1:]] == nodes
        error = found["problems"][0]
        assert "qeury" in text.split("\n")[error["line"] - 1]
        assert error["message"] == "node: unknown type 'qeury'. Did you mean 'query'?"
    broken = await review(studio, TREE, '{\n"type": }')
    assert (broken["tree"], broken["problems"][0]["line"]) == (None, 2)
    assert (await review(studio, "rehearsals/a.yaml", "scenario: x\nturns:\n- expct: 1"))["problems"][0]["line"] == 3
    assert not (studio.root / "scenarios" / "new.yaml").exists()


async def test_a_played_conversation_becomes_a_rehearsal_that_covers_a_subtree(studio):
    sub = "type: set_vars\ndata: {fear: 5}\n"
    main = "type: selector\nnodes:\n- {type: invert, node: {type: create_vars, data: {fear: {value: 1}}}}\n"
    await save(studio, "scenarios/sub.yaml", sub, None)
    await save(studio, "scenarios/main.yaml", main + "- {type: subtree, data: sub.yaml}\n- {type: task}\n", None)
    await studio.put("characters/odile/scenario", json={"scenario": "scenarios/main.yaml"})
    assert (studio.root / "greenroom.toml").read_text(encoding="utf-8").startswith("# My settings\n")
    assert (await studio.engine.send("Hello", player="Ann")).scenario.vars == {"fear": 5}

    await studio.post("rehearsals", json={"path": "rehearsals/a.yaml", "character": "odile", "player": {"id": "Ann"}})
    run = (await studio.post("rehearsals/run", params={"judge": False})).json()
    assert [(each["id"], each["failures"]) for each in run["rehearsals"]] == [("a", [])]
    assert (run["coverage"][0]["nodes"], len(run["coverage"][0]["visited"])) == (6, 5)
    alone = await review(studio, "scenarios/sub.yaml", sub)
    assert alone["problems"] == []
    assert alone["tree"]["nodes"][0]["id"] in run["coverage"][0]["visited"]
