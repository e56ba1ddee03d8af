"""The shape of `greenroom.toml`."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, field_validator

from greenroom.project.languages import language_named
from greenroom.project.settings.calendar import CalendarSettings
from greenroom.project.settings.conditions import GroupName
from greenroom.project.settings.frontends import ChallengeSettings, DiscordSettings, LogSettings, ServerSettings
from greenroom.project.settings.memory import (
    GroupSettings,
    KnowledgeSettings,
    LoreSettings,
    RecallSettings,
    SentimentSettings,
)
from greenroom.project.settings.models import LimitSettings, ModelSettings, ProviderSettings
from greenroom.project.settings.replies import ActionSettings, ReplySettings
from greenroom.project.settings.scenario import ScenarioSettings
from greenroom.project.settings.scenes import PersonalitySettings, SceneSettings
from greenroom.project.settings.section import Section


class CardSettings(ScenarioSettings):
    """What a card may say about itself: never a path, provider or address."""

    mind: Literal["direct", "deep"] = "direct"
    """`direct` replies in one call. `deep` thinks and reads the player first, and reflects on its draft."""
    actions: tuple[str, ...] = ("doEmote",)
    """The actions that the character may perform. Look-ups are listed here too."""
    language: str | None = None
    """The language that it answers in, such as `German`. The default is the project's `language`."""
    name_forms: dict[str, str] = Field(default_factory=dict)
    """Other forms of its name, such as `{genitive = "Анны"}`. It answers to them; see `{{char::genitive}}`."""
    fallback_line: str | None = None
    """What the character says when no model gives a reply. Without one, the turn fails."""


class CharacterSettings(CardSettings):
    scenario: str | None = None
    """The character's behavior tree, as a path from the project's folder or from `scenarios/`."""
    file: str | None = None
    """The name of its file in `characters/`, if that is not named for the id. The studio sets it on a rename."""
    groups: tuple[GroupName, ...] = ()
    """The groups that it belongs to."""
    models: ModelSettings = Field(default_factory=ModelSettings)
    """Like `[models]`, for this character alone."""

    @field_validator("scenario")
    @classmethod
    def _no_escapes(cls, path: str) -> str:
        if any(sign < " " for sign in path):
            raise ValueError(
                "a backslash in double quotes starts an escape. Write the path with / or in 'single' quotes."
            )
        return path


class PromptSettings(Section):
    history_messages: int = Field(default=200, ge=2)
    """The most messages of history in a prompt, however large the model's context."""


class NotepadSettings(Section):
    every: int = Field(default=10, ge=0)
    """A character rewrites its notepad about a player after this many of their messages. 0 is never."""


class JournalSettings(Section):
    every: int = Field(default=100, ge=0)
    """A character writes a journal entry after this many messages, its own included. 0 is never."""


class StorageSettings(Section):
    url: str | None = None
    """A database URL. The default is SQLite in `folder`."""
    folder: str | None = None
    """Where Greenroom writes: `.greenroom` in the project, or for a bundle a folder in the player's data folder."""


class BuiltinSettings(Section):
    gpu: bool = True
    """Whether the built-in chat model uses the graphics card, where the installed runtime can."""


class BundleSettings(Section):
    id: str | None = Field(default=None, pattern=r"^\w[\w-]{0,79}$")
    """Names the folder of a player's saves, so keep it for every build. The first `greenroom bundle` writes it."""


class Settings(Section):
    language: Annotated[str, AfterValidator(language_named)] | None = None
    """The story's language, such as `German` or `de`. Characters answer in it, and recall reads it."""
    providers: dict[str, ProviderSettings] = Field(default_factory=dict)
    """The servers and services that run models, each under a name of your choice."""
    models: ModelSettings = Field(default_factory=ModelSettings)
    """Which model does each job."""
    limits: LimitSettings = Field(default_factory=LimitSettings)
    """Optional caps on model calls and tokens."""
    scenario: ScenarioSettings = Field(default_factory=ScenarioSettings)
    """How behavior trees run, and how their block is worded."""
    sentiment: SentimentSettings = Field(default_factory=SentimentSettings)
    """How a character's feeling for each player moves."""
    prompt: PromptSettings = Field(default_factory=PromptSettings)
    """What goes into a prompt."""
    recall: RecallSettings = Field(default_factory=RecallSettings)
    """How a character is reminded of older messages."""
    notepad: NotepadSettings = Field(default_factory=NotepadSettings)
    """A character's running notes about each player."""
    journal: JournalSettings = Field(default_factory=JournalSettings)
    """A character's account of what has happened."""
    lore: LoreSettings = Field(default_factory=LoreSettings)
    """How the lorebooks in cards and in `lore/` are activated."""
    knowledge: KnowledgeSettings = Field(default_factory=KnowledgeSettings)
    """How the files in `knowledge/` are searched."""
    replies: ReplySettings = Field(default_factory=ReplySettings)
    """How a model's output becomes speech."""
    actions: dict[str, ActionSettings] = Field(default_factory=dict)
    """The commands that characters may give, by name."""
    characters: dict[str, CharacterSettings] = Field(default_factory=dict)
    """Settings for one character, by id: the stem of its file in `characters/`."""
    groups: dict[GroupName, GroupSettings] = Field(default_factory=dict)
    """Factions, families and trades, by name."""
    calendar: CalendarSettings | None = None
    """The game's own calendar, in which characters are told when things happened."""
    storage: StorageSettings = Field(default_factory=StorageSettings)
    """Where the database is."""
    builtin: BuiltinSettings = Field(default_factory=BuiltinSettings)
    """How the built-in models run."""
    bundle: BundleSettings = Field(default_factory=BundleSettings)
    """The folder that ships with a game."""
    scenes: SceneSettings = Field(default_factory=SceneSettings)
    """Who answers when several characters are present."""
    personalities: dict[str, PersonalitySettings] = Field(default_factory=dict)
    """The personalities that a character made with only a name may get, by name."""
    server: ServerSettings = Field(default_factory=ServerSettings)
    """The HTTP server."""
    logs: LogSettings = Field(default_factory=LogSettings)
    """What is logged, and how long it is kept."""
    discord: DiscordSettings = Field(default_factory=DiscordSettings)
    """The Discord bot."""
    challenge: ChallengeSettings = Field(default_factory=ChallengeSettings)
    """The prompt-attack game."""
