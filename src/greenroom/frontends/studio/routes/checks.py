"""Keeping a reply as a check, and playing the checks on the real model."""

import asyncio
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, Request

from greenroom.acting.playing import runner_beside
from greenroom.arguments import DEFAULT
from greenroom.authoring import drafts, editing
from greenroom.authoring.editing import OpenFile
from greenroom.authoring.recording import record_check
from greenroom.authoring.scenes import Scene, SceneFile, read_scenes, scenes_from
from greenroom.authoring.workspace import PROSE, Workspace
from greenroom.engine.core import Engine
from greenroom.errors import ConflictError, GreenroomError, InputError
from greenroom.frontends.http.dependencies import CurrentEngine
from greenroom.frontends.http.schemas import Body, Id
from greenroom.frontends.http.service import Service
from greenroom.frontends.studio.routes.common import CurrentWorkspace
from greenroom.project.documents import as_yaml, parse_documents
from greenroom.project.files import list_files, stamp
from greenroom.timeline import conversations, messages
from greenroom.types import JsonObject

router = APIRouter()


class CheckBody(Body):
    path: str
    world: Id = DEFAULT
    conversation: Id = DEFAULT
    reply: Id
    expect: JsonObject


@dataclass(frozen=True)
class Checked:
    """With no `reply`, it could not be played."""

    file: str
    say: str
    reply: str | None
    faults: list[str]


@dataclass
class CheckRun:
    """It is `outdated` once a file or a setting that could change its results has changed."""

    total: int = 0
    results: list[Checked] = field(default_factory=list)
    running: bool = False
    outdated: bool = False
    error: str | None = None


@dataclass
class _Kept:
    """The server keeps the last run, so that it goes on while the page is elsewhere."""

    run: CheckRun = field(default_factory=CheckRun)
    stamps: object = None
    task: asyncio.Task[None] | None = None


async def _kept(request: Request) -> _Kept:
    if not hasattr(request.app.state, "checks"):
        request.app.state.checks = _Kept()
    kept: _Kept = request.app.state.checks
    return kept


Kept = Annotated[_Kept, Depends(_kept)]


@router.get("/checks/scene")
async def scene_of(engine: CurrentEngine, reply: Id, world: Id = DEFAULT, conversation: Id = DEFAULT) -> JsonObject:
    """What a check of this reply would play."""
    opened = await engine.database.read(conversations.require, world, conversation)
    message = await engine.database.read(messages.by_id, opened, reply)
    if message.kind != "character":
        raise InputError("Only a reply can be kept as a check.")
    return await engine.database.read(record_check, opened, await engine.roster.get(world, message.speaker_id), message)


@router.post("/checks")
async def keep_check(engine: CurrentEngine, workspace: CurrentWorkspace, body: CheckBody) -> OpenFile:
    if drafts.kind_by_folder(body.path) != "check":
        raise InputError("a check belongs in checks/.", body.path)
    text = as_yaml(await scene_of(engine, body.reply, body.world, body.conversation) | {"expect": body.expect})
    scenes_from(parse_documents(text, body.path), Path(body.path))
    return await asyncio.to_thread(editing.save_file, workspace, body.path, "file", text, None)


@router.get("/checks/run")
async def check_run(workspace: CurrentWorkspace, kept: Kept) -> CheckRun:
    kept.run.outdated = bool(kept.task) and kept.stamps != await asyncio.to_thread(_stamps, workspace)
    return kept.run


@router.post("/checks/run")
async def start_checks(engine: CurrentEngine, request: Request, kept: Kept, path: str | None = None) -> CheckRun:
    """All of them, or those in one file."""
    await engine.reload()
    workspace = Workspace(engine.project)
    stamps = await asyncio.to_thread(_stamps, workspace)
    run, scenes = await asyncio.to_thread(_read, workspace, path)
    if kept.run.running:
        raise ConflictError("Checks are being played already. Stop those first.")
    kept.run, kept.stamps = run, stamps
    kept.task = Service.of(request).start(_play(engine, run, scenes))
    kept.task.add_done_callback(lambda _: setattr(run, "running", False))
    return run


@router.delete("/checks/run")
async def stop_checks(kept: Kept) -> CheckRun:
    if kept.task:
        kept.task.cancel()
        await asyncio.wait([kept.task])
    return kept.run


def _read(workspace: Workspace, only: str | None) -> tuple[CheckRun, list[tuple[str, SceneFile, Scene]]]:
    run, scenes = CheckRun(running=True), list[tuple[str, SceneFile, Scene]]()
    for name in workspace.names():
        if drafts.kind_by_folder(name) == "check" and only in (None, name) and not name.lower().endswith(PROSE):
            try:
                file = read_scenes(workspace.path(name))
                scenes += [(name, file, scene) for scene in file.scenes]
            except InputError as error:
                run.results.append(Checked(name, "", None, [workspace.shorten(str(error))]))
    run.total = len(run.results) + len(scenes)
    return run, scenes


async def _play(engine: Engine, run: CheckRun, scenes: list[tuple[str, SceneFile, Scene]]) -> None:
    try:
        async with runner_beside(engine) as runner:
            for number, (name, file, scene) in enumerate(scenes):
                try:
                    result = await runner.play(scene, file, f"check-{number}")
                    run.results.append(Checked(name, scene.say, result.done.reply, result.faults))
                except InputError as error:
                    run.results.append(Checked(name, scene.say, None, [str(error)]))
    except GreenroomError as error:
        run.error = engine.monitor.secrets.hide(str(error))


def _stamps(workspace: Workspace) -> object:
    project = workspace.project
    files = [workspace.path(name) for name in workspace.names() if drafts.kind_by_folder(name) != "rehearsal"]
    return [
        (file, stamp(file))
        for file in (*files, project.settings_file, *list_files(project.root / "prompts")[0].values())
    ]
