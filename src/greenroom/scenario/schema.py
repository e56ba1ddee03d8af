"""The pieces of JSON Schema from which node types declare their fields."""

from typing import Final

from greenroom.types import Json, JsonObject


def field_schema(kind: str | list[str], description: str, **more: Json) -> JsonObject:
    return {"type": kind, "description": description, **more}


def object_schema(description: str, fields: JsonObject, *required: str, **more: Json) -> JsonObject:
    needs = {"required": list(required)} if required else {}
    return field_schema("object", description, properties=fields, additionalProperties=False, **needs, **more)


def ref(name: str) -> JsonObject:
    return {"$ref": f"#/definitions/{name}"}


def check_schema(description: str, subject: JsonObject, tests: JsonObject) -> JsonObject:
    one_test = [{"required": [test]} for test in tests]
    data = object_schema("What to compare. Every test given must hold.", {**subject, **tests}, *subject, anyOf=one_test)
    return object_schema(description, {"data": data, **BLOCKS}, "data")


_NUMBERS: Final = {"additionalProperties": {"type": "number"}}
_SCALAR: Final = ["string", "number", "boolean", "null"]
BLOCKS: Final = {"yes": ref("block"), "no": ref("block")}
CHILDREN: Final = {"nodes": field_schema(["array", "null"], "The children, in order.", items=ref("node"))}
CHILD: Final = {
    "node": {
        "description": "The child: a node, or a list of one node.",
        "if": {"type": "array"},
        "then": {"items": ref("node"), "minItems": 1, "maxItems": 1},
        "else": ref("node"),
    }
}
BOUNDS: Final = {
    "above": field_schema("number", "The value is a number greater than this."),
    "at_least": field_schema("number", "The value is this number or greater."),
    "below": field_schema("number", "The value is a number less than this."),
    "at_most": field_schema("number", "The value is this number or less."),
}
TESTS: Final = {
    "target": field_schema(_SCALAR, "The value equals this, in type as well."),
    **BOUNDS,
    "contains": field_schema(
        _SCALAR, "The value is a list with this item, an object with this key, or text with this part."
    ),
    "exists": field_schema("boolean", "Whether the value is set and not null."),
}
_ACTION: Final = {
    "properties": {"type": field_schema("string", "The action's name, such as doEmote.")},
    "required": ["type"],
}

COMMON: Final = {
    "type": field_schema("string", "What the node does."),
    "name": field_schema(["string", "number", "null"], "Shown in traces. A query's cached answer is kept under it."),
    "comment": field_schema("string", "A note for whoever reads the tree."),
    "$schema": field_schema("string", "Where an editor finds this schema."),
}
VAR: Final = {
    "value": field_schema("number", "The starting value, from 0 to 100; -1 hides the var."),
    "defaultValue": field_schema("number", "Another name for value."),
    "prompt": field_schema(["string", "null"], "The label in the block. A var without one is never shown."),
}
BLOCK: Final = {
    "set_vars": field_schema(["object", "null"], "Sets vars, each from 0 to 100; -1 hides one.", **_NUMBERS),
    "set_state": field_schema(["object", "null"], "Sets keys of the state, which lasts from turn to turn."),
    "increment_state": field_schema(["object", "null"], "Adds to counters in the state, which start at 0.", **_NUMBERS),
    "add_scenarios": field_schema(["array", "string", "null"], "Adds lines to the block.", items={"type": "string"}),
    "perform": field_schema(
        ["object", "array", "null"],
        "Makes the character perform an action, or a list of them.",
        **_ACTION,
        items={"type": "object", **_ACTION},
    ),
}
