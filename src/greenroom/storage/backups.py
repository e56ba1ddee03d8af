"""Backs up a whole database as one file, and replaces one with a backup. The kind of database does not matter."""

import os
import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import BinaryIO

import sqlalchemy as sa

from greenroom.errors import InputError, StorageError
from greenroom.storage import archive, schema
from greenroom.storage.database import Transaction
from greenroom.storage.migrations.revisions import blank
from greenroom.storage.schema import Now, key_counter, worlds
from greenroom.storage.staging import Staged
from greenroom.storage.tables import jobs

SUFFIX = ".grbackup"


@dataclass(frozen=True)
class Backup:
    """`at` is the moment that it holds."""

    file: Path
    at: str
    worlds: int


def dated(folder: Path, label: str, suffix: str = SUFFIX) -> Path:
    """A name that is free, and sorts by time."""
    stem = f"{label}-{datetime.now(UTC):%Y%m%d-%H%M%S}"
    names = (folder / f"{stem}{f'_{number}' if number else ''}{suffix}" for number in count())
    return next(name for name in names if not name.exists())


def is_folder(path: Path) -> bool:
    """One that is yet to be made is known by having no extension."""
    return path.is_dir() or not (path.suffix or path.exists())


@contextmanager
def written_whole(path: Path) -> Iterator[BinaryIO]:
    """The file gets its name only once it is all on disk. Its owner alone may read it: it holds private talks."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        handle, unfinished = tempfile.mkstemp(suffix=".unfinished", dir=path.parent)
        try:
            with os.fdopen(handle, "wb") as file:
                yield file
                file.flush()
                os.fsync(handle)
            Path(unfinished).replace(path)
        finally:
            Path(unfinished).unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot be written ({error.strerror}). Choose another place.", path) from error


def back_up(transaction: Transaction, path: Path) -> Backup:
    archive.hold_still(transaction)
    return _write(transaction, path, all_tables())


def before_upgrade(transaction: Transaction, revision: str, folder: Path) -> Backup:
    """Backs up an earlier release's tables, as that release would. Other writers wait until the transaction ends."""
    tables = blank(revision).tables
    hold_writers_off(transaction, tables)
    return _write(transaction, dated(folder, "before-upgrade"), tables)


def restore(transaction: Transaction, backup: Staged, keep_as: Path) -> Backup:
    """Writes what is there to `keep_as` first, with every other writer held off so that nothing falls between.

    Worlds get fresh keys, as in a load. So a running server's caches, replies and jobs reach none of them.
    """
    hold_writers_off(transaction, all_tables())
    kept = _write(transaction, keep_as, all_tables())
    for table in reversed(all_tables()):
        transaction.execute(table.delete())
    archive.skip_past(transaction, backup.last_key())
    with backup.engine.connect() as connection:
        old_keys = connection.execute(sa.select(worlds.c.key).order_by(worlds.c.key)).scalars().all()
    fresh = {old: transaction.new_key() for old in old_keys}
    for table in all_tables():
        backup.fill(transaction, table, fresh)
    transaction.execute(jobs.update().where(jobs.c.due.is_not(None)).values(due=Now()))
    return kept


def is_ruin(error: StorageError) -> bool:
    """Whether an SQLite file is past reading, rather than locked or out of reach."""
    code = getattr(getattr(error.__cause__, "orig", None), "sqlite_errorcode", 0)
    return code & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def set_aside(database: Path) -> Path:
    """Renames an SQLite file, with its log."""
    aside = dated(database.parent, f"{database.stem}-damaged", database.suffix)
    try:
        for ending in ("", "-wal", "-shm"):
            if (part := Path(f"{database}{ending}")).exists():
                part.rename(f"{aside}{ending}")
    except OSError as error:
        raise StorageError(
            f"{database} is damaged and cannot be moved ({error.strerror}). Stop what uses it."
        ) from None
    return aside


def all_tables() -> list[sa.Table]:
    return [table for table in schema.all_tables() if table is not key_counter]


def hold_writers_off(transaction: Transaction, tables: Sequence[sa.Table]) -> None:
    """On SQLite, every writing transaction does. Worlds come first, since writers lock their world first."""
    if transaction.on_postgresql:
        names = ", ".join(f'"{table.name}"' for table in (worlds, *tables))
        transaction.execute(sa.text(f"LOCK TABLE {names} IN EXCLUSIVE MODE"))


def _write(transaction: Transaction, path: Path, tables: Sequence[sa.Table]) -> Backup:
    header = archive.header_for(transaction, "backup")
    with written_whole(path) as file:
        archive.write(transaction, file, header, tables)
    return Backup(path, header.at, transaction.execute(sa.select(sa.func.count(worlds.c.name))).scalar_one())
