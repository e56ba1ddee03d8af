"""`greenroom backup`, `restore` and `migrate`."""

from pathlib import Path
from typing import Annotated

import typer

from greenroom.errors import InputError
from greenroom.frontends.cli.common import JsonOption, ProjectOption, YesOption, confirm, open_project, run_async
from greenroom.frontends.cli.output import minute, print_json, report, say


def backup(
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="A new file, or a folder. Default: .greenroom/backups.")
    ] = None,
    project: ProjectOption = None,
    json: JsonOption = False,
) -> None:
    """Write the whole database to one file. A server may keep running."""
    from greenroom.engine import backups

    made = run_async(backups.back_up(open_project(project), file))
    said = f"Backed up {made.worlds} world{'' if made.worlds == 1 else 's'} to {made.file}"
    report(json, {"file": str(made.file), "at": made.at, "worlds": made.worlds}, said)


def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="What `greenroom backup` wrote.")],
    yes: YesOption = False,
    project: ProjectOption = None,
    json: JsonOption = False,
) -> None:
    """Replace the whole database with a backup. What was there is kept."""
    from greenroom.engine import backups

    if file.is_dir():
        newest = max(file.glob("*.grbackup"), key=lambda each: each.stat().st_mtime, default=None)
        advice = f" The newest in it is {newest}" if newest else ""
        raise InputError(f"this is a folder. Name one backup.{advice}", file)
    loaded = open_project(project)
    confirm(f"Replace every world and token of {loaded.root} with the backup's?", yes)
    done = run_async(backups.restore(loaded, file))
    said = f"The project is back at {minute(done.at)} UTC. What was there is kept in {done.replaced}"
    report(json, {"at": done.at, "replaced": str(done.replaced)}, said)


def migrate(
    url: Annotated[
        str | None,
        typer.Argument(
            metavar="URL",
            help="An empty PostgreSQL database; its password can be in PGPASSWORD. Default: [storage] url.",
        ),
    ] = None,
    project: ProjectOption = None,
    json: JsonOption = False,
) -> None:
    """Copy the database from SQLite to PostgreSQL. Stop the project's servers first."""
    from greenroom.engine import backups

    done = run_async(backups.migrate(open_project(project), url))
    if json:
        print_json({"from": str(done.source), "to": done.target, "worlds": done.worlds, "rows": done.rows})
        return
    say(f"Copied and checked {done.rows:,} rows of {done.worlds} world{'' if done.worlds == 1 else 's'}.")
    say(f"They are in {done.target}, and still in {done.source}")
    if not done.in_use:
        say("To use the copy, set GREENROOM_STORAGE__URL to its URL, in the environment or in .env.")
