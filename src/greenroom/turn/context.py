"""What a turn is asked to do, and what it reads before it begins."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from greenroom.cast.catalog import LoadedCharacter, Roster
from greenroom.errors import ConflictError
from greenroom.macros import Chat, Expander, Macros
from greenroom.memory.recall import Memory, reading
from greenroom.memory.recall.reading import Described, Rule
from greenroom.memory.recall.store import text_of
from greenroom.memory.writings import notepad
from greenroom.models.protocol import Caller, Capacity
from greenroom.project.folder import Project
from greenroom.relationships.ledger import Ledger
from greenroom.replies.actions import ActionContext, ActionSpec, from_request, permitted
from greenroom.scenario import stories
from greenroom.scenario.director import Director, RunPlan
from greenroom.scenario.state import Change, greeted
from greenroom.scenes.answerers import player_spoke_after
from greenroom.storage.database import Database, Transaction
from greenroom.storage.schema import BEYOND_ANY_KEY
from greenroom.telemetry.tracing import Trace
from greenroom.timeline import conversations, messages, records, turns
from greenroom.timeline.conversations import Conversation
from greenroom.timeline.messages import HistoryCache, StoredMessage
from greenroom.timeline.scopes import Circumstances, Viewpoint
from greenroom.turn import attached
from greenroom.turn.active import GAVE_WAY, DroppedError
from greenroom.turn.prompt import PromptInputs, history_start, with_persona
from greenroom.types import Attachment, JsonObject, Player


@dataclass(frozen=True)
class TurnRequest:
    """A message for a character to answer. `replaced` is the reply that a regenerated one takes over from.

    `player` is whom the scene is about, and has an empty id if nobody. A remark gives way to any player's
    message that wants a reply, and came later than the key `yields_after`.
    """

    conversation: Conversation
    actor: LoadedCharacter
    message: StoredMessage
    player: Player
    facts: JsonObject
    actions: Sequence[ActionSpec]
    replaced: StoredMessage | None = None
    yields_after: int | None = None
    # From a client that keeps them itself.
    attachments: Sequence[Attachment] = ()

    @property
    def is_remark(self) -> bool:
        return self.yields_after is not None

    @property
    def from_player(self) -> bool:
        return self.message.kind == "player"

    @property
    def is_idle(self) -> bool:
        return self.message.is_aside

    @property
    def viewpoint(self) -> Viewpoint:
        here = Viewpoint.of(self.conversation, self.actor.id)
        return replace(here, private_player=self.message.player) if self.message.whispered else here

    @property
    def action_context(self) -> ActionContext:
        return ActionContext(self.conversation.world_name, self.conversation.name, self.actor.id, self.player)

    @property
    def before(self) -> int | None:
        """The turn sees the conversation as it was before this message."""
        return self.replaced.key if self.replaced else None

    def caller(self, trace: Trace) -> Caller:
        place = self.conversation
        return Caller(self.actor.id, place.world_name, place.circle, self.player.id or None, self.is_remark, trace)

    def revises_in_place(self, transaction: Transaction) -> bool:
        """Whether later messages stand after the replaced reply, so that there can be no branch."""
        return self.replaced is not None and messages.newest(transaction, self.conversation) != self.replaced

    def check_still_live(self, transaction: Transaction) -> None:
        if self.yields_after and player_spoke_after(transaction, self.conversation, self.yields_after):
            raise DroppedError(GAVE_WAY)
        world, needed = self.conversation.world, [each.revision for each in (self.message, self.replaced) if each]
        # Idle talk is not live until a message follows it.
        set_aside = self.is_idle and messages.by_key(transaction, world, self.message.key)
        if not (set_aside or records.all_live(transaction, world, needed)):
            raise ConflictError("The message was edited, deleted or rewound, so it gets no reply.")


@dataclass(frozen=True)
class TurnContext:
    """How things stand as a turn begins, from one read of the database.

    `notepads` are by key. `silence` is why the character said nothing last time, if it did not.

    `last_met` is when the player last spoke in the character's hearing. `present` are the other characters' ids.
    `in_place` is true for an older reply that is written again.
    """

    project: Project
    request: TurnRequest
    capacity: Capacity
    caller: Caller
    inputs: PromptInputs
    feels: bool
    sentiment: float
    director: Director
    plan: RunPlan
    notepads: dict[int, str]
    silence: str
    carried: turns.Carried
    changes: conversations.Changes
    last_met: str | None
    present: list[str]
    in_place: bool
    groups: list[str]
    # Of the groups that its tree and its actions test.
    standings: dict[str, float]
    rules: list[Rule]
    pinned: list[Described]
    # What moved its feeling for the player most, and the newest rumours about them.
    reasons: list[Memory]

    @property
    def trace(self) -> Trace:
        return self.caller.trace

    @property
    def has_answers_to_guess(self) -> bool:
        """Whether the tree has run before and runs now, while a player waits for nothing else."""
        actor, plan = self.request.actor, self.plan
        waits = actor.settings.mind != "deep" and not self.request.is_remark
        return bool(waits and actor.tree and plan.found.step.outcome and not plan.reused)

    def fitted(self, **values: Any) -> "TurnContext":
        """With these values in the prompt's inputs, and a history that fits the model."""
        inputs = replace(self.inputs, **values)
        sized = with_persona(replace(inputs, macros=self.macros(self.plan.start.state)))
        return replace(self, inputs=replace(inputs, history_start=history_start(sized, self.capacity)))

    def macros(self, state: JsonObject, variables: Mapping[str, float] | None = None) -> Macros:
        """`variables` are the tree's vars."""
        chat = Chat(self.heard, self.message_count, self.inputs.company, self.greeting)
        tables = {"state": state, "var": variables or {}, "fact": self.request.facts}
        return replace(self.inputs.macros, chat=chat, tables=tables, copies=self.plan.copies, warn=self.trace.warn)

    def first_values(self) -> list[Change]:
        """For the card's variables that are unset. Someone who was not greeted needs the greeting's too."""
        actor, start, values = self.request.actor, self.plan.start, self.inputs.macros.defaults
        ungreeted = actor.character.greetings_set_variables and not start.track(actor.id).greeted
        unset = [
            Change("set", key, value)
            for key, value in (self._set_by_greeting() if ungreeted else values).items()
            if key not in start.state
        ]
        return [*unset, greeted(actor.id)] if ungreeted else unset

    def _set_by_greeting(self) -> JsonObject:
        """A client's history does not say which greeting it opens with, so its words decide."""
        opening = [each for each in self.inputs.history[:1] if "greeting" in each.extras]
        macros, states = replace(self.inputs.macros, turn="", tables={"fact": self.request.facts}), list[JsonObject]()
        for number, greeting in enumerate(self.request.actor.character.greetings):
            expander = Expander(replace(macros, chat=Chat(greeting=number)))
            if [expander.expand(greeting).strip()] == [each.text for each in opening]:
                return expander.state
            states.append(expander.state)
        is_its_own = all(map(self.inputs.is_own, opening)) and self.greeting < len(states)
        return states[self.greeting if is_its_own else 0]

    @property
    def greeting(self) -> int:
        first = self.inputs.history[:1]
        return int(first[0].extras.get("greeting", self.carried.greeting) if first else self.carried.greeting)

    def circumstances(self, state: JsonObject) -> Circumstances:
        return Circumstances(self.groups, state, self.sentiment)

    def permitted(self, actions: Sequence[ActionSpec], state: JsonObject) -> tuple[list[ActionSpec], dict[str, str]]:
        return permitted(actions, self.sentiment, state, self.request.facts, self.standings)

    @cached_property
    def heard(self) -> list[StoredMessage]:
        """The history, then the message unless it is a cue."""
        return [message for message in (*self.inputs.history, self.inputs.message) if not message.silent]

    @cached_property
    def message_count(self) -> int:
        """The running number of the player's message, for lore's timers."""
        return self.carried.count + sum(message.key > self.carried.counted_to for message in self.heard)

    @property
    def last_heard(self) -> int:
        return max(message.key for message in (*self.inputs.history[-1:], self.inputs.message))


