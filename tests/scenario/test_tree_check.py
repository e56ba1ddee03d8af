import asyncio
import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from greenroom.authoring import explore
from greenroom.authoring.check import check_file
from greenroom.authoring.tree_check import check_tree_document, looks_like_rehearsal, looks_like_tree
from greenroom.project.documents import Document
from greenroom.scenario import schema
from greenroom.scenario.loader import NODE_TYPES
from greenroom.scenario.tree import TreeState

from support.random_trees import random_turns, trees
from support.trees import document, either, node, say, selector, sequence, succeed, tree, walk

MISTAKES = """\
type: sequence
nodes:
  - type: create_vars
    data: {trust: {value: 5, promt: "Trust:"}}
  - type: qeury
    name: paid
    data: Did {{usr}} pay?
    cacheyes: true
    yes:
      set_vars: {trsut: 9}
  - type: query
    name: paid
    data: Is it raining?
  - type: succeed
    node:
      type: check_state
      data: {state: phase, target: night}
  - type: random_roll
    name: luck
    data: {low: 1, high: 6, target: 7}
  - type: add_scenarios
    data: [Never.]
"""


def problems(value):
    return [f"{problem.level} {problem.message}" for problem in check_tree_document(document(value))]


def check_state(key, **tests):
    return node("check_state", {"state": key, **tests})


def test_every_mistake_is_listed_at_once_with_its_line_and_node():
    expected = [
        "error tree.json:4: create_vars: unknown field 'promt'. Did you mean 'prompt'?",
        "error tree.json:5: node \"paid\": unknown type 'qeury'. Did you mean 'query'?",
        "error tree.json:8: node \"paid\": unknown field 'cacheyes'. Did you mean 'cacheYes'?",
        "error tree.json:10: node \"paid\": the var 'trsut' is never declared. Did you mean 'trust'?",
        "error tree.json:12: query \"paid\": two questions have the name 'paid'",
        'error tree.json:20: random_roll "luck": the roll cannot succeed',
        "warning tree.json:7: node \"paid\": there is no macro 'usr'",
        "warning tree.json:17: check_state \"phase\": the state 'phase' is read but never written.",
        'warning tree.json:21: add_scenarios "Never.": this node can never run.',
    ]
    assert [found[: len(start)] for found, start in zip(problems(MISTAKES), expected, strict=True)] == expected


@pytest.mark.parametrize(
    "value",
    [
        sequence(succeed(node("query", "Q?", name="q", cacheYes=True)), either(check_state("q", target="YES"))),
        sequence(node("increment_state", {"n": 1}), either(check_state("n", at_least=500))),
        sequence(
            node("query", "Q?", yes={"increment_state": {"n": 2}}, no={"increment_state": {"n": -3}}),
            selector(check_state("n", target=7), check_state("n", below=-9), say("{{state::n}}")),
        ),
        selector(sequence(check_state("met", target=True), say("Again.")), node("set_state", {"met": True})),
        selector(*(either(node("check_sentiment", {"above": 0.31, "below": 0.32}))["nodes"])),
        sequence(*(node("check_fact", {"fact": "bag", "contains": item}) for item in "ab"), say("{{fact::bag}}")),
        either(node("cooldown", turns=2, node=node("random", nodes=[say("a"), say("b"), say("c")]))),
        sequence(node("query", "Is {{fact::a}} in?"), either(node("query", "Is {{fact::b}} in?"))),
        sequence(node("query", "Q?", name="q", cacheYes=True), either(node("query", "Q?"))),
        sequence(node("set_vars", {"v": 1}), node("create_vars", {"v": {"value": 1}}), say("{{var::v}} {{time}}")),
        {**say("x"), "$schema": "scenario.schema.json", "comment": "Fine."},
    ],
)
def test_a_correct_tree_raises_no_alarm(value):
    assert problems(value) == []


@pytest.mark.parametrize(
    "before",
    [
        node("fail", node=say("x")),
        sequence(node("query", "Q?"), node("invert", node=node("query", "Q?"))),
        sequence(node("set_state", {"phase": "day"}), check_state("phase", target="Day")),
        sequence(node("increment_state", {"n": 2}), check_state("n", target=5)),
        sequence(node("check_sentiment", {"above": 0.7}), node("check_sentiment", {"below": 0.3})),
        node("check_sentiment", {"at_least": 70}),
        sequence(*(node("check_fact", {"fact": "zone", "target": zone}) for zone in ("inn", "mill"))),
        sequence(*(succeed(node("query", f"{n}?", name=f"q{n}", cacheYes=True)) for n in range(40)), node("task")),
    ],
)
def test_a_node_that_nothing_leads_to_is_found(before):
    found = [each for each in problems(sequence(before, sequence(say("a"), say("b")))) if "this node can never" in each]
    assert len(found) == 1
    assert found[0].startswith("warning")
    assert "nor can the 2 nodes under it" in found[0]


