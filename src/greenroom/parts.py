"""The parts of an open project."""

from collections.abc import Mapping
from dataclasses import dataclass

from greenroom.cast.catalog import Catalog
from greenroom.cast.roster import Roster
from greenroom.memory.embedding import Embeddings
from greenroom.memory.knowledge import Knowledge
from greenroom.memory.recall import Recall
from greenroom.memory.writings.journal import Journal
from greenroom.memory.writings.notepad import Notepads
from greenroom.models.registry import Models
from greenroom.project.folder import Project
from greenroom.relationships.ledger import Ledger
from greenroom.replies.actions import ActionSpec
from greenroom.storage.database import Database
from greenroom.storage.worker import Worker
from greenroom.telemetry.monitor import Monitor
from greenroom.timeline.leases import Leases
from greenroom.timeline.rewinding import Timeline
from greenroom.turn.active import ActiveTurns


@dataclass(frozen=True)
class Parts:
    project: Project
    catalog: Catalog
    roster: Roster
    actions: Mapping[str, ActionSpec]
    database: Database
    timeline: Timeline
    leases: Leases
    underway: ActiveTurns
    worker: Worker
    monitor: Monitor
    models: Models
    ledger: Ledger
    embeddings: Embeddings
    recall: Recall
    knowledge: Knowledge
    notepads: Notepads
    journal: Journal
