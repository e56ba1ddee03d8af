"""Retries, going on without what is rejected, stop strings and fallbacks."""

import asyncio
import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from greenroom import Completion, Line, ModelError, PromptMessage, Question, Request
from greenroom.models.attempts import TextStream
from greenroom.models.protocol import Caller
from greenroom.models.tokens import estimate_prompt

from support.fake_openai import Cut, FakeOpenAI, Hang, Say, Status, in_turn
from support.fake_prompts import CHAT, REPLY, SCHEMA

EVERYTHING = replace(REPLY, schema=SCHEMA, stop=("###",), top_logprobs=5, temperature=1, sampling={"top_k": 5})


def rejecting(message):
    return Status(400, {"error": {"message": message}})


@pytest.mark.parametrize(
    "answer",
    [
        Status(429, headers={"Retry-After": "7"}),
        Status(429, {"error": {"details": [{"retryDelay": "7s"}]}}),
    ],
)
async def test_the_wait_that_a_server_asks_for_is_kept(served, monkeypatch, answer):
    waits, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: waits.append(seconds) or sleep(0))
    with FakeOpenAI(in_turn(answer, "Evening.")) as server:
        await served(server).complete(REPLY, Caller())
    assert [wait for wait in waits if wait] == [7]


async def test_retry_after_as_a_date_past_the_deadline(served):
    answer = Status(503, headers={"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"})
    with FakeOpenAI(answer) as server, pytest.raises(ModelError):
        await served(server).complete(REPLY, Caller())
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "field",
    ["response_format", "stop", "temperature", "top_k", "stream_options", "reasoning_effort", "chat_template_kwargs"],
)
async def test_only_the_rejected_field_goes(served, field):
    with FakeOpenAI(lambda body: rejecting(f"Unknown parameter: '{field}'") if field in body else "Hi.") as server:
        models = served(server)
        for _ in range(2):
            await models.complete(EVERYTHING, Caller(), lambda piece: None)
    first, second, third = server.requests
    assert set(first) - set(second) == {field}
    assert third == second


async def test_a_clients_rejected_value_costs_nobody_else_the_field(served):
    with FakeOpenAI(lambda body: rejecting("top_k must be positive") if body.get("top_k") == -1 else "Hi.") as server:
        models = served(server)
        await models.complete(replace(REPLY, sampling={"top_k": -1}, from_client=True), Caller())
        await models.complete(EVERYTHING, Caller())
    assert [body.get("top_k") for body in server.requests] == [-1, None, 5]


async def test_a_server_that_wants_max_completion_tokens(served):
    advice = rejecting("'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.")
    with FakeOpenAI(lambda body: advice if "max_tokens" in body else "Hi.") as server:
        await served(server).complete(REPLY, Caller())
    assert server.requests[-1]["max_completion_tokens"] == 400


async def test_a_server_that_rejects_without_saying_why_is_believed_the_second_time(served):
    with FakeOpenAI(lambda body: rejecting("Bad request") if "response_format" in body else "Hi.") as server:
        models, so_far = served(server), []
        for _ in range(3):
            assert (await models.complete(EVERYTHING, Caller())).text == "Hi."
            so_far.append(len(server.requests))
    assert so_far == [3, 6, 7]


async def test_a_request_that_is_quoted_back_is_not_the_complaint(served):
    def respond(body):
        complaint = {"detail": [{"loc": ["body", "top_k"], "msg": "Extra inputs are not permitted", "input": body}]}
        return Status(422, complaint) if "top_k" in body else "Hi."

    with FakeOpenAI(respond) as server:
        await served(server).complete(EVERYTHING, Caller())
    first, second = server.requests
    assert set(first) - set(second) == {"top_k"}


async def test_nothing_is_given_up_for_a_rejection_that_it_did_not_cause(served):
    with FakeOpenAI(rejecting("Bad request")) as server:
        models = served(server)
        with pytest.raises(ModelError, match="Bad request"):
            await models.complete(EVERYTHING, Caller())
        server.respond = lambda body: "Hi."
        await models.complete(EVERYTHING, Caller())
    assert server.requests[-1] == server.requests[0]


