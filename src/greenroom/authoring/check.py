"""Checks any file that a user brings, or a whole project, without a model."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal, TypeAlias

from greenroom.authoring.kinds import Recognised, kind_of
from greenroom.authoring.name_check import NameCheck
from greenroom.authoring.rehearsal_files import read_rehearsals
from greenroom.authoring.tree_check import Problem, check_tree_document, looks_like_rehearsal, written_by_others
from greenroom.cast.catalog import Catalog, character_files, hidden_cards, scenario_file, tree_root
from greenroom.challenge.levels import Levels
from greenroom.characters.cards import read_character
from greenroom.characters.unused import unused_in_card, unused_in_texts
from greenroom.errors import GreenroomError, InputError, did_you_mean
from greenroom.importers.ollama_chat.conf import read_conf
from greenroom.importers.ollama_chat.names import read_names
from greenroom.importers.ollama_chat.realm import USUAL_COLUMNS
from greenroom.importers.ollama_chat.sql_dump import read_dump
from greenroom.importers.sillytavern_chat import chat_lines
from greenroom.memory.knowledge import read_knowledge
from greenroom.memory.knowledge.library import FileConditions
from greenroom.memory.lore import folder_warnings, lorebook_from, read_lorebook
from greenroom.memory.lore.books import may_be_book
from greenroom.models.choice import ModelChoices
from greenroom.project.documents import Document, read_document, read_documents
from greenroom.project.files import Audiences, fold, is_litter, list_files, locate, read_bytes
from greenroom.project.folder import SETTINGS_FILE, Project, is_project, load_project, read_dotenv
from greenroom.project.positions import Location
from greenroom.project.settings.loading import load_settings
from greenroom.replies.actions import ActionSpec, declared_actions
from greenroom.scenario.loader import load_tree, read_tree
from greenroom.types import JsonObject

Kind: TypeAlias = Literal["card", "lorebook", "scenario", "chat", "knowledge", "conf", "project"]


@dataclass
class Report:
    """`facts` are what the file's kind adds, such as a card's name."""

    file: Path
    kind: Kind
    problems: list[Problem] = field(default_factory=list)
    facts: JsonObject = field(default_factory=dict)

    @property
    def failed(self) -> bool:
        return any(problem.level == "error" for problem in self.problems)

    def warn(self, warnings: Iterable[str]) -> None:
        self.problems += [Problem("warning", warning) for warning in warnings]

    def note(self, notes: Iterable[str]) -> None:
        self.problems += [Problem("note", f"{self.file}: {note}") for note in notes]

    def to_json(self) -> JsonObject:
        return {"file": str(self.file), "kind": self.kind, "problems": [*map(asdict, self.problems)], **self.facts}


def check_file(path: Path, root: Path, kind: Recognised | None = None) -> Report:
    """`root` is the project's folder, within which a tree may include other files."""
    reported_as, check = _CHECKS[kind or kind_of(path)]
    report = Report(path, reported_as)
    try:
        check(report, root)
    except GreenroomError as error:
        report.problems.append(Problem("error", str(error)))
    return report


def check_project(folder: Path) -> Iterator[Report]:
    """The settings, then each file that they bring into play."""
    yield check_file(locate(folder, SETTINGS_FILE), folder, "project")
    try:
        project = load_project(folder)
    except GreenroomError:
        return
    files: dict[Recognised, Iterable[Path]] = {
        "card": character_files(project).values(),
        "scenario": whole_trees(project),
        "lorebook": filter(may_be_book, list_files(project.root / "lore")[0].values()),
        "knowledge": list_files(project.root / "knowledge")[0].values(),
    }
    for kind, paths in files.items():
        for path in paths:
            shown = folder / path.relative_to(project.root) if path.is_relative_to(project.root) else path
            yield check_file(shown, project.root, kind)


def check_folder(folder: Path, root: Path, note: Callable[[str], None]) -> Iterable[Report]:
    """A project, one of a project's folders, or any other."""
    if is_project(folder):
        return check_project(folder)
    whole = folder.resolve()
    in_project = is_project(whole.parent)
    if in_project:
        # As its project uses them: a subtree that is checked alone lacks its tree's vars and state.
        root = whole.parent if folder.is_absolute() else Path(os.path.normpath(folder / ".."))
        if used := [each for each in check_project(root) if each.file.resolve().is_relative_to(whole)]:
            return used
    # Not the folders within, which may hold anything: all of SillyTavern, for one.
    files = sorted(each for each in folder.glob("*") if each.is_file() and not is_litter(each.name))
    if not files:
        return check_project(folder)
    if not in_project:
        note(f"There is no {SETTINGS_FILE} in {whole}, so its files are checked one by one.")
    return (check_file(file, root) for file in files)


def whole_trees(project: Project) -> list[Path]:
    """A subtree is checked as part of the tree that includes it: alone, it lacks that tree's vars and state."""
    trees = {scenario_file(project, table.scenario) for table in project.settings.characters.values() if table.scenario}
    trees |= {path for path in list_files(project.root / "scenarios")[0].values() if kind_of(path) == "scenario"}
    included: set[Path] = set()
    for path in trees:
        with suppress(InputError):
            included |= {file.resolve() for file in load_tree(path, tree_root(project.root, path)).files} - {path}
    return sorted(trees - included)


