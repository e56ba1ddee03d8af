"""Runs a character's scenario for one turn."""

from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime
from functools import partial
from typing import TypeAlias

from greenroom.scenario.steps import Step
from greenroom.scenario.walk import RunInputs
from greenroom.telemetry.tracing import Trace
from greenroom.turn.context import TurnContext, TurnRequest
from greenroom.types import Answer, Line, Question

AskAbout: TypeAlias = Callable[[Sequence[Line], Sequence[Question]], Awaitable[Sequence[Answer]]]


async def run_scenario(request: TurnRequest, context: TurnContext, ask: AskAbout, lookahead: int, trace: Trace) -> Step:
    trace.details["scenario"] = None
    if request.actor.tree is None:
        return Step(context.plan.found.step.story_state)
    window = context.heard[-request.actor.settings.query_length :]
    transcript = [message.line(request.player.id) for message in window]
    scene = RunInputs(
        context.inputs.macros, context.sentiment, request.facts, datetime.fromisoformat(request.message.at).timestamp()
    )
    with trace.step("scenario"):
        step = await context.director.run(context.plan, scene, window, partial(ask, transcript), lookahead)
    if outcome := step.outcome:
        trace.details["scenario"] = {
            "reused": bool(context.plan.reused),
            "block": outcome.block,
            "vars": outcome.vars,
            **outcome.account,
        }
        for warning in outcome.warnings:
            trace.warn(warning)
    return step
