"""Writes new data into a YAML or JSON text. What is unchanged keeps its layout, and comments move with their items."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path

import yaml

from greenroom.errors import InputError
from greenroom.project.documents import Document, parse_document
from greenroom.project.positions import last_in
from greenroom.project.yaml_text import as_flow_yaml, as_yaml
from greenroom.types import Json

# Finding places in a text is slow. Plain JSON has no comments to lose, so a long one is written anew.
_LONG_JSON = 50_000
_COMMENTS_ABOVE = re.compile(r"(?:^ *#.*\n)*\Z", re.MULTILINE)
_YAML_COMMENT, _JSON_COMMENT = re.compile(r"(?<=\s)#.*"), re.compile(r"(?<=\s)//.*|/\*.*?\*/")
_BEFORE_A_COMMA = re.compile(r"(?:\s|#.*|//.*|/\*(?s:.*?)\*/)*+(?=,)")


def rewritten(text: str, file: Path | str, value: Json) -> str:
    """The result is read back, so a text that is too unusual to change is refused and never damaged."""
    document = parse_document(text, file)
    if _same(document.value, value):
        return text
    if document.is_json and len(text) > _LONG_JSON:
        with suppress(ValueError):
            json.loads(text)
            return json.dumps(value, ensure_ascii=False, indent=2) + "\n"
    with suppress(InputError, _TooUnusualError):
        changed = text.replace(document.text, _Rewriter(document, value).whole())
        if _same(parse_document(changed, file).value, value):
            return changed
    raise InputError("this change cannot be written around the file's anchors or layout. Make it in the text.", file)


class _TooUnusualError(Exception):
    pass


@dataclass(frozen=True)
class _Entry:
    """A key with its value, or a list's item. `above` is what lies between it and the line of the entry before."""

    key: str | None
    value: Json
    node: yaml.Node
    start: int
    end: int
    above: str = ""
    beside: str = ""


