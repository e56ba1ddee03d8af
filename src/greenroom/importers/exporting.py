"""Writes a character as a card that SillyTavern opens, with its scenario and lore inside."""

import json
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from functools import reduce
from operator import getitem
from pathlib import Path

from pydantic.alias_generators import to_snake

from greenroom.cast.catalog import LoadedCharacter
from greenroom.characters.cards import body_of
from greenroom.characters.character import Character
from greenroom.characters.containers import pack_png, portrait_in, repack_card
from greenroom.errors import InputError, counted
from greenroom.memory.lore import books_for
from greenroom.memory.lore.books import entries_in
from greenroom.memory.lore.entry import LoreEntry, read_entry
from greenroom.project.archives import is_archive
from greenroom.project.documents import dig, read_document
from greenroom.project.files import file_name, fold, read_bytes
from greenroom.project.folder import Project
from greenroom.project.settings import CardSettings
from greenroom.scenario.nodes import Subtree
from greenroom.scenario.tree import Node
from greenroom.types import Json, JsonObject

_POSITIONS = ("before_char", "after_char", "note_top", "note_bottom", "depth", "before_examples", "after_examples")
# A place in the prompt that only SillyTavern has.
_OUTLET = 7
# What stands on a card's entry itself, in either spelling. The rest of a world file's fields go under `extensions`.
_ON_THE_ENTRY = {"uid", "id", "key", "keys", "keysecondary", "secondary_keys", "content", "comment", "name"}
_STAY_IN_CAMEL_CASE = {"selective_logic": "selectiveLogic", "use_probability": "useProbability"}
_IN_SNAKE_CASE = {*LoreEntry.model_fields, "display_index", "automation_id", "outlet_name", "match_creator_notes"}

_V2 = {"spec": "chara_card_v2", "spec_version": "2.0"}
_V3 = {"spec": "chara_card_v3", "spec_version": "3.0"}
_V1_FIELDS = ("name", "description", "personality", "scenario", "first_mes", "mes_example")
# A persona's own words for what a card has under other names.
_PERSONA_FIELDS = {*_V1_FIELDS, "setting", "location", "objective", "greeting", "examples"}
# How a V3 card refers to a file inside its CHARX or PNG. The spelling is the standard's.
_PACKED = ("embeded://", "__asset:")
_MOVED_INSIDE = {"nickname", "character_book", "extensions", "alternate_greetings"}


_ON_THE_ENTRY |= {"constant", "selective", "order", "insertion_order", "enabled", "disable", "position", "use_regex"}


_ON_THE_ENTRY |= {"extensions", "character_filter", "text", "entry", "keywords"}


_IN_SNAKE_CASE |= {"match_persona_description", "match_character_depth_prompt"}


def book_of(project: Project, actor: LoadedCharacter) -> JsonObject | None:
    """The card's own book as it was written, and then what the character knows from `lore/`."""
    character = actor.character
    own = dig(character.document.value, *map(str, character.book_location)) if character.book_location else {}
    entries = [each if _in_card_spelling(each) else for_a_card(each) for each in _entries(own)]
    known = {_gist(each) for each in entries}
    # An entry with no id gets its place in the list for one.
    number = max([len(entries), *(each["id"] + 1 for each in entries if isinstance(each.get("id"), int))])
    for given in _from_files(project, actor):
        if _gist(given) not in known:
            known.add(_gist(given))
            entries.append({"id": number} | for_a_card(given))
            number += 1
    if not own and not entries:
        return None
    return {"name": f"{character.name}'s lore", **own, "extensions": own.get("extensions") or {}, "entries": entries}


def _from_files(project: Project, actor: LoadedCharacter) -> Iterator[JsonObject]:
    """An entry that is meant for other characters stays behind: a card's book has no filter."""
    names = {fold(actor.id), *map(fold, actor.character.names)}
    for path in books_for(project.settings.lore, project.root / "lore", actor.id):
        with suppress(InputError):  # The actor's warnings tell of it.
            for given in _entries(read_document(path).value):
                only = read_entry(given, 0)[0].character_filter
                if not (only and only.names) or names.isdisjoint(map(fold, only.names)) == only.is_exclude:
                    yield given


