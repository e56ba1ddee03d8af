"""Server-sent events and the WebSocket."""

import asyncio
import json

import pytest
from websockets.exceptions import ConnectionClosed

from greenroom import ModelError, limits
from greenroom.frontends.http import turns
from greenroom.frontends.server.websocket import session
from greenroom.testing import ScriptedModel

from support.server import ADMIN_TOKEN, PATIENCE, HeldReplies, bearer, error_of, serving
from support.sockets import playing, sent_events

PLACE = {"world": "w", "conversation": "c"}
C = "/v1/worlds/w/conversations/c"
HAPPY = {"text": "Mind the step.", "actions": [{"type": "doEmote", "emote": "happy"}]}


def said(text, **more):
    return {"character": "odile", "player": {"id": "p1", "name": "Ann"}, "text": text, **more}


def kinds(events):
    """With each run of one kind as one."""
    names = [name for name, _ in events]
    return [name for name, before in zip(names, [None, *names], strict=False) if name != before]


async def texts(engine):
    return [message.text for message in await engine.messages(**PLACE)]


async def test_a_stream_and_a_socket_tell_the_same_story(open_engine):
    model = ScriptedModel("<think>Be curt.</think>" + json.dumps(HAPPY))
    async with serving(await open_engine(model)) as client, playing(client.url, ADMIN_TOKEN) as game:
        response = await client.post(f"{C}/messages", json=said("Hello", id="m1", stream=True))
        assert response.headers["Content-Type"].startswith("text/event-stream")
        await game.send("send", 7, world="EU/龙", conversation="c", **said("Hello", id="m1"))
        await game.until(7)
        for events in (sent_events(response.text), game.events(7)):
            assert kinds(events) == ["heard", "speaker", "speech", "chunk", "action", "turn", "result"]
            speech, last = [data["text"] for name, data in events if name == "speech"], dict(events)
            assert ("".join(speech), len(speech) > 1, "curt" in str(events)) == ("Mind the step.", True, False)
            whose = {"character": "odile", "reply": last["result"]["reply"]["id"]}
            assert last["heard"] == {"id": "m1"}
            assert last["chunk"] == {**whose, "text": "Mind the step.", "delay_ms": 0}
            assert last["action"] == {**whose, "action": {"type": "doEmote", "emote": "happy", "id": 0}}
        plain = await client.post(f"{C}/messages", json=said("Hello", id="m1"))
        assert sent_events(response.text)[-1] == ("result", plain.json())

        explained = await client.post(f"{C}/regenerate", json={"stream": True, "stages": True})
        assert "recall" in [data["name"] for name, data in sent_events(explained.text) if name == "stage"]
        await game.send("regenerate", "quiet", **PLACE, stream=False)
        await game.until("quiet")
        assert kinds(game.events("quiet")) == ["heard", "speaker", "chunk", "action", "turn", "result"]

        model.replies = ModelError("It is down.")
        name, data = sent_events((await client.post(f"{C}/messages", json=said("Again", stream=True))).text)[-1]
        assert (name, data["status"], data["error"]["code"]) == ("error", 502, "model_failed")
        assert await game.ask("regenerate", **PLACE) == data


async def test_frames_keep_their_order_and_none_waits_for_a_model(open_engine):
    held = HeldReplies()
    engine = await open_engine(ScriptedModel(held), "[server]\nturns_at_once = 3\n")
    async with serving(engine) as client, playing(client.url) as game:
        await game.send("auth", token=ADMIN_TOKEN)
        await game.send("put_character", 0, world="w", id="bram")
        await game.send("send", "slow", **PLACE, **said("Answer slowly.", character="bram"))
        await game.send("send", "dropped", **PLACE, **said("Never mind.", id="m2"))
        await game.send("cancel", "cancel", **PLACE, id="m2")
        assert (await game.until("dropped"))["data"]["error"]["code"] == "stopped"
        assert (await game.until("cancel"))["data"] == {"cancelled": True}
        for number in range(10):
            await game.send("send", number + 1, **PLACE, **said(str(number), reply=False))
        listed = [item["text"] for item in (await game.ask("messages", **PLACE))["items"]]
        assert listed == ["Answer slowly.", "Never mind.", *"0123456789"]
        assert (await game.ask("send", world="w", conversation="other", **said("Quick!")))["reply"]

        for ref in ("second", "third", "fourth"):
            await game.send("send", ref, **PLACE, **said(ref))
        assert "turns_at_once" in (await game.until("fourth"))["data"]["error"]["message"]
        assert "result" not in kinds(game.events("slow"))
        held.release.set()
        assert [(await game.until(ref))["event"] for ref in ("slow", "second", "third")] == ["result"] * 3
        assert (await game.ask("send", **PLACE, **said("fourth")))["reply"]


