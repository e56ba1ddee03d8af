"""Turns every failure into a status and `{"error": {"code", "message"}}`."""

import json
import logging
import math
import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from http import HTTPStatus
from typing import Any, TypeVar

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection

from greenroom.errors import (
    BudgetError,
    BusyError,
    ConflictError,
    ForbiddenError,
    GreenroomError,
    ModelError,
    ModelTimeoutError,
    NotFoundError,
    RateLimitError,
    StoppedError,
    StorageError,
    UnauthorizedError,
    did_you_mean,
)
from greenroom.models.builtin import models_folder
from greenroom.project.folder import Project
from greenroom.types import JsonObject

T = TypeVar("T", bound=Any)

# Where a request's scope keeps its token and grant, once they are checked.
GRANT = "greenroom.grant"

_ADDRESS = re.compile(r"\b[a-z][a-z0-9+]{1,30}://\S*[^\s.,:;)]")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ErrorRedactor:
    """Hides the machine's folders and addresses from a client. For the admin, `project` is None and nothing is."""

    project: Project | None

    @staticmethod
    def of(connection: HTTPConnection) -> "ErrorRedactor":
        _, grant = connection.scope.get(GRANT, (None, None))
        return ErrorRedactor(None if grant and grant.admin else connection.app.state.service.engine.project)

    def text(self, text: str) -> str:
        """A project's file keeps its name within the project, so that the mistake can still be reported."""
        if self.project is None:
            return text
        for folder in (self.project.root, self.project.data, models_folder(self.project.environment)):
            if folder.is_absolute() and folder.name:
                text = text.replace(f"{folder}{os.sep}", "").replace(str(folder), "[folder]")
        return _ADDRESS.sub("[address]", text)

    def redact_warnings(self, value: T) -> T:
        """For a dataclass with `warnings`. A Turn's `others` have their own."""
        changes: dict[str, object] = {"warnings": type(value.warnings)(map(self.text, value.warnings))}
        if others := getattr(value, "others", None):
            changes["others"] = type(others)(map(self.redact_warnings, others))
        return replace(value, **changes)


class StoppingError(GreenroomError):
    """The server is shutting down, and takes no new work."""

    code = "stopping"

    def __init__(self) -> None:
        super().__init__("The server is stopping. Send this again when it is back.")


# The first that fits counts.
_STATUSES: tuple[tuple[type[GreenroomError], int], ...] = (
    (UnauthorizedError, 401),
    (ForbiddenError, 403),
    (NotFoundError, 404),
    (ConflictError, 409),
    (StoppedError, 409),
    (RateLimitError, 429),
    (BudgetError, 429),
    (BusyError, 503),
    (StorageError, 503),
    (StoppingError, 503),
    (ModelTimeoutError, 504),
    (ModelError, 502),
    (GreenroomError, 422),
)


@dataclass(frozen=True)
class Failure:
    status: int
    code: str
    message: str
    headers: dict[str, str] = field(default_factory=dict)

    def to_json(self) -> JsonObject:
        return {"error": {"code": self.code, "message": self.message}}

    def to_event(self) -> JsonObject:
        """For a stream or a socket, which has no status or headers to put these in."""
        wait = {"retry_after": int(self.headers["Retry-After"])} if "Retry-After" in self.headers else {}
        return {"status": self.status, **self.to_json(), **wait}

    def response(self) -> Response:
        # Escaped to ASCII, since a message may quote input that is not valid Unicode.
        return Response(json.dumps(self.to_json()), self.status, self.headers, "application/json")


INTERNAL = Failure(500, "internal", "The server met an error of its own. Its log has the details.")


_CODES = {400: "invalid", 405: "method_not_allowed", 413: "too_large", 422: "invalid"}
_PLAINER = {
    "Not Found": "There is no such route; /openapi.json lists them. A slash in an id is written %2F.",
    "Method Not Allowed": "This route does not take that method; /openapi.json lists the ones that it does.",
    "There was an error parsing the body": "body: not JSON in UTF-8, or nested too deeply.",
}
_PROBLEMS = {
    "missing": "this field is required",
    "extra_forbidden": "there is no such field",
    "dict_type": "should be a JSON object",
    "model_attributes_type": "should be a JSON object",
}
_PROBLEMS_SHOWN = 5
_LONGEST_WORD = 60


