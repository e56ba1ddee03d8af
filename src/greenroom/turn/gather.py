"""Gathers what goes into the prompt: the chat, the scenario's direction, memories, knowledge and lore."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from functools import partial
from typing import TypeAlias, TypeVar

from greenroom.cast.catalog import Roster
from greenroom.errors import GreenroomError, ModelError
from greenroom.macros import Macros
from greenroom.memory.knowledge import Excerpt, Knowledge
from greenroom.memory.lore import Activation, LoreScene, activate
from greenroom.memory.recall import Memory, Recall
from greenroom.memory.recall.reading import conditions_from
from greenroom.memory.recall.store import within_budget
from greenroom.models.protocol import MODEST_CAPACITY, Capacity
from greenroom.models.registry import Models
from greenroom.models.tokens import clip
from greenroom.project.folder import Project
from greenroom.relationships.ledger import Ledger
from greenroom.scenario.stories import RunOutcome, Step
from greenroom.scenario.tree import RunInputs
from greenroom.storage.database import Database
from greenroom.telemetry.tracing import Trace
from greenroom.timeline.messages import HistoryCache
from greenroom.timeline.scopes import Circumstances
from greenroom.turn import notes
from greenroom.turn.context import TurnContext, TurnRequest, read_context
from greenroom.turn.deep import DeepMind, Thinking
from greenroom.turn.listener import Listener
from greenroom.turn.prompt import PromptInputs, with_persona
from greenroom.types import Answer, JsonObject, Line, Question

AskAbout: TypeAlias = Callable[[Sequence[Line], Sequence[Question]], Awaitable[Sequence[Answer]]]


T = TypeVar("T")


log = logging.getLogger(__name__)


_CANDIDATES = 20


# Memories may take this share of a prompt at most, and so may knowledge.
_SHARE = 1 / 6


_KNOWLEDGE_TOKENS = 1000
_REASON_TOKENS = 50


@dataclass(frozen=True)
class Retrieved:
    """`pinned` and `reasons` are at hand whatever the message says. `circumstances` decided what may be known."""

    memories: list[Memory] = field(default_factory=list)
    excerpts: list[Excerpt] = field(default_factory=list)
    pinned: list[Memory] = field(default_factory=list)
    reasons: list[Memory] = field(default_factory=list)
    circumstances: Circumstances = field(default_factory=Circumstances)

    @property
    def in_mind(self) -> list[Memory]:
        return [*self.pinned, *self.reasons, *self.memories]

    def to_json(self) -> JsonObject:
        kinds = {"pinned": self.pinned, "reason": self.reasons, "recalled": self.memories}
        memories = [vars(each) | {"tellers": [*each.tellers], "source": name} for name in kinds for each in kinds[name]]
        return {"memories": memories, "knowledge": [*map(asdict, self.excerpts)]}


@dataclass(frozen=True)
class Gatherer:
    project: Project
    database: Database
    roster: Roster
    models: Models
    recall: Recall
    knowledge: Knowledge
    ledger: Ledger
    histories: HistoryCache = field(default_factory=HistoryCache)

    async def read(self, request: TurnRequest, trace: Trace, listener: Listener) -> TurnContext:
        try:
            capacity = await listener.unless_stopped(self.models.capacity("reply", request.caller(trace)))
        except ModelError:
            # The draft will fail too, and the character may have a line for that.
            capacity = MODEST_CAPACITY
        with trace.step("read"):
            context = await self.context(request, capacity, trace)
        company = await self.roster.shown_names(request.conversation.world_name, context.present)
        language = context.inputs.language or await notes.players_language(context.inputs)
        return context.fitted(company=company, language=language)

    async def context(self, request: TurnRequest, capacity: Capacity, trace: Trace) -> TurnContext:
        return await self.database.peek(
            read_context, self.project, self.ledger, self.histories, request, capacity, trace
        )

    async def gather(
        self,
        context: TurnContext,
        deep: DeepMind | None,
        listener: Listener,
        after_recall: Callable[[Retrieved], Awaitable[None]] | None,
    ) -> tuple[Step, Retrieved, Thinking | None]:
        """Runs the scenario beside recall and thought."""

        async def recall() -> tuple[Retrieved, Thinking | None]:
            found = await self._recall_and_think(context, context.plan.start.state, deep, listener)
            if after_recall:
                await after_recall(found[0])
            return found

        step, (retrieved, thinking) = await listener.side_by_side(self._scenario(context, listener), recall())
        if retrieved.circumstances.differ_with(step.story_state.state):
            # The tree has just opened or closed some knowledge.
            retrieved, thinking = await self._recall_and_think(context, step.story_state.state, deep, listener)
        return step, retrieved, thinking

    async def _scenario(self, context: TurnContext, listener: Listener) -> Step:
        step = await run_scenario(context, partial(self.models.ask, caller=context.caller), self.lookahead(context))
        if step.outcome:
            listener.show("scenario", context.trace.details["scenario"])
        return step

    def lookahead(self, context: TurnContext) -> int:
        return self.models.lookahead(context.caller) if context.request.actor.tree else 1

    async def _recall_and_think(
        self, context: TurnContext, state: JsonObject, deep: DeepMind | None, listener: Listener
    ) -> tuple[Retrieved, Thinking | None]:
        retrieved, thinking = await self.retrieve(context, state), None
        if deep:
            thinking = await deep.think(with_notes(context, state, None, retrieved)[0])
            retrieved = await self.retrieve(context, state, thinking)
        listener.show("recall", retrieved.to_json())
        return retrieved, thinking

    async def retrieve(self, context: TurnContext, state: JsonObject, thinking: Thinking | None = None) -> Retrieved:
        """The deep mind's thought gives categories to look under, and its theory tells what the player wants."""
        request, trace = context.request, context.trace
        categories, wish = (thinking.categories, thinking.theory.get("what", "")) if thinking else ((), "")
        # A cue with no words of its own brings to mind whom the character is with.
        query = request.message.text or (request.player.name if request.message.kind == "cue" else "")
        at_hand, tokens = await self.at_hand(context, state), min(_share(context), _KNOWLEDGE_TOKENS)
        passages = self.knowledge.search(
            request.actor.id, [*filter(None, (query, wish))], tokens, at_hand.circumstances
        )
        with trace.step("recall"):
            memories, excerpts = await asyncio.gather(
                _or_nothing("Recall", _memories(self.recall, context, query, categories, at_hand), trace),
                _or_nothing("Knowledge", passages, trace),
            )
        for warning in self.knowledge.warnings:
            trace.warn(warning)
        return replace(at_hand, memories=await self._with_tellers_names(context, memories), excerpts=excerpts)

    async def at_hand(self, context: TurnContext, state: JsonObject) -> Retrieved:
        """What is in mind with no search, less what the history shows already."""
        circumstances, shown = context.circumstances(state), {each.key for each in context.inputs.in_sight}
        pinned = _pinned(context, circumstances, shown)
        shown |= {each.key for each in pinned}
        reasons = (
            replace(each, text=clip(each.text, _REASON_TOKENS)) for each in context.reasons if each.key not in shown
        )
        return Retrieved(
            pinned=await self._with_tellers_names(context, pinned),
            reasons=await self._with_tellers_names(context, within_budget(reasons, _share(context))),
            circumstances=circumstances,
        )

    async def _with_tellers_names(self, context: TurnContext, memories: list[Memory]) -> list[Memory]:
        async def named(rumour: Memory) -> Memory:
            names = await self.roster.shown_names(context.request.conversation.world_name, [rumour.speaker])
            return replace(rumour, speaker=names[0]) if names else rumour

        return [await named(each) if each.tellers else each for each in memories]


