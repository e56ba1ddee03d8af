"""How the server is doing."""

import sqlalchemy as sa
from fastapi import APIRouter
from pydantic import BaseModel

from greenroom.frontends.http.dependencies import CurrentEngine, CurrentGrant
from greenroom.frontends.http.schemas import ErrorBody
from greenroom.storage.schema import worlds
from greenroom.storage.tables import jobs

router = APIRouter(tags=["status"])

_BY_WORLD = (
    sa.select(worlds.c.name, sa.func.count(), sa.func.count(jobs.c.due))
    .join_from(jobs, worlds)
    .where(worlds.c.name.is_not(None))
    .group_by(worlds.c.name)
)


class Jobs(BaseModel):
    """`pending` counts waiting and running jobs."""

    pending: int
    failed: int


class Status(BaseModel):
    jobs: Jobs


@router.get("/healthz", responses={503: {"model": ErrorBody, "description": "The server is stopping."}})
async def health() -> dict[str, str]:
    """Needs no token."""
    return {"status": "ok"}


@router.get("/v1/status")
async def status(engine: CurrentEngine, grant: CurrentGrant) -> Status:
    """The background work of the worlds that the token reaches."""
    rows = await engine.database.read(lambda transaction: transaction.execute(_BY_WORLD).all())
    counts = [(pending, total - pending) for world, total, pending in rows if grant.allows(world)]
    return Status(jobs=Jobs(pending=sum(each for each, _ in counts), failed=sum(each for _, each in counts)))
