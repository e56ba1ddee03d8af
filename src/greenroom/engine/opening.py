"""Opens a project and wires its parts."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from os import PathLike

from greenroom.catalog import Catalog
from greenroom.engine.core import Engine
from greenroom.models.protocol import ChatModel, Judge, Progress, Rater
from greenroom.models.registry import Models
from greenroom.parts import Parts
from greenroom.project.folder import load_project
from greenroom.relationships import ledger
from greenroom.relationships.rating import RatingJob
from greenroom.replies.actions import ActionSpec, action, declared_actions
from greenroom.storage.database import Database
from greenroom.storage.worker import Worker
from greenroom.timeline.leases import Leases
from greenroom.timeline.rewinding import Timeline
from greenroom.types import JsonObject


@asynccontextmanager
async def open(
    project: str | PathLike[str] | None = None,
    *,
    model: str | None = None,
    models: Mapping[str, ChatModel | Judge | Rater] | None = None,
    actions: Sequence[ActionSpec | Callable[..., object]] = (),
    settings: JsonObject | None = None,
    progress: Progress | None = None,
    background: bool = True,
) -> AsyncIterator[Engine]:
    """Opens a project's folder; with none, the current one, or else the example project.

    `model` is like `--model`. `models` puts Python objects in roles, or in all of them as "default".
    `actions` are typed functions that characters may call. `settings` has the shape of `greenroom.toml`, and
    wins over it. With `background=False`, jobs wait for `drain` or for another process.
    """
    loaded = await asyncio.to_thread(load_project, project, settings)
    functions = {
        spec.name: spec for spec in (each if isinstance(each, ActionSpec) else action(each) for each in actions)
    }
    all_actions = declared_actions(loaded.settings.actions) | functions
    catalog = Catalog(loaded, all_actions, default_actions=functions)
    async with AsyncExitStack() as closing:
        database = await Database.open(loaded.settings.storage.url, loaded.data)
        closing.push_async_callback(database.close)
        registry = Models(loaded, database, progress, models, model=model)
        closing.push_async_callback(registry.aclose)
        sentiment = ledger.Ledger(loaded.settings.sentiment)
        worker = Worker(database, {ledger.KIND: RatingJob(database, registry, sentiment)})
        closing.push_async_callback(worker.stop)
        if background:
            await worker.start()
        timeline = Timeline(watchers={ledger.KIND: sentiment.refold})
        yield Engine(
            Parts(loaded, catalog, all_actions, database, timeline, Leases(database), worker, registry, sentiment)
        )
