"""Routes for authors: files, checks, rehearsals and models. They are the studio's own, and not public."""

from dataclasses import dataclass

from fastapi import APIRouter, Depends, Request, Response

from greenroom.arguments import DEFAULT
from greenroom.authoring.card_parts import Part
from greenroom.authoring.drafts import Review
from greenroom.authoring.editing import OpenFile
from greenroom.authoring.run_through import RunThrough
from greenroom.authoring.workspace import Version
from greenroom.frontends.http.dependencies import CurrentEngine, PathId, large_body, require_admin
from greenroom.frontends.http.schemas import Body, Done, Id, Page, PlayerBody
from greenroom.frontends.studio.authoring import Authoring, CharacterSummary, ProjectFile, RoleModels
from greenroom.models.checkup import ModelReport
from greenroom.models.dispatcher import Load
from greenroom.models.protocol import Usage
from greenroom.scenario import schema
from greenroom.scenario.loader import NODE_TYPES
from greenroom.types import JobCounts, JsonObject, Role

router = APIRouter(
    prefix="/v1/authoring",
    tags=["studio (not public: may change in any release)"],
    dependencies=[Depends(require_admin)],
)


_BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


class DraftBody(Body):
    path: str
    part: Part = "file"
    text: str


class SaveFileBody(DraftBody):
    """`base` is the `digest` that the file was opened with, or null for a new file."""

    base: str | None


@router.get("/file")
async def open_file(engine: CurrentEngine, path: str, part: Part | None = None, version: str | None = None) -> OpenFile:
    """A file's text, or that of the persona or tree in a card."""
    return await Authoring(engine).open(path, part, version)


@router.put("/file")
@large_body
async def save_file(engine: CurrentEngine, body: SaveFileBody) -> OpenFile:
    """Keeps the version before. 409 if the text was changed elsewhere since it was opened."""
    return await Authoring(engine).save(body.path, body.text, base=body.base, part=body.part)


@router.get("/versions")
async def file_versions(engine: CurrentEngine, path: str) -> Page[Version]:
    return Page(items=await Authoring(engine).versions(path), next=None)


@router.post("/review")
@large_body
async def review_text(engine: CurrentEngine, body: DraftBody) -> Review:
    """The problems in unsaved text, and the outline of its tree."""
    return await Authoring(engine).review(body.path, body.text, body.part)


@router.post("/imports", openapi_extra={"requestBody": {"content": _BYTES, "required": True}})
@large_body
async def import_file(engine: CurrentEngine, request: Request, name: str) -> JsonObject:
    """Imports the file that is the request's body."""
    report = await Authoring(engine).bring_in(name, await request.body())
    await engine.reload()
    return report


@dataclass(frozen=True)
class ProjectView:
    """`folder` is null for the example project, which cannot be changed."""

    name: str
    folder: str | None
    characters: list[CharacterSummary]
    files: list[ProjectFile]
    actions: list[str]


@dataclass(frozen=True)
class ModelsView:
    roles: list[RoleModels]
    usage: dict[Role, Usage]
    queues: dict[str, Load]
    jobs: JobCounts


class AssignBody(Body):
    scenario: str | None


class RecordBody(Body):
    path: str
    character: Id
    player: PlayerBody
    world: Id = DEFAULT
    conversation: Id = DEFAULT


@router.get("/project")
async def describe_project(engine: CurrentEngine) -> ProjectView:
    authoring, folder = Authoring(engine), engine.folder
    name = folder.name if folder else "The example project"
    return ProjectView(
        name, str(folder) if folder else None, authoring.characters(), await authoring.files(), authoring.actions()
    )


@router.get("/nodes")
async def node_types() -> JsonObject:
    """The fields of each node type, as JSON Schema, for completion."""
    return {"common": schema.COMMON, "types": NODE_TYPES, "block": schema.BLOCK}


@router.get("/characters/{character}/tree")
async def character_tree(engine: CurrentEngine, character: PathId, world: str = DEFAULT) -> JsonObject | None:
    """The outline of the tree that the character plays. A trace's path counts its nodes from 0."""
    return await Authoring(engine).tree(character, world=world)


@router.get("/characters/{character}/portrait", response_class=Response)
async def character_portrait(engine: CurrentEngine, character: PathId) -> Response:
    return Response(await Authoring(engine).portrait(character), media_type="image/png")


@router.put("/characters/{character}/scenario")
async def assign_scenario(engine: CurrentEngine, character: PathId, body: AssignBody) -> Done:
    await Authoring(engine).assign(character, body.scenario)
    await engine.reload()
    return Done()


@router.post("/rehearsals")
async def record_rehearsal(engine: CurrentEngine, body: RecordBody) -> OpenFile:
    """Saves a conversation as a new rehearsal."""
    return await Authoring(engine).record(**body.keywords())


@router.post("/rehearsals/run")
async def run_rehearsals(engine: CurrentEngine, judge: bool = True) -> RunThrough:
    return await Authoring(engine).rehearse(judge=judge)


@router.get("/models")
async def describe_models(engine: CurrentEngine) -> ModelsView:
    roles = Authoring(engine).role_models()
    return ModelsView(roles, await engine.usage(), engine.queues(), await engine.jobs())


@router.post("/models/try")
async def try_models(engine: CurrentEngine) -> Page[ModelReport]:
    """Makes a few small calls to each model, as `greenroom doctor` does."""
    return Page(items=await Authoring(engine).try_models(), next=None)
