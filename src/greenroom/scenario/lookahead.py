"""Finds the questions that the rest of a walk could need, so that the judge gets them in one call."""

from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache

from greenroom.comparisons import Comparison
from greenroom.scenario.branching import BranchingWalk, Horizon
from greenroom.scenario.nodes import Query
from greenroom.scenario.tree import Key, Tree, Undecided, Walk, answer_key
from greenroom.types import Answer, JsonObject, Question

# Each answer that a later node reads doubles the ways to go. Past this many at one node, they are merged.
WAYS = 32
# A tree that takes longer than this to look through costs a second wait instead.
STEPS = 10_000
# No file holds NUL, so no author's value is this.
_VAGUE = "\0vague"
_VAGUE_COUNT = -1


class LookAhead:
    """Looks on from wherever `walk` stands, without moving it."""

    def __init__(self, tree: Tree, walk: Walk) -> None:
        self._walk = walk
        self._horizon = _horizon_of(tree)

    def beyond(self, needed: Question, limit: int) -> list[Question]:
        """At most `limit` distinct questions without an answer yet: the one needed now, then left to right."""
        found = {needed: None}
        for question in self._possible():
            found[question] = None
            if len(found) >= limit:
                break
        return list(found)

    def _possible(self) -> Iterator[Question]:
        first = _Scout.copy_of(self._walk)
        first.answered, first.told, first.as_written = self._walk.told, {}, {}
        waiting: dict[tuple[int, ...], dict[Hashable, _Scout]] = {first.place: {None: first}}
        steps = 0
        while waiting and steps < STEPS:
            walks = list(waiting.pop(min(waiting)).values())
            for walk in walks if len(walks) <= WAYS else [_Scout.merged(walks)]:
                forks, undecided = walk.onward()
                steps += len(forks)
                question = undecided and undecided.question
                if question and _VAGUE not in f"{question.text}{question.statement}":
                    yield question
                for fork in forks:
                    if fork.node is not None:
                        waiting.setdefault(fork.place, {}).setdefault(self._horizon.settle(fork, fork.as_written), fork)


class _AsWritten(Walk):
    def __init__(self) -> None:
        """It never runs."""

    def question(self, text: str, statement: str | None) -> Question:
        return Question(text, statement)


@lru_cache(32)
def _horizon_of(tree: Tree) -> Horizon:
    """The same for every player, so that no turn reads the whole tree."""
    return Horizon(tree, lambda node: node.reads(_AsWritten()))


class _Scout(BranchingWalk):
    """May stand for several walks at once: what they differ on is vague, and is tried both ways."""

    # The judge's real answers. `told` holds only those that this walk supposes.
    answered: dict[Key, Answer]
    # For the horizon: the keys of each question met so far, with those that it has before its macros are filled in.
    as_written: dict[Key, Key]

    @classmethod
    def merged(cls, walks: list["_Scout"]) -> "_Scout":
        one = cls.copy_of(walks[0])
        one.state = _common([walk.state for walk in walks])
        one.vars = _common([walk.vars for walk in walks])
        one.cooldowns = _common([walk.cooldowns for walk in walks])
        one.told = {key: told for key, told in one.told.items() if all(walk.told.get(key) == told for walk in walks)}
        if any(walk.rolled != one.rolled for walk in walks):
            one.rolled = _VAGUE_COUNT
        return one

    def question(self, text: str, statement: str | None) -> Question:
        asked = super().question(text, statement)
        self.as_written[answer_key(asked)] = answer_key(Question(text, statement))
        self.as_written["state", asked.text] = "state", text
        return asked

    def answer(self, question: Question, cached: Sequence[bool]) -> Answer:
        if answer_key(question) in self.answered:
            return self.answered[answer_key(question)]
        try:
            return super().answer(question, cached)
        except Undecided as undecided:
            if not (isinstance(self.node, Query) and self.node.varies_with()):
                raise
            # Remembering each wording's answer would multiply the ways, for the rare wording that comes twice.
            answer: Answer = self._guess(undecided.options, question)
            return answer

    def test(self, source: str, key: str, comparison: Comparison, visit: JsonObject) -> bool:
        if self.look_up(source, key) == _VAGUE:
            return bool(self._guess([True, False]))
        return super().test(source, key, comparison, visit)

    def is_cooling_down(self, key: str, seconds: float, turns: int) -> bool:
        if self.cooldowns.get(key) == _VAGUE:
            return bool(self._guess([True, False]))
        return super().is_cooling_down(key, seconds, turns)

    def roll(self, low: int, high: int, only_ends_differ: bool = False) -> int:
        return self._guess_roll(low, high, only_ends_differ) if self.rolled == _VAGUE_COUNT else super().roll(low, high)


def _common(tables: list[JsonObject]) -> JsonObject:
    values = {key: {repr(table.get(key, _VAGUE)) for table in tables} for key in set().union(*tables)}
    return {key: tables[0].get(key, _VAGUE) if len(seen) == 1 else _VAGUE for key, seen in values.items()}
