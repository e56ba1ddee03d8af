"""Puts a character's question to the game, and waits a bounded time for the answer."""

import asyncio
import inspect
import logging
import secrets

from pydantic_core import to_json

from greenroom import limits
from greenroom.project.documents import storable
from greenroom.replies.actions import ActionContext, ActionSpec, perform
from greenroom.turn.listener import Listener
from greenroom.types import Action, JsonObject, Lookup

log = logging.getLogger(__name__)


async def look_up(
    spec: ActionSpec, query: Action, context: ActionContext, listener: Listener, seconds: float
) -> JsonObject:
    """The `query` with its `answer` as text, or with an `error`. Whatever the game does, the reply still comes."""
    try:
        async with asyncio.timeout(seconds):
            if spec.handler or not listener.on_lookup:
                answer = await perform(spec, query, context)
            else:
                answer = listener.on_lookup(Lookup(secrets.token_hex(8), context.character, query))
                answer = await answer if inspect.isawaitable(answer) else answer
        text = storable(answer if isinstance(answer, str) else to_json(answer, fallback=str).decode())
    except TimeoutError:
        return {"query": query, "error": f"got no answer within {seconds:g} s"}
    except Exception as error:
        log.exception("The look-up %s failed", spec.name)
        return {"query": query, "error": f"failed with {error!r}"}
    longest = limits.LOOKUP_ANSWER_CHARACTERS
    return {"query": query, "answer": text if len(text) <= longest else text[: longest - 1] + "…"}
