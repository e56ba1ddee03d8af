"""Recall, judge and sentiment in other languages, on the built-in models. The cases are model-written and -labelled."""

import argparse
import asyncio
import json
import tempfile
from pathlib import Path

import greenroom
from greenroom.authoring.evaluate import evaluate, read_cases

CASES = Path(__file__).with_name("language_cases")


def open_project(folder, language):
    (folder / "characters").mkdir(parents=True)
    (folder / "characters/listener.yaml").write_text("name: Listener\n", encoding="utf-8")
    (folder / "greenroom.toml").write_text(f'language = "{language}"' if language else "", encoding="utf-8")
    return greenroom.open(folder)


async def recall(engine, code):
    """How many questions find their line among the best five."""
    cases = json.loads((CASES / f"{code}-recall.json").read_bytes())
    for number, line in enumerate(cases["lines"]):
        await engine.send(line, player="Player", id=str(number), reply=False)
    await engine.drain()
    found = [(each["line"], await engine.recall(each["text"], player="Player", k=5)) for each in cases["questions"]]
    return [str(line) in {memory.message for memory in best} for line, best in found]


async def labelled(engine, role, code):
    return [
        each.correct async for each in evaluate(engine.models, role, read_cases(role, CASES / f"{code}-{role}.jsonl"))
    ]


async def measure(folder, code, roles):
    async with open_project(folder / "unset", None) as unset, open_project(folder / code, code) as engine:
        scores = {"recall@5 with no setting": await recall(unset, code), "recall@5": await recall(engine, code)}
        scores |= {role: await labelled(engine, role, code) for role in roles}
    print(code, *(f"{name}: {sum(each)} of {len(each)}" for name, each in scores.items()), sep="  ", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recall-only", action="store_true", help="leave out what needs the chat model")
    roles = () if parser.parse_args().recall_only else ("judge", "sentiment")
    for code in ("de", "ru", "ja"):
        with tempfile.TemporaryDirectory() as scratch:
            asyncio.run(measure(Path(scratch), code, roles))
