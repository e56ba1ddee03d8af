"""What a check finds."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Level: TypeAlias = Literal["error", "warning", "note"]


@dataclass(frozen=True)
class Problem:
    """An error is a definite mistake, a warning may be intended, and a note is for information."""

    level: Level
    message: str
