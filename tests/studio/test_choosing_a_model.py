"""Finding, trying and saving a model, over HTTP. The search is pointed only at servers that a test has started."""

import os
from contextlib import asynccontextmanager

import pytest

import greenroom
from greenroom.models import nearby

from support.fake_openai import FakeOpenAI, Status
from support.projects import write_project
from support.server import serving

KEY = "hunter2-hunter2-hunter2"
TOML = "# Mine\n[recall]\nenabled = false\n[sentiment]\nenabled = false\n"


@asynccontextmanager
async def studio(folder, **files):
    project = write_project(folder, TOML, files=files)
    async with greenroom.open(project, background=False) as engine, serving(engine) as client:
        client.base_url = f"{client.url}/v1/authoring/"
        yield client, engine


def root_of(server):
    return server.url.removesuffix("/v1")


async def test_the_search_lists_servers_with_models_and_passes_over_anything_else(tmp_path, monkeypatch):
    listed = {"/v1/models": {"data": [{"id": "tiny"}, {"id": "large"}]}}
    with FakeOpenAI("Aye.", routes=listed) as good, FakeOpenAI("Aye.", routes={"/v1/models": {"data": 7}}) as odd:
        monkeypatch.setattr(nearby, "USUAL", [("Good", "other", root_of(good)), ("Odd", "other", root_of(odd))])
        async with studio(tmp_path) as (client, _):
            found = (await client.post("models/search")).json()["items"]
    assert found == [{"name": "Good", "provider": "other", "url": root_of(good), "models": ["tiny", "large"]}]


async def test_a_key_is_saved_for_its_own_server_alone_and_never_shown(tmp_path):
    with FakeOpenAI("Good evening.") as first, FakeOpenAI("Hello.") as second:
        async with studio(tmp_path, **{".env": "# Keys\nOTHER=café"}) as (client, engine):
            choice = {"provider": "other", "url": first.url, "model": "tiny", "key": KEY}
            tried = await client.post("models/choice/try", json=choice)
            assert "Good evening." in tried.text
            assert KEY not in (tmp_path / ".env").read_text(encoding="utf-8")

            saved = await client.put("models/choice", json=choice)
            assert (await engine.send("Hello", player="Ann")).reply.text == "Good evening."
            assert first.headers[-1]["authorization"] == f"Bearer {KEY}"
            assert (tmp_path / ".env").read_text(encoding="utf-8").startswith("# Keys\nOTHER=café\n")
            shown = [each.text for each in (tried, saved, await client.get("models"), await client.get("project"))]
            written = [each.read_bytes() for each in tmp_path.rglob("*") if each.is_file() and each.name != ".env"]
            assert not any(KEY in each for each in shown)
            assert not any(KEY.encode() in each for each in written)

            await client.put("models/choice", json={"provider": "other", "url": second.url, "model": "tiny"})
            assert (await engine.send("Again", player="Ann")).reply.text == "Hello."
            assert KEY not in str(second.headers)
    assert (tmp_path / "greenroom.toml").read_text(encoding="utf-8").startswith(TOML)


async def test_a_server_that_repeats_a_wrong_key_does_not_show_it_and_a_new_file_of_keys_is_private(tmp_path):
    with FakeOpenAI(lambda body: Status(401, {"error": {"message": f"{KEY} is wrong"}})) as server:
        async with studio(tmp_path) as (client, _):
            choice = {"provider": "other", "url": server.url, "model": "tiny", "key": KEY}
            tried = await client.post("models/choice/try", json=choice)
            assert (tried.json()["items"][0]["findings"][0]["level"], KEY in tried.text) == ("error", False)
            await client.put("models/choice", json=choice)
    assert os.name == "nt" or (tmp_path / ".env").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        ({"provider": "other", "url": "localhost", "model": "m"}, "The address should be"),
        ({"provider": "openai", "model": ""}, "names no model"),
        ({"provider": "openai", "model": "m", "key": "a\nGREENROOM_ADMIN_TOKEN=b"}, "Copy it again"),
        ({"provider": "nobody", "model": "m"}, "no provider"),
    ],
)
async def test_a_bad_choice_is_refused_and_nothing_is_written(tmp_path, choice, cause):
    async with studio(tmp_path) as (client, _):
        before = (tmp_path / "greenroom.toml").read_bytes()
        assert cause in (await client.put("models/choice", json=choice)).json()["error"]["message"]
    assert ((tmp_path / "greenroom.toml").read_bytes(), (tmp_path / ".env").exists()) == (before, False)
