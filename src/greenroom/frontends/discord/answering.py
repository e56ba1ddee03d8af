"""Answers a channel's waiting messages, one turn at a time, and replaces a reply when its button is pressed."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial

import aiohttp
import discord

from greenroom.errors import ConflictError, ForbiddenError, NotFoundError, StoppedError, StorageError
from greenroom.frontends.discord import access
from greenroom.frontends.discord.bot import Bot, Interaction
from greenroom.frontends.discord.deliveries import HeardMessage
from greenroom.frontends.discord.errors import RefusedError, error_text, is_players_cap
from greenroom.frontends.discord.inner_dialogue import InnerDialogue
from greenroom.frontends.discord.permissions import to_speak
from greenroom.frontends.discord.places import Channel, channel_state, find_channel
from greenroom.frontends.discord.posting import Poster
from greenroom.models.budget import CapReachedError
from greenroom.types import Message, Turn

# Discord shows it for ten seconds.
_TYPING_SECONDS = 8
_TRIES_WHILE_EDITED = 5
_SECONDS_BETWEEN_ERROR_NOTICES = 60.0
_BLOCKED_BY_AUTOMOD = (200000, 200001)
_UNREACHABLE = (aiohttp.ClientError, OSError)


async def answer_owed(bot: Bot, channel: int, known: object = None) -> None:
    await bot.until_closed(partial(_answer_owed, bot, channel, known))


async def _answer_owed(bot: Bot, channel_id: int, known: object) -> None:
    """`known` is the channel as it came with a message, which saves asking for one that discord.py does not keep."""
    tries: dict[int, int] = {}
    while True:
        async with bot.lock("speaking", channel_id):
            # Whatever has already arrived is heard first, and so is part of this burst.
            async with bot.lock("hearing", channel_id):
                message = await bot.deliveries.begin_next(str(channel_id))
            if message is None:
                return
            for_all = False
            try:
                for_all = await _answer(bot, message, known)
            except (ConflictError, NotFoundError):
                # An edited message is answered anew. A deleted one is owed nothing, and the one before it comes up.
                tries[message.id] = tries.get(message.id, 0) + 1
                if tries[message.id] < _TRIES_WHILE_EDITED:
                    continue
            except Exception as error:
                if not _is_temporary(error):
                    await bot.deliveries.settle(message)
                    raise
                bot.warn(f"put off {channel_id}", "A reply in %s is put off for now: %s", channel_id, error)
                return
            await bot.deliveries.settle(message, alone=not for_all)


def _is_temporary(error: Exception) -> bool:
    """discord.py has already waited and tried again by now."""
    if isinstance(error, discord.HTTPException):
        return error.status >= 500 or error.status == 429
    return isinstance(error, (*_UNREACHABLE, StorageError))


async def _answer(bot: Bot, message: HeardMessage, known: object) -> bool:
    """False if it failed for a reason that may hold only for its author. Earlier messages are then still answered."""
    poster = await _poster(bot, message, message.character, known)
    if poster is None:
        return False
    dialogue = InnerDialogue()
    try:
        async with _typing(poster.channel):
            await _take_turns(poster, dialogue)
    except (ConflictError, NotFoundError):
        raise
    except StoppedError:
        return True
    except Exception as error:
        if _is_temporary(error):
            raise
        await _post_error(poster, error)
        return not is_players_cap(error)
    await dialogue.show(poster)
    return True


async def _poster(bot: Bot, message: HeardMessage, character: str | None, known: object) -> Poster | None:
    """None if the answer may no longer be given, or could not be posted: then no model is asked."""
    channel = await find_channel(bot, int(message.place.channel), known)
    if channel is None:
        return None
    # A channel that has just closed may still be on its way out of the server's memory.
    async with bot.lock("sharing", int(message.place.guild or 0)):
        options, cast = await bot.servers.options(message.place.guild), await bot.cast()
    if not (
        channel_state(channel, options).may_answer(message.place, message.player, character, cast)
        and bot.may(channel, to_speak(channel))
    ):
        return None
    return Poster(bot, channel, message, cast, several=len(options.present(cast)) > 1)


async def _take_turns(poster: Poster, dialogue: InnerDialogue) -> None:
    """Each reply is posted as soon as it is stored, while the next character is still writing."""
    bot, message = poster.bot, poster.message
    ready: asyncio.Queue[Turn | None] = asyncio.Queue()

    def stored(turn: Turn) -> None:
        dialogue.end(turn)
        ready.put_nowait(turn)

    answering = asyncio.create_task(
        bot.engine.answer(
            str(message.id),
            world=bot.world,
            conversation=message.place.conversation,
            on_stage=dialogue.note,
            on_turn=stored,
        )
    )
    answering.add_done_callback(lambda _: ready.put_nowait(None))
    turns: list[Turn] = []
    try:
        while turn := await ready.get():
            turns.append(turn)
            await poster.post(len(turns) - 1, turn)
        answering.result()
    except discord.HTTPException as error:
        if not _is_temporary(error):
            answering.cancel()
            await asyncio.wait([answering])
            turns += filter(None, (ready.get_nowait() for _ in range(ready.qsize())))
            await bot.deliveries.retract_unseen(message, [turn.reply.id for turn in turns if turn.reply])
        raise
    finally:
        answering.cancel()
        await asyncio.gather(answering, return_exceptions=True)


async def _post_error(poster: Poster, error: Exception) -> None:
    """Posts the error once. Later messages that fail get only a reaction."""
    bot, message, place = poster.bot, poster.message, poster.message.place
    if isinstance(error, discord.HTTPException):
        bot.warn(f"refused {place.channel} {error.code}", "Discord refused a reply in %s: %s", place.channel, error)
        if error.code not in _BLOCKED_BY_AUTOMOD:
            return
        words = "This server's AutoMod blocked my reply."
    else:
        words = error_text(error)
    if isinstance(error, CapReachedError):
        # A spent budget is announced once, until it frees up.
        whose = {"player": message.player, "circle": place.circle}.get(error.scope, "")
        subject, quiet_seconds = f"budget {place.guild or place.channel} {whose}", error.retry_after
    else:
        subject, quiet_seconds = f"failure {place.channel}", _SECONDS_BETWEEN_ERROR_NOTICES
    if await bot.notices.is_due(subject, quiet_seconds):
        await bot.say(poster.channel, words, message.id)
    else:
        await poster.react(["⏳" if isinstance(error, CapReachedError) else "⚠️"])


async def answer_again(interaction: Interaction) -> None:
    """The button under a reply."""
    bot, pressed = interaction.client, interaction.message.id if interaction.message else 0
    ctx = await access.begin(interaction)
    post = await bot.deliveries.post(pressed)
    message = await bot.deliveries.find(post.message) if post else None
    if message and message.player != ctx.player.id:
        raise ForbiddenError("Only the person whom this answers can ask for another reply.")
    if (lock := bot.lock("replacing", pressed)).locked():
        raise RefusedError("Another reply is already on its way.")
    too_late = RefusedError("This reply can no longer be replaced.")
    if not (post and message):
        raise too_late
    async with lock, bot.lock("speaking", ctx.channel.id):
        poster = await _poster(bot, message, post.character, ctx.channel)
        if not (poster and post.reply):
            raise too_late
        old = [each for each in await bot.deliveries.posts(post.message) if each.turn == post.turn]
        conversation, dialogue = message.place.conversation, InnerDialogue()
        try:
            before = await bot.engine.alternatives(post.reply, world=bot.world, conversation=conversation)
            shown = next((each for each in before if each.id == post.reply), None)
            if shown is None:
                raise too_late
            async with _typing(poster.channel):
                turn = await bot.engine.regenerate(
                    post.reply, world=bot.world, conversation=conversation, on_stage=dialogue.note, on_turn=dialogue.end
                )
        except (ConflictError, NotFoundError):
            raise too_late from None
        try:
            await poster.repost(old, shown.actions, turn)
        except discord.HTTPException:
            if turn.reply:
                await _put_back(bot, message, shown, turn.reply.id)
            raise
        await dialogue.show(poster)


async def _put_back(bot: Bot, message: HeardMessage, shown: Message, unseen: str) -> None:
    """The reply `unseen` could not be posted, so the character goes back to having said what is still shown."""
    await bot.engine.edit(unseen, shown.text, world=bot.world, conversation=message.place.conversation)
    for post in await bot.deliveries.posts(message.id):
        if post.reply == shown.id:
            await bot.deliveries.put_post(replace(post, reply=unseen))


@asynccontextmanager
async def _typing(channel: Channel) -> AsyncIterator[None]:
    """Unlike discord.py's own, it neither holds up the reply nor fails it."""

    async def keep_typing() -> None:
        with suppress(discord.HTTPException, *_UNREACHABLE):
            while True:
                await channel.typing()
                await asyncio.sleep(_TYPING_SECONDS)

    typing = asyncio.create_task(keep_typing())
    try:
        yield
    finally:
        typing.cancel()
