"""Writes a world's journals, notepads and added memories as Markdown."""

import re
from collections.abc import Sequence

from greenroom.comparisons import quoted
from greenroom.memory.recall.store import MEMBERS
from greenroom.timeline.scopes import circle_and_player
from greenroom.types import AddedMemory, JournalEntry, Notepad

# What could start a heading, a link, an image, HTML or a code fence. Emphasis and lists are harmless.
_MARKUP = re.compile(r"[\\`<\[]|^[ \t]*[#>=~|]|^[ \t]*-(?=-*[ \t]*$)", re.MULTILINE)


def as_markdown(journal: Sequence[JournalEntry], notepads: Sequence[Notepad], added: Sequence[AddedMemory]) -> str:
    blocks: list[str] = []
    for character in sorted({each.character for kind in (journal, notepads, added) for each in kind}):
        blocks.append(f"# {'Groups' if character == MEMBERS else _line(character)}")
        sections = {
            "Journal": [_entry(entry) for entry in journal if entry.character == character],
            "Notepads": [
                f"### {_line(pad.player)} ({_line(where(pad.scope))})\n\n{_text(pad.text)}"
                for pad in notepads
                if pad.character == character
            ],
            "Added memories": [
                f"- {_line(note.text)} ({_line(', '.join([where(note.scope), *rules_of(note)]))})"
                for note in added
                if note.character == character
            ],
        }
        blocks += [block for title, items in sections.items() if items for block in (f"## {title}", *items)]
    return "".join(f"{block}\n\n" for block in blocks).removesuffix("\n")


def where(scope: str) -> str:
    circle, player = circle_and_player(scope)
    return f"in private with {player}" if player is not None else f"in {circle}" if circle else "in public"


def rules_of(note: AddedMemory) -> list[str]:
    return ["pinned"] * note.pinned + [f"{name} {quoted(value)}" for name, value in note.conditions.items()]


def _entry(entry: JournalEntry) -> str:
    felt = entry.reflection
    looking_back = " ".join(
        filter(None, (felt["emotion"] and f"({felt['emotion']})", felt["inner_thought"], felt["reason"]))
    )
    heading = _line(f"{entry.at[:10]}: {entry.title or 'Untitled'} ({where(entry.scope)})")
    return f"### {heading}\n\n{_text(entry.text)}" + (looking_back and f"\n\n> {_line(looking_back)}")


def _text(text: str) -> str:
    return _MARKUP.sub(lambda found: f"{found[0][:-1]}\\{found[0][-1]}", text)


def _line(text: str) -> str:
    return _text(" ".join(text.split()))
