"""Processes of a later release open one database at once, and the one that is upgrading it is killed."""

import asyncio
import sys
from contextlib import AsyncExitStack, suppress

import pytest

import greenroom

from support.projects import write_project
from support.releases import later_migrations
from support.server import PATIENCE
from support.syncing import texts
from support.worlds import rater, unpack

pytestmark = pytest.mark.faults

MIGRATION = """
    op.add_column("revisions", sa.Column("loud", sa.Boolean))
    op.execute("UPDATE revisions SET text = text || '!'")
    print("upgrading", flush=True)
    input()
"""
LATER_RELEASE = """
import asyncio, pathlib, sys
from greenroom.storage.opening import open_database
from greenroom.storage.migrations import revisions

async def main(migrations, url, data):
    revisions._FOLDER = pathlib.Path(migrations)
    print("opening", flush=True)
    await (await open_database(url, pathlib.Path(data))).close()

asyncio.run(main(*sys.argv[1:]))
"""


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
async def test_a_killed_upgrade_loses_nothing_and_one_of_those_waiting_makes_it(database, cluster, tmp_path):
    url = cluster.new_database() if database == "postgresql" else ""
    folder, migrations = write_project(tmp_path / "project"), later_migrations(tmp_path / "later", MIGRATION)
    async with AsyncExitStack() as stack:

        async def start(*says):
            command = sys.executable, "-c", LATER_RELEASE, migrations, url, engine.project.data
            pipe = asyncio.subprocess.PIPE
            process = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe)
            stack.push_async_callback(kill, process)
            for line in says:
                assert (await asyncio.wait_for(process.stdout.readline(), PATIENCE)).strip() == line
            return process

        options = {"models": {"default": rater()}, "settings": {"storage": {"url": url or None}}, "background": False}
        engine = await stack.enter_async_context(greenroom.open(folder, **options))
        await engine.send("Hello", player="Ann", reply=False)

        first = await start(b"opening", b"upgrading")
        waiting = await asyncio.gather(start(b"opening"), start(b"opening"))
        await kill(first)
        ends = await asyncio.wait_for(asyncio.gather(*(each.communicate(b"\n") for each in waiting)), PATIENCE)

        assert [each.returncode for each in waiting] == [0, 0]
        assert sorted(said.strip() for said, _ in ends) == [b"", b"upgrading"]
        assert await texts(engine) == ["Hello!"]
        backups = [unpack(file.read_bytes())[1] for file in (engine.project.data / "backups").iterdir()]
        assert [[row["text"] for row in each["revisions"]["rows"]] for each in backups] == [["Hello"]] * 2


async def kill(process):
    with suppress(ProcessLookupError):
        process.kill()
    await process.wait()
