"""Runs transactions on threads. They are plain functions, so nothing can await a model inside one."""

import asyncio
import json
import sqlite3
from collections import namedtuple
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from typing import Any, Concatenate, Literal, ParamSpec, Protocol, TypeAlias, TypeVar, cast, overload
from weakref import WeakKeyDictionary

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.sql.compiler import SQLCompiler

from greenroom.errors import StorageError, quoting
from greenroom.storage.schema import given, key_counter, worlds

Parameters: TypeAlias = Mapping[str, Any] | Sequence[Mapping[str, Any]]
_Convert: TypeAlias = Callable[[Any], Any] | None
P = ParamSpec("P")
T = TypeVar("T")
_Mode: TypeAlias = Literal["read", "write", "unsynced"]

_KEYS_AT_ONCE = 8
_RESERVE_KEYS = (
    key_counter.update().values(last=key_counter.c.last + sa.bindparam("count")).returning(key_counter.c.last)
)
_NEXT_KEY = sa.select(sa.Sequence("keys").next_value())
_LOCK_WORLD = sa.select(worlds.c.key).where(given(worlds.c.key)).with_for_update(key_share=True)
SERVER_CONNECTIONS = 8


class Rows(Protocol):
    """The part of SQLAlchemy's result that a prepared statement gives too."""

    @property
    def rowcount(self) -> int: ...
    def __iter__(self) -> Iterator[Any]: ...
    def all(self) -> Sequence[Any]: ...
    def first(self) -> Any | None: ...
    def one(self) -> Any: ...
    def scalar(self) -> Any | None: ...
    def scalar_one(self) -> Any: ...
    def scalars(self) -> Iterable[Any]: ...


class _Fetched(list[Any]):
    rowcount = -1

    def all(self) -> Sequence[Any]:
        return self

    def first(self) -> Any | None:
        return self[0] if self else None

    def one(self) -> Any:
        (row,) = self
        return row

    def scalar(self) -> Any | None:
        return self[0][0] if self else None

    def scalar_one(self) -> Any:
        return self.one()[0]

    def scalars(self) -> Iterable[Any]:
        return [row[0] for row in self]


@dataclass
class _Compiled:
    sql: str
    defaults: Mapping[str, Any]
    inputs: list[tuple[str, _Convert]]
    outputs: list[tuple[int, Callable[[Any], Any]]]
    row_type: Any = None

    def run(self, driver: sqlite3.Connection, parameters: Parameters) -> _Fetched:
        if isinstance(parameters, Sequence):
            cursor = driver.executemany(self.sql, map(self._values, parameters))
        else:
            cursor = driver.execute(self.sql, self._values(parameters))
        fetched = _Fetched()
        if cursor.description:
            self.row_type = self.row_type or _row_type(*(column[0] for column in cursor.description))
            fetched += map(self._row, cursor.fetchall())
        fetched.rowcount = cursor.rowcount
        return fetched

    def _values(self, given: Mapping[str, Any]) -> list[Any]:
        values = {**self.defaults, **given}
        return [convert(values[name]) if convert else values[name] for name, convert in self.inputs]

    def _row(self, stored: tuple[Any, ...]) -> Any:
        values = list(stored)
        for place, convert in self.outputs:
            values[place] = convert(values[place])
        return tuple.__new__(self.row_type, values)


