"""Keeps keys, and what was said in a chat, out of what is logged."""

import logging
import os
import re
import traceback
from collections.abc import Iterable
from urllib.parse import unquote

from greenroom.errors import GreenroomError
from greenroom.project.folder import Project

HIDDEN = "[hidden]"

_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD|HEADERS)$", re.IGNORECASE)
# Hiding a stand-in such as "none" or "ollama" would only garble the log.
_SHORTEST_SECRET = 8
_URL_PASSWORD = r"://[^\s:/@]{0,200}:(\S{1,500})@"
# The one group of each is the secret.
_SECRET_SHAPES = re.compile(
    "|".join(
        [
            _URL_PASSWORD,
            r"\b(?:Bearer |(?:Bot|Basic) (?=\w{0,40}\d))([\w.~+/=-]{16,})",
            r"[?&;]\w{0,20}(?:token|key|password)=([^\s&\"']+)",
            r"/(?:webhooks|interactions)/\d+/([\w.-]+)",
            r"\b((?:sk-|hf_|gr_|AIza)[\w-]{20,})",
        ]
    )
)


class Secrets:
    """The keys that a project is known to hold, and whatever else is shaped like one."""

    def __init__(self, project: Project) -> None:
        self._known: list[str] = []
        self.learn(project)

    def learn(self, project: Project) -> None:
        """A key that was replaced stays hidden: a call that is under way may still have it."""
        found = {*self._known, *(each for each in _secrets_of(project) if len(each) >= _SHORTEST_SECRET)}
        self._known = sorted(found, key=len, reverse=True)

    def hide(self, text: str) -> str:
        for secret in self._known:
            text = text.replace(secret, HIDDEN)
        return _SECRET_SHAPES.sub(_without_group, text)


def gist(error: BaseException) -> str:
    """As much of an error's message as Greenroom wrote itself."""
    if isinstance(error, GreenroomError) and error._unquoted:
        return f"{error._unquoted} {HIDDEN}"
    # An InputError that is about no file may show a value that a caller sent.
    if isinstance(error, GreenroomError) and _raised_here(error) and getattr(error, "file", True):
        return str(error).partition("\n")[0]
    if isinstance(error, OSError) and error.errno:
        return f"{type(error).__name__}: {os.strerror(error.errno)}"
    return type(error).__name__


class RedactedError:
    """An error as an argument of a log record. A program's own handlers, which hide nothing, get only its gist."""

    def __init__(self, error: BaseException) -> None:
        self.error = error

    def __repr__(self) -> str:
        return gist(self.error)


def is_written_in_source(record: logging.LogRecord) -> bool:
    """Whether the message is a literal of the function that is logging it now, and so holds nothing from outside."""
    callers = (frame.f_code for frame, _ in traceback.walk_stack(None))
    return any(code.co_filename == record.pathname and record.msg in code.co_consts for code in callers)


def bare_traceback(error: BaseException) -> str:
    """Where it and its causes were raised, each with only the gist of its message."""
    lines, waiting, seen = [], [error], set[int]()
    while waiting:
        current = waiting.pop()
        if id(current) in seen:
            continue
        lines += ["From:\n" if seen else "Traceback (most recent call last):\n"]
        lines += [*traceback.format_tb(current.__traceback__), gist(current), "\n"]
        seen.add(id(current))
        cause = current.__cause__ or (None if current.__suppress_context__ else current.__context__)
        waiting += [*filter(None, [cause]), *(current.exceptions if isinstance(current, BaseExceptionGroup) else ())]
    return "".join(lines).rstrip()


def _raised_here(error: BaseException) -> bool:
    """A program's own model or function may raise our classes too, with any words."""
    modules = [frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__)]
    return bool(modules) and modules[-1].startswith("greenroom.") and modules[-1] != "greenroom.testing"


def _secrets_of(project: Project) -> Iterable[str]:
    named = {provider.api_key_env for provider in project.settings.providers.values()}
    for name, value in project.environment.items():
        if name in named or _SECRET_NAME.search(name):
            yield value.strip()
    if password := re.search(_URL_PASSWORD, project.settings.storage.url or ""):
        yield from (password[1], unquote(password[1]))


def _without_group(found: re.Match[str]) -> str:
    start, end = found.span(found.lastindex or 0)
    return found.string[found.start() : start] + HIDDEN + found.string[end : found.end()]
