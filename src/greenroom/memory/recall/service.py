"""Indexes messages and memories, embeds them in the background, and searches them."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import aclosing
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from greenroom.errors import InputError, ModelError
from greenroom.memory.embedding import Embeddings, Floats
from greenroom.memory.recall import reading, reranking, store
from greenroom.memory.recall.cache import IndexCache
from greenroom.memory.recall.candidates import Candidates
from greenroom.memory.recall.index import MemoryIndex, pack
from greenroom.memory.recall.query import SearchQuery, read_query
from greenroom.memory.recall.ranking import Hit, SearchView, facts_among, rank, with_updates
from greenroom.memory.recall.store import AddedKind, Memory
from greenroom.memory.recall.tables import memories, passages
from greenroom.models.builtin.reranker import Reranker
from greenroom.models.builtin.work import in_background
from greenroom.models.protocol import Progress
from greenroom.project.folder import Project
from greenroom.project.settings.conditions import Conditions
from greenroom.project.settings.memory import RecallSettings
from greenroom.storage import jobs
from greenroom.storage.database import Database, Transaction
from greenroom.storage.jobs import Job
from greenroom.storage.schema import given
from greenroom.storage.worker import Store
from greenroom.timeline.conversations import Conversation
from greenroom.timeline.messages import StoredMessage
from greenroom.timeline.rewinding import Feature
from greenroom.timeline.scopes import Circumstances, Viewpoint
from greenroom.timeline.tables import revisions
from greenroom.timeline.words import term_ids, terms
from greenroom.types import Player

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
# Two ranges, which the index serves; `!=` would read every row at every start.
_STEMMED_OTHERWISE = (passages.c.stemmer < sa.bindparam("by")) | (passages.c.stemmer > sa.bindparam("by"))
_ANY_WAITING = sa.select(sa.exists().where(passages.c.embedder.is_(None), passages.c.world == sa.bindparam("world")))
_SET_PASSAGE = passages.update().where(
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
            transaction.execute(_SET_PASSAGE, made)
        # Only SQLite's searches keep a cache.
        if rows and not transaction.on_postgresql:
            mark = {"of_world": world, "changed": transaction.new_key()}
            transaction.execute(_MARK_CHANGED, [{**mark, "of_key": key} for key in {row.memory for row in rows}])
        if transaction.execute(_ANY_WAITING, {"world": world}).scalar():
            self.call_for(transaction, world)


class Recall:
    def __init__(
        self, database: Database, embeddings: Embeddings, settings: RecallSettings, stemmer: str = "english"
    ) -> None:
        self._database, self.embeddings, self._stemmer = database, embeddings, stemmer
        self._backlog = Backlog(database, embeddings)
        self._cache = IndexCache(database, embeddings.name, settings.cache_megabytes * 2**20)
        self._reranking = reranking.Reranking(embeddings.folder, embeddings.progress) if settings.rerank else None
        self._embeds = settings.enabled and embeddings.wanted
        self.features = (
            Feature(store.RECORD, on_message=self.index, on_change=store.follow_timeline),
            Feature(JOB, job=self._backlog, job_calls_a_model=False),
            Feature(STEMMING, job=self._stem_again, job_calls_a_model=False),
        )

    @property
    def problem(self) -> str | None:
        """Why the last search was poorer than the settings ask for."""
        return self.embeddings.problem or (self._reranking.problem if self._reranking else None)

    def index(self, transaction: Transaction, conversation: Conversation, message: StoredMessage) -> None:
        """For the transaction that appends or revises the message."""
        if message.text.strip() and not message.silent:
            store.add_message(transaction, conversation.world, self._stemmer, message)
            self._embed_later(transaction, conversation.world)

    def add(
        self,
        transaction: Transaction,
        world: int,
        character: str,
        scope: str,
        text: str,
        *,
        kind: AddedKind,
        at: str,
        made_from: Collection[int] = (),
        base: int | None = None,
        player: str | None = None,
        **columns: object,
    ) -> int:
        """Stores a memory that is not a message, and returns its record's key. `player` is whom it is about."""
        _moment(at)
        row = {"kind": kind, "character": character, "scope": scope, "player": player, "text": text, "at": at}
        key = store.add_text(transaction, world, self._stemmer, row | columns, made_from, base)
        self._embed_later(transaction, world)
        return key

    def tag(
        self,
        transaction: Transaction,
        world: int,
        character: str,
        message: StoredMessage,
        categories: Sequence[str],
        made_from: Collection[int],
    ) -> None:
        """Files the exchange that begins with this message under the categories of the character's thought."""
        if distinct := store.distinct_categories(categories):
            store.add_categories(transaction, world, self._stemmer, character, message, distinct, made_from)
            self._embed_later(transaction, world)

    async def search(
        self,
        viewpoint: Viewpoint,
        query: str,
        *,
        k: int,
        conversation: int | None = None,
        asker: Player | None = None,
        exclude: Collection[int] = (),
        before: int | None = None,
        categories: Sequence[str] = (),
        now: str | None = None,
        rules: Sequence[reading.Rule] = (),
        circumstances: Circumstances | None = None,
        updates: bool = False,
    ) -> list[Memory]:
        """The best `k` of all that may be known, best first.

        `exclude` has the keys of messages to pass over. `before` hides what arose in `conversation` from that message
        on. `asker` is who "I" is, and `now` is when "yesterday" is counted from. A memory with conditions, which
        `rules` list, is found only in `circumstances` that meet them. With `updates`, later memories that may
        correct the best ones come too.
        """
        if k < 1:
            return []

        async def arisen() -> set[int]:
            if before is None or conversation is None:
                return set()
            return set(await self._database.read(reading.arisen_since, viewpoint.world, conversation, before))

        allow = (circumstances or Circumstances()).allow
        hidden = await arisen() | {rule.memory for rule in rules if not allow(rule.conditions)}
        viewpoints = reading.with_shared(viewpoint, [rule for rule in rules if rule.memory not in hidden])
        categories = store.distinct_categories(categories)
        depth = max(k, reranking.DEPTH) if self._reranking else k
        read = partial(
            read_query,
            query,
            categories,
            character=viewpoint.character,
            asker=asker.id if asker else None,
            conversation=conversation,
            today=(_moment(now) if now else datetime.now(UTC)).date(),
            stemmer=self._stemmer,
        )
        cut_off, indexes = list[Candidates](), list[MemoryIndex]()
        for each in viewpoints:
            if self._database.engine.dialect.name == "postgresql":
                candidates = Candidates(each, self.embeddings.name, hidden, exclude, bool(categories), depth)
                indexes += await self._database.read(candidates.newest)
                cut_off += [candidates] * bool(candidates.cut_off)
            else:
                indexes += await self._cache.current(each)
        if not (cut_off or any(index.has_more_than(exclude) for index in indexes)):
            return []
        asked = await self._with_vectors(read(indexes), categories)
        for candidates in cut_off:
            await self._database.read(candidates.add_older, asked)
            # It may name one of the speakers who have joined the indexes.
            asked = replace(read(indexes), vector=asked.vector, categories=asked.categories)
        if cut_off and updates:
            view = SearchView(indexes, hidden, exclude)
            for fact, candidates in product(facts_among(view, rank(view, asked, depth))[:1], cut_off):
                await self._database.read(candidates.add_older, fact.as_query(asked))

        def ranked() -> list[Hit]:
            view = SearchView(indexes, hidden, exclude)
            hits = rank(view, asked, depth)
            return with_updates(view, asked, hits) if updates else hits

        found = await self._confirmed(ranked, viewpoints, allow, indexes, hidden, arisen)
        return (await self._reranking.rerank(asked.text, found))[:k] if self._reranking else found

    def drop_caches(self) -> None:
        self._cache.clear()
        self.embeddings.drop_queries()

    def reindex_if_needed(self, transaction: Transaction) -> None:
        stale = sa.select(passages.c.world).where(_STEMMED_OTHERWISE).distinct()
        for world in [*transaction.execute(stale, {"by": self._stemmer}).scalars()]:
            jobs.enqueue(transaction, world, STEMMING, {}, topic=STEMMING)
        if self._embeds:
            self._backlog.restart(transaction)

    async def _stem_again(self, job: Job) -> Store:
        def one_batch(transaction: Transaction) -> None:
            rows = transaction.execute(
                _TEXTS.where(_STEMMED_OTHERWISE), {"world": job.world, "by": self._stemmer}
            ).all()
            for row in rows:
                place = {"in_world": job.world, "of_memory": row.memory, "at_start": row.start}
                transaction.execute(_SET_PASSAGE, place | store.searchable(row.text or "", self._stemmer))
            if len(rows) == _BATCH:
                jobs.enqueue(transaction, job.world, STEMMING, {}, topic=STEMMING)
            else:
                store.expire_caches(transaction)

        return one_batch

    async def _with_vectors(self, query: SearchQuery, categories: Sequence[str]) -> SearchQuery:
        said = await self.embeddings.embed([query.meaning]) if query.meaning.strip() else None
        filed = await self.embeddings.embed(categories) if categories else None
        return replace(
            query,
            vector=None if said is None else said[0],
            categories=[
                (term_ids(terms(category, self._stemmer)).tolist(), None if filed is None else filed[number])
                for number, category in enumerate(categories)
            ],
        )

    async def _confirmed(
        self,
        ranked: Callable[[], list[Hit]],
        viewpoints: list[Viewpoint],
        allow: Callable[[Conditions | None], bool],
        indexes: list[MemoryIndex],
        hidden: set[int],
        arisen: Callable[[], Awaitable[set[int]]],
    ) -> list[Memory]:
        """Ranks again, without them, for as long as the database disowns a hit or something that it leans on."""
        while hits := await self._cache.use(indexes, ranked):
            keys, others = {hit.memory for hit in hits}, {key for hit in hits for key in hit.leans_on}
            described, live = await self._database.read(reading.confirm, viewpoints, keys, others)
            stale = (keys - described.keys()) | {key for key in others if not live.get(key)}
            # A job may have written about the hidden messages since the search began.
            stale |= (keys | others) & await arisen()
            # And a memory with conditions may have been added since the rules were read.
            stale |= {key for key, each in described.items() if not allow(reading.conditions_from(each.conditions))}
            if not stale:
                return [_as_memory(hit, described[hit.memory]) for hit in hits]
            hidden.update(stale)
            # A deleted row leaves no change behind for a cache to read.
            for index in indexes:
                await self._cache.use(indexes, partial(index.discard, stale - live.keys()))
        return []

    def _embed_later(self, transaction: Transaction, world: int) -> None:
        if self._embeds:
            self._backlog.call_for(transaction, world)


def _moment(at: str) -> datetime:
    try:
        return datetime.fromisoformat(at)
    except ValueError:
        raise InputError(f"A time should be in ISO form, such as 2030-05-17T21:30:00Z, not {at!r:.60}.") from None


def _as_memory(hit: Hit, whole: reading.Described) -> Memory:
    memory = whole.as_memory(slice(hit.start, hit.stop))
    return replace(memory, score=hit.score, related=hit.related, updates=str(hit.updates) if hit.updates else None)


async def fetch_for_recall(project: Project, progress: Progress) -> list[tuple[str, Path]]:
    """Each model that the settings use, and the folder that it is kept in."""
    settings, fetched = project.settings.recall, []
    async with aclosing(
        Embeddings(settings, project.environment, progress, None, project.root, project.settings.language)
    ) as embeddings:
        await embeddings.prepare()
        if embeddings.problem:
            raise ModelError(embeddings.problem)
        if embeddings.wanted:
            fetched.append((embeddings.name, embeddings.folder))
        if settings.rerank:
            await in_background(partial(Reranker, embeddings.folder), progress)
            fetched.append(("reranker", embeddings.folder))
    return fetched
