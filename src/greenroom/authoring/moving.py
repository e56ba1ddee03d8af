"""Renames, copies, deletes and restores an author's files, and keeps right whatever names them."""

import json
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from pathlib import Path, PurePosixPath

from greenroom.authoring import editing
from greenroom.authoring.card_parts import with_part
from greenroom.authoring.drafts import kind_by_folder
from greenroom.authoring.settings import Table, edited_settings, table_of
from greenroom.authoring.workspace import PACKED, PROSE, Workspace
from greenroom.cast.catalog import character_files, scenario_file
from greenroom.errors import ConflictError, InputError, NotFoundError
from greenroom.project.documents import parse_documents
from greenroom.project.files import covers, decode, fold, list_files, locate, stem_of
from greenroom.project.rewriting import rewritten
from greenroom.types import Json, JsonObject

# The tables of the settings that limit who knows a file, by its folder.
_LIMITS = {"lore": ("characters",), "knowledge": ("characters", "conditions")}
# Beside a deleted file's versions: what the settings said of it.
_NOTE = "settings.json"


def rename(workspace: Workspace, name: str, stem: str) -> str:
    """Within its folder, so that the paths inside it still hold. A character keeps its id."""
    with workspace.changing():
        new = _beside(workspace, name, stem, but=name)
        old_path = workspace.path(name)
        texts = {each: text for each in workspace.names() if (text := _redirected(workspace, each, old_path, new))}
        with edited_settings(workspace) as settings:
            for id in _players(workspace, name):
                table_of(settings, "characters", id)["scenario"] = new
            if own := _id_of(workspace, name):
                table = table_of(settings, "characters", own)
                table["file"] = PurePosixPath(new).name
                if stem_of(new) == own:
                    del table["file"]
            _put_limits(settings, new, _take_limits(workspace, settings, name, leaving=True))
        workspace.move(name, new)
        for each, text in texts.items():
            path = workspace.project.root / each
            workspace.replace(path, with_part(path.read_bytes(), path, "file", text))
    return new


def duplicate(workspace: Workspace, name: str, stem: str) -> str:
    """A copy of a secret is as secret, and a copy of a character has its settings."""
    with workspace.changing():
        new = _beside(workspace, name, stem)
        with edited_settings(workspace) as settings:
            if (id := _id_of(workspace, name)) and fold(id) in map(fold, settings.get("characters", ())):
                own = table_of(settings, "characters", id)
                table_of(settings, "characters", stem_of(new)).update(
                    {key: _plain(own[key]) for key in own.keys() - {"file"}}
                )
            _put_limits(settings, new, _take_limits(workspace, settings, name, leaving=False))
        workspace.replace(workspace.path(new), workspace.read(name))
    return new


def delete(workspace: Workspace, name: str) -> None:
    with workspace.changing():
        workspace.read(name)
        if trees := [each for each in named_by(workspace, name) if kind_by_folder(each) == "scenario"]:
            raise ConflictError(f"{trees[0]} includes this tree. Take that step out of it first.")
        with edited_settings(workspace) as settings:
            note: JsonObject = {"players": _players(workspace, name)}
            for id in note["players"]:
                table_of(settings, "characters", id).pop("scenario", None)
            own = _id_of(workspace, name) or ""
            tables = settings.get("characters", {})
            note["characters"] = {id: _plain(tables.pop(id)) for id in [*tables] if own and fold(id) == fold(own)}
            note["limits"] = _take_limits(workspace, settings, name, leaving=True)
        workspace.remove(name)
        (workspace.history(name) / _NOTE).write_text(json.dumps(note), encoding="utf-8")


def restore(workspace: Workspace, name: str) -> None:
    """Brings a deleted file back as it last was, with what the settings said of it."""
    with workspace.changing():
        editing.require_free(workspace, name)
        if not (versions := workspace.versions(name)):
            raise NotFoundError(f"History has nothing of {name}.")
        file = workspace.history(name) / _NOTE
        if file.is_file():
            note = json.loads(file.read_text(encoding="utf-8"))
            with edited_settings(workspace) as settings:
                for id, table in note["characters"].items():
                    table_of(settings, "characters", id).update(table)
                for id in note["players"]:
                    table_of(settings, "characters", id).setdefault("scenario", name)
                _put_limits(settings, name, note["limits"])
        workspace.replace(workspace.path(name), workspace.read(name, versions[0].id))
        file.unlink(missing_ok=True)


