"""Turns a Request into pydantic-ai's terms for each vendor, and its response or error back into ours."""

import hashlib
import ssl
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from itertools import takewhile
from typing import cast

import httpx2
from pydantic_ai import direct, exceptions
from pydantic_ai import messages as ai
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings

from greenroom.errors import ModelError
from greenroom.models.endpoints import Endpoint
from greenroom.models.protocol import Completion, OnText, Request
from greenroom.models.providers import failures
from greenroom.models.providers.base import PartialCompletion, Traits, is_strict
from greenroom.types import JsonObject

# Given no key, each library would look for one in the environment, and send it to any address.
_NO_KEY = "none"


class _ListenerError(Exception):
    """Carries a failure of `on_text` past the translation of the libraries' own."""


class Vendor(ABC):
    def __init__(self, endpoint: Endpoint, name: str) -> None:
        self._endpoint, self._name = endpoint, name
        self._http = _http_client(endpoint)
        self._model = self._connect(endpoint.key or _NO_KEY)
        self._profile = cast(JsonObject, self._model.profile)
        # Left in the profile, it would have the library print a warning in the middle of the chat.
        self._retiring = bool(self._profile.pop("deprecation", None))

    def traits(self) -> Traits:
        always_thinks = bool(self._profile.get("thinking_always_enabled"))
        return Traits(self._profile.get("context_window"), self._can_think, always_thinks, self._retiring)

    async def complete(self, request: Request, on_text: OnText | None) -> Completion:
        settings: JsonObject = {"max_tokens": request.max_tokens, "max_retries": 0, "framing_announcement": "never"}
        if request.think is not None:
            settings["thinking"] = "low" if request.think and request.role == "sentiment" else request.think
        if request.stop:
            settings["stop_sequences"] = list(request.stop[:4])
        if request.stable:
            settings["cache"] = {"messages": False}
        sampling = dict(request.sampling) | (
            {} if request.temperature is None else {"temperature": request.temperature}
        )
        settings |= self._own_settings(request, sampling)
        try:
            response = await self._send(request, cast(ModelSettings, settings), on_text)
        except _ListenerError as error:
            raise error.args[0] from None
        except exceptions.ContentFilterError:
            return Completion("", "refused")
        except Exception as error:
            # Three libraries lie beneath, and each has its own ways to fail on an answer that it did not expect.
            raise self._translate(error) from error
        return self._completion(response, streamed=bool(on_text))

    async def aclose(self) -> None:
        await self._http.aclose()

    @abstractmethod
    def _connect(self, key: str) -> Model: ...

    @abstractmethod
    def _own_settings(self, request: Request, sampling: Mapping[str, float]) -> JsonObject:
        """Only the sampling that the model takes: the library would print a warning for the rest."""

    @property
    def _can_think(self) -> bool:
        return bool(self._profile.get("supports_thinking") or self._profile.get("thinking_always_enabled"))

    async def _send(self, request: Request, settings: ModelSettings, on_text: OnText | None) -> ai.ModelResponse:
        messages, parameters = _messages(request), ModelRequestParameters()
        if request.schema and self._profile.get("supports_json_schema_output"):
            shape = OutputObjectDefinition(request.schema, name=request.role, strict=is_strict(request.schema))
            parameters = ModelRequestParameters(output_mode="native", output_object=shape)
        if on_text is None:
            return await direct.model_request(
                self._model, messages, model_settings=settings, model_request_parameters=parameters, instrument=False
            )
        async with direct.model_request_stream(
            self._model, messages, model_settings=settings, model_request_parameters=parameters, instrument=False
        ) as stream:
            async for event in stream:
                try:
                    if isinstance(event, ai.PartStartEvent) and isinstance(event.part, ai.TextPart):
                        on_text(event.part.content)
                    elif isinstance(event, ai.PartDeltaEvent) and isinstance(event.delta, ai.TextPartDelta):
                        on_text(event.delta.content_delta)
                except Exception as error:
                    raise _ListenerError(error) from error
            return stream.get()

    def _completion(self, response: ai.ModelResponse, streamed: bool) -> Completion:
        details = response.provider_details or {}
        finish = response.finish_reason or details.get("finish_reason")
        if streamed and not finish:
            raise failures.cut_off(self._endpoint)
        if details.get("finish_reason") == "schema_enforcement_failed":
            raise failures.TransientError(f"{self._name} could not keep to the reply's format. Try again.")
        answer = PartialCompletion(
            [part.content for part in response.parts if isinstance(part, ai.TextPart)],
            [part.content for part in response.parts if isinstance(part, ai.ThinkingPart)],
            "content_filter" if finish == "error" else finish,
            response.usage.input_tokens,
            response.usage.output_tokens,
            response.usage.cache_read_tokens,
        )
        if isinstance(details.get("logprobs"), list):
            answer.add_logprobs(details["logprobs"])
        return answer.completion()

    def _translate(self, error: Exception) -> ModelError:
        endpoint = self._endpoint
        error_in_stream = getattr(error, "in_stream", False)
        if isinstance(error, exceptions.ModelHTTPError):
            return failures.failure(endpoint, self._name, error.status_code, error.body, error.headers or {})
        if isinstance(error, exceptions.ModelConnectionError):
            return failures.unreachable(endpoint, error) if error.phase == "connect" else failures.cut_off(endpoint)
        if isinstance(error, exceptions.UserError):
            return failures.failure(endpoint, self._name, 400, str(error), {})
        if isinstance(error, exceptions.ModelInvalidResponseError) or (not error_in_stream and "JSON" in str(error)):
            return failures.unreadable(endpoint)
        if isinstance(error, exceptions.ModelAPIError):
            return failures.failure(endpoint, self._name, 200, error.body or error.message, {})
        return failures.cut_off(endpoint) if isinstance(error, httpx2.HTTPError) else failures.unreadable(endpoint)


