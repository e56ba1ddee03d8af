"""Renames, copies, deletes and restores an author's files, and keeps right whatever names them."""

import json
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from pathlib import Path, PurePosixPath

from greenroom.authoring import audiences, editing
from greenroom.authoring.card_parts import with_part
from greenroom.authoring.drafts import kind_by_folder
from greenroom.authoring.settings import edited_settings, table_of
from greenroom.authoring.workspace import PACKED, PROSE, Workspace
from greenroom.cast.catalog import character_files, scenario_file
from greenroom.errors import ConflictError, InputError, NotFoundError
from greenroom.project.documents import parse_documents
from greenroom.project.files import decode, fold, locate, stem_of
from greenroom.project.rewriting import rewritten
from greenroom.project.settings import CharacterSettings
from greenroom.replies.actions import declared_actions
from greenroom.types import Json, JsonObject

# Beside a deleted file's versions: the table of its character, and who played it.
_NOTE = "settings.json"


def rename(workspace: Workspace, name: str, stem: str) -> str:
    """Within its folder, so that the paths inside it still hold. A character keeps its id."""
    with workspace.changing():
        workspace, new = _beside(workspace, name, stem, but=name)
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
            audiences.give_up(workspace, settings, name, new)
        for deleted in workspace.deleted():
            for table in (note := _note(workspace, deleted))["characters"].values():
                if scenario_file(workspace.project, table.get("scenario", "")) == old_path:
                    table["scenario"] = new
                    _keep_note(workspace, deleted, note)
        workspace.move(name, new)
        for each, text in texts.items():
            path = workspace.project.root / each
            workspace.replace(path, with_part(path.read_bytes(), path, "file", text))
    return new


def duplicate(workspace: Workspace, name: str, stem: str) -> str:
    """A copy of a secret is as secret, and a copy of a character has its settings."""
    with workspace.changing():
        workspace, new = _beside(workspace, name, stem)
        with edited_settings(workspace) as settings:
            for table in _tables_of(workspace, settings, name).values():
                table_of(settings, "characters", stem_of(new)).update(
                    {key: table[key] for key in table if key != "file"}
                )
            audiences.put_limits(settings, new, audiences.limits_on(settings, name))
        workspace.replace(workspace.path(new), workspace.read(name))
    return new


def delete(workspace: Workspace, name: str) -> None:
    with workspace.changing():
        workspace.read(name)
        if trees := [each for each in named_by(workspace, name) if kind_by_folder(each) == "scenario"]:
            raise ConflictError(f"{trees[0]} includes this tree. Take that step out of it first.")
        with edited_settings(workspace) as settings:
            players, tables = _players(workspace, name), _tables_of(workspace, settings, name)
            for id in players:
                table_of(settings, "characters", id).pop("scenario", None)
            for id in tables:
                del settings["characters"][id]
            audiences.give_up(workspace, settings, name, None)
            _keep_note(workspace, name, {"players": players, "characters": tables})
        workspace.remove(name)


def restore(workspace: Workspace, name: str) -> None:
    """Brings a deleted file back as it last was, with what the settings said of it that still holds."""
    with workspace.changing():
        editing.require_free(workspace, name)
        _require_unambiguous(workspace, name)
        if not (versions := workspace.versions(name)):
            raise NotFoundError(f"History has nothing of {name}.")
        project, note = workspace.project, _note(workspace, name)
        cast, actions = [*map(fold, character_files(project))], declared_actions(project.settings.actions)
        with edited_settings(workspace) as settings:
            for id, table in note["characters"].items():
                if table.get("file") and fold(id) in cast:
                    raise ConflictError(
                        f"It is the character '{id}', and there is another of that id now. Delete that first."
                    )
                if "actions" in table:
                    table["actions"] = [each for each in CharacterSettings(**table).actions if each in actions]
                if not scenario_file(project, table.get("scenario", "")).is_file():
                    table.pop("scenario", None)
                table_of(settings, "characters", id).update(table)
            for id in [id for id in note["players"] if fold(id) in cast]:
                table_of(settings, "characters", id).setdefault("scenario", name)
        audiences.reclaim(workspace, name)
        workspace.replace(workspace.path(name), workspace.read(name, versions[0].id))
        (workspace.history(name) / _NOTE).unlink(missing_ok=True)


def named_by(workspace: Workspace, name: str) -> list[str]:
    """The trees that include this file, and the rehearsals that play it."""
    path = workspace.path(name)
    return [
        each for each in workspace.names() if any(_references(_data_of(workspace, each), workspace.path(each), path))
    ]


def _beside(workspace: Workspace, name: str, stem: str, but: str | None = None) -> tuple[Workspace, str]:
    """A free name in the file's folder, and a workspace that admits it."""
    workspace.read(name)
    if "/" in stem or not stem.strip():
        raise InputError(f"{stem!r:.80} cannot be a file's name.")
    old = PurePosixPath(name)
    new = str(old.parent / f"{stem.strip()}{old.suffix}")
    editing.require_free(workspace := replace(workspace, new_tree=new), new, but)
    if new == name:
        raise ConflictError("That is its name already.")
    _require_unambiguous(workspace, new, name)
    return workspace, new


def _require_unambiguous(workspace: Workspace, name: str, but: str | None = None) -> None:
    """A setting names a tree from the project's folder, or else from scenarios/. The first would hide the second."""
    if (other := workspace.name_of(scenario_file(workspace.project, name))) not in (name, but):
        raise ConflictError(f"In greenroom.toml, {name} already means {other}. Rename one of them.")


def _id_of(workspace: Workspace, name: str) -> str | None:
    return next((id for id, file in character_files(workspace.project).items() if file == workspace.path(name)), None)


def _players(workspace: Workspace, name: str) -> list[str]:
    project, path = workspace.project, workspace.path(name)
    tables = project.settings.characters.items()
    return [id for id, table in tables if table.scenario and scenario_file(project, table.scenario) == path]


def _tables_of(workspace: Workspace, settings: JsonObject, name: str) -> JsonObject:
    """Those of the character that this file holds, by id."""
    own = _id_of(workspace, name)
    return {id: table for id, table in settings.get("characters", {}).items() if own and fold(id) == fold(own)}


def _note(workspace: Workspace, name: str) -> JsonObject:
    file = workspace.history(name) / _NOTE
    return dict(json.loads(file.read_text(encoding="utf-8"))) if file.is_file() else {"players": [], "characters": {}}


def _keep_note(workspace: Workspace, name: str, note: JsonObject) -> None:
    workspace.history(name).mkdir(parents=True, exist_ok=True)
    (workspace.history(name) / _NOTE).write_text(json.dumps(note), encoding="utf-8")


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
