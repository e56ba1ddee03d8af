"""The base of every table in `greenroom.toml`."""

from pydantic import BaseModel, ConfigDict, model_validator

from greenroom.project.wording import did_you_mean
from greenroom.types import Json


class UnknownSettingError(ValueError):
    def __init__(self, key: str, advice: str) -> None:
        super().__init__(f"there is no such setting.{advice}")
        self.key = key


class Section(BaseModel):
    """A docstring under a field is that setting's documentation."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown(cls, given: Json) -> Json:
        if not isinstance(given, dict):
            return given
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in given:
            if key not in known:
                advice = did_you_mean(key, known) or f" This table takes: {', '.join(known)}."
                raise UnknownSettingError(key, advice)
        return {key: value for key, value in given.items() if value is not None}
