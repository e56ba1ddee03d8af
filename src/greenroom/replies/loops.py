"""Ends speech where a model begins to repeat itself without end."""

from collections import deque

from greenroom.models.output.scanner import Scanner, Step, pattern

_LONGEST_PERIOD = 80
# "No, no, no" and a chorus are meant. A loop repeats at least this many words, and at least this many times.
_LEAST_WORDS, _LEAST_REPEATS = 20, 3
# Where a word ends in a script without spaces.
_MARKS = "。！？、，"
_IN_WORD = pattern(rf"[^\s{_MARKS}]+")


class LoopFilter(Scanner):
    """Words wait for as long as they only repeat earlier ones, so that what loops is said once."""

    def __init__(self) -> None:
        super().__init__()
        self.looped = False
        self._recent: deque[str] = deque(maxlen=_LONGEST_PERIOD)
        self._held: list[str] = []

    def parse(self) -> Step[None]:
        # For each distance back, how many words in a row have matched the word that far before them.
        runs: dict[int, int] = {}
        while (yield from self.peek()):
            word = yield from self._read_word()
            if not word:
                break
            runs = {back: runs.get(back, 0) + 1 for back, earlier in enumerate(self._recent, 1) if earlier == word}
            self._recent.appendleft(word)
            self._release(keep=max(runs.values(), default=0))
            if any(run >= max(_LEAST_WORDS, _LEAST_REPEATS * back) for back, run in runs.items()):
                self.looped = True
                while (yield from self.peek()):
                    self.take_run(_IN_WORD)
                return
        if not (self.cut and any(run >= back for back, run in runs.items())):
            self._release(keep=0)

    def _read_word(self) -> Step[str]:
        """Adds the next word to those held, with the space before it. A new word goes out as it arrives."""
        self._held.append("")
        while (yield from self.peek()).isspace():
            self._held[-1] += self.take()
        word, new = "", False
        while (char := (yield from self.peek())) and not char.isspace():
            piece = self.take() if char in _MARKS else self.take_run(_IN_WORD)
            self._held[-1] += piece
            word += piece.casefold()
            if new := new or not any(earlier.startswith(word) for earlier in self._recent):
                self._release(keep=0)
                self._held.append("")
            if char in _MARKS:
                break
        return word

    def _release(self, keep: int) -> None:
        ready = max(0, len(self._held) - keep)
        self.emit("".join(self._held[:ready]))
        del self._held[:ready]


class RepeatFilter(Scanner):
    """Holds speech for as long as it is the character's previous reply again, and drops it if it ends as that."""

    def __init__(self, previous: str) -> None:
        super().__init__()
        self.repeated = False
        self._previous = "".join(previous.casefold().split())

    def parse(self) -> Step[None]:
        held, rest = [], self._previous
        while (char := (yield from self.peek())) and (char.isspace() or rest.startswith(char.casefold())):
            held.append(self.take())
            rest = rest.removeprefix(char.casefold())
        self.repeated = not char and not rest and not self.cut
        self.emit("" if self.repeated else "".join(held))
        while (yield from self.peek()):
            self.emit(self.take_run(_IN_WORD))
