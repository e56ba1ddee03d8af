"""Reads rehearsals: an author's scripted playthroughs of a scenario."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from greenroom.project.documents import Document, read_documents
from greenroom.project.files import fold, locate
from greenroom.scenario.fields import Fields, SourceLocation, abridged, as_flag
from greenroom.types import Answer, Json, JsonObject

T = TypeVar("T")

_FIELDS = ("id", "scenario", "user", "char", "greeting", "seed", "turns", "comment")
_TURN_FIELDS = (
    *("say", "reply", "answers", "rolls", "sentiment", "standings", "facts", "at", "turn"),
    *("set_state", "clear_state", "expect", "comment"),
)
_EXPECTED = ("asked", "vars", "scenarios", "state", "block", "actions")


@dataclass(frozen=True)
class ScriptedTurn:
    """What the script leaves out is None, or empty. `expect` holds only the parts that it gives."""

    place: SourceLocation
    say: str | None
    reply: str | None
    answers: dict[str, Answer]
    rolls: list[int] | None
    sentiment: float | None
    standings: dict[str, float]
    facts: JsonObject
    at: float | None
    turn: int | None
    set_state: JsonObject
    clear_state: list[str]
    clear_all: bool
    expect: JsonObject


@dataclass(frozen=True)
class Rehearsal:
    """`scenario` is None where the tree is written in the rehearsal itself."""

    id: Json
    place: SourceLocation
    scenario: Path | None
    user: str
    char: str | None
    greeting: str | None
    seed: str | None
    turns: list[ScriptedTurn]


def read_rehearsals(path: Path) -> list[Rehearsal]:
    return rehearsals_from(read_documents(path), path)


def rehearsals_from(documents: list[Document], path: Path) -> list[Rehearsal]:
    """A misspelt field is an error, since a misspelt `expect` would pass whatever happened."""
    found: list[tuple[Json, SourceLocation]] = []
    for document in documents:
        if isinstance(document.value, list) and document.value:
            found += [(value, SourceLocation(document, (index,))) for index, value in enumerate(document.value)]
        else:
            found.append((document.value, SourceLocation(document, ())))
    reader = _RehearsalReader()
    rehearsals = [
        reader.rehearsal(value, place, f"{path.stem}-{number}" if len(found) > 1 else path.stem)
        for number, (value, place) in enumerate(found, 1)
    ]
    reader.raise_first()
    return rehearsals


class _RehearsalReader(Fields):
    def raise_first(self) -> None:
        if self.mistakes:
            raise self.mistakes[0].place.error(self.mistakes[0].cause)

    def rehearsal(self, value: Json, place: SourceLocation, default_id: str) -> Rehearsal:
        if not isinstance(value, dict) or not value.keys() & {"scenario", "turns"}:
            raise place.error("this is not a rehearsal, which has 'scenario' (a tree or its path) and 'turns'.")
        self.mapping(value, place, _FIELDS)
        scenario, turns = value.get("scenario"), value.get("turns")
        if not scenario or not isinstance(scenario, str | dict):
            self.note(place.at("scenario"), "'scenario' must be a tree, or the path of one from this file's folder.")
        if not turns or not isinstance(turns, list):
            self.note(place.at("turns"), "'turns' must be a list of one turn or more.")
        self.raise_first()
        folder = Path(place.document.file).parent
        return Rehearsal(
            id=default_id if value.get("id") is None else value["id"],
            place=place,
            scenario=locate(folder, scenario) if isinstance(scenario, str) else None,
            user=_optional(self.text, value, "user", place) or "Player",
            char=_optional(self.text, value, "char", place),
            greeting=_optional(self.text, value, "greeting", place),
            seed=_optional(self.text, value, "seed", place),
            turns=[self._turn(turn, at) for turn, at in _items(turns, place.at("turns"))],
        )

    def _turn(self, value: Json, place: SourceLocation) -> ScriptedTurn:
        given = self.mapping(value, place, _TURN_FIELDS)
        answers = self.mapping(given.get("answers"), place.at("answers"))
        rolls = [self.whole(*item) or 0 for item in _items(given.get("rolls"), place.at("rolls"))]
        standings = self.mapping(given.get("standings"), place.at("standings"))
        clear = given.get("clear_state")
        clears_all = {"true": True, "false": False}.get(str(clear).lower())
        return ScriptedTurn(
            place=place,
            say=_optional(self.text, given, "say", place),
            reply=_optional(self.text, given, "reply", place),
            answers={text: self._answer(answer, place.at("answers", text)) for text, answer in answers.items()},
            rolls=None if given.get("rolls") is None else rolls,
            sentiment=_optional(self._fraction, given, "sentiment", place),
            standings={
                fold(name): self._fraction(each, place.at("standings", name)) or 0 for name, each in standings.items()
            },
            facts=self.mapping(given.get("facts"), place.at("facts")),
            at=_optional(self.number, given, "at", place),
            turn=_optional(self.whole, given, "turn", place),
            set_state=self.mapping(given.get("set_state"), place.at("set_state")),
            clear_state=[self.text(*item) for item in _items(clear, place.at("clear_state")) if clears_all is None],
            clear_all=bool(clears_all),
            expect=self._expect(given.get("expect"), place.at("expect")),
        )

    def _answer(self, value: Json, place: SourceLocation) -> Answer:
        confidence = None
        if isinstance(value, dict):
            confidence = _optional(self._fraction, value, "confidence", place)
            value = self.mapping(value, place, ("answer", "confidence")).get("answer")
        if value is None or str(value).lower() == "unknown":
            return Answer(None, note="scripted as unknown")
        if as_flag(value) is None:
            self.note(place, f"an answer must be yes, no or unknown (or true, false or null), not {abridged(value)}.")
        return Answer(as_flag(value), confidence)

    def _fraction(self, value: Json, place: SourceLocation) -> float | None:
        number = self.number(value, place)
        if number is not None and not 0 <= number <= 1:
            self.note(place, f"'{place.location[-1]}' must be from 0 to 1, not {number}.")
        return number

    def _expect(self, value: Json, place: SourceLocation) -> JsonObject:
        expect: JsonObject = {}
        for part, given in self.mapping(value, place, _EXPECTED).items():
            at = place.at(part)
            if part in ("asked", "scenarios"):
                expect[part] = [self.text(*item) for item in _items(given, at)]
            elif part == "actions":
                expect[part] = [self.mapping(*item) for item in _items(given, at)]
            elif part == "vars":
                expect[part] = {name: self.number(n, at.at(name)) for name, n in self.mapping(given, at).items()}
            elif part in _EXPECTED:
                expect[part] = self.text(given, at) if part == "block" else self.mapping(given, at)
        return expect


def _optional(
    read: Callable[[Json, SourceLocation], T], given: JsonObject, field: str, place: SourceLocation
) -> T | None:
    return None if given.get(field) is None else read(given[field], place.at(field))


def _items(value: Json, place: SourceLocation) -> Iterator[tuple[Json, SourceLocation]]:
    """A lone value counts as a list of one."""
    if isinstance(value, list):
        yield from ((item, place.at(index)) for index, item in enumerate(value))
    elif value is not None:
        yield value, place