def named_by(workspace: Workspace, name: str) -> list[str]:
    """The trees that include this file, and the rehearsals that play it."""
    path = workspace.path(name)
    return [
        each for each in workspace.names() if any(_references(_data_of(workspace, each), workspace.path(each), path))
    ]


def _beside(workspace: Workspace, name: str, stem: str, but: str | None = None) -> str:
    workspace.read(name)
    if "/" in stem or not stem.strip():
        raise InputError(f"{stem!r:.80} cannot be a file's name.")
    old = PurePosixPath(name)
    editing.require_free(workspace, new := str(old.parent / f"{stem.strip()}{old.suffix}"), but)
    if new == name:
        raise ConflictError("That is its name already.")
    return new


def _id_of(workspace: Workspace, name: str) -> str | None:
    return next((id for id, file in character_files(workspace.project).items() if file == workspace.path(name)), None)


def _players(workspace: Workspace, name: str) -> list[str]:
    project, path = workspace.project, workspace.path(name)
    tables = project.settings.characters.items()
    return [id for id, table in tables if table.scenario and scenario_file(project, table.scenario) == path]


def _take_limits(workspace: Workspace, settings: Table, name: str, leaving: bool) -> list[tuple[str, str, Json]]:
    """Each limit on the file. If that is `leaving`, those on it alone go: they would then hold for every file."""
    folder, _, inner = name.partition("/")
    others, found = list_files(workspace.project.root / folder)[0].keys() - {inner}, []
    for kind in _LIMITS.get(folder, ()):
        table = settings.get(folder, {}).get(kind, {})
        for pattern in [pattern for pattern in table if covers(pattern, inner)]:
            is_own = leaving and not any(covers(pattern, other) for other in others)
            found.append((kind, pattern, _plain(table.pop(pattern) if is_own else table[pattern])))
    return found


def _put_limits(settings: Table, name: str, limits: list[tuple[str, str, Json]]) -> None:
    folder, _, inner = name.partition("/")
    for kind, pattern, limit in limits:
        table = table_of(settings, folder, kind)
        # Each under a spelling of its own, since all of them must hold.
        spellings = (
            [pattern] if covers(pattern, inner) else [f"{'./' * count}{inner}" for count in range(len(table) + 1)]
        )
        table[next((each for each in spellings if table.get(each, limit) == limit), spellings[0])] = limit


def _plain(item: Json) -> Json:
    return item.unwrap() if hasattr(item, "unwrap") else item


def _data_of(workspace: Workspace, name: str) -> list[Json]:
    """Nothing for a file that cannot name another, or cannot be read."""
    if kind_by_folder(name) in ("scenario", "rehearsal") and not name.lower().endswith((*PROSE, *PACKED)):
        with suppress(InputError):
            return [each.value for each in parse_documents(decode(workspace.read(name)), name)]
    return []


def _references(value: Json, file: Path, wanted: Path) -> Iterator[tuple[JsonObject, str]]:
    """Each table within the file's data that has the path of `wanted`, and the key."""
    if isinstance(value, dict):
        key = "data" if value.get("type") == "subtree" else "scenario" if "turns" in value else ""
        if isinstance(value.get(key), str) and locate(file.parent, value[key]).resolve() == wanted:
            yield value, key
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _references(each, file, wanted)


def _redirected(workspace: Workspace, name: str, old: Path, new: str) -> str | None:
    """The file's text, with the new name wherever it had the old. None if it had none."""
    values, path = deepcopy(_data_of(workspace, name)), workspace.path(name)
    found = [*_references(values, path, old)]
    for table, key in found:
        table[key] = str(PurePosixPath(table[key].replace("\\", "/")).with_name(PurePosixPath(new).name))
    if not found or path == old:
        return None
    text = decode(workspace.read(name))
    for document, value in zip(parse_documents(text, name), values, strict=True):
        text = text.replace(document.text, rewritten(document.text, name, value))
    return text
