import asyncio
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from greenroom import Answer
from greenroom.scenario import lookahead
from greenroom.scenario.tree import TreeState

from support.random_trees import random_turns, trees
from support.trees import Judge, node, selector, sequence, succeed, walk


@settings(max_examples=100)
@given(trees(), st.integers(0, 999), st.integers(2, 4))
def test_looking_ahead_changes_nothing_but_the_number_of_waits(value, seed, small):
    async def play():
        position = TreeState(seed=str(seed))
        for judge, scene in random_turns(seed, 3):
            plain = await walk(value, judge, position, **scene)
            assert judge.calls == [[text] for text in dict.fromkeys(plain.asked)]
            for bound in (small, 1000):
                judge.calls.clear()
                assert await walk(value, judge, position, lookahead=bound, **scene) == plain
                asked = [text for call in judge.calls for text in call]
                assert len(asked) == len(set(asked))
                assert all(len(call) <= bound for call in judge.calls)
            assert len(judge.calls) == (1 if plain.asked else 0)
            position = replace(plain.tree_state, turn=position.turn + 1)

    asyncio.run(play())


@settings(max_examples=50)
@given(trees(), st.integers(0, 999))
def test_merged_ways_lose_no_question_whose_wording_is_fixed(value, seed):
    ((judge, scene),) = random_turns(seed, 1)
    plain = asyncio.run(walk(value, judge, **scene))
    judge.calls.clear()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lookahead, "WAYS", 1)
        assert asyncio.run(walk(value, judge, lookahead=1000, **scene)) == plain
    assert all(text.startswith(("Five", "Six")) for call in judge.calls[1:] for text in call)


@pytest.mark.parametrize(
    "gate",
    [
        node("check_state", {"state": "phase", "target": "night"}),
        node("check_fact", {"fact": "level", "at_least": 10}),
        node("check_sentiment", {"above": 0.8}),
        node("random_roll", {"low": 1, "high": 1_000_000, "target": 1_000_000}),
        node("cooldown", name="rest", turns=3, node=sequence()),
        node("query", "Cached?", name="cached"),
        node("invert", node=node("query", "First?")),
    ],
)
async def test_what_is_already_ruled_out_is_not_asked(gate):
    judge = Judge()
    value = sequence(
        node("query", "First?"), selector(sequence(gate, node("query", "Behind?")), node("query", "Last?"))
    )
    position = TreeState({"phase": "day", "cached": "NO"}, {"rest": {"turn": 0, "at": 0}}, turn=1)
    await walk(value, judge, position, lookahead=8, facts={"level": 3})
    assert judge.calls == [["First?", "Last?"]]


async def test_state_written_earlier_in_the_walk_opens_a_branch():
    judge = Judge(default=False)
    opened = sequence(node("check_state", {"state": "open", "target": True}), node("query", "Inside?"))
    await walk(sequence(succeed(node("query", "Key?", yes={"set_state": {"open": True}})), opened), judge, lookahead=8)
    assert judge.calls == [["Key?", "Inside?"]]


async def test_a_branch_that_only_an_unsure_answer_reaches_is_asked_too():
    judge = Judge(default=Answer(True, 0.6))
    cached = node("check_state", {"state": "key", "target": "YES"})
    value = sequence(node("query", "Key?", name="key", cacheYes=True), selector(cached, node("query", "Sure?")))
    await walk(value, judge, lookahead=8)
    assert judge.calls == [["Key?", "Sure?"]]


async def test_a_large_tree_is_asked_in_bounded_batches_from_the_left():
    judge = Judge({"Q6?": True}, default=False)
    result = await walk(selector(*(node("query", f"Q{n}?") for n in range(50))), judge, lookahead=4)
    assert judge.calls == [["Q0?", "Q1?", "Q2?", "Q3?"], ["Q4?", "Q5?", "Q6?", "Q7?"]]
    assert list(result.answers) == result.asked == [f"Q{n}?" for n in range(7)]


async def test_many_flags_that_are_all_read_later_still_need_one_wait():
    judge = Judge()
    asks = [succeed(node("query", f"Q{n}?", name=f"q{n}", cacheYes=True, cacheNo=True)) for n in range(30)]
    reads = [node("check_state", {"state": f"q{n}", "target": "YES"}) for n in range(30)]
    ruled_out = sequence(node("check_state", {"state": "phase", "target": "night"}), node("query", "Night?"))
    await walk(sequence(*asks, *reads, succeed(ruled_out), node("query", "Last?")), judge, lookahead=32)
    assert judge.calls == [[*(f"Q{n}?" for n in range(30)), "Last?"]]


async def test_a_question_is_judged_by_the_statement_of_the_node_that_asks_it():
    async def judge(questions):
        return [Answer(question.statement == "Right.") for question in questions]

    not_reached = sequence(node("query", "First?"), node("query", "Q?", statement="Wrong."))
    value = selector(not_reached, node("query", "Q?", statement="Right."))
    assert (await walk(value, judge, lookahead=8)).answers == {"First?": Answer(False), "Q?": Answer(True)}
