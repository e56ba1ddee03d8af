import asyncio
import sqlite3

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from greenroom import StorageError
from greenroom.storage.opening import open_database
from greenroom.storage.schema import all_tables, metadata


async def test_the_migrations_build_the_tables_that_the_code_declares(storage_url, tmp_path):
    database = await open_database(storage_url, tmp_path)
    all_tables()
    with database.engine.connect() as connection:
        only_on_postgresql = ("turns_underway",)
        options = {"include_name": lambda name, *_: name not in only_on_postgresql}
        differences = compare_metadata(MigrationContext.configure(connection, opts=options), metadata)
    await database.close()
    assert differences == []


async def test_another_programs_table_is_named_and_nothing_is_added(storage_url, tmp_path):
    url = storage_url or f"sqlite:///{tmp_path / 'theirs.db'}"
    theirs = sa.create_engine(url.replace("postgresql:", "postgresql+psycopg:"), poolclass=sa.NullPool)
    with theirs.begin() as connection:
        connection.exec_driver_sql("CREATE TABLE messages (body text)")
    with pytest.raises(StorageError, match=r"messages.? already exists"):
        await open_database(url, tmp_path)
    assert sa.inspect(theirs).get_table_names() == ["messages"]


async def test_several_may_open_a_new_database_at_once_and_never_share_a_key(storage_url, tmp_path):
    databases = await asyncio.gather(*(open_database(storage_url, tmp_path) for _ in range(4)))
    keys = await asyncio.gather(*(each.write(lambda tx: [tx.new_key() for _ in range(20)]) for each in databases))
    await asyncio.gather(*(each.close() for each in databases))
    assert len({key for some in keys for key in some}) == 80


async def test_several_new_projects_open_at_once(tmp_path):
    databases = await asyncio.gather(*(open_database(None, tmp_path / name) for name in "abcd"))
    assert [await each.write(lambda transaction: transaction.new_key()) for each in databases] == [1] * 4
    await asyncio.gather(*(each.close() for each in databases))


async def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    file = tmp_path / "greenroom.db"
    file.write_text("My diary, saved under the wrong name. " * 20)
    with pytest.raises(StorageError, match=r"greenroom\.db.*not a database"):
        await open_database(None, tmp_path)
    assert file.read_text().startswith("My diary")


async def test_a_failed_transaction_stores_nothing(tmp_path):
    def half_done(transaction):
        transaction.execute(sa.text("INSERT INTO worlds (key, name) VALUES (1, 'half')"))
        raise RuntimeError

    database = await open_database(None, tmp_path)
    with pytest.raises(RuntimeError):
        await database.write(half_done)
    await database.close()
    assert sqlite3.connect(tmp_path / "greenroom.db").execute("SELECT * FROM worlds").fetchall() == []
