"""Makes actions from `[actions.NAME]` tables and from what a request offers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from pydantic import ValidationError

from greenroom.errors import InputError, did_you_mean
from greenroom.project.settings.loading import explain
from greenroom.project.settings.replies import ActionSettings, check_name
from greenroom.replies.actions.json_schema import is_object_schema, parameters_from_schema
from greenroom.replies.actions.spec import ActionSpec, builtin_actions, fold
from greenroom.types import Json


def declared_actions(settings: Mapping[str, ActionSettings]) -> dict[str, ActionSpec]:
    """The built-in actions and the project's. A table with a built-in's name changes only what it sets."""
    specs = {fold(spec.name): spec for spec in builtin_actions()}
    tables: dict[str, str] = {}
    for name, table in settings.items():
        place = f"actions.{name}"
        _check_name(name, place)
        if tables.setdefault(fold(name), name) != name:
            raise InputError(f"{place}: a model cannot tell '{name}' from '{tables[fold(name)]}'. Rename one.")
        if builtin := specs.get(fold(name)):
            specs[fold(name)] = replace(builtin, **{key: getattr(table, key) for key in table.model_fields_set})
        else:
            specs[fold(name)] = ActionSpec.from_settings(name, table)
    return {spec.name: spec for spec in specs.values()}


def from_request(
    offers: Sequence[str | Mapping[str, Json] | ActionSpec], declared: Mapping[str, ActionSpec]
) -> list[ActionSpec]:
    """The actions on offer for one turn: declared ones by name, and any that the request defines itself."""
    if isinstance(offers, str | Mapping):
        raise InputError("actions: should be a list of action names and definitions.")
    specs: dict[str, ActionSpec] = {}
    for index, offer in enumerate(offers):
        spec = _from_offer(offer, declared, f"actions.{index}")
        if specs.setdefault(fold(spec.name), spec) != spec:
            raise InputError(f"actions.{index}: '{spec.name}' is offered twice, in different forms. Keep one.")
    return list(specs.values())


def define(name: str, definition: Mapping[str, Json], place: str) -> ActionSpec:
    """An action from what its table in `greenroom.toml` would hold. Errors start with `place`."""
    _check_name(name, place)
    if is_object_schema(definition.get("parameters")):
        parameters = parameters_from_schema(definition["parameters"], f"{place}.parameters")
        definition = {**definition, "parameters": parameters}
    try:
        return ActionSpec.from_settings(name, ActionSettings.model_validate(dict(definition)))
    except ValidationError as error:
        location, cause = explain(error)
        raise InputError(f"{place}.{cause}" if location else f"{place}: {cause}") from None


def _from_offer(offer: object, declared: Mapping[str, ActionSpec], place: str) -> ActionSpec:
    if isinstance(offer, ActionSpec):
        return offer
    if isinstance(offer, str):
        if spec := _find(offer, declared):
            return spec
        advice = did_you_mean(offer, declared) or f" The actions are: {', '.join(declared)}."
        raise InputError(f"{place}: no action is named '{offer}'.{advice} An [actions.NAME] table declares another.")
    if not isinstance(offer, Mapping):
        advice = " Put @action above the function." if callable(offer) else ""
        raise InputError(f"{place}: should be an action's name, or an object with `name` and `description`.{advice}")
    name = offer.get("name")
    if not isinstance(name, str):
        raise InputError(f"{place}.name: this is required, as text.")
    definition = {key: value for key, value in offer.items() if key != "name" and value is not None}
    spec = define(name, definition, place)
    if known := _find(name, declared):
        # Describing a declared action anew does not lift what the project requires for it.
        return replace(known, **{key: getattr(spec, key) for key in definition})
    return spec


def _find(name: str, declared: Mapping[str, ActionSpec]) -> ActionSpec | None:
    return next((spec for spec in declared.values() if fold(spec.name) == fold(name)), None)


def _check_name(name: str, place: str) -> None:
    try:
        check_name(name)
    except ValueError as error:
        raise InputError(f"{place}: {error}") from None
