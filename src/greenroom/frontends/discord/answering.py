"""Answers a channel's waiting messages, one turn at a time."""

import asyncio
from contextlib import suppress
from functools import partial

import discord

from greenroom.errors import ConflictError, GreenroomError, NotFoundError, StoppedError, StorageError
from greenroom.frontends.discord.bot import Bot
from greenroom.frontends.discord.cast import guild_of_character
from greenroom.frontends.discord.deliveries import HeardMessage
from greenroom.frontends.discord.errors import UNREACHABLE, error_text, is_players_cap
from greenroom.frontends.discord.inner_dialogue import InnerDialogue
from greenroom.frontends.discord.permissions import to_speak
from greenroom.frontends.discord.places import channel_state, find_channel
from greenroom.frontends.discord.posting import Poster
from greenroom.frontends.discord.writing import Writing, typing
from greenroom.models.budget import CapReachedError
from greenroom.types import Turn

_TRIES_WHILE_EDITED = 5
_SECONDS_BETWEEN_ERROR_NOTICES = 60.0
_BLOCKED_BY_AUTOMOD = (200000, 200001)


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
    return isinstance(error, (*UNREACHABLE, StorageError))


async def _answer(bot: Bot, message: HeardMessage, known: object) -> bool:
    """False if it failed for a reason that may hold only for its author. Earlier messages are then still answered."""
    poster = await poster_for(bot, message, message.character, known)
    if poster is None:
        return False
    dialogue = InnerDialogue()
    try:
        async with typing(poster.channel):
            await _take_turns(poster, dialogue)
    except Exception as error:
        if _is_temporary(error):
            raise
        with suppress(discord.HTTPException):
            await poster.drop_drafts()
        if isinstance(error, ConflictError | NotFoundError):
            raise
        if isinstance(error, StoppedError):
            return True
        await _post_error(poster, error)
        return not is_players_cap(error)
    await dialogue.show(poster)
    return True


async def poster_for(bot: Bot, message: HeardMessage, character: str | None, known: object) -> Poster | None:
    """None if the answer may no longer be given, or could not be posted: then no model is asked."""
    channel = await find_channel(bot, int(message.place.channel), known)
    if channel is None:
        return None
    # A channel that has just closed may still be on its way out of the server's memory.
    async with bot.lock("sharing", int(message.place.guild or 0)):
        options, cast = await bot.servers.options(message.place.guild), await bot.cast(message.place.guild)
    if not (
        channel_state(channel, options).may_answer(message.place, message.player, character, cast)
        and bot.may(channel, to_speak(channel))
    ):
        return None
    # The bot's own name and picture are those of its owner's character.
    present = options.present(cast)
    return Poster(bot, channel, message, cast, several=len(present) > 1 or any(map(guild_of_character, present)))


async def _take_turns(poster: Poster, dialogue: InnerDialogue) -> None:
    """Each reply is shown as it is written, and is whole as soon as it is stored, while the next is being written."""
    bot, message = poster.bot, poster.message
    ready: asyncio.Queue[Turn | None] = asyncio.Queue()
    writing, failures = Writing(), list[GreenroomError]()

    def stored(turn: Turn) -> None:
        writing.begin("")
        dialogue.end(turn)
        ready.put_nowait(turn)

    answering = asyncio.create_task(
        bot.engine.answer(
            str(message.id),
            world=bot.world,
            conversation=message.place.conversation,
            on_speaker=writing.begin,
            on_speech=writing.add if bot.settings.stream else None,
            on_stage=dialogue.note,
            on_turn=stored,
            on_failure=failures.append,
        )
    )
    answering.add_done_callback(lambda _: ready.put_nowait(None))
    turns: list[Turn] = []
    try:
        while turn := await writing.show_until(ready.get(), partial(poster.draft, len(turns))):
            turns.append(turn)
            await poster.post(len(turns) - 1, turn)
        answering.result()
        await poster.drop_drafts()
        if message.several and failures:
            await _post_error(poster, failures[0], "Not everyone could answer that. ")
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


async def _post_error(poster: Poster, error: Exception, lead: str = "") -> None:
    """Posts the error once. Later messages that fail get only a reaction."""
    bot, message, place = poster.bot, poster.message, poster.message.place
    if isinstance(error, discord.HTTPException):
        bot.warn(f"refused {place.channel} {error.code}", "Discord refused a reply in %s: %s", place.channel, error)
        if error.code not in _BLOCKED_BY_AUTOMOD:
            return
        words = "This server's AutoMod blocked my reply."
    else:
        words = lead + error_text(error)
    if isinstance(error, CapReachedError):
        # A spent budget is announced once, until it frees up.
        whose = {"player": message.player, "circle": place.circle}.get(error.scope, "")
        await _tell_once(poster, words, f"budget {place.guild or place.channel} {whose}", error.retry_after, "⏳")
    else:
        await _tell_once(poster, words)


async def _tell_once(
    poster: Poster,
    words: str,
    subject: str = "",
    quiet_seconds: float = _SECONDS_BETWEEN_ERROR_NOTICES,
    sign: str = "⚠️",
) -> None:
    if await poster.bot.notices.is_due(subject or f"failure {poster.message.place.channel}", quiet_seconds):
        await poster.bot.say(poster.channel, words, poster.message.id)
    else:
        await poster.react([sign])
