"""Picks the few sentences of a chat that bear on a claim, so that a long chat costs little more than a short one."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from greenroom.models.builtin import english
from greenroom.models.builtin.narration import Sentence
from greenroom.models.builtin.statements import Claim

if TYPE_CHECKING:
    from greenroom.models.builtin.weights import Floats

_MOST_EMBEDDED = 48
_REFERS = re.compile(r"\b(?:it|them|one|back|off)\b", re.I)
_FUNCTION_WORDS = (
    english.AUXILIARIES | english.DETERMINERS | english.PRONOUNS | english.PREPOSITIONS | {"and", "or", "of"}
)


class Ranker:
    def __init__(self, embed: Callable[[Sequence[str]], "Floats"]) -> None:
        # A turn's questions read the same sentences, and so does the next turn.
        self._vector = lru_cache(4096)(lambda text: embed([text])[0])

    def score(self, sentences: Sequence[Sentence], claim: Claim, names: Sequence[str]) -> list[float]:
        """How much each sentence is worth reading: for its own meaning, or as what another one needs."""
        own = self._likeness(sentences, claim, names)
        actor = next((name for name in names if claim.text.split()[0].removesuffix("'s") in name.split()), None)
        newest = max((sentence.message for sentence in sentences if sentence.speaker == actor), default=None)
        for at, sentence in enumerate(sentences):
            own[at] += 0.08 * (sentence.speaker == actor)
            if not claim.lasting and sentence.message in (newest, sentences[-1].message):
                own[at] = own[at] * 1.2 + 0.05
        if actor and not claim.lasting:
            # Prose ends on what its writer is doing now, often in other words than the question's.
            prose = [at for at, each in enumerate(sentences) if each.message == newest and each.prose]
            if deeds := [at for at in prose if actor in sentences[at].text]:
                own[deeds[-1]] += 0.15
        lent = [0.0] * len(own)
        for at, score in enumerate(own):
            for neighbour, share in _neighbours(sentences, at):
                lent[neighbour] = max(lent[neighbour], score * share)
        return [max(pair) + 0.15 * min(pair) for pair in zip(own, lent, strict=True)]

    def _likeness(self, sentences: Sequence[Sentence], claim: Claim, names: Sequence[str]) -> list[float]:
        # Names would outweigh everything else in a vector.
        name_parts = {part.lower() for name in names for part in name.split()}
        topic = " ".join(word for word in claim.text.split() if re.sub(r"'s$|\W", "", word.lower()) not in name_parts)
        wanted = _stems(topic)
        scores = [0.3 * len(wanted & _stems(sentence.written)) / (len(wanted) or 1) for sentence in sentences]
        # In a very long chat, only those with words in common, the actor's and the newest are embedded.
        promise = [(score, sentence.speaker in claim.text) for score, sentence in zip(scores, sentences, strict=True)]
        newest = range(len(sentences))[-_MOST_EMBEDDED // 4 :]
        for at in {*sorted(range(len(sentences)), key=promise.__getitem__)[-_MOST_EMBEDDED:], *newest}:
            scores[at] += max(0.0, float(self._vector(topic) @ self._vector(sentences[at].written)))
        return scores


def pick(scores: Sequence[float], size: Callable[[int], int], capacity: int) -> list[int]:
    """The places of the best sentences that fit in `capacity`, in the chat's order."""
    best = sorted(range(len(scores)), key=lambda at: (-scores[at], -at))[:8]
    chosen: list[int] = []
    for at in best:
        if scores[at] > 0.4 * scores[best[0]] and (size(at) <= capacity or not chosen):
            chosen.append(at)
            capacity -= size(at)
    return sorted(chosen)


def _neighbours(sentences: Sequence[Sentence], at: int) -> Iterator[tuple[int, float]]:
    """What a sentence refers back to, what refers to it and what answers it, each with its share of the score."""
    this = sentences[at]
    if at:
        same = sentences[at - 1].message == this.message
        yield at - 1, 0.7 if _REFERS.search(this.written) else 0.55 if same else 0.35
    replies = 0
    for later in range(at + 1, min(at + 5, len(sentences))):
        other = sentences[later]
        fading = 0.9 ** (later - at - 1)
        if other.message == this.message + 1 and replies < 2:
            replies += 1
            yield later, 0.85 if "?" in this.written else 0.55 * fading
        if _REFERS.search(other.written) and other.message <= this.message + 2:
            yield later, 0.7 * fading
        if later == at + 1 and other.message == this.message:
            yield later, 0.6


def _stems(text: str) -> set[str]:
    words = set(re.findall(r"\w\w+", text.lower())) - _FUNCTION_WORDS
    return {re.sub(r"(?<=\w{3})(?:ing|ed|es|e|s)$", "", word)[:6] for word in words}
