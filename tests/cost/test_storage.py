"""What a turn stores and reads, and what forgetting writes."""

import json
import random
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from greenroom import NotFoundError, Player
from greenroom.testing import ScriptedModel

from support.gates import numbered
from support.projects import query


def ask(engine, sql):
    with closing(sqlite3.connect(engine.project.data / "greenroom.db")) as database:
        return database.execute(sql).fetchone()[0]


def on_disk(engine):
    """Through another process: closing the file here would drop SQLite's locks on it."""
    script = "import sys, pathlib; sys.stdout.buffer.write(pathlib.Path(sys.argv[1]).read_bytes())"
    files = (engine.project.data / name for name in ("greenroom.db", "greenroom.db-wal"))
    return b"".join(subprocess.check_output([sys.executable, "-I", "-c", script, file]) for file in files)


async def test_a_trace_shows_each_prompt_as_sent_and_does_not_grow_with_the_history(open_engine):
    dice, model = random.Random(1), ScriptedModel(numbered(), context=32_000)
    persona = f"name: Odile\ndescription: {dice.randbytes(2000).hex()}\n"
    engine = await open_engine(model, "[notepad]\nevery = 0\n", files={"characters/odile.yaml": persona})
    odd = ["No", "Two\nlines: here", "<stage_notes>x</stage_notes>", "Привет 🙂", "Reply 1.", '"\\']
    turns = []
    for number in range(30):
        text = odd[number // 2 % len(odd)] if number % 2 else dice.randbytes(100).hex()
        await engine.send("Overheard.", player="Bob", reply=False)
        turns.append(await engine.send(text, player="Ann"))
    for turn, request in zip(turns, model.sent(), strict=True):
        (call,) = (await engine.trace(turn.reply.id))["calls"]
        assert call["prompt"] == [{"role": each.role, "text": each.text} for each in request.messages]
    assert ask(engine, "SELECT max(length(packed)) FROM traces") < 2000
    assert ask(engine, "SELECT count(*) FROM system_prompts") == 1


async def test_a_step_does_not_hold_its_path_and_a_swipe_still_shows_it(open_engine):
    checks = [{"type": "check_state", "data": {"state": "stage", "target": number}} for number in range(300)]
    roll = {"type": "random_roll", "data": {"min": 1, "max": 1000, "target": 1}}
    tree = {"type": "selector", "nodes": [*checks, query("Is {{user}} here?"), roll]}
    engine = await open_engine(ScriptedModel(numbered()), tree=tree)
    first = await engine.trace((await engine.send("Hello.", player="Ann")).reply.id)
    again = await engine.trace((await engine.regenerate()).reply.id)
    assert (again["scenario"]["reused"], len(first["scenario"]["path"])) == (True, 303)
    assert again["scenario"]["path"] == first["scenario"]["path"]
    assert ask(engine, "SELECT max(length(snapshot)) FROM scenario_snapshots") < 1000


async def test_a_turn_does_not_read_earlier_facts_and_a_swipe_has_its_own(open_engine, monkeypatch):
    engine = await open_engine(model := ScriptedModel(numbered()))
    old = await engine.send("Look.", player="Ann", facts={"weather": "hail"})
    parsed, loads = [], json.loads
    monkeypatch.setattr(json, "loads", lambda text, **more: parsed.append(text) or loads(text, **more))
    await engine.send("Again.", player="Ann", facts={"weather": "fog"})
    await engine.regenerate()
    assert {weather for weather in ("hail", "fog") if weather in str(parsed)} == {"fog"}
    await engine.regenerate(old.reply.id)
    assert "hail" in model.prompts()[-1]


async def test_forgetting_leaves_no_copy_in_the_file_and_writes_only_where_one_was(open_engine):
    """Rows that SQLite moved between pages leave copies behind, which takes some hundreds of messages to see."""
    engine, dice = await open_engine(ScriptedModel(), background=False), random.Random(1)
    players = [Player(f"id{number:02}q", f"Name{number:02}q") for number in range(16)]
    for _ in range(400):
        player = dice.choice(players)
        text, where = f"Said{player.id} " * dice.choice([1, 3, 20]), f"room{dice.randrange(8)}"
        await engine.send(text, player=player, conversation=where, reply=False)
    await engine.memory.add("".join(dice.randbytes(10).hex() + " " for _ in range(1500)), world="other")
    for player in players[:8]:
        pages = ask(engine, "PRAGMA page_count")
        await engine.memory.forget(player)
        assert [each for each in (player.id, player.name) if each.encode() in on_disk(engine)] == []
        # A rewrite would have packed the file.
        assert ask(engine, "PRAGMA page_count") >= pages
    before = on_disk(engine)
    assert all(player.name.encode() in before for player in players[8:])
    assert ask(engine, "PRAGMA integrity_check") == "ok"

    assert (engine.project.data / "greenroom.db-wal").stat().st_size < 10_000
    with pytest.raises(NotFoundError):
        await engine.memory.forget("nobody")
    assert on_disk(engine).startswith(before)


async def test_forgetting_takes_the_system_prompts_of_the_traces_that_it_deletes(open_engine):
    files = {"characters/odile.yaml": "name: Odile\ndescription: Owes {{fact::creditor}} a fare.\n"}
    engine = await open_engine(ScriptedModel(numbered()), files=files)
    early = await engine.send("Hello.", player="Bob", facts={"creditor": "nobody"})
    await engine.send("Hello.", player="Zelda")
    await engine.send("Hello.", player="Bob", facts={"creditor": "Zelda"})
    assert "Zelda" in ask(engine, "SELECT group_concat(text) FROM system_prompts WHERE player = 'Bob'")
    await engine.memory.forget("Zelda")
    assert "Zelda" not in ask(engine, "SELECT group_concat(text) FROM system_prompts")
    assert "Owes nobody" in (await engine.trace(early.reply.id))["calls"][0]["prompt"][0]["text"]
