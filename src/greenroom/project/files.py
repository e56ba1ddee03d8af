"""The one place where a user's file becomes bytes or text."""

import json
from pathlib import Path

from greenroom import limits
from greenroom.errors import InputError


def read_bytes(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise InputError("this is a folder. Name a file in it.", path)
        with path.open("rb") as file:
            if path.stat().st_size > limits.FILE_BYTES:
                raise InputError(f"the file is larger than {limits.FILE_BYTES >> 20} MB, the limit.", path)
            return file.read(limits.FILE_BYTES)
    except FileNotFoundError:
        raise InputError("no such file. Check its name and folder.", path) from None
    except OSError as error:
        raise InputError(f"the file cannot be read ({error.strerror}).", path) from None


def decode(data: bytes) -> str:
    """UTF-8, 16 or 32 with or without a byte-order mark, else Windows-1252; every line ends in `\\n`."""
    # Statistical detectors misread short Western files, such as a persona with one accent, as Cyrillic.
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    return decode(read_bytes(path))


def stamp(path: Path) -> tuple[int, int] | None:
    """Changes when the file does; None while it is missing."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def write_new(path: Path, text: str) -> None:
    """Never overwrites a file."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"cannot be written ({error.strerror}). Choose another name.", path) from None
