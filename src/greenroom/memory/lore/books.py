"""Reads world files, `lorebook_v3` files and the books inside cards."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import regex

from greenroom import limits
from greenroom.errors import InputError
from greenroom.memory.lore.entry import LoreEntry, read_entry
from greenroom.memory.lore.javascript import compile_regex, is_regex, regex_size
from greenroom.memory.lore.keys import KeyIndex, has_macro
from greenroom.project.documents import Document, Location, dig, read_document
from greenroom.project.files import Audiences, list_files, stem_of
from greenroom.project.settings.memory import LoreSettings
from greenroom.types import Json


@dataclass(frozen=True)
class Lorebook:
    """`entries` includes the disabled ones. `patterns` holds the regex keys that can be compiled ahead."""

    name: str
    entries: tuple[LoreEntry, ...]
    warnings: tuple[str, ...]
    patterns: Mapping[str, regex.Pattern[str] | None] = field(repr=False, compare=False)
    index: KeyIndex = field(repr=False, compare=False)

    @property
    def texts(self) -> list[str]:
        return [entry.content for entry in self.entries if entry.usable]


def looks_like_lorebook(value: Json) -> bool:
    """Some sites export the bare list of entries, and RisuAI puts it under `data`."""
    if not isinstance(value, dict):
        first = value[0] if isinstance(value, list) and value else None
        return isinstance(first, dict) and "content" in first and bool(first.keys() & {"key", "keys"})
    return (
        str(value.get("spec")).lower().startswith("lorebook")
        or ("entries" in value and isinstance(value["entries"], dict | list | None))
        or (value.get("type") == "risu" and isinstance(value.get("data"), list))
    )


def entries_location(book: Json) -> tuple[str, ...]:
    if not isinstance(book, dict):
        return ()
    if "entries" in book or not book.get("data"):
        return ("entries",)
    return ("data",) if isinstance(book["data"], list) else ("data", "entries")


def entries_in(book: Json) -> list[Json] | None:
    """The entries as they are written. None if they are no list."""
    listed = dig(book, *entries_location(book))
    if isinstance(listed, dict):
        # JavaScript takes numbered keys in their order, not the file's.
        return [listed[uid] for uid in sorted(listed, key=lambda uid: uid.zfill(20) if uid.isdigit() else "last")]
    return listed if isinstance(listed, list) else None if listed and "entries" in book else []


def read_lorebook(path: Path) -> Lorebook:
    return lorebook_from(read_document(path))


def lorebook_from(document: Document, location: Location = ()) -> Lorebook:
    """`location` is that of a book inside a card. Mistakes in entries are warnings, never errors."""
    book = document.value
    for step in location:
        book = book[step]
    if not location and not looks_like_lorebook(book):
        raise document.error("this is not a lorebook: it has no list of 'entries'.")
    entries: list[LoreEntry] = []
    warnings: list[str] = []
    patterns = _Patterns()
    listed = entries_in(book)
    if listed is None:
        warnings.append(f"{document.file}: the lorebook's 'entries' should be a list, so it is ignored.")
    elif len(listed) > limits.LORE_ENTRIES:
        raise InputError(f"the lorebook has more than {limits.LORE_ENTRIES:,} entries, the limit.", document.file)
    for number, given in enumerate(listed or (), 1):
        if not isinstance(given, dict):
            warnings.append(f"{document.file}: lore entry {number} is ignored: it should have 'keys' and 'content'.")
            continue
        entry, mistakes = read_entry(given, number)
        entries.append(entry)
        mistakes += patterns.add(entry) if entry.usable else ()
        warnings += [f"{document.file}: lore entry {number} ({entry.name}): {mistake}" for mistake in mistakes]
    name = str(dig(book, "name") or dig(book, "data", "name") or stem_of(document.file))
    return Lorebook(name, tuple(entries), tuple(warnings), patterns.compiled, KeyIndex(entries))


def books_for(settings: LoreSettings, folder: Path, character: str) -> list[Path]:
    """The standalone books in `folder` that apply to this character."""
    files, _ = list_files(folder)
    audiences = Audiences("lore", settings.characters, files)
    return [path for name, path in files.items() if may_be_book(path) and audiences.allow(name, character)]


def folder_warnings(settings: LoreSettings, folder: Path) -> list[str]:
    """Why `books_for` may give less than the author meant."""
    files, warnings = list_files(folder)
    return warnings + Audiences("lore", settings.characters, files).warnings


def may_be_book(path: Path) -> bool:
    """Authors keep notes and pictures beside their books."""
    return path.suffix.lower() not in (".md", ".png", ".jpg", ".jpeg", ".webp", ".gif")


class _Patterns:
    """Compiles a book's regex keys, within one limit for all of them."""

    def __init__(self) -> None:
        self.compiled: dict[str, regex.Pattern[str] | None] = {}
        self._parts = 0

    def add(self, entry: LoreEntry) -> Iterator[str]:
        """Yields the mistakes in its keys."""
        for key in filter(is_regex, (*entry.keys, *entry.secondary_keys)):
            try:
                self._parts += min(regex_size(key), limits.REGEX_PARTS)
                if self._parts > limits.REGEX_PARTS_A_BOOK:
                    raise ValueError(f"the book's regexes have over {limits.REGEX_PARTS_A_BOOK:,} parts, the limit")
                pattern = compile_regex(key)
            except ValueError as error:
                pattern = None
                yield f"the key {key[:60]} is not a valid regex ({error}), so it is read as plain text."
            if pattern is None or not has_macro(key):
                self.compiled[key] = pattern
