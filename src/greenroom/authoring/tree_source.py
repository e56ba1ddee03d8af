"""Opens the tree that a command is pointed at, in a scenario file or a card, with the settings that apply to it."""

from dataclasses import dataclass
from pathlib import Path

from greenroom.cast.catalog import character_files, scenario_file, settings_of, tree_root
from greenroom.characters.cards import character_from, looks_like_character, read_card
from greenroom.characters.character import Character
from greenroom.project.documents import Document, Location
from greenroom.project.files import stem_of
from greenroom.project.folder import Project
from greenroom.project.settings.scenario import ScenarioSettings
from greenroom.scenario.loader import tree_from_document
from greenroom.scenario.tree import Tree


@dataclass(frozen=True)
class TreeSource:
    """`character` is the card that carried the tree."""

    tree: Tree
    settings: ScenarioSettings
    character: Character | None = None


def file_with_tree(named: Path, project: Project) -> Path:
    """One of the project's characters, by id or by file, stands for the tree that it plays under."""
    for id, card in character_files(project).items():
        if card.resolve() == named.resolve() or (id == str(named) and not named.is_file()):
            scenario = settings_of(project, id, None).scenario
            return scenario_file(project, scenario) if scenario else card
    return named


def open_tree(path: Path, project: Project) -> TreeSource:
    document = read_card(path)
    if looks_like_character(document.value):
        return _from_card(character_from(document), path, project)
    tables = project.settings.characters.items()
    users = (id for id, table in tables if table.scenario and scenario_file(project, table.scenario) == path.resolve())
    return TreeSource(written_tree(document, (), project).tree, settings_of(project, next(users, ""), None))


def written_tree(document: Document, location: Location, project: Project) -> TreeSource:
    """A tree in one of the author's own files, which may include others from its project or else its folder."""
    root = tree_root(project.root, Path(document.file))
    return TreeSource(tree_from_document(document, location, root), project.settings.scenario)


def _from_card(character: Character, path: Path, project: Project) -> TreeSource:
    if character.scenario_location is None:
        raise character.document.error(
            "this character carries no tree in extensions.greenroom.scenario. Name its scenario file instead."
        )
    ids = (id for id, file in character_files(project).items() if file.resolve() == path.resolve())
    settings = settings_of(project, next(ids, stem_of(path)), character)
    return TreeSource(tree_from_document(character.document, character.scenario_location), settings, character)
