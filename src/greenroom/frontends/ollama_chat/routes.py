"""The Ollama-compatible endpoint, for mod-ollama-chat. The token is in the path, since the module sends no headers."""

import time
from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import PlainTextResponse
from fastapi.routing import APIRoute

from greenroom.access.grants import Grant
from greenroom.errors import NotFoundError, UnauthorizedError
from greenroom.frontends.http.dependencies import CurrentEngine, authenticate
from greenroom.frontends.http.errors import failure
from greenroom.frontends.http.service import Service, result_of
from greenroom.frontends.http.turns import LINES, Stream, on_disconnect
from greenroom.frontends.ollama_chat import bots, wire
from greenroom.frontends.ollama_chat.templates import read_prompt, speakable
from greenroom.frontends.ollama_chat.wire import Generate
from greenroom.frontends.openai import relay
from greenroom.models.protocol import Completion
from greenroom.types import JsonObject

# The version of Ollama whose /api/generate this follows.
_VERSION = "0.9.0"
_DETAILS = {"format": "", "family": "greenroom", "families": [], "parameter_size": "", "quantization_level": ""}


class _OllamaRoute(APIRoute):
    """Answers every failure in Ollama's shape."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            try:
                return await handle(request)
            except Exception as error:
                return wire.error_response(error, request)

        return guarded


async def _grant(request: Request, token: str) -> Grant:
    try:
        return await authenticate(request, token)
    except UnauthorizedError:
        raise UnauthorizedError(
            "The token in the address is unknown, or was revoked. For a new one, run: greenroom mod-ollama-chat"
        ) from None


router = APIRouter(
    prefix="/ollama/{token}", route_class=_OllamaRoute, dependencies=[Depends(_grant)], include_in_schema=False
)


@router.post("/api/generate")
async def generate(
    request: Request, token: str, engine: CurrentEngine, grant: Annotated[Grant, Depends(_grant)]
) -> Response:
    """A prompt from our templates is a bot's turn. Any other goes to the reply model, and is not stored."""
    asked, began = Generate.read(await request.body()), time.monotonic()
    if not asked.prompt:
        # This is how a client has Ollama load a model.
        return _whole(asked.piece("") | {"done": True, "done_reason": "load"})
    bot_request, stream, streams = read_prompt(asked.prompt, token), Stream(LINES), asked.stream is not False
    if bot_request:
        grant.require_world(bot_request.world)

    def say(text: str) -> None:
        stream.put(wire.line(asked.piece(text)))

    async def answer() -> Completion:
        if bot_request is None:
            return await relay.complete(engine, asked.messages, asked.parameters, grant, say if streams else None)
        # A line is made safe for the module as a whole, so it is streamed in one piece.
        say(text := speakable(await bots.speak(engine, bot_request)))
        return Completion(text)

    task = Service.of(request).start(answer(), grant)
    if bot_request:
        # The module gives up after two minutes. A bot must not remember a line that nobody saw.
        on_disconnect(request, task, task.cancel)
    if streams:
        return await stream.response(
            task,
            lambda completion: wire.line(asked.ending(completion, "", time.monotonic() - began)),
            lambda error: wire.line({"error": failure(error, request).message}),
        )
    completion = await result_of(task)
    return _whole(asked.ending(completion, completion.text, time.monotonic() - began))


def _whole(response: JsonObject) -> Response:
    return Response(wire.line(response), media_type="application/json")


@router.api_route("", methods=["GET", "HEAD"])
@router.api_route("/", methods=["GET", "HEAD"])
async def running() -> Response:
    """Clients look for these very words."""
    return PlainTextResponse("Ollama is running")


@router.api_route("/api/version", methods=["GET", "HEAD"])
async def version() -> JsonObject:
    return {"version": _VERSION}


@router.api_route("/api/tags", methods=["GET", "HEAD"])
@router.get("/api/ps")
async def models() -> JsonObject:
    """One stands for whatever the project's settings name. A request may name any."""
    model = {"name": wire.MODEL, "model": wire.MODEL, "modified_at": wire.now(), "size": 0, "digest": ""}
    return {"models": [model | {"details": _DETAILS}]}


@router.post("/api/show")
async def show() -> JsonObject:
    """It does not offer thinking: that is for the project's settings to decide."""
    return {"template": "{{ .Prompt }}", "details": _DETAILS, "model_info": {}, "capabilities": ["completion"]}


@router.api_route("/{rest:path}", methods=["GET", "HEAD", "POST", "PUT", "DELETE"])
async def anything_else() -> None:
    raise NotFoundError("Of Ollama's API, this server offers POST /api/generate, and tags, ps, show and version.")
