"""Client tokens. They belong to the project, not to a world, so no save holds them."""

import sqlalchemy as sa

from greenroom.storage.schema import metadata

tokens = sa.Table(
    "tokens",
    metadata,
    sa.Column("name", sa.String, primary_key=True),
    sa.Column("digest", sa.String, nullable=False, unique=True),
    sa.Column("worlds", sa.JSON, nullable=False),
    sa.Column("traces", sa.Boolean, nullable=False),
    # Null: what `[server] rate` says.
    sa.Column("rate", sa.Integer),
    sa.Column("at", sa.String, nullable=False),
)

# A restore keeps these, so that no backup brings a token back.
revoked_tokens = sa.Table("revoked_tokens", metadata, sa.Column("digest", sa.String, primary_key=True))
