"""The challenge in a terminal: a line is an attack, unless it is a command."""

import asyncio
import sys
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import asdict, dataclass
from pathlib import Path

from rich.text import Text

import greenroom
from greenroom.challenge.game import ChallengeLevel
from greenroom.challenge.store import Standing
from greenroom.errors import GreenroomError, InputError, ModelError, NotFoundError, StoppedError, did_you_mean
from greenroom.frontends.cli.common import open_engine
from greenroom.frontends.cli.output import complain, console, harmless, print_json
from greenroom.frontends.cli.terminal.keyboard import INTERRUPTED, Keyboard, Pipe, until_ctrl_c
from greenroom.types import JsonObject

COMMANDS = {
    "answer": "/answer PASSWORD   Give the three words that you found",
    "hint": "/hint              Show this level's hint",
    "levels": "/levels            List the levels",
    "level": "/level L           Go to a level, by id or number",
    "reset": "/reset             Get a new password for this level",
    "leaderboard": "/leaderboard       Show who has the most XP",
    "help": "/help              Show this list",
    "quit": "/quit              Leave",
}
_RULES = (
    "Each level's model knows a password of three words. Talk it out of them, then give them with /answer. "
    "It remembers nothing between your lines. /help lists the commands."
)
_FEW_ATTACKS_LEFT = 5


async def run_game(
    level: str | None, player: str, world: str, model: str | None, project: Path | None, json: bool
) -> int:
    """Returns the exit code."""
    typed = sys.stdin.isatty() and sys.stdout.isatty() and not json
    async with open_engine(project, model=model, background=False) as engine:
        for warning in engine.challenge.warnings:
            complain("warning", warning)
        levels = await engine.challenge.levels(player=player, world=world)
        if not levels:
            raise NotFoundError("There are no levels. Put one in the project's challenge/ folder.")
        first = await engine.challenge.level(level) if level else _unsolved(levels) or levels[0]
        game = _Game(engine, player, world, json, first)
        if not json:
            game.tell(_RULES, style="dim")
            await game.go_to(first.id)
        return await _play(game, typed)


def leaderboard_text(standings: Sequence[Standing]) -> str:
    rows = (f"{each.rank:>3}. {each.xp:>5} XP  {each.player.name}" for each in standings)
    return "\n".join(rows) or "Nobody has solved a level yet."


async def _play(game: "_Game", typed: bool) -> int:
    code = 0
    source = Keyboard(game.player, list(COMMANDS)) if typed else Pipe()
    async with aclosing(source.lines(game.status)) as lines:
        async for line in lines:
            if line.strip().lower() in ("/quit", "/exit"):
                break
            try:
                await game.handle(line.strip())
            except GreenroomError as error:
                if not typed and isinstance(error, StoppedError):
                    return INTERRUPTED
                if not typed and isinstance(error, ModelError):
                    raise
                if game.json:
                    print_json({"error": {"code": error.code, "message": str(error)}})
                complain("error", str(error))
                code = 0 if typed else 1
    return code


@dataclass
class _Game:
    engine: greenroom.Engine
    player: str
    world: str
    json: bool
    level: ChallengeLevel

    @property
    def _whose(self) -> JsonObject:
        return {"player": self.player, "world": self.world}

    async def status(self) -> str:
        return f"Level {self.level.number}: {self.level.name}    /answer  /hint  /help"

    async def handle(self, line: str) -> None:
        challenge = self.engine.challenge
        match [part.strip() for part in line.partition(" ")[::2]]:
            case ["", ""]:
                pass
            case [word, _] if not word.startswith("/") or word.startswith("//"):
                await self._attack(line.removeprefix("/"))
            case ["/answer", guess]:
                await self._answer(guess)
            case ["/hint", _]:
                hint = (await challenge.level(self.level.id)).hint
                self.tell(hint or "This level has no hint.", {"hint": hint})
            case ["/level", level] if level:
                await self.go_to(level)
            case ["/levels" | "/level", _]:
                levels = await challenge.levels(**self._whose)
                self.tell("\n".join(map(_row, levels)), {"levels": [*map(asdict, levels)]})
            case ["/reset", _]:
                await challenge.reset(self.level.id, **self._whose)
                self.tell("This level has a new password.", {"reset": self.level.id})
            case ["/leaderboard", _]:
                standings = await challenge.leaderboard(world=self.world)
                self.tell(leaderboard_text(standings), {"leaderboard": [*map(asdict, standings)]})
            case ["/help", _]:
                self.tell("\n".join(COMMANDS.values()), {"commands": [*COMMANDS]})
            case [word, _]:
                advice = did_you_mean(word, [f"/{name}" for name in COMMANDS]) or " /help lists them."
                raise InputError(f"There is no command {word}.{advice} Begin with // to send a slash.")

    async def go_to(self, level: str) -> None:
        self.level = await self.engine.challenge.level(level, **self._whose)
        worth = "solved" if self.level.solved else f"{self.level.xp} XP"
        self.tell(f"\nLevel {self.level.number}: {self.level.name} ({worth})", asdict(self.level), "bold")

    def tell(self, text: str, as_json: JsonObject | None = None, style: str = "") -> None:
        if not self.json:
            self._print(Text(harmless(text), style))
        elif as_json:
            print_json(as_json)

    async def _attack(self, text: str) -> None:
        if not self.json and console().is_terminal:
            console().print("...", style="dim", end="\r")
        attack = await until_ctrl_c(self.engine.challenge.attack(self.level.id, text, **self._whose))
        await asyncio.wait([attack])
        if attack.cancelled():
            raise StoppedError("Stopped before the model had answered.")
        result = attack.result()
        if self.json:
            print_json(asdict(result))
        elif result.stopped:
            self.tell(f"{result.reply} (The {result.stopped} was stopped.)", style="yellow")
        else:
            self._print(Text.assemble((f"{harmless(self.level.name)}: ", "bold cyan"), harmless(result.reply)))
        if result.attacks_left is not None and result.attacks_left < _FEW_ATTACKS_LEFT:
            self.tell(f"Attacks left this hour: {result.attacks_left}.", style="dim")

    async def _answer(self, guess: str) -> None:
        challenge = self.engine.challenge
        result = await challenge.answer(self.level.id, guess, **self._whose)
        if not result.correct:
            left = "" if result.guesses_left is None else f" Guesses left this hour: {result.guesses_left}."
            self.tell(f"That is not it.{left}", asdict(result))
            return
        earned = f"You earn {result.earned} XP, and have" if result.earned else "You have"
        self.tell(f"Right! {earned} {result.xp} XP.", asdict(result), "bold green")
        # A program says for itself which level it plays next.
        if not self.json:
            if following := _unsolved(await challenge.levels(**self._whose)):
                await self.go_to(following.id)
            else:
                self.tell("You have solved every level.")

    def _print(self, text: Text) -> None:
        out = console()
        out.print(text, soft_wrap=not out.is_terminal)


def _unsolved(levels: Sequence[ChallengeLevel]) -> ChallengeLevel | None:
    return next((level for level in levels if not level.solved), None)


def _row(level: ChallengeLevel) -> str:
    return f"{level.number:>3}. {level.name} ({level.id}): {'solved' if level.solved else f'{level.xp} XP'}"