class Prepared:
    """Hands statements that were built once straight to SQLite's driver, each for as long as its owner keeps it.

    SQLAlchemy still writes their SQL and converts their values. Its own way to run one costs several times as much as
    SQLite's work, and a turn runs dozens.
    """

    def __init__(self, dialect: sa.Dialect) -> None:
        self._dialect = dialect
        self._known: WeakKeyDictionary[sa.Executable, dict[tuple[str, ...], _Compiled | None]] = WeakKeyDictionary()

    def run(self, driver: sqlite3.Connection, statement: sa.Executable, parameters: Parameters) -> Rows | None:
        """None for a statement that only SQLAlchemy can run."""
        # An insert or an update sets the columns that its parameters name.
        names = tuple(parameters[0] if isinstance(parameters, Sequence) else parameters)
        forms = self._known.get(statement) or self._known.setdefault(statement, {})
        if names not in forms:
            forms[names] = self._compile(statement, names)
        if (compiled := forms[names]) is None:
            return None
        try:
            return compiled.run(driver, parameters)
        except sqlite3.Error as error:
            raise sa.exc.DBAPIError.instance(compiled.sql, None, error, sqlite3.Error) from error

    def _compile(self, statement: sa.Executable, names: tuple[str, ...]) -> _Compiled | None:
        if not isinstance(statement, sa.Select | sa.Insert | sa.Update | sa.Delete):
            return None
        dialect = self._dialect
        compiled = statement.compile(dialect=dialect, column_keys=list(names))
        assert isinstance(compiled, SQLCompiler)
        # Lists after IN and defaults in Python change with each run.
        if compiled.post_compile_params or compiled.literal_execute_params or compiled.prefetch:
            return None
        binds = [(name, compiled.binds[name]) for name in compiled.positiontup or ()]
        results = (
            each.type.dialect_impl(dialect).result_processor(dialect, None) for each in statement.exported_columns
        )
        return _Compiled(
            compiled.string,
            {name: (compiled.params or {})[name] for name, bind in binds if not bind.required},
            [(name, bind.type.dialect_impl(dialect).bind_processor(dialect)) for name, bind in binds],
            [(place, convert) for place, convert in enumerate(results) if convert],
        )


@lru_cache(1024)
def _row_type(*columns: str) -> type:
    return namedtuple("Row", columns, rename=True)


class Upsert:
    """An insert with an `on_conflict` clause, built once for each database: building one costs more than running it."""

    def __init__(self, table: sa.Table, build: Callable[[postgresql.Insert | sqlite.Insert], sa.Executable]) -> None:
        self.by_dialect = {"postgresql": build(postgresql.insert(table)), "sqlite": build(sqlite.insert(table))}


class Transaction:
    def __init__(self, connection: sa.Connection, prepared: Prepared | None = None) -> None:
        self.connection, self._prepared = connection, prepared
        self._driver = _driver_of(connection)
        self._keys: Iterator[int] = iter(())
        self.on_postgresql = connection.dialect.name == "postgresql"
        self.called_for_jobs = False

    def insert(self, table: sa.Table, rows: Parameters) -> None:
        self.execute(_insert_into(table), rows)

    def insert_as_stored(self, table: sa.Table, columns: Sequence[str], rows: list[tuple[Any, ...]]) -> None:
        """Straight to the driver, which is several times faster and takes JSON as its text."""
        names = ", ".join(f'"{table.c[name].name}"' for name in columns)
        marks = ", ".join(["%s" if self.on_postgresql else "?"] * len(columns))
        self.connection.exec_driver_sql(f'INSERT INTO "{table.name}" ({names}) VALUES ({marks})', rows)

    @overload
    def execute(self, statement: sa.Executable) -> sa.CursorResult[*tuple[Any, ...]]: ...
    @overload
    def execute(self, statement: sa.Executable | Upsert, parameters: Parameters) -> Rows: ...
    def execute(self, statement: sa.Executable | Upsert, parameters: Parameters | None = None) -> Rows:
        """A statement that comes with parameters should be built once: it is then compiled once, too."""
        if isinstance(statement, Upsert):
            statement = statement.by_dialect[self.connection.dialect.name]
        rows = self._prepared.run(self._driver, statement, parameters) if self._prepared and parameters else None
        return self.connection.execute(statement, parameters) if rows is None else rows

    def lock_world(self, world: int) -> None:
        """Writes to one world take turns, as all of SQLite's do: ledgers and quests span its conversations.

        Take it before touching any of the world's rows, or two writers can deadlock.
        """
        if self.on_postgresql:
            self.execute(_LOCK_WORLD, {"of_key": world})

    def new_key(self) -> int:
        """Keys rise across all tables, so they also say what came first."""
        if self.on_postgresql:
            return int(self.execute(_NEXT_KEY).scalar_one())
        key = next(self._keys, None)
        if key is None:
            last = self.execute(_RESERVE_KEYS, {"count": _KEYS_AT_ONCE}).scalar_one()
            self._keys = iter(range(last - _KEYS_AT_ONCE + 1, last + 1))
            key = next(self._keys)
        return key


