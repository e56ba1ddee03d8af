"""A conversation's whole tree in memory, with every text that each message has had, for matching a client's history."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import sqlalchemy as sa

from greenroom.storage.database import Transaction
from greenroom.timeline.conversations import Conversation
from greenroom.timeline.messages import SAID, within
from greenroom.timeline.tables import messages, revisions

_NOT_TAKEN_UP = messages.c.extras["taken_up"].as_boolean().is_(None)
_ROWS = (
    sa.select(*messages.c["key", "parent", "id", "kind", "speaker_id", "on_path", "revision"])
    .add_columns(revisions.c.key, SAID, revisions.c.silent)
    .add_columns(sa.case((messages.c.kind == "cue", messages.c.extras["idle"].as_boolean() & _NOT_TAKEN_UP)))
    .outerjoin_from(
        messages, revisions, sa.and_(revisions.c.world == messages.c.world, revisions.c.message == messages.c.key)
    )
    .order_by(messages.c.key)
)


def normalised(text: str) -> str:
    """Clients trim text and change its line breaks, and neither is an edit."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def set_aside_id(id: str, key: int) -> str:
    """What a message is called while another in its conversation has its id."""
    return f"{id}~{key}"


@dataclass(slots=True, eq=False)
class MessageNode:
    """`text` is normalised, and None for a tombstone. `texts` gives the revision for each text that it has had."""

    key: int
    parent: "MessageNode | None"
    id: str = ""
    kind: str = ""
    speaker_id: str = ""
    on_path: bool = True
    revision: int | None = None
    text: str | None = None
    # Tombstones, silences and cues are in no client's history.
    shown: bool = False
    texts: dict[str, int] = field(default_factory=dict)
    children: list["MessageNode"] = field(default_factory=list)
    # How many of its ancestors are shown.
    depth: int = 0
    # Numbered depth first, its descendants are those after `order`, up to `order + descendants`.
    order: int = 0
    descendants: int = 0

    @property
    def client_id(self) -> str:
        return self.id.removesuffix(set_aside_id("", self.key))

    @property
    def is_leaf(self) -> bool:
        return not any(child.shown for child in self.following())

    def is_under(self, other: "MessageNode") -> bool:
        return other.order < self.order <= other.order + other.descendants

    def following(self) -> list["MessageNode"]:
        """The messages that a client could have next."""
        found = list(self.children)
        for child in found:
            if not child.shown:
                found += child.children
        return found

    def ancestors(self, below: "MessageNode | None" = None) -> Iterator["MessageNode"]:
        """Nearest first."""
        node = self.parent
        while node and node is not below and node.parent:
            yield node
            node = node.parent


class MessageTree:
    """`root` stands before the first message."""

    def __init__(self, transaction: Transaction, conversation: Conversation) -> None:
        self.root = MessageNode(0, None)
        nodes = {0: self.root}
        rows = transaction.execute(_ROWS.where(within(conversation))).all()
        for key, parent, id, kind, speaker_id, on_path, current, revision, text, silent, idle in rows:
            # Idle talk that no message followed was never part of the conversation.
            if (idle and not on_path) or (parent or 0) not in nodes:
                continue
            if key not in nodes:
                nodes[key] = MessageNode(key, nodes[parent or 0], id, kind, speaker_id, on_path, current)
            if revision is None:
                continue
            node, plain = nodes[key], normalised(text)
            node.texts[plain] = max(revision, node.texts.get(plain, 0))
            if revision == current:
                node.text, node.shown = plain, not silent
        self.nodes = list(nodes.values())[1:]
        self.by_id: dict[str, list[MessageNode]] = defaultdict(list)
        self.by_text: dict[str, list[MessageNode]] = defaultdict(list)
        self._link()

    def _link(self) -> None:
        for node in reversed(self.nodes):
            (node.parent or self.root).descendants += node.descendants + 1
        for node in self.nodes:
            parent = node.parent or self.root
            elder = parent.children[-1] if parent.children else None
            node.order = elder.order + elder.descendants + 1 if elder else parent.order + 1
            node.depth = parent.depth + parent.shown
            parent.children.append(node)
            self.by_id[node.client_id].append(node)
            for text in node.texts:
                self.by_text[text].append(node)
