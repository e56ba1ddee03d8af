"""JSON Schemas, as each provider wants them."""

from greenroom.types import Json


def is_strict(schema: Json) -> bool:
    """Whether OpenAI's strict mode takes it: every object is closed, and all of its fields are required."""
    if not isinstance(schema, dict):
        return True
    fields = schema.get("properties", {})
    if schema.get("type") == "object" and (
        schema.get("additionalProperties") is not False or set(schema.get("required", ())) != set(fields)
    ):
        return False
    inner = [*fields.values(), *schema.get("anyOf", ()), *schema.get("$defs", {}).values(), schema.get("items")]
    return all(map(is_strict, inner))
