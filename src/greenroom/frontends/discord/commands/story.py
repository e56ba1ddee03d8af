"""`/story`: starts a scene with the card's greeting, starts it over, takes an exchange back, and ends it."""

from contextlib import suppress
from typing import Any

import discord
from discord import app_commands

from greenroom.errors import NotFoundError
from greenroom.frontends.discord import access
from greenroom.frontends.discord.access import CommandContext, begin
from greenroom.frontends.discord.answering import poster_for
from greenroom.frontends.discord.bot import Interaction
from greenroom.frontends.discord.commands.common import Command, complete_character, pick
from greenroom.frontends.discord.commands.confirming import confirm
from greenroom.frontends.discord.deliveries import HeardMessage
from greenroom.frontends.discord.embeds import cut
from greenroom.frontends.discord.errors import RefusedError
from greenroom.frontends.discord.permissions import advice, lacking, to_speak
from greenroom.frontends.discord.places import Channel, channel_state
from greenroom.frontends.discord.stories import Story
from greenroom.frontends.discord.writing import typing
from greenroom.types import MessageRef, Player, Reply, Turn

_THREAD_NAME_CHARACTERS = 100
_MESSAGES_SEARCHED = 100
_FOR_A_THREAD = ("create_public_threads", "send_messages_in_threads")


def commands() -> list[Command]:
    return [StoryCommands()]


class StoryCommands(app_commands.Group, name="story", description="Start, restart, undo or end a scene."):
    @app_commands.command(description="Start a story with a character's greeting, in a new thread or right here.")
    @app_commands.autocomplete(character=complete_character)
    async def start(self, interaction: Interaction, character: str | None = None) -> None:
        ctx = await begin(interaction)
        cast = await ctx.bot.cast(ctx.place.guild)
        present = {id: cast[id] for id in ctx.here.present(cast)}
        if ctx.here.mode == "off" or not present:
            raise RefusedError("This server's admins have switched me off here.")
        if character is None and len(present) > 1:
            raise NotFoundError(f"Say which character: {', '.join(present.values())}.")
        id = pick(character, present) if character else next(iter(present))
        if not isinstance(ctx.channel, discord.Thread | discord.DMChannel):
            thread = await _new_thread(ctx, present[id])
            await _open(ctx, thread, id, ctx.player)
            await ctx.show("Story", f"It begins in {thread.mention}.")
        elif await ctx.bot.engine.messages(world=ctx.bot.world, conversation=ctx.place.conversation, last=1):
            await _ask_to_start_over(ctx, id, ctx.player)
        else:
            await _open(ctx, ctx.channel, id, ctx.player)
            await ctx.show("Story", "It begins here.")

    @app_commands.command(description="Start this story over, from the greeting.")
    async def restart(self, interaction: Interaction) -> None:
        ctx = await begin(interaction)
        story = await _story(ctx)
        # It stays its starter's when an admin restarts it.
        await _ask_to_start_over(ctx, story.character, story.starter or ctx.player)

    @app_commands.command(description="Take back the last exchange, and what it did to the story.")
    async def undo(self, interaction: Interaction) -> None:
        ctx = await begin(interaction)
        bot = ctx.bot
        async with bot.lock("speaking", ctx.channel.id), bot.lock("hearing", ctx.channel.id):
            message = await _last_exchange(ctx)
            if message.player != ctx.player.id and not access.manages(interaction):
                raise RefusedError("The last exchange is someone else's.")
            posts = await bot.deliveries.posts(message.id)
            poster = await poster_for(bot, message, message.character, ctx.channel)
            await bot.deliveries.take_back(message, {each.reply for each in posts if each.reply})
            if poster:
                await poster.delete(posts)
        link = ctx.channel.get_partial_message(message.id).jump_url
        await ctx.show("Taken back", f"I have forgotten {link}, and my answer to it.")

    @app_commands.command(description="End this story. I remember it, and no longer answer everything here.")
    async def end(self, interaction: Interaction) -> None:
        ctx = await begin(interaction)
        await _story(ctx)
        await _require_theirs(ctx)
        await ctx.bot.stories.end(ctx.place.channel)
        await ctx.show("Story", "It has ended. `/story start` begins another.")
        await ctx.bot.say(ctx.channel, "*The end.*")
        if isinstance(ctx.channel, discord.Thread) and ctx.channel.owner_id == ctx.bot.me.id:
            with suppress(discord.HTTPException):
                await ctx.channel.edit(archived=True)


