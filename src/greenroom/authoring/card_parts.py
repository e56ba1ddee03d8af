"""Shows the persona, the tree or the lore inside a PNG, CHARX or JSON card as text, and puts an edit back."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Literal, TypeAlias

from greenroom.characters.cards import body_of, looks_like_character
from greenroom.characters.containers import repack_card, unpack_card
from greenroom.errors import InputError
from greenroom.project.documents import as_yaml, dig, parse_document
from greenroom.project.files import decode
from greenroom.types import Json, JsonObject

Part: TypeAlias = Literal["file", "persona", "tree", "lore"]
_Change: TypeAlias = Callable[[JsonObject], None]

_NOT_PERSONA = {"spec", "spec_version", "data", "extensions", "character_book", "assets"}


def parts_of(data: bytes, path: Path) -> list[Part]:
    """The usual one first. YAML, and JSON with comments, are edited whole: writing them anew would lose comments."""
    packed = unpack_card(data, path) is not None
    if not packed:
        try:
            if not looks_like_character(json.loads(decode(data))):
                return ["file"]
        except (ValueError, RecursionError):
            return ["file"]
    has: dict[Part, bool] = {"persona": True, "tree": bool(_tree(_card(data, path))), "lore": True, "file": not packed}
    return [part for part in has if has[part]]


def part_text(data: bytes, path: Path, part: Part) -> str:
    if part not in parts_of(data, path):
        raise InputError(f"this has no '{part}' to edit on its own.", path)
    if part == "file":
        return decode(data)
    card = _card(data, path)
    if part == "lore":
        # As JSON, since a book may be longer than YAML can be.
        return json.dumps(_book(card), ensure_ascii=False, indent=2) + "\n"
    return as_yaml(_tree(card) if part == "tree" else _persona(card))


def with_part(data: bytes, path: Path, part: Part, text: str) -> bytes:
    """The file, with everything but that part as it was."""
    if part == "file":
        return (text.replace("\n", "\r\n") if b"\r\n" in data else text).encode()
    edited = parse_document(text, path).value
    if not isinstance(edited, dict) or not edited:
        example = {"tree": "type", "lore": "entries"}.get(part, "name")
        raise InputError(f"a {part} is a list of fields, such as {example}: ...", path)
    if part == "persona":
        change = _set_persona(_persona(_card(data, path)), edited, path)
    else:
        change = _set_tree(edited) if part == "tree" else _set_book(edited)
    if unpack_card(data, path) is not None:
        return repack_card(data, path, lambda card: _changed(card, path, change))
    return _changed(data, path, change, indent=2) + b"\n"


def _card(data: bytes, path: Path) -> JsonObject:
    text = decode(unpack_card(data, path) or data)
    # The plain parser first, since ours tidies values that an edit should leave alone.
    try:
        card = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        card = parse_document(text, path).value
    if not isinstance(card, dict):
        raise InputError("the character data in this card is damaged. Download the card again.", path)
    return card


def _tree(card: JsonObject) -> Json:
    found = dig(body_of(card)[0], "extensions", "greenroom", "scenario")
    return found if isinstance(found, dict) else None


def _persona(card: JsonObject) -> JsonObject:
    return {
        key: value.replace("\r\n", "\n").strip() if isinstance(value, str) else value
        for key, value in body_of(card)[0].items()
        if key not in _NOT_PERSONA and isinstance(value, str | list)
    }


def _book(card: JsonObject) -> JsonObject:
    found = body_of(card)[0].get("character_book")
    return found if isinstance(found, dict) and found else {"extensions": {}, "entries": []}


def _set_book(book: JsonObject) -> _Change:
    return lambda card: body_of(card)[0].update(character_book=book)


def _set_tree(tree: JsonObject) -> _Change:
    def change(card: JsonObject) -> None:
        if _tree(card):
            body_of(card)[0]["extensions"]["greenroom"]["scenario"] = tree

    return change


def _set_persona(before: JsonObject, after: JsonObject, path: Path) -> _Change:
    if foreign := sorted(_NOT_PERSONA & after.keys()):
        raise InputError(f"'{foreign[0]}' is not part of the persona. Remove it: the card keeps its own.", path)
    changed = {key: "" if value is None else value for key, value in after.items() if value != before.get(key)}

    def change(card: JsonObject) -> None:
        body = body_of(card)[0]
        # Many cards repeat their fields at the top, for older programs.
        card.update({key: value for key, value in changed.items() if key in card})
        body.update(changed)
        for key in before.keys() - after.keys():
            body.pop(key, None)
            card.pop(key, None)

    return change


def _changed(data: bytes, path: Path, change: _Change, indent: int | None = None) -> bytes:
    card = _card(data, path)
    change(card)
    return json.dumps(card, ensure_ascii=False, indent=indent).encode("utf-8", "backslashreplace")
