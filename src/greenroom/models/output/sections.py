"""Takes out the marked sections of a model's output: reasoning, echoed stage notes, and turns after its own."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import TypeAlias

import regex

from greenroom.models.output.scanner import Pattern, Scanner, Step, any_of, pattern
from greenroom.models.protocol import Completion

# Pairs of an opening and a closing marker.
Markers: TypeAlias = tuple[tuple[str, str], ...]

_NOTES_OPEN, _NOTES_CLOSE = "<stage_notes>", "</stage_notes>"
_WRAPPERS = (_NOTES_CLOSE, "<tool_call>", "</tool_call>", "<json>", "</json>", "<answer>", "</answer>")
# A server that does not know its model's chat template lets these through, and the model writes on as the user.
_TURN_ENDS = (
    *("<|im_end|>", "<|eot_id|>", "<|eom_id|>", "<|end_of_text|>", "<|endoftext|>", "<|end|>", "<|eot|>"),
    *("<|return|>", "<|end_of_turn|>", "<|end_of_turn_token|>", "<｜end▁of▁sentence｜>", "<|endofturn|>"),
    *("<end_of_turn>", "<turn|>", "<eos>", "</s>", "[|endofturn|]"),
)
_OTHERS_TURNS = (
    *("<|user|>", "<|system|>", "<｜user｜>", "<|user_token|>", "[inst]", "[|user|]"),
    *("### instruction:", "### input:", "### user:", "### human:"),
)
_OWN_TURNS = ("<|assistant|>", "<｜assistant｜>", "<|model|>", "<|chatbot_token|>", "[/inst]", "### response:")
# The role's name follows these.
_HEADERS = ("<|im_start|>", "<|start_header_id|>", "<|header_start|>", "<|start|>", "<start_of_turn>", "<|turn>")
_OWN_ROLE = pattern(r"[ ]?(?:assistant|model)(?:<\|(?:end_header_id|header_end|im_sep|message)\|>)?")
_BEGINNINGS = ("<|begin_of_text|>", "<｜begin▁of▁sentence｜>", "<|start_of_turn_token|>", "<bos>", "<s>")
_TURNS = (*_TURN_ENDS, *_OTHERS_TURNS, *_OWN_TURNS, *_HEADERS)
_ANYTHING = pattern(r"[\s\S]+")
# A model held to a schema can think nowhere but inside the value of `text`.
_INSIDE_TEXT = pattern(r'(\s*\{\s*"text"\s*:\s*")((?:[^"\\]|\\.)*+)')


@lru_cache(8)
def _patterns(thinking_markers: Markers, only_thinking: bool) -> tuple[Pattern, Pattern, bool]:
    """Any marker; a run of text in which none can start; and whether a marker is known as soon as it ends."""
    others = () if only_thinking else (_NOTES_OPEN, *_WRAPPERS, *_BEGINNINGS, *_TURNS)
    markers = [*others, *(marker for pair in thinking_markers for marker in pair)]
    folded = {marker.casefold() for marker in markers}
    # Waiting for one more character would let a reply that ends with a closing marker show its reasoning.
    eager = not any(one != other and one.startswith(other) for one in folded for other in folded)
    starts = regex.escape("".join(sorted({marker[0] for marker in markers})))
    return pattern(any_of(markers)), pattern(f"[^{starts}]+"), eager


class SectionFilter(Scanner):
    def __init__(
        self,
        markers: Markers,
        restart: Callable[[], None] | None = None,
        hold_back: bool = False,
        only_thinking: bool = False,
    ) -> None:
        """`restart` is called when all the output so far turns out to have been reasoning.

        Without it, a closing marker that has no opening one is only dropped.
        """
        super().__init__()
        self.reasoning: list[str] = []
        self._restart = restart
        self._hold_back = hold_back
        self._begun = self._struck_out = False
        # Set once the output has gone on into another turn.
        self.overran = False
        self._closers = {_NOTES_OPEN: [_NOTES_CLOSE]}
        for opener, closer in markers:
            self._closers.setdefault(opener.casefold(), []).append(closer)
        self._thought_ends = {closer.casefold() for _, closer in markers}
        self._marker, self._ordinary, self._eager = _patterns(markers, only_thinking)
        # The text before the first thought ends: a closing marker with no opening one makes it reasoning.
        self._doubtful: list[str] | None = [] if restart else None

    def parse(self) -> Step[None]:
        while char := (yield from self.peek()):
            if self.overran:
                self.take_run(_ANYTHING)
            elif self._ordinary.match(char):
                self._pass_on(self.take_run(self._ordinary))
            elif found := (yield from self.accept(self._marker, self._eager)):
                yield from self._follow(found[0].casefold())
            elif self.ends_inside(self._marker) and self.cut:
                break
            else:
                self._pass_on(self.take())
        if self._hold_back and self.cut and self._doubtful:
            self.reasoning.append("".join(self._doubtful))
        else:
            self._settle()

    def _follow(self, marker: str) -> Step[None]:
        if marker in self._closers:
            section = yield from self._read_until(self._closers[marker])
            if marker != _NOTES_OPEN:
                self.reasoning.append(section)
                self._settle()
        elif marker in self._thought_ends and self._doubtful is not None and self._restart:
            thought, self._doubtful = "".join(self._doubtful), None
            envelope = _INSIDE_TEXT.fullmatch(thought)
            self.reasoning.append(envelope[2] if envelope else thought)
            self._output = [envelope[1]] if envelope else []
            self._begun = False
            self._restart()
        elif marker == "</s>" and self._struck_out:
            self._struck_out = False
            self._pass_on(marker)
        elif marker in _TURNS:
            opens_own = (yield from self.accept(_OWN_ROLE)) if marker in _HEADERS else marker not in _OTHERS_TURNS
            # Before the first word, a marker only repeats the end of the prompt.
            self.overran = self._begun or not opens_own
        elif marker == "<s>":
            # HTML's strikethrough inside a text, and a template's first token at its start.
            self._struck_out = self._begun
            self._pass_on(marker if self._begun else "")

    def _read_until(self, closers: list[str]) -> Step[str]:
        closer = pattern(any_of(closers))
        section = []
        while (yield from self.peek()) and not (yield from self.accept(closer)):
            section.append(self.take_run(self._ordinary))
        return "".join(section)

    def _pass_on(self, text: str) -> None:
        self._begun = self._begun or bool(text.strip())
        if self._doubtful is not None:
            self._doubtful.append(text)
        if self._doubtful is None or not self._hold_back:
            self.emit(text)

    def _settle(self) -> None:
        if self._hold_back and self._doubtful:
            self.emit("".join(self._doubtful))
        self._doubtful = None


def without_thinking(completion: Completion, markers: Markers) -> Completion:
    """Moves reasoning out of the text, even where its opening or its closing marker is missing."""
    if not markers:
        return replace(completion, text=completion.text.strip())
    sections = SectionFilter(markers, restart=lambda: None, only_thinking=True)
    text = sections.finish(completion.text)
    return replace(completion, text=text.strip(), reasoning=completion.reasoning + "".join(sections.reasoning))
