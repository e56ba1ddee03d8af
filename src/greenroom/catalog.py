"""Loads a project's characters and trees, and loads them again when their files change."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from greenroom.characters.cards import read_character
from greenroom.characters.character import Character
from greenroom.errors import InputError, NotFoundError
from greenroom.project.files import stamp
from greenroom.project.folder import SETTINGS_FILE, Project
from greenroom.project.settings import CharacterSettings
from greenroom.project.wording import did_you_mean
from greenroom.scenario.loader import load_tree, tree_from_document
from greenroom.scenario.tree import Tree

T = TypeVar("T")

# A picture that shares its name with a persona is only a portrait, so text comes first.
_SUFFIXES = (".yaml", ".yml", ".json", ".json5", ".jsonc", ".charx", ".png", ".txt", ".jpg", ".jpeg")


@dataclass(frozen=True)
class Actor:
    """One version of a character, with its tree and settings. `warnings` tell of edits that could not be loaded."""

    id: str
    character: Character
    settings: CharacterSettings
    tree: Tree | None
    tree_file: Path | None
    warnings: tuple[str, ...]


class Catalog:
    def __init__(self, project: Project, actions: Collection[str], default_actions: Collection[str] = ()) -> None:
        """`actions` are all that exist. A character whose settings name none also gets `default_actions`."""
        self._project = project
        self._actions = actions
        self._default_actions = default_actions
        self._guests: dict[str, Path] = {}
        self._scenarios: dict[str, Path] = {}
        self._cards: dict[str, _Watched[tuple[Character, Tree | None]]] = {}
        self._trees: dict[Path, _Watched[Tree]] = {}
        for id, settings in project.settings.characters.items():
            if "actions" in settings.model_fields_set and (unknown := self._unknown_action(settings.actions)):
                raise InputError(f"characters.{id}.actions: {unknown}", project.root / SETTINGS_FILE)

    def files(self) -> dict[str, Path]:
        """Each character's file, by id."""
        folder = self._project.root / "characters"
        found = [path for path in folder.iterdir() if _may_be_card(path)] if folder.is_dir() else []
        found.sort(key=lambda path: _SUFFIXES.index(path.suffix.lower()), reverse=True)
        return dict(sorted({path.stem: path for path in found}.items())) | self._guests

    def add(self, card: Path) -> str:
        """Brings in a card from anywhere, for as long as the engine is open."""
        read_character(card)
        self._guests[card.stem] = card.resolve()
        self._cards.pop(card.stem, None)
        return card.stem

    def set_scenario(self, id: str, tree: Path) -> None:
        """Gives the character this tree in place of its own, for as long as the engine is open."""
        self._tree_at(tree.resolve()).get()
        self._scenarios[id] = tree.resolve()

    def resolve(self, name: str | None) -> str:
        """The id of the character with this id in any letter case, or of the only one."""
        if name in self._cards:
            return str(name)
        ids = list(self.files())
        matches = [id for id in ids if id == name] or [id for id in ids if name is None or id.lower() == name.lower()]
        if len(matches) == 1:
            return matches[0]
        if not ids:
            raise NotFoundError(
                f"There are no characters. Put a card or a persona in {self._project.root / 'characters'}."
            )
        cause = f"There is no character '{name}'.{did_you_mean(name, ids)}" if name else "Say which character."
        raise NotFoundError(f"{cause} This project has: {', '.join(ids)}.")

    def get(self, name: str | None) -> Actor:
        id = self.resolve(name)
        if id not in self._cards:
            path = self.files()[id]
            self._cards[id] = _Watched(lambda: _read_card(path), lambda _: [path])
        (character, tree), warnings = self._cards[id].get()
        settings = self._settings(id, character)
        tree_file = self._scenarios.get(id) or (self._in_project(settings.scenario) if settings.scenario else None)
        if tree_file:
            tree, tree_warnings = self._tree_at(tree_file).get()
            warnings += tree_warnings
        if unknown := self._unknown_action(settings.actions):
            warnings += (f"{character.document.file}: {unknown}",)
        return Actor(id, character, settings, tree, tree_file, warnings)

    def _settings(self, id: str, character: Character) -> CharacterSettings:
        """The character's own table wins over `[scenario]`, which wins over the card."""
        settings = self._project.settings
        # Environment variables lose the letter case of an id.
        own = [table for name, table in settings.characters.items() if name.lower() == id.lower()]
        defaults = CharacterSettings()
        values = {"actions": (*defaults.actions, *self._default_actions)}
        for layer in (character.settings, settings.scenario, *own):
            values |= {name: getattr(layer, name) for name in layer.model_fields_set}
        return defaults.model_copy(update=values)

    def _in_project(self, path: str) -> Path:
        return (self._project.root / path.replace("\\", "/")).resolve()

    def _tree_at(self, path: Path) -> "_Watched[Tree]":
        if path not in self._trees:
            root = self._project.root if path.is_relative_to(self._project.root) else None
            self._trees[path] = _Watched(lambda: load_tree(path, root), lambda tree: tree.files)
        return self._trees[path]

    def _unknown_action(self, names: Iterable[str]) -> str | None:
        for name in names:
            if name not in self._actions:
                advice = did_you_mean(name, self._actions) or f" Declare it under [actions.{name}]."
                return f"there is no action '{name}'.{advice}"
        return None


class _Watched(Generic[T]):
    """What was loaded from some files. A broken edit keeps the last good version, with a warning."""

    def __init__(self, load: Callable[[], T], files: Callable[[T], Iterable[Path]]) -> None:
        self._load = load
        self._files = files
        self._good: T | None = None
        self._stamps: dict[Path, tuple[int, int] | None] = {}

    def get(self) -> tuple[T, tuple[str, ...]]:
        now = {path: stamp(path) for path in self._stamps}
        if self._good is None or now != self._stamps:
            try:
                self._good = self._load()
            except InputError as error:
                if self._good is None:
                    raise
                return self._good, (f"{error} The last good version is still in use.",)
            # Stamps from before the load, so that a save during it is noticed next time.
            self._stamps = {path: now.get(path) or stamp(path) for path in self._files(self._good)}
        return self._good, ()


def _may_be_card(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES and not path.name.startswith((".", "~"))


def _read_card(path: Path) -> tuple[Character, Tree | None]:
    character = read_character(path)
    location = character.scenario_location
    return character, None if location is None else tree_from_document(character.document, location)
