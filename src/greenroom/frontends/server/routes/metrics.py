"""`/metrics`, and the middleware that counts, spans and logs each request."""

import logging
import secrets
import time

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse
from opentelemetry.trace import SpanKind, StatusCode
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from greenroom.engine.core import Engine
from greenroom.frontends.http.dependencies import CurrentEngine, authenticate, bearer_token

log = logging.getLogger(__name__)
router = APIRouter()

_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
# Machines ask for these every few seconds.
_ROUTINE = ("/healthz", "/metrics")
# What nginx calls a request whose client left before the answer.
_CLIENT_LEFT = 499


@router.get("/metrics", response_class=PlainTextResponse, include_in_schema=False)
async def metrics(request: Request, engine: CurrentEngine) -> PlainTextResponse:
    """For the admin's token, or for `GREENROOM_METRICS_TOKEN`, which can do nothing else."""
    given, scraper = bearer_token(request), engine.project.environment.get("GREENROOM_METRICS_TOKEN", "").strip()
    if not (given and secrets.compare_digest(given.encode(), scraper.encode(errors="replace"))):
        (await authenticate(request, given)).require_admin()
    return PlainTextResponse(await engine.metrics(), media_type="text/plain; version=0.0.4")


class MetricsMiddleware:
    """A request goes by its route's pattern, never by its path or query, which may hold names and tokens."""

    def __init__(self, app: ASGIApp, engine: Engine) -> None:
        self._app, self._monitor = app, engine.monitor

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await self._measure(scope, receive, send)
        elif scope["type"] == "websocket":
            with self._monitor.metrics.sockets.track_inprogress():
                await self._app(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    async def _measure(self, scope: Scope, receive: Receive, send: Send) -> None:
        method = scope["method"] if scope["method"] in _METHODS else "other"
        began, status = time.perf_counter(), _CLIENT_LEFT

        async def noting_status(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
            await send(message)

        parent = TraceContextTextMapPropagator().extract(Headers(scope=scope))
        with self._monitor.spans.span(method, {"http.request.method": method}, SpanKind.SERVER, parent) as span:
            try:
                await self._app(scope, receive, noting_status)
            except Exception:
                status = 500
                raise
            finally:
                route = getattr(scope.get("route"), "path", None) or "other"
                span.update_name(f"{method} {route}")
                span.set_attributes({"http.route": route, "http.response.status_code": status})
                if status >= 500:
                    span.set_status(StatusCode.ERROR)
                self._note(method, route, status, time.perf_counter() - began)

    def _note(self, method: str, route: str, status: int, seconds: float) -> None:
        self._monitor.metrics.requests.labels(method, route, status).inc()
        self._monitor.metrics.request_seconds.labels(method, route).observe(seconds)
        level = logging.DEBUG if route in _ROUTINE and status < 400 else logging.INFO
        fields = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000)}
        log.log(level, "request", extra=fields)
