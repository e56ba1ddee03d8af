"""Checks a client's history, and works out who said each message, to whom, and who heard it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from greenroom import arguments, limits
from greenroom.cast.catalog import Roster
from greenroom.errors import InputError, NotFoundError
from greenroom.timeline.messages import Kind, NewMessage
from greenroom.timeline.syncing import History
from greenroom.timeline.syncing.matching import ClientMessage
from greenroom.timeline.syncing.tree import normalised
from greenroom.types import Json, Player

_KINDS: Mapping[str, Kind] = {
    "player": "player",
    "character": "character",
    "event": "event",
    "user": "player",
    "assistant": "character",
    "system": "event",
}


@dataclass(frozen=True, slots=True)
class _Given:
    text: str
    kind: Kind | None
    id: str | None
    speaker_id: str | None
    speaker: str | None
    at: str | None
    present: tuple[str, ...] | None

    @property
    def label(self) -> str | None:
        return self.speaker_id or self.speaker


@dataclass(frozen=True)
class _Cast:
    """`ids` are by whatever the client calls a character, and `names` by id. Both lack strangers."""

    ids: dict[str, str]
    names: dict[str, str]
    default: str | None
    present: tuple[str, ...]


async def read_history(
    roster: Roster,
    world: str,
    messages: Sequence[Mapping[str, Json]],
    character: str | None,
    player: Player | None,
    present: Sequence[str],
) -> History:
    if not isinstance(messages, list | tuple):
        raise InputError(f"messages should be a list, not {type(messages).__name__}.")
    if len(messages) > limits.HISTORY_MESSAGES:
        raise InputError(
            f"messages lists {len(messages):,}; the limit is {limits.HISTORY_MESSAGES:,}. Leave out the oldest."
        )
    given, places = list[_Given](), dict[str, int]()
    for index, each in enumerate(messages):
        try:
            given.append(_checked(each))
            if (id := given[-1].id) and places.setdefault(id, index) != index:
                raise InputError(f"the id '{id}' is that of messages[{places[id]}] too. Give each its own.")
        except InputError as error:
            raise InputError(f"messages[{index}]: {error}") from None
    cast = await _cast(roster, world, given, character, arguments.several("present", present))

    stored, replier = list[NewMessage](), None
    # Backwards, since a message is addressed to whoever answered it.
    for index in reversed(range(len(given))):
        try:
            stored.append(_as_new(given[index], cast, player, replier))
        except InputError as error:
            raise InputError(f"messages[{index}]: {error}") from None
        replier = stored[-1].character
    stored.reverse()
    entries = [
        ClientMessage(each.kind, normalised(new.text), new.id, new.speaker_id if _is_sure(each, new) else None)
        for each, new in zip(given, stored, strict=True)
    ]
    return History(entries, stored)


def _is_sure(given: _Given, new: NewMessage) -> bool:
    """Of who spoke. Players change their names, and a default may not hold for what was said before."""
    return bool(given.speaker_id or (given.speaker and new.kind == "character"))


def _checked(given: Json) -> _Given:
    if not isinstance(given, Mapping):
        raise InputError(f"should be a mapping with text and kind, not {type(given).__name__}.")
    kind, id, speaker_id = given.get("kind") or given.get("role"), given.get("id"), given.get("speaker_id")
    speaker, present = given.get("speaker"), given.get("present")
    # A message may also name its speaker as `send` does, where `character` is whom a player addresses.
    if given.get("player") and kind in (None, "player", "user"):
        player = arguments.player(given["player"])
        kind, speaker_id, speaker = "player", player.id, player.name
    elif given.get("character") and kind in (None, "character", "assistant"):
        kind, speaker_id = "character", given["character"]
    if not (kind in (None, *_KINDS) and (kind or speaker or speaker_id)):
        raise InputError(f"kind should be player, character or event, not {kind!r:.60}.")
    if not isinstance(present, str | list | tuple | None):
        raise InputError(f"present should be a list of characters, not {present!r:.60}.")
    return _Given(
        arguments.text(given.get("text", given.get("content"))),
        _KINDS[kind] if kind else None,
        None if id is None else arguments.identifier("id", _as_text(id)),
        None if speaker_id in (None, "") else arguments.identifier("speaker_id", _as_text(speaker_id)),
        arguments.name("speaker", speaker) if speaker else None,
        arguments.moment(given.get("at")),
        None if present is None else _hearers(present),
    )


def _hearers(present: str | Sequence[Json]) -> tuple[str, ...]:
    return tuple(arguments.identifier("present", each) for each in arguments.several("present", present))


def _as_text(id: Json) -> Json:
    return str(id) if type(id) is int else id


async def _cast(roster: Roster, world: str, given: list[_Given], character: str | None, present: list[str]) -> _Cast:
    ids, names = dict[str, str](), dict[str, tuple[str, ...]]()

    async def meet(label: str | None) -> str:
        ((id, own),) = (await roster.names(world, [label])).items()
        ids[label or id], names[id] = id, own
        return id

    default = await meet(character) if character else None
    expected = [*filter(None, [default]), *[await meet(each) for each in present]]
    for label in arguments.several("present", list({each for message in given for each in message.present or ()})):
        await meet(label)
    if not expected:
        with suppress(InputError):
            expected = [await meet(None)]
    speakers = {each.label: each for each in given if each.label and each.kind in ("character", None)}
    for label in arguments.several("speakers", [label for label in speakers if label not in ids]):
        try:
            await meet(label)
        except NotFoundError:
            if not speakers[label].speaker_id and (id := called(roster, label, names)):
                ids[label] = await meet(id)
    expected = expected or list(names)
    if given and not expected:
        await meet(None)
    default = default or (expected[0] if len(set(expected)) == 1 else None)
    return _Cast(ids, {id: own[0] for id, own in names.items()}, default, tuple(dict.fromkeys(expected)))


def called(roster: Roster, name: str, here: Mapping[str, Sequence[str]]) -> str | None:
    """The character with this name: one who is here, perhaps with a surname added, or else one of the project's."""
    name = name.casefold()
    for wanted in (name, name.partition(" ")[0]):
        for id, own in here.items():
            if wanted in map(str.casefold, (id, *own)):
                return id
    for id in roster.catalog.files():
        with suppress(InputError):
            if name in map(str.casefold, roster.catalog.names(id)):
                return id
    return None


