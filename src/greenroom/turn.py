"""One turn, from a stored message to a stored reply. Read `take_turn` first."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from functools import partial

from greenroom.catalog import Actor
from greenroom.errors import ConflictError, ModelError
from greenroom.mind import notes
from greenroom.mind.draft import Draft, Drafter
from greenroom.mind.listener import Listener
from greenroom.mind.prompt import Brief
from greenroom.models.protocol import Caller
from greenroom.parts import Parts
from greenroom.relationships.tone import sentiment_note
from greenroom.replies.actions import ActionSpec, permitted, validate
from greenroom.replies.chunks import split_chunks
from greenroom.scenario import snapshots
from greenroom.scenario.director import Director, Plan
from greenroom.scenario.interpreter import Scene
from greenroom.scenario.snapshots import Outcome, Snapshot
from greenroom.storage.database import Transaction
from greenroom.timeline import conversations, messages, records, turns
from greenroom.timeline.conversations import Conversation
from greenroom.timeline.leases import Lease
from greenroom.timeline.messages import NewMessage, StoredMessage
from greenroom.tracing import Trace
from greenroom.types import Action, JsonObject, Line, MessageRef, Reply, ScenarioResult, Turn


@dataclass(frozen=True)
class Cue:
    """A message for a character to answer. `replaced` is the reply that a regenerated one takes over from."""

    conversation: Conversation
    actor: Actor
    message: StoredMessage
    actions: Sequence[ActionSpec]
    replaced: StoredMessage | None = None

    @property
    def facts(self) -> JsonObject:
        return dict(self.message.extras.get("facts", {}))


@dataclass(frozen=True)
class _Stage:
    """How things stood when the turn began."""

    brief: Brief
    sentiment: float
    director: Director
    plan: Plan


async def take_turn(parts: Parts, lease: Lease, cue: Cue, listener: Listener) -> Turn:
    """Nothing is stored until the end, so a turn that fails or is cancelled leaves only the player's message."""
    conversation, trace = cue.conversation, Trace(warnings=list(cue.actor.warnings))
    caller = Caller(cue.actor.id, conversation.world_name, conversation.circle, cue.message.speaker_id, trace=trace)

    with trace.step("read"):
        stage = await parts.database.read(_read_stage, parts, cue)

    with trace.step("scenario"):
        snapshot = await listener.unless_stopped(_run_scenario(parts, cue, stage, caller))
    outcome = snapshot.outcome if cue.actor.tree else None

    allowed, withheld = permitted(cue.actions, stage.sentiment, snapshot.state)
    brief = _with_notes(parts, cue, stage, snapshot.state, outcome, allowed)

    with trace.step("reply"):
        drafter = Drafter(
            parts.models,
            caller,
            parts.project.settings.replies,
            allowed,
            [*parts.actions, *withheld, *(spec.name for spec in allowed)],
        )
        draft = await _draft_or_fall_back(drafter, brief, cue.actor, listener)

    # The author's tree may perform any declared action; the model, only those allowed now.
    staged, unknown = validate(outcome.actions if outcome else [], [*cue.actions, *parts.actions.values()])
    proposed, dropped = validate(draft.commands, allowed, withheld)
    actions = [*staged, *(action for action in proposed if action not in staged)]
    for drop in unknown:
        trace.warn(f"The scenario's action was dropped: {drop['reason']}")

    trace.details |= {
        "character": cue.actor.id,
        "sentiment": stage.sentiment,
        "scenario": outcome and {"reused": stage.plan.reuse, "block": outcome.block, **outcome.account},
        "actions": {
            "offered": [spec.name for spec in allowed],
            "withheld": withheld,
            "performed": actions,
            "dropped": unknown + dropped,
        },
    }
    turn = Turn(
        MessageRef(cue.message.id),
        scenario=ScenarioResult(outcome.vars, outcome.scenarios, snapshot.state, outcome.block) if outcome else None,
        sentiment=stage.sentiment if parts.project.settings.sentiment.enabled else None,
        warnings=trace.warnings,
    )

    def store(transaction: Transaction) -> Turn:
        conversations.lock_world(transaction, conversation.world)
        lease.confirm(transaction)
        reply = _store_reply(transaction, parts, cue, draft.speech, actions)
        stage.director.keep(transaction, stage.plan, snapshot, reply)
        carried = {"history_start": draft.history_start}
        turns.add(transaction, conversation, cue.actor.id, cue.message, reply, outcome=asdict(turn), carried=carried, trace=trace.to_json())
        return replace(turn, reply=as_reply(parts, reply) if reply else None)

    return await parts.database.write(store)


def as_reply(parts: Parts, message: StoredMessage) -> Reply:
    return Reply(message.id, message.text, split_chunks(message.text, parts.project.settings.replies), message.actions)


