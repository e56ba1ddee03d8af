"""What can be told of a passage without a query. It is stored with the passage, as bits."""

import regex

ASKS, ENDS_ASKING, TELLS_TIME = 1, 2, 4
# The count of names is kept in the bits above those.
ONE_NAME = 8

QUESTION_MARKS = ("?", "？", "؟")
_MOST_NAMES = 7
_TIME = regex.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|recently|the other day|days|weeks|months|years|\d{4}|\d\d?:\d\d"
    r"|(?:last|next|this|past) (?:night|week|weekend|month|year|spring|summer|autumn|fall|winter)"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b"
)
# A capital inside a sentence. After a comma it is mostly the listener's name.
_NAME = regex.compile(r"""\p{Ll} ["“'‘]?\p{Lu}\p{L}""")


def traits_of(passage: str) -> int:
    return (
        ASKS * any(mark in passage for mark in QUESTION_MARKS)
        | ENDS_ASKING * passage.rstrip().endswith(QUESTION_MARKS)
        | TELLS_TIME * bool(_TIME.search(passage.lower()))
        | ONE_NAME * min(len(_NAME.findall(passage)), _MOST_NAMES)
    )
