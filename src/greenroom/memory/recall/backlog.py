"""Gives passages their vectors in the background: one job for a world, a batch at a time."""

from functools import partial
from typing import Any

import sqlalchemy as sa

from greenroom.errors import ModelError
from greenroom.memory.embedding import Embeddings, Floats
from greenroom.memory.recall.index import pack
from greenroom.memory.recall.tables import memories, passages
from greenroom.storage import jobs
from greenroom.storage.database import Database, Transaction
from greenroom.storage.jobs import Job
from greenroom.storage.schema import given
from greenroom.storage.worker import Store
from greenroom.timeline.tables import revisions

JOB = "embedding"
_BATCH = 128

_WAITING = (
    sa.select(passages.c.memory, passages.c.start)
    .add_columns(
        sa.func.substr(
            sa.func.coalesce(memories.c.text, revisions.c.text),
            passages.c.start + 1,
            passages.c.stop - passages.c.start,
        ).label("text")
    )
    .select_from(passages.join(memories).outerjoin(revisions))
    .where(passages.c.embedder.is_(None), passages.c.world == sa.bindparam("world"))
    # Newest first: after a change of model, they are the likeliest to be asked about.
    .order_by(passages.c.memory.desc())
    .limit(_BATCH)
)
_ANY_WAITING = sa.select(sa.exists().where(passages.c.embedder.is_(None), passages.c.world == sa.bindparam("world")))
_SET_VECTOR = passages.update().where(
    passages.c.world == sa.bindparam("in_world"),
    passages.c.memory == sa.bindparam("of_memory"),
    passages.c.start == sa.bindparam("at_start"),
)
_MARK_CHANGED = memories.update().where(given(*memories.c["world", "key"]))


class Backlog:
    def __init__(self, database: Database, embeddings: Embeddings) -> None:
        self._database, self._embeddings = database, embeddings

    def call_for(self, transaction: Transaction, world: int) -> None:
        jobs.enqueue(transaction, world, JOB, {}, topic=JOB)

    def restart(self, transaction: Transaction) -> None:
        """Drops the vectors of any other model, and calls for all that are missing."""
        name = self._embeddings.name
        # Two ranges, which the index serves; `!=` would read every row at every start.
        foreign = sa.or_(passages.c.embedder < name, passages.c.embedder > name)
        transaction.execute(passages.update().where(foreign).values(embedder=None, vector=None))
        waiting = sa.select(passages.c.world).where(passages.c.embedder.is_(None)).distinct()
        for world in transaction.execute(waiting).scalars().all():
            self.call_for(transaction, world)

    async def __call__(self, job: Job) -> Store | None:
        await self._embeddings.prepare()
        if not self._embeddings.loaded:
            # The passages stay marked as waiting, and the next message or the next start calls for them again.
            return None
        rows = await self._database.read(lambda transaction: transaction.execute(_WAITING, {"world": job.world}).all())
        vectors = await self._embeddings.embed([row.text for row in rows], backlog=True)
        if vectors is None:
            raise ModelError(str(self._embeddings.problem))
        return partial(self._store, world=job.world, rows=list(rows), vectors=vectors)

    def _store(self, transaction: Transaction, world: int, rows: list[Any], vectors: Floats) -> None:
        if rows:
            common = {"in_world": world, "embedder": self._embeddings.name}
            made = [
                {**common, "of_memory": row.memory, "at_start": row.start, "vector": pack(vector)}
                for row, vector in zip(rows, vectors, strict=True)
            ]
            transaction.execute(_SET_VECTOR, made)
        # Only SQLite's searches keep a cache.
        if rows and not transaction.on_postgresql:
            mark = {"of_world": world, "changed": transaction.new_key()}
            transaction.execute(_MARK_CHANGED, [{**mark, "of_key": key} for key in {row.memory for row in rows}])
        if transaction.execute(_ANY_WAITING, {"world": world}).scalar():
            self.call_for(transaction, world)
