"""Plays the example on the built-in models, and prints the wait for each reply's first word, with the reply."""

import argparse
import asyncio
import os
import statistics
import tempfile
import time

import greenroom

LINES = (
    "What happened to you?",
    "I pick up the oil can.",
    "I climb the stairs.",
    "I strike a match and try to light the lamp.",
    "I try to light the lamp again.",
    "Why did you fall?",
)


async def measure(options):
    async with greenroom.open(model=options.model) as engine:
        await engine.characters.prepare()
        await engine.greet(player="Ann", private=True)
        waits = []
        for line in LINES:
            await asyncio.sleep(options.typing)
            began, words = time.perf_counter(), []
            turn = await engine.send(line, player="Ann", on_speech=lambda _, at=words: at.append(time.perf_counter()))
            waits.append(words[0] - began)
            print(f"{waits[-1]:5.1f} s  {line}\n         {turn.scenario.scenarios}\n         {turn.reply.text}")
        print(f"First turn: {waits[0]:.1f} s. Median of the others: {statistics.median(waits[1:]):.1f} s.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--typing", type=float, default=10, help="seconds that the player takes over a line")
    with tempfile.TemporaryDirectory() as os.environ["GREENROOM_DATA"]:
        asyncio.run(measure(parser.parse_args()))
