"""Builds a bundle through the real command, and runs it as a player's computer would."""

import json
import re
import shutil
import subprocess
import sys
import time
import tomllib
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx2
import psutil
import pytest

from support.commands import REPOSITORY, greenroom, json_lines
from support.dotnet import build_player
from support.fake_openai import FakeOpenAI
from support.games import EagerGuard, gatehouse, running
from support.projects import directs, served_by, write_project
from support.server import bearer
from support.systems import Linux, Wine

TEST_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SECRET = "the-authors-own-secret"
PATIENCE = 600
WINE_TRIES = 4


@dataclass
class Shipped:
    system: Linux | Wine
    folder: Path
    home: Path

    def command(self, *arguments):
        return [*self.system.launcher, self.folder / self.system.executable, *arguments]

    def run(self, *arguments, stdin="", **variables):
        options = {"env": self.system.player(self.home) | variables, "cwd": self.home, "timeout": PATIENCE}
        return subprocess.run(self.command(*arguments), input=stdin, capture_output=True, encoding="utf-8", **options)

    def files(self):
        return {each: each.lstat().st_mtime_ns for each in self.folder.rglob("*")}


@pytest.fixture(
    scope="module",
    params=[pytest.param("linux", marks=pytest.mark.bundle), pytest.param("wine", marks=pytest.mark.windows)],
)
def shipped(request, tmp_path_factory):
    """The Gatehouse, moved to a path with spaces and accents once the author's folder is gone."""
    top = tmp_path_factory.mktemp("bundle")
    project = shutil.copytree(REPOSITORY / "examples/gatehouse", top / "gatehouse", ignore=shutil.ignore_patterns(".*"))
    (project / "knowledge").mkdir()
    (project / "knowledge/town.html").write_text("<html><h1>Wrenmoor</h1><p>The toll is 7 coins.</p></html>")
    # So small a model sometimes spends its tokens without a word of speech.
    settings = "GREENROOM_MODELS__DEFAULT__MAX_TOKENS=30\nGREENROOM_CHARACTERS__HOBB__FALLBACK_LINE=Hm.\n"
    (project / ".env").write_text(f"OPENAI_API_KEY={SECRET}\n{settings}")
    (project / "characters/ideas.md").write_text(SECRET)
    assert greenroom("memory", "add", "--character", "hobb", SECRET, "--project", project).returncode == 0
    assert greenroom("models", "fetch", "--model", TEST_MODEL, "--project", project, timeout=1800).returncode == 0
    with closing(Linux() if request.param == "linux" else Wine(top)) as system:
        command = [*system.python, "-m", "greenroom", "bundle", "../built", "--model", TEST_MODEL]
        built = subprocess.run(
            command, cwd=project, env=system.author(), input="", capture_output=True, text=True, timeout=1500
        )
        assert (built.returncode, "warning" in built.stderr) == (0, False), built.stderr
        print(built.stdout)
        assert f'id = "{settings_of(top / "built")["bundle"]["id"]}"' in (project / "greenroom.toml").read_text()
        shutil.rmtree(project)
        (top / "home").mkdir()
        yield Shipped(system, (top / "built").rename(top / "Mes jeux à l'été"), top / "home")
    shutil.rmtree(top)


def settings_of(bundle):
    return tomllib.loads((bundle / "project/greenroom.toml").read_text(encoding="utf-8"))


def test_it_chats_on_its_own_models_and_writes_only_to_the_players_folder(shipped):
    before = shipped.files()
    # Another project in the current folder, and other models in the environment, are not its own.
    write_project(shipped.home, characters=["stranger"])
    chat = shipped.run("chat", "hobb", "--json", stdin="You are a useless idiot.\n", GREENROOM_MODELS="nowhere")
    assert chat.returncode == 0, chat.stderr
    (turn,) = json_lines(chat)
    assert turn["reply"]["text"] or turn["reply"]["actions"]
    assert [each for each in turn["warnings"] if not re.search("tokens|empty reply|deed|action", each)] == []
    (feeling,) = json_lines(shipped.run("sentiment", "view", "--json"))
    assert feeling["value"] < 0.5
    data = shipped.system.data_folder(shipped.home)
    assert (data / "games" / settings_of(shipped.folder)["bundle"]["id"] / "greenroom.db").exists()
    # It runs a program of its own to clear the file.
    assert shipped.run("memory", "forget", "--player", "Player", "--yes").returncode == 0
    assert not [each for each in data.rglob("*.db*") if b"useless idiot" in each.read_bytes()]
    assert shipped.files() == before
    assert not [*data.parents[1].rglob(".onnxruntime")], "onnxruntime has given the computer an id, to report under."


