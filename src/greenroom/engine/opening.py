"""Opens a project, and closes it again."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Any

from greenroom.engine.core import Engine
from greenroom.engine.wiring import Given
from greenroom.errors import InputError, StorageError
from greenroom.memory.embedding import Embedder
from greenroom.models.protocol import ChatModel, Judge, Progress, Rater
from greenroom.project.folder import EXAMPLE, Project, load_project
from greenroom.project.settings import Settings
from greenroom.project.settings.loading import merge
from greenroom.replies.actions import ActionSpec, action
from greenroom.storage.opening import open_database
from greenroom.telemetry.monitor import Monitor
from greenroom.types import JsonObject
from greenroom.worlds import forgetting


@asynccontextmanager
async def open(
    project: str | PathLike[str] | None = None,
    *,
    model: str | None = None,
    models: Mapping[str, ChatModel | Judge | Rater | Embedder] | None = None,
    actions: Sequence[ActionSpec | Callable[..., object]] = (),
    settings: JsonObject | None = None,
    progress: Progress | None = None,
    background: bool = True,
    watch: bool = False,
) -> AsyncIterator[Engine]:
    """Opens a project's folder; with none, the current one, or else the example project.

    `model` is like `--model`. `models` puts Python objects in roles, as "embedder", or in all as "default".
    `actions` are typed functions that characters may call. `settings` has the shape of `greenroom.toml`, and
    wins over it. With `background=False`, jobs wait for `drain` or for another process. With `watch`, the engine
    calls its `reload` whenever the settings, `.env` or a prompt are saved.
    """
    if not isinstance(model, str | None) or not isinstance(models, Mapping | None):
        raise InputError('`model` takes a name, such as "ollama:qwen3". Give an object as models={"default": it}.')
    loaded = await asyncio.to_thread(load_project, project, settings)
    specs = (each if isinstance(each, ActionSpec) else action(each) for each in actions)
    # By its full path, since the current folder may change.
    load_again = partial(load_project, project if loaded.root == EXAMPLE else loaded.root, settings)
    given = Given(model, dict(models or {}), {spec.name: spec for spec in specs}, progress, load_again)
    async with AsyncExitStack() as closing:
        engine = await start(closing, loaded, given)
        await engine.database.write(engine.gatherer.recall.backlog.restart)
        if background:
            await engine.worker.start()
        _run_until(closing, engine.reloader.tidy(prunes=background or watch))
        if watch:
            _run_until(closing, engine.reloader.watch())
        yield engine


@asynccontextmanager
async def beside(engine: Engine, settings: JsonObject) -> AsyncIterator[Engine]:
    """A second engine on the same project, with some other settings. It loads no model a second time."""
    project = await asyncio.to_thread(engine.given.load_again)
    changed = Settings.model_validate(merge(project.settings.model_dump(exclude_unset=True), settings))
    async with AsyncExitStack() as closing:
        yield await start(closing, replace(project, settings=changed), replace(engine.given, borrowed=engine.models))


async def start(closing: AsyncExitStack, project: Project, given: Given) -> Engine:
    monitor = Monitor(project)
    closing.push_async_callback(monitor.aclose)
    database = await open_database(project.settings.storage.url, project.data, project.root)
    closing.push_async_callback(database.close)
    engine = Engine(project, given, database, monitor)
    closing.push_async_callback(engine.active.aclose)
    # These two are shared by every version of the settings.
    if given.borrowed is None:
        closing.push_async_callback(engine.models.usage_counter.aclose)
        closing.push_async_callback(engine.models.pool.resources.aclose)
    closing.push_async_callback(engine.worker.stop)
    closing.push_async_callback(engine.reloader.aclose)
    await database.write(forgetting.finish, engine.timeline)
    # If it cannot be done now, the next start or the next forgetting tries again.
    with suppress(StorageError):
        await database.purge()
    return engine


def _run_until(closing: AsyncExitStack, work: Coroutine[Any, Any, None]) -> None:
    task = asyncio.create_task(work)
    closing.push_async_callback(asyncio.wait, [task])
    closing.callback(task.cancel)
