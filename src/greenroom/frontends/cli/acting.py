"""`greenroom eval acting`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from greenroom.errors import InputError
from greenroom.frontends.cli.common import JsonOption, ModelOption, ProjectOption, complain, print_json, say
from greenroom.types import JsonObject

if TYPE_CHECKING:
    from greenroom.acting.scenes import SceneFile
    from greenroom.acting.scoring import SceneResult

# These of Greenroom's own scenes test what their own character's card says.
_ABOUT_THE_CARD = ("voice", "cards")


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
    import asyncio

    from greenroom.acting.scenes import SHIPPED, read_scenes

    found = read_scenes(file or SHIPPED)
    if character and not file:
        found.scenes[:] = [scene for scene in found.scenes if scene.kind not in _ABOUT_THE_CARD]
    for name in only or ():
        if all(name not in (scene.id, scene.kind) for scene in found.scenes):
            kinds = ", ".join(dict.fromkeys(scene.kind for scene in found.scenes if scene.kind)) or "none"
            raise InputError(f"no scene has the id or the kind '{name}'. The kinds are: {kinds}.", "--only")
    found.scenes[:] = [scene for scene in found.scenes if not only or {scene.id, scene.kind} & set(only)]
    asyncio.run(_measure(found, project, model, character, baseline, json))


async def _measure(
    scenes: "SceneFile", project: Path | None, model: str | None, character: str | None, baseline: bool, json: bool
) -> None:
    from greenroom.acting.playing import open_player
    from greenroom.acting.scoring import summarize
    from greenroom.frontends.cli.common import TerminalProgress

    results: list[SceneResult] = []
    with TerminalProgress() as progress:
        async with open_player(project, model, character, progress) as player:
            name = player.model
            async for result in player.play_all(scenes, baseline):
                results.append(result)
                if json:
                    print_json(result.to_json())
                else:
                    progress.update(f"Playing on {name}", len(results), len(scenes.scenes))
    for warning in dict.fromkeys(warning for result in results for warning in result.warnings):
        complain("warning", warning)
    summary = {"model": name, **summarize(results)}
    if json:
        print_json(summary)
    else:
        missed = [_describe(result) for result in results if result.faults]
        say("\n".join([*(["Missed:", *missed, ""] if missed else []), *_totals(summary)]))


def _describe(result: "SceneResult") -> str:
    lines = [f"> {result.scene.say}", result.performance.reply, f"It {'; '.join(result.faults)}."]
    return "\n".join([f"  {result.scene.id}", *(f"      {' '.join(line.split())}" for line in lines)])


def _totals(summary: JsonObject) -> list[str]:
    width = max(map(len, summary["kinds"]), default=0)
    kinds = [
        f"  {kind:<{width}}  {score['accuracy']:>4.0%}  {score['right']} of {score['cases']}{_beside(score)}"
        for kind, score in summary["kinds"].items()
    ]
    opening = summary["commonest_opening"]
    rut = [f"{opening['replies']} replies begin with '{opening['words']}'."] if opening["replies"] > 1 else []
    total = f"{summary['model']}: {summary['right']} of {summary['cases']} right ({summary['accuracy']:.1%})."
    return [*(["By kind:", *kinds, ""] if kinds else []), *rut, total + _beside(summary)]


def _beside(score: JsonObject) -> str:
    if not (plain := score.get("baseline")):
        return ""
    return f"  Of {plain['cases']} directed, {plain['greenroom']}; with a plain note, {plain['right']}."
