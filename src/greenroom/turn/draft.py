"""Asks the model for the reply, and tries again where a second call can help."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, field, replace
from functools import partial

from greenroom.errors import ModelError, StoppedError
from greenroom.models.attempts import TextStream
from greenroom.models.protocol import Caller, Capacity, Completion, Request
from greenroom.models.registry import Models
from greenroom.project.settings.replies import ReplySettings
from greenroom.replies.reader import ParsedReply, ReplyContext, ReplyReader
from greenroom.telemetry.tracing import Trace
from greenroom.turn.listener import Listener
from greenroom.turn.prompt import RECOLLECTIONS, PromptInputs, ask
from greenroom.types import JsonObject

_MORE_ROOM = 4
# "No." and "Very well." may fairly be said twice running.
_SHORT_REPLY_CHARACTERS = 10
_LINES_NOT_TO_COPY = 6
# Small models echo these notes. Facts, lore and memories are not listed, as a character may well repeat one.
_PRIVATE = ("sentiment", "occasion", "direction", "withheld", "decision", "closing")
_THOUGHTS = ("thought", "theory", "silence")


@dataclass(frozen=True)
class Draft:
    """`commands` are the model's proposals, not yet validated. `silence` is why the character chose to say nothing.

    `claimed` is true if the speech was cut before a false claim of a deed.
    """

    speech: str
    history_start: int
    commands: list[JsonObject] = field(default_factory=list)
    silence: str = ""
    claimed: bool = False


class EarlyCall:
    """A call for the reply, begun on a guess at its prompt. Nobody hears it unless the real request is the same."""

    def __init__(self, models: Models, request: Request, caller: Caller, awaited: bool) -> None:
        self.request, self._trace = request, caller.trace
        self._pieces: list[str] = []
        self._hear: Callable[[str], None] = self._pieces.append
        self._start_again: Callable[[], bool] = self._forget_pieces
        # What went wrong with a discarded call is no warning for the turn.
        self._own_trace = Trace(began=caller.trace.began)
        stream = TextStream(lambda piece: self._hear(piece), (), lambda: self._start_again(), awaited)
        stream.confirmed = self._confirmed = asyncio.Event()
        self._task = asyncio.create_task(models.complete(request, replace(caller, trace=self._own_trace), stream))
        self.is_open = True

    def adopt(self, hear: Callable[[str], None], start_again: Callable[[], bool]) -> Awaitable[Completion]:
        trace, own, self.is_open = self._trace, self._own_trace, False
        trace.calls += own.calls
        trace.warnings += own.warnings
        own.calls, own.warnings = trace.calls, trace.warnings
        self._hear, self._start_again = hear, start_again
        self._confirmed.set()
        for piece in self._pieces:
            hear(piece)
        return self._task

    async def aclose(self) -> None:
        self._task.cancel()
        await asyncio.gather(self._task, return_exceptions=True)
        if self.is_open:
            self.is_open = False
            self._trace.details["discarded"] = [vars(call) | {"error": None} for call in self._own_trace.calls]

    def _forget_pieces(self) -> bool:
        self._pieces.clear()
        return True


@dataclass(frozen=True)
class Drafter:
    models: Models
    caller: Caller
    settings: ReplySettings
    known_actions: Collection[str]
    early: EarlyCall | None = None

    async def write(self, inputs: PromptInputs, listener: Listener) -> Draft:
        """Empty speech with no command means that the model had nothing to say, twice."""
        capacity = await self.models.capacity("reply", self.caller)
        context, request = self._context(inputs), Request("reply", ())
        prompt, (reading, finish) = await ask(inputs, capacity, request, partial(self._read, context, listener))
        if reading.repeated or reading.unfinished or not (reading.speech or reading.commands):
            first = reading
            if finish == "length":
                # By now it is known whether the tokens went on reasoning, which has room of its own.
                learnt = await self.models.capacity("reply", self.caller)
                capacity = Capacity(
                    capacity.context, max(learnt.output, min(capacity.output * _MORE_ROOM, capacity.context // 2))
                )
                request = replace(request, max_tokens=capacity.output)
            if first.repeated or context.said:
                inputs = inputs.noting(task=inputs.render("repeated"))
            # Half a sentence that was streamed cannot be taken back, so the second try is not added to it.
            hearer = Listener(stop=listener.stop) if listener.has_spoken else listener
            read = partial(self._read, replace(context, previous="", said=()), hearer)
            prompt, (reading, finish) = await ask(inputs, capacity, request, read)
            if hearer is not listener and reading.speech.startswith(first.speech):
                listener.say(reading.speech.removeprefix(first.speech))
        if finish == "length" and not reading.speech:
            raise ModelError(
                f"The model used all {capacity.output} tokens of its reply without speaking. "
                'Raise max_tokens for the reply, or set think = "off".'
            )
        self._report(prompt.left_out, reading, finish, capacity)
        return Draft(reading.speech, prompt.history_start, reading.commands)

    def _context(self, inputs: PromptInputs) -> ReplyContext:
        own, chat = inputs.character.names, (*inputs.history, inputs.message, *inputs.others_answers)
        others = {*(message.speaker for message in chat), *inputs.company, inputs.macros.user} - {*own, ""}
        return ReplyContext(
            character=own,
            others=sorted(others),
            action_types=self.known_actions,
            private=[*_lines(inputs, _PRIVATE), *filter(None, inputs.block.splitlines())],
            thoughts=_lines(inputs, _THOUGHTS),
            emotes=inputs.emotes or (),
            previous=_previous_reply(inputs),
            said=_said_already(inputs),
        )

    async def _read(self, context: ReplyContext, listener: Listener, request: Request) -> tuple[ParsedReply, str]:
        reader, ended = ReplyReader(self.settings, context), asyncio.Event()

        def hear(piece: str) -> None:
            listener.say(reader.feed(piece))
            if reader.has_ended:
                ended.set()

        def start_again() -> bool:
            """A stream that breaks before anyone has heard a word of it can still be asked for again."""
            nonlocal reader
            if not listener.has_spoken:
                reader = ReplyReader(self.settings, context)
            return not listener.has_spoken

        async def complete() -> Completion:
            if self.early and self.early.is_open:
                if self.early.request == request:
                    return await self.early.adopt(hear, start_again)
                await self.early.aclose()
            # Even if nobody listens, a stream lets a model that loops be stopped.
            stream = TextStream(hear, start_again=start_again, awaited=bool(listener.on_speech))
            return await self.models.complete(request, self.caller, stream)

        try:
            calling = Listener(stop=ended).unless_stopped(complete())
            finish: str = (await listener.unless_stopped(calling)).finish
        except StoppedError:
            finish = "stop" if ended.is_set() else "stopped"
            if ended.is_set():
                # We hung up, so the trace must not show a failure.
                self.caller.trace.calls[-1].error = None
        reading = reader.finish(cut=finish != "stop", out_of_tokens=finish == "length")
        if finish == "stopped" and not reading.speech:
            raise StoppedError("The reply was stopped before it began.")
        if finish == "refused" and not reading.speech:
            raise ModelError("The model refused to reply. Reword the message, or choose another model.")
        listener.say(reading.tail)
        return reading, "stop" if reader.has_ended else finish

    def _report(self, left_out: list[str], reading: ParsedReply, finish: str, capacity: Capacity) -> None:
        trace = self.caller.trace
        trace.details["draft"] = {"finish": finish, "reasoning": reading.reasoning, "left_out": left_out}
        if lost := [part for part in left_out if part not in ("examples", "closing", *RECOLLECTIONS)]:
            trace.warn(f"The model's context of {capacity.context} tokens had no room for: {', '.join(lost)}.")
        if finish == "length":
            trace.warn(f"The reply was cut at {capacity.output} tokens. Raise max_tokens for longer ones.")
        if reading.retracted:
            trace.warn("The model's reasoning was streamed before it could be told apart. From now on it is held back.")


def _lines(inputs: PromptInputs, notes: Collection[str]) -> list[str]:
    return [line for name in notes for line in inputs.notes.get(name, "").splitlines() if line]


def _said_already(inputs: PromptInputs) -> list[str]:
    """A small model copies whoever has just answered. With no question to answer, it copies its own replies too."""
    earlier = (*inputs.history, inputs.message) if inputs.message.kind == "character" else ()
    lines = [each.text for each in (*earlier, *inputs.others_answers) if each.kind == "character"]
    return lines[-_LINES_NOT_TO_COPY:]


def _previous_reply(inputs: PromptInputs) -> str:
    """The character's last words, unless they answered the same message as now."""
    last = next(filter(inputs.is_own, reversed(inputs.history)), None)
    if last is None or len(last.text) <= _SHORT_REPLY_CHARACTERS:
        return ""
    asked_again = any(each.key == last.answers and each.text == inputs.message.text for each in inputs.history)
    return "" if asked_again else last.text
