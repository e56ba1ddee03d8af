"""Changes `greenroom.toml` and `.env` for an author, and leaves their layout and comments."""

import os
import tomllib
from collections.abc import Iterator, MutableMapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import dotenv
import tomlkit
from pydantic import ValidationError
from tomlkit.exceptions import TOMLKitError

from greenroom.authoring.card_parts import with_part
from greenroom.authoring.workspace import Workspace
from greenroom.cast.catalog import Catalog, settings_of
from greenroom.errors import GreenroomError, InputError
from greenroom.project.files import decode, fold, locate, read_bytes
from greenroom.project.folder import KEYS_FILE, SETTINGS_FILE
from greenroom.project.settings import Settings
from greenroom.project.settings.loading import explain, read_settings
from greenroom.replies.actions import declared_actions
from greenroom.types import Json, JsonObject

Table = MutableMapping[str, Json]


@contextmanager
def edited_settings(workspace: Workspace) -> Iterator[Table]:
    """Saves what the block changes, unless that would break the settings."""
    file = workspace.project.settings_file
    with workspace.changing():
        if file.is_symlink():
            raise InputError("links are not followed. Change that file yourself.", SETTINGS_FILE)
        data = read_bytes(file)
        try:
            yield (settings := tomlkit.parse(decode(data)))
        except (TOMLKitError, AttributeError, TypeError) as error:
            raise InputError(f"mend this file first: {error}", SETTINGS_FILE) from None
        if (text := tomlkit.dumps(settings)) != decode(data):
            try:
                declared_actions(Settings.model_validate(tomllib.loads(text)).actions)
            except ValidationError as error:
                raise InputError(explain(error)[1]) from None
            workspace.replace(file, with_part(data, file, "file", text))


def table_of(settings: Table, kind: str, name: str) -> Table:
    """`[kind.name]` in any letter case. It is made if it is not there."""
    tables = settings.setdefault(kind, tomlkit.table(is_super_table=True))
    found: Table = tables.setdefault(next((each for each in tables if fold(each) == fold(name)), name), {})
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


def set_model(settings: Table, role: str, name: str) -> None:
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
            _update(table_of(settings, kind, name), table)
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


def _update(table: Table, new: JsonObject) -> None:
    """Only what differs, since a value that is set anew loses its layout."""
    for key in table.keys() - new.keys():
        del table[key]
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(table.get(key), dict):
            _update(table[key], value)
        elif key not in table or repr(tomlkit.item(table[key]).unwrap()) != repr(value):
            table[key] = value
