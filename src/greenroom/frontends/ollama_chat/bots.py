"""mod-ollama-chat's bots: who they are, which of their talks are private, and what each cue leads to."""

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
class BotCue:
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


async def speak(engine: Engine, cue: BotCue) -> str:
    """Empty if the bot keeps silent."""
    turn = await _take_turn(engine, await _cast(engine, cue), cue)
    if turn and not turn.reply and turn.warnings and cue.kind != "chat":
        raise ModelError(" ".join(turn.warnings))
    return turn.reply.text if turn and turn.reply else ""


async def _cast(engine: Engine, cue: BotCue) -> str:
    """Makes the bot if it is new. It follows a personality that the module assigns; the default only fills a gap."""
    name, world = cue.personality_name, cue.world
    personality = name if name in engine.project.settings.personalities else cue.personality
    with suppress(NotFoundError):
        member = await engine.cast.get(cue.bot, world=world)
        follows = member.personality == UNASSIGNED or name not in ("", UNASSIGNED)
        if member.made and follows and personality not in ("", member.personality):
            await engine.cast.put(member.id, personality=personality, world=world)
        return member.id
    with suppress(ConflictError):  # A file of its name has just appeared.
        personality = personality or (await engine.cast.put(cue.bot, world=world)).personality
        await engine.cast.put(cue.bot, personality=personality, card=card_of(cue.bot), world=world)
    return cue.bot


async def _take_turn(engine: Engine, bot: str, cue: BotCue) -> Turn | None:
    """The module has chosen who speaks, so no dice are rolled here."""
    player = None if cue.player in ("", cue.bot) else cue.player
    # A remark on an event is spoken unasked and for all to hear, so it must not draw on a private talk.
    alone = player if cue.kind == "chat" else None
    place: JsonObject = {"world": cue.world, "conversation": conversation_of(bot, alone), "private": bool(alone)}
    if cue.kind == "idle":
        topic = f"{cue.text} {cue.appended}".strip()
        return await engine.scenes.idle(present=[bot], topics=[topic], always=True, facts=cue.facts, **place)
    place["facts"] = cue.facts | ({"around you": cue.appended} if cue.appended else {})
    if cue.kind == "chat":
        # The module does not say which line a player answers, and idle talk is kept in the bot's public conversation.
        if line := await engine.database.read(_idle_line, cue.world, bot):
            place["facts"] |= {"what you have just said aloud": line}
        return await engine.send(cue.text, player=cue.player, character=bot, **place)
    doer: JsonObject = {"who": player} if player else {"character": bot} if cue.player else {}
    what = cue.event or "did something"
    return await engine.scenes.event(what, present=[bot], detail=cue.text, remark=True, **doer, **place)


def _idle_line(transaction: Transaction, world: str, bot: str) -> str:
    public = conversations.find(transaction, world, conversation_of(bot, None))
    line = rewinding.last_idle_line(transaction, public) if public else None
    return line.text if line and datetime.now(UTC) - datetime.fromisoformat(line.at) < _ANSWERED_WITHIN else ""
