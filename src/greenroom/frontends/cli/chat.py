"""`greenroom chat`."""

from pathlib import Path
from typing import Annotated

import typer

from greenroom.frontends.cli.common import JsonOption, ModelOption, ProjectOption, WorldOption, note_example


def chat(
    character: Annotated[
        str | None,
        typer.Argument(metavar="CHARACTER or CARD", help="One of the project's characters, or any card file."),
    ] = None,
    scenario: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A behavior tree to run in place of its own.")
    ] = None,
    player: Annotated[str, typer.Option(metavar="NAME", help="Who you are.")] = "Player",
    world: WorldOption = "default",
    model: ModelOption = None,
    project: ProjectOption = None,
    json: JsonOption = False,
) -> None:
    """Talk with a character. The talk goes on where you left it."""
    import asyncio

    from greenroom.frontends.cli.terminal.loop import ChatOptions, run_chat

    # Whoever names a card has chosen what to play, project or no project.
    if not (character and Path(character).is_file()):
        note_example(project)
    raise typer.Exit(asyncio.run(run_chat(ChatOptions(character, scenario, player, world, model, project, json))))
