"""The manual's examples work as they are written, its reference is current, and its links lead somewhere."""

import asyncio
import json
import re
import runpy
import shlex
import tomllib
from contextlib import AsyncExitStack, redirect_stdout
from io import StringIO

import pytest
import typer

import greenroom
from greenroom.authoring.check import check_file
from greenroom.frontends.cli.app import app
from greenroom.frontends.cli.terminal.commands import COMMANDS
from greenroom.project.folder import write_project
from greenroom.project.settings import Settings
from greenroom.testing import ScriptedModel

from support import commands, importing
from support.commands import REPOSITORY
from support.fake_openai import FakeOpenAI
from support.manual import ADDRESS, PAGES, Shell, blocks, shell_lines
from support.server import ADMIN_TOKEN

ROOT = typer.main.get_command(app)
BY_NAME = {page.stem: page for page in PAGES}
# The pages whose shell examples are run, each with words that they must print. On the others they are only parsed.
PLAYED = {
    "README": ["Seraphina: Well met.", "Installed for default-user"],
    "chat": ['"text": "Mind the step."'],
    "trees-in-yaml": ["Odo: Gate's shut till dawn."],
    "importing": ["nothing was changed", "Wrote Seraphina.png"],
    "sillytavern": ["Installed for default-user"],
    "studio": ["my-project"],
    "built-in-models": ["By kind:"],
    "mind-and-memory": ["The toll is two coins.", "Ann owes it.", "Erased"],
    "sentiment": ["0.800"],
    "saves": ["The project is back at"],
    "challenge": ["Level 1", "No attack has won yet."],
    "games": ['"actions":[]', '"value":0.7', '"name":"autosave"'],
    "server": ["event: speech", "Revoked my-game."],
    "openai-endpoint": ["Mind the step."],
    "mod-ollama-chat": ["Changed ", "added"],
}
# These pages take it that the reader is in a project already.
IN_A_PROJECT = {"chat", "mind-and-memory", "sentiment", "challenge", "saves", "server", "openai-endpoint"}


def examples(language, pages=PAGES):
    return [
        pytest.param(text, id=f"{page.stem}-{number}")
        for page in pages
        for number, (_, text) in enumerate(blocks(page, language))
    ]


def readers_files():
    card, user = importing.png_card("Seraphina", first_mes="Well met."), "SillyTavern/data/default-user"
    return {
        "card.png": card,
        "tree.json": importing.tree("It rains."),
        "my-project/characters/Trinity.yaml": "name: Trinity\ndescription: A moth.",
        "my-project/Journal/2024-08-01.md": "## August 1, 2024\nKit told me about the telescope.",
        f"{user}/settings.json": {},
        f"{user}/characters/default_Seraphina.png": card,
        "azeroth/mod_ollama_chat.conf": "OllamaChat.Enable = 1\nOllamaChat.SentimentDefaultValue = 0.4\n",
        "azeroth/mod-ollama-chat/data/rag/zones.json": [{"id": "a", "title": "Elwynn", "content": "A forest."}],
    }


@pytest.fixture
def any_model(monkeypatch):
    """Whichever project an example opens, a fake server plays its models."""
    with FakeOpenAI(lambda body: "NEUTRAL" if "NEUTRAL" in json.dumps(body) else "Mind the step.") as server:
        monkeypatch.setenv("GREENROOM_PROVIDERS__FAKE__URL", server.url)
        monkeypatch.setenv("GREENROOM_MODELS__DEFAULT", "fake:model")
        monkeypatch.setenv("GREENROOM_RECALL__EMBEDDER", "none")
        monkeypatch.setenv("GREENROOM_SCENES__EVENTS__CHANCE", "0")
        monkeypatch.setenv("GREENROOM_ADMIN_TOKEN", ADMIN_TOKEN)
        yield


@pytest.mark.parametrize("name", PLAYED)
async def test_shell_examples_run(name, tmp_path, any_model):
    home = importing.write(tmp_path / "home", readers_files())
    if name in IN_A_PROJECT:
        write_project(home)
    async with AsyncExitStack() as closing:
        shell = Shell(home, closing)
        for language, text in blocks(BY_NAME[name], "sh", "yaml", "toml", "python"):
            if language == "sh":
                for line in shell_lines(text):
                    if line.startswith("mysqldump"):
                        importing.write(shell.folder, {line.partition("> ")[2]: importing.MYSQLDUMP})
                    await shell.run(line)
            elif named := re.match(r"# (\S+\.(yaml|toml))\n", text):
                importing.write(shell.folder, {named[1]: text})
            elif language == "python" and ADDRESS in text:
                code = text.replace(ADDRESS, shell.client.url).replace('"TOKEN"', repr(ADMIN_TOKEN))
                with redirect_stdout(StringIO()) as printed:
                    await asyncio.to_thread(exec, code, {})
                shell.printed.append(printed.getvalue())
    assert [words for words in PLAYED[name] if words not in "".join(shell.printed)] == [], shell.printed


