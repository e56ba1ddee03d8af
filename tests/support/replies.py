"""Reads replies as a turn does: Odile speaks to Tom, with the built-in actions and `give`."""

from greenroom.project.settings.replies import ReplySettings
from greenroom.replies.reader import ReplyContext, ReplyReader

NOTES = [
    "Private stage notes. Never quote them.",
    "Scenario:",
    "- Odile knows that the key lies under the third plank.",
    "trust: 3",
    'Your feeling toward Tom is 0.5, where 0 is hostile. Say "No. The ferry stays tied up until the fog lifts."',
]


def reader(**settings):
    types = ["doEmote", "follow", "drop", "make", "give"]
    return ReplyReader(ReplySettings(**settings), ReplyContext(["Odile"], ["Tom", "Old Bran"], types, NOTES))


def stream(pieces, cut=False, **settings):
    """What was shown while the pieces came, and the final reading."""
    reading = reader(**settings)
    shown = "".join(reading.feed(piece) for piece in pieces)
    return shown, reading.finish(cut)


def read(text, cut=False, **settings):
    """The reading of a whole reply, after checking that it is the same one character at a time."""
    shown, whole = stream([text], cut, **settings)
    assert shown + whole.tail == whole.speech
    shown, streamed = stream(text, cut, **settings)
    assert (streamed.speech, streamed.commands, streamed.reasoning) == (whole.speech, whole.commands, whole.reasoning)
    assert shown + streamed.tail == streamed.retracted + streamed.speech
    return streamed
