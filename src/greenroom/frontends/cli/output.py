"""What the commands print: text for a person, JSON for a program, and progress bars."""

import json
import re
import sys
import threading
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Self

from greenroom.types import Json, JsonObject

if TYPE_CHECKING:
    from rich import progress
    from rich.console import Console

# Escapes, line ends other than the usual one, text-direction controls, and halves of surrogate pairs.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    """Text from cards, players and models, without the characters that would steer the terminal."""
    return _CONTROL.sub("", text)


def console(stderr: bool = False) -> "Console":
    """Square brackets and colons in users' text stay text: style with `rich.text.Text`."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def print_json(value: Json) -> None:
    sys.stdout.write(json.dumps(value) + "\n")
    sys.stdout.flush()


def complain(label: str, text: str) -> None:
    """A warning or an error, on standard error."""
    from rich.text import Text

    style = "bold red" if label == "error" else "yellow"
    out = console(stderr=True)
    out.print(Text.assemble((f"{label}: ", style), harmless(text)), soft_wrap=not out.is_terminal)


def say(text: str, style: str = "") -> None:
    console().print(harmless(text), style=style)


def say_styled(*parts: str | tuple[str, str], stderr: bool = False) -> None:
    """Each part is a text, or a text and its style."""
    from rich.text import Text

    safe = (harmless(part) if isinstance(part, str) else (harmless(part[0]), part[1]) for part in parts)
    console(stderr).print(Text.assemble(*safe))


def report(json: bool, result: JsonObject, text: str) -> None:
    """A command's one result, for a program or for a person."""
    if json:
        print_json(result)
    else:
        say(text)


def report_all(json: bool, results: Iterable[JsonObject], text: str) -> None:
    """A command's results: a line of JSON for each, or one text for all."""
    if json:
        for result in results:
            print_json(result)
    else:
        say(text)


def report_table(
    json: bool, results: Iterable[JsonObject], headings: Sequence[str], rows: Sequence[Sequence[str]], if_empty: str
) -> None:
    from rich.cells import cell_len

    if json or not rows:
        report_all(json, results, if_empty)
        return
    cells = [[" ".join(harmless(cell).split()) for cell in row] for row in (headings, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        padded = (cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        say("  ".join(padded).rstrip(), "" if number else "bold")


def shortened(text: str, most: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most - 3]}..."


def minute(at: str) -> str:
    return at[:16].replace("T", " ")


# Totals are bytes or steps, and nothing has this many steps.
_SURELY_BYTES = 100_000


class TerminalProgress:
    """The bars appear with the first task and end with the last, so they never fight with other output."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._bars: progress.Progress | None = None
        self._tasks: dict[str, progress.TaskID] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._stop()

    def update(self, task: str, done: int, total: int | None) -> None:
        with self._lock:
            if done == total and task not in self._tasks:
                return
            bars = self._bars = self._bars or _start_bars()
            if task not in self._tasks:
                self._tasks[task] = bars.add_task(harmless(task), total=total, size="")
                if not bars.console.is_terminal:
                    bars.console.print(f"{harmless(task)}...")
            size = f"{done / 1e6:,.0f} of {total / 1e6:,.0f} MB" if total and total > _SURELY_BYTES else ""
            bars.update(self._tasks[task], completed=done, total=total, size=size)
            if done == total:
                del self._tasks[task]
            if not self._tasks:
                self._stop()

    def notice(self, text: str) -> None:
        with self._lock:
            # A download that was given up for a fallback never reaches its total.
            self._stop()
            complain("note", text)

    def _stop(self) -> None:
        if self._bars and self._bars.console.is_terminal:
            self._bars.stop()
        self._bars = None
        self._tasks.clear()


def _start_bars() -> "progress.Progress":
    from rich import progress

    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(bar_width=24),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.fields[size]}"),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        console=console(stderr=True),
        redirect_stdout=False,
        redirect_stderr=False,
    )
    if bars.console.is_terminal:
        bars.start()
    return bars
