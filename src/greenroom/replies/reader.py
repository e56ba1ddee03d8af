"""Reads a model's reply, whole or as it streams, into speech, commands and reasoning."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from greenroom.project.documents import storable
from greenroom.project.settings.replies import ReplySettings
from greenroom.replies.commands import CommandFinder
from greenroom.replies.echoes import EchoFilter
from greenroom.replies.scanner import Scanner
from greenroom.replies.sections import SectionFilter
from greenroom.replies.spacing import CharacterFilter, SpaceFilter
from greenroom.replies.speakers import SpeakerFilter
from greenroom.replies.unwrap import Unwrapper
from greenroom.types import JsonObject


@dataclass(frozen=True)
class Reading:
    """What `feed` returned, followed by `tail`, is `retracted` followed by `speech`.

    `retracted` is empty unless streamed text turned out to be reasoning, which the `hold_back` setting prevents.
    `commands` are not validated yet.
    """

    speech: str
    tail: str = ""
    commands: list[JsonObject] = field(default_factory=list)
    reasoning: str = ""
    retracted: str = ""


class ReplyReader:
    """Reads one reply. `character` and `others` are names; `private` holds the lines of the turn's stage notes.

    `thoughts` are lines of notes too, but a character may go on to say a sentence of one.
    """

    def __init__(
        self,
        settings: ReplySettings,
        character: Sequence[str],
        others: Sequence[str],
        action_types: Collection[str] = (),
        private: Sequence[str] = (),
        thoughts: Sequence[str] = (),
    ) -> None:
        self._settings, self._character, self._private = settings, character, private
        self._thoughts = thoughts
        self._others = others if settings.trim_other_speakers else ()
        self._finder = CommandFinder(action_types)
        self._characters = CharacterFilter()
        self._sections = SectionFilter(settings, self._start_speech)
        self._shown: list[str] = []
        self._start_speech()

    def feed(self, piece: str) -> str:
        """Returns the speech that is now safe to show."""
        piece = self._sections.feed(self._characters.feed(piece))
        for stage in self._speech_stages:
            piece = stage.feed(piece) if piece else ""
        self._shown.append(piece)
        return piece

    def finish(self, cut: bool = False) -> Reading:
        """`cut` means that the token limit or an interruption ended the reply: none of its commands count."""
        tail = self._sections.finish(self._characters.finish(), cut)
        for stage in self._speech_stages:
            tail = stage.finish(tail, cut)
        thoughts = self._sections.reasoning + self._unwrapper.reasoning + self._escaped_sections.reasoning
        return Reading(
            speech="".join(self._shown) + tail,
            tail=tail,
            commands=[] if cut else self._unwrapper.commands,
            reasoning=storable("\n\n".join(filter(None, map(str.strip, thoughts)))),
            retracted=self._retracted,
        )

    def _start_speech(self) -> None:
        self._retracted, self._shown = "".join(self._shown), []
        self._unwrapper = Unwrapper(self._finder, self._character)
        self._escaped_sections = SectionFilter(self._settings)
        # An echo of the line that offers an action must go before it can be read as a command.
        examples = [note for note in self._private if "{" in note]
        self._speech_stages: list[Scanner] = [
            *([EchoFilter(examples, whole_lines_only=True)] if examples else []),
            self._unwrapper,
            # JSON's escapes can spell anything that these two have already removed once.
            CharacterFilter(),
            self._escaped_sections,
            SpeakerFilter(self._character, self._others),
            EchoFilter(self._private),
            *([EchoFilter(self._thoughts, whole_lines_only=True)] if self._thoughts else []),
            SpaceFilter(self._settings.newlines_to_spaces),
        ]