async def test_one_bad_schema_does_not_end_the_use_of_schemas(served):
    with FakeOpenAI(in_turn(rejecting("Invalid schema for response_format 'reply'"), "Hi.")) as server:
        models = served(server)
        for _ in range(2):
            await models.complete(EVERYTHING, Caller())
    assert ["response_format" in body for body in server.requests] == [True, False, True]


@pytest.mark.parametrize(
    ("said", "allowed"),
    [
        ("System message must be at the beginning.", ["system", "user", "assistant", "user"]),
        ("Conversation roles must alternate user/assistant/user/...", ["system", "user", "assistant", "user"]),
        ("System role not supported", ["user", "assistant", "user"]),
    ],
)
async def test_a_strict_chat_template(served, said, allowed):
    messages = (*CHAT[:3], PromptMessage("system", "Notes."), CHAT[3])

    def respond(body):
        fits = [message["role"] for message in body["messages"]] == allowed
        return "Hi." if fits else Status(500, {"error": {"message": said}})

    with FakeOpenAI(respond) as server:
        caller = Caller()
        await served(server).complete(replace(REPLY, messages=messages), caller)
    assert all(message.text in json.dumps(server.requests[-1]) for message in messages)
    assert [message["role"] for message in caller.trace.calls[0].prompt] == allowed


@given(st.lists(st.text("ab\n", max_size=4)), st.lists(st.text("ab\n", min_size=1, max_size=4), max_size=3))
def test_stop_strings_cut_a_stream_as_they_cut_the_whole(pieces, stop):
    heard = []
    outlet = TextStream(heard.append, stop)
    for piece in pieces:
        outlet.feed(piece)
    whole = "".join(pieces)
    text = outlet.close(Completion(whole)).text
    assert "".join(heard) == text
    assert not any(each in text for each in stop)
    assert text == whole or any(whole.startswith(text + each) for each in stop)


@pytest.fixture
def with_fallback(served, closing):
    def make(first, second="From the spare.", fallback='"spare:n"', timeout=120):
        main, spare = (closing.enter_context(FakeOpenAI(respond)) for respond in (first, second))
        more = f'[providers.spare]\nurl = "{spare.url}"'
        return served(main, provider=f"timeout = {timeout}", role=f"fallback = {fallback}", more=more), spare

    return make


@pytest.mark.parametrize("failure", [Status(500), Status(401), Hang(), Cut(), Say("", "content_filter")])
async def test_the_fallback_answers_with_a_warning(with_fallback, failure):
    models, _ = with_fallback(failure, timeout=0.3 if isinstance(failure, Hang) else 120)
    caller, pieces = Caller(), []
    await models.complete(REPLY, caller, pieces.append)
    assert "".join(pieces) == "From the spare."
    assert [call.model for call in caller.trace.calls] == ["home:m", "spare:n"]
    assert caller.trace.warnings[0].startswith("Fell back to spare:n.")


async def test_no_fallback_once_text_is_out(with_fallback):
    models, spare = with_fallback(Cut("Mind the"))
    with pytest.raises(ModelError):
        await models.complete(REPLY, Caller(), lambda piece: None)
    assert spare.requests == []


async def test_when_all_fail_the_error_tells_of_each(with_fallback):
    models, _ = with_fallback(Status(401), Status(402))
    with pytest.raises(ModelError, match=r"home:m failed \(HTTP 401.*spare:n failed \(HTTP 402"):
        await models.complete(REPLY, Caller())


async def test_the_judge_and_the_rater_fall_back(with_fallback):
    models, _ = with_fallback(Status(401), in_turn("yes", "NEGATIVE"))
    assert (await models.ask([Line("Ann", "Hi.")], [Question("Is Ann here?")], Caller()))[0].value is True
    assert await models.rate("Fool.", Caller()) == "NEGATIVE"


async def test_a_smaller_fallback_leaves_the_room_alone_and_gets_a_prompt_that_fits(with_fallback):
    models, spare = with_fallback(Status(401), fallback='{ model = "spare:n", context = 300 }')
    assert (await models.capacity("reply", Caller())).context == 8192
    await models.complete(Request("reply", (CHAT[0], *CHAT[1:3] * 100, CHAT[3])), Caller())
    [body] = spare.requests
    sent = [PromptMessage(message["role"], message["content"]) for message in body["messages"]]
    assert (sent[0], sent[-1]) == (CHAT[0], CHAT[3])
    assert estimate_prompt(sent) + body["max_tokens"] <= 300
