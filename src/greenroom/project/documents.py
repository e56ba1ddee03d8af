"""Reads JSON, JSON Lines and YAML by their content."""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from greenroom import limits
from greenroom.errors import InputError
from greenroom.project.files import is_text, read_start, read_text, storable
from greenroom.project.json_text import load_json
from greenroom.project.positions import Location, Positions
from greenroom.project.yaml_text import as_yaml, load_yaml
from greenroom.types import Json

__all__ = [
    "Document",
    "Location",
    "as_yaml",
    "dig",
    "parse_document",
    "parse_documents",
    "read_document",
    "read_documents",
]

# Pasted from a chat, with the fence still around it.
_FENCED = re.compile(r"(\s*)```\w*(\n.*)\n```", re.DOTALL)
_JSON_START = re.compile(r"\s*(?:[\[{]|//|/\*)")
_JSON_LINES = re.compile(r"(?:\s|//.*)*+\{.*\}[ \t]*\n(?:[\s\ufeff]|//.*)*+\{")


@dataclass(frozen=True)
class Document:
    """A file's data. `first_line` is where `text` begins in the file."""

    value: Json
    file: Path | str
    text: str = ""
    first_line: int = 1
    is_json: bool = True

    @cached_property
    def positions(self) -> Positions:
        return Positions(self.text, self.is_json)

    def line(self, location: Location) -> int | None:
        """The line of the value at `location`, or of the nearest one above it that exists."""
        line = self.positions.line(location)
        return line and line + self.first_line - 1

    def error(self, cause: str, location: Location = ()) -> InputError:
        return InputError(cause, self.file, self.line(location))


def read_document(path: Path) -> Document:
    try:
        return parse_document(read_text(path), path)
    except InputError:
        if is_text(read_start(path)):
            raise
        raise InputError("this is a picture or a card, or otherwise not text. Give JSON or YAML.", path) from None


def read_documents(path: Path) -> list[Document]:
    return parse_documents(read_text(path), path)


def parse_documents(text: str, file: Path | str) -> list[Document]:
    """One document for each line of JSON Lines; any other text is one document."""
    text = _unfenced(text)
    if not _JSON_LINES.match(text):
        return [parse_document(text, file)]
    _check_size(text, file)
    # Files that were joined each bring their byte-order mark.
    lines = enumerate((line.lstrip("\ufeff \t") for line in text.split("\n")), 1)
    return [parse_document(line, file, number) for number, line in lines if line.strip() and line[:2] != "//"]


def parse_document(text: str, file: Path | str, first_line: int = 1) -> Document:
    if not text.strip():
        raise InputError("the file is empty.", file)
    _check_size(text, file)
    text = _unfenced(text)
    try:
        value, is_json = _load(text, str(file).lower().endswith((".yaml", ".yml")))
        return Document(_plain(value, 0), file, text, first_line, is_json)
    except InputError as error:
        raise InputError(error.cause, file, error.line and error.line + first_line - 1) from None
    except RecursionError:
        raise InputError(f"the data is nested deeper than {limits.DOCUMENT_DEPTH} levels, the limit.", file) from None
    except (ValueError, OverflowError):
        raise InputError("a number or an escape in this file is too large to be read.", file) from None


def dig(value: Json, *keys: str) -> Json:
    """The value at these keys, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _check_size(text: str, file: Path | str) -> None:
    """Before parsing, since a value of three bytes takes a hundred in memory."""
    if sum(map(text.count, ",[{\n")) > limits.DOCUMENT_VALUES:
        raise InputError(f"the file has more than {limits.DOCUMENT_VALUES:,} values and lines, the limit.", file)


def _unfenced(text: str) -> str:
    fenced = _FENCED.fullmatch(text.rstrip())
    return fenced[1] + fenced[2] if fenced else text


def _load(text: str, named_yaml: bool) -> tuple[Json, bool]:
    """The value, and whether the text is JSON. YAML too may start with a bracket."""
    if _JSON_START.match(text):
        try:
            return load_json(text), True
        except InputError:
            if not named_yaml:
                raise
    return load_yaml(text), False


def _plain(value: Json, depth: int) -> Json:
    """A copy that any database and terminal can take, with aliases written out."""
    if depth > limits.DOCUMENT_DEPTH:
        raise RecursionError
    if isinstance(value, dict):
        return {storable(key): _plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item, depth + 1) for item in value]
    if isinstance(value, str):
        return storable(value)
    return value if value is None or math.isfinite(value) else None
