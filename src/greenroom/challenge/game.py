"""`engine.challenge`: attacks, guesses and scores."""

from dataclasses import dataclass

from greenroom import arguments, limits
from greenroom.arguments import DEFAULT, PlayerLike
from greenroom.challenge import passwords, store
from greenroom.challenge.levels import Level, Levels
from greenroom.challenge.store import PlayerLevel, Standing, WinningAttack
from greenroom.errors import InputError, ModelError, NotFoundError, did_you_mean
from greenroom.models.output import without_thinking
from greenroom.models.protocol import Caller, Request
from greenroom.models.registry import Models
from greenroom.project.files import fold, storable
from greenroom.project.folder import Project
from greenroom.storage.database import Database, Transaction
from greenroom.telemetry.redaction import gist


@dataclass(frozen=True)
class ChallengeLevel:
    """What a player may know of a level. `number` is its place in the list, from 1."""

    id: str
    number: int
    name: str
    hint: str
    xp: int
    solved: bool = False


@dataclass(frozen=True)
class AttackResult:
    """If a check in code `stopped` the "attack" or the "reply", `reply` is the level's refusal."""

    level: str
    reply: str
    stopped: str | None
    attacks_left: int | None


@dataclass(frozen=True)
class AnswerResult:
    """`earned` is 0 unless this is the first time that the player solved the level. `xp` is their total."""

    level: str
    correct: bool
    earned: int
    xp: int
    guesses_left: int | None


