"""What a route can ask for: the engine, the caller's grant, and the world and conversation in its path."""

from collections.abc import Callable
from typing import Annotated, TypedDict, TypeVar

from fastapi import Depends, Path, Request
from fastapi.security import HTTPBearer
from starlette.requests import HTTPConnection

from greenroom import limits
from greenroom.access.grants import Grant
from greenroom.arguments import identifier
from greenroom.engine.core import Engine
from greenroom.frontends.http.errors import GRANT
from greenroom.frontends.http.service import Service

F = TypeVar("F", bound=Callable[..., object])

_UPLOADS = "greenroom_uploads"

PathId = Annotated[str, Path(min_length=1, max_length=limits.ID_CHARACTERS)]

WORLD = "/v1/worlds/{world}"
CONVERSATION = WORLD + "/conversations/{conversation}"


def bearer_token(connection: HTTPConnection) -> str | None:
    scheme, _, token = connection.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


async def authenticate(request: HTTPConnection, token: str | None) -> Grant:
    """Checks a token, wherever it came from, and counts the request against its rate, once."""
    if request.scope.get(GRANT, (None,))[0] != (token or ""):
        request.scope[GRANT] = token, await Service.of(request).admit(token)
    grant: Grant = request.scope[GRANT][1]
    return grant


def large_body(endpoint: F) -> F:
    """Put under a route's decorator: its requests are bounded by `upload_megabytes`, not `request_megabytes`."""
    setattr(endpoint, _UPLOADS, True)
    return endpoint


def takes_large_body(endpoint: object) -> bool:
    return hasattr(endpoint, _UPLOADS)


async def _engine(connection: HTTPConnection) -> Engine:
    return Service.of(connection).engine


async def _grant(request: Request, _documented: Annotated[object, Depends(HTTPBearer(auto_error=False))]) -> Grant:
    return await authenticate(request, bearer_token(request))


CurrentEngine = Annotated[Engine, Depends(_engine)]


CurrentGrant = Annotated[Grant, Depends(_grant)]


async def require_admin(grant: CurrentGrant) -> Grant:
    grant.require_admin()
    return grant


async def require_traces(grant: CurrentGrant) -> Grant:
    grant.require_traces()
    return grant


async def _world(world: PathId, grant: CurrentGrant) -> str:
    grant.require_world(world)
    return identifier("world", world)


World = Annotated[str, Depends(_world)]


class ConversationPlace(TypedDict):
    world: str
    conversation: str


async def _place(world: World, conversation: PathId) -> ConversationPlace:
    return {"world": world, "conversation": identifier("conversation", conversation)}


Place = Annotated[ConversationPlace, Depends(_place)]
