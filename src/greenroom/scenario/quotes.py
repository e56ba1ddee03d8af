"""Takes retracted words out of the variables that a macro such as `{{lastUserMessage}}` copied them to.

A reply's quotations are found by their words. A macro's are known exactly, so a card's own words are spared.
"""

import json
from collections.abc import Sequence
from typing import Any

import regex
import sqlalchemy as sa

from greenroom.quoting import inline
from greenroom.scenario.state import Change
from greenroom.scenario.tables import scenario_steps as table
from greenroom.storage.database import Transaction
from greenroom.storage.schema import BEYOND_ANY_KEY
from greenroom.timeline.messages import StoredMessage
from greenroom.timeline.redaction import GAP, says_something
from greenroom.timeline.tables import records, turns
from greenroom.types import Json, JsonObject

_QUOTED = table.c.snapshot[("outcome", "quoted")]
_STEPS = sa.select(*table.c["key", "message", "changes", "snapshot"], *records.c["subject", "position", "anchor"])
# A shorter text may well be part of another word. A longer one may have been appended to one.
_TELLING_CHARACTERS = 7


class _Eraser:
    """Replaces a text, and whatever macros have made of it. The state `before` it was copied is spared."""

    def __init__(self, text: str, instead: str, before: JsonObject) -> None:
        self._forms = {_pattern(text): instead}
        self._before = before

    def follow(self, rewritten: Sequence[Sequence[str]]) -> None:
        for source, result in rewritten:
            if self._count(source) > self._count(result) and result.strip():
                self._forms[_pattern(result)] = GAP

    def _count(self, text: str) -> int:
        return sum(len(form.findall(text)) for form in self._forms)

    def value(self, value: Json) -> Json:
        if isinstance(value, dict):
            return {name: self.value(each) for name, each in value.items()}
        if isinstance(value, list):
            return [*map(self.value, value)]
        # The latest first, since it may hold an earlier one.
        for form, instead in reversed(self._forms.items()):
            # A PIN or a phone number is stored as a number. A short one is as likely to be the card's own count.
            if isinstance(value, str) or (isinstance(value, int) and value > 999 and form.fullmatch(str(value))):
                value = form.sub(instead.replace("\\", "\\\\"), str(value))
        return value

    def variable(self, name: str, value: Json) -> tuple[str, Json]:
        if name not in self._before:
            return str(self.value(name)), self.value(value)
        return name, value if value == self._before[name] else self.value(value)

    def state(self, state: JsonObject) -> JsonObject:
        return dict(self.variable(*each) for each in state.items())

    def changes(self, changes: Json) -> Json:
        return changes and [
            [each[0], *self.variable(*each[1:])] if Change(*each).is_of_state else each for each in changes
        ]


def _pattern(text: str) -> regex.Pattern[str]:
    """In any letter case and with any spacing, and as a JSON list holds it."""
    spellings = {text, json.dumps(text, ensure_ascii=False)[1:-1]}
    words = "|".join(r"\s+".join(map(regex.escape, each.split())) for each in spellings)
    if len(text.strip()) < _TELLING_CHARACTERS:
        words = rf"(?<![\p{{Cased}}\d])(?:{words})(?![\p{{Cased}}\d])"
    return regex.compile(words, regex.V1 | regex.IGNORECASE)


def take_out(transaction: Transaction, world: int, lost: Sequence[StoredMessage], instead: str = GAP) -> None:
    """From the step that copied them on, live or not: a card may have copied that variable again."""
    steps = _STEPS.join_from(records, table).where(records.c.world == world)
    later = table.c.message >= min((each.key for each in lost), default=BEYOND_ANY_KEY)
    quoting = sa.select(table.c.key, _QUOTED).where(table.c.world == world, later)
    quoting = quoting.where(_QUOTED.as_string().not_in(["[]", "null"])).order_by(table.c.key)
    for key, quoted in transaction.execute(quoting).all():
        for text in {inline(each.text) for each in lost if each.key in quoted and says_something(each.text)}:
            step = transaction.execute(steps.where(table.c.key == key)).one()
            eraser = _Eraser(text, inline(instead), step.snapshot["outcome"]["start"]["state"])
            if _rewrite(transaction, world, step, eraser):
                since = steps.where(records.c.subject == step.subject, records.c.position >= step.position)
                for each in transaction.execute(since.order_by(*records.c["position", "key"])).all():
                    _rewrite(transaction, world, each, eraser)


def _rewrite(transaction: Transaction, world: int, step: sa.Row[*tuple[Any, ...]], eraser: _Eraser) -> bool:
    """Whether the step had put the words in a variable."""
    run = step.snapshot["outcome"] or {}
    eraser.follow(run.get("rewritten", ()))
    for story_state in filter(None, (step.snapshot["standing"], run.get("start"))):
        story_state["state"] = eraser.state(story_state["state"])
    parts = run.keys() & {"scenarios", "block", "actions", "account", "rewritten"}
    run |= {part: eraser.value(run[part]) for part in parts}
    changes = eraser.changes(step.changes)
    own = table.update().where(table.c.world == world, table.c.key == step.key)
    transaction.execute(own.values(changes=changes, snapshot=step.snapshot))
    # A turn keeps the result that it gave.
    its = turns.c.world == world, turns.c.message.in_([step.message, step.anchor])
    for turn, outcome in transaction.execute(sa.select(turns.c.key, turns.c.outcome).where(*its)).all():
        if result := outcome.get("scenario"):
            outcome["scenario"] = eraser.value(result) | {"state": eraser.state(result["state"])}
        outcome["warnings"] = eraser.value(outcome["warnings"])
        transaction.execute(turns.update().where(*its, turns.c.key == turn).values(outcome=outcome))
    return bool(changes != step.changes)
