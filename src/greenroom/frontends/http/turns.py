"""Runs a turn for a client, and tells it what happens: all at the end, as server-sent events, or on its WebSocket.

A turn does not depend on its client. If that goes away, the reply is still written and stored.
"""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from dataclasses import asdict, dataclass
from functools import partial
from typing import Annotated, Any, TypeAlias, TypeVar

from fastapi import Depends, Request, Response
from fastapi.responses import JSONResponse, StreamingResponse
from pydantic import Field

from greenroom.access.grants import Grant
from greenroom.frontends.http.dependencies import CurrentGrant
from greenroom.frontends.http.errors import ErrorRedactor, failure
from greenroom.frontends.http.schemas import Body
from greenroom.frontends.http.service import Service, outcome
from greenroom.types import Json, JsonObject, Lookup, Notes, StageOutput, Turn

EVENTS, LINES = "text/event-stream", "application/x-ndjson"
# Proxies close a response that stays quiet, as one does while a judge or a deep mind is at work.
KEEP_ALIVE_SECONDS = 10.0

T = TypeVar("T")

Emit: TypeAlias = Callable[[str, Json], None]
# Takes the engine's listening callbacks as keywords.
Operation: TypeAlias = Callable[..., Coroutine[Any, Any, Turn | Notes | None]]

SOCKET = "greenroom.socket"
_EVENT_NAMES = ("heard", "speaker", "stage", "lookup", "speech", "chunk", "action", "turn", "result", "error")


class Stream:
    """It needs no bound: one request's pieces are as many as its replies have."""

    def __init__(self, media_type: str) -> None:
        self._media_type = media_type
        self._pieces: asyncio.Queue[str | None] = asyncio.Queue()

    def put(self, piece: str) -> None:
        self._pieces.put_nowait(piece)

    async def response(self, task: asyncio.Task[Any], ending: Callable[[], Awaitable[str]]) -> StreamingResponse:
        """A failure before the first piece is raised, and so gets its own status. A later one is for `ending`."""
        task.add_done_callback(lambda _: self._pieces.put_nowait(None))
        first = await self._next()
        if first is None:
            await outcome(task)
        headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
        return StreamingResponse(self._all(first, ending), media_type=self._media_type, headers=headers)

    async def _all(self, piece: str | None, ending: Callable[[], Awaitable[str]]) -> AsyncIterator[str]:
        while piece is not None:
            yield piece
            piece = await self._next()
        yield await ending()

    async def _next(self) -> str | None:
        try:
            # Only server-sent events have a line that means nothing.
            async with asyncio.timeout(KEEP_ALIVE_SECONDS if self._media_type == EVENTS else None):
                return await self._pieces.get()
        except TimeoutError:
            return ": waiting\n\n"


def gives(model: object) -> JsonObject:
    """Documents a route that takes a turn."""
    fields = {"event": {"enum": _EVENT_NAMES}, "data": {"type": "string", "contentMediaType": "application/json"}}
    stream = {EVENTS: {"schema": {"type": "object", "properties": fields}}}
    return {"responses": {200: {"model": model, "content": stream}}}


class Streamable(Body):
    stream: bool | None = Field(default=None, exclude=True)
    """Tell of the turn as it happens. Default: only on the WebSocket."""
    stages: bool = Field(default=False, exclude=True)
    """Also tell what each stage came up with. The token must be one that may read traces."""


@dataclass(frozen=True)
class SocketHold:
    """What a request that came as a frame has of its socket. Until `let_next_in`, the frames behind it wait."""

    emit: Emit
    let_next_in: Callable[[], None]


class Narrator:
    """Turns the engine's callbacks into events."""

    def __init__(self, emit: Emit, discretion: ErrorRedactor) -> None:
        self._emit, self._discretion = emit, discretion
        self._character: str | None = None

    def listening(self, speech: bool, stages: bool) -> JsonObject:
        return {
            "on_heard": lambda id: self._emit("heard", {"id": id or None}),
            "on_speaker": self._speaker,
            "on_stage": self._stage if stages else None,
            "on_speech": self._speech if speech else None,
            "on_turn": self._turn,
        }

    def lookup(self, lookup: Lookup) -> None:
        self._emit("lookup", asdict(lookup))

    def _speaker(self, character: str) -> None:
        self._character = character
        self._emit("speaker", {"character": character})

    def _stage(self, stage: StageOutput) -> None:
        self._emit("stage", {"character": self._character, **asdict(stage)})

    def _speech(self, text: str) -> None:
        self._emit("speech", {"character": self._character, "text": text})

    def _turn(self, turn: Turn) -> None:
        if turn.reply:
            whose = {"character": turn.character, "reply": turn.reply.id}
            for chunk in turn.reply.chunks:
                self._emit("chunk", {**whose, **asdict(chunk)})
            for action in turn.reply.actions:
                self._emit("action", {**whose, "action": action})
        self._emit("turn", self._discretion.warned(turn).to_json())


class TurnTaker:
    def __init__(self, request: Request, grant: Grant) -> None:
        self.grant, self.discretion = grant, ErrorRedactor.of(request)
        self._request, self._service = request, Service.of(request)
        self._socket: SocketHold | None = request.scope.get(SOCKET)

    async def take(self, options: Streamable, operation: Operation) -> Response:
        if options.stages:
            self.grant.require_traces()
        listening = {}
        if self._socket:
            narrator = Narrator(self._socket.emit, self.discretion)
            listening = narrator.listening(options.stream is not False, options.stages) | self._asking(narrator)
        elif options.stream:
            return await self._stream(operation, options.stages)
        return JSONResponse(await self._result(self._service.start(operation(**listening), self.grant)))

    async def aside(self, work: Coroutine[Any, Any, T]) -> T:
        """For a request that changes nothing but may wait on a model, so that no frame waits for it."""
        task = self._service.start(work, self.grant)
        if self._socket:
            self._socket.let_next_in()
        return await outcome(task)

    async def take_notes(self, stream: bool, operation: Operation) -> Response:
        """Their only stage names the judge's questions, which any token gets that offers to answer them itself."""
        if stream and not self._socket:
            return await self._stream(operation, stages=True)
        notes = await self.aside(operation())
        return JSONResponse(notes and self.discretion.warned(notes).to_json())

    def _asking(self, narrator: Narrator) -> JsonObject:
        world, conversation = (self._request.path_params.get(name, "") for name in ("world", "conversation"))
        return {"on_lookup": partial(self._service.lookups.ask, world, conversation, narrator.lookup)}

    async def _stream(self, operation: Operation, stages: bool) -> Response:
        stream = Stream(EVENTS)
        narrator = Narrator(lambda event, data: stream.put(_as_event(event, data)), self.discretion)
        task = self._service.start(operation(**narrator.listening(True, stages) | self._asking(narrator)), self.grant)

        async def ending() -> str:
            try:
                return _as_event("result", await self._result(task))
            except Exception as error:
                return _as_event("error", failure(error, self._request).to_event())

        return await stream.response(task, ending)

    async def _result(self, task: asyncio.Task[Turn | Notes | None]) -> JsonObject | None:
        turn = await outcome(task)
        return self.discretion.warned(turn).to_json() if turn else None


def _as_event(event: str, data: Json) -> str:
    return f"event: {event}\ndata: {json.dumps(data)}\n\n"


async def _taker(request: Request, grant: CurrentGrant) -> TurnTaker:
    return TurnTaker(request, grant)


Turns = Annotated[TurnTaker, Depends(_taker)]
