"""How the server is doing."""

from fastapi import APIRouter
from pydantic import BaseModel

from greenroom.access.grants import count_jobs
from greenroom.frontends.http.dependencies import CurrentEngine, CurrentGrant
from greenroom.frontends.http.schemas import ErrorBody

router = APIRouter(tags=["status"])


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
