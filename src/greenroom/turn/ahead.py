"""Work that is begun before it is known to be wanted: a draft while the judge is asked, and the next prompts."""

from dataclasses import dataclass, field, replace

from greenroom.models.protocol import PromptMessage, Request
from greenroom.scenario.stories import Step
from greenroom.telemetry.tracing import Trace
from greenroom.timeline import messages
from greenroom.turn.context import TurnContext, TurnRequest
from greenroom.turn.decide import ActionOffer, Decider, Decision
from greenroom.turn.draft import EarlyCall
from greenroom.turn.gather import Gatherer, Retrieved, run_scenario, with_notes
from greenroom.turn.listener import Listener
from greenroom.turn.prompt import STEADY, build_prompt

# A draft is begun early unless two of the last four guesses were wrong.
_GUESSES_KEPT, _MOST_WRONG = 4, 1


@dataclass
class EarlyDraft:
    """Begins the reply on last turn's answers, if the judge is slower than recall."""

    gatherer: Gatherer
    context: TurnContext
    listener: Listener
    call: EarlyCall | None = None
    _guessed: Step = field(default_factory=Step)

    async def begin(self, retrieved: Retrieved) -> None:
        context, models = self.context, self.gatherer.models
        self._guessed = await _guess(context)
        is_judged = context.trace.details.get("scenario") is not None
        if (
            is_judged
            or context.carried.guessed_right.count(False) > _MOST_WRONG
            or not models.free_slots(context.caller)
        ):
            return
        if request := _request(self.gatherer, context, self._guessed, retrieved):
            self.call = EarlyCall(models, request, context.caller, awaited=bool(self.listener.on_speech))

    def guessed_right(self, step: Step) -> list[bool]:
        return [*self.context.carried.guessed_right, _direction(step) == _direction(self._guessed)][-_GUESSES_KEPT:]

    async def aclose(self) -> None:
        if self.call:
            await self.call.aclose()


async def _guess(context: TurnContext) -> Step:
    last = context.plan.found.step.outcome
    assert last is not None
    unwatched = replace(context, caller=replace(context.caller, trace=Trace()))
    return await run_scenario(unwatched, lambda _, questions: last.answer_again(questions), lookahead=1)


def _request(gatherer: Gatherer, context: TurnContext, guess: Step, retrieved: Retrieved) -> Request | None:
    """None if a decision has to come first."""
    offer = ActionOffer.of(gatherer.roster.catalog.actions, context, guess)
    if offer.needs_deciding:
        return None
    inputs, _ = with_notes(context, guess.story_state.state, guess.outcome, retrieved)
    prompt = build_prompt(offer.after_deciding(offer.before_deciding(inputs), Decision()), context.capacity)
    return Request("reply", prompt.messages, stable=prompt.stable)


def _direction(step: Step) -> object:
    return step.outcome and (step.outcome.block, step.outcome.actions)


async def upcoming_prompts(gatherer: Gatherer, request: TurnRequest) -> list[tuple[PromptMessage, ...]]:
    """All of the next turn's prompts that is known before the player has written."""
    models, project = gatherer.models, gatherer.project
    request = replace(request, message=messages.upcoming(request.conversation, request.player.id), replaced=None)
    capacity = await models.capacity("reply", request.caller(Trace()))
    context = (await gatherer.context(request, capacity, Trace())).fitted()
    state = context.plan.start.state
    inputs, _ = with_notes(context, state, None, await gatherer.at_hand(context, state))
    inputs = replace(inputs, notes={name: inputs.notes.get(name, "") for name in STEADY})
    # The next message is likely to bring the same actions and facts as the last.
    allowed, _ = context.permitted(request.actions, state)
    offered = [spec for spec in allowed if not spec.emotes]
    decider = Decider(models, context.caller, project.settings.replies, Listener(), request.action_context)
    builders = [decider.prompt(offered), build_prompt] if offered else [build_prompt]
    return [build(inputs, capacity).messages for build in builders]
