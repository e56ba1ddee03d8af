"""Has a character write about some messages, in a prompt that fits its model."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from greenroom.models.forms import Form
from greenroom.models.protocol import Caller, PromptMessage, Request
from greenroom.models.registry import Models
from greenroom.models.tokens import clip, estimate, estimate_prompt
from greenroom.project.folder import Project
from greenroom.quoting import inline, listed
from greenroom.storage.database import Transaction
from greenroom.timeline import conversations, scopes
from greenroom.timeline.messages import StoredMessage
from greenroom.types import JsonObject, Role

# Edits come in bursts. A rewrite waits this long, and then takes in all of them.
MENDING_DELAY = 1.5
_PERSONA_SHARE = 0.2
_LEAST_TOKENS_A_MESSAGE = 120


@dataclass(frozen=True)
class Voice:
    name: str
    persona: str


def caller_for(transaction: Transaction, world: int, character: str, scope: str, player: str | None = None) -> Caller:
    circle, private_player = scopes.circle_and_player(scope)
    return Caller(character, conversations.world_name(transaction, world), circle, player or private_player, True)


@dataclass(frozen=True)
class NoteWriter:
    """`voice_of` takes a world, a character's id, and the name that its `{{user}}` stands for."""

    models: Models
    project: Project
    voice_of: Callable[[str, str, str], Awaitable[Voice]]

    async def write(
        self,
        role: Role,
        prompt: str,
        form: Form,
        caller: Caller,
        user: str,
        messages: Sequence[StoredMessage] = (),
        **slots: str,
    ) -> tuple[JsonObject, Sequence[StoredMessage]]:
        """The filled form, and the messages that went into it: the first of them, as many as fit."""
        capacity = await self.models.capacity(role, caller)
        voice = await self.voice_of(caller.world or "", caller.character or "", user)
        budget = capacity.context - capacity.output
        persona = clip(voice.persona, int(budget * _PERSONA_SHARE))
        system = PromptMessage("system", self.project.prompts.render("writer", char=voice.name, persona=persona))
        given = {name: clip(listed(text), budget // 3) for name, text in slots.items()}

        def asking(lines: Sequence[str]) -> tuple[PromptMessage, ...]:
            text = self.project.prompts.render(
                prompt, char=voice.name, user=inline(user), messages="\n".join(lines), **given
            )
            return system, PromptMessage("user", text)

        lines = _fitting(messages, budget - estimate_prompt(asking(["."])))
        # An edited message may be given late, but it is told in its own place.
        in_order = [line for _, line in sorted(zip((message.key for message in messages), lines, strict=False))]
        completion = await self.models.complete(Request(role, asking(in_order), schema=form.schema), caller)
        return form.read(completion, self.project.settings.replies.thinking_markers), messages[: len(lines)]


def _fitting(messages: Sequence[StoredMessage], budget: int) -> list[str]:
    """Long messages are shortened only when they cannot all go in whole."""
    lines = [f"[{message.at[:10]}] {message.transcribed}" for message in messages]
    if sum(estimate(line) + 1 for line in lines) <= budget:
        return lines
    share = max(budget // len(lines) - 1, min(_LEAST_TOKENS_A_MESSAGE, budget - 1), 16)
    kept: list[str] = []
    for line in (clip(line, share) for line in lines):
        budget -= estimate(line) + 1
        if kept and budget < 0:
            break
        kept.append(line)
    return kept
