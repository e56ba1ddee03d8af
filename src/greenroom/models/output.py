"""Reads a model's output as it streams, and takes out reasoning, echoed stage notes and turns after its own.

A scanner decides only through `peek` and `match`, which wait until more text could not change their answer.
That is why a reply gives the same result however it is cut into pieces.
"""

import json
import re
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TypeAlias, TypeVar

import regex

from greenroom.models.protocol import Completion

_Result = TypeVar("_Result")
# A step of a parser: it yields to wait for more text.
Step: TypeAlias = Generator[None, None, _Result]
Pattern: TypeAlias = "regex.Pattern[str]"
Match: TypeAlias = "regex.Match[str]"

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
_BEGINNINGS = ("<|begin_of_text|>", "<｜begin▁of▁sentence｜>", "<|start_of_turn_token|>", "<bos>", "<s>")
_TURNS = (*_TURN_ENDS, *_OTHERS_TURNS, *_OWN_TURNS, *_HEADERS)

# Families whose templates open the reasoning themselves, for a server that does not show its template.
_OPEN_THINKERS = re.compile(r"(?<![a-z\d])(?:r1|qwq|thinking)(?![a-z\d])", re.IGNORECASE)
# One name may serve another model tomorrow, so what was learnt ends after this many answers with no reasoning.
_PLAIN_ANSWERS = 3


def pattern(source: str) -> Pattern:
    """A pattern for `Scanner.match` must have a longest match and no lookahead: it is retried for each piece."""
    return regex.compile(source, regex.IGNORECASE)


def any_of(words: Iterable[str]) -> str:
    """A pattern's source for these exact words, the longest first."""
    ordered = sorted({word for word in words if word}, key=lambda word: (-len(word), word))
    return f"(?:{'|'.join(map(regex.escape, ordered))})" if ordered else r"[^\s\S]"


class Scanner:
    def __init__(self) -> None:
        self.ended = False
        self.cut = False
        # While this is a list, all that is taken is added to it.
        self.recording: list[str] | None = None
        self._text = ""
        self._position = 0
        self._output: list[str] = []
        self._parser = self.parse()

    def parse(self) -> Step[None]:
        raise NotImplementedError

    def feed(self, piece: str) -> str:
        """Returns the output that this piece settles."""
        self._text, self._position = self._text[self._position :] + piece, 0
        next(self._parser, None)
        output, self._output = "".join(self._output), []
        return output

    def finish(self, piece: str = "", cut: bool = False) -> str:
        self.ended, self.cut = True, cut
        return self.feed(piece)

    def emit(self, text: str) -> None:
        self._output.append(text)

    def peek(self, offset: int = 0) -> Step[str]:
        """The character that far ahead, or nothing past the end."""
        while self._position + offset >= len(self._text):
            if self.ended:
                return ""
            yield
        return self._text[self._position + offset]

    def match(self, expected: Pattern, eager: bool = False) -> "Step[Match | None]":
        """Looks ahead without taking anything. `eager` is for a pattern whose matches cannot grow."""
        while not self.ended and self._could_become(expected):
            if eager and (found := expected.match(self._text, self._position)):
                return found
            yield
        return expected.match(self._text, self._position)

    def accept(self, expected: Pattern, eager: bool = False) -> "Step[Match | None]":
        """Takes the match, if there is one."""
        found = yield from self.match(expected, eager)
        if found:
            self.take(len(found[0]))
        return found

    def ends_inside(self, expected: Pattern) -> str:
        """After a failed `match`: the rest of the text, if it stopped partway through the pattern."""
        return self._text[self._position :] if self.ended and self._could_become(expected) else ""

    def take(self, length: int = 1) -> str:
        taken = self._text[self._position : self._position + length]
        self._position += len(taken)
        if self.recording is not None:
            self.recording.append(taken)
        return taken

    def take_run(self, ordinary: Pattern) -> str:
        """One character, and whatever has arrived after it of a run of characters that need no decision."""
        run = ordinary.match(self._text, self._position + 1)
        return self.take(1 + len(run[0]) if run else 1)

    def _could_become(self, expected: Pattern) -> bool:
        return expected.fullmatch(self._text, self._position, partial=True) is not None


_OWN_ROLE = pattern(r"[ ]?(?:assistant|model)(?:<\|(?:end_header_id|header_end|im_sep|message)\|>)?")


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


@dataclass
class OpenThinking:
    """Learns whether a model's answers begin inside its reasoning, with no opening marker.

    `file` keeps what was learnt for the next run, by the model's `name`.
    """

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
            return bool(_OPEN_THINKERS.search(self.name))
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
