"""Reads the rows of some tables out of a MySQL dump. Nothing in it is ever executed."""

import gzip
import io
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from greenroom import limits
from greenroom.errors import InputError
from greenroom.project.files import decode, read_bytes, storable

# Values by column. Numbers are text too, since some tools quote them.
Row: TypeAlias = dict[str, str | None]

_STRING = r"""'(?:[^'\\]++|\\.|'')*+'|"(?:[^"\\]++|\\.|"")*+\""""
_COMMENT = r"--(?=\s|\Z|-)[^\r\n]*+|\#[^\r\n]*+|/\*.*?\*/"
_GAP = rf"(?:\s++|{_COMMENT})*+"
_NAME = r'(?:`[^`]++`|"[^"]++"|[\w$]++)'
_TABLE = rf"(?:(?P<database>{_NAME})\s*\.\s*)?(?P<table>{_NAME})"
_FLAGS = re.DOTALL | re.IGNORECASE

# Statements are found in bytes: one binary column elsewhere in the dump must not spoil the decoding of the rest.
_STATEMENT = re.compile(
    rf"""{_GAP}(?P<body>(?:[^;'"`#/-]++|{_STRING}|`[^`]*+`|{_COMMENT}|-|/(?!\*))*+)(?:;|\Z)""".encode(), _FLAGS
)
_HEAD = re.compile(
    r"(?:(?P<verb>INSERT|REPLACE)(?:\s+(?:LOW_PRIORITY|HIGH_PRIORITY|DELAYED|IGNORE|INTO)\b)*"
    rf"|CREATE\s+(?:OR\s+REPLACE\s+)?TABLE(?:\s+IF\s+NOT\s+EXISTS)?|(?P<use>USE)\b){_GAP}{_TABLE}",
    _FLAGS,
)
_TOKEN = re.compile(rf"""{_GAP}({_STRING}|`[^`]*+`|[^\s,()'"`]++|[,()])""", _FLAGS)
_ANY_STATEMENT = re.compile(
    rf"^[ \t]*(?:(?:INSERT(?: IGNORE)? INTO|REPLACE INTO|CREATE TABLE(?: IF NOT EXISTS)?) {_TABLE}\s*(?:\(|VALUES\b)"
    r"|-- (?:MySQL|MariaDB|phpMyAdmin SQL) dump|-- HeidiSQL)",
    re.IGNORECASE | re.MULTILINE,
)
_ESCAPES = {"0": "", "b": "\b", "n": "\n", "r": "\r", "t": "\t", "Z": "\x1a", "%": "\\%", "_": "\\_"}
_NOT_A_COLUMN = {"PRIMARY", "UNIQUE", "KEY", "INDEX", "CONSTRAINT", "FOREIGN", "FULLTEXT", "CHECK"}
_SNIFFED_BYTES = 65536
_GZIP = b"\x1f\x8b"


def looks_like_dump(data: bytes, path: Path) -> bool:
    start = data[:_SNIFFED_BYTES]
    if data.startswith(_GZIP):
        with suppress(zlib.error):
            start = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(start, _SNIFFED_BYTES)
    return path.name.lower().endswith((".sql", ".sql.gz")) or bool(_ANY_STATEMENT.search(decode(start)))


def looks_like_copied_rows(data: bytes) -> bool:
    """One of the module's tables as CSV, or as the mysql client prints it."""
    return any("bot_guid" in line and "player_guid" in line for line in decode(data[:4096]).splitlines()[:3])


def read_dump(path: Path, usual_columns: Mapping[str, Sequence[str]]) -> tuple[dict[str, list[Row]], list[str]]:
    """The rows of the tables in `usual_columns`, and the names of the other tables that have rows.

    The usual columns serve where the dump names none.
    """
    data, columns = _unpacked(path), dict(usual_columns)
    rows: dict[str, list[Row]] = defaultdict(list)
    others, database, database_of = dict[str, None](), "", dict[str, str]()
    for start, statement in _statements(data, path):
        head = _HEAD.match(decode(statement[:1000]))
        if head is None:
            continue
        table = _bare(head["table"])
        if head["use"]:
            database = table
        elif table not in columns:
            others |= {table: None} if head["verb"] else {}
        else:
            tokens = _tokens(decode(statement), head.end())
            try:
                if not head["verb"]:
                    columns[table] = _declared(tokens) or columns[table]
                    continue
                here = _bare(head["database"] or database)
                if database_of.setdefault(table, here) != here:
                    raise ValueError("it is in two databases, whose GUIDs would be mixed. Dump one realm at a time")
                rows[table] += _inserted(tokens, columns[table])
            except ValueError as error:
                raise InputError(f"{table} cannot be read: {error}.", path, _line(data, start)) from None
    return dict(rows), list(others)


