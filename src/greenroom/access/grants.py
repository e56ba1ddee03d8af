"""What the holder of a token may do, and how often."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase

from greenroom.errors import ForbiddenError, RateLimitError

ADMIN_NAME = "admin"

_MINUTE = 60.0


@dataclass(frozen=True)
class Grant:
    """`worlds` are patterns in which `*` is any text. `rate` is requests a minute: 0 for no limit, None for default."""

    name: str
    worlds: tuple[str, ...]
    traces: bool = False
    rate: int | None = None
    at: str = ""
    admin: bool = False

    def allows(self, world: str) -> bool:
        # Only `*` is special: a world may well be called "[EU] Realm?".
        return any(fnmatchcase(world, pattern.replace("[", "[[]").replace("?", "[?]")) for pattern in self.worlds)

    def require_world(self, world: str) -> None:
        """The refusal is the same whether the world exists or not."""
        if not self.allows(world):
            raise ForbiddenError(f"The token '{self.name}' reaches only these worlds: {', '.join(self.worlds)}.")

    def require_admin(self) -> None:
        if not self.admin:
            raise ForbiddenError("This needs the admin's token. To see it, run: greenroom token admin")

    def require_traces(self) -> None:
        if not self.traces:
            raise ForbiddenError(
                f"The token '{self.name}' may not read traces. Make one that may with: greenroom token create --traces"
            )


ADMIN = Grant(ADMIN_NAME, ("*",), traces=True, admin=True)


class Rates:
    """A token may spend a minute's requests at once, and earns them back evenly."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._spent: dict[str, tuple[float, float]] = {}

    def spend(self, key: str, per_minute: int) -> None:
        if not per_minute:
            return
        now, per_second = self._clock(), per_minute / _MINUTE
        spent, then = self._spent.get(key, (0.0, now))
        spent = max(0.0, min(spent, per_minute) - (now - then) * per_second) + 1
        if spent > per_minute:
            wait = (spent - per_minute) / per_second
            raise RateLimitError(f"This token may make {per_minute:,} requests a minute. Wait {wait:.1f} s.", wait)
        self._spent[key] = spent, now
