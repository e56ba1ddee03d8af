"""Decides who answers a message, who remarks on an event, and who talks when nothing is happening."""

import random
from collections.abc import Mapping, Sequence
from random import Random

import sqlalchemy as sa

from greenroom.errors import InputError, did_you_mean
from greenroom.project.settings.scenes import WHISPER, EventSettings, IdleSettings, SceneSettings
from greenroom.scenes.names import named
from greenroom.scenes.tables import pauses
from greenroom.storage.database import Transaction, Upsert
from greenroom.storage.schema import Now
from greenroom.timeline import conversations, messages
from greenroom.timeline.conversations import Conversation
from greenroom.timeline.messages import StoredMessage
from greenroom.timeline.tables import messages as rows

Names = Mapping[str, Sequence[str]]

_LOOKED_BACK_FOR_A_SPEAKER = 20

_PAUSE = Upsert(
    pauses,
    lambda insert: insert.values(until=Now() + sa.bindparam("seconds", type_=sa.Float)).on_conflict_do_update(
        index_elements=["world", "character", "kind"], set_={"until": insert.excluded.until}
    ),
)


def known_channel(settings: SceneSettings, channel: str) -> str:
    known = [*settings.channels, WHISPER]
    if str(channel).lower() not in known:
        hint = did_you_mean(str(channel), known) or " Add others under [scenes.channels]."
        raise InputError(f"channel should be one of {', '.join(known)}, not {channel!r:.60}.{hint}")
    return channel.lower()


def dice(transaction: Transaction, conversation: Conversation, text: str) -> Random:
    """The same words in the same place get the same roll, so a rewind or a loaded save rolls nothing anew."""
    return Random(ascii((conversation.seed, conversations.head(transaction, conversation), text)))


def for_player(
    transaction: Transaction,
    conversation: Conversation,
    settings: SceneSettings,
    text: str,
    present: Names,
    channel: str | None,
) -> list[str]:
    """For a message that is addressed to nobody. With no channel there are no dice: someone answers."""
    if first := named(text, present)[:1]:
        return first
    if channel is not None:
        chances = dict.fromkeys(present, settings.channels[channel].player)
        return by_chance(dice(transaction, conversation, text), chances, settings.max_replies)
    said = messages.live(
        transaction, conversation, rows.c.kind == "character", messages.SPOKEN, last=_LOOKED_BACK_FOR_A_SPEAKER
    )
    return [next((each.speaker_id for each in reversed(said) if each.speaker_id in present), next(iter(present)))]


def for_character(
    transaction: Transaction,
    conversation: Conversation,
    settings: SceneSettings,
    line: StoredMessage,
    present: Names,
    channel: str | None,
) -> str | None:
    """Who takes up another character's line."""
    others = {id: names for id, names in present.items() if id != line.speaker_id}
    chosen = named(line.text, others)
    if not chosen and line.text and channel in settings.channels:
        chances = dict.fromkeys(others, settings.channels[channel].character)
        chosen = by_chance(dice(transaction, conversation, line.text), chances, 1)
    return chosen[0] if chosen and _chain_length(transaction, conversation) < settings.max_chain else None


def by_chance(dice: Random, chances: Mapping[str, float], most: int) -> list[str]:
    passed = [id for id, chance in chances.items() if dice.random() < chance]
    return dice.sample(passed, min(most, len(passed)))


def player_spoke_after(transaction: Transaction, conversation: Conversation, key: int) -> bool:
    """Whether a message that wants a reply has come since."""
    wants_reply = sa.and_(rows.c.kind == "player", rows.c.character.is_not(None), rows.c.key > key)
    return bool(messages.live(transaction, conversation, wants_reply, last=1))


def _chain_length(transaction: Transaction, conversation: Conversation) -> int:
    """How often characters have answered each other since a player last spoke."""
    last = messages.live(transaction, conversation, rows.c.kind == "player", last=1)
    answered = rows.alias("answered")
    links = (
        sa.select(sa.func.count())
        .select_from(rows.join(answered, sa.and_(answered.c.world == rows.c.world, answered.c.key == rows.c.answers)))
        .where(messages.within(conversation), rows.c.on_path == sa.true(), rows.c.key > (last[0].key if last else 0))
        .where(answered.c.kind == "character")
    )
    return int(transaction.execute(links).scalar_one())


def on_event(
    transaction: Transaction,
    world: int,
    settings: EventSettings,
    dice: Random,
    what: str,
    present: Sequence[str],
    doer: str | None,
) -> list[str]:
    """Only those who remark begin a cooldown, so an event that passes in silence mutes nothing."""
    if dice.random() >= settings.type_of(what).chance:
        return []
    waits = _waits(transaction, world, "event", present)
    chances = {id: settings.own_chance if id == doer else settings.chance for id in present if waits.get(id, 0) <= 0}
    chosen = by_chance(dice, chances, settings.max_remarks)
    _pause(transaction, world, "event", dict.fromkeys(chosen, settings.cooldown_seconds))
    return chosen


def when_idle(transaction: Transaction, world: int, settings: IdleSettings, present: Sequence[str]) -> str | None:
    """Each wait ends in one roll, so how often the game asks does not change how much is said."""
    waits = _waits(transaction, world, "idle", present)
    next_waits = {id: random.uniform(settings.min_seconds, settings.max_seconds) for id in present}
    due = [id for id in present if waits.get(id, next_waits[id]) <= 0]
    _pause(transaction, world, "idle", {id: next_waits[id] for id in present if id in due or id not in waits})
    return next(iter(by_chance(Random(), dict.fromkeys(due, settings.chance), 1)), None)


def _waits(transaction: Transaction, world: int, kind: str, characters: Sequence[str]) -> dict[str, float]:
    """The seconds that are left of each pause."""
    found = sa.select(pauses.c.character, pauses.c.until - Now()).where(
        pauses.c.world == world, pauses.c.kind == kind, pauses.c.character.in_(characters)
    )
    return {character: left for character, left in transaction.execute(found)}  # noqa: C416


def _pause(transaction: Transaction, world: int, kind: str, seconds: dict[str, float]) -> None:
    for id, each in seconds.items():
        transaction.execute(_PAUSE, {"world": world, "character": id, "kind": kind, "seconds": each})
