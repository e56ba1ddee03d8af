"""What every request passes before its route: origin, token, rate, size, and the decoding of its path.

An id in a path may hold any text. A slash in one is sent as %2F, and must not split the path.
"""

from urllib.parse import unquote

from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from greenroom.errors import ForbiddenError, InputError
from greenroom.frontends.http.dependencies import authenticate, bearer_token, takes_large_body
from greenroom.frontends.http.errors import StoppingError, failure
from greenroom.frontends.http.service import Service
from greenroom.limits import MEGABYTE

# Chat clients show a refusal only in OpenAI's shape, so this route words its own.
_CHECKS_FOR_ITSELF = "/v1/chat/completions"


class OriginMiddleware:
    """Refuses a web page that is not listed, outright: hiding the answer from it would leave the request done."""

    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._service = service
        self._app = CORSMiddleware(
            app,
            allow_origin_regex=".*",
            allow_methods=["*"],
            allow_headers=["*"],
            allow_private_network=True,
            expose_headers=["Retry-After", "Content-Disposition"],
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = HTTPConnection(scope).headers if scope["type"] != "lifespan" else None
        origin = headers and headers.get("origin")
        if not headers or not origin or self._allows(origin.lower(), headers.get("host", "").lower()):
            await self._app(scope, receive, send)
        else:
            refusal = ForbiddenError(f"Pages from {origin} may not call this server. Add it to [server] origins.")
            await failure(refusal).response()(scope, receive, send)

    def _allows(self, origin: str, host: str) -> bool:
        listed = self._service.settings.origins
        return origin in listed or "*" in listed or origin in (f"http://{host}", f"https://{host}")


class AccessMiddleware:
    """The token is checked before the body is read, and for all of /v1, so that no route can forget to."""

    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._service = app, service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        connection, started = HTTPConnection(scope), False

        async def watched(message: Message) -> None:
            nonlocal started
            started = True
            await send(message)

        try:
            if self._service.stopping:
                raise StoppingError
            scope["path"] = routable(scope)
            with self._service.tracking_request():
                if scope["path"].startswith("/v1/") and scope["path"] != _CHECKS_FOR_ITSELF:
                    await authenticate(connection, bearer_token(connection))
                await self._app(scope, self._bounded(connection, receive), watched)
        except ClientDisconnect:
            pass
        except Exception as error:
            if started:
                raise
            await failure(error, connection).response()(scope, receive, send)
        return None

    def _bounded(self, connection: HTTPConnection, receive: Receive) -> Receive:
        declared, received = connection.headers.get("content-length", ""), 0

        def check(size: int) -> None:
            # By the time that the body is read, the router has noted the endpoint.
            check_size(self._service, "body", size, takes_large_body(connection.scope.get("endpoint")))

        async def bounded() -> Message:
            nonlocal received
            check(int(declared) if declared.isdecimal() else 0)
            message = await receive()
            received += len(message.get("body", b""))
            check(received)
            return message

        return bounded


def check_size(service: Service, what: str, size: int, upload: bool = False) -> None:
    setting = "upload_megabytes" if upload else "request_megabytes"
    if size > (most := getattr(service.settings, setting)) * MEGABYTE:
        raise HTTPException(413, f"{what}: larger than {most:g} MB, which is [server] {setting}.")


def routable(scope: Scope) -> str:
    """The path with each segment decoded, but for the two signs that `decode_ids` restores after routing."""
    raw = scope.get("raw_path")
    try:
        segments = [unquote(each, errors="strict") for each in raw.decode().split("/")] if raw else None
    except UnicodeError:
        raise InputError("path: an id should be percent-encoded UTF-8.") from None
    return "/".join(each.replace("%", "%25").replace("/", "%2F") for each in segments or scope["path"].split("/"))


async def decode_ids(connection: HTTPConnection) -> None:
    for name, value in connection.path_params.items():
        if isinstance(value, str):
            connection.path_params[name] = unquote(value)
    for name, value in (*connection.path_params.items(), *connection.query_params.multi_items()):
        if "\0" in str(value):
            raise InputError(f"{name}: the character NUL cannot be stored.")
