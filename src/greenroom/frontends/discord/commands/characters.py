"""The managers' commands that look into the characters. What they may see is settled by `ChannelView`."""

import json
from datetime import datetime

import discord
from discord import app_commands

from greenroom import limits
from greenroom.errors import InputError, counted
from greenroom.frontends.discord import access
from greenroom.frontends.discord.access import begin_managing, player_of
from greenroom.frontends.discord.bot import Interaction
from greenroom.frontends.discord.commands.anyone import show_relationships
from greenroom.frontends.discord.commands.common import (
    Command,
    ManagersGroup,
    chosen,
    complete_character,
    completer,
    one_chosen,
    sentiment_bar,
    server_characters,
)
from greenroom.frontends.discord.embeds import cut, escape
from greenroom.frontends.discord.errors import RefusedError
from greenroom.types import Json, Player

_TEXTS_A_PAGE, _EXCERPT_CHARACTERS = 15, 200


def commands() -> list[Command]:
    single: list[Command] = [
        app_commands.Command(name="journal", description="A character's journal about this server.", callback=_journal),
        app_commands.Command(name="usage", description="This server's use of models, and its cost.", callback=_usage),
    ]
    return [SentimentCommands(), ScenarioCommands(), KnowledgeCommands(), *single]


class SentimentCommands(ManagersGroup, name="sentiment", description="How the characters feel about your members."):
    @app_commands.command(description="The feelings toward one member, with their causes; or toward all.")
    @app_commands.autocomplete(character=complete_character)
    async def view(
        self, interaction: Interaction, member: discord.User | None = None, character: str | None = None
    ) -> None:
        ctx = await begin_managing(interaction)
        if member:
            await ctx.view.require_player(player_of(member))
            await show_relationships(ctx, player_of(member), character)
            return
        found, fields = sorted(await ctx.view.relationships(), key=lambda each: -each.value), []
        for id, name in (await chosen(ctx, character)).items():
            if lines := [f"{sentiment_bar(each.value)} <@{each.player}>" for each in found if each.character == id]:
                fields.append((name, "\n".join(lines if len(lines) <= 20 else [*lines[:10], "…", *lines[-10:]])))
        await ctx.show("Sentiment", "" if fields else "Nobody has talked with me here yet.", fields)

    @app_commands.command(
        description="Set a character's feeling toward a member who talks with me on this server alone."
    )
    @app_commands.describe(value="From 0, hostile, to 1, devoted.")
    @app_commands.autocomplete(character=complete_character)
    async def set(
        self,
        interaction: Interaction,
        member: discord.User,
        value: app_commands.Range[float, 0.0, 1.0],
        character: str | None = None,
    ) -> None:
        ctx, player = await begin_managing(interaction), player_of(member)
        id, _ = await one_chosen(ctx, character)
        await ctx.view.set_feeling(id, player, value)
        await show_relationships(ctx, player, id)

    @app_commands.command(
        description="Start a member's relationships anew, or those of all who talk with me only here."
    )
    @app_commands.describe(character="Default: all of them.", everyone="In place of one member.")
    @app_commands.autocomplete(character=complete_character)
    async def reset(
        self,
        interaction: Interaction,
        member: discord.User | None = None,
        character: str | None = None,
        everyone: bool = False,
    ) -> None:
        ctx = await begin_managing(interaction)
        if everyone == (member is not None):
            raise InputError("Name a member, or set `everyone` to True.")
        cast = await chosen(ctx, character)
        count = await ctx.view.reset_feelings(cast, player_of(member) if member else None)
        await ctx.show("Sentiment", f"Relationships reset: {count:,}.")


async def _keys(interaction: Interaction) -> list[tuple[str, str]]:
    ctx, given = await access.context_of(interaction), interaction.namespace
    id, _ = await one_chosen(ctx, given.character)
    player = Player(str(given.member.id), "?") if given.member else ctx.player
    return [(key, key) for key in (await ctx.view.scenario(id, player)).state]


_complete_key = completer(_keys, managers_only=True)


class ScenarioCommands(ManagersGroup, name="scenario", description="Where a member's story stands in this channel."):
    @app_commands.command(description="The state of a member's story in this channel.")
    @app_commands.describe(member="Default: you.")
    @app_commands.autocomplete(character=complete_character)
    async def view(
        self, interaction: Interaction, member: discord.User | None = None, character: str | None = None
    ) -> None:
        await _scenario(interaction, member, character)

    @app_commands.command(description="Set one value of that state.")
    @app_commands.describe(value="A number, true, false, or any text.", member="Default: you.")
    @app_commands.autocomplete(character=complete_character, key=_complete_key)
    async def set(
        self,
        interaction: Interaction,
        key: app_commands.Range[str, 1, 100],
        value: app_commands.Range[str, 1, 1000],
        member: discord.User | None = None,
        character: str | None = None,
    ) -> None:
        await _scenario(interaction, member, character, values={key: _as_value(value)})

    @app_commands.command(description="Remove one value of that state, or all of it.")
    @app_commands.describe(key="Default: all.", member="Default: you.")
    @app_commands.autocomplete(character=complete_character, key=_complete_key)
    async def clear(
        self,
        interaction: Interaction,
        key: str | None = None,
        member: discord.User | None = None,
        character: str | None = None,
    ) -> None:
        await _scenario(interaction, member, character, remove=[key] if key else [], clear=not key)


