"""Lets a reply that the token limit cuts short end at its last whole sentence."""

from greenroom.replies.chunks import SENTENCE_END

# Enough for a sentence's end with its closing marks, which may arrive in several pieces.
_OVERLAP = 40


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
