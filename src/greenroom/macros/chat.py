"""The macros that tell of the chat so far, and of who is there."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from greenroom.macros.clock import span
from greenroom.quoting import inline


class Said(Protocol):
    @property
    def key(self) -> int: ...
    @property
    def kind(self) -> str: ...
    @property
    def text(self) -> str: ...
    @property
    def at(self) -> str: ...


@dataclass(frozen=True)
class Chat:
    """`said` are the latest of `count` messages. `others` are the other characters. `greeting` 0 is the first.

    `on_quote` gets the key of each message that `last` gives.
    """

    said: Sequence[Said] = ()
    count: int = 0
    others: Sequence[str] = ()
    greeting: int = 0
    on_quote: Callable[[int], None] = lambda key: None

    def last(self, *kinds: str) -> str:
        """On one line, since it may be a player's words within the author's."""
        found = next((each for each in reversed(self.said) if each.kind in kinds), None)
        if found:
            self.on_quote(found.key)
        return inline(found.text) if found else ""

    def idle(self) -> str:
        """Between the player's last two messages."""
        times = [datetime.fromisoformat(each.at).timestamp() for each in self.said if each.kind == "player"]
        return span(times[-1] - times[-2]) if len(times) > 1 else "just now"


# Each takes the chat, the player's name and the character's.
WORDS: dict[str, Callable[[Chat, str, str], str]] = {
    **dict.fromkeys(("group", "groupnotmuted"), lambda chat, user, char: ", ".join([char, *chat.others])),
    "notchar": lambda chat, user, char: ", ".join([*chat.others, user]),
    "lastmessage": lambda chat, *_: chat.last("player", "character", "event"),
    **dict.fromkeys(("lastusermessage", "previoususerchat"), lambda chat, *_: chat.last("player")),
    **dict.fromkeys(("lastcharmessage", "previouscharchat"), lambda chat, *_: chat.last("character")),
    **dict.fromkeys(("lastmessageid", "lastmessageindex"), lambda chat, *_: str(max(chat.count - 1, 0))),
    "allchatrange": lambda chat, *_: f"0-{chat.count - 1}" if chat.count else "",
    "idleduration": lambda chat, *_: chat.idle(),
    "chatindex": lambda chat, *_: str(chat.count - 1),
    **dict.fromkeys(("isfirstmsg", "isfirstmessage"), lambda chat, *_: str(int(not chat.count))),
    **dict.fromkeys(("firstmsgindex", "firstmessageindex"), lambda chat, *_: str(chat.greeting - 1)),
}
