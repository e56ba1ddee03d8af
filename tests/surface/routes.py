"""The server's routes: as OpenAPI describes them, and from real answers where it does not."""

import asyncio
import json

import httpx2
from surface.schemas import Schemas

import greenroom
from greenroom.frontends.ollama_chat import routes as ollama
from greenroom.frontends.ollama_chat.wire import Generate
from greenroom.frontends.openai import routes as openai
from greenroom.frontends.openai.wire import ChatRequest
from greenroom.frontends.server.app import create_app
from greenroom.frontends.server.routes import metrics

from support.server import PATIENCE

WORLD = "/v1/worlds/{world}"
CONVERSATION = WORLD + "/conversations/{conversation}"
_TOKEN = "the-admin-token"
_STUDIO = "/v1/authoring/"
_GENERATE = "POST /ollama/{token}/api/generate"
_COMPLETE = "POST /v1/chat/completions"


async def routes(engine):
    app = create_app(engine, _TOKEN)
    facts = dict(_described(app.openapi(), app.state.operations.routes))
    for route in (*openai.router.routes, *ollama.router.routes, *metrics.router.routes):
        if "{rest}" not in route.path_format:
            facts |= {f"{method} {route.path_format}": "route" for method in route.methods}
    for route, body in ((_COMPLETE, ChatRequest), (_GENERATE, Generate)):
        schema = body.model_json_schema()
        facts |= {f"{route} body.{name}": fact for name, fact in Schemas(schema.get("$defs")).fields(schema)}
    transport, headers = httpx2.ASGITransport(app), {"Authorization": f"Bearer {_TOKEN}"}
    async with httpx2.AsyncClient(transport=transport, base_url="http://in-process", headers=headers) as client:
        async for subject, answer in _answers(client):
            facts |= _shape(subject, answer)
    for frame in await _frames(app, {"op": "auth", "token": _TOKEN}, {"op": "none such", "ref": 1}):
        facts |= _shape(f"/v1/ws {frame['event']}", frame)
    return facts


def _described(api, operations):
    definitions = api["components"]["schemas"]
    shared = {name: name for name in greenroom.__all__} | {"ErrorBody": "Error"}
    schemas = Schemas(definitions, shared)
    for path, methods in api["paths"].items():
        for method, operation in methods.items() if not path.startswith(_STUDIO) else ():
            route, name = f"{method.upper()} {_short(path)}", operation["operationId"]
            yield route, f"{name}, also on the WebSocket" if name in operations else name
            for each in operation.get("parameters", ()):
                if each["in"] != "path":
                    yield f"{route} {each['in']}.{each['name']}", schemas.describe(each["schema"], each["required"])
            for body in operation.get("requestBody", {}).get("content", {}).values():
                yield from ((f"{route} body.{field}", fact) for field, fact in schemas.fields(body["schema"]))
            for media, body in operation["responses"]["200"].get("content", {}).items():
                if media != "application/json":
                    yield f"{route} gives({media})", "response"
                    continue
                yield f"{route} gives", schemas.type(body["schema"])
                yield from (
                    (f"{route} gives.{field}", fact) for field, fact in schemas.fields(body["schema"], given=False)
                )
    for name in shared.keys() & definitions.keys():
        yield from ((f"{shared[name]}.{field}", fact) for field, fact in schemas.fields(definitions[name], given=False))


def _short(path):
    return path.replace(CONVERSATION, "C").replace(WORLD, "W")


async def _answers(client):
    async def post(path, **body):
        response = await client.post(path, json=body)
        assert response.status_code == 200, response.text
        return response

    said = {"player": {"id": "p1"}, "text": "Hello."}
    stream = await post("/v1/worlds/w/conversations/c/messages", **said, stream=True, stages=True)
    for block in stream.text.strip().split("\n\n"):
        event, data = (line.partition(": ")[2] for line in block.splitlines())
        # The last two hold a Turn.
        yield f"event {event}", None if event in ("turn", "result") else dict.fromkeys(json.loads(data))

    chat = {"model": "odile", "messages": [{"role": "user", "content": "Hello."}]}
    yield f"{_COMPLETE} gives", (await post("/v1/chat/completions", **chat)).json()
    stream = await post("/v1/chat/completions", **chat, stream=True, stream_options={"include_usage": True})
    for line in stream.text.splitlines():
        if line.startswith("data: {"):
            yield f"{_COMPLETE} streams", json.loads(line.removeprefix("data: "))
    yield f"{_COMPLETE} fails", (await client.post("/v1/chat/completions", json={})).json()
    yield "GET /v1/models gives", (await client.get("/v1/models")).json()

    api = f"/ollama/{_TOKEN}/api"
    yield f"{_GENERATE} gives", (await post(f"{api}/generate", prompt="Hello.", stream=False)).json()
    yield f"{_GENERATE} fails", (await client.post(f"{api}/generate", json=[])).json()
    yield "POST /ollama/{token}/api/show gives", (await post(f"{api}/show")).json()
    for name in ("tags", "version"):
        yield f"GET /ollama/{{token}}/api/{name} gives", (await client.get(f"{api}/{name}")).json()


async def _frames(app, *sent):
    """The WebSocket's answer to each of these."""
    inbox, outbox = asyncio.Queue(), asyncio.Queue()
    scope = {"type": "websocket", "path": "/v1/ws", "query_string": b"", "headers": []}
    session = asyncio.create_task(app(scope, inbox.get, outbox.put))
    async with asyncio.timeout(PATIENCE):
        inbox.put_nowait({"type": "websocket.connect"})
        assert (await outbox.get())["type"] == "websocket.accept"
        answers = []
        for frame in sent:
            inbox.put_nowait({"type": "websocket.receive", "text": json.dumps(frame)})
            answers.append(json.loads((await outbox.get())["text"]))
        inbox.put_nowait({"type": "websocket.disconnect"})
        await session
    return answers


def _shape(path, value):
    """The fields that are there. One answer cannot show their types."""
    facts = {} if path.endswith("[]") else {path: "sent"}
    if isinstance(value, dict):
        for name, each in value.items():
            facts |= _shape(f"{path}.{name}", each)
    for each in value if isinstance(value, list) else ():
        facts |= _shape(f"{path}[]", each)
    return facts
