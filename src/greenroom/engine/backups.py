"""Backs up, restores and moves a project's database. No engine is opened, since a broken project needs these most."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import sqlalchemy as sa

from greenroom.access import tokens
from greenroom.engine.opening import start
from greenroom.engine.wiring import Given
from greenroom.errors import InputError, StorageError
from greenroom.memory.recall.tables import cache_epoch
from greenroom.project.folder import Project
from greenroom.storage import backups, moving
from greenroom.storage.backups import Backup
from greenroom.storage.database import Database, Transaction
from greenroom.storage.opening import open_database
from greenroom.storage.staging import Staged, staged
from greenroom.worlds import forgetting, saves
from greenroom.worlds.listing import all_worlds


@dataclass(frozen=True)
class Restored:
    """`at` is the moment that the project is back at. `replaced` is the file that keeps what was there."""

    at: str
    replaced: Path


@dataclass(frozen=True)
class Moved:
    """`target` is its URL without the password. `in_use` says whether the project's settings name it already."""

    source: Path
    target: str
    worlds: int
    rows: int
    in_use: bool


async def back_up(project: Project, to: Path | None = None) -> Backup:
    """To a new file, or under a dated name in a folder: by default, the project's."""
    path = _destination(project, to)
    async with _database_of(project) as database:
        return await database.read(backups.back_up, path)


async def restore(project: Project, path: Path) -> Restored:
    restored = await _restore(project, path)
    # Opening erases the players who were forgotten since. If the settings are broken, the next opening does.
    with suppress(InputError):
        async with AsyncExitStack() as closing:
            await start(closing, project, Given(None, {}, {}, None, lambda: project))
    return restored


async def _restore(project: Project, path: Path) -> Restored:
    with _opened(path) as file:
        async with staged(file, "backup", project.data) as backup:
            try:
                return Restored(backup.header.at, await _replace(project, backup))
            except StorageError as error:
                if not backups.is_ruin(error):
                    raise
            ruin = backups.set_aside(_sqlite_file(project))
            (await _replace(project, backup)).unlink()
            return Restored(backup.header.at, ruin)


async def migrate(project: Project, url: str | None = None) -> Moved:
    """Copies the project's SQLite database to `url`, or else to the PostgreSQL that its settings name."""
    own = project.settings.storage.url
    target = url or own
    if not (target and target.startswith("postgres")):
        raise InputError(
            "Say which PostgreSQL database to copy to: greenroom migrate postgresql://USER@HOST/NAME. "
            "Its password can be in PGPASSWORD."
        )
    source = _sqlite_file(project)
    if not source.is_file():
        raise InputError("there is no SQLite database to copy. Check --project.", source)
    async with _database_of(project, target) as database:
        worlds, rows = await database.write(moving.move, source, project.data, [cache_epoch])
    return Moved(source, sa.make_url(target).set(query={}).render_as_string(), worlds, rows, in_use=target == own)


async def _replace(project: Project, backup: Staged) -> Path:
    def replace(transaction: Transaction) -> Path:
        backups.hold_writers_off(transaction, backups.all_tables())
        revoked = tokens.revoked(transaction)
        forgotten = {each.name: forgetting.notes_of(transaction, each.name) for each in all_worlds(transaction)}
        kept = backups.restore(transaction, backup, backups.dated(project.data / "backups", "before-restore"))
        tokens.revoke_digests(transaction, revoked)
        for world, notes in forgotten.items():
            forgetting.carry_over(transaction, notes, saves.lock_with_copies(transaction, world), backup.header.at)
        return kept.file

    async with _database_of(project) as database:
        return await database.write(replace)


@asynccontextmanager
async def _database_of(project: Project, url: str | None = None) -> AsyncIterator[Database]:
    database = await open_database(url or project.settings.storage.url, project.data, project.root)
    try:
        yield database
    finally:
        await database.close()


def _sqlite_file(project: Project) -> Path:
    url = project.settings.storage.url
    if url and url.startswith("sqlite"):
        return project.root / str(sa.make_url(url).database)
    return project.data / "greenroom.db"


def _destination(project: Project, to: Path | None) -> Path:
    if to is None or backups.is_folder(to):
        return backups.dated(to or project.data / "backups", "greenroom")
    if to.exists():
        raise InputError("this file exists. Choose another name, or give its folder to get a dated one.", to)
    return to


def _opened(path: Path) -> BinaryIO:
    """A backup may be far larger than `read_bytes` allows."""
    try:
        return path.open("rb")
    except OSError as error:
        raise InputError(f"the file cannot be read ({error.strerror}). Check its name and folder.", path) from None
