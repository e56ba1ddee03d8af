"""The real `greenroom serve` and `greenroom token`."""

import json
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import psutil
import pytest

from support.commands import COMMAND, greenroom
from support.fake_openai import FakeOpenAI
from support.projects import served_by, write_project
from support.server import PATIENCE, bearer, served

C = "/v1/worlds/slot-1/conversations/c"
# Starts the server as a game would, passes its line on, and waits to be killed.
GAME = """
import json, subprocess, sys
server = subprocess.Popen(json.loads(sys.argv[1]), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
print(json.dumps([server.pid, json.loads(server.stdout.readline())]), flush=True)
server.wait()
"""


def said(text, id):
    return {"player": {"id": "p1", "name": "Ann"}, "text": text, "id": id}


def token(project, *arguments):
    result = greenroom("token", *arguments, "--project", project)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


def eventually(condition):
    give_up = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.05)


@pytest.mark.skipif(os.name == "nt", reason="there, terminate() is a kill and no signal")
def test_tokens_and_acknowledged_turns_outlive_a_kill_and_a_stop_waits_for_its_turn(tmp_path, monkeypatch):
    monkeypatch.delenv("GREENROOM_ADMIN_TOKEN", raising=False)
    asked, release = threading.Event(), threading.Event()

    def respond(body):
        if "slowly" in json.dumps(body["messages"][-1]):
            asked.set()
            release.wait(PATIENCE)
        return "Mind the step."

    with FakeOpenAI(respond) as model, ThreadPoolExecutor() as background:
        project = write_project(tmp_path / "project", served_by(model) + "[sentiment]\nenabled = false\n")
        with served(project) as first:
            assert first.url.startswith("http://127.0.0.1:")
            game = token(project, "create", "game", "--world", "slot-*", "--rate", "900")
            turn = first.client.post(f"{C}/messages", json=said("I keep bees.", "m1"), headers=bearer(game)).json()
            first.client.post(f"/ollama/{game}/api/generate?token={first.token}", json={})
            first.client.get(f"/nothing/{game}")
            first.process.kill()
            first.process.wait()
            assert first.process.stdout.read() == b""
            assert "/v1/worlds/{world}" in first.log()
            assert not any(private in first.log() for private in (game, first.token, "bees"))

        with served(project) as second:
            assert second.token == first.token == token(project, "admin")
            again = second.client.post(f"{C}/messages", json=said("I keep bees.", "m1"), headers=bearer(game))
            assert (again.json(), len(model.requests)) == (turn, 1)
            listed = json.loads(token(project, "list", "--json"))
            assert (listed["name"], listed["worlds"], listed["rate"]) == ("game", ["slot-*"], 900)
            assert "slot-*  no      900/min" in token(project, "list")
            assert token(project, "revoke", "game") == "Revoked game."
            assert second.client.get(f"{C}/messages", headers=bearer(game)).status_code == 401

            slow = background.submit(second.client.post, f"{C}/messages", json=said("Answer slowly.", "m2"))
            assert asked.wait(PATIENCE)
            second.process.terminate()
            eventually(lambda: second.client.get("/healthz").status_code == 503)
            release.set()
            assert slow.result().json()["reply"]["text"] == "Mind the step."
            assert second.process.wait(PATIENCE) == 0
            assert "traceback" not in second.log().lower()


def test_the_server_ends_with_the_game_that_started_it(tmp_path):
    project = write_project(tmp_path / "project")
    command = [*COMMAND, "serve", "--project", str(project), "--port", "0", "--exit-with-parent", "--json"]
    environment = {**os.environ, "GREENROOM_ADMIN_TOKEN": "chosen-by-the-game"}
    with subprocess.Popen(
        [sys.executable, "-c", GAME, json.dumps(command)], stdout=subprocess.PIPE, env=environment
    ) as game:
        try:
            pid, line = json.loads(game.stdout.readline())
            server = psutil.Process(pid)
            # No model can be loaded here, and the server is of use all the same.
            status = httpx2.get(
                f"{line['url']}/v1/status", headers=bearer("chosen-by-the-game"), trust_env=False, timeout=PATIENCE
            )
            assert (line["token"], status.status_code) == ("chosen-by-the-game", 200)
        finally:
            game.kill()

    def ended():
        try:
            return server.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    try:
        eventually(ended)
    finally:
        if not ended():
            server.kill()
