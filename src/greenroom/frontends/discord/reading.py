"""Reads a Discord message as a character should hear it."""

import re

import discord

from greenroom.frontends.discord.places import is_shared
from greenroom.frontends.discord.servers import ServerOptions

_CUSTOM_EMOJI = re.compile(r"<a?(:\w+:)\d+>")


def is_speech(message: discord.Message) -> bool:
    """Other bots, webhooks and the bot's own posts start nothing, and neither does a pin or a welcome."""
    spoken = message.type in (discord.MessageType.default, discord.MessageType.reply)
    return spoken and not message.author.bot and message.webhook_id is None


def bot_name(message: discord.Message, me: discord.ClientUser) -> str:
    return (message.guild.me if message.guild else me).display_name


def text_of(message: discord.Message, me: discord.ClientUser, options: ServerOptions) -> str:
    """With names in place of ids, and without the opening mention of the bot."""
    text = _CUSTOM_EMOJI.sub(r"\1", message.clean_content).strip()
    # Discord shows a hidden channel's name only to its readers.
    for channel in message.channel_mentions:
        if channel.id != message.channel.id and not is_shared(channel, options):
            text = re.sub(rf"#{re.escape(channel.name)}(?![\w-])", "#private-channel", text)
    for name in (bot_name(message, me), me.name):
        if mentions_bot(message, me) and text.startswith(f"@{name}"):
            text = text.removeprefix(f"@{name}").lstrip(" ,:\n") or text
    unseen = [
        *(f"[attached: {attachment.filename}]" for attachment in message.attachments),
        *(f"[sticker: {sticker.name}]" for sticker in message.stickers),
        *("[forwarded a message]" for _ in message.message_snapshots),
    ]
    return " ".join([text, *unseen]).strip()


def mentions_bot(message: discord.Message, me: discord.ClientUser) -> bool:
    """People often pick the role that has the bot's name. `@everyone` is not meant for it."""
    own_role = message.guild and message.guild.self_role
    by_role = own_role is not None and own_role.id in message.raw_role_mentions
    return by_role or any(user.id == me.id for user in message.mentions)


def replied_to(message: discord.Message) -> int | None:
    return message.reference.message_id if message.reference and message.type is discord.MessageType.reply else None


def replies_to_bot(message: discord.Message, me: discord.ClientUser) -> bool:
    earlier = message.reference and message.reference.resolved
    return replied_to(message) is not None and isinstance(earlier, discord.Message) and earlier.author.id == me.id
