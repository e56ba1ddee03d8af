"""`[replies]` and `[actions.NAME]`."""

import re
from contextlib import suppress
from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    FiniteFloat,
    StringConstraints,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)

from greenroom import limits
from greenroom.project.settings.conditions import Feeling, GroupName, Tests, type_of
from greenroom.project.settings.section import Section
from greenroom.types import Json

_Marker = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_NAME = re.compile(r"[^\W\d_][\w-]{0,63}")


class ReplySettings(Section):
    """How a model's output becomes speech."""

    thinking_markers: tuple[tuple[_Marker, _Marker], ...] = (
        ("<think>", "</think>"),
        ("<thinking>", "</thinking>"),
        ("<thought>", "</thought>"),
        ("<reasoning>", "</reasoning>"),
        ("[THINK]", "[/THINK]"),
        ("<|channel>thought", "<channel|>"),
        ("<|channel|>analysis", "<|channel|>final<|message|>"),
    )
    """Pairs of opening and closing markers. What stands between them is reasoning, and never shown."""
    hold_back: bool = False
    """Streams nothing until a closing marker comes, even on the first call to a model that is not known to need it."""
    trim_other_speakers: bool = True
    """Ends the reply where a line starts with someone else's name and a colon."""
    newlines_to_spaces: bool = False
    """Puts the speech on one line, for a game's speech bubble."""
    bare_words: bool = False
    """Leaves only what is said aloud, for a speech bubble or a voice: no *actions*, Markdown or emoji."""
    decide_messages: int | None = Field(default=None, ge=1, le=200)
    """How many earlier messages the call that decides is shown. The default is 2 on a local model, and 20 on others."""
    lookup_seconds: float = Field(default=5, gt=0, le=120)
    """How long a reply waits for the game to answer a look-up."""
    chunk_size: int = Field(default=300, ge=1)
    """The most characters in one chunk."""
    delay_ms_per_character: float = Field(default=30, ge=0)
    """The typing delay before each chunk but the first, for each of its characters."""
    max_delay_ms: int = Field(default=3000, ge=0)
    """The longest typing delay."""

    @field_validator("thinking_markers", mode="before")
    @classmethod
    def _as_pairs(cls, given: Json) -> Json:
        if not isinstance(given, list | tuple):
            return given
        pairs = [given] if given and all(isinstance(marker, str) for marker in given) else given
        if not all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in pairs):
            raise ValueError('should be pairs of an opening and a closing marker, such as [["<think>", "</think>"]].')
        return pairs


class ParameterSettings(Section):
    """One parameter of an action. A bare type (`"integer"`) or a bare list of choices is short for a table."""

    type: Literal["string", "integer", "number", "boolean"] = "string"
    """The kind of value. With `choices` it may be left out."""
    description: str = ""
    """Tells the model what the value means."""
    choices: tuple[Json, ...] = ()
    """The only values allowed. Text matches in any letter case."""
    min: float | None = None
    """The smallest number, or the fewest characters of a string."""
    max: float | None = None
    """The largest number, or the most characters of a string."""
    optional: bool = False
    """Whether the model may leave it out."""
    list: bool = False
    """Makes it a list of such values."""
    min_items: int = Field(default=1, ge=0, le=limits.LIST_ITEMS)
    """The fewest values in that list."""
    max_items: int = Field(default=10, ge=1, le=limits.LIST_ITEMS)
    """The most values in that list."""

    @model_validator(mode="before")
    @classmethod
    def _expand_short_forms(cls, given: Json) -> Json:
        if isinstance(given, str):
            given = {"type": given}
        if isinstance(given, list | tuple):
            given = {"choices": given}
        if not isinstance(given, dict):
            return given
        kind, choices = given.get("type"), given.get("choices")
        if isinstance(kind, str):
            kind = kind.strip().lower()
        if not isinstance(choices, list | tuple):
            return {**given, "type": kind or "string"}
        if not choices:
            raise ValueError("`choices` is empty. List at least one value, or leave it out.")
        if kind in ("integer", "number", "boolean"):
            # Some game engines write every number as 1.0, and people put numbers in quotes.
            with suppress(ValidationError):
                reader = TypeAdapter[Json]({"integer": int, "number": FiniteFloat, "boolean": bool}[kind])
                choices = [reader.validate_python(choice) for choice in choices]
        inferred = "number" if "number" in map(type_of, choices) else type_of(choices[0]) or "string"
        return {**given, "type": kind or inferred, "choices": choices}

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        for choice in self.choices:
            if type_of(choice) != self.type and (type_of(choice), self.type) != ("integer", "number"):
                raise ValueError(f"the choice {choice!r} is not of the type '{self.type}'.")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` is above `max`, so no value could fit.")
        if self.min_items > self.max_items:
            raise ValueError("`min_items` is above `max_items`, so no list could fit.")
        return self


class ActionSettings(Section):
    """A command that a character may give, or a question that it may ask the game."""

    description: str = ""
    """Tells the model what the action does and when to use it."""
    parameters: dict[str, ParameterSettings] = Field(default_factory=dict)
    """The values that the model gives with it, by name."""
    min_sentiment: float = Field(default=0, ge=0, le=1)
    """The action is withheld while the character's sentiment for the player is below this."""
    max_sentiment: float = Field(default=1, ge=0, le=1)
    """The action is withheld while that sentiment is above this."""
    state: Tests = Field(default_factory=dict)
    """The action is withheld until the scenario's state has each of these values. A list means any of its values."""
    facts: Tests = Field(default_factory=dict)
    """The same, for the facts that come with the message. In both, `{ at_least = 10 }` compares a number."""
    standing: dict[GroupName, Feeling] = Field(default_factory=dict)
    """The action is withheld while the player's standing with one of these groups is below its number."""
    lookup: bool = False
    """Makes it a look-up: the character asks it before speaking, and is told the game's answer."""

    @field_validator("parameters")
    @classmethod
    def _check_names(cls, parameters: dict[str, ParameterSettings]) -> dict[str, ParameterSettings]:
        for name in parameters:
            if name.lower() == "type":
                raise ValueError("'type' holds the action's own name. Call the parameter something else, like 'kind'.")
            check_name(name)
        return parameters

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if self.min_sentiment > self.max_sentiment:
            raise ValueError("`min_sentiment` is above `max_sentiment`, so the action would never be allowed.")
        return self


def check_name(name: object) -> None:
    """Refuses a name for an action or a parameter that a model could not be trusted to repeat."""
    if not (isinstance(name, str) and _NAME.fullmatch(name)):
        raise ValueError(f"{name!r} cannot be a name. Use a letter, then up to 63 letters, digits, '_' or '-'.")
