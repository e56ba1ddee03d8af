"""Reads the values inside a node, and notes each mistake instead of stopping at the first."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from greenroom.comparisons import BOUNDS, Comparison, is_number, quoted, tidy
from greenroom.errors import InputError, did_you_mean
from greenroom.project.documents import Document
from greenroom.scenario import schema
from greenroom.scenario.state import Effects, Var
from greenroom.types import Action, Json, JsonObject

HIDDEN, FULL = -1, 100
_NUMBER = re.compile(r"\s*[-+]?(?:[0-9]{1,15}(?:\.[0-9]*)?|\.[0-9]+)\s*")
_LARGEST = 2**53
_FLAGS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}
# Words from other tools, which are too unlike ours for a spelling check to find.
_OTHER_WORDS = {
    "children": "nodes",
    "child": "node",
    "question": "data",
    "file": "data",
    "label": "prompt",
    "min": "low",
    "max": "high",
    "key": "state",
    "value": "target",
    "equals": "target",
    "times": "loop",
    "count": "loop",
    "seconds": "cooldown",
    "description": "comment",
}


@dataclass(frozen=True)
class SourceLocation:
    """Where something is written. `node` is how messages refer to the node there."""

    document: Document
    location: tuple[str | int, ...]
    node: str = ""

    def at(self, *steps: str | int) -> "SourceLocation":
        return SourceLocation(self.document, (*self.location, *steps), self.node)

    @property
    def line(self) -> int | None:
        return self.document.line(self.location)

    def error(self, cause: str) -> InputError:
        subject = self.node
        if "nodes" in self.location and self.line == self.document.first_line:
            # The Behavior Tree extension can save a whole tree on one line.
            path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.location)
            subject = f"{subject} at {path[1:]}".lstrip()
        return self.document.error(f"{subject}: {cause}" if subject else cause, self.location)


@dataclass(frozen=True)
class Mistake:
    """Something wrong with a tree as written. With a `fatal` one, the tree does not load."""

    place: SourceLocation
    cause: str
    fatal: bool = False

    def __str__(self) -> str:
        return str(self.place.error(self.cause))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:16]


def abridged(value: Json, width: int = 60) -> str:
    text = quoted(value)
    return text if len(text) <= width else f"{text[: width - 2]}…{text[-1]}"


def as_number(value: Json) -> float | None:
    """Takes a number in quotes too."""
    if isinstance(value, str) and _NUMBER.fullmatch(value):
        value = float(value)
    return tidy(value) if is_number(value) and abs(value) <= _LARGEST else None


def as_flag(value: Json) -> bool | None:
    return _FLAGS.get(str(value).strip().lower())


class Fields:
    def __init__(self) -> None:
        self.mistakes: list[Mistake] = []
        self._uses: Counter[str] = Counter()

    def numbered(self, key: str) -> str:
        """Tells apart the nodes of a tree that have the same key."""
        self._uses[key] += 1
        return f"{key}-{self._uses[key]}"

    def amount(self, value: JsonObject, field: str, place: SourceLocation, whole: bool = True) -> float | None:
        if value.get(field) is None:
            return None
        amount = (self.whole if whole else self.number)(value[field], place.at(field))
        if amount is not None and amount < 0:
            self.note(place.at(field), f"'{field}' must be 0 or more, not {amount}.")
            return 0
        return amount

    def note(self, place: SourceLocation, cause: str, fatal: bool = False) -> None:
        self.mistakes.append(Mistake(place, cause, fatal))

    def mapping(self, value: Json, place: SourceLocation, known: Collection[str] | None = None) -> JsonObject:
        if value in (None, [], ""):
            return {}
        if not isinstance(value, dict):
            self._wrong(
                value, place, f"an object with {', '.join(known)}" if known else "an object of names and values"
            )
            return {}
        if known is not None:
            for key in [key for key in value if key not in known]:
                advice = did_you_mean(_OTHER_WORDS.get(key, key), known) or did_you_mean(key, known)
                advice = advice or f" The fields here are: {', '.join(name for name in known if name != '$schema')}."
                self.note(place.at(key), f"unknown field '{key}'.{advice}")
        return value

    def text(self, value: Json, place: SourceLocation) -> str:
        if isinstance(value, list | dict):
            self._wrong(value, place, "text (in YAML, put quotes around text that holds ': ')")
            return ""
        return "" if value is None else value if isinstance(value, str) else quoted(value)

    def number(self, value: Json, place: SourceLocation) -> float | None:
        number = as_number(value)
        if number is None:
            self._wrong(value, place, "a number")
        return number

    def whole(self, value: Json, place: SourceLocation) -> int | None:
        number = as_number(value)
        if not isinstance(number, int):
            self._wrong(value, place, "a whole number")
            return None
        return number

    def flag(self, value: Json, place: SourceLocation) -> bool:
        flag = False if value in (None, "") else as_flag(value)
        if flag is None:
            self._wrong(value, place, "true or false")
        return bool(flag)

    def comparison(self, data: JsonObject, place: SourceLocation) -> Comparison:
        """Leaves out a test that cannot be read, after noting it."""
        tests: list[tuple[str, Json]] = []
        for test, operand in data.items():
            if test in BOUNDS and (bound := self.number(operand, place.at(test))) is not None:
                tests.append((test, bound))
            elif test == "exists":
                tests.append((test, self.flag(operand, place.at(test))))
            elif test in ("target", "contains"):
                if isinstance(operand, list | dict):
                    self._wrong(operand, place.at(test), "one value, since lists and objects never compare equal")
                tests.append((test, tidy(operand)))
        return Comparison(tuple(tests))

    def block(self, value: Json, place: SourceLocation) -> Effects:
        given = self.mapping(value, place, schema.BLOCK)
        return Effects(**{kind: self.effect(kind, given.get(kind), place.at(kind)) for kind in schema.BLOCK})

    def effect(self, kind: str, data: Json, place: SourceLocation) -> Json:
        """The field of `Effects` that is named `kind`."""
        if kind in ("add_scenarios", "perform"):
            items = [(item, place.at(index)) for index, item in enumerate(data)] if isinstance(data, list) else []
            if data and not isinstance(data, list):
                items = [(data, place)]
            read = self.text if kind == "add_scenarios" else self._action
            return tuple(found for item in items if (found := read(*item)) or item[0] == "" == found)
        given = self.mapping(data, place)
        if kind == "set_state":
            return tuple((key, tidy(value)) for key, value in given.items())
        if kind == "create_vars":
            return tuple(self._var(name, value, place.at(name)) for name, value in given.items())
        numbers = [(key, self.number(value, place.at(key))) for key, value in given.items()]
        return tuple((key, _clamp(n) if kind == "set_vars" else n) for key, n in numbers if n is not None)

    def _var(self, name: str, value: Json, place: SourceLocation) -> Var:
        given = self.mapping(value, place, schema.VAR)
        field = "value" if given.get("value") is not None else "defaultValue"
        start = None if given.get(field) is None else self.number(given[field], place.at(field))
        return Var(name, HIDDEN if start is None else _clamp(start), self.text(given.get("prompt"), place.at("prompt")))

    def _action(self, value: Json, place: SourceLocation) -> Action | None:
        if isinstance(value, dict) and isinstance(value.get("type"), str) and value["type"]:
            return value
        self._wrong(value, place, 'an action with a type, such as {"type": "doEmote", "emote": "happy"}')
        return None

    def _wrong(self, value: Json, place: SourceLocation, expected: str) -> None:
        step = place.location[-1]
        subject = f"'{step}'" if isinstance(step, str) else f"item {step + 1}"
        self.note(place, f"{subject} must be {expected}, not {abridged(value)}.")


def _clamp(number: float) -> float:
    return max(HIDDEN, min(FULL, number))


class WrongNodeError(Exception):
    """The node cannot run as it is written. With no `cause`, the last mistake that was noted says why."""

    def __init__(self, cause: str = "") -> None:
        self.cause = cause
