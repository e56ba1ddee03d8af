"""`greenroom studio`."""

from typing import TYPE_CHECKING, Annotated

import typer

from greenroom.frontends.cli.output import ModelOption, ProjectOption
from greenroom.frontends.cli.serve import HostOption, PortOption
from greenroom.frontends.cli.whereabouts import note_example

if TYPE_CHECKING:
    from fastapi import FastAPI


def studio(
    host: HostOption = None,
    port: PortOption = None,
    project: ProjectOption = None,
    model: ModelOption = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the sign-in link.")] = False,
) -> None:
    """Write, play and see why, in a web page."""
    import asyncio
    import logging

    from greenroom.frontends.server.routes import metrics
    from greenroom.frontends.server.running import run_server

    # The page asks for something every few seconds, and a line for each would bury the link.
    metrics.log.setLevel(logging.WARNING)
    apps: list[FastAPI] = []

    def ready(url: str, token: str) -> None:
        _invite(apps[0], url, token, not no_browser)

    note_example(project)
    asyncio.run(run_server(project, host=host, port=port, model=model, on_app=apps.append, on_ready=ready))


def _invite(app: "FastAPI", url: str, token: str, open_browser: bool) -> None:
    import threading
    import webbrowser

    from greenroom.frontends.studio.page import SignInLinks

    links = app.state.sign_in_links = SignInLinks(url, token)

    def offer_another() -> None:
        print(f"Signed in. To sign in again: {links.make(offer_another)}", flush=True)

    print(f"The studio is open. Sign in with this link, which works once:\n\n  {links.make(offer_another)}\n")
    print("Ctrl+C stops it.", flush=True)
    if open_browser:
        # With a link of its own, and on a thread: some browsers do not return until they are closed.
        threading.Thread(target=webbrowser.open, args=(links.make(),), daemon=True).start()