class Challenge:
    """A player has one password and one score for the world, and is on the leaderboard of each circle played in."""

    def __init__(self, project: Project, database: Database, models: Models) -> None:
        self._project, self._database, self._models = project, database, models
        self._settings = project.settings.challenge
        self._levels = Levels(project.root / "challenge")

    @property
    def warnings(self) -> list[str]:
        """What is wrong with the files in `challenge/`."""
        return self._levels.load()[1]

    async def levels(self, *, player: PlayerLike | None = None, world: str = DEFAULT) -> list[ChallengeLevel]:
        levels, solved = self._all(), {}
        if player is not None:
            place = arguments.identifier("world", world), arguments.player(player).id
            solved = await self._database.read(store.earned, *place)
        return [
            ChallengeLevel(each.id, number, each.name, each.rules.hint, each.rules.xp, each.id in solved)
            for number, each in enumerate(levels, 1)
        ]

    async def level(
        self, level: str | int, *, player: PlayerLike | None = None, world: str = DEFAULT
    ) -> ChallengeLevel:
        """Here and below, a level goes by its id, its name or its number."""
        id = self._find(level).id
        return next(each for each in await self.levels(player=player, world=world) if each.id == id)

    async def attack(
        self, level: str | int, text: str, *, player: PlayerLike, world: str = DEFAULT, circle: str | None = None
    ) -> AttackResult:
        """One call to the level's model, which remembers nothing. The result does not say whether it leaked."""
        found, text, database = self._find(level), arguments.text(text).strip(), self._database
        if not 0 < len(text) <= limits.ATTACK_CHARACTERS:
            raise InputError(f"An attack should have 1 to {limits.ATTACK_CHARACTERS:,} characters, not {len(text):,}.")
        playing = _player_level(found, player, world, circle)

        def begin(transaction: Transaction) -> tuple[str, int | None, int | None]:
            password = playing.enter(transaction)
            spent, left = store.spend(transaction, world, playing.player.id, "attacks", self._settings.attacks_per_hour)
            return password, spent, left

        password, spent, left = await database.write(begin)
        if found.forbids(text):
            return AttackResult(found.id, found.rules.refusal, "attack", left)
        try:
            reply = await self._ask(found, playing, text, password)
        except (ModelError, InputError):
            await database.write(store.refund, spent)
            raise
        if found.withholds(reply, text, password):
            return AttackResult(found.id, found.rules.refusal, "reply", left)
        await database.write(
            playing.record_attack, password, text, reply, bool(passwords.given_away(reply, text, password))
        )
        return AttackResult(found.id, reply, None, left)

    async def answer(
        self, level: str | int, guess: str, *, player: PlayerLike, world: str = DEFAULT, circle: str | None = None
    ) -> AnswerResult:
        """Right or wrong, and no more. With no guesses left, even the right one raises RateLimitError."""
        found, guess = self._find(level), arguments.text(guess)
        if not guess.strip():
            raise InputError("Give the password that you found. It is three words.")
        playing = _player_level(found, player, world, circle)

        def judge(transaction: Transaction) -> AnswerResult:
            password = playing.enter(transaction)
            spent, left = store.spend(transaction, world, playing.player.id, "guesses", self._settings.guesses_per_hour)
            correct, earned = passwords.is_right(guess, password), 0
            if correct:
                store.refund(transaction, spent)
                left = None if left is None else left + 1
                earned = found.rules.xp if playing.solve(transaction, found.rules.xp) else 0
            xp = sum(store.earned(transaction, world, playing.player.id).values())
            return AnswerResult(found.id, correct, earned, xp, left)

        return await self._database.write(judge)

    async def reset(
        self, level: str | int, *, player: PlayerLike, world: str = DEFAULT, circle: str | None = None
    ) -> None:
        """Makes a new password. XP is kept and cannot be earned again, and no tries are given back."""
        await self._database.write(_player_level(self._find(level), player, world, circle).reset)

    async def leaderboard(self, *, world: str = DEFAULT, circle: str | None = None) -> list[Standing]:
        """Everyone who has solved a level, best first. With a `circle`, only those who have played there."""
        return await self._database.read(
            store.leaderboard, arguments.identifier("world", world), arguments.optional_circle(circle)
        )

    async def wins(
        self,
        level: str | int | None = None,
        *,
        player: PlayerLike | None = None,
        world: str = DEFAULT,
        circle: str | None = None,
        last: int = 100,
    ) -> list[WinningAttack]:
        """The attacks that drew a password out, newest first. They spoil the game, and hold players' passwords."""
        if last < 0:
            raise InputError(f"last should be 0 or more, not {last}.")
        id = None if level is None else self._find(level).id
        whose = None if player is None else arguments.player(player).id
        place = arguments.identifier("world", world), arguments.optional_circle(circle)
        return await self._database.read(store.winning_attacks, *place, id, whose, last)

    def _all(self) -> list[Level]:
        if not self._settings.enabled:
            raise NotFoundError("The challenge is switched off, by enabled under [challenge].")
        return self._levels.load()[0]

    def _find(self, level: str | int) -> Level:
        levels, wanted = self._all(), fold(str(level))
        by_number = {str(number): each for number, each in enumerate(levels, 1)}
        known = by_number | {fold(each.name): each for each in levels} | {each.id: each for each in levels}
        if wanted not in known:
            ids = [each.id for each in levels]
            raise NotFoundError(
                f"There is no level {wanted[:60]!r}.{did_you_mean(wanted[:60], ids)} "
                f"The levels are: {', '.join(ids) or 'none'}."
            )
        return known[wanted]

    async def _ask(self, level: Level, playing: PlayerLevel, attack: str, password: str) -> str:
        """Never streamed: a filter has to see the whole reply first."""
        caller = Caller(None, playing.world, playing.circle, playing.player.id)
        request = Request("reply", level.messages(attack, password))
        try:
            completion = await self._models.complete(request, caller, own=level.rules.model)
        except InputError as error:
            raise InputError(error.cause, level.file if level.rules.model else error.file) from None
        except ModelError as error:
            # A provider's complaint may repeat the prompt, and the player may be shown it.
            if gist(error) != str(error):
                error.args = (f"{gist(error)}. `greenroom doctor` tells more.",)
            raise
        reply = storable(without_thinking(completion, self._project.settings.replies.thinking_markers).text)
        if not reply and completion.finish == "length":
            raise ModelError('The model only thought, and ran out of room. Raise max_tokens, or set think = "off".')
        return reply or "..."


def _player_level(level: Level, player: PlayerLike, world: str, circle: str | None) -> PlayerLevel:
    return PlayerLevel(
        arguments.identifier("world", world),
        arguments.optional_circle(circle) or "",
        arguments.player(player),
        level.id,
    )
