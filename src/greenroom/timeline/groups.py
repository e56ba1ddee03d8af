"""Group membership."""

from collections.abc import Collection, Mapping

import sqlalchemy as sa

from greenroom.project.files import fold
from greenroom.project.settings import Settings
from greenroom.storage.database import Transaction, Upsert
from greenroom.storage.schema import given
from greenroom.timeline.tables import groups, memberships

_CHANGES = sa.select(*memberships.c["character", "group", "belongs"]).where(given(memberships.c.world))
_OF_ONE = _CHANGES.where(given(memberships.c.character))
_OF_SOME = _CHANGES.where(memberships.c.character.in_(sa.bindparam("characters", expanding=True)))
_GROUPS = sa.select(groups.c.name, groups.c.gossip).where(given(groups.c.world))
_PUT_GROUP = Upsert(
    groups,
    lambda insert: insert.on_conflict_do_update(
        index_elements=["world", "name"], set_={"gossip": sa.func.coalesce(insert.excluded.gossip, groups.c.gossip)}
    ),
)
_PUT_MEMBER = Upsert(
    memberships,
    lambda insert: insert.on_conflict_do_update(
        index_elements=["world", "character", "group"], set_={"belongs": insert.excluded.belongs}
    ),
)


class GroupBook:
    """Who belongs to which group: what the settings say, and what a game has changed in one world.

    A group's name is folded. It exists once a table, a character or a game has named it.
    """

    def __init__(self, settings: Settings) -> None:
        self._members = {fold(id): table.groups for id, table in settings.characters.items()}
        self.declared = {name: 0.0 for names in self._members.values() for name in names}
        self.declared |= {name: table.gossip for name, table in settings.groups.items()}

    def of(self, transaction: Transaction, world: int, character: str) -> list[str]:
        return self.of_each(transaction, world, [character])[character]

    def of_each(self, transaction: Transaction, world: int, characters: Collection[str]) -> dict[str, list[str]]:
        found = {id: set(self._members.get(fold(id), ())) for id in characters}
        if len(found) == 1:
            changes = transaction.execute(_OF_ONE, {"of_world": world, "of_character": next(iter(found))})
        else:
            changes = transaction.execute(_OF_SOME, {"of_world": world, "characters": [*found]})
        for id, group, belongs in changes:
            (found[id].add if belongs else found[id].discard)(group)
        return {id: sorted(names) for id, names in found.items()}

    def gossip(self, transaction: Transaction, world: int) -> dict[str, float]:
        """Every group, with its chance of passing news."""
        stored = transaction.execute(_GROUPS, {"of_world": world})
        return self.declared | {name: self.declared.get(name, 0) if own is None else own for name, own in stored}

    def put(self, transaction: Transaction, world: int, group: str, gossip: float | None = None) -> None:
        transaction.execute(_PUT_GROUP, {"world": world, "name": group, "gossip": gossip})

    def enrol(self, transaction: Transaction, world: int, group: str, belonging: Mapping[str, bool]) -> None:
        for id, belongs in belonging.items():
            transaction.execute(_PUT_MEMBER, {"world": world, "character": id, "group": group, "belongs": belongs})

    def reset(self, transaction: Transaction, world: int, group: str) -> None:
        """Leaves what the settings say of it, if anything."""
        transaction.execute(groups.delete().where(groups.c.world == world, groups.c.name == group))
        transaction.execute(memberships.delete().where(memberships.c.world == world, memberships.c.group == group))
