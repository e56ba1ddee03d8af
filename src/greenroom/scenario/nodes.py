"""The built-in node types: how each is written, what it does, and how it is shown."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar

from greenroom import limits
from greenroom.comparisons import Comparison
from greenroom.errors import InputError, counted
from greenroom.macros import tables_read
from greenroom.project.files import fold
from greenroom.scenario.fields import Fields, SourceLocation, WrongNodeError, digest
from greenroom.scenario.schema import (
    BLOCK,
    BLOCKS,
    BOUNDS,
    CHILD,
    CHILDREN,
    TESTS,
    VAR,
    check_schema,
    field_schema,
    object_schema,
)
from greenroom.scenario.state import Change, Effects, effect_lines
from greenroom.scenario.tree import DICE, Finding, Frame, Key, Node, Walk, answer_key
from greenroom.types import JsonObject

YES, NO = "YES", "NO"
# Stands for every key of a kind.
ANY = "\0any"
_COOLDOWN_SECONDS = 5
# The sources of a check that run from 0 to 1.
FEELINGS = ("sentiment", "standing")


@dataclass(frozen=True, kw_only=True, eq=False)
class Composite(Node):
    schemas: ClassVar = {
        "sequence": object_schema("Runs its children until one fails.", CHILDREN),
        "selector": object_schema("Runs its children until one succeeds.", CHILDREN),
    }

    def enter(self, walk: Walk, visit: JsonObject) -> Node | bool:
        return self.children[0] if self.children else self.type == "sequence"

    def resume(self, walk: Walk, frame: Frame, succeeded: bool) -> Node | bool:
        goes_on = succeeded == (self.type == "sequence") and frame.done < len(self.children)
        return self.children[frame.done] if goes_on else succeeded


@dataclass(frozen=True, kw_only=True, eq=False)
class RandomChild(Node):
    schemas: ClassVar = {
        "random": object_schema("Runs one child, chosen by the dice.", CHILDREN),
    }

    def enter(self, walk: Walk, visit: JsonObject) -> Node | bool:
        if not self.children:
            return False
        visit["roll"] = roll = walk.roll(1, len(self.children))
        return self.children[roll - 1]

    def reads(self, walk: Walk) -> Iterable[Key]:
        return [DICE]


@dataclass(frozen=True, kw_only=True, eq=False)
class Decorator(Node):
    schemas: ClassVar = {
        "invert": object_schema("Runs its child and gives the opposite result.", CHILD, "node"),
        "succeed": object_schema("Runs its child and succeeds.", CHILD, "node"),
        "fail": object_schema("Runs its child and fails.", CHILD, "node"),
        "decorator": object_schema("Runs its child and gives its result.", CHILD, "node"),
    }

    def resume(self, walk: Walk, frame: Frame, succeeded: bool) -> Node | bool:
        return {"invert": not succeeded, "succeed": True, "fail": False}.get(self.type, succeeded)


@dataclass(frozen=True, kw_only=True, eq=False)
class Loop(Node):
    """Without `rounds`, it goes on until its child fails."""

    schemas: ClassVar = {
        "loop": object_schema(
            "Runs its child again and again, until it fails or the rounds are over.",
            {**CHILD, "loop": field_schema("integer", "How many rounds.", minimum=0, maximum=limits.LOOP_ROUNDS)},
            "node",
        ),
    }
    repeats = True

    rounds: int | None

    @classmethod
    def read(cls, type: str, value: JsonObject, place: SourceLocation, fields: Fields) -> dict[str, Any]:
        rounds = fields.amount(value, "loop", place)
        if rounds is not None and rounds > limits.LOOP_ROUNDS:
            fields.note(place.at("loop"), f"a loop stops after {limits.LOOP_ROUNDS} rounds. Lower 'loop'.")
        return {"rounds": rounds}

    def enter(self, walk: Walk, visit: JsonObject) -> Node | bool:
        return self.rounds != 0 and self.children[0]

    def resume(self, walk: Walk, frame: Frame, succeeded: bool) -> Node | bool:
        if succeeded and frame.done != self.rounds:
            if not (limit := walk.limit_reached(frame.done)):
                return self.children[0]
            walk.fault(self, f"stopped at the limit of {limit}. Give it a lower 'loop'.", frame.visit)
        return succeeded

    def summary(self) -> str:
        return "until it fails" if self.rounds is None else counted(self.rounds, "round")

    def findings(self) -> Iterable[Finding]:
        if self.rounds is None:
            cause = f"without 'loop' it stops when its child fails, or after {limits.LOOP_ROUNDS} rounds."
            yield "note", self.place, cause


@dataclass(frozen=True, kw_only=True, eq=False)
class Cooldown(Node):
    """`key` names its entry in `TreeState.cooldowns`."""

    schemas: ClassVar = {
        "cooldown": object_schema(
            "Runs its child, then fails until some time has passed.",
            {
                **CHILD,
                "cooldown": field_schema(
                    "number", "Seconds to wait. Default: 5, or 0 where turns is given.", minimum=0
                ),
                "turns": field_schema("integer", "Turns to sit out.", minimum=0),
            },
            "node",
        ),
    }

    key: str
    seconds: float
    turns: int

    @classmethod
    def read(cls, type: str, value: JsonObject, place: SourceLocation, fields: Fields) -> dict[str, Any]:
        seconds, turns = fields.amount(value, "cooldown", place, whole=False), fields.amount(value, "turns", place)
        if seconds is None:
            seconds = _COOLDOWN_SECONDS if turns is None else 0
        # By content, so that an edit elsewhere in the tree does not hand the wait to another node.
        key = Fields().text(value.get("name"), place.at("name")) or fields.numbered(digest(repr(value["node"])))
        return {"key": key, "seconds": seconds, "turns": turns or 0}

    def enter(self, walk: Walk, visit: JsonObject) -> Node | bool:
        if walk.is_cooling_down(self.key, self.seconds, self.turns):
            visit["locked"] = True
            return False
        walk.start_cooldown(self.key)
        return self.children[0]

    def summary(self) -> str:
        return " and ".join(counted(*wait) for wait in [(self.turns, "turn"), (self.seconds, "second")] if wait[0])

    def reads(self, walk: Walk) -> Iterable[Key]:
        return [("cooldown", self.key)]


@dataclass(frozen=True, kw_only=True, eq=False)
class Subtree(Node):
    """The loader reads the file, and makes its root the child."""

    schemas: ClassVar = {
        "subtree": object_schema(
            "Runs the tree in another file.",
            {"data": field_schema("string", "The path, from this file's folder.")},
            "data",
        ),
    }

    file: str

    def summary(self) -> str:
        return self.file


@dataclass(frozen=True, kw_only=True, eq=False)
class Condition(Node):
    """A leaf that runs its `yes` or its `no` block."""

    yes: Effects
    no: Effects

    @classmethod
    def read(cls, type: str, value: JsonObject, place: SourceLocation, fields: Fields) -> dict[str, Any]:
        return {outcome: fields.block(value.get(outcome), place.at(outcome)) for outcome in ("yes", "no")}

    @classmethod
    def read_data(cls, type: str, value: JsonObject, place: SourceLocation, fields: Fields) -> JsonObject:
        """The fields under `data` that the type's schema has. Any other is noted as a mistake."""
        known = cls.schemas[type]["properties"]["data"]["properties"]
        data = fields.mapping(value.get("data"), place.at("data"), known)
        return {field: given for field, given in data.items() if field in known}

    def conclude(self, walk: Walk, succeeded: bool, visit: JsonObject) -> bool:
        return walk.fire(self, succeeded, self.yes if succeeded else self.no, visit)

    def blocks(self) -> list[tuple[SourceLocation, Effects]]:
        return [(self.place.at("yes"), self.yes), (self.place.at("no"), self.no)]


