"""The files that an author may open and save, and their earlier versions."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from filelock import FileLock

from greenroom import limits
from greenroom.cast.catalog import scenario_file
from greenroom.errors import InputError, NotFoundError, StorageError
from greenroom.project.files import is_plain_name, list_files, read_bytes
from greenroom.project.folder import EXAMPLE, Project

FOLDERS = ("characters", "scenarios", "rehearsals", "checks", "lore", "knowledge")
PACKED = (".png", ".charx")
PROSE = (".md", ".markdown", ".txt")
_SUFFIXES = (".yaml", ".yml", ".json", ".json5", ".jsonc", ".jsonl", *PROSE, *PACKED)
_STAMP = "%Y%m%dT%H%M%S%fZ"


@dataclass(frozen=True)
class Version:
    """What a file held at `at`."""

    id: str
    at: str


@dataclass(frozen=True)
class Workspace:
    """A file's `name` is its path from the project's folder, with forward slashes.

    `new_tree` is a name outside the usual folders that a tree there is about to get.
    """

    project: Project
    new_tree: str | None = None

    def require_writable(self) -> None:
        if self.project.root == EXAMPLE:
            raise InputError(
                "The example project is part of Greenroom and cannot be changed. "
                "Make your own copy with: greenroom init my-project"
            )

    def names(self) -> list[str]:
        listed = [f"{folder}/{name}" for folder in FOLDERS for name in list_files(self.project.root / folder)[0]]
        found = []
        for name in dict.fromkeys([*listed, *self.named_trees(), *self._with_versions()]):
            with suppress(InputError):
                found += [name] if self.path(name).is_file() else []
        return found

    def name_of(self, path: Path | str) -> str:
        """A file outside the project keeps its full path, which cannot be opened."""
        path, root = Path(path).resolve(), self.project.root
        return path.relative_to(root).as_posix() if path.is_relative_to(root) else str(path)

    def shorten(self, message: str) -> str:
        """The message, with the project's files named from its folder."""
        return message.replace(f"{self.project.root}{os.sep}", "")

    def path(self, name: str) -> Path:
        """The one gate to the disk: it refuses whatever is not an author's own file inside the project."""
        steps = name.split("/")
        if len(name) > limits.PATH_CHARACTERS or not all(map(is_plain_name, steps)):
            raise InputError(f"{name!r:.80} cannot be a file's name. Write one like scenarios/ferry.yaml.")
        path = self.project.root.joinpath(*steps)
        if path.suffix.lower() not in _SUFFIXES or not (steps[0] in FOLDERS or self._is_a_tree(name)):
            raise InputError(f"only cards, YAML, JSON and text in {', '.join(FOLDERS)} can be edited here.", name)
        try:
            linked = path.resolve() != path
        except (OSError, RuntimeError):
            linked = True
        if linked:
            raise InputError("links are not followed. Copy the file into the project.", name)
        return path

    def read(self, name: str, version: str | None = None) -> bytes:
        path = self.path(name)
        if version is not None:
            if version not in (each.id for each in self.versions(name)):
                raise NotFoundError(f"{name} has no such earlier version.")
            path = self.history(name) / f"{version}{path.suffix}"
        elif not path.is_file():
            raise NotFoundError(f"There is no file {name}. It may have been moved or deleted.")
        return read_bytes(path)

    def versions(self, name: str) -> list[Version]:
        """The newest first, without what the file holds now."""
        path, kept, found = self.path(name), self._kept(name), []
        is_current = kept and _same(kept[0], path)
        for file in kept[1:] if is_current else kept:
            with suppress(ValueError):
                found.append(Version(file.stem, datetime.strptime(file.stem, _STAMP).replace(tzinfo=UTC).isoformat()))
        return found

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Held from reading a file to replacing it, so that two saves cannot both find it unchanged."""
        self.require_writable()
        try:
            self.project.data.mkdir(parents=True, exist_ok=True)
            # One lock for each thread, so that a change may be made of smaller ones.
            with FileLock(self.project.data / "saving.lock", timeout=30, is_singleton=True):
                yield
        except OSError as error:
            raise StorageError(f"Nothing was saved: {error}") from None

    def replace(self, path: Path, data: bytes) -> None:
        """Within `changing`. A crash leaves the old file or the new one, never half of either."""
        path.parent.mkdir(parents=True, exist_ok=True)
        staged = path.with_name(f".saving-{secrets.token_hex(8)}")
        try:
            staged.write_bytes(data)
            if path.exists():
                self._keep_version(path)
                shutil.copymode(path, staged)
            staged.replace(path)
        finally:
            staged.unlink(missing_ok=True)
        # Now, since another editor may be the next to write it.
        self._keep_version(path)

    def remove(self, name: str) -> None:
        """Within `changing`. Its versions stay."""
        self._keep_version(self.path(name))
        self.path(name).unlink()

    def move(self, name: str, new: str) -> None:
        """Within `changing`. Its versions go along."""
        self._keep_version(self.path(name))
        self.path(name).rename(self.path(new))
        self.history(new).mkdir(parents=True, exist_ok=True)
        for file in self._kept(name):
            file.replace(self.history(new) / file.name)

    def deleted(self) -> list[str]:
        """The files that are gone, but have versions."""
        found = []
        for name in self._with_versions():
            with suppress(InputError):
                found += [] if self.path(name).exists() else [name]
        return found

    def named_trees(self) -> list[str]:
        """The trees that the settings name, which may lie in any folder."""
        tables = self.project.settings.characters.values()
        return [self.name_of(scenario_file(self.project, table.scenario)) for table in tables if table.scenario]

    def _is_a_tree(self, name: str) -> bool:
        """Of a file outside the usual folders. One that no character plays counts while it is as the studio left it."""
        if name == self.new_tree or name in self.named_trees():
            return True
        path = self.project.root / name
        return any(not path.exists() or _same(newest, path) for newest in self._kept(name)[:1])

    def _with_versions(self) -> list[str]:
        folder = self.project.data / "versions"
        return sorted({file.parent.relative_to(folder).as_posix() for file in folder.rglob("*Z.*")})

    def _keep_version(self, path: Path) -> None:
        name = self.name_of(path)
        if any(_same(newest, path) for newest in self._kept(name)[:1]):
            return
        history, at = self.history(name), datetime.now(UTC)
        history.mkdir(parents=True, exist_ok=True)
        # Windows' clock is coarse enough for two saves to share a moment.
        while (copy := history / f"{at:{_STAMP}}{path.suffix}").exists():
            at += timedelta(microseconds=1)
        shutil.copyfile(path, copy)

    def _kept(self, name: str) -> list[Path]:
        return sorted(self.history(name).glob("*Z.*"), reverse=True)

    def history(self, name: str) -> Path:
        return self.project.data / "versions" / name


def _same(version: Path, path: Path) -> bool:
    return path.is_file() and version.read_bytes() == path.read_bytes()
