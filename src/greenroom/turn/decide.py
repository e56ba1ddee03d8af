"""Decides what a character does, in a short call before it speaks, and settles the turn's actions."""

import asyncio
import inspect
import logging
import re
import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

from pydantic_core import to_json

from greenroom import limits
from greenroom.errors import ModelError
from greenroom.models.protocol import Caller, Capacity, Request
from greenroom.models.registry import Models
from greenroom.project.files import storable
from greenroom.project.settings.replies import ReplySettings
from greenroom.replies.actions import (
    EMOTE,
    JUST_TALK,
    NO_DEED,
    REPEAT,
    ActionContext,
    ActionSpec,
    decision_schema,
    fold,
    in_words,
    perform,
    validate,
)
from greenroom.replies.reader import ReplyContext, ReplyReader
from greenroom.scenario.stories import Step
from greenroom.telemetry.tracing import Trace
from greenroom.turn import notes
from greenroom.turn.context import TurnContext
from greenroom.turn.decide_prompt import decide_prompt
from greenroom.turn.listener import Listener
from greenroom.turn.prompt import Prompt, PromptInputs, ask
from greenroom.types import Action, JsonObject, Line, Lookup, Question

log = logging.getLogger(__name__)

# A limit that suits a speech bubble must not cut a decision short.
_LEAST_TOKENS = 200
# Shown more of the chat, a small model does again what was asked for earlier.
_MESSAGES_LOCALLY, _MESSAGES_OTHERWISE = 2, 20
_NO_DEED_DUE = re.compile(rf'"kind"\s*:\s*"(?:{"|".join(NO_DEED)})"\s*,\s*"actions"')
_MAY_REFUSE = re.compile(
    r"\b(?:can['’]?t|cannot|won['’]t|will not|not going to|refuse|no way)\b|^\W*no\b", re.IGNORECASE
)


@dataclass
class Decision:
    """`lookups` hold a `query` with its `answer` or `error`. `dropped` hold a `command` with the `reason`."""

    deeds: list[Action] = field(default_factory=list)
    lookups: list[JsonObject] = field(default_factory=list)
    dropped: list[JsonObject] = field(default_factory=list)