def status_of(kind: type[GreenroomError]) -> int:
    return next(status for base, status in _STATUSES if issubclass(kind, base))


def failure(error: Exception, connection: HTTPConnection | None = None) -> Failure:
    """What to tell the client. An unexpected error is logged, and its text stays on the server."""
    if isinstance(error, GreenroomError):
        status = status_of(type(error))
        headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
        if isinstance(error, RateLimitError | BudgetError):
            headers["Retry-After"] = str(max(1, math.ceil(error.retry_after)))
        message = str(error)
        if connection and (redactor := ErrorRedactor.of(connection)).project:
            message = redactor.text(message)
            if isinstance(error, StorageError):
                # A database's driver names hosts and users in words of its own.
                log.error("%s", error)
                message = "The server's database failed. Its log has the details."
        return Failure(status, error.code, message, headers)
    if isinstance(error, RequestValidationError):
        return Failure(422, "invalid", " ".join(dict.fromkeys(map(_problem, error.errors()[:_PROBLEMS_SHOWN]))))
    if isinstance(error, HTTPException):
        code = _CODES.get(error.status_code) or HTTPStatus(error.status_code).name.lower()
        return Failure(
            error.status_code, code, _PLAINER.get(str(error.detail), str(error.detail)), dict(error.headers or {})
        )
    log.error("A request failed", exc_info=error)
    return INTERNAL


async def respond(request: Request, error: Exception) -> Response:
    found = failure(error, request)
    return (_with_advice(found, request) if isinstance(error, HTTPException) else found).response()


def _with_advice(found: Failure, request: Request) -> Failure:
    path, routes = request.scope["path"], request.app.state.operations.routes.values()
    if found.status == 404 and (advice := _route_advice(path, routes)):
        return replace(found, message=f"There is no such route.{advice}")
    if found.status == 405 and (methods := _methods_at(path, routes)):
        # Starlette's own header has only the methods of the first route with this path.
        message = f"This route takes {' or '.join(methods)}, not {request.method}."
        return replace(found, message=message, headers={"Allow": ", ".join(methods)})
    return found


def _methods_at(path: str, routes: Collection[APIRoute]) -> list[str]:
    return sorted({method for route in routes if route.path_regex.match(path) for method in route.methods or ()})


def _route_advice(path: str, routes: Collection[APIRoute]) -> str:
    """A sentence with a leading space, or nothing when no route is one typo away."""
    if _methods_at(path.rstrip("/"), routes):
        return " Leave out the slash at the end."
    if _methods_at(f"/v1{path}", routes):
        return " Begin the path with /v1."
    given = path.split("/")
    meant: dict[str, list[str]] = {}
    for route in routes:
        words = route.path_format.split("/")
        if len(words) == len(given):
            typos = [(got, word) for got, word in zip(given, words, strict=True) if got != word and "{" not in word]
            if len(typos) == 1:
                meant.setdefault(typos[0][0][:_LONGEST_WORD], []).append(typos[0][1])
    return next(filter(None, (did_you_mean(got, words) for got, words in meant.items())), "")


def _problem(problem: JsonObject) -> str:
    where, *path = problem["loc"]
    if problem["type"] == "json_invalid":
        return f"body: not valid JSON ({problem['ctx']['error'].removesuffix(' at')} at character {path[0]})."
    if where == "body" and not path and problem["type"] != "value_error":
        return "body: send a JSON object, with the header Content-Type: application/json."
    cause = _PROBLEMS.get(problem["type"]) or problem["msg"].removeprefix("Value error, ").rstrip(".")
    return f"{'.'.join(map(str, path))[:200] or where}: {cause[:1].lower()}{cause[1:]}."
