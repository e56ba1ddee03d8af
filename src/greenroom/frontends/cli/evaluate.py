"""`greenroom eval`."""

from collections.abc import AsyncIterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from greenroom.errors import InputError
from greenroom.frontends.cli.common import JsonOption, ModelOption, ProjectOption, open_models, run_async
from greenroom.frontends.cli.output import TerminalProgress, complain, print_json, report, shortened
from greenroom.types import JsonObject

if TYPE_CHECKING:
    from greenroom.acting.scoring import SceneResult
    from greenroom.authoring.evaluate import CaseResult, Label, Measured
    from greenroom.authoring.scenes import SceneFile


Result = TypeVar("Result", "SceneResult", "CaseResult")

app = typer.Typer(help="Measure a model on labelled cases.", no_args_is_help=True, rich_markup_mode=None)

CasesArgument = Annotated[
    Path | None, typer.Argument(metavar="FILE", help="Cases in JSON Lines, JSON or YAML. Default: Greenroom's own.")
]

# Shipped scenes of these kinds test their own character's card, so --character leaves them out.
_ABOUT_THE_CARD = ("voice", "cards")
_SHOWN_CHARACTERS = 100


@app.command()
def acting(
    file: Annotated[
        Path | None,
        typer.Argument(metavar="FILE", help="Scenes in YAML, JSON or JSON Lines. Default: Greenroom's own."),
    ] = None,
    character: Annotated[
        str | None, typer.Option(metavar="CHARACTER or CARD", help="Who plays every scene, in place of its own.")
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="KIND or ID", help="Play only these scenes. It may be repeated.")
    ] = None,
    baseline: Annotated[
        bool, typer.Option(help="Also play the directed scenes with a plain note, as the Behavior Tree extension does.")
    ] = True,
    project: ProjectOption = None,
    model: ModelOption = None,
    json: JsonOption = False,
) -> None:
    """Score how well the model plays its part: direction, memory, deeds and more."""
    from greenroom.authoring.scenes import SHIPPED, read_scenes

    found = read_scenes(*([file] if file else SHIPPED))
    if character and not file:
        found.scenes[:] = [scene for scene in found.scenes if scene.kind not in _ABOUT_THE_CARD]
    for name in only or ():
        if all(name not in (scene.id, scene.kind) for scene in found.scenes):
            kinds = ", ".join(dict.fromkeys(scene.kind for scene in found.scenes if scene.kind)) or "none"
            raise InputError(f"no scene has the id or the kind '{name}'. The kinds are: {kinds}.", "--only")
    found.scenes[:] = [scene for scene in found.scenes if not only or {scene.id, scene.kind} & set(only)]
    run_async(_measure_acting(found, project, model, character, baseline, json))


async def _measure_acting(
    scenes: "SceneFile", project: Path | None, model: str | None, character: str | None, baseline: bool, json: bool
) -> None:
    from greenroom.acting.playing import open_runner
    from greenroom.acting.scoring import summarize

    with TerminalProgress() as progress:
        async with open_runner(project, model, character, progress) as runner:
            name, playing = runner.model, runner.play_all(scenes, baseline)
            results = await _collect(playing, len(scenes.scenes), f"Playing on {name}", progress, json)
    _warn_once_each(results)
    summary = {"model": name, **summarize(results)}
    missed = [_describe_scene(result) for result in results if result.faults]
    report(json, summary, "\n".join([*_section("Missed", missed), *_by_kind(summary), *_acting_totals(summary)]))


def _describe_scene(result: "SceneResult") -> str:
    lines = [f"> {result.scene.say}", result.done.reply, f"It {'; '.join(result.faults)}."]
    return "\n".join([f"  {result.scene.id}", *(f"      {' '.join(line.split())}" for line in lines)])


def _acting_totals(summary: JsonObject) -> list[str]:
    opening = summary["commonest_opening"]
    repeats = [f"{opening['replies']} replies begin with '{opening['words']}'."] if opening["replies"] > 1 else []
    total = f"{summary['model']}: {summary['right']} of {summary['cases']} right ({summary['accuracy']:.1%})."
    return [*repeats, total + _baseline_score(summary)]


