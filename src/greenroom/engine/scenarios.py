"""`engine.scenarios`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from greenroom import arguments
from greenroom.arguments import DEFAULT, PlayerLike
from greenroom.authoring.recording import record_turns
from greenroom.cast.catalog import LoadedCharacter, Roster
from greenroom.errors import InputError
from greenroom.scenario import stories
from greenroom.scenario.state import Change
from greenroom.scenario.stories import Step, StoredStep
from greenroom.storage.database import Database, Transaction
from greenroom.timeline import conversations
from greenroom.timeline.conversations import Conversation
from greenroom.turn.receive import ConversationAddress
from greenroom.types import Json, JsonObject


@dataclass(frozen=True)
class ScenarioState:
    """`vars` and `block` are those of the last run, unless the state was edited since. `next_run` 1 is next turn."""

    state: JsonObject
    vars: dict[str, float]
    block: str
    next_run: int


class Scenarios:
    def __init__(self, database: Database, roster: Roster) -> None:
        self._database, self._roster = database, roster

    async def state(
        self,
        *,
        player: PlayerLike,
        character: str | None = None,
        world: str = DEFAULT,
        conversation: str = DEFAULT,
        circle: str | None = None,
    ) -> ScenarioState:
        """`circle` says where a conversation that has no message yet is going to be."""
        actor, player_id = await self._roster.get(world, character), arguments.player(player).id

        def read(transaction: Transaction) -> Step:
            if (key := conversations.find_world(transaction, world)) is None:
                return Step()
            # A story may be there before this conversation is.
            here = conversations.find(transaction, world, conversation)
            here = _in(here or Conversation(world, key, 0, conversation, None, None, ""), circle)
            story = stories.find(transaction, here, actor.id, player_id, actor.settings)
            return stories.newest(transaction, story.series).step

        return _view(actor, await self._database.read(read))

    async def edit(
        self,
        values: Mapping[str, Json] | None = None,
        *,
        remove: Sequence[str] = (),
        clear: bool = False,
        next_run: int | None = None,
        player: PlayerLike,
        character: str | None = None,
        world: str = DEFAULT,
        conversation: str = DEFAULT,
        circle: str | None = None,
    ) -> ScenarioState:
        """Clears the state or removes keys, then sets `values`. The edit is rewound with the newest message."""
        actor, player_id = await self._roster.get(world, character), arguments.player(player).id
        if next_run is not None and not 1 <= next_run <= actor.settings.frequency:
            raise InputError(f"next_run should be from 1 to the frequency, {actor.settings.frequency}.")
        changes = [Change("clear"), Change("track", actor.id, {"cooldowns": {}, "wait": 0})] if clear else []
        changes += [Change("track", actor.id, {"wait": next_run - 1})] if next_run else []
        changes += [Change("remove", key) for key in arguments.several("remove", remove)]
        changes += [Change("set", key, value) for key, value in arguments.json_object("values", values).items()]
        address = ConversationAddress(world, conversation, circle)

        def write(transaction: Transaction) -> Step:
            here = conversations.open_conversation(transaction, address.world, address.conversation)
            story = stories.find(transaction, _in(here, circle), actor.id, player_id, actor.settings)
            unopened = here.key if story.joining and here.circle is None else None
            if not unopened:
                story.join(transaction)
            head = conversations.head(transaction, here)
            stories.add(transaction, StoredStep(story.series, Step(changes=changes), actor.id, anchor=head), unopened)
            return stories.newest(transaction, story.series).step

        return _view(actor, await self._database.write(write))

    async def record(
        self, *, player: PlayerLike, character: str | None = None, world: str = DEFAULT, conversation: str = DEFAULT
    ) -> JsonObject:
        """The live conversation as a rehearsal that needs no model. Its `scenario` is the tree's full path."""
        actor, speaker = await self._roster.get(world, character), arguments.player(player)
        if actor.tree is None:
            raise InputError(f"{actor.character.name} has no scenario, so there is nothing to rehearse.")

        def read(transaction: Transaction) -> JsonObject:
            return record_turns(transaction, conversations.require(transaction, world, conversation), actor, speaker)

        return await self._database.read(read)


def _in(conversation: Conversation, circle: str | None) -> Conversation:
    return replace(conversation, circle=circle) if conversation.circle is None else conversation


def _view(actor: LoadedCharacter, step: Step) -> ScenarioState:
    next_run = min(step.story_state.track(actor.id).wait + 1, actor.settings.frequency)
    last = step.outcome
    return ScenarioState(step.story_state.state, last.vars if last else {}, last.block if last else "", next_run)