@dataclass(frozen=True, kw_only=True, eq=False)
class Query(Condition):
    schemas: ClassVar = {
        "query": object_schema(
            "Asks the judge a yes/no question about the recent chat.",
            {
                "data": field_schema(["string", "null"], "The question."),
                "statement": field_schema(["string", "null"], "What a yes means, as a plain statement."),
                "cacheYes": field_schema(["boolean", "null"], "Keeps a yes for good."),
                "cacheNo": field_schema(["boolean", "null"], "Keeps a no for good."),
                **BLOCKS,
            },
        ),
    }

    question: str
    statement: str | None
    # The answers that it keeps for good.
    caches: tuple[bool, ...]

    @classmethod
    def read(cls, type: str, value: JsonObject, place: SourceLocation, fields: Fields) -> dict[str, Any]:
        return super().read(type, value, place, fields) | {
            "question": fields.text(value.get("data"), place.at("data")),
            "statement": fields.text(value.get("statement"), place.at("statement")) or None,
            "caches": tuple(
                answer
                for answer, flag in ((True, "cacheYes"), (False, "cacheNo"))
                if fields.flag(value.get(flag), place.at(flag))
            ),
        }

    def enter(self, walk: Walk, visit: JsonObject) -> Node | bool:
        if not self.question.strip():
            return True
        question = walk.question(self.question, self.statement)
        visit["text"] = question.text
        stored = walk.state.get(self.name or question.text)
        # A name shares an answer on purpose. A node without one takes only an answer that it would have kept.
        if stored in (YES, NO) and (self.name or (stored == YES) in self.caches):
            visit.update(answer=stored == YES, cache="used")
            return self.conclude(walk, stored == YES, visit)
        answer = walk.answer(question, self.caches)
        visit.update(answer=answer.value, confidence=answer.confidence)
        if walk.record:
            walk.record.asked.append(question.text)
            walk.record.answers[question.text] = answer
        if answer.value is None:
            visit["note"] = answer.note
            return False
        self.conclude(walk, answer.value, visit)
        if answer.value in self.caches:
            if answer.confidence is None or answer.confidence > walk.cache_confidence:
                walk.change(Change("set", self.name or question.text, YES if answer.value else NO))
                visit["cache"] = "stored"
            else:
                visit.update(cache="unsure", cache_confidence=walk.cache_confidence)
        return answer.value

    def summary(self) -> str:
        return self.question

    def remark(self) -> str:
        return f" (caches {' and '.join('yes' if each else 'no' for each in self.caches)})" if self.caches else ""

    def varies_with(self) -> list[Key]:
        """What the question's wording depends on that a walk can change."""
        read = tables_read(f"{self.question} {self.statement}")
        return [(table, key or ANY) for table, key in read if table != "fact"]

    def reads(self, walk: Walk) -> Iterable[Key]:
        if self.name:
            yield ("state", self.name)
        yield from (varying := self.varies_with())
        with suppress(InputError):
            question = walk.question(self.question, self.statement)
            if not varying:
                yield answer_key(question)
            if not self.name and self.caches:
                yield ("state", ANY if varying else question.text)

    def findings(self) -> Iterable[Finding]:
        if not self.question.strip():
            yield "warning", self.place, "there is no question in 'data', so it succeeds and fires neither block."


