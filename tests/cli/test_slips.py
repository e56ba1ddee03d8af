"""The ordinary slips of a first hour, and what the commands say to them."""

import pytest

from support.commands import greenroom, json_lines
from support.projects import write_project


@pytest.fixture
def tale(tmp_path):
    assert greenroom("init", tmp_path / "home" / "tale").returncode == 0
    return tmp_path / "home" / "tale"


@pytest.mark.parametrize("command", ["token admin", "token list", "backup", "chat", "check", "discord"])
def test_a_command_beside_a_project_says_that_it_uses_the_example(tale, command):
    result = greenroom(*command.split(), cwd=tale.parent, env={"DISCORD_TOKEN": ""})
    assert result.stderr.count('uses the example project. For your own, add --project "tale"') == 1
    assert "example project" not in result.stdout


def test_the_note_fits_the_folder(tale, tmp_path):
    assert greenroom("token", "admin", cwd=tale).stderr == ""
    (tale / "greenroom.toml").unlink()
    assert "An empty greenroom.toml makes" in greenroom("token", "admin", cwd=tale).stderr


def test_chat_knows_a_project_or_a_card_that_is_named_as_a_character(tale):
    (tale.parent / "Vi.yaml").write_text("name: Vi")
    assert 'greenroom chat --project "tale"' in greenroom("chat", "tale/", cwd=tale.parent).stderr
    assert 'greenroom chat "Vi.yaml"' in greenroom("chat", "vi", cwd=tale.parent).stderr
    assert "example project" not in greenroom("chat", "Vi.yaml", cwd=tale.parent).stderr


def test_a_folder_of_a_project_is_checked_as_the_project_uses_it(tmp_path):
    folder = write_project(
        tmp_path / "p",
        tree={"type": "subtree", "data": "part.json"},
        files={"scenarios/part.json": '{"type": "sequence"}'},
    )
    result = greenroom("check", "--json", "scenarios", cwd=folder)
    assert (result.returncode, [each["file"][-9:] for each in json_lines(result)]) == (0, ["plot.json"])


def test_any_other_folder_is_checked_file_by_file(tmp_path):
    (tmp_path / "cards").mkdir()
    assert greenroom("check", tmp_path / "cards").returncode == 1
    (tmp_path / "cards" / "tree.json").write_text('{"type": "sequence", "nodes": [{"type": "qurey"}]}')
    (tmp_path / "cards" / "other").mkdir()
    (tmp_path / "cards" / "other" / "package.json").write_text("{}")
    result = greenroom("check", tmp_path / "cards")
    assert "package.json" not in result.stdout
    assert (result.returncode, "qurey" in result.stdout, "one by one" in result.stderr) == (1, True, True)


def test_rehearse_alone_plays_the_projects_rehearsals(tale):
    assert "1 passed, 0 failed" in greenroom("rehearse", cwd=tale).stdout
    assert greenroom("rehearse", cwd=tale.parent).returncode == 2


@pytest.mark.parametrize("named", ["maren", "characters/maren.yaml"])
def test_draw_takes_a_character_for_its_tree(tale, named):
    assert "The dark lamp" in greenroom("draw", named, cwd=tale).stdout


def test_loading_in_the_wrong_world_names_the_others(tale):
    greenroom("saves", "save", "autosave", "--world", "slot-1", cwd=tale)
    result = greenroom("saves", "load", "autosave", cwd=tale)
    assert (result.returncode, "--world names another: slot-1" in result.stderr) == (1, True)


def test_restoring_a_folder_names_its_newest_backup(tale):
    greenroom("backup", "kept/monday.grbackup", cwd=tale)
    result = greenroom("restore", "kept", cwd=tale)
    assert (result.returncode, "monday.grbackup" in result.stderr) == (1, True)


def test_help_is_a_word_too():
    result = greenroom("help", "chat")
    assert (result.returncode, "[OPTIONS] [CHARACTER or CARD]\n" in result.stdout) == (0, True)
