"""Takes retracted words out of the variables that a macro such as `{{lastUserMessage}}` copied them to."""

from collections.abc import Callable, Sequence
from functools import partial

import regex
import sqlalchemy as sa

from greenroom.quoting import inline
from greenroom.scenario.tables import scenario_steps as table
from greenroom.storage.database import Transaction
from greenroom.storage.schema import BEYOND_ANY_KEY
from greenroom.timeline.messages import StoredMessage
from greenroom.timeline.redaction import GAP, says_something
from greenroom.timeline.tables import records, turns
from greenroom.types import Json

_QUOTED = table.c.snapshot[("outcome", "quoted")]


def take_out(transaction: Transaction, world: int, lost: Sequence[StoredMessage], instead: str = GAP) -> None:
    """From the step that copied them on, live or not: a card may have copied that variable again."""
    steps = sa.select(*records.c["subject", "position"], table.c.changes, _QUOTED).join_from(records, table)
    later = table.c.world == world, table.c.message >= min((each.key for each in lost), default=BEYOND_ANY_KEY)
    for subject, position, changes, quoted in transaction.execute(
        steps.where(*later, _QUOTED.as_string().not_in(["[]", "null"]))
    ).all():
        for text in {inline(each.text) for each in lost if each.key in quoted and says_something(each.text)}:
            words = regex.compile(rf"(?fi)(?<![\w&&\p{{Cased}}]){regex.escape(text)}(?![\w&&\p{{Cased}}])", regex.V1)
            without = partial(_without, words, inline(instead))
            if _changes_without(changes, without) != changes:
                _rewrite(transaction, world, subject, position, without)


def _rewrite(
    transaction: Transaction, world: int, subject: str, position: int, without: Callable[[Json], Json]
) -> None:
    steps = sa.select(*table.c["key", "message", "changes", "snapshot"], records.c.anchor).join_from(records, table)
    since = steps.where(records.c.world == world, records.c.subject == subject, records.c.position >= position)
    for key, message, changes, snapshot, anchor in transaction.execute(since).all():
        run = snapshot["outcome"] or {}
        for story_state in filter(None, (snapshot["standing"], run.get("start"))):
            story_state["state"] = without(story_state["state"])
        run |= {part: without(run[part]) for part in ("scenarios", "block", "actions", "account") if run}
        values = {"changes": _changes_without(changes, without), "snapshot": snapshot}
        transaction.execute(table.update().where(table.c.world == world, table.c.key == key).values(values))
        # A turn keeps the result that it gave.
        its = turns.c.world == world, turns.c.message.in_([message, anchor])
        for turn, outcome in transaction.execute(sa.select(turns.c.key, turns.c.outcome).where(*its)).all():
            outcome = outcome | {"scenario": without(outcome.get("scenario"))}
            transaction.execute(turns.update().where(*its, turns.c.key == turn).values(outcome=outcome))


def _changes_without(changes: Json, without: Callable[[Json], Json]) -> Json:
    return changes and [[kind, key, without(value) if kind == "set" else value] for kind, key, value in changes]


def _without(words: regex.Pattern[str], instead: str, value: Json) -> Json:
    if isinstance(value, dict):
        return {name: _without(words, instead, each) for name, each in value.items()}
    if isinstance(value, list):
        return [_without(words, instead, each) for each in value]
    # A PIN or a phone number is stored as a number. A short one is as likely to be the card's own count.
    is_text = isinstance(value, str) or (isinstance(value, int) and value > 999 and words.fullmatch(str(value)))
    return words.sub(lambda _: instead, str(value)) if is_text else value
