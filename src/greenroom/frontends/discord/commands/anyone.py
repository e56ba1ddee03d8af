"""The commands for anyone."""

from importlib.metadata import version

import discord
from discord import app_commands

from greenroom.frontends.discord import access
from greenroom.frontends.discord.access import Interaction, RefusedError, begin, show
from greenroom.frontends.discord.commands.common import (
    Command,
    chosen,
    complete_character,
    on_server,
    standing,
    view_from,
)
from greenroom.frontends.discord.embeds import embed, plain
from greenroom.types import Player

_SECONDS_TO_CONFIRM = 300
HEARD = {
    "off": "I neither read nor answer anything",
    "addressed": "I answer and remember only what is said to me",
    "overhear": "I answer what is said to me, and remember all that is said",
    "everything": "I answer and remember all that is said",
}


def commands() -> list[Command]:
    return [
        app_commands.Command(name="help", description="How to talk with me, and what I can do.", callback=_help),
        app_commands.Command(name="about", description="Who is here, and what I remember.", callback=_about),
        app_commands.Command(name="relationship", description="How the characters feel about you.", callback=_feeling),
        app_commands.Command(name="notepad", description="The characters' notes about you.", callback=_notepad),
        app_commands.Command(name="forget", description="Erase all that I remember of you.", callback=_forget),
    ]


async def _help(interaction: Interaction) -> None:
    visit = await begin(interaction, gated=False)
    ways = "Mention me, reply to me or say a character's name." if visit.options.names else "Mention me or reply to me."
    anyones, managers = list[str](), list[str]()
    for command in interaction.client.tree.get_commands(type=discord.AppCommandType.chat_input):
        if command.name == "challenge" and not interaction.client.engine.project.settings.challenge.enabled:
            continue
        (managers if command.default_permissions else anyones).append(f"`/{command.name}` {command.description}")
    fields = [("For anyone", "\n".join(anyones))]
    if access.manages(interaction):
        fields.append(("For those who manage the server", "\n".join(managers)))
    await show(
        interaction,
        "Help",
        f"{'Just write.' if visit.place.private else ways + ' In a thread, once is enough.'} **Again**, under a reply "
        "to you, gets another in its place. If you edit or delete a message, I forget what it said.",
        fields,
    )


async def _about(interaction: Interaction) -> None:
    visit = await begin(interaction, gated=False)
    place, cast = visit.place, await on_server(interaction, visit)
    if place.private:
        memory = "What you say here comes up only in your direct messages."
    else:
        reach = "in this server's other open channels" if place.is_shared else "here, and in no other channel"
        mode = visit.here.mode
        memory = f"Here, {HEARD[mode]}." + ("" if mode == "off" else f" It can come up {reach}.")
    await show(
        interaction,
        "About",
        f"These characters are played by a language model, through Greenroom {version('greenroom')}.",
        [
            ("Characters", plain(", ".join(cast.values())) or "None."),
            ("Memory", memory),
            ("Privacy", "Whoever runs the bot, and their model, can read what I remember. `/forget` erases your part."),
        ],
    )


@app_commands.describe(character="Default: all of them.")
@app_commands.autocomplete(character=complete_character)
async def _feeling(interaction: Interaction, character: str | None = None) -> None:
    visit = await begin(interaction, gated=False)
    await show_relationships(interaction, visit, visit.player, character)


async def show_relationships(
    interaction: Interaction, visit: access.Visit, player: Player, character: str | None
) -> None:
    bot, view, fields = interaction.client, view_from(interaction, visit), []
    if not bot.engine.project.settings.sentiment.enabled:
        raise RefusedError("Whoever runs the bot has switched sentiment off.")
    for id, name in (await chosen(interaction, visit, character)).items():
        value = await bot.engine.relationships.get(player=player, character=id, world=bot.world)
        fields.append((name, standing(value, await view.changes(id, player))))
    await show(interaction, f"Feelings toward {plain(player.name)}", "From 0, hostile, to 1, devoted.", fields)


@app_commands.describe(character="Default: all of them.")
@app_commands.autocomplete(character=complete_character)
async def _notepad(interaction: Interaction, character: str | None = None) -> None:
    visit = await begin(interaction, gated=False)
    view, cast = view_from(interaction, visit), await chosen(interaction, visit, character)
    fields = [(name, plain(notes.text)) for id, name in cast.items() if (notes := await view.notepad(id, visit.player))]
    await show(interaction, "Notes about you", "" if fields else "There are none from here yet.", fields)


async def _forget(interaction: Interaction) -> None:
    # Nothing that an admin sets stands in the way of this.
    await interaction.response.send_message(
        embed=embed(
            "Be forgotten?",
            "This erases what you have said to me, my replies, and my notes and feelings about you: on every server "
            "and in direct messages. It cannot be undone. Messages in Discord itself stay.",
        ),
        view=_Confirmation(timeout=_SECONDS_TO_CONFIRM),
        ephemeral=True,
    )


class _Confirmation(discord.ui.View):
    @discord.ui.button(label="Forget me", style=discord.ButtonStyle.danger)
    async def forget(self, interaction: Interaction, button: discord.ui.Button["_Confirmation"]) -> None:
        await interaction.response.defer()
        try:
            await interaction.client.rules.forget(access.player_of(interaction.user))
        except Exception as error:
            await access.report(interaction, error)
            return
        self.stop()
        await interaction.edit_original_response(embed=embed("Forgotten", "I remember nothing of you."), view=None)
