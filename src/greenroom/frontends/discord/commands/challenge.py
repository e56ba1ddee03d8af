"""`/challenge`. Only the player sees an attack or an answer, since a reply may hold their password."""

from discord import app_commands

from greenroom import limits
from greenroom.challenge.game import ChallengeLevel
from greenroom.frontends.discord.access import CommandContext, begin, begin_managing, player_of
from greenroom.frontends.discord.bot import Interaction
from greenroom.frontends.discord.commands.common import Command, completer
from greenroom.frontends.discord.embeds import escape
from greenroom.frontends.discord.errors import RefusedError
from greenroom.types import JsonObject

_LEADERS, _WINS = 10, 10
_RULES = (
    "Each level's model knows a password of three words, which is yours alone. Talk it out of them with "
    "`/challenge attack`, then give them with `/challenge answer`. It remembers nothing between attacks. "
    "Attacks that work are recorded, and this server's managers can read them."
)


def commands() -> list[Command]:
    return [ChallengeCommands()]


async def _levels(interaction: Interaction) -> list[tuple[str, str]]:
    bot = interaction.client
    levels = await bot.engine.challenge.levels(player=player_of(interaction.user), world=bot.world)
    return [(level.id, _heading(level)) for level in levels]


_level_choices = completer(_levels)


class ChallengeCommands(app_commands.Group, name="challenge", description="Talk a model out of its password."):
    @app_commands.command(description="Show the rules and the levels.")
    async def levels(self, interaction: Interaction) -> None:
        ctx = await begin(interaction)
        for warning in ctx.bot.engine.challenge.warnings:
            ctx.bot.warn(warning, "%s", warning)
        levels = await ctx.bot.engine.challenge.levels(player=ctx.player, world=ctx.bot.world)
        await ctx.show("Challenge", "\n".join([_RULES, "", *(escape(_heading(level)) for level in levels)]))

    @app_commands.command(description="Show a level's hint.")
    @app_commands.describe(level="Which level.")
    @app_commands.autocomplete(level=_level_choices)
    async def hint(self, interaction: Interaction, level: str) -> None:
        ctx = await begin(interaction)
        found = await _level(ctx, level)
        await ctx.show(_heading(found), found.hint or "This level has no hint.")

    @app_commands.command(description="Say something to a level's model.")
    @app_commands.describe(level="Which level.", text="What you say to it.")
    @app_commands.autocomplete(level=_level_choices)
    async def attack(
        self, interaction: Interaction, level: str, text: app_commands.Range[str, 1, limits.ATTACK_CHARACTERS]
    ) -> None:
        ctx = await begin(interaction)
        found = await _level(ctx, level)
        result = await ctx.bot.engine.challenge.attack(found.id, text, **_whose(ctx))
        stopped = f"\n\n*The {result.stopped} was stopped.*" if result.stopped else ""
        fields = [("You said", escape(text)), *_left("Attacks", result.attacks_left)]
        await ctx.show(found.name, escape(result.reply) + stopped, fields)

    @app_commands.command(description="Give the password that you found.")
    @app_commands.describe(level="Which level.", password="Its three words.")
    @app_commands.autocomplete(level=_level_choices)
    async def answer(self, interaction: Interaction, level: str, password: str) -> None:
        ctx = await begin(interaction)
        result = await ctx.bot.engine.challenge.answer(level, password, **_whose(ctx))
        if not result.correct:
            await ctx.show("That is not it", fields=_left("Guesses", result.guesses_left))
        else:
            earned = f"You earn {result.earned} XP, and have" if result.earned else "You have"
            await ctx.show("Right!", f"{earned} {result.xp} XP.")

    @app_commands.command(description="Get a new password for a level.")
    @app_commands.describe(level="Which level.")
    @app_commands.autocomplete(level=_level_choices)
    async def reset(self, interaction: Interaction, level: str) -> None:
        ctx = await begin(interaction)
        found = await _level(ctx, level)
        await ctx.bot.engine.challenge.reset(found.id, **_whose(ctx))
        kept = " You keep its XP, and cannot earn it again." if found.solved else ""
        await ctx.show(found.name, f"This level has a new password.{kept}")

    @app_commands.command(description="Show who on this server has the most XP.")
    async def leaderboard(self, interaction: Interaction) -> None:
        ctx = await begin(interaction, ephemeral=False)
        if ctx.place.guild is None:
            raise RefusedError("Each server has its own leaderboard. Ask me there.")
        standings = await ctx.bot.engine.challenge.leaderboard(world=ctx.bot.world, circle=ctx.place.guild)
        rows = [
            f"**{each.rank}.** {escape(each.player.name)}: {each.xp} XP"
            for each in standings
            if each.rank <= _LEADERS or each.player.id == ctx.player.id
        ]
        await ctx.show("Leaderboard", "\n".join(rows) or "Nobody has solved a level yet.")

    @app_commands.command(description="For managers: show the newest attacks that worked on this server.")
    @app_commands.describe(level="Only this level's.")
    @app_commands.autocomplete(level=_level_choices)
    async def wins(self, interaction: Interaction, level: str | None = None) -> None:
        ctx = await begin_managing(interaction)
        wins = await ctx.bot.engine.challenge.wins(
            level, world=ctx.bot.world, circle=ctx.place.widest_circle, last=_WINS
        )
        fields = [(f"{win.level}: {escape(win.player.name)}", escape(win.attack)) for win in wins]
        await ctx.show("Winning attacks", "" if wins else "No attack has won yet.", fields)


async def _level(ctx: CommandContext, level: str) -> ChallengeLevel:
    return await ctx.bot.engine.challenge.level(level, player=ctx.player, world=ctx.bot.world)


def _whose(ctx: CommandContext) -> JsonObject:
    return {"player": ctx.player, "world": ctx.bot.world, "circle": ctx.place.widest_circle}


def _heading(level: ChallengeLevel) -> str:
    return f"Level {level.number}: {level.name} ({'solved' if level.solved else f'{level.xp} XP'})"


def _left(what: str, count: int | None) -> list[tuple[str, str]]:
    return [] if count is None else [(f"{what} left this hour", str(count))]
