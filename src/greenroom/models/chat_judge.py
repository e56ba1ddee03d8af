"""A chat model as judge and as rater."""

import asyncio
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from greenroom.errors import ContextOverflowError, ModelError, UnusableError, quoting
from greenroom.models.attempts import TextStream
from greenroom.models.backends import THINKING_TOKENS, ChatBackend
from greenroom.models.output import without_thinking
from greenroom.models.protocol import Caller, Completion, PromptMessage, Request
from greenroom.models.tokens import PER_MESSAGE, clip, estimate
from greenroom.models.verdicts import read_answer, read_answers, read_rating
from greenroom.project.folder import Project
from greenroom.project.prompts import Prompts
from greenroom.project.settings.models import RoleSettings
from greenroom.types import Answer, Line, Question, Rating, Role

_MOST_TOGETHER = 24
_MOST_IN_PARALLEL = 16
_WORD_TOKENS = 16
_TOKENS_PER_ANSWER = 12
_TOP_LOGPROBS = 10
_LEAST_MATERIAL_TOKENS = 32
# Line breaks that JSON leaves bare, and the starts of tags and of chat templates' own markers.
_STEERS = re.compile(r"[\x85\u2028\u2029]|<(?=[|｜/A-Za-z])|\[(?=/?(?:INST|SYSTEM_PROMPT|THINK)\])")


def quoted(value: object) -> str:
    """One line of JSON, in which a player's text can neither start a line nor close a tag."""
    return _STEERS.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))


def judge_prompt(prompts: Prompts, transcript: Sequence[Line], asking: str, tokens: int) -> tuple[str, str]:
    """The system message and the user's, with at most `tokens` of transcript."""
    shown = prompts.render("judge_transcript", transcript=_fit_transcript(transcript, tokens))
    return prompts.render("judge"), f"{shown}\n\n{asking}"


