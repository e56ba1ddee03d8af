"""What characters remember: recall, added memories, notepads and journals."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from greenroom import limits
from greenroom.frontends.http.dependencies import CONVERSATION, WORLD, CurrentEngine, PathId, Place, World
from greenroom.frontends.http.schemas import Body, Done, Id, Page, Paging, QueryId, Text
from greenroom.frontends.http.turns import Turns
from greenroom.memory.recall import Memory
from greenroom.types import AddedMemory, JournalEntry, JsonObject, MessageRef, Notepad

router = APIRouter(tags=["memory"])

# In any script, this much still fits in a URL.
SearchText = Annotated[str, Query(max_length=limits.SEARCH_CHARACTERS, description="What to look for.")]
Count = Annotated[int, Query(ge=0, le=limits.SEARCH_RESULTS, description="The most memories.")]


class Recalled(BaseModel):
    """`message` is null for a memory that is not one. `related` is false for one that only makes up the number."""

    model_config = ConfigDict(from_attributes=True)

    message: str | None
    text: str
    score: float
    id: str
    kind: str
    conversation: str | None
    speaker: str | None
    at: str
    related: bool
    tellers: list[str]


class Exported(BaseModel):
    format: Literal["markdown"] = "markdown"
    text: str


class Adding(Body):
    text: Text
    character: Id | None = None
    player: Id | None = None
    """With a player it is known only in private with them; otherwise in the whole circle."""
    circle: Id | None = None
    at: str | None = None
    pinned: bool = False
    groups: Annotated[tuple[Id, ...], Field(max_length=limits.PRESENT)] = ()
    """With no character, every member of these groups has it."""
    state: JsonObject | None = None
    min_sentiment: float | None = None
    max_sentiment: float | None = None


class Pinning(Body):
    pinned: bool = True


@router.get(CONVERSATION + "/recall")
async def recall(
    place: Place,
    engine: CurrentEngine,
    turns: Turns,
    page: Paging,
    q: SearchText,
    character: QueryId = None,
    player: QueryId = None,
    k: Count = 10,
) -> Page[Recalled]:
    """What the character can recall here, best first."""
    found = await turns.run_read_only(engine.recall(q, character=character, player=player, k=k, **place))
    return _recalled(found, page)


@router.get(WORLD + "/recall")
async def search(
    world: World,
    engine: CurrentEngine,
    turns: Turns,
    page: Paging,
    q: SearchText,
    character: QueryId = None,
    player: QueryId = None,
    circle: QueryId = None,
    k: Count = 10,
) -> Page[Recalled]:
    """What the character could recall in a new conversation: one in `circle`, and in private if there is a `player`."""
    looking = engine.recall(q, character=character, player=player, k=k, world=world, conversation=None, circle=circle)
    return _recalled(await turns.run_read_only(looking), page)


@router.get(WORLD + "/memories")
async def memories(
    world: World, engine: CurrentEngine, page: Paging, character: QueryId = None, player: QueryId = None
) -> Page[AddedMemory]:
    """The memories that were added, and did not come of a message."""
    found = await engine.memory.added(character=character, player=player, world=world)
    return page.of(found, lambda memory: memory.id)


@router.post(WORLD + "/memories")
async def add_memory(world: World, body: Adding, engine: CurrentEngine) -> MessageRef:
    """Gives a character a memory that no rewind takes away."""
    return MessageRef(await engine.memory.add(world=world, **body.keywords()))


@router.delete(WORLD + "/memories/{id}")
async def delete_memory(world: World, id: PathId, engine: CurrentEngine) -> Done:
    await engine.memory.delete(id, world=world)
    return Done()


@router.put(WORLD + "/memories/{id}/pin")
async def pin_memory(world: World, id: PathId, engine: CurrentEngine, body: Pinning | None = None) -> Done:
    """Keeps a memory always in mind, or with `pinned: false` no longer. A recalled message can be pinned too."""
    await engine.memory.pin(id, (body or Pinning()).pinned, world=world)
    return Done()


@router.get(WORLD + "/memories/export")
async def export_memories(
    world: World, engine: CurrentEngine, character: QueryId = None, player: QueryId = None
) -> Exported:
    """The journal, the notepads and the added memories, as one Markdown text."""
    return Exported(text=await engine.memory.export(character=character, player=player, world=world))


@router.get(WORLD + "/notepads")
async def notepads(
    world: World, engine: CurrentEngine, page: Paging, character: QueryId = None, player: QueryId = None
) -> Page[Notepad]:
    found = await engine.memory.notepads(character=character, player=player, world=world)
    return page.of(found, lambda notepad: (notepad.character, notepad.player, notepad.scope))


@router.get(WORLD + "/journal")
async def journal(
    world: World, engine: CurrentEngine, page: Paging, character: QueryId = None, player: QueryId = None
) -> Page[JournalEntry]:
    """The live entries, oldest first. With a `player`, only those about private talks with them."""
    return page.of(await engine.memory.journal(character=character, player=player, world=world))


def _recalled(found: list[Memory], page: Paging) -> Page[Recalled]:
    return page.of([Recalled.model_validate(memory) for memory in found], lambda memory: memory.id)
