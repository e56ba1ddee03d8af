"""Each route does its job, in the shapes that programs are written against."""

import asyncio
from urllib.parse import quote

from greenroom import BudgetError, BusyError, ModelError, ModelTimeoutError
from greenroom.frontends.server.app import create_app
from greenroom.testing import ScriptedModel

from support.commands import REPOSITORY
from support.projects import each, query, says
from support.server import error_of, serving

W = "/v1/worlds/w"
C = f"{W}/conversations/c"
ANN = {"id": "p1", "name": "Ann"}
HAPPY = {"text": "Mind the step.", "actions": [{"type": "doEmote", "emote": "happy"}]}


def said(text, **more):
    return {"character": "odile", "player": ANN, "text": text, **more}


async def ok(request):
    response = await request
    assert response.status_code == 200, response.text
    return response.json()


async def texts(client, place=C):
    return [message["text"] for message in (await ok(client.get(f"{place}/messages")))["items"]]


async def test_a_conversation_from_first_message_to_rewind(open_engine):
    model = ScriptedModel([HAPPY, "Second.", "Third."], answers={"Has Ann paid?": True}, ratings={"coin": "POSITIVE"})
    engine = await open_engine(model, tree=each(query("Has Ann paid?", yes=says("She has paid."))))
    async with serving(engine) as client:
        first = said("Here is my coin.", id="m1", at="2030-05-17T21:30:00Z", facts={"weather": "sleet"}, circle=None)
        turn = await ok(client.post(f"{C}/messages", json=first))
        reply = turn["reply"]["id"]
        assert turn == {
            "message": {"id": "m1"},
            "reply": {
                "id": reply,
                "text": "Mind the step.",
                "chunks": [{"text": "Mind the step.", "delay_ms": 0}],
                "actions": [{"type": "doEmote", "emote": "happy", "id": 0}],
            },
            "scenario": {"vars": {}, "scenarios": ["She has paid."], "state": {}, "block": turn["scenario"]["block"]},
            "sentiment": 0.5,
            "warnings": [],
            "character": "odile",
        }
        assert "sleet" in model.prompts()[0]
        assert await ok(client.post(f"{C}/messages", json=first)) == turn
        assert error_of(await client.post(f"{C}/messages", json=said("Other.", id="m1")))[:2] == (409, "conflict")
        overheard = await ok(client.post(f"{C}/messages", json=said("I keep bees.", id="m2", reply=False)))
        assert (overheard["reply"], len(model.sent())) == (None, 1)

        listed = await ok(client.get(f"{C}/messages"))
        assert listed["next"] is None
        assert [(item["id"], item["speaker"]) for item in listed["items"]] == [
            ("m1", "Ann"),
            (reply, "Odile"),
            ("m2", "Ann"),
        ]
        await engine.drain()
        assert await ok(client.get("/v1/status")) == {"jobs": {"pending": 0, "failed": 0}}
        asking = {"character": "odile", "player": "p1"}
        (best,) = (await ok(client.get(f"{C}/recall", params={**asking, "q": "bees", "k": 1})))["items"]
        assert (best["message"], best["text"], best["score"] > 0) == ("m2", "I keep bees.", True)
        (liking,) = (await ok(client.get(f"{W}/relationships", params=asking)))["items"]
        assert (liking["character"], liking["player"], liking["value"] > 0.5) == ("odile", "p1", True)
        assert "Here is my coin." in str(await ok(client.get(f"{C}/messages/{reply}/trace")))

        assert (await ok(client.patch(f"{C}/messages/m2", json={"text": "I keep goats."})))["text"] == "I keep goats."
        assert (await ok(client.post(f"{C}/regenerate", json={"id": reply})))["reply"]["id"] == reply
        assert await texts(client) == ["Here is my coin.", "Second.", "I keep goats."]
        await ok(client.delete(f"{C}/messages/m2"))
        await ok(client.post(f"{C}/rewind", json={"to": reply}))
        await ok(client.post(f"{C}/regenerate"))
        branches = await ok(client.get(f"{C}/messages/{reply}/alternatives"))
        assert [item["text"] for item in branches["items"]] == ["Second.", "Third."]
        await ok(client.post(f"{C}/rewind", json={"to": None}))
        assert await texts(client) == []
        assert (await ok(client.get("/v1/usage")))["reply"]["calls"] == 3