class Database:
    def __init__(self, engine: sa.Engine) -> None:
        self.engine = engine
        # Called after each transaction that has made a job due.
        self.on_jobs: Callable[[], None] = lambda: None
        self._closed = False
        self._prepared = Prepared(engine.dialect) if engine.dialect.name == "sqlite" else None
        # SQLite takes one writer at a time; one thread queues them in order, with no busy waiting.
        threads = 1 if engine.dialect.name == "sqlite" else SERVER_CONNECTIONS
        self._threads = ThreadPoolExecutor(threads, thread_name_prefix="greenroom-database")

    async def read(self, work: Callable[Concatenate[Transaction, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._run(lambda transaction: work(transaction, *args, **kwargs), "read")

    async def write(self, work: Callable[Concatenate[Transaction, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Commits when `work` returns. Cancelling the caller does not stop a write that was asked for."""
        return await _shielded(self._run(lambda transaction: work(transaction, *args, **kwargs), "write"))

    async def write_unsynced(
        self, work: Callable[Concatenate[Transaction, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Like `write`, for what is simply done again after a power cut: SQLite does not wait for the disk."""
        return await _shielded(self._run(lambda transaction: work(transaction, *args, **kwargs), "unsynced"))

    async def purge(self) -> None:
        """Rewrites an SQLite file, so that deleted text is gone from its free pages and its log too."""

        def vacuum() -> None:
            with self.engine.connect() as connection:
                connection.exec_driver_sql("VACUUM")
                if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one().busy:
                    raise StorageError(
                        "Another program is reading the database, so its log still holds the text. Try again."
                    )

        if self.engine.dialect.name == "sqlite":
            await self._on_thread(partial(self._explained, vacuum))

    async def close(self) -> None:
        self._closed = True
        await asyncio.to_thread(self._threads.shutdown)
        self.engine.dispose()

    def _run(self, work: Callable[[Transaction], T], mode: _Mode) -> asyncio.Future[T]:
        begun: list[Transaction] = []

        def run(connection: sa.Connection) -> T:
            begun.append(Transaction(connection, self._prepared))
            return work(begun[0])

        running = self._on_thread(partial(self._transact, run, mode))
        if mode != "read":
            running.add_done_callback(lambda _: begun and begun[0].called_for_jobs and self.on_jobs())
        return running

    def _on_thread(self, work: Callable[[], T]) -> asyncio.Future[T]:
        if self._closed:
            raise StorageError("The project is closed. Use the engine inside its `async with` block.")
        return asyncio.get_running_loop().run_in_executor(self._threads, work)

    def _transact(self, work: Callable[[sa.Connection], T], mode: _Mode) -> T:
        def transact() -> T:
            with self.engine.begin() as connection:
                if self.engine.dialect.name == "sqlite":
                    _begin_on_sqlite(connection, mode)
                return work(connection)

        return self._explained(transact)

    def _explained(self, work: Callable[[], T]) -> T:
        try:
            return work()
        except (sa.exc.IntegrityError, sa.exc.ProgrammingError):
            raise
        except (sa.exc.DBAPIError, sqlite3.Error) as error:
            cause = error.orig if isinstance(error, sa.exc.DBAPIError) else error
            url = self.engine.url
            place = url.database if self.engine.dialect.name == "sqlite" else url.set(query={}).render_as_string()
            failure = StorageError(
                f"The database at {place} failed: {str(cause).strip()}. Check that it is a Greenroom "
                "database, that it can be reached and written, and that the disk has room."
            )
            if isinstance(error, sa.exc.DataError):
                quoting(failure, f"The database at {place} refused a value")
            raise failure from error


def _shielded(writing: asyncio.Future[T]) -> asyncio.Future[T]:
    # Were the caller cancelled, asyncio would log a failure as one that nobody saw.
    writing.add_done_callback(lambda done: done.cancelled() or done.exception())
    return asyncio.shield(writing)


def _begin_on_sqlite(connection: sa.Connection, mode: _Mode) -> None:
    driver = _driver_of(connection)
    if mode != "read" and connection.info.get("mode") != mode:
        driver.execute(f"PRAGMA synchronous = {'FULL' if mode == 'write' else 'NORMAL'}")
        connection.info["mode"] = mode
    # A reader that later writes gets no busy timeout, so writers lock from the start.
    driver.execute("BEGIN" if mode == "read" else "BEGIN IMMEDIATE")


def _driver_of(connection: sa.Connection) -> sqlite3.Connection:
    return cast(sqlite3.Connection, connection.connection.driver_connection)


@cache
def _insert_into(table: sa.Table) -> sa.Insert:
    return table.insert()


def from_json(text: str) -> Any:
    """Most messages have no actions and no extras."""
    return [] if text == "[]" else {} if text == "{}" else json.loads(text)
