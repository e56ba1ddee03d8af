"""What the bot tells a user when something fails."""

import logging
import time

import aiohttp
import discord

from greenroom.errors import BudgetError, BusyError, GreenroomError, ModelError, ModelTimeoutError, StorageError
from greenroom.frontends.discord.bot import Interaction, loggable
from greenroom.frontends.discord.embeds import embed, escape
from greenroom.models.budget import CapReachedError

log = logging.getLogger(__name__)

UNREACHABLE = (aiohttp.ClientError, OSError)


class RefusedError(GreenroomError):
    """The bot will not do this, for a reason that may be shown to whoever asked."""

    code = "refused"


def is_players_cap(error: Exception) -> bool:
    """Whether one player has used up their own budget, and the others can still be answered."""
    return isinstance(error, CapReachedError) and error.scope == "player"


async def report_error(interaction: Interaction, error: Exception) -> None:
    words = error_text(error)
    try:
        if interaction.response.is_done():
            await interaction.followup.send(embed=embed("Sorry", words), ephemeral=True)
        else:
            await interaction.response.send_message(embed=embed("Sorry", words), ephemeral=True)
    except discord.HTTPException as failure:
        log.warning("A command could not be answered: %s", loggable(failure))


def error_text(error: Exception) -> str:
    """A few words for Discord. Addresses, paths and a provider's own words go to the log alone."""
    if isinstance(error, BudgetError):
        log.info("%s", error)
        when = f"<t:{round(time.time() + error.retry_after)}:R>"
        if is_players_cap(error):
            return f"You have used up your share of my budget for now. I can talk with you again {when}."
        return f"I have used up my budget for now. I can talk again {when}."
    ours = isinstance(error, GreenroomError)
    if ours and not isinstance(error, ModelError | StorageError) and not getattr(error, "file", None):
        return escape(str(error))
    log.error("%s", loggable(error), exc_info=None if ours or isinstance(error, discord.HTTPException) else error)
    if isinstance(error, ModelTimeoutError):
        return "I took too long to think. Please try again."
    if isinstance(error, BusyError):
        return "I have too much to answer just now. Please try again in a moment."
    return "I can't answer just now. Please try again later."
