"""Notices when the program that started this one ends, however it ends."""

import asyncio
import sys
from contextlib import suppress

import psutil

_POLL_SECONDS = 0.25


def launchers() -> list[psutil.Process]:
    """The parent, and those above it for as long as each only passed our arguments on.

    On Windows, greenroom.exe and a virtual environment's python.exe each start the next and wait; so does `uv run`.
    """
    found, ours = [], " ".join(sys.argv[1:])
    with suppress(psutil.Error):
        for ancestor in psutil.Process().parents():
            found.append(ancestor)
            if not (ours and " ".join(ancestor.cmdline()).endswith(ours)):
                break
    return found


async def any_ended(processes: list[psutil.Process]) -> None:
    with suppress(psutil.NoSuchProcess):
        while all(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in processes):  # noqa: ASYNC110
            await asyncio.sleep(_POLL_SECONDS)
