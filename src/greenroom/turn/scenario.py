"""Runs a character's scenario for one turn."""

from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime
from functools import partial
from typing import TypeAlias

from greenroom.scenario.interpreter import Scene
from greenroom.scenario.steps import Step
from greenroom.telemetry.tracing import Trace
from greenroom.turn.context import Cue, Stage
from greenroom.types import Answer, Line, Question

AskAbout: TypeAlias = Callable[[Sequence[Line], Sequence[Question]], Awaitable[Sequence[Answer]]]


async def run_scenario(cue: Cue, stage: Stage, ask: AskAbout, lookahead: int, trace: Trace) -> Step:
    trace.details["scenario"] = None
    if cue.actor.tree is None:
        return Step(stage.plan.found.step.standing)
    window = stage.heard[-cue.actor.settings.query_length :]
    transcript = [message.line(cue.player.id) for message in window]
    scene = Scene(stage.brief.macros, stage.sentiment, cue.facts, datetime.fromisoformat(cue.message.at).timestamp())
    with trace.step("scenario"):
        step = await stage.director.run(stage.plan, scene, window, partial(ask, transcript), lookahead)
    if outcome := step.outcome:
        trace.details["scenario"] = {
            "reused": bool(stage.plan.reused),
            "block": outcome.block,
            "vars": outcome.vars,
            **outcome.account,
        }
        for warning in outcome.warnings:
            trace.warn(warning)
    return step
