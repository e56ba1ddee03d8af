"""Fetches recall's models ahead of time, for offline use."""

from contextlib import aclosing
from functools import partial
from pathlib import Path

from greenroom.errors import ModelError
from greenroom.memory.embedding import Embeddings
from greenroom.models.builtin.reranker import Reranker
from greenroom.models.builtin.work import in_background
from greenroom.models.protocol import Progress
from greenroom.project.folder import Project


async def fetch_for_recall(project: Project, progress: Progress) -> list[tuple[str, Path]]:
    """Each model that the settings use, and the folder that it is kept in."""
    settings, fetched = project.settings.recall, []
    async with aclosing(Embeddings(settings, project.environment, progress, root=project.root)) as embeddings:
        await embeddings.prepare()
        if embeddings.problem:
            raise ModelError(embeddings.problem)
        if embeddings.wanted:
            fetched.append((embeddings.name, embeddings.folder))
        if settings.rerank:
            await in_background(partial(Reranker, embeddings.folder), progress)
            fetched.append(("reranker", embeddings.folder))
    return fetched
