"""The one place where a user's file becomes bytes or text."""

import re
from pathlib import Path

import chardet

from greenroom import limits
from greenroom.errors import InputError

# Unicode, and what Notepad calls ANSI in most of the world. With every encoding allowed, short files are misread.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"),
    *("cp932", "gb18030", "cp949", "big5"),
)
_CONTROL = re.compile(r"[\0-\x08\x0e-\x1a\x1c-\x1f]")
_SNIFFED_BYTES = 4096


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