async def run_scenario(context: TurnContext, ask: AskAbout, lookahead: int) -> Step:
    request, trace = context.request, context.trace
    trace.details["scenario"] = None
    plan, unset = context.plan, context.first_values()
    if request.actor.tree is None:
        return Step(plan.start.changed(unset), changes=unset)
    window = context.heard[-request.actor.settings.query_length :]
    transcript = [message.line(request.player.id) for message in window]
    now = datetime.fromisoformat(request.message.at).timestamp()
    inputs = RunInputs(context.macros({}), context.sentiment, request.facts, now, context.standings)
    with trace.step("scenario"):
        step = await context.director.run(plan, unset, inputs, window, partial(ask, transcript), lookahead)
    if outcome := step.outcome:
        shown = {"reused": bool(plan.reused), "block": outcome.block, "vars": outcome.vars}
        trace.details["scenario"] = shown | outcome.account
        for warning in outcome.warnings:
            trace.warn(warning)
    return step


def with_notes(
    context: TurnContext,
    state: JsonObject,
    outcome: RunOutcome | None,
    retrieved: Retrieved,
    thinking: Thinking | None = None,
) -> tuple[PromptInputs, Activation]:
    """The prompt's inputs with all that was gathered, and the lore that is on."""
    request = context.request
    inputs = with_persona(replace(context.inputs, macros=context.macros(state, outcome.vars if outcome else None)))
    lore = _lore(context, inputs.macros) if request.actor.books else Activation([], {}, [], [], inputs.macros.state)
    inputs = notes.with_card_notes(inputs, lore.state)
    if outcome:
        inputs = replace(inputs, block=outcome.block, scenarios=outcome.scenarios)
    to_the_player = context.feels and request.message.kind != "character"
    feeling = notes.sentiment_note(inputs.prompts, request.player.name, context.sentiment) if to_the_player else ""
    inputs = inputs.noting(
        facts=notes.facts_note(inputs, request.facts),
        situation=notes.situation_note(inputs, context.last_met),
        direction=notes.direction_note(inputs),
        **notes.occasion_notes(inputs, feeling, context.sentiment),
    )
    inputs = notes.with_lore(inputs, lore.entries).noting(**memory_notes(context, retrieved))
    return inputs.noting(**thinking.notes(inputs)) if thinking else inputs, lore


