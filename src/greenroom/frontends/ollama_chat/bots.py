"""mod-ollama-chat's bots: who they are, which of their talks are private, and the turn that each request leads to."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from greenroom.engine.core import Engine
from greenroom.errors import ConflictError, ModelError, NotFoundError
from greenroom.importers.ollama_chat.bots import UNASSIGNED, card_of, conversation_of
from greenroom.storage.database import Transaction
from greenroom.timeline import conversations, rewinding
from greenroom.types import JsonObject, Turn

_ANSWERED_WITHIN = timedelta(minutes=2)


@dataclass(frozen=True)
class BotRequest:
    """`kind` is chat, event or idle, and `text` the message, the event's detail or the topic.

    `appended` is what the module added of its own accord, such as its snapshot of the surroundings.
    """

    kind: str
    world: str
    bot: str
    player: str
    event: str
    personality: str
    personality_name: str
    text: str
    appended: str
    facts: dict[str, str]


async def speak(engine: Engine, request: BotRequest) -> str:
    """Empty if the bot keeps silent."""
    turn = await _take_turn(engine, await _character_for(engine, request), request)
    if turn and not turn.reply and turn.warnings and request.kind != "chat":
        raise ModelError(" ".join(turn.warnings))
    return turn.reply.text if turn and turn.reply else ""


async def _character_for(engine: Engine, request: BotRequest) -> str:
    """Makes the bot if it is new. It follows a personality that the module assigns; the default only fills a gap."""
    name, world = request.personality_name, request.world
    personality = name if name in engine.project.settings.personalities else request.personality
    with suppress(NotFoundError):
        member = await engine.cast.get(request.bot, world=world)
        follows = member.personality == UNASSIGNED or name not in ("", UNASSIGNED)
        if member.made and follows and personality not in ("", member.personality):
            await engine.cast.put(member.id, personality=personality, world=world)
        return member.id
    with suppress(ConflictError):  # A file of its name has just appeared.
        personality = personality or (await engine.cast.put(request.bot, world=world)).personality
        await engine.cast.put(request.bot, personality=personality, card=card_of(request.bot), world=world)
    return request.bot


async def _take_turn(engine: Engine, bot: str, request: BotRequest) -> Turn | None:
    """The module has chosen who speaks, so no dice are rolled here."""
    player = None if request.player in ("", request.bot) else request.player
    # A remark on an event is spoken unasked and for all to hear, so it must not draw on a private talk.
    alone = player if request.kind == "chat" else None
    place: JsonObject = {"world": request.world, "conversation": conversation_of(bot, alone), "private": bool(alone)}
    if request.kind == "idle":
        topic = f"{request.text} {request.appended}".strip()
        return await engine.scenes.idle(present=[bot], topics=[topic], always=True, facts=request.facts, **place)
    place["facts"] = request.facts | ({"around you": request.appended} if request.appended else {})
    if request.kind == "chat":
        # The module does not say which line a player answers, and idle talk is kept in the bot's public conversation.
        if line := await engine.database.read(_idle_line, request.world, bot):
            place["facts"] |= {"what you have just said aloud": line}
        return await engine.send(request.text, player=request.player, character=bot, **place)
    doer: JsonObject = {"who": player} if player else {"character": bot} if request.player else {}
    what = request.event or "did something"
    return await engine.scenes.event(what, present=[bot], detail=request.text, remark=True, **doer, **place)


def _idle_line(transaction: Transaction, world: str, bot: str) -> str:
    public = conversations.find(transaction, world, conversation_of(bot, None))
    line = rewinding.last_idle_line(transaction, public) if public else None
    return line.text if line and datetime.now(UTC) - datetime.fromisoformat(line.at) < _ANSWERED_WITHIN else ""
