"""`greenroom sentiment`."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated

import typer

import greenroom
from greenroom.errors import InputError
from greenroom.frontends.cli.common import JsonOption, ProjectOption, WorldOption, YesOption, confirm, in_world
from greenroom.frontends.cli.output import complain, minute, report_table, shortened
from greenroom.types import JsonObject, Relationship, SentimentChange

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="View, set or reset how characters feel.")

CharacterOption = Annotated[str | None, typer.Option(metavar="ID|NAME", help="Only this character's.")]
OnlyPlayerOption = Annotated[str | None, typer.Option(metavar="ID|NAME", help="Only toward this player.")]

_QUOTED_CHARACTERS = 60
_NONE_FOUND = "No such relationship has begun. Until one does, it stands at the default."


@app.command()
def view(
    character: CharacterOption = None,
    player: OnlyPlayerOption = None,
    history: Annotated[bool, typer.Option("--history", help="Show each change and its cause.")] = False,
    world: WorldOption = "default",
    project: ProjectOption = None,
    json: JsonOption = False,
) -> None:
    """Show the sentiments of a world, character, player or pair."""
    whose: JsonObject = {"character": character, "player": player, "world": world}
    if history:
        _show_history(in_world(project, world, lambda engine: engine.relationships.history(**whose)), json)
    else:
        _show(in_world(project, world, lambda engine: engine.relationships.all(**whose)), json)


# So that -0.5 is refused as a value, and not as an option.
@app.command("set", context_settings={"ignore_unknown_options": True})
def set_value(
    value: Annotated[str, typer.Argument(metavar="VALUE", help="From 0, hostile, to 1, warm.")],
    player: Annotated[str, typer.Option(metavar="ID|NAME", help="Toward whom.")],
    character: Annotated[str | None, typer.Option(metavar="ID|NAME", help="Whose. Default: the only one.")] = None,
    world: WorldOption = "default",
    project: ProjectOption = None,
    json: JsonOption = False,
) -> None:
    """Set how a character feels about a player. No rewind undoes it."""
    try:
        number = float(value.replace(",", "."))
    except ValueError:
        raise InputError(f"A sentiment is a value from 0 to 1, not '{value}'.") from None

    async def write(engine: "greenroom.Engine") -> Relationship:
        made = await engine.relationships.set(number, character=character, player=player, world=world)
        if all(each.id != made.player for each in await engine.worlds.players(world=world)):
            complain("warning", f"No player '{player}' has spoken here. The value waits for a player with that id.")
        return made

    _show([in_world(project, world, write)], json)


@app.command()
def reset(
    character: CharacterOption = None,
    player: OnlyPlayerOption = None,
    yes: YesOption = False,
    world: WorldOption = "default",
    project: ProjectOption = None,
    json: JsonOption = False,
) -> None:
    """Return sentiments to the default. With no character or player, all of the world's."""
    if character is None and player is None:
        confirm(f"Reset every sentiment in the world '{world}'?", yes)
    whose: JsonObject = {"character": character, "player": player, "world": world}
    _show(in_world(project, world, lambda engine: engine.relationships.reset(**whose)), json)


def _show(found: Sequence[Relationship], json: bool) -> None:
    from greenroom.turn.notes import tone

    rows = [(each.character, _player(each), f"{each.value:.3f}", tone(each.value)) for each in found]
    report_table(json, map(asdict, found), ("Character", "Player", "Value", "Tone"), rows, _NONE_FOUND)


def _show_history(steps: Sequence[SentimentChange], json: bool) -> None:
    rows = [
        (
            minute(step.at),
            step.character,
            _player(step),
            f"{step.change:+.3f}" if step.change else "",
            f"{step.value:.3f}",
            step.cause.lower(),
            shortened(step.text or "", _QUOTED_CHARACTERS),
        )
        for step in steps
    ]
    headings = ("When", "Character", "Player", "Change", "Value", "Cause", "Message")
    report_table(json, map(asdict, steps), headings, rows, _NONE_FOUND)


def _player(of: Relationship | SentimentChange) -> str:
    return of.player if of.player_name == of.player else f"{of.player_name} ({of.player})"
