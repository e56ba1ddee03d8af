"""Nodes and effects in a few words, for traces and drawings."""

from greenroom.comparisons import quoted
from greenroom.scenario.tree import Broken, Check, Cooldown, Effects, Loop, Node, Query, Roll, Subtree, Writer


def summary(node: Node) -> str:
    """What the node says, beyond its type and name."""
    match node:
        case Query():
            return node.question
        case Roll():
            return f"{node.low} to {node.high}, needs {node.target}"
        case Check():
            return f"{node.key or node.source} {node.comparison}"
        case Writer():
            return "; ".join(effect_lines(node.effects))
        case Subtree():
            return node.file
        case Loop():
            return "until it fails" if node.rounds is None else counted(node.rounds, "round")
        case Cooldown():
            waits = [(node.turns, "turn"), (node.seconds, "second")]
            return " and ".join(counted(*wait) for wait in waits if wait[0])
    return ""


def notes(node: Node) -> str:
    """What a drawing adds after the summary."""
    if isinstance(node, Broken):
        return f" (broken: {node.cause})"
    kept = [word for word, answer in (("yes", True), ("no", False)) if isinstance(node, Query) and node.caches(answer)]
    return f" (caches {' and '.join(kept)})" if kept else ""


def effect_lines(effects: Effects) -> list[str]:
    return [
        *(f"var {var.name} = {var.value}" for var in effects.create_vars),
        *(f"var {name} = {value}" for name, value in effects.set_vars),
        *(f"{key} = {quoted(value)}" for key, value in effects.set_state),
        *(f"{key} {'-' if step < 0 else '+'}= {abs(step)}" for key, step in effects.increment_state),
        *(f"“{scenario}”" for scenario in effects.add_scenarios),
        *(" ".join([action["type"], *_parameters(action)]) for action in effects.perform),
    ]


def counted(count: float, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _parameters(action: dict[str, object]) -> list[str]:
    return [f"{key}={quoted(value)}" for key, value in action.items() if key != "type"]
