from support.commands import greenroom, json_lines


def test_a_new_project_passes_its_check_and_its_rehearsal(tmp_path):
    folder = tmp_path / "my tale"
    assert "greenroom chat" in greenroom("init", folder).stdout
    assert ".env" in (folder / ".gitignore").read_text()
    checked = json_lines(greenroom("check", "--json", cwd=folder))
    assert [(each["kind"], each["problems"]) for each in checked] == [("project", []), ("card", []), ("scenario", [])]
    rehearsed = greenroom("rehearse", "rehearsals/lamp.yaml", cwd=folder)
    assert (rehearsed.returncode, "100%" in rehearsed.stdout) == (0, True)


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "greenroom.toml").write_text("# mine")
    result = greenroom("init", cwd=tmp_path)
    assert (result.returncode, "nothing was written" in result.stderr) == (1, True)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("greenroom.toml", "# mine")]
