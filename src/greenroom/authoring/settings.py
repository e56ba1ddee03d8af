"""Changes `greenroom.toml` and `.env` for an author, and leaves their layout and comments."""

import os
import tomllib
from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass, replace

import dotenv
import tomlkit
from pydantic import ValidationError
from tomlkit.exceptions import TOMLKitError

from greenroom.authoring.card_parts import with_part
from greenroom.authoring.workspace import Workspace
from greenroom.cast.catalog import Catalog, settings_of
from greenroom.errors import GreenroomError, InputError
from greenroom.models.choice import ModelChoices
from greenroom.project.files import decode, fold, locate, read_bytes
from greenroom.project.folder import KEYS_FILE, SETTINGS_FILE, Project
from greenroom.project.settings import Settings
from greenroom.project.settings.loading import explain, read_settings
from greenroom.types import Json, JsonObject


@contextmanager
def edited_settings(workspace: Workspace) -> Iterator[JsonObject]:
    """Gives the file's data, and saves what the block changes in it, unless that would break the project."""
    project, file = workspace.project, workspace.project.settings_file
    with workspace.changing():
        if file.is_symlink():
            raise InputError("links are not followed. Change that file yourself.", SETTINGS_FILE)
        data = read_bytes(file)
        before = read_settings(file, {})
        try:
            yield (after := deepcopy(before))
        except (AttributeError, TypeError) as error:
            raise InputError(f"mend this file first: {error}", SETTINGS_FILE) from None
        if after != before:
            # What is refused already, such as an action that a program brings, is not this change's doing.
            if (refusal := _refusal(project, after)) and not _refusal(project, before):
                raise InputError(refusal)
            workspace.replace(file, with_part(data, file, "file", _rewritten(decode(data), after)))


def _refusal(project: Project, data: JsonObject) -> str | None:
    try:
        changed = replace(project, settings=Settings.model_validate(data))
        Catalog(changed)
        ModelChoices(changed, None)
    except ValidationError as error:
        return explain(error)[1]
    except InputError as error:
        return error.cause
    return None


def _rewritten(text: str, data: JsonObject) -> str:
    """It is read back, since tomlkit misplaces a new table among dotted keys. An inline one fits there."""
    for inline in (False, True):
        with suppress(TOMLKitError, ValueError):
            _update(document := tomlkit.parse(text), data, inline)
            if _filled(tomllib.loads(changed := tomlkit.dumps(document))) == _filled(data):
                return changed
    raise InputError(
        "this change does not fit the way that the file is laid out. Make it there yourself.", SETTINGS_FILE
    )


def _filled(data: JsonObject) -> JsonObject:
    """A table that only held others has no heading left once they are gone."""
    return {name: table for name, table in data.items() if table != {}}


def _update(table: MutableMapping[str, Json], new: JsonObject, inline: bool) -> None:
    """Only what differs, since a value that is set anew loses its layout."""
    for key in table.keys() - new.keys():
        del table[key]
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(table.get(key), Mapping):
            _update(table[key], value, inline)
        elif key not in table or repr(tomlkit.item(table[key]).unwrap()) != repr(value):
            table[key] = _inline(value) if inline else value


def _inline(value: Json) -> Json:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({key: _inline(each) for key, each in value.items()})
    return table


def table_of(settings: JsonObject, kind: str, name: str) -> JsonObject:
    """`[kind.name]` in any letter case. It is made if it is not there."""
    tables = settings.setdefault(kind, {})
    found: JsonObject = tables.setdefault(next((each for each in tables if fold(each) == fold(name)), name), {})
    return found


def assign_scenario(workspace: Workspace, character: str, name: str | None) -> None:
    if name is not None:
        workspace.read(name)
    with edited_settings(workspace) as settings:
        table = table_of(settings, "characters", character)
        if name is None:
            table.pop("scenario", None)
        else:
            table["scenario"] = name


def set_model(settings: JsonObject, role: str, name: str) -> None:
    models = settings.setdefault("models", {})
    if isinstance(table := models.get(role), dict):
        table["model"] = name
        # These describe the model that it had.
        table.pop("context", None)
        table.pop("vision", None)
    else:
        models[role] = name


def set_key(workspace: Workspace, variable: str, key: str) -> None:
    """History keeps no copy of this file."""
    file = locate(workspace.project.root, KEYS_FILE)
    with workspace.changing():
        text = decode(read_bytes(file)) if file.exists() else ""
        with open(file, "w", encoding="utf-8", opener=lambda path, flags: os.open(path, flags, 0o600)) as out:
            out.write(text)
        dotenv.set_key(file, variable, key)


@dataclass(frozen=True)
class Declared:
    """An action or a group. `table` is as it is written, and None where there is none, as for a ready-made action."""

    name: str
    table: JsonObject | None
    characters: list[str]
    description: str = ""


def declared(workspace: Workspace, catalog: Catalog, kind: str) -> list[Declared]:
    """`kind` is "actions" or "groups", which is also what a character's list of them is called."""
    tables = read_settings(workspace.project.settings_file, {}).get(kind, {})
    lists = _lists(workspace, catalog, kind)
    others = catalog.actions if kind == "actions" else (name for names in lists.values() for name in names)
    names = {fold(name): name for name in (*others, *tables)}.values()
    return [
        Declared(
            name,
            tables.get(name),
            [id for id, its in lists.items() if fold(name) in map(fold, its)],
            catalog.actions[name].description if kind == "actions" and name in catalog.actions else "",
        )
        for name in names
    ]


def declare(
    workspace: Workspace, catalog: Catalog, kind: str, name: str, table: JsonObject | None, characters: Sequence[str]
) -> None:
    """With no `table`, the one that it has is removed."""
    lists = _lists(workspace, catalog, kind)
    with edited_settings(workspace) as settings:
        if table is None:
            settings.get(kind, {}).pop(name, None)
        else:
            settings.setdefault(kind, {})[name] = table
        for id, its in lists.items():
            if (fold(name) in map(fold, its)) != (id in characters):
                others = [each for each in its if fold(each) != fold(name)]
                table_of(settings, "characters", id)[kind] = [*others, name] if id in characters else others


def _lists(workspace: Workspace, catalog: Catalog, kind: str) -> dict[str, Sequence[str]]:
    """A card may name actions too, and a list in the settings replaces those."""
    lists = {}
    for id in catalog.files():
        try:
            lists[id] = getattr(catalog.get(id).settings, kind)
        except GreenroomError:
            lists[id] = getattr(settings_of(workspace.project, id, None), kind)
    return lists
