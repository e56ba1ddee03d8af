"""`greenroom init`."""

from pathlib import Path
from typing import Annotated

import typer

from greenroom.frontends.cli.output import console


def init(folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to write it.")] = Path()) -> None:
    """Write a working project of your own, starting from the example."""
    from greenroom.project.scaffold import write_project

    out = console()
    for path in write_project(folder):
        out.print(f"  {path}")
    option = "" if folder == Path() else f' --project "{folder}"'
    out.print(f"\nPlay it:   greenroom chat{option}\nCheck it:  greenroom check{option}")
