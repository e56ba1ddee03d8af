"""Whom a failed reply concerns, and how often a channel is told of one."""

from greenroom.frontends.discord.deliveries import Received
from greenroom.frontends.discord.notices import Notices
from greenroom.models.budget import CapReachedError

_SECONDS_BETWEEN_EXCUSES = 60.0


def stops_only_its_author(error: Exception) -> bool:
    """Then those who wrote before them still get their turn."""
    return isinstance(error, CapReachedError) and error.scope == "player"


async def excuse_is_due(notices: Notices, message: Received, error: Exception) -> bool:
    """A spent budget is told of once, until it frees up."""
    place = message.place
    if not isinstance(error, CapReachedError):
        return await notices.is_due(f"failure {place.channel}", _SECONDS_BETWEEN_EXCUSES)
    whose = {"player": message.player, "circle": place.circle}.get(error.scope, "")
    return await notices.is_due(f"budget {place.guild or place.channel} {whose}", error.retry_after)
