"""Hears messages, edits and deletions, in the order that each channel had them."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import discord

from greenroom.errors import ConflictError, NotFoundError
from greenroom.frontends.discord import access, answering, pointing
from greenroom.frontends.discord.bot import Bot
from greenroom.frontends.discord.deliveries import HeardMessage
from greenroom.frontends.discord.places import Channel, ChannelState, channel_state, find_channel, guild_of
from greenroom.frontends.discord.pointing import replied_to
from greenroom.frontends.discord.servers import ServerOptions
from greenroom.scenes.names import addressed, named

_MOST_ANSWERERS = 4
_DAY = 24 * 3600
_BURST = "the messages just before this one have had no answer yet, and this reply is for them too"


@dataclass(frozen=True)
class AddressHints:
    """What a message shows of whom it is for.

    `called` is a direct message or a reply to the bot, and `replied_to` the character whose post it replies to.
    `following` is a message in a thread where the bot is part of the talk: its author has addressed it there, or the
    thread was started from a post, of the character `thread_of`. `for_another` mentions or replies to somebody else.
    """

    text: str
    bot_name: str
    mentioned: bool = False
    called: bool = False
    replied_to: str | None = None
    following: bool = False
    thread_of: str | None = None
    for_another: bool = False
    story_of: str | None = None


@dataclass(frozen=True)
class Addressing:
    """With `reply` and no `characters`, whoever spoke last goes on."""

    reply: bool
    characters: Sequence[str] = ()


def _addressing(hints: AddressHints, here: ChannelState, present: Mapping[str, Sequence[str]]) -> Addressing | None:
    """None for a message that is not even stored. `present` holds each character's names, by id."""
    if here.mode == "off" or not present:
        return None
    in_text = named(hints.text, present)
    by_name = here.server.names and bool(in_text or named(hints.text, {"": [hints.bot_name]}))
    followed_up = hints.following and not hints.for_another
    if not (hints.mentioned or hints.called or by_name or followed_up or here.mode == "everything"):
        return Addressing(reply=False) if here.mode == "overhear" else None
    # Many bots bear the name of their main character, and then a mention is of that one.
    spoken_to = addressed(hints.text, present)
    # A story stays with its own character when another is only spoken of.
    story = [*spoken_to, hints.story_of] if hints.story_of else []
    meant = [
        hints.replied_to,
        *story,
        *in_text,
        hints.thread_of,
        *(named(hints.bot_name, present) if hints.mentioned else ()),
    ]
    first = [id for id in meant if id and id in present][:1]
    return Addressing(True, [*dict.fromkeys([*first, *spoken_to])][:_MOST_ANSWERERS])


def is_from_a_person(message: discord.Message) -> bool:
    """Other bots, webhooks and the bot's own posts start nothing, and neither does a pin or a welcome."""
    spoken = message.type in (discord.MessageType.default, discord.MessageType.reply)
    return spoken and not message.author.bot and message.webhook_id is None


def bot_name(message: discord.Message, me: discord.ClientUser) -> str:
    return (message.guild.me if message.guild else me).display_name


def _text_of(message: discord.Message, me: discord.ClientUser, options: ServerOptions) -> str:
    """With names in place of ids, and without the opening mention of the bot."""
    text = pointing.words_of(message, options)
    for name in (bot_name(message, me), me.name):
        if _mentions_bot(message, me) and text.startswith(f"@{name}"):
            text = text.removeprefix(f"@{name}").lstrip(" ,:\n") or text
    unseen = [
        *(f"[attached: {attachment.filename}]" for attachment in message.attachments),
        *(f"[sticker: {sticker.name}]" for sticker in message.stickers),
        *("[forwarded a message]" for _ in message.message_snapshots),
    ]
    return " ".join([text, *unseen]).strip()


def _mentions_bot(message: discord.Message, me: discord.ClientUser) -> bool:
    """People often pick the role that has the bot's name. `@everyone` is not meant for it."""
    own_role = message.guild and message.guild.self_role
    by_role = own_role is not None and own_role.id in message.raw_role_mentions
    return by_role or any(user.id == me.id for user in message.mentions)


def _replies_to_bot(message: discord.Message, me: discord.ClientUser) -> bool:
    earlier = message.reference and message.reference.resolved
    return replied_to(message) is not None and isinstance(earlier, discord.Message) and earlier.author.id == me.id


async def on_message(bot: Bot, message: discord.Message) -> None:
    stored = await hear(bot, message)
    if stored and stored.owed:
        await asyncio.sleep(bot.settings.pause_seconds)
        await answering.answer_owed(bot, message.channel.id, message.channel)


async def hear(bot: Bot, message: discord.Message) -> HeardMessage | None:
    """Stores it once, however often it comes, and answers nothing."""
    if not is_from_a_person(message):
        return None
    async with bot.lock("hearing", message.channel.id):
        return await bot.deliveries.find(message.id) or await _hear(bot, message)


