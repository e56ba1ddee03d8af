"""Opens and saves an author's files as text."""

import hashlib
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass

from greenroom.authoring import audiences
from greenroom.authoring.card_parts import Part, part_text, parts_of, with_part
from greenroom.authoring.drafts import FileKind, kind_by_folder
from greenroom.authoring.workspace import PACKED, Workspace
from greenroom.cast.catalog import character_files, is_portrait
from greenroom.errors import ConflictError, InputError
from greenroom.project.documents import Location, parse_document
from greenroom.project.files import fold, read_bytes, stem_of, storable
from greenroom.project.rewriting import rewritten
from greenroom.types import Json


@dataclass(frozen=True)
class OpenFile:
    """One of a file's `parts`. A save names the `digest` of the text that it began from."""

    path: str
    kind: FileKind
    part: Part
    parts: list[Part]
    text: str
    digest: str


def open_file(workspace: Workspace, name: str, part: Part | None, version: str | None = None) -> OpenFile:
    data, path = workspace.read(name, version), workspace.path(name)
    kind = kind_by_folder(name)
    parts: list[Part] = parts_of(data, path) if kind == "card" or path.suffix.lower() in PACKED else ["file"]
    text = storable(part_text(data, path, part or parts[0]))
    digest = hashlib.sha256(text.encode()).hexdigest()[:32]
    return OpenFile(name, kind, part or parts[0], parts, text, digest)


def save_file(workspace: Workspace, name: str, part: Part, text: str, base: str | None) -> OpenFile:
    path, text = workspace.path(name), storable(text).replace("\r\n", "\n")
    with workspace.changing():
        if base is None:
            require_free(workspace, name)
            if part != "file" or path.suffix.lower() in PACKED:
                raise InputError("a new file is written as text. End its name in .yaml.", name)
            audiences.reclaim(workspace, name)
            workspace.replace(path, text.encode())
        elif not path.is_file():
            raise ConflictError(f"{name} was moved or deleted since you opened it.")
        else:
            data, now = read_bytes(path), open_file(workspace, name, part)
            if text != now.text:
                if now.digest != base:
                    raise ConflictError(f"{name} was changed elsewhere since you opened it, so it was not saved over.")
                workspace.replace(path, with_part(data, path, part, text))
        return open_file(workspace, name, part)


def changed_text(workspace: Workspace, name: str, text: str, changes: Sequence[tuple[Location, Json]]) -> str:
    """Sets each value at its place in the text's data. None removes it."""
    path = workspace.path(name)
    top = [deepcopy(parse_document(text, path).value)]
    for location, value in changes:
        *way, last = 0, *location
        holder: Json = top
        try:
            for step in way:
                if isinstance(holder, dict) and holder.get(step) is None:
                    holder[step] = {}
                holder = holder[step]
            if value is None:
                holder.pop(*[last, None] if isinstance(holder, dict) else [last])
            elif isinstance(holder, list) and last == len(holder):
                holder.append(value)
            else:
                holder[last] = value
        except (LookupError, TypeError, AttributeError):
            raise InputError("the text has changed, so this change no longer fits it.", name) from None
    if top == [[]]:
        # Only a lorebook is ever a bare list, and an empty one would no longer be known for that.
        top = [{"entries": []}]
    if not (top and top[0] and isinstance(top[0], dict | list)):
        raise InputError("this change would leave nothing.", name)
    return rewritten(text, path, top[0])


def require_free(workspace: Workspace, name: str, but: str | None = None) -> None:
    """Of two characters with one id, only one would play. `but` is a file that is to get this name."""
    path = workspace.path(name)
    if taken := next((each for each in workspace.names() if fold(each) == fold(name) and each != but), None):
        raise ConflictError(f"There is a file {taken} already. Choose another name.")
    if path.exists() and fold(but or "") != fold(name):
        raise ConflictError(f"There is a file {name} already. Choose another name.")
    for id, file in character_files(workspace.project).items() if kind_by_folder(name) == "card" else ():
        other = workspace.name_of(file)
        if fold(stem_of(path)) in (fold(id), fold(stem_of(file))) and other != but and not is_portrait(file):
            raise ConflictError(f"{other} is the character '{id}', and one would hide the other. Choose another name.")
