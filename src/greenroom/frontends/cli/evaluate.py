"""`greenroom eval`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from greenroom.frontends.cli.acting import acting
from greenroom.frontends.cli.common import JsonOption, ModelOption, ProjectOption, complain, print_json, say, shortened
from greenroom.types import JsonObject

if TYPE_CHECKING:
    from greenroom.authoring.evaluate import CaseResult, Label, Measured

app = typer.Typer(help="Measure a model on labelled cases.", no_args_is_help=True, rich_markup_mode=None)
app.command()(acting)

CasesArgument = Annotated[
    Path | None, typer.Argument(metavar="FILE", help="Cases in JSON Lines, JSON or YAML. Default: Greenroom's own.")
]
_SHOWN_CHARACTERS = 100


@app.command()
def judge(
    file: CasesArgument = None, project: ProjectOption = None, model: ModelOption = None, json: JsonOption = False
) -> None:
    """Score the judge's answers to yes/no questions about a chat."""
    import asyncio

    asyncio.run(_measure("judge", file, project, model, json))


@app.command()
def sentiment(
    file: CasesArgument = None, project: ProjectOption = None, model: ModelOption = None, json: JsonOption = False
) -> None:
    """Score the ratings of messages as positive, negative or neutral."""
    import asyncio

    asyncio.run(_measure("sentiment", file, project, model, json))


async def _measure(role: "Measured", file: Path | None, folder: Path | None, model: str | None, json: bool) -> None:
    from contextlib import aclosing

    from greenroom.authoring.evaluate import evaluate, read_cases, summarize
    from greenroom.frontends.cli.common import TerminalProgress
    from greenroom.models.registry import Models
    from greenroom.project.folder import load_project

    cases = read_cases(role, file)
    # A project finds files from its own folder, and a flag from the current one.
    named = str(Path(model).absolute()) if model and Path(model).is_file() else model  # noqa: ASYNC240
    project = load_project(folder, {"models": {role: named}} if named else None)
    results: list[CaseResult] = []
    with TerminalProgress() as progress:
        async with aclosing(Models(project, progress=progress)) as models:
            name = models.choices.chain(role, None)[0].name
            async for result in evaluate(models, role, cases):
                results.append(result)
                if json:
                    print_json(result.to_json())
                else:
                    progress.update(f"Asking {name}", len(results), len(cases))
    for warning in dict.fromkeys(warning for result in results for warning in result.warnings):
        complain("warning", warning)
    summary = {"model": name, **summarize(results)}
    if json:
        print_json(summary)
    else:
        say("\n".join([*_details(results), *_totals(summary)]))


def _details(results: "list[CaseResult]") -> list[str]:
    lines = []
    for heading, correct in (("Missed", False), ("Not labelled", None)):
        if chosen := [result for result in results if result.correct is correct]:
            lines += [f"{heading}:", *map(_describe, chosen), ""]
    return lines


def _describe(result: "CaseResult") -> str:
    text = shortened(result.case.text, _SHOWN_CHARACTERS)
    expected = "" if result.case.expected is None else f"expected {_word(result.case.expected)}, "
    sure = f" ({result.confidence:.0%} sure)" if result.confidence is not None else ""
    note = f": {result.note}" if result.note else ""
    return f"  {result.case.id}  {text}\n      {expected}got {_word(result.got)}{sure}{note}"


def _word(label: "Label | None") -> str:
    return label if isinstance(label, str) else {True: "yes", False: "no", None: "no answer"}[label]


def _totals(summary: JsonObject) -> list[str]:
    width = max(map(len, summary["kinds"]), default=0)
    kinds = [
        f"  {kind:<{width}}  {score['accuracy']:>4.0%}  {score['right']} of {score['cases']}"
        for kind, score in summary["kinds"].items()
    ]
    total = f"{summary['right']} of {summary['cases']} right ({summary['accuracy']:.1%})" if summary["cases"] else ""
    others = [f"{summary[key]} {key}" for key in ("unanswered", "unlabelled") if summary[key]]
    last = f"{summary['model']}: {', '.join(filter(None, [total, *others]))}."
    return ["By kind:", *kinds, "", last] if kinds else [last]
