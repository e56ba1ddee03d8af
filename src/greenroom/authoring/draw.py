"""Draws a tree, or the path that one run took through it. Authors' and players' text is never read as markup."""

import re
from collections.abc import Iterator, Sequence

from rich.text import Text
from rich.tree import Tree as Drawing

from greenroom.comparisons import quoted
from greenroom.scenario.nodes import Condition, Writer
from greenroom.scenario.state import effect_lines
from greenroom.scenario.tree import Node, Tree
from greenroom.types import JsonObject

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+")
_MERMAID_SYNTAX = re.compile(r"[^\w .,?!'=+(){}\-\x80-\U0010ffff]|\b_|_\b")
_ANSWERS = {True: "yes", False: "no", None: "unknown"}


def draw_tree(tree: Tree) -> Drawing:
    return _draw_node(tree.root)


def draw_path(path: Sequence[JsonObject]) -> Drawing | Text:
    """Draws a stored `Run.path`."""
    ancestors: list[Drawing] = []
    for visit in path:
        mark = ("✓ ", "green") if visit["result"] == "success" else ("✗ ", "red")
        label = Text.assemble(mark, _label(visit["type"], visit["name"], visit["text"]))
        if reason := _reason(visit):
            label.append(f" → {_one_line(reason)}", "yellow")
        del ancestors[visit["depth"] :]
        ancestors.append(ancestors[-1].add(label) if ancestors else Drawing(label, guide_style="dim"))
        for line in visit.get("did", ()):
            ancestors[-1].add(Text(_one_line(line), "dim"))
    return ancestors[0] if ancestors else Text("The tree did not run.", "dim")


def draw_mermaid(tree: Tree) -> str:
    return "\n".join(["flowchart LR", *(f"    {line}" for node in tree.nodes for line in _mermaid_lines(node))]) + "\n"


def _draw_node(node: Node) -> Drawing:
    lines = effect_lines(node.effects) if isinstance(node, Writer) else []
    label = _label(node.type, node.name, "" if len(lines) > 1 else node.summary())
    drawing = Drawing(label.append(_one_line(node.remark()), "dim"), guide_style="dim")
    drawing.children += [Drawing(Text(_one_line(line))) for line in lines if len(lines) > 1]
    for outcome, block in _blocks(node):
        drawing.children += [Drawing(Text.assemble((f"{outcome}: ", "yellow"), _one_line(line))) for line in block]
    drawing.children += [_draw_node(child) for child in node.children]
    return drawing


def _blocks(node: Node) -> list[tuple[str, list[str]]]:
    blocks = [("yes", node.yes), ("no", node.no)] if isinstance(node, Condition) else []
    return [(outcome, effect_lines(effects)) for outcome, effects in blocks if effects]


def _label(kind: str, name: str, text: str) -> Text:
    return Text.assemble(
        (kind, "cyan"), (_one_line(name and f" {quoted(name)}"), "bold"), _one_line(text and f": {text}")
    )


def _reason(visit: JsonObject) -> str:
    reasons = []
    if "answer" in visit:
        sure = "" if visit.get("confidence") is None else f", {visit['confidence']:.0%} sure"
        reasons.append(_ANSWERS[visit["answer"]] + sure)
    if visit.get("cache") == "unsure":
        reasons.append(f"not cached: that needs over {visit['cache_confidence']:.0%}")
    elif "cache" in visit:
        reasons.append("from the cache" if visit["cache"] == "used" else "now cached")
    if "roll" in visit:
        reasons.append(f"{'chose child' if visit['type'] == 'random' else 'rolled'} {visit['roll']}")
    if "value" in visit:
        reasons.append(f"it is {quoted(visit['value'])}")
    reasons += [words for flag, words in (("unset", "it is not set"), ("locked", "still waiting")) if flag in visit]
    reasons += [visit[field] for field in ("note", "error") if visit.get(field)]
    return "; ".join(reasons)


def _one_line(text: str) -> str:
    return _CONTROL.sub(" ", text)


def _mermaid_lines(node: Node) -> Iterator[str]:
    lines = effect_lines(node.effects) if isinstance(node, Writer) else [node.summary() + node.remark()]
    label = _mermaid_text([f"{node.type} ‘{node.name}’" if node.name else node.type, *lines])
    yield f"n{node.number}([{label}])" if isinstance(node, Condition) else f"n{node.number}[{label}]"
    for outcome, block in _blocks(node):
        yield f"n{node.number} -. {outcome} .-> n{node.number}{outcome}[{_mermaid_text(block)}]"
    for order, child in enumerate(node.children, 1):
        yield f"n{node.number} -->{f'|{order}|' if len(node.children) > 1 else ''} n{child.number}"


def _mermaid_text(lines: list[str]) -> str:
    escaped = (_MERMAID_SYNTAX.sub(lambda found: f"#{ord(found[0])};", _one_line(line)) for line in lines if line)
    return '"' + "<br>".join(escaped) + '"'
