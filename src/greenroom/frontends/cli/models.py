"""`greenroom models` and `doctor`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from greenroom.frontends.cli.common import JsonOption, ModelOption, ProjectOption, note_example
from greenroom.frontends.cli.output import console, harmless, print_json, say

if TYPE_CHECKING:
    from greenroom.models.checkup import ModelReport


app = typer.Typer(help="Manage the built-in models.", no_args_is_help=True, rich_markup_mode=None)

_STYLES = {"ok": "green", "warning": "yellow", "error": "bold red"}


@app.command()
def fetch(project: ProjectOption = None, model: ModelOption = None, json: JsonOption = False) -> None:
    """Download the project's built-in models, for offline use."""
    import asyncio

    fetched = asyncio.run(_fetch(project, model))
    if json:
        for name, path in fetched:
            print_json({"model": name, "path": str(path)})
    elif fetched:
        say("\n".join(f"{name}: {path}" for name, path in fetched))
        say("These now work offline.")
    else:
        say("This project uses no built-in model, so there is nothing to fetch.")


async def _fetch(folder: Path | None, model: str | None) -> list[tuple[str, Path]]:
    from contextlib import aclosing

    from greenroom.frontends.cli.output import TerminalProgress
    from greenroom.memory.recall.service import fetch_for_recall
    from greenroom.models import checkup
    from greenroom.models.registry import Models
    from greenroom.project.folder import load_project

    project = load_project(folder)
    with TerminalProgress() as progress:
        async with aclosing(Models(project, progress=progress, model=model)) as models:
            fetched = [each async for each in checkup.fetch(models, project)]
        return fetched + await fetch_for_recall(project, progress)


def doctor(project: ProjectOption = None, model: ModelOption = None, json: JsonOption = False) -> None:
    """Try each model, and say what works and what to change."""
    import asyncio

    if not asyncio.run(_examine(project, model, json)):
        raise typer.Exit(1)


async def _examine(folder: Path | None, model: str | None, json: bool) -> bool:
    from contextlib import aclosing

    from greenroom.frontends.cli.output import TerminalProgress
    from greenroom.models.checkup import examine
    from greenroom.models.registry import Models
    from greenroom.project.folder import load_project

    note_example(folder)
    project, all_work = load_project(folder), True
    with TerminalProgress() as progress:
        async with aclosing(Models(project, progress=progress, model=model)) as models:
            async for report in examine(models, project):
                all_work &= report.works
                if json:
                    print_json({**asdict(report), "works": report.works})
                else:
                    _show(report)
    return all_work


def _show(report: "ModelReport") -> None:
    from rich.text import Text

    out = console()
    out.print(Text.assemble((harmless(report.model), "bold"), (harmless(f" ({', '.join(report.uses)})"), "dim")))
    for finding in report.findings:
        out.print(Text.assemble((f"  {finding.level:<8} ", _STYLES[finding.level]), harmless(finding.message)))
