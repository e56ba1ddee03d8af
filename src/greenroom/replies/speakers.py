"""Takes out of speech the character's own name as a prefix, and the lines that the model wrote for others."""

from collections.abc import Sequence

from greenroom.models.output.scanner import Pattern, Scanner, Step, any_of, pattern

_FENCE = pattern("```")
_REST_OF_LINE = pattern(r"[^\n]+")
_WORDS = pattern(r"[^\n*)]+")
# A model that opens with a gesture puts its name after that.
_END_OF_A_GESTURE = pattern(r"[*)] ")


class SpeakerFilter(Scanner):
    def __init__(self, character: Sequence[str], others: Sequence[str]) -> None:
        super().__init__()
        own = _with_parts(character)
        others = [*others, *(_with_parts(others) - own), "{{user}}", "User"] if others else []
        self._own_label = _label([*own, "{{char}}", "Assistant"])
        self._other_label = _label(others)

    def parse(self) -> Step[None]:
        spoken = in_code = False
        # After a line that ends with a colon, names are the items of a list. One that comes again is a speaker's.
        listed: set[str] | None = None
        while (yield from self.peek()):
            indent = []
            while (yield from self.peek()) in (" ", "\t"):
                indent.append(self.take())
            if (yield from self.match(_FENCE)):
                in_code = not in_code
            elif not in_code and not (yield from self._is_item(listed)):
                while (yield from self.accept(self._own_label)):
                    indent = []
                if (label := (yield from self.match(self._other_label))) and (spoken or not label["alone"]):
                    # What follows an invented line answers it, and goes too. But a reply may open by quoting one.
                    yield from self._skip_rest(until_own_line=not spoken)
                    continue
            self.emit("".join(indent))
            ending = ""
            while (yield from self.peek()) not in ("", "\n"):
                spoken = True
                if ended := (yield from self.accept(_END_OF_A_GESTURE)):
                    piece = ended[0]
                    if (label := (yield from self.match(self._own_label))) and not label["alone"]:
                        self.take(len(label[0]))
                else:
                    piece = self.take_run(_WORDS)
                ending = piece.rstrip(" \t*_")[-1:] or ending
                self.emit(piece)
            self.emit(self.take())
            if ending in (":", "："):
                listed = set()
            elif listed and not ending:
                listed = None

    def _is_item(self, listed: set[str] | None) -> Step[bool]:
        if listed is None or (yield from self.peek()) == "\n":
            return False
        label = (yield from self.match(self._own_label)) or (yield from self.match(self._other_label))
        name = label["name"].casefold() if label else ""
        again = name in listed
        listed.add(name)
        return not again

    def _skip_rest(self, until_own_line: bool) -> Step[None]:
        while char := (yield from self.peek()):
            if char != "\n":
                self.take_run(_REST_OF_LINE)
                continue
            self.take()
            if until_own_line and (yield from self.match(self._own_label)):
                return


def _with_parts(names: Sequence[str]) -> set[str]:
    """A model shortens "Bram Holt" to "Bram"."""
    return {*names, *(part for name in names for part in name.split() if len(part) > 2 and not part.islower())}


def _label(names: Sequence[str]) -> Pattern:
    """`Name:`, `**Name:**`, `**Name**:` or `[Name]:`, with the spaces after it; or the name alone on its line."""
    # The names stand in it only once, since it is compiled for each player.
    opening = r"(?:(?P<mark>\*\*|__|\*)|(?P<bracket>\[))?"
    closer = r"(?(mark)(?P=mark))(?(bracket)\])"
    ending = rf"(?:{closer}[ ]?[:：]|[:：]{closer}|{closer}[ ]?(?P<alone>\n))"
    return pattern(rf"(?:\#{{1,4}}[ ])?{opening}(?P<name>{any_of(name.strip() for name in names)}){ending}[ \t]{{0,8}}")
