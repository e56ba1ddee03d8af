"""Who may use the bot, and how a command begins, answers and fails."""

import logging
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

import discord

from greenroom.errors import BudgetError, BusyError, GreenroomError, ModelError, ModelTimeoutError, StorageError
from greenroom.frontends.discord.bot import Bot, for_the_log
from greenroom.frontends.discord.deliveries import HeardMessage
from greenroom.frontends.discord.embeds import embed, plain
from greenroom.frontends.discord.notices import Notices
from greenroom.frontends.discord.places import Channel, ChannelPlace, ChannelState, find_channel, guild_of, surroundings
from greenroom.frontends.discord.servers import ServerOptions
from greenroom.models.budget import CapReachedError
from greenroom.types import Player

_SECONDS_BETWEEN_EXCUSES = 60.0

log = logging.getLogger(__name__)

Interaction: TypeAlias = discord.Interaction[Bot]
User: TypeAlias = discord.User | discord.Member

NOT_ACCEPTED = "Whoever runs me has not opened me to this server. Ask them to list its id, {id}, in my settings."
NO_DMS = "I can't answer your direct messages. Talk to me on a server instead."


def stops_only_its_author(error: Exception) -> bool:
    """Then those who wrote before them still get their turn."""
    return isinstance(error, CapReachedError) and error.scope == "player"


async def excuse_is_due(notices: Notices, message: HeardMessage, error: Exception) -> bool:
    """A spent budget is told of once, until it frees up."""
    place = message.place
    if not isinstance(error, CapReachedError):
        return await notices.is_due(f"failure {place.channel}", _SECONDS_BETWEEN_EXCUSES)
    whose = {"player": message.player, "circle": place.circle}.get(error.scope, "")
    return await notices.is_due(f"budget {place.guild or place.channel} {whose}", error.retry_after)


class RefusedError(GreenroomError):
    """The bot will not do this, for a reason that may be shown to whoever asked."""

    code = "refused"


@dataclass(frozen=True)
class Visit:
    """Who gave a command, and where."""

    player: Player
    channel: Channel
    here: ChannelState

    @property
    def place(self) -> ChannelPlace:
        return self.here.place

    @property
    def options(self) -> ServerOptions:
        return self.here.server


def player_of(user: User) -> Player:
    return Player(str(user.id), user.display_name if user.display_name.strip() else user.name)


async def admits(bot: Bot, user: User, here: ChannelState) -> bool:
    if not here.place.private:
        return here.server.admits(str(user.id), _roles(user))
    guilds = {str(guild.id): guild for guild in bot.guilds if await bot.serves(guild)}

    async def roles_on(guild: str) -> list[str] | None:
        try:
            return _roles(await guilds[guild].fetch_member(user.id))
        except discord.NotFound:
            return None

    return await bot.rules.admits_dms(str(user.id), guilds, roles_on, has_others=len(guilds) < len(bot.guilds))


def _roles(user: User) -> list[str]:
    return [str(role.id) for role in user.roles] if isinstance(user, discord.Member) else []


async def begin(interaction: Interaction, *, ephemeral: bool = True, gated: bool = True) -> Visit:
    """Acknowledges the command, which Discord wants within three seconds, and turns away whom the admins would."""
    await interaction.response.defer(ephemeral=ephemeral)
    visit = await look(interaction)
    if gated and not await admits(interaction.client, interaction.user, visit.here):
        raise RefusedError(NO_DMS if visit.place.private else "This server's admins have not opened me to you.")
    return visit


async def begin_managing(interaction: Interaction) -> Visit:
    """A server can show a command to anyone, so the permission is checked here as well."""
    visit = await begin(interaction, gated=False)
    if not manages(interaction):
        raise RefusedError("This is for those with the Manage Server permission, on their server.")
    return visit


def manages(interaction: Interaction) -> bool:
    return interaction.guild_id is not None and interaction.permissions.manage_guild


async def look(interaction: Interaction) -> Visit:
    """Acknowledges nothing and turns nobody away: for autocomplete."""
    bot, player = interaction.client, player_of(interaction.user)
    installed = interaction.guild_id is None or bot.get_guild(interaction.guild_id) is not None
    channel = await find_channel(bot, interaction.channel_id or 0, interaction.channel) if installed else None
    if channel is None:
        raise RefusedError("I am not a member here. Ask an admin to invite me.")
    if interaction.guild and not await bot.serves(interaction.guild):
        raise RefusedError(NOT_ACCEPTED.format(id=interaction.guild.id))
    options = await bot.servers.options(guild_of(channel))
    return Visit(player, channel, surroundings(channel, options))


async def show(interaction: Interaction, title: str, text: str = "", fields: Iterable[tuple[str, str]] = ()) -> None:
    """Answers a command that has begun. Whether others see it was settled by `begin`."""
    await interaction.followup.send(embed=embed(title, text, fields), ephemeral=True)


async def report(interaction: Interaction, error: Exception) -> None:
    words = excuse(error)
    try:
        if interaction.response.is_done():
            await interaction.followup.send(embed=embed("Sorry", words), ephemeral=True)
        else:
            await interaction.response.send_message(embed=embed("Sorry", words), ephemeral=True)
    except discord.HTTPException as failure:
        log.warning("A command could not be answered: %s", for_the_log(failure))


def excuse(error: Exception) -> str:
    """A few words for Discord. Addresses, paths and a provider's own words go to the log alone."""
    if isinstance(error, BudgetError):
        log.info("%s", error)
        when = f"<t:{round(time.time() + error.retry_after)}:R>"
        if stops_only_its_author(error):
            return f"You have used up your share of my budget for now. I can talk with you again {when}."
        return f"I have used up my budget for now. I can talk again {when}."
    ours = isinstance(error, GreenroomError)
    if ours and not isinstance(error, ModelError | StorageError) and not getattr(error, "file", None):
        return plain(str(error))
    log.error("%s", for_the_log(error), exc_info=None if ours or isinstance(error, discord.HTTPException) else error)
    if isinstance(error, ModelTimeoutError):
        return "I took too long to think. Please try again."
    if isinstance(error, BusyError):
        return "I have too much to answer just now. Please try again in a moment."
    return "I can't answer just now. Please try again later."
