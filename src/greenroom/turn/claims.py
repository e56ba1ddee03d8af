"""Keeps a character from saying that it does a deed, on a turn in which it does none."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from greenroom.errors import ModelError
from greenroom.models.forms import Form, one_of
from greenroom.models.protocol import Request
from greenroom.models.tokens import clip
from greenroom.quoting import inline, spoken
from greenroom.replies.actions import EMOTE, ActionSpec, in_words
from greenroom.replies.chunks import SENTENCE_END
from greenroom.turn.decide_prompt import with_examples
from greenroom.turn.draft import Draft, Drafter
from greenroom.turn.listener import Listener
from greenroom.turn.prompt import PromptInputs

# Only speech that sounds like this costs a call. The built-in judge is no use here: it misses most claims.
_MAY_CLAIM = re.compile(
    r"\b(?:t?here (?:you (?:go|are)|it is)|here(?:['’]s| is| are) (?:your|the|an?)|(?:['’]s|['’]re|is|are|all) yours"
    r"|sold|a deal|take (?:it|this|these)|(?:hands?|gives?|pass(?:es)?|toss(?:es)?) (?:you|him|her|it|over|the)"
    r"|I(?:['’]ve| have) \w+(?:ed|en)|it['’]s done|(?:opens|unlocks|equips|sells))\b",
    re.IGNORECASE,
)
_VERDICT = Form({"deed": one_of("not done", "done")}, needs=("deed",))
_LINE_TOKENS = 200


@dataclass(frozen=True)
class ClaimCheck:
    """`undone` are the deeds that the speech might claim: those that were passed over, and those withheld."""

    drafter: Drafter
    undone: Sequence[ActionSpec]

    async def write(self, inputs: PromptInputs, listener: Listener) -> Draft:
        """Like `Drafter.write`. If nothing comes before a false claim, the reply is written once more."""
        draft = await self._without_claim(inputs, listener)
        if draft.speech or draft.commands or not draft.claimed:
            return draft
        return await self._without_claim(inputs.noting(task=inputs.render("unclaim")), listener)

    async def _without_claim(self, inputs: PromptInputs, listener: Listener) -> Draft:
        streamed, sent = "", 0

        def hear(piece: str) -> None:
            nonlocal streamed, sent
            streamed += piece
            safe = max(sent, _before_claim(streamed))
            listener.say(streamed[sent:safe])
            sent = safe

        held = Listener(on_speech=hear if listener.on_speech else None, stop=listener.stop)
        draft = await self.drafter.write(inputs, held)
        has_deed = any(command["type"] != EMOTE for command in draft.commands)
        if _MAY_CLAIM.search(draft.speech) and not has_deed and await self._is_claimed(inputs, draft.speech):
            self.drafter.caller.trace.warn("The reply claimed a deed that was not done, so it ends before that.")
            speech = draft.speech[: _before_claim(draft.speech)]
            return replace(draft, speech=speech, commands=draft.commands if speech else [], claimed=True)
        # The text that was held back may be from a first try, which the drafter then replaced.
        listener.say((draft.speech if draft.speech.startswith(streamed[:sent]) else streamed)[sent:])
        return draft

    async def _is_claimed(self, inputs: PromptInputs, speech: str) -> bool:
        models, caller = self.drafter.models, self.drafter.caller
        lines = (inputs.message.transcribed, spoken(inputs.macros.char, speech))
        exchange = "\n".join(clip(inline(line), _LINE_TOKENS) for line in lines)
        deeds = "; or ".join(in_words({}, spec) for spec in self.undone)
        prompt = with_examples(inputs.render("claimed", deeds=deeds, exchange=exchange))
        try:
            answer = await models.complete(Request("decide", (*prompt,), schema=_VERDICT.schema, temperature=0), caller)
            return bool(_VERDICT.read(answer, self.drafter.settings.thinking_markers)["deed"] == "done")
        except ModelError as error:
            caller.trace.warn(f"The reply could not be checked against its actions. {error}")
            return False


def _before_claim(text: str) -> int:
    """Where the last whole sentence ends that comes before any possible claim."""
    claim = _MAY_CLAIM.search(text)
    ends = (found.end() for found in SENTENCE_END.finditer(text))
    return max((end for end in ends if not claim or end <= claim.start()), default=0)
