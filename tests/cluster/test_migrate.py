import sqlite3
from contextlib import closing

import psycopg
import pytest

import greenroom
from greenroom import ConflictError, StorageError
from greenroom.engine import backups
from greenroom.project.folder import load_project
from greenroom.storage.staging import Staged
from greenroom.testing import ScriptedModel

from support import commands
from support.projects import write_project
from support.worlds import DRIFTING, everything, play, rater


@pytest.fixture
def folder(tmp_path):
    return write_project(tmp_path / "project", DRIFTING)


async def test_a_project_moves_whole_and_once_and_its_source_is_untouched(folder, storage_url):
    async with greenroom.open(folder, models={"default": rater()}) as engine:
        await play(engine)
        await engine.saves.save("slot")
        secret, before = await engine.tokens.create("game", worlds=["*"]), await everything(engine)
    source = folder / ".greenroom" / "greenroom.db"
    original, url = source.read_bytes(), storage_url.replace("tests@", "tests:hunter2@") + "?sslpassword=hunter2"

    moved = commands.greenroom("migrate", url, "--project", folder)
    again = commands.greenroom("migrate", "--project", folder, env={"GREENROOM_STORAGE__URL": url})
    lost = commands.greenroom("migrate", url.replace("/test_", "/none_"), "--project", folder)
    assert (moved.returncode, again.returncode, lost.returncode) == (0, 1, 1)
    assert "of 1 world." in moved.stdout
    assert "in use already" in again.stderr
    assert not any("hunter2" in each.stdout + each.stderr for each in (moved, again, lost))
    assert source.read_bytes() == original
    assert [each.name for each in source.parent.iterdir()] == [source.name]

    async with greenroom.open(folder, models={"default": rater()}, settings={"storage": {"url": url}}) as engine:
        assert await everything(engine) == before
        assert await engine.tokens.find(secret)
        await engine.send("Onward", player="Ann", character="odile")
        assert (await engine.messages())[-2].text == "Onward"
        await engine.saves.load("slot")
        assert await everything(engine) == before


async def test_nothing_is_copied_if_a_row_is_altered_or_the_source_is_written_to(folder, storage_url, monkeypatch):
    async with greenroom.open(folder, models={"default": rater()}) as engine:
        await engine.hear("Hello", player="Ann")
    fill = Staged.fill

    def altering(staged, transaction, table, keys):
        fill(staged, transaction, table, keys)
        if table.name == "revisions":
            transaction.execute(table.update().values(text="Hallo"))

    def writing(*given):
        fill(*given)
        with closing(sqlite3.connect(folder / ".greenroom" / "greenroom.db")) as server, server:
            server.execute("UPDATE key_counter SET last = last + 1")

    for fault, error, words in ((altering, StorageError, "revisions did not"), (writing, ConflictError, "meanwhile")):
        with monkeypatch.context() as patch, pytest.raises(error, match=words):
            patch.setattr(Staged, "fill", fault)
            await backups.migrate(load_project(folder), storage_url)
    assert (await backups.migrate(load_project(folder), storage_url)).worlds == 1


async def test_a_role_that_owns_its_database_needs_no_superuser(storage_url, tmp_path):
    name = storage_url.rpartition("/")[2]
    with psycopg.connect(storage_url, autocommit=True) as superuser:
        superuser.execute(f"CREATE ROLE {name} LOGIN; ALTER DATABASE {name} OWNER TO {name}")
    settings = {"storage": {"url": storage_url.replace("tests@", f"{name}@")}}
    async with greenroom.open(
        write_project(tmp_path), models={"default": ScriptedModel()}, settings=settings
    ) as engine:
        await engine.send("The oil is in the shed.", player="Ann")
        assert (await engine.recall("oil", k=1))[0].text == "The oil is in the shed."
