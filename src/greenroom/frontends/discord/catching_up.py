"""After downtime, applies the edits and deletions that were missed, and hears the recent messages."""

from datetime import timedelta

import discord

from greenroom import limits
from greenroom.frontends.discord import listening
from greenroom.frontends.discord.bot import Bot
from greenroom.frontends.discord.errors import UNREACHABLE
from greenroom.frontends.discord.permissions import lacking
from greenroom.frontends.discord.places import Channel, ServerChannel, find_channel


async def catch_up(bot: Bot, mark: int | None) -> None:
    """`mark` is the last id that was dealt with. At a first start there is none, and no old message is answered."""
    now = discord.utils.utcnow()
    oldest = discord.utils.time_snowflake(now - timedelta(minutes=bot.settings.catch_up_minutes), high=True)
    since = max(mark, oldest) if mark else discord.utils.time_snowflake(now)
    active = [
        channel.id
        for guild in bot.guilds
        for channel in (*guild.channels, *guild.threads)
        if isinstance(channel, ServerChannel) and (channel.last_message_id or 0) > since and await bot.serves(guild)
    ]
    known = map(int, await bot.deliveries.recent_channels(limits.CATCH_UP_CHANNELS))
    for id in dict.fromkeys([*active[: limits.CATCH_UP_CHANNELS], *known]):
        try:
            channel = await find_channel(bot, id)
            # Without these Discord gives an empty history, in which every message would look deleted.
            if channel and not lacking(channel, ["view_channel", "read_message_history"]):
                await _catch_up_in(bot, channel, since, mark or 0)
        except (discord.HTTPException, *UNREACHABLE) as error:
            bot.warn(f"catch up {id}", "What happened in %s while the bot was down could not be read: %s", id, error)
    if mark is None:
        await bot.deliveries.mark(since)


async def _catch_up_in(bot: Bot, channel: Channel, since: int, mark: int) -> None:
    known = await bot.deliveries.known_in(str(channel.id), limits.CATCH_UP_MESSAGES)
    there, read_from = await _history(channel, min([since, *known]))
    deleted = [id for id in known if id >= read_from and id not in there]
    for id in [id for id in known if id < read_from][: limits.CATCH_UP_OLDER_MESSAGES]:
        try:
            there[id] = await channel.fetch_message(id)
        except discord.NotFound:
            deleted.append(id)
    await listening.on_delete(bot, channel.id, deleted)
    members: dict[int, discord.Member | None] = {}
    for id, message in sorted(there.items()):
        if id in known and message.edited_at and message.edited_at > discord.utils.snowflake_time(mark):
            await _add_roles(message, members)
            await listening.on_edit(bot, message)
        elif id > since and listening.is_from_a_person(message) and await _add_roles(message, members):
            await listening.hear(bot, message)


async def _history(channel: Channel, back_to: int) -> tuple[dict[int, discord.Message], int]:
    """The newest messages, by id; and the id from which on none is missing."""
    found: dict[int, discord.Message] = {}
    async for message in channel.history(limit=limits.CATCH_UP_MESSAGES):
        if message.id < back_to:
            return found, 0
        found[message.id] = message
    return found, min(found) if len(found) == limits.CATCH_UP_MESSAGES else 0


async def _add_roles(message: discord.Message, members: dict[int, discord.Member | None]) -> bool:
    """A history has neither its authors' roles nor their nicknames. False for someone who has left."""
    if message.guild is None or message.author.bot:
        return True
    if message.author.id not in members:
        try:
            members[message.author.id] = await message.guild.fetch_member(message.author.id)
        except discord.NotFound:
            members[message.author.id] = None
    message.author = members[message.author.id] or message.author
    return members[message.author.id] is not None
