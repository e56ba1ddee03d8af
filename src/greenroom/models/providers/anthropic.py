"""Anthropic's API."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from greenroom.models.protocol import Request
from greenroom.models.providers.hosted import Hosted, only
from greenroom.types import JsonObject

if TYPE_CHECKING:
    import httpx2
    from pydantic_ai.models import Model


class Anthropic(Hosted):
    def _connect(self, key: str, http: "httpx2.AsyncClient") -> "Model":
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        url = self._endpoint.url.removesuffix("/v1")
        provider = AnthropicProvider(base_url=url, api_key=key, http_client=http)
        provider.client.beta.messages  # noqa: B018
        return AnthropicModel(self._name, provider=provider)

    def _own_settings(self, request: Request, sampling: Mapping[str, float]) -> JsonObject:
        taken = only(sampling, "temperature" if "temperature" in sampling else "top_p", "top_k")
        fixed = self._profile.get("anthropic_disallows_sampling_settings") or request.think
        if fixed or not taken or request.role in ("judge", "sentiment"):
            return {}
        # The current version of the API takes no sampling at all.
        return taken | {"extra_headers": {"anthropic-version": "2023-06-01"}}


connect = Anthropic
