"""`[discord]`."""

from typing import Literal

from pydantic import Field

from greenroom.project.settings.section import Section


class DiscordSettings(Section):
    servers: list[int | str] | Literal["all"] = Field(default_factory=list)
    """The ids of other people's servers that the bot may serve, or `"all"`. Your own need no listing."""
    dms: bool = True
    """Whether the bot answers direct messages at all. Each server can also switch them off for its members."""
    pause_seconds: float = Field(default=1, ge=0, le=60)
    """Seconds that the bot waits before it answers, so that a burst of messages gets one answer."""
    silence: Literal["dots", "nothing"] = "dots"
    """What is posted when a character chooses to say nothing."""
    brain_threads: bool = False
    """Posts the inner dialogue in a thread on the message, wherever `BRAIN_CHANNEL` does not take it."""
    pictures: dict[str, str] = Field(default_factory=dict)
    """A picture for a character, by id: a path from the project's folder, or an https address."""
    reactions: dict[str, str] = Field(default_factory=dict)
    """The emoji for an emote, in place of the usual one. An empty text is no reaction."""
