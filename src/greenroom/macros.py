"""Expands the `{{macros}}` of cards and scenarios. Only authors' text comes here, never a player's."""

import json
import random
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime

from greenroom import limits
from greenroom.errors import InputError
from greenroom.quoting import disarm, inline, speaker
from greenroom.types import Json

_TOKEN = re.compile(r"(\{\{(?!\{)|\}\}|<(?:user|bot|char)>)", re.IGNORECASE)
_CALL = re.compile(r"\s*+(\w++)\s*(?:::|:|\s|$)")
_COMMA = re.compile(r"(?<!\\),")
_DICE = re.compile(r"(?:(\d{0,3})d)?([1-9]\d{0,8})([+-]\d{1,9})?", re.IGNORECASE)
# No file holds NUL, and `reverse` leaves this as it is.
_TRIM = "\0-\0"
_CONSTANTS = {"newline": "\n", "noop": "", "trim": _TRIM}
_SILENT = {"comment", "hidden_key"}
_CLOCK = {
    "time": "%H:%M",
    "isotime": "%H:%M",
    "date": "%B %d, %Y",
    "isodate": "%Y-%m-%d",
    "weekday": "%A",
}

_TABLE_MACRO = re.compile(r"\{\{\s*+(state|var|fact)(?>\s*(?:::|:|\s))([^{}]*+)(\{\{|\}\})", re.IGNORECASE)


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
        return Expander(self).expand(text)


def show(value: Json) -> str:
    """A JSON value as a person would write it in a sentence."""
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return json.dumps(value, ensure_ascii=False)


def find_fact(facts: Mapping[str, Json], key: str, missing: Json = None) -> Json:
    """`quest.stage` reaches into `{"quest": {"stage": ...}}`, but a key that is really there wins."""
    if key in facts:
        return facts[key]
    for name, inner in facts.items() if "." in key else ():
        within = isinstance(inner, Mapping) and key.startswith(f"{name}.")
        if within and (found := find_fact(inner, key[len(name) + 1 :], missing)) is not missing:
            return found
    return missing


def show_fact(facts: Mapping[str, Json], key: str) -> str:
    found = find_fact(facts, key)
    return "" if found is None else inline(show(found))


@dataclass
class _Body:
    """What stands between two braces. In `shape`, what inner macros gave is blanked out: it is never syntax."""

    text: list[str] = field(default_factory=list)
    shape: list[str] = field(default_factory=list)

    def write(self, piece: str) -> None:
        self.text.append(piece)
        self.shape.append(piece)

    def give(self, value: str) -> None:
        self.text.append(value)
        self.shape.append("\0" * len(value))


class Expander:
    """Expands texts that share one limit on their growth."""

    def __init__(self, macros: Macros) -> None:
        self._macros = macros
        self._room = limits.MACRO_GROWTH_CHARACTERS
        self._source = ""
        self._dice: dict[str, random.Random] = {}

    def expand(self, text: str) -> str:
        if "{{" not in text and "<" not in text:
            return text
        self._source, self._dice = text, {}
        pieces = self._expand(text, within=()).split(_TRIM)
        pieces[1:] = [piece.lstrip("\r\n") for piece in pieces[1:]]
        pieces[:-1] = [piece.rstrip("\r\n") for piece in pieces[:-1]]
        return "".join(pieces)

    def _expand(self, text: str, within: tuple[str, ...]) -> str:
        opened = [_Body()]
        for index, piece in enumerate(_TOKEN.split(text)):
            token = piece if index % 2 else ""
            if token.startswith("<"):
                opened[-1].give(self._counted(self._word(token[1:-1].lower(), within), token))
            elif token == "{{" and len(opened) <= limits.MACRO_DEPTH:
                opened.append(_Body())
            elif token == "}}" and len(opened) > 1:
                closed = opened.pop()
                body, shape = "".join(closed.text), "".join(closed.shape)
                opened[-1].give(self._counted(self._value(body, shape, within), "{{" + body + "}}"))
            else:
                opened[-1].write(piece)
        return "{{".join("".join(body.text) for body in opened)

    def _counted(self, value: str | None, as_written: str) -> str:
        self._spend(len(value or "") + 1)
        return as_written if value is None else value

    def _spend(self, characters: int) -> None:
        self._room -= characters
        if self._room < 0:
            raise InputError(
                f"macros expand to more than {limits.MACRO_GROWTH_CHARACTERS:,} characters, the limit, "
                f"in the text that begins {self._source[:40]!r}"
            )

    def _value(self, body: str, shape: str, within: tuple[str, ...]) -> str | None:
        if shape.lstrip().startswith("//"):
            return ""
        call = _CALL.match(shape)
        if not call:
            return None
        name, argument, shape = call[1].lower(), body[call.end() :], shape[call.end() :]
        if name in _SILENT:
            return ""
        if not shape.strip():
            return self._word(name, within)
        if name in self._macros.tables:
            table, key = self._macros.tables[name], argument.strip()
            return show_fact(table, key) if name == "fact" else disarm(show(table.get(key, "")))
        if name in ("random", "pick"):
            return self._draw("pick" if name == "pick" else self._macros.turn).choice(_options(argument, shape))
        if name == "reverse":
            return disarm(argument[::-1])
        return self._roll(argument) if name == "roll" else None

    def _word(self, name: str, within: tuple[str, ...]) -> str | None:
        if name == "user":
            return speaker(self._macros.user)
        if name in ("char", "bot", "charifnotgroup"):
            return self._macros.char
        if name in self._macros.texts:
            text = "" if name in within else self._macros.texts[name]
            # Reading it costs time even where it comes to nothing, as a comment does.
            self._spend(len(text))
            return self._expand(text, (*within, name))
        if name in _CLOCK:
            return datetime.now().astimezone().strftime(_CLOCK[name])
        return _CONSTANTS.get(name)

    def _roll(self, formula: str) -> str | None:
        dice = _DICE.fullmatch(formula.replace(" ", ""))
        if not dice:
            return None
        draw, count = self._draw(self._macros.turn), int(dice[1] or 1)
        self._spend(count)
        return str(sum(draw.randint(1, int(dice[2])) for _ in range(count)) + int(dice[3] or 0))

    def _draw(self, stream: str) -> random.Random:
        if stream not in self._dice:
            self._dice[stream] = random.Random(ascii((self._macros.seed, stream, self._source)))
        return self._dice[stream]


def _options(argument: str, shape: str) -> list[str]:
    by_colons = "::" in shape
    options, start = [], 0
    for part in shape.split("::") if by_colons else _COMMA.split(shape):
        options.append(argument[start : start + len(part)])
        start += len(part) + (2 if by_colons else 1)
    return options if by_colons else [option.replace("\\,", ",").strip() for option in options]


def tables_read(text: str) -> list[tuple[str, str | None]]:
    """The table and key of each `{{state::key}}` and the like. A key that is itself a macro is None."""
    return [(table.lower(), key.strip() if end == "}}" else None) for table, key, end in _TABLE_MACRO.findall(text)]
