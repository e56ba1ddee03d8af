"""The examples in the manual's page do what it says."""

import json
import re
import tomllib

from greenroom import ActionContext, Player
from greenroom.project.settings import Settings
from greenroom.replies.actions import declared_actions, from_request, perform, validate

from support.commands import REPOSITORY

PAGE = (REPOSITORY / "docs" / "replies-and-actions.md").read_text(encoding="utf-8")


def examples(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.S)


def test_the_declared_and_the_offered_actions():
    declared = declared_actions(Settings.model_validate(tomllib.loads(examples("toml")[0])).actions)
    offered = from_request(["give", *json.loads(examples("json")[1])], declared)
    commands = [{"type": "give", "item": "key", "amount": 1}, {"type": "open", "door": "north"}]
    assert validate(commands, offered) == (commands, [])


async def test_the_function(capsys):
    module = {}
    exec(examples("python")[0].partition("async def main")[0], module)
    context = ActionContext("realm", "quay", "odile", Player("p1", "Tom"))
    await perform(module["pay"], {"type": "pay", "amount": 2, "coin": "tin"}, context)
    assert capsys.readouterr().out == "odile pays Tom 2 tin\n"
