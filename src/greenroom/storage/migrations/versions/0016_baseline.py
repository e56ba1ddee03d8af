"""The tables of the first release, less those for searching with pgvector, which 0019 drops."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = None

_PARENT_KEYS = {"worlds": "key", "players": "world id", "guild_messages": "world id"}

_TYPES: dict[str, type[sa.types.TypeEngine[Any]]] = {
    "int": sa.BigInteger,
    "int32": sa.Integer,
    "int16": sa.SmallInteger,
    "float": sa.Float,
    "bool": sa.Boolean,
    "str": sa.String,
    "text": sa.Text,
    "json": sa.JSON,
    "bytes": sa.LargeBinary,
}

# What PostgreSQL alone has, and no save holds: the keys, and the turns that are under way.
_STATEMENTS = (
    "CREATE SEQUENCE keys",
    """
    CREATE UNLOGGED TABLE turns_underway (
        process varchar, ticket bigint, world bigint NOT NULL, conversation bigint NOT NULL,
        message varchar NOT NULL, answers varchar NOT NULL, remark boolean NOT NULL,
        place bigint, arrived bigint NOT NULL, until timestamptz NOT NULL, cancelled varchar,
        CONSTRAINT pk_turns_underway PRIMARY KEY (process, ticket)
    )
    """,
    "CREATE INDEX ix_turns_underway_conversation ON turns_underway (conversation, world)",
    "CREATE SEQUENCE turn_places",
    # A loaded save has a new key. The statistics would take it for an empty world, and plan to scan it for each row.
    """
    DO $$ DECLARE each record; BEGIN
        FOR each IN SELECT table_name FROM information_schema.columns
            WHERE table_schema = current_schema() AND column_name = 'world' AND data_type = 'bigint'
        LOOP
            EXECUTE 'ALTER TABLE ' || quote_ident(each.table_name) || ' ALTER world SET STATISTICS 0';
        END LOOP;
    END $$
    """,
)


def upgrade() -> None:
    _table("challenge_entrants", "world_name str, player str, circle str, name str", key="world_name player circle")
    _table(
        "challenge_progress",
        "world_name str, player str, level str, password str, solved float?, xp int32, last_attack json?, won bool",
        key="world_name player level",
    )
    _table("challenge_tries", "key int, whose str, at float", key="key", indexes={"whose": "whose at"})
    _table(
        "challenge_wins",
        "key int, world_name str, player str, level str, circle str, attack text, reply text, at str",
        key="key",
        indexes={"player": "world_name player level"},
    )
    _table("guild_notices", "world_name str, subject str, until float", key="world_name subject")
    _table("guild_options", "world_name str, guild str, options json", key="world_name guild")
    _table("key_counter", "last int")
    _table("memory_cache_epoch", "epoch int")
    _table(
        "model_spending",
        "world_name str, scope str, subject str, cap str, period_end int, amount int",
        key="world_name scope subject cap",
    )
    _table(
        "model_use",
        "world_name str, circle str, month str, role str, model str, seller str, calls int, input_tokens int, "
        "output_tokens int, cached_tokens int",
        key="world_name circle month role model seller",
    )
    _table("tokens", "name str, digest str, worlds json, traces bool, rate int32?, at str", key="name", unique="digest")
    _table("worlds", "key int, name str?, forgettings int=0", key="key", unique="name")
    _table(
        "conversations",
        "world int, key int, name str, circle str?, private_player str?, head int?, seed str, "
        "lease_holder str?, lease_until float?",
        key="world key",
        parents={"world": "worlds"},
        unique="world name",
    )
    _table(
        "jobs",
        "world int, key int, kind str, payload json, due float?, attempt int32, failures int32, error text?, "
        "topic str?",
        key="world key",
        parents={"world": "worlds"},
        unique="world kind topic",
        indexes={"due": "due"},
    )
    _table(
        "made_characters",
        "world int, id str, name str, personality text?, manner text?, card text?",
        key="world id",
        parents={"world": "worlds"},
    )
    _table(
        "pauses",
        "world int, character str, kind str, until float",
        key="world character kind",
        parents={"world": "worlds"},
    )
    _table("players", "world int, id str, name str", key="world id", parents={"world": "worlds"})
    _table(
        "records",
        "world int, key int, kind str, subject str, player str?, position int, base int?, anchor int?, live bool",
        key="world key",
        parents={"world": "worlds"},
        indexes={"anchor": "world anchor", "base": "world base", "series": "world kind subject live position key"},
    )
    _table("saves", "world_name str, name str, copy int, at str", key="world_name name", parents={"copy": "worlds"})
    _table(
        "guild_messages",
        "world int, id int, guild str?, channel str, circle str, conversation str, player str, "
        "character str?, owed str?",
        key="world id",
        parents={"world": "worlds", "world player": "players"},
        indexes={"channel": "world channel player", "owed": "world owed channel", "player": "world player guild"},
    )
    _table(
        "import_marks",
        "world int, key int, digests json",
        key="world key",
        parents={"world": "worlds", "world key": "records"},
    )
    _table(
        "journal_entries",
        "world int, key int, title text, text text, reflection json, at str",
        key="world key",
        parents={"world": "worlds", "world key": "records"},
    )
    _table(
        "messages",
        "world int, key int, conversation int, id str, parent int?, on_path bool, revision int?, kind str, "
        "speaker_id str, speaker str, player str, character str?, scope str, answers int?, at str, "
        "extras json",
        key="world key",
        parents={"world": "worlds", "world conversation": "conversations"},
        unique="world conversation id",
        indexes={
            "exchange": "world player character scope revision",
            "parent": "world conversation parent",
            "path": "world conversation on_path key",
            "scope": "world scope character key",
        },
    )
    _table(
        "notepads",
        "world int, key int, text text, at str",
        key="world key",
        parents={"world": "worlds", "world key": "records"},
    )
    _table(
        "scenario_snapshots",
        "world int, key int, character str, message int?, snapshot json",
        key="world key",
        parents={"world": "worlds", "world key": "records"},
        indexes={"message": "world message"},
    )
    _table(
        "sentiment_entries",
        "world int, key int, character str, player str, revision int?, change float?, set_to float?, "
        "value float, at str, cause str?, drift float=0",
        key="world key",
        parents={"world": "worlds", "world key": "records"},
        indexes={"pair": "world character player", "revision": "world revision"},
    )
    _table(
        "guild_posts",
        "world int, id int, message int, turn int32, part int32, character str, reply str?, webhook int?",
        key="world id",
        parents={"world": "worlds", "world message": "guild_messages"},
        indexes={"message": "world message"},
    )
    _table(
        "presence",
        "world int, message int, character str",
        key="world message character",
        parents={"world": "worlds", "world message": "messages"},
    )
    _table(
        "revisions",
        "world int, key int, message int, live bool, text text, actions json, silent bool",
        key="world key",
        parents={"world": "worlds", "world message": "messages"},
        indexes={"message": "world message key"},
    )
    _table(
        "turns",
        "world int, key int, message int, reply int, carried json, outcome json",
        key="world key",
        parents={"world": "worlds", "world message": "messages"},
        indexes={"message": "world message key", "reply": "world reply key"},
    )
    _table(
        "chat_marks",
        "world int, revision int, conversation int, digest str",
        key="world revision",
        parents={"world": "worlds", "world revision": "revisions"},
        indexes={"digest": "digest"},
    )
    _table(
        "memories",
        "world int, key int, kind str, scope str, player str?, character str?, message int?, revision int?, "
        "text text?, at str, live bool, changed int",
        key="world key",
        parents={"world": "worlds", "world key": "records", "world message": "messages", "world revision": "revisions"},
        indexes={
            "changed": "world changed",
            "message": "world message",
            "player": "world player changed",
            "revision": "world revision",
            "scope": "world scope changed key",
        },
    )
    _table(
        "ratings",
        "world int, revision int, rating str?",
        key="world revision",
        parents={"world": "worlds", "world revision": "revisions"},
    )
    _table(
        "sources",
        "world int, record int, revision int",
        key="world record revision",
        parents={"world": "worlds", "world record": "records", "world revision": "revisions"},
        indexes={"revision": "world revision record"},
    )
    _table(
        "traces",
        "world int, key int, written float, trace json",
        key="world key",
        parents={"world": "worlds", "world key": "turns"},
        indexes={"written": "written"},
    )
    _table(
        "memory_passages",
        "world int, memory int, start int32, stop int32, traits int16, terms bytes, embedder str?, vector bytes?",
        key="world memory start",
        parents={"world": "worlds", "world memory": "memories"},
        indexes={"embedder": "embedder world memory"},
    )
    op.execute("INSERT INTO key_counter VALUES (0)")
    op.execute("INSERT INTO memory_cache_epoch VALUES (0)")
    connection = op.get_bind()
    if connection.dialect.name == "postgresql":
        for statement in _STATEMENTS:
            connection.exec_driver_sql(statement)


def _table(
    table: str,
    columns: str,
    key: str = "",
    parents: dict[str, str] | None = None,
    unique: str = "",
    indexes: dict[str, str] | None = None,
) -> None:
    """A column is `name type`, with `?` if it may be null and `=0` for that default. `parents` are by their columns."""
    parts: list[sa.schema.SchemaItem] = []
    for name, kind in map(str.split, columns.split(",")):
        default = "0" if kind.endswith("=0") else None
        bare = _TYPES[kind.removesuffix("=0").removesuffix("?")]
        parts.append(sa.Column(name, bare, nullable="?" in kind, server_default=default, autoincrement=False))
    if key:
        parts.append(sa.PrimaryKeyConstraint(*key.split(), name=f"pk_{table}"))
    for own, parent in (parents or {}).items():
        theirs = [f"{parent}.{each}" for each in _PARENT_KEYS.get(parent, "world key").split()]
        name = f"fk_{table}_{own.replace(' ', '_')}"
        parts.append(sa.ForeignKeyConstraint(own.split(), theirs, name, ondelete="CASCADE"))
    if unique:
        parts.append(sa.UniqueConstraint(*unique.split(), name=f"uq_{table}_{unique.replace(' ', '_')}"))
    op.create_table(table, *parts)
    for name, indexed in (indexes or {}).items():
        op.create_index(f"ix_{table}_{name}", table, indexed.split())
