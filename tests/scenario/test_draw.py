import io
import json
import re

from rich.console import Console

from greenroom import Answer
from greenroom.authoring.draw import draw_mermaid, draw_path, draw_tree
from greenroom.scenario.tree import TreeState

from support.commands import greenroom
from support.trees import Judge, node, say, selector, sequence, tree, walk

MARKUP = '[red]:smile: "] --> x["<b>`#35;` %%{init}%% \x1b[2J\nend'


def shown(drawing):
    console = Console(file=io.StringIO(), width=200)
    console.print(drawing)
    return [line.rstrip() for line in console.file.getvalue().splitlines()]


async def test_a_stored_path_says_why_each_node_went_as_it_did():
    value = selector(
        node("query", "Is {{user}} lost?"),
        node("query", "Old?", name="old"),
        node("query", "New?", cacheNo=True, no={"set_state": {"k": 1}}),
        node("check_state", {"state": "k", "above": 1}),
        node("check_fact", {"fact": "zone", "target": "inn"}),
        node("cooldown", name="rest", turns=1, node=say("never")),
        sequence(node("random", nodes=[say("only")]), node("check_state", {"state": "k"})),
    )
    judge = Judge({"Is Ann lost?": Answer(None, note="it rambled"), "New?": Answer(False, 0.97)})
    result = await walk(value, judge, TreeState({"old": "NO"}, {"rest": {"turn": 0, "at": 0}}))
    assert shown(draw_path(json.loads(json.dumps(result.path)))) == [
        "✗ selector",
        "├── ✗ query: Is Ann lost? → unknown; it rambled",
        '├── ✗ query "old": Old? → no; from the cache',
        "├── ✗ query: New? → no, 97% sure; now cached",
        "│   └── k = 1",
        "├── ✗ check_state: k is above 1 → it is 1",
        '├── ✗ check_fact: zone is "inn" → it is not set',
        '├── ✗ cooldown "rest": 1 turn → still waiting',
        "└── ✗ sequence",
        "    ├── ✓ random → chose child 1",
        "    │   └── ✓ add_scenarios: “only”",
        "    └── ✗ check_state → 'data' needs a test: target, above, at_least, below, at_most, contains, exists.",
    ]


async def test_text_stays_text_in_the_terminal():
    value = node("query", MARKUP)
    for drawing in (draw_tree(tree(value)), draw_path((await walk(value)).path)):
        (line,) = shown(drawing)
        assert MARKUP.replace("\x1b", " ").replace("\n", " ") in line


def test_text_stays_text_in_mermaid():
    _, line = draw_mermaid(tree(node("query", MARKUP))).splitlines()
    label = re.fullmatch(r' *n0\(\["query<br>([^"<>`%\[\]]*)"\]\)', line)[1]
    assert re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) == MARKUP.replace("\x1b", " ").replace("\n", " ")


def test_a_cards_tree_is_drawn_and_a_card_without_one_is_explained(tmp_path):
    card = tmp_path / "bo.json"
    card.write_text(json.dumps({"name": "Bo", "extensions": {"greenroom": {"scenario": say("Hi.")}}}), encoding="utf-8")
    assert greenroom("draw", card).stdout.strip() == "add_scenarios: “Hi.”"
    card.write_text('{"name": "Bo"}', encoding="utf-8")
    result = greenroom("draw", card)
    assert (result.returncode, "carries no tree" in result.stderr) == (1, True)