def _entries(book: Json) -> list[JsonObject]:
    return [each for each in entries_in(book) or () if isinstance(each, dict)]


def _in_card_spelling(given: JsonObject) -> bool:
    return isinstance(given.get("keys"), list) and given.keys() >= {"content", "enabled", "insertion_order"}


def _gist(given: JsonObject) -> tuple[object, ...]:
    entry = read_entry(given, 0)[0]
    return entry.keys, entry.secondary_keys, entry.content, str(entry.state)


def for_a_card(given: JsonObject) -> JsonObject:
    entry = read_entry(given, 0)[0]
    extensions = dict(given["extensions"]) if isinstance(given.get("extensions"), dict) else {}
    for key, value in given.items():
        snake = to_snake(key)
        # As when it is read: a world file's own fields win over its `extensions`, and a card's lose to them.
        if snake not in _ON_THE_ENTRY and ("key" in given or snake not in extensions):
            extensions[_STAY_IN_CAMEL_CASE.get(snake, snake if snake in _IN_SNAKE_CASE else key)] = value
    content, position = given.get("content"), given.get("position")
    return {
        "keys": [*entry.keys],
        "secondary_keys": [*entry.secondary_keys],
        "comment": given.get("comment") or given.get("name") or "",
        "content": content if isinstance(content, str) else entry.content,
        "constant": entry.constant,
        "selective": entry.selective,
        "insertion_order": int(entry.order) if entry.order % 1 == 0 else entry.order,
        "enabled": entry.enabled and not entry.disable,
        "position": "before_char" if entry.position == "before_char" else "after_char",
        "use_regex": False,
        "extensions": extensions | {"position": position if position == _OUTLET else _POSITIONS.index(entry.position)},
    }


@dataclass(frozen=True)
class ExportedFile:
    """`name` is a file name for `data`. `warnings` tell what a card cannot hold."""

    name: str
    data: bytes
    warnings: tuple[str, ...]


def export_card(project: Project, actor: LoadedCharacter, png: bool, packed: bool) -> ExportedFile:
    """With `packed`, a CHARX card stays one, and keeps its pictures and scripts."""
    card, warnings = _as_card(actor.character), list(actor.warnings)
    data = card["data"]
    if book := book_of(project, actor):
        data["character_book"] = book
    elif not isinstance(data.get("character_book"), dict):
        data.pop("character_book", None)
    if (name := dig(data, "character_book", "name")) and not data["extensions"].get("world"):
        # SillyTavern uses only the book that this names.
        data["extensions"]["world"] = name
    if ours := _our_extension(actor, data["extensions"].get("greenroom")):
        data["extensions"]["greenroom"] = ours
    if declared := [name for name in actor.settings.actions if name in project.settings.actions]:
        warnings.append(f"A card names its actions, but cannot declare them: {', '.join(declared)}.")
    text, file = (json.dumps(card, ensure_ascii=False, indent=2) + "\n").encode(), actor.character.document.file
    if isinstance(file, Path) and file.is_file() and is_archive(whole := read_bytes(file)):
        if packed:
            return ExportedFile(f"{file_name(actor.id)}.charx", repack_card(whole, file, lambda _: text), (*warnings,))
        warnings.append("Only an export as .charx keeps the pictures and scripts that are packed with this card.")
    elif named := sum(str(dig(each, "uri")).startswith(_PACKED) for each in _typed(data.get("assets"), [])):
        warnings.append(f"The card names {counted(named, 'packed file')}. Only a PNG's own picture is exported.")
    if not png:
        return ExportedFile(f"{file_name(actor.id)}.json", text, tuple(warnings))
    # Tools that know only V2 read `chara`.
    versions = {"chara": card} if card["spec"] == _V2["spec"] else {"chara": card | _V2, "ccv3": card}
    chunks = {keyword: json.dumps(each, ensure_ascii=False).encode() for keyword, each in versions.items()}
    return ExportedFile(f"{file_name(actor.id)}.png", pack_png(_portrait(project, actor), chunks), tuple(warnings))


