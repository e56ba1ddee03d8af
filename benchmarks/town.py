"""What a meeting costs, and what rumours take on disk, late in a large town's life against early in it."""

import random
import sqlite3
import time
from contextlib import closing
from statistics import mean

import greenroom
from benchmarks.support.figures import Figure, compared
from benchmarks.support.projects import write_project
from greenroom import limits

SETTINGS = {"groups": {"town": {"gossip": 0.5}}, "recall": {"embedder": "none"}}
# Most events have one witness. The rest are meetings.
PRESENT, EVENTS_A_MEETING = 3, 5


async def measure(run):
    size, early, late, measured = (10, 100, 300, 10) if run.quick else (200, 2500, 10_000, 100)
    cast, sizes = [f"npc{number}" for number in range(size)], {"young": early, "old": late}
    async with _open(run.folder / "young") as young, _open(run.folder / "old") as old:
        towns = {"young": young, "old": old}
        for name, engine in towns.items():
            for id in cast:
                await engine.cast.put(id)
            await engine.groups.put("town", add=cast)
            dice = random.Random(1)
            for number in range(sizes[name]):
                await _happen(engine, dice, cast, number, 1 if number % EVENTS_A_MEETING else PRESENT)
        # The two towns take turns, so that whatever else the machine does falls on both.
        costs, dice = {name: [] for name in towns}, {name: random.Random(2) for name in towns}
        for number in range(measured):
            for name, engine in towns.items():
                began = time.process_time()
                await _happen(engine, dice[name], cast, late + number)
                costs[name].append(time.process_time() - began)
    rumours = {name: _rumours(run.folder / name) for name in towns}
    # Three weights, and each piece may keep the one that it pushed out.
    most = size * 3 * 2 * limits.NEWS_KEPT
    return f"{size} characters, {PRESENT} at a meeting, after {late:,} events against {early:,}", [
        compared("CPU of an event at which members meet", mean(costs["old"]), mean(costs["young"]), 1.5),
        Figure(
            "Rumours stored",
            *(f"{rumours[name]:,}" for name in ("old", "young")),
            f"{most:,} at most",
            rumours["old"] <= most,
        ),
        Figure(
            "The database, with the events themselves", *(_megabytes(run.folder / name) for name in ("old", "young"))
        ),
    ]


def _open(folder):
    return greenroom.open(write_project(folder, SETTINGS), background=False)


async def _happen(engine, dice, cast, number, present=PRESENT):
    await engine.scenes.event(
        f"took crate {number}",
        who=f"player{dice.randrange(20)}",
        present=dice.sample(cast, present),
        sentiment=dice.choice([-0.1, 0, 0, 0.1]),
        conversation=f"street{dice.randrange(10)}",
        remark=False,
    )


def _rumours(folder):
    with closing(sqlite3.connect(folder / ".greenroom/greenroom.db")) as database:
        return database.execute("SELECT count(*) FROM memories WHERE kind = 'rumour'").fetchone()[0]


def _megabytes(folder):
    return f"{(folder / '.greenroom/greenroom.db').stat().st_size / 1e6:.0f} MB"
