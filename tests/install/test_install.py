"""The package works when it is installed as users install it: with no extras, away from the checkout."""

import json
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from support.commands import REPOSITORY

pytestmark = pytest.mark.install


def run(*command, cwd, stdin=""):
    result = subprocess.run(command, cwd=cwd, input=stdin, capture_output=True, encoding="utf-8", timeout=1500)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def as_wheel(folder):
    run(sys.executable, "-m", "build", "--outdir", folder, REPOSITORY, cwd=folder)
    return next(folder.glob("*.whl"))


def from_git(folder):
    return f"git+{REPOSITORY.as_uri()}"


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """One environment serves both ways of installing, since the dependencies are the slow part."""
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder, with_pip=True)
    return folder / ("Scripts" if sys.platform == "win32" else "bin")


@pytest.mark.parametrize("source", [as_wheel, from_git])
def test_an_installed_package_chats_on_the_built_in_models(programs, tmp_path, source):
    pip = (programs / "python", "-m", "pip")
    run(*pip, "uninstall", "--yes", "greenroom", cwd=tmp_path)
    constraints = ("--constraint", REPOSITORY / "constraints.txt")
    run(*pip, "install", "--only-binary", ":all:", "--no-compile", *constraints, source(tmp_path), cwd=tmp_path)
    assert "torch" not in run(*pip, "freeze", cwd=tmp_path)

    turn = json.loads(run(programs / "greenroom", "chat", "--json", cwd=tmp_path, stdin="I pick up the oil can.\n"))
    assert turn["scenario"]["state"] == {"oil": "YES"}
    assert turn["reply"]["text"] or turn["reply"]["actions"]

    run(programs / "greenroom", "init", "mine", cwd=tmp_path)
    run(programs / "greenroom", "check", "--project", "mine", cwd=tmp_path)
    installed = Path(
        run(programs / "python", "-c", "import greenroom; print(greenroom.__path__[0])", cwd=tmp_path).strip()
    )
    ours = REPOSITORY / "src/greenroom"
    data = {
        path.relative_to(ours)
        for path in ours.rglob("*")
        if path.suffix in (".md", ".json", ".jsonl", ".yaml", ".typed")
    }
    assert [path for path in data if not (installed / path).is_file()] == []
