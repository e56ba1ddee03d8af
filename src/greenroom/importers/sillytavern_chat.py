"""SillyTavern's chat files: JSON Lines, with a header that has no `mes`."""

from collections.abc import Sequence

from greenroom.project.documents import Document
from greenroom.types import Json, Line

_HEADER_KEYS = {"chat_metadata", "user_name", "character_name"}


def looks_like_chat(first: Json) -> bool:
    return isinstance(first, dict) and ("mes" in first or bool(_HEADER_KEYS & first.keys()))


def chat_lines(documents: Sequence[Document]) -> list[Line]:
    """Each message's chosen text. Its other swipes and its reasoning are not dialogue."""
    lines = []
    for number, document in enumerate(documents):
        given = document.value
        if isinstance(given, dict) and "mes" in given:
            lines.append(Line(str(given.get("name") or ""), str(given["mes"] or "")))
        elif number:
            raise document.error("this line is not a message: it has no 'mes'.")
    return lines
