"""Learns whether a model's chat template opens its thinking for it, so that its output begins inside reasoning."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from greenroom.models.output.sections import Markers
from greenroom.models.protocol import Completion

# Families whose templates do, for a server that does not show its template.
_KNOWN = re.compile(r"(?<![a-z\d])(?:r1|qwq|thinking)(?![a-z\d])", re.IGNORECASE)
# One name may serve another model tomorrow, so what was learnt ends after this many answers with no reasoning.
_PLAIN_ANSWERS = 3


@dataclass
class OpenThinking:
    """`file` keeps what was learnt for the next run, by the model's `name`."""

    name: str
    file: Path | None = None
    _learnt: bool | None = None
    _plain_answers: int = 0

    def __post_init__(self) -> None:
        self._learnt = self._remembered().get(self.name)

    def expected(self, template: str, markers: Markers) -> bool:
        if self._learnt is not None:
            return self._learnt
        if not template:
            return bool(_KNOWN.search(self.name))
        ending = template.rpartition("add_generation_prompt")[2]
        # A template with a switch is told not to think.
        return "enable_thinking" not in ending and any(ending.rfind(on) > ending.rfind(off) for on, off in markers)

    def learn(self, completion: Completion, expected: bool, markers: Markers) -> Completion:
        """Returns the completion, with no text if all of it was reasoning that the token limit cut short."""
        text = completion.text.casefold()
        closed = [(on.casefold(), at) for on, off in markers if (at := text.find(off.casefold())) >= 0]
        if closed:
            self._plain_answers = 0
            if not any(on in text[:at] for on, at in closed):
                self._remember(True)
        elif expected and completion.reasoning:
            # The server takes the reasoning out itself.
            self._remember(False)
        elif expected and completion.finish == "length":
            return replace(completion, text="", reasoning=completion.text)
        elif expected:
            self._plain_answers += 1
            if self._plain_answers >= _PLAIN_ANSWERS:
                self._remember(False)
        return completion

    def _remember(self, opens: bool) -> None:
        if opens != self._learnt and self.file:
            with suppress(OSError):
                self.file.write_text(json.dumps(self._remembered() | {self.name: opens}), encoding="utf-8")
        self._learnt = opens

    def _remembered(self) -> dict[str, bool]:
        """It is only a cache: whatever cannot be read is learnt again."""
        with suppress(OSError, ValueError, TypeError):
            return dict(json.loads(self.file.read_bytes())) if self.file else {}
        return {}
