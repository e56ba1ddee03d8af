"""Where the player's lines come from: a keyboard with line editing, or a pipe."""

import asyncio
import io
import json
import signal
import sys
import threading
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import TypeAlias, TypeVar

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import NestedCompleter
from prompt_toolkit.styles import Style

from greenroom.errors import InputError
from greenroom.frontends.cli.output import harmless
from greenroom.project.files import decode

T = TypeVar("T")
Status: TypeAlias = Callable[[], Awaitable[str]]

# The exit code of a process that Ctrl-C ended.
INTERRUPTED = 130

_STATUS_SECONDS = 0.5


class Keyboard:
    def __init__(self, player: str, commands: Sequence[str]) -> None:
        self._status = ""
        self._prompt = PromptSession[str](
            [("bold ansigreen", f"{harmless(player)}: ")],
            completer=NestedCompleter.from_nested_dict({f"/{name}": None for name in commands}),
            complete_while_typing=False,
            reserve_space_for_menu=0,
            bottom_toolbar=lambda: self._status,
            style=Style.from_dict({"bottom-toolbar": "noreverse ansibrightblack"}),
        )

    async def lines(self, status: Status) -> AsyncGenerator[str]:
        """Ctrl-D ends them, and so does Ctrl-C on an empty line twice in a row."""
        warned = False
        while True:
            watching = asyncio.create_task(self._watch(status))
            try:
                line = await self._prompt.prompt_async(handle_sigint=False)
            except EOFError:
                return
            except KeyboardInterrupt:
                if warned and not self._prompt.default_buffer.text:
                    return
                warned = True
                print("Ctrl-C again, Ctrl-D or /quit leaves.")
                continue
            finally:
                watching.cancel()
            warned = False
            yield line

    async def revise(self, text: str) -> str:
        """The text as the player changes it; empty if they give up."""
        with suppress(EOFError, KeyboardInterrupt):
            return await PromptSession[str]([("ansiyellow", "edit: ")]).prompt_async(default=text, handle_sigint=False)
        return ""

    async def _watch(self, status: Status) -> None:
        # Ratings come in the background, while the player is typing.
        while True:
            self._status = harmless(await status())
            self._prompt.app.invalidate()
            await asyncio.sleep(_STATUS_SECONDS)


class Pipe:
    async def lines(self, status: Status) -> AsyncGenerator[str]:
        """Each line as it arrives, so that a program can wait for a reply before it writes the next."""
        lines = _read_lines()
        while True:
            coming = Future[str | None]()
            coming.set_running_or_notify_cancel()
            # A daemon, because a thread that waits on an open pipe must not hold up the exit.
            threading.Thread(target=_fetch, args=(lines, coming), daemon=True).start()
            if (line := await asyncio.wrap_future(coming)) is None:
                return
            yield line

    async def revise(self, text: str) -> str:
        raise InputError("Give the new text after the command.")


@contextmanager
def ctrl_c() -> Iterator[asyncio.Event]:
    """While this lasts, Ctrl-C sets the event and ends nothing."""
    pressed, loop = asyncio.Event(), asyncio.get_running_loop()
    # loop.add_signal_handler does not exist on Windows.
    previous = signal.signal(signal.SIGINT, lambda *_: loop.call_soon_threadsafe(pressed.set))
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, previous)


async def until_ctrl_c(work: Awaitable[T]) -> asyncio.Future[T]:
    """Returns the work's task, which is done or, after Ctrl-C, is being cancelled."""
    with ctrl_c() as pressed:
        task, interrupt = asyncio.ensure_future(work), asyncio.ensure_future(pressed.wait())
        await asyncio.wait([task, interrupt], return_when=asyncio.FIRST_COMPLETED)
    interrupt.cancel()
    task.cancel()
    return task


def _fetch(lines: Iterator[str], coming: Future[str | None]) -> None:
    try:
        coming.set_result(next(lines, None))
    except OSError as error:
        coming.set_exception(InputError(f"Standard input cannot be read: {error.strerror}."))


def _read_lines() -> Iterator[str]:
    # Its own reader: at exit, Python would wait for the lock on sys.stdin's.
    stream = io.BufferedReader(io.FileIO(sys.stdin.fileno(), closefd=False))
    encoding = json.detect_encoding(stream.peek(4)[:4])
    if encoding.startswith("utf-8"):
        for line in stream:
            yield from decode(line).rstrip("\n").split("\n")
    else:
        yield from (line.rstrip("\n") for line in io.TextIOWrapper(stream, encoding, errors="replace"))
