"""Finds, names, reads and watches users' files."""

import os
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Generic, TypeVar

import chardet

from greenroom import limits
from greenroom.errors import InputError, did_you_mean

# What Windows forbids, or reads as a drive or a stream; and what it takes for a device, with any extension.
_FORBIDDEN = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*\ud800-\udfff]')
_DEVICE = re.compile(r"(?:con|conin\$|conout\$|prn|aux|nul|(?:com|lpt)[\d¹²³]) *(?:\.|$)", re.IGNORECASE)
# Left for a number and an extension.
_SPARE_BYTES = 20
_HIDDEN_EXTENSION = re.compile(r"(?: *\.(?:json[5cl]?|ya?ml|png|charx))+$", re.IGNORECASE)

# Unicode, and what Notepad calls ANSI in most of the world. With every encoding allowed, short files are misread.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"),
    *("cp932", "gb18030", "cp949", "big5"),
)
_CONTROL = re.compile(r"[\0-\x08\x0e-\x1a\x1c-\x1f]")
_SNIFFED_BYTES = 4096
_PICTURES = {"png": rb"\x89PNG\r\n", "jpeg": rb"\xff\xd8\xff", "gif": rb"GIF8[79]a", "webp": rb"RIFF....WEBP"}

_LITTER = {"thumbs.db", "ehthumbs.db", "desktop.ini", "__macosx", "icon\r", "$recycle.bin", "@eadir"}
# Editors' copies, unfinished downloads, and the mark that Windows puts on a download, as WSL shows it.
_LITTER_ENDINGS = ("~", ".bak", ".tmp", ".crdownload", ".part", "zone.identifier")

T = TypeVar("T")


def is_plain_name(name: str) -> bool:
    """True of a name for one file or folder that is neither hidden nor a path."""
    if not name or name[0] in ". ~" or name[-1] in ". " or _FORBIDDEN.search(name) or _DEVICE.match(name):
        return False
    return len(name.encode()) <= limits.FILE_NAME_BYTES


def file_name(text: str) -> str:
    """The nearest plain name."""
    short = _FORBIDDEN.sub("_", composed(text)).encode()[: limits.FILE_NAME_BYTES - _SPARE_BYTES]
    name = short.decode(errors="ignore").strip(" .~") or "unnamed"
    return f"_{name}" if _DEVICE.match(name) else name


def stem_of(path: Path | str) -> str:
    """A file's name without its extension, or without both where an editor has added one: `odile.yaml.txt`."""
    return composed(storable(_HIDDEN_EXTENSION.sub("", Path(path).stem) or Path(path).stem))


def read_bytes(path: Path, most: int | None = None) -> bytes:
    most = most or limits.FILE_BYTES
    try:
        if path.is_dir():
            raise InputError("this is a folder. Name a file in it.", path)
        size = path.stat().st_size
        if size <= most:
            with path.open("rb") as file:
                # A pipe states no size.
                data = file.read() if size else file.read(most + 1)
            if len(data) <= most:
                return data
    except (FileNotFoundError, ValueError):
        raise InputError("no such file. Check its name and folder.", path) from None
    except OSError as error:
        raise InputError(f"the file cannot be read ({error.strerror}).", path) from None
    raise InputError(f"the file is larger than {most // limits.MEGABYTE} MB, the limit.", path)


def read_start(path: Path) -> bytes:
    """Enough to tell what a file is. Nothing if it cannot be read."""
    try:
        with path.open("rb") as file:
            return file.read(_SNIFFED_BYTES)
    except OSError:
        return b""


def read_text(path: Path, most: int | None = None) -> str:
    return decode(read_bytes(path, most))


