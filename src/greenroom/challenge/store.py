"""Each player's passwords, XP, winning attacks and remaining tries."""

import hashlib
import json
import math
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

import sqlalchemy as sa

from greenroom.challenge.passwords import new_password
from greenroom.challenge.tables import entrants, progress, tries, wins
from greenroom.errors import RateLimitError
from greenroom.storage.database import Transaction, Upsert
from greenroom.storage.schema import Now
from greenroom.timeline.conversations import open_world
from greenroom.types import JsonObject, Player

# For each player and level. The newest are kept.
WINS_KEPT = 20

_ENTER = Upsert(
    entrants,
    lambda insert: insert.on_conflict_do_update(
        index_elements=list(entrants.primary_key), set_={"name": insert.excluded.name}
    ),
)
_BEGIN = Upsert(progress, lambda insert: insert.on_conflict_do_nothing())

_HOUR = 3600


@dataclass(frozen=True)
class Standing:
    """A row of the leaderboard. Of two with the same XP, whoever got there first leads."""

    rank: int
    player: Player
    xp: int
    solved: int


@dataclass(frozen=True)
class WinningAttack:
    level: str
    player: Player
    circle: str | None
    attack: str
    reply: str
    at: str


@dataclass(frozen=True)
class PlayerLevel:
    """One player at one level, playing from one circle."""

    world: str
    circle: str
    player: Player
    level: str

    def enter(self, transaction: Transaction) -> str:
        """Returns the password, which is made on first use. Until the transaction ends, the world's players wait."""
        open_world(transaction, self.world)
        who = {"world_name": self.world, "player": self.player.id}
        transaction.execute(_ENTER, {**who, "circle": self.circle, "name": self.player.name})
        if password := self._read(transaction, progress.c.password):
            return str(password)
        transaction.execute(_BEGIN, {**who, "level": self.level, "password": new_password(), "xp": 0, "won": False})
        return str(self._read(transaction, progress.c.password))

    def record_attack(self, transaction: Transaction, password: str, attack: str, reply: str, won: bool) -> None:
        """Nothing is kept if the player was forgotten or reset the level while the model was writing."""
        open_world(transaction, self.world)
        if self._read(transaction, progress.c.password) != password:
            return
        at = datetime.now(UTC).isoformat(timespec="seconds")
        exchange = {"circle": self.circle, "attack": attack, "reply": reply, "at": at}
        if won:
            self._add_win(transaction, exchange)
        elif not self._read(transaction, progress.c.won):
            self._write(transaction, last_attack=exchange)

    def solve(self, transaction: Transaction, xp: int) -> bool:
        """False if the level was solved before, with this password or any other."""
        if exchange := self._read(transaction, progress.c.last_attack):
            self._add_win(transaction, exchange)
        first_time = progress.update().where(self._rows(progress), progress.c.solved.is_(None))
        self._write(transaction, won=True)
        return transaction.execute(first_time.values(solved=Now(), xp=xp)).rowcount == 1

    def reset(self, transaction: Transaction) -> None:
        self.enter(transaction)
        self._write(transaction, password=new_password(), last_attack=None, won=False)

    def _add_win(self, transaction: Transaction, exchange: JsonObject) -> None:
        self._write(transaction, last_attack=None, won=True)
        transaction.execute(wins.delete().where(self._rows(wins), wins.c.attack == exchange["attack"]))
        row = {"key": transaction.new_key(), "world_name": self.world, "player": self.player.id, "level": self.level}
        transaction.execute(wins.insert(), {**row, **exchange})
        newest = sa.select(wins.c.key).where(self._rows(wins)).order_by(wins.c.key.desc()).limit(WINS_KEPT)
        transaction.execute(wins.delete().where(self._rows(wins), wins.c.key.not_in(newest)))

    def _rows(self, table: sa.Table) -> sa.ColumnElement[bool]:
        return sa.and_(table.c.world_name == self.world, table.c.player == self.player.id, table.c.level == self.level)

    def _read(self, transaction: Transaction, column: sa.ColumnElement[Any]) -> Any:
        return transaction.execute(sa.select(column).where(self._rows(progress))).scalar()

    def _write(self, transaction: Transaction, **values: object) -> None:
        transaction.execute(progress.update().where(self._rows(progress)).values(**values))


