"""The manual's examples work as they are written, and its links lead somewhere."""

import re
import tomllib

import pytest

import greenroom
from greenroom.authoring.check import check_file
from greenroom.frontends.cli.terminal.commands import COMMANDS
from greenroom.project.scaffold import write_project
from greenroom.project.settings import Settings
from greenroom.testing import ScriptedModel

from support.commands import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]


def blocks(language, pages=PAGES):
    found = (
        (page, re.findall(rf"(?ms)^```{language}\n(.*?)^```$", page.read_text(encoding="utf-8"))) for page in pages
    )
    return [
        pytest.param(text, id=f"{page.stem}-{number}") for page, texts in found for number, text in enumerate(texts)
    ]


@pytest.mark.parametrize("code", blocks("python", [PAGES[0], REPOSITORY / "docs/python.md"]))
def test_python_examples_run(code, tmp_path, monkeypatch):
    write_project(tmp_path / "my-tale")
    monkeypatch.chdir(tmp_path)
    real_open = greenroom.open
    monkeypatch.setattr(
        greenroom, "open", lambda folder, models=None: real_open(folder, models=models or {"default": ScriptedModel()})
    )
    exec(code, {})
    assert (tmp_path / "my-tale/.greenroom/greenroom.db").is_file()


@pytest.mark.parametrize("toml", blocks("toml"))
def test_settings_examples_are_accepted(toml):
    assert Settings.model_validate(tomllib.loads(toml)).model_fields_set


@pytest.mark.parametrize("persona", blocks("yaml", [REPOSITORY / "docs/projects.md"]))
def test_the_persona_example_has_no_problems(persona, tmp_path):
    (tmp_path / "odile.yaml").write_text(persona)
    report = check_file(tmp_path / "odile.yaml", tmp_path)
    assert (report.kind, report.problems) == ("card", [])


def test_every_chat_command_is_described():
    page = (REPOSITORY / "docs/chat.md").read_text(encoding="utf-8")
    assert [name for name in COMMANDS if f"`/{name}" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
