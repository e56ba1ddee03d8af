"""Tokens, rates, origins and sizes."""

import json
import os

import pytest
from websockets.exceptions import InvalidStatus

from greenroom import Grant, InputError, ModelError, RateLimitError, StorageError
from greenroom.access.grants import Rates
from greenroom.access.tokens import admin_token
from greenroom.frontends.server.running import listening
from greenroom.project.folder import load_project
from greenroom.project.settings.frontends import ServerSettings
from greenroom.testing import ScriptedModel

from support.projects import write_project
from support.server import ADMIN_TOKEN, bearer, error_of, serving
from support.sockets import playing

PLACE = {"world": "slot-1", "conversation": "c"}
C = "/v1/worlds/slot-1/conversations/c"
HELLO = {"player": {"id": "p1"}, "text": "Hello", "id": "m1"}


@pytest.mark.parametrize(
    ("pattern", "allowed", "refused"),
    [
        ("slot-*", ["slot-", "slot-1", "slot-a/b\nc"], ["slot", "Slot-1", "my-slot-1"]),
        ("slot-1", ["slot-1"], ["slot-10", "slot-1\n"]),
        ("[EU] Realm?", ["[EU] Realm?"], ["E Realm?", "[EU] Realms"]),
        ("a.*.z", ["a.b.z"], ["ab.z", "a.b.zz"]),
    ],
)
def test_only_a_star_is_special_in_a_pattern(pattern, allowed, refused):
    assert list(filter(Grant("game", (pattern,)).allows, allowed + refused)) == allowed


def test_settings_are_read_as_people_type_them_or_the_fix_is_named():
    read = ServerSettings(host=" ::1 ", origins=[" * "])
    assert (read.host, read.origins) == ("::1", ("*",))
    for mistake, fix in [
        ({"host": "http://localhost"}, "like 127.0.0.1"),
        ({"host": "localhost:8700"}, "`port`"),
        ({"host": " "}, "not a host"),
        ({"origins": ["file:///C:/game/index.html"]}, '"null"'),
        ({"request_megabytes": 1e308}, "less than"),
    ]:
        with pytest.raises(ValueError, match=fix):
            ServerSettings(**mistake)


def test_a_rate_is_earned_back_evenly_and_refusals_cost_nothing():
    now = 0
    rates = Rates(lambda: now)
    for _ in range(6):
        rates.spend("a", 6)
    for now in (0, 4):
        with pytest.raises(RateLimitError) as refusal:
            rates.spend("a", 6)
        assert refusal.value.retry_after == pytest.approx(10 - now)
    rates.spend("b", 6)
    now = 10
    rates.spend("a", 6)
    now = 10_000
    for _ in range(6):
        rates.spend("a", 6)
    with pytest.raises(RateLimitError):
        rates.spend("a", 6)


def test_the_admins_token_is_made_once_for_its_owner_unless_the_environment_has_one(tmp_path, monkeypatch):
    monkeypatch.delenv("GREENROOM_ADMIN_TOKEN", raising=False)
    folder = write_project(tmp_path / "project")
    made, file = admin_token(load_project(folder)), folder / ".greenroom/admin-token"
    assert admin_token(load_project(folder)) == made == file.read_text().strip()
    assert os.name == "nt" or file.stat().st_mode & 0o777 == 0o600
    file.write_text("")
    assert admin_token(load_project(folder)) not in ("", made)
    (folder / ".env").write_text("GREENROOM_ADMIN_TOKEN=from-the-file\n")
    assert admin_token(load_project(folder)) == "from-the-file"
    monkeypatch.setenv("GREENROOM_ADMIN_TOKEN", "пароль")
    with pytest.raises(InputError, match="GREENROOM_ADMIN_TOKEN"):
        admin_token(load_project(folder))


