"""Sorts a server's complaints into those worth retrying and those that need the user, and words them."""

import json
import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from greenroom.errors import ContextOverflowError, ModelError, UnusableError, quoting
from greenroom.models.endpoints import Endpoint
from greenroom.types import Json

_OVERFLOW = re.compile(
    r"exceed_context_size|context_length_exceeded|maximum context length|prompt is too long|context window"
    r"|exceeds? the (available |maximum )?(context|number of tokens)|context length of only|longer than the context"
    r"|greater than the context length|n_keep\b.{0,20}>= ?n_ctx",
    re.IGNORECASE,
)
# OpenAI answers 429 to a request that is larger than a whole minute's allowance, and no wait would mend that.
_OVER_THE_ALLOWANCE = re.compile(r"Request too large\b.{0,300}?\bLimit:? (\d+)", re.IGNORECASE)
_CONTEXT_SIZE = re.compile(r'(?:n_ctx"?[: (]{1,2}|maximum context length is |context length of only |tokens > )(\d+)')
_BILLING = re.compile(
    r"insufficient_quota|credit balance|spend(ing)?[ _]?(limit|cap)|usage limits|PerDay|FAILED_PRECONDITION",
    re.IGNORECASE,
)
_MODERATED = re.compile(r'moderation|flagged|"reasons"', re.IGNORECASE)
_BAD_KEY = re.compile(r"API_KEY_INVALID|invalid_api_key|authentication_error")
# What chat templates say to a second system message, or to two turns of one speaker.
ROLE_ORDER = r"system (message|role|prompt)|roles must alternate|no user query|must be a user"
# KoboldCpp and llama.cpp answer 500 to some requests that no retry would mend.
_BAD_REQUEST = re.compile(
    f"bad_input|invalid_request_error|jinja|unsupported param|conversion failed|{ROLE_ORDER}", re.IGNORECASE
)
_RETRY_DELAY = re.compile(r'"retryDelay": ?"([\d.]+)s"')
_START = {
    "ollama": "Start Ollama (ollama serve), or set OLLAMA_HOST to where it runs.",
    "koboldcpp": "Start KoboldCpp, or set url under [providers.{name}].",
}


class TransientError(ModelError):
    """The same call may work in a moment. `retry_after` is the server's own advice, in seconds."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class UnreachableError(TransientError):
    """Nothing answers at the address."""


class CrowdedError(TransientError):
    """llama.cpp's slots share one context, and together their prompts have filled it."""


class RejectedError(UnusableError):
    """The server will not take the request as it is. `said` is its own account."""

    def __init__(self, message: str, said: str) -> None:
        super().__init__(message)
        self.said = said


class TooLongError(ContextOverflowError):
    """`context` is the model's real size, where the server told it."""

    def __init__(self, message: str, context: int | None) -> None:
        super().__init__(message)
        self.context = context


def failure(endpoint: Endpoint, model: str, status: int, body: Json, headers: Mapping[str, str]) -> ModelError:
    """`status` is 200 for an error that came inside a successful response."""
    body = _without_echo(body)
    whole = body if isinstance(body, str) else json.dumps(body)
    said = _message(body)
    if endpoint.key:
        said = re.sub(rf"(?<!\w){re.escape(endpoint.key)}(?!\w)", "[key]", said)
    said = " ".join(said.split())[:300].rstrip(".")
    if status == 200 and (code := re.search(r'"code": ?"?([45]\d\d)\b', whole)):
        status = int(code[1])
    ours = f"{endpoint.name}:{model}".rstrip(":") + " failed" + (f" (HTTP {status})" if status != 200 else "")
    start = f"{ours}: {said}." if said else f"{ours}."
    return quoting(_sorted(endpoint, model, status, start, whole, headers), ours)


