"""The values that cross the engine's edge, and the few that its parts hand to each other."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal, TypeAlias

Json: TypeAlias = Any
JsonObject: TypeAlias = dict[str, Any]
# A validated command: its `type`, and its parameters beside it.
Action: TypeAlias = dict[str, Any]
Role: TypeAlias = Literal["reply", "judge", "sentiment", "thought", "theory", "reflect", "journal", "notepad"]
Rating: TypeAlias = Literal["POSITIVE", "NEGATIVE", "NEUTRAL"]


@dataclass(frozen=True)
class Player:
    """Whoever talks to a character. Known by `id`; the name is only shown."""

    id: str
    name: str


@dataclass(frozen=True)
class Message:
    """A message as front ends see it. `speaker` is the name shown; `speaker_id` is the player or character."""

    id: str
    speaker: str
    text: str
    speaker_id: str
    kind: Literal["player", "character"]
    at: str
    actions: list[Action] = field(default_factory=list)


@dataclass(frozen=True)
class Chunk:
    """A piece of speech, and how long to wait before showing it."""

    text: str
    delay_ms: int = 0


@dataclass(frozen=True)
class Reply:
    id: str
    text: str
    chunks: list[Chunk]
    actions: list[Action]


@dataclass(frozen=True)
class ScenarioResult:
    vars: dict[str, float]
    scenarios: list[str]
    state: JsonObject
    block: str


@dataclass(frozen=True)
class MessageRef:
    id: str


@dataclass(frozen=True)
class Turn:
    """A message and what came of it. `sentiment` is the value that the reply was written with."""

    message: MessageRef
    reply: Reply | None = None
    scenario: ScenarioResult | None = None
    sentiment: float | None = None
    warnings: list[str] = field(default_factory=list)
    emotion: str | None = None

    def to_json(self) -> JsonObject:
        """`emotion` is there only when the deep mind gave one."""
        return {name: value for name, value in asdict(self).items() if name != "emotion" or value}


@dataclass(frozen=True)
class StageOutput:
    """What a stage of the turn came up with: `scenario`, `recall`, `thought`, `theory`, `draft` or `reflect`."""

    name: str
    output: JsonObject


@dataclass(frozen=True)
class Line:
    """One message of the transcript that a judge reads."""

    speaker: str
    text: str


@dataclass(frozen=True)
class Question:
    """A yes/no question about the recent chat. `statement` is the author's own wording of a yes."""

    text: str
    statement: str | None = None


@dataclass(frozen=True)
class Answer:
    """Yes, no or unknown (None). `confidence` is in the value given; `note` says why it is unknown."""

    value: bool | None
    confidence: float | None = None
    note: str | None = None


@dataclass(frozen=True)
class Relationship:
    character: str
    player: str
    value: float


@dataclass(frozen=True)
class SentimentChange:
    """One step of a relationship. `cause` is a message's rating, `pending` until it has one, or `set` by an admin."""

    value: float
    at: str
    cause: str
    message: str | None = None
    text: str | None = None


@dataclass(frozen=True)
class JobCounts:
    """`pending` counts waiting and running jobs. `errors` says why some have failed."""

    pending: int
    failed: int
    errors: list[str]


@dataclass(frozen=True)
class Notepad:
    """A character's notes on a player. `scope` is `circle:NAME` or `private:PLAYER`."""

    character: str
    player: str
    scope: str
    text: str
    at: str


@dataclass(frozen=True)
class JournalEntry:
    """`reflection` holds `emotion`, `reason`, `inner_thought` and `categories`."""

    character: str
    scope: str
    title: str
    text: str
    reflection: JsonObject
    at: str


@dataclass(frozen=True)
class Save:
    name: str
    at: str
