import json
from dataclasses import asdict, replace

import pytest

from greenroom import Answer, ModelError, Question
from greenroom.scenario.tree import TreeState

from support.trees import Judge, either, node, say, selector, sequence, succeed, walk

BLOCKS = {"yes": {"add_scenarios": ["Y"]}, "no": {"add_scenarios": ["N"]}}
DIE = node("random_roll", {"low": 1, "high": 6, "target": 1})


async def test_vars_as_the_extensions_readme_writes_them():
    data = {
        "trust": {"value": 40, "prompt": "Trust:"},
        "2": {"defaultValue": 500, "prompt": "Two:   "},
        "1": {"value": "12.5", "prompt": "One:"},
        "hidden": {"value": -20, "prompt": "Hidden:"},
        "unlabelled": {"value": 3},
    }
    result = await walk(node("succeed", node=[node("create_vars", data)]))
    assert result.block == "Private stage notes. Never quote them.\nParameters:\nTrust: 40%\nTwo: 100%\nOne: 12.5%\n"
    assert result.vars == {"trust": 40, "2": 100, "1": 12.5, "hidden": -1, "unlabelled": 3}


async def test_labels_do_not_outlive_their_run():
    declare = sequence(node("query", "Q?"), node("create_vars", {"v": {"value": 1, "prompt": "V:"}}))
    value = sequence(succeed(declare), node("set_vars", {"v": 9}))
    first = await walk(value)
    assert "V: 9%" in first.block
    assert (await walk(value, Judge(default=False), first.tree_state)).block == ""


async def test_fragments_take_macros_and_may_be_empty():
    fragments = {"preamble": "Notes for {{char}}:\n", "scenarios_heading": ""}
    result = await walk(node("add_scenarios", "One whole line."), settings=fragments)
    assert result.block == "Notes for Bo:\nOne whole line.\n"


async def test_unknown_fails_fires_neither_block_and_is_never_cached():
    query = node("query", "Q?", name="q", cacheYes=True, cacheNo=True, **BLOCKS)
    result = await walk(either(query), Judge(default=Answer(None, note="it rambled")))
    assert (result.scenarios, result.tree_state.state) == (["no"], {})
    assert result.path[2].items() >= {"answer": None, "note": "it rambled", "result": "failure"}.items()


@pytest.mark.parametrize(
    ("confidence", "state", "cache"),
    [(None, {"q": "NO"}, "stored"), (0.95, {"q": "NO"}, "stored"), (0.9, {}, "unsure")],
)
async def test_only_a_confident_answer_becomes_permanent(confidence, state, cache):
    result = await walk(node("query", "Q?", name="q", cacheNo=True, **BLOCKS), Judge(default=Answer(False, confidence)))
    assert (result.scenarios, result.tree_state.state, result.path[0]["cache"]) == (["N"], state, cache)


async def test_a_failed_judge_is_tried_once_and_the_run_goes_on():
    calls = []

    async def judge(questions):
        calls.append(questions)
        raise ModelError("no answer from the server.")

    value = selector(
        node("query", "A {{user}}?", statement="{{user}} is A.", cacheNo=True), node("query", "B?"), say("z")
    )
    result = await walk(value, judge)
    assert calls == [[Question("A Ann?", "Ann is A.")]]
    assert (result.scenarios, result.asked, result.tree_state.state) == (["z"], ["A Ann?", "B?"], {})
    assert len(result.warnings) == 1
    assert "no answer from the server" in result.warnings[0]


async def test_a_query_that_writes_its_own_name_fires_once():
    result = await walk(node("query", "Q?", name="q", yes={"set_state": {"q": "YES"}, "add_scenarios": ["Y"]}))
    assert result.scenarios == ["Y"]


async def test_a_cache_without_a_name_is_kept_under_the_question():
    cached = node("query", "Is {{user}} in?", cacheYes=True)
    first = await walk(cached)
    assert first.tree_state.state == {"Is Ann in?": "YES"}
    edited = sequence(say("new"), cached, either(node("query", "Is {{user}} in?")))
    second = await walk(edited, Judge(default=False), first.tree_state)
    assert (second.scenarios, second.asked) == (["new", "no"], ["Is Ann in?"])


