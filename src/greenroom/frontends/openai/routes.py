"""`/v1/models` and `/v1/chat/completions`."""

import json

from fastapi import APIRouter, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.requests import ClientDisconnect

from greenroom.engine import internals
from greenroom.errors import InputError, NotFoundError
from greenroom.frontends.http.dependencies import CurrentEngine, CurrentGrant, authenticate, bearer_token, large_body
from greenroom.frontends.http.errors import failure
from greenroom.frontends.openai.responding import respond
from greenroom.frontends.openai.shapes import DIRECTOR, ChatRequest, error_response, json_response, listed_model
from greenroom.project.wording import did_you_mean
from greenroom.types import JsonObject

# OpenAI describes these routes itself.
router = APIRouter(prefix="/v1", include_in_schema=False)


@router.get("/models")
async def list_models(engine: CurrentEngine, grant: CurrentGrant) -> Response:
    characters = await internals.relay(engine).characters(grant)
    ids = [*characters, *(DIRECTOR + id for id in characters)]
    return json_response({"object": "list", "data": list(map(listed_model, ids))})


@router.get("/models/{model:path}")
async def get_model(model: str, engine: CurrentEngine, grant: CurrentGrant) -> Response:
    characters, wanted = await internals.relay(engine).characters(grant), model.removeprefix(DIRECTOR)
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
