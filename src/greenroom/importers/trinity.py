"""Imports TrinityAF's journal: a Markdown file for each entry, named for its day."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from greenroom.errors import InputError
from greenroom.importers.importing import Importing, Marks, Source, digest
from greenroom.project.files import read_text, storable
from greenroom.storage.database import Transaction
from greenroom.timeline import scopes
from greenroom.timeline.conversations import open_world

_FILE = re.compile(r"(\d{4}-\d\d-\d\d)(?:_\d+)?")
_DATED_HEADING = re.compile(r"\s*#+ *[\[*]*(\w+ \d{1,2})(?:st|nd|rd|th)?, (\d{4})\b")
_WHERE_TO = (
    "TrinityAF wrote direct messages into its journal too, so the Discord bot does not get these entries unasked. "
    "Read them, then import them with --world discord and either --circle SERVER_ID (everyone on that server) "
    "or --player USER_ID (that user's direct messages)."
)


def looks_like_journal(text: str, path: Path) -> bool:
    return path.suffix.lower() in (".md", ".txt") and _day(text, path) is not None


async def import_journal(importing: Importing, sources: Sequence[Source]) -> None:
    for source in sources:
        with importing.reading(source):
            await _import_entry(importing, source)
    if sources and importing.player is None and importing.circle is None:
        importing.tell(sources[-1], "note", _WHERE_TO)


async def _import_entry(importing: Importing, source: Source) -> None:
    """An entry becomes an added memory, which can be removed again if it tells what it should not."""
    text = storable(read_text(source.path)).strip()
    day, id, player = _day(text, source.path), await _writer(importing, source), importing.player
    if not text or day is None:
        raise InputError("the entry is empty.", source.path)
    scope = scopes.circle_scope(importing.circle) if player is None else scopes.private_scope(player)
    marks, mark = Marks(importing.world, f"journal {id} {scope}", player), digest(text)

    def store(transaction: Transaction) -> bool:
        world = None if importing.report.dry_run else open_world(transaction, importing.world)
        if mark in marks.read(transaction):
            return False
        if world:
            importing.recall.add(transaction, world, id, scope, text, kind="note", at=day.isoformat(), player=player)
            marks.add(transaction, [mark])
        return True

    where = f"in private with {player}" if player else f"in {importing.circle}" if importing.circle else "in public"
    detail = f"the entry of {day:%Y-%m-%d}, known to {id} {where}, in the world '{importing.world}'"
    importing.tell(source, "added" if await importing.database.write(store) else "present", detail, character=id)


async def _writer(importing: Importing, source: Source) -> str:
    """The character that the user named; else TrinityAF's usual persona, or the only one, among the same files."""
    arrived = {*importing.became.values()}
    id = await importing.chosen_in_world() or importing.became.get("default")
    id = id or (arrived.pop() if len(arrived) == 1 else None)
    if id is None:
        raise InputError("a journal does not say whose it is. Add --character ID.", source.path)
    return id


def _day(text: str, path: Path) -> datetime | None:
    """The file's name is the computer's date. The heading is the model's guess, and serves for a renamed file."""
    with suppress(ValueError):
        if named := _FILE.fullmatch(path.stem):
            return datetime.fromisoformat(named[1]).replace(tzinfo=UTC)
        if heading := _DATED_HEADING.match(text):
            return datetime.strptime(" ".join(heading.groups()), "%B %d %Y").replace(tzinfo=UTC)
    return None