def test_at_its_bound_the_search_says_so_and_claims_nothing(monkeypatch):
    monkeypatch.setattr(explore, "STEPS", 500)
    found = problems(sequence(node("increment_state", {"n": 1}), check_state("n", above=900), say("Late.")))
    assert [each.split()[0] for each in found] == ["note", "note"]
    assert "bound of 500 steps" in found[0]
    assert found[1].endswith('"Late.": not reached within the bound.')


@settings(max_examples=50)
@given(trees(), st.integers(0, 999))
def test_what_is_said_never_to_happen_never_happens_in_play(value, seed):
    async def play():
        position, happened = TreeState(seed=str(seed)), set()
        for judge, scene in random_turns(seed, 12):
            result = await walk(value, judge, position, **scene)
            happened |= {(visit["node"], None) for visit in result.path}
            decided = [visit for visit in result.path if visit.get("answer", True) is not None]
            happened |= {(visit["node"], visit["result"] == "success") for visit in decided}
            position = replace(result.tree_state, turn=position.turn + 1)
        return happened

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(explore, "STEPS", 2000)
        found = explore.explore(tree(value))
    assert not (found.complete and found.missed & asyncio.run(play()))


def test_subtrees_share_vars_and_state_and_report_their_own_lines(tmp_path):
    main = sequence(node("subtree", "part.yaml"), node("subtree", "part.yaml"), node("set_vars", {"v": 1}))
    (tmp_path / "main.json").write_text(json.dumps(main), encoding="utf-8")
    (tmp_path / "part.yaml").write_text("type: create_vars\ndata:\n  v: {value: lots}\n", encoding="utf-8")
    (found,) = check_file(tmp_path / "main.json", tmp_path).problems
    assert found.message.endswith("part.yaml:3: create_vars: 'value' must be a number, not \"lots\".")
    (tmp_path / "part.yaml").write_text("type: [", encoding="utf-8")
    at_each_use = check_file(tmp_path / "main.json", tmp_path).problems
    assert ["part.yaml:1: not valid YAML" in each.message for each in at_each_use] == [True, True]
    assert [each.level for each in check_file(tmp_path / "gone.json", tmp_path).problems] == ["error"]


_FIELDS = ["name", "data", "node", "nodes", "yes", "loop", "turns", "state", "target", "low", "high", *schema.BLOCK]
_JUNK = st.recursive(
    st.sampled_from([None, True, 0, -1, 2.5, 1e308, 10**400, "", "x", "3", "{{state::x}}", "a\nb"]),
    lambda inner: st.one_of(
        st.lists(inner, max_size=2),
        st.dictionaries(st.sampled_from([*_FIELDS, "type", "value", "above"]), inner, max_size=3),
        st.builds(
            lambda kind, fields, data: {**fields, "type": kind, "data": data},
            st.sampled_from(list(NODE_TYPES)),
            st.dictionaries(st.sampled_from(_FIELDS), inner, max_size=2),
            inner,
        ),
    ),
    max_leaves=10,
)


@settings(max_examples=300)
@given(st.sampled_from(list(NODE_TYPES)), st.dictionaries(st.sampled_from(_FIELDS), _JUNK, max_size=2), _JUNK)
def test_junk_gets_messages_and_never_a_crash(kind, fields, data):
    found = check_tree_document(Document({**fields, "type": kind, "data": data}, "tree.json"))
    assert all(problem.message.startswith("tree.json: ") for problem in found)


@pytest.mark.parametrize(
    ("value", "kind"),
    [
        (say("x"), "tree"),
        ({"type": "sequnce"}, "tree"),
        ({"nodes": []}, "tree"),
        (node("cooldown", turns=2, node=say("x")), "tree"),
        ({"scenario": "a.json", "turns": []}, "rehearsal"),
        ([{"turns": [{}]}], "rehearsal"),
        ({"name": "Bo", "type": "elf", "scenario": "An inn."}, None),
        ({"spec": "chara_card_v2", "type": "x", "data": {}}, None),
        ([], None),
    ],
)
def test_kinds_of_file_are_told_apart(value, kind):
    assert (looks_like_tree(value), looks_like_rehearsal(value)) == (kind == "tree", kind == "rehearsal")