async def on_edit(bot: Bot, message: discord.Message) -> None:
    """The new words replace the old. They get no answer of their own."""
    # Discord also sends an update when it unfolds a link or pins a message.
    if message.edited_at is None:
        return
    async with bot.lock("hearing", message.channel.id):
        kept = [*map(pointing.file_name, message.attachments)]
        await bot.deliveries.drop_attachments([pointing.source_of(message.channel.id, message.id)], but=kept)
        if (stored := await bot.deliveries.find(message.id)) is None:
            return
        channel = await find_channel(bot, message.channel.id, message.channel)
        options = await bot.servers.options(stored.place.guild)
        text = _text_of(message, bot.me, options)
        here = channel and channel_state(channel, options)
        if text and here and here.still_matches(stored.place) and await access.admits(bot, message.author, here):
            with suppress(NotFoundError):
                await bot.engine.edit(str(message.id), text, world=bot.world, conversation=stored.place.conversation)
        else:
            await bot.deliveries.retract([message.id])


async def on_delete(bot: Bot, channel: int, ids: Collection[int]) -> None:
    async with bot.lock("hearing", channel):
        await bot.deliveries.drop_attachments([pointing.source_of(channel, id) for id in ids])
        await bot.deliveries.retract(ids)


async def on_channel_delete(bot: Bot, guild: int, channel: int) -> None:
    async with bot.lock("hearing", channel):
        await bot.deliveries.retract_channel(str(channel))
    await bot.servers.forget_channel(str(guild), str(channel))


async def _hear(bot: Bot, message: discord.Message) -> HeardMessage | None:
    channel = await find_channel(bot, message.channel.id, message.channel)
    if channel is None:
        return None
    options = await bot.servers.options(guild_of(channel))
    text, player = _text_of(message, bot.me, options), access.player_of(message.author)
    here = channel_state(channel, options)
    place, name = here.place, None if isinstance(channel, discord.DMChannel) else channel.name
    if here.mode == "off" or not text:
        return None
    if message.guild and not await bot.serves(message.guild):
        if _mentions_bot(message, bot.me):
            await _refuse(
                bot, message, channel, f"not accepted {place.guild}", access.NOT_ACCEPTED.format(id=place.guild)
            )
        return None
    if not await access.admits(bot, message.author, here):
        if place.private:
            await _refuse(bot, message, channel, f"no dms {player.id}", access.NO_DMS)
        return None
    names = await bot.names(place.guild)
    present = {id: names[id] for id in here.present(names)}
    hints = await _hints(bot, message, channel, text)
    decision = _addressing(hints, here, present)
    if decision is None:
        return None
    # The bot's own threads are named for a member, who may since have been forgotten.
    facts = {"channel": name} if name and getattr(channel, "owner_id", None) != bot.me.id else {}
    # One reply answers a whole burst of messages.
    if decision.reply and await bot.deliveries.count_waiting(place, next(iter(decision.characters), None)):
        facts["waiting"] = _BURST
    try:
        heard = await bot.engine.hear(
            text,
            player=player,
            character=decision.characters,
            present=list(present),
            reply=decision.reply,
            id=str(message.id),
            at=message.created_at.replace(microsecond=0),
            facts=facts if decision.reply else None,
            attachments=await pointing.gather(bot, message, channel, here) if decision.reply else (),
            world=bot.world,
            conversation=place.conversation,
            circle=place.circle,
            private=place.private,
        )
    except ConflictError:
        return None
    answerer = next(iter(heard.answerers), None)
    stored = HeardMessage(
        message.id, place, player.id, answerer, "waiting" if answerer else None, len(heard.answerers) > 1
    )
    await bot.deliveries.record(stored)
    return stored


async def _refuse(bot: Bot, message: discord.Message, channel: Channel, subject: str, words: str) -> None:
    """It says so once a day, and does not come back to the message after a restart."""
    await bot.deliveries.mark(message.id)
    if await bot.notices.is_due(subject, _DAY):
        await bot.say(channel, words, message.id)


async def _hints(bot: Bot, message: discord.Message, channel: Channel, text: str) -> AddressHints:
    earlier = replied_to(message)
    post = await bot.deliveries.post(earlier) if earlier else None
    mentioned = _mentions_bot(message, bot.me)
    # A thread that was started from a message has that message's id.
    opener = await bot.deliveries.post(channel.id) if isinstance(channel, discord.Thread) else None
    talking = isinstance(channel, discord.Thread) and await bot.deliveries.has_addressed(
        str(channel.id), str(message.author.id)
    )
    story = await bot.stories.find(str(channel.id)) if isinstance(channel, discord.Thread) else None
    return AddressHints(
        text,
        bot_name(message, bot.me),
        mentioned=mentioned,
        called=message.guild is None or post is not None or _replies_to_bot(message, bot.me),
        replied_to=post.character if post else None,
        following=story.open if story else talking or opener is not None,
        thread_of=opener.character if opener and not talking else None,
        story_of=story.character if story and story.open else None,
        for_another=earlier is not None or bool(message.raw_mentions or message.raw_role_mentions),
    )