@dataclass(frozen=True)
class Decider:
    models: Models
    caller: Caller
    settings: ReplySettings
    listener: Listener
    context: ActionContext

    async def decide(self, inputs: PromptInputs, allowed: Sequence[ActionSpec], withheld: dict[str, str]) -> Decision:
        """Makes no call unless a deed or a look-up is on offer. A deed that comes with a look-up is chosen again."""
        decision = Decision()
        offered = [spec for spec in allowed if not spec.emotes and (not spec.lookup or self._can_be_answered(spec))]
        deeds, lookups = [spec for spec in offered if not spec.lookup], {s.name: s for s in offered if s.lookup}
        chosen = await self._choose(inputs, offered, withheld, decision)
        if queries := [each for each in chosen if each["type"] in lookups][: limits.LOOKUPS_A_TURN]:
            decision.lookups = await self._look_up(queries, lookups)
            informed = inputs.noting(lookups=notes.lookups_note(inputs, decision.lookups))
            also_acts = any(each["type"] not in lookups for each in chosen)
            chosen = await self._choose(informed, deeds, withheld, decision) if also_acts else []
        decision.deeds = chosen[: limits.DEEDS_A_TURN]
        return decision

    async def without_refused(
        self, decision: Decision, inputs: PromptInputs, speech: str, known: Sequence[ActionSpec]
    ) -> None:
        """Takes back each deed that the speech went on to refuse. The judge is asked only if it sounds like that."""
        if not (decision.deeds and _MAY_REFUSE.search(speech)):
            return
        name, specs = inputs.macros.char, {spec.name: spec for spec in known}
        chat = [inputs.message.line(inputs.message.player), Line(name, speech)]
        deeds = (in_words({}, specs[deed["type"]]) for deed in decision.deeds)
        questions = [Question(inputs.render("refused", deed=deed[:1].lower() + deed[1:])) for deed in deeds]
        try:
            answers = await self.models.ask(chat, questions, self.caller)
        except ModelError as error:
            self.caller.trace.warn(f"The reply could not be checked against its actions. {error}")
            return
        refused = [deed for deed, answer in zip(decision.deeds, answers, strict=True) if answer.value]
        decision.deeds = [deed for deed in decision.deeds if deed not in refused]
        decision.dropped += [{"command": deed, "reason": f"'{deed['type']}' was refused in words"} for deed in refused]

    def prompt(self, offered: Sequence[ActionSpec]) -> Callable[[PromptInputs, Capacity], Prompt]:
        usual = _MESSAGES_LOCALLY if self.models.is_local("decide", self.caller) else _MESSAGES_OTHERWISE
        return partial(decide_prompt, offered, self.settings.decide_messages or usual)

    def _can_be_answered(self, spec: ActionSpec) -> bool:
        if not (spec.handler or self.listener.on_lookup):
            self.caller.trace.warn(
                f"The look-up '{spec.name}' was not offered, since nobody is there to answer it. "
                "Use the WebSocket, stream the request, or pass on_lookup."
            )
        return bool(spec.handler or self.listener.on_lookup)

    async def _choose(
        self, inputs: PromptInputs, offered: Sequence[ActionSpec], withheld: dict[str, str], decision: Decision
    ) -> list[Action]:
        if not offered:
            return []
        with self.caller.trace.step("decide"):
            # An answer that ran out of tokens may have been all reasoning, for which the model now has room.
            commands = await self._commands(inputs, offered)
            commands = await self._commands(inputs, offered) if commands is None else commands
        talk = {fold(JUST_TALK.name)} - {fold(spec.name) for spec in offered}
        proposed = [each for each in commands or () if fold(str(each["type"])) not in talk and each["type"] != EMOTE]
        chosen, dropped = validate(proposed, offered, withheld)
        decision.dropped += dropped
        self.listener.show("decide", {"actions": chosen})
        return chosen

    async def _commands(self, inputs: PromptInputs, offered: Sequence[ActionSpec]) -> list[JsonObject] | None:
        capacity = await self.models.capacity("decide", self.caller)
        capacity = replace(capacity, output=max(capacity.output, min(_LEAST_TOKENS, capacity.context // 3)))
        request = Request("decide", (), schema=decision_schema(offered), max_tokens=capacity.output, temperature=0)
        _, completion = await ask(
            inputs, capacity, request, partial(self.models.complete, caller=self.caller), self.prompt(offered)
        )
        if completion.finish == "length":
            return None
        reader = ReplyReader(self.settings, ReplyContext(action_types=[spec.name for spec in (JUST_TALK, *offered)]))
        reader.feed(completion.text)
        commands, lookups = reader.finish().commands, {fold(spec.name) for spec in offered if spec.lookup}
        # A small model that has rightly called the line a mere wish often goes on to name a deed all the same.
        if _NO_DEED_DUE.search(completion.text):
            return [each for each in commands if fold(str(each["type"])) in lookups]
        return commands

    async def _look_up(self, queries: Sequence[Action], specs: dict[str, ActionSpec]) -> list[JsonObject]:
        trace, seconds = self.caller.trace, self.settings.lookup_seconds
        with trace.step("lookup"):
            asking = (look_up(specs[each["type"]], each, self.context, self.listener, seconds) for each in queries)
            results = await asyncio.gather(*asking)
        for failed in (result for result in results if "error" in result):
            trace.warn(f"The look-up {failed['query']['type']} {failed['error']}. The reply was written without it.")
        trace.details["lookups"] = results
        return results


async def look_up(
    spec: ActionSpec, query: Action, context: ActionContext, listener: Listener, seconds: float
) -> JsonObject:
    """The `query` with its `answer` as text, or with an `error`. Whatever the game does, the reply still comes."""
    try:
        async with asyncio.timeout(seconds):
            if spec.handler or not listener.on_lookup:
                answer = await perform(spec, query, context)
            else:
                answer = listener.on_lookup(Lookup(secrets.token_hex(8), context.character, query))
                answer = await answer if inspect.isawaitable(answer) else answer
        text = storable(answer if isinstance(answer, str) else to_json(answer, fallback=str).decode())
    except TimeoutError:
        return {"query": query, "error": f"got no answer within {seconds:g} s"}
    except Exception as error:
        log.exception("The look-up %s failed", spec.name)
        return {"query": query, "error": f"failed with {error!r}"}
    longest = limits.LOOKUP_ANSWER_CHARACTERS
    return {"query": query, "answer": text if len(text) <= longest else text[: longest - 1] + "…"}


@dataclass(frozen=True)
class ActionOffer:
    """`staged` are the tree's actions. The model may choose among `allowed`, and `withheld` says why not the rest."""

    known: Sequence[ActionSpec]
    staged: list[Action]
    unknown: list[JsonObject]
    allowed: list[ActionSpec]
    withheld: dict[str, str]

    @classmethod
    def of(cls, actions: Mapping[str, ActionSpec], context: TurnContext, step: Step) -> Self:
        """The author's tree may perform any declared action, and the model has no say in one that it does."""
        declared, own = actions.values(), context.request.actions
        performed = step.outcome.actions if step.outcome else []
        known = [*own, *(spec for spec in declared if spec.name not in {each.name for each in own})]
        # A game's own faces are the author's to use, even where the model is offered only plain feelings.
        stageable = [*known, *(spec for spec in declared if spec.emotes)]
        staged, unknown = validate(performed, [spec for spec in stageable if not spec.lookup])
        free = [spec for spec in own if spec.name not in {action["type"] for action in staged}]
        return cls(known, staged, unknown, *context.permitted(free, step.story_state.state))

    @property
    def needs_deciding(self) -> bool:
        return any(not spec.emotes for spec in self.allowed)

    def before_deciding(self, inputs: PromptInputs) -> PromptInputs:
        refused = [spec for spec in self.known if spec.name in self.withheld]
        return inputs.noting(withheld=notes.withheld_note(inputs, refused))

    def after_deciding(self, inputs: PromptInputs, decision: Decision) -> PromptInputs:
        had_choice = any(not spec.lookup and not spec.emotes for spec in self.allowed)
        inputs = inputs.noting(
            lookups=notes.lookups_note(inputs, decision.lookups),
            decision=notes.decision_note(inputs, [*self.staged, *decision.deeds], self.known, had_choice),
        )
        return inputs.noting(closing=notes.closing_note(inputs))

    def undone(self, decision: Decision) -> list[ActionSpec]:
        """On a turn with no deed, those that the speech might claim."""
        done = {action["type"] for action in (*self.staged, *decision.deeds)}
        deeds = [spec for spec in self.known if not spec.lookup and not spec.emotes]
        if any(spec.name in done for spec in deeds):
            return []
        return [spec for spec in deeds if spec in self.allowed or spec.name in self.withheld]

    def settle(self, decision: Decision, commands: Sequence[JsonObject], trace: Trace) -> list[Action]:
        """`commands` came with the speech. One of a kind that was settled before it would do the deed twice."""
        actions = [*self.staged, *decision.deeds]
        settled = {fold(action["type"]) for action in actions}
        again = [{"command": each, "reason": REPEAT} for each in commands if fold(str(each["type"])) in settled]
        new = [each for each in commands if fold(str(each["type"])) not in settled]
        proposed, invalid = validate(new, [spec for spec in self.allowed if not spec.lookup], self.withheld)
        for drop in self.unknown:
            trace.warn(f"The scenario's action was dropped: {drop['reason']}")
        for drop in (*decision.dropped, *invalid):
            if drop["reason"] != REPEAT and fold(str(drop["command"]["type"])) not in settled:
                trace.warn(f"The model's action was dropped: {drop['reason']}.")
        trace.details["actions"] = {
            "offered": [spec.name for spec in self.allowed],
            "withheld": self.withheld,
            "performed": [*actions, *proposed],
            "dropped": [*self.unknown, *decision.dropped, *invalid, *again],
        }
        return [*actions, *proposed]
