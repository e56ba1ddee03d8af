"""`engine.reload`, and the loop that watches a project's files and tidies up behind it."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from greenroom.challenge import store
from greenroom.engine.wiring import Wiring
from greenroom.errors import GreenroomError, InputError
from greenroom.memory.recall import backlog
from greenroom.project.files import locate, stamp
from greenroom.project.folder import KEYS_FILE, SETTINGS_FILE, Project
from greenroom.project.settings.frontends import LogSettings
from greenroom.storage.database import Database
from greenroom.telemetry import logs
from greenroom.telemetry.monitor import Monitor
from greenroom.timeline import turns
from greenroom.turn.gather import Gatherer

log = logging.getLogger(__name__)

# A trace holds whole prompts, and turns wait for the database while a batch is deleted.
TRACES_AT_ONCE = 100
_PAUSE_SECONDS = 0.05

LOOK_SECONDS = 0.5
_PRUNE_SECONDS = 3600
# What a process reads once, as it starts.
_READ_ONCE = (
    "storage.url",
    "server.host",
    "server.port",
    "DISCORD_TOKEN",
    "BRAIN_CHANNEL",
    "GREENROOM_ADMIN_TOKEN",
    "OTEL_",
)


@dataclass(frozen=True)
class Reloaded:
    """Names of settings and variables, and "prompts". `need_restart` differ from what the engine opened with."""

    changed: list[str]
    need_restart: list[str]


class Reloader:
    def __init__(self, engine: Wiring, load: Callable[[], Project]) -> None:
        self._engine, self._load = engine, load
        self._first = engine.project
        self._one_at_a_time = asyncio.Lock()
        # None, so that an edit made while the engine was opening is not missed.
        self._loaded: object = None
        self._prune_at = 0.0

    async def reload(self) -> Reloaded:
        async with self._one_at_a_time:
            try:
                return await self._take_up(await asyncio.to_thread(self._load_whole))
            except InputError as error:
                cause = self._engine.monitor.secrets.hide(f"{error.cause} The last good settings are still in use.")
                refusal = InputError(cause, error.file, error.line)
                self._tell(str(refusal))
                log.error("%s", str(refusal))
                raise refusal from None

    async def aclose(self) -> None:
        """Waits for a reload that is under way."""
        async with self._one_at_a_time:
            pass

    async def watch(self) -> None:
        """Waits for files to keep still, since an editor may empty one before it writes it."""
        before = None
        while True:
            now = await asyncio.to_thread(_stamps, self._first.root)
            if now == before != self._loaded:
                try:
                    await asyncio.shield(self.reload())
                except Exception as error:
                    if not isinstance(error, InputError):
                        log.exception("The settings could not be reloaded")
            before = now
            await asyncio.sleep(LOOK_SECONDS)

    async def tidy(self, prunes: bool) -> None:
        engine, resources = self._engine, self._engine.models.pool.resources
        while True:
            await asyncio.sleep(LOOK_SECONDS)
            try:
                await resources.close_unheld()
                if prunes and time.monotonic() >= self._prune_at:
                    self._prune_at = time.monotonic() + _PRUNE_SECONDS
                    await _prune(engine.database, engine.monitor, engine.project.settings.logs)
            except Exception as error:
                log.warning("Tidying up failed: %s", error, exc_info=not isinstance(error, GreenroomError))

    def _load_whole(self) -> Project:
        """Again if a file was saved meanwhile, or a new key could go to an old address."""
        while True:
            self._loaded = _stamps(self._first.root)
            project = self._load()
            if _stamps(self._first.root) == self._loaded:
                return project

    async def _take_up(self, found: Project) -> Reloaded:
        engine = self._engine
        if found.root != engine.project.root:
            raise InputError("this is not the project that is open. Restart to use it.", found.root)
        need_restart = [name for name in _differences(self._first, found) if name.startswith(_READ_ONCE)]
        project = replace(found, settings=found.settings.model_copy(update={"storage": self._first.settings.storage}))
        differences = list(_differences(engine.project, project))
        changed = [name for name in differences if not name.startswith(_READ_ONCE)]
        if differences:
            older = engine.gatherer
            engine.use_settings(project)
            engine.monitor.follow(project)
            logs.follow(project)
            self._prune_at = 0
            await self._catch_up(older, engine.gatherer)
        self._tell(None)
        if changed:
            log.info("settings reloaded", extra={"changed": ", ".join(changed)})
        if need_restart:
            log.warning("A restart is needed for the change to %s.", ", ".join(need_restart))
        return Reloaded(changed, need_restart)

    async def _catch_up(self, older: Gatherer, newer: Gatherer) -> None:
        if newer.recall is not older.recall:
            # Or the old embedder's vectors could land after they were cleared away.
            await self._engine.worker.put_back([backlog.JOB, backlog.STEMMING])
            await newer.database.write(newer.recall.backlog.restart)
        await self._engine.worker.retry(over_budget=newer.project.settings.limits != older.project.settings.limits)

    def _tell(self, problem: str | None) -> None:
        self._engine.monitor.warnings = (problem,) if problem else ()
        self._engine.monitor.metrics.settings_broken.set(bool(problem))


def _stamps(root: Path) -> dict[Path, tuple[int, int] | None]:
    files = [locate(root, SETTINGS_FILE), locate(root, KEYS_FILE)]
    with suppress(OSError):
        files += (root / "prompts").iterdir()
    return {file: stamp(file) for file in files}


def _differences(old: Project, new: Project) -> Iterator[str]:
    """Names alone, since a value may be a key."""
    settings = list(_differing(old.settings.model_dump(), new.settings.model_dump()))
    # A default that is spelt out still wins over a card.
    spelt_out = [
        each.settings.model_dump(include={"characters", "scenario"}, exclude_unset=True) for each in (old, new)
    ]
    yield from settings or _differing(spelt_out[0], spelt_out[1])
    yield from _differing(dict(old.environment), dict(new.environment))
    if vars(old.prompts) != vars(new.prompts):
        yield "prompts"


def _differing(old: object, new: object, path: tuple[str, ...] = ()) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for name in sorted({*old, *new}):
            yield from _differing(old.get(name), new.get(name), (*path, name))
    elif old != new:
        yield ".".join(path)


async def _prune(database: Database, monitor: Monitor, settings: LogSettings) -> None:
    await monitor.conversations.prune(settings.conversation_days)
    await database.write(store.prune)
    while deleted := await database.write(turns.delete_old_traces, settings.trace_days, TRACES_AT_ONCE):
        log.debug("old traces deleted", extra={"count": deleted})
        await asyncio.sleep(_PAUSE_SECONDS)
