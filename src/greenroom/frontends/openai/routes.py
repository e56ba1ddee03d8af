"""`/v1/models` and `/v1/chat/completions`."""

import asyncio
import json
from collections.abc import Callable
from functools import partial

from fastapi import APIRouter, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.requests import ClientDisconnect

from greenroom.access.grants import Grant
from greenroom.errors import InputError, NotFoundError, did_you_mean
from greenroom.frontends.http.dependencies import CurrentEngine, CurrentGrant, authenticate, bearer_token, large_body
from greenroom.frontends.http.errors import ErrorRedactor, failure
from greenroom.frontends.http.service import Service, result_of
from greenroom.frontends.http.turns import EVENTS, Stream, on_disconnect
from greenroom.frontends.openai import relay
from greenroom.frontends.openai.chat import ChatReply
from greenroom.frontends.openai.wire import (
    DIRECTOR,
    ChatRequest,
    Envelope,
    error_body,
    error_response,
    json_response,
    listed_model,
)
from greenroom.types import JsonObject

_DONE = "data: [DONE]\n\n"

# OpenAI describes these routes itself.
router = APIRouter(prefix="/v1", include_in_schema=False)


async def respond(request: Request, grant: Grant, asked: ChatRequest) -> Response:
    envelope, stream, stop = Envelope(asked.model or "greenroom"), Stream(EVENTS), asyncio.Event()
    work = _choices(request, grant, asked, envelope, lambda chunk: stream.put(_event(chunk)), stop)
    task = Service.of(request).start(work, grant)
    on_disconnect(request, task, stop.set)
    if not asked.stream:
        return json_response(envelope.whole(await result_of(task)))
    return await stream.response(
        task, lambda _: _DONE, lambda error: _event(error_body(failure(error, request))) + _DONE
    )


async def _choices(
    request: Request,
    grant: Grant,
    asked: ChatRequest,
    envelope: Envelope,
    emit: Callable[[JsonObject], None],
    stop: asyncio.Event,
) -> list[ChatReply]:
    """Each choice is a swipe of the one before."""
    model, choices, begun = asked.model or "", list[ChatReply](), set[int]()

    def say(index: int, text: str) -> None:
        emit(envelope.delta(index, **({} if index in begun else {"role": "assistant"}), content=text))
        begun.add(index)

    while len(choices) < (asked.n or 1) and not stop.is_set():
        index = len(choices)
        choice = await relay.answer(
            Service.of(request).engine,
            asked.messages,
            character=model.removeprefix(DIRECTOR) or None,
            director=model.startswith(DIRECTOR),
            grant=grant,
            user=None if asked.user is None else str(asked.user),
            hints={**(asked.st or {}), **(asked.greenroom or {})},
            parameters=asked.model_extra,
            on_text=partial(say, index) if asked.stream else None,
            stop=stop,
        )
        choices.append(ErrorRedactor.of(request).redact_warnings(choice))
        if index not in begun:
            say(index, "")
        emit(envelope.ending(index, choices[index]))
    if asked.stream_options and asked.stream_options.include_usage:
        emit(envelope.usage(choices))
    return choices


def _event(data: JsonObject) -> str:
    return f"data: {json.dumps(data)}\n\n"


@router.get("/models")
async def list_models(engine: CurrentEngine, grant: CurrentGrant) -> Response:
    characters = await relay.characters(engine, grant)
    ids = [*characters, *(DIRECTOR + id for id in characters)]
    return json_response({"object": "list", "data": list(map(listed_model, ids))})


@router.get("/models/{model:path}")
async def get_model(model: str, engine: CurrentEngine, grant: CurrentGrant) -> Response:
    characters, wanted = await relay.characters(engine, grant), model.removeprefix(DIRECTOR)
    if wanted not in characters:
        raise NotFoundError(f"There is no character '{wanted}'.{did_you_mean(wanted, characters)}")
    return json_response(listed_model(model))


@router.post("/chat/completions")
@large_body
async def chat_completions(request: Request) -> Response:
    body: JsonObject = {}
    try:
        grant = await authenticate(request, bearer_token(request))
        body = await _body(request)
        return await respond(request, grant, _checked(body))
    except ClientDisconnect:
        raise
    except Exception as error:
        # With streaming off, SillyTavern shows an error's message only if its status is 200.
        # A caller who is refused has had no body read, and so gets the true status.
        return error_response(failure(error, request), as_success=bool(body.get("st")) and not body.get("stream"))


async def _body(request: Request) -> JsonObject:
    try:
        body = json.loads(await request.body())
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise InputError("body: send a JSON object, in UTF-8, with model and messages.")
    return body


def _checked(body: JsonObject) -> ChatRequest:
    try:
        return ChatRequest.model_validate(body)
    except ValidationError as error:
        problems = [{**problem, "loc": ("body", *problem["loc"])} for problem in error.errors()]
        raise RequestValidationError(problems) from None