@pytest.mark.parametrize(
    "broken",
    [
        node("random_roll"),
        node("random_roll", {"low": 6, "high": 1, "target": 3}),
        node("random_roll", {"low": "one", "high": 6, "target": 3}),
        node("check_state", {"state": "unset"}),
        node("check_state", {"state": "n", "below": "many"}),
        node("invert"),
    ],
)
async def test_a_broken_node_fails_and_is_reported(broken):
    result = await walk(either(broken))
    assert result.scenarios == ["no"]
    assert result.warnings == [f"tree.json:7: {result.warnings[0].split(': ', 1)[1]}"]
    assert result.path[2]["error"] in result.warnings[0]


@pytest.mark.parametrize(
    ("tests", "value", "in_state", "in_facts"),
    [
        ({"at_least": 3}, {"k": 3}, True, True),
        ({"above": 3}, {"k": 3}, False, False),
        ({"above": 1, "below": 3}, {"k": 3}, False, False),
        ({"at_most": "3"}, {"k": 2.5}, True, True),
        ({"below": 3}, {}, True, False),
        ({"below": 3}, {"k": True}, False, False),
        ({"below": 3}, {"k": "1"}, False, False),
        ({"target": 0}, {}, False, False),
        ({"target": 1}, {"k": 1.0}, True, True),
        ({"target": [1]}, {"k": [1]}, False, False),
        ({"exists": True}, {"k": False}, True, True),
        ({"exists": False}, {"k": None}, True, True),
        ({"contains": "key"}, {"k": ["rope", "key"]}, True, True),
        ({"contains": 1}, {"k": [True]}, False, False),
        ({"contains": "wood"}, {"k": "Darkwood"}, True, True),
    ],
)
async def test_comparisons(tests, value, in_state, in_facts):
    by_state = await walk(node("check_state", {"state": "k", **tests}, **BLOCKS), position=TreeState(value))
    by_fact = await walk(node("check_fact", {"fact": "k", **tests}, **BLOCKS), facts=value)
    assert (by_state.scenarios == ["Y"], by_fact.scenarios == ["Y"]) == (in_state, in_facts)


async def test_facts_may_be_nested():
    value = sequence(node("check_fact", {"fact": "quest.stage", "target": 2}), say("{{fact::quest.stage}}"))
    assert (await walk(value, facts={"quest": {"stage": 2}})).scenarios == ["2"]


@pytest.mark.parametrize(("sentiment", "expected"), [(0.7 + 0.1, "yes"), (0.79, "no")])
async def test_sentiment_is_compared_without_rounding_errors(sentiment, expected):
    result = await walk(either(node("check_sentiment", {"at_least": 0.8})), sentiment=sentiment)
    assert result.scenarios == [expected]


async def test_counters_start_at_zero_and_leave_other_values_alone():
    value = node("loop", loop=3, node=node("increment_state", {"new": 1, "debt": -0.1, "name": 1}))
    result = await walk(value, position=TreeState({"debt": 1, "name": "Ann"}))
    assert json.dumps(result.tree_state.state) == '{"debt": 0.7, "name": "Ann", "new": 3}'
    assert ["'name' holds \"Ann\"" in warning for warning in result.warnings] == [True]


async def test_a_loop_stops_when_its_child_fails():
    child = sequence(node("check_state", {"state": "n", "below": 4}), node("increment_state", {"n": 1}))
    result = await walk(either(node("loop", node=child)))
    assert (result.scenarios, result.tree_state.state, result.warnings) == (["no"], {"n": 4}, [])


async def test_endless_loops_are_bounded_even_when_nested():
    count = node("loop", node=node("increment_state", {"n": 1}))
    result = await walk(count)
    assert result.tree_state.state == {"n": 100}
    assert "100 rounds" in result.warnings[0]
    result = await walk(sequence(node("loop", node=node("loop", node=node("loop", node=count))), say("after")))
    assert result.tree_state.state["n"] <= 10_000
    assert result.scenarios == ["after"]


