"""Real Chromium, and a studio for it to open. Both stay on loopback."""

import shutil
import time
from contextlib import AsyncExitStack, contextmanager
from dataclasses import dataclass

import httpx2
from anyio.from_thread import start_blocking_portal
from playwright.sync_api import expect, sync_playwright

import greenroom
from greenroom.frontends.server.app import create_app
from greenroom.frontends.server.running import listening
from greenroom.frontends.studio.page import SignInLinks

from support.server import ADMIN_TOKEN, PATIENCE, bearer

PATIENCE_MS = PATIENCE * 1000
WIDE, PHONE = {"width": 1440, "height": 900}, {"width": 390, "height": 844}
_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "Chromium is not on the PATH. Install it with .ci/install-chromium."
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=_FLAGS) as browser:
        yield browser


@dataclass
class Studio:
    """`client` is an HTTP client that is signed in as the admin."""

    url: str
    links: SignInLinks
    client: httpx2.Client
    engine: greenroom.Engine
    portal: object

    def run(self, coroutine):
        """Runs one of the engine's operations, on the server's thread."""
        return self.portal.call(lambda: coroutine)


@contextmanager
def running_studio(project, model=None):
    """Serves a project from a thread. With no `model`, its settings choose the models."""
    stack = AsyncExitStack()

    async def start():
        engine = await stack.enter_async_context(greenroom.open(project, models=model and {"default": model}))
        app = create_app(engine, ADMIN_TOKEN)
        url = await stack.enter_async_context(listening(app, "127.0.0.1", 0))
        app.state.sign_in_links = SignInLinks(url, ADMIN_TOKEN)
        return url, app.state.sign_in_links, engine

    with start_blocking_portal() as portal, portal.wrap_async_context_manager(stack):
        url, links, engine = portal.call(start)
        with httpx2.Client(base_url=url, headers=bearer(ADMIN_TOKEN), timeout=PATIENCE, trust_env=False) as client:
            yield Studio(url, links, client, engine, portal)


def watch(context, url):
    """Gives a list that gathers console errors, policy violations, exceptions and requests to anywhere else."""
    faults = []

    def on_console(message):
        # The browser logs every refusal as an error, such as a 409 that the page goes on to explain.
        refusal = "responded with a status of 4" in message.text or "a status of 502" in message.text
        from_api = message.location["url"].startswith((f"{url}/v1/", f"{url}/studio/sign-in"))
        if message.type in ("error", "warning") and not (refusal and from_api):
            faults.append(f"{message.text} at {message.location['url']}")

    context.on("console", on_console)
    context.on("weberror", lambda error: faults.append(error.error.stack or error.error.message))
    context.on("request", lambda sent: sent.url.removeprefix("blob:").startswith(url) or faults.append(sent.url))
    context.add_init_script(
        "addEventListener('securitypolicyviolation', (event) => console.error('Policy:', event.violatedDirective))"
    )
    return faults


def until(page, read, wanted=True):
    """For what Playwright's `expect` cannot wait on. The page's events are handled meanwhile."""
    deadline = time.monotonic() + PATIENCE
    while (found := read()) != wanted and time.monotonic() < deadline:
        page.wait_for_timeout(100)
    assert found == wanted


class Held:
    """Keeps the page's next request to `url` waiting, as a slow link would. Later ones go through."""

    def __init__(self, page, url):
        self._page, self._routes = page, []
        page.route(url, lambda route: route.fallback() if self._routes else self._routes.append(route))

    def reached(self):
        until(self._page, lambda: bool(self._routes))

    def release(self):
        """Ends when the page has the whole answer."""
        self.reached()
        with self._page.expect_request_finished(lambda request: request == self._routes[0].request):
            self._routes[0].fallback()


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def visit(page, view):
    link = page.get_by_role("navigation", name="Views").get_by_role("link", name=view)
    link.click()
    expect(link).to_have_attribute("aria-current", "page")


def lines(page):
    """What has been said in Play."""
    return page.get_by_role("log").locator(".speech")


def say(page, text):
    """Sends a message in Play, and waits for the turn to end."""
    page.get_by_label("Your message").fill(text)
    button(page, "Send").click()
    expect(page.get_by_label("Your message")).to_have_value("")
    expect(button(page, "Send")).to_be_visible()


def answer_dialog(page, action, **fields):
    dialog = page.get_by_role("dialog")
    for label, text in fields.items():
        dialog.get_by_label(label).fill(text)
    button(dialog, action).click()
    expect(dialog).to_have_count(0)


def save(page):
    expect(page.locator(".desk-state")).to_have_text("Unsaved")
    page.keyboard.press("Control+s")
    expect(page.locator(".desk-state")).to_have_text("Saved")
