"""Finds the questions that the rest of a walk could need, so that the judge gets them in one call."""

from collections.abc import Hashable, Iterator
from contextlib import suppress

from greenroom.errors import InputError
from greenroom.scenario.branching import ANY, DICE, BranchingWalk, Horizon
from greenroom.scenario.tree import Check, Cooldown, Node, Query, Roll, Tree, tables_read
from greenroom.scenario.walk import Key, Undecided, Walk
from greenroom.types import Answer, JsonObject, Question

# Each answer that a later node reads doubles the ways to go. Past this many at one node, they are merged.
WAYS = 32
# A tree that takes longer than this to look through costs a second wait instead.
STEPS = 10_000
# No file holds NUL, so no author's value is this.
_VAGUE = "\0vague"
_VAGUE_COUNT = -1


def questions_ahead(tree: Tree, walk: Walk, limit: int) -> list[Question]:
    """At most `limit` distinct questions without an answer yet: the one that `walk` waits for, then left to right."""
    found: dict[str, Question] = {}
    for question in _possible_questions(tree, walk):
        found.setdefault(question.text, question)
        if len(found) >= limit:
            break
    return list(found.values())


class _Scout(BranchingWalk):
    """May stand for several walks at once: what they differ on is vague, and is tried both ways."""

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

    def _answer(self, node: Query, question: Question) -> Answer:
        try:
            return super()._answer(node, question)
        except Undecided as undecided:
            if not _varying(node):
                raise
            # Remembering each wording's answer would multiply the ways, for the rare wording that comes twice.
            answer: Answer = self._guess(undecided.options, question)
            return answer

    def _check(self, node: Check, visit: JsonObject) -> bool:
        return bool(self._guess([True, False])) if self._look_up(node) == _VAGUE else super()._check(node, visit)

    def _locked(self, node: Cooldown) -> bool:
        return bool(self._guess([True, False])) if self.cooldowns.get(node.key) == _VAGUE else super()._locked(node)

    def _roll(self, low: int, high: int) -> int:
        return self._guess_roll(low, high) if self.rolled == _VAGUE_COUNT else super()._roll(low, high)


def _common(tables: list[JsonObject]) -> JsonObject:
    values = {key: {repr(table.get(key, _VAGUE)) for table in tables} for key in set().union(*tables)}
    return {key: tables[0].get(key, _VAGUE) if len(seen) == 1 else _VAGUE for key, seen in values.items()}


def _possible_questions(tree: Tree, start: Walk) -> Iterator[Question]:
    horizon = Horizon(tree, lambda node: _reads(node, start))
    first = _Scout.copy_of(start)
    waiting: dict[tuple[int, ...], dict[Hashable, _Scout]] = {first.place: {None: first}}
    steps = 0
    while waiting and steps < STEPS:
        walks = list(waiting.pop(min(waiting)).values())
        for walk in walks if len(walks) <= WAYS else [_Scout.merged(walks)]:
            forks, undecided = walk.onward()
            steps += len(forks)
            if (
                undecided
                and undecided.question
                and _VAGUE not in f"{undecided.question.text}{undecided.question.statement}"
            ):
                yield undecided.question
            for fork in forks:
                if fork.node is not None:
                    waiting.setdefault(fork.place, {}).setdefault(horizon.identity(fork), fork)


def _reads(node: Node, walk: Walk) -> Iterator[Key]:
    if isinstance(node, Query):
        if node.name:
            yield ("state", node.name)
        yield from (varying := _varying(node))
        with suppress(InputError):
            text = ANY if varying else walk.expand(node.question)
            if not varying:
                yield ("answer", text)
            if not node.name and (node.cache_yes or node.cache_no):
                yield ("state", text)
    elif isinstance(node, Check) and node.source == "state":
        yield ("state", node.key)
    elif isinstance(node, Cooldown):
        yield ("cooldown", node.key)
    elif isinstance(node, Roll) or node.type == "random":
        yield DICE


def _varying(node: Query) -> list[Key]:
    """What the question's wording depends on that a walk can change."""
    return [(table, key or ANY) for table, key in tables_read(node.question) if table != "fact"]
