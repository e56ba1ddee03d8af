"""`greenroom init`, `check` and `draw`."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from greenroom.frontends.cli.common import JsonOption, ProjectOption, note_example, project_flag
from greenroom.frontends.cli.output import complain, console, print_json, say, say_styled

if TYPE_CHECKING:
    from greenroom.authoring.check import Report


_STYLES = {"error": "bold red", "warning": "yellow", "note": "dim"}


def init(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="Where to write it. Default: here.", show_default=False)
    ] = Path(),
) -> None:
    """Write a working project of your own. It starts as a copy of the example."""
    from greenroom.project.folder import SETTINGS_FILE, write_project

    for path in write_project(folder):
        say(f"  {path}")
    option = project_flag(None if folder == Path() else folder)
    say(f"\nPlay it:   greenroom chat{option}\nCheck it:  greenroom check{option}")
    say(f"To use a model of your own, name it in {folder / SETTINGS_FILE}")


def check(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE", help="Files of any kind, or folders. Default: the whole project."),
    ] = None,
    project: ProjectOption = None,
    json: JsonOption = False,
) -> None:
    """Find the mistakes in any file, or in a whole project."""
    from greenroom.authoring.check import check_file, check_folder
    from greenroom.project.folder import find_root

    folder = find_root(project)
    if not files:
        note_example(project)
    failed, note = False, partial(complain, "note")
    for path in files or [folder]:
        for report in check_folder(path, folder, note) if path.is_dir() else [check_file(path, folder)]:
            failed |= report.failed
            if json:
                print_json(report.to_json())
            else:
                _show(report)
    raise typer.Exit(int(failed))


def _show(report: "Report") -> None:
    facts = "".join(
        f", {value}" if name == "name" else f", {name.replace('_', ' ')}: {value}"
        for name, value in report.facts.items()
        if value
    )
    mark = ("FAIL ", "bold red") if report.failed else ("ok   ", "green")
    say_styled(mark, str(report.file), (f" ({report.kind}{facts})", "dim"))
    for problem in report.problems:
        say_styled("     ", (f"{problem.level}: ", _STYLES[problem.level]), problem.message)


def draw(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A scenario, a card that carries one, or a character's id.")
    ],
    mermaid: Annotated[bool, typer.Option("--mermaid", help="Print a Mermaid flowchart.")] = False,
    project: ProjectOption = None,
) -> None:
    """Print a scenario's tree."""
    from greenroom.authoring.draw import draw_mermaid, draw_tree
    from greenroom.authoring.tree_source import file_with_tree, open_tree
    from greenroom.project.folder import load_project

    loaded = load_project(project)
    tree = open_tree(file_with_tree(file, loaded), loaded).tree
    if mermaid:
        sys.stdout.write(draw_mermaid(tree))
    else:
        out = console()
        if not out.is_terminal:
            # A file or a pipe gets each line whole.
            out.width = 10_000
        out.print(draw_tree(tree), soft_wrap=False)
    for mistake in tree.mistakes:
        complain("warning", str(mistake))
