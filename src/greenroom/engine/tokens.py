"""`engine.tokens`."""

from collections.abc import Sequence
from datetime import UTC, datetime

from greenroom import limits
from greenroom.access import tokens
from greenroom.access.grants import ADMIN_NAME, Grant
from greenroom.arguments import identifier, several
from greenroom.errors import InputError
from greenroom.storage.database import Database


class Tokens:
    """Client tokens for the server. A running server sees each change at once."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def create(self, name: str, *, worlds: Sequence[str], traces: bool = False, rate: int | None = None) -> str:
        """Returns the secret, which cannot be read again. In `worlds`, `*` is any text. `rate` is requests a minute."""
        patterns = tuple(identifier("worlds", each) for each in several("worlds", worlds))
        if not patterns:
            raise InputError("worlds should name at least one world or pattern, such as slot-*.")
        if identifier("name", name) == ADMIN_NAME:
            raise InputError(f"name: '{ADMIN_NAME}' stands for the admin's token. Choose another.")
        if rate is not None and not 0 <= rate <= limits.REQUESTS_A_MINUTE:
            raise InputError(
                f"rate should be from 1 to {limits.REQUESTS_A_MINUTE:,} requests a minute, or 0 for no limit."
            )
        grant = Grant(name, patterns, traces, rate, datetime.now(UTC).isoformat(timespec="seconds"))
        return await self._database.write(tokens.create, grant)

    async def find(self, secret: str) -> Grant | None:
        return await self._database.read(tokens.find, secret)

    async def all(self) -> list[Grant]:
        """Oldest first."""
        return await self._database.read(tokens.listed)

    async def revoke(self, name: str) -> None:
        await self._database.write(tokens.revoke, identifier("name", name))
