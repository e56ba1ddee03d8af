"""Makes each chosen model once, when it is first needed, and closes them all."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from greenroom.errors import InputError
from greenroom.models.backends import ChatBackend, Classifier, Lane
from greenroom.models.budget import Budget
from greenroom.models.choice import BUILTIN, ROLES, Choice, Choices
from greenroom.models.dispatcher import Dispatcher
from greenroom.models.endpoints import Endpoint
from greenroom.models.protocol import ChatModel, Judge, Progress, Rater
from greenroom.models.providers.base import DEFAULT_CONTEXT, Provider, Supplied
from greenroom.project.wording import did_you_mean
from greenroom.types import Role

if TYPE_CHECKING:
    from greenroom.models.builtin.chat import LocalServer
    from greenroom.models.builtin.judge import BuiltinJudge

# Generous, for slow processors. A local server's address is known only once it runs.
_LOCAL = Endpoint(BUILTIN, "llamacpp", "http://127.0.0.1", timeout=900, concurrency=1)
_SUPPLIED_WORKERS = 64
_SUPPLIED_SECONDS = 600
_OPENAI_MODEL = re.compile(r"(ft:)?(gpt-\d|o\d|chatgpt-)")


class _Silent:
    def update(self, task: str, done: int, total: int | None) -> None:
        """Nobody is watching."""

    def notice(self, text: str) -> None:
        """Nobody is watching."""


class Pool:
    def __init__(
        self,
        choices: Choices,
        budget: Budget,
        environment: Mapping[str, str],
        progress: Progress | None,
        overrides: Mapping[str, ChatModel | Judge | Rater],
    ) -> None:
        self._choices, self._budget, self._environment = choices, budget, environment
        self._progress = progress or _Silent()
        self._lanes: dict[str, Lane] = {}
        self._chats: dict[str, ChatBackend] = {}
        self._entailment: BuiltinJudge | None = None
        self.supplied = self._adopt(overrides)

    def backend(self, choice: Choice) -> ChatBackend | Classifier:
        if choice.entailment:
            return Classifier(BUILTIN, self.entailment(), self._lane("built-in judge", _LOCAL))
        if choice.name not in self._chats:
            endpoint = choice.endpoint or _LOCAL
            lane = self._lane(endpoint.name, endpoint)
            self._chats[choice.name] = ChatBackend(choice.name, self._provider(choice), lane)
        return self._chats[choice.name]

    def entailment(self) -> "BuiltinJudge":
        from greenroom.models.builtin import models_folder
        from greenroom.models.builtin.judge import BuiltinJudge

        self._entailment = self._entailment or BuiltinJudge(models_folder(self._environment), self._progress)
        return self._entailment

    def local_server(self, choice: Choice) -> "LocalServer":
        from greenroom.models.builtin import models_folder
        from greenroom.models.builtin.chat import LocalServer

        model = None if choice.model == BUILTIN else choice.model
        return LocalServer(model, models_folder(self._environment), self._progress, self._largest_context(choice))

    async def aclose(self) -> None:
        for backend in [*self._chats.values(), *self.supplied.values()]:
            if isinstance(backend, ChatBackend):
                await backend.aclose()
        if self._entailment:
            await self._entailment.aclose()

    def _provider(self, choice: Choice) -> Provider:
        from greenroom.models.providers.compatible import Compatible, KoboldCpp, LlamaCpp, OpenRouter
        from greenroom.models.providers.ollama import Ollama

        endpoint, model = choice.endpoint, choice.model
        if endpoint is None:
            from greenroom.models.providers.local import Local

            return Local(self.local_server(choice), _LOCAL)
        if endpoint.kind == "ollama":
            return Ollama(endpoint, model, self._largest_context(choice))
        if endpoint.kind in ("koboldcpp", "llamacpp"):
            return (KoboldCpp if endpoint.kind == "koboldcpp" else LlamaCpp)(endpoint, model)
        if endpoint.kind == "openai" and (endpoint.name == "openrouter" or endpoint.host == "openrouter.ai"):
            return OpenRouter(endpoint, model)
        at_openai = endpoint.host == "api.openai.com" or (endpoint.name == "openai" and _OPENAI_MODEL.match(model))
        if endpoint.kind == "openai" and not at_openai:
            return Compatible(endpoint, model)
        from greenroom.models.providers.hosted import Hosted

        return Hosted(endpoint, model)

    def _largest_context(self, choice: Choice) -> int | None:
        """None leaves it to the server's default, which a small judge must not take from the replies."""
        uses = [(role, each.options.context) for role, _, each in self._choices if each.name == choice.name]
        largest = max((context for _, context in uses if context), default=None)
        return None if largest and largest < DEFAULT_CONTEXT and ("reply", None) in uses else largest

    def _lane(self, name: str, endpoint: Endpoint) -> Lane:
        if name not in self._lanes:
            advice = f"Check that the server is working, or raise timeout under [providers.{name}]."
            self._lanes[name] = Lane(
                Dispatcher(name, endpoint.concurrency, endpoint.queue),
                self._budget,
                endpoint.concurrency,
                endpoint.timeout,
                "Choose a smaller model with --model." if endpoint is _LOCAL else advice,
            )
        return self._lanes[name]

    def _adopt(self, overrides: Mapping[str, ChatModel | Judge | Rater]) -> dict[Role, ChatBackend | Classifier]:
        """The default serves each role that it fits."""
        for name in overrides:
            if name not in ("default", *ROLES):
                raise InputError(f"no role is named '{name}'.{did_you_mean(name, ROLES)}", "models")
        lane = Lane(Dispatcher("python", _SUPPLIED_WORKERS, 1024), self._budget, _SUPPLIED_WORKERS, _SUPPLIED_SECONDS)
        supplied: dict[Role, ChatBackend | Classifier] = {}
        for role in ROLES:
            model = overrides.get(role, overrides.get("default"))
            name = type(model).__name__
            if (role == "judge" and isinstance(model, Judge)) or (role == "sentiment" and isinstance(model, Rater)):
                supplied[role] = Classifier(name, model, lane)
            elif isinstance(model, ChatModel):
                supplied[role] = ChatBackend(name, Supplied(model), lane)
            elif role in overrides or (model is not None and not isinstance(model, Judge | Rater)):
                raise InputError(f"a {name} cannot be the '{role}' model: see greenroom.models.protocol.", "models")
        return supplied
