"""The Behavior Tree extension's way of asking: the card, the chat, and the block as a plain note."""

from collections.abc import Sequence

from greenroom.cast.catalog import Actor
from greenroom.models.protocol import PromptMessage
from greenroom.types import Message

_TASK = "This is a role-play between {{char}} and {{user}}. Write only what {{char}} says and does next."


def baseline_prompt(actor: Actor, player: str, chat: Sequence[Message], block: str) -> tuple[PromptMessage, ...]:
    """The note stands just before the last message, in the user's turn: some templates drop a late system message."""
    card = actor.character
    expand = card.macros(player).with_texts(original=_TASK).expand
    parts = (card.system_prompt or _TASK, card.description, card.personality, card.setting, *card.examples)
    *history, last = (
        PromptMessage("assistant", each.text)
        if each.speaker_id == actor.id
        else PromptMessage("user", each.text if each.kind == "player" else f"{each.speaker}: {each.text}")
        for each in chat
    )
    ending = "\n\n".join(filter(None, (block.strip(), last.text, expand(card.post_history))))
    system = PromptMessage("system", expand("\n\n".join(filter(None, parts))))
    return (system, *history, PromptMessage("user", ending))
