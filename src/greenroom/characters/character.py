"""A character as its author wrote it."""

from dataclasses import dataclass

from greenroom.macros import Macros
from greenroom.project.documents import Document, Location
from greenroom.project.settings import CardSettings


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

    @property
    def greetings(self) -> tuple[str, ...]:
        return (self.greeting, *self.alternate_greetings) if self.greeting else self.alternate_greetings

    @property
    def names(self) -> tuple[str, ...]:
        return (self.name, self.nickname) if self.nickname else (self.name,)

    def macros(self, player_name: str, seed: str = "", turn: str = "") -> Macros:
        texts = {
            "description": self.description,
            "personality": self.personality,
            "scenario": self.setting,
            "persona": "",
            "original": "",
        }
        return Macros(player_name, self.nickname or self.name, seed, turn, texts)
