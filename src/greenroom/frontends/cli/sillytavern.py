"""`greenroom sillytavern`."""

from pathlib import Path
from typing import Annotated

import typer

from greenroom.frontends.cli.common import JsonOption, ProjectOption, project_flag, with_engine
from greenroom.frontends.cli.output import complain, report_all

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Add Greenroom to SillyTavern.")


@app.command()
def install(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="SillyTavern's folder, its data folder or a user's.")],
    users: Annotated[
        list[str] | None, typer.Option("--user", metavar="HANDLE", help="Only this user. Repeat for more.")
    ] = None,
    address: Annotated[
        str | None, typer.Option(metavar="URL", help="Where the browser finds Greenroom. Default: as [server] says.")
    ] = None,
    origins: Annotated[
        list[str] | None,
        typer.Option("--origin", metavar="URL", help="Another address that you open SillyTavern at. Repeat for more."),
    ] = None,
    project: ProjectOption = None,
    json: JsonOption = False,
) -> None:
    """Install or upgrade the extension. This also makes its token, and lets its page call the server."""
    from greenroom.frontends.sillytavern import folders, installing

    tavern = folders.find_tavern(folder, users or [])
    done = with_engine(project, lambda engine: installing.install(engine, tavern, address, origins or []))
    for warning in done.warnings:
        complain("warning", warning)
    lines = []
    for copy in done.copies:
        lines.append(f"{'Upgraded' if copy.upgraded else 'Installed'} for {copy.user}: {copy.folder}")
        lines.append(f"  It calls {copy.address} with the token {copy.token}.")
    lines += [
        f"The server lets these pages in: {', '.join(done.origins)}",
        "",
        "Next:",
        f"  1. Start Greenroom, and leave it running:  greenroom serve{project_flag(project)}",
        "  2. Reload SillyTavern's page, and open a chat.",
        "  3. Open Extensions > Greenroom, and give the character a tree with Edit or Import.",
    ]
    results = ({**vars(copy), "folder": str(copy.folder), "origins": done.origins} for copy in done.copies)
    report_all(json, results, "\n".join(lines))
