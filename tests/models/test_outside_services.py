"""How real servers and services fail, and what is made of it."""

import asyncio
import json
import threading

import pytest

from greenroom import ContextOverflowError, ModelError
from greenroom.models import backends
from greenroom.models.protocol import Caller

from support.fake_openai import FakeOpenAI, Hang, Status
from support.fake_prompts import REPLY, saying


def error(status, message, **more):
    return Status(status, {"error": {"message": message, **more}})


@pytest.mark.parametrize(
    ("answer", "context"),
    [
        (error(429, "Request too large for m on tokens per min (TPM): Limit 3000, Requested 5000."), 3000),
        (Status(400, {"error": "Cannot truncate prompt with n_keep (5000) >= n_ctx (4096)"}), 4096),
        (
            Status(
                400, {"error": "The tokens to keep are greater than the context length (n_keep: 5000>= n_ctx: 2048)"}
            ),
            2048,
        ),
        (error(500, "The number of tokens to keep from the initial prompt is greater than the context length"), 8192),
    ],
)
async def test_a_prompt_that_is_too_large_is_not_sent_again_and_teaches_the_size(served, answer, context):
    with FakeOpenAI(answer) as server:
        models = served(server)
        with pytest.raises(ContextOverflowError):
            await models.complete(REPLY, Caller())
        assert (len(server.requests), (await models.capacity("reply", Caller())).context) == (1, context)


@pytest.mark.parametrize(
    "routes",
    [
        {"/api/v0/models": {"data": [{"id": "m", "max_context_length": 131072, "loaded_context_length": 4096}]}},
        {
            "/api/v1/models": {
                "models": [{"key": "m", "loaded_instances": [{"id": "m", "config": {"context_length": 4096}}]}]
            }
        },
    ],
)
async def test_lm_studios_context_is_that_of_the_loaded_model(served, routes):
    with FakeOpenAI(routes=routes) as server:
        assert (await served(server).capacity("reply", Caller())).context == 4096


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (
            error(403, "Input was flagged", metadata={"reasons": ["violence"], "flagged_input": "context window"}),
            "violence.*moderation",
        ),
        (
            error(400, "Provider returned error", metadata={"raw": json.dumps({"error": {"message": "no such tool"}})}),
            "no such tool",
        ),
        (
            error(429, "Provider returned error", metadata={"raw": "m is rate-limited upstream"}),
            "rate-limited upstream",
        ),
    ],
)
async def test_openrouters_real_cause_is_told(served, answer, cause):
    with FakeOpenAI(answer) as server, pytest.raises(ModelError, match=cause) as raised:
        await served(server).complete(REPLY, Caller())
    assert "key" not in str(raised.value)


async def test_a_model_that_hangs_is_passed_over_until_it_answers_again(served, monkeypatch):
    monkeypatch.setattr(backends, "FIRST_WAIT", 0.01)
    back = threading.Event()
    with FakeOpenAI(lambda body: "First." if back.is_set() else Hang()) as first, FakeOpenAI("Second.") as second:
        spare = f'[providers.spare]\nurl = "{second.url}"'
        models = served(first, provider="timeout = 1", role='fallback = "spare:m"', more=spare)
        assert [(await models.complete(REPLY, Caller())).text for _ in range(5)] == ["Second."] * 5
        assert sum(body["max_tokens"] > 1 for body in first.requests) == 1
        back.set()
        async with asyncio.timeout(120):
            while (await models.complete(REPLY, Caller())).text != "First.":
                await asyncio.sleep(0.05)


async def test_slots_that_turn_out_to_share_a_context_take_turns(served):
    lock, both, running = threading.Lock(), threading.Barrier(2, timeout=120), []

    def respond(body):
        with lock:
            running.append(body)
            is_early = len(running) <= 2
        if is_early:
            both.wait()
            return error(500, "Context size has been exceeded.")
        return "Aye."

    properties = {"/props": {"total_slots": 2, "default_generation_settings": {"n_ctx": 1000}}}
    with FakeOpenAI(respond, properties) as server:
        models = served(server, "llamacpp")
        answers = await asyncio.gather(*(models.complete(saying("word " * 300), Caller()) for _ in range(2)))
    assert [each.text for each in answers] == ["Aye."] * 2
