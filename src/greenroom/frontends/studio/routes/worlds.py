"""What the studio shows of a world, beyond the public routes."""

import sqlalchemy as sa
from fastapi import APIRouter

from greenroom.frontends.http.dependencies import CurrentEngine
from greenroom.frontends.http.schemas import Body, Done, Id, Page
from greenroom.rumours.listing import HeardNews, heard_news
from greenroom.storage.database import Transaction
from greenroom.timeline import conversations
from greenroom.timeline.branches import Branches, branches_of, note_leaving
from greenroom.timeline.scopes import circle_and_player
from greenroom.timeline.tables import conversations as rows

router = APIRouter()


class RewindBody(Body):
    world: Id
    conversation: Id
    to: Id | None


@router.get("/branches")
async def branches(engine: CurrentEngine, world: Id, conversation: Id) -> Branches:
    def read(transaction: Transaction) -> Branches:
        found = conversations.find(transaction, world, conversation)
        return branches_of(transaction, found) if found else Branches()

    return await engine.database.read(read)


@router.post("/rewind")
async def rewind(engine: CurrentEngine, body: RewindBody) -> Done:
    opened = await engine.database.read(conversations.require, body.world, body.conversation)
    await engine.database.write(note_leaving, opened)
    await engine.rewind(body.to, world=body.world, conversation=body.conversation)
    return Done()


@router.get("/circles")
async def circles(engine: CurrentEngine, world: Id) -> Page[str]:
    """Those that have a conversation, or a memory that was added."""

    def read(transaction: Transaction) -> set[str | None]:
        key = conversations.find_world(transaction, world)
        return set(transaction.execute(sa.select(rows.c.circle).where(rows.c.world == key).distinct()).scalars())

    found = await engine.database.read(read)
    found |= {circle_and_player(each.scope)[0] for each in await engine.memory.added(world=world)}
    return Page(items=sorted(filter(None, found)), next=None)


@router.get("/news")
async def news(engine: CurrentEngine, world: Id) -> Page[HeardNews]:
    def read(transaction: Transaction) -> list[HeardNews]:
        return heard_news(transaction, conversations.find_world(transaction, world) or 0)

    return Page(items=await engine.database.read(read), next=None)
