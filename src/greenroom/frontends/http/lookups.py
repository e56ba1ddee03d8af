"""The look-ups that are waiting for a game's answer."""

import asyncio
from collections.abc import Callable

from greenroom.errors import NotFoundError
from greenroom.types import Json, Lookup


class OpenLookups:
    """They live in this process, as the turns that wait for them do."""

    def __init__(self) -> None:
        self._waiting: dict[tuple[str, str, str], asyncio.Future[Json]] = {}

    async def ask(self, world: str, conversation: str, tell: Callable[[Lookup], None], lookup: Lookup) -> Json:
        """The turn bounds the wait."""
        key = world, conversation, lookup.id
        answer = self._waiting[key] = asyncio.get_running_loop().create_future()
        try:
            tell(lookup)
            return await answer
        finally:
            del self._waiting[key]

    def answer(self, id: str, answer: Json, *, world: str, conversation: str) -> None:
        waiting = self._waiting.get((world, conversation, id))
        if waiting is None or waiting.done():
            raise NotFoundError(
                f"No look-up '{id}' is waiting here. It was answered already, its time ran out, "
                "or another server asked it."
            )
        waiting.set_result(answer)
