"""`greenroom import` and `export`."""

from collections import Counter, defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import greenroom
from greenroom.errors import InputError, NotFoundError
from greenroom.frontends.cli.common import JsonOption, ProjectOption, WorldOption, open_project, run_async, with_engine
from greenroom.frontends.cli.output import complain, print_json, report, say, say_styled

if TYPE_CHECKING:
    from greenroom import Engine
    from greenroom.importers.exporting import ExportedFile
    from greenroom.importers.importing import ImportReport


_STYLES = {"added": "green", "present": "dim", "skipped": "yellow", "failed": "bold red", "note": "cyan"}


def import_files(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH", help="Files or folders, known by their content.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would happen.")] = False,
    character: Annotated[
        str | None, typer.Option(metavar="ID", help="Who gets the trees, lore, chats and journal entries.")
    ] = None,
    player: Annotated[
        str | None, typer.Option(metavar="ID", help="Who played the chats, and who alone may hear of the journal.")
    ] = None,
    circle: Annotated[
        str | None, typer.Option(metavar="NAME", help="Where the journal is known, such as a Discord server's id.")
    ] = None,
    world: WorldOption = "default",
    project: ProjectOption = None,
    json: JsonOption = False,
) -> None:
    """Bring in cards, lore, trees, chats and other tools' data."""
    from tempfile import TemporaryDirectory

    loaded = open_project(project)

    async def run(scratch: str) -> "ImportReport":
        # A dry run leaves not even a new, empty database behind.
        unplayed = dry_run and not loaded.settings.storage.url and not loaded.data.exists()
        settings = {"storage": {"url": f"sqlite:///{Path(scratch) / 'empty.db'}"}} if unplayed else None
        async with greenroom.open(project, settings=settings, background=False) as engine:
            return await engine.imports.run(
                paths, dry_run=dry_run, world=world, character=character, player=player, circle=circle
            )

    with TemporaryDirectory() as scratch:
        report = run_async(run(scratch))
    if json:
        for item in report.items:
            print_json(asdict(item))
    else:
        _show(report)
    raise typer.Exit(int(report.failed))


def _show(report: "ImportReport") -> None:
    by_file = defaultdict(list)
    for item in report.items:
        by_file[item.file].append(item)
    for file, items in by_file.items():
        kind = f" ({items[0].kind})" if items[0].kind else ""
        say_styled((file, "bold"), (kind, "dim"))
        for item in items:
            place = f" -> {item.target}" if item.target and item.status in ("added", "present") else ""
            say_styled((f"  {item.status:8} ", _STYLES[item.status]), item.detail, (place, "dim"))
    counts = Counter(item.status for item in report.items if item.status != "note")
    summary = ", ".join(f"{number} {status}" for status, number in counts.items())
    say(f"\n{summary}." + (" This was a dry run: nothing was changed." if report.dry_run else ""))


def export(
    character: Annotated[
        str | None, typer.Argument(metavar="CHARACTER", help="Whom to export. Default: the project's only character.")
    ] = None,
    file: Annotated[
        Path | None,
        typer.Argument(metavar="FILE", help="A new .png, .json, .charx or .jsonl file, or a folder."),
    ] = None,
    player: Annotated[str | None, typer.Option(metavar="NAME", help="Whose chat, as in `greenroom chat`.")] = None,
    world: WorldOption = "default",
    project: ProjectOption = None,
    json: JsonOption = False,
) -> None:
    """Write a character as a card. Its scenario and lore go inside. To a .jsonl file, write your latest chat."""
    from greenroom.frontends.cli.terminal.chats import chats_with
    from greenroom.project.files import write_new

    file = file or Path()
    if not file.is_dir() and file.suffix.lower() not in (".png", ".json", ".charx", ".jsonl"):
        raise typer.BadParameter("The file's name should end in .png, .json or .charx, or in .jsonl for a chat.")
    suffix = file.suffix.lower()

    async def exported(engine: "Engine") -> "ExportedFile":
        if suffix != ".jsonl":
            return await engine.imports.export(
                character, png=suffix != ".json", packed=suffix not in (".png", ".json"), world=world
            )
        id = await engine.roster.resolve(world, character)
        if not (chats := await chats_with(engine, world, id, player)):
            raise NotFoundError(f"There is no chat with '{id}' to export. If it was played with --player, give that.")
        return await engine.imports.export_chat(character=id, world=world, conversation=chats[-1].conversation)

    card = with_engine(project, exported)
    if suffix == ".charx" and not card.name.endswith(suffix):
        raise InputError("Only a card that came as CHARX is written as one. Name a .png or .json file.")
    target = file / card.name if file.is_dir() else file
    write_new(target, card.data)
    for warning in card.warnings:
        complain("warning", warning)
    report(json, {"file": str(target), "warnings": card.warnings}, f"Wrote {target}")
