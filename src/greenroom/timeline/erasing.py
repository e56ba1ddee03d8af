"""Erases a player or a conversation: the words, the replies to them, and every record made from either."""

import secrets

import sqlalchemy as sa

from greenroom.storage.database import Transaction
from greenroom.storage.schema import worlds
from greenroom.storage.tables import jobs
from greenroom.timeline import records, scopes
from greenroom.timeline.conversations import Conversation
from greenroom.timeline.messages import SELECT, StoredMessage, within
from greenroom.timeline.redaction import attached
from greenroom.timeline.rewinding import Timeline
from greenroom.timeline.tables import (
    attachments,
    conversations,
    messages,
    players,
    presence,
    revisions,
    system_prompts,
    traces,
    turns,
)
from greenroom.timeline.tables import records as record_rows


def knows_of(transaction: Transaction, world: int, player: str) -> bool:
    spoke = sa.exists().where(players.c.world == world, players.c.id == player)
    noted = sa.exists().where(record_rows.c.world == world, record_rows.c.player == player)
    quoted = sa.exists().where(attachments.c.world == world, attachments.c.player == player)
    return bool(transaction.execute(sa.select(spoke | noted | quoted)).scalar())


def all_said(transaction: Transaction, world: int, which: sa.ColumnElement[bool]) -> list[StoredMessage]:
    """Every text that these messages have had, or came with."""
    said = sa.select(*SELECT.selected_columns).join_from(revisions, messages).where(messages.c.world == world, which)
    return [StoredMessage(*row) for row in transaction.execute(said)] + attached(transaction, world, which)


def forget(transaction: Transaction, timeline: Timeline, world: int, player: str) -> int:
    """Returns how many messages went. Journals that told of others too are written again without them."""
    theirs = sa.and_(messages.c.world == world, messages.c.player == player)
    quotes = sa.and_(attachments.c.world == world, attachments.c.player == player)
    quoting = sa.and_(messages.c.world == world, messages.c.key.in_(sa.select(attachments.c.message).where(quotes)))
    _delete_traces_that_could_quote(transaction, world, quoting)
    transaction.execute(attachments.delete().where(quotes))
    of_their_turns = record_rows.c.generation.is_not(None) & record_rows.c.anchor.in_(
        sa.select(messages.c.key).where(theirs)
    )
    _erase(transaction, timeline, world, theirs, (record_rows.c.player == player) | of_their_turns)
    count = _leave_nameless_tombstones(transaction, theirs)
    transaction.execute(
        conversations.delete().where(conversations.c.world == world, conversations.c.private_player == player)
    )
    transaction.execute(
        system_prompts.delete().where(system_prompts.c.world == world, system_prompts.c.player == player)
    )
    transaction.execute(players.delete().where(players.c.world == world, players.c.id == player))
    transaction.execute(jobs.delete().where(jobs.c.world == world, jobs.c.payload["player"].as_string() == player))
    return count


def empty_conversation(transaction: Transaction, timeline: Timeline, conversation: Conversation) -> None:
    """State and sentiment go back to what they would have been without it."""
    timeline.rewind(transaction, conversation, None)
    anchored = record_rows.c.anchor.in_(sa.select(messages.c.key).where(within(conversation)))
    _erase(transaction, timeline, conversation.world, within(conversation), anchored)


def _erase(
    transaction: Transaction,
    timeline: Timeline,
    world: int,
    which: sa.ColumnElement[bool],
    more: sa.ColumnElement[bool],
) -> None:
    """All of these messages but their own rows, every record that was made from them, and `more` records."""
    transaction.execute(worlds.update().where(worlds.c.key == world).values(forgettings=worlds.c.forgettings + 1))
    keys = sa.select(messages.c.key).where(which)
    of_them = sa.select(revisions.c.key).where(revisions.c.world == world, revisions.c.message.in_(keys))
    revision_keys = list(transaction.execute(of_them).scalars())
    _delete_traces_that_could_quote(transaction, world, which)
    timeline.retract(transaction, world, revision_keys)
    doomed = transaction.execute(sa.select(record_rows.c.key).where(record_rows.c.world == world, more)).scalars()
    records.delete(transaction, world, [*doomed, *records.citing(transaction, world, revision_keys)])
    for table in (revisions, presence, turns, attachments):
        transaction.execute(table.delete().where(table.c.world == world, table.c.message.in_(keys)))


def _delete_traces_that_could_quote(transaction: Transaction, world: int, theirs: sa.ColumnElement[bool]) -> None:
    """What was said in public may be in any later prompt of that circle, as history, a memory or a journal."""
    places = conversations.c.circle, messages.c.scope
    firsts = sa.select(*places, sa.func.min(messages.c.key)).join_from(messages, conversations).where(theirs)
    for circle, scope, first in transaction.execute(firsts.group_by(*places)).all():
        if scopes.circle_and_player(scope)[0] is not None:
            later = (
                sa.select(turns.c.key)
                .join_from(turns, messages)
                .join(conversations)
                .where(turns.c.world == world, turns.c.key > first, conversations.c.circle == circle)
            )
            transaction.execute(traces.delete().where(traces.c.world == world, traces.c.key.in_(later)))
            there = sa.select(conversations.c.key).where(
                conversations.c.world == world, conversations.c.circle == circle
            )
            newer = system_prompts.c.conversation.in_(there), system_prompts.c.first_turn > first
            transaction.execute(system_prompts.delete().where(system_prompts.c.world == world, *newer))
            _drop_models_words(transaction, world, later)


def _drop_models_words(transaction: Transaction, world: int, keys: sa.Select[int]) -> None:
    """A turn keeps the emotion that a model named, and warnings that may quote it."""
    outcomes = sa.select(turns.c.key, turns.c.outcome).where(
        turns.c.world == world, turns.c.key.in_(keys.correlate(None))
    )
    for key, outcome in transaction.execute(outcomes).all():
        if outcome.get("emotion") or outcome["warnings"]:
            bare = outcome | {"emotion": None, "warnings": []}
            transaction.execute(turns.update().where(turns.c.world == world, turns.c.key == key).values(outcome=bare))


def _leave_nameless_tombstones(transaction: Transaction, theirs: sa.ColumnElement[bool]) -> int:
    """The rows stay, since other people's messages hang from them."""
    blank: dict[str, object] = {
        "revision": None,
        "speaker": "",
        "speaker_id": "",
        "player": "",
        "scope": "",
        "at": "",
        "extras": {},
        "given": None,
    }
    unguessable = sa.literal(secrets.token_hex(4)) + sa.cast(messages.c.key, sa.String)
    return transaction.execute(messages.update().where(theirs).values(**blank, character=None, id=unguessable)).rowcount
