"""The first and the last stage of reading: whole characters coming in, tidy white space going out."""

from greenroom.models.output.scanner import Scanner, Step, pattern
from greenroom.project.documents import storable

_ORDINARY = pattern(r"[^\r\0\ufeff\ud800-\udfff]+")
# Python counts four more control characters as white space than `\s` does.
_VISIBLE = pattern(r"[^\s\x1c-\x1f]+")


class CharacterFilter(Scanner):
    """Joins surrogate pairs, makes line ends `\\n`, and removes what a database cannot hold."""

    def parse(self) -> Step[None]:
        while char := (yield from self.peek()):
            if _ORDINARY.match(char):
                self.emit(self.take_run(_ORDINARY))
            elif char == "\r":
                self.take(2 if (yield from self.peek(1)) == "\n" else 1)
                self.emit("\n")
            elif "\ud800" <= char <= "\udbff" and "\udc00" <= (yield from self.peek(1)) <= "\udfff":
                self.emit(storable(self.take(2)))
            else:
                self.take()


class SpaceFilter(Scanner):
    """Trims both ends. White space waits for the next word, which shows that it was not the end."""

    def __init__(self, newlines_to_spaces: bool) -> None:
        super().__init__()
        self._newlines_to_spaces = newlines_to_spaces

    def parse(self) -> Step[None]:
        started = False
        spaces: list[str] = []
        while char := (yield from self.peek()):
            if char.isspace():
                spaces.append(self.take())
                continue
            if started:
                self.emit(" " if self._newlines_to_spaces and "\n" in spaces else "".join(spaces))
            started, spaces = True, []
            self.emit(self.take_run(_VISIBLE))
