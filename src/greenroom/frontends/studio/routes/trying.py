"""Trying a question, a lorebook and the rehearsals."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from fastapi import APIRouter, Request
from pydantic import Field

from greenroom import arguments
from greenroom.arguments import DEFAULT
from greenroom.authoring import drafts, editing
from greenroom.authoring.drafts import book_in
from greenroom.authoring.editing import OpenFile
from greenroom.authoring.recording import rehearsal_text
from greenroom.authoring.run_through import RunThrough, run_through
from greenroom.errors import GreenroomError, InputError, ModelError
from greenroom.frontends.http.dependencies import CurrentEngine, large_body
from greenroom.frontends.http.schemas import Body, Id, Page, PlayerBody
from greenroom.frontends.studio.routes.common import CurrentWorkspace, DraftBody
from greenroom.macros import Macros
from greenroom.memory.lore import LoreScene, activate
from greenroom.models.protocol import MODEST_CAPACITY, Caller
from greenroom.storage.database import Transaction
from greenroom.timeline import conversations, messages
from greenroom.types import Answer, JsonObject, Line, Question

router = APIRouter()


class SeatBody(Body):
    character: Id
    player: PlayerBody
    world: Id = DEFAULT
    conversation: Id = DEFAULT


class RecordBody(SeatBody):
    path: str


class QuestionBody(SeatBody):
    question: str
    statement: str | None = None
    line: str = ""
    """One more message of the player's, after the chat."""


@dataclass(frozen=True)
class Judged:
    """`question` is as the judge was asked it, about the last `messages`."""

    question: str
    value: bool | None
    confidence: float | None
    note: str | None
    messages: int


class LoreBody(DraftBody):
    line: str
    state: JsonObject = Field(default_factory=dict)


@router.post("/questions")
async def try_question(engine: CurrentEngine, body: QuestionBody) -> Judged:
    """Nothing is stored."""
    actor, player = await engine.roster.get(body.world, body.character), arguments.player(body.player.player())

    def read(transaction: Transaction) -> list[Line]:
        found = conversations.find(transaction, body.world, body.conversation)
        heard = messages.heard(transaction, found, actor.id, None, actor.settings.query_length) if found else []
        return [each.line(player.id) for each in heard]

    macros = actor.character.macros(player.name)
    # A chat would begin so, and only by this line does the judge know who "you" is.
    greeting = macros.expand(actor.character.greeting).strip()
    lines = await engine.database.read(read) or ([Line(actor.character.name, greeting)] if greeting else [])
    lines += [Line(player.name, arguments.text(body.line), True)] if body.line.strip() else []
    if not lines or not body.question.strip():
        raise InputError("There is no chat to ask about. Type a line." if body.question.strip() else "Type a question.")
    place: JsonObject = {"world": body.world, "conversation": body.conversation, "character": actor.id}
    state = (await engine.scenarios.state(player=player, **place)).state
    expand = macros.with_tables(state=state).expand
    question = Question(expand(arguments.text(body.question)), body.statement and expand(body.statement))
    lines = lines[-actor.settings.query_length :]
    (answer,) = await engine.models.ask(lines, [question], Caller(actor.id))
    return Judged(question.text, answer.value, answer.confidence, answer.note, len(lines))


@router.post("/lore")
@large_body
async def try_lore(engine: CurrentEngine, workspace: CurrentWorkspace, body: LoreBody) -> Page[JsonObject]:
    """Each entry of unsaved text that a line switches on, or nearly does, and why."""

    def account() -> list[JsonObject]:
        book, macros = book_in(workspace, body.path, body.part, body.text), Macros("Player", "Character")
        lines = [Line(macros.user, arguments.text(body.line), True)]
        scene = LoreScene(lines, 1, body.state, macros, "", {}, MODEST_CAPACITY.context)
        return activate([book] if book else [], scene, engine.project.settings.lore).account

    return Page(items=await asyncio.to_thread(account), next=None)


@router.post("/rehearsals")
async def record_rehearsal(engine: CurrentEngine, workspace: CurrentWorkspace, body: RecordBody) -> OpenFile:
    """Saves a conversation as a new rehearsal."""
    if drafts.kind_by_folder(body.path) != "rehearsal":
        raise InputError("a rehearsal belongs in rehearsals/.", body.path)
    rehearsal = await engine.scenarios.record(
        player=body.player.player(), character=body.character, world=body.world, conversation=body.conversation
    )
    text = rehearsal_text(rehearsal, workspace.path(body.path))
    return await asyncio.to_thread(editing.save_file, workspace, body.path, "file", text, None)


@router.post("/rehearsals/run")
async def run_rehearsals(
    engine: CurrentEngine, workspace: CurrentWorkspace, request: Request, judge: bool = True
) -> RunThrough:
    """Without `judge`, it has the answers that this judge gave the last time, so that both runs agree."""
    answers: dict[str, list[Answer] | GreenroomError] = {} if judge else getattr(request.app.state, "answers", {})

    async def ask(transcript: Sequence[Line], questions: Sequence[Question]) -> list[Answer]:
        key = repr((engine.models.choices.chain("judge", None)[0].name, transcript, questions))
        if key not in answers:
            if not judge:
                raise ModelError("no answer is scripted, and no model was to be asked.")
            try:
                answers[key] = await engine.models.ask(transcript, questions, Caller())
            except GreenroomError as error:
                answers[key] = error
        if isinstance(found := answers[key], GreenroomError):
            raise found
        return found

    result = await run_through(workspace, ask)
    if judge:
        request.app.state.answers = answers
    return result
