"""Every list is `{items, next}`. It comes whole unless the request gives a `limit`."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Generic, TypeVar

from fastapi import Depends, Query
from pydantic import BaseModel

from greenroom.errors import ConflictError

T = TypeVar("T")


class Page(BaseModel, Generic[T]):
    """Send `next` as `cursor` for the rest. It is null on the last page."""

    items: list[T]
    next: str | None


@dataclass(frozen=True)
class Window:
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


async def _window(
    limit: Annotated[int | None, Query(ge=1, description="The most items. Default: all.")] = None,
    cursor: Annotated[str | None, Query(description="The `next` of the page before.")] = None,
) -> Window:
    return Window(limit, cursor)


Paging = Annotated[Window, Depends(_window)]
