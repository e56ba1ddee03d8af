"""Notes where macros put someone's words, so that exactly those copies can be taken back."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from greenroom.macros import variables
from greenroom.types import JsonObject

# A message's key, a variable's name, or a text and what `replace` or `reverse` made of it.
Source: TypeAlias = int | str | Sequence[str]


class Copy(NamedTuple):
    """Words went into a variable's value or name, or into what a tree gave."""

    into: Literal["value", "name", "run"]
    variable: str
    source: Source


def note_call(
    copies: dict[Copy, None],
    state: JsonObject,
    name: str,
    arguments: list[str],
    sources: list[list[Source]],
    result: str,
) -> list[Source]:
    """Takes the sources of each argument, and gives those of the result."""
    if name not in variables.SPELLINGS:
        rewritten = name in ("replace", "reverse") and sources[0] and result != arguments[0]
        return [*(source for each in sources for source in each), *([(arguments[0], result)] if rewritten else ())]
    function, prefix = variables.SPELLINGS[name]
    key = prefix + arguments[0]
    for place, each in enumerate(sources if function in variables.WRITING else ()):
        copies.update(dict.fromkeys(Copy("value" if place else "name", key, source) for source in each))
    return [key] if result and key in state else []
