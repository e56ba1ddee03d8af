"""Errors whose message is written for the user: it names the cause and, where there is one, the fix."""

from collections.abc import Iterable
from difflib import get_close_matches
from os import PathLike
from typing import TypeVar

E = TypeVar("E", bound="GreenroomError")


class GreenroomError(Exception):
    """The base of every error that Greenroom raises on purpose. `code` is stable; the wording is not."""

    code = "error"
    # For the log, in place of a message that holds a model's or a provider's words, which may repeat the chat.
    _unquoted: str | None = None


class InputError(GreenroomError):
    """A file, setting or argument cannot be used as it is."""

    code = "invalid"

    def __init__(self, cause: str, file: str | PathLike[str] | None = None, line: int | None = None) -> None:
        self.cause, self.file, self.line = cause, file, line
        place = f"{file}:{line}" if file and line else file
        super().__init__(f"{place}: {cause}" if place else cause)


class NotFoundError(GreenroomError):
    """No such character, message or conversation."""

    code = "not_found"


class ConflictError(GreenroomError):
    """The request contradicts what the conversation holds now."""

    code = "conflict"


class StorageError(GreenroomError):
    """The database cannot be opened or written."""

    code = "storage"


class ModelError(GreenroomError):
    """A model could not be reached or gave nothing usable."""

    code = "model_failed"


class UnusableError(ModelError):
    """The model is there, but refused the request or gave nothing usable. Waiting will not mend that."""


class ModelTimeoutError(ModelError):
    """A model call passed its deadline."""

    code = "model_timeout"


class ContextOverflowError(ModelError):
    """The prompt does not fit the model's context."""

    code = "context_overflow"


class BusyError(ModelError):
    """The provider's queue is full."""

    code = "busy"


class BudgetError(ModelError):
    """A cap on calls or tokens is spent. It frees up in `retry_after` seconds."""

    code = "budget_spent"

    def __init__(self, message: str, retry_after: float) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class StoppedError(GreenroomError):
    """A turn was stopped before the character said anything. The player's message is kept."""

    code = "stopped"


class RateLimitError(GreenroomError):
    """Too many requests or tries. The next is welcome in `retry_after` seconds."""

    code = "rate_limited"

    def __init__(self, message: str, retry_after: float) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class UnauthorizedError(GreenroomError):
    """The token is missing, unknown or revoked."""

    code = "unauthorized"


class ForbiddenError(GreenroomError):
    """The token is good, but not for this."""

    code = "forbidden"


def quoting(error: E, unquoted: str) -> E:
    """Marks an error whose message holds words from outside, and says what to log in its place."""
    error._unquoted = unquoted
    return error


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence with a leading space, or nothing when no known word is close."""
    by_folded = {name.lower(): name for name in known}
    close = get_close_matches(word.lower(), by_folded, n=1, cutoff=0.7)
    return f" Did you mean '{by_folded[close[0]]}'?" if close else ""


def counted(count: float, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
