"""Reads a client's frame, and makes it a request to one of the server's own routes."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import quote, unquote, urlencode

from fastapi import APIRouter, WebSocket
from fastapi.routing import APIRoute
from starlette.types import Message, Scope

from greenroom import limits
from greenroom.arguments import identifier
from greenroom.errors import InputError, NotFoundError, did_you_mean
from greenroom.frontends.http.turns import SOCKET, SocketContext
from greenroom.types import Json, JsonObject


@dataclass(frozen=True)
class ClientFrame:
    op: Json
    ref: str | float | None
    fields: JsonObject

    @staticmethod
    def parse(sent: str | bytes) -> "ClientFrame":
        try:
            fields = json.loads(sent)
        except (ValueError, RecursionError) as error:
            raise InputError(f"frame: not valid JSON ({error}).") from None
        if not isinstance(fields, dict):
            raise InputError('frame: send one JSON object, such as {"op": "status", "ref": 1}.')
        ref = fields.pop("ref", None)
        if not _is_reference(ref):
            raise InputError(f"ref: should be a number, or text of up to {limits.ID_CHARACTERS} characters.")
        return ClientFrame(fields.pop("op", None), ref, fields)


@dataclass(frozen=True)
class RouteRequest:
    method: str
    path: str
    query: str
    body: bytes

    async def send(self, websocket: WebSocket, token: str, context: SocketContext) -> tuple[int, Json, float | None]:
        """Gives the status, the body, and the seconds to wait before trying again if the route named any."""
        scope: Scope = {
            "type": "http",
            "asgi": {"version": "3.0", "spec_version": "2.4"},
            "http_version": "1.1",
            "scheme": "http",
            "server": websocket.scope.get("server"),
            "client": websocket.scope.get("client"),
            "method": self.method,
            "path": unquote(self.path),
            "raw_path": self.path.encode(),
            "query_string": self.query.encode(),
            "headers": [(b"authorization", f"Bearer {token}".encode()), (b"content-type", b"application/json")],
            SOCKET: context,
        }
        unread: list[Message] = [{"type": "http.request", "body": self.body}]
        answer: list[Message] = []

        async def receive() -> Message:
            return unread.pop() if unread else {"type": "http.disconnect"}

        async def collect(message: Message) -> None:
            answer.append(message)

        await websocket.app(scope, receive, collect)
        start, *pieces = answer
        wait = dict(start["headers"]).get(b"retry-after")
        return start["status"], json.loads(b"".join(each["body"] for each in pieces) or "null"), wait and int(wait)


class Operations:
    """The routes that a frame can ask for, by the names of their functions."""

    def __init__(self, routers: Iterable[APIRouter]) -> None:
        self.routes = {route.name: route for each in routers for route in each.routes if isinstance(route, APIRoute)}

    def request(self, frame: ClientFrame) -> RouteRequest:
        if not isinstance(frame.op, str):
            raise InputError('op: name an operation, such as "send".')
        if frame.op not in self.routes:
            advice = did_you_mean(frame.op[:60], self.routes) or f" There are: {', '.join(self.routes)}."
            raise NotFoundError(f"op: there is no operation {frame.op!r:.60}.{advice}")
        route, fields = self.routes[frame.op], dict(frame.fields)
        ids = {name: quote(identifier(name, fields.pop(name, None)), safe="") for name in route.param_convertors}
        method, path = min(route.methods or {"GET"}), route.path_format.format_map(ids)
        if method in ("GET", "DELETE"):
            query = {name: _as_text(name, value) for name, value in fields.items() if value is not None}
            return RouteRequest(method, path, urlencode(query, errors="replace"), b"")
        try:
            return RouteRequest(method, path, "", json.dumps(fields, ensure_ascii=False).encode(errors="surrogatepass"))
        except RecursionError:
            raise InputError("frame: nested too deeply.") from None


def _is_reference(ref: Json) -> bool:
    if isinstance(ref, str):
        return len(ref) <= limits.ID_CHARACTERS
    return ref is None or isinstance(ref, int) or (isinstance(ref, float) and math.isfinite(ref))


def _as_text(name: str, value: Json) -> str:
    if isinstance(value, dict | list):
        raise InputError(f"{name}: should be text or a number here.")
    return value if isinstance(value, str) else json.dumps(value)
