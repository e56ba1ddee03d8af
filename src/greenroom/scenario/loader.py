"""Turns a scenario file, or the tree inside a card, into a `Tree`."""

import hashlib
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Literal, TypedDict

from greenroom import limits
from greenroom.errors import InputError, did_you_mean
from greenroom.project.documents import Document, Location, read_document
from greenroom.project.files import locate, stem_of
from greenroom.scenario import schema
from greenroom.scenario.fields import Fields, brief
from greenroom.scenario.tree import (
    Broken,
    Check,
    Cooldown,
    Effects,
    Loop,
    Mistake,
    Node,
    Query,
    Roll,
    SourceLocation,
    Subtree,
    Tree,
    Writer,
)
from greenroom.types import Json, JsonObject

__all__ = ["Tree", "load_tree", "read_tree", "tree_from_document"]

_COOLDOWN_SECONDS = 5
_SOURCES: dict[str, Literal["state", "fact", "sentiment"]] = {
    "check_state": "state",
    "check_fact": "fact",
    "check_sentiment": "sentiment",
}


def load_tree(path: Path, root: Path | None = None) -> Tree:
    """Subtrees must lie within `root`, by default the file's folder."""
    tree = tree_from_document(read_document(path), root=root or path.parent)
    return replace(tree, files=(path.resolve(), *tree.files))


def tree_from_document(document: Document, location: Location = (), root: Path | None = None) -> Tree:
    """Without a `root`, as in a card, the tree may include no files."""
    tree = read_tree(document, location, root)
    for mistake in tree.mistakes:
        if mistake.fatal:
            raise mistake.place.error(mistake.cause)
    return tree


def read_tree(document: Document, location: Location = (), root: Path | None = None) -> Tree:
    """Reads on past fatal mistakes, so that a checker can list them all. Raises only at a limit."""
    value = document.value
    for step in location:
        value = value[step]
    reader = _Reader(root)
    top = reader.node(
        value, SourceLocation(document, tuple(location)), 1, (Path(document.file).resolve() if root else Path(),)
    )
    name = top.name or stem_of(document.file)
    return Tree(name, tuple(top.descend()), _digest(repr(top)), tuple(reader.documents), tuple(reader.fields.mistakes))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:16]


class _Head(TypedDict):
    type: str
    name: str
    number: int
    place: SourceLocation
    characters: int


class _Blocks(TypedDict):
    yes: Effects
    no: Effects


