"""Opening, checking, saving and importing an author's files."""

from fastapi import APIRouter, Request

from greenroom.authoring.card_parts import Part
from greenroom.authoring.drafts import Review
from greenroom.authoring.editing import OpenFile
from greenroom.authoring.workspace import Version
from greenroom.engine import internals
from greenroom.frontends.http.dependencies import CurrentEngine, large_body
from greenroom.frontends.http.paging import Page
from greenroom.frontends.http.schemas import Body
from greenroom.types import JsonObject

router = APIRouter(prefix="/v1/authoring")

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
    return await internals.authoring(engine).open(path, part, version)


@router.put("/file")
@large_body
async def save_file(engine: CurrentEngine, body: SaveFileBody) -> OpenFile:
    """Keeps the version before. 409 if the text was changed elsewhere since it was opened."""
    return await internals.authoring(engine).save(body.path, body.text, base=body.base, part=body.part)


@router.get("/versions")
async def file_versions(engine: CurrentEngine, path: str) -> Page[Version]:
    return Page(items=await internals.authoring(engine).versions(path), next=None)


@router.post("/review")
@large_body
async def review_text(engine: CurrentEngine, body: DraftBody) -> Review:
    """The problems in unsaved text, and the outline of its tree."""
    return await internals.authoring(engine).review(body.path, body.text, body.part)


@router.post("/imports", openapi_extra={"requestBody": {"content": _BYTES, "required": True}})
@large_body
async def import_file(engine: CurrentEngine, request: Request, name: str) -> JsonObject:
    """Imports the file that is the request's body."""
    report = await internals.authoring(engine).bring_in(name, await request.body())
    await engine.reload()
    return report
