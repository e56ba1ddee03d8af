"""Routes for authors: files, checks, rehearsals and models. They are the studio's own, and not public.

A `path` is from the project's folder, with forward slashes. None leads outside the folders that authors fill.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response

from greenroom.arguments import DEFAULT
from greenroom.authoring import drafts, editing
from greenroom.authoring.card_parts import Part
from greenroom.authoring.drafts import FileKind, Review, outline
from greenroom.authoring.editing import OpenFile
from greenroom.authoring.recording import rehearsal_text
from greenroom.authoring.run_through import RunThrough, run_through
from greenroom.authoring.workspace import Version, Workspace
from greenroom.cast.catalog import scenario_file, settings_of
from greenroom.engine.core import Engine
from greenroom.errors import GreenroomError, InputError, ModelError, NotFoundError
from greenroom.frontends.http.dependencies import CurrentEngine, PathId, large_body, require_admin
from greenroom.frontends.http.schemas import Body, Done, Id, Page, PlayerBody
from greenroom.models import checkup
from greenroom.models.checkup import ModelReport
from greenroom.models.choice import ROLES
from greenroom.models.dispatcher import Load
from greenroom.models.protocol import Caller, Usage
from greenroom.project.files import is_plain_name
from greenroom.scenario import schema
from greenroom.scenario.loader import NODE_TYPES
from greenroom.types import Answer, JobCounts, JsonObject, Line, Question, Role

router = APIRouter(
    prefix="/v1/authoring",
    tags=["studio (not public: may change in any release)"],
    dependencies=[Depends(require_admin)],
)


_BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


async def _workspace(engine: CurrentEngine) -> Workspace:
    return Workspace(engine.project)


CurrentWorkspace = Annotated[Workspace, Depends(_workspace)]


class DraftBody(Body):
    path: str
    part: Part = "file"
    text: str


class SaveFileBody(DraftBody):
    """`base` is the `digest` that the file was opened with, or null for a new file."""

    base: str | None


@router.get("/file")
async def open_file(
    workspace: CurrentWorkspace, path: str, part: Part | None = None, version: str | None = None
) -> OpenFile:
    """A file's text, or that of the persona or tree in a card."""
    return await asyncio.to_thread(editing.open_file, workspace, path, part, version)


@router.put("/file")
@large_body
async def save_file(workspace: CurrentWorkspace, body: SaveFileBody) -> OpenFile:
    """Keeps the version before. 409 if the text was changed elsewhere since it was opened."""
    return await asyncio.to_thread(editing.save_file, workspace, body.path, body.part, body.text, body.base)


@router.get("/versions")
async def file_versions(workspace: CurrentWorkspace, path: str) -> Page[Version]:
    return Page(items=await asyncio.to_thread(workspace.versions, path), next=None)


@router.post("/review")
@large_body
async def review_text(engine: CurrentEngine, workspace: CurrentWorkspace, body: DraftBody) -> Review:
    """The problems in unsaved text, and the outline of its tree."""
    actions = [*engine.roster.catalog.actions.values()]
    return await asyncio.to_thread(drafts.review, workspace, body.path, body.part, body.text, actions)


@router.post("/imports", openapi_extra={"requestBody": {"content": _BYTES, "required": True}})
@large_body
async def import_file(engine: CurrentEngine, workspace: CurrentWorkspace, request: Request, name: str) -> JsonObject:
    """Imports the file that is the request's body."""
    data = await request.body()
    workspace.require_writable()
    if not is_plain_name(name):
        raise InputError(f"{name!r:.80} cannot be a file's name. Rename the file.")
    engine.project.data.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="upload-", dir=engine.project.data) as folder:
        file = Path(folder, name)
        await asyncio.to_thread(file.write_bytes, data)
        report = (await engine.imports.run([file])).to_json()
    for item in report["items"]:
        item |= {key: workspace.shorten(item[key].replace(str(file), name)) for key in ("file", "detail")}
    await engine.reload()
    return report


@dataclass(frozen=True)
class ProjectFile:
    path: str
    kind: FileKind


@dataclass(frozen=True)
class CharacterSummary:
    """A character as its author sees it. `scenario` is the file that holds its tree; `problem`, why it cannot play."""

    id: str
    name: str
    file: str
    scenario: str | None = None
    problem: str | None = None


