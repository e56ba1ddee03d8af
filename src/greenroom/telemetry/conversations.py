"""The conversation log: every model call, whole, in a file of JSON lines for each day."""

import asyncio
import json
import logging
import os
import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

from filelock import FileLock

from greenroom.telemetry.redaction import Secrets
from greenroom.telemetry.tracing import Call
from greenroom.types import Json, JsonObject

log = logging.getLogger(__name__)

_NAME = re.compile(r"conversations-\d{4}-\d\d-\d\d\.jsonl")
# JSON leaves these as they are, but a terminal obeys them or an editor breaks the line at them.
_UNSAFE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class ConversationLog:
    """Writes on a thread of its own, so that a slow or full disk never holds up a reply."""

    def __init__(self, folder: Path, secrets: Secrets) -> None:
        self._folder, self._secrets = folder, secrets
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="greenroom-log")
        self._failing = self._closed = False

    def add(self, call: Call, whose: Mapping[str, Json]) -> None:
        now = datetime.now(UTC)
        entry = {"time": now.isoformat(timespec="milliseconds"), **whose, **vars(call)}
        del entry["start_ms"]
        if not self._closed:
            self._thread.submit(self._write, _file_name(now), entry)

    async def prune(self, days: int) -> None:
        await asyncio.wrap_future(self._thread.submit(self._prune, days))

    async def aclose(self) -> None:
        self._closed = True
        await asyncio.to_thread(self._thread.shutdown)

    def _write(self, name: str, entry: JsonObject) -> None:
        line = json.dumps(self._without_keys(entry), ensure_ascii=False)
        line = _UNSAFE.sub(lambda sign: f"\\u{ord(sign[0]):04x}", line)
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            # The server and the bot may share the file, and Windows does not append in one step.
            with FileLock(self._folder / ".lock"), open(self._folder / name, "ab", opener=_for_owner) as file:
                file.write(line.encode() + b"\n")
        except OSError as error:
            if not self._failing:
                log.warning("The conversation log cannot be written: %s", error)
            self._failing = True
        else:
            self._failing = False

    def _without_keys(self, value: Json) -> Json:
        if isinstance(value, dict):
            return {name: self._without_keys(each) for name, each in value.items()}
        if isinstance(value, list):
            return list(map(self._without_keys, value))
        return self._secrets.hide(value) if isinstance(value, str) else value

    def _prune(self, days: int) -> None:
        oldest = _file_name(datetime.now(UTC) - timedelta(days=days - 1))
        for file in self._folder.glob("*.jsonl"):
            if _NAME.fullmatch(file.name) and file.name < oldest:
                try:
                    file.unlink(missing_ok=True)
                except OSError as error:
                    log.warning("An old conversation log cannot be deleted: %s", error)


def _file_name(day: datetime) -> str:
    return f"conversations-{day:%Y-%m-%d}.jsonl"


def _for_owner(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
