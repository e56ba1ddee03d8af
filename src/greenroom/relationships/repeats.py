"""How much a kind word is still worth, when the player has said much the same before."""

import re
from collections.abc import Collection, Iterable

REMEMBERED = 50
# Enough to make "thank" and "thanks" one word, in most languages.
_STEM_LETTERS = 5
_LEAST_LETTERS = 4
_MOST_STEMS = 100
_FILLERS = ("much", "very", "many", "more", "again", "really", "indeed", "kindly")
_WORD = re.compile(r"[^\W\d_]+")
_ADDRESS = re.compile(r", [A-Z][a-z]+\W*$")


def worth(stems: Collection[str], earlier: Iterable[Collection[str]]) -> float:
    """It halves with each earlier message that holds most of this one's words."""
    own = set(stems)
    return 0.5 ** sum(len(own.intersection(each)) * 2 > len(own) for each in earlier)


def stems_of(text: str, character: str) -> list[str]:
    """The longer words, which say more, without a name. A message that has none counts as one word."""
    empty = (*_FILLERS, *_WORD.findall(character.casefold()))
    words = [word for word in _WORD.findall(_ADDRESS.sub("", text).casefold()) if word not in empty][:_MOST_STEMS]
    return sorted({word[:_STEM_LETTERS] for word in words if len(word) >= _LEAST_LETTERS}) or [" ".join(words)]
