import json
import logging
import os
import threading
from datetime import UTC, datetime, timedelta

import pytest

import greenroom
from greenroom import ModelError, NotFoundError
from greenroom.engine import reloading
from greenroom.project.folder import load_project
from greenroom.telemetry import logs
from greenroom.testing import ScriptedModel
from greenroom.timeline.tables import traces

from support.fake_openai import FakeOpenAI, Say, Status
from support.operations import PATIENCE, eventually, logged
from support.projects import served_by, write_project

KEY = "my-own-k3y-12345"
SAID = "I keep bees"


def project(folder, toml=""):
    provider = '[providers.home]\nurl = "http://127.0.0.1:1"\napi_key_env = "HOME_PASS"\n'
    storage = '[storage]\nurl = "postgresql://ann:s%40cret-word@db/x"\n'
    return load_project(write_project(folder, toml + provider + storage, files={".env": f"HOME_PASS={KEY}"}))


async def test_a_provider_that_echoes_the_prompt_reaches_only_the_conversation_log(tmp_path):
    def respond(body):
        prompt = json.dumps(body["messages"][-1])
        if "Hello" in prompt and "POSITIVE" not in json.dumps(body):
            return Say("<think>Bees!</think>Welcome.")
        return Status(402, {"error": {"message": f"{KEY} cannot pay for {prompt[:200]}"}})

    with FakeOpenAI(respond) as server:
        toml = '[logs]\nlevel = "DEBUG"\nconversations = true\n[recall]\nenabled = false\n' + served_by(server)
        folder = write_project(tmp_path, toml, files={".env": f"SOME_TOKEN={KEY}"}, settings="actions = []")
        async with greenroom.open(folder) as engine:
            with logged(engine.project) as log:
                await engine.send(f"Hello, {SAID}.", player="Ann", world="town")
                with pytest.raises(ModelError, match=SAID):
                    await engine.send(f"As I said, {SAID}.", player="Ann", world="town")
                await eventually(lambda: "job failed" in log.getvalue())

    assert [word for word in (KEY, "bees", "Bees", "Welcome", "Ann") if word in log.getvalue()] == []
    (good,), (bad,) = log.records("turn"), log.records("turn failed")
    assert {"level": "info", "world": "town", "character": "odile", "outcome": "ok"}.items() <= good.items()
    assert (bad["level"], bad["error"]) == ("warning", "home:fake failed (HTTP 402) [hidden]")
    assert log.records("model call")[0]["output_tokens"] == 7

    (file,) = (folder / ".greenroom/logs").glob("*.jsonl")
    assert KEY not in file.read_text()
    assert os.name == "nt" or file.stat().st_mode & 0o077 == 0
    calls = [json.loads(line) for line in file.read_text().splitlines()]
    reply, failed = (call for call in calls if call["role"] == "reply")
    sent = [[{"role": each["role"], "text": each["content"]} for each in body["messages"]] for body in server.requests]
    assert reply["prompt"] in sent
    assert "Bees!" in reply["output"] + reply["reasoning"] and reply["player"] == "Ann"
    assert "cannot pay" in failed["error"]
    assert any(call["background"] and SAID in json.dumps(call["prompt"]) for call in calls)


@pytest.mark.parametrize("full", [False, True])
def test_errors_and_libraries_quote_the_chat_only_if_asked_and_keys_never(tmp_path, full):
    ours, library = logging.getLogger("greenroom.test"), logging.getLogger("some.library")
    library.setLevel(logging.DEBUG)
    token = "gr_" + "a1" * 24
    with logged(project(tmp_path, f"[logs]\nfull_errors = {str(full).lower()}\n")) as log:
        try:
            try:
                raise ExceptionGroup("both", [KeyError(SAID + KEY)])
            except Exception as inner:
                raise ValueError(SAID) from inner
        except ValueError as error:
            ours.exception("It failed: %s", error)
        ours.warning("%s", ModelError(f"home:x rated a message {SAID!r}, not POSITIVE."))
        library.warning("Sent %s %d times", SAID, 3)
        library.error(f"Task exception was never retrieved\nfuture: {SAID}")
        library.error(f"No handler for {SAID}")
        ours.warning("%s", ModelError(f"My own model choked on {SAID}"))
        library.debug("Request options: %s", "a frame")
        ours.info("%s and %s", "postgresql://bo:hunter2@db/x", f"/ws?token=abc&x=1 {token}", extra={"k": f"{KEY}!"})
        ours.info("Bearer abcdefghijklmnopqrstuvwxyz, s@cret-word, /webhooks/12/hook-t0ken")
    text, records = log.getvalue(), log.records()
    assert [SAID in json.dumps(record) for record in records] == [full] * 6 + [False] * 2
    assert [each for each in (KEY, token, "hunter2", "abc", "cret-word", "t0ken", "a frame") if each in text] == []
    assert "test_logs.py" in records[0]["traceback"] and "KeyError" in records[0]["traceback"]
    assert records[2]["message"] == f"Sent {SAID if full else '[hidden]'} 3 times"
    assert records[6]["message"] == "postgresql://bo:[hidden]@db/x and /ws?token=[hidden]&x=1 [hidden]"


