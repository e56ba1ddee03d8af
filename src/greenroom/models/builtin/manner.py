"""Rates how a message treats whoever it is said to."""

from greenroom.models.builtin.entailment import Entailment
from greenroom.types import Rating


def rate(model: Entailment, text: str) -> Rating:
    said = f'He said to me: "{text[:400]}"'
    kind, rude = (model.read(said, f"He is being {manner} to me.").true for manner in ("kind", "rude"))
    return "NEUTRAL" if max(kind, rude) < 0.3 else "POSITIVE" if kind > rude else "NEGATIVE"
