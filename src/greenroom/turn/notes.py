"""Words this turn's notes: what the model is told beside the player's message."""

import asyncio
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from greenroom.comparisons import show
from greenroom.macros import Expander
from greenroom.memory.knowledge import Excerpt
from greenroom.memory.lore import ActiveEntry
from greenroom.memory.recall import Memory
from greenroom.memory.recall.store import ASKS, CHANGES, traits_of
from greenroom.models.languages import identify, is_english
from greenroom.project.prompts import Prompts
from greenroom.quoting import inline, listed, speaker
from greenroom.replies.actions import ActionSpec, in_words
from greenroom.timeline.words import terms
from greenroom.turn.prompt import PromptInputs
from greenroom.types import Action, Json, JsonObject

_VAR = re.compile(r"^(.+) (\d[\d.]*)%$", re.MULTILINE)
_LEVELS = (
    (90, "extremely high", "extremely"),
    (75, "very high", "very"),
    (60, "high", "quite"),
    (40, "moderate", "somewhat"),
    (11, "low", "only slightly"),
    (0, "almost zero", "not at all"),
)
_HOURS = {"year": 24 * 365, "month": 24 * 30, "week": 24 * 7, "day": 24, "hour": 1}
_INFORMING = ("pinned", "notepad", "reasons", "facts", "lore", "knowledge", "memories", "lookups", "situation")
_ABOUT_BEFORE = re.compile(r"\b(?:before|at first|used? to|previous\w*|originally|former\w*)\b", re.IGNORECASE)
_ABOUT_ONESELF = re.compile(r"\b(?:(?:is|was|are|were|['’]s) my|(?:do|did|have|was|am) I)\b", re.IGNORECASE)
# In recall's scores.
_SHARE_OF_FACT, _CLEAR_MATCH = 0.8, 6
_MOST_NAMED = 8
_RECENT_MESSAGES = 12

# How much of what a player wrote is read to tell its language.
_SAMPLE_MESSAGES = 3
_SAMPLE_CHARACTERS = 600
_LEAST_WORDS = 4


def direction_note(inputs: PromptInputs) -> str:
    """The scenario's block as an order, with its vars in words. One that the author has worded stays as it is."""
    if {"preamble", "vars_heading", "scenarios_heading"} & inputs.settings.model_fields_set:
        return inputs.block
    found = _VAR.findall(inputs.block.removesuffix("".join(f"{line}\n" for line in inputs.scenarios)))
    levels = "\n".join(_var_in_words(label, float(value), inputs.macros.char) for label, value in found)
    return inputs.render("direction", vars=levels, direction="\n".join(inputs.scenarios))


def situation_note(inputs: PromptInputs, last_met: str | None) -> str:
    """`last_met` is when the player last spoke to the character, before this message."""
    recent = inputs.history[-_RECENT_MESSAGES:]
    players = (each for each in recent if each.kind == "player" and each.speaker_id != inputs.message.player)
    here = [*dict.fromkeys([*(each.speaker for each in players if not _since(each.at, inputs)), *inputs.company])]
    names = [*map(speaker, here[:_MOST_NAMED]), *([f"{len(here) - _MOST_NAMED} more"] if here[_MOST_NAMED:] else [])]
    away, today = (
        _since(last_met, inputs) if last_met else "",
        _date(inputs.message.at, inputs),
    )
    return inputs.render("situation", today=today, away=away, company=", ".join(names))


def done_already(inputs: PromptInputs, offered: Sequence[ActionSpec]) -> str:
    """The history shows only words, so the character would not know which deeds it has just done."""
    names = {spec.name for spec in offered}
    own = filter(inputs.is_own, inputs.history[-_RECENT_MESSAGES:])
    return _in_words([action for each in own for action in each.actions if action["type"] in names], offered)


def withheld_note(inputs: PromptInputs, withheld: Sequence[ActionSpec]) -> str:
    refused = _in_words([{"type": spec.name} for spec in withheld if not spec.lookup], withheld)
    return inputs.render("withheld", actions=refused) if refused else ""


def decision_note(inputs: PromptInputs, deeds: Sequence[Action], known: Sequence[ActionSpec], had_choice: bool) -> str:
    if doing := _in_words(deeds, known):
        return inputs.render("decided", actions=doing)
    return inputs.render("no_actions") if had_choice else ""


def lookups_note(inputs: PromptInputs, lookups: Sequence[JsonObject]) -> str:
    lines = [
        inputs.render(
            "lookup_answer" if "answer" in each else "lookup_failed",
            query=inline(" ".join(map(show, each["query"].values()))),
            answer=inline(each.get("answer", "")),
        )
        for each in lookups
    ]
    return inputs.render("lookups", answers="\n".join(lines)) if lines else ""


