"""The timeline and the job queue."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "jobs",
        sa.Column("world", sa.BigInteger(), nullable=False),
        sa.Column("key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("payload", sa.JSON(), nullable=False),
        sa.Column("due", sa.Float()),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("error", sa.Text()),
        sa.Column("topic", sa.String()),
        sa.ForeignKeyConstraint(["world"], ["worlds.key"], name="fk_jobs_world", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("world", "key", name="pk_jobs"),
        sa.UniqueConstraint("world", "kind", "topic", name="uq_jobs_world_kind_topic"),
    )
    op.create_index("ix_jobs_due", "jobs", ["due"])
    op.create_table(
        "players",
        sa.Column("world", sa.BigInteger(), nullable=False),
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["world"], ["worlds.key"], name="fk_players_world", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("world", "id", name="pk_players"),
    )
    op.create_table(
        "conversations",
        sa.Column("world", sa.BigInteger(), nullable=False),
        sa.Column("key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("circle", sa.String()),
        sa.Column("private_player", sa.String()),
        sa.Column("head", sa.BigInteger()),
        sa.Column("seed", sa.String(), nullable=False),
        sa.Column("lease_holder", sa.String()),
        sa.Column("lease_until", sa.Float()),
        sa.ForeignKeyConstraint(["world"], ["worlds.key"], name="fk_conversations_world", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("world", "key", name="pk_conversations"),
        sa.UniqueConstraint("world", "name", name="uq_conversations_world_name"),
    )
    op.create_table(
        "messages",
        sa.Column("world", sa.BigInteger(), nullable=False),
        sa.Column("key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("conversation", sa.BigInteger(), nullable=False),
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("parent", sa.BigInteger()),
        sa.Column("on_path", sa.Boolean(), nullable=False),
        sa.Column("revision", sa.BigInteger()),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("speaker_id", sa.String(), nullable=False),
        sa.Column("speaker", sa.String(), nullable=False),
        sa.Column("player", sa.String(), nullable=False),
        sa.Column("character", sa.String()),
        sa.Column("scope", sa.String(), nullable=False),
        sa.Column("answers", sa.BigInteger()),
        sa.Column("at", sa.String(), nullable=False),
        sa.Column("extras", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["world", "conversation"],
            ["conversations.world", "conversations.key"],
            name="fk_messages_world_conversation",
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(["world"], ["worlds.key"], name="fk_messages_world", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("world", "key", name="pk_messages"),
        sa.UniqueConstraint("world", "conversation", "id", name="uq_messages_world_conversation_id"),
    )
    op.create_index("ix_messages_exchange", "messages", ["world", "player", "character", "scope", "revision"])
    op.create_index("ix_messages_parent", "messages", ["world", "conversation", "parent"])
    op.create_index("ix_messages_path", "messages", ["world", "conversation", "on_path", "key"])
    op.create_index("ix_messages_scope", "messages", ["world", "scope", "character", "key"])
    op.create_table(
        "revisions",
        sa.Column("world", sa.BigInteger(), nullable=False),
        sa.Column("key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("message", sa.BigInteger(), nullable=False),
        sa.Column("live", sa.Boolean(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("actions", sa.JSON(), nullable=False),
        sa.Column("silent", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["world", "message"],
            ["messages.world", "messages.key"],
            name="fk_revisions_world_message",
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(["world"], ["worlds.key"], name="fk_revisions_world", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("world", "key", name="pk_revisions"),
    )
    op.create_index("ix_revisions_message", "revisions", ["world", "message", "key"])
    op.create_table(
        "presence",
        sa.Column("world", sa.BigInteger(), nullable=False),
        sa.Column("message", sa.BigInteger(), nullable=False),
        sa.Column("character", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["world", "message"],
            ["messages.world", "messages.key"],
            name="fk_presence_world_message",
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(["world"], ["worlds.key"], name="fk_presence_world", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("world", "message", "character", name="pk_presence"),
    )
    op.create_table(
        "records",
        sa.Column("world", sa.BigInteger(), nullable=False),
        sa.Column("key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("subject", sa.String(), nullable=False),
        sa.Column("player", sa.String()),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("base", sa.BigInteger()),
        sa.Column("anchor", sa.BigInteger()),
        sa.Column("live", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["world"], ["worlds.key"], name="fk_records_world", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("world", "key", name="pk_records"),
    )
    op.create_index("ix_records_anchor", "records", ["world", "anchor"])
    op.create_index("ix_records_base", "records", ["world", "base"])
    op.create_index("ix_records_series", "records", ["world", "kind", "subject", "live", "position", "key"])
    op.create_table(
        "sources",
        sa.Column("world", sa.BigInteger(), nullable=False),
        sa.Column("record", sa.BigInteger(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["world", "record"], ["records.world", "records.key"], name="fk_sources_world_record", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["world", "revision"],
            ["revisions.world", "revisions.key"],
            name="fk_sources_world_revision",
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(["world"], ["worlds.key"], name="fk_sources_world", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("world", "record", "revision", name="pk_sources"),
    )
    op.create_index("ix_sources_revision", "sources", ["world", "revision", "record"])
    op.create_table(
        "turns",
        sa.Column("world", sa.BigInteger(), nullable=False),
        sa.Column("key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("message", sa.BigInteger(), nullable=False),
        sa.Column("reply", sa.BigInteger(), nullable=False),
        sa.Column("carried", sa.JSON(), nullable=False),
        sa.Column("outcome", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["world", "message"], ["messages.world", "messages.key"], name="fk_turns_world_message", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["world"], ["worlds.key"], name="fk_turns_world", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("world", "key", name="pk_turns"),
    )
    op.create_index("ix_turns_message", "turns", ["world", "message", "key"])
    op.create_index("ix_turns_reply", "turns", ["world", "reply", "key"])
    op.create_table(
        "traces",
        sa.Column("world", sa.BigInteger(), nullable=False),
        sa.Column("key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("written", sa.Float(), nullable=False),
        sa.Column("trace", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["world", "key"], ["turns.world", "turns.key"], name="fk_traces_world_key", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["world"], ["worlds.key"], name="fk_traces_world", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("world", "key", name="pk_traces"),
    )
