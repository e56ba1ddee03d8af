"""Who may know what. Whatever reaches a prompt from outside its own conversation passes through here."""

from dataclasses import dataclass

import sqlalchemy as sa

from greenroom.timeline.conversations import Conversation
from greenroom.timeline.tables import messages, presence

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

    def may_know(self) -> sa.ColumnElement[bool]:
        """A condition on `messages`. It leaves liveness to the caller."""
        reach: sa.ColumnElement[bool] = messages.c.scope.in_(self.scopes)
        if self.private_player is not None:
            reach |= sa.and_(messages.c.player == self.private_player, messages.c.character == self.character)
        return sa.and_(messages.c.world == self.world, reach, heard_by(self.character))
