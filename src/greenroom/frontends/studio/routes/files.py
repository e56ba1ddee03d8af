"""Opening, saving, changing and moving files."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from fastapi import APIRouter, Request
from pydantic import Field

from greenroom import limits
from greenroom.authoring import audiences, drafts, editing, moving
from greenroom.authoring.card_parts import Part
from greenroom.authoring.drafts import Review
from greenroom.authoring.editing import OpenFile
from greenroom.authoring.workspace import Version, Workspace
from greenroom.errors import InputError
from greenroom.frontends.http.dependencies import CurrentEngine, large_body
from greenroom.frontends.http.schemas import Body, Page
from greenroom.frontends.studio.routes.common import CurrentWorkspace, DraftBody
from greenroom.project.files import is_plain_name
from greenroom.types import Json, JsonObject

router = APIRouter()
_BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}


class SaveFileBody(DraftBody):
    """`base` is the `digest` that the file was opened with, or null for a new file."""

    base: str | None


class Change(Body):
    at: list[str | int] = Field(max_length=limits.DOCUMENT_DEPTH)
    value: Json = None


class RewriteBody(DraftBody):
    changes: list[Change]


@dataclass(frozen=True)
class Rewritten:
    text: str
    review: Review


class MoveBody(Body):
    path: str
    name: str = ""


@dataclass(frozen=True)
class Moved:
    path: str


@router.get("/file")
async def open_file(
    workspace: CurrentWorkspace, path: str, part: Part | None = None, version: str | None = None
) -> OpenFile:
    """A file's text, or that of the persona or tree in a card."""
    return await asyncio.to_thread(editing.open_file, workspace, path, part, version)


@router.put("/file")
@large_body
async def save_file(engine: CurrentEngine, workspace: CurrentWorkspace, body: SaveFileBody) -> OpenFile:
    """Keeps the version before. 409 if the text was changed elsewhere since it was opened."""
    saved = await asyncio.to_thread(editing.save_file, workspace, body.path, body.part, body.text, body.base)
    if body.base is None:
        # A new file may have brought a limit back into the settings. Models tells of settings that are broken.
        with suppress(InputError):
            await engine.reload()
    return saved


@router.get("/versions")
async def file_versions(workspace: CurrentWorkspace, path: str) -> Page[Version]:
    return Page(items=await asyncio.to_thread(workspace.versions, path), next=None)


@router.post("/review")
@large_body
async def review_text(engine: CurrentEngine, workspace: CurrentWorkspace, body: DraftBody) -> Review:
    """The problems in unsaved text, and the outline of its tree."""
    actions = [*engine.roster.catalog.actions.values()]
    return await asyncio.to_thread(drafts.review, workspace, body.path, body.part, body.text, actions)


@router.post("/rewrite")
@large_body
async def rewrite_text(engine: CurrentEngine, workspace: CurrentWorkspace, body: RewriteBody) -> Rewritten:
    """Makes a form's changes in unsaved text."""
    changes = [(each.at, each.value) for each in body.changes]
    text = await asyncio.to_thread(editing.changed_text, workspace, body.path, body.text, changes)
    return Rewritten(text, await review_text(engine, workspace, body.model_copy(update={"text": text})))


@router.get("/references")
async def file_references(workspace: CurrentWorkspace, path: str) -> Page[str]:
    return Page(items=await asyncio.to_thread(moving.named_by, workspace, path), next=None)


@router.post("/files/{operation}")
async def move_file(
    engine: CurrentEngine, operation: Literal["rename", "duplicate", "delete", "restore"], body: MoveBody
) -> Moved:
    """`name` is the new one, without its folder and extension."""
    # Who names the file is read from the settings, so those must be today's.
    await engine.reload()
    workspace, path = Workspace(engine.project), body.path
    file = workspace.path(path)
    if operation in ("rename", "duplicate"):
        move = moving.rename if operation == "rename" else moving.duplicate
        path = await asyncio.to_thread(move, workspace, path, body.name)
    else:
        await asyncio.to_thread(moving.delete if operation == "delete" else moving.restore, workspace, path)
    await engine.reload()
    engine.roster.catalog.let_go(file)
    return Moved(path)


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
        if item["status"] == "added" and str(item.get("target")).startswith(("lore/", "knowledge/")):
            await asyncio.to_thread(audiences.reclaim, workspace, item["target"])
        item |= {key: workspace.shorten(item[key].replace(str(file), name)) for key in ("file", "detail")}
    await engine.reload()
    return report
