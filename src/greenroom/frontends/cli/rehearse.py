"""`greenroom rehearse`."""

from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from greenroom.errors import InputError, counted
from greenroom.frontends.cli.common import JsonOption, ProjectOption, open_models, run_async
from greenroom.frontends.cli.output import complain, console, harmless, print_json, say, say_styled
from greenroom.types import Answer, Line, Question

if TYPE_CHECKING:
    from greenroom.authoring.rehearse import RehearsalResult
    from greenroom.models.registry import Models
    from greenroom.project.folder import Project

# With more trees than this, a list of their unvisited nodes would bury the failures.
_TREES_IN_DETAIL = 20


def rehearse(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="FILE",
            help="Rehearsals as YAML, JSON or JSON Lines, or their folder. Default: the project's rehearsals/.",
        ),
    ] = None,
    judge: Annotated[
        bool, typer.Option("--judge", help="In turns with 'say', ask the real judge the scripted questions too.")
    ] = False,
    project: ProjectOption = None,
    json: JsonOption = False,
) -> None:
    """Test a tree by playing scripted turns through it."""
    from greenroom.project.folder import EXAMPLE, find_root, load_project

    if not files:
        root = find_root(project)
        if root == EXAMPLE or not (root / "rehearsals").is_dir():
            raise typer.BadParameter("Name a rehearsal, or run this in a project that has a rehearsals folder.")
        files = [root / "rehearsals"]
    outcomes, unreadable = run_async(_play_all(files, load_project(project), judge, json))
    if outcomes and not json:
        _show_summary(outcomes, unreadable)
    if unreadable or any(outcome.failures for outcome in outcomes):
        raise typer.Exit(1)


def _expand_folders(paths: list[Path]) -> list[Path]:
    from greenroom.project.files import list_files

    files: list[Path] = []
    for path in paths:
        inside = list_files(path)[0].values() if path.is_dir() else ()
        # An empty folder stays, to be reported.
        files += inside or [path]
    return files


async def _play_all(
    files: list[Path], project: "Project", always_judge: bool, json: bool
) -> tuple[list["RehearsalResult"], int]:
    from greenroom.authoring.rehearsal_files import read_rehearsals
    from greenroom.authoring.rehearse import play

    outcomes, unreadable = [], 0
    models: Models | None = None

    async def ask(transcript: Sequence[Line], questions: Sequence[Question]) -> list[Answer]:
        """Opens the models on first use, so that fully scripted rehearsals load neither a model nor its libraries."""
        from greenroom.models.protocol import Caller

        nonlocal models
        if models is None:
            models, _ = await cleanup.enter_async_context(open_models(project))
        return await models.ask(transcript, questions, Caller())

    async with AsyncExitStack() as cleanup:
        for file in _expand_folders(files):
            try:
                rehearsals = read_rehearsals(file)
            except InputError as error:
                complain("error", str(error))
                unreadable += 1
                continue
            for rehearsal in rehearsals:
                outcomes.append(await play(rehearsal, project, ask, always_judge))
                _show(outcomes[-1], json)
    return outcomes, unreadable


def _show(outcome: "RehearsalResult", json: bool) -> None:
    from rich.padding import Padding

    from greenroom.authoring.draw import draw_path

    out = console(stderr=json)
    if json:
        print_json(outcome.to_json())
    if outcome.failures or not json:
        verdict = ("FAIL ", "bold red") if outcome.failures else ("ok   ", "green")
        say_styled(verdict, str(outcome.rehearsal.id), stderr=json)
    # Later turns often differ only because an earlier one did, so one walk is enough to look at.
    drawn = next((failure for failure in outcome.failures if failure.path), None)
    for failure in outcome.failures:
        out.print(f"  {harmless(failure.message)}" + (" (- expected, + found)" if failure.details else ""))
        for line in failure.details:
            out.print(f"    {harmless(line)}", style={"-": "red", "+": "green"}.get(line[0]))
        if failure is drawn:
            out.print(Padding.indent(draw_path(failure.path), 4), soft_wrap=False)
    for warning in outcome.warnings:
        complain("warning", warning)


def _show_summary(outcomes: list["RehearsalResult"], unreadable: int) -> None:
    from greenroom.authoring.rehearse import coverage

    trees = coverage(outcomes)
    say("")
    if len(trees) > _TREES_IN_DETAIL:
        visited, total = sum(len(each.visited) for each in trees), sum(len(each.tree.nodes) for each in trees)
        say(f"Coverage of {len(trees)} trees: {_share(visited, total)}")
    else:
        for each in trees:
            say(f"Coverage of {each.tree.name}: {_share(len(each.visited), len(each.tree.nodes))}")
            for node in each.missed():
                say(f"  {node.place.error('never ran.')}")
    failed = sum(bool(outcome.failures) for outcome in outcomes)
    skipped = f", {counted(unreadable, 'file')} could not be read" if unreadable else ""
    say(f"{len(outcomes) - failed} passed, {failed} failed{skipped}", "red" if failed or skipped else "green")


def _share(visited: int, total: int) -> str:
    return f"{visited:,} of {total:,} nodes ({100 * visited // total}%)"
