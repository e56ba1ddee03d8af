"""Scenario state, the changes that it is a fold of, and the effects of nodes that make them."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from greenroom.comparisons import is_number, quoted, tidy
from greenroom.types import Action, Json, JsonObject


class Change(NamedTuple):
    """For `track` and `cooldowns`, `key` is a character, and `value` holds the fields or the cooldowns to set."""

    operation: Literal["set", "add", "remove", "clear", "track", "cooldowns"]
    key: str = ""
    value: Json = None

    @property
    def is_of_state(self) -> bool:
        return self.operation not in ("track", "cooldowns")


@dataclass(frozen=True)
class RunState:
    """What one character carries from turn to turn besides the state. `wait` counts turns to sit out.

    `greeted` means that a greeting has set its variables.
    """

    cooldowns: JsonObject = field(default_factory=dict)
    seed: str = ""
    rolled: int = 0
    turn: int = 0
    wait: int = 0
    greeted: bool = False


@dataclass(frozen=True)
class StoryState:
    """How a scenario stands between two runs."""

    state: JsonObject = field(default_factory=dict)
    tracks: dict[str, RunState] = field(default_factory=dict)

    @classmethod
    def from_json(cls, data: JsonObject) -> "StoryState":
        return cls(data["state"], {character: RunState(**track) for character, track in data["tracks"].items()})

    def to_json(self) -> JsonObject:
        return {"state": self.state, "tracks": {character: vars(track) for character, track in self.tracks.items()}}

    def track(self, character: str) -> RunState:
        return self.tracks.get(character, RunState())

    def changed(self, changes: Iterable[Change]) -> "StoryState":
        state, tracks = dict(self.state), dict(self.tracks)
        for change in changes:
            if change.is_of_state:
                apply(change, state)
                continue
            track = tracks.get(change.key, RunState())
            fields: dict[str, Any] = change.value
            if change.operation == "cooldowns":
                fields = {"cooldowns": track.cooldowns | change.value}
            tracks[change.key] = replace(track, **fields)
        return StoryState(state, tracks)

    def changes_to(self, other: "StoryState") -> list[Change]:
        return [
            *changes_between(self.state, other.state),
            *(Change("track", id, difference(vars(self.track(id)), vars(other.track(id)))[0]) for id in other.tracks),
        ]


def greeted(character: str) -> Change:
    """Goes with the variables that a greeting sets, so that they are set only once."""
    return Change("track", character, {"greeted": True})


def apply(change: Change, state: JsonObject) -> None:
    """To add to a value that is no number leaves it alone."""
    operation, key, value = change
    if operation == "set":
        state[key] = value
    elif operation == "add" and (state.get(key) is None or is_number(state[key])):
        state[key] = tidy(round((state.get(key) or 0) + value, 9))
    elif operation == "remove":
        state.pop(key, None)
    elif operation == "clear":
        state.clear()


def changes_between(before: JsonObject, after: JsonObject) -> list[Change]:
    values, removed = difference(before, after)
    return [*(Change("set", key, value) for key, value in values.items()), *(Change("remove", key) for key in removed)]


def difference(before: JsonObject, after: JsonObject) -> tuple[JsonObject, list[str]]:
    """The values that were set, and the keys that were removed. As in JSON, 1 is not true."""
    changed = (key for key in after if key not in before or not _is_same(before[key], after[key]))
    return {key: after[key] for key in changed}, [key for key in before if key not in after]


def _is_same(one: Json, other: Json) -> bool:
    return one is other or json.dumps(one) == json.dumps(other)


@dataclass(frozen=True)
class Var:
    name: str
    value: float
    label: str


@dataclass(frozen=True)
class Effects:
    """What a writing node, or a `yes` or `no` block, does, in the order that it does it."""

    create_vars: tuple[Var, ...] = ()
    set_vars: tuple[tuple[str, float], ...] = ()
    set_state: tuple[tuple[str, Json], ...] = ()
    increment_state: tuple[tuple[str, float], ...] = ()
    add_scenarios: tuple[str, ...] = ()
    perform: tuple[Action, ...] = ()

    def __bool__(self) -> bool:
        return any(vars(self).values())


def effect_lines(effects: Effects) -> list[str]:
    return [
        *(f"var {var.name} = {var.value}" for var in effects.create_vars),
        *(f"var {name} = {value}" for name, value in effects.set_vars),
        *(f"{key} = {quoted(value)}" for key, value in effects.set_state),
        *(f"{key} {'-' if step < 0 else '+'}= {abs(step)}" for key, step in effects.increment_state),
        *(f"“{scenario}”" for scenario in effects.add_scenarios),
        *(" ".join([action["type"], *_parameters(action)]) for action in effects.perform),
    ]


def _parameters(action: dict[str, object]) -> list[str]:
    return [f"{key}={quoted(value)}" for key, value in action.items() if key != "type"]
