"""Has a chat request answered, whole or as a stream, for as long as its client stays."""

import asyncio
import json
from collections.abc import Callable
from functools import partial

from fastapi import Request, Response

from greenroom.access.grants import Grant
from greenroom.engine import internals
from greenroom.frontends.http.discretion import Discretion
from greenroom.frontends.http.errors import failure
from greenroom.frontends.http.service import Service, outcome
from greenroom.frontends.http.streams import EVENTS, Stream
from greenroom.frontends.openai.chat import Choice
from greenroom.frontends.openai.shapes import DIRECTOR, ChatRequest, Envelope, error_body, json_response
from greenroom.types import JsonObject

_DONE = "data: [DONE]\n\n"


async def respond(request: Request, grant: Grant, asked: ChatRequest) -> Response:
    envelope, stream, stop = Envelope(asked.model or "greenroom"), Stream(EVENTS), asyncio.Event()
    work = _choices(request, grant, asked, envelope, lambda chunk: stream.put(_event(chunk)), stop)
    task = Service.of(request).start(work, grant)
    watching = asyncio.create_task(_stop_when_gone(request, stop))
    task.add_done_callback(lambda _: watching.cancel())

    async def ending() -> str:
        try:
            await outcome(task)
        except Exception as error:
            return _event(error_body(failure(error, request))) + _DONE
        return _DONE

    return await stream.response(task, ending) if asked.stream else json_response(envelope.whole(await outcome(task)))


async def _choices(
    request: Request,
    grant: Grant,
    asked: ChatRequest,
    envelope: Envelope,
    emit: Callable[[JsonObject], None],
    stop: asyncio.Event,
) -> list[Choice]:
    """Each choice is a swipe of the one before."""
    model, choices, begun = asked.model or "", list[Choice](), set[int]()

    def say(index: int, text: str) -> None:
        emit(envelope.delta(index, **({} if index in begun else {"role": "assistant"}), content=text))
        begun.add(index)

    while len(choices) < (asked.n or 1) and not stop.is_set():
        index = len(choices)
        choice = await internals.relay(Service.of(request).engine).chat(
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
        choices.append(Discretion.of(request).warned(choice))
        if index not in begun:
            say(index, "")
        emit(envelope.ending(index, choices[index]))
    if asked.stream_options and asked.stream_options.include_usage:
        emit(envelope.usage(choices))
    return choices


async def _stop_when_gone(request: Request, stop: asyncio.Event) -> None:
    """The body has been read, so all that can still arrive is the end of the connection."""
    while (await request.receive())["type"] != "http.disconnect":
        continue
    stop.set()


def _event(data: JsonObject) -> str:
    return f"data: {json.dumps(data)}\n\n"
