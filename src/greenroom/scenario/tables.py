"""The tables of scenarios."""

import sqlalchemy as sa

from greenroom.storage.schema import belongs_to, metadata, own_key, world_key

scenario_steps = sa.Table(
    "scenario_snapshots",
    metadata,
    world_key(),
    own_key(),
    sa.Column("character", sa.String, nullable=False),
    # The message that the tree ran for. Null for an edit.
    sa.Column("message", sa.BigInteger),
    # The run's outcome, and how things stand after it.
    sa.Column("snapshot", sa.JSON, nullable=False),
    sa.Column("changes", sa.JSON(none_as_null=True)),
    # For an edit that came before a conversation's first message: that conversation, whose circle was not known yet.
    sa.Column("unopened", sa.BigInteger),
    belongs_to("key", "records"),
    sa.Index("ix_scenario_snapshots_message", "world", "message"),
)

# Which story a character and a player carry on in a conversation.
stories = sa.Table(
    "stories",
    metadata,
    world_key(),
    sa.Column("character", sa.String, primary_key=True),
    sa.Column("player", sa.String, primary_key=True),
    sa.Column("conversation", sa.BigInteger, primary_key=True),
    # The conversation that the story began in. Null for the circle's own.
    sa.Column("home", sa.BigInteger),
    sa.Column("joined", sa.BigInteger, nullable=False),
    belongs_to("conversation", "conversations"),
)
