"""Background jobs that give passages their vectors, and stem them again after a change of language."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from greenroom.errors import ModelError
from greenroom.memory.embedding import Embeddings
from greenroom.memory.recall.index import pack
from greenroom.memory.recall.store import expire_caches, searchable
from greenroom.memory.recall.tables import memories, passages
from greenroom.storage import jobs
from greenroom.storage.database import Database, Transaction
from greenroom.storage.jobs import Job
from greenroom.storage.schema import given
from greenroom.storage.worker import Store
from greenroom.timeline.rewinding import Feature
from greenroom.timeline.tables import revisions
from greenroom.types import JsonObject

JOB, STEMMING = "embedding", "stemming"
_BATCH = 128

_TEXTS = (
    sa.select(passages.c.memory, passages.c.start)
    .add_columns(
        sa.func.substr(
            sa.func.coalesce(memories.c.text, revisions.c.text),
            passages.c.start + 1,
            passages.c.stop - passages.c.start,
        ).label("text")
    )
    .select_from(passages.join(memories).outerjoin(revisions))
    .where(passages.c.world == sa.bindparam("world"))
    .limit(_BATCH)
)
# Newest first: after a change of model, they are the likeliest to be asked about.
_WAITING = _TEXTS.where(passages.c.embedder.is_(None)).order_by(passages.c.memory.desc())
_WAITING_OF_PLAYER = _WAITING.where(memories.c.player == sa.bindparam("player"))
# Two ranges, which the index serves; `!=` would read every row at every start.
_STEMMED_OTHERWISE = (passages.c.stemmer < sa.bindparam("by")) | (passages.c.stemmer > sa.bindparam("by"))
_SET_PASSAGE = passages.update().where(
    passages.c.world == sa.bindparam("in_world"),
    passages.c.memory == sa.bindparam("of_memory"),
    passages.c.start == sa.bindparam("at_start"),
)
_MARK_CHANGED = memories.update().where(given(*memories.c["world", "key"]))


@dataclass(frozen=True)
class Backlog:
    database: Database
    embeddings: Embeddings
    stemmer: str
    embeds: bool

    @property
    def features(self) -> tuple[Feature, ...]:
        return (
            Feature(JOB, job=self._embed, job_calls_a_model=False),
            Feature(STEMMING, job=self._stem_again, job_calls_a_model=False),
        )

    def add(self, transaction: Transaction, world: int, player: str | None) -> None:
        # One job for a whole world would keep one core busy at most, however many servers share PostgreSQL.
        self._call_for(transaction, world, {"player": player} if player and transaction.on_postgresql else {})

    def restart(self, transaction: Transaction) -> None:
        """Calls for whatever was indexed with another stemmer or embedder, or with none."""
        name, worlds = self.embeddings.name, sa.select(passages.c.world).distinct()
        foreign = sa.or_(passages.c.embedder < name, passages.c.embedder > name)
        stale = {*transaction.execute(worlds.where(_STEMMED_OTHERWISE), {"by": self.stemmer}).scalars()}
        lacking = worlds.where(foreign | passages.c.embedder.is_(None))
        waiting = {*transaction.execute(lacking).scalars()} if self.embeds else set()
        for world in sorted(stale | waiting):
            if not transaction.lock_world(world, rewrites=False):
                continue
            if world in stale:
                jobs.enqueue(transaction, world, STEMMING, {}, topic=STEMMING)
            if world in waiting:
                transaction.execute(
                    passages.update().where(passages.c.world == world, foreign).values(embedder=None, vector=None)
                )
                self._call_for(transaction, world, {})

    def _call_for(self, transaction: Transaction, world: int, whose: JsonObject) -> None:
        if self.embeds:
            jobs.enqueue(transaction, world, JOB, whose, topic=JOB + whose.get("player", ""))

    async def _embed(self, job: Job) -> Store | None:
        await self.embeddings.prepare()
        if not self.embeddings.loaded:
            # The passages stay marked as waiting, and the next message or the next start calls for them again.
            return None
        rows = await self.database.peek(_waiting, job)
        vectors = await self.embeddings.embed([row.text for row in rows], backlog=True)
        if vectors is None:
            raise ModelError(str(self.embeddings.problem))

        def store(transaction: Transaction) -> None:
            for row, vector in zip(rows, vectors, strict=True):
                _update(transaction, job.world, row, {"embedder": self.embeddings.name, "vector": pack(vector)})
            if _waiting(transaction, job):
                self._call_for(transaction, job.world, job.payload)

        return store

    async def _stem_again(self, job: Job) -> Store:
        def one_batch(transaction: Transaction) -> None:
            rows = transaction.execute(_TEXTS.where(_STEMMED_OTHERWISE), {"world": job.world, "by": self.stemmer}).all()
            for row in rows:
                _update(transaction, job.world, row, searchable(row.text or "", self.stemmer))
            if len(rows) == _BATCH:
                jobs.enqueue(transaction, job.world, STEMMING, {}, topic=STEMMING)
            else:
                expire_caches(transaction)

        return one_batch


def _waiting(transaction: Transaction, job: Job) -> Sequence[Any]:
    return transaction.execute(
        _WAITING_OF_PLAYER if "player" in job.payload else _WAITING, job.payload | {"world": job.world}
    ).all()


def _update(transaction: Transaction, world: int, passage: Any, values: JsonObject) -> None:
    transaction.execute(
        _SET_PASSAGE, {"in_world": world, "of_memory": passage.memory, "at_start": passage.start} | values
    )
    transaction.execute(_MARK_CHANGED, {"of_world": world, "of_key": passage.memory, "changed": transaction.mark})
