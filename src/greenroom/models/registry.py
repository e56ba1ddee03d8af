"""The engine's one door to models: it picks each role's model, and falls back when that one fails."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import zip_longest
from typing import TypeVar

from greenroom.errors import BudgetError, GreenroomError, InputError, ModelError, quoting
from greenroom.models import budget
from greenroom.models.attempts import TextStream
from greenroom.models.backends import ChatBackend, Classifier, Outage
from greenroom.models.budget import Budget, Circles, Cost, MemberCaps
from greenroom.models.chat_judge import ChatJudge
from greenroom.models.choice import ModelChoice, ModelChoices
from greenroom.models.languages import FOREIGN, is_english, is_foreign
from greenroom.models.output import without_thinking
from greenroom.models.pool import ModelPool
from greenroom.models.protocol import (
    Caller,
    Capacity,
    ChatModel,
    Completion,
    Judge,
    OnText,
    Progress,
    PromptMessage,
    Rater,
    Request,
    Usage,
)
from greenroom.models.tokens import estimate_prompt
from greenroom.project.folder import Project
from greenroom.project.languages import ENGLISH
from greenroom.project.settings.models import RoleSettings
from greenroom.storage.database import Database
from greenroom.telemetry.monitor import Monitor
from greenroom.telemetry.redaction import HIDDEN, gist
from greenroom.types import Answer, Line, Question, Rating, Role

T = TypeVar("T")


class Models:
    def __init__(
        self,
        project: Project,
        database: Database | None = None,
        progress: Progress | None = None,
        overrides: Mapping[str, ChatModel | Judge | Rater] | None = None,
        model: str | None = None,
        monitor: Monitor | None = None,
        older: "Models | None" = None,
    ) -> None:
        """`overrides` puts Python objects in the place of roles or of "default". `model` is the `--model` flag.

        `older` is what these replace when the settings are reloaded.
        """
        self._project = project
        self._thinking_markers = project.settings.replies.thinking_markers
        self._budget: Budget = older._budget if older else Budget(project.settings.limits, database)
        self.usage_counter = self._budget.usage_counter
        self.choices = ModelChoices(project, model)
        self._chain_of = cache(self.choices.chain)
        older_pool = older.pool if older else None
        self.pool: ModelPool = ModelPool(
            self.choices, self._budget, project, progress, overrides or {}, monitor, older_pool
        )
        if older is None:
            self.take_over()

    def cap_members(self, world: str, caps: MemberCaps) -> None:
        """For as long as the engine is open."""
        self._budget.members[world] = caps

    def take_over(self) -> None:
        """Applies this version's caps and queue sizes, which the older versions share."""
        self._budget.limits = self._project.settings.limits
        self.pool.size_queues()

    async def complete(
        self,
        request: Request,
        caller: Caller,
        on_text: OnText | TextStream | None = None,
        own: RoleSettings | None = None,
    ) -> Completion:
        """An empty, refused or length-cut reply is returned, for the caller to judge.

        `own` is like a character's own model for replies.
        """
        chain = self._chain(request.role, caller, own)
        stream = on_text if isinstance(on_text, TextStream) else TextStream(on_text, request.stop)

        async def call(choice: ModelChoice) -> Completion:
            backend = self._chat(request.role, choice)
            fitted = (
                request if choice is chain[0] else _fit(request, await backend.capacity(request.role, choice.options))
            )
            completion = await self._complete(backend, fitted, choice.options, caller, stream)
            if completion.finish == "refused" and choice is not chain[-1] and stream.restart():
                raise ModelError(f"{backend.name} refused to answer.")
            return completion

        return await self._first_that_works(chain, call, caller, too_late=lambda: not stream.restart())

    def is_local(self, role: Role, caller: Caller) -> bool:
        return self._chat(role, self._chain(role, caller)[0]).provider.local

    def free_slots(self, caller: Caller) -> int | None:
        """Of the reply model's provider. None if it has only one, or is a Python object, which may count its calls."""
        if "reply" in self.pool.supplied:
            return None
        load = self._chat("reply", self._chain("reply", caller)[0]).queue.dispatcher.load
        return load.workers - load.running if load.workers > 1 else None

    def read_ahead(self, caller: Caller, prompts: Callable[[], Awaitable[list[tuple[PromptMessage, ...]]]]) -> None:
        """Has the built-in server read the start of the next prompts in the background. Others are left alone."""
        first = self._chain("reply", caller)[0]
        if first.endpoint is None and "reply" not in self.pool.supplied:
            self._chat("reply", first).read_ahead(prompts)

    async def capacity(self, role: Role, caller: Caller) -> Capacity:
        """That of the role's first model that can start. A smaller fallback's prompt is trimmed when it is needed."""
        *others, last = self._chain(role, caller)
        for choice in others:
            with suppress(ModelError, InputError):
                return await self._chat(role, choice).capacity(role, choice.options)
        return await self._chat(role, last).capacity(role, last.options)

    async def ask(self, transcript: Sequence[Line], questions: Sequence[Question], caller: Caller) -> list[Answer]:
        if not questions:
            return []
        # "Ja" is too short to tell by, but the project's language says what it is.
        unreadable = self._is_builtin("judge", caller) and self._is_in_own_language(*(line.text for line in transcript))
        role: Role = "reply" if unreadable else "judge"
        answers = await self._judged(role, caller, lambda judge: judge.answer(transcript, questions, caller))
        if unread := [question for question, each in zip(questions, answers, strict=True) if each.note == FOREIGN]:
            # The built-in judge reads only English. The model that replies in that language can read it too.
            read = iter(await self._judged("reply", caller, lambda judge: judge.answer(transcript, unread, caller)))
            return [next(read) if each.note == FOREIGN else each for each in answers]
        return answers

    def lookahead(self, caller: Caller) -> int:
        """How many questions are worth asking at once."""
        return self.judge("judge", self._chain("judge", caller)[0]).lookahead

    async def rate(self, text: str, caller: Caller) -> Rating:
        is_builtin = self._is_builtin("sentiment", caller)
        unreadable = is_builtin and (self._is_in_own_language(text) or await asyncio.to_thread(is_foreign, text))
        role: Role = "reply" if unreadable else "sentiment"
        return await self._judged(role, caller, lambda judge: judge.rate(text, caller))

    async def prepare(self, roles: Iterable[Role], caller: Caller) -> None:
        """Fetches and starts what the roles need. Raises when a role has no model that can start."""
        for role in roles:
            await self._first_that_works(self._chain(role, caller), partial(self._start, role), caller)

    async def usage(
        self, *, world: str | None = None, circle: Circles = None, this_month: bool = False
    ) -> dict[Role, Usage]:
        """Of every world and circle, unless one is named. `circle` may also be a test of a circle's name."""
        return budget.by_role(await self.usage_counter.used(world, circle, this_month))

    async def cost(self, *, world: str | None = None, circle: Circles = None, this_month: bool = False) -> Cost:
        return await asyncio.to_thread(budget.cost, await self.usage_counter.used(world, circle, this_month))

    async def aclose(self) -> None:
        await self.pool.aclose()
        await self.usage_counter.aclose()

    def judge(self, role: Role, choice: ModelChoice) -> ChatJudge | Classifier:
        backend = self._backend(role, choice)
        return backend if isinstance(backend, Classifier) else ChatJudge(backend, choice.options, self._project)

    def _is_builtin(self, role: Role, caller: Caller) -> bool:
        return role not in self.pool.supplied and self._chain(role, caller)[0].entailment

    def _is_in_own_language(self, *texts: str) -> bool:
        return self._project.settings.language not in (None, ENGLISH) and not all(map(is_english, texts))

    async def _judged(self, role: Role, caller: Caller, work: Callable[[ChatJudge | Classifier], Awaitable[T]]) -> T:
        chain = self._chain(role, caller)
        if role == "reply":
            # The reply model is standing in for the built-in judge. With thinking on, one rating could take minutes.
            chain = [replace(each, options=each.options.model_copy(update={"think": "off"})) for each in chain]
        return await self._first_that_works(chain, lambda choice: work(self.judge(role, choice)), caller)

    async def _complete(
        self, backend: ChatBackend, request: Request, options: RoleSettings, caller: Caller, stream: TextStream
    ) -> Completion:
        """One model's answer, from which it is learnt how that model thinks."""
        markers = self._thinking_markers
        # A schema leaves no room for thinking before the answer.
        opens = not request.schema and backend.open_thinking.expected((await backend.traits()).template, markers)
        stream.waits_for = [closing for _, closing in markers] if opens else ()
        completion = await backend.complete(request, options, caller, stream)
        completion = backend.open_thinking.learn(completion, opens, markers)
        if completion.finish == "length" and not request.from_client:
            # Some servers hide the reasoning, so an answer with no text is the only sign of it.
            backend.thinks_unasked |= not without_thinking(completion, markers).text
        return completion

    def _chain(self, role: Role, caller: Caller, own: RoleSettings | None = None) -> Sequence[ModelChoice]:
        """A Python object keeps its role's settings, such as `context`, and has no fallback."""
        chain = self.choices.chain_for(own) if own else self._chain_of(role, caller.character)
        if role in self.pool.supplied or not chain[1:]:
            return chain[:1]
        # One that keeps failing goes last, until its probe is answered.
        out = [choice for choice in chain if (outage := self._outage(choice)) and outage.ongoing]
        if chain[0] in out and len(out) < len(chain):
            caller.trace.warn(f"{chain[0].name} is passed over until it answers again.")
        return sorted(chain, key=out.__contains__)

    def _outage(self, choice: ModelChoice) -> Outage | None:
        backend = self.pool.backend(choice)
        return backend.outage if isinstance(backend, ChatBackend) else None

    def _backend(self, role: Role, choice: ModelChoice) -> ChatBackend | Classifier:
        return self.pool.supplied.get(role) or self.pool.backend(choice)

    async def _start(self, role: Role, choice: ModelChoice) -> None:
        await self._backend(role, choice).start()

    def _chat(self, role: Role, choice: ModelChoice) -> ChatBackend:
        backend = self._backend(role, choice)
        if isinstance(backend, Classifier):
            raise ModelError(f"The '{role}' model, {backend.name}, writes no text. Name a chat model under [models].")
        return backend

    async def _first_that_works(
        self,
        chain: Sequence[ModelChoice],
        call: Callable[[ModelChoice], Awaitable[T]],
        caller: Caller,
        too_late: Callable[[], bool] = lambda: False,
    ) -> T:
        failures: list[GreenroomError] = []
        for choice, fallback in zip_longest(chain, chain[1:]):
            outage = self._outage(choice) if chain[1:] else None
            try:
                result = await call(choice)
            except (ModelError, InputError) as error:
                if outage:
                    outage.note(error)
                failures.append(error)
                if isinstance(error, BudgetError) or (fallback and too_late()):
                    raise
                if fallback:
                    caller.trace.warn(f"Fell back to {fallback.name}. {error}")
            else:
                if outage:
                    outage.note(None)
                return result
        last = failures[-1]
        if failures[1:] and isinstance(last, ModelError):
            quoting(last, " Then its fallback: ".join(gist(each).removesuffix(f" {HIDDEN}") for each in failures))
            last.args = (" Then its fallback: ".join(map(str, failures)),)
        raise last


def _fit(request: Request, capacity: Capacity) -> Request:
    """A fallback may be smaller than the model that the prompt was made for: the oldest history gives way."""
    output = min(request.max_tokens or capacity.output, max(capacity.output, capacity.context // 3))
    messages = list(request.messages)
    over = estimate_prompt(messages) + output - capacity.context
    while over > 0 and len(messages) > 2:
        over -= estimate_prompt([messages.pop(1)])
    stable = max(0, request.stable - len(request.messages) + len(messages))
    return replace(request, messages=tuple(messages), stable=stable, max_tokens=output)
