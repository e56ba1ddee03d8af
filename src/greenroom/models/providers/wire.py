"""JSON over HTTP, whole or streamed, for the servers that Greenroom speaks to without a vendor's library.

It uses aiohttp: httpx takes several times the CPU for a call, and more with each connection that is open.
"""

import asyncio
import json
import ssl
import urllib.request
from abc import abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import aclosing, contextmanager

import aiohttp

from greenroom.errors import ModelError
from greenroom.models.endpoints import Endpoint
from greenroom.models.protocol import Completion, OnText
from greenroom.models.providers import failures
from greenroom.models.providers.base import LOCAL_SAMPLING, PartialCompletion, Provider
from greenroom.project.settings.models import PROVIDERS
from greenroom.types import Json, JsonObject

_CONNECT_SECONDS = 10
_UNREACHABLE = (
    aiohttp.ClientConnectorError,
    aiohttp.ConnectionTimeoutError,
    aiohttp.ClientHttpProxyError,
    aiohttp.InvalidURL,
)


class WireProvider(Provider):
    def __init__(self, endpoint: Endpoint, model: str) -> None:
        super().__init__()
        self.endpoint, self.model = endpoint, model
        self._client: aiohttp.ClientSession | None = None
        self.local = endpoint.on_this_machine or PROVIDERS[endpoint.kind].local
        if PROVIDERS[endpoint.kind].local:
            self.default_sampling = LOCAL_SAMPLING
        elif self.local:
            # `min_p` is no part of OpenAI's protocol.
            self.default_sampling = {"temperature": LOCAL_SAMPLING["temperature"]}

    async def start(self) -> None:
        self.endpoint.check_key()
        if self._client is None:
            trust, proxy = await asyncio.to_thread(_trust_and_proxy, self.endpoint)
            # The dispatcher bounds connections, and the deadline bounds time.
            self._client = self._client or aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0, ssl=trust),
                timeout=aiohttp.ClientTimeout(connect=_CONNECT_SECONDS),
                proxy=proxy,
            )

    async def aclose(self) -> None:
        if self._client:
            await self._client.close()

    @abstractmethod
    def _read(self, event: JsonObject, answer: PartialCompletion) -> str:
        """Notes what one object from the server says, and returns its text."""

    async def _generate(self, url: str, body: JsonObject, on_text: OnText | None) -> Completion:
        answer = PartialCompletion()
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

    async def _ask_if_served(self, url: str, body: JsonObject | None = None) -> JsonObject:
        """Nothing, from a server that lacks this route."""
        try:
            return await self._ask(url, body)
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
        if self._client.closed:
            raise failures.cut_off(self.endpoint)
        try:
            send = self._client.post if body else self._client.get
            async with send(url, data=content, headers=headers, allow_redirects=False) as answer:
                if answer.status >= 300:
                    said = _json_or_text(_decoded(await answer.read()))
                    raise failures.failure(self.endpoint, self.model, answer.status, said, answer.headers)
                async for text in _payloads(answer):
                    yield self._checked(text)
        except _UNREACHABLE as error:
            raise failures.unreachable(self.endpoint, error) from error
        except aiohttp.ClientError as error:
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


def _trust_and_proxy(endpoint: Endpoint) -> tuple[ssl.SSLContext | bool, str | None]:
    """Both are slow to look up. A proxy could not reach this machine."""
    scheme, trust = endpoint.url.partition(":")[0].lower(), None
    if scheme == "https":
        import httpx2

        # The certificates that the vendors' libraries trust. Python's own default finds none on macOS.
        trust = httpx2.create_ssl_context()
    direct = endpoint.on_this_machine or urllib.request.proxy_bypass(endpoint.host)
    proxies = {} if direct else urllib.request.getproxies()
    proxy = proxies.get(scheme) or proxies.get("all")
    return trust or True, f"http://{proxy}" if proxy and "://" not in proxy else proxy


async def _payloads(response: aiohttp.ClientResponse) -> AsyncIterator[str]:
    """Goes by what the server sent, since some do not stream when asked to."""
    if "event-stream" in response.content_type:
        data: list[str] = []
        async for line in _lines(response):
            if line.startswith("data:"):
                data.append(line.removeprefix("data:"))
            elif not line:
                if event := "\n".join(data).strip():
                    yield event
                data = []
    elif "ndjson" in response.content_type:
        async for line in _lines(response):
            if line.strip():
                yield line
    else:
        yield _decoded(await response.read())


async def _lines(response: aiohttp.ClientResponse) -> AsyncIterator[str]:
    """Not the library's own lines, which may be no longer than its buffer."""
    rest = b""
    async for piece in response.content.iter_any():
        *lines, rest = (rest + piece).split(b"\n")
        for line in lines:
            yield _decoded(line).removesuffix("\r")
    if rest:
        yield _decoded(rest)


def _decoded(data: bytes) -> str:
    return data.decode("utf-8-sig", "replace")


def _json_or_text(text: str) -> Json:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
