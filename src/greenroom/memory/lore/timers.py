"""Sticky and cooldown, counted in messages."""

from collections.abc import Iterable

from greenroom.memory.lore.entry import Entry
from greenroom.types import JsonObject


class Timers:
    """Each timer is the number of the message at which it ends, by entry id. Ended ones are not kept."""

    def __init__(self, stored: JsonObject, count: int, timed: Iterable[Entry]) -> None:
        self._count = count
        self._ends: dict[str, dict[str, int]] = {"sticky": {}, "cooldown": {}}
        sticky, cooldown = stored.get("sticky", {}), stored.get("cooldown", {})
        for entry in timed if stored else ():
            if entry.id in sticky and sticky[entry.id] > count:
                self._ends["sticky"][entry.id] = sticky[entry.id]
            elif entry.id in sticky and entry.cooldown:
                self._ends["cooldown"][entry.id] = count + entry.cooldown
            elif cooldown.get(entry.id, count) > count:
                self._ends["cooldown"][entry.id] = cooldown[entry.id]

    def sticky_for(self, entry: Entry) -> int:
        return self._ends["sticky"].get(entry.id, self._count) - self._count if entry.sticky else 0

    def cooling_for(self, entry: Entry) -> int:
        return self._ends["cooldown"].get(entry.id, self._count) - self._count if entry.cooldown else 0

    def start(self, entry: Entry) -> None:
        """A running timer is not extended. A sticky entry's cooldown begins when it stops being sticky."""
        if entry.sticky:
            self._ends["sticky"].setdefault(entry.id, self._count + entry.sticky)
        elif entry.cooldown:
            self._ends["cooldown"][entry.id] = self._count + entry.cooldown

    def to_json(self) -> JsonObject:
        return {kind: ends for kind, ends in self._ends.items() if ends}
