"""The pieces that request and response bodies share. Every list is `{items, next}`."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Depends, Query
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from greenroom import limits
from greenroom.errors import ConflictError
from greenroom.types import Json, Player

# The engine checks the length. Pydantic's check would also refuse half an emoji, which the engine mends.
Text = Annotated[str, Field(json_schema_extra={"maxLength": limits.MESSAGE_CHARACTERS})]

T = TypeVar("T")


def _usable(id: str) -> str:
    if not id.strip() or "\0" in id:
        raise ValueError("should not be blank, or hold the character NUL")
    return id


Id = Annotated[str, Field(min_length=1, max_length=limits.ID_CHARACTERS), AfterValidator(_usable)]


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


class Page(BaseModel, Generic[T]):
    """Send `next` as `cursor` for the rest. It is null on the last page."""

    items: list[T]
    next: str | None


@dataclass(frozen=True)
class PageRequest:
    limit: int | None
    cursor: str | None

    def of(self, items: Sequence[T], key: Callable[[T], object] | None = None) -> Page[T]:
        """A cursor names the next item by its `key`, so changes before it move nothing. With no key, by its place."""

        def mark(index: int) -> str:
            return hashlib.sha256(ascii(key(items[index]) if key else index).encode()).hexdigest()[:20]

        start = next((index for index in range(len(items)) if mark(index) == self.cursor), None) if self.cursor else 0
        if start is None:
            raise ConflictError("cursor: the list no longer holds the item that it leads to. Start again without it.")
        end = start + (self.limit or len(items))
        return Page.model_construct(items=list(items[start:end]), next=mark(end) if end < len(items) else None)


async def _page_request(
    limit: Annotated[int | None, Query(ge=1, description="The most items. Default: all.")] = None,
    cursor: Annotated[str | None, Query(description="The `next` of the page before.")] = None,
) -> PageRequest:
    return PageRequest(limit, cursor)


Paging = Annotated[PageRequest, Depends(_page_request)]
