"""The WebSocket. Each frame is handed to an HTTP route, so both have the same operations, checks and answers."""

from fastapi import APIRouter, WebSocket

from greenroom.frontends.server.websocket.session import SocketSession

router = APIRouter()


@router.websocket("/v1/ws")
async def connect(websocket: WebSocket) -> None:
    await websocket.accept()
    await SocketSession(websocket).run()
