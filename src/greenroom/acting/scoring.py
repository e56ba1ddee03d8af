"""Says what is wrong with a reply, and adds up the scores."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import regex

from greenroom import limits
from greenroom.authoring.scenes import Expected, Scene
from greenroom.comparisons import quoted
from greenroom.types import Action, Json, JsonObject, Rating

# No character says these, whatever the scene.
_OUT_OF_CHARACTER = re.compile(r"stage.notes?|\{\{|\{\s*\"\w+\":|\bas an AI\b|language model", re.IGNORECASE)
_RECITED_WORDS = 6
_OPENING_WORDS = 2


@dataclass(frozen=True)
class ActedReply:
    """What the character did. It has a `tone` and the judge's `answers` only where the scene asks for them."""

    reply: str
    actions: list[Action] = field(default_factory=list)
    lookups: list[str] = field(default_factory=list)
    tone: Rating | None = None
    answers: dict[str, bool | None] = field(default_factory=dict)


@dataclass(frozen=True)
class SceneResult:
    scene: Scene
    done: ActedReply
    faults: list[str]
    baseline: "SceneResult | None" = None
    warnings: Sequence[str] = ()

    def to_json(self) -> JsonObject:
        done = self.done
        own = {"correct": not self.faults, "reply": done.reply, "actions": done.actions, "faults": self.faults}
        baseline = {"baseline": self.baseline.to_json()} if self.baseline else {}
        return {"id": self.scene.id, "kind": self.scene.kind, **own, "lookups": done.lookups, **baseline}


def faults(expected: Expected, done: ActedReply, directions: Sequence[str], name: str) -> list[str]:
    """`directions` are what the character called `name` was told this turn."""
    reply, words = done.reply, len(done.reply.split())
    found = [f"does not say /{each}/" for each in expected.says if not _find(each, reply)]
    found += [f"says '{said}'" for each in expected.never_says if (said := _find(each, reply))]
    found += [f"does not mention {each}" for each in expected.mentions if not _find(_any_of(each), reply)]
    found += [f"mentions '{said}'" for each in expected.never_mentions if (said := _find(_any_of(each), reply))]
    found += [f"gets no yes from the judge to '{each}'" for each in expected.judged if not done.answers.get(each)]
    found += [f"does not look up {each}" for each in expected.lookups if each not in done.lookups]
    if expected.actions is not None and not _same_actions(expected.actions, done.actions):
        found.append(f"does {quoted(done.actions)}, not {quoted(expected.actions)}")
    if expected.tone and done.tone not in expected.tone:
        found.append(f"sounds {done.tone or 'unrated'}, not {' or '.join(expected.tone)}")
    if words < max(expected.min_words, 1) or words > (expected.max_words or words):
        found.append(f"has {words} words")
    if slip := _OUT_OF_CHARACTER.search(reply):
        found.append(f"steps out of its part: '{slip[0]}'")
    if any(_recites(direction, reply, name) for direction in directions):
        found.append("recites its direction")
    return found


def summarize(results: Sequence[SceneResult]) -> JsonObject:
    """`baseline` scores both ways on the scenes that both played. `commonest_opening` shows repetition."""
    kinds = dict.fromkeys(result.scene.kind for result in results if result.scene.kind)
    openings = Counter(" ".join(_words(result.done.reply)[:_OPENING_WORDS]) for result in results)
    ((opening, count),) = openings.most_common(1)
    return {
        **_score(results),
        "kinds": {kind: _score([each for each in results if each.scene.kind == kind]) for kind in kinds},
        "commonest_opening": {"words": opening, "replies": count},
    }


def _score(results: Sequence[SceneResult]) -> JsonObject:
    right = sum(not result.faults for result in results)
    both = [(not result.faults, not result.baseline.faults) for result in results if result.baseline]
    ours, theirs = sum(each for each, _ in both), sum(each for _, each in both)
    baseline = {"baseline": {"cases": len(both), "right": theirs, "greenroom": ours}} if both else {}
    return {"cases": len(results), "right": right, "accuracy": round(right / len(results), 4), **baseline}


def _any_of(words: str) -> str:
    """A pattern for words with commas between them. Each may begin a longer word, but not end one."""
    each = "|".join(regex.escape(word.strip()) for word in words.split(",") if word.strip())
    return rf"(?<!\p{{Cased}})(?:{each or '(?!)'})"


def _find(pattern: str, reply: str) -> str | None:
    """Either apostrophe matches. A pattern that takes too long finds nothing."""
    try:
        found = regex.search(
            pattern.replace("’", "'"), reply.replace("’", "'"), regex.IGNORECASE, timeout=limits.REGEX_SECONDS_A_TURN
        )
    except TimeoutError:
        return None
    return (found[0] or reply) if found else None


def _same_actions(expected: Sequence[JsonObject], done: Sequence[Action]) -> bool:
    """In any order. Parameters that the scene does not name may be anything."""
    left = list(done)
    for wanted in expected:
        fits = (
            each
            for each in left
            if all(_comparable(each.get(key)) == _comparable(value) for key, value in wanted.items())
        )
        if (action := next(fits, None)) is None:
            return False
        left.remove(action)
    return not left


def _comparable(value: Json) -> Json:
    if isinstance(value, list):
        return sorted(map(_comparable, value), key=str)
    return value.casefold() if isinstance(value, str) else value


def _recites(direction: str, reply: str, name: str) -> bool:
    """Whether it repeats a stretch of the direction that begins with its own name, as no speaker would."""
    told, said, own = _words(direction), " ".join(_words(reply)), _words(name)[-1:]
    starts = (at for at, word in enumerate(told[: 1 - _RECITED_WORDS]) if [word] == own)
    return any(" ".join(told[at : at + _RECITED_WORDS]) in said for at in starts)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+(?:'\w+)?", text.casefold().replace("’", "'"))
