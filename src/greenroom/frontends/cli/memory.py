"""`greenroom memory`."""

import sys
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, TypeVar

import typer

import greenroom
from greenroom.errors import InputError
from greenroom.frontends.cli.output import (
    JsonOption,
    ProjectOption,
    WorldOption,
    complain,
    console,
    harmless,
    print_json,
)
from greenroom.frontends.cli.progress import TerminalProgress
from greenroom.types import JsonObject

T = TypeVar("T")

app = typer.Typer(no_args_is_help=True, help="Search, add to or erase what characters remember.")

CharacterOption = Annotated[str | None, typer.Option("--character", metavar="ID", help="Whose memory.")]
CircleOption = Annotated[str | None, typer.Option("--circle", metavar="NAME", help="Default: the whole world's.")]
OnlyPlayerOption = Annotated[str | None, typer.Option("--player", metavar="ID", help="Only what is this player's.")]


@app.command()
def search(
    query: Annotated[str, typer.Argument(help="What to look for, in any words.")],
    character: CharacterOption = None,
    player: Annotated[str | None, typer.Option(metavar="ID", help="Include private talks with this player.")] = None,
    circle: CircleOption = None,
    conversation: Annotated[str | None, typer.Option(metavar="NAME", help="Look from inside this one.")] = None,
    count: Annotated[int, typer.Option("-k", "--count", min=1, help="How many to show at most.")] = 10,
    world: WorldOption = "default",
    project: ProjectOption = None,
    json: JsonOption = False,
) -> None:
    """Show what a character can recall, best first."""

    async def recall(engine: "greenroom.Engine") -> "list[greenroom.Memory]":
        id = engine.characters.find(character)
        if conversation and conversation not in await engine.conversations(world=world):
            raise InputError(f"The world '{world}' has no conversation '{conversation}'.")
        found = await engine.recall(
            query, player=player, character=id, k=count, world=world, conversation=conversation, circle=circle
        )
        if engine.memory.problem:
            complain("warning", engine.memory.problem)
        return found

    memories = [memory for memory in _with_engine(project, recall) if memory.related]
    for memory in memories:
        if json:
            print_json(asdict(memory))
        else:
            source = memory.speaker if memory.kind == "message" else f"{memory.kind} {memory.id}"
            _say(f"{memory.at[:16].replace('T', ' ')}  {source}: {' '.join(memory.text.split())}")
    if not memories and not json:
        _say("Nothing found." + ("" if player or conversation else " Terminal chats are private: add --player NAME."))


@app.command()
def show(
    character: CharacterOption = None,
    player: OnlyPlayerOption = None,
    world: WorldOption = "default",
    project: ProjectOption = None,
    json: JsonOption = False,
) -> None:
    """Show notepads, journal entries and added memories."""
    from greenroom.memory.writings.export import where

    async def gather(engine: "greenroom.Engine") -> list[JsonObject]:
        memory = engine.memory
        notepads = await memory.notepads(character=character, player=player, world=world)
        journal = await memory.journal(character=character, player=player, world=world)
        added = await memory.added(character=character, player=player, world=world)
        return [
            *({"kind": "notepad", **asdict(each)} for each in notepads),
            *({"kind": "journal", **asdict(each)} for each in journal),
            *map(asdict, added),
        ]

    found = _with_engine(project, gather)
    for each in found:
        if json:
            print_json(each)
            continue
        titles = {"notepad": f"notepad on {each.get('player')}", "journal": f"journal: {each.get('title')}"}
        title = titles.get(each["kind"], f"added memory {each.get('key')}")
        _say(f"{each['character']}, {title} ({where(each['scope'])}, {each['at'][:10]})", "bold")
        _say(f"{each['text']}\n")
    if not found and not json:
        _say("Nothing has been written down yet. `greenroom memory search` looks through the messages.")


@app.command()
def add(
    text: Annotated[str, typer.Argument(help="What the character should know.")],
    character: CharacterOption = None,
    player: Annotated[str | None, typer.Option(metavar="ID", help="Known only in private with this player.")] = None,
    circle: CircleOption = None,
    world: WorldOption = "default",
    project: ProjectOption = None,
    json: JsonOption = False,
) -> None:
    """Give a character a memory that no rewind takes away."""
    id = _with_engine(
        project,
        lambda engine: engine.memory.add(
            text, character=engine.characters.find(character), player=player, circle=circle, world=world
        ),
    )
    print_json({"id": id}) if json else _say(f"Added as {id}. `greenroom memory forget --id {id}` takes it out again.")


@app.command()
def forget(
    player: Annotated[
        str | None, typer.Option(metavar="ID", help="Erase this player and all that came of them.")
    ] = None,
    id: Annotated[str | None, typer.Option("--id", metavar="ID", help="Remove one added memory.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    world: WorldOption = "default",
    project: ProjectOption = None,
    json: JsonOption = False,
) -> None:
    """Erase a player from a world for good, or remove one added memory."""
    if id is not None and player is None:
        _with_engine(project, lambda engine: engine.memory.remove(id, world=world))
        print_json({"id": id}) if json else _say("Removed.")
    elif player is not None and id is None:
        if not yes and sys.stdin.isatty():
            typer.confirm(f"Erase {player} from the world '{world}'? This cannot be undone.", abort=True, err=True)
        count = _with_engine(project, lambda engine: engine.memory.forget(player, world=world))
        print_json({"player": player, "messages": count}) if json else _say(
            f"Erased {count} messages from and to {player} in the world '{world}', and all that came of them."
        )
    else:
        raise typer.BadParameter("Give either --player or --id.")


@app.command()
def export(
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="A new file. Default: standard output.")] = None,
    character: CharacterOption = None,
    player: OnlyPlayerOption = None,
    world: WorldOption = "default",
    project: ProjectOption = None,
) -> None:
    """Write the journal, notepads and added memories as Markdown."""
    from greenroom.project.files import write_new

    markdown = _with_engine(
        project, lambda engine: engine.memory.export(character=character, player=player, world=world)
    )
    if not markdown:
        complain("note", "Nothing has been written down yet.")
    elif file:
        write_new(file, markdown)
    else:
        sys.stdout.write(harmless(markdown))


def _with_engine(project: Path | None, work: Callable[["greenroom.Engine"], Awaitable[T]]) -> T:
    """No background jobs run, so these commands never wake a chat model."""
    import asyncio

    async def run() -> T:
        with TerminalProgress() as progress:
            async with greenroom.open(project, progress=progress, background=False) as engine:
                return await work(engine)

    return asyncio.run(run())


def _say(text: str, style: str = "") -> None:
    console().print(harmless(text), style=style)
