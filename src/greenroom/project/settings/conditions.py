"""What an action, a document or an added memory can be limited by."""

from collections.abc import Collection, Mapping
from typing import Annotated, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from greenroom import limits
from greenroom.comparisons import BOUNDS, is_number, unmet
from greenroom.project.files import fold
from greenroom.project.settings.section import Section
from greenroom.types import Json, JsonObject

# In one letter case, since a variable of the environment loses it.
GroupName = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=limits.ID_CHARACTERS), AfterValidator(fold)
]
Feeling = Annotated[float, Field(ge=0, le=1)]


def _checked_tests(conditions: JsonObject) -> JsonObject:
    for key, wanted in conditions.items():
        if isinstance(wanted, dict):
            if not wanted or not all(_is_test(*each) for each in wanted.items()):
                raise ValueError(f"'{key}' takes {', '.join(BOUNDS)} with a number, or contains with a value.")
        elif not all(one is None or type_of(one) for one in (wanted if isinstance(wanted, list | tuple) else [wanted])):
            raise ValueError("it holds only JSON values: text, a number, true or false, or a list of those.")
    return conditions


Tests = Annotated[JsonObject, AfterValidator(_checked_tests)]


def type_of(value: Json) -> str | None:
    return {str: "string", int: "integer", float: "number", bool: "boolean"}.get(type(value))


def _is_test(test: str, operand: Json) -> bool:
    return is_number(operand) if test in BOUNDS else test == "contains" and bool(type_of(operand))


class Conditions(Section):
    """When something may be known. All must hold."""

    groups: tuple[GroupName, ...] = ()
    """Only members of one of these groups know it."""
    state: Tests = Field(default_factory=dict)
    """It is known while the scenario's state has each of these values, as for an action."""
    min_sentiment: Feeling = 0
    """It is known while the character's sentiment for the player is at least this."""
    max_sentiment: Feeling = 1
    """It is known while that sentiment is at most this."""

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if self.min_sentiment > self.max_sentiment:
            raise ValueError("`min_sentiment` is above `max_sentiment`, so it would never be known.")
        return self

    def hold(self, groups: Collection[str], state: Mapping[str, Json], sentiment: float) -> bool:
        belongs = not self.groups or any(group in groups for group in self.groups)
        return belongs and self.min_sentiment <= sentiment <= self.max_sentiment and not unmet(self.state, state)
