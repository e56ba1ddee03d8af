"""A character as its author wrote it, and the pool of personalities for one that has only a name."""

import random
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from greenroom.macros import Macros, variables_written
from greenroom.project.documents import Document, Location
from greenroom.project.settings import CardSettings
from greenroom.project.settings.scenes import PersonalitySettings
from greenroom.types import Json

_SHIPPED = {
    "anxious": "Expects the worst, asks whether things are safe, and apologises too much.",
    "boastful": "Turns every subject to their own deeds, which grow with each telling.",
    "cheerful": "Finds the bright side of anything, and is glad of company.",
    "curious": "Wants to know how things work and where people have been. Often answers with a question.",
    "deadpan": "Dry and unhurried. Jokes without ever seeming to.",
    "devout": "Sees signs and blessings in small things, and says so gently.",
    "dreamy": "Half elsewhere. Notices clouds and birdsong before danger.",
    "formal": "Keeps to titles and good manners, whatever is going on.",
    "gossip": "Knows a little about everyone, and trades it in a lowered voice.",
    "gruff": "Uses few words and no flattery, but is fair to those who pull their weight.",
    "haggler": "Knows the price of everything, and is always near a bargain.",
    "hothead": "Takes offence quickly, and forgets it as quickly.",
    "mentor": "Patient with beginners. Gives one piece of practical advice at a time.",
    "suspicious": "Wonders what people are really after, and gives little away.",
    "trickster": "Teases, dares and bends the truth for fun, but means no harm.",
    "weary": "Has seen it all before, and would like to sit down.",
}


@dataclass(frozen=True)
class Character:
    """Texts still hold their macros. `document` is the whole card, fields that we do not use included."""

    name: str
    nickname: str
    description: str
    personality: str
    setting: str
    location: str
    objective: str
    greeting: str
    alternate_greetings: tuple[str, ...]
    examples: tuple[str, ...]
    system_prompt: str
    post_history: str
    note: str
    settings: CardSettings
    document: Document
    scenario_location: Location | None
    book_location: Location | None
    warnings: tuple[str, ...]
    name_forms: Mapping[str, str] = field(default_factory=dict)
    # Only a card from RisuAI has any, and it may have none.
    default_variables: Mapping[str, Json] | None = None

    @property
    def greetings(self) -> tuple[str, ...]:
        return (self.greeting, *self.alternate_greetings) if self.greeting else self.alternate_greetings

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name, *filter(None, (self.nickname, *self.name_forms.values())))

    @property
    def texts(self) -> tuple[str, ...]:
        """All whose macros are expanded."""
        persona = (self.system_prompt, self.description, self.personality, self.setting, self.location, self.objective)
        return (*persona, *self.greetings, *self.examples, self.note, self.post_history)

    @cached_property
    def greetings_set_variables(self) -> bool:
        return any(map(variables_written, self.greetings))

    def macros(self, player_name: str, seed: str = "", turn: str = "") -> Macros:
        texts = {
            "description": self.description,
            "personality": self.personality,
            "scenario": self.setting,
            "persona": "",
            "original": "",
            "greeting": self.greeting,
            "mesexamples": "\n\n".join(self.examples),
            "charprompt": self.system_prompt,
            "charinstruction": self.post_history,
            "chardepthprompt": self.note,
        }
        return Macros(
            player_name,
            self.nickname or self.name,
            seed,
            turn,
            texts,
            defaults=self.default_variables or {},
            name_forms=self.name_forms,
            risu=self.default_variables is not None,
        )


class Personalities:
    def __init__(self, own: Mapping[str, PersonalitySettings]) -> None:
        """A project that has personalities to draw draws only its own. Ours can still be given by name."""
        self.texts = _SHIPPED | {name: each.text for name, each in own.items()}
        self._drawn = [name for name, each in own.items() if each.drawn] or [*(_SHIPPED.keys() - own.keys())]

    def find(self, personality: str) -> str | None:
        """The pool's own spelling of a name. None for free text."""
        alike = [name for name in self.texts if name.casefold() == personality.casefold()]
        return personality if personality in alike else next(reversed(alike), None)

    def draw(self) -> str:
        return random.choice(self._drawn or [*self.texts])
