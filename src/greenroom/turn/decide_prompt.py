"""Builds the prompt of the call that decides: worked examples, the character and its moves, then the latest lines.

It does not begin like the reply's prompt. A small model that is asked in character picks whichever deed was last
talked about. All but the latest lines stay the same from turn to turn, so a server reads little that is new.
"""

import re
from collections.abc import Sequence

from greenroom.models.protocol import Capacity, PromptMessage
from greenroom.models.tokens import clip, estimate
from greenroom.quoting import inline, stage_notes
from greenroom.replies.actions import ActionSpec, describe
from greenroom.turn import notes
from greenroom.turn.prompt import Prompt, PromptInputs, alternating, joined, persona

_ANSWER = re.compile(r'^(\{".*)$', re.MULTILINE)
_BACKGROUND = (
    "note",
    "pinned",
    "notepad",
    "reasons",
    "facts",
    "lore",
    "memories",
    "changes",
    "theory",
    "thought",
    "sentiment",
    "lookups",
)
_LEAST_ROOM_FOR_EXAMPLES = 1500
_LINE_CHARACTERS = 400


def decide_prompt(offered: Sequence[ActionSpec], messages: int, inputs: PromptInputs, capacity: Capacity) -> Prompt:
    """Shows the last `messages` of the history. The persona, the notes and the chat share the room that is left."""
    budget = capacity.context - capacity.output
    lead = [PromptMessage("system", inputs.render("decide"))]
    if budget >= _LEAST_ROOM_FOR_EXAMPLES:
        lead += with_examples(inputs.render("decide_examples"))
    deeds, lookups = (describe([spec for spec in offered if spec.lookup is kind]) for kind in (False, True))
    moves = {
        "actions": deeds and inputs.render("allowed_actions", actions=deeds),
        "lookups": lookups and inputs.render("allowed_lookups", lookups=lookups),
    }
    budget -= estimate(joined(*(each.text for each in lead), *moves.values()))
    # A fixed share, so that this part is the same in every turn.
    options = inputs.render("decide_options", persona=clip(persona(inputs), budget // 3), **moves)
    background = stage_notes(clip(joined(*(inputs.notes.get(name, "") for name in _BACKGROUND)), budget // 5))
    last = joined(options, background, _exchange(inputs, offered, messages, budget // 9))
    return Prompt(alternating([*lead, PromptMessage("user", last)]), len(lead), inputs.history_start, [])


def with_examples(text: str) -> list[PromptMessage]:
    """Each line of JSON is the answer to what stands above it."""
    parts = enumerate(_ANSWER.split(text))
    return [PromptMessage("assistant" if place % 2 else "user", text.strip()) for place, text in parts if text.strip()]


def _exchange(inputs: PromptInputs, offered: Sequence[ActionSpec], messages: int, tokens: int) -> str:
    """The character's last line goes beside the player's. Only its end is kept, since an offer comes last."""
    shown = [each for each in inputs.history if each.key >= inputs.history_start and each.text][-messages:]
    lines = [inline(each.transcribed) for each in shown]
    own = (
        f"{inputs.macros.char}: {inline(shown[-1].text[-_LINE_CHARACTERS:])}"
        if shown and inputs.is_own(shown[-1])
        else ""
    )
    before = lines[: -1 if own else None]
    while before and estimate(" ".join(before)) > tokens:
        del before[0]
    direction = inputs.render("direction", vars="", direction=" ".join(inputs.scenarios))
    order = stage_notes(clip(joined(inputs.notes.get("occasion", ""), direction), tokens))
    latest = "\n".join(filter(None, (own, clip(inputs.message.transcribed, tokens), order)))
    return inputs.render(
        "decide_exchange", done=notes.done_already(inputs, offered), before=" ".join(before), latest=latest
    )
