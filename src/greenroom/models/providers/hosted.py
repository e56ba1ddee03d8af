"""OpenAI, Anthropic and Gemini, through pydantic-ai, which keeps up with each model's own rules."""

import asyncio
from typing import TYPE_CHECKING

from greenroom.models.endpoints import Endpoint
from greenroom.models.protocol import Completion, OnText, Request
from greenroom.models.providers.base import Provider, Traits

if TYPE_CHECKING:
    from greenroom.models.providers.vendors import Vendor


class Hosted(Provider):
    """Stands in for a Vendor until one is needed: the libraries take seconds to import, so a thread does it."""

    default_context = 32_768
    default_output = 1024

    def __init__(self, endpoint: Endpoint, model: str) -> None:
        super().__init__()
        self._endpoint, self._model = endpoint, model
        self._vendor: Vendor | None = None
        self._starting = asyncio.Lock()

    async def start(self) -> None:
        await self._started()

    async def traits(self) -> Traits:
        return (await self._started()).traits()

    async def complete(self, request: Request, on_text: OnText | None) -> Completion:
        return await (await self._started()).complete(request, on_text)

    async def aclose(self) -> None:
        if self._vendor:
            await self._vendor.aclose()

    async def _started(self) -> "Vendor":
        self._endpoint.check_key()
        async with self._starting:
            self._vendor = self._vendor or await asyncio.to_thread(self._load)
            return self._vendor

    def _load(self) -> "Vendor":
        from greenroom.models.providers.vendors import VENDORS

        return VENDORS[self._endpoint.kind](self._endpoint, self._model)