@dataclass(frozen=True)
class RoleModels:
    """A role's model and then its fallbacks, for one `character` or for all the others."""

    role: Role
    character: str | None
    models: list[str]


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
async def describe_project(engine: CurrentEngine, workspace: CurrentWorkspace) -> ProjectView:
    catalog, folder = engine.roster.catalog, engine.folder
    characters = [_summary(engine, workspace, id, file) for id, file in catalog.files().items()]
    files = [ProjectFile(path, drafts.kind_by_folder(path)) for path in await asyncio.to_thread(workspace.names)]
    name = folder.name if folder else "The example project"
    return ProjectView(name, str(folder) if folder else None, characters, files, list(catalog.actions))


def _summary(engine: Engine, workspace: Workspace, id: str, file: Path) -> CharacterSummary:
    """One broken file does not hide the others."""
    try:
        actor = engine.roster.catalog.get(id)
    except GreenroomError as error:
        named = settings_of(engine.project, id, None).scenario
        scenario = workspace.name_of(scenario_file(engine.project, named)) if named else None
        return CharacterSummary(id, id, workspace.name_of(file), scenario, workspace.shorten(str(error)))
    scenario = workspace.name_of(actor.tree_file or file) if actor.tree else None
    return CharacterSummary(id, actor.character.name, workspace.name_of(file), scenario)


@router.get("/nodes")
async def node_types() -> JsonObject:
    """The fields of each node type, as JSON Schema, for completion."""
    types = {name: kind.schemas[name] for name, kind in NODE_TYPES.items()}
    return {"common": schema.COMMON, "types": types, "block": schema.BLOCK}


@router.get("/characters/{character}/tree")
async def character_tree(
    engine: CurrentEngine, workspace: CurrentWorkspace, character: PathId, world: str = DEFAULT
) -> JsonObject | None:
    """The outline of the tree that the character plays. A trace's path counts its nodes from 0."""
    actor = await engine.roster.get(world, character)
    return outline(actor.tree, workspace) if actor.tree else None


@router.get("/characters/{character}/portrait", response_class=Response)
async def character_portrait(engine: CurrentEngine, workspace: CurrentWorkspace, character: PathId) -> Response:
    # Its PNG card, or the PNG that shares its name.
    name = f"characters/{engine.roster.catalog.resolve(character)}.png"
    if name not in await asyncio.to_thread(workspace.names):
        raise NotFoundError(f"There is no picture {name}.")
    return Response(await asyncio.to_thread(workspace.read, name), media_type="image/png")


@router.put("/characters/{character}/scenario")
async def assign_scenario(
    engine: CurrentEngine, workspace: CurrentWorkspace, character: PathId, body: AssignBody
) -> Done:
    await asyncio.to_thread(editing.assign_scenario, workspace, engine.roster.catalog.resolve(character), body.scenario)
    await engine.reload()
    return Done()


@router.post("/rehearsals")
async def record_rehearsal(engine: CurrentEngine, workspace: CurrentWorkspace, body: RecordBody) -> OpenFile:
    """Saves a conversation as a new rehearsal."""
    if drafts.kind_by_folder(body.path) != "rehearsal":
        raise InputError("a rehearsal belongs in rehearsals/.", body.path)
    rehearsal = await engine.scenarios.record(
        player=body.player.player(), character=body.character, world=body.world, conversation=body.conversation
    )
    text = rehearsal_text(rehearsal, workspace.path(body.path))
    return await asyncio.to_thread(editing.save_file, workspace, body.path, "file", text, None)


@router.post("/rehearsals/run")
async def run_rehearsals(engine: CurrentEngine, workspace: CurrentWorkspace, judge: bool = True) -> RunThrough:
    async def ask(transcript: Sequence[Line], questions: Sequence[Question]) -> list[Answer]:
        if not judge:
            raise ModelError("no answer is scripted, and no model was to be asked.")
        return await engine.models.ask(transcript, questions, Caller())

    return await run_through(workspace, ask)


@router.get("/models")
async def describe_models(engine: CurrentEngine) -> ModelsView:
    models = engine.models

    def names(role: Role, character: str | None) -> list[str]:
        if role in models.pool.supplied:
            return [models.pool.supplied[role].name]
        return ["builtin judge" if each.entailment else each.name for each in models.choices.chain(role, character)]

    roles = [
        RoleModels(role, character, names(role, character))
        for role in ROLES
        for character in (None, *engine.project.settings.characters)
        if character is None or names(role, character) != names(role, None)
    ]
    return ModelsView(roles, await engine.usage(), engine.queues(), await engine.jobs())


@router.post("/models/try")
async def try_models(engine: CurrentEngine) -> Page[ModelReport]:
    """Makes a few small calls to each model, as `greenroom doctor` does."""
    return Page(items=[report async for report in checkup.examine(engine.models, engine.project)], next=None)
