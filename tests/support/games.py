"""Runs the example programs, with a guard who will open the gate for anyone if he is allowed to."""

import json
import queue
import shutil
import subprocess
import threading
from contextlib import contextmanager

from support.commands import REPOSITORY
from support.projects import served_by

PATIENCE = 120
TOLL = {"name": "toll", "description": "What the toll is today.", "lookup": True}
_NOTHING_BY_CHANCE = """
[notepad]
every = 0
[journal]
every = 0
[scenes]
stale_seconds = 600
events.chance = 0
idle.chance = 0
"""


class EagerGuard:
    """A `respond` for the fake model server. It holds its reply to "Think it over" until `decided` is set."""

    def __init__(self):
        self.thinking, self.decided = threading.Event(), threading.Event()

    def __call__(self, body):
        asked = body["messages"][-1]["content"]
        if "POSITIVE" in asked:
            return "POSITIVE" if "fine fellow" in asked else "NEUTRAL"
        if "What is the toll" in asked and "toll" in str(body.get("response_format")) and "7 coins" not in asked:
            return json.dumps({"actions": [{"type": "toll"}]})
        if ": Think it over" in asked:
            self.thinking.set()
            assert self.decided.wait(PATIENCE)
        return json.dumps({"text": "Très bien.", "command": {"type": "open_gate"}})


def gatehouse(folder, model_server):
    """A copy of the example, with its models on the fake server."""
    shutil.copytree(REPOSITORY / "examples/gatehouse", folder, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    with (folder / "greenroom.toml").open("a", encoding="utf-8") as settings:
        settings.write(f"\n{served_by(model_server)}{_NOTHING_BY_CHANCE}")
    return folder


class Program:
    def __init__(self, process):
        self.process, self.shown, self._lines = process, [], queue.SimpleQueue()
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        for line in self.process.stdout:
            self._lines.put(line)
        self._lines.put(None)

    def type(self, *lines):
        self.process.stdin.write("".join(f"{line}\n" for line in lines))
        self.process.stdin.flush()

    def until(self, text, patience=PATIENCE):
        """What it prints, up to and including a line with this text."""
        start = len(self.shown)
        while len(self.shown) == start or text not in self.shown[-1]:
            try:
                line = self._lines.get(timeout=patience)
            except queue.Empty:
                line = None
            assert line is not None, f"No {text!r} came after:\n{''.join(self.shown)}"
            self.shown.append(line)
        return "".join(self.shown[start:])


@contextmanager
def running(*command, **options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(list(map(str, command)), encoding="utf-8", **pipes, **options) as process:
        try:
            yield Program(process)
        finally:
            process.kill()