def _unpacked(path: Path) -> bytes:
    data = read_bytes(path)
    if data.startswith(_GZIP):
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limits.FILE_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"the archive cannot be unpacked ({error}).", path) from None
        if len(data) > limits.FILE_BYTES:
            raise InputError(
                f"it unpacks to more than {limits.FILE_BYTES >> 20} MB, the limit. Dump fewer tables.", path
            )
    # PowerShell saves redirected output as UTF-16.
    return decode(data).encode() if b"\0" in data[:4] else data.removeprefix(b"\xef\xbb\xbf")


def _statements(data: bytes, path: Path) -> Iterator[tuple[int, bytes]]:
    position = 0
    while position < len(data):
        statement = _STATEMENT.match(data, position)
        if statement is None:
            cause = "a quote or comment after this line never closes, so the dump is cut short. Export it again."
            raise InputError(cause, path, _line(data, position))
        position = statement.end()
        if statement.end("body") == position and statement["body"].upper().startswith((b"INSERT", b"REPLACE")):
            cause = "this statement has no ; at its end, so the dump is cut short. Export it again."
            raise InputError(cause, path, _line(data, statement.start("body")))
        yield statement.start("body"), statement["body"]


def _tokens(text: str, position: int) -> Iterator[str]:
    while token := _TOKEN.match(text, position):
        position = token.end()
        yield token[1]


def _declared(tokens: Iterator[str]) -> list[str]:
    definitions = _listed(tokens) if next(tokens, "") == "(" else []
    return [_bare(each[0]) for each in definitions if each and each[0].upper() not in _NOT_A_COLUMN]


def _inserted(tokens: Iterator[str], columns: Sequence[str]) -> Iterator[Row]:
    token = next(tokens, "")
    if token == "(":
        columns = [_bare("".join(each)) for each in _listed(tokens)]
        token = next(tokens, "")
    if token.upper() not in ("VALUES", "VALUE"):
        raise ValueError("only INSERT with VALUES is understood")
    while True:
        if next(tokens, "") != "(":
            raise ValueError("a row is missing, so the dump is cut short. Export it again")
        yield dict(zip(columns, map(_value, _listed(tokens)), strict=False))
        following = next(tokens, "ON").upper()
        if following in ("ON", "AS"):
            return
        if following != ",":
            raise ValueError("a row is followed by neither a comma nor a semicolon")


def _listed(tokens: Iterator[str]) -> list[list[str]]:
    """The tokens of each item, up to the bracket that closes the list."""
    items, depth = [list[str]()], 0
    for token in tokens:
        depth += (token == "(") - (token == ")")
        if depth < 0:
            return items
        if token == "," and not depth:
            items.append([])
        else:
            items[-1].append(token)
    raise ValueError("a bracket never closes, so the dump is cut short. Export it again")


def _value(tokens: list[str]) -> str | None:
    """Anything but a literal, such as NOW(), is taken for NULL."""
    text = tokens[-1] if tokens else "NULL"
    if text[0] in "'\"":
        escape = re.compile(rf"\\(.)|{text[0] * 2}", re.DOTALL)
        return storable(escape.sub(lambda found: _ESCAPES.get(found[1], found[1] or text[0]), text[1:-1]))
    if re.fullmatch(r"0x(?:[0-9a-fA-F]{2})+", text):
        return storable(bytes.fromhex(text[2:]).decode(errors="replace"))
    return None if text.upper() in ("NULL", ")") else text


def _bare(name: str) -> str:
    return name.strip('`"').lower()


def _line(data: bytes, position: int) -> int:
    return data.count(b"\n", 0, position) + 1
