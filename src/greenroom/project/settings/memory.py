"""`[recall]`, `[lore]`, `[knowledge]`, `[groups]` and `[sentiment]`."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from greenroom.project.settings.conditions import Conditions
from greenroom.project.settings.section import Section

_Ids = Annotated[tuple[str, ...], BeforeValidator(lambda ids: [ids] if isinstance(ids, str) else ids)]


class RecallSettings(Section):
    enabled: bool = True
    """Whether a character is reminded of what lies beyond the history in its prompt."""
    tokens: int = Field(default=400, ge=0)
    """The most that memories may take of a prompt."""
    embedder: str = Field(default="builtin", min_length=1)
    """`builtin` (by `language`), `multilingual`, an ONNX model as `owner/name` on the hub or a folder, or `none`."""
    rerank: bool = False
    """Whether a cross-encoder reads the best matches again: slightly better, much slower, English only."""
    cache_megabytes: int = Field(default=256, ge=0)
    """How much of the index is kept in memory between recalls."""


class LoreSettings(Section):
    """How lorebooks are activated. The defaults are SillyTavern's."""

    scan_depth: int = Field(default=2, ge=0, le=1000)
    """How many of the latest messages are searched for keys, unless an entry says otherwise."""
    case_sensitive: bool = False
    """Whether a key's letter case must match, unless an entry says otherwise."""
    whole_words: bool = True
    """Whether a key of one word must stand alone, unless an entry says otherwise."""
    recursive: bool = True
    """Whether the text of an active entry can trigger others."""
    budget_percent: float = Field(default=25, ge=0, le=100)
    """The most of the model's context that lore may fill."""
    characters: dict[str, _Ids] = Field(default_factory=dict)
    """Limits files in `lore/` to some characters: `"smugglers.json" = ["odile"]`. A folder or a `*` works too."""


class KnowledgeSettings(Section):
    """How the files in `knowledge/` are searched."""

    passages: int = Field(default=3, ge=0, le=50)
    """The most passages found for one reply, not counting the neighbours that each brings."""
    min_relevance: float = Field(default=0.25, gt=0, le=1)
    """Lower it if characters miss what the files say; raise it if small talk brings passages."""
    characters: dict[str, _Ids] = Field(default_factory=dict)
    """Limits files in `knowledge/` to some characters: `"secrets" = ["odile"]`. A folder or a `*` works too."""
    conditions: dict[str, Conditions] = Field(default_factory=dict)
    """Limits files in `knowledge/`, named in the same way, to a group, a story state or a sentiment."""


class GroupSettings(Section):
    gossip: float = Field(default=0, ge=0, le=1)
    """The chance that a piece of news passes when two members meet."""


class SentimentSettings(Section):
    enabled: bool = True
    """Whether messages are rated and the model is told the result."""
    default: float = Field(default=0.5, ge=0, le=1)
    """Where a new relationship starts."""
    step: float = Field(default=0.1, ge=0, le=1)
    """How far one positive or negative message moves it."""
    drift: float = Field(default=0, ge=0, le=1)
    """How far it returns toward the default each day, by the times of the messages."""
    analysis_prompt: str | None = None
    """Replaces the `sentiment_analysis` prompt, with which a chat model rates a message."""
    prompt: str | None = None
    """Replaces the `sentiment` prompt, which tells the character how it feels."""
