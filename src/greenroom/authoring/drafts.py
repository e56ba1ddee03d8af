"""Checks text that is still in an editor, as the file that it would be."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Literal, TypeAlias

from greenroom.authoring.card_parts import Part
from greenroom.authoring.check import whole_trees
from greenroom.authoring.rehearsal_files import rehearsals_from
from greenroom.authoring.tree_check import (
    Level,
    Problem,
    check_tree_document,
    looks_like_rehearsal,
    state_written,
    written_by_others,
)
from greenroom.authoring.workspace import PROSE, Workspace
from greenroom.characters.cards import character_from
from greenroom.errors import InputError
from greenroom.memory.lore import lorebook_from
from greenroom.project.documents import Document, Location, parse_document, parse_documents
from greenroom.replies.actions import ActionSpec
from greenroom.scenario.loader import read_tree
from greenroom.scenario.nodes import Broken, Condition, Writer
from greenroom.scenario.state import effect_lines
from greenroom.scenario.tree import Node, Tree
from greenroom.types import JsonObject

FileKind: TypeAlias = Literal["card", "scenario", "rehearsal", "lorebook", "knowledge"]
_KINDS: dict[str, FileKind] = {
    "characters": "card",
    "rehearsals": "rehearsal",
    "lore": "lorebook",
    "knowledge": "knowledge",
}


def outline(tree: Tree, workspace: Workspace, spans: bool = False) -> JsonObject:
    """The nodes are in the order that a trace numbers them. A `span` is [[line, column], [line, column]], from 1."""
    name_of, identify = cache(workspace.name_of), node_ids(tree, workspace)

    def describe(node: Node) -> JsonObject:
        document, writes = node.place.document, isinstance(node, Writer)
        return {
            "id": identify(node),
            "type": node.type,
            "name": node.name,
            "text": "" if writes else node.summary(),
            "note": node.remark().strip(" ()"),
            "broken": isinstance(node, Broken),
            "does": effect_lines(node.effects) if isinstance(node, Writer) else [],
            "yes": effect_lines(node.yes) if isinstance(node, Condition) else [],
            "no": effect_lines(node.no) if isinstance(node, Condition) else [],
            "children": [child.number for child in node.children],
            "file": name_of(document.file),
            "span": document.positions.span(node.place.location) if spans else None,
        }

    declared = {var.name for node in tree.nodes for _, effects in node.blocks() for var in effects.create_vars}
    nodes = [describe(node) for node in tree.nodes]
    return {"name": tree.name, "nodes": nodes, "vars": sorted(declared), "state": sorted(state_written(tree))}


def node_ids(tree: Tree, workspace: Workspace) -> Callable[[Node], str]:
    """A node's id is the same whichever tree includes its file, and whether or not a card is around it."""
    name_of, top = cache(workspace.name_of), tree.root.place

    def identify(node: Node) -> str:
        inner = node.place.location[len(top.location) if node.place.document is top.document else 0 :]
        return f"{name_of(node.place.document.file)}#{'/'.join(map(str, inner))}"

    return identify


@dataclass(frozen=True)
class Mark:
    """A problem. `line` is None where it is about the whole text, or about another file."""

    level: Level
    message: str
    line: int | None


@dataclass
class Review:
    """`tree` is the outline of a tree in the text, and `persona` holds a persona's fields as they are written."""

    problems: list[Mark] = field(default_factory=list)
    tree: JsonObject | None = None
    persona: JsonObject | None = None


def kind_by_folder(name: str) -> FileKind:
    """Half-typed text says little about what it is meant to be, so the folder decides."""
    return _KINDS.get(name.partition("/")[0], "scenario")


def review(workspace: Workspace, name: str, part: Part, text: str, actions: list[ActionSpec]) -> Review:
    draft = _Draft(workspace, workspace.path(name), actions, Review())
    kind = kind_by_folder(name)
    try:
        if part == "tree":
            draft.tree(parse_document(text, draft.path), (), None)
        elif kind == "card":
            draft.card(parse_document(text, draft.path))
        elif kind != "knowledge" and draft.path.suffix.lower() not in PROSE:
            draft.data(kind, text)
    except InputError as error:
        draft.note(Problem("error", str(error)))
    return draft.found


@dataclass(frozen=True)
class _Draft:
    workspace: Workspace
    path: Path
    actions: list[ActionSpec]
    found: Review

    def data(self, kind: FileKind, text: str) -> None:
        documents = parse_documents(text, self.path)
        if kind == "lorebook":
            self.note(*(Problem("warning", warning) for warning in lorebook_from(documents[0]).warnings))
        elif kind == "rehearsal" or looks_like_rehearsal(documents[0].value):
            rehearsals_from(documents, self.path)
        else:
            included = self.path.is_file() and self.path not in whole_trees(self.workspace.project)
            self.tree(documents[0], (), self.workspace.project.root, included)

    def card(self, document: Document) -> None:
        if isinstance(document.value, dict) and "data" not in document.value and not document.is_json:
            self.found.persona = {key: value for key, value in document.value.items() if key != "extensions"}
        card = character_from(document)
        book = None if card.book_location is None else lorebook_from(document, card.book_location)
        self.note(*(Problem("warning", warning) for warning in (*card.warnings, *(book.warnings if book else ()))))
        if card.scenario_location is not None:
            self.tree(document, card.scenario_location, None)

    def tree(self, document: Document, location: Location, root: Path | None, included: bool = False) -> None:
        tree = read_tree(document, location, root)
        quest = partial(written_by_others, self.workspace.project.root, self.path)
        self.note(*check_tree_document(document, location, root, self.actions, included, quest))
        self.found.tree = outline(tree, self.workspace, spans=True)

    def note(self, *problems: Problem) -> None:
        for problem in problems:
            here = re.match(rf"{re.escape(str(self.path))}(?::(\d+))?: ", problem.message)
            message = self.workspace.shorten(problem.message[here.end() :] if here else problem.message)
            self.found.problems.append(Mark(problem.level, message, int(here[1]) if here and here[1] else None))
