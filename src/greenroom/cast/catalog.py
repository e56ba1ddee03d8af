"""Finds a character in the project's files or in a world, loads it, and loads it again when its files change."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import TypeAlias

from greenroom import limits
from greenroom.characters import made
from greenroom.characters.cards import may_hold_card, read_character
from greenroom.characters.character import Character, Personalities
from greenroom.characters.containers import unpack_card
from greenroom.characters.made import StoredCharacter
from greenroom.errors import InputError, NotFoundError, did_you_mean
from greenroom.memory.lore import Lorebook, books_for, folder_warnings, lorebook_from, read_lorebook
from greenroom.project.files import Watched, fold, is_litter, locate, read_bytes, stem_of, storable, watch_file
from greenroom.project.folder import Project
from greenroom.project.settings import CharacterSettings
from greenroom.replies.actions import EMOTE, ActionSpec, declared_actions
from greenroom.replies.actions import fold as fold_action
from greenroom.replies.actions.spec import with_plain_emotes
from greenroom.scenario.loader import load_tree, tree_from_document
from greenroom.scenario.tree import Tree
from greenroom.storage.database import Database

Card: TypeAlias = tuple[Character, Tree | None, tuple[Lorebook, ...]]

# A picture that shares its name with a persona is only a portrait, so text comes first.
CARD_SUFFIXES = (".yaml", ".yml", ".json", ".json5", ".jsonc", ".charx", ".png")

# Every card in the largest crowd, or each message to it would read them all again.
_CARDS_KEPT_READ = limits.PRESENT


@dataclass(frozen=True)
class LoadedCharacter:
    """One version of a character, with its tree and settings. `warnings` tell of edits that could not be loaded."""

    id: str
    character: Character
    settings: CharacterSettings
    tree: Tree | None
    tree_file: Path | None
    books: tuple[Lorebook, ...]
    warnings: tuple[str, ...]

    @property
    def doubts(self) -> tuple[str, ...]:
        """What its author should know of its card, tree and lorebooks."""
        mistakes = map(str, self.tree.mistakes if self.tree else ())
        return (*self.character.warnings, *mistakes, *(warning for book in self.books for warning in book.warnings))


class Catalog:
    def __init__(self, project: Project, functions: Mapping[str, ActionSpec] | None = None) -> None:
        """`functions` are a program's own actions. A project's only character gets them, unless it names others."""
        self._project = project
        self._default_actions = [*(functions or ())]
        self.actions = declared_actions(project.settings.actions) | dict(functions or {})
        self._offered: dict[tuple[str, ...], list[ActionSpec]] = {}
        tables = project.settings.characters.items()
        self._name_forms = {fold(id): table.name_forms for id, table in tables if table.name_forms}
        self.personalities = Personalities(project.settings.personalities)
        self._guests: dict[str, Path] = {}
        self._scenarios: dict[str, Path] = {}
        self._scene: dict[str, tuple[Path | None, Path | None]] = {}
        self._cards: dict[str, Watched[Card]] = {}
        self._books: dict[Path, Watched[Lorebook]] = {}
        self._trees: dict[Path, Watched[Tree]] = {}
        for id, settings in project.settings.characters.items():
            if "actions" in settings.model_fields_set and (unknown := self._unknown_action(settings.actions)):
                raise InputError(f"characters.{id}.actions: {unknown}", project.settings_file)

    def inherit(self, older: "Catalog") -> None:
        """Goes on from the catalog of the settings before: its guests, and its last good versions."""
        self._guests, self._scenarios = older._guests, older._scenarios
        self._cards, self._books, self._trees = older._cards, older._books, older._trees

    def files(self) -> dict[str, Path]:
        """Each character's file, by id."""
        return character_files(self._project) | self._guests

    def let_go(self, file: Path) -> None:
        """Of a file that was moved or deleted on purpose, whose last good version must not play on."""
        self._trees.pop(file, None)
        for id in [id for id, card in self._cards.items() if card.reads(file)]:
            del self._cards[id]

    def add(self, card: Path) -> str:
        """Brings in a card from anywhere, for as long as the engine is open."""
        id = stem_of(card)
        guest, ours = read_character(card), character_files(self._project).get(id)
        if ours and guest.document.value != read_character(ours).document.value:
            raise InputError(
                f"this project already has a character '{id}', whose memories it would take. Rename the file.", card
            )
        self._guests[id] = card.resolve()
        self._cards.pop(id, None)
        return id

    def set_scenario(self, id: str, tree: Path) -> None:
        """Gives the character this tree in place of its own, for as long as the engine is open."""
        self._tree_at(tree.resolve()).get()
        self._scenarios[id] = tree.resolve()

    def set_scene(self, id: str, tree: Path | None, lorebook: Path | None) -> None:
        """For one scene of an evaluation: a tree in place of the character's own, and one more lorebook."""
        self._scene = {id: (tree, lorebook)}

    def find(self, names: Sequence[str | None]) -> dict[str | None, str]:
        """The id for each name that is one in any letter case. None stands for the only character."""
        found: dict[str | None, str] = {name: name for name in names if name in self._cards}
        ids = list(self.files()) if len(found) < len(set(names)) else []
        for name in set(names) - found.keys():
            matches = [id for id in ids if id == name] or [id for id in ids if name is None or fold(id) == fold(name)]
            if len(matches) == 1:
                found[name] = matches[0]
        return found

    def why_missing(self, name: str | None) -> str:
        ids = list(self.files())
        if not ids:
            return f"There are no characters. Put a card or a persona in {self._project.root / 'characters'}."
        cause = f"There is no character '{name}'.{did_you_mean(name, ids)}" if name else "Say which character."
        return f"{cause} This project has: {', '.join(ids)}."

    def resolve(self, name: str | None) -> str:
        if id := self.find([name]).get(name):
            return id
        raise NotFoundError(self.why_missing(name))

    def get(self, name: str | None) -> LoadedCharacter:
        id = self.resolve(name)
        return self.cast(id, *self._card(id))

    def actions_of(self, character: LoadedCharacter) -> list[ActionSpec]:
        names = tuple(character.settings.actions)
        if names not in self._offered:
            own = [self.actions[name] for name in names if name in self.actions]
            has_own_emotes = fold_action(EMOTE) in map(fold_action, self._project.settings.actions)
            self._offered[names] = own if has_own_emotes else with_plain_emotes(own)
        return self._offered[names]

    def names(self, id: str) -> tuple[str, ...]:
        return self._inflected(id, self._card(id)[0][0]).names

    def cast(self, id: str, card: Card, warnings: tuple[str, ...] = ()) -> LoadedCharacter:
        """Gives a card what the project holds for this id: settings, a tree and lorebooks."""
        character, tree, own_books = self._inflected(id, card[0]), card[1], card[2]
        is_alone = self._default_actions and [*map(fold, self.files())] == [fold(id)]
        settings = settings_of(self._project, id, character, self._default_actions if is_alone else ())
        tree_file, scene_book = self._scene.get(id, (None, None))
        tree_file = tree_file or self._scenarios.get(id)
        if settings.scenario and not tree_file:
            tree_file = scenario_file(self._project, settings.scenario)
        if scene_book:
            own_books += (read_lorebook(scene_book),)
        if tree_file:
            tree, tree_warnings = self._tree_at(tree_file).get()
            warnings += tree_warnings
        if unknown := self._unknown_action(settings.actions):
            warnings += (f"{character.document.file}: {unknown}",)
        books, book_warnings = self._lorebooks(id)
        return LoadedCharacter(
            id, character, settings, tree, tree_file, (*own_books, *books), (*warnings, *book_warnings)
        )

    def _inflected(self, id: str, character: Character) -> Character:
        forms = self._name_forms.get(fold(id)) if self._name_forms else None
        return replace(character, name_forms=forms) if forms else character

    def _card(self, id: str) -> tuple[Card, tuple[str, ...]]:
        if id not in self._cards:
            self._cards[id] = watch_file(lambda path: unpack(read_character(path)), self.files()[id])
        return self._cards[id].get()

    def _lorebooks(self, id: str) -> tuple[list[Lorebook], list[str]]:
        """One broken book does not silence every character."""
        settings, folder = self._project.settings.lore, self._project.root / "lore"
        if not folder.is_dir():
            return [], []
        books, warnings = [], folder_warnings(settings, folder)
        for path in books_for(settings, folder, id):
            try:
                book, stale = self._books.setdefault(path, watch_file(read_lorebook, path)).get()
            except InputError as error:
                warnings.append(str(error))
            else:
                books.append(book)
                warnings += stale
        return books, warnings

    def _tree_at(self, path: Path) -> Watched[Tree]:
        if path not in self._trees:
            root = tree_root(self._project.root, path)
            self._trees[path] = Watched(lambda: load_tree(path, root), lambda tree: tree.files)
        return self._trees[path]

    def _unknown_action(self, names: Iterable[str]) -> str | None:
        for name in names:
            if name not in self.actions:
                advice = did_you_mean(name, self.actions) or f" Declare it under [actions.{name}]."
                return f"there is no action '{name}'.{advice}"
        return None


