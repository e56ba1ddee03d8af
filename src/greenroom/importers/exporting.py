"""Writes a character as a card that SillyTavern opens, with its scenario and lore inside."""

import json
from copy import deepcopy
from dataclasses import dataclass
from functools import reduce
from operator import getitem
from pathlib import Path

from greenroom.cast.catalog import Actor
from greenroom.characters.cards import body_of
from greenroom.characters.character import Character
from greenroom.characters.containers import pack_png, portrait_in
from greenroom.importers.card_books import book_of
from greenroom.importers.report import counted
from greenroom.project.documents import dig
from greenroom.project.files import read_bytes
from greenroom.project.folder import Project
from greenroom.project.names import file_name
from greenroom.project.settings import CardSettings
from greenroom.scenario.tree import Node, Subtree
from greenroom.types import Json, JsonObject

_V2 = {"spec": "chara_card_v2", "spec_version": "2.0"}
_V3 = {"spec": "chara_card_v3", "spec_version": "3.0"}
_V1_FIELDS = ("name", "description", "personality", "scenario", "first_mes", "mes_example")
# A persona's own words for what a card has under other names.
_PERSONA_FIELDS = {*_V1_FIELDS, "setting", "location", "objective", "greeting", "examples"}
# How a V3 card refers to a file inside its CHARX or PNG. The spelling is the standard's.
_PACKED = ("embeded://", "__asset:")
_MOVED_INSIDE = {"nickname", "character_book", "extensions", "alternate_greetings"}


@dataclass(frozen=True)
class ExportedCard:
    """`name` is a file name for `data`. `warnings` tell what a card cannot hold."""

    name: str
    data: bytes
    warnings: tuple[str, ...]


def export_card(project: Project, actor: Actor, png: bool) -> ExportedCard:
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
    if packed := sum(str(dig(each, "uri")).startswith(_PACKED) for each in _typed(data.get("assets"), [])):
        warnings.append(f"The card names {counted(packed, 'packed file')}. Only a PNG's own picture is exported.")
    if not png:
        text = json.dumps(card, ensure_ascii=False, indent=2) + "\n"
        return ExportedCard(f"{file_name(actor.id)}.json", text.encode(), tuple(warnings))
    # Tools that know only V2 read `chara`.
    versions = {"chara": card} if card["spec"] == _V2["spec"] else {"chara": card | _V2, "ccv3": card}
    chunks = {keyword: json.dumps(each, ensure_ascii=False).encode() for keyword, each in versions.items()}
    return ExportedCard(f"{file_name(actor.id)}.png", pack_png(_portrait(project, actor), chunks), tuple(warnings))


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


def _our_extension(actor: Actor, written: Json) -> JsonObject:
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


def _portrait(project: Project, actor: Actor) -> bytes | None:
    """The card's own picture, or one that shares the persona's name."""
    file = actor.character.document.file
    for path in (file, project.root / "characters" / f"{file_name(actor.id)}.png"):
        if isinstance(path, Path) and path.is_file() and (picture := portrait_in(read_bytes(path), path)):
            return picture
    return None
