"""Decides which stored message each message of a client's history is. It changes nothing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from heapq import nsmallest
from typing import NamedTuple

from greenroom.timeline.syncing.tree import MessageNode, MessageTree

# How many changed messages in a row may lie before the history is found again.
_LONGEST_GAP = 100
# A chat may repeat one line thousands of times. Past a few messages, only the likeliest places are followed.
_PLACES_FOLLOWED = 8


class ClientMessage(NamedTuple):
    """A client's message. `text` is normalised; `kind` and `speaker_id` are None unless the client said."""

    kind: str | None
    text: str
    id: str | None = None
    speaker_id: str | None = None


@dataclass(frozen=True)
class SyncPlan:
    """`placed` has each entry's stored message, or None for a new one. `kept` counts those known by id or text."""

    entries: Sequence[ClientMessage]
    placed: list[MessageNode | None]
    deleted: list[MessageNode]
    kept: int

    @property
    def found(self) -> list[tuple[ClientMessage, MessageNode]]:
        return [(entry, node) for entry, node in zip(self.entries, self.placed, strict=True) if node]

    @property
    def changes(self) -> int:
        """To what is stored. Moving the head and appending are none."""
        found = self.found
        inserted = self.placed.index(found[-1][1]) + 1 - len(found) if found else 0
        return len(self.deleted) + inserted + sum(entry.text != node.text for entry, node in found)

    @property
    def truncated(self) -> bool:
        return next((node.depth > 0 for node in self.placed if node), False)


class _Trail(NamedTuple):
    cost: int
    node: MessageNode
    before: "_Trail | None"

    def rank(self) -> tuple[int, int]:
        return self.cost, -self.node.key


def plan(tree: MessageTree, entries: Sequence[ClientMessage]) -> SyncPlan:
    """The reading that keeps the most messages, then changes the fewest, then begins at the first message."""
    anywhere, on_path = _Matcher(tree, entries, only_on_path=False), _Matcher(tree, entries, only_on_path=True)
    best = anywhere.plan(from_the_start=True)
    unplaced = (entry for entry, node in zip(entries, best.placed, strict=True) if node is None)
    if best.kept > 1 and not (best.changes or best.truncated) and not any(map(anywhere.candidates, unplaced)):
        return best
    # An old branch may follow the history a little further than the live path does, and then be a dead end.
    plans = [anywhere.plan(from_the_start=False), best, on_path.plan(False), on_path.plan(True)]
    return max(plans, key=lambda each: (each.kept, -each.changes, not each.truncated))


