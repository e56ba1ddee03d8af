"""Actions to JSON Schema, for constrained output, and parameters from it, as games and type hints give them."""

import math
from collections.abc import Mapping, Sequence

from greenroom import limits
from greenroom.errors import InputError
from greenroom.project.settings.replies import ParameterSettings
from greenroom.replies.actions.spec import ActionSpec
from greenroom.types import Json, JsonObject

JUST_TALK = ActionSpec("just_talk")
# The kinds of line that call for no deed.
NO_DEED = ("wish", "question", "chat", "no")

_RENAMED = {
    "type": "type",
    "description": "description",
    "enum": "choices",
    "minimum": "min",
    "maximum": "max",
    "minLength": "min",
    "maxLength": "max",
    "minItems": "min_items",
    "maxItems": "max_items",
}
_KINDS = "a parameter is a string, an integer, a number, a boolean or a list of one of those"
_ANNOTATIONS = ("title", "default", "examples", "format", "deprecated", "$comment")


def decision_schema(offered: Sequence[ActionSpec]) -> JsonObject:
    """Just talking comes first: a small model leans toward the first option, and that one is harmless."""
    forms = [_command(spec) for spec in (JUST_TALK, *offered)]
    most = limits.DEEDS_A_TURN
    actions = {"type": "array", "items": {"anyOf": forms}, "minItems": 1, "maxItems": most}
    # The summary is never read. Having written it, a small model names the kind far better.
    kind = {"type": "string", "enum": ["order", "yes", "story", *NO_DEED]}
    return _object({"summary": {"type": "string"}, "kind": kind, "actions": actions})


def _command(spec: ActionSpec) -> JsonObject:
    parameters = {name: _value(parameter) for name, parameter in spec.parameters.items()}
    return _object({"type": {"type": "string", "enum": [spec.name]}, **parameters})


def _object(properties: JsonObject) -> JsonObject:
    # OpenAI's strict mode wants every property required; an optional one may be null instead.
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _value(parameter: ParameterSettings) -> JsonObject:
    schema: JsonObject = {"type": parameter.type}
    if parameter.choices:
        schema["enum"] = list(parameter.choices)
    elif parameter.type in ("integer", "number"):
        whole = parameter.type == "integer"
        if parameter.min is not None:
            schema["minimum"] = math.ceil(parameter.min) if whole else parameter.min
        if parameter.max is not None:
            schema["maximum"] = math.floor(parameter.max) if whole else parameter.max
    if parameter.list:
        schema = {"type": "array", "items": schema, "minItems": parameter.min_items, "maxItems": parameter.max_items}
    return {"anyOf": [schema, {"type": "null"}]} if parameter.optional else schema


def is_object_schema(parameters: Json) -> bool:
    if not isinstance(parameters, Mapping):
        return False
    return parameters.get("type") in ("object", "OBJECT") or ("properties" in parameters and "required" in parameters)


def parameters_from_schema(schema: Mapping[str, Json], place: str) -> JsonObject:
    """A JSON Schema object's properties, in the form that `greenroom.toml` gives parameters."""
    properties, required = schema.get("properties") or {}, schema.get("required") or []
    if not isinstance(properties, Mapping):
        raise InputError(f"{place}.properties: should be an object, with a schema for each parameter.")
    if not isinstance(required, list) or not all(isinstance(name, str) and name in properties for name in required):
        raise InputError(f"{place}.required: should be a list of names from `properties`.")
    return {
        name: {"optional": name not in required, **_parameter(each, schema.get("$defs"), f"{place}.{name}")}
        for name, each in properties.items()
    }


def _parameter(given: Json, definitions: Json, place: str) -> JsonObject:
    if not isinstance(given, Mapping):
        raise InputError(f'{place}: should be a schema, such as {{"type": "string"}}.')
    schema, parameter = dict(given), {}
    forms = schema.get("anyOf")
    if isinstance(forms, list) and len(forms) == 2 and {"type": "null"} in forms:
        other = forms[1 - forms.index({"type": "null"})]
        if isinstance(other, Mapping):
            del schema["anyOf"]
            schema, parameter = {**other, **schema}, {"optional": True}
    if isinstance(definitions, Mapping):
        target = definitions.get(str(schema.get("$ref")).removeprefix("#/$defs/"))
        if isinstance(target, Mapping) and schema.pop("$ref", None):
            schema = {**target, **schema}
    for key in ("type", "enum"):
        null = "null" if key == "type" else None
        if isinstance(schema.get(key), list) and null in schema[key]:
            schema[key], parameter = [each for each in schema[key] if each != null], {"optional": True}
    if isinstance(schema.get("type"), list) and len(schema["type"]) == 1:
        schema["type"] = schema["type"][0]
    if "const" in schema:
        schema["enum"] = [schema.pop("const")]
    for key, bound, step in (("exclusiveMinimum", "minimum", 1), ("exclusiveMaximum", "maximum", -1)):
        if schema.get("type") == "integer" and isinstance(schema.get(key), int):
            schema[bound] = schema.pop(key) + step
    if schema.get("type") == "array":
        del schema["type"]
        item = _parameter(schema.pop("items", None), definitions, f"{place}.items")
        if item.get("list"):
            raise InputError(f"{place}: {_KINDS}, not a list of lists.")
        parameter = {**item, **parameter, "list": True}
    if schema.get("type") == "object":
        raise InputError(f"{place}: {_KINDS}, not an object.")
    for key in schema:
        # A rule that was silently ignored would let through values that the game believes checked.
        if key not in _RENAMED and key not in _ANNOTATIONS:
            raise InputError(f"{place}: `{key}` cannot be checked. A parameter takes: {', '.join(_RENAMED)}.")
    return {**parameter, **{_RENAMED[key]: value for key, value in schema.items() if key in _RENAMED}}
