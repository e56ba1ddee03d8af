"""Which circle and conversation a channel is.

A channel has one conversation for while everyone can read it, and one for while they cannot. So opening a channel
tells the server nothing that was said behind its door, and closing it again loses nothing.
"""

from dataclasses import dataclass

DIRECT = "dm"


@dataclass(frozen=True)
class Place:
    """`guild` is None in a direct message."""

    guild: str | None
    channel: str
    circle: str
    conversation: str

    @classmethod
    def direct(cls, channel: str) -> "Place":
        return cls(None, channel, DIRECT, f"{DIRECT}-{channel}")

    @classmethod
    def shared(cls, guild: str, channel: str) -> "Place":
        return cls(guild, channel, guild, channel)

    @classmethod
    def restricted(cls, guild: str, channel: str) -> "Place":
        return cls(guild, channel, f"{guild}-channel-{channel}", f"{channel}-restricted")

    @property
    def private(self) -> bool:
        return self.guild is None

    @property
    def widest_circle(self) -> str:
        """The server's, whoever can read this channel."""
        return self.guild or self.circle

    @property
    def is_shared(self) -> bool:
        return self.circle == self.guild


def belongs_to_guild(circle: str, guild: str) -> bool:
    return circle.partition("-")[0] == guild
