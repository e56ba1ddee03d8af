"""The base of every table in `greenroom.toml`."""

from types import UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, model_validator

from greenroom.errors import did_you_mean
from greenroom.types import Json

_SECRETS = ("token", "key", "api_key", "password")
_ABOUT_SECRETS = " A secret goes in .env beside this file, on a line such as DISCORD_TOKEN=..."


class UnknownSettingError(ValueError):
    def __init__(self, key: str, advice: str) -> None:
        super().__init__(f"there is no such setting.{advice}")
        self.key = key


class Section(BaseModel):
    """A docstring under a field is that setting's documentation."""

    model_config = ConfigDict(
        frozen=True, use_attribute_docstrings=True, allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _as_meant(cls, given: Json) -> Json:
        if not isinstance(given, dict):
            return given
        known = cls.model_fields
        for key in given:
            if key not in known:
                advice = did_you_mean(key, known) or f" This table takes: {', '.join(known)}."
                raise UnknownSettingError(key, advice + _ABOUT_SECRETS if key in _SECRETS else advice)
        values = {key: _text_as(known[key].annotation, value) for key, value in given.items()}
        return {key: value for key, value in values.items() if value is not None}


def _text_as(wanted: Json, value: Json) -> Json:
    """Text for another type: empty is unset, a choice may be in any letter case, and one item is a list of one."""
    kind: object = get_origin(wanted)
    if kind in (Union, UnionType, Annotated):
        return _text_as(get_args(wanted)[0], value)
    if wanted is str or not isinstance(value, str):
        return value
    if not (text := value.strip()):
        return None
    return text.lower() if kind is Literal else [text] if kind is tuple else text