def _as_card(character: Character) -> JsonObject:
    """The card as it was written, with each field that V2 requires. An older card or a persona becomes V2."""
    card: JsonObject = deepcopy(character.document.value)
    if not body_of(card)[1]:
        card = {key: value for key, value in card.items() if key.lower() not in _PERSONA_FIELDS}
        card["data"] = {key: card.pop(key) for key in [*card] if key in _MOVED_INSIDE}
    data = card["data"]
    if "extensions" not in data or not isinstance(data["extensions"], dict):
        data["extensions"] = {}
    setting = {"": character.setting, "Location: ": character.location, "Objective: ": character.objective}
    tags = data.get("tags") or card.get("tags")
    fields: JsonObject = {
        "name": character.name,
        "description": character.description,
        "personality": character.personality,
        "scenario": "\n".join(label + text for label, text in setting.items() if text),
        "first_mes": character.greeting,
        "mes_example": "\n".join(f"<START>\n{example}" for example in character.examples),
        "system_prompt": character.system_prompt,
        "post_history_instructions": character.post_history,
        "alternate_greetings": [*character.alternate_greetings],
        **{name: _typed(card.get(name), "") for name in ("creator", "character_version")},
        "creator_notes": _typed(card.get("creator_notes") or card.get("creatorcomment"), ""),
        "tags": [tag.strip() for tag in tags.split(",") if tag.strip()] if isinstance(tags, str) else _typed(tags, []),
    }
    for name, value in fields.items():
        data[name] = _typed(data.get(name), value) or value
    is_v3 = str(card.get("spec")).lower() == _V3["spec"]
    version = _V3 | {"spec_version": str(card.get("spec_version") or "3.0")} if is_v3 else _V2
    return card | version | {name: data[name] for name in _V1_FIELDS}


def _typed(given: Json, default: Json) -> Json:
    """What was given, if it is of the type that the format asks for."""
    if isinstance(default, str) and isinstance(given, int | float):
        return str(given)
    return given if isinstance(given, type(default)) else default


def _our_extension(actor: LoadedCharacter, written: Json) -> JsonObject:
    """The settings that apply to the character here, over those in its card. Never a path, provider or address."""
    ours = {key: value for key, value in _typed(written, {}).items() if key not in ("scenario", "models")}
    defaults = CardSettings().model_dump(mode="json")
    for name, value in actor.settings.model_dump(mode="json", include=set(defaults)).items():
        if name in ours or value != defaults[name]:
            ours[name] = value
    return ours | ({"scenario": _inlined(actor.tree.nodes[0])} if actor.tree else {})


def _inlined(node: Node) -> JsonObject:
    """The node as it was written, with each subtree in its place. A wrapper's child is one object, never a list."""
    if isinstance(node, Subtree):
        return _inlined(node.children[0])
    written: JsonObject = dict(reduce(getitem, node.place.location, node.place.document.value))
    written.pop("$schema", None)
    if node.children:
        field = node.children[0].place.location[len(node.place.location)]
        children = [*map(_inlined, node.children)]
        written[str(field)] = children if field == "nodes" else children[0]
    return written


def _portrait(project: Project, actor: LoadedCharacter) -> bytes | None:
    """The card's own picture, or one that shares the persona's name."""
    file = actor.character.document.file
    for path in (file, project.root / "characters" / f"{file_name(actor.id)}.png"):
        if isinstance(path, Path) and path.is_file() and (picture := portrait_in(read_bytes(path), path)):
            return picture
    return None
