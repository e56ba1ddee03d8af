"""Real Ollama and llama.cpp, with a tiny model. These test the protocol, never the wording of an answer."""

import asyncio
import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from dataclasses import replace
from types import SimpleNamespace

import httpx2
import jsonschema
import pytest

from greenroom import ContextOverflowError, Line, ModelError, PromptMessage, Question, Request
from greenroom.models.builtin import models_folder
from greenroom.models.builtin.chat import LocalServer
from greenroom.models.protocol import Caller
from greenroom.models.tokens import estimate, estimate_prompt
from greenroom.replies.actions import decision_schema, from_request

from support.commands import REPOSITORY, greenroom, json_lines
from support.fake_hub import TEST_MODEL
from support.fake_prompts import CHAT, REPLY, saying

pytestmark = pytest.mark.servers

CONTEXT = 1024
STEADY = f"temperature = 0\nmax_tokens = 24\ncontext = {CONTEXT}"
SAMPLES = {
    "prose": "Odile leaned on the pole and watched the far bank, where a single lantern swung above the reeds. " * 5,
    "chat": "lol ok brb, need 2 more for ICC25 hc!!! pst w/ gs+achiev xD",
    "json": '{"speaker": "Ann", "text": "I pay 1,250 gold.\\nDone?"}',
    "german": "Die Fährfrau lehnte sich über die Reling und beobachtete schweigend das gegenüberliegende Ufer.",
    "russian": "Паромщица облокотилась на шест и молча смотрела на дальний берег.",
    "chinese": "摆渡人倚着竹篙，静静地望着对岸芦苇丛中摇曳的灯笼。",
    "japanese": "渡し守は竿にもたれて、向こう岸で揺れる提灯を黙って見つめていた。",
    "emoji": "🛶🌙🕯️👩‍🦰🐉🗝️😀🎉",
}


def program(name):
    found = shutil.which(name, path=REPOSITORY / ".services" / name / "bin") or shutil.which(name)
    assert found, f"{name} is missing: run .ci/install-servers"
    return found


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running(command, ready_url, log, environment=None):
    with log.open("wb") as output:
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT, env=environment)
    try:
        for _ in range(3000):
            assert process.poll() is None, log.read_text(errors="replace")
            try:
                if httpx2.get(ready_url, trust_env=False, timeout=120).is_success:
                    break
            except httpx2.TransportError:
                pass
            time.sleep(0.2)
        else:
            pytest.fail(f"{command[0]} did not start")
        yield
    finally:
        process.terminate()
        try:
            process.wait(120)
        finally:
            process.kill()


@pytest.fixture(scope="module")
def weights():
    quiet = SimpleNamespace(update=lambda *progress: None, notice=print)
    return asyncio.run(LocalServer(TEST_MODEL, models_folder(os.environ), quiet).fetch())


@pytest.fixture(scope="module")
def llamacpp(weights, tmp_path_factory):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    options = f"--host 127.0.0.1 --port {port} --ctx-size {CONTEXT} --parallel 1 --threads 1 --cache-ram 64"
    command = [program("llama-server"), "--model", weights, *options.split()]
    with running(command, f"{url}/health", tmp_path_factory.mktemp("llamacpp") / "log"):
        yield SimpleNamespace(url=url)


@pytest.fixture(scope="module")
def ollama(weights, tmp_path_factory):
    home, host = tmp_path_factory.mktemp("ollama"), f"127.0.0.1:{free_port()}"
    own = {"HOME": str(home), "OLLAMA_MODELS": str(home / "models"), "OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1"}
    environment = {**os.environ, **own}
    with running([program("ollama"), "serve"], f"http://{host}/api/version", home / "log", environment):
        (home / "Modelfile").write_text(f"FROM {weights}\nPARAMETER num_thread 1\n", encoding="utf-8")
        create = [program("ollama"), "create", "m", "--file", home / "Modelfile"]
        subprocess.run(create, env=environment, check=True, capture_output=True, timeout=300)
        yield SimpleNamespace(url=f"http://{host}")


@pytest.fixture(params=["ollama", "llamacpp", "openai"])
def models(request, served):
    server = request.getfixturevalue("ollama" if request.param == "ollama" else "llamacpp")
    return served(server, request.param, provider="timeout = 300", role=STEADY)


async def test_a_reply_streams_and_is_counted(models):
    pieces, caller = [], Caller()
    done = await models.complete(REPLY, caller, pieces.append)
    assert len(pieces) > 1 and "".join(pieces) == done.text
    assert 0 < done.input_tokens <= estimate_prompt(CHAT)
    assert 0 < done.output_tokens <= 24
    assert caller.trace.warnings == []