def memory_notes(context: TurnContext, retrieved: Retrieved) -> dict[str, str]:
    inputs = context.inputs
    return {
        "knowledge": notes.knowledge_note(inputs, retrieved.excerpts),
        **notes.recalled_notes(inputs, retrieved.memories),
        "pinned": notes.memories_note(inputs, retrieved.pinned, "pinned"),
        "reasons": notes.memories_note(inputs, retrieved.reasons, "reasons"),
        "notepad": notes.notepad_note(inputs, [*context.notepads.values()]),
        "silence": context.silence,
    }


def explain(context: TurnContext, retrieved: Retrieved, lore: Activation) -> None:
    trace = context.trace
    for warning in lore.warnings:
        trace.warn(warning)
    trace.details |= {"character": context.request.actor.id, "sentiment": context.sentiment, **retrieved.to_json()}
    trace.details |= {"notepads": [*context.notepads.values()], "lore": lore.account}


def _lore(context: TurnContext, macros: Macros) -> Activation:
    request = context.request
    scene = LoreScene(
        [message.line(request.player.id) for message in context.heard],
        context.message_count,
        macros.state,
        macros,
        f"{request.conversation.seed} {context.message_count}",
        context.carried.lore_timers,
        context.capacity.context,
        request.actor.id,
    )
    return activate(request.actor.books, scene, context.project.settings.lore)


async def _memories(
    recall: Recall, context: TurnContext, query: str, categories: Sequence[str], at_hand: Retrieved
) -> list[Memory]:
    settings, request = context.project.settings.recall, context.request
    if not settings.enabled:
        return []
    found = await recall.search(
        request.viewpoint,
        query,
        k=_CANDIDATES,
        conversation=request.conversation.key,
        asker=request.player if request.player.id else None,
        exclude=[each.key for each in context.inputs.in_sight],
        before=request.before,
        categories=categories,
        now=request.message.at,
        rules=context.rules,
        circumstances=at_hand.circumstances,
        updates=True,
    )
    if recall.problem:
        context.trace.warn(recall.problem)
    found = [memory for memory in found if memory.text not in context.silence or memory.kind != "silence"]
    known = {memory.id for memory in at_hand.in_mind}
    return within_budget([each for each in found if each.id not in known], min(settings.tokens, _share(context)))


def _pinned(context: TurnContext, circumstances: Circumstances, shown: Collection[int]) -> list[Memory]:
    allowed = (each for each in context.pinned if circumstances.allow(conditions_from(each.conditions)))
    pins, share = [each.as_memory() for each in allowed if each.position not in shown], _share(context)
    fitting = within_budget([replace(each, text=clip(each.text, share // 2)) for each in pins], share)
    if len(fitting) < len({each.text for each in pins}):
        context.trace.warn(f"Only {len(fitting)} of {len(pins)} pinned memories fit this model's context.")
    return fitting


def _share(context: TurnContext) -> int:
    return int((context.capacity.context - context.capacity.output) * _SHARE)


async def _or_nothing(what: str, search: Awaitable[list[T]], trace: Trace) -> list[T]:
    """Whatever goes wrong here, the reply still comes."""
    try:
        return await search
    except Exception as error:
        log.warning("%s failed", what, exc_info=not isinstance(error, GreenroomError))
        trace.warn(f"{what} failed, so the reply was written without it: {error}")
        return []
