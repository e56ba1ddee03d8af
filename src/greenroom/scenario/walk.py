"""The rules of every node, written once.

A walk moves one node at a step and never waits. Where it needs something that it has not been told, it raises
`Undecided` and stays where it is. The interpreter then asks the judge; look-ahead and the checker copy the
walk and try every possibility.
"""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from greenroom import limits
from greenroom.comparisons import UNSET, is_number, quoted
from greenroom.errors import InputError
from greenroom.macros import Macros, find_fact
from greenroom.scenario.state import Change, apply
from greenroom.scenario.tree import Broken, Check, Condition, Cooldown, Effects, Loop, Node, Query, Roll, Tree, Writer
from greenroom.scenario.wording import effect_lines, summary
from greenroom.types import Action, Answer, Json, JsonObject, Question

# Takes how many dice were rolled before, and the lowest and highest roll. Equal arguments give an equal roll.
Dice: TypeAlias = Callable[[int, int, int], int]

YES, NO = "YES", "NO"
# Something that a walk may be told: its kind, such as "answer", and which one.
Key: TypeAlias = tuple[str, str]


@dataclass(frozen=True)
class TreeState:
    """All that carries from run to run. `rolled` counts the dice so far; the caller advances `turn`."""

    state: JsonObject = field(default_factory=dict)
    cooldowns: JsonObject = field(default_factory=dict)
    seed: str = ""
    rolled: int = 0
    turn: int = 0


@dataclass(frozen=True)
class RunInputs:
    """The world around one run. `now` is in seconds."""

    macros: Macros
    sentiment: float = 0.5
    facts: Mapping[str, Json] = field(default_factory=dict)
    now: float = 0


def seeded_dice(seed: str) -> Dice:
    # Of a generator's methods, only `random` is promised to give the same numbers in every version of Python.
    return lambda rolled, low, high: low + int(random.Random(ascii((seed, rolled))).random() * (high - low + 1))


def answer_key(question: Question) -> Key:
    """The statement counts too, since a judge may go by it alone."""
    return "answer", repr((question.text, question.statement))


class Undecided(Exception):
    """The walk goes on once `Walk.told[key]` is set. `options` are the values that could make a difference."""

    def __init__(self, key: Key, options: Sequence[Json], question: Question | None = None) -> None:
        self.key, self.options, self.question = key, options, question


@dataclass
class WalkOutput:
    """What a walk has produced, none of which steers it. Scenarios and actions still hold their macros."""

    changes: list[Change] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)
    scenarios: list[tuple[Node, str]] = field(default_factory=list)
    actions: list[tuple[Node, Action]] = field(default_factory=list)
    asked: list[str] = field(default_factory=list)
    answers: dict[str, Answer] = field(default_factory=dict)
    rolls: list[int] = field(default_factory=list)
    # The keys: each once, in order.
    warnings: dict[str, None] = field(default_factory=dict)
    path: list[JsonObject] = field(default_factory=list)

    def warn(self, node: Node, cause: str) -> None:
        self.warnings[str(node.place.error(cause))] = None


class Frame(NamedTuple):
    """A node whose child is running. `done` counts the children, or rounds, that have ended."""

    node: Node
    done: int
    visit: JsonObject


