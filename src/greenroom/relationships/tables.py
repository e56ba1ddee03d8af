"""The tables of relationships."""

import sqlalchemy as sa

from greenroom.storage.schema import belongs_to, metadata, own_key, world_key

# One row for each revision that was sent to be rated. The rating is null until the job ends.
ratings = sa.Table(
    "ratings",
    metadata,
    world_key(),
    sa.Column("revision", sa.BigInteger, primary_key=True),
    sa.Column("rating", sa.String),
    belongs_to("revision", "revisions"),
)

# An entry is a `change` (null until its message is rated) or an admin's `set_to`. `value` is the running result.
# A group's standing is kept here too, with the group's name as `character`. Its record's kind tells them apart.
sentiment_entries = sa.Table(
    "sentiment_entries",
    metadata,
    world_key(),
    own_key(),
    sa.Column("character", sa.String, nullable=False),
    sa.Column("player", sa.String, nullable=False),
    sa.Column("revision", sa.BigInteger),
    sa.Column("change", sa.Float),
    sa.Column("set_to", sa.Float),
    sa.Column("value", sa.Float, nullable=False),
    sa.Column("at", sa.String, nullable=False),
    # "event", "hearsay", "set" or "reset". Null for a message, whose rating is the cause.
    sa.Column("cause", sa.String),
    # How far the value had drifted since the entry before.
    sa.Column("drift", sa.Float, nullable=False, server_default="0"),
    # A message's words, by which a repeat is known. Null for an event, and for a message of format 1.
    sa.Column("stems", sa.JSON(none_as_null=True)),
    # The character's groups then, and for its first entry, their standing that it started from.
    sa.Column("groups", sa.JSON(none_as_null=True)),
    sa.Column("start", sa.Float),
    # How well it explains the feeling: the size of its change, and twice that for a deed.
    sa.Column("weight", sa.Float, nullable=False, server_default="0"),
    belongs_to("key", "records"),
    sa.Index("ix_sentiment_entries_revision", "world", "revision"),
    sa.Index("ix_sentiment_entries_pair", "world", "character", "player", "weight", "key"),
)
