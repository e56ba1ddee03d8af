"""Model usage and the counters behind caps."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "model_usage",
        sa.Column("world_name", sa.String),
        sa.Column("role", sa.String),
        sa.Column("calls", sa.BigInteger, nullable=False),
        sa.Column("input_tokens", sa.BigInteger, nullable=False),
        sa.Column("output_tokens", sa.BigInteger, nullable=False),
        sa.Column("cached_tokens", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("world_name", "role", name="pk_model_usage"),
    )
    op.create_table(
        "model_spending",
        sa.Column("world_name", sa.String),
        sa.Column("scope", sa.String),
        sa.Column("subject", sa.String),
        sa.Column("cap", sa.String),
        sa.Column("period_end", sa.BigInteger, nullable=False),
        sa.Column("amount", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("world_name", "scope", "subject", "cap", name="pk_model_spending"),
    )
