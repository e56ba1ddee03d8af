"""Says how a rehearsal's turn differs from what was expected."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from greenroom.comparisons import quoted, tidy
from greenroom.types import Json, JsonObject


def differences(expected: JsonObject, got: JsonObject) -> list[str]:
    """For each part that differs, its name, then lines marked `-` (expected), `+` (found) or neither."""
    lines = []
    for part, value in expected.items():
        if _canonical(value) != _canonical(got[part]):
            lines += [f"{part}:", *_marked(_lines(value), _lines(got[part]))]
    return lines


def _canonical(value: Json) -> str:
    """As JSON, where 1 is not true, but 1.0 is 1 and the order of keys does not count."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{quoted(key)}: {_canonical(value[key])}" for key in sorted(value)) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_canonical, value)) + "]"
    return quoted(tidy(value))


def _lines(value: Json) -> list[str]:
    # Lines of text are quoted, so that a missing newline or a stray space can be seen.
    if isinstance(value, dict):
        return [f"{key}: {_canonical(value[key])}" for key in sorted(value)]
    return [_canonical(item) for item in (value.splitlines(keepends=True) if isinstance(value, str) else value)]


def _marked(expected: list[str], got: list[str]) -> Iterator[str]:
    for change, start, end, got_start, got_end in SequenceMatcher(None, expected, got, autojunk=False).get_opcodes():
        yield from (f"{' ' if change == 'equal' else '-'} {line}" for line in expected[start:end])
        if change != "equal":
            yield from (f"+ {line}" for line in got[got_start:got_end])
