"""`greenroom sentiment`."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated

import typer

import greenroom
from greenroom.errors import InputError
from greenroom.frontends.cli.common import (
    JsonOption,
    ProjectOption,
    WorldOption,
    YesOption,
    confirm,
    warn_if_unknown,
    with_engine,
)
from greenroom.frontends.cli.output import complain, minute, print_json, say, say_table, shortened
from greenroom.types import Relationship, SentimentChange

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="View, set or reset how characters feel.")

CharacterOption = Annotated[str | None, typer.Option(metavar="ID|NAME", help="Only this character's.")]
PlayerOption = Annotated[str | None, typer.Option(metavar="ID|NAME", help="Only toward this player.")]

_QUOTED_CHARACTERS = 60


@app.command()
def view(
    character: CharacterOption = None,
    player: PlayerOption = None,
    history: Annotated[bool, typer.Option("--history", help="Show each change and its cause.")] = False,
    world: WorldOption = "default",
    project: ProjectOption = None,
    json: JsonOption = False,
) -> None:
    """Show the sentiments of a world, character, player or pair."""

    async def read(engine: "greenroom.Engine") -> None:
        await warn_if_unknown(engine, world)
        if history:
            steps = await engine.relationships.history(character=character, player=player, world=world)
            _show_history(steps, json)
        else:
            _show(await engine.relationships.all(character=character, player=player, world=world), json)

    with_engine(project, read)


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
        await warn_if_unknown(engine, world)
        made = await engine.relationships.set(number, character=character, player=player, world=world)
        if all(each.id != made.player for each in await engine.worlds.players(world=world)):
            complain("warning", f"No player '{player}' has spoken here. The value waits for a player with that id.")
        return made

    _show([with_engine(project, write)], json)


@app.command()
def reset(
    character: CharacterOption = None,
    player: PlayerOption = None,
    yes: YesOption = False,
    world: WorldOption = "default",
    project: ProjectOption = None,
    json: JsonOption = False,
) -> None:
    """Return sentiments to the default. With no character or player, all of the world's."""
    if character is None and player is None:
        confirm(f"Reset every sentiment in the world '{world}'?", yes)

    async def write(engine: "greenroom.Engine") -> list[Relationship]:
        await warn_if_unknown(engine, world)
        return await engine.relationships.reset(character=character, player=player, world=world)

    _show(with_engine(project, write), json)


def _show(found: Sequence[Relationship], json: bool) -> None:
    from greenroom.turn.notes import tone

    rows = [(each.character, _player(each), f"{each.value:.3f}", tone(each.value)) for each in found]
    _print(found, json, ("Character", "Player", "Value", "Tone"), rows)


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
    _print(steps, json, ("When", "Character", "Player", "Change", "Value", "Cause", "Message"), rows)


def _print(
    found: Sequence[Relationship | SentimentChange], json: bool, headings: Sequence[str], rows: Sequence[Sequence[str]]
) -> None:
    if json:
        for each in found:
            print_json(asdict(each))
    elif rows:
        say_table(headings, *rows)
    else:
        say("No such relationship has begun. Until one does, it stands at the default.")


def _player(of: Relationship | SentimentChange) -> str:
    return of.player if of.player_name == of.player else f"{of.player_name} ({of.player})"