async def _story(ctx: CommandContext) -> Story:
    story = await ctx.bot.stories.find(ctx.place.channel)
    if story is None:
        raise RefusedError("No story was started here. `/story start` begins one.")
    return story


async def _require_theirs(ctx: CommandContext) -> None:
    """In a thread with no story, whoever made the thread stands for its starter."""
    story = await ctx.bot.stories.find(ctx.place.channel)
    starter = (story.starter and story.starter.id) if story else str(getattr(ctx.channel, "owner_id", ""))
    if not (ctx.place.private or starter == ctx.player.id or access.manages(ctx.interaction)):
        raise RefusedError("Only whoever started this, or an admin, can do that.")


async def _new_thread(ctx: CommandContext, name: str) -> discord.Thread:
    channel = ctx.channel
    if not isinstance(channel, discord.TextChannel):
        raise RefusedError("This channel cannot have threads. Start it in a text channel, or in a direct message.")
    if not all(getattr(ctx.interaction.permissions, each) for each in _FOR_A_THREAD):
        raise RefusedError("You may not start threads here. Start it in a thread, or in a direct message.")
    if missing := lacking(channel, ["view_channel", *_FOR_A_THREAD]):
        raise RefusedError(advice(missing))
    title = cut(f"{name} and {ctx.player.name}", _THREAD_NAME_CHARACTERS)
    thread = await channel.create_thread(name=title, type=discord.ChannelType.public_thread)
    with suppress(discord.HTTPException):
        await thread.add_user(ctx.interaction.user)
    return thread


async def _ask_to_start_over(ctx: CommandContext, character: str, starter: Player) -> None:
    await _require_theirs(ctx)

    async def start_over() -> str:
        await _open(ctx, ctx.channel, character, starter, anew=True)
        return "It begins again."

    warning = "I forget all that was said here, and what it did to the story and my feelings. It cannot be undone."
    await confirm(ctx.interaction, "Start over?", warning, "Start over", start_over)


async def _open(ctx: CommandContext, channel: Channel, character: str, starter: Player, anew: bool = False) -> None:
    bot, place = ctx.bot, channel_state(channel, ctx.options).place
    message = HeardMessage(ctx.interaction.id, place, starter.id, character, None, opens_story=True)
    if missing := lacking(channel, to_speak(channel)):
        raise RefusedError(advice(missing))
    async with bot.lock("speaking", channel.id):
        poster = await poster_for(bot, message, character, channel)
        if poster is None:
            raise RefusedError("That character is not here now. `/story start` takes another.")
        where: dict[str, Any] = {
            "world": bot.world,
            "conversation": place.conversation,
            "circle": place.circle,
            "private": place.private,
        }
        async with bot.lock("hearing", channel.id):
            if anew:
                await bot.engine.memory.forget_conversations(place.conversations, world=bot.world)
                await bot.deliveries.drop_channels([place.channel])
            greeting = await bot.engine.greet(player=starter, character=character, fresh=True, **where)
            await bot.deliveries.record(message)
            await bot.stories.begin(place, character)
        if greeting:
            turn = Turn(MessageRef(""), Reply(greeting.id, greeting.text, [], []), character=character)
        else:
            async with typing(channel):
                turn = await bot.engine.scenes.speak(player=starter, character=character, **where)
        await poster.post(0, turn)


async def _last_exchange(ctx: CommandContext) -> HeardMessage:
    """The newest message that was said to a character."""
    bot = ctx.bot
    said = await bot.engine.messages(world=bot.world, conversation=ctx.place.conversation, last=_MESSAGES_SEARCHED)
    for each in reversed(said):
        heard = await bot.deliveries.find(int(each.id)) if each.kind == "player" and each.id.isdecimal() else None
        if heard and heard.character:
            return heard
    raise RefusedError("There is nothing to take back here.")
