"""Scenario snapshots and the sentiment ledger."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "scenario_snapshots",
        sa.Column("world", sa.BigInteger(), nullable=False),
        sa.Column("key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("character", sa.String(), nullable=False),
        sa.Column("message", sa.BigInteger()),
        sa.Column("snapshot", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["world", "key"],
            ["records.world", "records.key"],
            name="fk_scenario_snapshots_world_key",
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(["world"], ["worlds.key"], name="fk_scenario_snapshots_world", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("world", "key", name="pk_scenario_snapshots"),
    )
    op.create_index("ix_scenario_snapshots_message", "scenario_snapshots", ["world", "message"])
    op.create_table(
        "ratings",
        sa.Column("world", sa.BigInteger(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("rating", sa.String()),
        sa.ForeignKeyConstraint(
            ["world", "revision"],
            ["revisions.world", "revisions.key"],
            name="fk_ratings_world_revision",
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(["world"], ["worlds.key"], name="fk_ratings_world", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("world", "revision", name="pk_ratings"),
    )
    op.create_table(
        "sentiment_entries",
        sa.Column("world", sa.BigInteger(), nullable=False),
        sa.Column("key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("character", sa.String(), nullable=False),
        sa.Column("player", sa.String(), nullable=False),
        sa.Column("revision", sa.BigInteger()),
        sa.Column("change", sa.Float()),
        sa.Column("set_to", sa.Float()),
        sa.Column("value", sa.Float(), nullable=False),
        sa.Column("at", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["world", "key"],
            ["records.world", "records.key"],
            name="fk_sentiment_entries_world_key",
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(["world"], ["worlds.key"], name="fk_sentiment_entries_world", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("world", "key", name="pk_sentiment_entries"),
    )
    op.create_index("ix_sentiment_entries_pair", "sentiment_entries", ["world", "character", "player"])
    op.create_index("ix_sentiment_entries_revision", "sentiment_entries", ["world", "revision"])
