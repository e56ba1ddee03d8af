"""`/server`: where the bot talks, as whom, and with whom."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Literal, TypeAlias

import discord
from discord import app_commands

from greenroom.frontends.discord import access, permissions, sharing
from greenroom.frontends.discord.access import CommandContext, begin_managing
from greenroom.frontends.discord.bot import Bot, Interaction
from greenroom.frontends.discord.cast import guild_of_character
from greenroom.frontends.discord.commands.anyone import MODE_TEXTS
from greenroom.frontends.discord.commands.common import Choices, Command, ManagersGroup, completer, matching, pick
from greenroom.frontends.discord.commands.confirming import confirm
from greenroom.frontends.discord.embeds import escape
from greenroom.frontends.discord.errors import RefusedError
from greenroom.frontends.discord.places import ChannelPlace, can_stand_for_everyone, is_shared, shut_out
from greenroom.frontends.discord.servers import DEFAULT_MODE, ChannelOptions, ServerOptions
from greenroom.project.settings.models import CapSettings

_Talkable: TypeAlias = (
    discord.TextChannel | discord.ForumChannel | discord.VoiceChannel | discord.StageChannel | discord.Thread
)
_ALL = "all"
_Amount: TypeAlias = app_commands.Range[int, 0, 10**12]


def commands() -> list[Command]:
    return [ServerCommands()]


async def _cast(interaction: Interaction) -> dict[str, str]:
    return await interaction.client.cast(str(interaction.guild_id))


async def _whole_cast(interaction: Interaction) -> Iterable[tuple[str, str]]:
    return (await _cast(interaction)).items()


_complete_any_character = completer(_whole_cast, managers_only=True)


async def _complete_characters(interaction: Interaction, typed: str) -> Choices:
    """Completes the last of a list."""
    before, comma, last = typed.rpartition(",")
    choices = await _complete_any_character(interaction, last)
    ids = [choice.name if guild_of_character(choice.value) else choice.value for choice in choices]
    offered = [f"{before}, {id}" for id in ids] if comma else [*ids, _ALL]
    return matching("", ((each, each) for each in offered))


class ServerCommands(ManagersGroup, name="server", description="Where I talk, as whom, and with whom."):
    @app_commands.command(name="show", description="This server's settings, and what I lack in this channel.")
    async def show_settings(self, interaction: Interaction) -> None:
        await _show(await begin_managing(interaction), "Settings")

    @app_commands.command(description="What I read and answer in a channel, and who is there.")
    @app_commands.describe(
        mode="addressed: only what is said to me. overhear: remember the rest too. everything: answer all.",
        characters="Those who are there, with commas between, or: all",
        channel="Default: this one. Its threads follow it.",
    )
    @app_commands.autocomplete(characters=_complete_characters)
    async def channel(
        self,
        interaction: Interaction,
        mode: Literal["off", "addressed", "overhear", "everything"] | None = None,
        characters: str | None = None,
        channel: _Talkable | None = None,
    ) -> None:
        ctx, cast = await begin_managing(interaction), await _cast(interaction)
        user = interaction.user
        if channel and isinstance(user, discord.Member) and not channel.permissions_for(user).view_channel:
            raise RefusedError("You cannot open that channel yourself.")
        id, names = str((channel or ctx.channel).id), [name for name in (characters or "").split(",") if name.strip()]
        everyone = [name.strip().lower() for name in names] == [_ALL] and _ALL not in cast
        chosen = [] if everyone else list(dict.fromkeys(pick(name, cast) for name in names))

        def change(options: ServerOptions) -> ServerOptions:
            before = options.channels.get(id, ChannelOptions())
            return options.with_channel(id, ChannelOptions(mode or before.mode, chosen if names else before.characters))

        await _change(ctx, change)

    @app_commands.command(description="Bring a character to this server, or send it away.")
    @app_commands.autocomplete(character=_complete_any_character)
    async def character(self, interaction: Interaction, character: str, present: bool) -> None:
        ctx = await begin_managing(interaction)
        id = pick(character, await _cast(interaction))
        await _change(ctx, lambda options: options.with_character(id, present))

    @app_commands.command(description="Whether this server's members may send me direct messages.")
    async def dms(self, interaction: Interaction, allowed: bool) -> None:
        await _change(await begin_managing(interaction), lambda options: replace(options, dms=allowed))

    @app_commands.command(description="Whether saying a character's name is enough to get an answer.")
    async def names(self, interaction: Interaction, answered: bool) -> None:
        await _change(await begin_managing(interaction), lambda options: replace(options, names=answered))

    @app_commands.command(description="Listen only to members with a role.")
    @app_commands.describe(role="Leave it out to listen to everyone.")
    async def limit(self, interaction: Interaction, role: discord.Role | None = None) -> None:
        ctx = await begin_managing(interaction)
        await _change(ctx, lambda options: replace(options, required_role=_id_of(role)))

    @app_commands.command(description="The role of verified members. The channels that it can read share one memory.")
    @app_commands.describe(role="Leave it out if newcomers need no role.")
    async def everyone(self, interaction: Interaction, role: discord.Role | None = None) -> None:
        ctx = await begin_managing(interaction)
        if role and not can_stand_for_everyone(role):
            raise RefusedError("That role can read hidden channels too. Name the one that every verified member has.")
        await _change(ctx, lambda options: replace(options, everyone_role=_id_of(role)))

    @app_commands.command(description="A channel that is hidden only from outsiders still shares the server's memory.")
    @app_commands.describe(who="A role such as Unverified or Quarantine, or a member.", undo="Count them in again.")
    async def outsider(self, interaction: Interaction, who: discord.Role | discord.User, undo: bool = False) -> None:
        ctx = await begin_managing(interaction)
        await _change(ctx, lambda options: options.with_outsider(str(who.id), not undo))

    @app_commands.command(description="Neither hear nor answer a member.")
    async def block(self, interaction: Interaction, member: discord.User) -> None:
        ctx = await begin_managing(interaction)
        await _change(ctx, lambda options: options.with_block(str(member.id), True))

    @app_commands.command(description="Hear and answer a blocked member again.")
    async def unblock(self, interaction: Interaction, member: discord.User) -> None:
        ctx = await begin_managing(interaction)
        await _change(ctx, lambda options: options.with_block(str(member.id), False))

    @app_commands.command(description="Cap this server's use of models, within what my owner allows.")
    @app_commands.describe(who="The whole server, or each member on it.", calls_per_hour="0 is no cap of your own.")
    async def caps(
        self,
        interaction: Interaction,
        who: Literal["server", "each member"],
        calls_per_hour: _Amount | None = None,
        tokens_per_day: _Amount | None = None,
        tokens_per_month: _Amount | None = None,
    ) -> None:
        ctx = await begin_managing(interaction)
        given = {
            "calls_per_hour": calls_per_hour,
            "tokens_per_day": tokens_per_day,
            "tokens_per_month": tokens_per_month,
        }
        for name, most in _owners_caps(ctx.bot, each_member=who != "server").items():
            if (given[name] or 0) > most:
                raise RefusedError(f"My owner allows at most {most:,} {name.replace('_', ' ')}.")

        def changed(before: dict[str, int]) -> dict[str, int]:
            return {name: most for name, new in given.items() if (most := before.get(name) if new is None else new)}

        if who == "server":
            await _change(ctx, lambda options: replace(options, caps=changed(options.caps)))
        else:
            await _change(ctx, lambda options: replace(options, member_caps=changed(options.member_caps)))

    @app_commands.command(description="Erase what I remember of this channel, or of the whole server.")
    async def wipe(self, interaction: Interaction, what: Literal["this channel", "whole server"]) -> None:
        ctx = await begin_managing(interaction)
        bot, guild = ctx.bot, str(ctx.place.guild)

        async def erase() -> str:
            channels = await bot.deliveries.channels_of(guild) if what == "whole server" else [ctx.place.channel]
            names = [name for id in channels for name in ChannelPlace.shared(guild, id).conversations]
            await bot.deliveries.drop_quotes_from(channels)
            await bot.engine.memory.forget_conversations(names, world=bot.world)
            await bot.deliveries.drop_channels(channels)
            return "I remember nothing of it."

        await confirm(
            interaction,
            f"Wipe {'this channel' if what == 'this channel' else 'the whole server'}?",
            "This erases all that was said there, with my notes, and takes back what it did to feelings and stories. "
            "A `/story` there ends. It cannot be undone. "
            "Settings, characters, `/knowledge` and the messages in Discord itself stay.",
            "Wipe it",
            erase,
        )


def _owners_caps(bot: Bot, each_member: bool) -> dict[str, int]:
    limits = bot.engine.project.settings.limits
    member = limits.player if limits.player.model_fields_set else bot.member_caps.free
    tables = (limits, limits.circle, *([member] if each_member else []))
    found = {name: [most for each in tables if (most := getattr(each, name))] for name in CapSettings.model_fields}
    return {name: min(caps) for name, caps in found.items() if caps}


def _caps(caps: dict[str, int]) -> str:
    return ", ".join(f"{most:,} {name.replace('_', ' ')}" for name, most in caps.items()) or "only my owner's"


def _id_of(role: discord.Role | None) -> str | None:
    return None if role is None or role.is_default() else str(role.id)


async def _change(ctx: CommandContext, change: Callable[[ServerOptions], ServerOptions]) -> None:
    guild = str(ctx.place.guild)
    ctx.bot.apply_caps(guild, await ctx.bot.servers.change(guild, change))
    await ctx.bot.deliveries.mark(ctx.interaction.id)
    if ctx.interaction.guild:
        await sharing.update(ctx.bot, ctx.interaction.guild)
    await _show(await access.context_of(ctx.interaction), "Saved")


async def _show(ctx: CommandContext, title: str) -> None:
    bot, options, cast = ctx.bot, ctx.options, await ctx.bot.cast(ctx.place.guild)
    here, present = ctx.here, options.present(cast)
    mentions = {id: f"<@{id}>" for id in sorted(await bot.deliveries.players_of(str(ctx.place.guild)))}
    mentions |= {str(role.id): role.mention for role in (ctx.interaction.guild.roles if ctx.interaction.guild else ())}
    blocked = [mention for id, mention in mentions.items() if options.blocks(id)]
    outsiders = [mention for id, mention in mentions.items() if options.is_outsider(id)]
    lines = [
        f"Characters: {_names(present, cast)}",
        f"Listens to: {_role(options.required_role)}",
        f"Counts as everyone: {_role(options.everyone_role)}",
        f"Outsiders: {_listed(outsiders, len(options.outsiders))}",
        f"Answers to names: {'yes' if options.names else 'no'}",
        f"Direct messages: {'yes' if options.dms and bot.settings.dms else 'no'}",
        f"Blocked: {_listed(blocked, len(options.blocked))}",
        f"Caps: {_caps(options.caps)}",
        f"Caps for each member: {_caps(options.member_caps)}",
    ]
    speakers = "" if here.mode == "off" else f", as {_names(here.present(cast), cast)}"
    fields = [
        ("This channel", f"{MODE_TEXTS[here.mode]}{speakers}."),
        ("Its memory", _memory(ctx)),
        ("Channels", "\n".join(_channel_lines(options, cast)) or f"All are `{DEFAULT_MODE}`."),
    ]
    if missing := permissions.lacking(ctx.channel, permissions.needed(bot.settings, len(present))):
        fields.insert(0, ("Missing permissions", permissions.advice(missing)))
    await ctx.show(title, "\n".join(lines), fields)


def _memory(ctx: CommandContext) -> str:
    """Whether the channel shares the server's memory, and what an admin can do about that."""
    channel, options = ctx.channel, ctx.options
    assert not isinstance(channel, discord.DMChannel), "Managers' commands are refused there."
    if is_shared(channel, options):
        if options.everyone_role and not options.required_role and is_shared(channel, ServerOptions()):
            return "The server's, so newcomers can ask me here about the members' channels. `/server limit` stops that."
        return "The server's."
    if hidden_from := shut_out(channel, options):
        return (
            f"Its own, since not all of it can be read by {', '.join(hidden_from[:10])}. If all your real members can "
            "read it, say who they are with `/server everyone`, or who they are not with `/server outsider`."
        )
    return "Its own, since it is private or age-restricted."


def _listed(mentions: list[str], count: int) -> str:
    unnamed = [f"{count - len(mentions)} of whom I remember nothing"] if count > len(mentions) else []
    return ", ".join([*mentions, *unnamed]) or "nobody"


def _channel_lines(options: ServerOptions, cast: dict[str, str]) -> Iterator[str]:
    for id, each in options.channels.items():
        who = f", as {_names(options.present(cast, each), cast)}" if each.characters else ""
        yield f"<#{id}> `{each.mode or DEFAULT_MODE}`{who}"


def _names(ids: list[str], cast: dict[str, str]) -> str:
    return escape(", ".join(cast[id] for id in ids)) or "nobody"


def _role(id: str | None) -> str:
    return f"<@&{id}>" if id else "everyone"
