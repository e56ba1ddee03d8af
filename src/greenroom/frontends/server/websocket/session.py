"""One client's socket: it signs in, its frames are answered in order, and it is closed."""

import asyncio
import json
from contextlib import suppress
from functools import partial

from fastapi import APIRouter, WebSocket, WebSocketDisconnect, status

from greenroom import limits
from greenroom.errors import StorageError, UnauthorizedError
from greenroom.frontends.http.dependencies import bearer_token
from greenroom.frontends.http.errors import StoppingError, failure
from greenroom.frontends.http.middleware import check_size
from greenroom.frontends.http.service import FLUSH_SECONDS, Service
from greenroom.frontends.http.turns import SocketContext
from greenroom.frontends.server.websocket.frames import ClientFrame, Operations, RouteRequest
from greenroom.types import Json

router = APIRouter()

SIGN_IN_SECONDS = 10.0
RECHECK_SECONDS = 1.0

_SIGN_IN = 'Sign in first, with the header Authorization: Bearer TOKEN or the frame {"op": "auth", "token": TOKEN}.'


@router.websocket("/v1/ws")
async def connect(websocket: WebSocket) -> None:
    await websocket.accept()
    await SocketSession(websocket).run()


class Outbox:
    """Putting never waits, so a client that reads slowly holds up no turn. One that falls far behind is cut off."""

    def __init__(self, websocket: WebSocket) -> None:
        self.closed = asyncio.Event()
        self._websocket = websocket
        self._frames: asyncio.Queue[str | tuple[int, str]] = asyncio.Queue()
        self._bytes = 0

    def put(self, ref: Json, event: str, data: Json) -> None:
        if self._bytes > limits.UNREAD_FRAME_BYTES:
            self.close(status.WS_1013_TRY_AGAIN_LATER, "Too many frames were left unread.")
        if not self.closed.is_set():
            frame = json.dumps({"event": event, "ref": ref, "data": data})
            self._bytes += len(frame)
            self._frames.put_nowait(frame)

    def close(self, code: int, reason: str = "") -> None:
        """Closes the socket after the frames that are waiting."""
        if not self.closed.is_set():
            self.closed.set()
            self._frames.put_nowait((code, reason))

    async def deliver(self) -> None:
        # Starlette and Uvicorn raise RuntimeError for a socket that the other side has closed.
        with suppress(WebSocketDisconnect, RuntimeError):
            while isinstance(frame := await self._frames.get(), str):
                await self._websocket.send_text(frame)
                self._bytes -= len(frame)
            await self._websocket.close(*frame)


class SocketSession:
    def __init__(self, websocket: WebSocket) -> None:
        self._websocket = websocket
        self._service = Service.of(websocket)
        self._operations: Operations = websocket.app.state.operations
        self._outbox = Outbox(websocket)
        self._token = ""

    async def run(self) -> None:
        delivering = asyncio.create_task(self._outbox.deliver())
        ends = [asyncio.create_task(each) for each in (self._read(), self._watch(), self._outbox.closed.wait())]
        self._service.flush_on_stop(delivering)
        try:
            await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
            self._outbox.close(status.WS_1000_NORMAL_CLOSURE)
            await asyncio.wait([delivering], timeout=FLUSH_SECONDS)
        finally:
            for task in (delivering, *ends):
                task.cancel()

    async def _read(self) -> None:
        """A frame begins once the one before is stored, so they take effect in order and none waits on a model."""
        if token := bearer_token(self._websocket):
            await self._sign_in(token, None)
        while not self._outbox.closed.is_set():
            try:
                async with asyncio.timeout(None if self._token else SIGN_IN_SECONDS):
                    message = await self._websocket.receive()
            except TimeoutError:
                return self._reject_and_close(None, UnauthorizedError(_SIGN_IN))
            if message["type"] == "websocket.disconnect":
                break
            await self._take(message.get("bytes") or (message.get("text") or "").encode())
        return None

    async def _take(self, sent: bytes) -> None:
        ref = None
        try:
            frame = ClientFrame.parse(sent)
            ref = frame.ref
            check_size(self._service, "frame", len(sent))
            if frame.op == "auth":
                return await self._sign_in(frame.fields.get("token"), ref)
            if not self._token:
                raise UnauthorizedError(_SIGN_IN)
            request = self._operations.request(frame)
        except Exception as error:
            return await self._refuse(ref, error)
        stored = asyncio.Event()
        answering = self._service.start(self._answer(ref, request, stored))
        answering.add_done_callback(partial(self._answered, ref, stored))
        await stored.wait()
        return None

    async def _sign_in(self, token: Json, ref: Json) -> None:
        try:
            if not isinstance(token, str) or not token or self._token not in ("", token):
                raise UnauthorizedError("token: a socket signs in with one token, as text, and keeps it.")
            grant = await self._service.admit(token)
        except Exception as error:
            return self._reject_and_close(ref, error)
        self._token = token
        self._outbox.put(ref, "ready", {"name": grant.name, "worlds": grant.worlds, "traces": grant.traces})
        return None

    async def _answer(self, ref: Json, request: RouteRequest, stored: asyncio.Event) -> None:
        def emit(event: str, data: Json) -> None:
            stored.set()
            self._outbox.put(ref, event, data)

        code, body, wait = await request.send(self._websocket, self._token, SocketContext(emit, stored.set))
        if code < status.HTTP_400_BAD_REQUEST:
            emit("result", body)
        else:
            emit("error", {"status": code, **body, **({"retry_after": wait} if wait else {})})

    def _answered(self, ref: Json, stored: asyncio.Event, answering: asyncio.Task[None]) -> None:
        stored.set()
        error = StoppingError() if answering.cancelled() else answering.exception()
        if isinstance(error, Exception):
            self._outbox.put(ref, "error", failure(error, self._websocket).to_event())

    async def _refuse(self, ref: Json, error: Exception) -> None:
        """A frame that reaches no route still counts against the token's rate."""
        if not self._token:
            return self._reject_and_close(ref, error)
        try:
            await self._service.admit(self._token)
        except Exception as refusal:
            error = refusal
        return self._outbox.put(ref, "error", failure(error, self._websocket).to_event())

    def _reject_and_close(self, ref: Json, error: Exception) -> None:
        failed = failure(error, self._websocket)
        self._outbox.put(ref, "error", failed.to_event())
        self._outbox.close(status.WS_1008_POLICY_VIOLATION, failed.code)

    async def _watch(self) -> None:
        """Ends the session when the server closes or the token is revoked, which another process may do."""
        while not self._service.closed.is_set():
            try:
                with suppress(TimeoutError):
                    async with asyncio.timeout(RECHECK_SECONDS):
                        await self._service.closed.wait()
                if self._token:
                    with suppress(StorageError):
                        await self._service.identify(self._token)
            except UnauthorizedError as error:
                return self._reject_and_close(None, error)
        return self._outbox.close(status.WS_1001_GOING_AWAY, "The server is stopping.")
