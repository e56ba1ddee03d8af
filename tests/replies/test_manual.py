"""The examples in the manual's page do what it says."""

import json
import re

from greenroom import Player
from greenroom.testing import ScriptedModel

from support.commands import REPOSITORY

PAGE = (REPOSITORY / "docs" / "replies-and-actions.md").read_text(encoding="utf-8")


def examples(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.S)


def deciding(*deeds):
    return ScriptedModel(stages={"decide": {"summary": "", "kind": "order", "actions": list(deeds)}})


async def test_the_declared_and_the_offered_actions(open_engine):
    commands = [{"type": "give", "item": "key", "amount": 1}, {"type": "open", "door": "north"}]
    files = {"characters/odile.yaml": "name: Odile"}
    engine = await open_engine(deciding(*commands), examples("toml")[0], characters=(), files=files)
    await engine.scenarios.edit({"chest_open": True}, player="Tom")
    await engine.relationships.set(0.6, player="Tom")
    offered = ["give", *json.loads(examples("json")[1])]
    turn = await engine.send(
        "The key, and the door.", player="Tom", actions=offered, facts={"player": {"free_slots": 1}}
    )
    assert (turn.reply.actions, turn.warnings) == (commands, [])


async def test_the_function(open_engine, capsys):
    module, tom = {}, Player("p1", "Tom")
    exec(examples("python")[0].partition("async def main")[0], module)
    engine = await open_engine(deciding({"type": "pay", "amount": 2, "coin": "tin"}), actions=[module["pay"]])
    await engine.relationships.set(0.8, player=tom)
    await engine.send("You owe me for the oil.", player=tom)
    assert capsys.readouterr().out == "odile pays Tom 2 tin\n"
