"""What a project holds, its actions and groups, and the making of a first one."""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from fastapi import APIRouter, Request, Response

from greenroom.arguments import DEFAULT
from greenroom.authoring import drafts, settings
from greenroom.authoring.drafts import FileKind, outline
from greenroom.authoring.settings import Declared
from greenroom.authoring.workspace import Workspace
from greenroom.cast.catalog import scenario_file, settings_of
from greenroom.engine.core import Engine
from greenroom.errors import ConflictError, GreenroomError, NotFoundError
from greenroom.frontends.http.dependencies import CurrentEngine, PathId
from greenroom.frontends.http.schemas import Body, Done, Id, Page
from greenroom.frontends.studio.first_project import FirstProject
from greenroom.frontends.studio.routes.common import CurrentWorkspace
from greenroom.project.files import fold
from greenroom.scenario import schema
from greenroom.scenario.loader import NODE_TYPES
from greenroom.types import Json, JsonObject

router = APIRouter()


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
class ProjectView:
    """`folder` is null for the example project, which cannot be changed. `parent` is where one can be made instead.

    `actions` has the choices of each action's parameters.
    """

    name: str
    folder: str | None
    characters: list[CharacterSummary]
    files: list[ProjectFile]
    deleted: list[str]
    actions: dict[str, dict[str, list[Json]]]
    groups: list[str]
    parent: str | None


class AssignBody(Body):
    scenario: str | None


class DeclareBody(Body):
    name: Id
    table: JsonObject | None = None
    characters: tuple[Id, ...] = ()
    new: bool = False


class NewProjectBody(Body):
    name: str


@dataclass(frozen=True)
class NewProject:
    folder: str
    token: str


@router.get("/project")
async def describe_project(engine: CurrentEngine, workspace: CurrentWorkspace, request: Request) -> ProjectView:
    catalog, folder = engine.roster.catalog, engine.folder
    characters = [_summary(engine, workspace, id, file) for id, file in catalog.files().items()]
    files = [ProjectFile(path, drafts.kind_by_folder(path)) for path in await asyncio.to_thread(workspace.names)]
    name = folder.name if folder else "The example project"
    deleted = await asyncio.to_thread(workspace.deleted)
    actions = {
        name: {each: [*parameter.choices] for each, parameter in spec.parameters.items()}
        for name, spec in catalog.actions.items()
    }
    groups, first = sorted(engine.gatherer.ledger.groups.declared), FirstProject.of(request)
    parent = str(first.parent) if first and not folder else None
    return ProjectView(name, str(folder) if folder else None, characters, files, deleted, actions, groups, parent)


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
    id = engine.roster.catalog.resolve(character)
    own = workspace.name_of(engine.roster.catalog.files()[id])
    name = own if own.lower().endswith(".png") else f"characters/{id}.png"
    if name not in await asyncio.to_thread(workspace.names):
        raise NotFoundError(f"There is no picture {name}.")
    return Response(await asyncio.to_thread(workspace.read, name), media_type="image/png")


@router.put("/characters/{character}/scenario")
async def assign_scenario(
    engine: CurrentEngine, workspace: CurrentWorkspace, character: PathId, body: AssignBody
) -> Done:
    await asyncio.to_thread(
        settings.assign_scenario, workspace, engine.roster.catalog.resolve(character), body.scenario
    )
    await engine.reload()
    return Done()


@router.get("/declared/{kind}")
async def declared(engine: CurrentEngine, kind: Literal["actions", "groups"]) -> Page[Declared]:
    await engine.reload()
    found = await asyncio.to_thread(settings.declared, Workspace(engine.project), engine.roster.catalog, kind)
    return Page(items=found, next=None)


@router.put("/declared/{kind}")
async def declare(engine: CurrentEngine, kind: Literal["actions", "groups"], body: DeclareBody) -> Done:
    """With no `table` and no `characters`, it is removed."""
    known = (await declared(engine, kind)).items
    if body.new and any(fold(each.name) == fold(body.name) for each in known):
        raise ConflictError(f"There is a '{body.name}' already. Choose another name.")
    workspace, catalog = Workspace(engine.project), engine.roster.catalog
    await asyncio.to_thread(settings.declare, workspace, catalog, kind, body.name, body.table, body.characters)
    await engine.reload()
    return Done()


@router.post("/projects")
async def make_project(engine: CurrentEngine, request: Request, body: NewProjectBody) -> NewProject:
    """Copies the example. The server then starts again with it, and knows only the new `token`."""
    if engine.folder or not (first := FirstProject.of(request)):
        raise ConflictError("This server cannot change its project. Make one with: greenroom init my-project")
    folder, token = await asyncio.to_thread(first.make, body.name.strip())
    first.made.set()
    return NewProject(str(folder), token)
