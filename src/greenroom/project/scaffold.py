"""Writes a new project."""

from pathlib import Path

from greenroom.errors import InputError
from greenroom.project.folder import EXAMPLE

_IGNORED = "# Keys, and the conversations of your players\n.env\n.greenroom/\n"


def write_project(folder: Path) -> list[Path]:
    """Copies the example project. Nothing is written if any of its files is there already."""
    files = {
        folder / path.relative_to(EXAMPLE): path.read_bytes() for path in sorted(EXAMPLE.rglob("*")) if path.is_file()
    }
    for path in files:
        if path.exists():
            raise InputError("this file exists, so nothing was written. Name a new folder.", path)
    if not (folder / ".gitignore").exists():
        files[folder / ".gitignore"] = _IGNORED.encode()
    try:
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    except OSError as error:
        raise InputError(f"the project cannot be written ({error.strerror}). Name another folder.", folder) from None
    return list(files)
