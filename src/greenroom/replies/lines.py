"""Takes out of speech the speakers' labels, the lines written for others, and stage notes repeated word for word."""

from bisect import bisect_left
from collections.abc import Sequence

from greenroom.replies.scanner import Pattern, Scanner, Step, any_of, pattern

# A note this long is no coincidence, wherever it appears. A shorter one counts only as a whole line.
_TELLING_LENGTH = 30
_DECORATION = '-*•>#_"“”([]) \t'
_OPENERS = '(["“*'
_FENCE = pattern("```")
_WORD = pattern(r"[\p{Latin}\p{Cyrillic}\p{Greek}\d]+")
_REST_OF_LINE = pattern(r"[^\n]+")


class LineFilter(Scanner):
    def __init__(self, character: Sequence[str], others: Sequence[str], private: Sequence[str]) -> None:
        super().__init__()
        self._own_label = _label([*character, "{{char}}", "Assistant"])
        self._other_label = _label(others)
        lines = (line for note in private for line in note.splitlines())
        self._notes = sorted({" ".join(line.strip(_DECORATION + ".").casefold().split()) for line in lines} - {""})
        self._spoken = False
        self._in_code = False

    def parse(self) -> Step[None]:
        while (yield from self.peek()):
            yield from self._read_line()

    def _read_line(self) -> Step[None]:
        indent = []
        while (yield from self.peek()) in (" ", "\t"):
            indent.append(self.take())
        if (yield from self.match(_FENCE)):
            self._in_code = not self._in_code
        elif not self._in_code:
            while (yield from self.accept(self._own_label)):
                indent = []
            if (yield from self.match(self._other_label)):
                yield from self._skip_other_speaker()
                return
        if (yield from self._skip_echoed_line()):
            return
        self.emit("".join(indent))
        while (char := (yield from self.peek())) not in ("", "\n"):
            if not (self._notes and (yield from self._skip_echo_in_line())):
                self._spoken |= not char.isspace()
                yield from self._pass_word(char)
        self.emit(self.take())

    def _pass_word(self, first: str) -> Step[None]:
        self.emit(self.take())
        if _WORD.match(first):
            while _WORD.match((yield from self.peek())):
                self.emit(self.take_run(_WORD))

    def _skip_other_speaker(self) -> Step[None]:
        """What follows an invented line answers it, so it goes too. But a reply may open by quoting the player."""
        while (yield from self.peek()):
            if self.take_run(_REST_OF_LINE).startswith("\n"):
                continue
            while (yield from self.peek()) == "\n":
                self.take()
                if not self._spoken and (yield from self.match(self._own_label)):
                    return

    def _skip_echoed_line(self) -> Step[bool]:
        start = 0
        while self._notes and start < 8 and (char := (yield from self.peek(start))) and char in _DECORATION:
            start += 1
        end, _ = yield from self._find_note(start)
        if not end:
            return False
        for offset in range(end, end + 8):
            char = yield from self.peek(offset)
            if char in ("", "\n"):
                self.take(offset + 1)
                return True
            if char not in _DECORATION + ".":
                break
        return False

    def _skip_echo_in_line(self) -> Step[bool]:
        wrapped = (yield from self.peek()) in _OPENERS
        end, length = yield from self._find_note(int(wrapped))
        if length < _TELLING_LENGTH:
            return False
        self.take(end)
        while (char := (yield from self.peek())) and char in ('.")]”*' if wrapped else '.")]”'):
            self.take()
        while (yield from self.peek()) == " ":
            self.take()
        return True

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


def _label(names: Sequence[str]) -> Pattern:
    """`Name:`, `**Name:**`, `**Name**:` or `[Name]:`, with the spaces after it."""
    name = any_of(name.strip() for name in names)
    emphasised = (rf"{mark}{name}(?:{mark}[ ]?[:：]|[:：]{mark})" for mark in (r"\*\*", "__", r"\*"))
    return pattern(rf"(?:\#{{1,4}}[ ])?(?:(?:{name}|\[{name}\])[ ]?[:：]|{'|'.join(emphasised)})[ \t]{{0,8}}")
