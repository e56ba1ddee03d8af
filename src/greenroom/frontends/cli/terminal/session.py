"""One player's conversation with one character in the terminal."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypedDict

from greenroom.frontends.cli.output import complain
from greenroom.frontends.cli.terminal.keyboard import Keyboard, Pipe, ctrl_c
from greenroom.frontends.cli.terminal.screens import JsonScreen, TextScreen
from greenroom.turn.notes import tone
from greenroom.types import Message, Player, Turn

if TYPE_CHECKING:
    from greenroom import Engine

_SHOWN_ON_RESUME = 6


class ChatPlace(TypedDict):
    world: str
    conversation: str


class CharacterAndPlayer(TypedDict):
    character: str
    player: Player


@dataclass
class ChatSession:
    engine: "Engine"
    screen: TextScreen | JsonScreen
    source: Keyboard | Pipe
    character: str
    player: str
    world: str
    number: int = 1
    interrupted: bool = False
    _reported: set[str] = field(default_factory=set)

    @property
    def place(self) -> ChatPlace:
        return {"world": self.world, "conversation": self._conversation(self.number)}

    @property
    def pair(self) -> CharacterAndPlayer:
        return {"character": self.character, "player": Player(self.player, self.player)}

    async def resume(self) -> None:
        """Goes on with the newest conversation of this character and player."""
        existing = set(await self.engine.conversations(world=self.world))
        while self._conversation(self.number + 1) in existing:
            self.number += 1
        await self.engine.greet(**self.pair, **self.place, private=True, fresh=True)
        recent = await self.engine.messages(**self.place, last=_SHOWN_ON_RESUME + 1)
        self.screen.say("/help lists the commands. Ctrl-C stops a reply, Ctrl-D leaves.")
        if len(recent) > _SHOWN_ON_RESUME:
            self.screen.say("…")
        for message in recent[-_SHOWN_ON_RESUME:]:
            self.screen.message(message)

    async def start_new(self) -> Message | None:
        self.number += 1
        return await self.engine.greet(**self.pair, **self.place, private=True, fresh=True)

    async def say(self, text: str) -> None:
        self.screen.heard(self.player, text)
        await self._show(
            lambda on_speech, stop: self.engine.send(text, **self.pair, **self.place, on_speech=on_speech, stop=stop)
        )

    async def regenerate(self) -> Turn:
        return await self._show(
            lambda on_speech, stop: self.engine.regenerate(**self.place, on_speech=on_speech, stop=stop)
        )

    async def last(self, kind: str | None = None) -> Message | None:
        for count in (4, None):
            recent = await self.engine.messages(**self.place, last=count)
            if found := [message for message in recent if kind in (None, message.kind)]:
                return found[-1]
        return None

    async def status(self) -> str:
        value = await self.engine.relationships.get(**self.pair, world=self.world)
        return f"sentiment {value:g} ({tone(value)})"

    async def finish(self) -> None:
        self._report_once((await self.engine.drain()).errors)

    async def _show(self, take: Callable[[Callable[[str], None] | None, asyncio.Event], Awaitable[Turn]]) -> Turn:
        with ctrl_c() as stop, self.screen.streaming() as on_speech:
            try:
                turn = await take(on_speech, stop)
            finally:
                self.interrupted = stop.is_set()
        self.screen.turn(turn)
        self._report_once((await self.engine.jobs()).errors)
        return turn

    def _report_once(self, errors: list[str]) -> None:
        for error in sorted(set(errors) - self._reported):
            complain("warning", f"Background work failed, and will be tried again. {error}")
            self._reported.add(error)

    def _conversation(self, number: int) -> str:
        return f"terminal/{self.character}/{self.player}/{number}"
