"""Notices that a model keeps failing, and probes it in the background until it answers again."""

import asyncio
from collections.abc import Awaitable, Callable

from greenroom.errors import GreenroomError, ModelTimeoutError
from greenroom.models.providers.failures import TransientError

# A call has had its retries by the time that it counts. One timeout is enough: the next player would wait as long.
_FAILURES_IN_A_ROW = 3
FIRST_WAIT, _LONGEST_WAIT = 1.0, 30.0


class Outage:
    def __init__(self, probe: Callable[[], Awaitable[None]]) -> None:
        self._probe, self._failures = probe, 0
        self._probing: asyncio.Task[None] | None = None

    @property
    def ongoing(self) -> bool:
        return self._probing is not None and not self._probing.done()

    def note(self, error: GreenroomError | None) -> None:
        """How a call ended. Any answer counts as a sign of life, even a refusal."""
        self._failures = self._failures + 1 if isinstance(error, TransientError | ModelTimeoutError) else 0
        if (isinstance(error, ModelTimeoutError) or self._failures >= _FAILURES_IN_A_ROW) and not self.ongoing:
            self._probing = asyncio.create_task(self._until_it_answers())

    async def aclose(self) -> None:
        if self._probing:
            self._probing.cancel()
            await asyncio.wait([self._probing])

    async def _until_it_answers(self) -> None:
        wait = FIRST_WAIT
        while self._failures:
            await asyncio.sleep(wait)
            wait = min(wait * 2, _LONGEST_WAIT)
            try:
                await self._probe()
            except (TransientError, TimeoutError):
                continue
            except GreenroomError:
                pass
            self._failures = 0
