import asyncio
from contextlib import AsyncExitStack
from dataclasses import replace

import pytest

from greenroom.models import attempts, backends
from greenroom.models.registry import Models
from greenroom.project.folder import load_project
from greenroom.storage import opening


@pytest.fixture(autouse=True)
def _short_backoff_and_patient_probes(monkeypatch):
    monkeypatch.setattr(backends, "_PROBE_SECONDS", 60)
    monkeypatch.setattr(attempts, "_FIRST_WAIT", 0.001)


@pytest.fixture
def project(tmp_path):
    """A project with these settings, which sees only the variables given."""

    def make(settings="", **environment):
        (tmp_path / "greenroom.toml").write_text(settings, encoding="utf-8")
        return replace(load_project(tmp_path), environment=environment)

    return make


@pytest.fixture
async def closing():
    async with AsyncExitStack() as stack:
        yield stack


@pytest.fixture
def open_models(project, closing):
    def make(settings="", environment=None, **options):
        models = Models(project(settings, **(environment or {})), **options)
        closing.push_async_callback(models.aclose)
        return models

    return make


@pytest.fixture
def served(open_models):
    """Models whose default is on `server`. `provider` and `role` are more lines for those two tables."""

    def make(server, kind="openai", model="m", provider="", role="", more="", **options):
        settings = f"""
            [providers.home]
            kind = "{kind}"
            url = "{server.url}"
            {provider}
            [models.default]
            model = "home:{model}"
            {role}
            {more}
        """
        return open_models(settings, **options)

    return make


@pytest.fixture
def open_database(tmp_path, closing, storage_url):
    async def make():
        database = await opening.open_database(storage_url, tmp_path / "data")
        closing.push_async_callback(database.close)
        return database

    return make


@pytest.fixture
def until():
    async def wait(condition):
        async with asyncio.timeout(120):
            while not condition():
                await asyncio.sleep(0.005)

    return wait
