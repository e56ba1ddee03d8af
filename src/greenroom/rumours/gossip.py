"""Notes what members witness in public, and passes it on when they meet. It calls no model."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from random import Random
from typing import NamedTuple

import sqlalchemy as sa

from greenroom import limits
from greenroom.memory.recall import Recall, store
from greenroom.memory.recall.tables import rules
from greenroom.relationships import ledger
from greenroom.relationships.ledger import Ledger
from greenroom.rumours.tables import news
from greenroom.storage.database import Transaction
from greenroom.storage.schema import given
from greenroom.timeline import messages, records, scopes
from greenroom.timeline.conversations import Conversation
from greenroom.timeline.messages import StoredMessage
from greenroom.timeline.records import Series
from greenroom.timeline.rewinding import Feature
from greenroom.timeline.tables import messages as message_rows
from greenroom.timeline.tables import presence, revisions
from greenroom.timeline.tables import records as record_rows
from greenroom.timeline.tables import sources as source_rows
from greenroom.timeline.words import PASSAGE_CHARACTERS

KIND = "news"
_GRAVE = 0.2

_CHARACTERS = sa.bindparam("characters", type_=sa.String, expanding=True)
_IS_LIVE = sa.select(record_rows.c.live).where(given(record_rows.c.world), record_rows.c.key == news.c.key)
_RESTS = _IS_LIVE.with_only_columns(records.HAS_LIVE_SUCCESSOR)
# A closed channel's messages move to another scope.
_DEEDS_SCOPE = sa.select(message_rows.c.scope).where(given(message_rows.c.world), message_rows.c.key == news.c.deed)
_KNOWN = (
    sa.select(*news.c["key", "character", "deed", "change", "tellers"])
    .where(given(*news.c["world", "scope"]), news.c.character.in_(_CHARACTERS), news.c.deed < sa.bindparam("before"))
    .where(_IS_LIVE.scalar_subquery(), _DEEDS_SCOPE.scalar_subquery() == sa.bindparam("of_scope"))
    .order_by(news.c.key)
)
_WITNESSES = sa.select(presence.c.character).where(
    given(*presence.c["world", "message"]), presence.c.character.in_(_CHARACTERS)
)
_IS_PINNED = sa.exists().where(
    given(record_rows.c.world),
    record_rows.c.base == news.c.key,
    rules.c.world == record_rows.c.world,
    rules.c.memory == record_rows.c.key,
    rules.c.pinned,
)
_KEPT = (
    sa.select(news.c.key, news.c.change, _IS_LIVE.scalar_subquery())
    .where(given(*news.c["world", "character", "scope"]), ~_IS_PINNED, ~_RESTS.scalar_subquery())
    .order_by(news.c.key.desc())
)
_REVISIONS = sa.select(revisions.c.key).where(given(*revisions.c["world", "message"]))
# The news that passed at a message, and the memories of it. News of the message itself does depend on its text.
_PASSED_THERE = sa.exists().where(
    given(record_rows.c.world, news.c.world),
    record_rows.c.key == source_rows.c.record,
    news.c.key == sa.func.coalesce(record_rows.c.base, record_rows.c.key),
    news.c.deed != sa.bindparam("of_message"),
)
_MOVE_SOURCES = source_rows.update().where(
    given(source_rows.c.world), source_rows.c.revision.in_(_REVISIONS), _PASSED_THERE
)


class _Piece(NamedTuple):
    """One character's knowledge of one deed."""

    key: int
    character: str
    deed: int
    change: float
    tellers: list[str]


