"""One turn, from the stored message to the sent reply. Every front end's turns come through `TurnRunner.run`.

    read ─┬─ scenario ─────────────────────┬─ decide ─ (look up) ─ speak ─ (reflect) ─ store ─ send
          └─ recall ─ (thought ‖ theory) ──┘

`receive.py` stores the message first. Nothing else is stored until the end, so a turn that fails leaves only that.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

from greenroom.cast.catalog import Roster
from greenroom.errors import ModelError
from greenroom.memory.knowledge import Knowledge
from greenroom.memory.recall import Recall
from greenroom.models.protocol import MODEST_CAPACITY
from greenroom.models.registry import Models
from greenroom.project.folder import Project
from greenroom.scenario.director import OvertakenError
from greenroom.scenario.stories import Step
from greenroom.storage.database import Database
from greenroom.telemetry.monitor import Monitor
from greenroom.telemetry.tracing import Trace
from greenroom.timeline.rewinding import Timeline
from greenroom.turn import client_model, gather, speak
from greenroom.turn.active import ActiveTurns, Lease, TurnHandle
from greenroom.turn.client_model import ClientModel
from greenroom.turn.context import TurnContext, TurnRequest, read_context
from greenroom.turn.decide import ActionOffer
from greenroom.turn.deep import DeepMind, Thinking
from greenroom.turn.gather import Retrieved
from greenroom.turn.listener import Listener
from greenroom.turn.notes import players_language
from greenroom.turn.store import TurnResult, store_turn
from greenroom.types import Answer, Line, MessageRef, Notes, Question, Turn

# Runs under the lease, so that what it reads cannot change. A Turn from it is one that needs no model.
Prepare: TypeAlias = Callable[[], Awaitable[TurnRequest | Turn]]


@dataclass(frozen=True)
class TurnRunner:
    project: Project
    database: Database
    timeline: Timeline
    active: ActiveTurns
    roster: Roster
    models: Models
    recall: Recall
    knowledge: Knowledge
    monitor: Monitor

    async def run(
        self,
        handle: TurnHandle,
        listener: Listener,
        prepare: Prepare,
        *,
        remark_since: float | None = None,
        client: ClientModel | None = None,
    ) -> Turn:
        """A remark is dropped if it takes too long from `remark_since`. A `client` writes the reply itself."""
        stale = None if remark_since is None else self.project.settings.scenes.stale_seconds
        waited = time.monotonic() - (remark_since or 0)
        async with handle.turn(stale, waited), self.active.leases.hold(handle.conversation, handle.message) as lease:
            request = await prepare()
            if client:
                return await self._for_client(client, request, handle, lease, listener)
            if isinstance(request, Turn):
                handle.settle()
                listener.replay(request)
                return request
            speaking_to = listener.muted() if request.is_remark else listener
            speaking_to.begin(request.actor.id)
            try:
                turn = await self._reply(request, handle, lease, speaking_to)
            except OvertakenError:
                if speaking_to.has_spoken:
                    raise
                turn = await self._reply(request, handle, lease, speaking_to)
        if request.is_remark:
            listener.tell(turn)
        # After the lease, so that an action's function may itself call the engine.
        turn = await speak.perform_actions(self.roster.catalog.actions, request, turn)
        listener.end(turn)
        self.read_ahead(request)
        return turn

    def read_ahead(self, request: TurnRequest) -> None:
        """While the player types, the built-in model reads the start of the next prompts."""
        prompts = partial(speak.upcoming_prompts, self.database, self.models, self.project, request)
        self.models.read_ahead(request.caller(Trace()), prompts)

    async def _reply(self, request: TurnRequest, handle: TurnHandle, lease: Lease, listener: Listener) -> Turn:
        place, settings = request.conversation, self.project.settings.replies
        trace = Trace(warnings=list(request.actor.warnings), watcher=self.monitor)
        with trace.turn(place.world_name, place.name, request.actor.id):
            context = await self._read(request, trace, listener)
            thinks = request.actor.settings.mind == "deep"
            deep = DeepMind(self.models, context.caller, settings, listener) if thinks else None
            step, (retrieved, thinking) = await listener.side_by_side(
                self._scenario(context, listener), self._recall_and_think(context, deep, listener)
            )
            state = step.story_state.state
            inputs, lore = gather.with_notes(context, state, step.outcome, retrieved)
            inputs = inputs.noting(**thinking.notes(inputs)) if thinking else inputs
            offer = ActionOffer.of(self.roster.catalog.actions, context, step)
            decision, draft = await speak.decide_and_speak(self.models, context, inputs, offer, deep, listener)
            speak.check_replacement(context, draft, listener)
            result = TurnResult(step, retrieved, thinking, draft, offer.settle(decision, draft.commands, trace), lore)
            gather.explain(context, retrieved, lore)
            handle.settle()
            store = partial(store_turn, self.timeline, self.recall, context, result)
            return await self.active.leases.write_and_release(lease, store)

    async def _for_client(
        self, client: ClientModel, request: TurnRequest | Turn, handle: TurnHandle, lease: Lease, listener: Listener
    ) -> Turn:
        if isinstance(request, TurnRequest):
            client.trace.warnings += request.actor.warnings
            context = await self.database.read(read_context, self.project, request, MODEST_CAPACITY, client.trace)
            context = client.in_sight(context)
            recalling = self._retrieve(context) if client.memory else asyncio.sleep(0, Retrieved([], []))
            try:
                step, retrieved = await listener.side_by_side(self._scenario(context, listener, client), recalling)
            except client_model.UnansweredError as unanswered:
                client.notes = Notes(request.message.id, questions=unanswered.questions)
            else:
                await self.database.write(client_model.store_run, lease, context, step)
                client.take_notes(context, step, retrieved)
        store = await client.reply()
        handle.settle()
        if store:
            await self.active.leases.write_and_release(lease, store)
        return Turn(MessageRef(client.notes.message or ""))

    async def _read(self, request: TurnRequest, trace: Trace, listener: Listener) -> TurnContext:
        try:
            capacity = await listener.unless_stopped(self.models.capacity("reply", request.caller(trace)))
        except ModelError:
            # The draft will fail too, and the character may have a line for that.
            capacity = MODEST_CAPACITY
        with trace.step("read"):
            context = await self.database.read(read_context, self.project, request, capacity, trace)
        company = await self.roster.shown_names(request.conversation.world_name, context.present)
        language = context.inputs.language or await players_language(context.inputs)
        return context.fitted(company=company, language=language)

    async def _scenario(self, context: TurnContext, listener: Listener, client: ClientModel | None = None) -> Step:
        async def ask(transcript: Sequence[Line], questions: Sequence[Question]) -> list[Answer]:
            if client:
                listener.show("questions", {"questions": [question.text for question in questions]})
            return await self.models.ask(transcript, questions, context.caller)

        if client and client.answers is not None:
            ask_client = partial(client_model.ask_the_client, self.project, client.answers)
            return await gather.run_scenario(context, ask_client, lookahead=1)
        lookahead = await self.models.lookahead(context.caller) if context.request.actor.tree else 1
        step = await gather.run_scenario(context, ask, lookahead)
        if step.outcome and not client:
            listener.show("scenario", context.trace.details["scenario"])
        return step

    async def _recall_and_think(
        self, context: TurnContext, deep: DeepMind | None, listener: Listener
    ) -> tuple[Retrieved, Thinking | None]:
        retrieved, thinking = await self._retrieve(context), None
        if deep:
            thinking = await deep.think(gather.with_notes(context, context.plan.start.state, None, retrieved)[0])
            retrieved = await self._retrieve(context, thinking.categories, thinking.theory.get("what", ""))
        listener.show("recall", retrieved.to_json())
        return retrieved, thinking

    async def _retrieve(self, context: TurnContext, categories: Sequence[str] = (), wish: str = "") -> Retrieved:
        return await gather.retrieve(self.recall, self.knowledge, context, categories, wish)
