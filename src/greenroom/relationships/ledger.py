"""Sentiment, and a group's standing, as a ledger with running values, in the order that the messages arrived."""

import re
from collections import deque
from collections.abc import Callable, Collection, Iterable
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from greenroom.models.protocol import Caller
from greenroom.models.registry import Models
from greenroom.project.settings import Settings
from greenroom.project.settings.memory import SentimentSettings
from greenroom.relationships.tables import ratings
from greenroom.relationships.tables import sentiment_entries as entries
from greenroom.storage import jobs
from greenroom.storage.database import Database, Transaction
from greenroom.storage.jobs import Job
from greenroom.storage.schema import BEYOND_ANY_KEY, given
from greenroom.storage.worker import Store
from greenroom.timeline import conversations, messages, records, scopes
from greenroom.timeline.conversations import Conversation
from greenroom.timeline.groups import GroupBook
from greenroom.timeline.messages import StoredMessage, present_at
from greenroom.timeline.records import Series
from greenroom.timeline.rewinding import Feature
from greenroom.timeline.scopes import Viewpoint
from greenroom.timeline.tables import messages as message_rows
from greenroom.timeline.tables import records as record_rows
from greenroom.timeline.tables import revisions
from greenroom.types import JsonObject, Rating

KIND, STANDING = "sentiment", "standing"
# Of the change that a deed makes in whoever saw it: the share for one who hears of it, and for the witness's group.
_HEARSAY_SHARE, _GROUP_SHARE = 0.5, 0.25
_DEEDS = ("event", "hearsay")
_WEIGHED, _MOST_DEEDS, _MOST_WORDS = 20, 3, 2
_DIRECTION = {"POSITIVE": 1, "NEUTRAL": 0, "NEGATIVE": -1}
_DAY_SECONDS = 86_400

# A kind message is compared with this many before it, to tell whether it is a repeat.
REMEMBERED = 50
# Enough to make "thank" and "thanks" one word, in most languages.
_STEM_LETTERS = 5
_LEAST_LETTERS = 4
_MOST_STEMS = 100
_FILLERS = ("much", "very", "many", "more", "again", "really", "indeed", "kindly")
_WORD = re.compile(r"[^\W\d_]+")
_ADDRESS = re.compile(r", [A-Z][a-z]+\W*$")


Entry = sa.Row[*tuple[Any, ...]]

_THIS_RATING = given(*ratings.c["world", "revision"])
_RATING = sa.select(ratings.c.rating).where(_THIS_RATING)
_SET_RATING = ratings.update().where(_THIS_RATING)
_OF_REVISION = given(*entries.c["world", "revision"])
_SET_CHANGE = entries.update().where(_OF_REVISION, entries.c.cause.is_(None))
_ENTRIES = sa.select(*record_rows.c["kind", "subject", "player", "position"]).join_from(entries, record_rows)
_PLACES = _ENTRIES.where(_OF_REVISION)
_ITS_RECORD = sa.select(record_rows).where(record_rows.c.world == entries.c.world, record_rows.c.key == entries.c.key)
# What a deed did to one character and to groups. With no join, only the index of revisions can serve it.
_OF_DEED = (
    sa.select(*entries.c["key", "character", "cause"])
    .add_columns(
        *(_ITS_RECORD.with_only_columns(each).scalar_subquery() for each in record_rows.c["kind", "position", "live"])
    )
    .where(_OF_REVISION, entries.c.groups.is_(None) | (entries.c.character == sa.bindparam("hearer")))
)
# An entry's key is never below its position, so the key's range leaves only the newest to look at.
_STARTED_SINCE = _ENTRIES.where(
    given(entries.c.world, record_rows.c.player), entries.c.key > sa.bindparam("since"), entries.c.start.is_not(None)
)
_SET_VALUE = entries.update().where(given(*entries.c["world", "key"]))
_FROM_POSITION = records.live_series(entries, newest_first=False).where(record_rows.c.position >= sa.bindparam("start"))
_KIND_WORDS = (
    records.live_series(entries)
    .where(record_rows.c.position < sa.bindparam("before"), entries.c.change > 0, entries.c.stems.is_not(None))
    .with_only_columns(entries.c.stems)
    .limit(REMEMBERED)
)
_AS_FOUND = (
    records.live_series(entries)
    .where(
        (record_rows.c.position < sa.bindparam("before"))
        | entries.c.set_to.is_not(None)
        | (
            (record_rows.c.position == sa.bindparam("before"))
            & ((entries.c.cause == "event") | (entries.c.cause == "hearsay"))
        )
    )
    .limit(1)
)
_WEIGHTIEST = (
    sa.select(*entries.c["revision", "cause", "change"])
    .select_from(
        entries.join(record_rows)
        .join(revisions, sa.and_(revisions.c.world == entries.c.world, revisions.c.key == entries.c.revision))
        .join(message_rows, sa.and_(message_rows.c.world == entries.c.world, message_rows.c.key == revisions.c.message))
    )
    .where(given(*entries.c["world", "character"]), entries.c.player == sa.bindparam("about"), entries.c.weight > 0)
    # As a case, these stay a filter: the database must walk the index of weights, which ends after a few rows.
    .where(
        sa.case(
            (~record_rows.c.live | (record_rows.c.kind != KIND), sa.false()),
            (record_rows.c.position >= sa.bindparam("before"), sa.false()),
            (entries.c.cause == "hearsay", message_rows.c.scope == scopes.PUBLIC),
            else_=scopes.ANY_VIEWPOINT.may_know(),
        )
    )
    .order_by(entries.c.weight.desc(), entries.c.key.desc())
    .limit(_WEIGHED)
)


