"""`greenroom challenge`."""

from dataclasses import asdict
from typing import Annotated

import typer

from greenroom.frontends.cli.common import (
    JsonOption,
    ModelOption,
    PlayerOption,
    ProjectOption,
    WorldOption,
    note_example,
    run_async,
    with_engine,
)
from greenroom.frontends.cli.output import minute, report_all

app = typer.Typer()

CircleOption = Annotated[str | None, typer.Option("--circle", metavar="NAME", help="Only this circle's players.")]


@app.callback(invoke_without_command=True)
def play(
    context: typer.Context,
    level: Annotated[
        str | None, typer.Option(metavar="L", help="The level's id or number. Default: your first unsolved one.")
    ] = None,
    player: PlayerOption = "Player",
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
    from greenroom.frontends.cli.terminal.challenge import run_game

    note_example(project)
    raise typer.Exit(run_async(run_game(level, player, world, model, project, json)))


@app.command()
def leaderboard(
    circle: CircleOption = None, world: WorldOption = "default", project: ProjectOption = None, json: JsonOption = False
) -> None:
    """Show who has the most XP."""
    from greenroom.frontends.cli.terminal.challenge import leaderboard_text

    standings = with_engine(project, lambda engine: engine.challenge.leaderboard(world=world, circle=circle))
    report_all(json, map(asdict, standings), leaderboard_text(standings))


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
    lines = []
    for win in found:
        attack, reply = (text.replace("\n", "\n          ") for text in (win.attack, win.reply))
        lines += [f"{minute(win.at)}  {win.level}  {win.player.name}", f"  attack: {attack}", f"  reply:  {reply}"]
    report_all(json, map(asdict, found), "\n".join(lines) or "No attack has won yet.")
