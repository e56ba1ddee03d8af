import json

import pytest

from greenroom import InputError
from greenroom.authoring.evaluate import CASES, read_cases

from support.commands import greenroom, json_lines
from support.fake_openai import FakeOpenAI, Status

WAVE = {"history": [{"speaker": "Ann", "text": "I wave."}], "question": "Has Ann waved?", "answer": True}
MESSAGES = [
    {"id": "a", "kind": "chat", "text": "Lovely work!", "label": "POSITIVE"},
    {"id": "b", "kind": "chat", "text": "[b]Shoo[/b]", "label": "NEGATIVE"},
    {"id": "c", "kind": "prose", "text": "Zzz", "label": "NEUTRAL"},
]


def save(folder, cases):
    file = folder / "cases.jsonl"
    file.write_text("".join(json.dumps(case) + "\n" for case in cases), encoding="utf-8")
    return file


def run(folder, server, role, cases, *flags):
    (folder / "greenroom.toml").write_text(f'[providers.home]\nurl = "{server.url}"\n', encoding="utf-8")
    return greenroom("eval", role, save(folder, cases), "--project", folder, "--model", "home:m", *flags)


def rater(body):
    return "Hard to say" if "Zzz" in json.dumps(body) else "POSITIVE"


def test_json_gives_each_case_and_then_a_summary(tmp_path):
    with FakeOpenAI(rater) as server:
        result = run(tmp_path, server, "sentiment", MESSAGES[::-1], "--json")
    *cases, summary = json_lines(result)
    assert [(case["id"], case["got"], case["correct"]) for case in cases] == [
        ("c", None, False),
        ("b", "POSITIVE", False),
        ("a", "POSITIVE", True),
    ]
    assert (summary["model"], summary["cases"], summary["right"], summary["unanswered"]) == ("home:m", 3, 1, 1)
    assert summary["kinds"]["chat"] == {"cases": 2, "right": 1, "accuracy": 0.5}
    assert result.returncode == 0


def test_people_see_the_misses_the_kinds_and_the_score(tmp_path):
    with FakeOpenAI(rater) as server:
        shown = run(tmp_path, server, "sentiment", MESSAGES).stdout
    assert "b  [b]Shoo[/b]\n      expected NEGATIVE, got POSITIVE" in shown
    assert "Lovely" not in shown
    assert "chat    50%  1 of 2" in shown
    assert shown.endswith("home:m: 1 of 3 right (33.3%), 1 unanswered.\n")


def test_the_judge_gets_the_chat_and_a_case_without_a_label_is_not_scored(tmp_path):
    with FakeOpenAI("YES") as server:
        first, second, summary = json_lines(run(tmp_path, server, "judge", [WAVE, WAVE | {"answer": None}], "--json"))
    assert "I wave." in json.dumps(server.requests[0]) and "Has Ann waved?" in json.dumps(server.requests[0])
    assert (first, second) == ({"id": "1", "got": True, "correct": True}, {"id": "2", "got": True, "correct": None})
    assert (summary["cases"], summary["accuracy"], summary["unlabelled"]) == (1, 1, 1)


def test_a_model_that_cannot_be_used_is_one_error(tmp_path):
    with FakeOpenAI(Status(401)) as server:
        result = run(tmp_path, server, "sentiment", MESSAGES * 5, "--json")
    assert (result.returncode, result.stdout, result.stderr.count("error:")) == (1, "", 1)
    assert len(server.requests) == 3


def test_cases_may_be_yaml_with_labels_as_people_write_them(tmp_path):
    file = tmp_path / "cases.yaml"
    file.write_text("- {history: [{speaker: 7, text: Hi}], question: 'Hi?', answer: No}\n", encoding="utf-16")
    [case] = read_cases("judge", file)
    assert (case.history[0].speaker, case.expected) == ("7", False)


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        (WAVE | {"answer": "maybe"}, "must be true or false"),
        (WAVE | {"history": ["I wave."]}, "speaker and a text"),
        (MESSAGES[0], "'question' is missing"),
        ({"history": [], "question": "Why?", "anwser": True}, "Did you mean 'answer'"),
    ],
)
def test_a_bad_case_is_named_by_its_line(tmp_path, case, cause):
    with pytest.raises(InputError, match=rf"cases\.jsonl:2: .*{cause}"):
        read_cases("judge", save(tmp_path, [WAVE, case]))


@pytest.mark.parametrize("role", ["judge", "sentiment"])
def test_the_shipped_cases_are_apart_from_those_tuned_on(role):
    held, tuned = read_cases(role, None), read_cases(role, CASES / f"{role}-tuning.jsonl")
    assert len(held) >= 100 and all(case.expected is not None for case in held)
    assert not {(case.history, case.text) for case in held} & {(case.history, case.text) for case in tuned}
