"""Notepads and journals."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "notepads",
        sa.Column("world", sa.BigInteger(), nullable=False),
        sa.Column("key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("at", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["world", "key"], ["records.world", "records.key"], name="fk_notepads_world_key", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["world"], ["worlds.key"], name="fk_notepads_world", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("world", "key", name="pk_notepads"),
    )
    op.create_table(
        "journal_entries",
        sa.Column("world", sa.BigInteger(), nullable=False),
        sa.Column("key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("reflection", sa.JSON(), nullable=False),
        sa.Column("at", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["world", "key"], ["records.world", "records.key"], name="fk_journal_entries_world_key", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["world"], ["worlds.key"], name="fk_journal_entries_world", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("world", "key", name="pk_journal_entries"),
    )
