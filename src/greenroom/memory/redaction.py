"""Takes a player's retracted words out of the replies that quoted them, so that no later prompt has them.

A quotation is a word, or three in a row, that no standing message could have given the character instead.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import TypeAlias

import regex
import sqlalchemy as sa

from greenroom.memory.recall.text import STOPS, UNSPACED, fold
from greenroom.storage.database import Transaction
from greenroom.storage.schema import BEYOND_ANY_KEY
from greenroom.timeline import conversations, messages, records, scopes
from greenroom.timeline.messages import StoredMessage
from greenroom.timeline.rewinding import Timeline
from greenroom.timeline.tables import messages as rows
from greenroom.timeline.tables import revisions

# A word or a phrase, folded.
Piece: TypeAlias = tuple[str, ...]

_GAP = "[…]"
_WORD = regex.compile(rf"(?V1)[{UNSPACED}]|[\w--[{UNSPACED}]]+(?:['’]\w+)*")
_PHRASE_WORDS = 3
_PAGE = 200
_MOST_SOUGHT_IN_SQL = 40


def redact(
    transaction: Transaction, timeline: Timeline, world: int, lost: Sequence[StoredMessage], erase: bool = False
) -> None:
    """People can still read those replies whole, unless the words are to be erased."""
    pieces = {piece for message in lost for _, _, piece in _pieces(message.text)}
    if not pieces:
        return
    first = min(message.key for message in lost)
    reach = rows.c.scope.in_({message.scope for message in lost}) | scopes.IS_PRIVATE
    replies = (
        sa.select(rows.c.key, rows.c.conversation, rows.c.speaker, revisions.c.key.label("revision"), messages.SAID)
        .join_from(rows, revisions)
        .where(rows.c.world == world, rows.c.key > first, rows.c.answers.is_not(None), reach)
    )
    sharing, written = [], dict[Piece, str]()
    for *reply, said in transaction.execute(replies).all():
        if shared := {piece: said[start:stop] for start, stop, piece in _pieces(said) if piece in pieces}:
            sharing.append((reply, shared.keys()))
            written |= shared
    speakers = {*(message.speaker for message in lost), *(speaker for (_, _, speaker, _), _ in sharing)}
    names = {(fold(word),) for name in speakers for word in _WORD.findall(name)}
    quoted = _said_by_nobody_else(transaction, world, first, {each: written[each] for each in written.keys() - names})
    for (key, conversation, _, revision), its_pieces in sharing:
        if not quoted.isdisjoint(its_pieces):
            _redact_one(transaction, timeline, world, conversation, key, revision, quoted, erase)


def _redact_one(
    transaction: Transaction,
    timeline: Timeline,
    world: int,
    conversation: int,
    key: int,
    revision: int,
    quoted: Collection[Piece],
    erase: bool,
) -> None:
    reply = messages.by_key(transaction, world, key)
    if reply and reply.revision == revision and (erase or _without(reply.text, quoted) != reply.text):
        text, said = _without(reply.text, quoted), _without(reply.said, quoted) if erase else reply.said
        where = conversations.by_key(transaction, world, conversation)
        timeline.revise(transaction, where, reply, text, reply.actions, unredacted=None if said == text else said)
    if erase:
        records.delete(transaction, world, records.citing(transaction, world, [revision]))
        transaction.execute(revisions.delete().where(revisions.c.world == world, revisions.c.key == revision))


def _said_by_nobody_else(transaction: Transaction, world: int, first: int, left: dict[Piece, str]) -> set[Piece]:
    """`left` has each piece as it was written. A reply after the message `first` does not count: it may quote too."""
    standing = messages.SELECT.with_only_columns(rows.c.key, revisions.c.text).where(
        rows.c.world == world, revisions.c.live, rows.c.answers.is_(None) | (rows.c.key < first)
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
        text = text[:start] + _GAP + text[stop:]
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
