"""Finds the language that a player writes in. Notes in English draw a small model into English unless it is named."""

import asyncio
import re
import threading
from functools import cache
from typing import TYPE_CHECKING

from greenroom.mind.prompt import Brief

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

_NAMES = {
    **{"ar": "Arabic", "cs": "Czech", "de": "German", "el": "Greek", "en": "English", "es": "Spanish"},
    **{"fr": "French", "he": "Hebrew", "hi": "Hindi", "id": "Indonesian", "it": "Italian", "ja": "Japanese"},
    **{"ko": "Korean", "nl": "Dutch", "pl": "Polish", "pt": "Portuguese", "ru": "Russian", "sv": "Swedish"},
    **{"th": "Thai", "tr": "Turkish", "uk": "Ukrainian", "vi": "Vietnamese", "zh": "Chinese"},
}
_PLAINLY_ENGLISH = re.compile(
    r"\b(?:the|you|your|and|what|where|who|how|why|this|that|with|have|it|my|of|are|can|please|thanks|hello|(?-i:I))\b",
    re.IGNORECASE,
)
_MESSAGES = 3
_CHARACTERS = 600
_LEAST_WORDS = 4
_LOADING = threading.Lock()
_SURE = 0.9


async def players_language(brief: Brief) -> str:
    """Nothing for English, which needs no note. One line is often too short to tell by, so a few are read."""
    own = (each for each in (*brief.history, brief.message) if each.kind == "player")
    lines = [each.text[:_CHARACTERS] for each in own if each.speaker_id == brief.message.player][-_MESSAGES:]
    text = " ".join(lines)
    if not lines or _is_english(lines[-1]) or (text.isascii() and len(text.split()) < _LEAST_WORDS):
        return ""
    language = await asyncio.to_thread(_identify, lines[-1], text)
    if language:
        return "" if language == "English" else language
    return "" if _is_english(text) else brief.render("players_language")


def _identify(*samples: str) -> str | None:
    with _LOADING:
        identifier = _identifier()
    guesses = map(identifier.classify, samples) if identifier else ()
    return next((_NAMES.get(code) for code, confidence in guesses if confidence >= _SURE), None)


def _is_english(text: str) -> bool:
    """Spares most English chats the loading of the identifier."""
    return len(_PLAINLY_ENGLISH.findall(text)) * 8 >= max(len(text.split()), 1)


@cache
def _identifier() -> "LanguageIdentifier | None":
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    try:
        identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    except OSError:
        # It unpacks itself into a temporary file, and a full disk must not cost the reply.
        return None
    identifier.set_languages(list(_NAMES))
    return identifier
