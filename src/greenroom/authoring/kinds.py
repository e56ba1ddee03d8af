"""Tells what kind of file something is, by its content. Its name and folder decide only where that cannot."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Literal, TypeAlias

from greenroom.authoring.tree_check import looks_like_rehearsal, looks_like_tree
from greenroom.characters.cards import looks_like_character, names_its_spec
from greenroom.characters.containers import PICTURES, unpack_card
from greenroom.errors import InputError
from greenroom.importers.importing import SourceKind
from greenroom.importers.ollama_chat.conf import SETTING
from greenroom.importers.ollama_chat.names import looks_like_names
from greenroom.importers.ollama_chat.sql_dump import looks_like_dump
from greenroom.importers.sillytavern_chat import looks_like_chat
from greenroom.importers.sillytavern_settings import looks_like_settings
from greenroom.importers.trinity import looks_like_journal
from greenroom.memory.knowledge import looks_like_knowledge
from greenroom.memory.lore import looks_like_lorebook
from greenroom.project.archives import is_archive
from greenroom.project.documents import parse_documents
from greenroom.project.files import decode, is_text, read_bytes
from greenroom.project.folder import KEYS_FILE, SETTINGS_FILE, looks_like_keys
from greenroom.project.settings import Settings
from greenroom.types import Json

# What a file is to `greenroom check`: anything that can be imported, or one of a project's own two.
Recognised: TypeAlias = SourceKind | Literal["project", "keys"]

# These may quote a statement, a setting or a table.
_PAGES = {".md", ".markdown", ".html", ".htm", ".pdf", ".docx"}
_PROSE = {*_PAGES, ".txt"}
_DATA = {".json", ".jsonl", ".json5", ".jsonc", ".yaml", ".yml"}
_BY_SUFFIX: dict[str, Recognised] = {
    ".png": "card",
    ".charx": "card",
    ".jsonl": "chat",
    ".toml": "project",
    ".conf": "conf",
    ".csv": "names",
    ".env": "keys",
}
_BY_FOLDER: dict[str, Recognised] = {"characters": "card", "lore": "lorebook", "knowledge": "knowledge"}
# For a file that does not parse: the first of these keys that it seems to hold.
_BY_KEY: dict[str, Recognised] = {
    "first_mes|char_persona|personality|greeting": "card",
    "mes|chat_metadata": "chat",
    "entries": "lorebook",
    "nodes|node|type": "scenario",
    "description|chara_card_v.": "card",
}
_ASSIGNMENT = re.compile(r"^(?:export )?[\w.-]+ ?=", re.MULTILINE)
_OUR_TABLE = re.compile(rf"^\[(?:{'|'.join(Settings.model_fields)})(?:\..+)?\]\s*\n[\w.-]+ ?=", re.MULTILINE)
# Enough of a text to tell its kind.
_START = 100_000


def kind_of(path: Path) -> Recognised:
    """For a broken file, what it seems to be, so that its mistake can be named."""
    name = path.name.lower()
    if os.path.isdir(path) or name.startswith(SETTINGS_FILE):  # noqa: PTH112 - Path's raises for a name too long.
        return "project"
    if name.startswith(KEYS_FILE):
        return "keys"
    try:
        data = read_bytes(path)
    except InputError:
        return _by_name(path, "")
    return _packed(data) or _by_content(path, data)[0] or _by_name(path, decode(data[:_START]))


def source_kind(path: Path, named: bool) -> SourceKind | None:
    """What a file is to `greenroom import`. One that was not `named`, only found in a folder, must leave no doubt."""
    data = read_bytes(path)
    if kind := _packed(data):
        with suppress(InputError):
            return "card" if kind == "card" and unpack_card(data, path) else kind if named else None
        return kind if named else None
    if named and not data.strip():
        raise InputError("the file is empty.", path)
    (kind, value), suffix, text = _by_content(path, data), path.suffix.lower(), decode(data[:_START])
    if kind:
        doubtful = kind == "card" and not named and not _has_a_persona(value)
        return None if doubtful or looks_like_rehearsal(value) else kind
    if value is None and suffix in _DATA:
        seeming = _by_name(path, text)
        return None if seeming in ("project", "keys") else seeming
    if named and suffix in _PROSE:
        return "card" if value is None and _by_name(path, text) == "card" else "knowledge"
    return "knowledge" if named and is_text(data) and _is_prose(path, text) else None


def _packed(data: bytes) -> SourceKind | None:
    if data.startswith(PICTURES):
        return "card"
    if data.startswith(b"%PDF"):
        return "knowledge"
    return ("knowledge" if b"word/document" in data else "card") if is_archive(data) else None


def _by_content(path: Path, data: bytes) -> tuple[SourceKind | None, Json]:
    """The kind, and the file's first document if it was parsed. A persona may quote a statement or a table."""
    if path.suffix.lower() not in _DATA and (kind := _by_text(path, data)):
        return kind, None
    try:
        value = parse_documents(decode(data), path)[0].value
    except InputError:
        value = None
    return _by_value(value) or _by_text(path, data), value


def _by_text(path: Path, data: bytes) -> SourceKind | None:
    text, may_quote = decode(data[:_START]), path.suffix.lower() in _PAGES
    if not may_quote and looks_like_dump(data, path):
        return "dump"
    if SETTING.search(text) and (not may_quote or text.lstrip().lower().startswith("[worldserver]")):
        return "conf"
    if not may_quote and not text.startswith("{") and looks_like_names(text):
        return "names"
    return "journal" if looks_like_journal(text, path) else None


def _by_value(value: Json) -> SourceKind | None:
    if names_its_spec(value):
        return "card"
    if looks_like_settings(value):
        return "settings"
    if looks_like_lorebook(value):
        return "lorebook"
    if looks_like_chat(value):
        return "chat"
    if looks_like_knowledge(value):
        return "knowledge"
    if looks_like_character(value):
        return "card"
    return "scenario" if looks_like_tree(value) or looks_like_rehearsal(value) else None


def _by_name(path: Path, text: str) -> Recognised:
    suffix = path.suffix.lower()
    if looks_like_keys(text):
        return "keys"
    if kind := _BY_SUFFIX.get(suffix) or _BY_FOLDER.get(path.absolute().parent.name):
        return kind
    if ".conf" in path.name.lower():
        return "conf"
    if _OUR_TABLE.search(text) and suffix not in _PAGES:
        return "project"
    if suffix in _PROSE and not text.lstrip().startswith("{"):
        return "knowledge"
    seen = (kind for keys, kind in _BY_KEY.items() if re.search(rf"\b(?:{keys})(?:[\"']|\s*:)", text))
    return next(seen, "scenario" if suffix in _DATA or text.lstrip().startswith(("{", "[")) else "knowledge")


def _has_a_persona(value: Json) -> bool:
    """Presets and package manifests have names too."""
    keys = {key.lower() for key in value}
    return bool(keys & {"spec", "first_mes", "char_persona", "personality", "greeting"}) or (
        keys >= {"name", "description"} and "version" not in keys
    )


def _is_prose(path: Path, text: str) -> bool:
    """Under an unknown extension. Keys and settings must never become what every character knows."""
    if path.name.startswith(".") or path.suffix.lower() in _DATA or _ASSIGNMENT.search(text):
        return False
    return "PRIVATE KEY" not in text and _by_name(path, text) == "knowledge"
