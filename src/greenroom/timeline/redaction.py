"""Takes a player's retracted words out of the replies that quoted them, so that no later prompt has them.

A quotation is a word, or three in a row, that no standing message could have given the character instead.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any, Protocol, TypeAlias

import regex
import sqlalchemy as sa

from greenroom.storage.database import Transaction
from greenroom.storage.schema import BEYOND_ANY_KEY
from greenroom.timeline import conversations, messages, records, scopes
from greenroom.timeline.conversations import Conversation
from greenroom.timeline.messages import StoredMessage
from greenroom.timeline.tables import attachments, revisions
from greenroom.timeline.tables import conversations as conversation_rows
from greenroom.timeline.tables import messages as rows
from greenroom.timeline.words import STOPS, UNSPACED, fold
from greenroom.types import Action, Json, JsonObject

# A word or a phrase, folded.
Piece: TypeAlias = tuple[str, ...]

GAP = "[…]"
_WORD = regex.compile(rf"(?V1)[{UNSPACED}]|[\w--[{UNSPACED}]]+(?:['’]\w+)*")
_ASCII_WORD = re.compile(r"\w+(?:'\w+)*", re.ASCII)
_PHRASE_WORDS = 3
_PAGE = 200
_MOST_SOUGHT_IN_SQL = 40
# The parts of a trace that Greenroom or the author wrote. Programs read them by their exact values.
_NOT_PROSE = {
    *("steps", "scenario", "lore", "knowledge", "character", "role", "model", "finish", "kind", "stage", "choice"),
    *(
        "id",
        "message",
        "conversation",
        "speaker",
        "at",
        "type",
        "offered",
        "withheld",
        "left_out",
        "tellers",
        "source",
        "updates",
    ),
}


class Reviser(Protocol):
    def revise(
        self,
        transaction: Transaction,
        conversation: Conversation,
        message: StoredMessage,
        text: str,
        actions: list[Action],
        *,
        unredacted: str | None,
    ) -> StoredMessage: ...

    def taken_back(self, transaction: Transaction, world: int, lost: Sequence[StoredMessage], instead: str) -> None: ...


def redact(
    transaction: Transaction,
    timeline: Reviser,
    world: int,
    lost: Sequence[StoredMessage],
    erase: bool = False,
    spared: int | None = None,
) -> None:
    """People can still read those replies whole, unless the words are to be erased.

    `spared` is a conversation whose own replies went with the messages.
    """
    lost = [message for message in lost if message.kind == "player"]
    pieces = {piece for message in lost for _, _, piece in _pieces(message.text)}
    if not pieces:
        return
    transaction.lock_world(world)
    first, circles = min(message.key for message in lost), _circles_of(transaction, world, lost)
    # Who could have known: anyone in those circles, and the character alone with that player.
    alone = {scopes.private_scope(message.player) for message in lost}
    reach = rows.c.scope.in_(alone) | conversation_rows.c.circle.in_(circles)
    replies = (
        sa.select(*rows.c["key", "conversation", "speaker"], revisions.c.key.label("revision"))
        .add_columns(revisions.c.text, messages.SAID.label("said"), revisions.c.actions)
        .select_from(rows.join(revisions).join(conversation_rows))
        .where(rows.c.world == world, rows.c.key > first, rows.c.answers.is_not(None), reach)
        .where(rows.c.conversation.is_distinct_from(spared))
    )
    sharing, written = [], dict[Piece, str]()
    telling = {word for piece in pieces for word in piece} - STOPS
    for reply in transaction.execute(replies).all():
        said = " . ".join([reply.said, *(prose(reply.actions, ["type"]) if erase else ())])
        # A large world has many later replies, and few share a word. ASCII folds by case alone, so this is quick.
        if said.isascii() and telling.isdisjoint(_ASCII_WORD.findall(said.lower())):
            continue
        if shared := {piece: said[start:stop] for start, stop, piece in _pieces(said) if piece in pieces}:
            sharing.append((reply, shared.keys()))
            written |= shared
    speakers = {*(message.speaker for message in lost), *(reply.speaker for reply, _ in sharing)}
    names = {(fold(word),) for name in speakers for word in _WORD.findall(name)}
    known_in = {*(message.scope for message in lost), *map(scopes.circle_scope, circles)}
    quoted = _said_by_nobody_else(
        transaction, world, first, known_in, {piece: written[piece] for piece in written.keys() - names}
    )
    for reply, its_pieces in sharing:
        if not quoted.isdisjoint(its_pieces):
            _redact_one(transaction, timeline, world, reply, quoted, erase)


def with_attachments(transaction: Transaction, world: int, keys: list[int]) -> list[StoredMessage]:
    """The players' messages among these, and the texts that came with them."""
    found = messages.players_among(transaction, world, keys)
    carrying = records.batches([each.key for each in found if each.extras.get("attached")])
    return found + [each for batch in carrying for each in attached(transaction, world, rows.c.key.in_(batch))]