def test_it_holds_every_licence_and_nothing_of_the_authors(shipped):
    files = [each for each in shipped.folder.rglob("*") if each.is_file()]
    small = [each for each in files if each.stat().st_size < 5_000_000]
    assert [each for each in small if SECRET.encode() in each.read_bytes()] == []
    assert sorted(each.name for each in (shipped.folder / "project").iterdir()) == [
        "characters",
        "greenroom.toml",
        "knowledge",
        "scenarios",
    ]
    inside = {each.name.partition("-")[0].lower() for each in shipped.folder.glob("_internal/*")}
    assert not inside & {"discord_py", "anthropic", "openai", "pydantic_ai_slim", "hf_xet", "psycopg", "pytest", "mypy"}
    listed = (shipped.folder / "licenses/README.txt").read_text(encoding="utf-8").lower().replace("_", "-")
    packages = [
        each.name.partition("-")[0].lower().replace("_", "-") for each in shipped.folder.glob("_internal/*.dist-info")
    ]
    assert [name for name in (*packages, "smollm2", "deberta", "minilm", "llama.cpp") if name not in listed] == []
    assert all(
        [*(shipped.folder / "licenses" / name).iterdir()] for name in ("Python", "numpy", "onnxruntime", "xllamacpp")
    )


def test_its_server_saves_and_loads_and_ends_with_its_parent(shipped):
    system, data = shipped.system, shipped.home / "Parties sauvées"
    serve = [shipped.folder / system.executable, "serve", "--port", "0", "--exit-with-parent", "--json", "--data", data]
    serve = [system.path(each) if isinstance(each, Path) else each for each in serve]
    game = f"import os, subprocess; subprocess.Popen({serve!a}, stderr=subprocess.DEVNULL); input(); os._exit(1)"
    with running(*system.python, "-c", game, env=system.player(shipped.home)) as parent:
        started = json.loads(parent.until('"url"').splitlines()[-1])
        world = f"{started['url']}/v1/worlds/slot"
        with httpx2.Client(
            base_url=world, headers=bearer(started["token"]), timeout=PATIENCE, trust_env=False
        ) as client:
            message = {"player": {"id": "p1"}, "character": "hobb"}
            answer = client.post("/conversations/gate/messages", json={**message, "text": "Bonsoir."})
            assert answer.is_success, answer.text
            assert re.search(r'"output_tokens":[1-9]', client.get(f"{started['url']}/v1/usage").text)
            assert client.put("/saves/été", json={"metadata": {"place": "gate"}}).is_success
            assert client.post(
                "/conversations/gate/messages", json={**message, "text": "Later.", "reply": False}
            ).is_success
            assert client.post("/saves/été/load").is_success
            said = [each["text"] for each in client.get("/conversations/gate/messages").json()["items"]]
            assert (said[0], len(said), client.get(f"{started['url']}/").status_code) == ("Bonsoir.", 2, 404)
        ours = processes_in(shipped.folder)
        assert len(ours) == 2, "The server, and the chat model's."
        mapped = {each.path for process in ours for each in process.memory_maps()}
        assert [
            each for each in mapped if each.startswith((sys.prefix, f"{sys.base_prefix}/lib/python", f"{REPOSITORY}/"))
        ] == []
        parent.type("")
        for _ in range(PATIENCE):
            if not (ours := processes_in(shipped.folder)):
                break
            time.sleep(0.2)
        assert ours == []
    (save,) = json_lines(
        shipped.run("saves", "list", "--world", "slot", "--json", GREENROOM_STORAGE__FOLDER=system.path(data))
    )
    assert (save["name"], save["metadata"]) == ("été", {"place": "gate"})


def processes_in(folder):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if f"{folder.parent.name}/{folder.name}/greenroom" in "".join(process.cmdline()[:1]).replace("\\", "/"):
                found.append(process)
    return found


