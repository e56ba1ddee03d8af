"""The bytes that each kind of server is sent, and its own oddities."""

import asyncio
import json
import socket
from dataclasses import replace
from types import SimpleNamespace

import pytest

from greenroom import ContextOverflowError, Line, ModelError, PromptMessage, Question
from greenroom.models.endpoints import find_endpoint
from greenroom.models.protocol import Caller, Capacity
from greenroom.project.settings.models import ProviderSettings

from support.fake_openai import FakeOpenAI, Hang, Say, Status, in_turn
from support.fake_prompts import CHAT, REPLY, SCHEMA
from support.fake_servers import FakeAnthropic, FakeGemini, FakeOllama

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

MESSAGES = [{"role": message.role, "content": message.text} for message in CHAT]
SAMPLING = "temperature = 0.7\nrepeat_penalty = 1.1\nmax_tokens = 200"
LLAMA_PROPERTIES = {"default_generation_settings": {"n_ctx": 900}, "chat_template": "{{ messages }}"}


def ignore(piece):
    pass


async def test_a_compatible_server(served):
    with FakeOpenAI() as server:
        models = served(server, role=SAMPLING, environment={"OPENAI_API_KEY": "made-up"})
        await models.complete(replace(REPLY, schema=SCHEMA, stop=("\nAnn:",)), Caller(), ignore)
    assert server.requests == [
        {
            "model": "m",
            "messages": MESSAGES,
            "max_tokens": 200,
            "stream": True,
            "stream_options": {"include_usage": True},
            "temperature": 0.7,
            "repetition_penalty": 1.1,
            "stop": ["\nAnn:"],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "reply", "strict": True, "schema": SCHEMA},
            },
            "chat_template_kwargs": {"enable_thinking": False},
            "reasoning_effort": "none",
        }
    ]
    assert "authorization" not in server.headers[0]


async def test_a_schema_outside_the_strict_subset_is_not_called_strict(served):
    with FakeOpenAI() as server:
        loose = {**SCHEMA, "properties": {"text": {"anyOf": [{"type": "object"}]}}}
        await served(server).complete(replace(REPLY, schema=loose), Caller())
    assert server.requests[0]["response_format"]["json_schema"]["strict"] is False


@pytest.mark.parametrize("path", ["", "/", "/v1/", "/v1/chat/completions"])
async def test_the_ways_that_people_write_an_address(served, path):
    with FakeOpenAI("Evening.") as server:
        models = served(SimpleNamespace(url=server.url.removesuffix("/v1") + path))
        assert (await models.complete(REPLY, Caller())).text == "Evening."


async def test_another_machine_is_reached_through_the_proxy_and_this_one_directly(served, monkeypatch):
    with FakeOpenAI("By proxy.") as proxy, FakeOpenAI("Directly.") as local:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1").removeprefix("http://"))
        monkeypatch.setenv("no_proxy", "elsewhere.invalid")
        proxy.is_chat = lambda path: path.endswith("/completions")
        far = served(SimpleNamespace(url="http://model.invalid/v1"))
        assert (await far.complete(REPLY, Caller())).text == "By proxy."
        assert (await served(local).complete(REPLY, Caller())).text == "Directly."
    assert proxy.paths == ["http://model.invalid/v1/chat/completions"]


async def test_events_with_comments_crlf_several_data_lines_and_a_long_line(served):
    long = "é" * 200_000
    stream = (
        '\ufeffdata: {"choices": [{"delta":\r\ndata: {"content": "A"}}]}\r\n\r\n: waiting\r\n\r\nevent: x\r\n'
        f'data:{{"choices": [{{"delta": {{"content": "{long}"}}, "finish_reason": "stop"}}]}}\n\ndata: [DONE]\n\n'
    )
    with FakeOpenAI(Status(200, stream, {"content-type": "Text/Event-Stream; charset=utf-8"})) as server:
        assert (await served(server).complete(REPLY, Caller(), ignore)).text == "A" + long


async def test_a_closed_port_names_the_address_and_the_fix(served):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{held.getsockname()[1]}"
        with pytest.raises(ModelError, match=f"Cannot reach.*{url}. Start Ollama"):
            await served(SimpleNamespace(url=url), "ollama").complete(REPLY, Caller())


def test_a_missing_key_names_its_variable():
    with pytest.raises(ModelError, match="Set ANTHROPIC_API_KEY"):
        find_endpoint("anthropic", ProviderSettings(), {}).check_key()


@pytest.mark.parametrize(
    ("routes", "role", "capacity"),
    [
        ({}, "", Capacity(8192, 400)),
        ({}, "context = 512", Capacity(512, 170)),
        ({}, "context = 512\nmax_tokens = 5000", Capacity(512, 256)),
        ({}, 'think = "on"', Capacity(8192, 2448)),
        ({"/v1/models": {"data": [{"id": "x"}, {"id": "m", "max_model_len": 3000}]}}, "", Capacity(3000, 400)),
        ({"/v1/models": {"data": [{"owned_by": "llamacpp"}]}, "/props": LLAMA_PROPERTIES}, "", Capacity(900, 300)),
        ({"/v1/models": {"data": [{"id": "m", "context_length": 900}]}}, "context = 4096", Capacity(900, 300)),
        ({"/v1/models": ["odd"]}, "", Capacity(8192, 400)),
    ],
)
async def test_room(served, routes, role, capacity):
    with FakeOpenAI(routes=routes) as server:
        models = served(server, role=role)
        assert [await models.capacity("reply", Caller()) for _ in range(2)] == [capacity, capacity]
    assert [path for path, _ in server.others].count("/v1/models") == 1


