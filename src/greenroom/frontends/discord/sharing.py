"""Keeps what a server remembers in step with who can read each of its channels now."""

import discord

from greenroom.engine.core import Engine
from greenroom.frontends.discord.bot import Bot
from greenroom.frontends.discord.places import ChannelPlace, ServerChannel, channel_state
from greenroom.memory.moving import move_messages


async def update(bot: Bot, guild: discord.Guild) -> None:
    """For when a channel, a role or an option has changed, and for whatever changed while the bot was down."""
    async with bot.lock("sharing", guild.id):
        options = await bot.servers.options(str(guild.id))
        # During an outage, a server comes without its roles and channels.
        for id in [] if guild.unavailable else await bot.deliveries.channels_of(str(guild.id)):
            try:
                channel = await _find(bot, guild, int(id))
            except discord.Forbidden:
                await share_channel(bot.engine, bot.world, str(guild.id), id, shared=False)
                continue
            except discord.HTTPException as error:
                bot.warn(f"review {guild.id}", "A thread of %s could not be looked at: %s", guild.id, error)
                continue
            if channel is None:
                await bot.deliveries.retract_channel(id)
            elif isinstance(channel, ServerChannel):
                here = channel_state(channel, options)
                shared = here.place.is_shared and here.mode != "off"
                await share_channel(bot.engine, bot.world, str(guild.id), id, shared)


async def share_channel(engine: Engine, world: str, guild: str, channel: str, shared: bool) -> None:
    """What was said while everyone could read it is the server's only for as long as they can."""
    opened, closed = ChannelPlace.shared(guild, channel), ChannelPlace.restricted(guild, channel)
    circles = (closed.circle, opened.circle) if shared else (opened.circle, closed.circle)
    await move_messages(engine.database, engine.timeline, engine.gatherer.recall, world, opened.conversation, *circles)


async def _find(bot: Bot, guild: discord.Guild, id: int) -> object:
    """None if it is deleted. Discord tells nothing of archived threads, not even that they went with their channel."""
    try:
        channel = guild.get_channel_or_thread(id) or bot.archived.get(id) or await guild.fetch_channel(id)
        if isinstance(channel, discord.Thread):
            bot.archived[id] = channel
            if channel.parent is None:
                # A parent that is only missing from the cache is no reason to forget a thread, so ask.
                await guild.fetch_channel(channel.parent_id)
    except discord.NotFound:
        bot.archived.pop(id, None)
        return None
    return channel