def decode(data: bytes) -> str:
    """Every line ends in `\\n`."""
    found = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1, compat_names=False)
    text = data.decode(found["encoding"] or "utf-8", "replace")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def is_text(data: bytes) -> bool:
    start = decode(data[:_SNIFFED_BYTES])
    return len(_CONTROL.findall(start)) <= max(2, len(start) // 100)


def stamp(path: Path) -> tuple[int, int] | None:
    """Changes when the file does; None while it is missing."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def write_new(path: Path, content: str | bytes) -> None:
    """Never overwrites a file."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
    except OSError as error:
        raise InputError(f"cannot be written ({error.strerror}). Choose another name.", path) from None


def list_files(folder: Path) -> tuple[dict[str, Path], list[str]]:
    """Each file by its path from the folder, and a warning for each link: none is followed."""
    files: dict[str, Path] = {}
    warnings: list[str] = []
    waiting = [(folder.resolve(), "")]
    while waiting:
        directory, prefix = waiting.pop()
        try:
            with os.scandir(directory) as listing:
                found = [item for item in listing if not is_litter(item.name)]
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
            ids, limit = set(map(fold, characters)), f"is limited to: {', '.join(characters) or 'nobody'}"
            for name in covered(table, "characters", pattern, names, limit, self.warnings):
                self._known_by[name] = self._known_by.get(name, ids) & ids

    def allow(self, name: str, character: str) -> bool:
        return name not in self._known_by or fold(character) in self._known_by[name]


def locate(folder: Path, relative: str) -> Path:
    """The path as it is written; or, if that is missing, as Windows and macOS would find it or Notepad save it."""
    path = folder
    for step in Path(relative.replace("\\", "/")).parts:
        parent, path = path, path / step
        with suppress(OSError, ValueError):
            if not path.exists():
                path = min(each for each in parent.iterdir() if fold(each.name) in (fold(step), f"{fold(step)}.txt"))
    return path


def composed(name: str) -> str:
    """macOS may spell an accent as a character of its own."""
    return unicodedata.normalize("NFC", name)


def fold(name: str) -> str:
    """File systems differ on letter case and on how they spell an accent."""
    return composed(name).casefold().strip()


def is_litter(name: str) -> bool:
    """What systems and editors leave beside a user's files."""
    return name.startswith((".", "~")) or name.lower().endswith(_LITTER_ENDINGS) or name.lower() in _LITTER


def covered(
    folder: str, table: str, pattern: str, names: Collection[str], limit: str, warnings: list[str]
) -> list[str]:
    """The files that a limit in the settings is for. If it matches none, the one that was meant may be any of them."""
    found = [name for name in names if covers(pattern, name)]
    if names and not found:
        warnings.append(
            f"[{folder}.{table}]: '{pattern}' matches no file in {folder}/.{did_you_mean(pattern, names)} "
            f"Until you mend or remove it, every file there {limit}."
        )
    return found or list(names)


def covers(pattern: str, name: str) -> bool:
    """A pattern names a file, with or without its extension, or a folder, at any depth."""
    path = PurePosixPath(fold(name))
    # Brackets are far more often part of a file's name than a set of letters.
    wanted = PurePosixPath(fold(pattern).replace("\\", "/").replace("**/", "").replace("[", "[[]").strip("/"))
    spellings = (f"/{path}", f"/{path.with_suffix('')}")
    return any(fnmatchcase(spelling, f"*/{wanted}{rest}") for spelling in spellings for rest in ("", "/*"))


class Watched(Generic[T]):
    """What was loaded from some files. A broken edit keeps the last good version, with a warning."""

    def __init__(self, load: Callable[[], T], files: Callable[[T], Iterable[Path]]) -> None:
        self._load = load
        self._files = files
        self._good: T | None = None
        self._stamps: dict[Path, tuple[int, int] | None] = {}

    def reads(self, path: Path) -> bool:
        """True too while it has never loaded, when its files are not known."""
        return path in self._stamps or not self._stamps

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


def storable(text: str) -> str:
    """Text without what UTF-8 or PostgreSQL cannot hold: half a surrogate pair, or NUL."""
    if not text.isascii():
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\0", "")


def picture_type(data: bytes) -> str | None:
    """The media type of the kinds of picture that models and Discord take."""
    return next((f"image/{kind}" for kind, start in _PICTURES.items() if re.match(start, data, re.DOTALL)), None)
