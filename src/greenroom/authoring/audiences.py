"""Keeps the settings' limits on who knows a file with that file, as it is moved, deleted or written again."""

import json
from pathlib import PurePosixPath

from greenroom.authoring.settings import edited_settings, table_of
from greenroom.authoring.workspace import Workspace
from greenroom.errors import ConflictError
from greenroom.project.files import covers, fold, list_files
from greenroom.types import Json, JsonObject

# A table of the folder's settings, a pattern in it, and its value.
Limit = tuple[str, str, Json]

_TABLES = {"lore": ("characters",), "knowledge": ("characters", "conditions")}
# Beside the versions of a file that is gone.
_FORMER = "limits.json"


def limits_on(settings: JsonObject, name: str) -> list[Limit]:
    folder, _, inner = name.partition("/")
    tables = {kind: settings.get(folder, {}).get(kind, {}) for kind in _TABLES.get(folder, ())}
    return [
        (kind, pattern, limit) for kind in tables for pattern, limit in tables[kind].items() if covers(pattern, inner)
    ]


def put_limits(settings: JsonObject, name: str, limits: list[Limit]) -> None:
    folder, _, inner = name.partition("/")
    for kind, pattern, limit in limits:
        table = table_of(settings, folder, kind)
        # Each under a spelling of its own, since all of them must hold.
        spellings = (
            [pattern] if covers(pattern, inner) else [f"{'./' * count}{inner}" for count in range(len(table) + 1)]
        )
        table[next((each for each in spellings if table.get(each, limit) == limit), spellings[0])] = limit


def give_up(workspace: Workspace, settings: JsonObject, name: str, new: str | None) -> None:
    """The file is to be deleted, or to be named `new`. A limit that then matched nothing would hold for every file."""
    folder, _, inner = name.partition("/")
    left = {*list_files(workspace.project.root / folder)[0], (new or "").partition("/")[2]} - {inner, ""}
    limits, path = limits_on(settings, name), PurePosixPath(fold(inner))
    for kind, pattern, _ in limits:
        if any(covers(pattern, other) for other in left):
            continue
        if PurePosixPath(fold(pattern).replace("\\", "/")).name not in (path.name, path.stem):
            raise ConflictError(
                f"This is the last file that '{pattern}' under [{folder}.{kind}] limits. "
                "Take that line out of greenroom.toml first, or put another file under it."
            )
        del settings[folder][kind][pattern]
    if new:
        put_limits(settings, new, limits)
    workspace.history(name).mkdir(parents=True, exist_ok=True)
    (workspace.history(name) / _FORMER).write_text(json.dumps(limits), encoding="utf-8")


def reclaim(workspace: Workspace, name: str) -> None:
    """A file is to have this name again, and may well hold the same secret."""
    if (file := workspace.history(name) / _FORMER).is_file():
        with edited_settings(workspace) as settings:
            put_limits(settings, name, json.loads(file.read_text(encoding="utf-8")))