async def make_request(
    database: Database,
    roster: Roster,
    conversation: Conversation,
    message: StoredMessage,
    character: str,
    replaced: StoredMessage | None = None,
) -> TurnRequest:
    actor, catalog = await roster.get(conversation.world_name, character), roster.catalog
    if message.extras.get("idle"):
        # Idle talk is mostly never remembered, so no tree runs for it.
        actor = replace(actor, tree=None)
    player, given = Player(message.speaker_id, message.speaker), JsonObject()
    if message.kind != "player" or message.extras.get("given"):
        player, given = await database.peek(_player_and_given, conversation.world, message)
    actions = catalog.actions_of(actor)
    if more := given.get("actions"):
        actions = [*{spec.name: spec for spec in (*actions, *from_request(more, catalog.actions))}.values()]
    return TurnRequest(conversation, actor, message, player, given.get("facts", {}), actions, replaced)


def _player_and_given(transaction: Transaction, world: int, message: StoredMessage) -> tuple[Player, JsonObject]:
    """A chain of replies keeps the facts and the actions that came with the message that began it."""
    origin = message
    while origin.answers and (earlier := messages.by_key(transaction, world, origin.answers)):
        origin = earlier
    given = messages.given_with(transaction, world, origin)
    if message.kind == "player":
        return Player(message.speaker_id, message.speaker), given
    if not message.player:
        return Player("", "the player"), given
    return conversations.find_player(transaction, world, message.player), given


