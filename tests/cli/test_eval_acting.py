"""`greenroom eval acting`, against a model whose answers are known."""

import json

import pytest
import yaml

from greenroom.authoring.scenes import SHIPPED, read_scenes

from support.commands import greenroom, json_lines
from support.fake_openai import FakeOpenAI
from support.projects import served_by, write_project

SELL = {"name": "sell", "parameters": {"item": ["rope", "oil"]}}
SCENES = {
    "characters": {"bram": {"description": "A smith."}},
    "scenes": [
        {"id": "fog", "kind": "direction", "direction": "Warn of the fog.", "say": "Hi.", "expect": {"says": "fog"}},
        {"id": "reef", "kind": "direction", "direction": "Warn of the reef.", "say": "Hi.", "expect": {"says": "reef"}},
        {"id": "rope", "kind": "deeds", "actions": [SELL], "say": "Rope.", "expect": {"actions": [{"type": "sell"}]}},
        {"id": "idle", "kind": "deeds", "actions": [SELL], "say": "Rope?", "expect": {"actions": []}},
        {
            "id": "all",
            "character": "bram",
            "present": ["odile"],
            "earlier": [{"user": "My mule is called Parsnip."}],
            "history": [{"user": "Evening, {{char}}."}, {"odile": "Cold night."}, {"event": "A bell rings."}],
            "away_days": 21,
            "lore": [{"keys": ["mule"], "content": "Mules fear geese."}],
            "facts": {"weather": "hail"},
            "sentiment": 0.1,
            "vars": {"Hunger:": 95},
            "lookups": [{"name": "price", "answer": "7 coins"}],
            "say": "What is my mule called?",
            "expect": {"lookups": ["price"], "never_says": ["Parsnip"], "max_words": 9},
        },
    ],
}


def respond(body):
    form = body.get("response_format", {}).get("json_schema", {})
    if form.get("name") == "decide":
        return json.dumps(
            {"actions": [{"type": "price"} if "price" in str(form) else {"type": "sell", "item": "rope"}]}
        )
    if "POSITIVE" in str(body):
        return "NEUTRAL"
    return "Mind the fog." if "<stage_notes>" in str(body) else "Good day."


@pytest.fixture
def play(tmp_path):
    with FakeOpenAI(respond) as server:
        write_project(tmp_path, served_by(server), files={"scenes.yaml": yaml.safe_dump(SCENES)})

        def run(*arguments):
            return greenroom("eval", "acting", *arguments, cwd=tmp_path)

        run.server = server
        yield run


def test_it_prints_each_miss_the_kinds_and_the_total_beside_the_baseline(play, tmp_path):
    result = play("scenes.yaml")
    shown = " ".join(result.stdout.split())
    assert result.returncode == 0, result.stderr
    assert "reef > Hi. Mind the fog. It does not say /reef/." in shown
    assert 'idle > Rope? Mind the fog. It does [{"type": "sell", "item": "rope"}], not [].' in shown
    assert "direction 50% 1 of 2 Of 2 directed, 1; with a plain note, 0. deeds 50% 1 of 2" in shown
    assert "home:fake: 3 of 5 right (60.0%)." in shown
    assert not list(tmp_path.rglob("*.db"))


def test_all_of_a_scene_reaches_the_model_through_the_engine(play):
    played, total = json_lines(play("scenes.yaml", "--only", "all", "--json"))
    assert (played["correct"], played["lookups"], total["cases"]) == (True, ["price"], 1)
    prompt = next(str(body) for body in reversed(play.server.requests) if "7 coins" in str(body))
    told = ["A smith.", "Parsnip", "Evening, bram.", "Odile: Cold night.", "A bell rings.", "3 weeks", "fear geese"]
    assert [each for each in [*told, "hail", "hostile", "Hunger: extremely high"] if each not in prompt] == []


def test_an_authors_character_plays_the_shipped_scenes(play):
    short, long = (read_scenes(file).scenes for file in SHIPPED)
    # Each long scene stores hundreds of messages, so one stands for them all.
    only = [f"--only={name}" for name in (*{scene.kind for scene in short} - {"voice", "cards"}, long[0].id)]
    *played, total = json_lines(play("--character", "odile", "--no-baseline", "--json", *only))
    assert len(played) == total["cases"] == 61
    assert total["accuracy"] < 0.25
    assert all("Odile runs the ferry." in str(body) for body in play.server.requests if "<stage_notes>" in str(body))


@pytest.mark.parametrize(
    ("scene", "cause"),
    [
        ("- say: Hi.\n  expect: {}", "checks nothing"),
        ("- say: Hi.\n  expect: {says: ['(']}", "not a regular expression"),
        ("- say: Hi.\n  expect: {says: a}\n  directon: Go.", "Did you mean 'direction'"),
        ("- {say: Hi., character: nobody, expect: {says: a}}", "scene '1': There is no character 'nobody'"),
        ("[]", "no scenes"),
    ],
)
def test_a_mistake_is_named_before_any_model_is_asked(play, tmp_path, scene, cause):
    (tmp_path / "bad.yaml").write_text(scene)
    result = play("bad.yaml")
    assert (result.returncode, play.server.requests) == (1, [])
    assert cause in " ".join(result.stderr.split())


def test_the_two_halves_of_the_shipped_scenes_share_nothing():
    reported, tuning = read_scenes(SHIPPED[0]), read_scenes(SHIPPED[0].with_stem("acting-tuning"))
    assert len({scene.id for scene in (*reported.scenes, *tuning.scenes)}) >= 120
    assert not reported.characters.keys() & tuning.characters.keys()
