"""Alembic migrations. A released one never changes: add another in `versions/`."""

import threading
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from greenroom.errors import StorageError

_ADVISORY_LOCK = 0x6772656E
# Alembic keeps the running migration in globals, whichever database it is for.
_ONE_AT_A_TIME = threading.Lock()


def upgrade(connection: sa.Connection) -> None:
    """Runs in the caller's transaction, so an interrupted upgrade changes nothing."""
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    if connection.dialect.name == "postgresql":
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
    scripts = ScriptDirectory.from_config(config)
    current = MigrationContext.configure(connection).get_current_revision()
    if current and current not in {script.revision for script in scripts.walk_revisions()}:
        raise StorageError("This database was written by a newer Greenroom. Upgrade Greenroom to open it.")
    if current != scripts.get_current_head():
        with _ONE_AT_A_TIME:
            command.upgrade(config, "head")
