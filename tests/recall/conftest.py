from contextlib import AsyncExitStack

import pytest

from support.recall import open_stage


@pytest.fixture
async def start(tmp_path, storage_url):
    """`await start(embedder, **settings)` is one more process on the test's database."""
    async with AsyncExitStack() as stack:
        yield lambda *given, **named: stack.enter_async_context(open_stage(storage_url, tmp_path, *given, **named))


@pytest.fixture
async def stage(start):
    return await start()
