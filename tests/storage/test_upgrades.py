"""A later release is played by this one with one more migration."""

import asyncio
import shutil
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
import sqlalchemy as sa

import greenroom
from greenroom import StorageError
from greenroom.engine.backups import back_up, restore
from greenroom.storage.migrations import revisions
from greenroom.storage.opening import open_database

from support.releases import later_migrations
from support.syncing import texts
from support.worlds import rater, rows, unpack

SHOUT = """
    op.add_column("revisions", sa.Column("loud", sa.Boolean))
    op.execute("UPDATE revisions SET text = text || '!'")
"""


@pytest.fixture
async def engine(open_engine):
    engine = await open_engine(rater(), background=False)
    await engine.send("Hello", player="Ann", reply=False)
    return engine


@pytest.fixture
def later_release(tmp_path, monkeypatch):
    @contextmanager
    def installed(migration):
        with monkeypatch.context() as patch:
            patch.setattr(revisions, "_FOLDER", later_migrations(tmp_path / "later", migration))
            yield

    return installed


async def start(project):
    database = await open_database(project.settings.storage.url, project.data)
    await database.close()


async def test_an_upgrade_is_made_once_after_a_backup_that_the_earlier_release_restores(
    engine, later_release, tmp_path, caplog
):
    project, backups = engine.project, engine.project.data / "backups"
    await start(project)
    assert not backups.exists()

    with later_release(SHOUT):
        await asyncio.gather(*(start(project) for _ in range(3)))
    (backup,) = backups.iterdir()
    assert await texts(engine) == ["Hello!"]
    assert backup.name.startswith("before-upgrade-")
    assert str(backup) in caplog.text

    upgraded = await rows(engine)
    for refused in (start(project), restore(project, backup)):
        with pytest.raises(StorageError, match=r"newer Greenroom: its schema is 9000.*Nothing was changed"):
            await refused
    assert (await rows(engine), list(backups.iterdir())) == (upgraded, [backup])

    # The way back: an empty database, and the backup.
    folder = shutil.copytree(project.root, tmp_path / "back", ignore=shutil.ignore_patterns(".greenroom"))
    async with greenroom.open(folder, models={"default": rater()}) as earlier:
        await restore(earlier.project, backup)
        assert await texts(earlier) == ["Hello"]


async def test_a_save_file_and_a_backup_go_through_the_later_migrations(engine, later_release):
    await engine.saves.save("then")
    save, backup = await engine.saves.export("then"), await back_up(engine.project)
    with later_release(SHOUT):
        await engine.saves.load((await engine.saves.import_(save, world="slot")).name, world="slot")
        assert await texts(engine, world="slot") == ["Hello!"]
        await engine.send("Since", player="Ann", reply=False)
        await restore(engine.project, backup.file)
        assert await texts(engine) == ["Hello!"]


async def test_an_upgrade_that_fails_or_cannot_back_up_changes_nothing(engine, later_release):
    project, backups, before = engine.project, engine.project.data / "backups", await rows(engine)
    project.data.mkdir(exist_ok=True)
    backups.write_text("A file is in the folder's place.")
    with later_release(SHOUT), pytest.raises(StorageError, match=r"backup cannot be written to .*backups"):
        await start(project)
    backups.unlink()

    failing = f'{SHOUT}    op.drop_table("presence")\n    op.execute("SELECT * FROM nowhere")\n'
    with later_release(failing), pytest.raises(StorageError, match=r"(?s)could not be upgraded.*nowhere.*as it was"):
        await start(project)
    await start(project)
    assert await rows(engine) == before
    (backup,) = backups.iterdir()
    assert [row["text"] for row in unpack(backup.read_bytes())[1]["revisions"]["rows"]] == ["Hello"]

    with later_release(SHOUT):
        await start(project)
    assert await texts(engine) == ["Hello!"]


@pytest.mark.parametrize("left", ["closed", "killed", "without a log"])
async def test_a_newer_sqlite_file_stays_byte_for_byte(left, tmp_path, _empty_database):
    source, folder = Path(shutil.copy(_empty_database, tmp_path)), tmp_path / "100% #1 é"
    folder.mkdir()
    with closing(sqlite3.connect(source, isolation_level=None)) as newer:
        newer.execute(f"PRAGMA journal_mode = {'DELETE' if left == 'without a log' else 'WAL'}")
        newer.execute("UPDATE alembic_version SET version_num = '9000'")
        if left != "killed":
            newer.close()
        for file in tmp_path.glob("greenroom.db*"):
            if not file.name.endswith("-shm"):
                shutil.copy(file, folder)

    def files():
        # That one is only an index of the log, which every reader rebuilds.
        return {file.name: file.read_bytes() for file in folder.iterdir() if file.name != "greenroom.db-shm"}

    before = files()
    assert ("greenroom.db-wal" in before) == (left == "killed")
    with pytest.raises(StorageError, match="newer Greenroom"):
        await open_database(None, folder)
    assert files() == before


async def test_a_full_sqlite_file_refuses_a_message_and_takes_it_once_there_is_room(open_engine, storage_url):
    if storage_url:
        pytest.skip("only SQLite has this limit")
    engine = await open_engine(rater(), background=False)
    await engine.send("Before.", player="Ann")

    async def allow(pages):
        pragma = sa.text(f"PRAGMA max_page_count = {pages}")
        await engine.database.write(lambda transaction: transaction.execute(pragma).all())

    long = "A long story. " * 2000
    await allow(1)
    with pytest.raises(StorageError, match="disk is full"):
        await engine.send(long, player="Ann", id="long")
    assert await texts(engine) == ["Before.", "Aye."]
    await allow(10**6)
    await engine.send(long, player="Ann", id="long")
    assert len(await texts(engine)) == 4
