"""Routes for authors: files, checks, rehearsals and models. They are the studio's own, and not public.

A `path` is from the project's folder, with forward slashes. None leads outside the folders that authors fill.
"""

from fastapi import APIRouter, Depends

from greenroom.frontends.http.dependencies import require_admin
from greenroom.frontends.studio.routes import checks, files, models, project, trying, worlds

router = APIRouter(
    prefix="/v1/authoring",
    tags=["studio (not public: may change in any release)"],
    dependencies=[Depends(require_admin)],
)


for part in (files, project, trying, checks, models, worlds):
    router.include_router(part.router)
