"""The studio's forms change data, and the text follows with its comments."""

import copy
import re
from random import Random

import pytest

from greenroom import InputError
from greenroom.project.documents import parse_document
from greenroom.project.rewriting import rewritten

YAML = """\
# The whole file
type: sequence  # on the root
nodes:
  # about a
  - type: query  # inside a
    name: a
    # within a
    data: Paid?
    yes: {add_scenarios: [Aboard.]}

  # about b
  - type: selector
    name: b
    nodes:
    # about c
    - {type: set_state, name: c, data: {id: 123456789012345678901}}
    - type: add_scenarios
      name: d
      data: |  # inside d
        Two
        # lines
  -
    type: random
    name: e
    nodes: []  # inside e
# The end
"""
JSON = """\
// The whole file
{
  "type": "sequence", // on the root
  "nodes": [
    {
      // inside a
      "type": "query", "name": "a", "data": "Paid?",
    },
    {"type": "selector", "name": "b", "nodes": [{"type": "task", "name": "c" /* inside c */}, {"name": "d"}]},
    // about e
    {"type": "random", "name": "e", "nodes": []} // inside e
  ]
}
// The end
"""
TEXTS = ["yes", "a: b # c", "{{user}} waves.", "one\ntwo", " padded \n\n", "🐝 नमस्ते", "", "12:30", "- x\n  y", "[a, b]"]


def nodes_of(node):
    yield node
    for child in node.get("nodes", ()):
        yield from nodes_of(child)


def changed(tree, dice, name):
    """One thing that a form can do."""
    parents = [node for node in nodes_of(tree) if "nodes" in node]
    parent, way = dice.choice(parents), dice.choice(["add", "edit", "move", "move", "delete", "wrap", "unwrap"])
    children = parent["nodes"]
    if way == "add" or not children:
        new = {"type": "query", "name": name, "no": {"add_scenarios": dice.sample(TEXTS, 2)}}
        children.insert(dice.randint(0, len(children)), new)
    elif way == "edit":
        dice.choice([*nodes_of(tree)])[dice.choice(["data", "type", "comment"])] = dice.choice(TEXTS)
    else:
        at = dice.randrange(len(children))
        child = children.pop(at)
        if way == "wrap":
            children.insert(at, {"type": "sequence", "name": name, "nodes": [child]})
        elif way == "unwrap":
            children[at:at] = child["nodes"] if len(child.get("nodes", ())) == 1 else [child]
        elif way == "move":
            others = dice.choice([node for node in nodes_of(tree) if "nodes" in node])["nodes"]
            others.insert(dice.randint(0, len(others)), child)


@pytest.mark.parametrize(("first", "file"), [(YAML, "tree.yaml"), (JSON, "tree.json")], ids=["yaml", "json"])
def test_any_run_of_changes_is_written_and_each_comment_stays_while_its_node_does(first, file):
    comments = re.findall(r"(?:about|inside|within) \w\b|The whole file|The end|on the root", first)
    for seed in range(40):
        dice, text = Random(seed), first
        for step in range(6):
            tree = copy.deepcopy(parse_document(text, file).value)
            changed(tree, dice, f"new{step}")
            text = rewritten(text, file, tree)
            assert parse_document(text, file).value == tree
            names = {node.get("name") for node in nodes_of(tree)}
            expected = [each for each in comments if each[-2] != " " or each[-1] in names]
            # Those of a node that is gone may stay, where its child has taken its place.
            assert [each for each in expected if text.count(each) != 1] == [], (seed, text)


def test_a_wrapper_that_is_taken_away_leaves_its_comments():
    text = "nodes:\n  # above\n  - type: succeed  # beside\n    node:\n      # within\n      type: task  # own\n"
    expected = "nodes:\n  # above\n  # beside\n  # within\n  - type: task  # own\n"
    assert rewritten(text, "a.yaml", {"nodes": [{"type": "task"}]}) == expected


def test_only_the_changed_line_changes_though_a_browser_has_rounded_a_number():
    tree = parse_document(YAML, "tree.yaml").value
    tree["nodes"][0]["type"] = "task"
    tree["nodes"][1]["nodes"][0]["data"]["id"] = float(123456789012345678901)
    assert rewritten(YAML, "tree.yaml", tree) == YAML.replace("type: query", "type: task")


def test_a_change_that_would_reach_an_alias_too_is_refused():
    text = "one: &shared {mood: calm}\ntwo: *shared\nthree: 3\n"
    calm = {"mood": "calm"}
    assert rewritten(text, "a.yaml", {"one": calm, "two": calm, "three": 4}) == text.replace("3", "4")
    with pytest.raises(InputError, match="Make it in the text"):
        rewritten(text, "a.yaml", {"one": {"mood": "cross"}, "two": calm, "three": 3})


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("name Odile\ndescription: She rows.\n", 1),
        ("name: Odile\ngreeting\n\ndescription: She rows.\n", 2),
        ('name: Odile\ngreeting: "Evening.\nage: 4\ndescription: "She rows."\n', 2),
        ("name: Odile\ngreeting: 'Evening.\nage: 4\n", 2),
        ("name: Odile\ntags: [a, b\nage: 4\ndescription: x\n", 2),
        ("nodes:\n  - type query\n    data: Paid?\n", 2),
        ("name: Odile\n  age: 4\n", 2),
        ("tags: [\n  {a: 1},\n  {b: 2}\n  {c: 3}\n]\n", 4),
    ],
)
def test_a_yaml_mistake_names_its_own_line(text, line):
    with pytest.raises(InputError) as raised:
        parse_document(text, "a.yaml")
    assert raised.value.line == line