def _baseline_score(score: JsonObject) -> str:
    if not (plain := score.get("baseline")):
        return ""
    return f"  Of {plain['cases']} directed, {plain['greenroom']}; with a plain note, {plain['right']}."


@app.command()
def judge(
    file: CasesArgument = None, project: ProjectOption = None, model: ModelOption = None, json: JsonOption = False
) -> None:
    """Score the judge's answers to yes/no questions about a chat."""
    run_async(_measure("judge", file, project, model, json))


@app.command()
def sentiment(
    file: CasesArgument = None, project: ProjectOption = None, model: ModelOption = None, json: JsonOption = False
) -> None:
    """Score the ratings of messages as positive, negative or neutral."""
    run_async(_measure("sentiment", file, project, model, json))


async def _measure(role: "Measured", file: Path | None, folder: Path | None, model: str | None, json: bool) -> None:
    from greenroom.authoring.evaluate import evaluate, read_cases, summarize
    from greenroom.project.folder import load_project

    cases = read_cases(role, file)
    # A project finds files from its own folder, and a flag from the current one.
    named = str(Path(model).absolute()) if model and Path(model).is_file() else model  # noqa: ASYNC240
    project = load_project(folder, {"models": {role: named}} if named else None)
    async with open_models(project) as (models, progress):
        name = models.choices.chain(role, None)[0].name
        results = await _collect(evaluate(models, role, cases), len(cases), f"Asking {name}", progress, json)
    _warn_once_each(results)
    summary = {"model": name, **summarize(results)}
    missed = _section("Missed", [_describe(result) for result in results if result.correct is False])
    unlabelled = _section("Not labelled", [_describe(result) for result in results if result.correct is None])
    report(json, summary, "\n".join([*missed, *unlabelled, *_by_kind(summary), _total(summary)]))


def _describe(result: "CaseResult") -> str:
    text = shortened(result.case.text, _SHOWN_CHARACTERS)
    expected = "" if result.case.expected is None else f"expected {_word(result.case.expected)}, "
    sure = f" ({result.confidence:.0%} sure)" if result.confidence is not None else ""
    note = f": {result.note}" if result.note else ""
    return f"  {result.case.id}  {text}\n      {expected}got {_word(result.got)}{sure}{note}"


def _word(label: "Label | None") -> str:
    return label if isinstance(label, str) else {True: "yes", False: "no", None: "no answer"}[label]


def _total(summary: JsonObject) -> str:
    total = f"{summary['right']} of {summary['cases']} right ({summary['accuracy']:.1%})" if summary["cases"] else ""
    others = [f"{summary[key]} {key}" for key in ("unanswered", "unlabelled") if summary[key]]
    return f"{summary['model']}: {', '.join(filter(None, [total, *others]))}."


async def _collect(
    coming: AsyncIterator[Result], total: int, task: str, progress: TerminalProgress, json: bool
) -> list[Result]:
    """Prints each result as it comes, or else moves a progress bar."""
    results = []
    async for result in coming:
        results.append(result)
        if json:
            print_json(result.to_json())
        else:
            progress.update(task, len(results), total)
    return results


def _warn_once_each(results: list[Result]) -> None:
    for warning in dict.fromkeys(warning for result in results for warning in result.warnings):
        complain("warning", warning)


def _by_kind(summary: JsonObject) -> list[str]:
    width = max(map(len, summary["kinds"]), default=0)
    rows = [
        f"  {kind:<{width}}  {score['accuracy']:>4.0%}  {score['right']} of {score['cases']}{_baseline_score(score)}"
        for kind, score in summary["kinds"].items()
    ]
    return _section("By kind", rows)


def _section(heading: str, lines: list[str]) -> list[str]:
    return [f"{heading}:", *lines, ""] if lines else []
