"""Runs the migrations up to a revision: the newest, or an earlier release's, to hold that release's rows."""

import sqlite3
import threading
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import sqlalchemy as sa

_FOLDER = Path(__file__).parent
# Alembic keeps the running migration in globals, whichever database it is for.
_ONE_AT_A_TIME = threading.Lock()


def revisions() -> list[str]:
    """Oldest first."""
    return sorted(file.name.partition("_")[0] for file in (_FOLDER / "versions").glob("*.py"))


def is_known(revision: str) -> bool:
    return revision in revisions()


def upgrade_to(connection: sa.Connection, revision: str) -> None:
    # Only now, since it would slow every start.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_FOLDER).replace("%", "%%"))
    with _ONE_AT_A_TIME:
        command.upgrade(config, revision)


@dataclass(frozen=True)
class Blank:
    file: bytes
    schema: sa.MetaData

    @property
    def tables(self) -> list[sa.Table]:
        """Those whose rows a backup holds, parents first. Its header stands for the other two."""
        return [table for table in self.schema.sorted_tables if table.name not in ("alembic_version", "key_counter")]


@cache
def blank(revision: str) -> Blank:
    """Building one takes longer than filling it with most saves."""
    schema = sa.MetaData()
    with closing(sqlite3.connect(":memory:")) as memory:
        with sa.create_engine("sqlite://", creator=lambda: memory, poolclass=sa.StaticPool).begin() as connection:
            upgrade_to(connection, revision)
            schema.reflect(connection)
        return Blank(memory.serialize(), schema)
