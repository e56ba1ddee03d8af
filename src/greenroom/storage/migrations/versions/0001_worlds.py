"""Keys and worlds."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    counter = op.create_table("key_counter", sa.Column("last", sa.BigInteger, nullable=False))
    op.execute(counter.insert().values(last=0))
    if op.get_bind().dialect.name == "postgresql":
        op.execute(sa.schema.CreateSequence(sa.Sequence("keys")))
    op.create_table(
        "worlds",
        sa.Column("key", sa.BigInteger, autoincrement=False),
        sa.Column("name", sa.String),
        sa.Column("forgettings", sa.BigInteger, nullable=False, server_default="0"),
        sa.PrimaryKeyConstraint("key", name="pk_worlds"),
        sa.UniqueConstraint("name", name="uq_worlds_name"),
    )
