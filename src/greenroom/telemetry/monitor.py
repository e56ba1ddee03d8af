"""Watches one engine: each turn, step, model call and job becomes a span, some counts and a line in the log."""

import asyncio
import json
import logging
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.trace import Span, SpanKind, StatusCode
from opentelemetry.util.re import parse_env_headers
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest

from greenroom.errors import GreenroomError
from greenroom.project.folder import Project
from greenroom.telemetry.conversations import ConversationLog
from greenroom.telemetry.redaction import RedactedError, Secrets
from greenroom.telemetry.tracing import Call
from greenroom.types import Json

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import TracerProvider


log = logging.getLogger(__name__)

# The usual ten would be added to every exit while the collector is down.
_SENDING_SECONDS = 3

# From a cached answer to a large model on a slow processor.
_SECONDS = (0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 30, 60, 120, 300)

_NOT_FAILURES = ("ok", "cancelled", "stopped", "conflict")


class Spans:
    """With no collector named, spans go to the program's own tracer provider, which is usually none."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._provider = _provider(environment) if _wanted(environment) and not why_unsent(environment) else None
        self._tracer = trace.get_tracer("greenroom", tracer_provider=self._provider)
        wanted = environment.get("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "").lower()
        self.with_text = wanted in ("true", "span_only", "span_and_event")

    @contextmanager
    def span(
        self,
        name: str,
        attributes: Mapping[str, str | bool],
        kind: SpanKind = SpanKind.INTERNAL,
        parent: Context | None = None,
    ) -> Iterator[Span]:
        """A failure is noted by its kind alone, since its message may quote the chat."""
        with self._tracer.start_as_current_span(
            name, parent, kind, attributes, record_exception=False, set_status_on_exception=False
        ) as span:
            try:
                yield span
            except Exception as error:
                span.set_status(StatusCode.ERROR)
                code = error.code if isinstance(error, GreenroomError) else type(error).__name__
                span.set_attribute("error.type", code)
                raise

    async def aclose(self) -> None:
        """Sends what is waiting. A collector that does not answer holds this up only briefly."""
        if self._provider:
            await asyncio.to_thread(self._provider.shutdown)


def why_unsent(environment: Mapping[str, str]) -> str | None:
    """These variables are often set for a whole machine, so one that cannot be followed stops nothing."""
    if not _wanted(environment):
        return None
    if _for_traces(environment, "PROTOCOL") not in ("", "http/protobuf"):
        return "No spans are sent: OTEL_EXPORTER_OTLP_PROTOCOL has to be http/protobuf, usually with port 4318."
    try:
        import_module("opentelemetry.exporter.otlp.proto.http.trace_exporter")
    except ImportError:
        return 'No spans are sent to OTEL_EXPORTER_OTLP_ENDPOINT. Install Greenroom with its "otel" extra.'
    return None


def _setting(environment: Mapping[str, str], name: str) -> str:
    return environment.get(f"OTEL_{name}", "").strip()


def _for_traces(environment: Mapping[str, str], name: str) -> str:
    return _setting(environment, f"EXPORTER_OTLP_TRACES_{name}") or _setting(environment, f"EXPORTER_OTLP_{name}")


def _wanted(environment: Mapping[str, str]) -> bool:
    off = _setting(environment, "TRACES_EXPORTER") == "none" or _setting(environment, "SDK_DISABLED").lower() == "true"
    return bool(_for_traces(environment, "ENDPOINT")) and not off


def _provider(environment: Mapping[str, str]) -> "TracerProvider":
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    setting, for_traces = partial(_setting, environment), partial(_for_traces, environment)
    # The SDK reads only the process's variables, and these may come from `.env`.
    exporter = OTLPSpanExporter(
        setting("EXPORTER_OTLP_TRACES_ENDPOINT") or f"{for_traces('ENDPOINT').rstrip('/')}/v1/traces",
        headers=dict(parse_env_headers(for_traces("HEADERS"), liberal=True)),
        timeout=None if for_traces("TIMEOUT") else _SENDING_SECONDS,
    )
    named = "service.name=" in setting("RESOURCE_ATTRIBUTES") and not setting("SERVICE_NAME")
    resource = Resource.create({} if named else {"service.name": setting("SERVICE_NAME") or "greenroom"})
    provider = TracerProvider(resource=resource, shutdown_on_exit=False)
    provider.add_span_processor(BatchSpanProcessor(exporter))
    return provider


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(name, meaning, labels, "greenroom", registry=registry)

        def gauge(name: str, meaning: str, *labels: str) -> Gauge:
            return Gauge(name, meaning, labels, "greenroom", registry=registry)

        def seconds(name: str, meaning: str, *labels: str) -> Histogram:
            return Histogram(name, meaning, labels, "greenroom", unit="seconds", registry=registry, buckets=_SECONDS)

        self.turns = counter("turns", "Turns that have ended.", "outcome")
        self.turns_under_way = gauge("turns_under_way", "Turns that have begun and not ended.")
        self.turn_seconds = seconds("turn", "How long the turns that succeeded took.")
        self.step_seconds = seconds("step", "How long each step of a turn took.", "step")
        self.calls = counter("model_calls", "Model calls that have ended.", "role", "model", "outcome")
        self.call_seconds = seconds("model_call", "How long model calls took, with queues and retries.", "role")
        self.tokens = counter("model_tokens", "Tokens used. Input includes cached.", "role", "model", "kind")
        self.queues = gauge("provider_calls", "Calls at each provider now.", "provider", "state")
        self.job_runs = counter("job_runs", "Attempts at background jobs.", "kind", "outcome")
        self.job_seconds = seconds("job", "How long those attempts took.", "kind")
        self.jobs = gauge("jobs", "Jobs in the database now, whichever process will run them.", "state")
        self.requests = counter("http_requests", "HTTP requests that have ended.", "method", "route", "status")
        self.request_seconds = seconds("http_request", "How long they took, to the last byte.", "method", "route")
        self.sockets = gauge("websockets", "WebSockets that are open.")
        self.settings_broken = gauge("settings_broken", "1 while an edit to the settings cannot be loaded.")

    def text(self) -> str:
        return generate_latest(self._registry).decode()


@dataclass(frozen=True)
class _Ending:
    seconds: float
    error: BaseException | None

    @property
    def outcome(self) -> str:
        if isinstance(self.error, GreenroomError):
            return self.error.code
        return "ok" if self.error is None else "error" if isinstance(self.error, Exception) else "cancelled"

    def log(self, what: str, level: int, fields: Mapping[str, Json]) -> None:
        failed = self.outcome not in _NOT_FAILURES
        fields = {**fields, "outcome": self.outcome, "ms": round(self.seconds * 1000)}
        log.log(
            logging.WARNING if failed else level,
            f"{what} failed" if failed else what,
            extra={**fields, "error": RedactedError(self.error) if failed and self.error else None},
            exc_info=self.error if self.outcome == "error" else None,
        )


class Monitor:
    """It outlasts reloads. `warnings` are what every turn should tell until they are mended."""

    def __init__(self, project: Project) -> None:
        self.metrics, self.spans, self.secrets = Metrics(), Spans(project.environment), Secrets(project)
        self.conversations = ConversationLog(project.data / "logs", self.secrets)
        self.warnings: tuple[str, ...] = ()
        self._settings = project.settings.logs

    def follow(self, project: Project) -> None:
        self._settings = project.settings.logs
        self.secrets.learn(project)

    @contextmanager
    def turn(self, world: str, conversation: str, character: str) -> Iterator[None]:
        whose = {"world": world, "conversation": conversation, "character": character}

        def ended(ending: _Ending) -> None:
            self.metrics.turns.labels(ending.outcome).inc()
            if ending.error is None:
                self.metrics.turn_seconds.observe(ending.seconds)
            ending.log("turn", logging.INFO, whose)

        with (
            self.spans.span("turn", _attributes(whose)),
            self.metrics.turns_under_way.track_inprogress(),
            _until(ended),
        ):
            yield

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        with self.spans.span(name, {}), self.metrics.step_seconds.labels(name).time():
            yield

    @contextmanager
    def call(self, call: Call, whose: Mapping[str, Json]) -> Iterator[None]:
        """`call` is read as it ends. The player is named only in the conversation log."""
        about = {"role": call.role, "model": call.model, **whose, "player": None}

        def ended(ending: _Ending) -> None:
            self._count(call, ending)
            if span.is_recording():
                self._describe(span, call)
            tokens = {"input_tokens": call.input_tokens, "output_tokens": call.output_tokens}
            ending.log("model call", logging.DEBUG, {**about, **tokens})
            if self._settings.conversations:
                self.conversations.add(call, whose)

        with self.spans.span(f"chat {call.model}", _attributes(about), SpanKind.CLIENT) as span, _until(ended):
            yield

    @contextmanager
    def job(self, kind: str) -> Iterator[None]:
        def ended(ending: _Ending) -> None:
            self.metrics.job_runs.labels(kind, ending.outcome).inc()
            self.metrics.job_seconds.labels(kind).observe(ending.seconds)
            # The worker tells of a failure, with or without a monitor.
            if ending.error is None:
                ending.log("job", logging.DEBUG, {"kind": kind})

        with self.spans.span(f"job {kind}", {}), _until(ended):
            yield

    async def aclose(self) -> None:
        await self.conversations.aclose()
        await self.spans.aclose()

    def _count(self, call: Call, ending: _Ending) -> None:
        self.metrics.calls.labels(call.role, call.model, ending.outcome).inc()
        self.metrics.call_seconds.labels(call.role).observe(ending.seconds)
        used = {"input": call.input_tokens, "output": call.output_tokens, "cached": call.cached_tokens}
        for kind, tokens in used.items():
            self.metrics.tokens.labels(call.role, call.model, kind).inc(max(tokens, 0))

    def _describe(self, span: Span, call: Call) -> None:
        """In the words of OpenTelemetry's conventions for generative AI, which tools draw in their own way."""
        span.set_attribute("gen_ai.operation.name", "chat")
        span.set_attribute("gen_ai.request.model", call.model)
        span.set_attribute("gen_ai.usage.input_tokens", call.input_tokens)
        span.set_attribute("gen_ai.usage.output_tokens", call.output_tokens)
        if self.spans.with_text:
            for side, messages in (("input", call.prompt), ("output", [{"role": "assistant", "text": call.output}])):
                parts = [
                    {"role": each["role"], "parts": [{"type": "text", "content": self.secrets.hide(each["text"])}]}
                    for each in messages
                ]
                span.set_attribute(f"gen_ai.{side}.messages", json.dumps(parts))


@contextmanager
def _until(ended: Callable[[_Ending], None]) -> Iterator[None]:
    began = time.perf_counter()
    try:
        yield
    except BaseException as error:
        ended(_Ending(time.perf_counter() - began, error))
        raise
    ended(_Ending(time.perf_counter() - began, None))


def _attributes(fields: Mapping[str, Json]) -> dict[str, str | bool]:
    return {f"greenroom.{name}": value for name, value in fields.items() if value is not None}
