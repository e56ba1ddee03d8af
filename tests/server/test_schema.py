"""Throws seeded, generated requests at the routes in the OpenAPI document. None may be a 500, or off its schema."""

import asyncio
import json
import subprocess
import sys

import pytest

from greenroom.testing import ScriptedModel

from support.projects import each, query, says
from support.server import ADMIN_TOKEN, serving

pytestmark = pytest.mark.schema

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
# These call servers that no test has started. tests/studio points them at its own.
REACHING_OUT = "^/v1/authoring/models/(search|choice)"
# Random ids would only ever find a 404, so most requests are given ones that exist.
KNOWN = {
    "path.character": ["odile"],
    "path.world": ["w"],
    "path.conversation": ["c"],
    "path.id": ["m1", "bram"],
    "path.name": ["s"],
    "query.character": ["odile", "bram"],
    "query.player": ["p1"],
    "body.character": ["odile", "bram"],
    "body.present[*]": ["odile", "bram"],
    "body.channel": ["say", "whisper"],
    "body.at": ["2030-05-17T21:30:00Z"],
}


def settings():
    tables = [f"[dictionaries.d{n}]\nvalues = {json.dumps(values)}" for n, values in enumerate(KNOWN.values())]
    uses = [f'"{name}" = {{ dictionary = "d{n}", probability = 0.8 }}' for n, name in enumerate(KNOWN)]
    # Methods that a route lacks never get past the router.
    return "\n".join([*tables, "[parameters]", *uses, "[phases.coverage]", "unexpected-methods = []"])


async def test_generated_requests(open_engine, tmp_path):
    tree = each(query("Is it late?", no=says("It is early.")))
    model = ScriptedModel()
    engine = await open_engine(model, tree=tree)
    await engine.cast.put("bram", world="w")
    await engine.send("Hello", character="odile", player="p1", id="m1", world="w", conversation="c")
    await engine.saves.save("s", world="w")
    model.requests.clear()
    (tmp_path / "schemathesis.toml").write_text(settings(), encoding="utf-8")
    async with serving(engine) as client:
        command = [
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{client.url}/openapi.json"),
            *("--header", f"Authorization: Bearer {ADMIN_TOKEN}", "--checks", CHECKS),
            *("--exclude-path-regex", REACHING_OUT),
            *("--seed", "1", "--max-examples", "10", "--phases", "coverage,fuzzing", "--generation-database", "none"),
            *("--request-timeout", "120", "--suppress-health-check", "all", "--no-shrink", "--no-color"),
        ]
        # Deletions last, or they would take away what the other requests work on.
        for which in ("--exclude-method", "--include-method"):
            run = await asyncio.to_thread(
                subprocess.run,
                [*command, which, "DELETE"],
                cwd=tmp_path,
                capture_output=True,
                encoding="utf-8",
                timeout=1800,
            )
            print(run.stdout, run.stderr)
            assert run.returncode == 0
    assert model.sent(), "No generated request got as far as a turn."