def closing_note(inputs: PromptInputs) -> str:
    """The last word before the reply. A plain answer is asked for only where nothing else says what to do."""
    informed = any(map(inputs.notes.get, _INFORMING))
    if inputs.block:
        task = inputs.render("act" if inputs.scenarios else "act_vars")
    elif inputs.notes.get("occasion") or inputs.notes.get("changes"):
        task = ""
    elif (last := [inputs.message, *inputs.others_answers][-1]).kind == "character" and last.text:
        # Told to answer the player, a small model says again what the other character has just said.
        task = inputs.render("join_in", speaker=speaker(last.speaker))
    else:
        task = inputs.render("answer_from_notes" if informed else "answer")
        # The answer may be in any other note.
        if not any(inputs.notes.get(name) for name in _INFORMING if name not in ("memories", "situation")):
            task = inputs.notes.get("unknown") or task
    return inputs.render("closing", task=task, language=inputs.language or "")


def with_card_notes(inputs: PromptInputs, state: JsonObject) -> PromptInputs:
    """They are the last texts to be expanded, so they leave the turn's variables in `macros`."""
    card, expander = inputs.character, Expander(inputs.macros.with_tables(state=state))
    noted = inputs.noting(note=expander.expand(card.note), post_history=expander.expand(card.post_history))
    return replace(noted, macros=inputs.macros.with_tables(state=expander.state))


def facts_note(inputs: PromptInputs, facts: Mapping[str, Json]) -> str:
    lines = [inline(f"- {name}: {show(value)}") for name, value in facts.items()]
    return inputs.render("facts", facts="\n".join(lines)) if lines else ""


def memories_note(inputs: PromptInputs, memories: Sequence[Memory], prompt: str = "memories") -> str:
    """Oldest first, so that a later word visibly overrides an earlier one."""
    now = _date(inputs.message.at, inputs) or inputs.message.at[:16].replace("T", " ")
    return inputs.render(prompt, now=now, memories=_memory_lines(inputs, memories)) if memories else ""


def recalled_notes(inputs: PromptInputs, memories: Sequence[Memory]) -> dict[str, str]:
    """For a question, a fact that has changed stands apart and the weaker matches go: a small model would mix them."""
    question = inputs.message.text if traits_of(inputs.message.text) & ASKS else ""
    updated = {memory.updates for memory in memories}
    fact = next((memory for memory in memories if memory.id in updated), None)
    if not (question and fact):
        return {"memories": memories_note(inputs, memories), "unknown": _unknown_note(inputs, question, memories)}
    updates = [memory for memory in memories if memory.updates == fact.id]
    rest = [each for each in memories if each not in (fact, *updates) and each.score >= _SHARE_OF_FACT * fact.score]
    # Without a word of change, the later line may only add to the earlier one.
    is_change = any(traits_of(update.text) & CHANGES for update in updates)
    prompt = "changed_before" if _ABOUT_BEFORE.search(question) else "changed" if is_change else "changed_maybe"
    changes = inputs.render(prompt, old=_memory_lines(inputs, [fact]), new=_memory_lines(inputs, updates))
    return {"memories": memories_note(inputs, rest), "changes": changes}


def _unknown_note(inputs: PromptInputs, question: str, memories: Sequence[Memory]) -> str:
    """Asked about the player's own life with nothing to go on, a small model makes something up."""
    if not _ABOUT_ONESELF.search(question) or any(memory.score >= _CLEAR_MATCH for memory in memories):
        return ""
    said = terms(" ".join([inputs.macros.user, "name", *(each.text for each in inputs.history)]))
    return inputs.render("unknown") if set(terms(question)).isdisjoint(said) else ""


def _memory_lines(inputs: PromptInputs, memories: Sequence[Memory]) -> str:
    return "\n".join(
        inputs.render(
            f"memory_{each.kind}", when=_when(each.at, inputs), speaker=speaker(each.speaker), text=inline(each.text)
        )
        for each in sorted(memories, key=lambda memory: memory.key)
    )


def _when(at: str, inputs: PromptInputs) -> str:
    return _date(at, inputs) or (f"{ago} ago" if (ago := _since(at, inputs)) else "earlier")


def _date(at: str, inputs: PromptInputs) -> str:
    return inputs.calendar.write(datetime.fromisoformat(at)) if inputs.calendar else ""


def notepad_note(inputs: PromptInputs, notepads: Sequence[str]) -> str:
    return inputs.render("notepad_note", notepad=listed("\n".join(notepads))) if any(notepads) else ""