def find_command(words):
    """The command that these words begin with, and the rest of them."""
    command, words = ROOT, list(words)
    while words and words[0] in getattr(command, "commands", {}):
        command = command.commands[words.pop(0)]
    return command, words


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_named_exists_with_its_options(page):
    text = page.read_text(encoding="utf-8")
    lines = [line for _, block in blocks(page, "sh") for line in shell_lines(block)]
    for line in lines:
        if whole := re.search(r"(?:^|[ (])greenroom ([^)|>&]*)", line):
            command, arguments = find_command(shlex.split(whole[1]))
            assert command is not ROOT, line
            command.make_context("greenroom", arguments)
    spans = re.findall(r"`([^`]+)`", re.sub(r"(?ms)^```.*?^```$", "", text))
    for span in spans:
        if span.startswith("greenroom "):
            command, rest = find_command(span.split()[1:])
            assert not (hasattr(command, "commands") and rest and rest[0][0].isalpha()), span
            options = {"--help", *(spelling for each in command.params for spelling in each.opts)}
            assert set(re.findall(r"--[\w-]+", span)) <= options, span
    targets = re.findall(r"(?m)^([\w-]+):", (REPOSITORY / "Makefile").read_text(encoding="utf-8"))
    for line in (*lines, *spans):
        if target := re.match(r"make ([a-z][\w-]*)", line):
            assert target[1] in targets, line
        if script := re.match(r"\S*python (\S+\.py)", line):
            assert (REPOSITORY / script[1]).is_file(), line


@pytest.mark.parametrize("code", [each for each in examples("python") if "asyncio.run(" in each.values[0]])
def test_python_examples_run(code, tmp_path, monkeypatch):
    write_project(tmp_path / "my-tale")
    monkeypatch.chdir(tmp_path)
    real_open = greenroom.open
    monkeypatch.setattr(
        greenroom, "open", lambda folder, **given: real_open(folder, **{"models": {"default": ScriptedModel()}} | given)
    )
    exec(code, {})
    assert (tmp_path / "my-tale/.greenroom/greenroom.db").is_file()


async def test_the_example_of_a_model_of_your_own_replies(open_engine):
    [(_, code)] = blocks(BY_NAME["models"], "python")
    exec(code, names := {})
    engine = await open_engine(names["Counter"](), "[sentiment]\nenabled = false\n")
    assert (await engine.send("Is anyone there?", player="Ann")).reply.text == "My prompt has 2 messages."


@pytest.mark.parametrize("toml", examples("toml"))
def test_settings_examples_are_accepted(toml):
    assert Settings.model_validate(tomllib.loads(toml)).model_fields_set


@pytest.mark.parametrize(("name", "kind"), [("projects", "card"), ("lore-and-knowledge", "lorebook")])
def test_the_examples_of_files_have_no_problems(name, kind, tmp_path):
    [(_, text)] = blocks(BY_NAME[name], "yaml")
    report = check_file(importing.write(tmp_path, {"example.yaml": text}) / "example.yaml", tmp_path)
    assert (report.kind, report.problems) == (kind, [])


def test_the_reference_is_current():
    pages = runpy.run_path(str(REPOSITORY / "scripts/reference.py"))["pages"]()
    stale = [file.name for file, text in pages.items() if file.read_text(encoding="utf-8") != text]
    assert not stale, "Run: .venv/bin/python scripts/reference.py"


def test_every_chat_command_is_described():
    page = BY_NAME["chat"].read_text(encoding="utf-8")
    assert [name for name in COMMANDS if f"`/{name}" not in page] == []


def test_a_piped_chat_answers_each_line_with_one_line(tmp_path, any_model):
    result = commands.greenroom("chat", "--json", stdin="Hello.\n\n/state\n", cwd=tmp_path)
    said, blank, state = commands.json_lines(result)
    assert (result.returncode, said["reply"]["text"], "state" in state) == (0, "Mind the step.", True)
    assert (list(blank), blank["message"], blank["reply"]) == (list(said), None, None)


def test_the_readme_lists_every_page():
    readme = BY_NAME["README"].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
