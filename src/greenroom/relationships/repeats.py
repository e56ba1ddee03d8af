"""How much a kind word is still worth, when the player has said much the same before."""

import re
from collections.abc import Iterable

# Enough to make "thank" and "thanks" one word, in most languages.
_STEM_LETTERS = 5
_LEAST_LETTERS = 4
_WORD = re.compile(r"[^\W\d_]+")
_ADDRESS = re.compile(r", [A-Z][a-z]+\W*$")


def worth(text: str, character: str, earlier: Iterable[str]) -> float:
    """It halves with each earlier message that holds half of this one's words."""
    words = _words(text, character)
    return 0.5 ** sum(len(words & _words(each, character)) * 2 >= len(words) for each in earlier)


def _words(text: str, character: str) -> set[str]:
    """The longer ones, which say more, without a name. A message that has none counts as one word."""
    said = _WORD.findall(_ADDRESS.sub("", text).casefold())
    words = [word for word in said if word not in _WORD.findall(character.casefold())]
    return {word[:_STEM_LETTERS] for word in words if len(word) >= _LEAST_LETTERS} or {" ".join(words)}
