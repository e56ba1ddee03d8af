"""Where a chat client's chat is kept. No two callers ever share a conversation, or a player."""

import hashlib
import json
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote

from greenroom import limits
from greenroom.access.grants import Grant
from greenroom.frontends.openai.hints import Hints
from greenroom.storage.database import Transaction
from greenroom.timeline.syncing import marks
from greenroom.timeline.syncing.matching import Entry
from greenroom.turn.receive import Venue


def only_world(grant: Grant) -> str | None:
    """For a token that can make no world of its own."""
    return None if any("*" in pattern for pattern in grant.worlds) else grant.worlds[0]


@dataclass(frozen=True)
class ChatOwner:
    """A token, the `user` that it speaks for, and the character that they talk to."""

    grant: Grant
    user: str | None
    character: str
    hints: Hints

    @property
    def player_id(self) -> str:
        token = quote(self.grant.name, safe="")
        id = f"{token}/{self.user}" if self.user else token
        return id if len(id) <= limits.ID_CHARACTERS else f"{token[:100]}/{_digest(id)}"

    @property
    def key(self) -> str:
        return _digest(self.grant.name, self.user, self.character, self.hints.world)

    @property
    def world_of_asides(self) -> str:
        """Whose budget pays for a request that is not stored."""
        return self.world_of(self._name(_digest(self.key, self.hints.chat)))

    def world_of(self, conversation: str) -> str:
        """A world for each chat, where the token allows one."""
        if world := self.hints.world or only_world(self.grant):
            return world
        before, _, after = next(pattern for pattern in self.grant.worlds if "*" in pattern).partition("*")
        return before + conversation + after.replace("*", "")

    def venue(self, transaction: Transaction, entries: Sequence[Entry]) -> Venue:
        if self.hints.chat:
            name = self._name(_digest(self.key, self.hints.chat))
        elif known := marks.recognise(transaction, self.key, entries, self.world_of):
            name = known.name
        else:
            name = self._name(secrets.token_hex(8))
        # Naming a world asks for memory across one's own chats. Otherwise each chat is a circle of its own.
        if self.hints.world:
            return Venue(self.hints.world, name, private=True, fresh=True)
        return Venue(self.world_of(name), name, circle=name if only_world(self.grant) else None)

    def _name(self, digest: str) -> str:
        return f"{self.character[:40]}-{digest}"


def _digest(*parts: str | None) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]
