"""Carries mod-ollama-chat's conf over into `greenroom.toml`."""

import math
import re
from collections.abc import Callable, Iterator
from typing import TypeAlias

from greenroom.errors import InputError
from greenroom.importers.importing import Importing, Source, some
from greenroom.importers.ollama_chat.conf import read_conf
from greenroom.project.files import read_text
from greenroom.project.prompts import DEFAULTS, Prompts
from greenroom.project.settings.models import check_url
from greenroom.project.settings.scenes import IdleSettings
from greenroom.types import Json

_Settings: TypeAlias = dict[tuple[str, ...], Json]

_SYSTEM_PROMPT = "prompts/system.md"
_OUR_ADDRESS = re.compile(r"/ollama/[^/]+/api/generate")
_EVENT_CHANCE = re.compile(r"((?:Guild)?EventType\w+)_Chance")
_CHANNELS = {"say": "Say", "yell": "Say", "party": "Party", "guild": "Guild", "channel": "Channel"}
# Why the keys that are left over have no setting here. The first pattern that fits counts.
_LEFT_OVER = {
    r"^(EnableRAG|RAG)": "Greenroom searches knowledge/ in its own way. Import the folder of RAG files to fill it",
    r"History|^Sentiment|^EnableSentiment": "Greenroom keeps history and sentiment for good, and words them itself",
    r"Template$": "Greenroom writes the prompts. `greenroom mod-ollama-chat` prints the templates to use instead",
    r"^(NumThreads|Stop)$": "Greenroom has no such setting",
    r"": "the module goes on deciding these",
}


def _number(text: str) -> float:
    value = float(text.replace(",", "."))
    if not math.isfinite(value):
        raise ValueError(text)
    return int(value) if value.is_integer() else value


def _percent(text: str) -> float:
    return round(_number(text.rstrip("% ")) / 100, 6)


def _above_zero(text: str) -> float | None:
    """The module takes 0 for no limit."""
    return max(_number(text), 0) or None


def _flag(text: str) -> bool:
    word = text.lower()
    return word in ("true", "yes", "on") or (word not in ("false", "no", "off") and bool(_number(text)))


def _listed(text: str, separator: str = ",") -> list[str]:
    return [*dict.fromkeys(filter(None, map(str.strip, text.split(separator))))]


_Table: TypeAlias = dict[str, tuple[str, Callable[[str], Json]]]
_OF_THE_MODEL: _Table = {
    "MaxConcurrentQueries": ("providers.ollama.concurrency", _above_zero),
    "NumCtx": ("models.default.context", _above_zero),
    "NumPredict": ("models.reply.max_tokens", _above_zero),
    "Temperature": ("models.reply.temperature", _number),
    "TopP": ("models.reply.top_p", _number),
    "RepeatPenalty": ("models.reply.repeat_penalty", _number),
    "Seed": ("models.reply.seed", _number),
    "ThinkModeEnableForModule": ("models.reply.think", lambda text: "on" if _flag(text) else None),
}
_DIRECT: _Table = {
    "SentimentDefaultValue": ("sentiment.default", _number),
    "SentimentAdjustmentStrength": ("sentiment.step", _number),
    "RAGMaxRetrievedItems": ("knowledge.passages", _number),
    "MaxBotsToPick": ("scenes.max_replies", _number),
    "EventChatterBotCommentChance": ("scenes.events.chance", _percent),
    "EventChatterBotSelfCommentChance": ("scenes.events.own_chance", _percent),
    "EventChatterMaxBotsPerPlayer": ("scenes.events.max_remarks", _above_zero),
    "EventCooldownTime": ("scenes.events.cooldown_seconds", _number),
    "RandomChatterBotCommentChance": ("scenes.idle.chance", _percent),
}


class _Conf:
    """Hands out values, and knows which keys were never asked for."""

    def __init__(self, importing: Importing, source: Source) -> None:
        written = read_conf(source.path)
        self._values = {key.removeprefix("OllamaChat."): _unescaped(value) for key, value in written.items()}
        self.left = dict.fromkeys(self._values)
        self.skip: Callable[[str], None] = lambda detail: importing.tell(source, "skipped", detail)

    def take(self, key: str, read: Callable[[str], Json] = str) -> Json:
        """None if the key is missing, empty or unreadable."""
        self.left.pop(key, None)
        text = self._values.get(key)
        try:
            return read(text) if text else None
        except ValueError:
            self.skip(f"{key} should be a number, not {text!r:.40}.")
            return None

    def take_all(self, table: _Table) -> _Settings:
        return {tuple(ours.split(".")): self.take(theirs, read) for theirs, (ours, read) in table.items()}


def import_conf(importing: Importing, source: Source) -> None:
    conf = _Conf(importing, source)
    settings = _model(importing, conf) | conf.take_all(_DIRECT) | _scenes(conf) | dict(_sentiment_prompts(conf))
    if conf.take("EnableTypingSimulation", _flag):
        settings["replies", "delay_ms_per_character"] = conf.take("TypingSimulationDelayPerChar", _number)
    importing.carry(source, {keys: value for keys, value in settings.items() if value not in (None, [])})
    if instructions := conf.take("SystemPrompt"):
        _add_to_system_prompt(importing, source, instructions)
    left = list(conf.left)
    for pattern, cause in _LEFT_OVER.items():
        if keys := [key for key in left if re.search(pattern, key)]:
            conf.skip(f"{some(keys, 4)}: {cause}.")
            left = [key for key in left if key not in keys]


