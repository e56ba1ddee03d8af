"""Picks the few sentences of a chat that bear on a statement."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from greenroom.models.builtin import english
from greenroom.models.builtin.narration import Sentence

if TYPE_CHECKING:
    from greenroom.models.builtin.weights import Floats

_MOST_EMBEDDED = 60
_FUNCTION_WORDS = (
    english.AUXILIARIES | english.DETERMINERS | english.PRONOUNS | english.PREPOSITIONS | {"and", "or", "of"}
)


class Ranker:
    def __init__(self, embed: Callable[[Sequence[str]], "Floats"]) -> None:
        self._vector = lru_cache(4096)(lambda text: embed([text])[0])

    def rank(self, sentences: Sequence[Sentence], statement: str, names: Sequence[str]) -> list[tuple[int, float]]:
        """Places in `sentences` with their scores, the best first."""
        name_parts = {part.lower() for name in names for part in name.split()}
        topic = " ".join(word for word in statement.split() if re.sub(r"'s$|\W", "", word.lower()) not in name_parts)
        wanted = _stems(topic)
        shared = [len(wanted & _stems(sentence.gist)) / (len(wanted) or 1) for sentence in sentences]
        candidates = sorted(range(len(sentences)), key=lambda at: (shared[at], at))[-_MOST_EMBEDDED:]
        scores = {
            at: float(self._vector(topic) @ self._vector(sentences[at].gist)) + 0.3 * shared[at] for at in candidates
        }
        return sorted(scores.items(), key=lambda item: -item[1])


def _stems(text: str) -> set[str]:
    words = set(re.findall(r"\w\w+", text.lower())) - _FUNCTION_WORDS
    return {re.sub(r"(?<=\w{3})(?:ing|ed|es|e|s)$", "", word)[:6] for word in words}
