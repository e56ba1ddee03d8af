"""Versions of worlds, successors of records, facts apart, compressed traces, and recall without pgvector."""

import json
import zlib
from collections.abc import Callable
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"

_ROWS_AT_ONCE = 500


def upgrade() -> None:
    if op.get_bind().dialect.name == "postgresql":
        op.execute("DROP TABLE IF EXISTS memory_hearers")
        op.execute("DROP FUNCTION IF EXISTS on_new_memory, add_hearers, words_of, meaning_of CASCADE")
    op.add_column("worlds", sa.Column("version", sa.BigInteger, nullable=False, server_default="0"))
    op.add_column("records", sa.Column("successor", sa.BigInteger))
    has = sa.column("successor").is_not(None)
    op.create_index("ix_records_successor", "records", ["world", "successor"], sqlite_where=has, postgresql_where=has)

    op.add_column("messages", sa.Column("given", sa.JSON))
    _rewrite("messages", "extras", _facts_apart, [sa.column("extras", sa.JSON), sa.column("given", sa.JSON)])

    op.add_column("traces", sa.Column("packed", sa.LargeBinary))
    _rewrite(
        "traces", "trace", lambda text: {"packed": zlib.compress(text.encode())}, [sa.column("packed", sa.LargeBinary)]
    )
    op.drop_column("traces", "trace")
    op.create_table(
        "system_prompts",
        sa.Column("world", sa.BigInteger, nullable=False),
        sa.Column("conversation", sa.BigInteger, nullable=False),
        sa.Column("digest", sa.String, nullable=False),
        sa.Column("player", sa.String, nullable=False),
        sa.Column("first_turn", sa.BigInteger, nullable=False),
        sa.Column("written", sa.Float, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("world", "conversation", "digest", name="pk_system_prompts"),
        sa.ForeignKeyConstraint(["world"], ["worlds.key"], "fk_system_prompts_world", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["world", "conversation"],
            ["conversations.world", "conversations.key"],
            "fk_system_prompts_world_conversation",
            ondelete="CASCADE",
        ),
    )
    op.create_index("ix_system_prompts_written", "system_prompts", ["written"])
    op.create_index("ix_system_prompts_player", "system_prompts", ["world", "player"])


def _facts_apart(text: str) -> dict[str, Any] | None:
    extras = json.loads(text)
    given = {name: extras.pop(name) for name in ("facts", "actions") if isinstance(extras, dict) and name in extras}
    return {"extras": extras | {"given": True}, "given": given} if given else None


def _rewrite(
    name: str, read: str, change: Callable[[str], dict[str, Any] | None], written: list[sa.ColumnClause[Any]]
) -> None:
    """`change` gets the text of each row's column `read`."""
    connection, table = op.get_bind(), sa.table(name, sa.column("world"), sa.column("key"), *written)
    place = table.c["world", "key"]
    page = sa.select(*place, sa.cast(sa.column(read), sa.Text)).order_by(*place).limit(_ROWS_AT_ONCE)
    update = table.update().where(table.c.world == sa.bindparam("of_world"), table.c.key == sa.bindparam("of_key"))
    last = (-1, -1)
    while rows := connection.execute(page.where(sa.tuple_(*place) > last)).all():
        if changed := [
            {"of_world": world, "of_key": key, **new} for world, key, text, *_ in rows if (new := change(text))
        ]:
            connection.execute(update, changed)
        last = rows[-1][:2]
