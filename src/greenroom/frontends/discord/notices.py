"""What the bot does only once in a while, however often it is restarted."""

import hashlib
from dataclasses import dataclass

import sqlalchemy as sa

from greenroom.frontends.discord.tables import guild_notices as notices
from greenroom.storage.database import Database, Transaction, Upsert
from greenroom.storage.schema import Now

# Discord resets the token of a bot that connects 1,000 times in a day. This allows 720, and a few in a row.
_SECONDS_A_CONNECTION = 120
_CONNECTIONS_IN_A_ROW = 20

_ADD = Upsert(notices, lambda insert: insert.on_conflict_do_nothing().returning(notices.c.subject))
_SET = Upsert(
    notices,
    lambda insert: insert.on_conflict_do_update(
        index_elements=list(notices.primary_key), set_={"until": insert.excluded.until}
    ),
)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Notices:
    database: Database
    world: str

    async def is_due(self, subject: str, quiet_seconds: float) -> bool:
        """True once, and then not again for that long."""

        def write(transaction: Transaction) -> bool:
            now = _now(transaction)
            transaction.execute(notices.delete().where(notices.c.world_name == self.world, notices.c.until <= now))
            row = {"world_name": self.world, "subject": digest(subject), "until": now + quiet_seconds}
            return transaction.execute(_ADD, row).first() is not None

        return await self.database.write(write)

    async def wait_before_connecting(self) -> float:
        """Counts a connection, and says how many seconds to put it off."""

        def write(transaction: Transaction) -> float:
            now, subject = _now(transaction), "connections"
            booked = sa.select(notices.c.until).where(notices.c.world_name == self.world, notices.c.subject == subject)
            allowance = _CONNECTIONS_IN_A_ROW * _SECONDS_A_CONNECTION
            # Starts that were stopped while they waited never connected, so they do not lengthen the wait.
            until = min(max(now, transaction.execute(booked).scalar() or 0), now + allowance) + _SECONDS_A_CONNECTION
            transaction.execute(_SET, {"world_name": self.world, "subject": subject, "until": until})
            return max(0.0, until - now - allowance)

        return await self.database.write(write)


def _now(transaction: Transaction) -> float:
    return float(transaction.execute(sa.select(Now())).scalar_one())
