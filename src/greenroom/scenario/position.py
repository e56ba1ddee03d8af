"""What goes into a run of a tree, besides the tree."""

import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from greenroom.macros import Macros
from greenroom.types import Json, JsonObject

# Takes how many dice were rolled before, and the lowest and highest roll. Equal arguments give an equal roll.
Dice: TypeAlias = Callable[[int, int, int], int]


@dataclass(frozen=True)
class Position:
    """All that carries from run to run. `rolled` counts the dice so far; the caller advances `turn`."""

    state: JsonObject = field(default_factory=dict)
    cooldowns: JsonObject = field(default_factory=dict)
    seed: str = ""
    rolled: int = 0
    turn: int = 0


@dataclass(frozen=True)
class Scene:
    """The world around one run. `now` is in seconds."""

    macros: Macros
    sentiment: float = 0.5
    facts: Mapping[str, Json] = field(default_factory=dict)
    now: float = 0


def seeded_dice(seed: str) -> Dice:
    # Of a generator's methods, only `random` is promised to give the same numbers in every version of Python.
    return lambda rolled, low, high: low + int(random.Random(ascii((seed, rolled))).random() * (high - low + 1))
