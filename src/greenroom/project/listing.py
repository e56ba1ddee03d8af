"""The files in `lore/` or `knowledge/`, and which characters may know each."""

import os
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from greenroom.project.wording import did_you_mean

_LITTER = {"thumbs.db", "desktop.ini", "__macosx"}


def list_files(folder: Path) -> tuple[dict[str, Path], list[str]]:
    """Each file by its path from the folder, and a warning for each link: none is followed."""
    files: dict[str, Path] = {}
    warnings: list[str] = []
    waiting = [(folder.resolve(), "")]
    while waiting:
        directory, prefix = waiting.pop()
        try:
            with os.scandir(directory) as listing:
                found = [item for item in listing if not _is_litter(item.name)]
        except OSError as error:
            if not isinstance(error, FileNotFoundError):
                warnings.append(f"{folder / prefix}: the folder cannot be read ({error.strerror}).")
            continue
        for item in found:
            name, path = prefix + item.name, directory / item.name
            # A link could lead out of the project, or give a limited file a second, open name.
            # Windows junctions are not symbolic links, but they resolve elsewhere.
            if item.is_symlink() or (item.is_dir() and path.resolve() != path):
                warnings.append(f"{folder / name}: links are not followed. Copy it into the folder.")
            elif item.is_dir():
                waiting.append((path, f"{name}/"))
            elif item.is_file():
                files[name] = folder / name
    return dict(sorted(files.items())), sorted(warnings)


class Audiences:
    """Applies a `characters` table to some files. A character must pass every limit that covers a file."""

    def __init__(self, table: str, limits: Mapping[str, Sequence[str]], names: Collection[str]) -> None:
        self.warnings: list[str] = []
        self._known_by: dict[str, set[str]] = {}
        for pattern, characters in limits.items():
            covered = [name for name in names if _covers(pattern, name)]
            if names and not covered:
                # The file that was meant may be any of them.
                covered = list(names)
                self.warnings.append(
                    f"[{table}.characters]: '{pattern}' matches no file in {table}/.{did_you_mean(pattern, names)} "
                    f"Until you mend or remove it, every file there is limited to: "
                    f"{', '.join(characters) or 'nobody'}."
                )
            ids = set(map(fold, characters))
            for name in covered:
                self._known_by[name] = self._known_by.get(name, ids) & ids

    def allow(self, name: str, character: str) -> bool:
        return name not in self._known_by or fold(character) in self._known_by[name]


def fold(name: str) -> str:
    """File systems differ on letter case and on how they spell an accent."""
    return unicodedata.normalize("NFC", name).casefold().strip()


def _is_litter(name: str) -> bool:
    return name.startswith((".", "~")) or name.endswith(("~", ".bak")) or name.lower() in _LITTER


def _covers(pattern: str, name: str) -> bool:
    """A pattern names a file, with or without its extension, or a folder, at any depth."""
    path = PurePosixPath(fold(name))
    # Brackets are far more often part of a file's name than a set of letters.
    wanted = PurePosixPath(fold(pattern).replace("\\", "/").replace("**/", "").replace("[", "[[]").strip("/"))
    spellings = (f"/{path}", f"/{path.with_suffix('')}")
    return any(fnmatchcase(spelling, f"*/{wanted}{rest}") for spelling in spellings for rest in ("", "/*"))