class _Rewriter:
    def __init__(self, document: Document, new: Json) -> None:
        self._text, self._is_json, self._old, self._new = document.text, document.is_json, document.value, new
        self._root = document.positions.root
        self._before, self._after = (Counter(map(_spelling, _tables(each))) for each in (self._old, new))
        # The text of each table of the old data, for those that turn up elsewhere: its comments, and itself.
        self._written: dict[str, tuple[str, str]] = {}

    def whole(self) -> str:
        if not isinstance(self._root, yaml.CollectionNode):
            raise _TooUnusualError
        self._note(self._root, self._old, "")
        start, end = self._span(self._root)
        if self._is_edited(self._old, self._new):
            start, end, middle = self._collection(self._root, self._old, self._new)
        else:
            middle = self._flow(self._new, 0) if self._is_json else self._block(self._new)
        return self._text[:start] + middle + self._text[end:]

    def _note(self, node: yaml.Node, value: Json, comments: str) -> None:
        is_whole = self._is_json or not _is_flow(node) or node.start_mark.line == node.end_mark.line
        if isinstance(value, dict) and is_whole:
            start, end = self._span(node)
            indent = self._indent_at(start) if _is_flow(node) else node.start_mark.column
            self._written.setdefault(_spelling(value), (_dedented(comments), _shifted(self._text[start:end], -indent)))
        with suppress(_TooUnusualError):
            for entry in self._entries(node, value) if isinstance(value, dict | list) and value else ():
                if entry.node.start_mark.index >= entry.start:
                    self._note(entry.node, entry.value, f"{entry.above}\n{entry.beside}" if entry.key is None else "")

    def _is_edited(self, old: Json, new: Json) -> bool:
        """Rather than replaced, or moved to make room for something else."""
        if not (type(old) is type(new) and isinstance(old, dict | list) and old and new):
            return False
        return not (self._has_left(old) or self._has_arrived(new))

    def _has_left(self, old: Json) -> bool:
        return isinstance(old, dict) and self._after[_spelling(old)] >= self._before[_spelling(old)]

    def _has_arrived(self, new: Json) -> bool:
        return isinstance(new, dict) and self._before[_spelling(new)] >= self._after[_spelling(new)]

    def _collection(self, node: yaml.Node, old: Json, new: Json) -> tuple[int, int, str]:
        """A stretch of the text, and what takes its place."""
        entries = self._entries(node, old)
        join = self._flow_entries if _is_flow(node) else self._block_entries
        return join(node, entries, self._paired(entries, new))

    def _paired(self, entries: list[_Entry], new: Json) -> list[tuple[_Entry | None, str | None, Json]]:
        """Each new entry's key and value, after the old entry that it continues."""
        if isinstance(new, dict):
            kept = [(entry, entry.key, new[entry.key]) for entry in entries if entry.key in new]
            known = {entry.key for entry in entries}
            return [*kept, *((None, key, value) for key, value in new.items() if key not in known)]
        alike: dict[str, list[_Entry]] = {}
        for entry in reversed(entries):
            alike.setdefault(_spelling(entry.value), []).append(entry)
        found = [same.pop() if (same := alike.get(_spelling(value))) else None for value in new]
        left = sorted((each for same in alike.values() for each in same), key=lambda entry: entry.start)
        edited = [entry for entry in left if not self._has_left(entry.value)]
        for place, value in enumerate(new):
            if not found[place] and edited and not self._has_arrived(value):
                found[place] = edited.pop(0)
        # What takes the place of the item that held it has that item's comments.
        for place, value in enumerate(new):
            holders = (each for each in edited if _spelling(value) in map(_spelling, _tables(each.value)))
            if not found[place] and (holder := next(holders, None)):
                edited.remove(holder)
                found[place] = replace(holder, above=holder.above + self._comments_left(holder, value))
        return [(entry, None, value) for entry, value in zip(found, new, strict=True)]

    def _comments_left(self, holder: _Entry, inner: Json) -> str:
        """Those in the holder's text that do not come along with `inner`."""
        its, indent = "".join(self._written.get(_spelling(inner), ())), " " * self._indent_at(holder.start)
        found = (_JSON_COMMENT if self._is_json else _YAML_COMMENT).findall(self._text, holder.start, holder.end)
        lines = [f"{each}\n{indent}" if self._is_json else f"{indent}{each}\n" for each in found if each not in its]
        return "".join(lines)

    def _entries(self, node: yaml.Node, value: Json) -> list[_Entry]:
        keys: list[str | None] = [*value] if isinstance(value, dict) else [None] * len(value)
        if len(keys) != len(node.value):
            raise _TooUnusualError
        entries, end = list[_Entry](), node.start_mark.index
        for key, child in zip(keys, node.value, strict=True):
            first, inner = (child, child) if key is None else child
            start = first.start_mark.index
            if key is None and not _is_flow(node):
                start = self._dash_after(end, node.start_mark.column) if entries else end
            end = max(self._end_of(inner), start)
            end = end if _is_flow(node) else self._line_end(end)
            entries.append(_Entry(key, value[len(entries) if key is None else key], inner, start, end))
        return self._with_flow_gaps(node, entries) if _is_flow(node) else self._with_block_gaps(node, entries)

    def _with_block_gaps(self, node: yaml.Node, entries: list[_Entry]) -> list[_Entry]:
        column, first = node.start_mark.column, entries[0].start
        # A comment at the top of a file is about the whole of it.
        owns = node is not self._root and not self._text[first - column : first].strip()
        top = _COMMENTS_ABOVE.search(self._text, max(0, first - 10_000), first - column) if owns else None
        starts = [top.start() if top else first - column, *(entry.end + 1 for entry in entries)]
        return [
            replace(each, above=self._text[at : each.start - column]) for each, at in zip(entries, starts, strict=False)
        ]

    def _with_flow_gaps(self, node: yaml.Node, entries: list[_Entry]) -> list[_Entry]:
        found, above = [], self._text[node.start_mark.index + 1 : entries[0].start]
        for entry, following in zip_longest(entries, entries[1:]):
            gap = self._text[entry.end : following.start if following else node.end_mark.index - 1]
            if comma := _BEFORE_A_COMMA.match(gap):
                gap = gap[: comma.end()] + gap[comma.end() + 1 :]
            beside = gap.partition("\n")[0].rstrip() if "\n" in gap or not following else ""
            found.append(replace(entry, above=above, beside=beside))
            above = gap[len(beside) :]
        return found

    def _block_entries(
        self, node: yaml.Node, entries: list[_Entry], pairs: list[tuple[_Entry | None, str | None, Json]]
    ) -> tuple[int, int, str]:
        column, lines = node.start_mark.column, list[str]()
        for entry, key, value in pairs:
            body = entry and self._changed(entry, value)
            if body is None:
                is_unwrapped = key is None and self._has_arrived(value)
                body = self._block_entry(
                    key, value, _comment_on(self._text, entry) if entry and not is_unwrapped else ""
                )
                body = _shifted(body, column)
            lines.append(f"{entry.above if entry else ''}{' ' * column}{body}")
        # What was said of a field that is gone may be about its neighbours too.
        gone = "".join(each.above for each in entries if each.key is not None and all(each is not p[0] for p in pairs))
        joined, first = gone + "\n".join(lines), entries[0].start
        if self._text[first - column : first].strip():
            return first, entries[-1].end, joined.lstrip(" ") if joined[column] not in "#\n" else f"\n{joined}"
        return first - column - len(entries[0].above), entries[-1].end, joined

    def _flow_entries(
        self, node: yaml.Node, entries: list[_Entry], pairs: list[tuple[_Entry | None, str | None, Json]]
    ) -> tuple[int, int, str]:
        indent, last = self._indent_at(entries[-1].start), entries[-1]
        usual = f"\n{' ' * indent}" if "\n" in last.above else " "
        joined, beside = "", ""
        for place, (entry, key, value) in enumerate(pairs):
            body = entry and self._changed(entry, value)
            if body is None:
                name = "" if key is None else f"{self._flow(key, None)}: "
                body = name + self._flow(value, indent if "\n" in usual else None)
            above = entry.above if entry and entry.above.strip() else usual if place or "\n" in usual else ""
            joined += f"{_after(beside, above)}{body}{',' if place < len(pairs) - 1 else ''}"
            beside = entry.beside if entry else ""
        closing = "".join(self._text[last.end : node.end_mark.index - 1].partition("\n")[1:])
        return node.start_mark.index + 1, node.end_mark.index - 1, joined + _after(beside, closing)

    def _changed(self, entry: _Entry, value: Json) -> str | None:
        """The entry's text with this value. None if it must be written anew."""
        if _same(entry.value, value):
            return self._text[entry.start : entry.end]
        is_alias = entry.node.start_mark.index < entry.start
        if is_alias or not self._is_edited(entry.value, value):
            return None
        start, end, middle = self._collection(entry.node, entry.value, value)
        return self._text[entry.start : start] + middle + self._text[end : entry.end]

    def _block(self, value: Json) -> str:
        if isinstance(value, dict) and (known := self._written.get(_spelling(value))):
            return known[1]
        pairs = value.items() if isinstance(value, dict) else ((None, each) for each in value)
        return "\n".join(self._block_entry(key, each) for key, each in pairs)

    def _block_entry(self, key: str | None, value: Json, comment: str = "") -> str:
        above = self._written.get(_spelling(value), ("", ""))[0]
        if not (isinstance(value, dict | list) and value):
            written = as_yaml([value] if key is None else {key: value}, width=10**9).removesuffix("\n")
        elif key is None:
            written = f"{above}- {_shifted(self._block(value), 2)}"
        else:
            name = as_yaml({key: 0}, width=10**9).removesuffix(" 0\n")
            written = _shifted(f"{name}\n{above}{self._block(value)}", 2)
        first, newline, rest = written.partition("\n")
        if comment and newline and not first.endswith(("|", "|-", ":")):
            return f"{comment}\n{written}"
        return f"{first}  {comment}{newline}{rest}" if comment else written

    def _flow(self, value: Json, indent: int | None) -> str:
        """On one line, if there is no `indent`."""
        if not self._is_json:
            return as_flow_yaml(value)
        if isinstance(value, dict) and (known := self._written.get(_spelling(value))):
            # On a line of its own, or the comment would be taken for one about the item before.
            return ("\n" if known[0] and indent is None else "") + _shifted("".join(known), indent or 0)
        is_new = self._written.keys().isdisjoint(map(_spelling, _tables(value)))
        if (indent is None and is_new) or not (isinstance(value, dict | list) and value):
            return json.dumps(value, ensure_ascii=False)
        if isinstance(value, dict):
            ends, items = "{}", [f"{self._flow(key, None)}: {self._flow(each, 0)}" for key, each in value.items()]
        else:
            ends, items = "[]", [self._flow(each, 0) for each in value]
        return _shifted(_shifted(f"{ends[0]}\n" + ",\n".join(items), 2) + f"\n{ends[1]}", indent or 0)

    def _span(self, node: yaml.Node) -> tuple[int, int]:
        end = self._end_of(node)
        return node.start_mark.index, end if _is_flow(node) else self._line_end(end)

    def _end_of(self, node: yaml.Node) -> int:
        """A block of text ends at the start of a later line."""
        end = int(last_in(node).end_mark.index)
        while self._text[end - 1].isspace():
            end -= 1
        return end

    def _line_end(self, at: int) -> int:
        return end if (end := self._text.find("\n", at)) >= 0 else len(self._text)

    def _indent_at(self, at: int) -> int:
        line = self._text[self._text.rfind("\n", 0, at) + 1 : at]
        return len(line) - len(line.lstrip())

    def _dash_after(self, at: int, column: int) -> int:
        if not (dash := re.compile(rf"^ {{{column}}}-", re.MULTILINE).search(self._text, at)):
            raise _TooUnusualError
        return dash.end() - 1


