"""Decides whether a message is answered, overheard or left alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from greenroom.frontends.discord.surroundings import Surroundings
from greenroom.scenes.names import named


@dataclass(frozen=True)
class Signs:
    """What a message shows of whom it is for.

    `called` is a direct message or a reply to the bot, and `replied_to` the character whose post it replies to.
    `following` is a message in a thread where the bot is part of the talk: its author has addressed it there, or the
    thread was started from a post, of the character `thread_of`. `for_another` mentions or replies to somebody else.
    """

    text: str
    bot_name: str
    mentioned: bool = False
    called: bool = False
    replied_to: str | None = None
    following: bool = False
    thread_of: str | None = None
    for_another: bool = False


@dataclass(frozen=True)
class Decision:
    """With `reply` and no `character`, whoever spoke last goes on."""

    reply: bool
    character: str | None = None


def decide(signs: Signs, here: Surroundings, present: Mapping[str, Sequence[str]]) -> Decision | None:
    """None for a message that is not even stored. `present` holds each character's names, by id."""
    if here.mode == "off" or not present:
        return None
    in_text = named(signs.text, present)
    by_name = here.server.names and bool(in_text or named(signs.text, {"": [signs.bot_name]}))
    followed_up = signs.following and not signs.for_another
    if not (signs.mentioned or signs.called or by_name or followed_up or here.mode == "everything"):
        return Decision(reply=False) if here.mode == "overhear" else None
    # Many bots bear the name of their main character, and then a mention is of that one.
    meant = [signs.replied_to, *in_text, signs.thread_of, *(named(signs.bot_name, present) if signs.mentioned else ())]
    return Decision(reply=True, character=next((id for id in meant if id in present), None))
