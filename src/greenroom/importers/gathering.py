"""Finds the files to import in the paths that the user named."""

from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TypeAlias

from greenroom.errors import InputError
from greenroom.importers import sillytavern_settings
from greenroom.importers.importing import Importing, Source, SourceKind, some
from greenroom.importers.ollama_chat.sql_dump import looks_like_copied_rows
from greenroom.project.files import decode, list_files, read_bytes, read_start
from greenroom.project.folder import is_project, looks_like_keys

# Takes a file, and whether the user named it rather than its folder.
Recognise: TypeAlias = Callable[[Path, bool], SourceKind | None]

_SECRETS = "secrets.json"
# By folder, and by a pattern for the path from there.
_IN_A_TAVERN: dict[tuple[str, str], SourceKind] = {
    ("characters", "*.png"): "card",
    ("characters", "*.json"): "card",
    ("worlds", "*.json"): "lorebook",
    ("user/files", "bt_*.json"): "scenario",
    ("chats", "*/*.jsonl"): "chat",
    ("group chats", "*.jsonl"): "chat",
}
# From a user's own folder, from `data`, from the install's folder, and from that of an install before 1.12.
_WAYS_TO_A_TAVERN = ("characters", "*/characters", "data/*/characters", "public/characters")
_TRINITY_PERSONAS = ".agentforge/personas"
_UNKNOWN = (
    "this is not a card, lorebook, tree, document, SillyTavern chat or settings file, "
    "mod-ollama-chat conf or SQL dump, list of GUIDs and names, or TrinityAF journal entry."
)


def gather(importing: Importing, paths: Iterable[Path], recognise: Recognise) -> list[Source]:
    found: dict[Path, Source] = {}
    for path in paths:
        with importing.reading(Source(path, None)):
            try:
                sources = list(_in_folder(importing, path, recognise)) if path.is_dir() else [_named(path, recognise)]
            except OSError as error:
                raise InputError(f"this cannot be read ({error.strerror}).", path) from None
            if not sources:
                raise InputError("this folder holds nothing to import.", path)
            for source in sources:
                found.setdefault(source.path.resolve(), source)
    return list(found.values())


def _named(path: Path, recognise: Recognise) -> Source:
    if path.name.lower() == _SECRETS or looks_like_keys(decode(read_start(path))):
        raise InputError("keys are never imported. Put those that you need in the project's .env file.", path)
    kind = recognise(path, True)
    # As a document, the players' private talk would be known to everyone.
    if kind in (None, "knowledge") and looks_like_copied_rows(read_bytes(path)):
        raise InputError("mod-ollama-chat's tables are read only as SQL. Export them as that, or use mysqldump.", path)
    if kind is None:
        raise InputError(_UNKNOWN, path)
    return Source(path, kind)


def _in_folder(importing: Importing, folder: Path, recognise: Recognise) -> Iterator[Source]:
    if is_project(folder):
        raise InputError("this is a Greenroom project. Use it with --project, or name the files to copy.", folder)
    if tavern := _tavern_in(folder):
        yield from _in_tavern(importing, tavern)
    elif (folder / _TRINITY_PERSONAS).is_dir():
        for part in (_TRINITY_PERSONAS, "Journal"):
            yield from _walk(importing, folder / part, lambda path: recognise(path, False))
        # Its knowledge base was made from these.
        yield from _walk(importing, folder / "In", lambda path: _as_document(recognise, path))
        detail = "the Chroma store (chat history, notepads, challenge progress), stage prompts and model settings."
        importing.tell(Source(folder, None), "skipped", detail)
    else:
        yield from _walk(importing, folder, lambda path: recognise(path, False))


def _in_tavern(importing: Importing, tavern: Path) -> Iterator[Source]:
    listings = {folder: _listed(importing, tavern / folder) for folder in dict(_IN_A_TAVERN.keys())}
    for (folder, pattern), kind in _IN_A_TAVERN.items():
        for name, path in listings[folder].items():
            if fnmatchcase(name.lower(), pattern) and name.count("/") == pattern.count("/"):
                yield Source(path, kind, tavern)
    if (tavern / sillytavern_settings.FILE).is_file():
        yield Source(tavern / sillytavern_settings.FILE, "settings", tavern)


def _listed(importing: Importing, folder: Path) -> dict[str, Path]:
    """By stem, so that `Vi.png` comes before its copy `Vi (1).png`."""
    files, warnings = list_files(folder)
    for warning in warnings:
        importing.tell(Source(folder, None), "skipped", warning)
    return dict(sorted(files.items(), key=lambda file: (file[1].parent, file[1].stem)))


def _as_document(recognise: Recognise, path: Path) -> SourceKind | None:
    return "knowledge" if recognise(path, True) in ("knowledge", "journal") else None


def _walk(importing: Importing, folder: Path, kind_of: Callable[[Path], SourceKind | None]) -> Iterator[Source]:
    files, passed_over = _listed(importing, folder), []
    for name, path in files.items():
        with importing.reading(Source(path, None)):
            # Beside a conf, its `.dist` holds only the defaults that the admin has changed.
            unread = path.name.lower() == _SECRETS or (name.endswith(".dist") and name[:-5] in files)
            if not unread and (kind := kind_of(path)):
                yield Source(path, kind)
            else:
                passed_over.append(name)
    if passed_over:
        detail = f"{some(passed_over)}: no kind that is imported from a folder. Name a document to make it knowledge."
        importing.tell(Source(folder, None), "skipped", detail)


def _tavern_in(folder: Path) -> Path | None:
    for way in _WAYS_TO_A_TAVERN:
        users = [
            path.parent
            for path in sorted(folder.glob(way))
            if (path.parent / sillytavern_settings.FILE).is_file() or (path.parent / "chats").is_dir()
        ]
        if len(users) > 1:
            raise InputError(f"this holds several people's chats. Name one of: {some([*map(str, users)])}.", folder)
        if users:
            return users[0]
    return None
