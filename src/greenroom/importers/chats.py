"""Imports SillyTavern's chats as private conversations, which can be recalled and continued."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from greenroom.characters import made
from greenroom.characters.made import StoredCharacter
from greenroom.errors import InputError, counted
from greenroom.importers.chat_extras import add_swipes, add_variables
from greenroom.importers.importing import CHAT, Importing, Marks, Source, digest, some
from greenroom.importers.sillytavern_chat import ChatLine, chat_lines, header_of
from greenroom.models.output import without_thinking
from greenroom.models.protocol import Completion
from greenroom.project.documents import dig, read_documents
from greenroom.project.files import file_name
from greenroom.storage.database import Transaction
from greenroom.timeline import conversations, messages
from greenroom.types import Json, JsonObject

_KEY_CHARACTERS = 150
_LEFT_BEHIND = {"note_prompt": "author's note", "scenario": "own scenario", "world_info": "link to a lorebook"}


@dataclass
class _Chat:
    """`cast` has the id for each avatar and name that is a character here. `messages` are as `sync` takes them."""

    source: Source
    header: Json
    lines: list[ChatLine]
    player: str
    cast: dict[tuple[str, str], str] = field(default_factory=dict)
    messages: list[JsonObject] = field(default_factory=list)
    # One for each of `messages`.
    kept: list[ChatLine] = field(default_factory=list)

    @property
    def present(self) -> list[str]:
        return [*dict.fromkeys(self.cast.values())]

    @property
    def texts(self) -> list[str]:
        return [message["text"] for message in self.messages]

    @property
    def file_mark(self) -> str:
        return digest(self.source.path.stem)


@dataclass(frozen=True)
class _Place:
    """A conversation that a chat could go to: its live texts, and the marks of what was imported into it."""

    name: str
    marks: Marks
    before: list[str]
    live: list[str]
    is_anothers: bool

    def holds(self, chat: _Chat) -> bool:
        return not self.is_anothers and mark_of(chat.texts) in (*self.before, mark_of(self.live))

    def has_another_branch(self, chat: _Chat) -> bool:
        goes_on = mark_of(chat.texts[: len(self.live)]) == mark_of(self.live)
        return bool(self.before) and chat.file_mark not in self.before and not goes_on


async def import_chats(importing: Importing, sources: Sequence[Source]) -> None:
    taken: set[str] = set()
    for source in sorted(sources, key=lambda source: (source.path.parent, source.path.stem)):
        with importing.reading(source):
            if chat := await asyncio.to_thread(_read, importing, source):
                await _import_chat(importing, chat, taken)


def _read(importing: Importing, source: Source) -> _Chat | None:
    documents = read_documents(source.path)
    header, written = header_of(documents), chat_lines(documents)
    lines = [line for line in written if line.text.strip() and not line.hidden]
    if hidden := sum(line.hidden for line in written):
        importing.tell(source, "skipped", f"{counted(hidden, 'hidden message')}.")
    if own := [what for key, what in _LEFT_BEHIND.items() if dig(header, "chat_metadata", key)]:
        importing.tell(source, "skipped", f"the chat's {', '.join(own)}.")
    names = [line.speaker or "Player" for line in lines if line.kind == "player"]
    if not names or all(line.kind != "character" for line in lines):
        importing.tell(source, "skipped", "nobody has answered anyone in this chat.")
        return None
    player = importing.player or str(_ours(header, "player") or names[0])
    return _Chat(source, header, lines, player)


async def _import_chat(importing: Importing, chat: _Chat, taken: set[str]) -> None:
    source, database, world = chat.source, importing.database, importing.world
    if not await _cast(importing, chat):
        return
    chat.kept, chat.messages = _messages(importing, chat)
    place, id = await database.read(_place, world, chat, taken), chat.present[0]
    taken.add(place.name)
    detail, live = f"{counted(len(chat.messages), 'message')} of {chat.player} with {some(chat.present)}", place.live
    if place.holds(chat):
        importing.tell(source, "present", detail, character=id)
        return
    untouched = place.before[-1] == mark_of(live) if place.before else not live
    # One that was exported comes back with all that is here at its start, or with the mark of all that is here.
    was_exported = dig(chat.header, "chat_metadata", "greenroom_export")
    untouched |= bool(was_exported) and mark_of(live) in (mark_of(chat.texts[: len(live)]), dig(was_exported, "mark"))
    if not untouched or len(live) >= len(chat.messages):
        importing.tell(source, "skipped", "the project has another version of this chat, which is kept.", character=id)
        return
    if not importing.report.dry_run:
        ids = await importing.sync(chat.messages, player=chat.player, present=chat.present, conversation=place.name)
        await add_swipes(importing, place.name, dict(zip(ids, chat.kept, strict=True)), chat.player)
        variables = dig(chat.header, "chat_metadata", "variables")
        await add_variables(importing, place.name, variables, chat.present, chat.player)
        await database.write(place.marks.add, [chat.file_mark, mark_of(chat.texts)])
    detail += f", {len(chat.messages) - len(live):,} of them new" if live else ""
    importing.tell(source, "added", f"{detail}, recalled in private with {chat.player}", character=id)


async def _cast(importing: Importing, chat: _Chat) -> bool:
    """Whoever speaks most is the chat's own character. Others with no card here are only heard."""
    source, path = chat.source, chat.source.path
    speakers = Counter((line.avatar, line.speaker) for line in chat.lines if line.kind == "character")
    main = speakers.most_common(1)[0][0]
    in_its_folder = path.parent.parent.name == "chats"
    chosen = None if source.tavern else await importing.chosen_in_world()
    own = chosen or importing.match(path.parent.name if in_its_folder else "")
    for avatar, name in [main, *speakers]:
        # A line with no avatar is the chat's own character's, under whatever name it had then.
        is_own = (avatar, name) == main or not avatar
        if id := (own if is_own else None) or importing.match(avatar, name):
            chat.cast[avatar, name] = id
    if not chat.cast and source.tavern:
        importing.tell(source, "skipped", f"the card of {main[1]} is gone. Name the file to import it anyway.")
    elif not chat.cast:
        if not any(main):
            raise InputError("this chat does not name its character. Add --character ID.", path)
        chat.cast[main] = await _stand_in(importing, source, file_name(main[0] or main[1]), main[1] or main[0])
    elif strangers := sorted({name for avatar, name in speakers if (avatar, name) not in chat.cast}):
        importing.tell(source, "note", f"{some(strangers)}: no card here, so the others only remember hearing them.")
    return bool(chat.cast)