async def _scenario(
    interaction: Interaction, member: discord.User | None, character: str | None, **change: Json
) -> None:
    ctx = await begin_managing(interaction)
    (id, name), player = await one_chosen(ctx, character), player_of(member or interaction.user)
    now = await ctx.view.scenario(id, player, **change)
    fields = [
        (title, escape("\n".join(f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in table.items())))
        for title, table in (("State", now.state), ("Parameters", now.vars))
        if table
    ]
    await ctx.show(f"{name} and {escape(player.name)}", "" if now.state else "The state is empty.", fields)


def _as_value(typed: str) -> Json:
    try:
        return json.loads(typed, parse_constant=str)
    except (ValueError, RecursionError):
        return typed


async def _texts(interaction: Interaction) -> list[tuple[str, str]]:
    known = await (await access.context_of(interaction)).view.knowledge()
    return [(each.id, " ".join(each.text[:1000].split())) for each in known]


class KnowledgeCommands(ManagersGroup, name="knowledge", description="What the characters know on this server alone."):
    @app_commands.command(description="Tell the characters something, as text or as a file.")
    @app_commands.describe(
        file="Text, Markdown, HTML, PDF or docx.",
        character="Default: all who are on the server now.",
        here="For this channel's memory, if it has one of its own, and not the server's.",
    )
    @app_commands.autocomplete(character=complete_character)
    async def add(
        self,
        interaction: Interaction,
        text: str = "",
        file: discord.Attachment | None = None,
        character: str | None = None,
        here: bool = False,
    ) -> None:
        ctx = await begin_managing(interaction)
        view, cast = ctx.view, await chosen(ctx, character)
        if file and file.size > limits.GUILD_KNOWLEDGE_FILE_BYTES:
            most = limits.GUILD_KNOWLEDGE_FILE_BYTES // limits.MEGABYTE
            raise RefusedError(f"That file is over {most} MB. Split it, or ask whoever runs the bot.")
        text = "\n\n".join([text, await view.text_of_file(file.filename, await file.read()) if file else ""]).strip()
        if not text:
            raise InputError("Give a text, or a file with some.")
        circle = await view.add_knowledge(text, cast, only_here=here)
        where = "in the channels that everyone can read" if circle == ctx.place.guild else "in this channel"
        if circle != ctx.place.circle:
            where += ". To add it for this one too, set `here`"
        await ctx.show("Knowledge", f"Added for {escape(', '.join(cast.values()))}, {where}.")

    @app_commands.command(name="list", description="What has been added.")
    async def list_texts(self, interaction: Interaction, page: app_commands.Range[int, 1] = 1) -> None:
        ctx = await begin_managing(interaction)
        known, cast = await ctx.view.knowledge(), await server_characters(ctx)
        pages = -(-len(known) // _TEXTS_A_PAGE)
        page = min(page, pages)
        fields = [
            (
                f"{each.id}: {', '.join(cast.get(id, id) for id in each.copies)}",
                escape(cut(each.text, _EXCERPT_CHARACTERS)),
            )
            for each in known[(page - 1) * _TEXTS_A_PAGE : page * _TEXTS_A_PAGE]
        ]
        await ctx.show("Knowledge", f"Page {page} of {pages}." if known else "Nothing has been added.", fields)

    @app_commands.command(description="Take something that was added away again.")
    @app_commands.autocomplete(text=completer(_texts, managers_only=True))
    async def remove(self, interaction: Interaction, text: str) -> None:
        ctx = await begin_managing(interaction)
        removed = await ctx.view.remove_knowledge(text)
        await ctx.show("Removed", escape(cut(removed.text, _EXCERPT_CHARACTERS)))


@app_commands.guild_only
@app_commands.default_permissions(manage_guild=True)
@app_commands.describe(page="1 is the newest.")
@app_commands.autocomplete(character=complete_character)
async def _journal(
    interaction: Interaction, character: str | None = None, page: app_commands.Range[int, 1, 1000] = 1
) -> None:
    ctx = await begin_managing(interaction)
    id, name = await one_chosen(ctx, character)
    entries = await ctx.view.journal(id, last=page + 1)
    if len(entries) < page:
        await ctx.show(f"{name}'s journal", "There are no more entries." if entries else "It is empty so far.")
        return
    entry = entries[page - 1]
    older = f" The one before is page {page + 1}." if len(entries) > page else ""
    written = discord.utils.format_dt(datetime.fromisoformat(entry.at), "D")
    await ctx.show(f"{name}'s journal: {escape(entry.title)}", f"{escape(entry.text)}\n\n-# {written}.{older}")


@app_commands.guild_only
@app_commands.default_permissions(manage_guild=True)
async def _usage(interaction: Interaction) -> None:
    ctx, fields = await begin_managing(interaction), []
    for title, this_month in (("This month", True), ("In all", False)):
        roles, cost = await ctx.view.usage(this_month=this_month)
        lines = [
            f"{role}: {counted(used.calls, 'call')}, {used.input_tokens:,} tokens in, {used.output_tokens:,} out"
            for role, used in roles.items()
        ]
        unpriced = ", without models of unknown price" if cost.unpriced else ""
        price = f"About ${cost.dollars:,.2f} at list prices{unpriced}."
        fields.append((title, "\n".join([*lines, price]) if lines else "Nothing."))
    await ctx.show("This server's use of models", fields=fields)
