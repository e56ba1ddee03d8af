"""Gets the models ready while the server already answers, and logs how downloads are going."""

import logging

from greenroom.engine.core import Engine

log = logging.getLogger(__name__)

_STEP_PERCENT = 25


class LoggedProgress:
    """A first start may download gigabytes, and a server has no terminal to draw bars on."""

    def __init__(self) -> None:
        self._logged: dict[str, int] = {}

    def update(self, task: str, done: int, total: int | None) -> None:
        percent = 100 * done // total // _STEP_PERCENT * _STEP_PERCENT if total else 0
        if done == total:
            if self._logged.pop(task, None) is not None:
                log.info("%s: done", task)
        elif self._logged.get(task) != percent:
            self._logged[task] = percent
            log.info("%s: %d%%", task, percent)

    def notice(self, text: str) -> None:
        log.warning("%s", text)


async def prepare(engine: Engine) -> None:
    """Loads the models that the first turns would otherwise wait for."""
    said: set[str] = set()
    for character in engine.characters.ids():
        try:
            warnings: list[str | Exception] = [*await engine.characters.prepare(character)]
        except Exception as error:
            warnings = [error]
        for warning in warnings:
            if str(warning) not in said:
                said.add(str(warning))
                log.warning("%s", warning)
    if not said:
        log.info("The models are ready.")
