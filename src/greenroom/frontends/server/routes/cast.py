"""A world's characters: the project's, and those made there from a name and a personality."""

from typing import Annotated

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from greenroom import limits
from greenroom.engine.cast import CastMember
from greenroom.errors import InputError
from greenroom.frontends.http.dependencies import WORLD, CurrentEngine, CurrentGrant, PathId, World
from greenroom.frontends.http.errors import ErrorRedactor
from greenroom.frontends.http.schemas import Body, Done, Id, Page, Paging, Text
from greenroom.types import JsonObject

router = APIRouter(tags=["characters"])


class Making(Body):
    name: Id | None = None
    personality: Text | None = None
    """A name from the pool, or your own text. With no personality and no card, one is drawn and kept."""
    card: JsonObject | None = None
    """A character card's JSON."""


class MakingOne(Making):
    id: Id


class MakingMany(Body):
    characters: Annotated[list[MakingOne], Field(max_length=limits.PRESENT)]


class Personality(BaseModel):
    name: str
    text: str


@router.get(WORLD + "/characters")
async def characters(world: World, engine: CurrentEngine, page: Paging, request: Request) -> Page[CastMember]:
    """The project's characters, then the world's own."""
    members = map(ErrorRedactor.of(request).redact_warnings, await engine.cast.all(world=world))
    return page.of(list(members), lambda member: member.id)


@router.put(WORLD + "/characters")
async def put_characters(world: World, body: MakingMany, engine: CurrentEngine) -> Page[CastMember]:
    """Makes or changes many, in order. If one is refused, those before it stay, and sending all again is safe."""
    made = []
    for number, each in enumerate(body.characters):
        try:
            made.append(await engine.cast.put(world=world, **each.keywords()))
        except InputError as error:
            raise InputError(f"characters.{number}: {error}") from None
    return Page(items=made, next=None)


@router.get(WORLD + "/characters/{id}")
async def character(world: World, id: PathId, engine: CurrentEngine, request: Request) -> CastMember:
    return ErrorRedactor.of(request).redact_warnings(await engine.cast.get(id, world=world))


@router.put(WORLD + "/characters/{id}")
async def put_character(world: World, id: PathId, engine: CurrentEngine, body: Making | None = None) -> CastMember:
    """Makes a character in this world, or changes what is given."""
    return await engine.cast.put(id, world=world, **(body or Making()).keywords())


@router.delete(WORLD + "/characters/{id}")
async def delete_character(world: World, id: PathId, engine: CurrentEngine) -> Done:
    """Its memories and relationships stay, and return with a character of the same id."""
    await engine.cast.delete(id, world=world)
    return Done()


@router.get("/v1/personalities")
async def personalities(engine: CurrentEngine, _: CurrentGrant, page: Paging) -> Page[Personality]:
    """The pool that new characters draw from."""
    pool = [Personality(name=name, text=text) for name, text in engine.cast.personalities().items()]
    return page.of(pool, lambda each: each.name)
