"""Saves."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "saves",
        sa.Column("world_name", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("copy", sa.BigInteger(), nullable=False),
        sa.Column("at", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["copy"], ["worlds.key"], name="fk_saves_copy", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("world_name", "name", name="pk_saves"),
    )
