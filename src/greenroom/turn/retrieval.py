"""What a character calls to mind for one turn: memories, its notepad, knowledge and lore."""

import asyncio
import logging
from collections.abc import Awaitable, Sequence
from dataclasses import asdict, dataclass
from typing import TypeVar

from greenroom.errors import GreenroomError
from greenroom.memory.knowledge import Excerpt
from greenroom.memory.lore import Activation, LoreScene, activate
from greenroom.memory.recall import Memory
from greenroom.models.protocol import Capacity
from greenroom.parts import Parts
from greenroom.telemetry.tracing import Trace
from greenroom.turn import notes
from greenroom.turn.context import TurnContext, TurnRequest
from greenroom.turn.prompt import PromptInputs
from greenroom.types import JsonObject

T = TypeVar("T")

log = logging.getLogger(__name__)

_CANDIDATES = 20
# Memories may take this share of a prompt at most, and so may knowledge.
_SHARE = 1 / 6
_KNOWLEDGE_TOKENS = 1000


@dataclass(frozen=True)
class Retrieved:
    memories: list[Memory]
    excerpts: list[Excerpt]

    def to_json(self) -> JsonObject:
        return {"memories": [dict(vars(each)) for each in self.memories], "knowledge": [*map(asdict, self.excerpts)]}


@dataclass(frozen=True)
class Retriever:
    parts: Parts
    request: TurnRequest
    context: TurnContext
    capacity: Capacity
    trace: Trace

    async def search(self, categories: Sequence[str] = (), wish: str = "") -> Retrieved:
        """`categories` come from the thought, and `wish` is the theory of what the player wants."""
        share = int((self.capacity.context - self.capacity.output) * _SHARE)
        queries = [*filter(None, (self._query, wish))]
        knowledge = self.parts.knowledge.search(self.request.actor.id, queries, min(share, _KNOWLEDGE_TOKENS))
        with self.trace.step("recall"):
            memories, excerpts = await asyncio.gather(
                self._or_nothing("Recall", self._memories(categories, share)), self._or_nothing("Knowledge", knowledge)
            )
        for warning in self.parts.knowledge.warnings:
            self.trace.warn(warning)
        return Retrieved(memories, excerpts)

    def lore(self, inputs: PromptInputs, state: JsonObject) -> Activation:
        context, request = self.context, self.request
        scene = LoreScene(
            [message.line(request.player.id) for message in context.heard if request.actor.books],
            context.message_count,
            state,
            inputs.macros,
            f"{request.conversation.seed} {context.message_count}",
            context.carried.lore_timers,
            self.capacity.context,
            request.actor.id,
        )
        return activate(request.actor.books, scene, self.parts.project.settings.lore)

    def notes(self, inputs: PromptInputs, recalled: Retrieved) -> dict[str, str]:
        return {
            "knowledge": notes.knowledge_note(inputs, recalled.excerpts),
            "memories": notes.memories_note(inputs, recalled.memories),
            "notepad": notes.notepad_note(inputs, [*self.context.notepads.values()]),
            "silence": self.context.silence,
        }

    @property
    def _query(self) -> str:
        """A cue with no words of its own brings to mind whom the character is with."""
        message = self.request.message
        return message.text or (self.request.player.name if message.kind == "cue" else "")

    async def _memories(self, categories: Sequence[str], share: int) -> list[Memory]:
        recall, settings, request, inputs = (
            self.parts.recall,
            self.parts.project.settings.recall,
            self.request,
            self.context.inputs,
        )
        if not settings.enabled:
            return []
        found = await recall.search(
            request.viewpoint,
            self._query,
            k=_CANDIDATES,
            conversation=request.conversation.key,
            asker=request.player if request.player.id else None,
            exclude=[each.key for each in inputs.in_sight],
            before=request.before,
            categories=categories,
            now=request.message.at,
        )
        if recall.problem:
            self.trace.warn(recall.problem)
        found = [memory for memory in found if memory.text not in self.context.silence or memory.kind != "silence"]
        return recall.within_budget(found, min(settings.tokens, share))

    async def _or_nothing(self, what: str, search: Awaitable[list[T]]) -> list[T]:
        """Whatever goes wrong here, the reply still comes."""
        try:
            return await search
        except Exception as error:
            log.warning("%s failed", what, exc_info=not isinstance(error, GreenroomError))
            self.trace.warn(f"{what} failed, so the reply was written without it: {error}")
            return []
