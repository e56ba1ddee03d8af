"""A token for one world learns nothing of another, on any route. New routes are swept as they are added."""

import json
import re

from fastapi.routing import iter_route_contexts

from greenroom.storage import jobs
from greenroom.testing import ScriptedModel
from greenroom.timeline.conversations import find_world

from support.projects import each, query, says
from support.server import bearer, serving
from support.sockets import playing

OURS, THEIRS, NOWHERE = "slot-1", "zebra-realm", "quagga-realm"
PUBLIC = {"/healthz", "/openapi.json", "/", "/studio/{name}", "/studio/sign-in"}
# Outside a world, a client token gets these and no more.
FOR_CLIENTS = {"/v1/status", "/v1/worlds", "/v1/personalities"}
# The endpoints that imitate other services name a world in ways of their own, which their own tests try.
IMITATIONS = re.compile(r"/(ollama|openai)\b|/v1/(models|chat|completions)\b")
ADMINS_IN_A_WORLD = {"set_relationship", "reset_relationships", "set_standing", "forget"}
ANN = {"id": "p1", "name": "Ann"}
# The same ids in both worlds, so that a query that forgets the world would find the other's rows.
IDS = {"conversation": "c", "id": "m1", "name": "s", "player": "p1", "character": "odile"}
QUERY = {"q": "secret", "character": "odile", "player": "p1"}
SPEAKING = {"character": "odile", "player": ANN}
BODIES = {
    "send": {**SPEAKING, "text": "What is the secret?"},
    "edit": {"text": "Changed."},
    "greet": SPEAKING,
    "rewind": {"to": "m1"},
    "speak": SPEAKING,
    "say": {**SPEAKING, "text": "All aboard."},
    "event": {"what": "fell", "who": ANN, "present": ["odile"], "remark": True},
    "idle": {"present": ["odile"], "always": True},
    "outcome": {"action": "doEmote"},
    "answer_lookup": {"answer": 7},
    "set_state": {"character": "odile", "player": "p1", "values": {"gate": "open"}},
    "sync": {**SPEAKING, "messages": [{"id": "m1", "kind": "player", "text": "A secret?"}]},
    "notes": SPEAKING,
    "add_memory": {"character": "odile", "text": "A note."},
    "put_characters": {"characters": [{"id": "m1"}]},
    "copy_save": {"to": "slot-2"},
}


async def fill(engine, world, word):
    """Puts the word into everything that a world can hold."""
    place = {"world": world, "conversation": "c"}
    player = {"id": "p1", "name": word}
    await engine.cast.put("m1", name=word, personality=word, world=world)
    await engine.cast.put(word, world=world)
    await engine.send(f"The secret is {word}.", character="odile", player=player, id="m1", facts={"x": word}, **place)
    await engine.send(word, character="odile", player=word, world=world, conversation=word)
    await engine.scenarios.edit({"secret": word}, character="odile", player="p1", **place)
    await engine.memory.add(f"The secret is {word}.", character="odile", world=world)
    await engine.drain()
    for name in ("s", word):
        await engine.saves.save(name, world=world)


def fail_a_job(transaction):
    jobs.enqueue(transaction, find_world(transaction, THEIRS), "doomed", {})
    (job,) = jobs.claim(transaction, ["doomed"], 1, 60)
    jobs.release(transaction, job, None, "It choked on a zebra.")


async def contents(engine, world):
    return (
        await engine.messages(world=world, conversation="c"),
        await engine.scenarios.state(character="odile", player="p1", world=world, conversation="c"),
        await engine.relationships.all(world=world),
        await engine.memory.export(world=world),
        await engine.cast.all(world=world),
        await engine.saves.all(world=world),
    )


def every_route(app):
    """Reads come first and deletions last, so that each finds something to work on."""
    found = [(method, route) for route in iter_route_contexts(app.routes) for method in route.methods or ()]
    found = [(method, route) for method, route in found if method not in ("HEAD", "OPTIONS")]
    return sorted(found, key=lambda each: (each[0] != "GET", each[0] == "DELETE", -len(each[1].path)))


def filled(route, world):
    return {name: {**IDS, "world": world}.get(name, "x") for name in re.findall(r"\{(\w+)", route.path)}


async def test_a_token_for_one_world_reads_and_changes_nothing_of_another(open_engine):
    model = ScriptedModel(
        lambda request: "Zebra." if "zebra" in str(request) else "Aye.", ratings={"secret": "POSITIVE"}
    )
    tree = each(query("Is it late?", no=says("It is early.")))
    engine = await open_engine(model, "[notepad]\nevery = 1\n[journal]\nevery = 2\n", tree=tree, background=False)
    await fill(engine, THEIRS, "zebra")
    await fill(engine, OURS, "otter")
    await engine.database.write(fail_a_job)
    token = await engine.tokens.create("game", worlds=["slot-*"], traces=True, rate=0)
    before, seen = await contents(engine, THEIRS), []
    model.requests.clear()

    async with serving(engine) as client, playing(client.url, token) as game:

        async def call(method, route, world, headers=None):
            path = route.path_format.format(**filled(route, world))
            extra = {"params": QUERY} if method in ("GET", "DELETE") else {"json": BODIES.get(route.name, {})}
            return await client.request(method, path, headers=headers or bearer(token), **extra)

        async def frame(method, route, world):
            fields = QUERY if method in ("GET", "DELETE") else BODIES.get(route.name, {})
            return await game.ask(route.name, **{**fields, **filled(route, world)})

        assert (await client.get("/v1/jobs")).json()["errors"]
        assert (await game.ask("status")) == {"jobs": {"pending": 0, "failed": 0}}
        assert (await game.ask("copy_save", world=OURS, name="s", to="elsewhere"))["status"] == 403
        operations, swept = client.app.state.operations.routes, set()
        for method, route in every_route(client.app):
            where = f"{method} {route.path}"
            if route.path_format not in PUBLIC:
                assert (await call(method, route, OURS, {"Authorization": ""})).status_code == 401, where
            ours = await call(method, route, OURS)
            seen.append(ours.text)
            if "{world}" in route.path:
                theirs, nowhere = await call(method, route, THEIRS), await call(method, route, NOWHERE)
                assert (theirs.status_code, theirs.text) == (403, nowhere.text), where
                assert (ours.status_code == 403) == (route.name in ADMINS_IN_A_WORLD), where
                assert ours.status_code != 422 or route.name == "import_save", f"{where} needs a body: {ours.text}"
            elif route.path_format not in PUBLIC and not IMITATIONS.match(route.path):
                assert ours.status_code == (200 if route.path in FOR_CLIENTS else 403), where
            if route.name in operations and operations[route.name].endpoint is route.endpoint:
                swept.add(route.name)
                assert ((await frame(method, route, OURS) or {}).get("status") == 403) == (ours.status_code == 403)
                if "{world}" in route.path:
                    assert (await frame(method, route, THEIRS))["status"] == 403, where
        seen.append(json.dumps(game.frames))

    assert swept == set(operations) > set(BODIES)
    everything = " ".join([*seen, *model.prompts()]).lower()
    assert "otter" in everything
    assert "zebra" not in everything
    assert await contents(engine, THEIRS) == before
