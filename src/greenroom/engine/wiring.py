"""Makes a project's parts, and makes them again from new settings around what has not changed."""

from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

from greenroom.cast.catalog import Catalog
from greenroom.cast.roster import Roster
from greenroom.errors import NotFoundError
from greenroom.memory.embedding import Embedder, Embeddings
from greenroom.memory.knowledge import Knowledge
from greenroom.memory.recall import Recall
from greenroom.memory.writings import journal, notepad
from greenroom.memory.writings.writer import NoteWriter, Voice
from greenroom.models.builtin import models_folder
from greenroom.models.protocol import Progress
from greenroom.models.registry import Models
from greenroom.parts import Parts
from greenroom.project.folder import Project
from greenroom.relationships import ledger
from greenroom.relationships.ledger import RatingJob
from greenroom.replies.actions import ActionSpec, declared_actions
from greenroom.scenario import steps
from greenroom.storage.database import Database
from greenroom.storage.opening import open_database
from greenroom.storage.worker import Handler, Worker
from greenroom.telemetry.monitor import Monitor
from greenroom.timeline.leases import Leases
from greenroom.timeline.rewinding import Timeline
from greenroom.turn.active import ActiveTurns


@dataclass(frozen=True)
class Given:
    """What the caller of `open` gave, which holds for every version of the settings."""

    model: str | None
    models: Mapping[str, Any]
    functions: Mapping[str, ActionSpec]
    progress: Progress | None


@dataclass(frozen=True)
class Wiring:
    """What lasts for as long as the engine is open."""

    given: Given
    database: Database
    monitor: Monitor
    leases: Leases
    worker: Worker
    underway: ActiveTurns

    def parts(self, project: Project, older: Parts | None = None) -> Parts:
        """Changes nothing that is in use, so that settings with a mistake can simply be dropped."""
        given, database, settings = self.given, self.database, project.settings
        actions = declared_actions(settings.actions) | dict(given.functions)
        catalog = Catalog(project, actions, default_actions=given.functions)
        if older:
            catalog.inherit(older.catalog)
        roles = {name: model for name, model in given.models.items() if name != "embedder"}
        older_models = older.models if older else None
        models = Models(project, database, given.progress, roles, given.model, self.monitor, older_models)
        embeddings, knowledge = self._indexes(project, models)
        if older and older.embeddings is embeddings and _index_settings(older.project) == _index_settings(project):
            recall = older.recall
        else:
            recall = Recall(database, embeddings, settings.recall)

        sentiment = ledger.Ledger(settings.sentiment)
        roster = Roster(catalog, database)
        writer = NoteWriter(models, project, partial(_voice, roster))
        notepads = notepad.Notepads(database, writer, settings.notepad.every)
        diary = journal.Journal(database, writer, recall, settings.journal.every)
        timeline = Timeline(
            readers=[sentiment.note, recall.index],
            watchers={
                steps.KIND: steps.refold,
                ledger.KIND: sentiment.refold,
                notepad.KIND: notepads.watch,
                journal.KIND: diary.watch,
                **recall.watchers,
            },
            menders={notepad.KIND: notepads.mend, journal.KIND: diary.mend},
        )
        return Parts(
            project=project,
            catalog=catalog,
            roster=roster,
            actions=actions,
            database=database,
            timeline=timeline,
            leases=self.leases,
            underway=self.underway,
            worker=self.worker,
            monitor=self.monitor,
            models=models,
            ledger=sentiment,
            embeddings=embeddings,
            recall=recall,
            knowledge=knowledge,
            notepads=notepads,
            journal=diary,
        )

    def _indexes(self, project: Project, models: Models) -> tuple[Embeddings, Knowledge]:
        settings, progress, pool = project.settings, self.given.progress, models.pool
        embedder = self.given.models.get("embedder", self.given.models.get("default"))
        supplied = embedder if isinstance(embedder, Embedder) else None
        key = ("embeddings", settings.recall.embedder, models_folder(project.environment))
        embeddings = pool.resources.get(
            pool, key, lambda: Embeddings(settings.recall, project.environment, progress, supplied, project.root)
        )
        folder, cache = project.root / "knowledge", project.data / "knowledge"
        knowledge = pool.resources.get(
            pool,
            (key, settings.knowledge.model_dump_json()),
            lambda: Knowledge(folder, cache, settings.knowledge, embeddings, progress),
        )
        return embeddings, knowledge


async def wire(closing: AsyncExitStack, project: Project, given: Given) -> tuple[Wiring, Parts]:
    monitor = Monitor(project)
    closing.push_async_callback(monitor.aclose)
    database = await open_database(project.settings.storage.url, project.data, project.root)
    closing.push_async_callback(database.close)
    worker = Worker(database, {}, monitor=monitor)
    wiring = Wiring(given, database, monitor, Leases(database), worker, ActiveTurns(database))
    closing.push_async_callback(wiring.underway.aclose)
    parts = wiring.parts(project)
    closing.push_async_callback(parts.models.usage_counter.aclose)
    closing.push_async_callback(parts.models.pool.resources.aclose)
    closing.push_async_callback(wiring.worker.stop)
    wiring.worker.handlers = handlers(parts)
    await database.write(parts.recall.reindex_if_needed)
    return wiring, parts


def handlers(parts: Parts) -> dict[str, Handler]:
    return {
        ledger.KIND: RatingJob(parts.database, parts.models, parts.ledger),
        notepad.KIND: parts.notepads.rewrite,
        journal.KIND: parts.journal.write,
        **parts.recall.handlers,
    }


def _index_settings(project: Project) -> object:
    return project.settings.recall.model_dump(exclude={"tokens"})


async def _voice(roster: Roster, world: str, character: str, user: str) -> Voice:
    try:
        card = (await roster.get(world, character)).character
    except NotFoundError:
        # The job may be left over from a chat with a card from outside the project.
        return Voice(character, "")
    macros = card.macros(user)
    return Voice(macros.char, macros.expand(f"{card.personality}\n{card.description}").strip())
