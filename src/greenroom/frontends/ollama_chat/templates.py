"""The templates that mod-ollama-chat is given, and the reading of what it makes of them.

A template is a row of fields, each opened by a marker that holds a key made from the token. Players never see the
key, and their own words come last, so nothing that they type can open a field.

AzerothCore deletes double quotes from a value, reads no escapes, and in some versions ends a line at `#`. The module
takes braces for placeholders, and one that it does not know spoils the whole template. So none of these is used.
"""

import hashlib
import re
from urllib.parse import quote, unquote

from greenroom import limits
from greenroom.errors import InputError
from greenroom.frontends.ollama_chat.bots import BotRequest

_FORMAT_ERROR = "[Format Error]"
_ANY_START = re.compile(r"\s*<gr-[0-9a-f]+:kind>")
# The game's chat carries a linked item or spell as |cCOLOUR|HLINK|h[Name]|h|r.
_GAME_MARKUP = re.compile(r"\|c[0-9a-fA-F]{8}|\|H[^|]*\|h|\|[hr]")
_RENEW = "Run `greenroom mod-ollama-chat` again, and use all the lines that it prints."
_REPLY_STYLE = "One line of game chat, under 20 words, with no narration, markdown or emoji."

_BOT = {
    "bot": "{bot_name}",
    "personality_name": "{bot_personality_name}",
    "personality": "{bot_personality}",
    "your_level": "{bot_level}",
    "your_class": "{bot_class}",
}
_BOT_FACTS = {
    "your_race": "{bot_race}",
    "your_gender": "{bot_gender}",
    "your_spec": "{bot_role}",
    "your_faction": "{bot_faction}",
    "area": "{bot_area}",
    "zone": "{bot_zone}",
    "map": "{bot_map}",
}
_PLAYER = {"player": "{player_name}", "their_level": "{player_level}", "their_class": "{player_class}"}
# The chat template has these only through {extra_info}.
_EXTRA = _BOT_FACTS | {
    "your_guild": "{bot_guild}",
    "your_group": "{bot_group_status}",
    "your_gold": "{bot_gold}",
    "their_race": "{player_race}",
    "their_gender": "{player_gender}",
    "their_spec": "{player_role}",
    "their_faction": "{player_faction}",
    "their_guild": "{player_guild}",
    "their_group": "{player_group_status}",
}
# Only newer versions of the module have the last two. Older ones ignore them.
_SWITCHED_OFF = ("EnableSentimentTracking", "EnableChatHistory", "EnableRAG", "Memory.Enable", "Relationship.Enable")
_NOT_FACTS = ("kind", "world", "bot", "player", "event", "personality", "personality_name")


def conf_settings(address: str, token: str, world: str) -> dict[str, str]:
    """The module's settings, by their whole keys."""
    key = _key(token)

    def fields(given: dict[str, str]) -> str:
        return "".join(f"<{key}:{name}>{value}" for name, value in given.items())

    def template(kind: str, given: dict[str, str], text: str) -> str:
        head = {"kind": kind, "world": quote(world, safe="")}
        return fields(head | _BOT | given | {"how_to_reply": _REPLY_STYLE, "text": text, "end": ""})

    event = _BOT_FACTS | {"player": "{actor_name}", "event": "{event_type}"}
    settings = {
        "Url": f"{address}/ollama/{quote(token, safe='')}/api/generate",
        "ChatPromptTemplate": template("chat", _PLAYER | {"also": "{extra_info}"}, "{player_message}"),
        "ChatExtraInfoTemplate": fields(_EXTRA),
        "EventChatterPromptTemplate": template("event", event, "{event_detail}"),
        "RandomChatterPromptTemplate": template("idle", _BOT_FACTS, "{environment_info}"),
    }
    return {f"OllamaChat.{name}": value for name, value in (settings | dict.fromkeys(_SWITCHED_OFF, "0")).items()}


def read_prompt(prompt: str, token: str) -> BotRequest | None:
    """None for a prompt that no template of ours made."""
    key = _key(token)
    start = prompt.find(f"<{key}:kind>")
    if start < 0:
        if prompt.startswith(_FORMAT_ERROR):
            raise InputError(f"The module could not fill in a template; its log names the placeholder. {_RENEW}")
        # A model could be talked into repeating the key.
        if key in prompt:
            raise InputError(f"Only some of the templates are Greenroom's. {_RENEW}")
        if _ANY_START.match(prompt):
            raise InputError(f"The templates were made for another token than the one in the Url. {_RENEW}")
        return None
    head, _, rest = prompt[start:].partition(f"<{key}:text>")
    text, ended, appended = rest.rpartition(f"<{key}:end>")
    fields: dict[str, str] = {}
    pieces = re.split(f"<{key}:([^<>]*)>", head)
    for name, value in zip(pieces[1::2], pieces[2::2], strict=True):
        fields.setdefault(name, value.strip())
    kind, world, bot, player, event, personality, personality_name = (fields.pop(name, "") for name in _NOT_FACTS)
    if not (ended and world and bot and (kind in ("event", "idle") or (kind == "chat" and player))):
        raise InputError(f"A template has lost some of its fields. {_RENEW}")
    facts = {name.replace("_", " "): value for name, value in fields.items() if value}
    text = _GAME_MARKUP.sub("", text)
    # The conf's \n reaches the prompt as two characters.
    appended = " ".join(appended.replace("\\n", " ").split())[: limits.APPENDED_PROMPT_CHARACTERS]
    return BotRequest(kind, unquote(world), bot, player, event, personality, personality_name, text, appended, facts)


def speakable(reply: str) -> str:
    """The module keeps only what lies between two double quotes, and drops a reply with a think tag.

    To the game's client, a bar starts a colour or a link.
    """
    line = " ".join(reply.split())
    if line.count('"') == 2 and line[0] == line[-1] == '"':
        line = line[1:-1]
    return re.sub(r"<(/?think)>", r"(\1)", line).replace('"', "'").replace("|", "/")


def _key(token: str) -> str:
    return "gr-" + hashlib.sha256(f"templates {token}".encode(errors="replace")).hexdigest()[:12]
