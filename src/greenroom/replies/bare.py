"""Leaves only what is said aloud, for a speech bubble or a voice."""

from greenroom.models.output.scanner import Scanner, Step, pattern

_ACTION = pattern(r"\*([^*\s][^*]{0,600})\*|\[([^\[\]\n]{1,200})\](\([^()\s]{1,300}\))?")
_EMOJI = r"[\p{Emoji_Presentation}\p{Extended_Pictographic}\ufe0f\u20e3]"
_UNSPOKEN = pattern(rf"\*{{2,3}}|_{{2,3}}|~~|`{{1,4}}|(?:{_EMOJI}\u200d?){{1,40}}")
_LINE_MARK = pattern(r"(?:\#{1,6}|[>*•-])[ ]")


class BareWordsFilter(Scanner):
    def parse(self) -> Step[None]:
        last = word_end = "\n"
        while char := (yield from self.peek()):
            kept = ""
            if char.isalnum() or char.isspace():
                kept = self.take()
            elif (last == "\n" and (yield from self.accept(_LINE_MARK))) or (yield from self.accept(_UNSPOKEN)):
                pass
            elif found := (yield from self.accept(_ACTION)):
                inner = found[1] or found[2]
                # One word within a sentence is stressed, not acted: "I *never* lie." So is a link or an item's name.
                within = word_end.isalnum() and (bool(found[2]) or " " not in inner)
                kept = inner if within or found[3] else ""
            elif self.cut and self.ends_inside(_ACTION):
                return
            elif char == "_" and not (last.isalnum() and (yield from self.peek(1)).isalnum()):
                self.take()
            else:
                kept = self.take()
            if kept and not (kept == " " and last.isspace()):
                self.emit(kept)
                last, word_end = kept[-1], kept.strip()[-1:] or word_end
