"""Who may know what, by place, group and condition. All that a prompt has from elsewhere passes through here."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from greenroom.project.settings.conditions import Conditions
from greenroom.timeline.conversations import Conversation
from greenroom.timeline.tables import messages, presence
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