def _as_new(given: _Given, cast: _Cast, player: Player | None, replier: str | None) -> NewMessage:
    label = given.label
    kind = given.kind or ("character" if label in cast.ids else "player")
    present = cast.present if given.present is None else tuple(cast.ids[each] for each in given.present)
    player_id = player.id if player else ""
    if kind == "event":
        speaker_id, speaker, character = given.speaker_id or "", given.speaker or "", None
    elif kind == "character":
        character = cast.ids.get(label) if label else cast.default
        if not (speaker_id := character or label or ""):
            raise InputError("say which character spoke, in its speaker_id or in `character`.")
        speaker = given.speaker or cast.names.get(speaker_id) or arguments.name("speaker_id", speaker_id)
    else:
        if player and (given.speaker_id == player.id if given.speaker_id else given.speaker in (None, player.name)):
            speaker_id, speaker = player.id, given.speaker or player.name
        elif label:
            speaker_id, speaker = label, given.speaker or arguments.name("speaker_id", label)
        else:
            raise InputError("say which player spoke, in its speaker_id or in `player`.")
        player_id = speaker_id
        character = next((each for each in (replier, cast.default) if each in present), None)
        character = character or (replier if given.present is None else None)
    if character and character not in present:
        present = (*present, character)
    return NewMessage(kind, speaker_id, speaker, given.text, present, player_id, character, id=given.id, at=given.at)


def marked(history: History, *, sentiment: bool, memory: bool, old: bool) -> History:
    marks = {"rated": sentiment and not old, "journaled": memory and not old}
    return replace(history, marks={name: False for name, wanted in marks.items() if not wanted}, old=old)
