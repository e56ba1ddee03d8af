"""Who may know what, by place, group and condition. All that a prompt has from elsewhere passes through here."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from greenroom.project.files import fold
from greenroom.project.settings import Settings
from greenroom.project.settings.conditions import Conditions
from greenroom.storage.database import Transaction, Upsert
from greenroom.storage.schema import given
from greenroom.timeline.conversations import Conversation
from greenroom.timeline.tables import groups, memberships, messages, presence
from greenroom.types import Json

_CIRCLE, _PRIVATE = "circle:", "private:"


def circle_scope(circle: str | None) -> str:
    return _CIRCLE + (circle or "")


def private_scope(player: str) -> str:
    return _PRIVATE + player


def scope_of(conversation: Conversation) -> str:
    """Where the knowledge that arises in a conversation belongs."""
    player = conversation.private_player
    return circle_scope(conversation.circle) if player is None else private_scope(player)


def circle_and_player(scope: str) -> tuple[str | None, str | None]:
    """The circle of a public scope, or the player of a private one."""
    return (scope.removeprefix(_CIRCLE), None) if scope.startswith(_CIRCLE) else (None, scope.removeprefix(_PRIVATE))


def is_public(scope: str) -> bool:
    return scope.startswith(_CIRCLE)


def heard_by(character: str | sa.ColumnElement[str]) -> sa.ColumnElement[bool]:
    return sa.exists().where(
        presence.c.world == messages.c.world, presence.c.message == messages.c.key, presence.c.character == character
    )


@dataclass(frozen=True)
class Viewpoint:
    """A character in a circle: in public, or in private with one player."""

    world: int
    character: str
    circle: str
    private_player: str | None = None

    @classmethod
    def of(cls, conversation: Conversation, character: str) -> "Viewpoint":
        return cls(conversation.world, character, conversation.circle or "", conversation.private_player)

    @property
    def scopes(self) -> tuple[str, ...]:
        """The scopes whose journals, notepads and added memories the character may use here."""
        public = circle_scope(self.circle)
        return (public,) if self.private_player is None else (public, private_scope(self.private_player))

    @property
    def parameters(self) -> dict[str, object]:
        """For a statement that was built with `ANY_VIEWPOINT`."""
        public, *private = self.scopes
        who = {"world": self.world, "character": self.character, "player": self.private_player}
        return {**who, "public": public, "private": private[0] if private else None}

    def may_know(self) -> sa.ColumnElement[bool]:
        """A condition on `messages`. It leaves liveness to the caller."""
        reach: sa.ColumnElement[bool] = messages.c.scope.in_(self.scopes)
        if self.private_player is not None:
            reach |= sa.and_(messages.c.player == self.private_player, messages.c.character == self.character)
        return sa.and_(messages.c.world == self.world, reach, heard_by(self.character))


WORLD = sa.bindparam("world", type_=sa.BigInteger)
CHARACTER, PUBLIC, PRIVATE, PLAYER = (
    sa.bindparam(name, type_=sa.String) for name in ("character", "public", "private", "player")
)


class _AnyViewpoint(Viewpoint):
    """Made of parameters, so that each statement is built once. In public, the private ones are null."""

    @property
    def scopes(self) -> Any:
        return PUBLIC, PRIVATE


ANY_VIEWPOINT = _AnyViewpoint(WORLD, CHARACTER, "", PLAYER)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Circumstances:
    """What conditions on knowledge are tested against. `tested` keeps each result, to tell when one has changed."""

    groups: Collection[str] = ()
    state: Mapping[str, Json] = field(default_factory=dict)
    sentiment: float = 0.5
    tested: list[tuple[Conditions, bool]] = field(default_factory=list)

    def allow(self, conditions: Conditions | None) -> bool:
        if conditions is None:
            return True
        self.tested.append((conditions, holds := conditions.hold(self.groups, self.state, self.sentiment)))
        return holds

    def differ_with(self, state: Mapping[str, Json]) -> bool:
        return any(each.hold(self.groups, state, self.sentiment) != held for each, held in self.tested)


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
