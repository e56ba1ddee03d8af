"""The commands that keep running: `serve`, `studio`, `worker` and `discord`."""

import os
import sys
from contextlib import suppress
from functools import partial
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import greenroom
from greenroom.errors import InputError
from greenroom.frontends.cli.common import (
    JsonOption,
    ModelOption,
    ProjectOption,
    WorldOption,
    note_example,
    project_flag,
    run_async,
)
from greenroom.frontends.cli.output import TerminalProgress, harmless, print_json

if TYPE_CHECKING:
    from fastapi import FastAPI


HostOption = Annotated[
    str | None, typer.Option("--host", metavar="H", help="The address to listen on. Default: this machine alone.")
]
PortOption = Annotated[
    int | None,
    typer.Option(
        "--port", metavar="N", min=0, max=65535, help="The port to listen on. Default: 8700. 0 is any free port."
    ),
]


def serve(
    host: HostOption = None,
    port: PortOption = None,
    project: ProjectOption = None,
    model: ModelOption = None,
    exit_with_parent: Annotated[
        bool, typer.Option("--exit-with-parent", help="Stop when the program that started the server ends.")
    ] = False,
    no_jobs: Annotated[bool, typer.Option("--no-jobs", help="Leave background jobs to `greenroom worker`.")] = False,
    data: Annotated[
        Path | None, typer.Option("--data", metavar="DIR", help="Keep the database and the saves in this folder.")
    ] = None,
    ready_file: Annotated[
        Path | None,
        typer.Option("--ready-file", metavar="FILE", help="Once it listens, write there what --json would print."),
    ] = None,
    log: Annotated[
        Path | None, typer.Option("--log", metavar="FILE", help="Write the log and any error there, anew each run.")
    ] = None,
    json: JsonOption = False,
) -> None:
    """Serve games and other programs over HTTP and a WebSocket."""
    import gc

    if log:
        _send_errors_to(log)
    from greenroom.frontends.server import parent

    # Before the slow imports: once a parent has ended, nothing says who it was.
    until = partial(parent.any_ended, parent.launchers()) if exit_with_parent else None

    # Modules are never garbage. Not searching them shortens the start, and every later pause for collection.
    gc.disable()
    from greenroom.frontends.server.running import run_server
    from greenroom.storage.backups import written_whole

    gc.freeze()
    gc.enable()

    def announce(url: str, token: str) -> None:
        if ready_file:
            with written_whole(ready_file) as file:
                file.write(dumps({"url": url, "token": token}).encode())
        elif json:
            print_json({"url": url, "token": token})
        else:
            # No full stop after the address, where it would be copied along.
            print(f"Serving at {url}\nFor the admin's token, run: greenroom token admin{project_flag(project)}")
            print("Ctrl+C stops it.", flush=True)

    note_example(project)
    settings = {"storage": {"folder": str(data.expanduser().absolute())}} if data else None
    run_async(
        run_server(
            project,
            host=host,
            port=port,
            model=model,
            settings=settings,
            background=not no_jobs,
            until=until,
            on_ready=announce,
        )
    )


def _send_errors_to(log: Path) -> None:
    """For game engines that cannot read a child's pipes. Native libraries write there too."""
    try:
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("wb") as file:
            os.dup2(file.fileno(), 2)
    except OSError as error:
        raise InputError(f"the log cannot be written ({error.strerror}).", log) from None
    # Windows gives a program without a console no streams at all.
    sys.stderr = open(2, "w", encoding="utf-8", errors="replace", buffering=1, closefd=False)  # noqa: SIM115


def studio(
    host: HostOption = None,
    port: PortOption = None,
    project: ProjectOption = None,
    model: ModelOption = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the sign-in link.")] = False,
) -> None:
    """Write, play and see why, in a web page."""
    import logging
    from urllib.parse import urlsplit

    from greenroom.frontends.server.routes import metrics
    from greenroom.frontends.server.running import run_server
    from greenroom.frontends.studio.first_project import FirstProject

    # The page asks for something every few seconds, and a line for each would bury the link.
    metrics.log.setLevel(logging.WARNING)
    first = FirstProject(Path.cwd())
    apps: list[FastAPI] = []
    urls: list[str] = []

    def ready(url: str, token: str) -> None:
        apps[-1].state.first_project = first
        _offer_sign_in(apps[-1], url, token, not (no_browser or urls))
        urls.append(url)

    async def made() -> None:
        await first.made.wait()

    async def run() -> None:
        serve = partial(run_server, host=host, model=model, on_app=apps.append, on_ready=ready)
        await serve(project, port=port, until=made)
        if first.folder:
            print(f'Made {first.folder}. Next time, run: greenroom studio --project "{first.folder}"', flush=True)
            # At the same address, so that the open page carries on.
            await serve(first.folder, port=urlsplit(urls[0]).port)

    note_example(project)
    run_async(run())


def _offer_sign_in(app: "FastAPI", url: str, token: str, open_browser: bool) -> None:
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


def worker(project: ProjectOption = None, model: ModelOption = None, json: JsonOption = False) -> None:
    """Run only the background jobs. Any number of workers and servers may share a project."""
    import logging

    from greenroom.frontends.server.preparing import LoggedProgress
    from greenroom.frontends.signals import stop_signals
    from greenroom.telemetry import logs

    async def work() -> None:
        with stop_signals() as stop:
            async with greenroom.open(project, model=model, progress=LoggedProgress(), watch=True) as engine:
                logs.configure(engine.project)
                jobs = await engine.jobs()
                if json:
                    print_json({"jobs": {"pending": jobs.pending, "failed": jobs.failed}})
                else:
                    print(f"Running background jobs; {jobs.pending:,} pending. Ctrl+C stops it.", flush=True)
                await stop.wait()
                logging.getLogger(__name__).info("Stopping. Unfinished jobs go back to the queue.")

    note_example(project)
    run_async(work())


def discord(world: WorldOption = "discord", model: ModelOption = None, project: ProjectOption = None) -> None:
    """Run the characters as a Discord bot. Its token comes from DISCORD_TOKEN."""
    from greenroom.frontends.discord.launch import run_bot

    note_example(project)
    with TerminalProgress() as progress, suppress(KeyboardInterrupt):
        run_async(run_bot(project, model, world, progress, lambda text: print(harmless(text), flush=True)))
