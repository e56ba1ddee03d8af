"""Says when the example project stands in, which otherwise hides that a command was run in the wrong folder."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from greenroom.frontends.cli.output import complain

_ENTRIES_SEARCHED = 200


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
