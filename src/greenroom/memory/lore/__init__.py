"""Lorebooks: entries that join the prompt when their keys come up, as in SillyTavern."""

from greenroom.memory.lore.activation import Activation, ActiveEntry, LoreScene, activate
from greenroom.memory.lore.books import (
    Lorebook,
    books_for,
    folder_warnings,
    looks_like_lorebook,
    lorebook_from,
    read_lorebook,
)
from greenroom.memory.lore.entry import LoreEntry, Position

__all__ = [
    "Activation",
    "ActiveEntry",
    "LoreEntry",
    "LoreScene",
    "Lorebook",
    "Position",
    "activate",
    "books_for",
    "folder_warnings",
    "looks_like_lorebook",
    "lorebook_from",
    "read_lorebook",
]
