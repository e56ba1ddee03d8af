"""The pieces that request and response bodies share."""

from typing import Annotated, Any

from fastapi import Query
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from greenroom import limits
from greenroom.types import Json, Player


def _usable(id: str) -> str:
    if not id.strip() or "\0" in id:
        raise ValueError("should not be blank, or hold the character NUL")
    return id


Id = Annotated[str, Field(min_length=1, max_length=limits.ID_CHARACTERS), AfterValidator(_usable)]
# The engine checks the length. Pydantic's check would also refuse half an emoji, which the engine mends.
Text = Annotated[str, Field(json_schema_extra={"maxLength": limits.MESSAGE_CHARACTERS})]
Present = Annotated[list[Id], Field(max_length=limits.PRESENT, description="The characters who hear it.")]
QueryId = Annotated[Id | None, Query()]


class Body(BaseModel):
    """A misspelt field is refused, so that `privat` cannot make a talk public. Null stands for left out."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Json) -> Json:
        if not isinstance(given, dict):
            return given
        optional = {name for name, field in cls.model_fields.items() if not field.is_required()}
        return {name: value for name, value in given.items() if value is not None or name not in optional}

    def keywords(self) -> dict[str, Any]:
        """The fields as the engine's keywords, which have the same names."""
        fields = type(self).model_fields
        return {name: _plain(value) for name, value in self if not fields[name].exclude}


class PlayerBody(Body):
    """A player is known by `id`. The name is only shown."""

    id: Id
    name: Id | None = None

    @model_validator(mode="before")
    @classmethod
    def _an_object(cls, given: Json) -> Json:
        if not isinstance(given, dict | cls):
            raise ValueError('should be a JSON object such as {"id": "p1", "name": "Ann"}')
        return given

    def player(self) -> Player:
        return Player(self.id, self.name or self.id)


def _plain(value: object) -> object:
    if isinstance(value, list):
        return [_plain(each) for each in value]
    return value.player() if isinstance(value, PlayerBody) else value


class Done(BaseModel):
    """There is nothing more to say."""


class ErrorDetail(BaseModel):
    code: str
    message: str


class ErrorBody(BaseModel):
    """`code` is stable. The wording is not."""

    error: ErrorDetail
