"""Finds the questions that the rest of a walk could need, so that the judge gets them in one call."""

import heapq
import itertools
from collections.abc import Hashable, Iterator
from contextlib import suppress

from greenroom.errors import InputError
from greenroom.scenario.branching import ANY, DICE, Horizon
from greenroom.scenario.tree import Check, Cooldown, Node, Query, Roll, Tree, tables_read
from greenroom.scenario.walk import Key, Undecided, Walk
from greenroom.types import Question

# Keeps a turn's look-ahead to some tens of milliseconds.
STEPS = 4_000


def questions_ahead(tree: Tree, walk: Walk, limit: int) -> list[Question]:
    """At most `limit` distinct questions without an answer yet: the one that `walk` waits for, then left to right."""
    found: dict[str, Question] = {}
    for question in _possible_questions(tree, walk):
        found.setdefault(question.text, question)
        if len(found) >= limit:
            break
    return list(found.values())


def _possible_questions(tree: Tree, start: Walk) -> Iterator[Question]:
    horizon = Horizon(tree, lambda node: _reads(node, start))
    order = itertools.count()
    waiting = [(0, next(order), start.fork())]
    seen: set[Hashable] = set()
    for _ in range(STEPS):
        if not waiting:
            return
        walk = heapq.heappop(waiting)[2]
        try:
            walk.step()
            onward = [walk]
        except Undecided as undecided:
            assert undecided.question is not None
            yield undecided.question
            onward = list(walk.suppose(undecided))
        for fork in onward:
            if fork.node is not None and (identity := horizon.identity(fork)) not in seen:
                seen.add(identity)
                heapq.heappush(waiting, (fork.node.number, next(order), fork))
    # Too many ways to follow: a needless question costs less than a second wait.
    if waiting:
        yield from _open_questions(tree.nodes[waiting[0][0] :], start)


def _open_questions(nodes: tuple[Node, ...], walk: Walk) -> Iterator[Question]:
    for node in nodes:
        if isinstance(node, Query) and node.question.strip():
            with suppress(InputError):
                question = walk.question(node)
                if walk.cached(node, question) is None and ("answer", question.text) not in walk.told:
                    yield question


def _reads(node: Node, walk: Walk) -> Iterator[Key]:
    if isinstance(node, Query):
        if node.name:
            yield ("state", node.name)
        varying = [(table, key or ANY) for table, key in tables_read(node.question) if table != "fact"]
        if varying:
            yield from (*varying, ("answer", ANY))
        with suppress(InputError):
            text = ANY if varying else walk.expand(node.question)
            yield ("answer", text)
            if not node.name and (node.cache_yes or node.cache_no):
                yield ("state", text)
    elif isinstance(node, Check) and node.source == "state":
        yield ("state", node.key)
    elif isinstance(node, Cooldown):
        yield ("cooldown", node.key)
    elif isinstance(node, Roll) or node.type == "random":
        yield DICE
