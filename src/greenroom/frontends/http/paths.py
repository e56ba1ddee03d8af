"""Lets an id in a path hold any text. A slash in one is sent as %2F, and must not split the path."""

from urllib.parse import unquote

from starlette.requests import HTTPConnection
from starlette.types import Scope

from greenroom.errors import InputError

WORLD = "/v1/worlds/{world}"
CONVERSATION = WORLD + "/conversations/{conversation}"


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
