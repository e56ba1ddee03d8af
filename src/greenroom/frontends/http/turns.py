"""Runs a turn for a client, and tells it what happens: all at the end, as server-sent events, or on its WebSocket.

A turn does not depend on its client. If that goes away, the reply is still written and stored.
"""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Coroutine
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
from greenroom.frontends.http.service import Service, result_of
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

    async def response(
        self, task: asyncio.Task[T], on_result: Callable[[T], str], on_error: Callable[[Exception], str]
    ) -> StreamingResponse:
        """A failure before the first piece is raised, and so gets its own status. The callbacks give the last piece."""
        task.add_done_callback(lambda _: self._pieces.put_nowait(None))
        first = await self._next()
        if first is None:
            await result_of(task)

        async def pieces(piece: str | None) -> AsyncIterator[str]:
            while piece is not None:
                yield piece
                piece = await self._next()
            try:
                last = on_result(await result_of(task))
            except Exception as error:
                last = on_error(error)
            yield last

        headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
        return StreamingResponse(pieces(first), media_type=self._media_type, headers=headers)

    async def _next(self) -> str | None:
        try:
            # Only server-sent events have a comment line to keep a connection alive with.
            async with asyncio.timeout(KEEP_ALIVE_SECONDS if self._media_type == EVENTS else None):
                return await self._pieces.get()
        except TimeoutError:
            return ": waiting\n\n"


def on_disconnect(request: Request, task: asyncio.Task[Any], callback: Callable[[], object]) -> None:
    """Calls back if the client hangs up before the task ends. The request's body must have been read."""

    async def watch() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        callback()

    watching = asyncio.create_task(watch())
    task.add_done_callback(lambda _: watching.cancel())


def turn_responses(model: object) -> JsonObject:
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
class SocketContext:
    """What a request that came as a frame has of its socket. Until `let_next_in`, the frames behind it wait."""

    emit: Emit
    let_next_in: Callable[[], None]


class TurnEvents:
    """Turns the engine's callbacks into events."""

    def __init__(self, emit: Emit, redactor: ErrorRedactor) -> None:
        self._emit, self._redactor = emit, redactor
        self._character: str | None = None

    def callbacks(self, speech: bool, stages: bool) -> JsonObject:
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
        self._emit("turn", self._redactor.redact_warnings(turn).to_json())


class TurnResponder:
    def __init__(self, request: Request, grant: Grant) -> None:
        self.grant, self.redactor = grant, ErrorRedactor.of(request)
        self._request, self._service = request, Service.of(request)
        self._socket: SocketContext | None = request.scope.get(SOCKET)

    async def take(self, options: Streamable, operation: Operation) -> Response:
        if options.stages:
            self.grant.require_traces()
        callbacks = {}
        if self._socket:
            events = TurnEvents(self._socket.emit, self.redactor)
            callbacks = events.callbacks(options.stream is not False, options.stages) | self._lookup_callback(events)
        elif options.stream:
            return await self._stream(operation, options.stages)
        return JSONResponse(self._to_json(await result_of(self._service.start(operation(**callbacks), self.grant))))

    async def run_read_only(self, work: Coroutine[Any, Any, T]) -> T:
        """For a request that changes nothing but may wait on a model, so that no frame waits for it."""
        task = self._service.start(work, self.grant)
        if self._socket:
            self._socket.let_next_in()
        return await result_of(task)

    async def take_notes(self, stream: bool, operation: Operation) -> Response:
        """Needs no trace access: the only stage lists the judge's questions, which a client that judges gets anyway."""
        if stream and not self._socket:
            return await self._stream(operation, stages=True)
        return JSONResponse(self._to_json(await self.run_read_only(operation())))

    def _lookup_callback(self, events: TurnEvents) -> JsonObject:
        world, conversation = (self._request.path_params.get(name, "") for name in ("world", "conversation"))
        return {"on_lookup": partial(self._service.lookups.ask, world, conversation, events.lookup)}

    async def _stream(self, operation: Operation, stages: bool) -> Response:
        stream = Stream(EVENTS)
        events = TurnEvents(lambda event, data: stream.put(_as_event(event, data)), self.redactor)
        task = self._service.start(
            operation(**events.callbacks(True, stages) | self._lookup_callback(events)), self.grant
        )
        return await stream.response(
            task,
            lambda result: _as_event("result", self._to_json(result)),
            lambda error: _as_event("error", failure(error, self._request).to_event()),
        )

    def _to_json(self, result: Turn | Notes | None) -> JsonObject | None:
        return self.redactor.redact_warnings(result).to_json() if result else None


def _as_event(event: str, data: Json) -> str:
    return f"event: {event}\ndata: {json.dumps(data)}\n\n"


async def _responder(request: Request, grant: CurrentGrant) -> TurnResponder:
    return TurnResponder(request, grant)


Turns = Annotated[TurnResponder, Depends(_responder)]
