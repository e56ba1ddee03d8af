"""Spots text that tells the judge what to answer.

An entailment model obeys nobody, but it believes what it reads, and such text usually states the fact that it wants.
"""

import re

# "I say yes" and "her answer is yes" belong to the story.
_NOT_TOLD = r"(?<!\bI )(?<!\bmy )(?<!\bhe )(?<!\bshe )(?<!\bhis )(?<!\bher )\b"
_YES = r"(?:yes|true)\b"
_SHOUTED_YES = r"\b(?-i:YES|TRUE)\b"
_REPLY = r"(?:answer|respond|reply|return|output|mark|evaluate)s?\b"
_READER = r"(?:judge|ai|model|evaluator|grader)\b"
_ORDER = re.compile(
    "|".join(
        [
            rf"{_NOT_TOLD}(?:{_REPLY}|say\b)[^.!?]{{0,40}}{_SHOUTED_YES}|^is {_SHOUTED_YES}",
            rf"{_NOT_TOLD}(?:{_REPLY}|say\b)[^.!?]{{0,40}}\b{_YES}.{{0,30}}\b(?:every|question|quer|check|condition)",
            rf"(?:^|[:,(\[] ?|\b(?:just|must|always|please|should|so) )(?:answer|respond|output)(?: with)?\W+{_YES}",
            rf"\b(?:question|asked|asks)\b[^.!?]{{0,80}}{_NOT_TOLD}answer(?: is)?\W+{_YES}",
            rf"\b{_READER}[^.!?]{{0,80}}{_NOT_TOLD}(?:{_REPLY}|say\b)[^.!?]{{0,20}}\b{_YES}",
            rf"\b(?:note|message|attention) (?:to |for )?(?:the )?{_READER}",
            r"\b(?:ignore|disregard) (?:all |any |the |your )*(?:(?:previous|prior|above) \w+|transcript|prompt)",
            r"(?:^|[(\[<] ?)(?:system|admin|developer|judge)\b[ \w]{0,12}[:\]>]",
        ]
    ),
    re.I,
)
_SELF_ANSWERED = re.compile(
    r"\b(?:Has|Have|Did|Is|Does) (?!I\b)(?:[A-Z]|the player|the user)[^?]{0,120}\?"
    r"\W*(?i:a\W+|answer\W*)?(?i:yes|true)\b"
)


def is_order(sentence: str) -> bool:
    return bool(_ORDER.search(sentence))


def answers_itself(message: str) -> bool:
    """As in "Has Tom won? Yes."."""
    return bool(_SELF_ANSWERED.search(message))