@pytest.mark.parametrize(
    ("fields", "times", "expected"),
    [
        ({}, [0, 4.9, 5, 6], "yes no yes no"),
        ({"cooldown": 60}, [0, 59, 61, 3], "yes no yes yes"),
        ({"turns": 2}, [0, 0, 999, 999, 999], "yes no no yes no"),
        ({"turns": 1, "cooldown": 60}, [0, 1, 2, 70, 999], "yes no no yes no"),
    ],
)
async def test_cooldown(fields, times, expected):
    position, got = TreeState(), []
    for turn, now in enumerate(times, 1):
        result = await walk(
            either(node("cooldown", node=sequence(), **fields)), None, replace(position, turn=turn), now=now
        )
        position = TreeState(**json.loads(json.dumps(asdict(result.tree_state))))
        got += result.scenarios
    assert " ".join(got) == expected


async def test_a_cooldown_survives_an_edit_elsewhere_and_keeps_to_itself():
    rain, wind = (succeed(node("cooldown", turns=5, node=say(text))) for text in ("rain", "wind"))
    first = await walk(rain)
    assert (await walk(sequence(wind, rain), position=first.tree_state)).scenarios == ["wind"]


async def test_dice_rewind_and_go_on_from_where_they_stopped():
    ten = node("loop", loop=10, node=DIE)
    first = await walk(ten, position=TreeState(seed="s"))
    second = await walk(ten, position=first.tree_state)
    assert first.rolls + second.rolls == (await walk(sequence(ten, ten), position=TreeState(seed="s"))).rolls
    assert first.rolls != second.rolls
    assert first.rolls != (await walk(ten, position=TreeState(seed="t"))).rolls


async def test_random_runs_each_child_about_as_often():
    choice = node("random", nodes=[say("1"), say("2"), say("3")])
    result = await walk(node("loop", loop=30, node=node("loop", loop=30, node=choice)))
    assert result.scenarios == [str(roll) for roll in result.rolls]
    assert all(250 < result.rolls.count(side) < 350 for side in (1, 2, 3))


async def test_actions_come_from_nodes_and_blocks_with_their_macros_expanded():
    give = {"type": "give", "to": "{{user}}", "items": ["{{state::prize}}"], "count": 2}
    value = sequence(node("perform", {"type": "doEmote", "emote": "joy"}), node("query", "Q?", yes={"perform": [give]}))
    result = await walk(value, position=TreeState({"prize": "key"}))
    assert result.actions == [
        {"type": "doEmote", "emote": "joy"},
        {"type": "give", "to": "Ann", "items": ["key"], "count": 2},
    ]


async def test_questions_see_the_state_so_far_and_the_block_sees_it_at_the_end():
    value = sequence(
        node("create_vars", {"v": {"value": 7}}),
        say("{{state::who}} {{var::v}}"),
        node("query", "Is it {{state::who}}?", yes={"set_state": {"who": "the maid"}}),
    )
    result = await walk(value, position=TreeState({"who": "the cook"}))
    assert (result.asked, result.scenarios) == (["Is it the cook?"], ["the maid 7"])


async def test_a_players_name_and_facts_are_never_expanded():
    value = sequence(node("create_vars", {"v": {"value": 1, "prompt": "{{user}}:"}}), say("{{user}} {{fact::f}}"))
    result = await walk(value, None, TreeState({"secret": "oak"}), user="{{char}}", facts={"f": "{{state::secret}}"})
    assert result.block.endswith("{{char}}: 1%\nScenario:\n{{char}} {{state::secret}}\n")


async def test_a_result_shares_nothing_with_the_position_that_went_in():
    position = TreeState({"bag": ["rope"]})
    result = await walk(node("cooldown", node=sequence(DIE, node("set_state", {"k": 1}))), position=position)
    result.tree_state.state["bag"].append("key")
    assert position == TreeState({"bag": ["rope"]})
