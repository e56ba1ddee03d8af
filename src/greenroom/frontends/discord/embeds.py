"""Embeds that keep within Discord's bounds, whatever is put in them."""

import re
from collections.abc import Iterable

import discord

_BLUE = 0x4F7CAC
_TITLE, _DESCRIPTION, _FIELDS, _VALUE, _WHOLE = 256, 4096, 25, 1024, 6000
_ROOM_FOR_A_FOOTER = 40
# discord.py's escape_markdown leaves addresses, mentions and timestamps as they are.
_MARKUP = re.compile(r"[\\*_~`|<\[]|(?<=\w):(?=//)|^[ \t]*+(?:[#>]|-(?=#))", re.MULTILINE)


def embed(title: str, text: str = "", fields: Iterable[tuple[str, str]] = ()) -> discord.Embed:
    """What is too long is cut, and fields that do not fit are counted in the footer. Send one to a message."""
    made = discord.Embed(title=cut(title, _TITLE), description=cut(text, _DESCRIPTION) or None, colour=_BLUE)
    shown = [(cut(name, _TITLE) or "–", cut(value, _VALUE) or "–") for name, value in fields]
    for number, (name, value) in enumerate(shown):
        if number == _FIELDS or len(made) + len(name) + len(value) > _WHOLE - _ROOM_FOR_A_FOOTER:
            made.set_footer(text=f"And {len(shown) - number:,} more.")
            break
        made.add_field(name=name, value=value, inline=False)
    return made


def cut(text: str, most: int) -> str:
    text = text.strip()
    return text if len(text) <= most else text[: most - 1] + "…"


def escape(text: str) -> str:
    """Someone's words, shown as they were typed: no Markdown, link, mention or timestamp."""
    return _MARKUP.sub(lambda found: f"{found[0][:-1]}\\{found[0][-1]}", text)
