import json

import pytest

from support.commands import SHARED, greenroom, json_lines, needs_shared
from support.projects import write_project


def problems_of(project):
    reports = json_lines(greenroom("check", "--json", "--project", project))
    assert reports
    return [problem["message"] for report in reports for problem in report["problems"]]


@needs_shared
def test_other_peoples_files_are_recognised_and_counted():
    expected = json.loads((SHARED / "real/expected.json").read_text())
    result = greenroom("check", "--json", *expected, cwd=SHARED / "real")
    assert result.returncode == 0
    assert [
        {key: value for key, value in each.items() if key not in ("file", "problems")} for each in json_lines(result)
    ] == list(expected.values())


def test_every_broken_file_is_reported_with_its_kind_and_line(tmp_path):
    files = {
        "tree.txt": ('{"type": "sequence", "nodes": [\n{"type": "qurey"}]}', "scenario", "tree.txt:2"),
        "card.json": ('{"name": "Vi",\n"first_mes" "Hi"}', "card", "card.json:2"),
        "book.json": ('{"entries":\n{]}', "lorebook", "book.json:2"),
        "chat.jsonl": ('{"chat_metadata": {}}\n{"mes": "Hi"}\n{"mes": ', "chat", "chat.jsonl:3"),
        "bot.conf": ("[worldserver]\nOllamaChat.Enable 1", "conf", "bot.conf:2"),
        "greenroom.toml": ('[models]\ndefault = "hoem:x"', "project", "hoem"),
    }
    for name, (text, _, _) in files.items():
        (tmp_path / name).write_text(text)
    result = greenroom("check", "--json", *files, "gone.png", cwd=tmp_path)
    assert result.returncode == 1
    for report, (_, kind, place) in zip(
        json_lines(result), [*files.values(), ("", "card", "no such file")], strict=True
    ):
        assert (report["kind"], report["problems"][0]["level"]) == (kind, "error")
        assert place in report["problems"][0]["message"]


@pytest.mark.parametrize(("settings", "code"), [("", 0), ('actions = ["fly"]', 1)])
def test_a_project_is_checked_whole(tmp_path, settings, code):
    files = {"lore/world.json": '{"entries": []}', "knowledge/a.md": "Text.", "scenarios/spare.yaml": "type: sequence"}
    write_project(
        tmp_path,
        "[characters.odlie]\n",
        tree={"type": "subtree", "data": "part.json"},
        settings=settings,
        files=files | {"scenarios/part.json": '{"type": "sequence"}'},
    )
    result = greenroom("check", "--project", tmp_path)
    assert result.returncode == code
    assert ("no action 'fly'" if code else "Did you mean 'odile'") in result.stdout
    assert all(name in result.stdout for name in ("odile.yaml", "plot.json", "spare.yaml", "world.json", "a.md"))
    assert "part.json" not in result.stdout


def test_an_action_that_would_be_dropped_is_found(tmp_path):
    actions = [
        {"type": "giveGold"},
        {"type": "doEmote", "emote": "hapy"},
        {"type": "doEmote", "emote": "{{state::mood}}"},
        {"type": "ring"},
    ]
    tree = {
        "type": "sequence",
        "nodes": [{"type": "set_state", "data": {"mood": "sad"}}, {"type": "perform", "data": actions}],
    }
    (report,) = json_lines(
        greenroom("check", "--json", "scenarios/plot.json", cwd=write_project(tmp_path, "[actions.ring]\n", tree=tree))
    )
    first, second = [problem["message"] for problem in report["problems"]]
    assert ("giveGold" in first, "hapy" in second) == (True, True)


def test_a_broken_level_of_the_challenge_is_reported(tmp_path):
    write_project(tmp_path, files={"challenge/vault.yaml": "hint: There is no prompt.\n"})
    assert [message for message in problems_of(tmp_path) if "vault.yaml" in message]


@pytest.mark.parametrize(("mode", "warned"), [("world", False), ("player", True)])
def test_a_quest_may_read_what_another_of_its_trees_writes(tmp_path, mode, warned):
    reads = {"type": "check_state", "data": {"state": "key", "target": True}, "yes": {"add_scenarios": ["Open."]}}
    trees = {
        "odile": {"type": "set_state", "data": {"key": True}},
        "dov": {"type": "sequence", "nodes": [reads, reads]},
    }
    files = {f"scenarios/{id}.json": json.dumps(tree) for id, tree in trees.items()}
    files |= {f"characters/{id}.yaml": f"name: {id}" for id in trees}
    toml = "".join(f'[characters.{id}]\nscenario = "{id}.json"\nstate = "{mode}"\n' for id in trees)
    write_project(tmp_path, toml, characters=(), files=files)
    assert bool(problems_of(tmp_path)) == warned


def test_a_command_in_a_subfolder_finds_the_project_above(tmp_path):
    result = greenroom("backup", cwd=write_project(tmp_path) / "characters")
    assert (result.stderr, len(list(tmp_path.glob(".greenroom/backups/*")))) == ("", 1)
