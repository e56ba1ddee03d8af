"""Memories and their passages."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "memories",
        sa.Column("world", sa.BigInteger(), nullable=False),
        sa.Column("key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("scope", sa.String(), nullable=False),
        sa.Column("player", sa.String()),
        sa.Column("character", sa.String()),
        sa.Column("message", sa.BigInteger()),
        sa.Column("revision", sa.BigInteger()),
        sa.Column("text", sa.Text()),
        sa.Column("at", sa.String(), nullable=False),
        sa.Column("live", sa.Boolean(), nullable=False),
        sa.Column("changed", sa.BigInteger(), nullable=False),
        _belongs("memories", "key", "records"),
        _belongs("memories", "message", "messages"),
        _belongs("memories", "revision", "revisions"),
        sa.ForeignKeyConstraint(["world"], ["worlds.key"], name="fk_memories_world", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("world", "key", name="pk_memories"),
    )
    op.create_index("ix_memories_changed", "memories", ["world", "changed"])
    op.create_index("ix_memories_scope", "memories", ["world", "scope", "changed", "key"])
    op.create_index("ix_memories_player", "memories", ["world", "player", "changed"])
    op.create_index("ix_memories_message", "memories", ["world", "message"])
    op.create_index("ix_memories_revision", "memories", ["world", "revision"])
    op.create_table(
        "memory_passages",
        sa.Column("world", sa.BigInteger(), nullable=False),
        sa.Column("memory", sa.BigInteger(), nullable=False),
        sa.Column("start", sa.Integer(), nullable=False),
        sa.Column("stop", sa.Integer(), nullable=False),
        sa.Column("traits", sa.SmallInteger(), nullable=False),
        sa.Column("terms", sa.LargeBinary(), nullable=False),
        sa.Column("embedder", sa.String()),
        sa.Column("vector", sa.LargeBinary()),
        _belongs("memory_passages", "memory", "memories"),
        sa.ForeignKeyConstraint(["world"], ["worlds.key"], name="fk_memory_passages_world", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("world", "memory", "start", name="pk_memory_passages"),
    )
    op.create_index("ix_memory_passages_embedder", "memory_passages", ["embedder", "world", "memory"])
    epoch = op.create_table("memory_cache_epoch", sa.Column("epoch", sa.BigInteger(), nullable=False))
    op.bulk_insert(epoch, [{"epoch": 0}])


def _belongs(table: str, column: str, parent: str) -> sa.ForeignKeyConstraint:
    return sa.ForeignKeyConstraint(
        ["world", column], [f"{parent}.world", f"{parent}.key"], name=f"fk_{table}_world_{column}", ondelete="CASCADE"
    )
