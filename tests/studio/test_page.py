"""The page's files, and the command that serves them."""

import os
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from greenroom.frontends.studio.page import STATIC

from support.commands import COMMAND
from support.projects import write_project
from support.server import PATIENCE, bearer

TOKEN = "a-long-secret-token"


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for a browser is a shell script")
def test_the_command_signs_a_browser_in_without_ever_showing_the_token(tmp_path):
    opened, browser = tmp_path / "opened", tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > "{opened}.part" && mv "{opened}.part" "{opened}"\n')
    browser.chmod(0o755)
    project = write_project(tmp_path / "project", files={".env": f"GREENROOM_ADMIN_TOKEN={TOKEN}\n"})
    command = [*COMMAND, "studio", "--port", "0", "--project", project]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}

    with (
        ThreadPoolExecutor(1) as reader,
        subprocess.Popen(command, env={**os.environ, "BROWSER": str(browser)}, **pipes) as process,
    ):

        def next_link():
            line = reader.submit(next, (line for line in process.stdout if "#code=" in line)).result(PATIENCE)
            return line.split()[-1].split("/#code=")

        try:
            url, code = next_link()
            with httpx2.Client(base_url=url, timeout=PATIENCE, trust_env=False) as client:
                check_the_page(client)
                assert client.post("/studio/sign-in", json={"code": code}).json() == {"token": TOKEN}
                assert client.post("/studio/sign-in", json={"code": code}).status_code == 401
                assert client.get("/v1/status", headers=bearer(code)).status_code == 401
                deadline = time.monotonic() + PATIENCE
                while not opened.exists() and time.monotonic() < deadline:
                    time.sleep(0.05)
                for other in (next_link()[1], opened.read_text().strip().split("#code=")[1]):
                    assert client.post("/studio/sign-in", json={"code": other}).json() == {"token": TOKEN}
        finally:
            process.terminate()
        printed = "".join(process.communicate(timeout=PATIENCE))
        assert TOKEN not in printed
        assert "/studio/" not in printed


def check_the_page(client):
    policy = client.get("/").headers["content-security-policy"]
    assert "default-src 'none'; script-src 'self';" in policy
    assert "unsafe" not in policy
    assert policy != client.get("/").headers["content-security-policy"]
    assert client.get("/studio/js/main.js").headers["content-type"].startswith("text/javascript")
    for name in ("index.html", "%2e%2e/page.py", "..%2Fpage.py", "js"):
        assert client.get(f"/studio/{name}").status_code == 404


def test_the_page_needs_only_files_that_ship_with_it():
    wanted = re.compile(r"""(?:from |import\(|url\()"([^"]+)"|(?:href|src)="studio/([^"]+)\"""")
    ours = [file for file in STATIC.rglob("*") if file.is_file() and file.parent.name != "vendor"]
    used = {STATIC / "index.html", STATIC / "vendor" / "LICENSES.txt"}
    for file in ours:
        for near, from_top in wanted.findall(file.read_text(encoding="utf-8")):
            used.add((file.parent / near if near else STATIC / from_top).resolve())
    assert used == {file for file in STATIC.rglob("*") if file.is_file()}


def test_a_first_visit_makes_a_project_and_the_same_address_then_serves_it(tmp_path):
    command = [*COMMAND, "studio", "--port", "0", "--no-browser"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "encoding": "utf-8"}
    (tmp_path / "taken").mkdir()
    (tmp_path / "taken" / "greenroom.toml").write_text("# Mine", encoding="utf-8")
    with ThreadPoolExecutor(1) as reader, subprocess.Popen(command, cwd=tmp_path, **pipes) as process:

        def wait_for(words):
            return reader.submit(next, (line for line in process.stdout if words in line)).result(PATIENCE)

        try:
            url, code = wait_for("#code=").strip().split("/#code=")
            with httpx2.Client(base_url=url, timeout=PATIENCE, trust_env=False) as client:
                old = bearer(client.post("/studio/sign-in", json={"code": code}).json()["token"])
                for name in ("taken", "../out", ""):
                    assert client.post("/v1/authoring/projects", json={"name": name}, headers=old).is_client_error
                made = client.post("/v1/authoring/projects", json={"name": "my tale"}, headers=old).json()
            wait_for("The studio is open")
            with httpx2.Client(base_url=url, timeout=PATIENCE, trust_env=False) as client:
                project = client.get("/v1/authoring/project", headers=bearer(made["token"])).json()
                assert (project["name"], project["parent"]) == ("my tale", None)
                assert client.get("/v1/status", headers=old).status_code == 401
        finally:
            process.terminate()
    assert (tmp_path / "taken" / "greenroom.toml").read_text(encoding="utf-8") == "# Mine"