def character_files(project: Project) -> dict[str, Path]:
    return dict(sorted(dict(reversed(_files_by_rank(project))).items()))


def hidden_cards(project: Project) -> list[tuple[Path, Path]]:
    """Each card that does not play, with the file that has its id."""
    files = character_files(project)
    return [(path, files[id]) for id, path in _files_by_rank(project) if path != files[id] and not is_portrait(path)]


def is_portrait(path: Path) -> bool:
    try:
        unpack_card(read_bytes(path), path)
    except InputError:
        return path.suffix.lower() == ".png"
    return False


def _files_by_rank(project: Project) -> list[tuple[str, Path]]:
    """With their ids. A renamed file keeps its id, by which its memories go."""
    folder = project.root / "characters"
    found = [path for path in folder.iterdir() if _may_be_card(path)] if folder.is_dir() else []
    ids = {fold(table.file): id for id, table in project.settings.characters.items() if table.file}
    found.sort(key=lambda path: (fold(path.name) not in ids, _rank(path), path.name))
    return [(ids.get(fold(path.name)) or stem_of(path), path) for path in found]


def settings_of(
    project: Project, id: str, character: Character | None, more_actions: Iterable[str] = ()
) -> CharacterSettings:
    """The character's own table wins over `[scenario]`, which wins over the card."""
    # Environment variables lose the letter case of an id.
    own = [table for name, table in project.settings.characters.items() if fold(name) == fold(id)]
    defaults = _default_settings()
    values = {"actions": (*defaults.actions, *more_actions)}
    for layer in (character.settings if character else defaults, project.settings.scenario, *own):
        values |= {name: getattr(layer, name) for name in layer.model_fields_set}
    return defaults.model_copy(update=values)


