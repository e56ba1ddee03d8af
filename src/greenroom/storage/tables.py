"""The table of background jobs."""

import sqlalchemy as sa

from greenroom.storage.schema import metadata, own_key, world_key

jobs = sa.Table(
    "jobs",
    metadata,
    world_key(),
    own_key(),
    sa.Column("kind", sa.String, nullable=False),
    sa.Column("payload", sa.JSON, nullable=False),
    # When it may next be claimed. A claim pushes this ahead, so a dead worker's job comes back. Null: failed.
    sa.Column("due", sa.Float),
    # Counts claims, and fences a worker that finishes after its job went to another.
    sa.Column("attempt", sa.Integer, nullable=False),
    sa.Column("failures", sa.Integer, nullable=False),
    sa.Column("error", sa.Text),
    # Jobs with the same topic are one job.
    sa.Column("topic", sa.String),
    sa.UniqueConstraint("world", "kind", "topic"),
    sa.Index("ix_jobs_due", "due"),
)
