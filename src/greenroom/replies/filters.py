"""Takes out of speech what is none: echoed notes, speakers' names, emote marks, gestures and loops."""

import re
from bisect import bisect_left
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from greenroom.models.output import Pattern, Scanner, Step, any_of, pattern

_FENCE = pattern("```")
_REST_OF_LINE = pattern(r"[^\n]+")
_WORDS = pattern(r"[^\n*).!?]+")
# A model that opens with a gesture puts its name after that.
_END_OF_A_GESTURE = pattern(r"[*)] ")
_STOPS = (".", "!", "?")

# A repeat this long is no coincidence, wherever it appears. A shorter one counts only as a whole line.
_TELLING_LENGTH = 30
_DECORATION = '-*•>#_"“”([]). \t'
_LONGEST_DECORATION = 8
_OPENERS = '(["“*'
_CLOSERS = '.")]”'
_SENTENCE_END = re.compile(r"(?<=[.!?}])\s+|(?<=[。！？])")
# Not before a small letter, so that "quite... rude" stays one sentence.
_BEFORE_A_SENTENCE = re.compile(r"(?<=[.!?] )(?=[^\sa-z])|(?<=[.!?][\"”*] )(?=[^\sa-z])|(?<=[。！？])(?=[^\s」”])")
# As much as that pattern looks back.
_SENTENCE_TAIL = 3
_QUOTE = re.compile('["“”「」]')
_WORD = pattern(r"[\p{Latin}\p{Cyrillic}\p{Greek}\d]+")

_PROSE = pattern(r"[^\[(]+")
_LABEL = r"(?:(?:emote|mood):[ ]?)?"
# A model also makes up moods of its own. Only lower case counts, since `[Thunderfury]` is an item.
_OTHER_MOOD = pattern(r"\[(?:mood:[^\[\]\n]{1,30}|(?-i:\p{Ll}[\p{Ll} ,-]{1,30}))\](?:[.\"]?\s{0,8})")

_ACTION = pattern(r"\*([^*\s][^*]{0,600})\*|\[([^\[\]\n]{1,200})\](\([^()\s]{1,300}\))?")
_EMOJI = r"[\p{Emoji_Presentation}\p{Extended_Pictographic}\ufe0f\u20e3]"
_UNSPOKEN = pattern(rf"\*{{2,3}}|_{{2,3}}|~~|`{{1,4}}|(?:{_EMOJI}\u200d?){{1,40}}")
_LINE_MARK = pattern(r"(?:\#{1,6}|[>*•-])[ ]")

_LONGEST_PERIOD = 80
# "No, no, no" and a chorus are meant. A loop repeats at least this many words, and at least this many times.
_LEAST_WORDS, _LEAST_REPEATS = 20, 3
# Where a word ends in a script without spaces.
_MARKS = "。！？、，"
_IN_WORD = pattern(rf"[^\s{_MARKS}]+")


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
            if (yield from self.peek()) in ('"', "“"):
                # A model that puts its whole line in quotes puts its name inside them.
                spoken = True
                self.emit(self.take())
                yield from self._drop_own_label()
            ending = piece = ""
            while (yield from self.peek()) not in ("", "\n"):
                spoken = True
                if ended := (yield from self.accept(_END_OF_A_GESTURE)):
                    piece = ended[0]
                    yield from self._drop_own_label()
                elif piece in _STOPS and (yield from self.peek()) == " ":
                    # In a crowd, a small model signs off with its name.
                    piece = self.take()
                    yield from self._drop_own_label()
                else:
                    piece = self.take() if (yield from self.peek()) in _STOPS else self.take_run(_WORDS)
                ending = piece.rstrip(" \t*_")[-1:] or ending
                self.emit(piece)
            self.emit(self.take())
            if ending in (":", "："):
                listed = set()
            elif listed and not ending:
                listed = None

    def _drop_own_label(self) -> Step[None]:
        if (label := (yield from self.match(self._own_label))) and not label["alone"]:
            self.take(len(label[0]))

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
    return " ".join(text.casefold().split()).strip(_DECORATION)


def _unquoted_sentences(line: str) -> Iterator[str]:
    """Words in quotation marks are what the author wants said."""
    quotes = 0
    for sentence in _SENTENCE_END.split(line):
        if quotes % 2 == 0 and not _QUOTE.search(sentence):
            yield sentence
        quotes += len(_QUOTE.findall(sentence))


class CopyFilter(Scanner):
    """Drops each long sentence that is, whole, one of those in `said`. Part of one may be quoted or denied."""

    def __init__(self, said: Iterable[str]) -> None:
        super().__init__()
        sentences = (each for text in said for line in text.splitlines() for each in _BEFORE_A_SENTENCE.split(line))
        self._said = [_plain(each) for each in sentences if len(_plain(each)) >= _TELLING_LENGTH]

    def parse(self) -> Step[None]:
        sentence, sent = "", 0
        while char := (yield from self.peek()):
            # Only the next character can show that a sentence has ended.
            if sentence.endswith("\n") or _BEFORE_A_SENTENCE.match(sentence + char, len(sentence)):
                self._end(sentence, sent)
                sentence, sent = "", 0
            sentence += self.take()
            if sent or not any(each.startswith(_plain(sentence)) for each in self._said):
                self.emit(sentence[sent:])
                sentence, sent = sentence[-_SENTENCE_TAIL:], len(sentence[-_SENTENCE_TAIL:])
        self._end(sentence, sent)

    def _end(self, sentence: str, sent: int) -> None:
        if sent or _plain(sentence) not in self._said:
            self.emit(sentence[sent:])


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
