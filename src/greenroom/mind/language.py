"""Finds the language that a player writes in. Notes in English draw a small model into English unless it is named."""

import asyncio
import re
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
_SURE = 0.9


async def players_language(brief: Brief) -> str:
    """Nothing for English, which needs no note. One line is often too short to tell by, so a few are read."""
    own = (each for each in (*brief.history, brief.message) if each.kind == "player")
    lines = [each.text[:_CHARACTERS] for each in own if each.speaker_id == brief.message.player][-_MESSAGES:]
    text = " ".join(lines)
    if not lines or _is_english(lines[-1]) or (text.isascii() and len(text.split()) < 3):
        return ""
    for sample in (lines[-1], text):
        code, confidence = (await asyncio.to_thread(_identifier)).classify(sample)
        if confidence >= _SURE:
            return "" if code == "en" else _NAMES[code]
    return "" if _is_english(text) else brief.render("players_language")


def _is_english(text: str) -> bool:
    """Spares most English chats the loading of the identifier."""
    return len(_PLAINLY_ENGLISH.findall(text)) * 8 >= max(len(text.split()), 1)


@cache
def _identifier() -> "LanguageIdentifier":
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(list(_NAMES))
    return identifier