def knowledge_note(inputs: PromptInputs, excerpts: Sequence[Excerpt]) -> str:
    passages = "\n\n".join(f"[{excerpt.source}: {excerpt.title}]\n{excerpt.text}" for excerpt in excerpts)
    return inputs.render("knowledge", passages=passages) if excerpts else ""


def with_lore(inputs: PromptInputs, entries: Sequence[ActiveEntry]) -> PromptInputs:
    """Only what is always on goes beside the persona: the rest would change the start of the prompt."""
    always = [entry for entry in entries if entry.always]
    changing = "\n".join(entry.text for entry in entries if not entry.always)
    return replace(
        inputs,
        lore_before="\n".join(entry.text for entry in always if entry.position == "before_char"),
        lore_after="\n".join(entry.text for entry in always if entry.position != "before_char"),
    ).noting(lore=inputs.render("lore", lore=changing) if changing else "")


def _var_in_words(label: str, value: float, name: str) -> str:
    """ "How afraid Maren is of him:" at 80 is "Maren is very afraid of him." Past 100, a value is a count."""
    if value > 100:
        return f"{label} {show(value)}"
    level, degree = next(words for least, *words in _LEVELS if value >= least)
    if how := re.fullmatch(rf"How (\w+) ({re.escape(name)} (?:is|feels))\b(.*?)\W*", label, re.IGNORECASE):
        return f"{how[2]} {degree} {how[1]}{how[3]}."
    return f"{label} {level}"


def _since(at: str, inputs: PromptInputs) -> str:
    """In the largest unit of which there are two. Under two hours is no absence."""
    hours = (datetime.fromisoformat(inputs.message.at) - datetime.fromisoformat(at)).total_seconds() / 3600
    return next((f"{round(hours / size)} {unit}s" for unit, size in _HOURS.items() if hours >= 2 * size), "")


def _in_words(actions: Sequence[Action], known: Sequence[ActionSpec]) -> str:
    specs = {spec.name: spec for spec in known}
    deeds = (action for action in actions if not specs[action["type"]].emotes)
    return inline("; ".join(in_words(action, specs[action["type"]]) for action in deeds))


def occasion_notes(inputs: PromptInputs, sentiment_info: str, sentiment: float) -> dict[str, str]:
    """`sentiment_info` goes where the template puts it, or else among the other notes."""
    message = inputs.message
    idle = bool(message.extras.get("idle"))
    template = {"event": "event", "cue": "idle" if idle else "speak"}.get(message.kind, "chat")
    text, what = " ".join(message.text.split()), message.extras.get("what", "")
    slots = {
        "chat": {},
        "event": {"actor_name": message.speaker, "event_type": what, "event_detail": text.partition(f"{what}: ")[2]},
        "idle": {"topic": text, "environment_info": text},
        "speak": {"direction": text},
    }[template]
    occasion = inputs.render(
        template,
        bot_name=inputs.macros.char,
        bot_personality=inputs.character.personality,
        player_name=inputs.macros.user,
        sentiment_info=sentiment_info,
        sentiment_value=f"{round(sentiment, 3):g}" if sentiment_info else "",
        **slots,
    )
    apart = not idle and not inputs.prompts.uses(template, "sentiment_info")
    return {"sentiment": sentiment_info if apart else "", "occasion": occasion}


async def players_language(inputs: PromptInputs) -> str:
    """Nothing for English, which needs no note. One line is often too short to tell by, so a few are read."""
    own = (each for each in (*inputs.history, inputs.message) if each.kind == "player")
    lines = [each.text[:_SAMPLE_CHARACTERS] for each in own if each.speaker_id == inputs.message.player][
        -_SAMPLE_MESSAGES:
    ]
    text = " ".join(lines)
    if not lines or is_english(lines[-1]) or (text.isascii() and len(text.split()) < _LEAST_WORDS):
        return ""
    language = await asyncio.to_thread(identify, lines[-1], text)
    if language:
        return "" if language == "English" else language
    return "" if is_english(text) else inputs.render("players_language")


def tone(value: float) -> str:
    if value >= 0.8:
        return "warm"
    if value > 0.6:
        return "friendly"
    if value >= 0.4:
        return "polite"
    return "wary" if value > 0.2 else "cold"


def sentiment_note(prompts: Prompts, player_name: str, value: float) -> str:
    number = f"{round(value, 3):g}"
    slots = {"player_name": inline(player_name), "sentiment_value": number, "sentiment_word": tone(value)}
    return prompts.render("sentiment", **slots, feeling=prompts.render(f"sentiment_{tone(value)}", **slots))
