import json
from pathlib import Path

import pytest

from greenroom import Answer, InputError, Line, ModelError
from greenroom.authoring.rehearsal_files import read_rehearsals
from greenroom.authoring.rehearse import play
from greenroom.project.folder import load_project

from support.commands import greenroom, json_lines
from support.fake_openai import FakeOpenAI
from support.projects import served_by, write_project
from support.trees import either, node, say, sequence, succeed

REFERENCE = Path(__file__).parent / "data" / "trees.jsonl"
PAID = either(node("query", "Did {{user}} pay?", name="paid", cacheYes=True))
DIE = node("random_roll", {"low": 1, "high": 6, "target": 4})


@pytest.fixture
def rehearse(tmp_path):
    async def no_judge(transcript, questions):
        raise AssertionError("the judge was asked")

    async def rehearse(scenario, *turns, judge=no_judge, always_judge=False, toml="", files=None, **fields):
        script = json.dumps({"scenario": scenario, "user": "Ann", "turns": turns, **fields})
        write_project(tmp_path, toml, characters=(), files={"tests/r.json": script, **(files or {})})
        (rehearsal,) = read_rehearsals(tmp_path / "tests/r.json")
        return await play(rehearsal, load_project(tmp_path), judge, always_judge)

    return rehearse


def test_all_250_results_of_the_reference_engine_are_reproduced(tmp_path):
    scripts = [json.loads(line) for line in REFERENCE.read_text(encoding="utf-8").splitlines()]
    result = greenroom("rehearse", "--json", REFERENCE, cwd=tmp_path)
    expected = [{"id": each["id"], "passed": True, "turns": [t["expect"] for t in each["turns"]]} for each in scripts]
    assert (result.returncode, result.stderr, len(scripts)) == (0, "", 250)
    assert result.stdout.splitlines() == [json.dumps(each) for each in expected]


def test_one_bad_rehearsal_or_file_does_not_stop_the_others(tmp_path):
    scripts = [
        {"id": "wrong", "scenario": say("a"), "turns": [{"expect": {"scenarios": ["b"]}}]},
        {"id": "no tree", "scenario": "gone.json", "turns": [{}]},
        {"scenario": say("a"), "turns": [None]},
    ]
    (tmp_path / "r.json").write_text(json.dumps(scripts), encoding="utf-8")
    result = greenroom("rehearse", "--json", "missing.yaml", "r.json", cwd=tmp_path)
    got = [(each["id"], each["passed"], len(each["turns"])) for each in json_lines(result)]
    assert (result.returncode, got) == (1, [("wrong", False, 1), ("no tree", False, 0), ("r-3", True, 1)])
    for text in ("missing.yaml: no such file", '- "b"', '+ "a"', "gone.json: no such file"):
        assert text in result.stderr


def test_the_projects_judge_answers_what_a_say_turn_leaves_open(tmp_path):
    script = {"scenario": PAID, "turns": [{"say": "Here is a florin.", "expect": {"scenarios": ["yes"]}}]}
    with FakeOpenAI("YES") as server:
        write_project(tmp_path, served_by(server), files={"r.json": json.dumps(script)})
        result = greenroom("rehearse", "r.json", cwd=tmp_path)
    assert result.returncode == 0, result.stdout
    (request,) = map(json.dumps, server.requests)
    assert "Here is a florin." in request
    assert "Did Player pay?" in request


@pytest.mark.parametrize(
    ("expect", "details"),
    [
        ({"state": {"b": 2.0, "a": 1}, "vars": None, "scenarios": "x"}, None),
        ({"state": {"a": True, "b": 2}}, ["state:", "- a: true", "+ a: 1", "  b: 2"]),
        ({"state": {"a": 1}}, ["state:", "  a: 1", "+ b: 2"]),
        ({"scenarios": [], "asked": ["Q?"]}, ["scenarios:", '+ "x"', "asked:", '- "Q?"']),
        ({"block": "Scenario:\nx"}, ["block:", '  "Scenario:\\n"', '- "x"', '+ "x\\n"']),
    ],
)
async def test_each_expected_part_must_match_in_full(rehearse, expect, details):
    value = sequence(node("set_state", {"a": 1, "b": 2}), say("x"))
    outcome = await rehearse(value, {"expect": expect}, toml='[scenario]\npreamble = ""')
    assert [failure.details for failure in outcome.failures] == ([details] if details else [])


@pytest.mark.parametrize(
    ("value", "turn", "message"),
    [
        (PAID, {"answers": {"Did Ann pay": True}}, 'turn 1: no answer is scripted for "Did Ann pay?"'),
        (DIE, {"rolls": []}, "Add one from 1 to 6"),
        (DIE, {"rolls": [7]}, "roll 1 is 7, but its die runs from 1 to 6"),
    ],
)
async def test_a_turn_that_the_script_does_not_cover_fails_clearly(rehearse, value, turn, message):
    outcome = await rehearse(value, turn, {})
    assert [message in failure.message for failure in outcome.failures] == [True]
    assert outcome.runs == []


