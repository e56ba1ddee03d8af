"""Reads notepads and journals one scope at a time, so that no other is even fetched."""

from collections.abc import Collection
from dataclasses import dataclass

from greenroom.memory.writings import journal as journals
from greenroom.memory.writings import notepad as notepads
from greenroom.memory.writings import tables
from greenroom.storage.database import Transaction
from greenroom.timeline import scopes
from greenroom.timeline.conversations import find_world
from greenroom.timeline.records import Series


@dataclass(frozen=True)
class Writing:
    """A notepad has no `title`. `key` is new with each version."""

    key: int
    title: str
    text: str
    at: str


def notepad(transaction: Transaction, world: str, character: str, scope: str, player: str) -> Writing | None:
    series = Series.of(find_world(transaction, world) or 0, notepads.KIND, character, scope, player=player)
    row = series.newest(transaction, tables.notepads)
    return Writing(row.key, "", row.text, row.at) if row and row.text else None


def journal(transaction: Transaction, world: str, character: str, circles: Collection[str], last: int) -> list[Writing]:
    key = find_world(transaction, world) or 0
    series = (Series.of(key, journals.KIND, character, scopes.circle_scope(circle)) for circle in circles)
    rows = [row for each in series for row in transaction.execute(each.select(tables.journal_entries).limit(last))]
    rows.sort(key=lambda row: -row.position)
    return [Writing(row.key, row.title, row.text, row.at) for row in rows[:last]]
