"""What a turn costs when two servers share PostgreSQL: the figures from which a large deployment is sized."""

import asyncio
from contextlib import AsyncExitStack
from random import Random

import numpy as np
import psutil
import psycopg

from benchmarks.support.figures import Figure, ms
from benchmarks.support.mocks import MockServer
from benchmarks.support.players import Load, Players, open_session
from benchmarks.support.processes import cpu_seconds, serving
from benchmarks.support.projects import served_by, write_project
from tests.support.postgresql import running_cluster

MODEL_SECONDS = 1
_TOTALS = """
    SELECT (SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables), pg_current_wal_lsn() - '0/0',
        (SELECT xact_commit FROM pg_stat_database WHERE datname = current_database())
"""
# Whoever waits for a whole world already keeps other writers out.
_WORLD_LOCKS = "SELECT FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 1 AND mode = 'ExclusiveLock'"
# The players of one world each speak this often.
SECONDS_APART, PLAYERS_A_WORLD = 20, 4000


async def measure(run):
    # Light enough for two cores: a queue for them would count as time under the lock.
    load = Load(8, 2, 2) if run.quick else Load(20, 5, 24)
    mock = MockServer.taking(MODEL_SECONDS)
    async with AsyncExitStack() as stack:
        cluster = stack.enter_context(running_cluster(durable=True))
        url = cluster.new_database()
        settings = served_by(await stack.enter_async_context(mock.listening()), concurrency=128)
        project = write_project(run.folder, settings | {"storage": {"url": url}})
        servers = [stack.enter_context(serving(project)) for _ in range(2)]
        players = Players(*[await stack.enter_async_context(open_session(*server[1:])) for server in servers])
        watcher = await stack.enter_async_context(await psycopg.AsyncConnection.connect(url, autocommit=True))
        await players.warm_up()
        mock.calls.clear()

        async def totals():
            ours = sum(cpu_seconds(psutil.Process(process.pid)) for process, _, _ in servers)
            stored = await (await watcher.execute(_TOTALS)).fetchone()
            return np.array([ours, cpu_seconds(psutil.Process(cluster.pid)), *map(float, stored)])

        before = await totals()
        waits = await load.waits(players.speak)
        await players.catch_up()
        ours, theirs, stored, logged, transactions = (await totals() - before) / len(waits)
        calls = mock.calls.total() / len(waits)
        # Watching the lock costs the database CPU, so it has rounds of its own.
        locked = await _lock_seconds(watcher, Load(load.players, load.seconds_apart, max(1, load.rounds // 2)), players)
        lost = await players.lost()

    most_players = SECONDS_APART / locked
    return f"{load.players} players, each every {load.seconds_apart} s, on two servers in turn and one world", [
        Figure("Wait, median", ms(np.median(waits)), ms(MODEL_SECONDS)),
        Figure("Wait, p99", ms(np.percentile(waits, 99)), ms(MODEL_SECONDS)),
        Figure("Turns and jobs lost", str(lost), "", "0", lost == 0),
        Figure("For a turn: the servers' CPU", ms(ours)),
        Figure("  PostgreSQL's CPU", ms(theirs)),
        Figure("  the whole world is locked", ms(locked)),
        Figure(
            "  so one world takes, of players",
            f"{most_players:,.0f}",
            "",
            f"{PLAYERS_A_WORLD:,}",
            bool(most_players >= PLAYERS_A_WORLD),
        ),
        Figure("  transactions", f"{transactions:.0f}"),
        Figure("  tables and indexes grow by", f"{stored / 1000:.0f} kB"),
        Figure("  the write-ahead log grows by", f"{logged / 1000:.0f} kB"),
        Figure("  model calls", f"{calls:.1f}"),
    ]


async def _lock_seconds(watcher, load, players):
    """For each turn: the share of random moments at which the world was locked, times the time between turns."""
    chance, held = Random(0), []
    playing = asyncio.create_task(load.waits(players.speak))
    while not playing.done():
        held.append((await watcher.execute(_WORLD_LOCKS)).rowcount > 0)
        await asyncio.sleep(chance.uniform(0, 0.02))
    await playing
    # One more than were seen, so that a short run cannot claim no time at all.
    return (
        (sum(held) + 1) / len(held) * (load.rounds * load.seconds_apart + MODEL_SECONDS) / (load.players * load.rounds)
    )
