"""Sentiment. A character or a player is given by id, or else by name."""

from typing import Annotated

from fastapi import APIRouter, Depends
from pydantic import Field

from greenroom.frontends.http.dependencies import WORLD, CurrentEngine, World, require_admin
from greenroom.frontends.http.schemas import Body, Id, Page, Paging, QueryId
from greenroom.types import Relationship, SentimentChange

router = APIRouter(prefix=WORLD + "/relationships", tags=["relationships"])


class Selection(Body):
    character: Id | None = None
    player: Id | None = None


class NewValue(Body):
    character: Id | None = None
    player: Id
    value: Annotated[float, Field(ge=0, le=1, strict=True)]


@router.get("")
async def relationships(
    world: World, engine: CurrentEngine, page: Paging, character: QueryId = None, player: QueryId = None
) -> Page[Relationship]:
    """Every relationship in the world, or those of one character, one player or one pair."""
    found = await engine.relationships.all(character=character, player=player, world=world)
    return page.of(found, lambda each: (each.character, each.player))


@router.get("/history")
async def relationship_history(
    world: World, engine: CurrentEngine, page: Paging, character: QueryId = None, player: QueryId = None
) -> Page[SentimentChange]:
    """Each change with its cause, oldest first."""
    return page.of(await engine.relationships.history(character=character, player=player, world=world))


@router.put("", dependencies=[Depends(require_admin)])
async def set_relationship(world: World, body: NewValue, engine: CurrentEngine) -> Relationship:
    """For the admin. No rewind undoes it."""
    return await engine.relationships.set(world=world, **body.keywords())


@router.post("/reset", dependencies=[Depends(require_admin)])
async def reset_relationships(world: World, body: Selection, engine: CurrentEngine) -> Page[Relationship]:
    """For the admin. Sets them to the default, and gives them. `{}` is the whole world."""
    return Page(items=await engine.relationships.reset(world=world, **body.keywords()), next=None)
