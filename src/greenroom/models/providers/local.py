"""The built-in chat model: llama.cpp, spoken to like any other llama.cpp server."""

from dataclasses import replace

from greenroom.models.builtin.chat import LocalServer
from greenroom.models.endpoints import Endpoint
from greenroom.models.protocol import Completion, OnText, Request
from greenroom.models.providers.base import LOCAL_SAMPLING, Provider, Traits
from greenroom.models.providers.llamacpp import LlamaCpp


class Local(Provider):
    judging = "single"
    local = True
    default_sampling = LOCAL_SAMPLING

    def __init__(self, server: LocalServer, endpoint: Endpoint) -> None:
        super().__init__()
        self.server, self._endpoint = server, endpoint
        self._client: LlamaCpp | None = None

    @property
    def running(self) -> bool:
        return self._client is not None

    async def start(self) -> None:
        await self._started()

    async def traits(self) -> Traits:
        return await (await self._started()).traits()

    async def complete(self, request: Request, on_text: OnText | None) -> Completion:
        return await (await self._started()).complete(request, on_text)

    async def aclose(self) -> None:
        if self._client:
            await self._client.aclose()
        await self.server.aclose()

    async def _started(self) -> LlamaCpp:
        await self.server.start()
        if self._client is None:
            endpoint = replace(self._endpoint, url=self.server.url.rstrip("/"), key=self.server.api_key)
            self._client = LlamaCpp(endpoint, self.server.name)
            self._client.rejected = self.rejected
        await self._client.start()
        return self._client
