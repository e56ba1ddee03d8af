"""Reads JSON, JSON with comments, JSON Lines and YAML by their content, and finds the line of any value."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import json5
import yaml

from greenroom import limits
from greenroom.errors import InputError
from greenroom.project.files import read_text
from greenroom.types import Json

# Keys and indexes that lead from the top of a document to one value.
Location = Sequence[str | int]

_STRING_OR_COMMENT = re.compile(r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|//[^\n]*|/\*.*?(?:\*/|\Z)""", re.S)
# Pasted from a chat, with the fence still around it.
_FENCED = re.compile(r"(\s*)```\w*(\n.*)\n```", re.S)
_JSON_START = re.compile(r"\s*(?:[\[{]|//|/\*)")


@dataclass(frozen=True)
class Document:
    """A file's data. `first_line` is where `text` begins in the file."""

    value: Json
    file: Path | str
    text: str = ""
    first_line: int = 1

    def line(self, location: Location) -> int | None:
        """The line of the value at `location`, or of the nearest one above it that exists."""
        node = self._outline
        if node is None:
            return None
        mark = node.start_mark
        for step in location:
            if isinstance(node, yaml.MappingNode):
                found = [pair for pair in node.value if pair[0].value == step]
                if not found:
                    break
                key, node = found[-1]
                mark = key.start_mark
            elif isinstance(node, yaml.SequenceNode) and isinstance(step, int) and step < len(node.value):
                node = node.value[step]
                mark = node.start_mark
            else:
                break
        return int(mark.line) + self.first_line

    def error(self, cause: str, location: Location = ()) -> InputError:
        return InputError(cause, self.file, self.line(location))

    @cached_property
    def _outline(self) -> yaml.Node | None:
        # JSON without its comments is YAML, whose parser keeps positions. Only mistakes pay for this.
        text = _STRING_OR_COMMENT.sub(_as_yaml, self.text) if _JSON_START.match(self.text) else self.text
        try:
            outline: yaml.Node | None = yaml.compose(text.replace("\t", " "), _Loader)
        except (yaml.YAMLError, RecursionError):
            return None
        return outline


def read_document(path: Path) -> Document:
    return parse_document(read_text(path), path)


def read_documents(path: Path) -> list[Document]:
    """One document for each line of a JSON Lines file; any other file is one document."""
    text = read_text(path)
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if len(lines) > 1 and _is_json_object(lines[0][1]) and lines[1][1].lstrip().startswith("{"):
        return [parse_document(line, path, number) for number, line in lines]
    return [parse_document(text, path)]


def parse_document(text: str, file: Path | str, first_line: int = 1) -> Document:
    if not text.strip():
        raise InputError("the file is empty.", file)
    if fenced := _FENCED.fullmatch(text.rstrip()):
        text = fenced[1] + fenced[2]
    try:
        value = _parse_json(text, file) if _JSON_START.match(text) else yaml.load(text, _Loader)
        return Document(_plain(value, file), file, text, first_line)
    except json.JSONDecodeError as error:
        cause = f"not valid JSON at column {error.colno}: {error.msg}. Look for a missing comma, quote or bracket."
        raise InputError(cause, file, error.lineno + first_line - 1) from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + first_line if error.problem_mark else None
        cause = (
            f"not valid YAML: {error.problem}. Indent with spaces, and put quotes around text "
            "that holds ': ', starts with '{{' or '*', or has a '?' or ',' between {braces}."
        )
        raise InputError(cause, file, line) from None
    except yaml.YAMLError:
        raise InputError("this is not a text file of JSON or YAML.", file) from None
    except RecursionError:
        raise InputError(f"the data is nested deeper than {limits.DOCUMENT_DEPTH} levels.", file) from None
    except ValueError as error:
        raise InputError(f"a value cannot be read: {error}", file) from None


def as_yaml(value: Json) -> str:
    return str(yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110))


def _parse_json(text: str, file: Path | str) -> Json:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as strict_error:
        try:
            return json5.loads(text, strict=False)
        except ValueError as error:
            if str(file).lower().endswith((".yaml", ".yml")):
                return yaml.load(text, _Loader)
            # The strict parser stops at the first comment; the lenient one finds the real mistake.
            found = re.match(r"<string>:(\d+) (.*) at column (\d+)", str(error), re.S)
            if found:
                strict_error.lineno, strict_error.colno = int(found[1]), int(found[3])
                strict_error.msg = found[2].replace("\n", "\\n")
            raise strict_error from None


def _is_json_object(line: str) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False


def _as_yaml(token: re.Match[str]) -> str:
    if token[0][0] == "/":
        return "\n" * token[0].count("\n") + " "
    # Keys are needed to follow a location. Values are not, and some of JSON's are invalid YAML.
    return token[0] if token.string[token.end() : token.end() + 8].lstrip().startswith(":") else '""'


def _plain(value: Json, file: Path | str) -> Json:
    """A copy that any database and terminal can take: aliases expanded, within the limits."""
    room = limits.DOCUMENT_VALUES

    def copy(value: Json, depth: int) -> Json:
        nonlocal room
        room -= 1
        if room < 0:
            raise InputError(f"the file holds more than {limits.DOCUMENT_VALUES:,} values, the limit.", file)
        if depth > limits.DOCUMENT_DEPTH:
            raise RecursionError
        if isinstance(value, dict):
            return {copy(str(key), depth): copy(item, depth + 1) for key, item in value.items()}
        if isinstance(value, list):
            return [copy(item, depth + 1) for item in value]
        if isinstance(value, str):
            return storable(value)
        if isinstance(value, float) and not math.isfinite(value):
            return None
        return value if value is None or isinstance(value, int | float) else str(value)

    return copy(value, 0)


def storable(text: str) -> str:
    """Text without what UTF-8 or PostgreSQL cannot hold: half a surrogate pair, or NUL."""
    if not text.isascii():
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\0", "")


class _Loader(yaml.SafeLoader):
    """YAML 1.2's scalars: in 1.1, a tree's `yes:` and `no:` would be booleans, and `12:30` a number."""

    yaml_implicit_resolvers: ClassVar[dict[str, list[tuple[str, re.Pattern[str]]]]] = {}  # type: ignore[misc]

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Json, Json]:
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise yaml.MarkedYAMLError(problem="text starts with a bracket", problem_mark=key.start_mark)
            if key.value in seen:
                problem = f"'{key.value}' is given twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(key.value)
            if key.value != "<<":
                key.tag = "tag:yaml.org,2002:str"
        return super().construct_mapping(node, deep)


class _Dumper(yaml.SafeDumper):
    """Quotes any text that either version of YAML would take for something else."""

    def ignore_aliases(self, data: object) -> bool:
        return True


for _tag, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(?:0|[1-9][0-9]*)",
    "float": r"[-+]?(?:(?:[0-9]+\.[0-9]+|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)",
    "merge": r"<<",
}.items():
    for _kind in (_Loader, _Dumper):
        _kind.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"(?:{_pattern})\\Z"), None)