async def _stand_in(importing: Importing, source: Source, id: str, name: str) -> str:
    """Holds the memories until a card takes its place."""

    def make(transaction: Transaction) -> None:
        if not made.find(transaction, importing.world, [id]):
            made.put(transaction, conversations.open_world(transaction, importing.world), StoredCharacter(id, name))

    if not importing.report.dry_run:
        await importing.database.write(make)
    advice = f"import it as '{id}.png' or '{id}.json', or import this chat again with --character ID"
    importing.tell(source, "note", f"{name} has no card here. To give these memories to one, {advice}.", character=id)
    return id


def _messages(importing: Importing, chat: _Chat) -> tuple[list[ChatLine], list[JsonObject]]:
    markers = importing.project.settings.replies.thinking_markers
    at, seen = next((line.at for line in chat.lines if line.at), None), Counter[str]()
    kept, listed = [], []
    for line in chat.lines:
        at, text = line.at or at, line.text
        id = line.id
        while seen[id]:
            seen[line.id] += 1
            id = f"{line.id}~{seen[line.id]}"
        seen[id] = 1
        message = {"kind": line.kind, "at": at, "id": id}
        if line.kind == "player":
            message |= {"speaker": line.speaker, "speaker_id": chat.player}
        elif line.kind == "character":
            message |= {"speaker": line.speaker, "speaker_id": chat.cast.get((line.avatar, line.speaker), line.speaker)}
            text = without_thinking(Completion(text), markers).text
        if text:
            kept.append(line)
            listed.append(message | {"text": text} | ({} if line.id else {"id": None}))
    return kept, listed


def _place(transaction: Transaction, world: str, chat: _Chat, taken: set[str]) -> _Place:
    """Named as our extension names it. A chat's branches and copies may share that name, and then each gets its own."""
    metadata, first = dig(chat.header, "chat_metadata"), [(line.id, line.text) for line in chat.lines[:2]]
    key = str(_ours(chat.header, "conversation") or dig(metadata, "integrity") or "")[:_KEY_CHARACTERS]
    key = key or f"sillytavern/{digest(first, dig(metadata, 'main_chat') and chat.source.path.stem)}"
    shared = _look_at(transaction, world, key, chat)
    own = _look_at(transaction, world, f"{key}/{digest(chat.source.path.stem, chat.present, chat.player)}", chat)
    if own.before:
        return own
    is_free = key not in taken and not shared.is_anothers and not shared.has_another_branch(chat)
    return shared if is_free or shared.holds(chat) else own


def _look_at(transaction: Transaction, world: str, name: str, chat: _Chat) -> _Place:
    opened, marks = conversations.find(transaction, world, name), Marks(world, CHAT + name, chat.player)
    live = messages.live(transaction, opened, messages.SPOKEN) if opened else []
    speakers = {message.speaker_id for message in live if message.kind == "character"}
    is_anothers = opened and (opened.private_player != chat.player or (speakers and not speakers & {*chat.present}))
    return _Place(name, marks, marks.read(transaction), [message.said for message in live], bool(is_anothers))


def _ours(header: Json, name: str) -> Json:
    """From our extension, or else from our own export."""
    return dig(header, "chat_metadata", "greenroom", name) or dig(header, "chat_metadata", "greenroom_export", name)


def mark_of(texts: Sequence[str]) -> str:
    return digest(*(text.split() for text in texts))
