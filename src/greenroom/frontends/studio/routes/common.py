"""What the studio's routes share."""

from typing import Annotated

from fastapi import Depends

from greenroom.authoring.card_parts import Part
from greenroom.authoring.workspace import Workspace
from greenroom.frontends.http.dependencies import CurrentEngine
from greenroom.frontends.http.schemas import Body


async def _workspace(engine: CurrentEngine) -> Workspace:
    return Workspace(engine.project)


CurrentWorkspace = Annotated[Workspace, Depends(_workspace)]


class DraftBody(Body):
    path: str
    part: Part = "file"
    text: str
