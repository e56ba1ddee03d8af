"""A table of a realm's characters, as a spreadsheet or the mysql client saves it: GUIDs and names."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

from greenroom.errors import InputError
from greenroom.project.files import read_text, storable

_GUID = re.compile(r"(?:character|char|player)?(?:guid|id)")
_NAME = re.compile(r"(?:character|char|player)?name")
# A spreadsheet may group the digits, or add a decimal point.
_NUMBER = re.compile(r"(\d{1,3}(?:[,.'\s]\d{3}){1,6}|\d{1,20})(?:[.,]0{1,2})?")
_HEADER_WITHIN = 10


def looks_like_names(text: str) -> bool:
    return _table(text[:20_000].rpartition("\n")[0] or text) is not None


def read_names(path: Path) -> tuple[dict[int, str], list[str]]:
    """The name for each GUID, and the rows that give none."""
    table = _table(storable(read_text(path)))
    if table is None:
        raise InputError("the columns are not clear. Put 'guid,name' on the first line.", path)
    names, unread = dict[int, str](), []
    for line, guid, name in table:
        if "\n" in guid + name:
            raise InputError("a quote on this line does not close before its end. Close it, or remove it.", path, line)
        number = _NUMBER.fullmatch(guid)
        if name in ("", "NULL", "\\N"):
            continue
        if number:
            key = int(re.sub(r"\D", "", number[1]))
            if names.setdefault(key, name) != name:
                raise InputError(f"the GUID {key} is both {names[key]} and {name}. Remove one.", path, line)
        elif not _GUID.fullmatch(_heading(guid)):
            unread.append(f"{guid} {name}".strip())
    return names, unread


def _table(text: str) -> list[tuple[int, str, str]] | None:
    """Each row's line, GUID and name."""
    for delimiter in ",;\t|":
        try:
            rows = list(_rows(text, delimiter))
        except csv.Error:
            continue
        for number, (_, row) in enumerate(rows[:_HEADER_WITHIN], 1):
            headings = [*map(_heading, row)]
            guid = _column(headings, "guid", _GUID)
            name = _column(headings, "name", _NAME)
            if guid is not None and name is not None:
                return [(line, row[guid], row[name]) for line, row in rows[number:] if len(row) > max(guid, name)]
        # With no header, the GUID comes first and the name is the first word: `characters` has the account between.
        found = [(line, row[0], next((cell for cell in row[1:] if not cell.isdigit()), "?")) for line, row in rows]
        if found and all(guid.isdigit() and (name.isalpha() or not name) for _, guid, name in found):
            return found
    return None


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Those that are not blank, each with the line where it starts."""
    read, line = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True), 1
    for row in read:
        if "".join(row).strip():
            yield line, [cell.strip() for cell in row]
        line = read.line_num + 1


def _heading(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.lower())


def _column(headings: list[str], usual: str, others: re.Pattern[str]) -> int | None:
    if usual in headings:
        return headings.index(usual)
    return next((at for at, heading in enumerate(headings) if others.fullmatch(heading)), None)
