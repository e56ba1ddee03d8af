"""The tables of recall."""

import sqlalchemy as sa

from greenroom.storage.schema import belongs_to, metadata, own_key, world_key

_TOLD = sa.column("tellers").is_not(None)

# One record for each revision of a message, each added memory, each rumour and each set of categories.
memories = sa.Table(
    "memories",
    metadata,
    world_key(),
    own_key(),
    sa.Column("kind", sa.String, nullable=False),
    sa.Column("scope", sa.String, nullable=False),
    sa.Column("player", sa.String),
    # Null for a message, which belongs to whoever heard it.
    sa.Column("character", sa.String),
    # The message that it is, or that its categories are for.
    sa.Column("message", sa.BigInteger),
    sa.Column("revision", sa.BigInteger),
    # Null for a message, whose revision has the text.
    sa.Column("text", sa.Text),
    sa.Column("at", sa.String, nullable=False),
    # For caches, which ask what changed after the mark they last saw: a copy of the record's flag, and a fresh
    # `Transaction.mark` whenever that flag or a vector changes.
    sa.Column("live", sa.Boolean, nullable=False),
    sa.Column("changed", sa.BigInteger, nullable=False),
    # For a rumour: the ids of those who passed it on, from the witness to the last teller.
    sa.Column("tellers", sa.JSON(none_as_null=True)),
    belongs_to("key", "records"),
    belongs_to("message", "messages"),
    belongs_to("revision", "revisions"),
    sa.Index("ix_memories_changed", "world", "changed"),
    sa.Index("ix_memories_scope", "world", "scope", "changed", "key"),
    sa.Index("ix_memories_player", "world", "player", "changed"),
    sa.Index("ix_memories_message", "world", "message"),
    sa.Index("ix_memories_revision", "world", "revision"),
    sa.Index("ix_memories_rumours", "world", "character", "player", "key", sqlite_where=_TOLD, postgresql_where=_TOLD),
)

# For the few memories that are pinned, or known only on conditions.
rules = sa.Table(
    "memory_rules",
    metadata,
    world_key(),
    sa.Column("memory", sa.BigInteger, primary_key=True),
    sa.Column("pinned", sa.Boolean, nullable=False),
    sa.Column("conditions", sa.JSON(none_as_null=True)),
    belongs_to("memory", "memories"),
)

# A stretch of a memory's text. `terms` are 32-bit ids; `vector` has 8 bits a dimension and was made by `embedder`.
passages = sa.Table(
    "memory_passages",
    metadata,
    world_key(),
    sa.Column("memory", sa.BigInteger, primary_key=True),
    sa.Column("start", sa.Integer, primary_key=True),
    sa.Column("stop", sa.Integer, nullable=False),
    sa.Column("traits", sa.SmallInteger, nullable=False),
    sa.Column("terms", sa.LargeBinary, nullable=False),
    # What made `terms` and `traits`. Empty for format 1.
    sa.Column("stemmer", sa.String, nullable=False, server_default=""),
    sa.Column("embedder", sa.String),
    sa.Column("vector", sa.LargeBinary),
    belongs_to("memory", "memories"),
    sa.Index("ix_memory_passages_stemmer", "stemmer", "world"),
    sa.Index("ix_memory_passages_embedder", "embedder", "world", "memory"),
)

# One row. When it changes, every process drops its caches.
cache_epoch = sa.Table("memory_cache_epoch", metadata, sa.Column("epoch", sa.BigInteger, nullable=False))
