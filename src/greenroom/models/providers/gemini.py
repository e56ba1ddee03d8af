"""Google's Gemini API."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from greenroom.models.protocol import Request
from greenroom.models.providers.hosted import Hosted, only
from greenroom.types import JsonObject

if TYPE_CHECKING:
    import httpx2
    from pydantic_ai.models import Model


class Gemini(Hosted):
    def _connect(self, key: str, http: "httpx2.AsyncClient") -> "Model":
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider

        url = self._endpoint.url.removesuffix("/v1beta")
        provider = GoogleProvider(base_url=url, api_key=key, http_client=http)
        return GoogleModel(self._name.removeprefix("models/"), provider=provider)

    def _own_settings(self, request: Request, sampling: Mapping[str, float]) -> JsonObject:
        penalties = ("presence_penalty", "frequency_penalty") if self._profile.get("google_supports_penalties") else ()
        return only(sampling, "temperature", "top_p", "top_k", "seed", *penalties)


connect = Gemini
