"""Deeds and look-ups on the dialogues of CPDC 2025's task 1, which are for measuring only.

Each turn is played after the data's own earlier lines. The data names its functions but does not describe them, so the
descriptions here are ours. Only the decision is scored, so the model writes no speech.
"""

import argparse
import asyncio
import json
import tempfile
from collections import Counter
from pathlib import Path

import greenroom
from greenroom.testing import ScriptedModel

DEEDS = ("sell", "equip", "select", "start")


def offered(dialogue):
    """One `check` stands for all of the data's `check_*` functions, and one `search` for its `search_*`."""
    names = [each["name"] for each in dialogue["knowledge"]["knowledge_info"]]
    if "merchant" in dialogue["npc"]["role"]:
        thing, facts = "weapon", "price, attack, type and qualities"
        deeds = [
            (
                "sell",
                "Sell weapons that the player has decided to buy.",
                {"item_name": {"type": "string", "list": True}},
            ),
            ("equip", "Equip the player with the weapon that they bought.", {"item_name": "string"}),
        ]
    else:
        thing, facts = "quest", "reward, level, duration and details"
        deeds = [
            ("select", "Register the player for the quest, once they confirm their choice.", {"quest_name": names}),
            ("start", "Begin the registered quest, once the player is ready to go.", {"quest_name": "string"}),
        ]
    # As in the task, a character who is to ask first has a function for that. It is no deed.
    if "Before sel" in dialogue["npc"]["role"]:
        deeds.append(
            ("confirm", f"Ask whether the player is sure, when they first choose a {thing}.", {"name": "string"})
        )
    lookups = [
        ("check", f"A {thing}'s {facts}.", {"name": "string"}),
        ("search", f"Find {thing}s that suit a wish.", {"wish": "string"}),
    ]
    return [
        {"name": name, "description": description, "parameters": parameters, "lookup": name in ("check", "search")}
        for name, description, parameters in (*deeds, *lookups)
    ]


async def play(engine, dialogue, score):
    npc, player, world = dialogue["npc"], dialogue["player"]["persona"]["name"], dialogue["data_id"]
    card = {"name": npc["persona"]["name"], "description": npc["role"]}
    await engine.cast.put("npc", card=card, world=world)
    who = {"character": "npc", "player": player, "world": world}
    for number in range(dialogue["total_turn"]):
        turn = dialogue[f"turn_{number}"]
        gold = {each["name"].strip(): each for each in turn["gold_functions"]}
        asked = []

        def answer(lookup, gold=gold, asked=asked):
            asked.append(lookup.query["type"])
            return [each["return"] for name, each in gold.items() if name.startswith(lookup.query["type"])]

        said = turn["dialogue"][-1]["text"]
        played = await engine.send(said, **who, actions=offered(dialogue), on_lookup=answer)
        await engine.rewind(played.message.id, world=world)
        await engine.scenes.say(turn["gold_response"], **who)

        done = [action for action in played.reply.actions if action["type"] in DEEDS]
        types, due = {action["type"] for action in done}, set(gold) & set(DEEDS)
        needs = {name.partition("_")[0] for name in gold} & {"check", "search"}
        if due:
            score["Deeds done", types == due] += 1
            wanted = json.dumps([[*gold[name]["parameters"].values()] for name in due])
            given = json.dumps([[*action.values()][1:] for action in done])
            score[
                "Deeds done, with the data's spelling of the item", types == due and given.lower() == wanted.lower()
            ] += 1
        else:
            score["Other turns left alone", not types] += 1
        if needs:
            score["Look-ups asked where due", bool(asked)] += 1
            score["Look-ups of the right kind", bool(needs & set(asked))] += 1
        else:
            score["No look-up where none is due", not asked] += 1
        print(world, number, "due:", *gold, "| chosen:", *types, *asked, flush=True)


async def measure(options):
    dialogues = [json.loads(line) for line in options.file.read_text(encoding="utf-8").splitlines()]
    score, places = Counter(), asyncio.Semaphore(options.at_once)
    with tempfile.TemporaryDirectory() as folder:
        settings = {
            "storage": {"url": f"sqlite:///{folder}/cpdc.db"},
            "models": {"decide": options.model},
            "recall": {"enabled": False},
            "sentiment": {"enabled": False},
        }
        silent = ScriptedModel(replies=lambda request: f"Line {len(request.messages)}.")
        async with greenroom.open(
            options.project, settings=settings, models={"reply": silent}, background=False
        ) as engine:

            async def one(dialogue):
                async with places:
                    await play(engine, dialogue, score)

            await asyncio.gather(*map(one, dialogues))
    for name in sorted({name for name, _ in score}):
        right, turns = score[name, True], score[name, True] + score[name, False]
        print(f"{name}: {right} of {turns} ({right / turns:.0%})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="dialogues of task 1, one a line")
    parser.add_argument("--model", default="builtin")
    parser.add_argument("--project", type=Path, help="a project whose providers and prompts to use")
    parser.add_argument("--at-once", type=int, default=1, help="dialogues at a time, for a server with several slots")
    asyncio.run(measure(parser.parse_args()))
