"""OpenAI's shapes for a request, a completion, its chunks and an error."""

import json
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from fastapi import Response
from pydantic import BaseModel, ConfigDict, Field

from greenroom import limits
from greenroom.frontends.http.errors import Failure
from greenroom.frontends.openai.chat import ChatReply
from greenroom.types import JsonObject

DIRECTOR = "director/"

_FINISH_REASONS = {"stop": "stop", "length": "length", "refused": "content_filter"}
_ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class ChatRequest(BaseModel):
    """Any other field is a parameter for the model."""

    model_config = ConfigDict(extra="allow")

    messages: list[JsonObject]
    model: str | None = None
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    n: int | None = Field(default=None, ge=1, le=limits.COMPLETION_CHOICES)
    user: str | int | None = None
    greenroom: JsonObject | None = None
    st: JsonObject | None = None


@dataclass(frozen=True)
class Envelope:
    """What every part of one response has in common."""

    model: str
    id: str = field(default_factory=lambda: f"chatcmpl-{secrets.token_hex(12)}")
    created: int = field(default_factory=lambda: int(time.time()))

    def whole(self, choices: Sequence[ChatReply]) -> JsonObject:
        listed = [
            {
                "index": index,
                "message": {"role": "assistant", "content": choice.completion.text, **_reasoning(choice)},
                "finish_reason": _FINISH_REASONS[choice.completion.finish],
                "greenroom": _details(choice),
            }
            for index, choice in enumerate(choices)
        ]
        return {**vars(self), "object": "chat.completion", "choices": listed, "usage": _usage(choices)}

    def delta(self, index: int, **delta: str) -> JsonObject:
        return self._chunk([{"index": index, "delta": delta, "finish_reason": None}])

    def ending(self, index: int, choice: ChatReply) -> JsonObject:
        last = {"delta": _reasoning(choice), "finish_reason": _FINISH_REASONS[choice.completion.finish]}
        return self._chunk([{"index": index, **last, "greenroom": _details(choice)}])

    def usage(self, choices: Sequence[ChatReply]) -> JsonObject:
        return {**self._chunk([]), "usage": _usage(choices)}

    def _chunk(self, choices: list[JsonObject]) -> JsonObject:
        return {**vars(self), "object": "chat.completion.chunk", "choices": choices}


def listed_model(id: str) -> JsonObject:
    return {"id": id, "object": "model", "created": 0, "owned_by": "greenroom"}


def error_body(failure: Failure) -> JsonObject:
    kind = _ERROR_TYPES.get(failure.status) or ("server_error" if failure.status >= 500 else "invalid_request_error")
    return {"error": {"message": failure.message, "type": kind, "param": None, "code": failure.code}}


def error_response(failure: Failure, as_success: bool = False) -> Response:
    """OpenAI answers a bad request with 400, which is what its clients look for."""
    status = 200 if as_success else 400 if failure.status == 422 else failure.status
    return json_response(error_body(failure), status, failure.headers)


def json_response(body: JsonObject, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    # Escaped to ASCII, since it may quote input that is not valid Unicode.
    return Response(json.dumps(body), status, headers, "application/json")


def _reasoning(choice: ChatReply) -> JsonObject:
    return {"reasoning_content": choice.completion.reasoning} if choice.completion.reasoning else {}


def _details(choice: ChatReply) -> JsonObject:
    return {name: value for name, value in vars(choice).items() if name != "completion"}


def _usage(choices: Sequence[ChatReply]) -> JsonObject:
    prompt = sum(choice.completion.input_tokens for choice in choices)
    written = sum(choice.completion.output_tokens for choice in choices)
    return {"prompt_tokens": prompt, "completion_tokens": written, "total_tokens": prompt + written}
