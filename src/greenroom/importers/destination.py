"""The project's folder, as an import writes to it: only inside it, and never over what is there."""

import shutil
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import tomlkit
from pydantic import ValidationError
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Array, InlineTable

from greenroom.errors import InputError
from greenroom.project.documents import dig
from greenroom.project.files import decode, fold, list_files, locate, read_bytes
from greenroom.project.folder import SETTINGS_FILE
from greenroom.project.settings import Settings
from greenroom.project.settings.loading import explain, merge
from greenroom.types import Json

_ITEMS_ON_A_LINE = 5


class Destination:
    """A dry run keeps its changes in memory, so that later files meet what earlier ones would have left."""

    def __init__(self, root: Path, dry_run: bool) -> None:
        self._root = root.resolve()
        self._dry_run = dry_run
        self._settings_file = locate(self._root, SETTINGS_FILE).name
        self._planned: dict[str, bytes] = {}

    def files(self, folder: str) -> list[str]:
        on_disk = [f"{folder}/{name}" for name in list_files(self._root / folder)[0]]
        return on_disk + [name for name in self._planned if name.startswith(f"{folder}/")]

    def read(self, name: str) -> bytes:
        return self._planned[name] if name in self._planned else read_bytes(self._root / name)

    def find(self, name: str) -> str | None:
        """The file of this name in any letter case, since some file systems know no difference."""
        return next((each for each in self.files(name.partition("/")[0]) if fold(each) == fold(name)), None)

    def holding(self, folder: str, data: bytes) -> str | None:
        """The file in the folder that has this content, under whatever name."""
        for name in self.files(folder):
            size = len(self._planned[name]) if name in self._planned else (self._root / name).stat().st_size
            if size == len(data) and self.read(name) == data:
                return name
        return None

    def add(self, name: str, data: bytes) -> None:
        self._write(name, data, replace=False)

    def setting(self, *keys: str) -> Json:
        """What `greenroom.toml` itself says, or None."""
        return dig(tomllib.loads(decode(self.read(self._settings_file))), *keys)

    def set(self, settings: Mapping[tuple[str, ...], Json]) -> None:
        """Adds all of these settings or none, and leaves every other line and comment as it is."""
        data, wanted = self.read(self._settings_file), self.setting()
        for keys, value in settings.items():
            for key in reversed(keys):
                value = {key: value}
            wanted = merge(wanted, value)
        try:
            Settings.model_validate(wanted)
        except ValidationError as error:
            raise InputError(explain(error)[1]) from None
        for way in (_edited, _appended):
            with suppress(TOMLKitError, ValueError, TypeError):
                text = way(decode(data), settings).replace("\n", "\r\n" if b"\r" in data else "\n")
                if tomllib.loads(text) == wanted:
                    return self._write(self._settings_file, text.encode(), replace=True)
        names = ", ".join(map(".".join, settings))
        raise InputError(f"{names} does not fit the layout of {SETTINGS_FILE}. Set it there yourself.")

    def _write(self, name: str, data: bytes, replace: bool) -> None:
        path = self._root / name
        if not path.resolve().is_relative_to(self._root):
            raise InputError("this leads out of the project through a link, so nothing is written to it.", path)
        if not replace and (path.exists() or path.is_symlink()):
            raise InputError("this exists already, so nothing is written to it.", path)
        if self._dry_run:
            self._planned[name] = data
            return
        # A running server watches these folders, and must never read half a file. It ignores hidden ones.
        partial = path.with_name(f".{path.name}.part")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            partial.unlink(missing_ok=True)
            partial.write_bytes(data)
            if replace:
                shutil.copymode(path, partial)
            partial.replace(path)
        except OSError as error:
            raise InputError(f"cannot be written ({error.strerror}).", path) from None


def _edited(text: str, settings: Mapping[tuple[str, ...], Json]) -> str:
    document = tomlkit.parse(text)
    for keys, value in settings.items():
        _put(document, keys, value)
    return document.as_string()


def _put(table: Json, keys: Sequence[str], value: Json) -> None:
    for depth, key in enumerate(keys[:-1], 2):
        if key not in table:
            inline = isinstance(table, InlineTable)
            table[key] = tomlkit.inline_table() if inline else tomlkit.table(is_super_table=depth < len(keys))
        table = table[key]
    item = tomlkit.item(value)
    table[keys[-1]] = item.multiline(True) if isinstance(item, Array) and len(item) > _ITEMS_ON_A_LINE else value


def _appended(text: str, settings: Mapping[tuple[str, ...], Json]) -> str:
    """tomlkit misplaces a new table beside dotted keys."""
    return f"{text}\n{_edited('', settings)}"
