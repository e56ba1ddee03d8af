"""Stand-ins for models, for testing a project or a program with no model at all.

model = ScriptedModel(replies=["Mind the step."], answers={"Has Ann paid?": True})
async with greenroom.open("my-project", models={"default": model}) as engine:
    await engine.send("Here is my coin.", player="Ann")
assert "She has paid" in model.prompts()[-1]
"""

import asyncio
import inspect
import json
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import TypeAlias, TypeVar

from greenroom.models.protocol import Completion, OnText, Request
from greenroom.types import Answer, JsonObject, Line, Question, Rating, Role

T = TypeVar("T")

# A mapping is sent as JSON, and an exception is raised.
Output: TypeAlias = str | JsonObject | Completion | Exception
Verdict: TypeAlias = bool | Answer | Exception | None


class ScriptedModel:
    """A chat model, a judge and a rater in one. It follows its script and remembers what it was asked.

    `replies` are given in order, and the last one from then on. `answers` are by question, with macros
    expanded; any other question gets a no. `ratings` are by a piece of the message; any other message is neutral.
    Each may be a function instead, plain or async.
    """

    def __init__(
        self,
        replies: Iterable[Output] | Output | Callable[[Request], Output | Awaitable[Output]] = "Very well.",
        *,
        answers: Mapping[str, Verdict] | Callable[[Sequence[Line], str], Verdict | Awaitable[Verdict]] | None = None,
        ratings: Mapping[str, Rating | Exception] | Callable[[str], Rating | Awaitable[Rating]] | None = None,
        context: int = 8192,
        lookahead: int = 1,
        piece_size: int = 4,
    ) -> None:
        single = isinstance(replies, str | dict | Completion | Exception)
        self.replies = replies if callable(replies) else deque([replies] if single else replies)  # type: ignore[arg-type]
        self.answers = {} if answers is None else answers
        self.ratings = {} if ratings is None else ratings
        self.context = context
        self.lookahead = lookahead
        self.piece_size = piece_size
        self.requests: list[Request] = []
        self.asked: list[str] = []
        self.rated: list[str] = []

    def prompts(self, role: Role = "reply") -> list[str]:
        """Each prompt that the role was sent, as one text."""
        sent = [request for request in self.requests if request.role == role]
        return ["\n".join(message.text for message in request.messages) for request in sent]

    async def context_size(self) -> int:
        return self.context

    async def complete(self, request: Request, on_text: OnText | None = None) -> Completion:
        self.requests.append(request)
        if callable(self.replies):
            output = await _settled(self.replies(request))
        else:
            output = await _settled(self.replies.popleft() if len(self.replies) > 1 else self.replies[0])
        if not isinstance(output, Completion):
            output = Completion(output if isinstance(output, str) else json.dumps(output))
        if on_text:
            for start in range(0, len(output.text), self.piece_size):
                on_text(output.text[start : start + self.piece_size])
                await asyncio.sleep(0)
        return output

    async def answer(self, transcript: Sequence[Line], questions: Sequence[Question]) -> list[Answer]:
        answers = []
        for question in questions:
            self.asked.append(question.text)
            script = self.answers
            verdict = await _settled(
                script(transcript, question.text) if callable(script) else script.get(question.text, False)
            )
            answers.append(verdict if isinstance(verdict, Answer) else Answer(verdict))
        return answers

    async def rate(self, text: str) -> Rating:
        self.rated.append(text)
        if callable(self.ratings):
            return await _settled(self.ratings(text))
        return await _settled(next((rating for piece, rating in self.ratings.items() if piece in text), "NEUTRAL"))


async def _settled(scripted: T | Exception | Awaitable[T | Exception]) -> T:
    result = await scripted if inspect.isawaitable(scripted) else scripted
    if isinstance(result, Exception):
        raise result
    return result
