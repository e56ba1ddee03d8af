"""Finds misspelt groups, languages and state keys, which are valid settings but would silently do nothing."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from greenroom.authoring.tree_check import Problem, state_written
from greenroom.cast.catalog import Catalog
from greenroom.errors import InputError, did_you_mean
from greenroom.memory.knowledge import Article
from greenroom.project.files import read_text
from greenroom.project.folder import Project
from greenroom.project.languages import NAMES
from greenroom.project.settings.conditions import Conditions
from greenroom.project.settings.loading import line_of
from greenroom.scenario.tree import Tree
from greenroom.timeline.groups import GroupBook


class NameCheck:
    """A name that is close to a known one is an error. Any other is only doubtful, since a game may bring it."""

    def __init__(self, project: Project) -> None:
        self._project, self._groups = project, GroupBook(project.settings).declared

    def settings(self) -> Iterator[Problem]:
        settings, file = self._project.settings, self._project.settings_file
        text = read_text(file)
        for id, character in settings.characters.items():
            line = line_of(["characters", id, "groups"], text)
            for name in character.groups:
                yield from _unknown_group(name, settings.groups, file, line)
            language = (character.language or "").casefold()
            if language not in NAMES and (advice := did_you_mean(language.title(), set(NAMES.values()))):
                line = line_of(["characters", id, "language"], text)
                yield Problem(
                    "warning", str(InputError(f"'{character.language}' may be misspelt.{advice}", file, line))
                )
        for action, table in settings.actions.items():
            for name in table.standing:
                yield from _unknown_group(
                    name, self._groups, file, line_of(["actions", action, "standing", name], text)
                )
        for pattern, conditions in settings.knowledge.conditions.items():
            lines = {key: line_of(["knowledge", "conditions", pattern, key], text) for key in ("groups", "state")}
            yield from self.conditions(conditions, file, lines)

    def conditions(self, conditions: Conditions, file: Path, lines: dict[str, int | None]) -> Iterator[Problem]:
        for name in conditions.groups:
            yield from _unknown_group(name, self._groups, file, lines.get("groups"))
        written = self._state_written() if conditions.state else set()
        for key in conditions.state.keys() - written:
            advice = did_you_mean(key, written) or " That is fine only if a game writes it."
            yield Problem(
                "warning", str(InputError(f"no tree writes the state '{key}'.{advice}", file, lines.get("state")))
            )

    def article(self, article: Article, file: Path) -> Iterator[Problem]:
        if article.conditions:
            yield from self.conditions(article.conditions, file, article.lines)
        if article.group and did_you_mean(article.group, self._groups):
            yield from _unknown_group(article.group, self._groups, file, article.lines.get("group"))

    def tree(self, tree: Tree) -> Iterator[Problem]:
        for node in tree.nodes:
            place = node.place.at("data", "group")
            for name in node.groups():
                yield from _unknown_group(name, self._groups, place.document.file, place.line)

    def _state_written(self) -> set[str]:
        written, catalog = set[str](), Catalog(self._project)
        for id in catalog.files():
            # A broken card or tree is a report of its own.
            with suppress(InputError):
                written |= state_written(tree) if (tree := catalog.get(id).tree) else set()
        return written


def _unknown_group(name: str, known: Collection[str], file: Path | str, line: int | None) -> Iterator[Problem]:
    if name not in known:
        advice = did_you_mean(name, known)
        cause = f"no [groups.{name}] is declared.{advice or ' Add that table, even if it is empty.'}"
        yield Problem("error" if advice else "warning", str(InputError(cause, file, line)))
