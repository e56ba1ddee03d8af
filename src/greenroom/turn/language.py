"""Finds the language that a player writes in. Notes in English draw a small model into English unless it is named."""

import asyncio

from greenroom.models.languages import identify, is_english
from greenroom.turn.prompt import Brief

_MESSAGES = 3
_CHARACTERS = 600
_LEAST_WORDS = 4


async def players_language(brief: Brief) -> str:
    """Nothing for English, which needs no note. One line is often too short to tell by, so a few are read."""
    own = (each for each in (*brief.history, brief.message) if each.kind == "player")
    lines = [each.text[:_CHARACTERS] for each in own if each.speaker_id == brief.message.player][-_MESSAGES:]
    text = " ".join(lines)
    if not lines or is_english(lines[-1]) or (text.isascii() and len(text.split()) < _LEAST_WORDS):
        return ""
    language = await asyncio.to_thread(identify, lines[-1], text)
    if language:
        return "" if language == "English" else language
    return "" if is_english(text) else brief.render("players_language")
