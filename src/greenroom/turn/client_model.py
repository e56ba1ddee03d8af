"""A turn up to its notes, for a client whose own model writes the reply."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from greenroom.models.chat_judge import judge_prompt
from greenroom.models.output import without_thinking
from greenroom.models.protocol import MODEST_CAPACITY, Completion
from greenroom.models.verdicts import read_answer
from greenroom.parts import Parts
from greenroom.quoting import disarm
from greenroom.scenario.steps import Step
from greenroom.storage.database import Transaction
from greenroom.telemetry.tracing import Trace
from greenroom.timeline.leases import Lease
from greenroom.turn.context import TurnContext, TurnRequest, read_stage
from greenroom.turn.listener import Listener
from greenroom.turn.notes import sentiment_note
from greenroom.turn.retrieval import Retrieved, Retriever
from greenroom.turn.scenario import AskAbout, run_scenario
from greenroom.types import Answer, Line, Notes, OpenQuestion, Question

# The client's model is unknown to us, so its questions are sized for a modest one, as its notes are.
_TRANSCRIPT_TOKENS = 2500


@dataclass(frozen=True)
class Wishes:
    """`answers` are those of the client's own judge; None leaves the questions to ours."""

    recent: int
    sentiment: bool
    memory: bool
    answers: Mapping[str, str | bool | None] | None


class _UnansweredError(Exception):
    def __init__(self, questions: list[OpenQuestion]) -> None:
        self.questions = questions


async def take_notes(
    parts: Parts, lease: Lease, request: TurnRequest, wishes: Wishes, listener: Listener | None = None
) -> Notes:
    trace, listener = Trace(warnings=list(request.actor.warnings)), listener or Listener()
    context = await parts.database.read(read_stage, parts, request)
    history = [message for message in context.inputs.history if message.key < request.message.key]
    in_sight = [*history, request.message][-max(wishes.recent, 1) :]
    context = replace(context, inputs=replace(context.inputs, history=history, history_start=in_sight[0].key))
    recollection = Retriever(parts, request, context, MODEST_CAPACITY, trace)

    async def recall() -> Retrieved:
        return await recollection.search() if wishes.memory else Retrieved([], [])

    async def ask_our_judge(transcript: Sequence[Line], questions: Sequence[Question]) -> list[Answer]:
        listener.show("questions", {"questions": [question.text for question in questions]})
        return await parts.models.ask(transcript, questions, request.caller(trace))

    ask: AskAbout = partial(_ask_the_client, parts, wishes.answers or {})
    lookahead = 1
    if wishes.answers is None and request.actor.tree:
        ask, lookahead = ask_our_judge, await parts.models.lookahead(request.caller(trace))
    try:
        step, recalled = await listener.side_by_side(run_scenario(request, context, ask, lookahead, trace), recall())
    except _UnansweredError as unanswered:
        return Notes(request.message.id, questions=unanswered.questions)
    await parts.database.write(_keep, lease, request, context, step)

    feels = wishes.sentiment and context.feels
    block = step.outcome.block if step.outcome else ""
    notes = [
        block,
        sentiment_note(parts.project.prompts, request.player.name, context.sentiment) if feels else "",
        *(recollection.notes(context.inputs, recalled).values() if wishes.memory else ()),
    ]
    return Notes(
        message=request.message.id,
        text=disarm("\n\n".join(note.strip() for note in notes if note)),
        block=block,
        depth=request.actor.settings.depth,
        role=request.actor.settings.role,
        scenario=step.result,
        sentiment=context.sentiment if feels else None,
        memories=[memory.text for memory in recalled.memories],
        why=trace.details["scenario"],
        warnings=trace.warnings,
    )


async def _ask_the_client(
    parts: Parts, answers: Mapping[str, str | bool | None], transcript: Sequence[Line], questions: Sequence[Question]
) -> list[Answer]:
    """The dice are seeded, so each call walks the tree as the last one did, and then one question further."""
    prompts = parts.project.prompts
    if unanswered := [question.text for question in questions if question.text not in answers]:
        asking = ((text, prompts.render("judge_one", question=text)) for text in unanswered)
        raise _UnansweredError(
            [OpenQuestion(text, *judge_prompt(prompts, transcript, line, _TRANSCRIPT_TOKENS)) for text, line in asking]
        )
    markers = parts.project.settings.replies.thinking_markers
    given = (answers[question.text] for question in questions)
    return [
        read_answer(without_thinking(Completion(each), markers)) if isinstance(each, str) else Answer(each)
        for each in given
    ]


def _keep(transaction: Transaction, lease: Lease, request: TurnRequest, context: TurnContext, step: Step) -> None:
    transaction.lock_world(request.conversation.world)
    request.check_still_live(transaction)
    lease.confirm(transaction)
    context.director.keep(transaction, context.plan, step, None)
