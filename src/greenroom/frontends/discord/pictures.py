"""Finds the picture that a character posts with."""

import struct
from dataclasses import dataclass
from pathlib import Path

from greenroom.characters.containers import PNG
from greenroom.errors import InputError
from greenroom.project.files import read_bytes, stamp
from greenroom.project.folder import Project

_OTHER_KINDS = (b"\xff\xd8\xff", b"GIF8", b"RIFF")
_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif")
_MOST_BYTES = 10 * 1024 * 1024


@dataclass(frozen=True)
class Picture:
    """Discord fetches a `url` itself. A `file` has to be uploaded."""

    url: str | None = None
    file: Path | None = None

    @property
    def version(self) -> str:
        return f"{self.file.name} {stamp(self.file)}" if self.file else ""


def picture_of(project: Project, character: str) -> Picture:
    """The setting; or else a portrait beside the persona, which may be the card itself."""
    chosen = {id.lower(): given for id, given in project.settings.discord.pictures.items()}.get(character.lower())
    if chosen and chosen.lower().startswith(("https://", "http://")):
        return Picture(url=chosen)
    if chosen:
        return Picture(file=project.root / chosen.replace("\\", "/"))
    folder = project.root / "characters"
    beside = sorted(folder.iterdir()) if folder.is_dir() else []
    return Picture(file=next((it for it in beside if it.stem == character and it.suffix.lower() in _SUFFIXES), None))


def read_picture(file: Path) -> bytes:
    """A card's picture comes without the card, which holds the author's prompts and plot."""
    data = read_bytes(file)
    if not data.startswith((PNG, *_OTHER_KINDS)):
        raise InputError("this is not a PNG, JPEG, GIF or WebP picture.", file)
    data = _without_text(data) if data.startswith(PNG) else data
    if len(data) > _MOST_BYTES:
        raise InputError(f"Discord takes pictures of up to {_MOST_BYTES >> 20} MB. Scale this one down.", file)
    return data


def _without_text(png: bytes) -> bytes:
    kept, start = [PNG], len(PNG)
    while start + 8 <= len(png):
        length, kind = struct.unpack_from(">I4s", png, start)
        if kind not in (b"tEXt", b"zTXt", b"iTXt"):
            kept.append(png[start : start + length + 12])
        start = len(png) if kind == b"IEND" else start + length + 12
    return b"".join(kept)
