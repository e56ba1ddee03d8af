"""Phrases that several kinds of error message share."""

from collections.abc import Iterable
from difflib import get_close_matches


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence with a leading space, or nothing when no known word is close."""
    by_folded = {name.lower(): name for name in known}
    close = get_close_matches(word.lower(), by_folded, n=1, cutoff=0.7)
    return f" Did you mean '{by_folded[close[0]]}'?" if close else ""
