"""The macros for variables, which are keys of the scenario's state. A global one's key begins with `$`."""

import json
import operator
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from greenroom import limits
from greenroom.comparisons import show, tidy
from greenroom.errors import InputError
from greenroom.macros.arithmetic import number
from greenroom.types import Json, JsonObject

# No database holds NUL or half a surrogate pair, and a player's words may spell either.
_UNSTORABLE = re.compile(r"\\u(?:0000|d[89a-f])", re.IGNORECASE)


def stored(text: str) -> Json:
    """A number, true or false where the text spells exactly that, so that a tree can compare it."""
    value = number(text)
    return tidy(value) if value is not None and show(value) == text else {"true": True, "false": False}.get(text, text)


def _get(state: JsonObject, key: str) -> str:
    return "" if state.get(key) is None else show(state[key])


def _set(state: JsonObject, key: str, value: str) -> str:
    if len(key) + len(value) > limits.MACRO_VARIABLE_CHARACTERS:
        raise InputError(f"it would be over {limits.MACRO_VARIABLE_CHARACTERS:,} characters, the limit")
    if key not in state and len(state) >= limits.MACRO_VARIABLES:
        raise InputError(f"there are {limits.MACRO_VARIABLES:,} variables already, the limit")
    # The same text must not change the type of a value that a tree or a game has set.
    if key not in state or _get(state, key) != value:
        state[key] = stored(value)
    return ""


def _add(state: JsonObject, key: str, value: str) -> str:
    """Numbers are summed, a list grows, and any other text is joined."""
    had = _get(state, key)
    if isinstance(items := _collection(had), list):
        return _set(state, key, _as_json([*items, value]))
    first, second = number(had or "0"), number(value or "0")
    return _set(state, key, had + value if first is None or second is None else show(round(first + second, 9)))


def _step(by: str, state: JsonObject, key: str) -> str:
    _add(state, key, by)
    return _get(state, key)


def _subtract(state: JsonObject, key: str, value: str) -> str:
    return "" if (amount := number(value)) is None else _add(state, key, show(-amount))


def _delete(state: JsonObject, key: str) -> str:
    state.pop(key, None)
    return ""


def _compare(test: Callable[[float, float], bool], state: JsonObject, key: str, value: str) -> str:
    first, second = number(_get(state, key) or "0"), number(value or "0")
    return show(first is not None and second is not None and test(first, second))


def _get_item(state: JsonObject, key: str, index: str) -> str:
    whole = _collection(_get(state, key))
    return _get(
        {str(place): item for place, item in enumerate(whole)} if isinstance(whole, list) else whole or {}, index
    )


def _set_item(state: JsonObject, key: str, index: str, value: str) -> str:
    whole, is_place = _collection(_get(state, key)), index.isdecimal() and len(index) < 5
    if isinstance(whole, dict) or (whole is None and not is_place):
        return _set(state, key, _as_json({**(whole or {}), index: value}))
    if not is_place:
        return ""
    items = [*(whole or ()), *[None] * (int(index) + 1 - len(whole or ()))]
    items[int(index)] = value
    return _set(state, key, _as_json(items))


def _collection(text: str) -> list[Json] | JsonObject | None:
    with suppress(ValueError, RecursionError):
        return json.loads(text) if text.startswith(("[", "{")) and not _UNSTORABLE.search(text) else None
    return None


def _as_json(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


READING: dict[str, Callable[..., str]] = {
    "getvar": _get,
    **dict.fromkeys(("hasvar", "varexists"), lambda state, key: show(key in state)),
    **dict.fromkeys(("getvarkey", "getvarindex"), _get_item),
    "==var": lambda state, key, value: show(_get(state, key) == value),
    "!=var": lambda state, key, value: show(_get(state, key) != value),
    "<var": partial(_compare, operator.lt),
    "<=var": partial(_compare, operator.le),
    ">var": partial(_compare, operator.gt),
    ">=var": partial(_compare, operator.ge),
}
WRITING: dict[str, Callable[..., str]] = {
    "setvar": _set,
    "setdefaultvar": lambda state, key, value: "" if _get(state, key) else _set(state, key, value),
    "addvar": _add,
    "-=var": _subtract,
    "incvar": partial(_step, "1"),
    "decvar": partial(_step, "-1"),
    **dict.fromkeys(("deletevar", "flushvar"), _delete),
    **dict.fromkeys(("setvarkey", "setvarindex"), _set_item),
}
# Each spelling, with what it puts before the key. RisuAI's temporary variables are ordinary ones here.
SPELLINGS = {
    name.replace("var", f"{scope}var"): (name, prefix)
    for name in (*READING, *WRITING)
    for scope, prefix in (("", ""), ("global", "$"), ("temp", ""))
} | {"tempvar": ("getvar", "")}
