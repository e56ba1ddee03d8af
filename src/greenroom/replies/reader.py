"""Reads a model's reply, whole or as it streams, into speech, commands and reasoning."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from greenroom.models.output import Scanner, SectionFilter, Step, pattern
from greenroom.project.files import storable
from greenroom.project.settings.replies import ReplySettings
from greenroom.replies.actions.spec import EMOTE, LONE_VALUE
from greenroom.replies.chunks import SENTENCE_END
from greenroom.replies.filters import (
    BareWordsFilter,
    CopyFilter,
    EchoFilter,
    EmoteFilter,
    LoopFilter,
    RepeatFilter,
    SpeakerFilter,
)
from greenroom.replies.unwrap import CommandFinder, Unwrapper
from greenroom.types import JsonObject

_ORDINARY = pattern(r"[^\r\0\ufeff\ud800-\udfff]+")
# Python counts four more control characters as white space than `\s` does.
_VISIBLE = pattern(r"[^\s\x1c-\x1f]+")

# Enough for a sentence's end with its closing marks, which may arrive in several pieces.
_OVERLAP = 40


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


class SentenceFilter:
    """The first sentence goes out as it arrives, since the player is waiting. Each later one waits for its end."""

    def __init__(self) -> None:
        self.has_whole_sentence = False
        self._text = ""
        self._sent = 0

    def feed(self, piece: str) -> str:
        searched = max(0, len(self._text) - _OVERLAP)
        self._text += piece
        ends = [found.end() for found in SENTENCE_END.finditer(self._text, searched)]
        self.has_whole_sentence |= bool(ends)
        until = max([self._sent, *ends]) if self.has_whole_sentence else len(self._text)
        ready, self._sent = self._text[self._sent : until], until
        return ready

    def finish(self, piece: str, whole_only: bool) -> str:
        """The added space shows that a full stop at the very end closes its sentence."""
        ready = self.feed(piece + " ")
        return ready if whole_only else ready + self._text[self._sent :]


@dataclass(frozen=True)
class ParsedReply:
    """What `feed` returned, followed by `tail`, is `retracted` followed by `speech`.

    `retracted` is empty unless streamed text turned out to be reasoning. `commands` are not validated yet.
    `repeated` means that the speech was dropped, as it was the previous reply again. `unfinished` means that the
    token limit came before the end of the first sentence.
    """

    speech: str
    tail: str = ""
    commands: list[JsonObject] = field(default_factory=list)
    reasoning: str = ""
    retracted: str = ""
    repeated: bool = False
    unfinished: bool = False


@dataclass(frozen=True)
class ReplyContext:
    """What a reader needs to know of the turn. `character` and `others` are names.

    `private` holds the lines of the stage notes. `thoughts` are such lines too, but a character may go on to say a
    sentence of one. `previous` is a reply that must not be said again, and `said` are lines whose sentences must not.
    """

    character: Sequence[str] = ()
    others: Sequence[str] = ()
    action_types: Collection[str] = ()
    private: Sequence[str] = ()
    thoughts: Sequence[str] = ()
    emotes: Sequence[str] = ()
    previous: str = ""
    said: Sequence[str] = ()


class ReplyReader:
    """Reads one reply."""

    def __init__(self, settings: ReplySettings, context: ReplyContext) -> None:
        self._settings, self._context = settings, context
        self._characters = CharacterFilter()
        self._sections = SectionFilter(settings.thinking_markers, self._start_speech, settings.hold_back)
        self._shown: list[str] = []
        self._start_speech()

    @property
    def has_ended(self) -> bool:
        """Whether all that the model still writes will be dropped, so that its call may be stopped."""
        return self._loops.looped or self._sections.overran

    def feed(self, piece: str) -> str:
        """Returns the speech that is now safe to show."""
        piece = self._sections.feed(self._characters.feed(piece))
        for stage in self._speech_stages:
            piece = stage.feed(piece) if piece else ""
        piece = self._spaces.feed(self._sentences.feed(piece)) if piece else ""
        self._shown.append(piece)
        return piece

    def finish(self, cut: bool = False, out_of_tokens: bool = False) -> ParsedReply:
        """`cut` means that the token limit or an interruption ended the reply: none of its commands count."""
        cut = cut and not self._sections.overran
        tail = self._sections.finish(self._characters.finish(), cut)
        for stage in self._speech_stages:
            tail = stage.finish(tail, cut)
        trim = cut and out_of_tokens and not self._loops.looped
        tail = self._spaces.finish(self._sentences.finish(tail, whole_only=trim))
        speech = "".join(self._shown) + tail
        thoughts = self._sections.reasoning + self._unwrapper.reasoning + self._escaped_sections.reasoning
        marked = [{"type": EMOTE, LONE_VALUE: self._emotes.emote}] if self._emotes.emote and speech else []
        return ParsedReply(
            speech=speech,
            tail=tail,
            commands=[] if cut else [*self._unwrapper.commands, *marked],
            reasoning=storable("\n\n".join(filter(None, map(str.strip, thoughts)))),
            retracted=self._retracted,
            repeated=self._repeats.repeated,
            unfinished=trim and not self._sentences.has_whole_sentence,
        )

    def _start_speech(self) -> None:
        settings, context = self._settings, self._context
        self._retracted, self._shown = "".join(self._shown), []
        self._unwrapper = Unwrapper(CommandFinder(context.action_types), context.character)
        self._escaped_sections = SectionFilter(settings.thinking_markers)
        self._emotes, self._loops = EmoteFilter(context.emotes), LoopFilter()
        self._repeats = RepeatFilter(context.previous)
        self._speech_stages: list[Scanner] = [
            self._unwrapper,
            # JSON's escapes can spell anything that these two have already removed once.
            CharacterFilter(),
            self._escaped_sections,
            *([self._emotes] if context.emotes else []),
            SpeakerFilter(context.character, context.others if settings.trim_other_speakers else ()),
            EchoFilter(context.private),
            *([CopyFilter(context.said)] if context.said else []),
            *([EchoFilter(context.thoughts, whole_lines_only=True)] if context.thoughts else []),
            *([BareWordsFilter()] if settings.bare_words else []),
            self._loops,
            *([self._repeats] if context.previous else []),
        ]
        self._sentences, self._spaces = SentenceFilter(), SpaceFilter(settings.newlines_to_spaces)
