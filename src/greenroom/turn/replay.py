"""Gives back the turns that a message has had, so that sending it again makes no new one."""

from dataclasses import replace

from greenroom.parts import Parts
from greenroom.storage.database import Transaction
from greenroom.timeline import messages, turns
from greenroom.turn.store import as_reply
from greenroom.types import MessageRef, ScenarioResult, Turn


def turn_of(transaction: Transaction, parts: Parts, world: int, key: int, id: str) -> Turn | None:
    played = _played(transaction, parts, world, key, id)
    if not played:
        return None
    first, *others = (turn for _, turn in sorted(played.items()))
    return replace(first, others=others)


def _played(transaction: Transaction, parts: Parts, world: int, key: int, id: str) -> dict[int, Turn]:
    """By reply: each character's standing turn, or else its first, and the turns that took those up."""
    taken = [
        (turn, messages.by_key(transaction, world, turn.reply)) for turn in turns.of_message(transaction, world, key)
    ]
    chosen = {turn.outcome["character"]: (turn, reply) for turn, reply in reversed(taken)}
    chosen |= {turn.outcome["character"]: (turn, reply) for turn, reply in taken if reply and reply.live}
    played = {}
    for turn, reply in chosen.values():
        outcome = turn.outcome
        played[turn.reply] = Turn(
            MessageRef(id),
            as_reply(parts, reply) if reply else None,
            outcome["scenario"] and ScenarioResult(**outcome["scenario"]),
            outcome["sentiment"],
            outcome["warnings"],
            outcome.get("emotion"),
            outcome["character"],
        )
        if reply:
            played |= _played(transaction, parts, world, reply.key, reply.id)
    return played
