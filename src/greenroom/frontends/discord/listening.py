"""Hears messages, edits and deletions, in the order that each channel had them."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from typing import TYPE_CHECKING

import discord

from greenroom.errors import ConflictError, NotFoundError
from greenroom.frontends.discord import gates, reading
from greenroom.frontends.discord.addressing import Signs, decide
from greenroom.frontends.discord.deliveries import Received
from greenroom.frontends.discord.places import Channel, find_channel, guild_of, surroundings

if TYPE_CHECKING:
    from greenroom.frontends.discord.bot import Bot

_DAY = 24 * 3600


async def on_message(bot: "Bot", message: discord.Message) -> None:
    if not reading.is_speech(message):
        return
    async with bot.lock("hearing", message.channel.id):
        received = await bot.deliveries.find(message.id) or await _hear(bot, message)
    if received and received.owed:
        await asyncio.sleep(bot.settings.pause_seconds)
        await bot.answer_owed(message.channel.id, message.channel)


async def on_edit(bot: "Bot", message: discord.Message) -> None:
    """The new words replace the old. They get no answer of their own."""
    if not reading.is_speech(message):
        return
    async with bot.lock("hearing", message.channel.id):
        received = await bot.deliveries.find(message.id)
        # Discord also sends an update when it unfolds a link or pins a message.
        if received is None or message.edited_at is None:
            return
        channel = await find_channel(bot, message.channel.id, message.channel)
        options = await bot.servers.options(received.place.guild)
        text = reading.text_of(message, bot.me, options)
        here = channel and surroundings(channel, options)
        if text and here and here.are_as_for(received) and await gates.admits(bot, message.author, here):
            with suppress(NotFoundError):
                await bot.engine.edit(str(message.id), text, world=bot.world, conversation=received.place.conversation)
        else:
            await bot.deliveries.retract([message.id])


async def on_delete(bot: "Bot", channel: int, ids: Collection[int]) -> None:
    async with bot.lock("hearing", channel):
        await bot.deliveries.retract(ids)


async def on_channel_delete(bot: "Bot", guild: int, channel: int) -> None:
    async with bot.lock("hearing", channel):
        await bot.deliveries.retract_channel(str(channel))
    await bot.servers.forget_channel(str(guild), str(channel))


async def _hear(bot: "Bot", message: discord.Message) -> Received | None:
    channel = await find_channel(bot, message.channel.id, message.channel)
    if channel is None:
        return None
    options = await bot.servers.options(guild_of(channel))
    text, player = reading.text_of(message, bot.me, options), gates.player_of(message.author)
    here = surroundings(channel, options)
    place, name = here.place, None if isinstance(channel, discord.DMChannel) else channel.name
    if here.mode == "off" or not text:
        return None
    if message.guild and not await bot.serves(message.guild):
        if reading.mentions_bot(message, bot.me) and await bot.notices.is_due(f"not accepted {place.guild}", _DAY):
            await bot.say(channel, gates.NOT_ACCEPTED.format(id=place.guild), message.id)
        return None
    if not await gates.admits(bot, message.author, here):
        if place.private and await bot.notices.is_due(f"no dms {player.id}", _DAY):
            await bot.say(channel, gates.NO_DMS, message.id)
        return None
    names = await bot.names()
    present = {id: names[id] for id in here.present(names)}
    decision = decide(await _signs(bot, message, channel, text), here, present)
    if decision is None:
        return None
    try:
        heard = await bot.engine.hear(
            text,
            player=player,
            character=decision.character,
            present=list(present),
            reply=decision.reply,
            id=str(message.id),
            at=message.created_at.replace(microsecond=0),
            facts=await bot.rules.facts(place, name, decision.character) if decision.reply else None,
            world=bot.world,
            conversation=place.conversation,
            circle=place.circle,
            private=place.private,
        )
    except ConflictError:
        return None
    answerer = next(iter(heard.answerers), None)
    received = Received(message.id, place, player.id, answerer, "waiting" if answerer else None)
    await bot.deliveries.record(received)
    return received


async def _signs(bot: "Bot", message: discord.Message, channel: Channel, text: str) -> Signs:
    earlier = reading.replied_to(message)
    post = await bot.deliveries.post(earlier) if earlier else None
    mentioned = reading.mentions_bot(message, bot.me)
    # A thread that was started from a message has that message's id.
    opener = await bot.deliveries.post(channel.id) if isinstance(channel, discord.Thread) else None
    talking = isinstance(channel, discord.Thread) and await bot.deliveries.has_addressed(
        str(channel.id), str(message.author.id)
    )
    return Signs(
        text,
        reading.bot_name(message, bot.me),
        mentioned=mentioned,
        called=message.guild is None or post is not None or reading.replies_to_bot(message, bot.me),
        replied_to=post.character if post else None,
        following=talking or opener is not None,
        thread_of=opener.character if opener and not talking else None,
        for_another=earlier is not None or bool(message.raw_mentions or message.raw_role_mentions),
    )
