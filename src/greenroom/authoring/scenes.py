"""The file of scenes: each is one turn, with what a right reply holds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from random import Random
from typing import Annotated, Self

import regex
from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, ValidationError, model_validator

from greenroom.authoring.evaluate import CASES
from greenroom.errors import InputError
from greenroom.project.documents import Document, Location, read_documents
from greenroom.project.settings.loading import explain
from greenroom.project.settings.section import Section
from greenroom.types import Json, JsonObject, Rating

SHIPPED = (CASES / "acting.yaml", CASES / "changes.yaml")
_EXAMPLE = '{"say": "Can we cross?", "direction": "Warn of the fog.", "expect": {"says": ["fog"]}}'


def _compiles(pattern: str) -> str:
    try:
        regex.compile(pattern)
    except regex.error as error:
        raise ValueError(f"'{pattern}' is not a regular expression: {error}.") from None
    return pattern


def _counts(line: dict[str, str]) -> dict[str, str]:
    for key in line.keys() & {"chatter", "days"}:
        if not re.fullmatch(r"[0-9]{1,4}", line[key]):
            raise ValueError(f"'{key}' takes a whole number up to 9999.")
    return line


_Pattern = Annotated[str, AfterValidator(_compiles)]
# One message: `user`, `char`, `event` or another character's id, and the text. Or `chatter` or `days`, and a count.
_Line = Annotated[dict[str, str], Field(min_length=1, max_length=1), AfterValidator(_counts)]
_Tone = Annotated[Rating, BeforeValidator(lambda given: str(given).upper())]


_CHATTER = TypeAdapter(list[tuple[str, str]], config={"coerce_numbers_to_str": True})


class Expected(Section):
    says: tuple[_Pattern, ...] = ()
    never_says: tuple[_Pattern, ...] = ()
    mentions: tuple[str, ...] = ()
    never_mentions: tuple[str, ...] = ()
    judged: tuple[str, ...] = ()
    actions: list[JsonObject] | None = None
    lookups: tuple[str, ...] = ()
    tone: tuple[_Tone, ...] = ()
    min_words: int = Field(default=0, ge=0)
    max_words: int | None = Field(default=None, ge=1)

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if self == Expected.model_construct():
            raise ValueError("this checks nothing. Give mentions, says, judged, actions, tone or a number of words.")
        return self


class Scene(Section):
    id: str = ""
    kind: str | None = None
    character: str | None = None
    player: str = "Tom"
    history: list[_Line] = Field(default_factory=list)
    earlier: list[_Line] = Field(default_factory=list)
    away_days: float = Field(default=0, ge=0, le=36500)
    present: tuple[str, ...] = ()
    direction: tuple[str, ...] = ()
    vars: dict[str, float] = Field(default_factory=dict)
    state: JsonObject = Field(default_factory=dict)
    lore: list[JsonObject] = Field(default_factory=list)
    facts: JsonObject = Field(default_factory=dict)
    sentiment: float | None = Field(default=None, ge=0, le=1)
    actions: list[str | JsonObject] = Field(default_factory=list)
    lookups: list[JsonObject] = Field(default_factory=list)
    say: str
    expect: Expected

    @property
    def is_directed(self) -> bool:
        return bool(self.direction or self.vars)

    @property
    def others(self) -> list[str]:
        """The other characters who are there, or who speak."""
        speakers = (who for line in (*self.earlier, *self.history) for who in line)
        return [
            *dict.fromkeys([*self.present, *(who for who in speakers if who not in ("user", "char", "event", "days"))])
        ]


@dataclass(frozen=True)
class SceneFile:
    """`characters` are the personas that the file brings, by id."""

    scenes: list[Scene]
    characters: dict[str, JsonObject]


def read_scenes(*files: Path) -> SceneFile:
    return scenes_from([document for file in files for document in read_documents(file)], files[0])


def scenes_from(documents: Sequence[Document], file: Path) -> SceneFile:
    """A table with `scenes` and perhaps `characters` and `chatter`, a bare list of scenes, or one scene a line."""
    found = SceneFile([], {})
    for document in documents:
        value, place, chatter = document.value, list[str | int](), list[tuple[str, str]]()
        if isinstance(value, dict) and "scenes" in value:
            characters = value.get("characters") or {}
            if not isinstance(characters, dict) or not all(isinstance(each, dict) for each in characters.values()):
                raise _mistake(document, ["characters"], "characters: should hold a persona for each id.")
            found.characters.update({str(id): persona for id, persona in characters.items()})
            try:
                chatter = _CHATTER.validate_python(value.get("chatter") or [])
            except ValidationError:
                raise _mistake(document, ["chatter"], "chatter: should list pairs of a line and its answer.") from None
            value, place = value["scenes"] or [], ["scenes"]
        entries = (
            [([*place, at], each) for at, each in enumerate(value)] if isinstance(value, list) else [(place, value)]
        )
        for location, entry in entries:
            found.scenes.append(_scene(document, location, entry, len(found.scenes) + 1, chatter))
    if not found.scenes:
        raise InputError(f"there are no scenes here. A scene is: {_EXAMPLE}", file)
    return found


def _scene(document: Document, location: Location, entry: Json, number: int, chatter: list[tuple[str, str]]) -> Scene:
    if not isinstance(entry, dict):
        raise _mistake(document, location, f"this is not a scene. A scene is: {_EXAMPLE}")
    try:
        scene = Scene.model_validate({"id": str(number), **entry})
    except ValidationError as error:
        inside, cause = explain(error)
        raise _mistake(document, [*location, *inside], cause) from None
    exchanges = cycle(Random(scene.id).sample(chatter, len(chatter)))

    def written_out(line: dict[str, str]) -> list[dict[str, str]]:
        if "chatter" not in line:
            return [line]
        if not chatter:
            raise _mistake(document, location, "this scene asks for chatter, and the file has no `chatter` list.")
        return [
            each
            for said, answer in islice(exchanges, int(line["chatter"]))
            for each in ({"user": said}, {"char": answer})
        ]

    talks = {
        name: [each for line in getattr(scene, name) for each in written_out(line)] for name in ("earlier", "history")
    }
    return scene.model_copy(update=talks)


def _mistake(document: Document, location: Location, cause: str) -> InputError:
    return InputError(cause, document.file, document.line(location) or document.first_line)
