"""One SillyTavern, one Greenroom server and one browser serve all the tests marked `sillytavern`."""

import itertools
import shutil
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from support.commands import greenroom
from support.fake_openai import FakeOpenAI
from support.projects import NUMBERED_FEELING, served_by, write_project
from support.server import PATIENCE, served
from support.sillytavern import free_port, running_tavern, write_tavern
from support.sillytavern_page import FERRY, TavernPage, as_judge

MODELS = {"/v1/models": {"data": [{"id": "fake"}]}}
BROWSER = [
    # Unlike intercepting requests, this leaves the browser's own CORS checks in force.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    "--no-proxy-server",
    "--disable-gpu",
    "--disable-quic",
]


class Greenroom:
    """A project with the real command serving it, always on one port. `model` is the project's own."""

    def __init__(self, folder, model):
        self.model, self.port, self._running = model, free_port(), ExitStack()
        self.env = {"HF_HUB_OFFLINE": "1", "GREENROOM_DATA": str(folder / "data")}
        settings = f'[server]\nport = {self.port}\n[recall]\nembedder = "none"\n[notepad]\nevery = 0\n'
        self.project = write_project(folder / "project", served_by(model) + NUMBERED_FEELING + settings, tree=FERRY)

    def run(self, *arguments):
        result = greenroom(*arguments, "--project", self.project, env=self.env)
        assert result.returncode == 0, result.stderr
        return result

    def start(self):
        self.server = self._running.enter_context(served(self.project, "--port", self.port, env=self.env))

    def stop(self):
        self._running.close()


def replying(word):
    count = itertools.count(1)
    return lambda body: as_judge(body) or f"{word} {next(count)}."


@pytest.fixture(scope="session")
def _tavern(tmp_path_factory):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "Chromium is missing. Run .ci/install-sillytavern."
    folder, port = tmp_path_factory.mktemp("sillytavern"), free_port()
    with ExitStack() as stack:
        theirs, ours = stack.enter_context(FakeOpenAI(routes=MODELS)), stack.enter_context(FakeOpenAI())
        user = write_tavern(folder, port, theirs.url)
        url = stack.enter_context(running_tavern(folder, port))
        project = Greenroom(tmp_path_factory.mktemp("greenroom"), ours)
        project.run("sillytavern", "install", folder)
        stack.callback(project.stop)
        project.start()

        browser = stack.enter_context(sync_playwright()).chromium.launch(executable_path=chromium, args=BROWSER)
        stack.callback(browser.close)
        page = browser.new_context(viewport={"width": 1400, "height": 1100}).new_page()
        page.set_default_timeout(PATIENCE * 1000)
        expect.set_options(timeout=PATIENCE * 1000)
        tavern = TavernPage(page, theirs, project)
        tavern.user, tavern.url, tavern.faults = user, url, []

        def note_fault(error):
            if "/greenroom/" in (error.stack or ""):
                tavern.faults.append(error.stack)

        def note_stranger(response):
            if urlsplit(response.url).hostname not in (None, "127.0.0.1", "localhost"):
                tavern.faults.append(response.url)

        page.on("pageerror", note_fault)
        page.on("response", note_stranger)
        tavern.load(url)
        yield tavern


@pytest.fixture
def tavern(_tavern, tmp_path):
    """The page with the usual settings. Each test meets characters of its own."""
    models = {"Reply": _tavern.model, "Line": _tavern.greenroom.model}
    # What the last test left to do must not turn up among this one's requests.
    _tavern.greenroom.model.respond = replying("Leftover")
    _tavern.choose(enabled=True, judge="greenroom", sentiment=True, memory=True, address="", token="")
    _tavern.js("await (await import('/script.js')).closeCurrentChat()")
    _tavern.wait_for_exchanges()
    _tavern.until(_tavern.pending_jobs, 0)
    for word, model in models.items():
        model.respond = replying(word)
        model.requests.clear()
        model.others.clear()
    _tavern.js(
        "Object.assign(context.chatCompletionSettings, given)",
        {"custom_url": _tavern.model.url, "custom_model": "fake", "custom_include_body": "", "stream_openai": True}
        | {"openai_max_context": 4095, "openai_max_tokens": 300, "function_calling": False},
    )
    _tavern.forget_toasts()
    yield _tavern
    _tavern.page.screenshot(path=tmp_path / "end.png")
    _tavern.js(
        "for (const popup of [...context.Popup.util.popups]) {"
        "    await Object.assign(popup, { onClosing: null }).completeCancelled(); }"
    )
    _tavern.js("if (document.body.dataset.generating) context.stopGeneration()")
    _tavern.wait_until_idle()
    _tavern.close_panel()
    faults, _tavern.faults[:] = _tavern.faults[:], []
    assert not faults
