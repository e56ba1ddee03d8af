"""Real processes that can be killed, and a model that misbehaves."""

import asyncio
import itertools
import json
import os
import random
import re
import threading
import time
from collections import Counter

from support.commands import COMMAND
from support.fake_openai import Cut, Hang, Status
from support.server import ADMIN_TOKEN, PATIENCE

MOODS = {"thanks": "POSITIVE", "weather": "NEUTRAL", "fool": "NEGATIVE"}
WHOLE_REPLY = re.compile(r"Reply \d+, to its end\.")
MODEL_FAULTS = {
    "hangs": Hang(),
    "hangs in a stream": Hang("Half of a "),
    "fails": Status(500),
    "rate-limits": Status(429, headers={"retry-after": 1}),
    "cuts its stream": Cut("Half of a "),
}
_ONE_CALL_IN = 7


async def until(condition, what):
    give_up = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < give_up, f"Waited in vain for {what}."
        await asyncio.sleep(0.02)


class Process:
    """A `greenroom` command that prints a line of JSON when it is ready. `url` is None while it does not serve."""

    def __init__(self, project, *arguments):
        self._command = [*COMMAND, *arguments, "--json", "--project", str(project)]
        self.url, self.requests_under_way, self.log = None, 0, bytearray()
        self._process = None

    @property
    def pid(self):
        return self._process.pid

    @property
    def running(self):
        return self._process is not None and self._process.returncode is None

    async def start(self):
        pipe, environment = asyncio.subprocess.PIPE, {**os.environ, "GREENROOM_ADMIN_TOKEN": ADMIN_TOKEN}
        self._process = await asyncio.create_subprocess_exec(*self._command, stdout=pipe, stderr=pipe, env=environment)
        self._logging = asyncio.create_task(self._keep_log())
        line = await asyncio.wait_for(self._process.stdout.readline(), PATIENCE)
        assert line, (await self._logging, self.log.decode())[1]
        self.url = json.loads(line).get("url")

    async def kill(self):
        self.url = None
        if self.running:
            self._process.kill()
            await self._process.wait()
            await self._logging

    async def _keep_log(self):
        while piece := await self._process.stderr.read(2**16):
            self.log += piece


class UnreliableModel:
    """A `respond` for FakeOpenAI. Each kind of call meets each fault in turn, until `calm` is set.

    While it is `away`, every call fails. `faults` counts them by (kind of call, fault).
    """

    def __init__(self, seed):
        self.faults, self.calm, self.away = Counter(), False, False
        self._dice, self._numbers, self._lock = random.Random(seed), itertools.count(), threading.Lock()
        self._turns = {kind: itertools.cycle(MODEL_FAULTS) for kind in ("reply", "rating", "form")}

    def has_shown_every_fault(self):
        return all(self.faults[kind, fault] for kind in ("reply", "rating") for fault in MODEL_FAULTS)

    def __call__(self, body):
        with self._lock:
            kind, answer = self._answer(body)
            if self.away:
                return Status(503)
            if self.calm or self._dice.randrange(_ONE_CALL_IN):
                return answer
            fault = next(self._turns[kind])
            self.faults[kind, fault] += 1
            return MODEL_FAULTS[fault]

    def _answer(self, body):
        prompt = body["messages"][-1]["content"]
        if "POSITIVE, NEGATIVE or NEUTRAL" in prompt:
            return "rating", MOODS[re.search(r"Line \d+: (\w+)", prompt)[1]]
        if form := body.get("response_format"):
            fields = form["json_schema"]["schema"]["properties"]
            return "form", json.dumps({name: field.get("enum", ["Noted."])[0] for name, field in fields.items()})
        return "reply", f"Reply {next(self._numbers)}, to its end."
