"""Takes out of speech the stage notes that a model repeats word for word."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator

from greenroom.models.output.scanner import Scanner, Step, pattern

# A repeat this long is no coincidence, wherever it appears. A shorter one counts only as a whole line.
_TELLING_LENGTH = 30
_DECORATION = '-*•>#_"“”([]). \t'
_LONGEST_DECORATION = 8
_OPENERS = '(["“*'
_CLOSERS = '.")]”'
_SENTENCE_END = re.compile(r"(?<=[.!?}])\s+|(?<=[。！？])")
_QUOTE = re.compile('["“”「」]')
_WORD = pattern(r"[\p{Latin}\p{Cyrillic}\p{Greek}\d]+")


class EchoFilter(Scanner):
    def __init__(self, notes: Iterable[str], whole_lines_only: bool = False) -> None:
        super().__init__()
        lines = [line for note in notes for line in note.splitlines()]
        sentences = [_plain(sentence) for line in lines for sentence in _unquoted_sentences(line)]
        telling = [sentence for sentence in sentences if len(sentence) >= _TELLING_LENGTH]
        self._notes = sorted({*map(_plain, lines), *telling} - {""})
        self._whole_lines_only = whole_lines_only

    def parse(self) -> Step[None]:
        line_start = True
        while char := (yield from self.peek()):
            if line_start and (yield from self._skip_line()):
                continue
            line_start = char == "\n"
            if char.isspace():
                self.emit(self.take())
            elif self._whole_lines_only or not (yield from self._skip_within_line(char)):
                self.emit(self.take())
                while _WORD.match(char) and _WORD.match((yield from self.peek())):
                    self.emit(self.take_run(_WORD))

    def _skip_line(self) -> Step[bool]:
        end, _ = yield from self._find_note((yield from self._past_decoration(0)))
        if not end:
            return False
        end = yield from self._past_decoration(end)
        if (yield from self.peek(end)) not in ("", "\n"):
            return False
        self.take(end + 1)
        return True

    def _skip_within_line(self, first: str) -> Step[bool]:
        end, length = yield from self._find_note(1 if first in _OPENERS else 0)
        if length < _TELLING_LENGTH:
            return False
        self.take(end)
        while (char := (yield from self.peek())) and (char in _CLOSERS or char == first == "*"):
            self.take()
        while (yield from self.peek()) == " ":
            self.take()
        return True

    def _past_decoration(self, start: int) -> Step[int]:
        end = start
        while end < start + _LONGEST_DECORATION and (char := (yield from self.peek(end))) and char in _DECORATION:
            end += 1
        return end

    def _find_note(self, offset: int) -> Step[tuple[int, int]]:
        """Where the longest note that starts at `offset` ends, and its length; zeros if there is none."""
        seen = ""
        found = (0, 0)
        while (char := (yield from self.peek(offset))) not in ("", "\n"):
            offset += 1
            seen += " " if char.isspace() else char.casefold()
            index = bisect_left(self._notes, seen)
            if index == len(self._notes) or not self._notes[index].startswith(seen):
                return found
            if self._notes[index] == seen:
                found = (offset, len(seen))
        cut_short = not char and self.cut and len(seen) >= _TELLING_LENGTH
        return (offset, len(seen)) if cut_short else found


def _plain(text: str) -> str:
    return " ".join(text.strip(_DECORATION).casefold().split())


def _unquoted_sentences(line: str) -> Iterator[str]:
    """Words in quotation marks are what the author wants said."""
    quotes = 0
    for sentence in _SENTENCE_END.split(line):
        if quotes % 2 == 0 and not _QUOTE.search(sentence):
            yield sentence
        quotes += len(_QUOTE.findall(sentence))
