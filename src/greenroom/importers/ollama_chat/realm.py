"""Reads mod-ollama-chat's rows from dumps, and puts names in the place of their GUIDs."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from greenroom import limits
from greenroom.errors import InputError, counted
from greenroom.importers.importing import Importing, Source, Status, some
from greenroom.importers.ollama_chat.bots import UNASSIGNED
from greenroom.importers.ollama_chat.names import read_names
from greenroom.importers.ollama_chat.sql_dump import Row, read_dump
from greenroom.types import JsonObject

_MODULE = "mod_ollama_chat_"
_SENTIMENTS, _HISTORY = f"{_MODULE}bot_player_sentiments", f"{_MODULE}history"
_PERSONALITIES, _TEMPLATES = f"{_MODULE}personality", f"{_MODULE}personality_templates"
_CHARACTERS = "characters"
USUAL_COLUMNS = {
    _SENTIMENTS: ("id", "bot_guid", "player_guid", "sentiment_value"),
    _HISTORY: ("id", "bot_guid", "player_guid", "timestamp", "player_message", "bot_reply"),
    _PERSONALITIES: ("guid", "personality"),
    _TEMPLATES: ("key", "prompt", "manual_only"),
    _CHARACTERS: ("guid", "account", "name"),
}
# Two names and a digest make a conversation's id.
_NAME_CHARACTERS = limits.ID_CHARACTERS // 3
_HOW_TO_NAME = "Import the dump together with one of the `characters` table, or with a CSV of guid,name."


@dataclass(frozen=True)
class Exchange:
    message: str
    reply: str
    at: str | None


@dataclass
class Realm:
    """Bots and players are by name. `templates` are as `[personalities]` takes them. `source` stands for all files."""

    source: Source | None = None
    templates: JsonObject = field(default_factory=dict)
    personalities: dict[str, str] = field(default_factory=dict)
    sentiments: dict[str, dict[str, float]] = field(default_factory=lambda: defaultdict(dict))
    history: dict[tuple[str, str], list[Exchange]] = field(default_factory=lambda: defaultdict(list))

    @property
    def bots(self) -> list[str]:
        return sorted({*self.personalities, *self.sentiments, *(bot for bot, _ in self.history)})


def read_realm(importing: Importing, sources: Sequence[Source]) -> Realm:
    realm, names = Realm(), dict[int, str]()
    tables: dict[str, list[Row]] = defaultdict(list)
    for source in sources:
        with importing.reading(source):
            found = _read_file(importing, source, names)
            realm.source = realm.source or (source if found else None)
            for table, rows in found.items():
                tables[table] += rows
    if realm.source:
        reader = _RealmReader(realm, names)
        reader.read(tables)
        for status, detail in reader.losses():
            importing.tell(realm.source, status, detail)
    elif names:
        importing.tell(sources[0], "failed", "names alone add nothing. Import them together with the module's tables.")
    return realm


def _read_file(importing: Importing, source: Source, names: dict[int, str]) -> dict[str, list[Row]]:
    """Adds its names to `names`, and returns the module's tables."""
    tables, others, unread = dict[str, list[Row]](), list[str](), list[str]()
    if source.kind == "names":
        own, unread = read_names(source.path)
    else:
        tables, others = read_dump(source.path, USUAL_COLUMNS)
        if not tables:
            importing.tell(source, "skipped", "it has no rows of sentiment, history, personalities or `characters`.")
        # A deleted character's row stays for a while, with no name.
        listed = ((_whole(row.get("guid")), row.get("name")) for row in tables.pop(_CHARACTERS, ()))
        own = {guid: name for guid, name in listed if guid is not None and name}
    if clash := next((guid for guid, name in own.items() if names.get(guid, name) != name), None):
        raise InputError(f"the GUID {clash} is {own[clash]} here, and {names[clash]} in another file.", source.path)
    names |= own
    if own:
        importing.tell(source, "note", f"{counted(len(own), 'name')} for the GUIDs. Nothing else of them is kept.")
    if unread:
        importing.tell(source, "skipped", f"rows with no GUID: {some(unread)}.")
    if theirs := [table for table in others if table.startswith(_MODULE)]:
        importing.tell(source, "skipped", f"{some(theirs)}: Greenroom has no place for these tables.")
    return tables


@dataclass
class _RealmReader:
    realm: Realm
    names: dict[int, str]
    nameless: Counter[str] = field(default_factory=Counter)
    unreadable: Counter[str] = field(default_factory=Counter)

    def read(self, tables: dict[str, list[Row]]) -> None:
        realm = self.realm
        for row in tables[_TEMPLATES]:
            key, text = row.get("key"), (row.get("prompt") or "").strip()
            if key and text:
                realm.templates[key] = {"text": text, "drawn": False} if _whole(row.get("manual_only")) else text
            else:
                self.unreadable[_TEMPLATES] += 1
        for row, (bot,) in self._named(tables[_PERSONALITIES], "guid"):
            realm.personalities[bot] = row.get("personality") or UNASSIGNED
        for row, (bot, player) in self._named(tables[_SENTIMENTS], "bot_guid", "player_guid"):
            if (value := _share(row.get("sentiment_value"))) is None:
                self.unreadable[_SENTIMENTS] += 1
            else:
                realm.sentiments[bot][player] = value
        # The times are those of the module's periodic save, so only the ids give the order.
        in_order = sorted(tables[_HISTORY], key=lambda row: _whole(row.get("id")) or 0)
        for row, (bot, player) in self._named(in_order, "bot_guid", "player_guid"):
            said = Exchange(row.get("player_message") or "", row.get("bot_reply") or "", _moment(row.get("timestamp")))
            if (said.message + said.reply).strip():
                realm.history[bot, player].append(said)

    def losses(self) -> Iterator[tuple[Status, str]]:
        if self.nameless:
            rows, guids = counted(self.nameless.total(), "row"), some([*self.nameless])
            if self.names:
                yield "skipped", f"{rows} of GUIDs that have no name, perhaps of deleted characters: {guids}."
            else:
                yield "failed", f"no file gives the names for the GUIDs in {rows}. {_HOW_TO_NAME}"
        for table, number in self.unreadable.items():
            yield "skipped", f"{counted(number, 'row')} of {table} with a value that is missing or out of range."
        if unknown := sorted({*self.realm.personalities.values()} - {*self.realm.templates, UNASSIGNED}):
            yield "note", f"{some(unknown)}: the dump lacks these personalities' words. The module sends them later."

    def _named(self, rows: list[Row], *columns: str) -> Iterator[tuple[Row, list[str]]]:
        for row in rows:
            names = [" ".join(self.names.get(_whole(row.get(column)) or -1, "").split()) for column in columns]
            unusable = [at for at, name in enumerate(names) if not 0 < len(name) <= _NAME_CHARACTERS]
            if unusable:
                self.nameless[str(row.get(columns[unusable[0]]))[:20]] += 1
            else:
                yield row, names


def _whole(text: str | None) -> int | None:
    with suppress(ValueError):
        return int(text or "")
    return None


def _share(text: str | None) -> float | None:
    """The module keeps three decimals, in a 32-bit float that a dump may write as 0.800000012."""
    with suppress(ValueError):
        value = round(float((text or "").replace(",", ".")), 3)
        return value if 0 <= value <= 1 else None
    return None


def _moment(text: str | None) -> str | None:
    with suppress(ValueError):
        return datetime.fromisoformat(text or "").isoformat()
    return None
