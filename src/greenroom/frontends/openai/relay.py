"""Passes a client's own prompt to the reply model: as it is, or as a turn of a stored chat."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace

from greenroom import arguments
from greenroom.access.grants import ADMIN, Grant
from greenroom.arguments import DEFAULT
from greenroom.characters import made
from greenroom.engine.core import Engine
from greenroom.frontends.openai.chat import Chat, ChatReply
from greenroom.frontends.openai.hints import ChatOwner, Hints, RequestKind, kind_of_request, only_world
from greenroom.frontends.openai.requests import prompt_messages, reply_request, unsupported_warnings
from greenroom.models.output import without_thinking
from greenroom.models.protocol import Caller, Completion, OnText
from greenroom.project.files import storable
from greenroom.turn.listener import Listener
from greenroom.types import Json


async def complete(
    engine: Engine,
    messages: Sequence[Mapping[str, Json]],
    parameters: Mapping[str, Json] | None = None,
    grant: Grant = ADMIN,
    on_text: OnText | None = None,
) -> Completion:
    """Puts `{role, content}` messages to the reply model as they are, and stores nothing.

    `parameters` have OpenAI's names; those that Greenroom does not know go on to an OpenAI-compatible server.
    The call counts toward the budget of a world that the token reaches: the first that it names outright, if any.
    """
    world = min(grant.worlds, key=lambda pattern: "*" in pattern).replace("*", DEFAULT)
    request = reply_request(prompt_messages(messages), parameters)
    completion = await engine.models.complete(request, Caller(world=world), on_text)
    return without_thinking(completion, engine.project.settings.replies.thinking_markers)


async def characters(engine: Engine, grant: Grant) -> list[str]:
    """Whom this token's chat clients can talk to."""
    world = only_world(grant)
    made_there = await engine.database.read(made.listed, world) if world else []
    return list(dict.fromkeys([*engine.roster.catalog.files(), *(row.id for row in made_there)]))


async def answer(
    engine: Engine,
    messages: Sequence[Mapping[str, Json]],
    *,
    character: str | None = None,
    director: bool = False,
    grant: Grant = ADMIN,
    user: str | None = None,
    hints: Mapping[str, Json] | None = None,
    parameters: Mapping[str, Json] | None = None,
    on_text: OnText | None = None,
    stop: asyncio.Event | None = None,
) -> ChatReply:
    """Answers a chat client's request, in the conversation that its `hints` name or its history shows.

    The character writes the reply; or, for a `director`, the client's own prompt does, with the notes added.
    Setting `stop` ends the model's work.
    """
    told, listener = Hints.read(hints), Listener(on_text, stop)
    request = reply_request(prompt_messages(messages), parameters)
    if told.world:
        grant.require_world(arguments.identifier("world", told.world))
    home = told.world or only_world(grant)
    actor = await engine.roster.get(home or "", character)
    owner = ChatOwner(grant, storable(user) if user else None, actor.id, told)
    kind = kind_of_request(request.messages, told, director)
    if kind is RequestKind.UNSTORED:
        caller = Caller(actor.id, owner.world_to_bill, player=owner.player_id)
        completion = await listener.unless_stopped(engine.models.complete(request, caller, on_text))
        return ChatReply(completion, warnings=[*unsupported_warnings(parameters), *caller.trace.warnings])
    chat = await Chat.open(engine, owner, actor, request, home or "")
    if chat.actor and not director and kind is RequestKind.REPLY:
        return await chat.as_character(chat.actor, listener)
    choice = await listener.unless_stopped(chat.as_director(kind, listener))
    return replace(choice, warnings=[*unsupported_warnings(parameters), *choice.warnings])
