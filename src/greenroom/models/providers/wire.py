"""JSON over HTTP, whole or streamed, for the servers that Greenroom speaks to without a vendor's library."""

import asyncio
import json
import ssl
from abc import abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import aclosing, contextmanager
from dataclasses import dataclass, field
from typing import Literal

import httpx2

from greenroom.errors import ModelError
from greenroom.models.endpoints import Endpoint
from greenroom.models.protocol import Completion, OnText
from greenroom.models.providers import failures
from greenroom.models.providers.base import Provider
from greenroom.types import Json, JsonObject

_FINISHES: dict[str, Literal["length", "refused"]] = {"length": "length", "content_filter": "refused"}


def http_client(endpoint: Endpoint) -> httpx2.AsyncClient:
    """The dispatcher bounds connections and the deadline bounds time. A proxy could not reach this machine."""
    # Reading the system's certificates is slow, and plain HTTP on this machine has no use for them.
    plain = endpoint.on_this_machine and endpoint.url.startswith("http:")
    return httpx2.AsyncClient(
        verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if plain else True,
        timeout=httpx2.Timeout(None, connect=10),
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=endpoint.concurrency),
        trust_env=not endpoint.on_this_machine,
    )


@dataclass
class Gathered:
    """An answer so far. `finish` stays None until the server says that it is complete."""

    pieces: list[str] = field(default_factory=list)
    reasoning: list[str] = field(default_factory=list)
    finish: str | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    logprobs: list[tuple[str, dict[str, float]]] = field(default_factory=list)

    def add_logprobs(self, tokens: list[JsonObject] | None) -> None:
        for token in tokens or ():
            likeliest = [each for each in token.get("top_logprobs") or [token] if each.get("logprob") is not None]
            # Two tokens may have the same text; the likelier comes first, and is kept.
            self.logprobs.append((token["token"], {each["token"]: float(each["logprob"]) for each in likeliest[::-1]}))

    def completion(self) -> Completion:
        return Completion(
            "".join(self.pieces),
            _FINISHES.get(self.finish or "", "stop"),
            "".join(self.reasoning),
            self.input_tokens,
            self.output_tokens,
            self.cached_tokens,
            self.logprobs[0][1] if self.logprobs else {},
            self.logprobs,
        )


class WireProvider(Provider):
    def __init__(self, endpoint: Endpoint, model: str) -> None:
        super().__init__()
        self.endpoint, self.model = endpoint, model
        self._client: httpx2.AsyncClient | None = None

    async def start(self) -> None:
        self.endpoint.check_key()
        if self._client is None:
            # The first client imports the transport and reads the system's certificates.
            client = await asyncio.to_thread(http_client, self.endpoint)
            self._client = self._client or client

    async def aclose(self) -> None:
        if self._client:
            await self._client.aclose()

    @abstractmethod
    def _read(self, event: JsonObject, answer: Gathered) -> str:
        """Notes what one object from the server says, and returns its text."""

    async def _generate(self, url: str, body: JsonObject, on_text: OnText | None) -> Completion:
        answer = Gathered()
        async with aclosing(self._events(url, body)) as events:
            async for event in events:
                with self._reading():
                    text = self._read(event, answer)
                    if not isinstance(text, str):
                        raise TypeError(text)
                if text:
                    # JSON can carry half of a surrogate pair, which nothing could store or print.
                    text = text.encode("utf-8", "replace").decode()
                    answer.pieces.append(text)
                    if on_text:
                        on_text(text)
        if answer.finish is None:
            raise failures.cut_off(self.endpoint)
        return answer.completion()

    async def _ask(self, url: str, body: JsonObject | None = None) -> JsonObject:
        async with aclosing(self._events(url, body)) as events:
            objects = [event async for event in events]
        return objects[0] if objects else {}

    async def _ask_if_served(self, url: str) -> JsonObject:
        """Nothing, from a server that lacks this route."""
        try:
            return await self._ask(url)
        except failures.TransientError:
            raise
        except ModelError:
            return {}

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            raise failures.unreadable(self.endpoint) from error

    async def _events(self, url: str, body: JsonObject | None) -> AsyncGenerator[JsonObject]:
        assert self._client, "start() comes first"
        headers = {"Authorization": f"Bearer {self.endpoint.key}"} if self.endpoint.key else {}
        content = None
        if body is not None:
            headers["Content-Type"] = "application/json"
            content = json.dumps(body, ensure_ascii=False).encode("utf-8", "replace")
        try:
            async with self._client.stream("POST" if body else "GET", url, content=content, headers=headers) as answer:
                if not answer.is_success:
                    await answer.aread()
                    said = _json_or_text(answer.text)
                    raise failures.failure(self.endpoint, self.model, answer.status_code, said, answer.headers)
                async for text in _payloads(answer):
                    yield self._checked(text)
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, httpx2.InvalidURL) as error:
            raise failures.unreachable(self.endpoint, error) from error
        except httpx2.HTTPError as error:
            raise failures.cut_off(self.endpoint) from error

    def _checked(self, text: str) -> JsonObject:
        if text.strip() == "[DONE]":
            return {"done": True}
        event = _json_or_text(text)
        # KoboldCpp answers `null` when generation fails.
        if event is None or (isinstance(event, str) and event.lstrip()[:1] in ("{", "")):
            raise failures.cut_off(self.endpoint)
        if not isinstance(event, dict):
            raise failures.unreadable(self.endpoint)
        if event.get("error") or event.get("object") == "error":
            raise failures.failure(self.endpoint, self.model, 200, event, {})
        return event


async def _payloads(response: httpx2.Response) -> AsyncIterator[str]:
    """Goes by what the server sent, since some do not stream when asked to."""
    kind = response.headers.get("content-type", "").lower()
    if "event-stream" in kind:
        async for event in httpx2.EventSource(response):
            if event.data.strip():
                yield event.data
    elif "ndjson" in kind:
        # Not `aiter_lines`, which also splits at separators that JSON strings may hold.
        rest = ""
        async for text in response.aiter_text():
            *lines, rest = (rest + text).split("\n")
            for line in filter(str.strip, lines):
                yield line
        if rest.strip():
            yield rest
    else:
        await response.aread()
        yield response.text


def _json_or_text(text: str) -> Json:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
