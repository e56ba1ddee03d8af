"""Checks text that is still in an editor, as the file that it would be."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial, reduce
from operator import getitem
from pathlib import Path
from typing import Literal, TypeAlias

from greenroom.authoring.card_parts import Part
from greenroom.authoring.check import whole_trees
from greenroom.authoring.rehearsal_files import rehearsals_from
from greenroom.authoring.scenes import scenes_from
from greenroom.authoring.tree_check import (
    Level,
    Problem,
    check_tree_document,
    looks_like_rehearsal,
    state_written,
    written_by_others,
)
from greenroom.authoring.workspace import PROSE, Workspace
from greenroom.characters.cards import body_of, character_from
from greenroom.errors import InputError
from greenroom.memory.lore import Lorebook, lorebook_from
from greenroom.memory.lore.books import entries_in, entries_location
from greenroom.project.documents import Document, Location, dig, parse_document, parse_documents
from greenroom.replies.actions import ActionSpec
from greenroom.scenario.loader import read_tree
from greenroom.scenario.nodes import Broken, Condition, Query, Writer
from greenroom.scenario.state import effect_lines
from greenroom.scenario.tree import Node, Tree
from greenroom.types import Json, JsonObject

FileKind: TypeAlias = Literal["card", "scenario", "rehearsal", "check", "lorebook", "knowledge"]
_KINDS: dict[str, FileKind] = {
    "characters": "card",
    "rehearsals": "rehearsal",
    "checks": "check",
    "lore": "lorebook",
    "knowledge": "knowledge",
}


def outline(tree: Tree, workspace: Workspace, spans: bool = False) -> JsonObject:
    """The nodes are in the order that a trace numbers them. A `span` is [[line, column], [line, column]], from 1.

    `at` is a node's place in its file's data, and `keeps` the key of the state that may hold a question's answer.
    """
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
            "at": node.place.location,
            "keeps": node.name or node.question if isinstance(node, Query) and (node.name or node.caches) else None,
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
    """`data` is what the text holds, for the forms. `tree` is the outline of a tree in it, and `lore` of a book."""

    problems: list[Mark] = field(default_factory=list)
    tree: JsonObject | None = None
    data: Json = None
    lore: JsonObject | None = None


def kind_by_folder(name: str) -> FileKind:
    """Half-typed text says little about what it is meant to be, so the folder decides."""
    return _KINDS.get(name.partition("/")[0], "scenario")


def review(workspace: Workspace, name: str, part: Part, text: str, actions: list[ActionSpec]) -> Review:
    draft = _Draft(workspace, workspace.path(name), actions, Review())
    kind = kind_by_folder(name)
    try:
        if part == "tree":
            draft.tree(draft.parsed(text)[0], (), None)
        elif part == "lore":
            draft.data("lorebook", text)
        elif kind == "card":
            draft.card(draft.parsed(text)[0])
        elif kind != "knowledge" and draft.path.suffix.lower() not in PROSE:
            draft.data(kind, text)
    except InputError as error:
        draft.note(Problem("error", str(error)))
    return draft.found


def book_in(workspace: Workspace, name: str, part: Part, text: str) -> Lorebook | None:
    document = parse_document(text, workspace.path(name))
    location = character_from(document).book_location if kind_by_folder(name) == "card" and part != "lore" else ()
    return None if location is None else lorebook_from(document, location)


@dataclass(frozen=True)
class _Draft:
    workspace: Workspace
    path: Path
    actions: list[ActionSpec]
    found: Review

    def parsed(self, text: str) -> list[Document]:
        documents = parse_documents(text, self.path)
        self.found.data = documents[0].value if len(documents) == 1 else None
        return documents

    def data(self, kind: FileKind, text: str) -> None:
        documents = self.parsed(text)
        if kind == "lorebook":
            self.book(documents[0], ())
        elif kind == "check":
            scenes_from(documents, self.path)
        elif kind == "rehearsal" or looks_like_rehearsal(documents[0].value):
            rehearsals_from(documents, self.path)
        else:
            included = self.path.is_file() and self.path not in whole_trees(self.workspace.project)
            self.tree(documents[0], (), self.workspace.project.root, included)

    def card(self, document: Document) -> None:
        card = character_from(document)
        self.note(*(Problem("warning", warning) for warning in card.warnings))
        self.found.lore = {"at": [*body_of(document.value)[1], "character_book", "entries"], "entries": []}
        if card.book_location is not None:
            self.book(document, card.book_location)
        if card.scenario_location is not None:
            self.tree(document, card.scenario_location, None)

    def book(self, document: Document, location: Location) -> None:
        book, value = lorebook_from(document, location), reduce(getitem, location, document.value)
        self.note(*(Problem("warning", warning) for warning in book.warnings))
        way = entries_location(value)
        listed = found if isinstance(found := dig(value, *way), dict | list) else []
        places = {id(each): key for key, each in (listed.items() if isinstance(listed, dict) else enumerate(listed))}
        written = [each for each in entries_in(value) or () if isinstance(each, dict)]
        self.found.lore = {
            "at": [*location, *way],
            "entries": [
                {"key": places[id(given)], "on": entry.enabled and not entry.disable}
                | entry.model_dump(include={"name", "content", "keys", "constant", "state"})
                for given, entry in zip(written, book.entries, strict=True)
            ],
        }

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
