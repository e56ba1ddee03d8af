"""Follows every way that a walk could go, for look-ahead and for the checker."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from types import MappingProxyType
from typing import Self

from greenroom.scenario.nodes import ANY
from greenroom.scenario.tree import DICE, Frame, Key, Node, Tree, Undecided, Walk
from greenroom.types import Json, Question

_GUESS: Key = ("guess", "")


class BranchingWalk(Walk):
    """A walk that splits where it is undecided."""

    @classmethod
    def copy_of(cls, walk: Walk) -> Self:
        other = cls.__new__(cls)
        vars(other).update(vars(walk))
        other.stack = [Frame(frame.node, frame.done, {}) for frame in walk.stack]
        other.state, other.cooldowns = dict(walk.state), dict(walk.cooldowns)
        other.vars, other.told, other.record = dict(walk.vars), dict(walk.told), None
        return other

    @property
    def place(self) -> tuple[int, ...]:
        """The next node's number, then the round of each loop around it."""
        assert self.node is not None
        return self.node.number, *(frame.done for frame in self.stack if frame.node.repeats)

    def onward(self) -> tuple[list[Self], Undecided | None]:
        """Each walk that this one can be a step later, and what they differ on."""
        try:
            self.step()
        except Undecided as undecided:
            forks = [self.copy_of(self) for _ in undecided.options]
            for fork, option in zip(forks, undecided.options, strict=True):
                fork.told[undecided.key] = option
                fork.step()
            return forks, undecided
        return [self], None

    def _guess(self, options: Iterable[Json], question: Question | None = None) -> Json:
        if _GUESS not in self.told:
            raise Undecided(_GUESS, list(options), question)
        return self.told.pop(_GUESS)

    def _guess_roll(self, low: int, high: int, only_ends_differ: bool) -> int:
        return int(self._guess([high, low] if only_ends_differ else range(low, high + 1)))


class Horizon:
    """Knows the last node that reads each thing. Beyond that node, walks that differ only in it are alike.

    `reads` gives the keys that a node reads; ANY stands for every key of a kind. `lasting` keys always count.
    """

    def __init__(self, tree: Tree, reads: Callable[[Node], Iterable[Key]], lasting: Iterable[Key] = ()) -> None:
        self._last: dict[Key, int] = {}
        loop_end = 0
        for node in tree.nodes:
            # A loop comes back to its first node, so what it reads anywhere matters until its end.
            if node.repeats:
                loop_end = max(loop_end, *(inner.number for inner in node.descend()))
            self._last.update(dict.fromkeys(reads(node), max(node.number, loop_end)))
        self._last.update(dict.fromkeys(lasting, len(tree.nodes)))

    def settle(self, walk: BranchingWalk, known_as: Mapping[Key, Key] = MappingProxyType({})) -> Hashable:
        """Drops what the walk was told and no longer needs. The result is equal for walks with the same future.

        `known_as` has any other key under which `reads` gave one.
        """
        place, last = walk.place, self._last

        def matters(kind: str, key: str) -> bool:
            names = (kind, key), (kind, ANY), known_as.get((kind, key))
            return any(name in last and last[name] >= place[0] for name in names)

        walk.told = {key: value for key, value in walk.told.items() if matters(*key)}
        # `repr` keeps 1 apart from True, and takes lists.
        memory = [
            frozenset((key, repr(value)) for key, value in table.items() if matters(kind, key))
            for kind, table in (("state", walk.state), ("var", walk.vars), ("cooldown", walk.cooldowns))
        ]
        return (
            place,
            frozenset((key, repr(value)) for key, value in walk.told.items()),
            walk.rolled if matters(*DICE) else None,
            *memory,
        )
