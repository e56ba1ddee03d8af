"""The bot's tables. Those with a world's name are the admins' own, and no save or load touches them."""

import sqlalchemy as sa

from greenroom.storage.schema import belongs_to, metadata, world_key
from greenroom.timeline.tables import players

guild_options = sa.Table(
    "guild_options",
    metadata,
    sa.Column("world_name", sa.String, primary_key=True),
    sa.Column("guild", sa.String, primary_key=True),
    sa.Column("options", sa.JSON, nullable=False),
)

# What need not be said or done again before `until`. The subject is a digest, so it names nobody.
guild_notices = sa.Table(
    "guild_notices",
    metadata,
    sa.Column("world_name", sa.String, primary_key=True),
    sa.Column("subject", sa.String, primary_key=True),
    sa.Column("until", sa.Float, nullable=False),
)

# The portraits of the characters whom admins have uploaded.
guild_pictures = sa.Table(
    "guild_pictures",
    metadata,
    sa.Column("world_name", sa.String, primary_key=True),
    sa.Column("character", sa.String, primary_key=True),
    sa.Column("version", sa.String, nullable=False),
    sa.Column("picture", sa.LargeBinary, nullable=False),
)

# Discord's ids rise with time. Catching up begins after this one, so nothing that was erased is heard again.
guild_marks = sa.Table(
    "guild_marks",
    metadata,
    sa.Column("world_name", sa.String, primary_key=True),
    sa.Column("message", sa.BigInteger, nullable=False),
)

# People's messages that were heard. They hang from the player, so forgetting takes them from any front end.
guild_messages = sa.Table(
    "guild_messages",
    metadata,
    world_key(),
    sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("guild", sa.String),
    sa.Column("channel", sa.String, nullable=False),
    sa.Column("circle", sa.String, nullable=False),
    sa.Column("conversation", sa.String, nullable=False),
    sa.Column("player", sa.String, nullable=False),
    # Who is to answer it. Null if it was only overheard.
    sa.Column("character", sa.String),
    # "waiting", then "begun", then null once nothing more is owed.
    sa.Column("owed", sa.String),
    # More characters are to answer it too.
    sa.Column("several", sa.Boolean, nullable=False, server_default=sa.false()),
    # It is the command that began a story. Discord has no message with such a row's id.
    sa.Column("opens_story", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.ForeignKeyConstraint(["world", "player"], [players.c.world, players.c.id], ondelete="CASCADE"),
    sa.Index("ix_guild_messages_owed", "world", "owed", "channel"),
    sa.Index("ix_guild_messages_player", "world", "player", "guild"),
    sa.Index("ix_guild_messages_channel", "world", "channel", "player"),
)

# The Discord messages in which replies were posted. `turn` counts the characters who answered, from 0.
guild_posts = sa.Table(
    "guild_posts",
    metadata,
    world_key(),
    sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("message", sa.BigInteger, nullable=False),
    sa.Column("turn", sa.Integer, nullable=False),
    sa.Column("part", sa.Integer, nullable=False),
    sa.Column("character", sa.String, nullable=False),
    # Null for the dots that stand for a silence.
    sa.Column("reply", sa.String),
    sa.Column("webhook", sa.BigInteger),
    sa.ForeignKeyConstraint(["world", "message"], ["guild_messages.world", "guild_messages.id"], ondelete="CASCADE"),
    sa.Index("ix_guild_posts_message", "world", "message"),
)

# It hangs from the conversation, so it goes on for the others when whoever began it is forgotten.
guild_stories = sa.Table(
    "guild_stories",
    metadata,
    world_key(),
    sa.Column("channel", sa.String, primary_key=True),
    sa.Column("guild", sa.String),
    sa.Column("conversation", sa.BigInteger, nullable=False),
    sa.Column("character", sa.String, nullable=False),
    sa.Column("open", sa.Boolean, nullable=False),
    belongs_to("conversation", "conversations"),
    sa.Index("ix_guild_stories_conversation", "world", "conversation"),
)