def _unescaped(value: str) -> str:
    """As its author meant it: AzerothCore deletes every double quote, reads no escapes, and may keep a comment."""
    value = value.rpartition('"')[0] if re.fullmatch(r'".*"\s*#[^"]*', value) else value
    value = value if '"' in value else re.split(r"(?:^|\s)#\s", value)[0]
    return re.sub(r'\\(["n])|"', lambda found: {"n": "\n", '"': '"', None: ""}[found[1]], value).strip()


def _model(importing: Importing, conf: _Conf) -> _Settings:
    url, model, options = conf.take("Url") or "", conf.take("Model"), conf.take_all(_OF_THE_MODEL)
    named = importing.destination.setting("models", "default")
    ours = named.get("model") if isinstance(named, dict) else named
    if _OUR_ADDRESS.search(url):
        conf.skip(
            "Url, Model and the model's options: this conf already points at Greenroom. Name a model in [models]."
        )
    elif model and ours not in (None, f"ollama:{model}"):
        conf.skip(f"Url, Model and the model's options: your model, {ours}, is kept.")
    elif model:
        try:
            address = check_url(url).removesuffix("/api/generate") if url else None
        except ValueError as error:
            conf.skip(f"Url {error}")
        else:
            chosen: _Settings = {} if ours else {("models", "default", "model"): f"ollama:{model}"}
            return {("providers", "ollama", "url"): address, **chosen, **options}
    return {}


def _scenes(conf: _Conf) -> _Settings:
    commands = conf.take("BlacklistCommands", _listed) or []
    if words := [command for command in commands if re.fullmatch("[A-Z]?[a-z ]+", command)]:
        conf.skip(
            f"BlacklistCommands {some(words, 4)}: in scenes.ignore, plain words would swallow ordinary sentences "
            "in every front end. The module goes on dropping them."
        )
    settings: _Settings = {("scenes", "ignore"): [command for command in commands if command not in words]}
    for ours, theirs in _CHANNELS.items():
        settings["scenes", "channels", ours, "player"] = conf.take(f"PlayerReplyChance.{theirs}", _percent)
        settings["scenes", "channels", ours, "character"] = conf.take(f"BotReplyChance.{theirs}", _percent)
    for event in filter(None, map(_EVENT_CHANCE.fullmatch, [*conf.left])):
        if phrase := conf.take(event[1]):
            settings["scenes", "events", "types", phrase] = conf.take(event[0], _percent)
    waits = [("min", conf.take("MinRandomInterval", _number)), ("max", conf.take("MaxRandomInterval", _number))]
    # Settings are added one by one, and the shortest wait may at no point be above the longest.
    for end, seconds in waits[:: -1 if (waits[0][1] or 0) > IdleSettings().max_seconds else 1]:
        settings["scenes", "idle", f"{end}_seconds"] = seconds
    variants = "|".join(conf.take(f"RandomChatter{kind}Variations") or "" for kind in ("Prompt", "Question"))
    settings["scenes", "idle", "topics"] = _listed(variants, "|")
    for switch, table in (("EnableEventChatter", "events"), ("EnableRandomChatter", "idle")):
        if conf.take(switch, _flag) is False:
            settings["scenes", table, "chance"] = 0
            settings |= {("scenes", "events", "own_chance"): 0} if table == "events" else {}
    return settings


def _sentiment_prompts(conf: _Conf) -> Iterator[tuple[tuple[str, ...], str]]:
    """Only where they were in use."""
    if not conf.take("EnableSentimentTracking", _flag):
        return
    for theirs, prompt, ours in (
        ("SentimentPromptTemplate", "sentiment", "prompt"),
        ("SentimentAnalysisPrompt", "sentiment_analysis", "analysis_prompt"),
    ):
        if text := conf.take(theirs):
            # Such as {sentiment_value:.2f}; the value is rounded here anyway.
            text = re.sub(r"\{(\w+):[^{}]*\}", r"{\1}", text)
            try:
                Prompts(settings={prompt: text})
            except InputError as error:
                conf.skip(f"{theirs}: {error.cause}")
            else:
                yield ("sentiment", ours), text


def _add_to_system_prompt(importing: Importing, source: Source, instructions: str) -> None:
    # A word in braces would be taken for a slot.
    instructions = re.sub(r"(?<!\{)\{(\w+)\}(?!\})", r"(\1)", instructions)
    data = f"{read_text(DEFAULTS / 'system.md').strip()}\n{instructions}\n".encode()
    ours = importing.destination.find(_SYSTEM_PROMPT) or importing.destination.find("prompts/system.txt")
    if ours is None:
        importing.destination.add(_SYSTEM_PROMPT, data)
        importing.tell(source, "added", "SystemPrompt", _SYSTEM_PROMPT)
    elif importing.destination.read(ours) == data:
        importing.tell(source, "present", "SystemPrompt", ours)
    else:
        importing.tell(source, "skipped", f"SystemPrompt: your {ours} is kept.", ours)
