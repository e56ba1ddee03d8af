"""Random trees with every kind of node, over so few names that the nodes affect each other."""

import random

from hypothesis import strategies as st

from greenroom import Answer

from support.trees import node

KEYS = st.sampled_from(["a", "b", "n"])
VALUES = st.sampled_from(["YES", "NO", 1, 2, True, None])
QUESTIONS = st.sampled_from(
    ["One?", "Two?", "Three?", "Four, {{user}}?", "Five, {{state::a}}?", "Six, {{var::v}}?", "Seven, {{fact::f}}?"]
)
_ANSWERS = [Answer(True), Answer(False), Answer(True, 0.6), Answer(False, 0.6), Answer(True, 0.99), Answer(None)]
_EFFECTS = {
    "set_state": st.dictionaries(KEYS, VALUES, max_size=2),
    "increment_state": st.sampled_from([{"n": 1}, {"n": 2}, {"b": -1}, {"b": 1}]),
    "set_vars": st.sampled_from([{"v": 10}, {"v": 90}]),
    "add_scenarios": st.sampled_from([["x"], ["{{state::n}}"]]),
    "perform": st.just({"type": "wave"}),
}
_BLOCK = st.fixed_dictionaries({}, optional=_EFFECTS)
_TESTS = st.one_of(
    st.fixed_dictionaries({"target": VALUES}),
    st.sampled_from([{"at_least": 2}, {"below": 1}, {"above": 1, "at_most": 3}, {"exists": True}, {"contains": "E"}]),
)


def _condition(type, data, **more):
    optional = {"yes": _BLOCK, "no": _BLOCK, **more}
    return st.fixed_dictionaries({"type": st.just(type), "data": data}, optional=optional)


_QUERY = _condition("query", QUESTIONS, name=KEYS, cacheYes=st.booleans(), cacheNo=st.booleans())
_OTHERS = st.one_of(
    _condition("random_roll", st.just({"low": 1, "high": 6, "target": 4})),
    _condition("check_state", st.builds(lambda key, tests: {"state": key, **tests}, KEYS, _TESTS)),
    _condition("check_fact", _TESTS.map(lambda tests: {"fact": "f", **tests})),
    _condition("check_sentiment", st.sampled_from([{"at_least": 0.7}, {"below": 0.4}])),
    st.one_of([data.map(lambda data, kind=kind: node(kind, data)) for kind, data in _EFFECTS.items()]),
    st.sampled_from([node("create_vars", {"v": {"value": 5, "prompt": "V:"}}), node("task"), node("random_roll")]),
)
_WRAPPERS = [
    *(node(kind) for kind in ("invert", "succeed", "succeed", "succeed", "fail", "decorator")),
    node("loop", loop=2),
    node("cooldown", turns=1),
    node("cooldown", cooldown=90, name="shared"),
]


@st.composite
def trees(draw, depth=3):
    if depth == 0 or (depth < 3 and draw(st.integers(0, 2)) == 0):
        made = draw(_QUERY if draw(st.booleans()) else _OTHERS)
    else:
        kind = draw(st.sampled_from(["sequence", "sequence", "selector", "selector", "random"]))
        made = node(kind, nodes=[draw(trees(depth - 1)) for _ in range(draw(st.integers(2, 3)))])
    return {**draw(st.sampled_from(_WRAPPERS)), "node": made} if draw(st.booleans()) else made


def random_turns(seed, count):
    """For each turn, a judge that keeps to its answers, and the scene's fields."""
    chance = random.Random(seed)
    for number in range(count):
        facts = chance.choice([{}, {"f": 1}, {"f": 2.5}, {"f": "YES"}, {"f": None}, {"f": True}])
        scene = {"sentiment": chance.choice([0.1, 0.5, 0.7]), "facts": facts, "now": 60 * number}
        yield _ChanceJudge(f"{seed} {number}"), scene


class _ChanceJudge:
    def __init__(self, seed):
        self.seed, self.calls = seed, []

    async def __call__(self, questions):
        self.calls.append([question.text for question in questions])
        return [random.Random(self.seed + question.text).choice(_ANSWERS) for question in questions]