class _Reader:
    def __init__(self, root: Path | None) -> None:
        self.fields = Fields()
        self.documents: dict[Path, Document] = {}
        self._root = root and root.resolve()
        self._resolve: Callable[[Path, str], Path] = cache(lambda folder, file: locate(folder, file).resolve())
        self._count = self._characters = 0
        self._cooldowns: Counter[str] = Counter()

    def node(self, value: Json, place: SourceLocation, depth: int, within: tuple[Path, ...]) -> Node:
        """`within` is the chain of files that include this node, its own last."""
        if self._count >= limits.TREE_NODES:
            raise place.error(f"the tree has more than {limits.TREE_NODES:,} nodes with its subtrees, the limit.")
        if depth > limits.TREE_DEPTH:
            raise place.error(f"the tree is more than {limits.TREE_DEPTH} nodes deep, the limit. Make it flatter.")
        head = _Head(type="", name="", number=self._count, place=place, characters=_own_characters(value))
        self._count += 1
        self._characters += head["characters"]
        if self._characters > limits.TREE_CHARACTERS:
            most = f"{limits.TREE_CHARACTERS:,} characters"
            raise place.error(f"the tree has more than {most} with its subtrees, the limit.")
        if not isinstance(value, dict):
            return self._broken(head, f"a node must be an object with a 'type', not {brief(value)}.", fatal=True)
        head["name"] = self.fields.text(value.get("name"), place.at("name"))
        head["place"] = place = replace(place, node=_title(value, head["name"]))
        head["type"] = kind = self._type(value, place)
        if kind:
            self.fields.mapping(value, place, [*schema.TYPES[kind]["properties"], *schema.COMMON])
        if kind == "subtree":
            return self._subtree(head, value.get("data"), depth, within)
        listed = self._children(kind, value, place)
        children = tuple(
            self.node(child, replace(at, node=f"in {place.node}"), depth + 1, within) for child, at in listed
        )
        if not kind:
            return Broken(**head, children=children, cause="the type is unknown.")
        if "node" in schema.TYPES[kind]["properties"]:
            return self._decorator(head, value, children)
        if "nodes" in schema.TYPES[kind]["properties"]:
            return Node(**head, children=children)
        return self._leaf(head, value)

    def _type(self, value: JsonObject, place: SourceLocation) -> str:
        """For a misspelt type, the one that was meant, so that the rest of the node is still checked."""
        written = value.get("type")
        if isinstance(written, str) and written in schema.TYPES:
            return written
        advice = did_you_mean(str(written), schema.TYPES)
        cause = "'type' is missing." if written is None else f"unknown type '{written}'."
        self.fields.note(
            place.at("type"), cause + (advice or f" The types are: {', '.join(schema.TYPES)}."), fatal=True
        )
        return next((kind for kind in schema.TYPES if f"'{kind}'" in advice), "")

    def _children(self, kind: str, value: JsonObject, place: SourceLocation) -> list[tuple[Json, SourceLocation]]:
        takes = schema.TYPES[kind]["properties"] if kind else value
        field = next((field for field in ("nodes", "node") if field in takes), None)
        if field is None or (given := value.get(field)) is None:
            return []
        if not isinstance(given, list):
            if field == "nodes":
                self.fields.note(place.at(field), f"'nodes' must be a list, not {brief(given)}.", fatal=True)
            return [(given, place.at(field))] if field == "node" or isinstance(given, dict) else []
        return [(child, place.at(field, index)) for index, child in enumerate(given)]

    def _decorator(self, head: _Head, value: JsonObject, children: tuple[Node, ...]) -> Node:
        place = head["place"]
        if len(children) > 1:
            cause = f"'node' takes one node, not {len(children)}. Put them in a sequence or a selector."
            return replace(self._broken(head, cause, fatal=True), children=children)
        if not children:
            return self._broken(head, "'node' is missing. Give it one child node.")
        if head["type"] == "loop":
            rounds = self._amount(value, "loop", place)
            if rounds is not None and rounds > limits.LOOP_ROUNDS:
                self.fields.note(place.at("loop"), f"a loop stops after {limits.LOOP_ROUNDS} rounds. Lower 'loop'.")
            return Loop(**head, children=children, rounds=None if rounds is None else int(rounds))
        if head["type"] == "cooldown":
            seconds, turns = self._amount(value, "cooldown", place), self._amount(value, "turns", place)
            if seconds is None:
                seconds = _COOLDOWN_SECONDS if turns is None else 0
            key = head["name"] or self._cooldown_key(value)
            return Cooldown(**head, children=children, key=key, seconds=seconds, turns=int(turns or 0))
        return Node(**head, children=children)

    def _amount(self, value: JsonObject, field: str, place: SourceLocation) -> float | None:
        if value.get(field) is None:
            return None
        read = self.fields.number if field == "cooldown" else self.fields.whole
        amount = read(value[field], place.at(field))
        if amount is not None and amount < 0:
            self.fields.note(place.at(field), f"'{field}' must be 0 or more, not {amount}.")
            return 0
        return amount

    def _cooldown_key(self, value: JsonObject) -> str:
        # By content, so that an edit elsewhere in the tree does not hand the wait to another node.
        digest = _digest(repr(value["node"]))
        self._cooldowns[digest] += 1
        return f"{digest}-{self._cooldowns[digest]}"

    def _leaf(self, head: _Head, value: JsonObject) -> Node:
        kind, place, fields = head["type"], head["place"], self.fields
        if kind == "task":
            return Node(**head)
        if "yes" not in schema.TYPES[kind]["properties"]:
            return Writer(**head, effects=Effects(**{kind: fields.effect(kind, value.get("data"), place.at("data"))}))
        blocks = _Blocks(
            yes=fields.block(value.get("yes"), place.at("yes")), no=fields.block(value.get("no"), place.at("no"))
        )
        if kind == "query":
            return Query(
                **head,
                **blocks,
                question=fields.text(value.get("data"), place.at("data")),
                statement=fields.text(value.get("statement"), place.at("statement")) or None,
                cache_yes=fields.flag(value.get("cacheYes"), place.at("cacheYes")),
                cache_no=fields.flag(value.get("cacheNo"), place.at("cacheNo")),
            )
        known = schema.TYPES[kind]["properties"]["data"]["properties"]
        data = fields.mapping(value.get("data"), place.at("data"), known)
        data = {field: given for field, given in data.items() if field in known}
        return self._roll(head, blocks, data) if kind == "random_roll" else self._check(head, blocks, data)

    def _roll(self, head: _Head, blocks: _Blocks, data: JsonObject) -> Node:
        place = head["place"].at("data")
        if missing := [field for field in ("low", "high", "target") if data.get(field) is None]:
            example = '{"low": 1, "high": 20, "target": 11}'
            return self._broken(head, f"'data' lacks {' and '.join(missing)}. Write it like {example}.")
        low, high = (self.fields.whole(data[end], place.at(end)) for end in ("low", "high"))
        target = self.fields.number(data["target"], place.at("target"))
        if low is None or high is None or target is None:
            return Broken(**head, cause=self.fields.mistakes[-1].cause)
        if low > high:
            return self._broken(head, f"'low' ({low}) is above 'high' ({high}). Swap them.")
        return Roll(**head, **blocks, low=low, high=high, target=target)

    def _check(self, head: _Head, blocks: _Blocks, data: JsonObject) -> Node:
        source, place = _SOURCES[head["type"]], head["place"].at("data")
        key = self.fields.text(data.get(source), place.at(source))
        if not key and source != "sentiment":
            return self._broken(head, f"'data' needs '{source}', the key to test.")
        tests = {field: operand for field, operand in data.items() if field != source}
        if not tests:
            known = schema.TYPES[head["type"]]["properties"]["data"]["properties"]
            return self._broken(head, f"'data' needs a test: {', '.join(test for test in known if test != source)}.")
        comparison = self.fields.comparison(tests, place)
        if len(comparison.tests) < len(tests):
            return Broken(**head, cause=self.fields.mistakes[-1].cause)
        return Check(**head, **blocks, source=source, key=key, comparison=comparison)

    def _subtree(self, head: _Head, file: Json, depth: int, within: tuple[Path, ...]) -> Node:
        try:
            path = self._find(file, within)
            if path not in self.documents:
                self.documents[path] = read_document(path)
        except InputError as error:
            # A mistake inside the file is reported at its own line there.
            return self._broken(head, str(error), fatal=True)
        document = self.documents[path]
        child = self.node(document.value, SourceLocation(document, ()), depth + 1, (*within, path))
        return Subtree(**head, children=(child,), file=file)

    def _find(self, file: Json, within: tuple[Path, ...]) -> Path:
        if not isinstance(file, str) or not file.strip():
            raise InputError("'data' must be the path of a scenario file.")
        if self._root is None:
            raise InputError("a tree inside a card cannot include files. Paste the subtree in its place.")
        # Checked before the disk is touched: on Windows, even resolving //host/share reaches the network.
        if Path(file.replace("\\", "/")).anchor:
            raise InputError(f"'{file}' must be a path from this file's folder.")
        try:
            path = self._resolve(within[-1].parent, file)
        except (OSError, RuntimeError, ValueError) as error:
            raise InputError(f"'{file}' cannot be found ({error}).") from None
        if not path.is_relative_to(self._root):
            raise InputError(f"'{file}' is outside {self._root}. Move it into that folder.")
        # A mistake in it would be quoted, and settings and hidden files may hold keys.
        if path.suffix.lower() == ".toml" or any(step[0] == "." for step in path.relative_to(self._root).parts):
            raise InputError(f"'{file}' is not a scenario file.")
        if path in within:
            chain = " > ".join(each.name for each in (*within, path))
            raise InputError(f"the files include each other in a circle: {chain}. Remove one of the subtree nodes.")
        return path

    def _broken(self, head: _Head, cause: str, fatal: bool = False) -> Broken:
        self.fields.mistakes.append(Mistake(head["place"], cause, fatal))
        return Broken(**head, cause=cause)


def _own_characters(value: Json) -> int:
    fields = value if isinstance(value, dict) else {"": value}
    return sum(len(repr(item)) for field, item in fields.items() if field not in ("node", "nodes"))


def _title(value: JsonObject, name: str) -> str:
    kind = value["type"] if isinstance(value.get("type"), str) and value["type"] in schema.TYPES else "node"
    data = value.get("data")
    if isinstance(data, dict):
        data = data.get("state") or data.get("fact") if kind in _SOURCES else None
    elif isinstance(data, list):
        data = next(iter(data), None)
    known_by = name or data
    return f"{kind} {brief(known_by)}" if known_by and isinstance(known_by, str) else kind
