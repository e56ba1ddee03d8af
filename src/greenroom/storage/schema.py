"""What every table shares. Each feature declares its own tables on this metadata."""

from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    ColumnElement,
    Float,
    ForeignKey,
    ForeignKeyConstraint,
    MetaData,
    String,
    Table,
    and_,
    bindparam,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.expression import FunctionElement

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
    }
)

BEYOND_ANY_KEY = 2**63 - 1

# One row: the last key handed out. PostgreSQL uses a sequence in its place.
key_counter = Table("key_counter", metadata, Column("last", BigInteger, nullable=False))

# Rows belong to a world's key, not its name, so that the name can be pointed at a copy.
worlds = Table(
    "worlds",
    metadata,
    Column("key", BigInteger, primary_key=True, autoincrement=False),
    Column("name", String, unique=True),
    # Counts forgotten players. A turn that overlaps a forgetting sees it change, and keeps no trace.
    Column("forgettings", BigInteger, nullable=False, server_default="0"),
    # Moves with every write that may have changed a stored message, or which of them are live.
    Column("version", BigInteger, nullable=False, server_default="0"),
)


@cache
def all_tables() -> list[Table]:
    """Parents first. Each package declares its own in a `tables.py`, and saves and backups copy them all."""
    package = Path(__file__).parent.parent
    for file in package.rglob("tables.py"):
        import_module(".".join(file.relative_to(package.parent).with_suffix("").parts))
    return metadata.sorted_tables


def world_key() -> Column[int]:
    """The first half of a primary key. With it, a world is copied by changing this column alone."""
    return Column("world", BigInteger, ForeignKey("worlds.key", ondelete="CASCADE"), primary_key=True)


def own_key() -> Column[int]:
    return Column("key", BigInteger, primary_key=True, autoincrement=False)


def belongs_to(column: str, table: str) -> ForeignKeyConstraint:
    return ForeignKeyConstraint(["world", column], [f"{table}.world", f"{table}.key"], ondelete="CASCADE")


def given(*columns: ColumnElement[Any]) -> ColumnElement[bool]:
    """Each column equals the parameter `of_NAME`.

    Building a statement costs several times as much as running it, so those that every turn runs are built once.
    """
    return and_(*(column == bindparam(f"of_{column.name}") for column in columns))


class Now(FunctionElement[float]):
    """Seconds since 1970 by the database's clock, which every process that shares it agrees on."""

    type = Float()
    inherit_cache = True


@compiles(Now, "sqlite")
def _sqlite_now(element: Now, compiler: Any, **options: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(Now, "postgresql")
def _postgresql_now(element: Now, compiler: Any, **options: Any) -> str:
    return "CAST(EXTRACT(EPOCH FROM clock_timestamp()) AS double precision)"


class Among(FunctionElement[bool]):
    """Whether a key is in a JSON list. Unlike `IN`, it is the same statement for a list of any length."""

    inherit_cache = True


@compiles(Among, "sqlite")
def _sqlite_among(element: Among, compiler: Any, **options: Any) -> str:
    key, listed = (compiler.process(each, **options) for each in element.clauses)
    return f"{key} IN (SELECT value FROM json_each({listed}))"


@compiles(Among, "postgresql")
def _postgresql_among(element: Among, compiler: Any, **options: Any) -> str:
    key, listed = (compiler.process(each, **options) for each in element.clauses)
    return f"({key} = ANY(ARRAY(SELECT CAST(json_array_elements_text(CAST({listed} AS json)) AS bigint))))"
