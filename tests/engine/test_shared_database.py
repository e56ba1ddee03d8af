"""What one process has cached of a conversation never outlasts another's change to it."""

import asyncio
import json
import sys

import pytest

from greenroom.testing import ScriptedModel

from support.gates import numbered

REWIND = """
import asyncio, json, sys, greenroom

async def main(folder, settings, to):
    async with greenroom.open(folder, settings=json.loads(settings), background=False) as engine:
        await engine.rewind(to)

asyncio.run(main(*sys.argv[1:]))
"""


async def chat(engine):
    return [await engine.send(text, player="Ann") for text in ("I like apples.", "I like quinces.", "Well?")]


async def test_a_process_that_rewinds_behind_the_cache_is_noticed(open_engine, storage_url):
    engine = await open_engine(model := ScriptedModel(numbered()))
    first, *_ = await chat(engine)
    settings = json.dumps({"storage": {"url": storage_url}, "recall": {"embedder": "none"}})
    other = await asyncio.create_subprocess_exec(
        sys.executable, "-c", REWIND, engine.project.root, settings, first.reply.id
    )
    assert await other.wait() == 0
    await engine.send("What do I like?", player="Ann")
    assert ("apples" in model.prompts()[-1], "quinces" in model.prompts()[-1]) == (True, False)


@pytest.mark.parametrize("change", ["edit", "delete", "send", "load"])
async def test_so_is_any_other_change(open_engine, change):
    one, two = await open_engine(model := ScriptedModel(numbered())), await open_engine(ScriptedModel())
    await one.send("I like pears.", player="Ann")
    await one.saves.save("pears")
    _, quinces, _ = await chat(one)
    await {
        "edit": lambda: two.edit(quinces.message.id, "I like figs."),
        "delete": lambda: two.delete(quinces.message.id),
        "send": lambda: two.send("I like figs.", player="Ann"),
        "load": lambda: two.saves.load("pears"),
    }[change]()
    await one.send("What do I like?", player="Ann")
    shown = [fruit for fruit in ("pears", "quinces", "figs") if fruit in model.prompts()[-1]]
    assert shown == {"edit": ["pears", "figs"], "send": ["pears", "quinces", "figs"]}.get(change, ["pears"])
