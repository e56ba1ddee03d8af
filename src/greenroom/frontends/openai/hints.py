"""What a chat client says about its request, and what kind of request that makes it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from greenroom import limits
from greenroom.errors import InputError
from greenroom.models.protocol import PromptMessage
from greenroom.project.documents import storable
from greenroom.types import Json


class Occasion(Enum):
    REPLY = auto()
    # The last reply is to be made longer.
    CONTINUATION = auto()
    # No part of the story: a summary, a title, a line drafted for the player.
    ASIDE = auto()


@dataclass(frozen=True)
class Hints:
    """`chat` is the client's id for the chat. `length` is how many of the chat's messages the prompt holds, at most."""

    chat: str | None = None
    world: str | None = None
    type: str | None = None
    user: str | None = None
    char: str | None = None
    group: tuple[str, ...] = ()
    length: int | None = None

    @classmethod
    def read(cls, given: Mapping[str, Json] | None) -> "Hints":
        if not isinstance(given, Mapping | None):
            raise InputError('The chat\'s details should be a mapping such as {"chat": "an id"}.')
        block = {name: _expanded(value) for name, value in (given or {}).items()}
        last, first = (_index(block.get(name)) for name in ("last_id", "first_included"))
        char, members = _name(block.get("char")), block.get("group") or ""
        # Names are joined with commas, and may hold one.
        others = members.replace(char, "", 1) if char else members
        return cls(
            block.get("chat"),
            block.get("world"),
            block.get("type"),
            _name(block.get("user")),
            char,
            tuple(filter(None, map(_name, others.split(",")[: limits.PRESENT]))) if char and char in members else (),
            None if last is None else last + 1 - (first or 0),
        )


def is_chat(message: PromptMessage) -> bool:
    """A system message may be a card, lore, a note or narration, and nothing says which."""
    return message.role != "system" and bool(message.text.strip() or "content" in message.extra)


def occasion_of(prompt: Sequence[PromptMessage], hints: Hints, director: bool) -> Occasion:
    chat = [message for message in prompt if is_chat(message)]
    if not chat or hints.type in ("quiet", "impersonate"):
        return Occasion.ASIDE
    # SillyTavern sends a raw prompt with the type of the request before it.
    if len(chat) == 1 and chat[0].role == "user":
        lone = len(prompt) == 1 and (hints.length is not None or (director and not hints.chat))
        if lone or (hints.length or 0) > 1:
            return Occasion.ASIDE
    if hints.type == "continue":
        return Occasion.CONTINUATION if chat[-1].role == "assistant" else Occasion.ASIDE
    # Without a type, continuing, impersonating and summing up all look like this, and only one may be stored.
    if not hints.type and chat[-1].role == "assistant" and prompt[-1].role == "system":
        return Occasion.ASIDE
    return Occasion.REPLY


def _expanded(value: Json) -> str | None:
    """A macro that the client does not know arrives as it was written, and is the same for every chat."""
    text = storable(str(value)).strip() if isinstance(value, str | int) else ""
    return text if text and "{{" not in text else None


def _name(text: str | None) -> str | None:
    return " ".join((text or "").split())[: limits.ID_CHARACTERS] or None


def _index(text: str | None) -> int | None:
    return int(text) if text and text.isascii() and text.isdecimal() and len(text) < 10 else None
