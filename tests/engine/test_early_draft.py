"""The draft begins on last turn's answers while the judge is asked, and is kept only if its prompt was right."""

import asyncio
import json
from contextlib import AsyncExitStack

import pytest

import greenroom
from greenroom import Answer, StoppedError

from support.fake_openai import FakeOpenAI, Hang, Status
from support.operations import eventually
from support.projects import each, query, says, served_by, write_project

TREE = each(query("Has the fare been paid?", yes=says("Let them aboard."), no=says("Keep them ashore.")))
QUIET = "[sentiment]\nenabled = false\n[notepad]\nevery = 0\n[journal]\nevery = 0\n[logs]\nconversations = true\n"


class SlowJudge:
    """Answers once `ready` holds, which a test can make depend on what the reply model has been sent."""

    lookahead = 8

    def __init__(self):
        self.paid, self.ready = False, lambda: True

    async def answer(self, transcript, questions):
        await eventually(self.ready)
        return [Answer(self.paid)] * len(questions)


class Ferry:
    def __init__(self):
        self.judge, self.heard, self.ashore = SlowJudge(), [], None
        self.server = FakeOpenAI(self._respond)

    def _respond(self, body):
        if "Let them aboard." in body["messages"][-1]["content"]:
            return f"Step aboard, number {len(self.server.requests)}."
        return self.ashore or f"Stay ashore, number {len(self.server.requests)}."

    async def turn(self, paid, early=True, **more):
        """The turn, and how many calls it made. With `early`, the judge waits for the draft to begin."""
        before, recalled, self.heard = len(self.server.requests), [], []
        self.judge.paid = paid
        self.judge.ready = (lambda: len(self.server.requests) > before) if early else (lambda: recalled)
        turn = await self.engine.send(
            f"Message {before}.",
            player="Ann",
            on_speech=self.heard.append,
            on_stage=lambda output: recalled.extend([output] * (output.name == "recall")),
            **more,
        )
        return turn, len(self.server.requests) - before


@pytest.fixture
async def open_ferry(tmp_path, storage_url):
    async with AsyncExitStack() as stack:

        async def open_one(concurrency=2):
            ferry = Ferry()
            served = served_by(stack.enter_context(ferry.server)).replace("\n", f"\nconcurrency = {concurrency}\n", 1)
            folder = write_project(tmp_path, served + QUIET, tree=TREE)
            settings = {"storage": {"url": storage_url}, "recall": {"embedder": "none"}}
            opening = greenroom.open(folder, models={"judge": ferry.judge}, settings=settings)
            ferry.engine = await stack.enter_async_context(opening)
            await ferry.turn(paid=False, early=False)
            return ferry

        yield open_one


async def test_a_right_guess_makes_one_call_which_is_streamed_and_traced(open_ferry):
    ferry = await open_ferry()
    turn, calls = await ferry.turn(paid=False)
    assert (calls, turn.reply.text, "".join(ferry.heard)) == (1, "Stay ashore, number 2.", "Stay ashore, number 2.")
    trace = await ferry.engine.trace(turn.reply.id)
    (call,) = (each for each in trace["calls"] if each["role"] == "reply")
    assert [each["text"] for each in call["prompt"]] == [
        each["content"] for each in ferry.server.requests[-1]["messages"]
    ]
    assert (call["output"], "discarded" in trace) == (turn.reply.text, False)


@pytest.mark.parametrize("wrong", ["Wrongly begun. [angry]", Hang("Wrongly begun."), Status(400)])
async def test_nothing_of_a_wrong_draft_is_heard_performed_or_stored_and_its_call_counts(open_ferry, tmp_path, wrong):
    ferry = await open_ferry()
    ferry.ashore = wrong
    turn, _ = await ferry.turn(paid=True)
    assert turn.reply.text.startswith("Step aboard")
    assert ("".join(ferry.heard), turn.reply.actions, turn.warnings) == (turn.reply.text, [], [])
    trace = await ferry.engine.trace(turn.reply.id)
    assert "Keep them ashore." in trace["discarded"][0]["prompt"][-1]["text"]
    assert "Wrongly" not in json.dumps(trace)
    assert (await ferry.engine.models.usage())["reply"].calls == 3

    def logged():
        return "".join(file.read_text("utf-8") for file in tmp_path.rglob("conversations-*.jsonl"))

    await eventually(lambda: "Step aboard" in logged())
    assert "Wrongly" not in logged()
    if isinstance(wrong, Hang):
        await eventually(ferry.server.abandoned.is_set)


async def test_it_stops_guessing_while_the_answers_keep_changing_and_then_begins_again(open_ferry):
    ferry = await open_ferry()
    assert [(await ferry.turn(paid))[1] for paid in (True, False)] == [2, 2]
    assert [(await ferry.turn(paid, early=False))[1] for paid in (True, False, True, True, True, True)] == [1] * 6
    assert (await ferry.turn(paid=False))[1] == 2


async def test_it_does_not_guess_on_one_slot(open_ferry):
    ferry = await open_ferry(concurrency=1)
    turn, calls = await ferry.turn(paid=True, early=False)
    assert (calls, "discarded" in await ferry.engine.trace(turn.reply.id)) == (1, False)


async def test_it_does_not_guess_when_a_deed_is_on_offer(open_ferry):
    ferry = await open_ferry()
    turn, _ = await ferry.turn(paid=True, early=False, actions=[{"name": "row", "description": "Row across."}])
    assert "discarded" not in await ferry.engine.trace(turn.reply.id)


async def test_cancelling_the_turn_ends_the_early_call(open_ferry):
    ferry = await open_ferry()
    ferry.ashore, ferry.judge.ready = Hang("Stay"), lambda: False
    sending = asyncio.create_task(ferry.engine.send("Hello?", player="Ann", id="m", on_speech=ferry.heard.append))
    await eventually(lambda: len(ferry.server.requests) == 2)
    assert await ferry.engine.cancel("m")
    with pytest.raises(StoppedError):
        await sending
    await eventually(ferry.server.abandoned.is_set)