async def test_a_client_token_from_making_to_revoking(open_engine):
    engine = await open_engine(ScriptedModel(), "[server]\nrate = 1\n")
    async with serving(engine) as client:

        async def make(name, **more):
            return await client.post("/v1/tokens", json={"name": name, "worlds": ["slot-*"], **more})

        game, hasty = (await make("game", rate=0)).json()["token"], (await make("hasty")).json()["token"]
        assert [(await make(name)).status_code for name in ("game", "admin")] == [409, 422]
        listed = await client.get("/v1/tokens")
        assert [(item["name"], item["rate"]) for item in listed.json()["items"]] == [("game", 0), ("hasty", None)]
        assert game not in listed.text
        assert not any(game.encode() in file.read_bytes() for file in engine.project.data.glob("greenroom.db*"))

        for header in ("", "Bearer", "Bearer wrong", f"Basic {game}", game, "Bearer é".encode()):
            refused = await client.post(f"{C}/messages", content=b"{", headers={"Authorization": header})
            assert (*error_of(refused)[:2], refused.headers["WWW-Authenticate"]) == (401, "unauthorized", "Bearer")
        assert (await client.post(f"{C}/messages", json=HELLO, headers=bearer(game))).status_code == 200
        for traced in (
            await client.get(f"{C}/messages/m1/trace", headers=bearer(game)),
            await client.post(f"{C}/regenerate", json={"stream": True, "stages": True}, headers=bearer(game)),
        ):
            assert error_of(traced)[:2] == (403, "forbidden")

        async with playing(client.url, hasty) as socket:
            slowed = await client.get("/v1/status", headers=bearer(hasty))
            assert error_of(slowed)[:2] == (429, "rate_limited")
            assert 1 <= int(slowed.headers["Retry-After"]) <= 60
            for op in ("status", "nonsense"):
                answer = await socket.ask(op)
                assert (answer["status"], 1 <= answer["retry_after"] <= 60) == (429, True)

        async with playing(client.url, game) as socket:
            assert (await socket.ask("messages", **PLACE))["items"]
            assert (await client.delete("/v1/tokens/game")).status_code == 200
            assert (await client.get(f"{C}/messages", headers=bearer(game))).status_code == 401
            assert (await socket.until(None, "error"))["data"]["status"] == 401
            assert await socket.close_code() == 1008


async def test_only_the_admin_is_told_of_the_machines_folders_and_addresses(open_engine, monkeypatch, caplog):
    model, files = ScriptedModel("Aye."), {"characters/torn.json": "{"}
    engine = await open_engine(
        model, tree={"type": "add_scenarios", "data": ["Be brief."]}, files=files, background=False
    )
    token, folder = await engine.tokens.create("game", worlds=["slot-*"]), str(engine.folder)
    her = {"character": "odile", "player": {"id": "p1"}, "text": "Hello"}
    await engine.send(**her, **PLACE)
    (engine.folder / "scenarios/plot.json").write_text("{", encoding="utf-8")
    async with serving(engine) as client, playing(client.url, token) as game:

        async def told(method, path, body=None):
            """What the game and the admin are told."""
            return [(await client.request(method, path, json=body, headers=who)).text for who in (bearer(token), {})]

        for file, (ours, admins) in [
            ("plot.json", await told("POST", f"{C}/messages", her)),
            ("plot.json", await told("POST", f"{C}/messages", {**her, "stream": True})),
            ("torn.json", await told("POST", f"{C}/messages", {**her, "character": "torn"})),
            ("torn.json", await told("GET", "/v1/worlds/slot-1/characters")),
            ("plot.json", await told("GET", "/v1/worlds/slot-1/characters/odile")),
        ]:
            assert (file in ours, engine.folder.parent.name in ours) == (True, False), ours
            assert json.dumps(folder)[1:-1] in admins
        assert (await game.ask("send", **PLACE, **her))["warnings"][0].startswith(f"scenarios{os.sep}plot.json:1: ")
        assert engine.folder.parent.name not in str(game.frames)

        model.replies = ModelError("Cannot reach the provider 'home' at http://models.test:8080/v1. Start it.")
        for stream in (False, True):
            ours, admins = await told("POST", f"{C}/messages", {**her, "stream": stream})
            assert ("'home' at [address]. Start it." in ours, "models.test" in admins) == (True, True)

        async def fail(*_):
            raise StorageError("The server at db.test refused the user 'realm'.")

        monkeypatch.setattr(engine.tokens, "find", fail)
        status, _, message = error_of(await client.get("/v1/status", headers=bearer("a stranger")))
        assert (status, "db.test" in message, "db.test" in caplog.text) == (503, False, True)


