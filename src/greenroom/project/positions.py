"""Finds where a value stands in JSON or YAML. Only mistakes and the studio pay for this."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import TypeAlias

import yaml

from greenroom import limits
from greenroom.project.json_text import skeleton
from greenroom.project.yaml_text import plain_indents

# Keys and indexes that lead from the top of a document to one value.
Location: TypeAlias = Sequence[str | int]
# Where a value's key, or else the value, starts; and the value.
_Found: TypeAlias = tuple[yaml.Node, yaml.Node]


class Positions:
    """Lines and columns count from 1. They are None in a text that is too long or too odd for YAML's parser."""

    def __init__(self, text: str, is_json: bool) -> None:
        self.root: yaml.Node | None = None
        self._children: dict[yaml.Node, dict[str | int, _Found]] = {}
        if len(text) <= limits.YAML_CHARACTERS:
            # YAML counts more kinds of line break than an editor does.
            text = re.sub("[\t\x85\u2028\u2029]", " ", plain_indents(skeleton(text) if is_json else text))
            with suppress(yaml.YAMLError, RecursionError, ValueError, OverflowError):
                self.root = yaml.compose(text, yaml.SafeLoader)

    def line(self, location: Location) -> int | None:
        """That of the value at `location`, or of the nearest one above it that exists."""
        way = self._way(location)
        return int(way[-1][0].start_mark.line) + 1 if way else None

    def span(self, location: Location) -> list[list[int]] | None:
        """The line and column of the value's start, and of its end."""
        way = self._way(location)
        if len(way) <= len(location):
            return None
        node = way[-1][1]
        return [[mark.line + 1, mark.column + 1] for mark in (node.start_mark, last_in(node).end_mark)]

    def _way(self, location: Location) -> list[_Found]:
        way = [] if self.root is None else [(self.root, self.root)]
        for step in location:
            if not way or (found := self._inside(way[-1][1]).get(step)) is None:
                break
            way.append(found)
        return way

    def _inside(self, node: yaml.Node) -> dict[str | int, _Found]:
        if node not in self._children:
            if isinstance(node, yaml.MappingNode):
                self._children[node] = {str(key.value): (key, value) for key, value in node.value}
            else:
                items = node.value if isinstance(node, yaml.SequenceNode) else ()
                self._children[node] = {index: (item, item) for index, item in enumerate(items)}
        return self._children[node]


def last_in(node: yaml.Node) -> yaml.Node:
    """An indented block's own end lies at the next node, beyond that one's comments."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style and node.value:
        key, last = node.value[-1] if isinstance(node, yaml.MappingNode) else (node, node.value[-1])
        if last.start_mark.index < key.start_mark.index:
            break  # An alias stands for text further up.
        node = last
    return node
