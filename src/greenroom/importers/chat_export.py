"""Writes a conversation as a chat file that SillyTavern opens."""

import json

from greenroom.comparisons import show
from greenroom.importers.chats import mark_of
from greenroom.importers.exporting import ExportedFile
from greenroom.project.files import file_name
from greenroom.storage.database import Transaction
from greenroom.timeline import messages
from greenroom.timeline.conversations import Conversation
from greenroom.timeline.messages import StoredMessage
from greenroom.timeline.tables import messages as rows
from greenroom.types import JsonObject


def export_chat(transaction: Transaction, conversation: Conversation, state: JsonObject) -> ExportedFile:
    """The live messages, each reply with its other versions as swipes, and `state` as the chat's variables."""
    live = messages.live(transaction, conversation, messages.SPOKEN)
    aside = messages.SELECT.with_only_columns(rows.c.parent).where(messages.within(conversation), ~rows.c.on_path)
    forks = set(transaction.execute(aside).scalars())
    in_a_group = len({each.speaker_id for each in live if each.kind == "character"}) > 1
    user, character = (
        next((each.speaker for each in live if each.kind == kind), "") for kind in ("player", "character")
    )
    variables = {key: show(value) for key, value in state.items() if not key.startswith("$")}
    # The name lets a later import go on in this conversation.
    ours = {"conversation": conversation.name, "player": conversation.private_player or user}
    ours["mark"] = mark_of([each.said for each in live])
    metadata = {"variables": variables, "greenroom_export": ours}
    lines: list[JsonObject] = [{"user_name": user, "character_name": character, "chat_metadata": metadata}]
    for message in live:
        line = _line(message)
        if message.kind == "character":
            others = messages.siblings(transaction, conversation, message) if message.parent in forks else [message]
            line |= _swipes(message, [each for each in others if each.speaker_id == message.speaker_id and each.said])
            if in_a_group:
                line["original_avatar"] = f"{message.speaker_id.removeprefix('st:')}.png"
        lines.append(line)
    text = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
    return ExportedFile(f"{file_name(character or 'chat')}.jsonl", text.encode(), ())


def _line(message: StoredMessage) -> JsonObject:
    narrated = message.kind == "event"
    return {
        "name": "System" if narrated else message.speaker,
        "is_user": message.kind == "player",
        "is_system": False,
        "send_date": message.at,
        "mes": message.said,
        "extra": {"greenroom_id": message.id} | ({"type": "narrator"} if narrated else {}),
    }


def _swipes(message: StoredMessage, versions: list[StoredMessage]) -> JsonObject:
    if message not in versions:
        return {}
    return {
        "swipe_id": versions.index(message),
        "swipes": [each.said for each in versions],
        "swipe_info": [{"send_date": each.at, "extra": {"greenroom_id": each.id}} for each in versions],
    }