class Walk:
    """`node` is the next node to run, and None at the end. Only a walk with a `record` keeps its output."""

    def __init__(self, tree: Tree, position: TreeState, scene: RunInputs, dice: Dice, cache_confidence: float) -> None:
        self.node: Node | None = tree.root
        self.stack: list[Frame] = []
        self.state = dict(position.state)
        self.cooldowns = dict(position.cooldowns)
        self.vars: dict[str, float] = {}
        self.rolled = position.rolled
        self.told: dict[Key, Json] = {}
        self.record: WalkOutput | None = None
        self.steps = self._characters = 0
        self._turn, self._scene, self._dice, self._cache_confidence = position.turn, scene, dice, cache_confidence

    def step(self) -> None:
        node = self.node
        assert node is not None
        visit: JsonObject = {}
        try:
            outcome = self._enter(node, visit)
        except InputError as error:
            outcome = self._fault(node, error.cause, visit)
        self.steps += 1
        self._characters += node.characters
        if self.record:
            head = {"node": node.number, "depth": len(self.stack), "type": node.type, "name": node.name}
            visit = {**head, "text": summary(node), "result": None, **visit}
            self.record.path.append(visit)
        frame = Frame(node, 0, visit)
        while isinstance(outcome, bool):
            frame.visit["result"] = "success" if outcome else "failure"
            if not self.stack:
                self.node = None
                return
            parent = self.stack.pop()
            frame = Frame(parent.node, parent.done + 1, parent.visit)
            outcome = self._resume(frame, outcome)
        self.stack.append(frame)
        self.node = outcome

    @property
    def macros(self) -> Macros:
        return self._scene.macros.with_tables(state=self.state, var=self.vars, fact=self._scene.facts)

    def question(self, node: Query) -> Question:
        expand = self.macros.expand
        return Question(expand(node.question), node.statement and expand(node.statement))

    def cached(self, node: Query, question: Question) -> bool | None:
        stored = self.state.get(node.name or question.text)
        if stored not in (YES, NO):
            return None
        # A name shares an answer on purpose. A node without one takes only an answer that it would have kept.
        return bool(stored == YES) if node.name or node.caches(stored == YES) else None

    def _enter(self, node: Node, visit: JsonObject) -> Node | bool:
        """The node's result, or the child to run first."""
        match node:
            case Query():
                return self._query(node, visit)
            case Roll():
                visit["roll"] = roll = self._roll(node.low, node.high)
                return self._fire(node, roll >= node.target, visit)
            case Check():
                return self._fire(node, self._check(node, visit), visit)
            case Writer():
                self._apply(node, node.effects, visit)
                return True
            case Broken():
                return self._fault(node, node.cause, visit)
            case Cooldown():
                if self._locked(node):
                    visit["locked"] = True
                    return False
                self.cooldowns[node.key] = {"turn": self._turn, "at": self._scene.now}
            case Loop(rounds=0):
                return False
        if not node.children:
            return node.type == "sequence"
        if node.type == "random":
            visit["roll"] = roll = self._roll(1, len(node.children))
            return node.children[roll - 1]
        return node.children[0]

    def _resume(self, frame: Frame, succeeded: bool) -> Node | bool:
        """The node's result, or the child to run next, now that a child has ended."""
        node, done, visit = frame
        if node.type in ("sequence", "selector"):
            goes_on = succeeded == (node.type == "sequence") and done < len(node.children)
            return node.children[done] if goes_on else succeeded
        if isinstance(node, Loop) and succeeded and done != node.rounds:
            if not (limit := self._limit_reached(done)):
                return node.children[0]
            self._fault(node, f"stopped at the limit of {limit}. Give it a lower 'loop'.", visit)
        return {"invert": not succeeded, "succeed": True, "fail": False}.get(node.type, succeeded)

    def _limit_reached(self, rounds: int) -> str:
        if rounds >= limits.LOOP_ROUNDS:
            return f"{limits.LOOP_ROUNDS} rounds"
        if self.steps >= limits.LOOP_STEPS:
            return f"{limits.LOOP_STEPS:,} steps in one run"
        return f"{limits.TREE_CHARACTERS:,} characters in one run" if self._characters >= limits.TREE_CHARACTERS else ""

    def _query(self, node: Query, visit: JsonObject) -> bool:
        if not node.question.strip():
            return True
        question = self.question(node)
        visit["text"] = question.text
        if (cached := self.cached(node, question)) is not None:
            visit.update(answer=cached, cache="used")
            return self._fire(node, cached, visit)
        answer = self._answer(node, question)
        visit.update(answer=answer.value, confidence=answer.confidence)
        if self.record:
            self.record.asked.append(question.text)
            self.record.answers[question.text] = answer
        if answer.value is None:
            visit["note"] = answer.note
            return False
        self._fire(node, answer.value, visit)
        if node.caches(answer.value):
            if answer.confidence is None or answer.confidence > self._cache_confidence:
                self._change(Change("set", node.name or question.text, YES if answer.value else NO))
                visit["cache"] = "stored"
            else:
                visit.update(cache="unsure", cache_confidence=self._cache_confidence)
        return answer.value

    def _answer(self, node: Query, question: Question) -> Answer:
        key = answer_key(question)
        if key not in self.told:
            unsure = [Answer(value, confidence=0) for value in (True, False) if node.caches(value)]
            raise Undecided(key, [Answer(True), Answer(False), *unsure, Answer(None)], question)
        answer: Answer = self.told[key]
        return answer

    def _roll(self, low: int, high: int) -> int:
        roll = self._dice(self.rolled, low, high)
        self.rolled += 1
        if self.record:
            self.record.rolls.append(roll)
        return roll

    def _check(self, node: Check, visit: JsonObject) -> bool:
        value = self._look_up(node)
        visit.update({"unset": True} if value is UNSET else {"value": value})
        # A counter starts at 0, but a fact that the game did not send is simply not known.
        return node.comparison.holds(value, 0 if node.source == "state" else None)

    def _look_up(self, node: Check) -> Json:
        if node.source == "sentiment":
            # Steps of 0.1 add up to 0.7999999999999999, which an author means as 0.8.
            return round(self._scene.sentiment, 9)
        if node.source == "fact":
            return find_fact(self._scene.facts, node.key, UNSET)
        return self.state.get(node.key, UNSET)

    def _locked(self, node: Cooldown) -> bool:
        began = self.cooldowns.get(node.key)
        if began is None:
            return False
        sits_out = node.turns > 0 and 0 <= self._turn - began["turn"] <= node.turns
        return bool(sits_out or 0 <= self._scene.now - began["at"] < node.seconds)

    def _fire(self, node: Condition, succeeded: bool, visit: JsonObject) -> bool:
        effects = node.yes if succeeded else node.no
        if self.record and effects:
            visit["did"] = effect_lines(effects)
        self._apply(node, effects, visit)
        return succeeded

    def _apply(self, node: Node, effects: Effects, visit: JsonObject) -> None:
        self.vars.update((var.name, var.value) for var in effects.create_vars)
        self.vars.update(effects.set_vars)
        for key, value in effects.set_state:
            self._change(Change("set", key, value))
        for key, step in effects.increment_state:
            count = self.state.get(key)
            if count is None or is_number(count):
                self._change(Change("add", key, step))
            else:
                self._fault(node, f"state '{key}' holds {quoted(count)}, not a number, so it was left alone.", visit)
        if self.record:
            self.record.labels.update((var.name, var.label) for var in effects.create_vars)
            self.record.scenarios += [(node, scenario) for scenario in effects.add_scenarios]
            self.record.actions += [(node, action) for action in effects.perform]

    def _change(self, change: Change) -> None:
        """Recorded even if it changes nothing now: what made it so may be taken back."""
        apply(change, self.state)
        if self.record:
            self.record.changes.append(change)

    def _fault(self, node: Node, cause: str, visit: JsonObject) -> bool:
        visit["error"] = cause
        if self.record:
            self.record.warn(node, cause)
        return False
