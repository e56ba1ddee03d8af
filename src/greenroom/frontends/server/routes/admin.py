"""What concerns the whole project, and so needs the admin's token."""

from typing import Annotated

from fastapi import APIRouter, Depends
from pydantic import BaseModel, Field

from greenroom import limits
from greenroom.access.grants import Grant
from greenroom.engine.reloading import Reloaded
from greenroom.frontends.http.dependencies import CurrentEngine, PathId, require_admin
from greenroom.frontends.http.schemas import Body, Done, Id, Page, Paging
from greenroom.models.protocol import Usage
from greenroom.types import JobCounts, Role

router = APIRouter(prefix="/v1", tags=["admin"], dependencies=[Depends(require_admin)])


class NewToken(Body):
    name: Id
    worlds: Annotated[list[Id], Field(min_length=1, max_length=limits.PRESENT)]
    """Names of worlds, in which `*` stands for any text."""
    traces: bool = False
    rate: Annotated[int | None, Field(ge=0, le=limits.REQUESTS_A_MINUTE)] = None
    """Requests a minute; 0 is no limit. Default: `[server] rate`."""


class Secret(BaseModel):
    name: str
    token: str


@router.get("/tokens")
async def tokens(engine: CurrentEngine, page: Paging) -> Page[Grant]:
    return page.of(await engine.tokens.all(), lambda grant: grant.name)


@router.post("/tokens")
async def create_token(body: NewToken, engine: CurrentEngine) -> Secret:
    """The token is shown this once."""
    return Secret(name=body.name, token=await engine.tokens.create(**body.keywords()))


@router.delete("/tokens/{name}")
async def revoke_token(name: PathId, engine: CurrentEngine) -> Done:
    """Its sockets are closed too."""
    await engine.tokens.revoke(name)
    return Done()


@router.get("/usage")
async def usage(engine: CurrentEngine) -> dict[Role, Usage]:
    """Calls and tokens for each role, since the project began."""
    return await engine.usage()


@router.get("/jobs")
async def jobs(engine: CurrentEngine) -> JobCounts:
    """The background work of all worlds, and why any has failed."""
    return await engine.jobs()


@router.post("/reload")
async def reload(engine: CurrentEngine) -> Reloaded:
    """Reads the settings again now. If they have a mistake, the last good ones stay."""
    return await engine.reload()
