"""`greenroom models` and `doctor`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from greenroom.frontends.cli.common import JsonOption, ModelOption, ProjectOption, open_models, open_project, run_async
from greenroom.frontends.cli.output import print_json, report_all, say_styled

if TYPE_CHECKING:
    from greenroom.models.checkup import ModelReport


app = typer.Typer(help="Manage the built-in models.", no_args_is_help=True, rich_markup_mode=None)

_STYLES = {"ok": "green", "warning": "yellow", "error": "bold red"}


@app.command()
def fetch(project: ProjectOption = None, model: ModelOption = None, json: JsonOption = False) -> None:
    """Download the project's built-in models, for offline use."""
    from greenroom.memory.recall.service import fetch_for_recall
    from greenroom.models import checkup
    from greenroom.project.folder import load_project

    async def download() -> list[tuple[str, Path]]:
        loaded = load_project(project)
        async with open_models(loaded, model) as (models, progress):
            return [each async for each in checkup.fetch(models, loaded)] + await fetch_for_recall(loaded, progress)

    fetched = run_async(download())
    lines = [f"{name}: {path}" for name, path in fetched]
    last = (
        "These now work offline." if fetched else "This project uses no built-in model, so there is nothing to fetch."
    )
    report_all(json, ({"model": name, "path": str(path)} for name, path in fetched), "\n".join([*lines, last]))


def doctor(project: ProjectOption = None, model: ModelOption = None, json: JsonOption = False) -> None:
    """Try each model, and say what works and what to change."""
    from greenroom.models.checkup import examine

    async def try_all() -> bool:
        loaded, all_work = open_project(project), True
        async with open_models(loaded, model) as (models, _):
            async for result in examine(models, loaded):
                all_work &= result.works
                if json:
                    print_json({**asdict(result), "works": result.works})
                else:
                    _show(result)
        return all_work

    if not run_async(try_all()):
        raise typer.Exit(1)


def _show(result: "ModelReport") -> None:
    say_styled((result.model, "bold"), (f" ({', '.join(result.uses)})", "dim"))
    for finding in result.findings:
        say_styled((f"  {finding.level:<8} ", _STYLES[finding.level]), finding.message)