@dataclass(frozen=True, kw_only=True, eq=False)
class Roll(Condition):
    schemas: ClassVar = {
        "random_roll": object_schema(
            "Rolls a die.",
            {
                "data": object_schema(
                    "The die, and what it must reach.",
                    {
                        "low": field_schema("integer", "The lowest roll."),
                        "high": field_schema("integer", "The highest roll."),
                        "target": field_schema("number", "The node succeeds on this or more."),
                    },
                    *("low", "high", "target"),
                ),
                **BLOCKS,
            },
            "data",
        ),
    }

    low: int
    high: int
    target: float

    @classmethod
    def read(cls, type: str, value: JsonObject, place: SourceLocation, fields: Fields) -> dict[str, Any]:
        blocks, data = super().read(type, value, place, fields), cls.read_data(type, value, place, fields)
        if missing := [field for field in ("low", "high", "target") if data.get(field) is None]:
            example = '{"low": 1, "high": 20, "target": 11}'
            raise WrongNodeError(f"'data' lacks {' and '.join(missing)}. Write it like {example}.")
        low, high = (fields.whole(data[end], place.at("data", end)) for end in ("low", "high"))
        target = fields.number(data["target"], place.at("data", "target"))
        if low is None or high is None or target is None:
            raise WrongNodeError
        if low > high:
            raise WrongNodeError(f"'low' ({low}) is above 'high' ({high}). Swap them.")
        return blocks | {"low": low, "high": high, "target": target}

    def enter(self, walk: Walk, visit: JsonObject) -> Node | bool:
        visit["roll"] = roll = walk.roll(self.low, self.high, only_ends_differ=True)
        return self.conclude(walk, roll >= self.target, visit)

    def summary(self) -> str:
        return f"{self.low} to {self.high}, needs {self.target}"

    def reads(self, walk: Walk) -> Iterable[Key]:
        return [DICE]

    def findings(self) -> Iterable[Finding]:
        target, needs = self.place.at("data", "target"), f"it needs {self.target} and the"
        if self.target > self.high:
            yield "error", target, f"the roll cannot succeed: {needs} highest is {self.high}. Lower 'target'."
        elif self.target <= self.low:
            yield "note", target, f"the roll cannot fail: {needs} lowest is {self.low}."


