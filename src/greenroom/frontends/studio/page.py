"""Serves the studio's page, under a policy that lets no text become script, and signs its author in.

A sign-in link holds a code that works once, so a browser's history never holds anything of use.
"""

import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Body, Request
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse

from greenroom.access.tokens import digest
from greenroom.errors import NotFoundError, UnauthorizedError
from greenroom.project.files import list_files, read_text

router = APIRouter(include_in_schema=False)

STATIC = Path(__file__).with_name("static")
# Not left to `mimetypes`, which on Windows may call a script plain text.
_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".woff2": "font/woff2",
    ".txt": "text/plain",
}
# The nonce is for the one style sheet that the editor makes as it starts.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{nonce}'; img-src 'self' blob:; "
    "font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {"X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer", "Cache-Control": "no-cache"}


class SignInLinks:
    """Kept as `app.state.sign_in_links`. A server that has none signs nobody in."""

    def __init__(self, url: str, token: str) -> None:
        self._url, self._token = url, token
        self._waiting: dict[str, Callable[[], None] | None] = {}

    def make(self, on_use: Callable[[], None] | None = None) -> str:
        code = secrets.token_urlsafe(24)
        self._waiting[digest(code)] = on_use
        return f"{self._url}/#code={code}"

    def redeem(self, code: str) -> str | None:
        if digest(code) not in self._waiting:
            return None
        if on_use := self._waiting.pop(digest(code)):
            on_use()
        return self._token


@router.post("/studio/sign-in")
async def sign_in(request: Request, code: Annotated[str, Body(embed=True, pattern=r"^[ -~]*$")]) -> JSONResponse:
    links: SignInLinks | None = getattr(request.app.state, "sign_in_links", None)
    if not (token := links and links.redeem(code)):
        raise UnauthorizedError("That link has been used, or is from an earlier run. The terminal shows a new one.")
    return JSONResponse({"token": token}, headers={"Cache-Control": "no-store"})


@router.get("/")
def page() -> HTMLResponse:
    nonce = secrets.token_urlsafe(16)
    return HTMLResponse(
        read_text(STATIC / "index.html").replace("{nonce}", nonce),
        headers={**_HEADERS, "Content-Security-Policy": _POLICY.format(nonce=nonce)},
    )


@router.get("/studio/{name:path}")
def static_file(name: str) -> FileResponse:
    file = list_files(STATIC)[0].get(name)
    if file is None or file.suffix not in _TYPES:
        raise NotFoundError("The studio has no such file.")
    return FileResponse(file, media_type=_TYPES[file.suffix], headers=_HEADERS)