@dataclass(frozen=True)
class Gossip:
    recall: Recall
    ledger: Ledger

    @property
    def feature(self) -> Feature:
        return Feature(KIND, on_scene=self.follow, on_revision=_follow_edit)

    def follow(self, transaction: Transaction, conversation: Conversation, message: StoredMessage) -> None:
        # Like a reply, an action's outcome is part of the meeting that it came of.
        if "outcome" in message.extras:
            return
        members, chances = self._members_at(transaction, conversation.world, message)
        # An edit changes what was said at a meeting, not who met.
        if len(members) > 1 and not _is_edited(transaction, conversation.world, message):
            self._meet(transaction, conversation, message, members, chances)
        if message.kind == "event":
            self._witness(transaction, conversation.world, message, members, message.extras.get("sentiment", 0))

    def insulted(self, transaction: Transaction, world: int, message: StoredMessage) -> None:
        members, _ = self._members_at(transaction, world, message)
        self._witness(transaction, world, message, members, -self.ledger.settings.step)

    def _members_at(
        self, transaction: Transaction, world: int, message: StoredMessage
    ) -> tuple[dict[str, list[str]], dict[str, float]]:
        """Those present who are in a group that gossips, with their groups; and each group's chance."""
        book = self.ledger.groups
        if not any((chances := book.gossip(transaction, world)).values()):
            return {}, {}
        present = book.of_each(transaction, world, messages.present_at(transaction, world, message.key))
        members = {id: names for id, names in present.items() if any(map(chances.get, names))}
        if members:
            # A character's news is about every player.
            transaction.lock_world(world, rewrites=False)
        return members, chances

    def _witness(
        self, transaction: Transaction, world: int, deed: StoredMessage, members: Mapping[str, object], change: float
    ) -> None:
        for id in members if scopes.is_public(deed.scope) else ():
            self._learn(transaction, world, id, deed, change, [], [deed.revision])

    def _meet(
        self,
        transaction: Transaction,
        conversation: Conversation,
        meeting: StoredMessage,
        members: Mapping[str, list[str]],
        chances: Mapping[str, float],
    ) -> None:
        world = conversation.world
        passing = _passing(transaction, conversation, meeting, members, chances)
        for hearer, told in list(islice(passing, limits.RUMOURS_A_MEETING)):
            deed = messages.by_key(transaction, world, told.deed)
            sources = records.sources_of(transaction, world, [told.key])
            # Without sources, the teller has just heard so much that this piece is gone.
            if deed is None or not sources:
                continue
            tellers, sources = [*told.tellers, told.character], [*sources, meeting.revision]
            key = self._learn(transaction, world, hearer, deed, told.change, tellers, sources)
            text = deed.text if deed.kind == "event" else f"{deed.speaker} said: {deed.text}"
            self.recall.add(
                transaction,
                world,
                hearer,
                deed.scope,
                text[:PASSAGE_CHARACTERS],
                kind="rumour",
                at=meeting.at,
                made_from=sources,
                base=key,
                player=deed.player or None,
                revision=deed.revision,
                tellers=tellers,
            )
            if told.change and self.ledger.settings.enabled:
                feeling = Series.of(world, ledger.KIND, hearer, player=deed.player)
                self.ledger.hear(transaction, feeling, members[hearer], deed, told.change, meeting, key)

    def _learn(
        self,
        transaction: Transaction,
        world: int,
        character: str,
        deed: StoredMessage,
        change: float,
        tellers: list[str],
        sources: list[int],
    ) -> int:
        """The oldest piece of like weight makes room, and its effect on a feeling goes with it."""
        piece = {"character": character, "scope": deed.scope, "deed": deed.key, "change": change, "tellers": tellers}
        key = records.add(transaction, Series.of(world, KIND, character), news, piece, sources)
        kept = Counter[int | None]()
        whose = {"of_world": world, "of_character": character, "of_scope": deed.scope}
        for old, its_change, live in transaction.execute(_KEPT, whose).all():
            # Rewound news is kept apart, in case its branch comes back.
            weight = (its_change != 0) + (abs(its_change) >= _GRAVE) if live else None
            kept[weight] += 1
            if kept[weight] <= limits.NEWS_KEPT:
                continue
            if live:
                self._push_out(transaction, world, old, key)
            else:
                records.delete(transaction, world, [old])
        return key

    def _push_out(self, transaction: Transaction, world: int, old: int, new: int) -> None:
        for series, position in records.replace(transaction, world, old, new).items():
            if series.kind == ledger.KIND:
                self.ledger.refold(transaction, series, position)
        # Its memory alone: following the series would read every later memory of the circle.
        for key in records.built_on(transaction, world, [old]):
            store.follow_record(transaction, world, key)


def _is_edited(transaction: Transaction, world: int, message: StoredMessage) -> bool:
    return len(transaction.execute(_REVISIONS, {"of_world": world, "of_message": message.key}).all()) > 1


def _follow_edit(transaction: Transaction, world: int, message: int, revision: int) -> None:
    transaction.execute(_MOVE_SOURCES, {"of_world": world, "of_message": message, "revision": revision})


def _passing(
    transaction: Transaction,
    conversation: Conversation,
    meeting: StoredMessage,
    members: Mapping[str, list[str]],
    chances: Mapping[str, float],
) -> Iterator[tuple[str, _Piece]]:
    """Each hearer with what it is told: the gravest news first, and then the newest."""
    here = {"of_world": conversation.world, "characters": [*members]}
    circle = {"of_scope": scopes.circle_scope(conversation.circle), "before": meeting.key}
    knowers: dict[int, dict[str, _Piece]] = defaultdict(dict)
    for piece in map(_Piece._make, transaction.execute(_KNOWN, here | circle)):
        knowers[piece.deed].setdefault(piece.character, piece)
    heard = Counter[str]()
    for deed, known in sorted(knowers.items(), key=lambda each: (-abs(next(iter(each[1].values())).change), -each[0])):
        hearers = [id for id in members if id not in known and heard[id] < limits.RUMOURS_A_HEARER]
        if not hearers:
            continue
        saw = set(transaction.execute(_WITNESSES, here | {"of_message": deed}).scalars())
        tellers = [piece for piece in known.values() if len(piece.tellers) < limits.RUMOUR_TELLERS]
        for hearer in (id for id in hearers if id not in saw):
            # Seeded by the place, so that the same meeting rolls the same after a rewind or a load.
            dice = Random(ascii((conversation.seed, meeting.parent, deed, hearer)))
            for piece in tellers:
                if dice.random() < _chance(members[hearer], members[piece.character], chances):
                    heard[hearer] += 1
                    yield hearer, piece
                    break


def _chance(groups: Sequence[str], others: Sequence[str], chances: Mapping[str, float]) -> float:
    return max((chances[name] for name in groups if name in others), default=0)
