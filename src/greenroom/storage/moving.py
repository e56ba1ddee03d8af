"""Copies an SQLite database into an empty PostgreSQL one, in one transaction that also checks the copy."""

import sqlite3
from collections.abc import Collection
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa

from greenroom.errors import ConflictError, StorageError
from greenroom.storage import archive, backups
from greenroom.storage.database import Transaction
from greenroom.storage.opening import upgrade
from greenroom.storage.schema import Now, worlds
from greenroom.storage.staging import Staged, scratch_in
from greenroom.storage.tables import jobs


def move(transaction: Transaction, source: Path, folder: Path, seeded: Collection[sa.Table]) -> tuple[int, int]:
    """Returns the counts of worlds and rows. The `seeded` tables have rows even in a new database.

    The source is only read: if it is an earlier release's, a snapshot of it in `folder` is upgraded.
    """
    tables = backups.all_tables()
    backups.hold_writers_off(transaction, tables)
    if any(
        transaction.execute(sa.select(sa.exists(table.select()))).scalar() for table in tables if table not in seeded
    ):
        raise ConflictError(
            "The PostgreSQL database is in use already, so nothing was copied. Give an empty one. To replace what it "
            "holds, use `greenroom backup` and then `greenroom restore`."
        )
    try:
        with closing(sqlite3.connect(source, timeout=30)) as original, scratch_in(folder) as engine:
            version = _version(original)
            with closing(sqlite3.connect(str(engine.url.database))) as snapshot:
                original.backup(snapshot)
            rows = _copy(transaction, engine, tables)
            if _version(original) != version:
                raise ConflictError(
                    f"Something wrote to {source} meanwhile, so nothing was copied. Stop the project's servers, "
                    "workers and bots, and run this again."
                )
    except sqlite3.Error as error:
        raise StorageError(f"{source} cannot be copied: {error}. Check the file, and the disk's room.") from error
    transaction.execute(jobs.update().where(jobs.c.due.is_not(None)).values(due=Now()))
    return transaction.execute(sa.select(sa.func.count(worlds.c.name))).scalar_one(), rows


def _copy(transaction: Transaction, engine: sa.Engine, tables: Collection[sa.Table]) -> int:
    with engine.begin() as connection:
        upgrade(connection)
    with engine.connect() as connection:
        snapshot, rows = Transaction(connection), 0
        staged = Staged(archive.header_for(snapshot, "backup"), engine)
        archive.skip_past(transaction, staged.last_key())
        same = {key: key for key in snapshot.execute(sa.select(worlds.c.key)).scalars()}
        for table in tables:
            transaction.execute(table.delete())
            staged.fill(transaction, table, same)
            count, digest = _tally(snapshot, table)
            if _tally(transaction, table) != (count, digest):
                raise StorageError(f"The table {table.name} did not arrive as it was sent, so nothing was copied.")
            rows += count
    return rows


def _tally(transaction: Transaction, table: sa.Table) -> tuple[int, int]:
    """A count and a sum of hashes, since the two databases sort text differently."""
    count = digest = 0
    select = archive.select_as_stored(table).order_by(None).execution_options(yield_per=archive.ROWS_AT_ONCE)
    for row in transaction.execute(select):
        count, digest = count + 1, digest + hash(repr(tuple(row)))
    return count, digest


def _version(connection: sqlite3.Connection) -> int:
    """It changes whenever another connection commits."""
    return int(connection.execute("PRAGMA data_version").fetchone()[0])