def attached(transaction: Transaction, world: int, *which: sa.ColumnElement[bool]) -> list[StoredMessage]:
    """Each attached text as though its message had said it, since a reply can quote either."""
    texts = sa.select(*messages.SELECT.selected_columns, attachments.c.text.label("attached"))
    texts = texts.join_from(revisions, rows).join(attachments)
    found = transaction.execute(texts.where(rows.c.world == world, attachments.c.text.is_not(None), *which))
    return [*{(row.key, row.attached): replace(StoredMessage(*row[:-1]), text=row.attached) for row in found}.values()]


def unredact(transaction: Transaction, timeline: Reviser, world: int, back: Sequence[StoredMessage]) -> None:
    """Fills the gaps whose words these messages have brought back."""
    known = {piece for message in back for _, _, piece in _pieces(message.text)}
    if not known:
        return
    redacted = messages.SELECT.add_columns(rows.c.conversation).where(
        rows.c.world == world, rows.c.key > min(each.key for each in back), revisions.c.unredacted.is_not(None)
    )
    scopes_back = {message.scope for message in back}
    for *columns, conversation in transaction.execute(redacted).all():
        reply, where = StoredMessage(*columns), conversations.by_key(transaction, world, conversation)
        if scopes_back.isdisjoint((reply.scope, scopes.circle_scope(where.circle))):
            continue
        if (text := _refilled(reply.text, reply.said, known)) != reply.text:
            unredacted = None if text == reply.said else reply.said
            timeline.revise(transaction, where, reply, text, reply.actions, unredacted=unredacted)


def redact_trace(transaction: Transaction, where: Conversation, reply: StoredMessage, trace: JsonObject) -> JsonObject:
    """A trace is stored whole, since an edit or a deletion can be undone. It loses the words as it is read."""
    world, known_in = where.world, {reply.scope, scopes.circle_scope(where.circle)}
    superseded = (
        sa.select(*messages.SELECT.selected_columns)
        .join_from(revisions, rows)
        .where(rows.c.world == world, rows.c.scope.in_(known_in), rows.c.kind == "player")
        .where(rows.c.revision.is_distinct_from(revisions.c.key))
    )
    lost = [StoredMessage(*row) for row in transaction.execute(superseded)]
    lost += attached(transaction, world, rows.c.scope.in_(known_in), rows.c.revision.is_(None))
    if not lost:
        return trace
    shown = {piece: text[start:stop] for text in prose(trace, _NOT_PROSE) for start, stop, piece in _pieces(text)}
    personas = (call["prompt"][0]["text"] for call in trace["calls"] if call["role"] == "reply")
    authors = {piece for text in personas for _, _, piece in _pieces(text)}
    theirs = {piece for message in lost for _, _, piece in _pieces(message.text)}
    shared = {piece: shown[piece] for piece in theirs & shown.keys() - authors}
    quoted = _said_by_nobody_else(transaction, world, min(each.key for each in lost), known_in, shared)
    return dict(_without_in(trace, quoted, _NOT_PROSE))


def says_something(text: str) -> bool:
    """Whether it has a word that anyone could be said to quote."""
    return any(_pieces(text))