def _card(report: Report, root: Path) -> None:
    card = read_character(report.file)
    book = None if card.book_location is None else lorebook_from(card.document, card.book_location)
    report.facts = {
        "name": card.name,
        "alternate_greetings": len(card.alternate_greetings),
        "lore_entries": len(book.entries) if book else 0,
    }
    report.warn([*card.warnings, *(book.warnings if book else ())])
    report.note(unused_in_card(card, book.texts if book else ()))
    if card.scenario_location is not None:
        quest = partial(written_by_others, root, report.file)
        report.problems += check_tree_document(card.document, card.scenario_location, None, _actions(root), quest=quest)
        report.problems += _unknown_groups(root, card.document, card.scenario_location, None)


def _lorebook(report: Report, root: Path) -> None:
    book = read_lorebook(report.file)
    report.facts = {"lore_entries": len(book.entries)}
    report.warn(book.warnings)
    report.note(unused_in_texts(book.texts))


def _scenario(report: Report, root: Path) -> None:
    first, *others = read_documents(report.file)
    if looks_like_rehearsal(first.value):
        read_rehearsals(report.file)
        report.problems.append(Problem("note", f"{report.file}: this is a rehearsal. `greenroom rehearse` runs it."))
    elif others:
        raise others[0].error("a scenario file holds one tree, and a second starts here.")
    else:
        quest = partial(written_by_others, root, report.file)
        report.problems += check_tree_document(first, (), tree_root(root, report.file), _actions(root), quest=quest)
        report.problems += _unknown_groups(root, first, (), tree_root(root, report.file))


def _unknown_groups(root: Path, document: Document, location: Location, includes_from: Path | None) -> list[Problem]:
    """Nothing if the settings or the tree are broken, which is a report of its own."""
    with suppress(InputError):
        return [*NameCheck(load_project(root)).tree(read_tree(document, location, includes_from))]
    return []


def _chat(report: Report, root: Path) -> None:
    report.facts = {"messages": len(chat_lines(read_documents(report.file)))}


def _knowledge(report: Report, root: Path) -> None:
    warnings: list[str] = []
    articles = read_knowledge(report.file, warnings)
    report.warn(warnings)
    with suppress(InputError):
        names = NameCheck(load_project(root))
        report.problems += [problem for article in articles for problem in names.article(article, report.file)]


def _conf(report: Report, root: Path) -> None:
    read_conf(report.file)


def _importable(what: str, read: Callable[[Path], object]) -> Callable[[Report, Path], None]:
    def check(report: Report, root: Path) -> None:
        read(report.file)
        report.problems.append(Problem("note", f"{report.file}: this is {what}. `greenroom import` takes it."))

    return check


def _keys(report: Report, root: Path) -> None:
    read_bytes(report.file)
    read_dotenv(report.file)


def _project(report: Report, root: Path) -> None:
    if report.file != locate(report.file.parent, SETTINGS_FILE):
        load_settings(report.file, {}, {})
        report.warn([f"{report.file}: settings count only under the name {SETTINGS_FILE}."])
        return
    project = load_project(report.file.parent)
    ModelChoices(project, None)
    Catalog(project)
    report.warn(_doubts(project))
    report.problems += NameCheck(project).settings()


def _actions(root: Path) -> list[ActionSpec] | None:
    """None if the settings are broken, which is a report of its own."""
    with suppress(InputError):
        return [*declared_actions(load_project(root).settings.actions).values()]
    return None


def _doubts(project: Project) -> Iterator[str]:
    settings, file, ids = project.settings, project.settings_file, character_files(project)
    if not ids:
        yield f"{project.root / 'characters'}: there is no card or persona here."
    for hidden, playing in hidden_cards(project):
        yield f"{hidden}: this card is not played, since {playing.name} has the same id. Rename one of them."
    for id in settings.characters:
        if fold(id) not in map(fold, ids):
            yield f"{file}: [characters.{id}] has no file in characters/.{did_you_mean(id, ids)}"
    yield from folder_warnings(settings.lore, project.root / "lore")
    documents, warnings = list_files(project.root / "knowledge")
    yield from (*warnings, *Audiences("knowledge", settings.knowledge.characters, documents).warnings)
    yield from FileConditions(settings.knowledge.conditions, documents).warnings
    yield from Levels(project.root / "challenge").load()[1]


_CHECKS: dict[Recognised, tuple[Kind, Callable[[Report, Path], None]]] = {
    "card": ("card", _card),
    "lorebook": ("lorebook", _lorebook),
    "scenario": ("scenario", _scenario),
    "chat": ("chat", _chat),
    "knowledge": ("knowledge", _knowledge),
    "journal": ("knowledge", _knowledge),
    "conf": ("conf", _conf),
    "settings": ("conf", _importable("SillyTavern's settings", read_document)),
    "dump": ("conf", _importable("a SQL dump", lambda path: read_dump(path, USUAL_COLUMNS))),
    "names": ("conf", _importable("a table of GUIDs and names", read_names)),
    "project": ("project", _project),
    "keys": ("project", _keys),
}
