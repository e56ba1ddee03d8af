"""Shows downloads and conversions on standard error."""

import threading
from types import TracebackType
from typing import TYPE_CHECKING, Self

from greenroom.frontends.cli.output import complain, console, harmless

if TYPE_CHECKING:
    from rich import progress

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

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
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
