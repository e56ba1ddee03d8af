"""Turns a character's turn into the texts and reactions that Discord takes."""

from collections.abc import Mapping, Sequence

from greenroom.project.settings.discord import DiscordSettings
from greenroom.project.settings.replies import ReplySettings
from greenroom.replies.actions import EMOTE
from greenroom.replies.chunks import split_chunks
from greenroom.types import Action, Reply

MESSAGE_CHARACTERS = 2000
DOTS = "..."

_EMOJI: Mapping[str, str] = {
    "happy": "🙂",
    "mad": "😠",
    "angry": "😡",
    "sad": "😢",
    "devious": "😈",
    "joy": "😄",
    "blush": "😊",
    "snowSplat": "☃️",
    "ill": "🤢",
    "hmph": "😤",
    "love": "😍",
    "oreally": "🤨",
    "shock": "😲",
    "terrified": "😱",
    "homesick": "🥺",
}


def texts_for(reply: Reply | None, settings: DiscordSettings, label: str = "") -> list[str]:
    """Each leaves room for the `label`. A reply that is only an emote has none."""
    if reply is None:
        return [DOTS] if settings.silence == "dots" else []
    sizes = ReplySettings(chunk_size=MESSAGE_CHARACTERS - len(label))
    return [chunk.text for chunk in split_chunks(reply.text, sizes)]


def reactions_for(actions: Sequence[Action], settings: DiscordSettings) -> list[str]:
    # Environment variables lose the letter case of an emote.
    emoji = {name.lower(): sign for name, sign in (*_EMOJI.items(), *settings.reactions.items())}
    shown = (emoji.get(str(action.get("emote")).lower()) for action in actions if action["type"] == EMOTE)
    return list(dict.fromkeys(filter(None, shown)))
