"""A loaded tree. Nodes are immutable data: `walk.py` says what they do."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from greenroom.comparisons import Comparison
from greenroom.errors import InputError
from greenroom.project.documents import Document
from greenroom.types import Action, Json

_TABLE_MACRO = re.compile(r"\{\{\s*+(state|var|fact)(?>\s*(?:::|:|\s))([^{}]*+)(\{\{|\}\})", re.IGNORECASE)


@dataclass(frozen=True)
class SourceLocation:
    """Where something is written. `node` is how messages refer to the node there."""

    document: Document
    location: tuple[str | int, ...]
    node: str = ""

    def at(self, *steps: str | int) -> "SourceLocation":
        return SourceLocation(self.document, (*self.location, *steps), self.node)

    @property
    def line(self) -> int | None:
        return self.document.line(self.location)

    def error(self, cause: str) -> InputError:
        subject = self.node
        if "nodes" in self.location and self.line == self.document.first_line:
            # The Behavior Tree extension can save a whole tree on one line.
            path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.location)
            subject = f"{subject} at {path[1:]}".lstrip()
        return self.document.error(f"{subject}: {cause}" if subject else cause, self.location)


@dataclass(frozen=True)
class Mistake:
    """Something wrong with a tree as written. With a `fatal` one, the tree does not load."""

    place: SourceLocation
    cause: str
    fatal: bool = False

    def __str__(self) -> str:
        return str(self.place.error(self.cause))


@dataclass(frozen=True)
class Var:
    name: str
    value: float
    label: str


@dataclass(frozen=True)
class Effects:
    """What a writing node, or a `yes` or `no` block, does, in the order that it does it."""

    create_vars: tuple[Var, ...] = ()
    set_vars: tuple[tuple[str, float], ...] = ()
    set_state: tuple[tuple[str, Json], ...] = ()
    increment_state: tuple[tuple[str, float], ...] = ()
    add_scenarios: tuple[str, ...] = ()
    perform: tuple[Action, ...] = ()

    def __bool__(self) -> bool:
        return any(vars(self).values())


@dataclass(frozen=True, kw_only=True, eq=False)
class Node:
    """Types with nothing but children are plain nodes.

    `number` is its place in `Tree.nodes`, and `characters` its size as written, without its children.
    """

    type: str
    name: str
    number: int
    place: SourceLocation = field(repr=False)
    characters: int = field(default=0, repr=False)
    children: tuple["Node", ...] = ()

    def descend(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.descend()

    def topmost(self, numbers: Container[int]) -> list["Node"]:
        """The nodes with these numbers, leaving out those that are under another."""
        return [self] if self.number in numbers else [node for each in self.children for node in each.topmost(numbers)]


@dataclass(frozen=True, kw_only=True, eq=False)
class Broken(Node):
    """Stands for a node that is written wrongly: it fails, and says why."""

    cause: str


@dataclass(frozen=True, kw_only=True, eq=False)
class Subtree(Node):
    file: str


@dataclass(frozen=True, kw_only=True, eq=False)
class Loop(Node):
    """Without `rounds`, it goes on until its child fails."""

    rounds: int | None


@dataclass(frozen=True, kw_only=True, eq=False)
class Cooldown(Node):
    """`key` names its entry in `Position.cooldowns`."""

    key: str
    seconds: float
    turns: int


@dataclass(frozen=True, kw_only=True, eq=False)
class Writer(Node):
    effects: Effects


@dataclass(frozen=True, kw_only=True, eq=False)
class Condition(Node):
    yes: Effects
    no: Effects


@dataclass(frozen=True, kw_only=True, eq=False)
class Query(Condition):
    question: str
    statement: str | None
    cache_yes: bool
    cache_no: bool

    def caches(self, answer: bool) -> bool:
        return self.cache_yes if answer else self.cache_no


@dataclass(frozen=True, kw_only=True, eq=False)
class Roll(Condition):
    low: int
    high: int
    target: float


@dataclass(frozen=True, kw_only=True, eq=False)
class Check(Condition):
    source: Literal["state", "fact", "sentiment"]
    key: str
    comparison: Comparison


@dataclass(frozen=True)
class Tree:
    """`nodes` holds every node, the root first, in the order of a walk that visits them all.

    `fingerprint` changes with the tree's meaning, not with its layout or comments. `files` are the files
    that were read for it. `mistakes` are those that did not stop it from loading.
    """

    name: str
    nodes: tuple[Node, ...] = field(repr=False)
    fingerprint: str
    files: tuple[Path, ...]
    mistakes: tuple[Mistake, ...] = field(repr=False)

    @property
    def root(self) -> Node:
        return self.nodes[0]


def effects_of(node: Node) -> list[tuple[SourceLocation, Effects]]:
    if isinstance(node, Condition):
        return [(node.place.at("yes"), node.yes), (node.place.at("no"), node.no)]
    return [(node.place.at("data"), node.effects)] if isinstance(node, Writer) else []


def tables_read(text: str) -> list[tuple[str, str | None]]:
    """The table and key of each `{{state::key}}` and the like. A key that is itself a macro is None."""
    return [(table.lower(), key.strip() if end == "}}" else None) for table, key, end in _TABLE_MACRO.findall(text)]
