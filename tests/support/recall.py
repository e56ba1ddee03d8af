"""Recall on a real database, timeline and worker, without an engine around it."""

import zlib
from contextlib import asynccontextmanager
from dataclasses import replace

import numpy as np

from greenroom import Player
from greenroom.memory.embedding import Embeddings
from greenroom.memory.recall import Recall
from greenroom.project.settings.memory import RecallSettings
from greenroom.storage.opening import open_database
from greenroom.storage.worker import Pace, Worker
from greenroom.timeline import conversations
from greenroom.timeline.messages import NewMessage
from greenroom.timeline.rewinding import Timeline
from greenroom.timeline.scopes import Viewpoint

NOON = "2030-05-17T12:00:00+00:00"


class Thesaurus:
    """An embedder for which the words of one group mean the same."""

    def __init__(self, *groups, name="thesaurus", width=512):
        self.name, self.width, self.seen = name, width, []
        self.meanings = {word: group for group in groups for word in group.split()}

    def embed(self, texts):
        self.seen += texts
        vectors = np.zeros((len(texts), self.width))
        for vector, text in zip(vectors, texts, strict=True):
            for word in text.lower().split():
                word = word.strip(".,?!:")
                meaning = self.meanings.get(word)
                vector[zlib.crc32((meaning or word).encode()) % self.width] += 4 if meaning else 1
        return vectors


class Stage:
    def __init__(self, database, embeddings, settings, watched):
        self.database, self.embeddings = database, embeddings
        self.recall = Recall(database, embeddings, settings)
        self.timeline = Timeline(*(each if watched else replace(each, on_change=None) for each in self.recall.features))
        self.worker = Worker(database, self.timeline.jobs, Pace(backoff=(0.01,)))

    async def write(self, work, where="hall", world="w"):
        """Runs `work(transaction, conversation)`."""
        return await self.database.write(lambda t: work(t, conversations.open_conversation(t, world, where)))

    async def say(self, *texts, by="Ann", where="hall", world="w", circle=None, private=None, **more):
        """Stores messages and returns the last. `by="Maren"` is the character."""
        present, to, at = more.get("present", ["maren"]), more.get("to"), more.get("at", NOON)
        kind, player = ("character", Player("ann", "Ann")) if by == "Maren" else ("player", Player(by.lower(), by))

        def store(transaction, conversation):
            conversation = conversations.admit(transaction, conversation, player, circle, private)
            for text in texts:
                new = NewMessage(kind, by.lower(), by, text, present, player.id, to, at=at)
                message = self.timeline.append(transaction, conversation, new)
            return message

        return await self.write(store, where, world)

    async def note(self, text, scope="circle:", character="maren", kind="note", at=NOON, **more):
        return await self.write(
            lambda t, c: self.recall.add(t, c.world, character, scope, text, kind=kind, at=at, **more)
        )

    async def tag(self, message, *categories, character="maren", made_from=()):
        await self.write(lambda t, c: self.recall.tag(t, c.world, character, message, categories, made_from))

    async def rewind(self, to, where="hall"):
        await self.write(lambda t, c: self.timeline.rewind(t, c, to and to.key), where)

    async def edit(self, message, text, where="hall"):
        return await self.write(lambda t, c: self.timeline.revise(t, c, message, text, []), where)

    async def delete(self, message):
        await self.write(lambda t, c: self.timeline.delete(t, c.world, message))

    async def search(self, query, k=10, character="maren", circle="", alone_with=None, world="w", where="hall", **more):
        here = await self.write(lambda _, conversation: conversation, where, world)
        viewpoint = Viewpoint(here.world, character, circle, alone_with)
        return await self.recall.search(viewpoint, query, k=k, conversation=here.key, **more)

    async def texts(self, query, k=10, **more):
        return [memory.text for memory in await self.search(query, k, **more)]


@asynccontextmanager
async def open_stage(url, folder, model=None, watched=True, environment=None, **settings):
    settings = RecallSettings(**{"embedder": "builtin" if model else "none", **settings})
    environment = {"GREENROOM_MODELS": str(folder / "models")} if environment is None else environment
    embeddings = Embeddings(settings, environment, None, model, folder)
    database = await open_database(url, folder)
    try:
        stage = Stage(database, embeddings, settings, watched)
        await database.write(stage.recall.backlog.restart)
        yield stage
    finally:
        await embeddings.aclose()
        await database.close()
