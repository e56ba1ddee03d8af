"""The table of saves."""

import sqlalchemy as sa

from greenroom.storage.schema import metadata

# A save is a copy of a world under a key of its own. It has no name in `worlds`, so nothing plays or runs in it.
saves = sa.Table(
    "saves",
    metadata,
    sa.Column("world_name", sa.String, primary_key=True),
    sa.Column("name", sa.String, primary_key=True),
    sa.Column("copy", sa.BigInteger, sa.ForeignKey("worlds.key", ondelete="CASCADE"), nullable=False),
    sa.Column("at", sa.String, nullable=False),
)
