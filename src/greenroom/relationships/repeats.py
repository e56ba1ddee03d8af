"""How much a kind word is still worth, when the player has said much the same before."""

import re
from collections.abc import Iterable

# Enough to make "thank" and "thanks" one word, in most languages.
_STEM_LETTERS = 5
_LEAST_LETTERS = 4


def worth(text: str, earlier: Iterable[str]) -> float:
    """It halves with each earlier message that holds half of this one's words."""
    words = _words(text)
    return 0.5 ** sum(len(words & _words(each)) * 2 >= len(words) for each in earlier)


def _words(text: str) -> set[str]:
    """The longer ones, which say more. A message that has none counts as one word."""
    words = re.findall(r"[^\W\d]+", text.casefold())
    return {word[:_STEM_LETTERS] for word in words if len(word) >= _LEAST_LETTERS} or {" ".join(words)}