async def test_a_failed_model_keeps_the_message_and_the_same_id_finishes_the_turn(open_engine):
    model = ScriptedModel()
    failures = [
        (ModelError("It is down."), 502, "model_failed"),
        (ModelTimeoutError("It is late."), 504, "model_timeout"),
        (BusyError("It is full."), 503, "busy"),
        (BudgetError("It is spent.", 41.5), 429, "budget_spent"),
    ]
    async with serving(await open_engine(model)) as client:
        for model.replies, status, code in failures:
            response = await client.post(f"{C}/messages", json=said("Hello", id="m1"))
            assert error_of(response)[:2] == (status, code)
        assert response.headers["Retry-After"] == "42"
        assert await texts(client) == ["Hello"]
        model.replies = "At last."
        again = await asyncio.gather(*(ok(client.post(f"{C}/messages", json=said("Hello", id="m1"))) for _ in range(3)))
        assert again[0] == again[1] == again[2]
        assert await texts(client) == ["Hello", "At last."]


async def test_ids_are_any_text_and_pages_hold_still_while_the_list_changes(open_engine):
    engine = await open_engine(ScriptedModel())
    world, conversation = "EU/Realm 100%", "龙?#/messages"
    ids = ["a/b", "a%2Fb", "a+b c", "привет", "x/trace", "😀", "line\nbreak"]
    place = f"/v1/worlds/{quote(world, safe='')}/conversations/{quote(conversation, safe='')}"
    async with serving(engine) as client:
        for id in ids:
            await ok(client.post(f"{place}/messages", json=said(f"I am {id}", id=id, reply=False)))
        assert [message.id for message in await engine.messages(world=world, conversation=conversation)] == ids

        seen, window = [], {"limit": 3}
        for _ in range(3):
            page = await ok(client.get(f"{place}/messages", params=window))
            window["cursor"] = page["next"]
            for item in page["items"]:
                seen.append(item["id"])
                await ok(client.delete(f"{place}/messages/{quote(item['id'], safe='')}"))
        assert (seen, page["next"], await texts(client, place)) == (ids, None, [])
        assert error_of(await client.get(f"{place}/messages", params={"cursor": "gone"}))[:2] == (409, "conflict")


async def test_scenes(open_engine):
    model = ScriptedModel(HAPPY)
    greeter = {"characters/odile.yaml": "name: Odile\ndescription: She runs the ferry.\ngreeting: Well met.\n"}
    engine = await open_engine(model, tree={"type": "add_scenarios", "data": ["Be brief."]}, files=greeter)
    async with serving(engine) as client:
        made = await ok(client.put(f"{W}/characters/bram", json={"name": "Bram", "personality": "Counts every coin."}))
        assert (made["name"], made["made"]) == ("Bram", True)
        crowd = {"characters": [{"id": f"bot-{number}"} for number in range(3)]}
        drawn = {item["personality"] for item in (await ok(client.put(f"{W}/characters", json=crowd)))["items"]}
        assert drawn <= {item["name"] for item in (await ok(client.get("/v1/personalities")))["items"]}
        await ok(client.delete(f"{W}/characters/bot-1"))
        cast = [item["id"] for item in (await ok(client.get(f"{W}/characters")))["items"]]
        assert sorted(cast) == ["bot-0", "bot-2", "bram", "odile"]
        assert await ok(client.get(f"{W}/characters/bram")) == made

        both, her = {"present": ["odile", "bram"]}, {"character": "odile", "player": ANN}
        assert (await ok(client.post(f"{C}/greet", json=her)))["text"] == "Well met."
        turn = await ok(client.post(f"{C}/messages", json={"player": ANN, "text": "Bram, a word?", **both}))
        assert turn["character"] == "bram"
        spoken = await ok(client.post(f"{C}/speak", json={**her, "direction": "Warn of the storm."}))
        assert "Warn of the storm." in model.prompts()[-1]
        report = {"action": "doEmote", "ok": False, "detail": "her face is frozen"}
        await ok(client.post(f"{C}/messages/{spoken['reply']['id']}/outcome", json=report))
        await ok(client.post(f"{C}/say", json={"character": "odile", "text": "All aboard."}))
        theft = {"what": "stole", "detail": "an oar", "who": ANN, "sentiment": -0.2, "remark": False, **both}
        assert (await ok(client.post(f"{C}/event", json=theft)))["reply"] is None
        assert await ok(client.post(f"{C}/idle", json=both)) is None
        assert (await ok(client.post(f"{C}/idle", json={"present": ["odile"], "players": [ANN], "always": True})))[
            "reply"
        ]
        assert all(words in model.prompts()[-1] for words in ("her face is frozen", "All aboard.", "an oar"))
        await engine.drain()
        assert round(await engine.relationships.get(player="p1", character="bram", world="w"), 2) == 0.3

        await ok(client.post(f"{C}/event", json={"what": "Thunder rolls", "remark": False, **both}))
        recalled = await ok(client.get(f"{C}/recall", params={"character": "bram", "q": "thunder", "k": 1}))
        assert [(item["text"], item["speaker"] or None) for item in recalled["items"]] == [("Thunder rolls", None)]

        pair = {"character": "odile", "player": "p1"}
        await ok(client.patch(f"{C}/state", json={**pair, "values": {"gate": "open"}}))
        assert (await ok(client.get(f"{C}/state", params=pair)))["state"] == {"gate": "open"}