async def test_dice_left_out_or_left_over_are_warned_of(rehearse):
    outcome = await rehearse(DIE, {}, {"rolls": [1, 2]})
    assert outcome.failures == []
    assert f"the dice chose {outcome.runs[0].rolls}" in outcome.warnings[0]
    assert "the rolls [2] were not used" in outcome.warnings[1]


async def test_a_misspelt_answer_that_leaves_the_question_to_the_judge_is_warned_of(rehearse):
    async def judge(transcript, questions):
        return [Answer(False)]

    scripts = [{"Did Ann pay": True}, {"Is it raining?": True}, {"Did {{user}} pay?": False, "Did Ann pray?": True}]
    outcome = await rehearse(PAID, *({"say": "Hm.", "answers": each} for each in scripts), judge=judge)
    (warning,) = outcome.warnings
    assert 'turn 1: no answer is scripted for "Did Ann pay?", so the judge gave one.' in warning
    assert "Is it meant by 'Did Ann pay'?" in warning


async def test_answers_in_every_spelling(rehearse):
    answers = ["No", None, "unknown", {"answer": "yes", "confidence": "0.5"}, True]
    outcome = await rehearse(PAID, *({"say": "Hm.", "answers": {"Did {{user}} pay?": each}} for each in answers))
    assert [each.answers["Did Ann pay?"].value for each in outcome.runs] == [False, None, None, True, True]
    assert [each.tree_state.state for each in outcome.runs[-2:]] == [{}, {"paid": "YES"}]


async def test_a_turn_sets_the_scene(rehearse):
    value = sequence(
        say("{{state::k}}/{{fact::f}}"),
        succeed(sequence(node("check_sentiment", {"above": 0.7}), say("warm"))),
        succeed(node("cooldown", cooldown=100, node=say("time"))),
        succeed(node("cooldown", turns=5, node=say("turn"))),
    )
    outcome = await rehearse(
        value,
        {"set_state": {"k": 1}, "facts": {"f": 2}},
        {"sentiment": 0.9},
        {"clear_state": ["k"]},
        {"turn": 7, "at": 121},
    )
    assert [" ".join(each.scenarios) for each in outcome.runs] == [
        "1/2 time turn",
        "1/ warm",
        "/ warm time",
        "/ warm turn",
    ]


async def test_the_judge_reads_the_latest_lines(rehearse):
    transcripts = []

    async def judge(transcript, questions):
        transcripts.append(list(transcript))
        return [Answer(False)]

    turns = [{"say": "One.", "reply": "Two."}, {"say": "Three."}]
    await rehearse(PAID, *turns, judge=judge, char="Bo", greeting="Hello.", toml="[scenario]\nquery_length = 2")
    assert transcripts == [[Line("Bo", "Hello."), Line("Ann", "One.")], [Line("Bo", "Two."), Line("Ann", "Three.")]]


async def test_a_judge_that_departs_from_the_script_or_fails_is_a_failure(rehearse):
    async def judge(transcript, questions):
        if len(transcript) > 1:
            raise ModelError("it is down.")
        return [Answer(False)]

    turn = {"say": "I pay.", "answers": {"Did Ann pay?": True}}
    outcome = await rehearse(PAID, turn, turn, judge=judge, always_judge=True)
    assert "turn 1: the judge says no" in outcome.failures[0].message
    assert "it is down." in outcome.failures[1].message


async def test_a_card_brings_its_tree_name_and_settings(rehearse):
    ours = {"scenario": say("{{char}} waves."), "preamble": "Psst.", "scenarios_heading": "Card's:"}
    card = json.dumps({"spec": "chara_card_v2", "data": {"name": "Bo", "extensions": {"greenroom": ours}}})
    outcome = await rehearse("../bo.json", {}, files={"bo.json": card}, toml='[scenario]\nscenarios_heading = "Now:"')
    assert outcome.runs[0].block == "Psst.\nNow:\nBo waves.\n"


async def test_a_tree_has_its_characters_settings_and_may_include_from_the_project(rehearse):
    files = {"scenarios/a.json": json.dumps(node("subtree", "../parts/b.json")), "parts/b.json": json.dumps(say("b"))}
    toml = '[characters.bo]\nscenario = "scenarios/a.json"\npreamble = "Psst."'
    outcome = await rehearse("..\\scenarios\\a.json", {}, files=files, toml=toml)
    assert outcome.runs[0].block == "Psst.\nScenario:\nb\n"


@pytest.mark.parametrize(
    ("turn", "message"),
    [
        ("expects: {}", "unknown field 'expects'. Did you mean 'expect'"),
        ("expect: {scenario: []}", "Did you mean 'scenarios'"),
        ("answers: {'Q?': maybe}", "must be yes, no or unknown"),
        ("rolls: [two]", "item 1 must be a whole number"),
        ("sentiment: 80", "from 0 to 1"),
        ("hello", "must be an object"),
    ],
)
def test_a_mistake_in_a_rehearsal_names_its_line(tmp_path, turn, message):
    (tmp_path / "r.yaml").write_text(f"scenario: a.json\nturns:\n  - {turn}\n", encoding="utf-8")
    with pytest.raises(InputError, match=f"r.yaml:3: .*{message}"):
        read_rehearsals(tmp_path / "r.yaml")
