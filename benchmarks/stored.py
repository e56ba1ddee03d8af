"""What a turn stores, what a large tree and old facts add to it, and what forgetting writes."""

import sqlite3
import time
from contextlib import closing
from statistics import mean

import psutil

import greenroom
from benchmarks.support.figures import Figure, compared
from benchmarks.support.mocks import InstantModel, RememberingEmbedder
from benchmarks.support.projects import write_project
from benchmarks.support.talk import Talk
from greenroom.testing import ScriptedModel

MOST_BYTES_A_TURN = 10_000
_FACTS = {f"item{number}": {"count": number, "note": "Kept in the chest."} for number in range(400)}


async def measure(run):
    lead_in, turns = (10, 10) if run.quick else (150, 100)
    figures = [await _bytes_a_turn(run.folder / mind, mind, lead_in, turns) for mind in ("direct", "deep")]
    small = {"tree": _tree(4)}
    for label, ours, baseline in [
        ("A tree of 500 nodes of which 4 run, to one of 20", {"tree": _tree(100)}, small),
        ("After turns with 16 kB of facts, to none", {"facts": _FACTS}, {}),
    ]:
        costs = await _side_by_side(run.folder / str(len(figures)), [ours, baseline], lead_in // 2, turns // 2)
        figures.append(compared(label, *costs, 1.2))
    figures += await _forgetting(run.folder / "direct")
    return f"means of {turns} turns, with a full history and traces", figures


def _tree(chapters):
    """Five nodes to a chapter. The story has yet to begin."""

    def chapter(number):
        steps = [
            {"type": "check_state", "data": {"state": "chapter", "target": number}},
            {"type": "query", "data": f"Has {{{{user}}}} found relic {number}?"},
            {"type": "add_scenarios", "data": [f"Speak of relic {number}."]},
            {"type": "increment_state", "data": {"chapter": 1}},
        ]
        return {"type": "sequence", "nodes": steps}

    gate = [
        {"type": "query", "data": "Is it night?"},
        {"type": "check_state", "data": {"state": "begun", "target": True}},
    ]
    story = {"type": "selector", "nodes": [*map(chapter, range(chapters))]}
    return {"type": "sequence", "nodes": [{"type": "invert", "node": gate[0]}, gate[1], story]}


def _open(folder, embedder, tree=None, mind="direct"):
    table = {"mind": mind} | ({"scenario": "scenarios/plot.json"} if tree else {})
    write_project(folder, {"characters": {"odile": table}}, {"scenarios/plot.json": tree} if tree else {})
    return greenroom.open(folder, models={"default": InstantModel(), "embedder": embedder}, background=False)


async def _play(engine, talk, turns, **more):
    for _ in range(turns):
        await engine.send(talk.message(), player="Ann", **more)
        await engine.drain()


def _bytes_used(folder):
    with closing(sqlite3.connect(folder / ".greenroom/greenroom.db")) as database:
        pages, free, size = (
            database.execute(f"PRAGMA {name}").fetchone()[0] for name in ("page_count", "freelist_count", "page_size")
        )
    return (pages - free) * size


async def _bytes_a_turn(folder, mind, lead_in, turns):
    talk = Talk("stored")
    async with _open(folder, RememberingEmbedder(), _tree(4), mind) as engine:
        await _play(engine, talk, lead_in)
        before = _bytes_used(folder)
        await _play(engine, talk, turns)
        grown = (_bytes_used(folder) - before) / turns
    return Figure(
        f"Stored for a turn, {mind} mind", f"{grown / 1000:.1f} kB", "", "10 kB at most", grown <= MOST_BYTES_A_TURN
    )


async def _side_by_side(folder, cases, lead_in, turns):
    """The CPU of a turn in each case. They take turns, so that whatever else the machine does falls on both."""
    one, two = (_open(folder / str(number), ScriptedModel(), case.get("tree")) for number, case in enumerate(cases))
    async with one as first, two as second:
        costs, talks = {first: [], second: []}, {first: Talk("stored"), second: Talk("stored")}
        for engine, case in zip(costs, cases, strict=True):
            await _play(engine, talks[engine], lead_in, facts=case.get("facts"))
        for _ in range(turns):
            for engine, its in costs.items():
                began = time.process_time()
                await _play(engine, talks[engine], 1)
                its.append(time.process_time() - began)
    return [mean(its) for its in costs.values()]


async def _forgetting(folder):
    """On Linux, a process's count takes in its children's as they end."""
    async with _open(folder, ScriptedModel()) as engine:
        await engine.drain()
        for number in range(10):
            await engine.saves.save("now")
            await engine.saves.copy("now", to=f"copy{number}")
        await engine.saves.delete("now")
        written = []
        # The first also empties the log of what came before.
        for player in ("Bo", "Cy"):
            await engine.send("Hello.", player=player, conversation=player)
            before = psutil.Process().io_counters().write_chars
            await engine.memory.forget(player)
            written.append(psutil.Process().io_counters().write_chars - before)
    return [
        compared("Written to forget a player, to the file's size", written[-1], _bytes_used(folder), 0.1, _megabytes)
    ]


def _megabytes(count):
    return f"{count / 1e6:.1f} MB"
