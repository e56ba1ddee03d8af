"""`greenroom memory`."""

import sys
from dataclasses import asdict
from pathlib import Path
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
    in_world,
    with_engine,
)
from greenroom.frontends.cli.output import complain, harmless, minute, print_json, report, report_all, say
from greenroom.types import AddedMemory, JsonObject

app = typer.Typer(no_args_is_help=True, help="Search, add to or erase what characters remember.")

CharacterOption = Annotated[str | None, typer.Option("--character", metavar="ID", help="Whose memory.")]
CircleOption = Annotated[
    str | None, typer.Option("--circle", metavar="NAME", help="In this circle. Default: that of talks that name none.")
]
OnlyPlayerOption = Annotated[str | None, typer.Option("--player", metavar="ID", help="Only what is this player's.")]


@app.command()
def search(
    query: Annotated[str, typer.Argument(metavar="QUERY", help="What to look for, in any words.")],
    character: CharacterOption = None,
    player: Annotated[str | None, typer.Option(metavar="ID", help="Include private talks with this player.")] = None,
    circle: CircleOption = None,
    conversation: Annotated[
        str | None, typer.Option(metavar="NAME", help="Look from inside this conversation.")
    ] = None,
    count: Annotated[int, typer.Option("-k", "--count", metavar="N", min=1, help="How many to show at most.")] = 10,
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

    memories, lines = [memory for memory in in_world(project, world, recall) if memory.related], []
    for memory in memories:
        source = memory.speaker if memory.kind == "message" else " from ".join([memory.kind, *memory.tellers[::-1]])
        lines.append(f"{minute(memory.at)}  {source}: {' '.join(memory.text.split())}  (id {memory.id})")
    advice = "" if player or conversation else " Terminal chats are private: add --player NAME."
    report_all(json, map(asdict, memories), "\n".join(lines) or f"Nothing found.{advice}")


@app.command()
def show(
    character: CharacterOption = None,
    player: OnlyPlayerOption = None,
    world: WorldOption = "default",
    project: ProjectOption = None,
    json: JsonOption = False,
) -> None:
    """Show notepads, journal entries and added memories."""
    from greenroom.memory.writings.export import rules_of, where

    async def gather(engine: "greenroom.Engine") -> list[JsonObject]:
        memory = engine.memory
        notepads = await memory.notepads(character=character, player=player, world=world)
        journal = await memory.journal(character=character, player=player, world=world)
        added = await memory.added(character=character, player=player, world=world)
        return [
            *({"kind": "notepad", **asdict(each)} for each in notepads),
            *({"kind": "journal", **asdict(each)} for each in journal),
            *({"kind": "note", **asdict(each)} for each in added),
        ]

    found = in_world(project, world, gather)
    for each in found:
        if json:
            print_json(each)
            continue
        titles = {"notepad": f"notepad on {each.get('player')}", "journal": f"journal: {each.get('title')}"}
        title = titles.get(each["kind"], f"added memory {each.get('id')}")
        rules = rules_of(AddedMemory(**{key: each[key] for key in each.keys() - {"kind"}})) if "pinned" in each else []
        say(f"{each['character']}, {title} ({', '.join([where(each['scope']), each['at'][:10], *rules])})", "bold")
        say(f"{each['text']}\n")
    if not found and not json:
        say("Nothing has been written down yet. `greenroom memory search` looks through the messages.")


@app.command()
def add(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="What the character should know.")],
    character: CharacterOption = None,
    player: Annotated[str | None, typer.Option(metavar="ID", help="Known only in private with this player.")] = None,
    circle: CircleOption = None,
    pin: Annotated[bool, typer.Option("--pin", help="Keep it always in mind.")] = False,
    group: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Known only to its members; with no --character, to all of them."),
    ] = None,
    state: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="Known only while the scenario's state has this value."),
    ] = None,
    min_sentiment: Annotated[float | None, typer.Option(metavar="N", help="Known only from this sentiment up.")] = None,
    max_sentiment: Annotated[float | None, typer.Option(metavar="N", help="Known only up to this sentiment.")] = None,
    world: WorldOption = "default",
    project: ProjectOption = None,
    json: JsonOption = False,
) -> None:
    """Give a character a memory that no rewind takes away."""
    from greenroom.project.documents import parse_document

    pairs = [each.partition("=") for each in state or ()]
    if not all(key and value for key, _, value in pairs):
        raise typer.BadParameter("--state takes KEY=VALUE, such as lamp_lit=true.")
    id = with_engine(
        project,
        lambda engine: engine.memory.add(
            text,
            character=None if group and not character else engine.characters.find(character),
            player=player,
            circle=circle,
            world=world,
            pinned=pin,
            groups=group or (),
            state={key.strip(): parse_document(value, "--state").value for key, _, value in pairs},
            min_sentiment=min_sentiment,
            max_sentiment=max_sentiment,
        ),
    )
    report(json, {"id": id}, f"Added as {id}. `greenroom memory forget --id {id}` takes it out again.")


@app.command()
def pin(
    id: Annotated[str, typer.Argument(metavar="ID", help="As `memory search` or `memory show` prints it.")],
    off: Annotated[bool, typer.Option("--off", help="Take the pin out.")] = False,
    world: WorldOption = "default",
    project: ProjectOption = None,
    json: JsonOption = False,
) -> None:
    """Keep a memory always in mind."""
    in_world(project, world, lambda engine: engine.memory.pin(id, not off, world=world))
    report(json, {"id": id, "pinned": not off}, "Unpinned." if off else "Pinned.")


@app.command()
def forget(
    player: Annotated[
        str | None, typer.Option(metavar="ID", help="Erase this player and all that came of them.")
    ] = None,
    id: Annotated[str | None, typer.Option("--id", metavar="ID", help="Remove one added memory.")] = None,
    yes: YesOption = False,
    world: WorldOption = "default",
    project: ProjectOption = None,
    json: JsonOption = False,
) -> None:
    """Erase a player from a world for good, or remove one added memory."""
    if id is not None and player is None:
        with_engine(project, lambda engine: engine.memory.delete(id, world=world))
        report(json, {"id": id}, "Removed.")
    elif player is not None and id is None:
        confirm(f"Erase {player} from the world '{world}'? This cannot be undone.", yes)
        count = in_world(project, world, lambda engine: engine.memory.forget(player, world=world))
        erased = f"Erased {count} messages from and to {player} in the world '{world}', and all that came of them."
        report(json, {"player": player, "messages": count}, erased)
    else:
        raise typer.BadParameter("Give either --player or --id.")


@app.command()
def export(
    file: Annotated[Path | None, typer.Argument(metavar="FILE", help="A new file. Default: standard output.")] = None,
    character: CharacterOption = None,
    player: OnlyPlayerOption = None,
    world: WorldOption = "default",
    project: ProjectOption = None,
) -> None:
    """Write the journal, notepads and added memories as Markdown."""
    from greenroom.project.files import write_new

    markdown = in_world(
        project, world, lambda engine: engine.memory.export(character=character, player=player, world=world)
    )
    if not markdown:
        complain("note", "Nothing has been written down yet.")
    elif file:
        write_new(file, markdown)
    else:
        sys.stdout.write(harmless(markdown))
