"""Actions that are typed Python functions."""

import asyncio
import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import get_args, overload

from pydantic import PydanticUserError, TypeAdapter

from greenroom.errors import InputError
from greenroom.replies.actions.declaring import define
from greenroom.replies.actions.spec import ActionContext, ActionSpec
from greenroom.types import Action, Json, JsonObject

_Function = Callable[..., object]
# The description ends at a blank line, or where a docstring starts to list its arguments.
_SUMMARY_END = re.compile(r"\n\s*\n|\n\s*(?:Args:|Arguments:|Parameters\b|:param )")


@overload
def action(function: _Function, /) -> ActionSpec: ...


@overload
def action(
    *,
    name: str | None = None,
    min_sentiment: float = 0,
    max_sentiment: float = 1,
    state: JsonObject | None = None,
    facts: JsonObject | None = None,
    standing: Mapping[str, float] | None = None,
    lookup: bool = False,
) -> Callable[[_Function], ActionSpec]: ...


def action(
    function: _Function | None = None,
    /,
    *,
    name: str | None = None,
    min_sentiment: float = 0,
    max_sentiment: float = 1,
    state: JsonObject | None = None,
    facts: JsonObject | None = None,
    standing: Mapping[str, float] | None = None,
    lookup: bool = False,
) -> ActionSpec | Callable[[_Function], ActionSpec]:
    """Makes an action of a function, sync or async: its type hints give the parameters, its docstring the wording.

    With `lookup`, the character calls it before speaking, and is told what it returns.
    """
    requirements = {
        "min_sentiment": min_sentiment,
        "max_sentiment": max_sentiment,
        "state": state,
        "facts": facts,
        "standing": standing,
    }

    def decorate(function: _Function) -> ActionSpec:
        return _from_function(function, name or getattr(function, "__name__", ""), {**requirements, "lookup": lookup})

    return decorate if function is None else decorate(function)


def lookup(function: _Function) -> ActionSpec:
    """Short for `@action(lookup=True)`."""
    return action(lookup=True)(function)


async def perform(spec: ActionSpec, action: Action, context: ActionContext | None = None) -> object:
    """Calls the action's function, if it has one, with a validated action. Returns or raises what it does."""
    if spec.handler is None:
        return None
    # A plain function may block, and other conversations must go on. An async one only hands back its coroutine.
    result = await asyncio.to_thread(spec.handler, action, context)
    return await result if inspect.isawaitable(result) else result


def _from_function(function: _Function, name: str, requirements: Mapping[str, Json]) -> ActionSpec:
    place = f"@action {name}"
    try:
        signature = inspect.signature(function, eval_str=True)
    except NameError as error:
        raise InputError(f"{place}: a type hint cannot be read: {error}. Define it at the module's top.") from None
    docstring = inspect.getdoc(function) or ""
    wants_context = []
    adapters: dict[str, TypeAdapter[Json]] = {}
    schema: JsonObject = {"type": "object", "properties": {}, "required": [], "$defs": {}}
    for key, parameter in signature.parameters.items():
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise InputError(f"{place}: '{key}' must be a parameter that can be passed by name.")
        if ActionContext in (parameter.annotation, *get_args(parameter.annotation)):
            wants_context.append(key)
            continue
        adapters[key], described = _read_hint(parameter, place)
        schema["$defs"].update(described.pop("$defs", {}))
        schema["properties"][key] = {"description": _documented(key, docstring), **described}
        if parameter.default is parameter.empty:
            schema["required"].append(key)

    def handler(action: Action, context: ActionContext | None) -> object:
        given = [key for key in adapters if key in action or key in schema["required"]]
        arguments = {key: adapters[key].validate_python(action.get(key)) for key in given}
        return function(**arguments, **dict.fromkeys(wants_context, context))

    description = " ".join(_SUMMARY_END.split(docstring)[0].split())
    spec = define(name, {"description": description, "parameters": schema, **requirements}, place)
    return replace(spec, handler=handler)


def _read_hint(parameter: inspect.Parameter, place: str) -> tuple[TypeAdapter[Json], JsonObject]:
    advice = f"{place}: '{parameter.name}' needs a type hint of str, int, float, bool, a Literal, an Enum or a list."
    if parameter.annotation is parameter.empty:
        raise InputError(advice)
    try:
        adapter: TypeAdapter[Json] = TypeAdapter(parameter.annotation)
        return adapter, adapter.json_schema()
    except PydanticUserError:
        raise InputError(advice) from None


def _documented(name: str, docstring: str) -> str:
    """The text after `name:` in a Google-style docstring, or after `:param name:`."""
    found = re.search(rf"^\s*(?::param )?{re.escape(name)}(?: \(.*?\))?: +(.+)", docstring, re.M)
    return found[1] if found else ""