def prose(value: Json, but: Collection[str] = ()) -> Iterator[str]:
    """Each text within it, except under these keys."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for name, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from () if name in but else prose(each, but)


def _without_in(value: Json, quoted: Collection[Piece], but: Collection[str]) -> Json:
    if isinstance(value, dict):
        return {name: each if name in but else _without_in(each, quoted, but) for name, each in value.items()}
    if isinstance(value, list):
        return [_without_in(each, quoted, but) for each in value]
    return _without(value, quoted) if isinstance(value, str) else value


def _refilled(text: str, said: str, known: Collection[Piece]) -> str:
    first, *kept = text.split(GAP)
    filled, start = first, len(first)
    for place, after in enumerate(kept, 1):
        stop = len(said) - len(after) if place == len(kept) else said.find(after, start + 1)
        gap = said[start:stop]
        is_back = gap and all(piece in known for _, _, piece in _pieces(gap) if len(piece) == 1)
        filled += (gap if is_back else GAP) + after
        start = stop + len(after)
    return filled


def _circles_of(transaction: Transaction, world: int, lost: Sequence[StoredMessage]) -> set[str]:
    """In which the public ones were said. A message may have been moved to another scope since."""
    public = [message.key for message in lost if scopes.circle_and_player(message.scope)[0] is not None]
    circles = sa.select(conversation_rows.c.circle).join_from(rows, conversation_rows).where(rows.c.world == world)
    found = (transaction.execute(circles.where(rows.c.key.in_(keys))).scalars() for keys in records.batches(public))
    return {circle for batch in found for circle in batch}


def _redact_one(
    transaction: Transaction,
    timeline: Reviser,
    world: int,
    row: sa.Row[*tuple[Any, ...]],
    quoted: Collection[Piece],
    erase: bool,
) -> None:
    """`row` is one revision of a reply, which need not be its current one."""
    text, said = _without(row.text, quoted), _without(row.said, quoted) if erase else row.said
    if text == row.text and not erase:
        return
    actions = _without_in(row.actions, quoted, ["type"]) if erase else row.actions
    unredacted, reply = None if said == text else said, messages.by_key(transaction, world, row.key)
    if reply and reply.revision == row.revision:
        where = conversations.by_key(transaction, world, row.conversation)
        timeline.revise(transaction, where, reply, text, actions, unredacted=unredacted)
    if reply and text != row.text:
        timeline.taken_back(transaction, world, [replace(reply, text=row.text)], text)
    quotes = attachments.c.world == world, attachments.c.message > row.key, attachments.c.text == row.text
    transaction.execute(attachments.update().where(*quotes).values(text=text))
    # The old text too, since a revision can be brought back.
    records.delete(transaction, world, records.citing(transaction, world, [row.revision]))
    old = revisions.update().where(revisions.c.world == world, revisions.c.key == row.revision)
    transaction.execute(old.values(text=text, unredacted=unredacted, actions=actions))


def _said_by_nobody_else(
    transaction: Transaction, world: int, first: int, known_in: set[str], left: dict[Piece, str]
) -> set[Piece]:
    """`left` has each piece as it was written. A reply after the message `first` does not count: it may quote too."""
    standing = messages.SELECT.with_only_columns(rows.c.key, revisions.c.text).where(
        rows.c.world == world,
        rows.c.scope.in_(known_in),
        revisions.c.live,
        rows.c.answers.is_(None) | (rows.c.key < first),
    )
    before = BEYOND_ANY_KEY
    while left and before:
        page = standing.where(rows.c.key < before).order_by(rows.c.key.desc()).limit(_PAGE)
        if len(left) <= _MOST_SOUGHT_IN_SQL:
            # Common words go with the first page. The database looks for the rest far faster than Python could.
            page = page.where(sa.or_(*(revisions.c.text.icontains(each, autoescape=True) for each in left.values())))
        found = transaction.execute(page).all()
        for _, _, piece in (each for row in found for each in _pieces(row.text)):
            left.pop(piece, None)
        before = found[-1].key if len(found) == _PAGE else 0
    return set(left)


def _without(text: str, quoted: Collection[Piece]) -> str:
    spans: list[list[int]] = []
    for start, stop, piece in _pieces(text):
        if piece in quoted and spans and not text[spans[-1][1] : start].strip():
            spans[-1][1] = max(spans[-1][1], stop)
        elif piece in quoted:
            spans.append([start, stop])
    for start, stop in reversed(spans):
        text = text[:start] + GAP + text[stop:]
    return text


def _pieces(text: str) -> Iterator[tuple[int, int, Piece]]:
    """Each word and each phrase that says something, with its place."""
    words = list(_WORD.finditer(text))
    folded = [fold(word[0]) for word in words]
    telling = [word not in STOPS and word.partition("'")[0] not in STOPS for word in folded]
    for at, word in enumerate(words):
        if telling[at] and len(word[0]) > 1:
            yield word.start(), word.end(), (folded[at],)
        end = at + _PHRASE_WORDS
        if end <= len(words) and sum(telling[at:end]) > 1:
            yield word.start(), words[end - 1].end(), tuple(folded[at:end])
