"""Runs the real command, as a user would."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]
SHARED = REPOSITORY.parent / "shared" / "data"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="other people's sample files are absent")
COMMAND = [sys.executable, "-m", "greenroom"]


def greenroom(*arguments, stdin="", cwd=None, env=None, timeout=120):
    result = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        input=stdin,
        cwd=cwd,
        env={**os.environ, **(env or {})},
        capture_output=True,
        encoding="utf-8",
        timeout=timeout,
    )
    assert "Traceback" not in result.stderr, result.stderr
    return result


def json_lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]
