"""The table of news."""

import sqlalchemy as sa

from greenroom.storage.schema import belongs_to, metadata, own_key, world_key

# What one character could pass on. Its record's sources are the deed, and each meeting on the way.
news = sa.Table(
    "news",
    metadata,
    world_key(),
    own_key(),
    sa.Column("character", sa.String, nullable=False),
    sa.Column("scope", sa.String, nullable=False),
    # The event or the insult, and how far it moved those who were there.
    sa.Column("deed", sa.BigInteger, nullable=False),
    sa.Column("change", sa.Float, nullable=False),
    # From the witness to the last teller. Empty for a witness.
    sa.Column("tellers", sa.JSON, nullable=False),
    belongs_to("key", "records"),
    sa.Index("ix_news_character", "world", "character", "scope", "key"),
)