async def test_only_listed_pages_may_call_and_the_list_is_live(open_engine):
    engine = await open_engine(ScriptedModel(), '[server]\norigins = ["HTTP://Game.test:80/play/"]\n')
    async with serving(engine) as client:
        asking = {"Access-Control-Request-Method": "PATCH", "Access-Control-Request-Headers": "authorization"}
        allowed = await client.options(f"{C}/state", headers={"Origin": "http://game.test", **asking, **bearer("x")})
        assert (allowed.status_code, allowed.headers["Access-Control-Allow-Headers"]) == (200, "authorization")
        for origin in ("http://game.test", client.url):
            # A page must be able to read its errors too.
            failed = await client.get("/v1/status", headers={"Origin": origin, **bearer("wrong")})
            assert (failed.status_code, failed.headers["Access-Control-Allow-Origin"]) == (401, origin)
            async with playing(client.url, ADMIN_TOKEN, origin=origin):
                pass
        for origin in ("http://game.test:81", "https://game.test", "http://game.test.other.test", "null"):
            refused = await client.post(f"{C}/messages", json=HELLO, headers={"Origin": origin})
            assert error_of(refused)[:2] == (403, "forbidden")
            assert "Access-Control-Allow-Origin" not in refused.headers
        with pytest.raises(InvalidStatus, match="403"):
            async with playing(client.url, origin="null"):
                pass
        assert await engine.messages(**PLACE) == []

        write_project(engine.folder, '[server]\norigins = "null"\n')
        assert (await client.post("/v1/reload")).json()["changed"] == ["server.origins"]
        for origin, status in (("null", 200), ("http://game.test", 403)):
            assert (await client.get("/v1/status", headers={"Origin": origin})).status_code == status
        write_project(engine.folder, '[server]\norigins = ["game.test"]\n')
        assert "like http://localhost:8000" in error_of(await client.post("/v1/reload"))[2]


async def test_a_port_in_use_is_named(open_engine):
    async with serving(await open_engine(ScriptedModel())) as client:
        port = client.base_url.port
        with pytest.raises(InputError, match=f"Port {port} is in use.*--port"):
            async with listening(client.app, "127.0.0.1", port):
                pass


async def test_size_is_bounded_however_the_body_comes(open_engine):
    engine = await open_engine(ScriptedModel(), "[server]\nrequest_megabytes = 0.01\nupload_megabytes = 0.1\n")
    long = {**HELLO, "text": "x" * 12_000}

    async def in_chunks(data):
        for start in range(0, len(data), 1000):
            yield data[start : start + 1000]

    async with serving(engine) as client, playing(client.url, ADMIN_TOKEN) as socket:
        data, file = json.dumps(long).encode(), "/v1/worlds/w/saves/s/file"
        for body in (data, in_chunks(data)):
            assert error_of(await client.post(f"{C}/messages", content=body))[:2] == (413, "too_large")
        assert error_of(await client.put(file, content=data))[:2] == (422, "invalid")
        assert "upload_megabytes" in error_of(await client.put(file, content=in_chunks(data * 10)))[2]
        assert (await socket.ask("send", **PLACE, **long))["status"] == 413
        assert await socket.ask("messages", **PLACE) == {"items": [], "next": None}
        await socket.send("send", text="x" * 100_000)
        assert await socket.close_code() == 1009
