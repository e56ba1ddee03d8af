import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

import greenroom
from greenroom import Completion, ModelError, Usage
from greenroom.models import budget
from greenroom.models.protocol import Caller
from greenroom.testing import ScriptedModel

from support.operations import logged, sample
from support.projects import query, write_project
from support.server import bearer, serving

ROUTE = "/v1/worlds/{world}/conversations/{conversation}/messages"
HELLO = {"character": "odile", "player": {"id": "ann", "name": "Ann"}, "text": "I keep bees."}
REPLY = Completion("Mind the step.", input_tokens=30, output_tokens=20, cached_tokens=10)


@pytest.fixture
def collector():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.posts.append((self.path, self.headers, self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(200)
            self.send_header("content-length", "0")
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.posts, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


async def test_metrics_count_what_happened_and_need_their_own_token_or_the_admins(open_engine):
    model = ScriptedModel([REPLY, ModelError("down")])
    engine = await open_engine(model, files={".env": "GREENROOM_METRICS_TOKEN=for-prometheus"})
    game = await engine.tokens.create("game", worlds=["*"])
    async with serving(engine) as client:
        with logged(engine.project) as log:
            for world in ("private-name", "other"):
                await client.post(ROUTE.format(world=world, conversation="c"), json=HELLO)
            await client.request("BREW", "/made/up?token=abc")
        await engine.drain()
        tokens = ("for-prometheus", game, "wrong")
        answers = [await client.get("/metrics", headers=bearer(token)) for token in tokens]
        assert [answer.status_code for answer in answers] == [200, 403, 401]
        assert (await client.get("/metrics", headers={"Authorization": ""})).status_code == 401
        assert (await client.get("/v1/status", headers=bearer("for-prometheus"))).status_code == 401
        text = (await client.get("/metrics")).text

    expected = [
        ("turns_total", {"outcome": "ok"}, 1),
        ("turns_total", {"outcome": "model_failed"}, 1),
        ("turn_seconds_count", {}, 1),
        ("turns_under_way", {}, 0),
        ("step_seconds_count", {"step": "reply"}, 2),
        ("model_calls_total", {"role": "reply"}, 2),
        ("model_calls_total", {"role": "sentiment", "outcome": "ok"}, 2),
        ("model_tokens_total", {"role": "reply", "kind": "input"}, 30),
        ("model_tokens_total", {"role": "reply", "kind": "output"}, 20),
        ("job_runs_total", {"kind": "sentiment", "outcome": "ok"}, 2),
        ("http_requests_total", {"route": ROUTE, "status": "200"}, 1),
        ("http_requests_total", {"route": ROUTE, "status": "502"}, 1),
        ("http_requests_total", {"route": "other", "method": "other"}, 1),
    ]
    assert [(name, labels, sample(text, f"greenroom_{name}", **labels)) for name, labels, _ in expected] == expected
    assert [word for word in ("private-name", "odile", "BREW", "made/up") if word in text] == []
    assert [(each["route"], each["status"]) for each in log.records("request")][:2] == [(ROUTE, 200), (ROUTE, 502)]
    assert sample(await (await open_engine(model)).metrics(), "greenroom_turns_total") == 0


@pytest.mark.parametrize("with_text", [False, True])
async def test_spans_reach_a_collector_as_one_tree(tmp_path, collector, with_text):
    variables = {
        "EXPORTER_OTLP_ENDPOINT": collector.url,
        "EXPORTER_OTLP_HEADERS": "x-team=ferry",
        "INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": with_text,
    }
    dotenv = "".join(f"OTEL_{name}={value}\n" for name, value in variables.items())
    folder = write_project(tmp_path, tree=query("Has Ann paid?"), files={".env": dotenv})
    model, trace_id = ScriptedModel([REPLY, ModelError("failed: I keep bees")]), "ab" * 16
    async with greenroom.open(folder, models={"default": model}) as engine, serving(engine) as client:
        parent = {"traceparent": f"00-{trace_id}-{'cd' * 8}-01"}
        await client.post(ROUTE.format(world="w", conversation="c"), json=HELLO, headers=parent)
        await client.post(ROUTE.format(world="w", conversation="c"), json=HELLO)
        await engine.drain()

    assert {(path, headers["x-team"]) for path, headers, _ in collector.posts} == {("/v1/traces", "ferry")}
    assert any(b"bees" in body for *_, body in collector.posts) == with_text
    batches = [
        batch for *_, body in collector.posts for batch in ExportTraceServiceRequest.FromString(body).resource_spans
    ]
    spans = {span.span_id: span for batch in batches for scope in batch.scope_spans for span in scope.spans}

    def lineage(span):
        return (*(lineage(spans[span.parent_span_id]) if span.parent_span_id in spans else ()), span.name)

    first = {lineage(span): span for span in spans.values() if span.trace_id.hex() == trace_id}
    call = first[f"POST {ROUTE}", "turn", "reply", "chat ScriptedModel"]
    assert {each.key: each.value.int_value for each in call.attributes}["gen_ai.usage.output_tokens"] == 20
    assert (f"POST {ROUTE}", "turn", "scenario", "chat ScriptedModel") in first
    assert ("job sentiment", "chat ScriptedModel") in map(lineage, spans.values())
    failed = {span.name for span in spans.values() if span.status.code == span.status.STATUS_CODE_ERROR}
    assert failed == {f"POST {ROUTE}", "turn", "reply", "chat ScriptedModel"}


async def test_a_collector_that_cannot_be_served_is_named_and_stops_nothing(open_engine, collector):
    dotenv = f"OTEL_EXPORTER_OTLP_ENDPOINT={collector.url}\nOTEL_EXPORTER_OTLP_PROTOCOL=grpc"
    engine = await open_engine(ScriptedModel(), files={".env": dotenv})
    with logged(engine.project) as log:
        assert (await engine.send("Hi.", player="Ann")).reply
    assert "has to be http/protobuf" in log.records()[0]["message"]


async def test_use_and_cost_are_kept_for_each_world_and_circle(open_engine):
    engine = await open_engine(ScriptedModel(REPLY), "[sentiment]\nenabled = false\n")
    for world, circle in [("w", "a"), ("w", "a-annex"), ("w", "b"), ("other", "a")]:
        await engine.send("Hi.", player="Ann", world=world, circle=circle, conversation=circle)
    models = engine.models
    assert await models.usage(world="w", circle="a", this_month=True) == {"reply": Usage(1, 30, 20, 10)}
    asked = [{}, {"world": "w"}, {"world": "w", "circle": lambda name: name.startswith("a")}]
    assert [(await models.usage(**each))["reply"].calls for each in asked] == [4, 3, 2]
    assert await models.cost() == budget.Cost(0, [])

    # A thousand short prompts, at $3 and $15 for a million tokens: as one long prompt they would cost more.
    used, elsewhere = Usage(1000, 1_000_000, 100_000), budget.UsageCounter(engine.database)
    for model, seller in [("anthropic:claude-sonnet-4-5", "https://api.anthropic.com"), ("own:x", "https://x.test")]:
        elsewhere.add(Caller(None, "w", "b"), budget.Used("reply", model, seller, used))
    await elsewhere.aclose()
    assert await models.cost(world="w", circle="b") == budget.Cost(pytest.approx(4.5), ["own:x"])
    assert await models.cost(world="other") == budget.Cost(0, [])
