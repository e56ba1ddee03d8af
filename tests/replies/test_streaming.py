import json
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from greenroom.models.output import Scanner
from greenroom.project.settings.replies import ReplySettings
from greenroom.replies.reader import ReplyContext, ReplyReader

from support.replies import NOTES, read, stream

FRAGMENTS = [
    *"{}[]\"'“”,:\\`*<>/ \n\r\t\0",
    *['{"text": "', '"text"', "text:", '", "command": ', '{"type": "doEmote", "emote": "happy"}', '"}', '{"a": '],
    *['"drop": true', "null", "10", "\\n", "\\u00e9", "\\ud83d", "\\ude00", "\ud83d", "\ude00", "// x\n", "\n\n"],
    *[
        "<think>",
        "</think>",
        "\\u003c/think>",
        "<thi",
        "[THINK]",
        "<stage_notes>",
        "</stage_notes>",
        "```",
        "```json\n",
    ],
    *["Odile:", "**Odile:**", "Tom:", "\nTom: ", "Tom", "Sure! ", "Here is ", "Hello", "Aye.", "é", "龙", *NOTES],
]
replies = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=25).map("".join)


@settings(max_examples=1000)
@given(replies, st.lists(st.integers(0, 200)), st.booleans(), st.booleans(), st.booleans())
def test_any_pieces_give_the_result_of_the_whole(reply, cuts, cut, hold_back, one_line):
    options = {"hold_back": hold_back, "newlines_to_spaces": one_line}
    whole = read(reply, cut, **options)
    pieces = [reply[start:end] for start, end in pairwise([0, *sorted(cuts), None])]
    shown, reading = stream(pieces, cut, **options)
    assert (reading.speech, reading.commands, reading.reasoning) == (whole.speech, whole.commands, whole.reasoning)
    assert shown + reading.tail == reading.retracted + reading.speech
    if hold_back or "</think>" not in reply.replace("\0", ""):
        assert shown + reading.tail == reading.speech
    assert reading.speech.encode("utf-8").decode("utf-8") == reading.speech.strip()


SAID = "The ferry leaves at dawn tomorrow."


@given(st.lists(st.sampled_from([SAID, SAID[:-1], "The ferry", " ", "\n", ". ", '"', "*", "No", "。"]), max_size=12))
def test_copied_sentences_go_alike_from_any_pieces_and_nothing_else_does(parts):
    def speech(pieces, said):
        reader = ReplyReader(ReplySettings(), ReplyContext(said=said))
        for piece in pieces:
            reader.feed(piece)
        return reader.finish().speech

    reply = "".join(parts)
    assert speech(reply, [SAID]) == speech([reply], [SAID])
    assert speech(reply, [SAID.replace("tomorrow", "today")]) == speech(reply, [])


words = st.lists(st.sampled_from([*"{}[]\"',:\\é😀 ", "a", "\nb", '", "', "null"])).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words.filter(lambda key: len(key) < 15), inner),
    max_leaves=5,
)


@settings(max_examples=300)
@given(st.text("ab\"',:\\é😀}] "), values, st.booleans(), st.booleans(), st.sampled_from([None, 2]))
def test_valid_json_is_read_exactly(text, value, text_first, ascii_only, indent):
    command = {"type": "give", "item": value}
    members = [("text", text), ("command", command)]
    reply = dict(members if text_first else reversed(members))
    reading = read(json.dumps(reply, ensure_ascii=ascii_only, indent=indent))
    assert (reading.speech, reading.commands) == (text.strip(), [command])


@pytest.mark.parametrize("start", ["", '{"text": "', "<think>", '{"a": "', "Look:\n```json\n", "Hi\nTom:"])
@pytest.mark.parametrize("filler", ["word ", " ", "\n", "{", '"', "`", "x", '{"a": 1}', "Odile: "])
def test_no_stage_rereads_more_than_a_bounded_stretch(start, filler, monkeypatch):
    """Each piece costs as much as the text that a stage still holds, so that must not grow with the reply."""
    longest = 0
    feed = Scanner.feed

    def measured(self, piece):
        nonlocal longest
        longest = max(longest, len(self._text) - self._position)
        return feed(self, piece)

    monkeypatch.setattr(Scanner, "feed", measured)
    stream(start + filler * (1200 // len(filler)))
    assert longest < 500
