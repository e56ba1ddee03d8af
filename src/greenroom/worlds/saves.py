"""Saves a world by copying its rows, and loads one by pointing the world's name at a fresh copy."""

from datetime import UTC, datetime

import sqlalchemy as sa

from greenroom.errors import NotFoundError
from greenroom.project.wording import did_you_mean
from greenroom.storage.database import Transaction
from greenroom.storage.jobs import jobs
from greenroom.storage.schema import Now, metadata, worlds
from greenroom.timeline.conversations import open_world
from greenroom.timeline.tables import conversations, traces
from greenroom.types import Save
from greenroom.worlds.tables import saves


def save(transaction: Transaction, world: str, name: str) -> Save:
    """Replaces a save of the same name."""
    copy = _copy(transaction, open_world(transaction, world))
    if older := copies(transaction, world).get(name):
        _drop(transaction, older)
    made = Save(name, datetime.now(UTC).isoformat(timespec="seconds"))
    transaction.execute(saves.insert(), {"world_name": world, "name": name, "copy": copy, "at": made.at})
    return made


def load(transaction: Transaction, world: str, name: str) -> None:
    """A reply or a job that is still under way belongs to the old key, and so lands nowhere."""
    played = open_world(transaction, world)
    fresh = _copy(transaction, _require(transaction, world, name))
    _drop(transaction, played)
    transaction.execute(worlds.update().where(worlds.c.key == fresh).values(name=world))


def delete(transaction: Transaction, world: str, name: str) -> None:
    open_world(transaction, world)
    _drop(transaction, _require(transaction, world, name))


def listed(transaction: Transaction, world: str) -> list[Save]:
    found = sa.select(saves.c.name, saves.c.at).where(saves.c.world_name == world).order_by(saves.c.copy)
    return [Save(*row) for row in transaction.execute(found)]


def copies(transaction: Transaction, world: str) -> dict[str, int]:
    """The key of each of a world's saves, by name."""
    found = transaction.execute(sa.select(saves.c.name, saves.c.copy).where(saves.c.world_name == world))
    return {row.name: row.copy for row in found}


def _require(transaction: Transaction, world: str, name: str) -> int:
    known = copies(transaction, world)
    if name not in known:
        raise NotFoundError(f"The world '{world}' has no save '{name}'.{did_you_mean(name, known)}")
    return known[name]


def _tables() -> list[sa.Table]:
    """Whatever has a world's key, parents first. So a new feature's tables are saved with no change here."""
    return [table for table in metadata.sorted_tables if "world" in table.c]


def _copy(transaction: Transaction, source: int) -> int:
    key = transaction.new_key()
    transaction.execute(worlds.insert(), {"key": key})
    for table in _tables():
        if table is not traces:
            columns = [sa.literal(key, sa.BigInteger) if column.name == "world" else column for column in table.c]
            transaction.execute(
                table.insert().from_select([*table.c], sa.select(*columns).where(table.c.world == source))
            )
    # Whoever holds a lease or a job holds it in the source.
    transaction.execute(conversations.update().where(conversations.c.world == key).values(lease_holder=None))
    transaction.execute(jobs.update().where(jobs.c.world == key).values(due=Now()))
    return key


def _drop(transaction: Transaction, world: int) -> None:
    # Children first: a cascade would look for each row's children one by one.
    for table in reversed(_tables()):
        transaction.execute(table.delete().where(table.c.world == world))
    transaction.execute(worlds.delete().where(worlds.c.key == world))