async def test_the_token_limit_is_reported(models):
    assert (await models.complete(replace(saying("Tell a long story."), max_tokens=3), Caller())).finish == "length"


async def test_the_decisions_schema_is_enforced_while_it_streams(models):
    pack = {"name": "pack", "parameters": {"items": {"choices": ["rope", "oil"], "list": True, "max_items": 2}}}
    schema, pieces = decision_schema(from_request([pack], {})), []
    schema["properties"]["summary"] = {"type": "string", "enum": ["Mind the step."]}
    done = await models.complete(replace(REPLY, schema=schema, max_tokens=300), Caller(), pieces.append)
    jsonschema.validate(json.loads(done.text), schema)
    assert len(pieces) > 1


async def test_logprobs_come(models):
    done = await models.complete(replace(REPLY, top_logprobs=5, max_tokens=2), Caller())
    assert len(done.first_token) > 1 and done.text.startswith(tuple(done.first_token))


async def test_the_judges_prompts_are_taken(models):
    caller = Caller()
    questions = [Question("Has Ann the key?"), Question("Is it raining?")]
    answers = await models.ask([Line("Ann", "I take the key. " * 500)], questions, caller)
    assert [call.error for call in caller.trace.calls if call.error] == []
    assert len(answers) == 2 and all(answer.confidence for answer in answers if answer.value is not None)


async def test_overflow_is_an_error_and_not_a_silent_cut(models):
    with pytest.raises(ContextOverflowError):
        await models.complete(saying("lantern " * 2000), Caller())


async def test_a_reply_does_not_wait_for_background_work(served, ollama, until):
    models, behind = served(ollama, "ollama", role=STEADY), Caller(background=True)
    endless = {"type": "array", "items": {"type": "integer"}, "minItems": 40}
    job = asyncio.create_task(
        models.complete(replace(saying("Count.", "journal"), schema=endless, max_tokens=80), behind)
    )
    await until(lambda: behind.trace.calls)
    await models.complete(replace(REPLY, max_tokens=2), Caller())
    assert not job.done()
    assert (await job).text.startswith("[")


async def test_a_model_that_ollama_lacks(served, ollama):
    with pytest.raises(ModelError, match="ollama pull absent"):
        await served(ollama, "ollama", "absent").complete(REPLY, Caller())


@pytest.mark.parametrize("kind", ["llamacpp", "openai"])
async def test_llama_cpp_tells_its_context_and_reuses_a_prefix(served, llamacpp, kind):
    models = served(llamacpp, kind, provider="timeout = 300")
    assert (await models.capacity("reply", Caller())).context == CONTEXT
    persona = PromptMessage("system", SAMPLES["prose"])
    for said in "Hello.", "Goodbye.":
        done = await models.complete(Request("reply", (persona, PromptMessage("user", said)), max_tokens=2), Caller())
    assert done.cached_tokens > 0.8 * done.input_tokens


@pytest.mark.parametrize("sample", SAMPLES)
def test_the_estimate_is_close_to_a_small_vocabularys_count(llamacpp, sample):
    counted = httpx2.post(f"{llamacpp.url}/tokenize", json={"content": SAMPLES[sample]}, trust_env=False, timeout=120)
    assert 0.8 <= estimate(SAMPLES[sample]) / len(counted.json()["tokens"]) <= 1.7


def test_doctor(project, ollama):
    made = project(f"sentiment.enabled = false\n[models.reply]\n{STEADY}")
    result = greenroom(
        "doctor", "--project", made.root, "--model", "ollama:m", "--json", env={"OLLAMA_HOST": ollama.url}, timeout=600
    )
    [report] = json_lines(result)
    assert {"level": "ok", "message": "Keeps to a JSON schema."} in report["findings"]


async def test_four_long_chats_are_answered_by_slots_that_share_one_context(weights, served, tmp_path):
    """Only the context is not the server's default, so that it is quick to fill."""
    url = f"http://127.0.0.1:{(port := free_port())}"
    command = [program("llama-server"), "--model", weights, "--port", str(port), "--ctx-size", "512", "--threads", "2"]
    with running(command, f"{url}/health", tmp_path / "log"):
        models = served(SimpleNamespace(url=url), "llamacpp", provider="timeout = 900", role="max_tokens = 8")
        chats = [saying(f"Player {number}. " + SAMPLES["prose"] * 2) for number in range(4)]
        answers = await asyncio.gather(*(models.complete(chat, Caller()) for chat in chats))
    assert sum(answer.input_tokens for answer in answers) > 512
    assert "Context size has been exceeded" not in (tmp_path / "log").read_text(errors="replace")
