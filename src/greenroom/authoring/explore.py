"""Plays a tree from empty state over all answers, rolls, facts and sentiments, to see what can ever happen."""

import heapq
import itertools
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from greenroom.comparisons import UNSET, Comparison, is_number
from greenroom.macros import Macros
from greenroom.scenario.branching import BranchingWalk, Horizon
from greenroom.scenario.nodes import FEELINGS, Broken, Check, Condition, Query
from greenroom.scenario.state import Effects
from greenroom.scenario.tree import Key, Node, RunInputs, Tree, TreeState, Undecided, answer_key, seeded_dice
from greenroom.types import Json, JsonObject, Question

STEPS = 30_000
# A node's number, and None for its running at all, or one of its two outcomes.
Event: TypeAlias = tuple[int, bool | None]


@dataclass(frozen=True)
class Exploration:
    """`missed` holds the events that never happened. Unless `complete`, they may lie beyond the bound."""

    missed: frozenset[Event]
    complete: bool


def explore(tree: Tree, shared: Collection[str] = ()) -> Exploration:
    """Other trees write the `shared` keys, so those may hold anything."""
    survey = _Survey(tree, shared)
    horizon = Horizon(tree, survey.reads, [("state", key) for key in survey.lasting])
    waiting = [(0, 0, _GuessingWalk(survey, {}))]
    seen: set[Hashable] = set()
    queued: Counter[int] = Counter()
    order = itertools.count(1)
    steps = 0
    while waiting and survey.missed and steps < STEPS:
        for walk in heapq.heappop(waiting)[2].onward()[0]:
            steps += 1
            if walk.node is None:
                walk = _GuessingWalk(survey, survey.carried(walk.state))
            assert walk.node is not None
            if (identity := horizon.settle(walk)) not in seen:
                seen.add(identity)
                # The least trodden node goes first, which finds most of a tree long before the bound.
                queued[walk.node.number] += 1
                heapq.heappush(waiting, (queued[walk.node.number], -next(order), walk))
    return Exploration(frozenset(survey.missed), complete=not (waiting and survey.missed))


class _Survey:
    """What is worth telling apart in this tree, and what has yet to happen."""

    def __init__(self, tree: Tree, shared: Collection[str]) -> None:
        self.tree, self.shared = tree, shared
        self.missed: set[Event] = {event for node in tree.nodes for event in _events(node)}
        self.checks: dict[Key, list[Check]] = defaultdict(list)
        self._counter_steps: dict[str, set[float]] = defaultdict(set)
        for node in tree.nodes:
            if isinstance(node, Check):
                self.checks[node.source, node.key].append(node)
            for key, step in (pair for _, effects in node.blocks() for pair in effects.increment_state):
                self._counter_steps[key].add(step)
        queries = [node for node in tree.nodes if isinstance(node, Query)]
        names, questions = Counter(node.name for node in queries), Counter(node.question for node in queries)
        # A cache that nothing else looks at only repeats an answer that the judge could give again.
        self.lasting = {key for source, key in self.checks if source == "state"} | {
            node.name or node.question
            for node in queries
            if questions[node.question] > 1 or (node.name and names[node.name] > 1)
        }

    def reads(self, node: Node) -> Iterator[Key]:
        if isinstance(node, Query) and not _varies(node.question, node.statement):
            yield answer_key(Question(node.question, node.statement))
        elif isinstance(node, Check) and node.source != "state":
            yield (node.source, node.key)

    def carried(self, state: JsonObject) -> JsonObject:
        return {key: self._capped(key, value) for key, value in state.items() if key in self.lasting}

    def _capped(self, key: str, value: Json) -> Json:
        """A counter that only moves one way looks the same anywhere beyond the last number it is compared with."""
        steps = self._counter_steps.get(key)
        if not steps or not is_number(value):
            return value
        marks = [0, *(mark for check in self.checks.get(("state", key), ()) for mark in check.comparison.numbers())]
        if min(steps) >= 0:
            return min(value, max(marks) + 1)
        return max(value, min(marks) - 1) if max(steps) <= 0 else value


class _GuessingWalk(BranchingWalk):
    """A walk that is undecided about everything outside its state."""

    def __init__(self, survey: _Survey, state: JsonObject) -> None:
        super().__init__(
            survey.tree, TreeState(state), RunInputs(Macros("", "")), seeded_dice(""), cache_confidence=0.5
        )
        self._survey = survey

    def question(self, text: str, statement: str | None) -> Question:
        return Question(f"{text}\0{self.steps}" if _varies(text, statement) else text, statement)

    def enter(self, node: Node, visit: JsonObject) -> Node | bool:
        self._survey.missed.discard((node.number, None))
        # A broken node is reported already. Once mended, it may go either way.
        return bool(self._guess([True, False])) if isinstance(node, Broken) else super().enter(node, visit)

    def fire(self, node: Node, succeeded: bool, effects: Effects, visit: JsonObject) -> bool:
        self._survey.missed.discard((node.number, succeeded))
        return super().fire(node, succeeded, effects, visit)

    def roll(self, low: int, high: int, only_ends_differ: bool = False) -> int:
        return self._guess_roll(low, high, only_ends_differ)

    def is_cooling_down(self, key: str, seconds: float, turns: int) -> bool:
        return bool(self._guess([False, True]))

    def test(self, source: str, key: str, comparison: Comparison, visit: JsonObject) -> bool:
        is_shared = source == "state" and key in self._survey.shared
        is_open = source != "state" and (source, key) not in self._survey.checks
        if is_shared or is_open or (source == "fact" and any(test == "contains" for test, _ in comparison.tests)):
            return bool(self._guess([True, False]))
        return super().test(source, key, comparison, visit)

    def look_up(self, source: str, key: str) -> Json:
        if source == "state" or (source, key) not in self._survey.checks:
            return super().look_up(source, key)
        if (source, key) not in self.told:
            raise Undecided((source, key), _telling_values(self._survey.checks[source, key]))
        return self.told[source, key]


def _events(node: Node) -> Iterator[Event]:
    yield (node.number, None)
    if isinstance(node, Check) or (isinstance(node, Condition) and node.yes):
        yield (node.number, True)
    if isinstance(node, Condition) and node.no:
        yield (node.number, False)


def _varies(text: str, statement: str | None) -> bool:
    """Whether the question may read differently each time that it is reached."""
    return "{{" in f"{text} {statement}".lower().replace("{{user}}", "").replace("{{char}}", "")


def _telling_values(checks: list[Check]) -> list[Json]:
    """A value from each range that these checks, all of one fact or of the sentiment, can tell apart."""
    marks = sorted({0, 1, *(mark for check in checks for mark in check.comparison.numbers())})
    numbers = [marks[0] - 1, *marks, *((low + high) / 2 for low, high in itertools.pairwise(marks)), marks[-1] + 1]
    if checks[0].source in FEELINGS:
        return [number for number in numbers if 0 <= number <= 1]
    targets = [operand for check in checks for test, operand in check.comparison.tests if test == "target"]
    return [UNSET, [], *targets, *numbers]
