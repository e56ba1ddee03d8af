"""What an action is: its name, its parameters, what it requires, and who carries it out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Self

from greenroom.project.settings.replies import ActionSettings, ParameterSettings
from greenroom.types import Action, Json, Player

# The key of a value that the model gave without naming its parameter, as in `"give": "key"`.
LONE_VALUE = "value"
EMOTE = "doEmote"


@dataclass(frozen=True)
class ActionContext:
    """Who acts, for whom and where. A function gets it through a parameter of this type, unseen by the model."""

    world: str
    conversation: str
    character: str
    player: Player


@dataclass(frozen=True)
class ActionSpec:
    name: str
    description: str = ""
    parameters: Mapping[str, ParameterSettings] = field(default_factory=dict)
    min_sentiment: float = 0
    max_sentiment: float = 1
    state: Mapping[str, Json] = field(default_factory=dict)
    facts: Mapping[str, Json] = field(default_factory=dict)
    lookup: bool = False
    handler: Callable[[Action, ActionContext | None], object] | None = None
    # A game's numbers for the choices of the action's only parameter. The chosen one is added as `id`.
    ids: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def from_settings(cls, name: str, settings: ActionSettings) -> Self:
        return cls(name, **dict(settings))

    @property
    def emotes(self) -> tuple[str, ...]:
        """Its choices, if it is the emote. That is no deed: it comes with the speech, and needs no decision."""
        lone = self.name == EMOTE and len(self.parameters) == 1
        return tuple(map(str, next(iter(self.parameters.values())).choices)) if lone else ()


def fold(name: str) -> str:
    """A name as it is compared: `doEmote`, `DO_EMOTE` and `do emote` are one."""
    return name.casefold().replace("_", "").replace("-", "").replace(" ", "")
