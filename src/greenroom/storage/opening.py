"""Opens SQLite or PostgreSQL, with the settings that each needs, and brings its tables up to date."""

import json
import logging
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from greenroom.errors import InputError, StorageError
from greenroom.storage import backups, scrub
from greenroom.storage.database import SERVER_CONNECTIONS, Database, Transaction, from_json
from greenroom.storage.migrations import revisions

log = logging.getLogger(__name__)

_BUSY_SECONDS = 30
_CACHE_KILOBYTES = 8000
# By default, each side waits minutes or hours for a machine that is gone, and the server keeps its locks meanwhile.
_CLIENT_PATIENCE = {
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
}
_SERVER_PATIENCE = "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3"

_ADVISORY_LOCK = 0x6772656E
_VERSION = "SELECT version_num FROM alembic_version"


async def open_database(url: str | None, folder: Path, root: Path = Path()) -> Database:
    """The database at `url`, or SQLite in `folder`. A file that the URL names is looked for from `root`."""
    database = Database(_create_engine(url, folder, root))
    try:
        await database.write(lambda transaction: upgrade(transaction.connection, folder / "backups"))
    except BaseException:
        await database.close()
        raise
    return database


def _create_engine(url: str | None, folder: Path, root: Path) -> sa.Engine:
    to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    try:
        address = sa.make_url(url) if url else sa.URL.create("sqlite", database=str(folder.absolute() / "greenroom.db"))
        if address.get_backend_name() in ("postgres", "postgresql"):
            address = address.set(drivername="postgresql+psycopg", query={**_CLIENT_PATIENCE, **address.query})
            engine = sa.create_engine(
                address,
                json_serializer=to_json,
                hide_parameters=True,
                pool_size=SERVER_CONNECTIONS,
                pool_pre_ping=True,
            )
            sa.event.listen(engine, "connect", _configure_postgresql)
            return engine
        if address.get_backend_name() != "sqlite" or not address.database:
            raise ValueError(url)
        file = (root / address.database).absolute()
        file.parent.mkdir(parents=True, exist_ok=True)
    except (sa.exc.ArgumentError, ValueError):
        raise StorageError("[storage] url should look like sqlite:///FILE or postgresql://HOST/NAME.") from None
    except ImportError:
        raise StorageError('PostgreSQL needs its driver. Run: pip install "psycopg[binary]"') from None
    except OSError as error:
        raise StorageError(f"The folder {error.filename} cannot be made: {error.strerror}.") from None
    refuse_newer(file)
    options = {"timeout": _BUSY_SECONDS, "isolation_level": None, "cached_statements": 512}
    engine = sa.create_engine(
        address.set(database=str(file)),
        json_serializer=to_json,
        json_deserializer=from_json,
        hide_parameters=True,
        connect_args=options,
    )
    sa.event.listen(engine, "connect", _configure_sqlite)
    return engine


def _configure_postgresql(connection: Any, _record: object) -> None:
    connection.execute(_SERVER_PATIENCE)
    connection.commit()


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA secure_delete = ON")
    connection.execute(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
    give_up = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            # Switching to WAL ignores the busy timeout, which two processes opening a new file run into.
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > give_up:
                raise
            time.sleep(0.02)


def upgrade(connection: sa.Connection, backup_folder: Path | None = None) -> None:
    """Brings the tables up to date. An earlier release's database is backed up first, into `backup_folder`.

    Runs in the caller's transaction, so an interrupted upgrade changes nothing, and a second process waits for it.
    """
    if connection.dialect.name == "postgresql":
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
    is_new = not sa.inspect(connection).has_table("alembic_version")
    current = None if is_new else connection.exec_driver_sql(_VERSION).scalar()
    _require_known(current)
    if current is None:
        _make_tables(connection)
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql(f"PRAGMA user_version = {scrub.ALWAYS_ZEROED}")
    elif current != revisions.revisions()[-1]:
        if backup_folder:
            kept = _back_up(connection, current, backup_folder)
            log.warning("Upgrading the database for this release of Greenroom. It was backed up to %s", kept)
        _migrate(connection)


def refuse_newer(file: Path) -> None:
    """Looks at an SQLite file without changing a byte of it. Whatever else is wrong, opening it will tell."""
    # The last writer to close folds a leftover log into the file. A mere reader would leave a new log behind.
    mode = "ro" if Path(f"{file}-wal").exists() else "rw"
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"{file.as_uri()}?mode={mode}", uri=True)) as connection:
        for (revision,) in connection.execute(_VERSION).fetchall():
            _require_known(revision)


def _require_known(revision: str | None) -> None:
    if revision and not revisions.is_known(revision):
        raise StorageError(
            f"The database was written by a newer Greenroom: its schema is {revision}, and this release knows up to "
            f"{revisions.revisions()[-1]}. Nothing was changed. Upgrade Greenroom to open it."
        )


def _make_tables(connection: sa.Connection) -> None:
    try:
        revisions.upgrade_to(connection, "head")
    except sa.exc.ProgrammingError as error:
        raise StorageError(
            f"Greenroom's tables cannot be made: {_cause(error)}. Give it a database of its own, which its role owns."
        ) from error


def _migrate(connection: sa.Connection) -> None:
    try:
        revisions.upgrade_to(connection, "head")
    except Exception as error:
        raise StorageError(
            f"The database could not be upgraded: {_cause(error)}. It is as it was, and the earlier release opens it."
        ) from error


def _cause(error: Exception) -> str:
    """A driver's further lines quote the statement."""
    return str(getattr(error, "orig", error)).strip().partition("\n")[0].rstrip(".")


def _back_up(connection: sa.Connection, revision: str, folder: Path) -> Path:
    try:
        return backups.before_upgrade(Transaction(connection), revision, folder).file
    except InputError as error:
        raise StorageError(
            f"The database needs an upgrade, but its backup cannot be written to {folder}: "
            f"{getattr(error.__cause__, 'strerror', error)}. Nothing was changed. Make room there, or allow writing."
        ) from error
