"""`[calendar]`."""

import re
from datetime import date, datetime
from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from greenroom.errors import did_you_mean
from greenroom.project.settings.section import Section
from greenroom.types import Json

_SLOT = re.compile(r"\{([^{}]*)\}")
_NEEDS = {"day": "", "time": "", "weekday": "weekdays", "month": "months", "day_of_month": "months", "year": "months"}


class CalendarSettings(Section):
    start: date
    """The date, in the `at` that the game sends, of its first day."""
    format: str = Field(default="Day {day}", min_length=1)
    """How a moment is written. It takes `{day}`, `{time}`, `{weekday}`, `{day_of_month}`, `{month}` and `{year}`."""
    weekdays: tuple[str, ...] = ()
    """Their names, from that of the first day."""
    months: dict[str, Annotated[int, Field(ge=1)]] = Field(default_factory=dict)
    """Each month or season with its days, from that of the first day."""
    first_year: int = 1
    """The year of the first day."""

    @field_validator("start", mode="before")
    @classmethod
    def _without_a_time(cls, given: Json) -> Json:
        return given.date() if isinstance(given, datetime) else given

    @field_validator("format")
    @classmethod
    def _check_slots(cls, format: str) -> str:
        for slot in _SLOT.findall(format):
            if slot not in _NEEDS:
                advice = did_you_mean(slot, _NEEDS) or f" The slots are: {', '.join(_NEEDS)}."
                raise ValueError(f"there is no slot {{{slot}}}.{advice}")
        return format

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        for slot in _SLOT.findall(self.format):
            if _NEEDS[slot] and not getattr(self, _NEEDS[slot]):
                raise ValueError(f"`format` has {{{slot}}}, which needs `{_NEEDS[slot]}`.")
        return self

    def write(self, at: datetime) -> str:
        """Empty for a moment before the calendar began, as that of a message that came with no `at` may be."""
        if (days := (at.date() - self.start).days) < 0:
            return ""
        slots: dict[str, object] = {"day": days + 1, "time": f"{at:%H:%M}"}
        if self.weekdays:
            slots["weekday"] = self.weekdays[days % len(self.weekdays)]
        years, left = divmod(days, sum(self.months.values()) or 1)
        for month, length in self.months.items():
            if 0 <= left < length:
                slots |= {"year": self.first_year + years, "month": month, "day_of_month": left + 1}
            left -= length
        return _SLOT.sub(lambda found: str(slots[found[1]]), self.format)
