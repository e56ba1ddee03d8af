"""Routes for authors: files, checks, rehearsals and models. They are the studio's own, and not public."""

from fastapi import APIRouter, Depends

from greenroom.frontends.http.dependencies import require_admin
from greenroom.frontends.studio import file_routes, project_routes

router = APIRouter(tags=["studio (not public: may change in any release)"], dependencies=[Depends(require_admin)])
router.include_router(file_routes.router)
router.include_router(project_routes.router)
