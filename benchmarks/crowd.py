"""Many players on one real server, against the same players on the mock model alone."""

import asyncio
import time

import numpy as np
import psutil

from benchmarks.support.figures import Figure, ms
from benchmarks.support.mocks import MockServer
from benchmarks.support.players import Load, Players, open_session
from benchmarks.support.processes import cpu_seconds, serving
from benchmarks.support.projects import served_by, write_project

MODEL_SECONDS = 1
MOST_ADDED_SECONDS = 0.25
MOST_MEGABYTES = 500
LEVEL = 0.02
# The built-in embedder is a real model, and shares the machine with the server.
CROWDS = [(500, "builtin"), (250, "builtin")]


async def measure(run):
    # Eleven rounds, since every player's notepad is rewritten after the tenth.
    seconds_apart, rounds = (2, 3) if run.quick else (20, 11)
    figures = []
    for players, embedder in [(20, "builtin")] if run.quick else CROWDS:
        figures.append(Figure(f"{players} players, embedder {embedder}", ""))
        figures += await _serve(run.folder / f"{players}-{embedder}", Load(players, seconds_apart, rounds), embedder)
    return f"each player speaks every {seconds_apart} s, {rounds} times, against the mock alone", figures


async def _serve(folder, load, embedder):
    mock = MockServer.taking(MODEL_SECONDS)
    async with mock.listening() as model_url:
        alone = await _mock_alone(Load(load.players, load.seconds_apart, 1), model_url)
        settings = served_by(model_url, concurrency=128) | {"recall": {"embedder": embedder}}
        with serving(write_project(folder, settings)) as (process, url, headers):
            async with open_session(url, headers) as session:
                return await _crowd(load, Players(session), psutil.Process(process.pid), mock, alone)


async def _mock_alone(load, url):
    async def speak(_player, text):
        body = {"messages": [{"role": "user", "content": text}]}
        async with session.post(f"{url}/chat/completions", json=body, raise_for_status=True) as response:
            await response.read()

    async with open_session() as session:
        return await load.waits(speak)


async def _crowd(load, players, server, mock, alone):
    await players.warm_up()
    mock.calls.clear()
    megabytes, pending = [], []

    async def watch():
        while True:
            megabytes.append(server.memory_info().rss / 1e6)
            pending.append((await players.jobs())["pending"])
            await asyncio.sleep(1)

    cpu = cpu_seconds(server)
    watching = asyncio.create_task(watch())
    waits = await load.waits(players.speak)
    watching.cancel()
    ended = time.monotonic()
    await players.catch_up()
    catching_up, cpu = time.monotonic() - ended, cpu_seconds(server) - cpu

    unrated = max(0, len(waits) - mock.calls["POSITIVE"])
    lost = await players.lost() + unrated
    p99, p99_alone = np.percentile(waits, 99), np.percentile(alone, 99)
    quarters = [np.median(part) for part in np.array_split(megabytes, 4)]
    growth = quarters[3] / quarters[2] - 1
    return [
        Figure("Wait, median", ms(np.median(waits)), ms(np.median(alone))),
        Figure("Wait, p99", ms(p99), ms(p99_alone), "250 ms more at most", bool(p99 - p99_alone <= MOST_ADDED_SECONDS)),
        Figure(f"Turns and jobs lost, in {len(waits):,} turns", str(lost), "", "0", lost == 0),
        Figure("Jobs pending, at most", str(max(pending))),
        Figure("Jobs done, after the last reply", f"{catching_up:.1f} s"),
        Figure("The server's CPU for a turn", ms(cpu / len(waits))),
        Figure("Memory, at most", f"{max(megabytes):.0f} MB", "", "under 500 MB", max(megabytes) < MOST_MEGABYTES),
        Figure(
            f"Memory by quarter: {', '.join(f'{each:.0f}' for each in quarters)} MB",
            f"{growth:+.1%}",
            target=f"level: {LEVEL:.0%} at most in the last",
            met=bool(growth <= LEVEL),
        ),
    ]
