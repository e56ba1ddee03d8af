"""Groups, rumours, pinned and conditional memories, stemmers, and the events that each character saw."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    _table("groups", ["name"], sa.Column("name", sa.String, nullable=False), sa.Column("gossip", sa.Float))
    _table(
        "memberships",
        ["character", "group"],
        sa.Column("character", sa.String, nullable=False),
        sa.Column("group", sa.String, nullable=False),
        sa.Column("belongs", sa.Boolean, nullable=False),
    )
    _table(
        "news",
        ["key"],
        sa.Column("key", sa.BigInteger, nullable=False, autoincrement=False),
        sa.Column("character", sa.String, nullable=False),
        sa.Column("scope", sa.String, nullable=False),
        sa.Column("deed", sa.BigInteger, nullable=False),
        sa.Column("change", sa.Float, nullable=False),
        sa.Column("tellers", sa.JSON, nullable=False),
        _belongs("news", "key", "records"),
    )
    op.create_index("ix_news_character", "news", ["world", "character", "scope", "key"])
    _table(
        "memory_rules",
        ["memory"],
        sa.Column("memory", sa.BigInteger, nullable=False),
        sa.Column("pinned", sa.Boolean, nullable=False),
        sa.Column("conditions", sa.JSON),
        _belongs("memory_rules", "memory", "memories"),
    )

    op.add_column("memories", sa.Column("tellers", sa.JSON))
    told = sa.column("tellers").is_not(None)
    whose = ["world", "character", "player", "key"]
    op.create_index("ix_memories_rumours", "memories", whose, sqlite_where=told, postgresql_where=told)
    op.add_column("memory_passages", sa.Column("stemmer", sa.String, nullable=False, server_default=""))
    op.create_index("ix_memory_passages_stemmer", "memory_passages", ["stemmer", "world"])

    op.add_column("presence", sa.Column("event", sa.BigInteger))
    op.execute(
        "UPDATE presence SET event = (SELECT max(key) FROM revisions "
        "WHERE revisions.world = presence.world AND revisions.message = presence.message) "
        "WHERE (world, message) IN (SELECT world, key FROM messages WHERE kind = 'event')"
    )
    seen, whose = sa.column("event").is_not(None), ["world", "character", "event"]
    op.create_index("ix_presence_events", "presence", whose, sqlite_where=seen, postgresql_where=seen)

    op.add_column("sentiment_entries", sa.Column("groups", sa.JSON))
    op.add_column("sentiment_entries", sa.Column("start", sa.Float))
    op.add_column("sentiment_entries", sa.Column("weight", sa.Float, nullable=False, server_default="0"))
    op.execute(
        "UPDATE sentiment_entries SET weight = abs(change) * CASE WHEN cause = 'event' THEN 2 ELSE 1 END "
        "WHERE change <> 0"
    )
    op.drop_index("ix_sentiment_entries_pair", "sentiment_entries")
    op.create_index("ix_sentiment_entries_pair", "sentiment_entries", ["world", "character", "player", "weight", "key"])


def _table(name: str, key: list[str], *parts: sa.schema.SchemaItem) -> None:
    op.create_table(
        name,
        sa.Column("world", sa.BigInteger, nullable=False),
        *parts,
        sa.PrimaryKeyConstraint("world", *key, name=f"pk_{name}"),
        sa.ForeignKeyConstraint(["world"], ["worlds.key"], name=f"fk_{name}_world", ondelete="CASCADE"),
    )


def _belongs(table: str, column: str, parent: str) -> sa.ForeignKeyConstraint:
    name = f"fk_{table}_world_{column}"
    return sa.ForeignKeyConstraint(["world", column], [f"{parent}.world", f"{parent}.key"], name, ondelete="CASCADE")