def _read_stage(transaction: Transaction, parts: Parts, cue: Cue) -> _Stage:
    conversation, actor, message = cue.conversation, cue.actor, cue.message
    _check_still_live(transaction, cue)
    before = cue.replaced.key if cue.replaced else None
    limit = parts.project.settings.prompt.history_messages
    heard = messages.heard(
        transaction, conversation, actor.id, before, last=max(limit, actor.settings.query_length) + 2
    )
    brief = Brief(
        prompts=parts.project.prompts,
        character_id=actor.id,
        character=actor.character,
        macros=actor.character.macros(message.speaker, conversation.seed, message.id),
        replies_in_json=bool(cue.actions),
        history=[earlier for earlier in heard if earlier.key != message.key],
        history_start=turns.carried(transaction, conversation, actor.id, before).get("history_start", 0),
        history_limit=limit,
        message=message,
        settings=actor.settings,
    )
    series = snapshots.series(conversation, actor.id, message.speaker_id, actor.settings)
    director = Director(actor.tree, actor.settings, series, actor.id, message, f"{conversation.seed}{series.subject}")
    sentiment = parts.ledger.value(transaction, conversation.world, actor.id, message.speaker_id, before=message.key)
    return _Stage(brief, sentiment, director, director.plan(transaction, cue.replaced))


async def _run_scenario(parts: Parts, cue: Cue, stage: _Stage, caller: Caller) -> Snapshot:
    if cue.actor.tree is None:
        return stage.plan.start
    window = [*stage.brief.history, cue.message][-cue.actor.settings.query_length :]
    ask = partial(parts.models.ask, [Line(message.speaker, message.text) for message in window], caller=caller)
    scene = Scene(stage.brief.macros, stage.sentiment, cue.facts, datetime.fromisoformat(cue.message.at).timestamp())
    snapshot = await stage.director.run(stage.plan, scene, window, ask, await parts.models.lookahead(caller))
    for warning in snapshot.outcome.warnings if snapshot.outcome else ():
        caller.trace.warn(warning)
    return snapshot


def _with_notes(
    parts: Parts, cue: Cue, stage: _Stage, state: JsonObject, outcome: Outcome | None, allowed: Sequence[ActionSpec]
) -> Brief:
    """Notes come after the scenario, so that they see this turn's state."""
    macros = stage.brief.macros.with_tables(state=state, var=outcome.vars if outcome else {}, fact=cue.facts)
    brief = replace(stage.brief, macros=macros, block=outcome.block if outcome else "")
    feels = parts.project.settings.sentiment.enabled
    return replace(
        brief,
        notes={
            **notes.card_notes(brief),
            "facts": notes.facts_note(brief, cue.facts),
            "sentiment": sentiment_note(brief.prompts, cue.message.speaker, stage.sentiment) if feels else "",
            "actions": notes.actions_note(brief, allowed),
        },
    )


async def _draft_or_fall_back(drafter: Drafter, brief: Brief, actor: Actor, listener: Listener) -> Draft:
    line, trace = actor.settings.fallback_line, drafter.caller.trace
    try:
        draft = await drafter.write(brief, listener)
        if draft.speech or draft.commands:
            return draft
        trace.warn("The model gave an empty reply twice.")
    except ModelError as error:
        if not line:
            raise
        trace.warn(str(error))
    speech = brief.macros.expand(line or "")
    listener.say(speech)
    return Draft(speech, brief.history_start)


def _store_reply(
    transaction: Transaction, parts: Parts, cue: Cue, speech: str, actions: list[Action]
) -> StoredMessage | None:
    conversation, replaced, silent = cue.conversation, cue.replaced, not speech and not actions
    _check_still_live(transaction, cue)
    if replaced and messages.newest(transaction, conversation) != replaced:
        # Later messages stand, so there can be no branch here.
        if not silent:
            return parts.timeline.revise(transaction, conversation.world, replaced, speech, actions)
        parts.timeline.delete(transaction, conversation.world, replaced)
    elif replaced:
        parts.timeline.rewind(transaction, conversation, replaced.parent)
    if silent:
        return None
    present = messages.present_at(transaction, conversation.world, cue.message.key)
    reply = NewMessage(
        "character",
        cue.actor.id,
        cue.actor.character.name,
        speech,
        present,
        cue.message.player,
        cue.actor.id,
        cue.message.key,
        actions=actions,
    )
    return messages.append(transaction, conversation, reply)


def _check_still_live(transaction: Transaction, cue: Cue) -> None:
    needed = [message.revision for message in (cue.message, cue.replaced) if message]
    if not records.all_live(transaction, cue.conversation.world, needed):
        raise ConflictError("The message was edited, deleted or rewound, so it gets no reply.")