class OpenAI(Vendor):
    def _connect(self, key: str) -> Model:
        from pydantic_ai.models.openai import OpenAIChatModel
        from pydantic_ai.profiles.openai import OpenAIModelProfile
        from pydantic_ai.providers.openai import OpenAIProvider

        provider = OpenAIProvider(base_url=self._endpoint.url, api_key=key, http_client=self._http)
        # The client imports a route's code when it is first named.
        provider.client.chat.completions  # noqa: B018
        profile = OpenAIModelProfile(openai_chat_streaming_requires_finish_reason=True)
        return OpenAIChatModel(self._name, provider=provider, profile=profile)

    def _own_settings(self, request: Request, sampling: Mapping[str, float]) -> JsonObject:
        settings: JsonObject = {}
        if request.stable and "prompt_cache_key" not in request.omit:
            opening = request.messages[0].text.encode("utf-8", "replace")
            settings["openai_prompt_cache_key"] = hashlib.sha256(opening).hexdigest()[:32]
        stops_thinking = request.think is False and self._profile.get("openai_supports_reasoning_effort_none")
        if self._can_think and not stops_thinking:
            return settings
        if request.top_logprobs:
            settings |= {"openai_logprobs": True, "openai_top_logprobs": min(request.top_logprobs, 5)}
        return settings | _only(sampling, "temperature", "top_p", "presence_penalty", "frequency_penalty", "seed")


class Anthropic(Vendor):
    def _connect(self, key: str) -> Model:
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        url = self._endpoint.url.removesuffix("/v1")
        provider = AnthropicProvider(base_url=url, api_key=key, http_client=self._http)
        provider.client.beta.messages  # noqa: B018
        return AnthropicModel(self._name, provider=provider)

    def _own_settings(self, request: Request, sampling: Mapping[str, float]) -> JsonObject:
        taken = _only(sampling, "temperature" if "temperature" in sampling else "top_p", "top_k")
        fixed = self._profile.get("anthropic_disallows_sampling_settings") or request.think
        if fixed or not taken or request.role in ("judge", "sentiment"):
            return {}
        # The current version of the API takes no sampling at all.
        return taken | {"extra_headers": {"anthropic-version": "2023-06-01"}}


class Gemini(Vendor):
    def _connect(self, key: str) -> Model:
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider

        url = self._endpoint.url.removesuffix("/v1beta")
        provider = GoogleProvider(base_url=url, api_key=key, http_client=self._http)
        return GoogleModel(self._name.removeprefix("models/"), provider=provider)

    def _own_settings(self, request: Request, sampling: Mapping[str, float]) -> JsonObject:
        penalties = ("presence_penalty", "frequency_penalty") if self._profile.get("google_supports_penalties") else ()
        return _only(sampling, "temperature", "top_p", "top_k", "seed", *penalties)


VENDORS: Mapping[str, Callable[[Endpoint, str], Vendor]] = {"openai": OpenAI, "anthropic": Anthropic, "gemini": Gemini}


def _only(sampling: Mapping[str, float], *names: str) -> JsonObject:
    return {name: sampling[name] for name in names if name in sampling}


def _messages(request: Request) -> list[ai.ModelMessage]:
    """A later system message goes as the user's: these APIs would move it to the top, and spoil the cache."""
    opening = list(takewhile(lambda message: message.role == "system", request.messages[:-1]))
    # A client's own prompt begins with several, and has no stable part. In ours, a second one is this turn's block.
    opening = opening[:1] if request.stable else opening
    system = "\n\n".join(message.named_text for message in opening) if opening else None
    messages: list[ai.ModelMessage] = []
    for index, message in enumerate(request.messages):
        if index < len(opening) or not message.text.strip():
            continue
        if message.role == "assistant":
            if not messages:
                messages.append(ai.ModelRequest([ai.UserPromptPart("...")], instructions=system))
            messages.append(ai.ModelResponse([ai.TextPart(message.text)]))
        else:
            # The marker goes before this turn's notes, or no later turn would find the history in the cache.
            marked: list[ai.UserContent] = [ai.CachePoint(), message.text]
            content = marked if index == request.stable and messages else message.text
            messages.append(ai.ModelRequest([ai.UserPromptPart(content)], instructions=system))
    if not messages or isinstance(messages[-1], ai.ModelResponse):
        messages.append(ai.ModelRequest([ai.UserPromptPart("...")], instructions=system))
    return messages


def _http_client(endpoint: Endpoint) -> httpx2.AsyncClient:
    """The dispatcher bounds connections and the deadline bounds time. A proxy could not reach this machine."""
    # Reading the system's certificates is slow, and plain HTTP on this machine has no use for them.
    plain = endpoint.on_this_machine and endpoint.url.startswith("http:")
    return httpx2.AsyncClient(
        verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if plain else True,
        timeout=httpx2.Timeout(None, connect=10),
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=endpoint.concurrency),
        trust_env=not endpoint.on_this_machine,
    )