def _comment_on(text: str, entry: _Entry) -> str:
    """The one on the line of a value that is being replaced."""
    node = entry.node
    if not isinstance(node, yaml.ScalarNode) and not _is_flow(node):
        rest = text[entry.start : node.start_mark.index].partition("\n")[0]
    elif getattr(node, "style", None) in ("|", ">"):
        rest = text[node.start_mark.index : entry.end].partition("\n")[0]
    else:
        rest = text[max(node.end_mark.index, entry.start) : entry.end]
    return rest[rest.index("#") :] if "#" in rest else ""


def _after(comment: str, text: str) -> str:
    """A comment runs to the end of its line."""
    return f"{comment}\n{text}" if re.search("#|//", comment) and not text.startswith("\n") else comment + text


def _shifted(text: str, columns: int) -> str:
    """All lines but the first, which goes wherever it is put."""
    return re.sub(rf"\n {{0,{max(0, -columns)}}}(?=.)", "\n" + " " * max(0, columns), text)


def _dedented(comments: str) -> str:
    return "".join(f"{line.strip()}\n" for line in comments.split("\n") if line.strip())


def _tables(value: Json) -> Iterator[Json]:
    if isinstance(value, dict):
        yield value
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _tables(each)


def _same(one: Json, other: Json) -> bool:
    return _spelling(one) == _spelling(other)


def _spelling(value: Json) -> str:
    """With numbers as a browser has them, so that one that has been there and back counts as unchanged."""
    return json.dumps(json.loads(json.dumps(value), parse_int=float), sort_keys=True)


def _is_flow(node: yaml.Node) -> bool:
    return isinstance(node, yaml.CollectionNode) and bool(node.flow_style)
