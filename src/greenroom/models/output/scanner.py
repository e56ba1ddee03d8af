"""The base of the reader's stages: parsers that pause where they need text that has not arrived.

A stage decides only through `peek` and `match`, which wait until more text could not change their answer.
That is why a reply gives the same result however it is cut into pieces.
"""

from collections.abc import Generator, Iterable
from typing import TypeAlias, TypeVar

import regex

_Result = TypeVar("_Result")
# A step of a parser: it yields to wait for more text.
Step: TypeAlias = Generator[None, None, _Result]
Pattern: TypeAlias = "regex.Pattern[str]"
Match: TypeAlias = "regex.Match[str]"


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
