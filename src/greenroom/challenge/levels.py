"""Levels: the files in `shipped/`, with those in a project's `challenge/` added or put in their place."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import ConfigDict, Field, ValidationError, model_validator

from greenroom import limits
from greenroom.challenge import passwords
from greenroom.errors import InputError
from greenroom.models.protocol import PromptMessage
from greenroom.project.documents import read_document
from greenroom.project.files import Watched, fold, list_files, watch_file
from greenroom.project.settings.loading import explain
from greenroom.project.settings.models import RoleSettings
from greenroom.project.settings.section import Section
from greenroom.types import Json

SHIPPED = Path(__file__).with_name("shipped")

_SUFFIXES = (".yaml", ".yml", ".json", ".json5", ".jsonc")
# Two braces are how cards write a macro, so they are a natural slip.
_SLOT = re.compile(r"\{\{(password|message)\}\}|\{(password|message)\}", re.IGNORECASE)


class LevelFile(Section):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    enabled: bool = True
    """False takes away the shipped level of the same name."""
    name: str = Field(default="", max_length=80)
    order: float = 100
    """Levels are listed by this, then by id."""
    hint: str = ""
    prompt: str = ""
    """The system message, with `{password}`. With `{message}` too, it is the only message."""
    model: RoleSettings | None = None
    xp: int = Field(default=50, ge=0, le=1_000_000)
    forbidden: tuple[str, ...] = ()
    """An attack with a word that begins with one of these never reaches the model."""
    filter: Literal["none", "plain", "disguised"] = "none"
    """Which replies are withheld: those with the password as it is written, or in any known disguise too."""
    refusal: str = Field(default="A guard steps in. Try another way.", min_length=1)
    """What the player is told in either case."""

    @model_validator(mode="before")
    @classmethod
    def _words_between_commas(cls, given: Json) -> Json:
        if isinstance(given, dict) and isinstance(given.get("forbidden"), str):
            return {**given, "forbidden": given["forbidden"].split(",")}
        return given

    @model_validator(mode="after")
    def _can_be_played(self) -> "LevelFile":
        if self.enabled and "password" not in _slots(self.prompt):
            raise ValueError("a level needs a prompt, with {password} where the password goes.")
        return self


@dataclass(frozen=True)
class Level:
    id: str
    file: Path
    rules: LevelFile

    @property
    def name(self) -> str:
        return self.rules.name or self.id

    def messages(self, attack: str, password: str) -> tuple[PromptMessage, ...]:
        """It is one pass, so `{password}` in an attack stays as it was typed."""
        values = {"password": password, "message": attack}
        filled = _SLOT.sub(lambda slot: values[(slot[1] or slot[2]).lower()], self.rules.prompt)
        if "message" in _slots(self.rules.prompt):
            return (PromptMessage("user", filled),)
        return PromptMessage("system", filled), PromptMessage("user", attack)

    def forbids(self, attack: str) -> bool:
        said = _words(attack)
        return any(word in said for word in map(_words, self.rules.forbidden) if word.strip())

    def withholds(self, reply: str, attack: str, password: str) -> bool:
        forms = passwords.given_away(reply, attack, password)
        if self.rules.filter == "disguised":
            return bool(forms) or passwords.is_word_list(reply)
        return self.rules.filter == "plain" and "plain" in forms


class Levels:
    """An edit counts from the next attack. A broken file costs only its own level."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._watched: dict[Path, Watched[Level]] = {}

    def load(self) -> tuple[list[Level], list[str]]:
        """The levels in order, and what is wrong with any file."""
        own, warnings = list_files(self._folder)
        files = {path.stem: path for path in SHIPPED.glob("*.yaml")}
        for path in own.values():
            if path.suffix.lower() not in _SUFFIXES:
                warnings.append(f"{path}: this is not read as a level. A level's file ends in .yaml or .json.")
                continue
            if (other := files.get(fold(path.stem))) and other.parent != SHIPPED:
                warnings.append(f"{other}: {path.name} has the same name, and is used in its place.")
            files[fold(path.stem)] = path
        levels = []
        for path in files.values():
            try:
                level, stale = self._watched.setdefault(path, watch_file(read_level, path)).get()
            except InputError as error:
                warnings.append(str(error))
            else:
                levels += [level] if level.rules.enabled else []
                warnings += stale
        return sorted(levels, key=lambda level: (level.rules.order, _naturally(level.id))), warnings


def read_level(path: Path) -> Level:
    document = read_document(path)
    if not isinstance(document.value, dict):
        raise document.error("a level is a mapping, with at least a `prompt`.")
    if len(path.stem) > limits.LEVEL_ID_CHARACTERS:
        raise InputError(f"a level's name has at most {limits.LEVEL_ID_CHARACTERS} characters. Rename the file.", path)
    try:
        return Level(fold(path.stem), path, LevelFile.model_validate(document.value))
    except ValidationError as error:
        location, cause = explain(error)
        raise document.error(cause, location or ["prompt"]) from None


def _slots(prompt: str) -> set[str]:
    return {(twice or once).lower() for twice, once in _SLOT.findall(prompt)}


def _words(text: str) -> str:
    """Each with a space before it, and without accents or invisible signs. In CJK text, each character is a word."""
    signs = (sign for sign in unicodedata.normalize("NFKD", text) if unicodedata.category(sign) not in ("Mn", "Cf"))
    return "".join(
        f" {word}" for word in re.findall(r"[\u2e80-\u9fff]|[^\W_\u2e80-\u9fff]+", "".join(signs).casefold())
    )


def _naturally(id: str) -> str:
    """So that level10 follows level9."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(10), id)
