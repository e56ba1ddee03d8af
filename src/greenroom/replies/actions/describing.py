"""Tells a model, in few tokens, which actions it has."""

import json
from collections.abc import Sequence

from greenroom.project.settings.replies import ParameterSettings
from greenroom.replies.actions.spec import ActionSpec

_KINDS = {"string": "text", "integer": "a whole number", "number": "a number", "boolean": "true or false"}


def describe(allowed: Sequence[ActionSpec]) -> str:
    """One line for each action: the command as the model should write it, then what it does."""
    return "\n".join(map(_line, allowed))


def describe_value(parameter: ParameterSettings) -> str:
    if parameter.choices:
        return "one of " + ", ".join(each if isinstance(each, str) else json.dumps(each) for each in parameter.choices)
    low, high = (None if bound is None else f"{bound:.15g}" for bound in (parameter.min, parameter.max))
    if parameter.type == "boolean" or not (low or high):
        return _KINDS[parameter.type]
    bounds = f"from {low} to {high}" if low and high else f"of at least {low}" if low else f"of at most {high}"
    return f"{_KINDS[parameter.type]} {bounds}{' characters' if parameter.type == 'string' else ''}"


def _line(spec: ActionSpec) -> str:
    members = "".join(f', "{name}": ...' for name in spec.parameters)
    sentences = [spec.description]
    for name, parameter in spec.parameters.items():
        meaning = f": {parameter.description}" if parameter.description else ""
        sentences.append(f"{name}{' (optional)' if parameter.optional else ''} is {describe_value(parameter)}{meaning}")
    words = (" ".join(sentence.split()) for sentence in sentences if sentence.strip())
    ended = (sentence if sentence[-1] in ".!?。" else sentence + "." for sentence in words)
    return " ".join([f'- {{"type": "{spec.name}"{members}}}', *ended])
