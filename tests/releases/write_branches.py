"""Wrote `branches.grbackup` and `branches.json`. It is run with the source of format 1 on the path, and never again."""

import asyncio
import json
import random
import shutil
import sys
import tempfile
from pathlib import Path

import greenroom
from greenroom.engine.backups import back_up

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.branches import PLACES, WHISPER, model, states_on_every_branch, write_tale


async def play(engine, dice):
    ids = {name: [] for name in PLACES}
    for number in range(70):
        name = dice.choice(PLACES)
        pair = {"player": dice.choice(["Ann", "Bob"]), "character": dice.choice(["odile", "dov", "eli"])}
        here, live = {"conversation": name}, await engine.messages(conversation=name)
        move = dice.choice(["send"] * 4 + ["swipe", "edit", "state", "rewind", "delete"]) if live else "send"
        if move == "send":
            turn = await engine.send(f"Line {number}.", **pair, **here)
            ids[name] += [turn.message.id, turn.reply.id]
        elif move == "swipe" and live[-1].kind == "character" and live[-2:-1] and live[-2].kind == "player":
            ids[name].append((await engine.regenerate(**here)).reply.id)
        elif move == "edit":
            await engine.edit(dice.choice(live).id, f"Mended {number}.", **here)
        elif move == "state":
            await engine.scenarios.edit({"gold": number}, **pair, **here)
        elif move == "rewind":
            await engine.rewind(dice.choice(ids[name]), **here)
        elif move == "delete":
            ids[name].remove(gone := dice.choice(live).id)
            await engine.delete(gone, **here)
    return ids


async def main():
    with tempfile.TemporaryDirectory() as folder:
        async with greenroom.open(write_tale(Path(folder)), models={"default": model()}) as engine:
            ids = await play(engine, random.Random(1))
            for text in (WHISPER, "Tell nobody."):
                await engine.send(text, player="Cy", character="odile", conversation="hall", channel="whisper")
                await engine.drain()
            shutil.copy((await back_up(engine.project)).file, Path(__file__).with_name("branches.grbackup"))
            recorded = {"ids": ids, "states": await states_on_every_branch(engine, ids)}
    Path(__file__).with_name("branches.json").write_text(json.dumps(recorded) + "\n", "utf-8")


asyncio.run(main())
