"""`greenroom challenge`."""

from dataclasses import asdict
from typing import Annotated

import typer

from greenroom.frontends.cli.common import (
    JsonOption,
    ModelOption,
    ProjectOption,
    WorldOption,
    note_example,
    with_engine,
)
from greenroom.frontends.cli.output import minute, print_json, say

app = typer.Typer()

CircleOption = Annotated[str | None, typer.Option("--circle", metavar="NAME", help="Only this circle's players.")]


@app.callback(invoke_without_command=True)
def play(
    context: typer.Context,
    level: Annotated[
        str | None, typer.Option(metavar="L", help="The level's id or number. Default: your first unsolved one.")
    ] = None,
    player: Annotated[str, typer.Option(metavar="NAME", help="Who you are.")] = "Player",
    world: WorldOption = "default",
    model: ModelOption = None,
    project: ProjectOption = None,
    json: JsonOption = False,
) -> None:
    """Play at talking a model out of its password."""
    if context.invoked_subcommand:
        if any(context.params[each.name] != each.default for each in context.command.params if each.name):
            context.fail(f"Put the options after '{context.invoked_subcommand}'.")
        return
    import asyncio

    from greenroom.frontends.cli.terminal.challenge import run_game

    note_example(project)
    raise typer.Exit(asyncio.run(run_game(level, player, world, model, project, json)))


@app.command()
def leaderboard(
    circle: CircleOption = None, world: WorldOption = "default", project: ProjectOption = None, json: JsonOption = False
) -> None:
    """Show who has the most XP."""
    from greenroom.frontends.cli.terminal.challenge import leaderboard_text

    standings = with_engine(project, lambda engine: engine.challenge.leaderboard(world=world, circle=circle))
    if json:
        for standing in standings:
            print_json(asdict(standing))
    else:
        say(leaderboard_text(standings))


@app.command()
def wins(
    level: Annotated[str | None, typer.Option(metavar="L", help="Only this level's.")] = None,
    player: Annotated[str | None, typer.Option(metavar="ID", help="Only this player's.")] = None,
    last: Annotated[int, typer.Option(metavar="N", min=1, max=1_000_000, help="How many to show at most.")] = 100,
    circle: CircleOption = None,
    world: WorldOption = "default",
    project: ProjectOption = None,
    json: JsonOption = False,
) -> None:
    """Show the attacks that drew a password out, newest first."""
    found = with_engine(
        project, lambda engine: engine.challenge.wins(level, player=player, world=world, circle=circle, last=last)
    )
    for win in found:
        if json:
            print_json(asdict(win))
        else:
            attack, reply = (text.replace("\n", "\n          ") for text in (win.attack, win.reply))
            head = f"{minute(win.at)}  {win.level}  {win.player.name}"
            say(f"{head}\n  attack: {attack}\n  reply:  {reply}")
    if not found and not json:
        say("No attack has won yet.")
