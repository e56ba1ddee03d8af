"""Gathers what a message points at: its files, a forward, the message that it replies to, and its thread's first post.

Only Discord's own attachments are fetched. A link, or an embed's picture, never is.
"""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import aiohttp
import discord

from greenroom import limits
from greenroom.frontends.discord.bot import Bot
from greenroom.frontends.discord.embeds import cut
from greenroom.frontends.discord.permissions import lacking
from greenroom.frontends.discord.places import Channel, ChannelState, channel_state, is_shared
from greenroom.frontends.discord.servers import ServerOptions
from greenroom.project.files import decode, is_text, picture_type
from greenroom.types import Attachment

_CUSTOM_EMOJI = re.compile(r"<a?(:\w+:)\d+>")
_MENTION = re.compile(r"<(?:@[!&]?|#)\d+>")
_NAME_CHARACTERS = 100
_FETCH_SECONDS = 20
# A thread's first post comes again after this many messages, before a prompt's history would lose it.
_OPENER_LASTS = 8
_TO_READ = discord.Permissions(view_channel=True, read_message_history=True)


def source_of(channel: int, message: int) -> str:
    return f"{channel}/{message}"


def file_name(file: discord.Attachment) -> str:
    return cut(file.filename, _NAME_CHARACTERS) or "a file"


def replied_to(message: discord.Message) -> int | None:
    return message.reference.message_id if message.reference and message.type is discord.MessageType.reply else None


def words_of(message: discord.Message, options: ServerOptions) -> str:
    """With names in place of ids."""
    text = _CUSTOM_EMOJI.sub(r"\1", message.clean_content).strip()
    # Discord shows a hidden channel's name only to its readers.
    for channel in message.channel_mentions:
        if channel.id != message.channel.id and not is_shared(channel, options):
            text = re.sub(rf"#{re.escape(channel.name)}(?![\w-])", "#private-channel", text)
    return text


async def gather(bot: Bot, message: discord.Message, channel: Channel, here: ChannelState) -> list[Attachment]:
    """Past the limit on their number, the message's own come first."""
    parts = _parts(message, None)
    for name, other in (
        ("an earlier message", await _replied_to(bot, message, channel, here)),
        ("the first post of this thread", await _opener(bot, message, channel, here)),
    ):
        if other and not here.server.blocks(str(other.author.id)):
            author = await _player_behind(bot, other)
            text = await _quote(bot, other, here.server)
            called, source = f"{name}, by {other.author.display_name}", source_of(other.channel.id, other.id)
            parts += [(Attachment(called, text, author, source), None)] if text else []
            parts += _parts(other, author)
    return [*await asyncio.gather(*(_opened(*part) for part in parts[: limits.ATTACHMENTS]))]


async def _quote(bot: Bot, message: discord.Message, options: ServerOptions) -> str | None:
    """The bot's own post still shows words that it has been asked to forget, so that is quoted from memory."""
    if post := await bot.deliveries.post(message.id):
        return await bot.deliveries.reply_in(post)
    is_ours = message.author.id == bot.me.id or message.application_id == bot.me.id
    return None if is_ours else _with_embeds(words_of(message, options), message.embeds)


def _parts(message: discord.Message, player: str | None) -> list[tuple[Attachment, discord.Attachment | None]]:
    """Each with the file that is still to be fetched for it."""
    source, files = source_of(message.channel.id, message.id), [*message.attachments]
    parts: list[tuple[Attachment, discord.Attachment | None]] = []
    for forward in message.message_snapshots:
        # Its mentions are of another place, whose names are not this channel's to know.
        if text := _with_embeds(_MENTION.sub("@someone", _CUSTOM_EMOJI.sub(r"\1", forward.content)), forward.embeds):
            parts.append((Attachment("a forwarded message", text, player, source), None))
        files += forward.attachments
    return [*parts, *((Attachment(file_name(file), None, player, source), file) for file in files)]


def _with_embeds(text: str, embeds: Sequence[discord.Embed]) -> str:
    fields = (f"{each.name}: {each.value}" for embed in embeds for each in embed.fields)
    return "\n".join(
        filter(None, (text, *(part for each in embeds for part in (each.title, each.description)), *fields))
    )


async def _opened(attachment: Attachment, file: discord.Attachment | None) -> Attachment:
    """One that is too large, of another kind or not to be had keeps only its name."""
    is_picture = file and (file.content_type or "").startswith("image/")
    if file is None or file.size > (limits.PICTURE_BYTES if is_picture else limits.GUILD_TEXT_FILE_BYTES):
        return attachment
    with suppress(discord.HTTPException, aiohttp.ClientError, OSError):
        data = await asyncio.wait_for(file.read(), _FETCH_SECONDS)
        if picture_type(data) and len(data) <= limits.PICTURE_BYTES:
            return replace(attachment, content=data)
        if is_text(data) and not data.startswith(b"%PDF"):
            return replace(attachment, content=decode(data[: limits.GUILD_TEXT_FILE_BYTES]))
    return attachment


async def _replied_to(
    bot: Bot, message: discord.Message, channel: Channel, here: ChannelState
) -> discord.Message | None:
    id = replied_to(message)
    if id is None or not _may_read(channel, message.author):
        return None
    post = await bot.deliveries.post(id)
    last = await bot.engine.messages(world=bot.world, conversation=here.place.conversation, last=1)
    # The prompt ends with it anyway.
    if post and last and last[0].id == post.reply:
        return None
    resolved = message.reference and message.reference.resolved
    return resolved if isinstance(resolved, discord.Message) else await _fetched(channel, id)


async def _opener(bot: Bot, message: discord.Message, channel: Channel, here: ChannelState) -> discord.Message | None:
    """It has the thread's id. A forum's post is in the thread itself, and any other in the parent."""
    if (
        not isinstance(channel, discord.Thread)
        or channel.is_private()
        or channel.id in (message.id, replied_to(message))
    ):
        return None
    holder = channel.parent if isinstance(channel.parent, discord.TextChannel) else channel
    if channel_state(holder, here.server).mode == "off" or not _may_read(holder, message.author):
        return None
    if await bot.stories.find(str(channel.id)):
        return None
    if not await bot.deliveries.is_due_again(here.place, source_of(holder.id, channel.id), _OPENER_LASTS):
        return None
    return await _fetched(holder, channel.id)


def _may_read(channel: Channel, user: discord.User | discord.Member) -> bool:
    return isinstance(channel, discord.DMChannel) or (
        isinstance(user, discord.Member) and channel.permissions_for(user) >= _TO_READ
    )


async def _fetched(channel: Channel, id: int) -> discord.Message | None:
    if not lacking(channel, ["view_channel", "read_message_history"]):
        with suppress(discord.HTTPException):
            found = await channel.fetch_message(id)
            return None if found.is_system() else found
    return None


async def _player_behind(bot: Bot, message: discord.Message) -> str:
    """A character's post is forgotten with whomever it answered."""
    post = await bot.deliveries.post(message.id)
    answered = post and await bot.deliveries.find(post.message)
    return answered.player if answered else str(message.author.id)
