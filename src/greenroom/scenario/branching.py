"""Tells when two copies of a walk have the same future, so that only one need be followed."""

from collections.abc import Callable, Hashable, Iterable

from greenroom.scenario.tree import Loop, Node, Tree
from greenroom.scenario.walk import Key, Walk

ANY = "\0any"
DICE: Key = ("dice", "")


class Horizon:
    """Knows the last node that reads each thing. Beyond that node, walks that differ only in it are alike.

    `reads` gives the keys that a node reads; ANY stands for every key of a kind. `lasting` keys always count.
    """

    def __init__(self, tree: Tree, reads: Callable[[Node], Iterable[Key]], lasting: Iterable[Key] = ()) -> None:
        self._last: dict[Key, int] = {}
        loop_end = 0
        for node in tree.nodes:
            # A loop comes back to its first node, so what it reads anywhere matters until its end.
            if isinstance(node, Loop):
                loop_end = max(loop_end, *(inner.number for inner in node.descend()))
            self._last.update(dict.fromkeys(reads(node), max(node.number, loop_end)))
        self._last.update(dict.fromkeys(lasting, len(tree.nodes)))

    def identity(self, walk: Walk) -> Hashable:
        assert walk.node is not None
        here, last = walk.node.number, self._last
        memory = [*walk.told.items(), (DICE, walk.rolled)]
        for kind, table in (("state", walk.state), ("var", walk.vars), ("cooldown", walk.cooldowns)):
            memory += [((kind, key), value) for key, value in table.items()]
        # `repr` keeps 1 apart from True, and takes lists.
        matters = frozenset(
            (key, repr(value))
            for key, value in memory
            if last.get(key, -1) >= here or last.get((key[0], ANY), -1) >= here
        )
        return here, tuple(frame.done for frame in walk.stack if isinstance(frame.node, Loop)), matters
