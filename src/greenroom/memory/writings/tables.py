"""The tables of notepads and journals."""

import sqlalchemy as sa

from greenroom.storage.schema import belongs_to, metadata, own_key, world_key

notepads = sa.Table(
    "notepads",
    metadata,
    world_key(),
    own_key(),
    sa.Column("text", sa.Text, nullable=False),
    sa.Column("at", sa.String, nullable=False),
    belongs_to("key", "records"),
)

journal_entries = sa.Table(
    "journal_entries",
    metadata,
    world_key(),
    own_key(),
    sa.Column("title", sa.Text, nullable=False),
    sa.Column("text", sa.Text, nullable=False),
    sa.Column("reflection", sa.JSON, nullable=False),
    sa.Column("at", sa.String, nullable=False),
    belongs_to("key", "records"),
)