@pytest.mark.parametrize("status", [200, 400, 500])
async def test_llama_cpps_overflow_teaches_the_real_context(served, status):
    overflow = {"error": {"type": "exceed_context_size_error", "message": "too much", "n_ctx": 600}}
    with FakeOpenAI(Status(status, overflow)) as server:
        models = served(server, "llamacpp")
        with pytest.raises(ContextOverflowError):
            await models.complete(REPLY, Caller())
        assert (await models.capacity("reply", Caller())).context == 600


async def test_a_server_that_will_not_stream_still_reaches_the_listener(served):
    whole = {"choices": [{"message": {"content": [{"type": "thinking"}, {"type": "text", "text": "Evening."}]}}]}
    with FakeOpenAI(Status(200, whole)) as server:
        pieces = []
        done = await served(server).complete(REPLY, Caller(), pieces.append)
    assert pieces == ["Evening."]
    assert done.input_tokens > 0 and done.output_tokens > 0


async def test_half_of_a_surrogate_pair_is_replaced(served):
    with FakeOpenAI("Hi \ud83d") as server:
        assert (await served(server).complete(REPLY, Caller())).text == "Hi ?"


async def test_koboldcpps_errors(served):
    with FakeOpenAI(in_turn(Status(200, "null"), Status(503, {"detail": {"msg": "busy"}}), "Evening.")) as server:
        assert (await served(server, "koboldcpp", "").complete(REPLY, Caller())).text == "Evening."
    with FakeOpenAI(Status(500, {"detail": {"msg": "Error parsing input.", "type": "bad_input"}})) as server:
        with pytest.raises(ModelError, match="Error parsing input"):
            await served(server, "koboldcpp").complete(REPLY, Caller())
        sent = [json.dumps({**body, "genkey": ""}) for body in server.requests]
        assert len(sent) == len(set(sent))


async def test_koboldcpp_is_told_to_stop(served, until):
    with FakeOpenAI(Hang(), routes={"/props": LLAMA_PROPERTIES}) as server:
        call = asyncio.create_task(served(server, "koboldcpp", role=SAMPLING).complete(REPLY, Caller()))
        await until(lambda: server.requests)
        call.cancel()
        await asyncio.wait([call])
    assert server.others[-1] == ("/api/extra/abort", {"genkey": server.requests[0]["genkey"]})
    assert server.requests[0]["rep_pen"] == 1.1


async def test_ollama(open_models):
    with FakeOllama() as server:
        models = open_models(f"[models.reply]\n{SAMPLING}", {"OLLAMA_HOST": server.url[7:]}, model="ollama:qwen3:8b")
        await models.complete(replace(REPLY, schema=SCHEMA), Caller())
    assert server.requests == [
        {
            "model": "qwen3:8b",
            "messages": MESSAGES,
            "stream": False,
            "truncate": False,
            "shift": False,
            "options": {"num_ctx": 8192, "num_predict": 200, "repeat_penalty": 1.1, "temperature": 0.7},
            "format": SCHEMA,
            "think": False,
        }
    ]


@pytest.mark.parametrize(
    ("more", "trained", "context"),
    [
        ("[models.reply]\ncontext = 16000", 32768, 16000),
        ("[models.judge]\ncontext = 1000", 32768, 8192),
        ("", 2048, 2048),
    ],
)
async def test_ollama_gets_one_context_for_every_role(served, more, trained, context):
    with FakeOllama("yes", trained=trained) as server:
        models = served(server, "ollama", more=more)
        await models.complete(REPLY, Caller())
        await models.ask([Line("Ann", "Hi.")], [Question("Is Ann here?")], Caller())
    assert [body["options"]["num_ctx"] for body in server.requests] == [context, context]
    assert [body["options"].get("repeat_penalty") for body in server.requests] == [None, 1]


@pytest.mark.parametrize(
    ("model", "capabilities", "think", "sent"),
    [
        ("m", ["thinking"], "auto", [False, True]),
        ("m", ["thinking"], "on", [True, True]),
        ("m", ["thinking"], "off", [False, False]),
        ("m", [], "auto", [False, False]),
        ("m", [], "on", [False, False]),
        ("gpt-oss:20b", ["thinking"], "auto", ["low", "medium"]),
    ],
)
async def test_thinking_for_a_reply_and_for_a_rating(served, model, capabilities, think, sent):
    with FakeOllama("NEUTRAL", capabilities) as server:
        models = served(server, "ollama", model, role=f'think = "{think}"')
        await models.complete(REPLY, Caller())
        await models.rate("Hi.", Caller())
    assert [body["think"] for body in server.requests] == sent
    assert [body["options"]["num_predict"] > 1000 for body in server.requests] == list(map(bool, sent))