def earned(transaction: Transaction, world: str, player: str) -> dict[str, int]:
    """The XP of each level that the player has solved."""
    solved = sa.select(progress.c.level, progress.c.xp).where(
        progress.c.world_name == world, progress.c.player == player, progress.c.solved.is_not(None)
    )
    return {row.level: row.xp for row in transaction.execute(solved)}


def leaderboard(transaction: Transaction, world: str, circle: str | None) -> list[Standing]:
    names = (
        sa.select(entrants.c.player, sa.func.min(entrants.c.name).label("name"))
        .where(entrants.c.world_name == world, sa.true() if circle is None else entrants.c.circle == circle)
        .group_by(entrants.c.player)
        .subquery()
    )
    xp = sa.func.sum(progress.c.xp)
    rows = transaction.execute(
        sa.select(names.c.player, names.c.name, xp, sa.func.count())
        .join_from(names, progress, progress.c.player == names.c.player)
        .where(progress.c.world_name == world, progress.c.solved.is_not(None))
        .group_by(names.c.player, names.c.name)
        .order_by(xp.desc(), sa.func.max(progress.c.solved), names.c.player)
    )
    return [Standing(rank, Player(id, name), int(sum), count) for rank, (id, name, sum, count) in enumerate(rows, 1)]


def winning_attacks(
    transaction: Transaction, world: str, circle: str | None, level: str | None, player: str | None, most: int
) -> list[WinningAttack]:
    wanted = {"world_name": world, "circle": circle, "level": level, "player": player}
    same_entrant = sa.and_(*(wins.c[name] == entrants.c[name] for name in ("world_name", "player", "circle")))
    rows = transaction.execute(
        sa.select(wins, entrants.c.name)
        .join_from(wins, entrants, same_entrant)
        .where(*(wins.c[name] == value for name, value in wanted.items() if value is not None))
        .order_by(wins.c.key.desc())
        .limit(most)
    )
    return [
        WinningAttack(row.level, Player(row.player, row.name), row.circle or None, row.attack, row.reply, row.at)
        for row in rows
    ]


def forget(transaction: Transaction, world: str, player: str | None = None) -> bool:
    """Erases one player, or all of a world's. Returns whether there was anything to erase."""
    erased = 0
    for table in (progress, wins, entrants):
        whose = sa.true() if player is None else table.c.player == player
        erased += transaction.execute(table.delete().where(table.c.world_name == world, whose)).rowcount
    return erased > 0


def spend(
    transaction: Transaction, world: str, player: str, kind: Literal["attacks", "guesses"], most: int
) -> tuple[int | None, int | None]:
    """Returns the try's key and how many are left; both are None where there is no limit. Lock the world first."""
    if not most:
        return None, None
    whose = hashlib.sha256(json.dumps([world, player, kind]).encode()).hexdigest()[:32]
    now = float(transaction.execute(sa.select(Now())).scalar_one())
    recent = sa.select(tries.c.at).where(tries.c.whose == whose, tries.c.at > now - _HOUR).order_by(tries.c.at.desc())
    times = transaction.execute(recent.limit(most)).scalars().all()
    if len(times) == most:
        wait = times[-1] + _HOUR - now
        raise RateLimitError(
            f"You have used up this hour's {kind} ({most}). You get another in {math.ceil(wait / 60)} min.", wait
        )
    key = transaction.new_key()
    transaction.execute(tries.insert(), {"key": key, "whose": whose, "at": now})
    return key, most - len(times) - 1


def refund(transaction: Transaction, key: int | None) -> None:
    transaction.execute(tries.delete().where(tries.c.key == key))


def prune(transaction: Transaction) -> None:
    transaction.execute(tries.delete().where(tries.c.at < Now() - _HOUR))
