"""Rates how a message treats whoever it is said to.

A linear model makes the choice. `python benchmarks/judge.py fit` writes its weights from the tuning cases, and has to
be run again when anything that it reads is changed.
"""

import json
import re
import unicodedata
from collections.abc import Callable
from pathlib import Path

from greenroom.models.builtin import english
from greenroom.models.builtin.entailment import Entailment
from greenroom.models.builtin.evidence import pick
from greenroom.models.builtin.narration import pieces_of
from greenroom.types import Rating

WEIGHTS = Path(__file__).with_name("manner.json")
_TOKENS = 48
_YOU = re.compile(r"\byou(?:rs?|rself)?\b", re.I)


def rate(model: Entailment, text: str) -> Rating:
    said = gist(text, model.count)
    if not said:
        return "NEUTRAL"
    values = [1.0, *features(model, said)]
    weights: dict[Rating, list[float]] = json.loads(WEIGHTS.read_bytes())
    return max(weights, key=lambda rating: sum(a * b for a, b in zip(weights[rating], values, strict=True)))


def features(model: Entailment, said: str) -> list[float]:
    """The statement draws the model's attention to whom a remark is aimed at. Its summary also holds the tone."""
    return model.summarize(f'He said to me: "{said}"', "He is being rude to me.")


def gist(text: str, count: Callable[[str], int]) -> str:
    """The message in plain words. Of a long one, what is said aloud or to the listener comes first."""
    text = english.spell_out(re.sub(r"([^\w\s])\1{3,}", r"\1\1\1", text))
    text = " ".join(re.sub(r"([\u2600-\u27bf\U0001f300-\U0001faff])(?:\1|\ufe0f)*", _name_emoji, text).split())
    if len(text) < 20 * _TOKENS and count(text) <= _TOKENS:
        return text
    pieces = list(pieces_of(text))
    scores = [2.0 + (kind == "speech") + 2 * bool(_YOU.search(piece)) for kind, piece in pieces]
    chosen = pick(scores, lambda at: count(pieces[at][1]), _TOKENS)
    return " ".join(pieces[at][1] for at in chosen)


def _name_emoji(found: re.Match[str]) -> str:
    return f" {found[1]} ({unicodedata.name(found[1], 'emoji').lower().removesuffix(' sign')}) "