async def test_saves_memory_and_the_admins_routes(open_engine):
    engine = await open_engine(ScriptedModel(), "[notepad]\nevery = 1\n[journal]\nevery = 2\n")
    async with serving(engine) as client:

        async def items(path, field, **params):
            return [item[field] for item in (await ok(client.get(path, params=params)))["items"]]

        await ok(client.post(f"{C}/messages", json=said("Before.")))
        await engine.drain()
        assert await items(f"{W}/notepads", "player") == ["p1"]
        assert await items(f"{W}/journal", "character") == ["odile"]
        await ok(client.put(f"{W}/saves/a%2F1"))
        await ok(client.post(f"{C}/messages", json=said("After.")))
        await ok(client.post(f"{W}/saves/a%2F1/load"))
        await ok(client.post(f"{W}/saves/a%2F1/copy", json={"to": "twin"}))
        file = await client.get(f"{W}/saves/a%2F1/file")
        assert file.headers["Content-Disposition"].endswith("a%2F1.grsave")
        await ok(client.put("/v1/worlds/far/saves/brought/file", content=file.content))
        await ok(client.post("/v1/worlds/far/saves/brought/load"))
        for world in ("w", "twin", "far"):
            assert await texts(client, f"/v1/worlds/{world}/conversations/c") == ["Before.", "Very well."]
        assert await items(f"{W}/saves", "name") == ["a/1"]
        await ok(client.delete(f"{W}/saves/a%2F1"))
        assert error_of(await client.post(f"{W}/saves/a%2F1/load"))[:2] == (404, "not_found")
        await ok(client.delete("/v1/worlds/twin"))
        assert await items("/v1/worlds", "name") == ["far", "w"]
        assert (await items(f"{W}/conversations", "name"), await items(f"{W}/players", "name")) == (["c"], ["Ann"])

        added = await ok(client.post(f"{W}/memories", json={"text": "The rope is rotten."}))
        assert await items(f"{W}/memories", "id") == [added["id"]]
        assert await items(f"{W}/recall", "text", q="rotten rope", k=1) == ["The rope is rotten."]
        assert "The rope is rotten." in (await ok(client.get(f"{W}/memories/export")))["text"]
        await ok(client.delete(f"{W}/memories/{added['id']}"))
        assert await items(f"{W}/memories", "id") == []

        await ok(client.put(f"{W}/relationships", json={"character": "Odile", "player": "Ann", "value": 0.9}))
        assert await items(f"{W}/relationships", "value", player="Ann") == [0.9]
        await ok(client.post(f"{W}/relationships/reset", json={}))
        assert await items(f"{W}/relationships/history", "cause") == ["NEUTRAL", "set", "reset"]
        assert await ok(client.delete(f"{W}/players/p1")) == {"messages": 2}
        assert await texts(client) == []