class ChatJudge:
    def __init__(self, backend: ChatBackend, options: RoleSettings, project: Project) -> None:
        self.name = backend.name
        self._backend, self._options, self._prompts = backend, options, project.prompts
        self._markers = project.settings.replies.thinking_markers

    @property
    def lookahead(self) -> int:
        judging, workers = self._backend.provider.judging, self._backend.queue.workers
        if judging == "single":
            return 1
        return _MOST_TOGETHER if judging == "together" else min(workers, _MOST_IN_PARALLEL)

    async def answer(self, transcript: Sequence[Line], questions: Sequence[Question], caller: Caller) -> list[Answer]:
        texts = list(dict.fromkeys(question.text for question in questions))
        answers: dict[str, Answer] = {}
        if len(texts) > 1 and self._backend.provider.judging == "together":
            together = await self._ask_together(transcript, texts, caller)
            answers = {text: answer for text, answer in zip(texts, together, strict=True) if answer}
        # A model that cannot keep to a list may still answer one question.
        if rest := [text for text in texts if text not in answers]:
            answers |= dict(zip(rest, await self._ask_apart(transcript, rest, caller), strict=True))
        return [answers[question.text] for question in questions]

    async def rate(self, text: str, caller: Caller) -> Rating:
        def prompt(message: str) -> str:
            return self._prompts.render("sentiment_analysis", message=quoted(message))

        def request(output: int, context: int) -> Request:
            capacity = self._room_left(context - output - estimate(prompt("")) - PER_MESSAGE)
            return Request("sentiment", (PromptMessage("user", prompt(_fit_text(text, capacity))),))

        completion = await self._call("sentiment", request, _WORD_TOKENS, read_rating, caller)
        if rating := read_rating(completion):
            return rating
        wrong = UnusableError(
            f"{self.name} rated a message {completion.text[:60]!r}, not POSITIVE, NEGATIVE or "
            'NEUTRAL. If this goes on, set sentiment = "builtin" under [models].'
        )
        raise quoting(wrong, f"{self.name} gave no rating")

    async def _ask_together(self, transcript: Sequence[Line], texts: list[str], caller: Caller) -> list[Answer | None]:
        numbers = [str(number) for number in range(1, len(texts) + 1)]
        listed = "\n".join(f"{number}. {' '.join(text.split())}" for number, text in zip(numbers, texts, strict=True))
        asking = self._prompts.render("judge_many", questions=listed)
        schema = {
            "type": "object",
            "properties": {number: {"type": "string", "enum": ["yes", "no"]} for number in numbers},
            "required": numbers,
            "additionalProperties": False,
        }

        def request(output: int, context: int) -> Request:
            return replace(self._request(transcript, asking, context - output - estimate(asking)), schema=schema)

        def readable(completion: Completion) -> bool:
            return all(read_answers(completion, len(texts)))

        try:
            completion = await self._call(
                "judge", request, _WORD_TOKENS + _TOKENS_PER_ANSWER * len(texts), readable, caller
            )
        except ContextOverflowError:
            return [None] * len(texts)
        return read_answers(completion, len(texts))

    async def _ask_apart(self, transcript: Sequence[Line], texts: list[str], caller: Caller) -> list[Answer]:
        askings = [self._prompts.render("judge_one", question=text) for text in texts]
        # All get the same transcript, so that the server reads it once.
        longest = max(map(estimate, askings))
        places = asyncio.Semaphore(min(self.lookahead, self._backend.queue.workers))

        async def ask(asking: str) -> Answer:
            def request(output: int, context: int) -> Request:
                return self._request(transcript, asking, context - output - longest)

            async with places:
                return read_answer(await self._call("judge", request, _WORD_TOKENS, _is_answer, caller))

        results = await asyncio.gather(*map(ask, askings), return_exceptions=True)
        answers = []
        for result in results:
            # One failed call leaves the others' answers standing.
            if isinstance(result, ModelError) and any(isinstance(each, Answer) for each in results):
                caller.trace.warn(f"The judge left a question unanswered. {result}")
                answers.append(Answer(None, note=str(result)))
            elif isinstance(result, BaseException):
                raise result
            else:
                answers.append(result)
        return answers

    def _request(self, transcript: Sequence[Line], asking: str, tokens: int) -> Request:
        prompts = self._prompts
        frame = estimate(prompts.render("judge")) + estimate(prompts.render("judge_transcript", transcript=""))
        system, prompt = judge_prompt(
            prompts, transcript, asking, self._room_left(tokens - frame - 2 * PER_MESSAGE - 2)
        )
        return Request(
            "judge", (PromptMessage("system", system), PromptMessage("user", prompt)), top_logprobs=_TOP_LOGPROBS
        )

    def _room_left(self, tokens: int) -> int:
        if tokens < _LEAST_MATERIAL_TOKENS:
            raise ContextOverflowError(
                f"The context of {self.name} has no room for the chat beside the prompt. "
                "Raise its context under [models], or shorten the question or the prompt."
            )
        return tokens

    async def _call(
        self,
        role: Role,
        build: Callable[[int, int], Request],
        short: int,
        readable: Callable[[Completion], object],
        caller: Caller,
    ) -> Completion:
        """Allows a few tokens, so that a wordy model ends soon; one that proves to need more gets them."""
        backend, options = self._backend, self._options
        context = (await backend.capacity(role, options)).context
        ample = max(short, min(options.max_tokens or 0, context // 2), min(short + THINKING_TOKENS, context // 3))

        async def call(output: int) -> Completion:
            request = replace(build(output, context), max_tokens=output, temperature=options.temperature or 0)
            return without_thinking(
                await backend.complete(request, options, caller, TextStream(None, ())), self._markers
            )

        if await backend.may_think(role, options):
            return await call(ample)
        completion = await call(short)
        if completion.finish == "length" and not readable(completion) and ample > short:
            thought = bool(completion.reasoning) or not completion.text
            completion = await call(ample if thought else min(ample, short * 8))
            backend.thinks_unasked |= thought
        return completion


def _is_answer(completion: Completion) -> bool:
    return read_answer(completion).value is not None


def _fit_text(text: str, tokens: int) -> str:
    """Quoting makes text longer, by an amount that depends on what is left of it."""
    allowed = tokens
    while (size := estimate(quoted(fitted := clip(text, allowed)))) > tokens and allowed > 0:
        allowed = min(allowed - 1, allowed * tokens // size)
    return fitted


def _fit_transcript(transcript: Sequence[Line], tokens: int) -> str:
    """The newest messages that fit. One that is too long loses its middle, so that it cannot push out all others."""
    lines: list[str] = []
    longest = tokens // 2 if sum(estimate(line.text) for line in transcript) > tokens and transcript[1:] else tokens
    for line in reversed(transcript):
        speaker = _fit_text(line.speaker, 16)
        frame = estimate(quoted({"speaker": speaker, "text": ""})) + 1
        shown = quoted({"speaker": speaker, "text": _fit_text(line.text, max(longest - frame, 8))})
        tokens -= estimate(shown) + 1
        if tokens < 0 and lines:
            break
        lines.append(shown)
    return "\n".join(reversed(lines))
