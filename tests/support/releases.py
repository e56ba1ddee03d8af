"""Reads what an earlier release left, and stands in for a later one."""

import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path

import sqlalchemy as sa

from greenroom.frontends.discord import cast
from greenroom.frontends.discord.deliveries import Deliveries
from greenroom.frontends.discord.servers import Servers
from greenroom.rumours.listing import heard_news
from greenroom.storage import migrations
from greenroom.storage.schema import worlds
from greenroom.storage.tables import jobs
from greenroom.timeline.conversations import find_world
from greenroom.timeline.tables import attachments

from support.challenge import blab
from support.memory import scribe

_FOLDER = Path(migrations.__file__).parent
_LATER = """import sqlalchemy as sa
from alembic import op

revision = "9000"
down_revision = "{last}"


def upgrade():{body}"""


def later_migrations(folder, body):
    """Copies the migrations, and adds one whose `upgrade` has this body. Put the result in `revisions._FOLDER`."""
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(_FOLDER, folder)
    last = max(file.name for file in (folder / "versions").glob("*.py")).partition("_")[0]
    (folder / "versions" / "9000_later.py").write_text(_LATER.format(last=last, body=body), "utf-8")
    return folder


def release_model():
    """The embedder's name is stored with each vector, so it must stay the same."""
    model = scribe()
    model.ratings = {"fool": "NEGATIVE", "thanks": "POSITIVE"}
    model.replies = lambda request: blab(request) if request.messages[-1].text == "plainly" else "Aye."
    return model


def row_counts(file):
    with closing(sqlite3.connect(file)) as database:
        names = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        return {name: database.execute(f'SELECT count(*) FROM "{name}"').fetchone()[0] for (name,) in names}


async def read_world(engine, world):
    """All that a save holds, as JSON."""
    conversations = {}
    for name in await engine.conversations(world=world):
        here = {"world": world, "conversation": name}
        messages = await engine.messages(**here)
        conversations[name] = {
            "messages": messages,
            "alternatives": [[other.text for other in await engine.alternatives(each.id, **here)] for each in messages],
            "state": await engine.scenarios.state(player="ann", character="odile", **here),
        }
    recalled = {}
    for player in ("ann", "bob"):
        asking = {"character": "odile", "player": player, "world": world, "conversation": None}
        found = await engine.recall("zebra bees well", k=1000, **asking)
        recalled[player] = sorted({each.text for each in found} & {"I ride a zebra, thanks.", "I keep bees."})
    return _as_json(
        conversations=conversations,
        recalled=recalled,
        players=await engine.worlds.players(world=world),
        cast=await engine.cast.all(world=world),
        relationships=await engine.relationships.all(world=world),
        history=await engine.relationships.history(world=world),
        added=await engine.memory.added(world=world),
        notepads=await engine.memory.notepads(world=world),
        journal=await engine.memory.journal(world=world),
        groups=await engine.groups.all(world=world),
        standings=await engine.groups.standings(world=world),
        **await engine.database.read(_news_and_attachments, world),
    )


def _news_and_attachments(transaction, world):
    """Without keys, which a loaded save gives anew."""
    key = find_world(transaction, world)
    attached = sa.select(attachments.c.name, attachments.c.text, sa.func.length(attachments.c.picture))
    return {
        "news": [(each.character, each.tellers, each.text) for each in heard_news(transaction, key)],
        "attached": sorted(map(list, transaction.execute(attached.where(attachments.c.world == key)))),
    }


async def read_project(engine):
    """All that a backup holds, as JSON."""
    names = [each.name for each in await engine.worlds.all()]
    deliveries = Deliveries(engine.database, engine.timeline, "discord")
    return _as_json(
        worlds={name: await read_world(engine, name) for name in names},
        saves={name: await engine.saves.all(world=name) for name in names},
        trace=await engine.trace("zebra"),
        jobs=await stored_jobs(engine),
        usage=await engine.usage(),
        tokens=await engine.tokens.all(),
        leaderboard=await engine.challenge.leaderboard(),
        wins=await engine.challenge.wins(),
        guilds=await Servers(engine.database, "discord").all(),
        heard=[await deliveries.find(id) for id in (1001, 1003)],
        posts=await deliveries.posts(1001),
        mark=await deliveries.last_mark(),
        portrait=len(await cast.portrait(engine.database, "discord", "10-upload-00000000")),
    )


def _as_json(**values):
    return json.loads(json.dumps(values, default=asdict))


async def stored_jobs(engine):
    """Without those that opening an older database calls for."""
    stemming = (
        sa.select(sa.func.count()).join_from(jobs, worlds).where(jobs.c.kind == "stemming", worlds.c.name.is_not(None))
    )
    counts = await engine.jobs()
    added = await engine.database.read(lambda transaction: transaction.execute(stemming).scalar_one())
    return replace(counts, pending=counts.pending - added)
