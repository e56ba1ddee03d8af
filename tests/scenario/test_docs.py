"""The pages on scenarios are run as they are written."""

import json
import re
import shlex

import jsonschema
import pytest
from hypothesis import given, settings

from greenroom.authoring.tree_check import check_tree_document, looks_like_tree
from greenroom.macros import Macros
from greenroom.project.documents import parse_document
from greenroom.project.settings.scenario import ScenarioSettings
from greenroom.scenario.interpreter import run
from greenroom.scenario.loader import NODE_TYPES, json_schema, tree_from_document
from greenroom.scenario.tree import RunInputs, TreeState

from support.commands import REPOSITORY, greenroom
from support.random_trees import trees
from support.trees import Judge, node, say, sequence, tree

DOCS = REPOSITORY / "docs"
PUBLISHED = json.loads((DOCS / "scenario.schema.json").read_text(encoding="utf-8"))
VALIDATOR = jsonschema.Draft7Validator(PUBLISHED)


def examples(page, folder):
    """Each code block. One whose first line is `# NAME` is saved as that file first."""
    for language, text in re.findall(r"^```(\w+)\n(.*?)^```$", (DOCS / page).read_text(encoding="utf-8"), re.M | re.S):
        if named := re.match(r"# (\S+\.yaml)\n", text):
            (folder / named[1]).parent.mkdir(exist_ok=True)
            (folder / named[1]).write_text(text, encoding="utf-8")
        yield language, text


@pytest.mark.parametrize("page", ["trees-in-yaml.md", "testing-scenarios.md"])
def test_commands_print_what_the_page_shows(page, tmp_path):
    for language, text in examples(page, tmp_path):
        if language == "console":
            command, *shown = text.splitlines()
            result = greenroom(*shlex.split(command)[2:], cwd=tmp_path, env={"COLUMNS": "120"})
            printed = (result.stdout + result.stderr).replace("\\", "/")
            assert [line.rstrip() for line in printed.splitlines()] == shown, command
        elif language == "yaml" and looks_like_tree(value := parse_document(text, page).value):
            assert VALIDATOR.is_valid(value) == ("cacheyes" not in text)


async def test_the_reference_covers_every_type_with_examples_that_are_sound(tmp_path):
    page = (DOCS / "nodes.md").read_text(encoding="utf-8")
    fields = {field for name, node in NODE_TYPES.items() for field in node.schemas[name]["properties"]}
    assert [name for name in (*NODE_TYPES, *fields) if f"`{name}`" not in page] == []
    texts = [text for language, text in examples("nodes.md", tmp_path) if language in ("yaml", "json")]
    assert texts
    for text in texts:
        document = parse_document(text, tmp_path / "example.yaml")
        VALIDATOR.validate(document.value)
        assert check_tree_document(document, root=tmp_path) == []
        position, scene = (
            TreeState({"visits": 1}, seed="c"),
            RunInputs(Macros("Ann", "Bo"), 0.7, {"inventory": ["lantern"]}),
        )
        result = await run(tree_from_document(document, root=tmp_path), position, scene, ScenarioSettings(), Judge())
        assert (result.warnings, bool(result.block)) == ([], True), text


def test_the_published_schema_is_current():
    jsonschema.Draft7Validator.check_schema(PUBLISHED)
    assert json_schema() == PUBLISHED, "Run: python scripts/reference.py"


@settings(max_examples=25)
@given(trees(depth=2))
def test_the_schema_and_the_loader_agree(value):
    assert VALIDATOR.is_valid(value) == (not tree(value).mistakes)


@pytest.mark.parametrize(
    "typo",
    [
        node("qeury", "Q?"),
        {"data": "Q?"},
        node("query", "Q?", cacheyes=True),
        node("query", "Q?", yes={"add_scenario": ["x"]}),
        node("check_state", {"state": "k"}),
        node("check_sentiment", {"atleast": 1}),
        node("create_vars", {"v": {"valeu": 1}}),
        node("random_roll", {"low": 1, "high": 6}),
        node("invert", node=[say("a"), say("b")]),
        node("perform", [{"emote": "joy"}]),
    ],
)
def test_the_schema_rejects_typos_at_any_depth(typo):
    assert VALIDATOR.is_valid(sequence(node("succeed", node=[say("fine")])))
    assert not VALIDATOR.is_valid(sequence(node("succeed", node=[typo])))
