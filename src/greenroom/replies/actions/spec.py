"""What an action is, and how one is made from `[actions.NAME]` or from what a request offers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from greenroom.project.settings.replies import ActionSettings, ParameterSettings
from greenroom.types import Action, Json, Player

# The key of a value that the model gave without naming its parameter, as in `"give": "key"`.
LONE_VALUE = "value"
EMOTE = "doEmote"

# The ids are those of One Hour One Life, as OpenLife uses them.
EMOTE_IDS = {
    "happy": 0,
    "mad": 1,
    "angry": 2,
    "sad": 3,
    "devious": 4,
    "joy": 5,
    "blush": 6,
    "snowSplat": 8,
    "ill": 10,
    "hmph": 12,
    "love": 13,
    "oreally": 14,
    "shock": 15,
    "terrified": 27,
    "homesick": 28,
}
# Those that mean something with no game to draw them.
_FEELINGS = ("happy", "angry", "sad", "devious", "joy", "blush", "love", "shock", "terrified")
_OPENLIFE = ("follow", "drop", "make")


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
    standing: Mapping[str, float] = field(default_factory=dict)
    lookup: bool = False
    handler: Callable[[Action, ActionContext | None], object] | None = None
    # A game's numbers for the choices of the action's only parameter. The chosen one is added as `id`.
    ids: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def from_settings(cls, name: str, settings: ActionSettings) -> Self:
        return cls(name, **dict(settings))

    @cached_property
    def emotes(self) -> tuple[str, ...]:
        """Its choices, if it is the emote. That is no deed: it comes with the speech, and needs no decision."""
        lone = self.name == EMOTE and len(self.parameters) == 1
        return tuple(map(str, next(iter(self.parameters.values())).choices)) if lone else ()


def fold(name: str) -> str:
    """A name as it is compared: `doEmote`, `DO_EMOTE` and `do emote` are one."""
    return name.casefold().replace("_", "").replace("-", "").replace(" ", "")


def builtin_actions() -> list[ActionSpec]:
    emote = ParameterSettings(choices=tuple(EMOTE_IDS))
    item = ParameterSettings(description="its name or id")
    return [
        ActionSpec(EMOTE, "Show a feeling on your face.", {"emote": emote}, ids=EMOTE_IDS),
        ActionSpec("follow", "Start following the player."),
        ActionSpec("drop", "Stop, and drop what you are holding."),
        ActionSpec("make", "Start making an item.", {"item": item}),
    ]


def with_plain_emotes(specs: Sequence[ActionSpec]) -> list[ActionSpec]:
    """Narrows the emote to feelings, unless OpenLife's other actions show that its game is there."""
    if any(spec.name in _OPENLIFE for spec in specs):
        return list(specs)
    feelings = {"emote": ParameterSettings(choices=_FEELINGS)}
    return [replace(spec, parameters=feelings) if spec.emotes == tuple(EMOTE_IDS) else spec for spec in specs]
