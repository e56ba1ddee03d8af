"""`/owner`: what only the bot's owner decides. No command takes a key."""

import asyncio
import re
from collections.abc import Iterable
from contextlib import aclosing
from dataclasses import replace
from pathlib import Path
from typing import Literal, get_args

import discord
from discord import app_commands

from greenroom.authoring.settings import edited_settings, set_model
from greenroom.authoring.workspace import Workspace
from greenroom.errors import GreenroomError
from greenroom.frontends.discord.bot import Bot, Interaction
from greenroom.frontends.discord.commands.common import Choices, Command, matching
from greenroom.frontends.discord.embeds import embed, escape
from greenroom.frontends.discord.errors import RefusedError
from greenroom.models.choice import BUILTIN
from greenroom.models.protocol import Caller, PromptMessage, Request
from greenroom.models.registry import Models
from greenroom.project.settings.models import PROVIDERS
from greenroom.telemetry.redaction import Secrets

# Long runs without a gap are in keys, and not in models' names.
_KEY = re.compile(r"\bsk-|\bAIza|[A-Za-z0-9_]{32}")
_ROLES = Literal["default", "reply", "decide", "judge", "sentiment", "journal", "notepad"]


def commands() -> list[Command]:
    return [OwnerCommands(default_permissions=discord.Permissions(manage_guild=True))]


async def _begin(interaction: Interaction) -> Bot:
    """Not `access.begin`: the owner may be on a server that is not served yet."""
    await interaction.response.defer(ephemeral=True)
    if interaction.user.id not in await interaction.client.owners():
        raise RefusedError("This is for whoever runs me.")
    return interaction.client


async def _show(interaction: Interaction, title: str, lines: Iterable[str]) -> None:
    await interaction.followup.send(embed=embed(title, "\n".join(lines)), ephemeral=True)


async def _complete_server(interaction: Interaction, typed: str) -> Choices:
    bot = interaction.client
    return (
        matching(typed, ((str(each.id), each.name) for each in bot.guilds))
        if interaction.user.id in await bot.owners()
        else []
    )


class OwnerCommands(app_commands.Group, name="owner", description="Choose my models, and the servers that I serve."):
    @app_commands.command(description="Show my models, or try another and switch to it. Never type a key here.")
    @app_commands.describe(name="PROVIDER:MODEL, or builtin.", role="Default: every role that names no other.")
    async def model(self, interaction: Interaction, name: str = "", role: _ROLES = "default") -> None:
        bot, notes = await _begin(interaction), []
        if name := name.strip():
            await _switch(bot, name, role)
            in_use = bot.engine.models.choices.chain("reply" if role == "default" else role, None)[0]
            if in_use.options.model != name:
                notes = ["It is saved, but `--model`, a variable or another setting wins over it.\n"]
        chosen = {each: bot.engine.models.choices.chain(each, None)[0] for each in get_args(_ROLES)[1:]}
        await _show(
            interaction,
            "Models",
            [
                *notes,
                *(
                    f"{each}: {escape(Path(it.name).name if not it.endpoint else it.name)}"
                    for each, it in chosen.items()
                ),
            ],
        )

    @app_commands.command(description="The servers that I am on, and which of them I serve.")
    async def servers(self, interaction: Interaction) -> None:
        bot = await _begin(interaction)
        served = {guild: await bot.serves(guild) for guild in bot.guilds}
        lines = (
            f"{'Served' if served[each] else 'Waiting'}: {escape(each.name)} ({each.id})"
            for each in sorted(served, key=served.__getitem__)
        )
        await _show(interaction, "Servers", lines)

    @app_commands.command(description="Serve a server, at your cost, or stop doing so.")
    @app_commands.describe(server="Its id.", accepted="False stops it.")
    @app_commands.autocomplete(server=_complete_server)
    async def accept(self, interaction: Interaction, server: str, accepted: bool = True) -> None:
        bot, server = await _begin(interaction), server.strip()
        if not re.fullmatch(r"[0-9]{1,20}", server):
            raise RefusedError("Choose a server from the list, or give its id.")
        await bot.servers.change(server, lambda options: replace(options, accepted=accepted))
        await bot.deliveries.mark(interaction.id)
        guild = bot.get_guild(int(server))
        if not accepted and guild and await bot.serves(guild):
            raise RefusedError("I still serve it, since you manage it or servers under [discord] has it.")
        await _show(
            interaction,
            "Saved",
            [f"I {'serve' if accepted else 'no longer serve'} {escape(guild.name) if guild else server}."],
        )


async def _switch(bot: Bot, name: str, role: str) -> None:
    """Files and downloads are not offered, since they would reach further into the owner's machine."""
    project = bot.engine.project
    if _KEY.search(name):
        raise RefusedError(
            "That looks like a key, and Discord has now seen it. Replace it, and put the new one in .env."
        )
    providers = sorted({*PROVIDERS, *project.settings.providers})
    if name != BUILTIN and name.partition(":")[0] not in providers:
        raise RefusedError(f"Write PROVIDER:MODEL, or builtin. The providers are {', '.join(providers)}.")
    try:
        Workspace(project).require_writable()
        # The built-in models may first have to be downloaded, which takes longer than a command may.
        if name != BUILTIN:
            async with aclosing(Models(project, model=name)) as models:
                await models.complete(Request("reply", (PromptMessage("user", "Hello."),), max_tokens=16), Caller())
        await asyncio.to_thread(_save, Workspace(project), name, role)
        await bot.engine.reload()
    except GreenroomError as error:
        raise RefusedError(Secrets(project).hide(str(error))) from None


def _save(workspace: Workspace, name: str, role: str) -> None:
    with edited_settings(workspace) as settings:
        set_model(settings, role, name)