async def test_bad_input_is_a_4xx_that_names_the_field(open_engine):
    engine = await open_engine(ScriptedModel())
    deep = '{"player": {"id": "p"}, "text": "", "facts": {"a": %s}}'
    bodies = [
        ({"player": ANN}, "text"),
        (said(5), "text"),
        (said("x" * 100_001), "text"),
        (said("Hi", player={"name": "Ann"}), "player.id"),
        (said("Hi", player={"id": 7}), "player.id"),
        (said("Hi", player="Ann"), "player: should be a JSON object"),
        (said("Hi", id=" "), "id"),
        (said("Hi", id="x" * 201), "id"),
        (said("Hi", at="teatime"), "at"),
        (said("Hi", privat=True), "privat"),
        (said("Hi", present="odile"), "present"),
        (said("Hi", facts=[1]), "facts"),
        (said("Hi", actions=[5]), "actions"),
        (said("Hi", actions=["fly"]), "action"),
        (said("Hi", channel="smoke"), "channel"),
        (said("Hi", stream=True, character="nobody"), "character"),
        ({"player": "Ann", "text": "Hi"}, '{"id": "p1", "name": "Ann"}'),
        ([], "body"),
        (b"{", "body"),
        (b'{"te', "starting at character 1"),
        (b"\xff\xfe\xfd", "body"),
        (b"", "body"),
        (b'{"player": {"id": "\\ud800"}, "text": "Hi"}', "player.id"),
        (b'{"player": {"id": "p"}, "text": "Hi", "\\ud800": 1}', "body"),
        ((deep % "NaN").encode(), "facts"),
        ((deep % ("[" * 500 + "]" * 500)).encode(), "facts"),
        ((deep % ("[" * 900 + "]" * 900)).encode(), "facts"),
        ((deep % ("[" * 90_000 + "]" * 90_000)).encode(), "body"),
    ]
    async with serving(engine) as client:
        answers = [
            (await client.post(f"{C}/messages", **{"content" if isinstance(body, bytes) else "json": body}), field)
            for body, field in bodies
        ]
        answers += [
            (await client.post(f"{C}/messages", data={"text": "Hi"}), "Content-Type"),
            (await client.post(f"{C}/rewind", json={}), "to"),
            (await client.get(f"{C}/recall"), "q"),
            (await client.get(f"{C}/recall?q=a&k=-1"), "k"),
            (await client.get(f"{C}/recall?q=a&character=%00"), "character"),
            (await client.get(f"{C}/messages?limit=0"), "limit"),
            (await client.get(f"/v1/worlds/{'w' * 201}/saves"), "world"),
            (await client.get("/v1/worlds/%ff/saves"), "path"),
            (await client.put(f"{W}/relationships", json={"player": "p", "value": 1.01}), "value"),
            (await client.put(f"{W}/characters", json={"characters": [{"id": "a", "card": {"x": 1}}]}), "characters.0"),
            (await client.put(f"{W}/saves/s/file", content=b"not a save"), "save"),
        ]
        for response, field in answers:
            status, _, message = error_of(response)
            assert 400 <= status < 500 and field in message, (field, status, message)
        assert await engine.worlds.all() == []
        assert error_of(await client.get("/v1/nothing"))[:2] == (404, "not_found")
        assert error_of(await client.put(f"{C}/rewind"))[:2] == (405, "method_not_allowed")

        # Half an emoji, as a game that cuts text to length leaves it, and no Content-Type.
        await ok(client.post(f"{C}/messages", content=b'{"player": {"id": "p"}, "text": "Hi \\ud83d"}'))
        assert (await texts(client))[0].startswith("Hi ")


async def test_an_error_of_our_own_has_the_usual_shape_and_keeps_its_text(open_engine, monkeypatch, caplog):
    engine = await open_engine(ScriptedModel())
    monkeypatch.setattr(engine, "usage", lambda: {}["a secret"])
    async with serving(engine) as client:
        status, code, message = error_of(await client.get("/v1/usage"))
    assert (status, code, "secret" in message, "KeyError" in caplog.text) == (500, "internal", False, True)


async def test_the_manual_names_every_operation(open_engine):
    page = (REPOSITORY / "docs/server.md").read_text(encoding="utf-8")
    operations = create_app(await open_engine(ScriptedModel()), "token").state.operations.routes
    assert [name for name in operations if f"`{name}`" not in page] == []


async def test_a_near_miss_is_told_the_route_or_method_that_it_meant(open_engine):
    async with serving(await open_engine(ScriptedModel())) as client:
        for path, advice in {
            f"{C}/events": "Did you mean 'event'?",
            f"{W}/conversation/c/messages": "Did you mean 'conversations'?",
            f"{C}/messages/": "Leave out the slash",
            "/worlds": "with /v1",
            f"{C}/nothing-like-it": "/openapi.json",
        }.items():
            status, _, message = error_of(await client.post(path))
            assert (status, advice in message) == (404, True), message
        refused = await client.post(f"{W}/saves/autosave")
        assert error_of(refused) == (405, "method_not_allowed", "This route takes DELETE or PUT, not POST.")
        assert refused.headers["Allow"] == "DELETE, PUT"
