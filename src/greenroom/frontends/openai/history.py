"""Picks a chat's own messages out of a client's prompt, which also holds notes, lore and speakers' names."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from greenroom.frontends.openai.hints import Hints, is_chat
from greenroom.models.protocol import PromptMessage
from greenroom.storage.database import Transaction
from greenroom.timeline import messages
from greenroom.timeline.conversations import Conversation
from greenroom.timeline.messages import NewMessage
from greenroom.timeline.syncing import History
from greenroom.timeline.syncing.matching import ClientMessage, SyncPlan, plan
from greenroom.timeline.syncing.tree import MessageTree, normalised
from greenroom.timeline.tables import messages as message_rows
from greenroom.types import JsonObject

_LONGEST_NAME = 80


@dataclass(frozen=True)
class ChatHistory:
    """`places` says where in the prompt each message of the history is."""

    history: History
    places: list[int]

    def only(self, indexes: Sequence[int]) -> "ChatHistory":
        history = self.history
        entries, stored = [history.entries[at] for at in indexes], [history.messages[at] for at in indexes]
        return ChatHistory(replace(history, entries=entries, messages=stored), [self.places[at] for at in indexes])


def chat_messages(
    prompt: Sequence[PromptMessage], names: Sequence[str], speakers: Mapping[str, JsonObject]
) -> dict[int, JsonObject]:
    """Messages for sync, by their place. `speakers` are a group's members: what to say of each, by name."""
    said = {}
    for place, message in enumerate(prompt):
        if is_chat(message):
            name, text = split_name(message.text, [*names, *speakers])
            by_field = (each for each in speakers if _as_field(each) == message.extra.get("name"))
            speaker = speakers.get(name or next(by_field, ""), {}) if message.role == "assistant" else {}
            said[place] = {"role": message.role, "text": text, **speaker}
    return said


def split_name(text: str, names: Sequence[str]) -> tuple[str | None, str]:
    name = max((name for name in names if text.startswith(f"{name}: ")), key=len, default=None)
    return name, text.removeprefix(f"{name}: ") if name else text


def without_inserted_lines(
    transaction: Transaction, conversation: Conversation, lines: ChatHistory, hints: Hints
) -> ChatHistory:
    """What is stored already shows which of the lines are no messages at all, and which were only left out."""
    length = hints.length
    if hints.chat and length is None and [new.kind for new in lines.history.messages] == ["player"]:
        return _sent_alone(transaction, conversation, lines)
    tree = MessageTree(transaction, conversation)
    lines = _without_other_names(lines, tree)
    entries = lines.history.entries
    reading = plan(tree, entries)
    retracted = {node.text for node in reading.deleted} | {
        text for node in tree.nodes for text in node.texts if text != node.text
    }
    retracted |= {node.text for entry, node in reading.found if node.text != entry.text}

    kept: list[int] = []
    for kind, group in groupby(range(len(entries)), key=lambda index: entries[index].kind):
        run = list(group)
        # A note in the user's role stands beside a real message, and was somewhere else last time.
        real = [index for index in run if entries[index].text not in retracted] if kind == "player" else run
        kept += real or run
    while length is not None and len(kept) > length and [entries[at].kind for at in kept[-2:]] == ["player"] * 2:
        kept.pop()

    # A window that reaches further back than before adds nothing.
    first = next((index for index, node in enumerate(reading.placed) if node), 0)
    if _keeps_its_opening(transaction, conversation, reading, counted=length is not None):
        first = 1
    return lines.only([index for index in kept if index >= first] or kept)


def _sent_alone(transaction: Transaction, conversation: Conversation, lines: ChatHistory) -> ChatHistory:
    """From a client that sends only the newest line, it follows what is stored. From any other, it is a first line."""
    (entry,), (new,) = lines.history.entries, lines.history.messages
    entries, stored = [entry], [replace(new, extras={"alone": True})]
    said = messages.live(transaction, conversation, message_rows.c.kind == "player", last=1)
    goes_on = said and said[0].extras.get("alone")
    if goes_on and normalised(said[0].text) == entry.text:
        # A swipe or a retry.
        entries = [entry._replace(id=said[0].id)]
    elif goes_on:
        (last,) = messages.live(transaction, conversation, messages.SPOKEN, last=1)
        entries.insert(0, ClientMessage(last.kind, normalised(last.text), last.id))
        stored.insert(0, NewMessage(last.kind, last.speaker_id, last.speaker, last.text, (), last.player, None))
    return ChatHistory(replace(lines.history, entries=entries, messages=stored), lines.places * len(entries))


def _keeps_its_opening(transaction: Transaction, conversation: Conversation, reading: SyncPlan, counted: bool) -> bool:
    """Some clients keep the first message while the window slides, and then the gap after it is no deletion."""
    first, second = [*reading.placed, None][:2]
    if not (first and second):
        return False
    missing = sum(node.kind != "cue" for node in second.ancestors(below=first))
    # Less than this is more likely one reply, or the exchange after a greeting, that the player deleted.
    if not counted and not first.depth and missing >= (2 if first.kind == "player" else 3):
        return True
    if first.kind != "player" or second.depth <= first.depth + 1:
        return False
    # A placeholder, for models that want the user to speak first. Unlike a real first line, it was never the newest.
    stored = messages.by_key(transaction, conversation.world, first.key)
    return stored is not None and stored.extras.get("rated") is False


def _without_other_names(lines: ChatHistory, tree: MessageTree) -> ChatHistory:
    """When the player changes persona, the old one's name is put before their earlier messages."""
    entries, stored = list(lines.history.entries), list(lines.history.messages)
    for index, message in enumerate(stored[:-1]):
        if entries[index].text in tree.by_text:
            continue
        for colon in re.finditer(": ", message.text[:_LONGEST_NAME]):
            if (rest := normalised(message.text[colon.end() :])) in tree.by_text:
                entries[index] = entries[index]._replace(text=rest)
                stored[index] = replace(message, text=message.text[colon.end() :])
                break
    return ChatHistory(replace(lines.history, entries=entries, messages=stored), lines.places)


def _as_field(name: str) -> str:
    """As it comes in OpenAI's `name`, which takes few characters."""
    return re.sub(r"[^A-Za-z0-9_]", "_", name)[:64]
