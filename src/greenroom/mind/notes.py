"""Words this turn's notes: what the model is told beside the player's message."""

from collections.abc import Mapping, Sequence

from greenroom.macros import show
from greenroom.mind.prompt import Brief
from greenroom.replies.actions import ActionSpec, describe
from greenroom.types import Json


def card_notes(brief: Brief) -> dict[str, str]:
    expand = brief.macros.expand
    return {"note": expand(brief.character.note), "post_history": expand(brief.character.post_history)}


def facts_note(brief: Brief, facts: Mapping[str, Json]) -> str:
    lines = [" ".join(f"- {name}: {show(value)}".split()) for name, value in facts.items()]
    return brief.render("facts", facts="\n".join(lines)) if lines else ""


def actions_note(brief: Brief, allowed: Sequence[ActionSpec]) -> str:
    if not brief.replies_in_json:
        return ""
    return brief.render("allowed_actions", actions=describe(allowed)) if allowed else brief.render("no_actions")
