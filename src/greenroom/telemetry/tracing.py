"""What a turn notes down as it goes, so that its reply can be explained."""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Protocol

from greenroom.types import Json, JsonObject, Role

_MOST_WARNINGS = 100


@dataclass
class Call:
    """One call to a model. `prompt` holds `{role, text}` messages, exactly as they were sent."""

    role: Role
    model: str
    prompt: list[dict[str, str]]
    output: str = ""
    reasoning: str = ""
    finish: str | None = None
    error: str | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    start_ms: float = 0
    ms: float = 0


@dataclass
class TraceStep:
    name: str
    start_ms: float
    ms: float = 0


class Watcher(Protocol):
    """Follows turns as they happen, for logs and metrics. Every turn tells its `warnings`."""

    warnings: tuple[str, ...]

    def turn(self, world: str, conversation: str, character: str) -> AbstractContextManager[None]: ...

    def step(self, name: str) -> AbstractContextManager[None]: ...


@dataclass
class Trace:
    """Steps and model calls in order. `details` holds each part's own account, under the part's name."""

    steps: list[TraceStep] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    details: dict[str, Json] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    began: float = field(default_factory=time.perf_counter)
    watcher: Watcher | None = None

    def elapsed_ms(self) -> float:
        return round((time.perf_counter() - self.began) * 1000, 1)

    @contextmanager
    def turn(self, world: str, conversation: str, character: str) -> Iterator[None]:
        """Spans one whole turn."""
        for warning in self.watcher.warnings if self.watcher else ():
            self.warn(warning)
        with self.watcher.turn(world, conversation, character) if self.watcher else nullcontext():
            yield

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        step = TraceStep(name, self.elapsed_ms())
        self.steps.append(step)
        with self._timing(step), self.watcher.step(name) if self.watcher else nullcontext():
            yield

    @contextmanager
    def call(self, call: Call) -> Iterator[None]:
        """Times a model call and notes its failure; the caller fills in what came back."""
        call.start_ms = self.elapsed_ms()
        self.calls.append(call)
        with self._timing(call):
            try:
                yield
            except BaseException as error:
                call.error = str(error) or type(error).__name__
                raise

    def warn(self, warning: str) -> None:
        if len(self.warnings) < _MOST_WARNINGS and warning not in self.warnings:
            self.warnings.append(warning)

    def to_json(self) -> JsonObject:
        return {
            "ms": self.elapsed_ms(),
            "steps": [vars(step) for step in self.steps],
            "calls": [vars(call) for call in self.calls],
            "warnings": self.warnings,
            **self.details,
        }

    @contextmanager
    def _timing(self, span: TraceStep | Call) -> Iterator[None]:
        try:
            yield
        finally:
            span.ms = round(self.elapsed_ms() - span.start_ms, 1)
