"""How the server is doing."""

import sqlalchemy as sa
from fastapi import APIRouter
from pydantic import BaseModel

from greenroom.access.grants import Grant
from greenroom.frontends.http.dependencies import CurrentEngine, CurrentGrant
from greenroom.frontends.http.schemas import ErrorBody
from greenroom.storage.database import Transaction
from greenroom.storage.schema import worlds
from greenroom.storage.tables import jobs
from greenroom.types import JobCounts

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
    counts = await engine.database.read(count_jobs, grant)
    return Status(jobs=Jobs(pending=counts.pending, failed=counts.failed))


def count_jobs(transaction: Transaction, grant: Grant) -> JobCounts:
    counts = [(total, pending) for world, total, pending in transaction.execute(_BY_WORLD) if grant.allows(world)]
    return JobCounts(sum(pending for _, pending in counts), sum(total - pending for total, pending in counts), [])
