"""Tells which language a text is in."""

import re
import threading
from functools import cache
from typing import TYPE_CHECKING

import regex

from greenroom.project.languages import NAMES

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

FOREIGN = "The built-in judge reads only English."

# Each more would make short lines harder to tell apart.
_CODES = "ar cs de el en es fr he hi id it ja ko nl pl pt ru sv th tr uk vi zh"
_PLAINLY_ENGLISH = re.compile(
    r"\b(?:the|you|your|and|what|where|who|how|why|this|that|with|have|it|my|of|are|can|please|thanks|hello|(?-i:I))\b",
    re.IGNORECASE,
)
_LETTER, _LATIN = regex.compile(r"\p{L}"), regex.compile(r"\p{Latin}")
_OTHER_SCRIPT = regex.compile(r"(?V1)[\p{L}--\p{Latin}]")
_LOADING = threading.Lock()
_SURE, _HARDLY = 0.9, 0.01
_CHARACTERS = 600


def is_foreign(text: str) -> bool:
    """Whether it is surely not English. A word or two in Latin letters is seldom enough to tell."""
    text = text[:_CHARACTERS]
    if len(_LATIN.findall(text)) * 2 < len(_LETTER.findall(text)):
        return True
    if is_english(text):
        return False
    identifier = _identifier()
    # "Sí, claro" could be several languages, but hardly English. A name in another script says nothing.
    latin = _OTHER_SCRIPT.sub("", text)
    return bool(identifier and dict(identifier.rank(latin))["en"] < _HARDLY)


def identify(*samples: str) -> str | None:
    """The language of the first sample that leaves no doubt. The first call is slow."""
    identifier = _identifier()
    guesses = map(identifier.classify, samples) if identifier else ()
    return next((NAMES.get(code) for code, confidence in guesses if confidence >= _SURE), None)


def is_english(text: str) -> bool:
    """Spares most English chats the loading of the identifier."""
    return len(_PLAINLY_ENGLISH.findall(text)) * 8 >= max(len(text.split()), 1)


def _identifier() -> "LanguageIdentifier | None":
    with _LOADING:
        return _load()


@cache
def _load() -> "LanguageIdentifier | None":
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    try:
        identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    except OSError:
        # It unpacks itself into a temporary file, and a full disk must not cost the reply.
        return None
    identifier.set_languages(_CODES.split())
    return identifier
