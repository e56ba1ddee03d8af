"""The engine's CPU for a turn, against ai-character-engine's CharacterCompanion in the same chat."""

import time
from statistics import mean

import greenroom
from benchmarks.support.figures import Figure, compared, ms
from benchmarks.support.mocks import REPLY_SENTENCES, InstantModel, RememberingEmbedder
from benchmarks.support.processes import run_baseline
from benchmarks.support.projects import write_project
from benchmarks.support.talk import PERSONA, Talk

COMPANION = "ai-character-engine==1.5.1"


async def measure(run):
    first, last = (10, 20) if run.quick else (175, 225)
    figures = []
    # The companion searches each reply for what it said before, so its cost depends on how long replies are.
    for sentences, length, most in ((REPLY_SENTENCES, "35-word replies", 0.75), (1, "12-word replies", 1)):
        talk = Talk("cpu")
        exchanges = [(talk.message(), talk.sentences(sentences)) for _ in range(last)]
        figures += await _compare(run.folder / str(sentences), exchanges, first, length, most)
    return f"mean CPU of turns {first + 1} to {last}, against CharacterCompanion", figures


async def _compare(folder, exchanges, first, length, most):
    embedder = RememberingEmbedder()

    async def play(name, background):
        """The mean CPU until `send` returns, and until the jobs are done too."""
        models = {"default": InstantModel(reply for _, reply in exchanges), "embedder": embedder}
        to_reply, in_all = [], []
        async with greenroom.open(write_project(folder / name), models=models, background=background) as engine:
            for number, (message, _) in enumerate(exchanges):
                if number == first:
                    embedder.asked.clear()
                began = time.process_time()
                turn = await engine.send(message, player="Ann")
                to_reply.append(time.process_time() - began)
                jobs = await engine.drain()
                in_all.append(time.process_time() - began)
                if turn.warnings or jobs.failed:
                    raise RuntimeError(f"The turn did not do all its work: {turn.warnings or jobs}")
        return mean(to_reply[first:]), mean(in_all[first:])

    await play("embedded", background=False)
    began = time.process_time()
    embedder.model.embed(embedder.asked)
    embedding = (time.process_time() - began) / len(exchanges[first:])
    # A running worker starts on the rating before the reply is written, so the reply is measured without one.
    to_reply, _ = await play("reply", background=False)
    _, in_all = await play("all", background=True)
    theirs = run_baseline("companion.py", COMPANION, folder=folder / "companion", persona=PERSONA, exchanges=exchanges)
    return [
        compared(f"To reply, {length}", to_reply, mean(theirs["to_reply"][first:]), most),
        compared("  with the background work", in_all, mean(theirs["in_all"][first:]), 1),
        Figure("  embedding, apart", ms(embedding)),
    ]
