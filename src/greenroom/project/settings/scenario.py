"""`[scenario]`. A character's table and a card take the same settings."""

from typing import Literal

from pydantic import Field

from greenroom.project.settings.section import Section


class ScenarioSettings(Section):
    preamble: str = "Private stage notes. Never quote them."
    """The first line of the block."""
    vars_heading: str = "Parameters:"
    """The line above the block's vars."""
    scenarios_heading: str = "Scenario:"
    """The line above the block's scenarios."""
    depth: int | None = Field(default=None, ge=0, le=99)
    """Gives the block a message of its own, this many messages from the end (1 if only `role` is set)."""
    role: Literal["system", "user", "assistant"] | None = None
    """The role of that message (`system` if only `depth` is set)."""
    frequency: int = Field(default=1, ge=1, le=99)
    """The tree runs every this many turns. The turns between get no block."""
    query_length: int = Field(default=20, ge=1, le=99)
    """How many of the latest messages the judge reads."""
    state: Literal["player", "shared", "world"] = "player"
    """One state for each player in a circle, one for all who are in a conversation, or one per player in the world."""
    cache_confidence: float = Field(default=0.9, ge=0, le=1)
    """An answer is cached for good only above this confidence, where the judge gives one."""