@dataclass(frozen=True, kw_only=True, eq=False)
class Check(Condition):
    """`source` is "state", "fact", "sentiment" or "standing"."""

    schemas: ClassVar = {
        "check_state": check_schema("Tests a key of the state.", {"state": field_schema("string", "The key.")}, TESTS),
        "check_fact": check_schema(
            "Tests a fact that the game sent.",
            {"fact": field_schema("string", "The key; a.b reaches into an object.")},
            TESTS,
        ),
        "check_sentiment": check_schema("Tests how the character feels about the player, from 0 to 1.", {}, BOUNDS),
        "check_standing": check_schema(
            "Tests what a group thinks of the player, from 0 to 1.",
            {"group": field_schema("string", "The group's name.")},
            BOUNDS,
        ),
    }

    source: str
    key: str
    comparison: Comparison

    @classmethod
    def read(cls, type: str, value: JsonObject, place: SourceLocation, fields: Fields) -> dict[str, Any]:
        blocks, tests = super().read(type, value, place, fields), cls.read_data(type, value, place, fields)
        source = type.removeprefix("check_")
        field = "group" if source == "standing" else source
        key = fields.text(tests.pop(field, None), place.at("data", field))
        if not key and source != "sentiment":
            raise WrongNodeError(f"'data' needs '{field}', the key to test.")
        if not tests:
            raise WrongNodeError(f"'data' needs a test: {', '.join(BOUNDS if source in FEELINGS else TESTS)}.")
        comparison = fields.comparison(tests, place.at("data"))
        if len(comparison.tests) < len(tests):
            raise WrongNodeError
        return blocks | {"source": source, "key": fold(key) if source == "standing" else key, "comparison": comparison}

    def enter(self, walk: Walk, visit: JsonObject) -> Node | bool:
        return self.conclude(walk, walk.test(self.source, self.key, self.comparison, visit), visit)

    def summary(self) -> str:
        return f"{self.key or self.source} {self.comparison}"

    def reads(self, walk: Walk) -> Iterable[Key]:
        return [("state", self.key)] if self.source == "state" else []

    def groups(self) -> list[str]:
        return [self.key] if self.source == "standing" else []


@dataclass(frozen=True, kw_only=True, eq=False)
class Writer(Node):
    schemas: ClassVar = {
        "create_vars": object_schema(
            "Declares vars and gives them their starting values.",
            {
                "data": field_schema(
                    ["object", "null"], "The vars, by name.", additionalProperties=object_schema("A var.", VAR)
                )
            },
        ),
        **{name: object_schema(data["description"], {"data": data}) for name, data in BLOCK.items()},
    }

    effects: Effects

    @classmethod
    def read(cls, type: str, value: JsonObject, place: SourceLocation, fields: Fields) -> dict[str, Any]:
        return {"effects": Effects(**{type: fields.effect(type, value.get("data"), place.at("data"))})}

    def enter(self, walk: Walk, visit: JsonObject) -> Node | bool:
        walk.apply(self, self.effects, visit)
        return True

    def summary(self) -> str:
        return "; ".join(effect_lines(self.effects))

    def blocks(self) -> list[tuple[SourceLocation, Effects]]:
        return [(self.place.at("data"), self.effects)]


@dataclass(frozen=True, kw_only=True, eq=False)
class Task(Node):
    schemas: ClassVar = {
        "task": object_schema("Does nothing, and fails.", {}),
    }

    def enter(self, walk: Walk, visit: JsonObject) -> Node | bool:
        return False

    def findings(self) -> Iterable[Finding]:
        yield "warning", self.place, "a task does nothing, and fails."


@dataclass(frozen=True, kw_only=True, eq=False)
class Broken(Node):
    """Stands for a node that is written wrongly: it fails, and says why."""

    cause: str

    def enter(self, walk: Walk, visit: JsonObject) -> Node | bool:
        return walk.fault(self, self.cause, visit)

    def remark(self) -> str:
        return f" (broken: {self.cause})"
