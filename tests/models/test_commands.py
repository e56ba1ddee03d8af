"""`greenroom doctor` and `greenroom models fetch`, as a user runs them."""

import json

from support.commands import greenroom, json_lines
from support.fake_openai import FakeOpenAI, Status
from support.fake_prompts import last_said


def capable(body):
    asked = last_said(body)
    if "Message:" in asked:
        return "POSITIVE" if "Thank you" in asked else "NEGATIVE"
    if "Questions:" in asked:
        return json.dumps({"1": "yes", "2": "no"})
    return '{"word": "lantern"}' if "response_format" in body else "Welcome, [traveller].\x1b[2J"


def test_doctor_says_what_works(project):
    with FakeOpenAI(capable) as server:
        made = project(f'providers.home.url = "{server.url}"\nmodels.default = "home:m"')
        result = greenroom("doctor", "--project", made.root)
    assert result.returncode == 0
    for said in "home:m (reply, judge, sentiment)", "[traveller]", "Keeps to a JSON schema", "Set context", "Rates a":
        assert said in result.stdout
    assert "\x1b" not in result.stdout


def test_doctor_tries_each_model_on_its_own(project):
    with FakeOpenAI(lambda body: Status(401) if body["model"] == "locked" else "yes") as server:
        made = project(f"""
            providers.home.url = "{server.url}"
            sentiment.enabled = false
            models.default = "home:agreeable"
            characters.odile.models.reply = {{ model = "home:locked", fallback = "home:agreeable" }}
        """)
        result = greenroom("doctor", "--project", made.root, "--json")
    agreeable, locked = json_lines(result)
    assert (result.returncode, agreeable["works"], locked["works"]) == (1, True, False)
    assert agreeable["uses"] == ["reply", "judge", "odile's reply fallback"]
    assert "got an easy question wrong" in agreeable["findings"][-1]["message"]
    assert "api_key_env" in locked["findings"][0]["message"]


def test_fetch_with_nothing_to_fetch(project):
    result = greenroom(
        "models", "fetch", "--project", project('models.default = "ollama:m"\nrecall.embedder = "none"').root
    )
    assert (result.returncode, "nothing to fetch" in result.stdout) == (0, True)


def test_fetch_covers_the_embedder(project):
    offline = greenroom("models", "fetch", "--project", project('models.default = "ollama:m"').root)
    assert (offline.returncode, "all-MiniLM-L6-v2" in offline.stderr) == (1, True)


def test_fetch_reaches_a_fallback_and_says_what_is_missing(project, tmp_path):
    made = project('models.default = "ollama:m"\nmodels.reply.fallback = "spare.gguf"\nrecall.embedder = "none"')
    missing = greenroom("models", "fetch", "--project", made.root)
    assert (missing.returncode, "spare.gguf" in missing.stderr) == (1, True)
    (tmp_path / "spare.gguf").write_bytes(b"GGUF")
    [fetched] = json_lines(greenroom("models", "fetch", "--project", made.root, "--json"))
    assert fetched["path"] == str(tmp_path.resolve() / "spare.gguf")
