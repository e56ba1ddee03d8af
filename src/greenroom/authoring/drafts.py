"""Checks text that is still in an editor, as the file that it would be."""

import re
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal, TypeAlias

from greenroom.authoring.card_parts import Part
from greenroom.authoring.check import whole_trees
from greenroom.authoring.outline import outline
from greenroom.authoring.problems import Level, Problem
from greenroom.authoring.quests import written_by_others
from greenroom.authoring.rehearsal_files import rehearsals_from
from greenroom.authoring.tree_check import check_tree_document, looks_like_rehearsal
from greenroom.authoring.workspace import PROSE, Workspace
from greenroom.characters.cards import character_from
from greenroom.errors import InputError
from greenroom.memory.lore import lorebook_from
from greenroom.project.documents import Document, Location, parse_document, parse_documents
from greenroom.replies.actions import ActionSpec
from greenroom.scenario.loader import read_tree
from greenroom.types import JsonObject

FileKind: TypeAlias = Literal["card", "scenario", "rehearsal", "lorebook", "knowledge"]
_KINDS: dict[str, FileKind] = {
    "characters": "card",
    "rehearsals": "rehearsal",
    "lore": "lorebook",
    "knowledge": "knowledge",
}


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
