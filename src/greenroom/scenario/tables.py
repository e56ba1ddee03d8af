"""The table of scenario snapshots."""

import sqlalchemy as sa

from greenroom.storage.schema import belongs_to, metadata, own_key, world_key

scenario_snapshots = sa.Table(
    "scenario_snapshots",
    metadata,
    world_key(),
    own_key(),
    sa.Column("character", sa.String, nullable=False),
    # The message that the tree ran for. Null for an edit.
    sa.Column("message", sa.BigInteger),
    sa.Column("snapshot", sa.JSON, nullable=False),
    belongs_to("key", "records"),
    sa.Index("ix_scenario_snapshots_message", "world", "message"),
)
