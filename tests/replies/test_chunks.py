import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from greenroom.project.settings.replies import ReplySettings
from greenroom.replies.chunks import split_chunks

FAMILY, FLAG, THUMB = "👨‍👩‍👧‍👦", "🇯🇵", "👍🏽"


def texts(text, size):
    return [chunk.text for chunk in split_chunks(text, ReplySettings(chunk_size=size))]


@pytest.mark.parametrize(
    ("size", "chunks"),
    [
        (30, ["Mind the step. It is wet!", "Are you coming?"]),
        (30, ['She said "go home."', "Then she left the quay."]),
        (30, ["Good day.", "Dr. Vane paid 3.50 for it."]),
        (30, ["Aye.", '"Is it far?" she asks of him.']),
        (30, ["Aye.", "Well... perhaps I could do it."]),
        (20, ["ok see you there.", "bring the rope"]),
        (20, ["*She nods slowly.*", "Come aboard."]),
        (20, ["Aye.", "This sentence runs", "on past the limit.", "So."]),
    ],
)
def test_cuts_fall_at_sentence_ends_or_else_between_words(size, chunks):
    assert texts(" ".join(chunks), size) == chunks


@pytest.mark.parametrize(
    ("size", "chunks"),
    [
        (8, ["我看见龙了。", "你看见了吗？", "快跑！"]),
        (12, ["「こんにちは。」", "今日はいい天気ですね。"]),
        (10, ["如果明天下雨，", "我们就不去河边了。"]),
        (5, ["一二三四", "五。"]),
        (5, ["一二三四", "「五六」"]),
        (8, ["我们都喜欢", "Python语言"]),
    ],
)
def test_chinese_and_japanese_are_cut_without_spaces(size, chunks):
    assert texts("".join(chunks), size) == chunks


def test_the_delay_follows_the_length_up_to_a_cap_and_the_first_chunk_has_none():
    pace = ReplySettings(chunk_size=20, delay_ms_per_character=100, max_delay_ms=1500)
    chunks = split_chunks("Mind the step, you. It is wet. The boards are old.", pace)
    assert [chunk.delay_ms for chunk in chunks] == [0, 1000, 1500]


def test_no_speech_gives_no_chunks():
    assert texts(" \n", 10) == []


def test_a_code_block_that_fits_is_never_cut():
    block = "```py\nx = 1. \n\ny = 2\n```"
    assert texts(f"Try this one. {block}\nIt works.", 30) == ["Try this one.", block, "It works."]


def test_case_19_a_block_over_the_limit_is_closed_and_opened_again():
    code = [f"    total += price({number})  # add it. Then go on" for number in range(90)]
    chunks = texts("Here it is.\n```python\n" + "\n".join(code) + "\n```\nThat is all.", 2000)
    assert max(map(len, chunks)) <= 2000
    assert all(chunk.count("```") in (0, 2) for chunk in chunks)
    blocks = [block for chunk in chunks for block in regex.findall(r"(?s)```python\n(.*)\n```", chunk)]
    assert "\n".join(blocks).split("\n") == code
    assert chunks[0].startswith("Here it is.") and chunks[-1].endswith("That is all.")


words = st.sampled_from(
    ["a", "ferry", "it's", "Mr.", "end.", "What?!", "naïve", "e\u0301te\u0301", FAMILY, FLAG, THUMB]
)
prose = st.lists(st.tuples(words, st.sampled_from([" ", "  ", "\n", "\n\n"])).map("".join)).map("".join)


@given(prose, st.integers(7, 60))
def test_no_word_is_lost_or_broken(text, size):
    chunks = texts(text, size)
    assert [word for chunk in chunks for word in chunk.split()] == text.split()
    assert all(0 < len(chunk) <= size and chunk == chunk.strip() for chunk in chunks)


@given(st.lists(st.sampled_from([FAMILY, FLAG, THUMB, "龙", "。", "か\u3099", "x", "‼️", "!"])), st.integers(7, 30))
def test_no_emoji_is_broken_even_without_spaces(graphemes, size):
    assert [each for chunk in texts("".join(graphemes), size) for each in regex.findall(r"\X", chunk)] == graphemes


@settings(max_examples=300)
@given(
    st.lists(st.text() | st.sampled_from(["```", "`", "\n", "py\n", " ", ". ", FAMILY])).map("".join),
    st.integers(1, 40),
)
def test_the_limit_is_hard_whatever_the_text(text, size):
    chunks = texts(text, size)
    assert all(0 < len(chunk) <= size for chunk in chunks)
    remaining = iter("".join(chunks))
    assert all(char in remaining for char in "".join(text.split()))
    if "```" not in text:
        assert "".join("".join(chunks).split()) == "".join(text.split())


@given(st.lists(st.tuples(prose, prose), max_size=4), st.integers(20, 80))
def test_fences_are_balanced_in_every_chunk(parts, size):
    text = "".join(f"{before}\n```py\n{code}\n```\n" for before, code in parts)
    chunks = texts(text, size)
    assert all(len(chunk) <= size and chunk.count("```") % 2 == 0 for chunk in chunks)
    assert regex.sub("```(py)?", " ", " ".join(chunks)).split() == regex.sub("```(py)?", " ", text).split()
