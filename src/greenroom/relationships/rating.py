"""The background job that rates a message."""

from dataclasses import dataclass

from greenroom.models.protocol import Caller
from greenroom.models.registry import Models
from greenroom.relationships.ledger import Ledger
from greenroom.storage.database import Database, Transaction
from greenroom.storage.jobs import Job
from greenroom.storage.worker import Store
from greenroom.timeline import conversations, messages
from greenroom.timeline.messages import StoredMessage


@dataclass(frozen=True)
class RatingJob:
    database: Database
    models: Models
    ledger: Ledger

    async def __call__(self, job: Job) -> Store | None:
        message, world = await self.database.read(_message_and_world, job)
        # A revision that was only rewound is still rated. If a sync takes an edit back, it calls for the job again.
        if world is None or message is None or message.revision != job.payload["revision"]:
            return None
        whose = {name: job.payload[name] for name in ("character", "circle", "player")}
        rating = await self.models.rate(message.text, Caller(**whose, world=world, background=True))
        return lambda transaction: self.ledger.rate(transaction, job.world, message.revision, rating)


def _message_and_world(transaction: Transaction, job: Job) -> tuple[StoredMessage | None, str | None]:
    """The world is asked for its name: the job may have been copied here from another."""
    message = messages.by_key(transaction, job.world, job.payload["message"])
    return message, conversations.world_name(transaction, job.world)
