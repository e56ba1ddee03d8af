"""Tells a model how its character feels."""

from greenroom.project.prompts import Prompts
from greenroom.quoting import inline


def tone(value: float) -> str:
    if value >= 0.8:
        return "warm"
    if value > 0.6:
        return "friendly"
    if value >= 0.4:
        return "polite"
    return "wary" if value > 0.2 else "cold"


def sentiment_note(prompts: Prompts, player_name: str, value: float) -> str:
    number = f"{round(value, 3):g}"
    slots = {"player_name": inline(player_name), "sentiment_value": number, "sentiment_word": tone(value)}
    return prompts.render("sentiment", **slots, feeling=prompts.render(f"sentiment_{tone(value)}", **slots))
