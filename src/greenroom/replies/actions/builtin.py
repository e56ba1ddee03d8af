"""The actions that need no declaration."""

from collections.abc import Sequence
from dataclasses import replace

from greenroom.project.settings.replies import ParameterSettings
from greenroom.replies.actions.spec import EMOTE, ActionSpec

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
