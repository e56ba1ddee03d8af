"""Expands the `{{macros}}` of cards and scenarios. Only authors' text comes here, never a player's."""

import json
import random
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime

from greenroom import limits
from greenroom.errors import InputError
from greenroom.types import Json

_TOKEN = re.compile(r"(\{\{(?!\{)|\}\}|<(?:user|bot|char)>)", re.IGNORECASE)
_CALL = re.compile(r"\s*(\w+)\s*(?:::|:|\s|$)(.*)", re.DOTALL)
_DICE = re.compile(r"(?:(\d{0,3})d)?([1-9]\d{0,8})([+-]\d{1,9})?", re.IGNORECASE)
_TRIM = "\0trim\0"
_CONSTANTS = {"newline": "\n", "noop": "", "trim": _TRIM}
_SILENT = {"comment", "hidden_key"}
_CLOCK = {
    "time": "%H:%M",
    "isotime": "%H:%M",
    "date": "%B %d, %Y",
    "isodate": "%Y-%m-%d",
    "weekday": "%A",
}


@dataclass(frozen=True)
class Macros:
    """What macros stand for at one place in a scene.

    `texts` are more of the author's text (`original`, `description`), so they expand in turn. Names and
    `tables` (`{{state::key}}`, `{{var::name}}`, `{{fact::key}}`) may hold a player's words, so they never do.
    `pick` follows `seed`; `random` and `roll` also follow `turn`. Equal seeds give equal text, so a
    regenerated reply gets the same prompt.
    """

    user: str
    char: str
    seed: str = ""
    turn: str = ""
    texts: Mapping[str, str] = field(default_factory=dict)
    tables: Mapping[str, Mapping[str, Json]] = field(default_factory=dict)

    def with_tables(self, **tables: Mapping[str, Json]) -> "Macros":
        return replace(self, tables={**self.tables, **tables})

    def with_texts(self, **texts: str) -> "Macros":
        return replace(self, texts={**self.texts, **texts})

    def expand(self, text: str) -> str:
        """Unknown macros and stray braces stay as they were written."""
        if "{{" not in text and "<" not in text:
            return text
        expanded = _Expansion(self, text).expand(text, within=())
        first, *others = expanded.split(_TRIM)
        for piece in others:
            first = first.rstrip("\r\n") + piece.lstrip("\r\n")
        return first


def show(value: Json) -> str:
    """A JSON value as a person would write it in a sentence."""
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return json.dumps(value, ensure_ascii=False)


class _Expansion:
    def __init__(self, macros: Macros, source: str) -> None:
        self._macros = macros
        self._source = source
        self._room = limits.MACRO_GROWTH_CHARACTERS
        self._dice: dict[str, random.Random] = {}

    def expand(self, text: str, within: tuple[str, ...]) -> str:
        opened: list[list[str]] = [[]]
        for index, piece in enumerate(_TOKEN.split(text)):
            if index % 2 == 0:
                opened[-1].append(piece)
            elif piece[0] == "<":
                opened[-1].append(self._macros.user if piece.lower() == "<user>" else self._macros.char)
            elif piece == "{{" and len(opened) <= limits.MACRO_DEPTH:
                opened.append([])
            elif piece == "}}" and len(opened) > 1:
                body = "".join(opened.pop())
                value = self._value(body, within)
                opened[-1].append("{{" + body + "}}" if value is None else self._spend(value))
            else:
                opened[-1].append(piece)
        return "{{".join("".join(pieces) for pieces in opened)

    def _spend(self, value: str) -> str:
        self._room -= len(value) + 1
        if self._room < 0:
            raise InputError(
                f"macros expand to more than {limits.MACRO_GROWTH_CHARACTERS:,} characters "
                f"in the text that begins {self._source[:40]!r}"
            )
        return value

    def _value(self, body: str, within: tuple[str, ...]) -> str | None:
        if body.lstrip().startswith("//"):
            return ""
        call = _CALL.fullmatch(body)
        if not call:
            return None
        name, argument = call[1].lower(), call[2]
        if name in _SILENT:
            return ""
        if not argument.strip():
            return self._word(name, within)
        if name in self._macros.tables:
            table, key = self._macros.tables[name], argument.strip()
            return show(table[key]) if key in table else ""
        functions: dict[str, Callable[[str], str | None]] = {
            "random": lambda options: self._draw(self._macros.turn).choice(_options(options)),
            "pick": lambda options: self._draw("pick").choice(_options(options)),
            "roll": self._roll,
            "reverse": lambda text: text[::-1],
        }
        return functions[name](argument) if name in functions else None

    def _word(self, name: str, within: tuple[str, ...]) -> str | None:
        if name == "user":
            return self._macros.user
        if name in ("char", "bot", "charifnotgroup"):
            return self._macros.char
        if name in self._macros.texts:
            return "" if name in within else self.expand(self._macros.texts[name], (*within, name))
        if name in _CLOCK:
            return datetime.now().astimezone().strftime(_CLOCK[name])
        return _CONSTANTS.get(name)

    def _roll(self, formula: str) -> str | None:
        dice = _DICE.fullmatch(formula.replace(" ", ""))
        if not dice:
            return None
        draw = self._draw(self._macros.turn)
        return str(sum(draw.randint(1, int(dice[2])) for _ in range(int(dice[1] or 1))) + int(dice[3] or 0))

    def _draw(self, stream: str) -> random.Random:
        if stream not in self._dice:
            self._dice[stream] = random.Random(ascii((self._macros.seed, stream, self._source)))
        return self._dice[stream]


def _options(argument: str) -> list[str]:
    if "::" in argument:
        return argument.split("::")
    return [option.replace("\\,", ",").strip() for option in re.split(r"(?<!\\),", argument)]