def _sorted(
    endpoint: Endpoint, model: str, status: int, start: str, whole: str, headers: Mapping[str, str]
) -> ModelError:
    size = _OVER_THE_ALLOWANCE.search(whole)
    if size or status == 413 or (status != 429 and _OVERFLOW.search(whole)):
        size = size or _CONTEXT_SIZE.search(whole)
        advice = "Set this model's context under [models] to what the server really has, or give it a larger one."
        return TooLongError(f"{start} {advice}", int(size[1]) if size else None)
    if "Context size has been exceeded" in whole:
        return CrowdedError(f"{start} Start the server with a larger --ctx-size.")
    if status == 403 and _MODERATED.search(whole):
        return UnusableError(f"{start} The provider's moderation refused the chat. Reword it, or choose another model.")
    if status in (401, 403) or _BAD_KEY.search(whole):
        return ModelError(f"{start} {_key_advice(endpoint)}")
    if status == 402 or _BILLING.search(whole):
        return ModelError(f"{start} Check the account's billing and limits.")
    if status in (404, 405) or 300 <= status < 400:
        if endpoint.kind == "ollama" and "model" in whole:
            return ModelError(f"{start} Run: ollama pull {model}")
        return ModelError(f"{start} Check the model's name, and the address {endpoint.url} (most end in /v1).")
    if status in (400, 422, 501) or (status in (200, 500) and _BAD_REQUEST.search(whole)):
        return RejectedError(f"{start} Check this model's name and settings under [models].", whole)
    if (status in (200, 408, 409, 429) or status >= 500) and headers.get("x-should-retry") != "false":
        return TransientError(f"{start} Try again in a moment.", _retry_after(headers, whole))
    return ModelError(start)


def unreachable(endpoint: Endpoint, cause: BaseException) -> ModelError:
    advice = _START.get(endpoint.kind, "Check that the server is running, and its url under [providers.{name}].")
    advice = advice.format(name=endpoint.name) if not endpoint.needs_key else "Check the network connection."
    detail = f" ({cause})" if "SSL" in str(cause) else ""
    return UnreachableError(f"Cannot reach the provider '{endpoint.name}' at {endpoint.url}{detail}. {advice}")


def cut_off(endpoint: Endpoint) -> ModelError:
    return TransientError(f"The provider '{endpoint.name}' broke off its answer. Try again, or look at its log.")


def unreadable(endpoint: Endpoint) -> ModelError:
    return ModelError(
        f"The answer from {endpoint.url} is not that of a server of the kind '{endpoint.kind}'. "
        f"Check url (most end in /v1) and kind under [providers.{endpoint.name}]."
    )


def _key_advice(endpoint: Endpoint) -> str:
    if endpoint.key:
        return f"Check the key in {endpoint.key_variable}."
    if endpoint.key_variable:
        return f"Set {endpoint.key_variable}, or put it in .env."
    return f"Put the key in a variable, and name that in api_key_env under [providers.{endpoint.name}]."


def _without_echo(body: Json) -> Json:
    """FastAPI servers quote the request back under `input`, and OpenRouter under `flagged_input`. There
    its words would pass for the complaint.
    """
    if isinstance(body, dict):
        return {key: _without_echo(value) for key, value in body.items() if key not in ("input", "flagged_input")}
    return list(map(_without_echo, body)) if isinstance(body, list) else body


def _message(body: Json) -> str:
    if isinstance(body, list) and body:
        return _message(body[0])
    if isinstance(body, dict):
        inner = next((body[key] for key in ("error", "detail", "message", "msg") if body.get(key)), None)
        said = _message(inner) if inner else json.dumps(body)
        # OpenRouter says only "Provider returned error", and puts the cause here.
        details = body.get("metadata")
        if isinstance(details, dict) and (cause := details.get("raw") or details.get("reasons")):
            with suppress(TypeError, ValueError):
                cause = json.loads(cause)
            return f"{said}: {', '.join(map(_message, cause)) if isinstance(cause, list) else _message(cause)}"
        return said
    return re.sub(r"<[^<>]*>", " ", str(body or "")[:5000]) if str(body).lstrip().startswith("<") else str(body or "")


def _retry_after(headers: Mapping[str, str], body: str) -> float | None:
    in_body = _RETRY_DELAY.search(body)
    advice = headers.get("retry-after") or (in_body[1] if in_body else "")
    try:
        seconds = float(advice)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(advice).timestamp() - time.time()
        except ValueError:
            return None
    return max(seconds, 0) if math.isfinite(seconds) else None