def drift(settings: SentimentSettings, value: float, since: str | None, until: str | None) -> float:
    """How far `value` moves between two times.

    It counts midnights (UTC), so a stretch gives the same whether it is taken whole or message by message.
    """
    if not (settings.drift and since and until):
        return 0.0
    reach = settings.drift * max(0, _day(until) - _day(since))
    return round(min(reach, max(-reach, settings.default - value)), 6)


def _day(at: str) -> int:
    return int(datetime.fromisoformat(at).timestamp() // _DAY_SECONDS)


def worth(stems: Collection[str], earlier: Iterable[Collection[str]]) -> float:
    """It halves with each earlier message that holds most of this one's words."""
    own = set(stems)
    return 0.5 ** sum(len(own.intersection(each)) * 2 > len(own) for each in earlier)


def stems_of(text: str, character: str) -> list[str]:
    """The longer words, which say more, without a name. A message that has none counts as one word."""
    empty = (*_FILLERS, *_WORD.findall(character.casefold()))
    words = [word for word in _WORD.findall(_ADDRESS.sub("", text).casefold()) if word not in empty][:_MOST_STEMS]
    return sorted({word[:_STEM_LETTERS] for word in words if len(word) >= _LEAST_LETTERS}) or [" ".join(words)]


class Ledger:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.groups = settings.sentiment, GroupBook(settings)

    def note(self, transaction: Transaction, conversation: Conversation, message: StoredMessage) -> None:
        """Reserves the message's place now, so that the order never depends on when its rating comes."""
        if not (self.settings.enabled and message.player):
            return
        entry: JsonObject = {"revision": message.revision, "at": message.at}
        if message.kind == "event" and message.extras.get("sentiment"):
            characters = present_at(transaction, conversation.world, message.key)
            entry |= {"cause": "event", "change": message.extras["sentiment"]}
        elif _is_rated(message):
            characters = message.answerers
            entry["change"] = self._call_for_rating(transaction, conversation, message)
        else:
            return
        world, groups = conversation.world, self.groups.of_each(transaction, conversation.world, characters)
        moved = [(KIND, character, character, names or None) for character, names in groups.items()]
        if scopes.is_public(message.scope):
            members = {name: character for character, names in groups.items() for name in names}
            moved += [(STANDING, name, character, None) for name, character in members.items()]
        for kind, whose, character, names in moved:
            own = entry if "cause" in entry else entry | {"stems": stems_of(message.text, character)}
            series = Series.of(world, kind, whose, player=message.player)
            self._add(transaction, series, own | {"groups": names}, [message.revision], message.key)

    def hear(
        self,
        transaction: Transaction,
        series: Series,
        groups: list[str],
        deed: StoredMessage,
        change: float,
        meeting: StoredMessage,
        rumour: int,
    ) -> None:
        """Moves a feeling for a deed that was only heard of. The entry ends with the record `rumour`."""
        entry = {"revision": deed.revision, "at": meeting.at, "cause": "hearsay", "groups": groups, "change": change}
        self._add(transaction, series, entry, [], meeting.key, rumour)

    def rate(self, transaction: Transaction, world: int, revision: int, rating: Rating) -> None:
        rated = {"of_world": world, "of_revision": revision}
        transaction.execute(_SET_RATING, {**rated, "rating": rating})
        transaction.execute(_SET_CHANGE, {**rated, "change": self._change(rating)})
        for *series, position in transaction.execute(_PLACES, rated).all():
            self.refold(transaction, Series(world, *series), position)

    def set(
        self,
        transaction: Transaction,
        world: int,
        whose: str,
        player: str,
        value: float,
        cause: str = "set",
        kind: str = KIND,
    ) -> None:
        """An admin's word has no source, so it survives a rewind."""
        entry = {"set_to": value, "cause": cause, "at": datetime.now(UTC).isoformat(timespec="seconds")}
        self._add(transaction, Series.of(world, kind, whose, player=player), entry, [], transaction.new_key())

    def value(
        self, transaction: Transaction, world: int, character: str, player: str, before: int | None = None
    ) -> float:
        """With `before`, the value that a message found, however often it is answered.

        An admin's later word counts, and so does an event's own change, which waits for no rating.
        """
        own = self._as_found(transaction, Series.of(world, KIND, character, player=player), before)
        if own is not None:
            return own
        theirs = (
            Series.of(world, STANDING, name, player=player) for name in self.groups.of(transaction, world, character)
        )
        return self._mean(self._as_found(transaction, series, before) for series in theirs)

    def standing(
        self, transaction: Transaction, world: int, group: str, player: str, before: int | None = None
    ) -> float:
        return self._mean([self._as_found(transaction, Series.of(world, STANDING, group, player=player), before)])

    def reasons(self, transaction: Transaction, viewpoint: Viewpoint, player: str, before: int) -> list[int]:
        """The revisions of the deeds and words that moved the feeling most, of those that may be known here."""
        whose = {"of_world": viewpoint.world, "of_character": viewpoint.character, "about": player, "before": before}
        found = transaction.execute(_WEIGHTIEST, viewpoint.parameters | whose).all() if self.settings.enabled else []
        # The weightiest of each sign comes first, so that some gifts do not push a theft out of mind.
        firsts = {row.change > 0: row for row in reversed(found)}.values()
        ranked = [*dict.fromkeys([*firsts, *found])]
        deeds, words = ([row for row in ranked if (row.cause in _DEEDS) == is_deed] for is_deed in (True, False))
        return [row.revision for row in (*deeds[:_MOST_DEEDS], *words[:_MOST_WORDS])]

    def clock(self, transaction: Transaction, world: int, message: int | None = None) -> str | None:
        """The time of a message, or of the world's newest live one. None while nothing drifts."""
        if not (self.settings.enabled and self.settings.drift):
            return None
        live = sa.and_(message_rows.c.on_path, message_rows.c.revision.is_not(None))
        found = sa.select(message_rows.c.at).where(
            message_rows.c.world == world, live if message is None else message_rows.c.key == message
        )
        return transaction.execute(found.order_by(message_rows.c.key.desc()).limit(1)).scalar()

    def drifted(self, entry: Entry, until: str | None) -> float:
        return _clamped(entry.value + drift(self.settings, entry.value, _drifts_from(entry), until))

    def refold(self, transaction: Transaction, series: Series, position: int) -> None:
        """Works the running values out again from `position` on. Clamping makes their order matter."""
        earlier = series.newest(transaction, entries, before=position)
        later = transaction.execute(_FROM_POSITION, {**series.bound, "start": position}).all()
        start = self._start(transaction, series, later[0]) if later and later[0].groups and not earlier else None
        value, since = (earlier.value, _drifts_from(earlier)) if earlier else (self._mean([start]), None)
        changed, kind_words = [], deque[list[str]](maxlen=REMEMBERED)
        if any(map(_is_kind, later)):
            kind_words.extendleft(transaction.execute(_KIND_WORDS, {**series.bound, "before": position}).scalars())
        for entry in later:
            change = (entry.change or 0) * (_GROUP_SHARE if series.kind == STANDING else 1)
            if _is_kind(entry):
                change *= worth(entry.stems, kind_words)
                kind_words.append(entry.stems)
            if entry.cause == "hearsay":
                change *= _hearsay_share(transaction, series, entry)
            if entry.set_to is None:
                moved = drift(self.settings, value, since, entry.at)
                value = _clamped(value + moved + change)
            else:
                moved, value = 0.0, entry.set_to
            now = {
                "value": value,
                "drift": moved,
                "start": start,
                "weight": abs(change) * (1 + (entry.cause in _DEEDS)),
            }
            if any(getattr(entry, column) != new for column, new in now.items()):
                changed.append({"of_world": series.world, "of_key": entry.key, **now})
            since, start = _drifts_from(entry), None
        if changed:
            transaction.execute(_SET_VALUE, changed)
        if series.kind == STANDING:
            whose = {"of_world": series.world, "of_player": series.player, "since": position}
            for *member, first in transaction.execute(_STARTED_SINCE, whose).all():
                self.refold(transaction, Series(series.world, *member), first)

    def _start(self, transaction: Transaction, series: Series, first: Entry) -> float:
        """The standing of a character's groups, just before its first entry."""
        theirs = (Series.of(series.world, STANDING, name, player=series.player) for name in first.groups)
        newest = (each.newest(transaction, entries, before=first.position) for each in theirs)
        return self._mean(self.drifted(entry, first.at) for entry in newest if entry)

    def _as_found(self, transaction: Transaction, series: Series, before: int | None) -> float | None:
        newest = transaction.execute(_AS_FOUND, {**series.bound, "before": before or BEYOND_ANY_KEY}).first()
        return self.drifted(newest, self.clock(transaction, series.world, before)) if newest else None

    def _mean(self, values: Iterable[float | None]) -> float:
        known = [value for value in values if value is not None]
        return round(sum(known) / len(known), 6) if known else self.settings.default

    def _call_for_rating(
        self, transaction: Transaction, conversation: Conversation, message: StoredMessage
    ) -> float | None:
        """Asks once for each revision. Returns the change, if the rating is there already."""
        world, revision = conversation.world, message.revision
        known = transaction.execute(_RATING, {"of_world": world, "of_revision": revision}).first()
        if known is None:
            transaction.insert(ratings, {"world": world, "revision": revision})
            caller = {"character": message.character, "circle": conversation.circle, "player": message.player}
            jobs.enqueue(transaction, world, KIND, {"message": message.key, "revision": revision, **caller})
        return self._change(known.rating) if known and known.rating else None

    def _add(
        self,
        transaction: Transaction,
        series: Series,
        entry: JsonObject,
        made_from: list[int],
        position: int,
        base: int | None = None,
    ) -> None:
        values = {"character": series.parts[0], "player": series.player, "value": self.settings.default, **entry}
        records.add(transaction, series, entries, values, made_from, position, base)
        self.refold(transaction, series, position)

    def _change(self, rating: Rating) -> float:
        return _DIRECTION[rating] * self.settings.step


def _hearsay_share(transaction: Transaction, series: Series, entry: Entry) -> float:
    deed = {"of_world": entry.world, "of_revision": entry.revision, "hearer": entry.character}
    moved_at = []
    for key, whose, cause, kind, position, live in transaction.execute(_OF_DEED, deed).all():
        # It is heard twice if a meeting is rewound, the news comes another way, and the meeting is brought back.
        if cause == "hearsay" and live and key < entry.key:
            return 0
        if kind == STANDING and whose in (entry.groups or ()):
            moved_at.append(position)
    # A feeling that began after the deed started from a standing that has the deed in it.
    is_in_start = moved_at and not series.newest(transaction, entries, before=moved_at[0])
    return _HEARSAY_SHARE - _GROUP_SHARE if is_in_start else _HEARSAY_SHARE


def _is_kind(entry: Entry) -> bool:
    return entry.stems is not None and (entry.change or 0) > 0


def _is_rated(message: StoredMessage) -> bool:
    wanted = message.kind == "player" and message.extras.get("rated") is not False
    return wanted and bool(message.answerers and message.text.strip())


def _drifts_from(entry: Entry) -> str | None:
    """An admin acts on the wall clock, which need not be the game's, so a set value holds until the next step."""
    return entry.at if entry.set_to is None else None


def _clamped(value: float) -> float:
    return round(min(1.0, max(0.0, value)), 6)


def features(
    ledger: Ledger, database: Database, models: Models, on_insult: Callable[[Transaction, int, StoredMessage], None]
) -> list[Feature]:
    async def rate(job: Job) -> Store | None:
        message, world = await database.peek(_message_and_world, job)
        # A revision that was only rewound is still rated. If a sync takes an edit back, it calls for the job again.
        if world is None or message is None or message.revision != job.payload["revision"]:
            return None
        whose = {name: job.payload[name] for name in ("character", "circle", "player")}
        rating = await models.rate(message.text, Caller(**whose, world=world, background=True))

        def store(transaction: Transaction) -> None:
            ledger.rate(transaction, job.world, message.revision, rating)
            if rating == "NEGATIVE":
                on_insult(transaction, job.world, message)

        return store

    return [
        Feature(KIND, on_message=ledger.note, on_change=ledger.refold, job=rate),
        Feature(STANDING, on_change=ledger.refold),
    ]


def _message_and_world(transaction: Transaction, job: Job) -> tuple[StoredMessage | None, str | None]:
    """The world is asked for its name: the job may have been copied here from another."""
    message = messages.by_key(transaction, job.world, job.payload["message"])
    return message, conversations.world_name(transaction, job.world)
