"""What a game does besides passing on a player's words: speaking first, authored lines, events, outcomes and state."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse
from pydantic import Field, StrictInt

from greenroom import limits
from greenroom.engine.scenarios import ScenarioState
from greenroom.frontends.http.dependencies import CONVERSATION, CurrentEngine, PathId, Place
from greenroom.frontends.http.schemas import Body, Done, Id, PlayerBody, Present, QueryId, Text
from greenroom.frontends.http.service import Service
from greenroom.frontends.http.turns import Streamable, Turns, turn_responses
from greenroom.types import Json, JsonObject, Turn

router = APIRouter(prefix=CONVERSATION, tags=["scenes"])


class SceneBody(Streamable):
    present: Present = Field(default_factory=list)
    circle: Id | None = None
    """Conversations in one circle share public knowledge. The first message fixes it."""
    private: bool | None = None
    """A private conversation has one player. The first message fixes it."""
    at: Annotated[str | None, Field(examples=["2030-05-17T21:30:00Z"])] = None
    """An ISO time, for a game with its own clock."""


class MessageBody(SceneBody):
    id: Id | None = None
    """Your own id for it, unique in the conversation. Sending it again never makes a second turn."""


class TurnBody(MessageBody):
    facts: JsonObject = Field(default_factory=dict)
    """What the game knows now. They reach the prompt and the scenario."""
    actions: list[str | JsonObject] = Field(default_factory=list)
    """More actions for this turn: names from the project, or whole declarations."""


class Speaking(TurnBody):
    player: PlayerBody
    character: Id | None = None
    direction: Text = ""
    """What the character should bring up. No player sees it."""


class Saying(MessageBody):
    text: Text
    character: Id | None = None
    player: PlayerBody | None = None
    channel: Id | None = None
    reply: bool = False
    """Let the others who are present answer it."""


class Happening(TurnBody):
    what: Id
    who: PlayerBody | None = None
    """The player who did it."""
    character: Id | None = None
    """The character who did it."""
    detail: Text = ""
    sentiment: Annotated[float | None, Field(ge=-1, le=1, strict=True)] = None
    """Moves the feelings of those present toward `who` by this much."""
    remark: bool | None = None
    """Whether anyone remarks on it. Default: by chance."""


class Idling(SceneBody):
    players: Annotated[list[PlayerBody], Field(max_length=limits.PRESENT)] = Field(default_factory=list)
    """The players who are there. With none, nobody speaks."""
    topics: list[Text] = Field(default_factory=list)
    always: bool = False
    """Leave nothing to chance."""
    facts: JsonObject = Field(default_factory=dict)


class Outcome(Body):
    action: Id | StrictInt
    """The action's type, or its place in the reply's list."""
    ok: bool = True
    detail: Text = ""
    at: str | None = None
    """An ISO time. Default: the reply's."""


class LookupAnswer(Body):
    answer: Json
    """Text, or any JSON. The character is shown it as it is."""


class StateEdit(Body):
    player: Id
    character: Id | None = None
    values: JsonObject = Field(default_factory=dict)
    remove: list[str] = Field(default_factory=list)
    clear: bool = False
    next_run: Annotated[int | None, Field(ge=1)] = None
    """1 runs the tree on the next turn."""
    circle: Id | None = None
    """Where a conversation that has no message yet is going to be."""


@router.post("/speak", **turn_responses(Turn))
async def speak(place: Place, body: Speaking, engine: CurrentEngine, turns: Turns) -> Response:
    """Has a character speak first."""
    return await turns.take(body, partial(engine.scenes.speak, **place, **body.keywords()))


@router.post("/say", **turn_responses(Turn))
async def say(place: Place, body: Saying, engine: CurrentEngine, turns: Turns) -> Response:
    """Records a line that the game's author wrote as the character's own."""
    return await turns.take(body, partial(engine.scenes.say, **place, **body.keywords()))


@router.post("/event", **turn_responses(Turn))
async def event(place: Place, body: Happening, engine: CurrentEngine, turns: Turns) -> Response:
    """Reports something that those present remember, and may remark on."""
    return await turns.take(body, partial(engine.scenes.event, **place, **body.keywords()))


@router.post("/idle", **turn_responses(Turn | None))
async def idle(place: Place, body: Idling, engine: CurrentEngine, turns: Turns) -> Response:
    """Gives those present a chance of idle chatter. Null if nobody takes it."""
    return await turns.take(body, partial(engine.scenes.idle, **place, **body.keywords()))


@router.post("/messages/{id}/outcome", response_model=Turn)
async def outcome(place: Place, id: PathId, body: Outcome, engine: CurrentEngine) -> Response:
    """Tells those present how an action in that reply turned out."""
    turn = await engine.scenes.outcome(id, **place, **body.keywords())
    return JSONResponse(turn.to_json())


@router.post("/lookups/{id}")
async def answer_lookup(place: Place, id: PathId, body: LookupAnswer, request: Request) -> Done:
    """Answers a `lookup` event, for which a reply is waiting."""
    Service.of(request).lookups.answer(id, body.answer, **place)
    return Done()


@router.get("/state")
async def state(
    place: Place,
    engine: CurrentEngine,
    player: Annotated[Id, Query()],
    character: QueryId = None,
    circle: QueryId = None,
) -> ScenarioState:
    """The scenario's state for a character and a player."""
    return await engine.scenarios.state(player=player, character=character, circle=circle, **place)


@router.patch("/state")
async def set_state(place: Place, body: StateEdit, engine: CurrentEngine) -> ScenarioState:
    """Clears the state or removes keys, then sets `values`. The edit is rewound with the newest message."""
    return await engine.scenarios.edit(**place, **body.keywords())