def test_a_name_cannot_forge_a_plain_line_or_steer_the_terminal(tmp_path):
    name = 'x" outcome=ok\n2030-01-01 00:00:00 error \x1b[2J\u2028\x9b%s'
    with logged(project(tmp_path, '[logs]\nformat = "plain"\n')) as log:
        logging.getLogger("greenroom.test").info("Met %s", name, extra={"world": name, "ms": 3})
    (line,) = log.getvalue().splitlines()
    assert line.isprintable()
    assert line.endswith(r' world="x\" outcome=ok\n2030-01-01 00:00:00 error \u001b[2J\u2028\x9b%s" ms=3')


async def test_a_pipe_that_nobody_reads_holds_nothing_up_and_the_lost_lines_are_counted(tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "LINES_KEPT", 5)
    log, (reading, writing) = logging.getLogger("greenroom.test"), os.pipe()
    with os.fdopen(reading) as reader, os.fdopen(writing, "w") as writer, logged(project(tmp_path), writer):
        for number in range(50):
            log.info("x" * 50_000, extra={"number": number})
        records = []
        reading_all = threading.Thread(target=lambda: records.extend(map(json.loads, reader)), daemon=True)
        reading_all.start()
        await eventually(lambda: log.info("more") or any(record["message"] == "more" for record in records))
        await eventually(lambda: logging.getLogger().handlers[0]._pipe.offer('{"message": "last"}'))
        await eventually(lambda: records[-1]["message"] == "last")
        writer.close()
        reading_all.join(PATIENCE)
    kept = sum("number" in record for record in records)
    assert kept < 50 <= kept + sum(record.get("dropped_before", 0) for record in records)


async def test_old_traces_and_logs_go_in_the_background_a_few_at_a_time(open_engine, tmp_path, monkeypatch):
    monkeypatch.setattr(reloading, "LOOK_SECONDS", 0.02)
    monkeypatch.setattr(reloading, "TRACES_AT_ONCE", 2)
    engine = await open_engine(ScriptedModel(), "[logs]\ntrace_days = 60\n")
    old = [await engine.send("Hi.", player="Ann") for _ in range(3)]
    age = traces.update().values(written=traces.c.written - 31 * 86400)
    await engine.database.write(lambda transaction: transaction.execute(age).rowcount)
    recent = await engine.send("Hi.", player="Ann")
    folder = engine.project.data / "logs"
    folder.mkdir(parents=True)
    names = [f"conversations-{datetime.now(UTC) - timedelta(days):%Y-%m-%d}.jsonl" for days in (0, 5, 7)] + ["a.jsonl"]
    for name in names:
        (folder / name).touch()

    with logged(engine.project) as log:
        write_project(tmp_path / "project", '[logs]\nconversation_days = 7\nlevel = "debug"\n')
        await engine.reload()
        await eventually(lambda: len(log.records("old traces deleted")) == 2)
    assert [record["count"] for record in log.records("old traces deleted")] == [2, 1]
    assert [(folder / name).exists() for name in names] == [True, True, False, True]
    assert (await engine.trace(recent.reply.id))["calls"]
    with pytest.raises(NotFoundError):
        await engine.trace(old[0].reply.id)
    assert len(await engine.messages()) == 8


async def test_a_conversation_log_that_cannot_be_written_costs_one_warning_and_no_reply(open_engine):
    engine = await open_engine(ScriptedModel(), "[logs]\nconversations = true\n", files={".greenroom/logs": "a file"})
    with logged(engine.project) as log:
        assert [(await engine.send("Hi.", player="Ann")).reply.text for _ in range(2)] == ["Very well."] * 2
        await engine.monitor.conversations.prune(1)
    assert log.getvalue().count("cannot be written") == 1
