"""`greenroom chat`."""

from pathlib import Path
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
)


def chat(
    character: Annotated[
        str | None,
        typer.Argument(metavar="CHARACTER or CARD", help="One of the project's characters, or any card file."),
    ] = None,
    scenario: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A behavior tree to run in place of its own.")
    ] = None,
    player: PlayerOption = "Player",
    world: WorldOption = "default",
    model: ModelOption = None,
    project: ProjectOption = None,
    json: JsonOption = False,
) -> None:
    """Talk with a character. The talk goes on where you left it."""
    from greenroom.frontends.cli.terminal.loop import run_chat

    # Whoever names a card has chosen what to play, project or no project.
    if not (character and Path(character).is_file()):
        note_example(project)
    raise typer.Exit(run_async(run_chat(character, scenario, player, world, model, project, json)))