async def test_a_model_that_ollama_lacks(served):
    missing = Status(404, {"error": "model 'm' not found"})
    with FakeOllama(missing, routes={"/api/show": missing}) as server, pytest.raises(ModelError, match="ollama pull m"):
        await served(server, "ollama").complete(REPLY, Caller())


async def test_openai(open_models):
    with FakeOpenAI(Say("yes", logprobs=[("yes", {"yes": -0.1, "no": -2.35})])) as server:
        environment = {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "made-up"}
        models = open_models("", environment, model="openai:gpt-5.6")
        await models.complete(REPLY, Caller())
        [answer] = await models.ask([Line("Ann", "Hi.")], [Question("Is Ann here?")], Caller())
    body = server.requests[0]
    assert (body["max_completion_tokens"], body["reasoning_effort"], "max_tokens" in body) == (1024, "none", False)
    assert ["prompt_cache_breakpoint" in json.dumps(each) for each in body["messages"]] == [True, False, True, False]
    assert body["prompt_cache_key"]
    assert server.headers[0]["authorization"] == "Bearer made-up"
    assert answer.confidence == pytest.approx(0.9, abs=0.01)


async def test_a_retiring_model_is_noted_without_a_printed_warning(open_models):
    with FakeOpenAI() as server:
        models = open_models("", {"OPENAI_BASE_URL": server.url}, model="openai:gpt-5-mini")
        await models.complete(REPLY, Caller())
        assert (await models.pool.backend(models.choices.chain("reply", None)[0]).traits()).retiring


async def test_anthropic_caches_up_to_the_changing_part(open_models):
    late_system = (*CHAT[:3], PromptMessage("system", "Notes."), CHAT[3])
    with FakeAnthropic() as server:
        environment = {"ANTHROPIC_BASE_URL": server.url, "ANTHROPIC_API_KEY": "made-up"}
        models = open_models("", environment, model="anthropic:claude-opus-5")
        done = await models.complete(replace(REPLY, messages=late_system), Caller())
    [body] = server.requests
    blocks = [*body["system"], *(block for message in body["messages"] for block in message["content"])]
    assert [block["text"] for block in blocks] == [message.text for message in late_system]
    assert ["cache_control" in block for block in blocks] == [True, False, True, False, False]
    assert {message["role"] for message in body["messages"]} == {"user", "assistant"}
    assert (body["thinking"], done.cached_tokens) == ({"type": "disabled"}, 100)


@pytest.mark.parametrize(("model", "sent"), [("claude-haiku-4-5", 0.7), ("claude-opus-5", None)])
async def test_anthropic_gets_sampling_only_where_it_is_taken(served, model, sent):
    with FakeAnthropic() as server:
        await served(server, "anthropic", model, role=SAMPLING).complete(REPLY, Caller())
    assert server.requests[0].get("temperature") == sent
    assert (server.headers[0]["anthropic-version"] == "2023-06-01") == bool(sent)


async def test_anthropic_discards_a_reply_that_broke_its_schema(served):
    with FakeAnthropic(in_turn(Say("{", "schema_enforcement_failed"), "{}")) as server:
        assert (await served(server, "anthropic", "claude-opus-5").complete(REPLY, Caller())).text == "{}"


@pytest.mark.parametrize(("fake", "kind"), [(FakeAnthropic, "anthropic"), (FakeGemini, "gemini")])
async def test_no_library_sends_the_users_key_to_another_address(served, monkeypatch, fake, kind):
    for variable in "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "GEMINI_API_KEY":
        monkeypatch.setenv(variable, "made-up")
    with fake() as server:
        await served(server, kind).complete(REPLY, Caller())
    assert "made-up" not in json.dumps([server.headers, server.paths])


async def test_gemini(open_models):
    blocked = Status(200, {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}})
    with FakeGemini(blocked) as server:
        environment = {"GOOGLE_GEMINI_BASE_URL": server.url, "GEMINI_API_KEY": "made-up"}
        done = await open_models("", environment, model="gemini:gemini-3.5-flash").complete(REPLY, Caller())
    [body] = server.requests
    assert done.finish == "refused"
    assert body["systemInstruction"]["parts"] == [{"text": "You are Odile."}]
    assert [content["role"] for content in body["contents"]] == ["user", "model", "user"]
    assert server.headers[0]["x-goog-api-key"] == "made-up"


async def test_openrouter_switches_on_caching_for_claude(open_models):
    with FakeOpenAI() as server:
        environment = {"OPENROUTER_BASE_URL": server.url, "OPENROUTER_API_KEY": "made-up"}
        await open_models("", environment, model="openrouter:anthropic/claude:beta").complete(REPLY, Caller())
    [body] = server.requests
    assert ["cache_control" in json.dumps(each) for each in body["messages"]] == [True, False, True, False]
    assert (body["model"], body["reasoning"]) == ("anthropic/claude:beta", {"enabled": False})
