"""Makes an engine's services from a project's settings, and again from new ones around what has not changed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from greenroom.cast.catalog import Catalog, Roster
from greenroom.errors import NotFoundError
from greenroom.memory.embedding import Embedder, Embeddings
from greenroom.memory.knowledge import Knowledge
from greenroom.memory.recall import Recall
from greenroom.memory.writings import journal, notepad
from greenroom.memory.writings.writer import NoteWriter, Voice
from greenroom.models.builtin import models_folder
from greenroom.models.protocol import Progress
from greenroom.models.registry import Models
from greenroom.project.folder import Project
from greenroom.relationships import ledger
from greenroom.replies.actions import ActionSpec
from greenroom.rumours.gossip import Gossip
from greenroom.scenario import quotes, stories
from greenroom.storage.database import Database
from greenroom.storage.worker import Worker
from greenroom.telemetry.monitor import Monitor
from greenroom.timeline.groups import GroupBook
from greenroom.timeline.rewinding import Feature, Timeline
from greenroom.timeline.words import stemmer_for
from greenroom.turn.active import ActiveTurns
from greenroom.turn.gather import Gatherer
from greenroom.turn.receive import Inbox
from greenroom.turn.run import TurnRunner
from greenroom.turn.sync import HistorySync


@dataclass(frozen=True)
class Given:
    """What the caller of `open` gave, which holds for every version of the settings.

    `borrowed` are another engine's models, whose loaded files, queues and caps this one shares.
    """

    model: str | None
    models: Mapping[str, Any]
    functions: Mapping[str, ActionSpec]
    progress: Progress | None
    load_again: Callable[[], Project]
    borrowed: Models | None = None


class Wiring:
    """`project` is as it was last loaded: its `settings`, its `environment`, and its `root` and `data` folders."""

    project: Project
    roster: Roster
    models: Models
    gatherer: Gatherer

    def __init__(self, given: Given, database: Database, monitor: Monitor) -> None:
        self.given, self.database, self.monitor = given, database, monitor
        self.worker, self.active = Worker(database, {}, monitor=monitor), ActiveTurns(database)

    def use_settings(self, project: Project, first: bool = False) -> None:
        """Settings with a mistake change nothing. What is under way keeps the services that it began with."""
        given, database, settings = self.given, self.database, project.settings
        roster = Roster(Catalog(project, given.functions), database)
        roles = {name: model for name, model in given.models.items() if name != "embedder"}
        older = given.borrowed if first else self.models
        models = Models(project, database, given.progress, roles, given.model, self.monitor, older)
        embeddings, knowledge = self._indexes(project, models)
        same_index = not first and _index_settings(self.project) == _index_settings(project)
        if same_index and self.gatherer.recall.embeddings is embeddings:
            recall = self.gatherer.recall
        else:
            recall = Recall(database, embeddings, settings.recall, stemmer_for(settings.language))
        writer = NoteWriter(models, project, partial(_voice, roster))
        feelings = ledger.Ledger(settings)
        gossip = Gossip(recall, feelings)
        # Each kind of record or job has one line here.
        timeline = Timeline(
            Feature(stories.KIND, on_change=stories.refold, on_taken_back=quotes.take_out),
            # Before the ledger: what is heard at a meeting counts for the reply there, and its rating does not.
            gossip.feature,
            *ledger.features(feelings, database, models, gossip.insulted),
            *recall.features,
            notepad.Notepads(database, writer, settings.notepad.every).feature,
            journal.Journal(database, writer, recall, settings.journal.every).feature,
        )
        if not first:
            roster.catalog.inherit(self.roster.catalog)
        models.take_over()
        self.project, self.roster, self.models, self.timeline = project, roster, models, timeline
        self.worker.handlers = timeline.jobs
        self.inbox = Inbox(settings.scenes, database, timeline, roster, self.active)
        self.history_sync = HistorySync(database, timeline, feelings)
        self.gatherer = Gatherer(project, database, roster, models, recall, knowledge, feelings)
        self.turns = TurnRunner(project, database, timeline, self.active, roster, models, self.gatherer, self.monitor)

    def _indexes(self, project: Project, models: Models) -> tuple[Embeddings, Knowledge]:
        settings, progress, pool = project.settings, self.given.progress, models.pool
        embedder = self.given.models.get("embedder", self.given.models.get("default"))
        supplied = embedder if isinstance(embedder, Embedder) else None
        key = ("embeddings", settings.recall.embedder, settings.language, models_folder(project.environment))
        embeddings = pool.resources.get(
            pool,
            key,
            lambda: Embeddings(
                settings.recall, project.environment, progress, supplied, project.root, settings.language
            ),
        )
        folder, cache = project.root / "knowledge", project.data / "knowledge"
        groups = GroupBook(settings).declared
        knowledge = pool.resources.get(
            pool,
            (key, settings.knowledge.model_dump_json(), *groups),
            lambda: Knowledge(
                folder, cache, settings.knowledge, embeddings, progress, stemmer_for(settings.language), groups
            ),
        )
        return embeddings, knowledge


def _index_settings(project: Project) -> object:
    return project.settings.language, project.settings.recall.model_dump(exclude={"tokens"})


async def _voice(roster: Roster, world: str, character: str, user: str) -> Voice:
    try:
        card = (await roster.get(world, character)).character
    except NotFoundError:
        # The job may be left over from a chat with a card from outside the project.
        return Voice(character, "")
    macros = card.macros(user)
    return Voice(macros.char, macros.expand(f"{card.personality}\n{card.description}").strip())
