"""Keeps the index in step with the folder, and searches it."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from greenroom.errors import InputError
from greenroom.memory.embedding import Embeddings, Floats
from greenroom.memory.knowledge.cache import PassageCache, content_key
from greenroom.memory.knowledge.formats import articles_from
from greenroom.memory.knowledge.index import UNRELATED, Index, probes_of
from greenroom.memory.knowledge.passages import Excerpt, Passage, excerpts, split
from greenroom.models.protocol import Progress
from greenroom.project.files import Audiences, covered, list_files, read_bytes, stamp
from greenroom.project.settings.conditions import Conditions
from greenroom.project.settings.memory import KnowledgeSettings
from greenroom.timeline.scopes import Circumstances

_Stamps = Mapping[str, tuple[int, int] | None]
# Passages embedded between two reports of progress.
_BATCH = 16
# Long enough to read a page that was just saved, too short for a player to notice.
_GRACE_SECONDS = 0.1


@dataclass(frozen=True)
class _File:
    """One version of a file. `vectors` were made by `embedder`. An unreadable file has no passages."""

    stamp: tuple[int, int] | None
    key: str = ""
    passages: Sequence[Passage] = ()
    warnings: Sequence[str] = ()
    embedder: str | None = None
    vectors: Floats | None = field(default=None, repr=False, compare=False)


class FileConditions:
    """Applies `[knowledge.conditions]` to some files."""

    def __init__(self, table: Mapping[str, Conditions], names: Collection[str]) -> None:
        self.warnings: list[str] = []
        self.of: dict[str, list[Conditions]] = {}
        for pattern, conditions in table.items():
            for name in covered("knowledge", "conditions", pattern, names, "has its conditions", self.warnings):
                self.of.setdefault(name, []).append(conditions)


class Knowledge:
    def __init__(
        self,
        folder: Path,
        cache: Path,
        settings: KnowledgeSettings,
        embeddings: Embeddings,
        progress: Progress | None = None,
        stemmer: str = "english",
        groups: Collection[str] = (),
    ) -> None:
        self._stemmer, self._groups = stemmer, groups
        self._folder = folder
        self._cache = PassageCache(cache)
        self._settings = settings
        self._embeddings = embeddings
        self._progress = progress
        self._files: dict[str, _File] = {}
        self._index: Index | None = None
        self._audiences = Audiences("knowledge", {}, ())
        self._conditions = FileConditions({}, ())
        self._folder_warnings: list[str] = []
        self._refreshing: asyncio.Task[None] | None = None
        self._awaited = False
        self._text_read = asyncio.Event()

    @property
    def warnings(self) -> list[str]:
        """What is wrong with the folder as it was last read."""
        of_files = [warning for file in self._files.values() for warning in file.warnings]
        ours = [self._cache.warning] if self._cache.warning else []
        return [*self._folder_warnings, *self._audiences.warnings, *self._conditions.warnings, *of_files, *ours]

    async def refresh(self) -> None:
        """Indexes what has changed. Cancelling the wait leaves the work running; `aclose` stops it."""
        if self._refreshing and not self._refreshing.done():
            # That one may have listed the folder before the change that the caller has in mind.
            await asyncio.wait([self._refreshing])
        await asyncio.shield(self._start_refresh(awaited=True))

    async def search(
        self, character: str, queries: Sequence[str], tokens: int, circumstances: Circumstances | None = None
    ) -> list[Excerpt]:
        """What this character may know that bears on any of the queries: best file first, each in reading order."""
        if tokens <= 0 or not self._settings.passages or not (self._files or self._folder.exists()):
            return []
        if self._index is None:
            await asyncio.shield(self._start_refresh(awaited=True))
        stamps, self._folder_warnings = await asyncio.to_thread(self._scan)
        if stamps != {name: file.stamp for name, file in self._files.items()} and self._is_idle():
            self._start_refresh()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._text_read.wait(), _GRACE_SECONDS)
        # A file that has changed may now be meant for fewer characters, so its old text is not used.
        index, circumstances = self._index, circumstances or Circumstances()
        names = {
            name
            for name, file in self._files.items()
            if file.stamp == stamps.get(name) and self._audiences.allow(name, character)
            if all(map(circumstances.allow, self._conditions.of.get(name, ())))
        }
        probes = probes_of(queries, character, self._stemmer)
        if index is None or not probes or not (known := index.known(names, character, circumstances)).any():
            return []
        vectors = await self._embed_probes(probes)
        embedder = self._embeddings.name
        if vectors is not None and self._lacking_vectors(embedder):
            self._start_refresh()
        hits = await asyncio.to_thread(
            index.search, probes, vectors if index.embedder == embedder else None, known, self._settings
        )
        return excerpts(hits, index.rows, tokens)

    async def aclose(self) -> None:
        if self._refreshing and self._refreshing.cancel():
            await asyncio.wait([self._refreshing])

    async def _embed_probes(self, probes: Sequence[str]) -> Floats | None:
        """One at a time, since a longer list would wait behind the indexing."""
        rows = []
        for text in (*probes, *UNRELATED):
            if (row := await self._embeddings.embed([text])) is None:
                return None
            rows.append(row)
        return np.concatenate(rows)

    def _is_idle(self) -> bool:
        return self._refreshing is None or self._refreshing.done()

    def _start_refresh(self, awaited: bool = False) -> "asyncio.Task[None]":
        if self._refreshing is None or self._refreshing.done():
            self._text_read.clear()
            self._awaited = awaited
            self._refreshing = asyncio.create_task(self._refresh())
        return self._refreshing

    async def _refresh(self) -> None:
        """Words can be searched as soon as the files are read; vectors follow."""
        stamps, self._folder_warnings = await asyncio.to_thread(self._scan)
        before = self._files
        files = {name: before[name] for name in stamps if name in before and before[name].stamp == stamps[name]}
        changed = [name for name in stamps if name not in files]
        # A copy can keep a file's size and time, so a refresh that was asked for goes by content.
        for name in list(files) if self._awaited else ():
            files[name] = await asyncio.to_thread(self._read, name, stamps[name], before[name])
        for done, name in enumerate(changed):
            self._report("Reading knowledge", done, len(changed))
            files[name] = await asyncio.to_thread(self._read, name, stamps[name], before.get(name))
        self._report("Reading knowledge", len(changed), len(changed))
        if files != before or self._index is None:
            files = dict(sorted(files.items()))
            passages = {name: file.passages for name, file in files.items()}
            index = await asyncio.to_thread(Index, passages, self._index, self._stemmer)
            self._conditions = FileConditions(self._settings.conditions, files)
            self._audiences = Audiences("knowledge", self._settings.characters, files)
            self._publish(files, index)
        self._text_read.set()
        await asyncio.to_thread(self._cache.keep_only, {file.key for file in files.values()})
        if self._embeddings.wanted:
            await self._add_vectors(before)

    def _scan(self) -> tuple[_Stamps, list[str]]:
        files, warnings = list_files(self._folder)
        return {name: stamp(path) for name, path in files.items()}, warnings

    def _read(self, name: str, seen: tuple[int, int] | None, before: _File | None) -> _File:
        path, key = self._folder / name, ""
        try:
            data = read_bytes(path)
            key = content_key(name, data, self._groups)
            if before and before.key == key:
                return replace(before, stamp=seen)
            if cached := self._cache.passages(key):
                return _File(seen, key, *cached)
            warnings: list[str] = []
            articles = articles_from(data, path, warnings)
        except InputError as error:
            return _File(seen, key, warnings=[str(error)])
        passages = [
            passage for number, article in enumerate(articles) for passage in split(article.among(self._groups), number)
        ]
        self._cache.keep_passages(key, passages, warnings)
        return _File(seen, key, passages, warnings)

    def _publish(self, files: dict[str, _File], index: Index) -> None:
        embedder = self._embeddings.name
        own = {name: file.vectors for name, file in files.items() if file.embedder == embedder}
        self._files, self._index = files, index.with_vectors(embedder, own)

    def _lacking_vectors(self, embedder: str) -> list[str]:
        return [name for name, file in self._files.items() if file.passages and file.embedder != embedder]

    async def _add_vectors(self, before: Mapping[str, _File]) -> None:
        embedder, files = self._embeddings.name, dict(self._files)
        lacking = self._lacking_vectors(embedder)
        done, total = 0, sum(len(files[name].passages) for name in lacking)
        try:
            for name in lacking:
                file = files[name]
                vectors = await asyncio.to_thread(self._cache.vectors, file.key, embedder, len(file.passages))
                if vectors is None:
                    vectors = await self._embed(file, before.get(name), embedder, done, total)
                    if vectors is None:
                        break
                    await asyncio.to_thread(self._cache.keep_vectors, file.key, embedder, vectors)
                files[name] = replace(file, embedder=embedder, vectors=vectors)
                done += len(file.passages)
        finally:
            self._report("Indexing knowledge", total, total)
        if done and self._index:
            self._publish(files, self._index)

    async def _embed(self, file: _File, before: _File | None, embedder: str, done: int, total: int) -> Floats | None:
        """An edit costs only the passages that it changed."""
        rows: dict[str, Floats] = {}
        if before and before.embedder == embedder and before.vectors is not None:
            rows = {passage.embedded: row for passage, row in zip(before.passages, before.vectors, strict=True)}
        texts = [passage.embedded for passage in file.passages]
        new = [text for text in dict.fromkeys(texts) if text not in rows]
        for start in range(0, len(new), _BATCH):
            self._report("Indexing knowledge", done + start, total)
            batch = new[start : start + _BATCH]
            vectors = await self._embeddings.embed(batch, backlog=True)
            if vectors is None or self._embeddings.name != embedder:
                return None
            rows.update(zip(batch, vectors, strict=True))
        return np.array([rows[text] for text in texts], np.float32)

    def _report(self, task: str, done: int, total: int) -> None:
        # A bar that nobody waits for would only break into the chat.
        if self._progress and self._awaited and total:
            self._progress.update(task, done, total)
