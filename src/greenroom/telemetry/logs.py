"""The process's log: a line for each record on standard error, with no keys and no chat."""

import json
import logging
import os
import queue
import re
import stat
import sys
import threading
import traceback
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import TextIO

from opentelemetry import trace

from greenroom.project.folder import Project
from greenroom.telemetry.monitor import why_unsent
from greenroom.telemetry.redaction import HIDDEN, RedactedError, Secrets, bare_traceback, gist, is_written_in_source
from greenroom.types import Json, JsonObject

LINES_KEPT = 10_000
_FLUSH_SECONDS = 1

_NOT_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime"}
# These print for themselves, past any handler of ours.
_SELF_PRINTING = ("discord", "huggingface_hub", "uvicorn", "uvicorn.access", "uvicorn.error")
_BARE_WORD = re.compile(r"[\w./:{}-]+")


def is_pipe(stream: TextIO) -> bool:
    try:
        mode = os.fstat(stream.fileno()).st_mode
    except (OSError, ValueError):
        return False
    return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)


class PipeWriter:
    """It uses the descriptor itself: a thread that is stuck inside `sys.stderr` would crash Python as it exits."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._waiting = queue.Queue[bytes | threading.Event](LINES_KEPT)
        threading.Thread(target=self._write, name="greenroom-stderr", daemon=True).start()

    def offer(self, line: str) -> bool:
        """Never waits. False if there is no room for the line."""
        try:
            self._waiting.put_nowait(line.encode(errors="replace") + b"\n")
        except queue.Full:
            return False
        return True

    def flush(self) -> None:
        reached = threading.Event()
        with suppress(queue.Full):
            self._waiting.put_nowait(reached)
            reached.wait(_FLUSH_SECONDS)

    def _write(self) -> None:
        while True:
            item = self._waiting.get()
            if isinstance(item, threading.Event):
                item.set()
                continue
            with suppress(OSError):
                while item:
                    item = item[os.write(self._descriptor, item) :]


def configure(project: Project, stream: TextIO | None = None) -> None:
    """Takes over the process's logging, as `[logs]` says. A program that has its own need not call it."""
    logging.basicConfig(handlers=[_Handler(project, stream or sys.stderr)], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    for name in _SELF_PRINTING:
        logging.getLogger(name).handlers.clear()
        logging.getLogger(name).propagate = True
    follow(project)
    if problem := why_unsent(project.environment):
        logging.getLogger(__name__).warning("%s", problem)


def follow(project: Project) -> None:
    """Takes up new settings and keys, if `configure` was called for this project."""
    for handler in logging.getLogger().handlers:
        if isinstance(handler, _Handler):
            handler.secrets.learn(project)
            if handler.root == project.root:
                handler.settings = project.settings.logs
                logging.getLogger("greenroom").setLevel(handler.settings.level.upper())


class _Handler(logging.StreamHandler[TextIO]):
    def __init__(self, project: Project, stream: TextIO) -> None:
        super().__init__(stream)
        self.root, self.settings, self.secrets = project.root, project.settings.logs, Secrets(project)
        self._on_terminal = stream.isatty()
        self._pipe = PipeWriter(stream.fileno()) if is_pipe(stream) else None
        self._dropped = 0
        # Below a warning, libraries log whole requests and frames, and a variable such as OPENAI_LOG turns that on.
        self.addFilter(lambda record: _is_ours(record) or record.levelno >= logging.WARNING)

    def emit(self, record: logging.LogRecord) -> None:
        if self._pipe is None:
            super().emit(record)
            return
        # Like any handler's, a failure here must not reach whoever logged.
        with suppress(Exception):
            self._dropped = 0 if self._pipe.offer(self.format(record)) else self._dropped + 1

    def flush(self) -> None:
        if self._pipe:
            self._pipe.flush()
        else:
            super().flush()

    def format(self, record: logging.LogRecord) -> str:
        fields = {name: value for name, value in vars(record).items() if name not in _NOT_FIELDS and _is_ours(record)}
        fields["dropped_before"] = self._dropped or None
        if (span := trace.get_current_span().get_span_context()).is_valid:
            fields["trace_id"] = trace.format_trace_id(span.trace_id)
        if record.exc_info and (error := record.exc_info[1]):
            whole = self.settings.full_errors
            fields["traceback"] = "".join(traceback.format_exception(error)) if whole else bare_traceback(error)
        fields = {name: self._field(value) for name, value in fields.items() if value is not None}
        message = self.secrets.hide(self._message(record))
        if self.settings.format == "plain" or (self.settings.format == "auto" and self._on_terminal):
            return _plain(record, message, fields)
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        head = {"time": time, "level": record.levelname.lower(), "logger": record.name, "message": message}
        return json.dumps(head | fields | head)

    def handleError(self, record: logging.LogRecord) -> None:
        """The usual report would print the record's arguments, as they are."""

    def _message(self, record: logging.LogRecord) -> str:
        """Of a library's message, only the fixed words and the numbers can be trusted to hold no chat."""
        trusted = self.settings.full_errors or _is_ours(record)

        if not trusted and not (isinstance(record.msg, str) and is_written_in_source(record)):
            return f"{HIDDEN}, at {record.filename}:{record.lineno}"

        def shown(value: object) -> object:
            if isinstance(value, BaseException | RedactedError):
                return self._field(value)
            return value if trusted or isinstance(value, int | float) else HIDDEN

        text = record.msg if isinstance(record.msg, str) else str(shown(record.msg))
        try:
            if isinstance(record.args, Mapping):
                text %= {name: shown(value) for name, value in record.args.items()}
            elif record.args:
                text %= tuple(map(shown, record.args))
        except (TypeError, ValueError, KeyError):
            pass  # The bare template still says what happened.
        return text

    def _field(self, value: object) -> Json:
        value = value.error if isinstance(value, RedactedError) else value
        if isinstance(value, BaseException):
            value = (str(value) or type(value).__name__) if self.settings.full_errors else gist(value)
        return value if isinstance(value, int | float) else self.secrets.hide(str(value))


def _is_ours(record: logging.LogRecord) -> bool:
    return record.name.partition(".")[0] == "greenroom"


def _plain(record: logging.LogRecord, message: str, fields: JsonObject) -> str:
    """Only a record starts in the first column, so that no name or message can pose as one."""
    below = str(fields.pop("traceback", "")).splitlines()
    time = datetime.fromtimestamp(record.created).strftime("%Y-%m-%d %H:%M:%S")
    source = "" if _is_ours(record) else f"{record.name}: "
    pairs = (
        f"{name}={value if _BARE_WORD.fullmatch(str(value)) else json.dumps(value, ensure_ascii=False)}"
        for name, value in fields.items()
    )
    first = " ".join([time, f"{record.levelname.lower():7}", source + message, *pairs])
    return "\n    ".join(map(_printable, [first, *below]))


def _printable(text: str) -> str:
    return "".join(sign if sign.isprintable() else ascii(sign)[1:-1] for sign in text)
