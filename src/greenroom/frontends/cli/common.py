"""What the commands share: options, opening the engine, asking first, and printing."""

import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Annotated, TypeVar

import typer

import greenroom
from greenroom.frontends.cli.output import (
    TerminalProgress,
    complain,
    harmless,
)

ProjectOption = Annotated[
    Path | None,
    typer.Option("--project", metavar="DIR", help="The project. Default: this folder, or else the example project."),
]
ModelOption = Annotated[
    str | None,
    typer.Option("--model", metavar="M", help="PROVIDER:MODEL, a GGUF file, a Hugging Face name, or builtin."),
]
WorldOption = Annotated[str, typer.Option("--world", metavar="NAME", help="Nothing carries over between worlds.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print only JSON, one object a line.")]

_ENTRIES_SEARCHED = 200

T = TypeVar("T")

YesOption = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]

_WORLDS_NAMED = 20


def note_example(project: Path | None) -> None:
    from greenroom.project.folder import EXAMPLE, SETTINGS_FILE, find_root

    if project is None and find_root() == EXAMPLE:
        complain("note", f"There is no {SETTINGS_FILE} here, so this uses the example project.{_advice()}")


def project_flag(project: Path | None) -> str:
    """What a suggested command needs to reach the same project, with a leading space."""
    return f' --project "{project}"' if project else ""


def _advice() -> str:
    from greenroom.project.folder import SETTINGS_FILE, is_project

    for folder in _nearby():
        with suppress(OSError):
            if is_project(folder):
                return f" For your own, add{project_flag(folder)}"
    if Path("characters").is_dir():
        return f" An empty {SETTINGS_FILE} makes this folder a project."
    return " --project DIR names another."


def _nearby() -> Iterator[Path]:
    with suppress(OSError):
        yield from sorted(each for each in islice(Path().iterdir(), _ENTRIES_SEARCHED) if each.is_dir())


def with_engine(project: Path | None, work: Callable[["greenroom.Engine"], Awaitable[T]]) -> T:
    """No background jobs run, so these commands never wake a chat model."""
    import asyncio

    async def run() -> T:
        with TerminalProgress() as progress:
            async with greenroom.open(project, progress=progress, background=False) as engine:
                return await work(engine)

    note_example(project)
    return asyncio.run(run())


def confirm(question: str, yes: bool) -> None:
    """Only a person is asked: a script has said what it wants."""
    if not yes and sys.stdin.isatty():
        typer.confirm(harmless(question), abort=True, err=True)


def in_world(project: Path | None, world: str, work: Callable[["greenroom.Engine"], Awaitable[T]]) -> T:
    """`with_engine`, for work on a world that should exist already."""

    async def warned(engine: "greenroom.Engine") -> T:
        await warn_if_unknown(engine, world)
        return await work(engine)

    return with_engine(project, warned)


async def warn_if_unknown(engine: "greenroom.Engine", world: str) -> None:
    """Worlds come into being on first use, so a mistyped one would otherwise just look empty."""
    names = [each.name for each in await engine.worlds.all()]
    if names and world not in names:
        listed = ", ".join(names[:_WORLDS_NAMED]) + (", ..." if len(names) > _WORLDS_NAMED else "")
        complain("warning", f"Nothing has happened in the world '{world}'. --world names another: {listed}.")