def read_context(
    transaction: Transaction,
    project: Project,
    ledger: Ledger,
    histories: HistoryCache,
    request: TurnRequest,
    capacity: Capacity,
    trace: Trace,
) -> TurnContext:
    # A message that the player has yet to send has no id.
    if request.message.id:
        request.check_still_live(transaction)
    conversation, actor, message, player = request.conversation, request.actor, request.message, request.player
    limit = project.settings.prompt.history_messages
    most = max(limit, actor.settings.query_length) + 2
    # Read first, so that a change during this read is noticed later.
    changes = conversations.changes(transaction, conversation.world)
    if request.before:
        heard = messages.heard(transaction, conversation, actor.id, request.before, most, message.scope)
    else:
        heard = histories.heard(transaction, conversation, actor.id, most, message.scope, changes.version)
    carried = turns.carried(transaction, conversation, actor.id, request.before, message.scope)
    # In a chain, the message is itself an answer, and others may have given theirs since.
    asked = {message.key, message.answers} - {None}
    later = (each for each in heard if each.key > message.key)
    answers = [each for each in later if each.answers in asked and each.speaker_id != actor.id]
    elsewhere = {each.key for each in (message, *answers)}
    inputs = PromptInputs(
        prompts=project.prompts,
        character_id=actor.id,
        character=actor.character,
        macros=actor.character.macros(player.name, conversation.seed, message.id),
        emotes=[emote for spec in request.actions for emote in spec.emotes] if request.actions else None,
        history=[earlier for earlier in heard if earlier.key not in elsewhere],
        history_start=carried.history_start,
        history_limit=limit,
        message=message,
        settings=actor.settings,
        others_answers=answers,
        language=actor.settings.language or project.settings.language,
        calendar=project.settings.calendar,
    )
    if request.attachments or any(each.extras.get("attached") for each in (*inputs.history, message)):
        inputs = replace(
            inputs, attached=attached.read(transaction, conversation.world, inputs, request.attachments, capacity)
        )
    story = stories.find(transaction, conversation, actor.id, player.id, actor.settings)
    director = Director(actor.tree, actor.settings, story, actor.id, message, conversation.seed)
    in_place = request.revises_in_place(transaction)
    in_company = message.kind == "character" or message.extras.get("company")
    present = messages.present_at(transaction, conversation.world, message.key) if in_company else []
    world, viewpoint, before = conversation.world, request.viewpoint, request.before or BEYOND_ANY_KEY
    tested = {*(actor.tree.groups if actor.tree else ()), *(name for spec in request.actions for name in spec.standing)}
    rules, reasons = (
        reading.rules_for(transaction, viewpoint),
        ledger.reasons(transaction, viewpoint, player.id, before),
    )
    return TurnContext(
        project,
        request,
        capacity,
        request.caller(trace),
        inputs,
        project.settings.sentiment.enabled and bool(player.id),
        ledger.value(transaction, world, actor.id, player.id, before=message.key),
        director,
        director.plan(transaction, request.replaced if in_place else None),
        notepad.known(transaction, request.viewpoint, player.id, request.before if in_place else None),
        text_of(transaction, conversation.world, carried.silence) if carried.silence else "",
        carried,
        changes,
        _last_met(transaction, request, inputs.history),
        [id for id in present if id != actor.id],
        in_place,
        ledger.groups.of(transaction, world, actor.id),
        {name: ledger.standing(transaction, world, name, player.id, message.key) for name in tested},
        rules,
        reading.pinned(transaction, viewpoint, rules, conversation.key, request.before),
        reading.about_player(transaction, viewpoint, player.id, reasons, before) if player.id else [],
    )


def _last_met(transaction: Transaction, request: TurnRequest, history: Sequence[StoredMessage]) -> str | None:
    if not request.player.id or request.message.kind == "character":
        return None
    own = (each for each in reversed(history) if each.kind == "player" and each.speaker_id == request.player.id)
    last = next(own, None)
    if last and datetime.fromisoformat(request.message.at) - datetime.fromisoformat(last.at) < timedelta(hours=1):
        return last.at
    # They may have met since, in another conversation.
    elsewhere = messages.last_addressed(transaction, request.viewpoint, request.player.id, request.message.revision)
    return max(filter(None, (elsewhere, last.at if last else None)), key=datetime.fromisoformat, default=None)
