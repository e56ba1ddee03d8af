"""Attachments, and the Discord bot's stories, pictures and place in time."""

import sqlalchemy as sa
from alembic import op

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    op.create_table(
        "attachments",
        sa.Column("world", sa.BigInteger, nullable=False),
        sa.Column("message", sa.BigInteger, nullable=False),
        sa.Column("place", sa.Integer, nullable=False),
        sa.Column("name", sa.String, nullable=False),
        sa.Column("text", sa.Text),
        sa.Column("picture", sa.LargeBinary),
        sa.Column("player", sa.String),
        sa.Column("source", sa.String),
        sa.PrimaryKeyConstraint("world", "message", "place", name="pk_attachments"),
        sa.ForeignKeyConstraint(["world"], ["worlds.key"], "fk_attachments_world", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["world", "message"], ["messages.world", "messages.key"], "fk_attachments_world_message", ondelete="CASCADE"
        ),
    )
    op.create_index("ix_attachments_source", "attachments", ["world", "source"])

    op.add_column("guild_messages", sa.Column("several", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("guild_messages", sa.Column("opens_story", sa.Boolean, nullable=False, server_default=sa.false()))
    op.create_table(
        "guild_stories",
        sa.Column("world", sa.BigInteger, nullable=False),
        sa.Column("channel", sa.String, nullable=False),
        sa.Column("guild", sa.String),
        sa.Column("conversation", sa.BigInteger, nullable=False),
        sa.Column("character", sa.String, nullable=False),
        sa.Column("open", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("world", "channel", name="pk_guild_stories"),
        sa.ForeignKeyConstraint(["world"], ["worlds.key"], "fk_guild_stories_world", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["world", "conversation"],
            ["conversations.world", "conversations.key"],
            "fk_guild_stories_world_conversation",
            ondelete="CASCADE",
        ),
    )
    op.create_index("ix_guild_stories_conversation", "guild_stories", ["world", "conversation"])
    op.create_table(
        "guild_pictures",
        sa.Column("world_name", sa.String, nullable=False),
        sa.Column("character", sa.String, nullable=False),
        sa.Column("version", sa.String, nullable=False),
        sa.Column("picture", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("world_name", "character", name="pk_guild_pictures"),
    )
    op.create_table(
        "guild_marks",
        sa.Column("world_name", sa.String, nullable=False),
        sa.Column("message", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("world_name", name="pk_guild_marks"),
    )
