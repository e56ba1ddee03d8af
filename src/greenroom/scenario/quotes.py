"""Takes retracted words out of the variables that a macro such as `{{lastUserMessage}}` copied them to.

A reply's quotations have to be guessed by their words. A macro's were noted, so a card's own words are spared.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from copy import deepcopy
from typing import Any

import regex
import sqlalchemy as sa

from greenroom.macros import Copy
from greenroom.quoting import inline
from greenroom.scenario.state import Change
from greenroom.scenario.tables import scenario_steps as table
from greenroom.storage.database import Transaction
from greenroom.timeline.messages import StoredMessage
from greenroom.timeline.records import batches
from greenroom.timeline.redaction import GAP, prose, says_something
from greenroom.timeline.tables import records, revisions, turns
from greenroom.types import Json, JsonObject

_QUOTED = table.c.snapshot[("outcome", "quoted")]
_QUOTING = sa.select(*records.c["subject", "position"], _QUOTED).join_from(records, table)
_QUOTING = _QUOTING.where(_QUOTED.as_string().not_in(["[]", "null"]))
_STEPS = sa.select(*table.c["key", "message", "changes", "snapshot"], records.c.anchor).join_from(records, table)


def take_out(transaction: Transaction, world: int, lost: Sequence[StoredMessage], instead: str = GAP) -> None:
    """From the step that copied them on, live or not: a card may have copied that variable again."""
    if not (lost := [each for each in lost if says_something(each.text)]):
        return
    keys, positions = {each.key for each in lost}, defaultdict[str, list[int]](list)
    quoting = _QUOTING.where(records.c.world == world)
    for subject, position, quoted in transaction.execute(quoting.where(table.c.message >= min(keys))):
        if not keys.isdisjoint(quoted):
            positions[subject].append(position)
    for subject, found in positions.items():
        own = records.c.world == world, records.c.subject == subject
        quoted = {key for *_, each in transaction.execute(_QUOTING.where(*own)) for key in each}
        texts = {each.text for each in lost if each.key in quoted}
        eraser = _Eraser(keys, _Words(texts, instead, _texts_of(transaction, world, quoted - keys)))
        since = _STEPS.where(*own, records.c.position >= min(found)).order_by(*records.c["position", "key"])
        for step in transaction.execute(since).all():
            _rewrite(transaction, world, step, eraser)


def _texts_of(transaction: Transaction, world: int, messages: Collection[int]) -> list[str]:
    texts = sa.select(revisions.c.text).where(revisions.c.world == world)
    found = (transaction.execute(texts.where(revisions.c.message.in_(keys))) for keys in batches([*messages]))
    return [text for rows in found for (text,) in rows]


class _Words:
    """Finds texts in any letter case, but not within a longer one of `others`, which may be taken back later."""

    def __init__(self, texts: Collection[str], instead: str, others: Iterable[str] = ()) -> None:
        lost = {item: GAP for text in texts for item in _items(text)}
        # Each with its stand-in spelt alike, so that a JSON list stays one.
        lost.update(pair for text in texts for pair in zip(_spellings(text), _spellings(instead), strict=True))
        finds = _any_of(lost)
        kept = {each for text in others if finds.search(inline(text)) for each in _spellings(text)}
        self._instead = {each.casefold(): stand_in for each, stand_in in lost.items()}
        self._kept = {each.casefold() for each in kept} - self._instead.keys()
        self._pattern = _any_of({*lost, *kept}) if kept else finds

    def count(self, text: str) -> int:
        return sum(each.casefold() not in self._kept for each in self._pattern.findall(text))

    def erase(self, value: Json) -> Json:
        # A PIN or a phone number is stored as a number.
        if isinstance(value, str) or (type(value) in (int, float) and self._pattern.fullmatch(str(value))):
            return self._pattern.sub(self._stand_in, str(value))
        return value

    def _stand_in(self, found: regex.Match[str]) -> str:
        return found[0] if (folded := found[0].casefold()) in self._kept else self._instead.get(folded, GAP)


def _spellings(text: str) -> list[str]:
    """As lists within lists hold it, and as a macro gives it."""
    escaped = json.dumps(inline(text), ensure_ascii=False)[1:-1]
    return [json.dumps(escaped, ensure_ascii=False)[1:-1], escaped, text.strip(), inline(text)]


def _items(text: str) -> list[str]:
    """What `getvarkey` could take from it."""
    with suppress(ValueError, RecursionError):
        return [*filter(says_something, prose(json.loads(text)))]
    return []


def _any_of(texts: Iterable[str]) -> regex.Pattern[str]:
    longest_first = sorted(texts, key=len, reverse=True)
    return regex.compile("|".join(map(regex.escape, longest_first)), regex.V1 | regex.IGNORECASE)


class _Eraser:
    """Follows the words of these messages from step to step, through the variables that they were copied to."""

    def __init__(self, messages: Collection[int], words: _Words) -> None:
        self._messages, self._forms = messages, [words]
        self._values: set[str] = set()
        self._names: set[str] = set()

    def follow(self, run: JsonObject, changes: Sequence[Change]) -> bool:
        """Whether the words also went into what the tree gave."""
        in_the_run = False
        for into, variable, source in (Copy(*each) for each in run.get("copies", ())):
            if not isinstance(source, int | str):
                before, after = (sum(form.count(text) for form in self._forms) for text in source)
                if before > after and source[1].strip():
                    self._forms.insert(0, _Words([source[1]], GAP))
            elif source in self._messages or source in self._values:
                in_the_run |= into == "run"
                if into == "value":
                    self._values.add(variable)
                elif into == "name" and variable not in run["start"]["state"]:
                    self._names.add(variable)
        # A question's answer is kept under its words.
        self._names.update(run["account"].get("asked", ()) if in_the_run else ())
        # A greeting has no run in which to note its copies.
        if self._values and not run and any(each.operation == "track" for each in changes):
            self._values.update(each.key for each in changes if each.is_of_state)
        return in_the_run

    def erase(self, value: Json) -> Json:
        if isinstance(value, dict):
            return {self._name(name): self.erase(each) for name, each in value.items()}
        if isinstance(value, list):
            return [*map(self.erase, value)]
        for form in self._forms:
            value = form.erase(value)
        return value

    def _name(self, name: str) -> str:
        return str(self.erase(name)) if name in self._names else name

    def variable(self, name: str, value: Json) -> tuple[str, Json]:
        return self._name(name), self.erase(value) if name in self._values else value

    def state(self, state: JsonObject) -> JsonObject:
        return dict(self.variable(*each) for each in state.items())

    def copy(self, into: str, variable: str, source: Json) -> list[Json]:
        is_text = isinstance(source, list)
        return [into, self._name(variable), self.erase(source) if is_text else self._name(source)]


def _rewrite(transaction: Transaction, world: int, step: sa.Row[*tuple[Any, ...]], eraser: _Eraser) -> None:
    snapshot, changes = deepcopy(step.snapshot), [Change(*each) for each in step.changes or ()]
    run = snapshot["outcome"] or {}
    in_the_run = eraser.follow(run, changes)

    def erase_in(result: JsonObject) -> None:
        parts = result.keys() & {"scenarios", "block", "actions", "account"} if in_the_run else ()
        result |= {part: eraser.erase(result[part]) for part in parts}

    erase_in(run)
    if run.get("copies"):
        run["copies"] = [eraser.copy(*each) for each in run["copies"]]
    for story_state in filter(None, (snapshot["standing"], run.get("start"))):
        story_state["state"] = eraser.state(story_state["state"])
    erased = [[each.operation, *eraser.variable(*each[1:])] if each.is_of_state else [*each] for each in changes]
    if (snapshot, erased) == (step.snapshot, step.changes or []):
        return
    own = table.update().where(table.c.world == world, table.c.key == step.key)
    transaction.execute(own.values(changes=erased or step.changes, snapshot=snapshot))
    # A turn keeps the result that it gave.
    its = turns.c.world == world, turns.c.message.in_([step.message, step.anchor])
    for turn, outcome in transaction.execute(sa.select(turns.c.key, turns.c.outcome).where(*its)).all():
        if result := outcome.get("scenario"):
            erase_in(result)
            result["state"] = eraser.state(result["state"])
            transaction.execute(turns.update().where(*its, turns.c.key == turn).values(outcome=outcome))
