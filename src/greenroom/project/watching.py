"""Loads files again when they change."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Generic, TypeVar

from greenroom.errors import InputError
from greenroom.project.files import stamp

T = TypeVar("T")


class Watched(Generic[T]):
    """What was loaded from some files. A broken edit keeps the last good version, with a warning."""

    def __init__(self, load: Callable[[], T], files: Callable[[T], Iterable[Path]]) -> None:
        self._load = load
        self._files = files
        self._good: T | None = None
        self._stamps: dict[Path, tuple[int, int] | None] = {}

    def get(self) -> tuple[T, tuple[str, ...]]:
        now = {path: stamp(path) for path in self._stamps}
        if self._good is None or now != self._stamps:
            try:
                self._good = self._load()
            except InputError as error:
                if self._good is None:
                    raise
                return self._good, (f"{error} The last good version is still in use.",)
            # Stamps from before the load, so that a save during it is noticed next time.
            self._stamps = {path: now.get(path) or stamp(path) for path in self._files(self._good)}
        return self._good, ()


def watch_file(read: Callable[[Path], T], path: Path) -> Watched[T]:
    return Watched(lambda: read(path), lambda _: [path])
