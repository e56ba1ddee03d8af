"""Parses an author's text into plain text and tags. What a macro gives is never parsed, so it is never syntax."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TypeAlias

from greenroom import limits

Nodes: TypeAlias = tuple["str | Tag", ...]

_TOKEN = re.compile(
    r"(\\\{\\\{|\\\}\\\}|\{\{(?!\{)|\}\}|```|<(?:user|bot|char|group|charifnotgroup)>"
    r"|<%(?:(?!<%).)*?%>|<script\b(?:(?!<script).)*?</script>|<style\b(?:(?!<style).)*?</style>)",
    re.IGNORECASE | re.DOTALL,
)
_HEAD = re.compile(r"\s*+(?P<flags>(?:/(?!/(?!/))|[#!:~]|\?(?=[a-z]++\s*+$))*+)\s*+(?P<name>//|\?|[\w-]*+)", re.ASCII)
_AFTER_THE_NAME = re.compile(r"\s*+(?:::|:)|\s|$")
_SHORTHAND = re.compile(r"\s*+([.$])([a-z](?:-?\w)*+)\s*+(\+\+|--|\|\|=?|\?\?=?|[-+=!<>]?=|[<>]|$)", re.I | re.ASCII)
_BARE_CONDITION = re.compile(r"(!?)\s*+([.$][a-z][\w-]*+)?", re.IGNORECASE | re.ASCII)
_ELSE_IF = re.compile(r"\s*+else\s++(?=if\s)", re.IGNORECASE)
_COMPARED = re.compile(r"[.$][a-z][\w-]*+\s*+(?:[=!]=|[<>])", re.IGNORECASE | re.ASCII)
_OLD_TIME = re.compile(r"\s*time_(UTC[+-]\d+)\s*", re.IGNORECASE)
_COMMA = re.compile(r"(?<!\\),")
_COLONS = re.compile("::")
# With this many arguments, the last one is what stands before the closing tag.
_OPENS_A_BLOCK = {"if": 1, "//": 0, "comment": 0, "trim": 0, "reverse": 0} | {
    f"{verb}{scope}var": 1 for verb in ("set", "add") for scope in ("", "global")
}
_ONE_ARGUMENT = {"//", "comment", "hiddenkey", "?", "reverse", "state", "var", "fact"}
_OPERATORS = {"": "getvar", "++": "incvar", "--": "decvar", "=": "setvar", "+=": "addvar"}


@dataclass(frozen=True)
class Tag:
    """`name` is in lower case, without `_` and `-`. `body` is None unless it has a closing tag.

    `written` is what stood between its braces, and `closed_by` the closing tag: together they give it back unexpanded.
    """

    name: str
    arguments: tuple[Nodes, ...] = ()
    flags: str = ""
    written: Nodes = ()
    body: Nodes | None = None
    closed_by: str = ""

    @property
    def parts(self) -> tuple[Nodes, ...]:
        return self.arguments if self.body is None else (*self.arguments, self.body)


@lru_cache(maxsize=1024)
def parse(text: str) -> Nodes:
    opened: list[list[str | Tag]] = [[]]
    pieces, in_code = _without_script_branches(_TOKEN.split(text)), False
    fences = pieces[1::2].count("```")
    for index, piece in enumerate(pieces):
        token = piece if index % 2 else ""
        if token == "```":
            # One that is never closed begins no code.
            fences -= 1
            in_code = not in_code and fences > 0
        if token == "{{" and len(opened) <= limits.MACRO_DEPTH:
            opened.append([])
        elif token == "}}" and len(opened) > 1:
            closed = _joined(opened.pop())
            opened[-1].append(_tag(closed))
        elif token.startswith("\\"):
            opened[-1].append(Tag("\\", written=(token,)))
        elif token[1:-1].isalpha():
            opened[-1].append(Tag(token[1:-1].lower(), written=(token[1:-1],)))
        elif token.startswith("<") and not in_code:
            opened[-1].append(Tag("<%>" if token[1] == "%" else "<style>" if token[2] in "tT" else "<script>"))
        else:
            opened[-1].append(piece)
    return _with_blocks(_joined([node for index, nodes in enumerate(opened) for node in ("{{" * bool(index), *nodes)]))


def _without_script_branches(pieces: list[str]) -> list[str]:
    """Of `<% if (…) { %>A<% } else { %>B<% } %>` only B is left: nothing was run, so nothing holds."""
    kept, hidden, depth = [*pieces], list[bool](), 0
    for index, piece in enumerate(pieces):
        if not (index % 2 and piece.startswith("<%")):
            kept[index] = "" if depth else piece
            continue
        code = piece.strip("<%>_-= \t\r\n")
        if code.startswith("}") and hidden:
            depth -= hidden.pop()
        if code.endswith("{"):
            hidden.append("".join(code.split()) != "}else{")
            depth += hidden[-1]
    return pieces if hidden else kept


def tags(nodes: Nodes) -> Iterator[Tag]:
    """All that may be evaluated, at any depth."""
    waiting = [*reversed(nodes)]
    while waiting:
        if isinstance(node := waiting.pop(), Tag):
            yield node
            if node.name not in ("//", "comment", "hiddenkey"):
                waiting += reversed([inner for part in node.parts for inner in part])


def plain(nodes: Nodes) -> str | None:
    """The text, if it holds no macro."""
    return None if any(isinstance(node, Tag) for node in nodes) else "".join(map(str, nodes))


def _joined(nodes: list[str | Tag]) -> Nodes:
    joined: list[str | Tag] = []
    text: list[str] = []
    for node in nodes:
        if isinstance(node, str):
            text.append(node)
        else:
            joined += ["".join(text), node]
            text = []
    return tuple(filter(None, [*joined, "".join(text)]))


def _tag(written: Nodes) -> Tag:
    first = written[0] if written and isinstance(written[0], str) else ""
    if otherwise := _ELSE_IF.match(first):
        return replace(_tag((first[otherwise.end() :], *written[1:])), name="else", written=written)
    if short := _SHORTHAND.match(first):
        return replace(_variable(short, _trimmed((first[short.end() :], *written[1:]))), written=written)
    if old := _OLD_TIME.fullmatch(first):
        return Tag("time", ((old[1],),), written=written)
    head = _HEAD.match(first)
    assert head
    name, flags = re.sub("[_-]", "", head["name"].lower()), head["flags"]
    gap = _AFTER_THE_NAME.match(first, head.end())
    if not (gap or name in ("//", "?")):
        return Tag("", written=written)
    rest = _with_blocks(_trimmed((first[gap.end() if gap else head.end() :], *written[1:])))
    arguments = _arguments(name, rest) if rest or (gap and "::" in gap[0]) else ()
    return Tag(name, arguments, flags, written)


def _arguments(name: str, rest: Nodes) -> tuple[Nodes, ...]:
    found = [rest] if name in _ONE_ARGUMENT else _split(rest, _COLONS)
    if name in ("random", "pick") and len(found) == 1:
        options = _split(rest, _COMMA)
        return tuple(
            tuple(each.replace("\\,", ",") if isinstance(each, str) else each for each in one) for one in options
        )
    # `{{if !.flag}}` is short for `{{if !{{.flag}}}}`.
    if name == "if" and (bare := _BARE_CONDITION.fullmatch(plain(found[0]) or "")) and bare[2]:
        found[0] = (*filter(None, [bare[1]]), _tag((bare[2],)))
    elif name == "if" and found[0] and isinstance(found[0][0], str) and _COMPARED.match(found[0][0]):
        found[0] = (_tag(found[0]),)
    return tuple(found)


def _variable(short: re.Match[str], value: Nodes) -> Tag:
    """A shorthand such as `{{.coins += 2}}`, as the macros that it is short for."""
    key, operator, value = (short[1].strip(".") + short[2],), short[3], _with_blocks(value)
    read = Tag("getvar", (key,))
    if operator[:2] in ("||", "??"):
        test = read if operator[0] == "|" else Tag("hasvar", (key,))
        otherwise = (Tag("setvar", (key, value)), read) if operator.endswith("=") else value
        return Tag("if", ((test,), (read, Tag("else"), *otherwise)))
    arguments = (key, value) if value or operator not in ("", "++", "--") else (key,)
    return Tag(_OPERATORS.get(operator, f"{operator}var"), arguments)


def _split(nodes: Nodes, separator: re.Pattern[str]) -> list[Nodes]:
    parts: list[list[str | Tag]] = [[]]
    for node in nodes:
        first, *others = separator.split(node) if isinstance(node, str) else [node]
        parts[-1].append(first)
        parts += ([other] for other in others)
    return [_trimmed(tuple(part)) for part in parts]


def _trimmed(nodes: Nodes) -> Nodes:
    trimmed = [*filter(None, nodes)]
    if trimmed and isinstance(trimmed[0], str):
        trimmed[0] = trimmed[0].lstrip()
    if trimmed and isinstance(trimmed[-1], str):
        trimmed[-1] = trimmed[-1].rstrip()
    return tuple(filter(None, trimmed))


def _with_blocks(nodes: Nodes) -> Nodes:
    """Pairs closing tags with opening ones. In RisuAI, any closing tag ends the nearest `{{#block}}`."""
    done: list[str | Tag] = []
    openers: dict[str, list[int]] = defaultdict(list)
    for node in nodes:
        if isinstance(node, Tag) and "/" in node.flags:
            start = max(openers.get(node.name, [])[-1:] + openers["#"][-1:], default=None)
            if start is not None and isinstance(opener := done[start], Tag):
                closer = "{{" + (plain(node.written) or "/") + "}}"
                done[start:] = [replace(opener, body=tuple(done[start + 1 :]), closed_by=closer)]
                for places in openers.values():
                    while places and places[-1] >= start:
                        places.pop()
                continue
        elif isinstance(node, Tag) and node.body is None:
            if _OPENS_A_BLOCK.get(node.name) == len(node.arguments) and "#" not in node.flags:
                openers[node.name].append(len(done))
            elif "#" in node.flags and (node.arguments or node.name not in ("user", "char")):
                openers["#"].append(len(done))
        done.append(node)
    return tuple(done)
