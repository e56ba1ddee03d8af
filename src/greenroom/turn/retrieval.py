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
from greenroom.models.protocol import Room
from greenroom.parts import Parts
from greenroom.telemetry.tracing import Trace
from greenroom.turn import notes
from greenroom.turn.context import Cue, Stage
from greenroom.turn.prompt import Brief
from greenroom.types import JsonObject

T = TypeVar("T")

log = logging.getLogger(__name__)

_CANDIDATES = 20
# Memories may take this share of a prompt at most, and so may knowledge.
_SHARE = 1 / 6
_KNOWLEDGE_TOKENS = 1000


@dataclass(frozen=True)
class Recalled:
    memories: list[Memory]
    excerpts: list[Excerpt]

    def to_json(self) -> JsonObject:
        return {"memories": [dict(vars(each)) for each in self.memories], "knowledge": [*map(asdict, self.excerpts)]}


@dataclass(frozen=True)
class Recollection:
    parts: Parts
    cue: Cue
    stage: Stage
    room: Room
    trace: Trace

    async def search(self, categories: Sequence[str] = (), wish: str = "") -> Recalled:
        """`categories` come from the thought, and `wish` is the theory of what the player wants."""
        share = int((self.room.context - self.room.output) * _SHARE)
        queries = [*filter(None, (self._query, wish))]
        knowledge = self.parts.knowledge.search(self.cue.actor.id, queries, min(share, _KNOWLEDGE_TOKENS))
        with self.trace.step("recall"):
            memories, excerpts = await asyncio.gather(
                self._or_nothing("Recall", self._memories(categories, share)), self._or_nothing("Knowledge", knowledge)
            )
        for warning in self.parts.knowledge.warnings:
            self.trace.warn(warning)
        return Recalled(memories, excerpts)

    def lore(self, brief: Brief, state: JsonObject) -> Activation:
        stage, cue = self.stage, self.cue
        scene = LoreScene(
            [message.line(cue.player.id) for message in stage.heard if cue.actor.books],
            stage.message_count,
            state,
            brief.macros,
            f"{cue.conversation.seed} {stage.message_count}",
            stage.carried.lore_timers,
            self.room.context,
            cue.actor.id,
        )
        return activate(cue.actor.books, scene, self.parts.project.settings.lore)

    def notes(self, brief: Brief, recalled: Recalled) -> dict[str, str]:
        return {
            "knowledge": notes.knowledge_note(brief, recalled.excerpts),
            "memories": notes.memories_note(brief, recalled.memories),
            "notepad": notes.notepad_note(brief, [*self.stage.notepads.values()]),
            "silence": self.stage.silence,
        }

    @property
    def _query(self) -> str:
        """A cue with no words of its own brings to mind whom the character is with."""
        message = self.cue.message
        return message.text or (self.cue.player.name if message.kind == "cue" else "")

    async def _memories(self, categories: Sequence[str], share: int) -> list[Memory]:
        recall, settings, cue, brief = self.parts.recall, self.parts.project.settings.recall, self.cue, self.stage.brief
        if not settings.enabled:
            return []
        found = await recall.search(
            cue.viewpoint,
            self._query,
            k=_CANDIDATES,
            conversation=cue.conversation.key,
            asker=cue.player if cue.player.id else None,
            exclude=[each.key for each in brief.in_sight],
            before=cue.before,
            categories=categories,
            now=cue.message.at,
        )
        if recall.problem:
            self.trace.warn(recall.problem)
        found = [memory for memory in found if memory.text not in self.stage.silence or memory.kind != "silence"]
        return recall.within_budget(found, min(settings.tokens, share))

    async def _or_nothing(self, what: str, search: Awaitable[list[T]]) -> list[T]:
        """Whatever goes wrong here, the reply still comes."""
        try:
            return await search
        except Exception as error:
            log.warning("%s failed", what, exc_info=not isinstance(error, GreenroomError))
            self.trace.warn(f"{what} failed, so the reply was written without it: {error}")
            return []