async def test_a_turn_outlives_its_client(open_engine, monkeypatch):
    monkeypatch.setattr(turns, "KEEP_ALIVE_SECONDS", 0.01)
    held = HeldReplies()
    model = ScriptedModel(held)
    engine = await open_engine(model)
    async with serving(engine) as client:
        plain = asyncio.create_task(client.post(f"{C}/messages", json=said("One, slowly.", id="1")))
        await held.reached()
        plain.cancel()
        async with client.stream("POST", f"{C}/messages", json=said("Two.", id="2", stream=True)) as response:
            async for line in response.aiter_lines():
                if line == ": waiting":
                    break
        async with playing(client.url, ADMIN_TOKEN) as game:
            await game.send("send", **PLACE, **said("Three.", id="3"))
            await game.send("save", world="w", name="on quitting")
        async with asyncio.timeout(PATIENCE):
            while not await engine.saves.all(world="w"):
                await asyncio.sleep(0.01)
        held.release.set()
    assert await texts(engine) == ["One, slowly.", "Two.", "Three.", *["Mind the step."] * 3]
    assert len({request.messages[-1].text.partition("\n\n<")[0] for request in model.sent()}) == 3


@pytest.mark.parametrize("in_time", [True, False])
async def test_a_stopping_server_lets_turns_finish_for_a_while(open_engine, in_time):
    held = HeldReplies()
    engine = await open_engine(ScriptedModel(held), f"[server]\nstop_seconds = {PATIENCE if in_time else 0}\n")
    async with serving(engine) as client, playing(client.url, ADMIN_TOKEN) as game:
        plain = asyncio.create_task(client.post(f"{C}/messages", json=said("One, slowly.")))
        await held.reached()
        await game.send("send", 1, **PLACE, **said("Two."))
        await game.until(1, "heard")
        stopping = asyncio.create_task(client.app.state.service.stop())
        await asyncio.sleep(0)
        assert error_of(await client.get("/healthz"))[:2] == (503, "stopping")
        if in_time:
            assert (await game.ask("send", **PLACE, **said("Too late.")))["status"] == 503
            held.release.set()
        await stopping
        assert (
            (await plain).status_code == (await game.until(1))["data"].get("status", 200) == (200 if in_time else 503)
        )
        assert await game.close_code() == 1001
    assert await texts(engine) == ["One, slowly.", "Two.", *["Mind the step."] * 2 * in_time]


async def test_a_stopping_server_waits_for_a_request_that_is_still_arriving(open_engine):
    engine, arrived = await open_engine(ScriptedModel("Aye."), background=False), asyncio.Event()

    async def slowly():
        await arrived.wait()
        yield json.dumps(said("Farewell.")).encode()

    async with serving(engine) as client, asyncio.timeout(PATIENCE):
        service = client.app.state.service
        late = asyncio.create_task(client.post(f"{C}/messages", content=slowly()))
        while not service._requests:
            await asyncio.sleep(0.01)
        stopping = asyncio.create_task(service.stop())
        assert (await client.get("/healthz")).status_code == 503
        arrived.set()
        await stopping
        assert await texts(engine) == ["Farewell.", "Aye."]
        assert (await late).status_code == 200


async def test_bad_frames_and_sockets_that_do_not_sign_in_or_read(open_engine, monkeypatch):
    engine = await open_engine(ScriptedModel())
    async with serving(engine) as client:
        async with playing(client.url, additional_headers=bearer(ADMIN_TOKEN)) as game:
            assert (await game.until(None, "ready"))["data"] == {"name": "admin", "worlds": ["*"], "traces": True}
            frames = [
                ("{", "frame"),
                ("[]", "frame"),
                (b"\xff", "frame"),
                ("[" * 90_000, "frame"),
                ('{"op": "status", "ref": NaN}', "ref"),
                ('{"op": ["send"]}', "op"),
                ('{"op": "sned"}', "Did you mean 'send'"),
                ('{"op": "send", "world": "w"}', "conversation"),
                ('{"op": "send", "world": "\\ud800", "conversation": "c"}', "world"),
                ('{"op": "send", "world": "w", "conversation": "c", "text": "Hi"}', "player"),
                ('{"op": "state", "world": "w", "conversation": "c", "player": {"id": "p1"}}', "player"),
            ]
            for frame, field in frames:
                await game.socket.send(frame)
                answer = json.loads(await game.socket.recv())["data"]
                assert answer["status"] in (404, 422) and field in answer["error"]["message"], answer
            # Godot sends binary frames unless it is told otherwise, and every number as a float.
            await game.socket.send(json.dumps({"op": "messages", "ref": 1.0, "last": 2.0, **PLACE}).encode())
            assert (await game.until(1))["data"] == {"items": [], "next": None}

            monkeypatch.setattr(limits, "UNREAD_FRAME_BYTES", 10)
            with pytest.raises(ConnectionClosed):
                await game.ask("send", **PLACE, **said("Hello"))
            assert await game.close_code() == 1013
            monkeypatch.undo()

        for first in ({"op": "status"}, {"op": "auth", "token": "wrong"}, {"op": "auth", "token": 5}, None):
            monkeypatch.setattr(session, "SIGN_IN_SECONDS", PATIENCE if first else 0.01)
            async with playing(client.url) as game:
                if first:
                    await game.send(**first)
                assert ((await game.until(None))["data"]["status"], await game.close_code()) == (401, 1008)
