"""Builds and runs small trees."""

import json

from greenroom import Answer
from greenroom.macros import Macros
from greenroom.project.documents import parse_document
from greenroom.project.settings.scenario import ScenarioSettings
from greenroom.scenario.interpreter import run
from greenroom.scenario.loader import tree_from_document
from greenroom.scenario.tree import RunInputs, TreeState


def node(type, data=None, **fields):
    return {"type": type, **({} if data is None else {"data": data}), **fields}


def sequence(*nodes):
    return node("sequence", nodes=list(nodes))


def selector(*nodes):
    return node("selector", nodes=list(nodes))


def succeed(child):
    return node("succeed", node=child)


def say(text):
    return node("add_scenarios", [text])


def either(condition):
    """Yields the scenario "yes" or "no"."""
    return selector(sequence(condition, say("yes")), say("no"))


def document(value):
    return parse_document(value if isinstance(value, str) else json.dumps(value, indent=1), "tree.json")


def tree(value):
    return tree_from_document(document(value))


class Judge:
    """Answers from a table, or else with `default`, and notes each call."""

    def __init__(self, answers=None, default=True):
        self.answers, self.default, self.calls = answers or {}, default, []

    async def __call__(self, questions):
        self.calls.append([question.text for question in questions])
        answers = [self.answers.get(question.text, self.default) for question in questions]
        return [answer if isinstance(answer, Answer) else Answer(answer) for answer in answers]


async def walk(value, judge=None, position=None, *, lookahead=1, settings=None, user="Ann", **scene):
    scene = RunInputs(Macros(user, "Bo"), **scene)
    settings = ScenarioSettings(**settings or {})
    return await run(tree(value), position or TreeState(), scene, settings, judge or Judge(), lookahead)
