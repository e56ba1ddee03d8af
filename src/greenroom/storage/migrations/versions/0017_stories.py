"""Scenario steps, stories that span conversations, private whispers, revoked tokens and forgotten players."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"

# A run whose message still has the text that it ran for.
_CURRENT_RUN = """
    FROM scenario_snapshots AS runs
    JOIN messages ON messages.world = runs.world AND messages.key = runs.message
    JOIN sources AS cited ON cited.world = runs.world AND cited.record = runs.key AND cited.revision = messages.revision
    WHERE runs.world = records.world AND runs.key = records.key
"""
_CITES_A_WHISPER = """
    EXISTS (
        SELECT 1 FROM sources
        JOIN revisions ON revisions.world = sources.world AND revisions.key = sources.revision
        JOIN messages ON messages.world = revisions.world AND messages.key = revisions.message
        WHERE sources.world = {0}.world AND sources.record = {0}.key AND messages.scope = 'whisper'
    )
"""


def upgrade() -> None:
    op.add_column("conversations", sa.Column("joins_after", sa.BigInteger, nullable=False, server_default="0"))
    op.add_column("revisions", sa.Column("generation", sa.BigInteger, nullable=False, server_default="0"))
    op.add_column("revisions", sa.Column("unredacted", sa.Text))
    op.add_column("records", sa.Column("generation", sa.BigInteger))
    op.add_column("scenario_snapshots", sa.Column("changes", sa.JSON))
    op.add_column("scenario_snapshots", sa.Column("unopened", sa.BigInteger))
    op.add_column("sentiment_entries", sa.Column("stems", sa.JSON))
    op.create_table(
        "revoked_tokens",
        sa.Column("digest", sa.String, nullable=False),
        sa.PrimaryKeyConstraint("digest", name="pk_revoked_tokens"),
    )
    op.create_table(
        "forgotten_players",
        sa.Column("world", sa.BigInteger, nullable=False),
        sa.Column("digest", sa.String, nullable=False),
        sa.Column("at", sa.String, nullable=False),
        sa.Column("erased", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("world", "digest", "at", name="pk_forgotten_players"),
        sa.ForeignKeyConstraint(["world"], ["worlds.key"], name="fk_forgotten_players_world", ondelete="CASCADE"),
    )
    _keep_stories()
    _tie_runs_to_turns()
    _make_whispers_private()


def _keep_stories() -> None:
    """Each conversation keeps the stories that it has, and joins none that is older than this upgrade."""
    stories = op.create_table(
        "stories",
        sa.Column("world", sa.BigInteger, nullable=False),
        sa.Column("character", sa.String, nullable=False),
        sa.Column("player", sa.String, nullable=False),
        sa.Column("conversation", sa.BigInteger, nullable=False),
        sa.Column("home", sa.BigInteger),
        sa.Column("joined", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("world", "character", "player", "conversation", name="pk_stories"),
        sa.ForeignKeyConstraint(["world"], ["worlds.key"], name="fk_stories_world", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["world", "conversation"],
            ["conversations.world", "conversations.key"],
            name="fk_stories_world_conversation",
            ondelete="CASCADE",
        ),
    )
    database = op.get_bind()
    known = set(map(tuple, database.execute(sa.text("SELECT world, key FROM conversations"))))
    played = "SELECT world, subject, max(key) FROM records WHERE kind = 'scenario' GROUP BY world, subject"
    rows, last = [], dict[int, int]()
    for world, subject, key in database.execute(sa.text(played)):
        match json.loads(subject):
            case [int(home), str(character), str(player)] if (world, home) in known:
                pair = {"character": character, "player": player}
                rows.append({"world": world, **pair, "conversation": home, "home": home, "joined": key})
                last[world] = max(key, last.get(world, 0))
    op.bulk_insert(stories, rows)
    for world, key in last.items():
        joining = sa.text("UPDATE conversations SET joins_after = :key WHERE world = :world")
        database.execute(joining, {"key": key, "world": world})


def _tie_runs_to_turns() -> None:
    """They were tied to a revision, and so ended with a mended typo. No record comes or goes by this."""
    op.execute(
        f"UPDATE records SET generation = 0, anchor = (SELECT runs.message {_CURRENT_RUN}) "
        f"WHERE kind = 'scenario' AND anchor IS NULL AND EXISTS (SELECT 1 {_CURRENT_RUN})"
    )


def _make_whispers_private() -> None:
    """They and their replies move to their player's scope. What was written from them for the circle ends."""
    channel = "extras ->> 'channel'" if _on_postgresql() else "json_extract(extras, '$.channel')"
    op.execute(
        f"UPDATE messages SET scope = 'whisper' WHERE substr(scope, 1, 7) = 'circle:' AND player <> '' "
        f"AND {channel} = 'whisper'"
    )
    op.execute(
        "UPDATE messages SET scope = 'whisper' WHERE (world, answers) IN "
        "(SELECT world, key FROM messages WHERE scope = 'whisper')"
    )
    whispers = "(SELECT world, key FROM messages WHERE scope = 'whisper')"
    op.execute(f"UPDATE memories SET scope = 'private:' || coalesce(player, '') WHERE (world, message) IN {whispers}")
    written = f"memories.kind IN ('journal', 'silence') AND {_CITES_A_WHISPER.format('memories')}"
    op.execute(f"UPDATE memories SET live = false WHERE {written}")
    # No record has the key 0, so one with that base never counts again. A notepad is then written anew.
    end = "UPDATE records SET live = false, base = 0 WHERE"
    op.execute(f"{end} (world, key) IN (SELECT world, key FROM memories WHERE {written})")
    op.execute(
        f"{end} kind = 'notepad' AND EXISTS (SELECT 1 FROM records AS older "
        "WHERE older.world = records.world AND older.kind = 'notepad' AND older.subject = records.subject "
        f"AND older.key <= records.key AND {_CITES_A_WHISPER.format('older')})"
    )
    op.execute("UPDATE messages SET scope = 'private:' || player WHERE scope = 'whisper'")


def _on_postgresql() -> bool:
    return op.get_bind().dialect.name == "postgresql"