class _Matcher:
    def __init__(self, tree: MessageTree, entries: Sequence[ClientMessage], only_on_path: bool) -> None:
        self._tree, self._entries, self._only_on_path = tree, entries, only_on_path
        self._known_ids = {entry.id for entry in entries if entry.id in tree.by_id}

    def plan(self, from_the_start: bool) -> SyncPlan:
        entries, at, kept = self._entries, self._tree.root, 0
        placed: list[MessageNode | None] = []
        while (index := len(placed)) < len(entries):
            if not placed and not from_the_start:
                index, run = self._anywhere()
            elif not (run := self._run(at.following(), index)):
                index, run = self._after_a_gap(at, index)
            if not run:
                break
            placed += [*self._across(at, run[0], entries[len(placed) : index]), *run]
            at, kept = run[-1], kept + len(run)
        if len(placed) < len(entries) and (continued := self._continued(at, entries[len(placed)])):
            placed.append(continued)
            kept += 1
        placed += [None] * (len(entries) - len(placed))
        return SyncPlan(entries, placed, self._deleted(placed), kept)

    def candidates(self, entry: ClientMessage) -> list[MessageNode]:
        """Where the entry could be, away from its position. A new id among known ones is a new message."""
        if entry.id and self._known_ids:
            nodes = self._tree.by_id.get(entry.id, [])
        else:
            nodes = self._tree.by_text.get(entry.text, [])
        return [node for node in nodes if self._is(entry, node)]

    def _is(self, entry: ClientMessage, node: MessageNode) -> bool:
        if entry.id in self._known_ids:
            return node.client_id == entry.id and self._could_be(entry, node)
        return entry.text in node.texts and self._could_become(entry, node)

    def _could_be(self, entry: ClientMessage, node: MessageNode) -> bool:
        same_speaker = entry.kind in (None, node.kind) and entry.speaker_id in (None, node.speaker_id)
        return same_speaker and bool(node.texts) and (node.on_path or not self._only_on_path)

    def _could_become(self, entry: ClientMessage, node: MessageNode) -> bool:
        return self._could_be(entry, node) and node.client_id not in self._known_ids

    def _run(self, firsts: Iterable[MessageNode], start: int) -> list[MessageNode]:
        """The longest unbroken match from one of these on. Of equals, the one that is live already, or the newest."""
        trails: list[_Trail] = []
        steps: list[tuple[_Trail | None, MessageNode]] = [(None, node) for node in firsts]
        for index in range(start, len(self._entries)):
            entry = self._entries[index]
            further = [
                _Trail((trail.cost if trail else 0) + 2 * (node.text != entry.text) + (not node.on_path), node, trail)
                for trail, node in steps
                if self._is(entry, node)
            ]
            if not further:
                break
            trails = further if len(further) == 1 else _likeliest(further, index - start)
            steps = [(trail, node) for trail in trails for node in trail.node.following()]
        run, best = [], trails[0] if trails else None
        while best:
            run.append(best.node)
            best = best.before
        return run[::-1]

    def _anywhere(self) -> tuple[int, list[MessageNode]]:
        """Where a history begins whose start is missing."""
        for index, entry in enumerate(self._entries[:_LONGEST_GAP]):
            run = self._run(self.candidates(entry), index)
            if not run:
                continue
            if entry.id and not self._known_ids:
                sure = len(run) > 2
            else:
                sure = index == 0 or self._convinces(entry, run, index + run[0].depth)
            if sure:
                return index, run
        return 0, []

    def _after_a_gap(self, at: MessageNode, start: int) -> tuple[int, list[MessageNode]]:
        """The nearest place below `at` where the history goes on as it was stored."""
        found: list[tuple[tuple[int, int, bool], int, list[MessageNode]]] = []
        depth = at.depth + at.shown
        for index, entry in enumerate(self._entries[start : start + _LONGEST_GAP] if at.children else (), start):
            if found and index - start > min(rank[0] for rank, _, _ in found):
                break
            below = (node for node in self.candidates(entry) if node.is_under(at))
            for node in nsmallest(_PLACES_FOLLOWED, below, key=lambda node: (node.depth, not node.on_path)):
                gap, run = max(index - start, node.depth - depth), self._run([node], index)
                if self._convinces(entry, run, gap):
                    found.append(((gap, -len(run), not node.on_path), index, run))
        return min(found, key=lambda each: each[0])[1:] if found else (start, [])

    def _convinces(self, entry: ClientMessage, run: list[MessageNode], gap: int) -> bool:
        """One line met further on is more often said again after a rewind than left standing after a deletion."""
        alone_will_do = run[0].on_path and (gap == 1 or run[0].is_leaf)
        return entry.id in self._known_ids or len(run) > 1 or alone_will_do

    def _across(
        self, at: MessageNode, until: MessageNode, entries: Sequence[ClientMessage]
    ) -> list[MessageNode | None]:
        """Pairs the changed messages with those stored between two matches. The pairs are edits."""
        if not entries:
            return []
        between = [node for node in until.ancestors(below=at) if node.shown]
        if at is self._tree.root:
            between = between[: len(entries)]
        paired: list[MessageNode | None] = []
        for entry in entries:
            node = next((node for node in reversed(between) if self._could_become(entry, node)), None)
            between = between[: between.index(node)] if node else between
            paired.append(node)
        return paired

    def _continued(self, at: MessageNode, entry: ClientMessage) -> MessageNode | None:
        """The last reply, made longer or cut short. Any other text in its place is a swipe, and so a branch."""
        if entry.kind != "character" or entry.id or not entry.text:
            return None
        for node in sorted(at.following(), key=lambda node: (not node.on_path, -node.key)):
            overlaps = node.text and (entry.text.startswith(node.text) or node.text.startswith(entry.text))
            if overlaps and node.is_leaf and self._could_become(entry, node):
                return node
        return None

    def _deleted(self, placed: list[MessageNode | None]) -> list[MessageNode]:
        """What the history leaves out after its first message, and what it has moved from before that."""
        standing = [node for node in placed if node]
        if not standing:
            return []
        stays, first = set(standing), standing[0].key
        left_out = (node for node in standing[-1].ancestors() if node.shown and node not in stays)
        return [node for node in left_out if node.key > first or node.client_id in self._known_ids]


def _likeliest(trails: list[_Trail], length: int) -> list[_Trail]:
    """The best way to each message, best first."""
    best: dict[int, _Trail] = {}
    for trail in sorted(trails, key=_Trail.rank):
        best.setdefault(trail.node.key, trail)
    return list(best.values())[: _PLACES_FOLLOWED if length >= _PLACES_FOLLOWED else None]