def test_csharp_plays_the_story_against_it(shipped, tmp_path):
    system = shipped.system
    with FakeOpenAI(EagerGuard()) as model:
        project = gatehouse(tmp_path / "game", model)
        player, folder, project = map(system.path, (build_player(tmp_path), shipped.folder, project))
        # Under Wine, .NET's own runtime often freezes or crashes. An exception of the game's is never tried again.
        for left in reversed(range(WINE_TRIES if isinstance(system, Wine) else 1)):
            data = system.path(tmp_path / f"mes données {left}")
            command = [*system.dotnet, player, "story", folder, data, "--project", project]
            with running(*command, env=system.player(shipped.home)) as game:
                try:
                    game.until("The end.", PATIENCE / 2 if left else PATIENCE)
                    return
                except AssertionError:
                    if not left or re.search(r"System\.Exception|GreenroomException", "".join(game.shown)):
                        raise


def test_a_damaged_bundle_says_what_is_missing(shipped):
    model = next(shipped.folder.rglob("*.gguf"))
    aside = model.rename(shipped.home / model.name)
    try:
        tried = shipped.run("chat", "hobb", stdin="Hello.\n")
    finally:
        aside.rename(model)
    assert "is missing. Install the game again." in tried.stderr
    assert "Traceback" not in tried.stderr


@pytest.mark.bundle
def test_a_build_takes_only_what_its_project_uses_and_opens_the_last_ones_saves(tmp_path):
    """The first build is the release's database, in the place where this game keeps it."""
    (tmp_path / "plot.json").write_text(json.dumps(directs("Mention the tide.")))
    with FakeOpenAI("Aye.") as model:
        toml = f'{served_by(model).replace("home", "openai").replace("fake", "gpt-4o")}[recall]\nembedder = "none"\n'
        toml += '[bundle]\nid = "ferry"\n[server]\nhost = "0.0.0.0"\n[storage]\nurl = "sqlite:///mine.db"\n'
        project = write_project(tmp_path / "renamed", toml, settings='scenario = "../plot.json"')
        (made,) = json_lines(greenroom("bundle", tmp_path / "built", "--project", project, "--json", timeout=PATIENCE))
        (tmp_path / "plot.json").unlink()
        assert (made["id"], made["model_bytes"], len(made["warnings"])) == ("ferry", 0, 1)
        assert ("storage" in settings_of(tmp_path / "built"), settings_of(tmp_path / "built")["server"]) == (False, {})
        inside = {each.name for each in tmp_path.glob("built/_internal/*")}
        assert not inside & {"xllamacpp", "onnxruntime", "tokenizers"}

        shipped = Shipped(Linux(), tmp_path / "built", tmp_path)
        (data := shipped.system.data_folder(tmp_path) / "games/ferry").mkdir(parents=True)
        shutil.copy(REPOSITORY / "tests/releases/0.1.0/greenroom.db", data)
        assert json_lines(shipped.run("saves", "list", "--json"))
        chat = shipped.run("chat", "--json", stdin="Hello.\n", OPENAI_API_KEY="key")
        assert json_lines(chat)[0]["reply"]["text"] == "Aye.", chat.stderr
        assert "Mention the tide." in str(model.requests)
        other = shipped.run(
            "chat",
            "--model",
            "anthropic:claude",
            stdin="Hello.\n",
            ANTHROPIC_API_KEY="key",
            ANTHROPIC_BASE_URL=model.url,
        )
        assert "This bundle was made for other models" in other.stderr


def test_a_full_folder_and_a_broken_project_are_refused_with_nothing_written(tmp_path):
    project = write_project(tmp_path / "project", tree={"type": "sequense"})
    (tmp_path / "full").mkdir()
    (tmp_path / "full/mine.txt").write_text("Mine.")
    before = {each: each.is_file() and each.read_bytes() for each in tmp_path.rglob("*")}
    for folder, cause in [
        ("full", "not an empty folder"),
        ("full/mine.txt", "not an empty folder"),
        ("project/knowledge/out", "as its own files"),
        ("new", "sequense"),
    ]:
        refused = greenroom("bundle", tmp_path / folder, "--project", project)
        assert (refused.returncode, cause in refused.stderr) == (1, True)
    assert {each: each.is_file() and each.read_bytes() for each in tmp_path.rglob("*")} == before