@cache
def _default_settings() -> CharacterSettings:
    return CharacterSettings()


def scenario_file(project: Project, setting: str) -> Path:
    named = locate(project.root, setting)
    if not named.exists() and (in_scenarios := locate(project.root / "scenarios", setting)).exists():
        return in_scenarios.resolve()
    return named.resolve()


def tree_root(project_root: Path, tree: Path) -> Path:
    """A tree may include files from its project, or else from its own folder."""
    return project_root.resolve() if tree.resolve().is_relative_to(project_root.resolve()) else tree.resolve().parent


def _may_be_card(path: Path) -> bool:
    """A card may have any extension, and authors keep notes and portraits beside them."""
    return not is_litter(path.name) and path.is_file() and (path.suffix.lower() in CARD_SUFFIXES or may_hold_card(path))


def _rank(path: Path) -> int:
    suffix = path.suffix.lower()
    return CARD_SUFFIXES.index(suffix) if suffix in CARD_SUFFIXES else len(CARD_SUFFIXES)


def unpack(character: Character) -> Card:
    """The character, with the tree and the lorebook that its card carries."""
    document, tree, book = character.document, character.scenario_location, character.book_location
    books = () if book is None else (lorebook_from(document, book),)
    return character, None if tree is None else tree_from_document(document, tree), books


class Roster:
    def __init__(self, catalog: Catalog, database: Database) -> None:
        self.catalog = catalog
        self._database = database
        self._unpack: Callable[[StoredCharacter], Card] = lru_cache(_CARDS_KEPT_READ)(
            lambda each: unpack(each.character())
        )

    async def resolve(self, world: str, name: str | None) -> str:
        """With no name, the id of the project's only character."""
        (id,) = await self.find(world, [name])
        return id

    async def get(self, world: str, name: str | None) -> LoadedCharacter:
        ((id, row),) = (await self.find(world, [name])).items()
        return self.actor_of(row) if row else replace(self.catalog.get(id), id=id)

    async def names(self, world: str, characters: Sequence[str | None]) -> dict[str, tuple[str, ...]]:
        """What each is called, by id, in the order given."""
        return {id: self._names(id, row) for id, row in (await self.find(world, characters)).items()}

    async def shown_names(self, world: str, ids: Sequence[str]) -> list[str]:
        """Without anyone who has been removed, or whose card is broken: that must not silence the others."""
        try:
            return [names[0] for names in (await self.names(world, ids)).values()]
        except (InputError, NotFoundError):
            return [name for id in ids for name in await self.shown_names(world, [id])] if ids[1:] else []

    async def find(self, world: str, names: Sequence[str | None]) -> dict[str, StoredCharacter | None]:
        """By id, in the order given. One of the project's has no row.

        A file that replaces a made character keeps that one's spelling of the id, by which its memories go.
        """
        ours = self.catalog.find(names)
        wanted = [name for name in names if name and name != ours.get(name) and name == storable(name)]
        rows = await self._database.read(made.find, storable(world), wanted) if wanted else {}
        for name in names:
            if name not in ours and name not in rows:
                raise (NotFoundError if name else InputError)(await self._why_missing(world, name))
        ids = {name: name if name and name in rows else ours[name] for name in names}
        return {id: None if name in ours else rows[id] for name, id in ids.items()}

    def actor_of(self, row: StoredCharacter) -> LoadedCharacter:
        """Raises if its card cannot be used. A personality follows the pool's wording of today."""
        return self.catalog.cast(row.id, self._card(row))

    def _card(self, row: StoredCharacter) -> Card:
        manner = self.catalog.personalities.texts.get(row.personality or "", row.manner)
        return self._unpack(replace(row, manner=manner))

    def _names(self, id: str, row: StoredCharacter | None) -> tuple[str, ...]:
        if row is None:
            return self.catalog.names(self.catalog.resolve(id))
        return self._card(row)[0].names if row.card else (row.name,)

    async def _why_missing(self, world: str, name: str | None) -> str:
        ids = [row.id for row in await self._database.read(made.listed, storable(world))]
        if not ids:
            return self.catalog.why_missing(name)
        if not name:
            return "Say which character."
        hint = did_you_mean(name, [*self.catalog.files(), *ids])
        return f"There is no character '{name}' in the project, or made in the world '{world}'.{hint}"
