"""The wait for a reply from a character with a tree of eight questions, against asking one thing at a time."""

import time
from random import Random
from statistics import mean, median

import aiohttp

import greenroom
from benchmarks.support.figures import Figure, ms
from benchmarks.support.mocks import MockServer
from benchmarks.support.projects import served_by, write_project
from benchmarks.support.talk import WORDS, Talk

CALL_SECONDS = 0.2
THINGS = WORDS["thing"][:8]
QUESTIONS = [f"Has the traveller offered a {thing}?" for thing in THINGS]
# The walk needs all eight, and each yes changes the direction.
TREE = {
    "type": "sequence",
    "nodes": [
        {
            "type": "succeed",
            "node": {"type": "query", "data": question, "yes": {"add_scenarios": [f"Want the {thing}."]}},
        }
        for thing, question in zip(THINGS, QUESTIONS, strict=True)
    ],
}
STEPS = {"direct": [*QUESTIONS, "reply"], "deep": [*QUESTIONS, "thought", "theory", "reply", "reflect"]}
# A label, the mind, the share of turns at which the answers change, and the most calls' time that the median may take.
CASES = [
    ("Answers as last turn", "direct", 0, 1.3),
    ("Answers that change every turn", "direct", 1, 2.3),
    ("A playthrough: they change one turn in five", "direct", 0.2, 2.3),
    ("The deep mind", "deep", 0, 3.4),
]


async def measure(run):
    turns, repeats = (3, 1) if run.quick else (40, 3)
    figures = []
    for number, (label, mind, changes, most) in enumerate(CASES):
        mock = MockServer.taking(CALL_SECONDS)
        async with mock.listening() as url:
            waits = await _turns(run.folder / str(number), url, mind, turns, mock, changes)
            if mock.calls["judge"] < turns or mock.calls["POSITIVE"] < turns:
                raise RuntimeError(f"Some turns went unjudged or unrated: {mock.calls}")
            discarded = mock.calls["reply"] - turns - 2
            theirs = median([await _one_by_one(url, STEPS[mind]) for _ in range(repeats)])
        ours = median(waits)
        target = f"{most} calls at most: {ours / CALL_SECONDS:.2f}"
        figures.append(Figure(label, ms(ours), ms(theirs), target, ours <= most * CALL_SECONDS))
        if changes:
            figures.append(Figure("  the mean, and the longest", f"{ms(mean(waits))}, {ms(max(waits))}"))
            figures.append(Figure("  drafts discarded", f"{discarded} of {turns}"))
    return f"median of {turns} turns at {ms(CALL_SECONDS)} a call, against asking one by one", figures


async def _turns(folder, url, mind, turns, mock, changes):
    settings = served_by(url) | {"characters": {"odile": {"scenario": "scenarios/plot.json", "mind": mind}}}
    talk, waits, changing = Talk("wait"), [], Random(0).sample(range(turns), round(turns * changes))
    async with greenroom.open(write_project(folder, settings, {"scenarios/plot.json": TREE})) as engine:
        # With an earlier conversation to recall, every turn embeds its message and searches.
        await engine.send(talk.message(), player="Ann", conversation="earlier")
        await engine.send(talk.message(), player="Ann")
        for number in range(turns):
            await engine.drain()
            if number in changing:
                mock.verdict = "yes" if mock.verdict == "no" else "no"
            began = time.perf_counter()
            turn = await engine.send(talk.message(), player="Ann")
            waits.append(time.perf_counter() - began)
            if turn.warnings:
                raise RuntimeError(f"The turn did not do all its work: {turn.warnings}")
        await engine.drain()
    return waits


async def _one_by_one(url, steps):
    """Bare calls, with no engine's work between them and no rating."""
    async with aiohttp.ClientSession(raise_for_status=True) as session:
        began = time.perf_counter()
        for step in steps:
            body = {"messages": [{"role": "user", "content": step}]}
            async with session.post(f"{url}/chat/completions", json=body) as response:
                await response.read()
        return time.perf_counter() - began
