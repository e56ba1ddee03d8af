"""Groups, their members, and their standing toward each player."""

from typing import Annotated

from fastapi import APIRouter, Depends
from pydantic import Field

from greenroom import limits
from greenroom.frontends.http.dependencies import WORLD, CurrentEngine, PathId, World, require_admin
from greenroom.frontends.http.schemas import Body, Done, Id, Page, Paging, QueryId
from greenroom.types import Group, GroupStanding

router = APIRouter(prefix=WORLD, tags=["groups"])

Fraction = Annotated[float, Field(ge=0, le=1, strict=True)]
Characters = Annotated[tuple[Id, ...], Field(max_length=limits.PRESENT)]


class GroupChanges(Body):
    gossip: Fraction | None = None
    """The chance that a piece of news passes when two members meet."""
    add: Characters = ()
    remove: Characters = ()


class NewStanding(Body):
    player: Id
    value: Fraction


@router.get("/groups")
async def groups(world: World, engine: CurrentEngine, page: Paging) -> Page[Group]:
    return page.of(await engine.groups.all(world=world), lambda each: each.name)


@router.get("/groups/{id}")
async def group(world: World, id: PathId, engine: CurrentEngine) -> Group:
    return await engine.groups.get(id, world=world)


@router.put("/groups/{id}")
async def put_group(world: World, id: PathId, engine: CurrentEngine, body: GroupChanges | None = None) -> Group:
    """Makes a group in this world, or changes what is given."""
    return await engine.groups.put(id, world=world, **(body or GroupChanges()).keywords())


@router.delete("/groups/{id}")
async def delete_group(world: World, id: PathId, engine: CurrentEngine) -> Done:
    """A group of the settings stays, as they have it."""
    await engine.groups.delete(id, world=world)
    return Done()


@router.get("/standings")
async def standings(world: World, engine: CurrentEngine, page: Paging, player: QueryId = None) -> Page[GroupStanding]:
    """Every standing that something has moved, or one player's."""
    return page.of(await engine.groups.standings(player=player, world=world), lambda each: (each.group, each.player))


@router.put("/groups/{id}/standing", dependencies=[Depends(require_admin)])
async def set_standing(world: World, id: PathId, body: NewStanding, engine: CurrentEngine) -> GroupStanding:
    """For the admin. No rewind undoes it."""
    return await engine.groups.set_standing(id, world=world, **body.keywords())
