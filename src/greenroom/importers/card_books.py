"""Gathers a character's lore into the one book that a card can hold."""

from collections.abc import Iterator
from contextlib import suppress

from pydantic.alias_generators import to_snake

from greenroom.cast.catalog import Actor
from greenroom.errors import InputError
from greenroom.memory.lore import books_for
from greenroom.memory.lore.books import entries_in
from greenroom.memory.lore.entry import Entry, read_entry
from greenroom.project.documents import dig, read_document
from greenroom.project.folder import Project
from greenroom.project.listing import fold
from greenroom.types import Json, JsonObject

_POSITIONS = ("before_char", "after_char", "note_top", "note_bottom", "depth", "before_examples", "after_examples")
# A place in the prompt that only SillyTavern has.
_OUTLET = 7
# What stands on a card's entry itself, in either spelling. The rest of a world file's fields go under `extensions`.
_ON_THE_ENTRY = {"uid", "id", "key", "keys", "keysecondary", "secondary_keys", "content", "comment", "name"}
_ON_THE_ENTRY |= {"constant", "selective", "order", "insertion_order", "enabled", "disable", "position", "use_regex"}
_ON_THE_ENTRY |= {"extensions", "character_filter", "text", "entry", "keywords"}
_STAY_IN_CAMEL_CASE = {"selective_logic": "selectiveLogic", "use_probability": "useProbability"}
_IN_SNAKE_CASE = {*Entry.model_fields, "display_index", "automation_id", "outlet_name", "match_creator_notes"}
_IN_SNAKE_CASE |= {"match_persona_description", "match_character_depth_prompt"}


def book_of(project: Project, actor: Actor) -> JsonObject | None:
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


def _from_files(project: Project, actor: Actor) -> Iterator[JsonObject]:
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
