"""Ollama's requests and responses."""

import json
from datetime import UTC, datetime

from fastapi import Request, Response
from pydantic import BaseModel, ValidationError

from greenroom.errors import InputError
from greenroom.frontends.http.errors import failure
from greenroom.models.protocol import Completion
from greenroom.project.settings.models import SAMPLING
from greenroom.types import Json, JsonObject

MODEL = "greenroom:latest"


class Generate(BaseModel):
    """As in Ollama, unknown fields are ignored, null is the default, and the default is to stream."""

    model: str | None = None
    prompt: str | None = None
    system: str | None = None
    stream: bool | None = None
    format: str | JsonObject | None = None
    options: JsonObject | None = None
    images: list[str] | None = None
    # mod-ollama-chat puts these beside the options, not in them.
    stop: list[str] | str | None = None

    @classmethod
    def read(cls, body: bytes) -> "Generate":
        """Whatever the content type: Ollama's own examples send none that says JSON."""
        try:
            request = cls.model_validate_json(body)
        except ValidationError as error:
            problem = error.errors()[0]
            raise InputError(f"{next(iter(problem['loc']), 'body')}: {problem['msg']}.") from None
        if request.images:
            raise InputError("images: Greenroom passes on only text.")
        return request

    @property
    def messages(self) -> list[JsonObject]:
        system = [{"role": "system", "content": self.system}] if self.system else []
        return [*system, {"role": "user", "content": self.prompt}]

    @property
    def parameters(self) -> JsonObject:
        """Under OpenAI's names. Options for loading a model, such as num_ctx, are left to the project's settings."""
        options = self.options or {}
        schema = {"type": "json_schema", "json_schema": {"name": "response", "schema": self.format}}
        shape = schema if isinstance(self.format, dict) else {"type": "json_object"}
        return {
            **{name: options.get(name) for name in SAMPLING},
            "max_tokens": options.get("num_predict"),
            "stop": options.get("stop", self.stop),
            "response_format": shape if self.format else None,
        }

    def piece(self, text: str) -> JsonObject:
        return {"model": self.model or MODEL, "created_at": now(), "response": text, "done": False}

    def ending(self, completion: Completion, text: str, seconds: float) -> JsonObject:
        return self.piece(text) | {
            "done": True,
            "done_reason": "length" if completion.finish == "length" else "stop",
            "total_duration": int(seconds * 1e9),
            "prompt_eval_count": completion.input_tokens,
            "eval_count": completion.output_tokens,
        }


def now() -> str:
    return datetime.now(UTC).isoformat().replace("+00:00", "Z")


def line(value: Json) -> str:
    """The module parses a response line by line, whether or not it is streamed."""
    return json.dumps(value) + "\n"


def error_response(error: Exception, request: Request) -> Response:
    failed = failure(error, request)
    status = 400 if failed.status == 422 else failed.status
    return Response(line({"error": failed.message}), status, failed.headers, "application/json")
