"""Takes out of speech the mood that the model was asked to end it with, such as `[happy]`."""

from collections.abc import Sequence

from greenroom.models.output.scanner import Scanner, Step, any_of, pattern

_PROSE = pattern(r"[^\[(]+")
_LABEL = r"(?:(?:emote|mood):[ ]?)?"
# A model also makes up moods of its own. Only lower case counts, since `[Thunderfury]` is an item.
_OTHER_MOOD = pattern(r"\[(?:mood:[^\[\]\n]{1,30}|(?-i:\p{Ll}[\p{Ll} ,-]{1,30}))\](?:[.\"]?\s{0,8})")


class EmoteFilter(Scanner):
    def __init__(self, emotes: Sequence[str]) -> None:
        super().__init__()
        self.emote: str | None = None
        self._mood = pattern(rf"[\[(]{_LABEL}(?:({any_of(emotes)})|calm|mood)[\])][ ]?")

    def parse(self) -> Step[None]:
        ended = False
        while char := (yield from self.peek()):
            if char in "[(" and (found := (yield from self.accept(self._mood))):
                self.emote = self.emote or found[1]
            elif char == "[" and ended and (yield from self._is_last_mood()):
                return
            else:
                text = self.take_run(_PROSE)
                ended = text.rstrip()[-1] in '.!?…"”*。！？' if text.strip() else ended
                self.emit(text)

    def _is_last_mood(self) -> Step[bool]:
        found = yield from self.match(_OTHER_MOOD)
        return bool(found and not (yield from self.peek(len(found[0]))))
