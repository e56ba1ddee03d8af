"""Turns a scenario file, or the tree inside a card, into a `Tree`."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TypedDict

from greenroom import limits
from greenroom.errors import InputError, did_you_mean
from greenroom.project.documents import Document, Location, read_document
from greenroom.project.files import locate, stem_of
from greenroom.scenario import nodes
from greenroom.scenario.fields import Fields, Mistake, SourceLocation, WrongNodeError, abridged, digest
from greenroom.scenario.nodes import Broken, Subtree
from greenroom.scenario.schema import BLOCK, COMMON, object_schema, ref
from greenroom.scenario.tree import Node, Tree
from greenroom.types import Json, JsonObject

# A node type is a class and one line here.
_CLASSES: tuple[type[Node], ...] = (
    nodes.Composite,
    nodes.RandomChild,
    nodes.Decorator,
    nodes.Loop,
    nodes.Cooldown,
    nodes.Subtree,
    nodes.Query,
    nodes.Roll,
    nodes.Check,
    nodes.Writer,
    nodes.Task,
)
NODE_TYPES = {name: each for each in _CLASSES for name in each.schemas}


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
    reader = _TreeReader(root)
    top = reader.node(
        value, SourceLocation(document, tuple(location)), 1, (Path(document.file).resolve() if root else Path(),)
    )
    name = top.name or stem_of(document.file)
    return Tree(name, tuple(top.descend()), digest(repr(top)), tuple(reader.documents), tuple(reader.fields.mistakes))


def json_schema() -> JsonObject:
    """For editors. The manual has a copy."""
    shared = dict.fromkeys(COMMON, True)
    node = {
        "type": "object",
        "required": ["type"],
        "properties": {**COMMON, "type": {**COMMON["type"], "enum": list(NODE_TYPES)}},
        "allOf": [
            {
                "if": {"properties": {"type": {"const": name}}, "required": ["type"]},
                "then": {**shape, "properties": {**shared, **shape["properties"]}},
            }
            for each in _CLASSES
            for name, shape in each.schemas.items()
        ],
    }
    block = {**object_schema("What happens on this outcome.", BLOCK), "type": ["object", "null"]}
    # Draft 7 is the newest that editors all support.
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Greenroom scenario",
        "allOf": [ref("node")],
        "definitions": {"node": node, "block": block},
    }


class _Head(TypedDict):
    type: str
    name: str
    number: int
    place: SourceLocation
    characters: int


class _TreeReader:
    def __init__(self, root: Path | None) -> None:
        self.fields = Fields()
        self.documents: dict[Path, Document] = {}
        self._root = root and root.resolve()
        self._resolve: Callable[[Path, str], Path] = cache(lambda folder, file: locate(folder, file).resolve())
        self._count = self._characters = 0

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
            return self._broken(head, f"a node must be an object with a 'type', not {abridged(value)}.", fatal=True)
        head["name"] = self.fields.text(value.get("name"), place.at("name"))
        head["place"] = place = replace(place, node=_title(value, head["name"]))
        head["type"] = kind = self._type(value, place)
        if kind:
            self.fields.mapping(value, place, [*_properties(kind), *COMMON])
        if kind == "subtree":
            return self._subtree(head, value.get("data"), depth, within)
        listed = self._children(kind, value, place)
        children = tuple(
            self.node(child, replace(at, node=f"in {place.node}"), depth + 1, within) for child, at in listed
        )
        if not kind:
            return Broken(**head, children=children, cause="the type is unknown.")
        if "node" in _properties(kind) and len(children) > 1:
            cause = f"'node' takes one node, not {len(children)}. Put them in a sequence or a selector."
            return replace(self._broken(head, cause, fatal=True), children=children)
        if "node" in _properties(kind) and not children:
            return self._broken(head, "'node' is missing. Give it one child node.")
        try:
            return NODE_TYPES[kind](**head, children=children, **NODE_TYPES[kind].read(kind, value, place, self.fields))
        except WrongNodeError as error:
            return (
                self._broken(head, error.cause) if error.cause else Broken(**head, cause=self.fields.mistakes[-1].cause)
            )

    def _type(self, value: JsonObject, place: SourceLocation) -> str:
        """For a misspelt type, the one that was meant, so that the rest of the node is still checked."""
        written = value.get("type")
        if isinstance(written, str) and written in NODE_TYPES:
            return written
        advice = did_you_mean(str(written), NODE_TYPES)
        cause = "'type' is missing." if written is None else f"unknown type '{written}'."
        self.fields.note(place.at("type"), cause + (advice or f" The types are: {', '.join(NODE_TYPES)}."), fatal=True)
        return next((kind for kind in NODE_TYPES if f"'{kind}'" in advice), "")

    def _children(self, kind: str, value: JsonObject, place: SourceLocation) -> list[tuple[Json, SourceLocation]]:
        takes = _properties(kind) if kind else value
        field = next((field for field in ("nodes", "node") if field in takes), None)
        if field is None or (given := value.get(field)) is None:
            return []
        if not isinstance(given, list):
            if field == "nodes":
                self.fields.note(place.at(field), f"'nodes' must be a list, not {abridged(given)}.", fatal=True)
            return [(given, place.at(field))] if field == "node" or isinstance(given, dict) else []
        return [(child, place.at(field, index)) for index, child in enumerate(given)]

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


def _properties(kind: str) -> JsonObject:
    return dict(NODE_TYPES[kind].schemas[kind]["properties"])


def _own_characters(value: Json) -> int:
    fields = value if isinstance(value, dict) else {"": value}
    return sum(len(repr(item)) for field, item in fields.items() if field not in ("node", "nodes"))


def _title(value: JsonObject, name: str) -> str:
    kind = value["type"] if isinstance(value.get("type"), str) and value["type"] in NODE_TYPES else "node"
    data = value.get("data")
    if isinstance(data, dict):
        data = data.get("state") or data.get("fact") if kind.startswith("check_") else None
    elif isinstance(data, list):
        data = next(iter(data), None)
    known_by = name or data
    return f"{kind} {abridged(known_by)}" if known_by and isinstance(known_by, str) else kind
