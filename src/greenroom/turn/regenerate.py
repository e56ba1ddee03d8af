"""Opens a talk with a card's greeting, turns to the next greeting, or writes a reply again."""

from dataclasses import replace

from greenroom.cast.catalog import LoadedCharacter
from greenroom.characters.markup import without_markup
from greenroom.errors import ConflictError
from greenroom.macros import Chat, Expander
from greenroom.scenario import stories
from greenroom.scenario.state import changes_between, greeted
from greenroom.storage.database import Transaction
from greenroom.timeline import conversations, messages
from greenroom.timeline.conversations import Conversation
from greenroom.timeline.messages import NewMessage, StoredMessage
from greenroom.timeline.rewinding import Timeline
from greenroom.timeline.tables import messages as message_rows
from greenroom.turn.context import TurnRequest, make_request
from greenroom.turn.listener import Listener
from greenroom.turn.run import TurnRunner
from greenroom.turn.store import as_reply
from greenroom.types import JsonObject, MessageRef, Player, Turn


async def regenerate(turns: TurnRunner, conversation: Conversation, id: str | None, listener: Listener) -> Turn:
    async def prepare() -> TurnRequest | Turn:
        message, replaced = await turns.database.read(_what_to_redo, conversation, id)
        character = (replaced or message).character or ""
        request = await make_request(turns.database, turns.roster, conversation, message, character, replaced)
        if message is not replaced:
            handle.answers = message.id
            return request
        handle.settle()
        shown = await turns.database.write(_next_greeting, turns.timeline, conversation, request.actor, message)
        turns.read_ahead(request)
        return Turn(MessageRef(shown.id), as_reply(turns.project.settings.replies, shown), character=request.actor.id)

    with turns.active.handle(conversation, id or "", listener) as handle:
        turns.active.drop_remarks(conversation)
        return await turns.run(handle, listener, prepare)


def greet(
    transaction: Transaction,
    timeline: Timeline,
    conversation: Conversation,
    actor: LoadedCharacter,
    player: Player,
    number: int,
    at: str | None,
    given: JsonObject,
) -> StoredMessage:
    """Appends one of the card's greetings. The variables that it sets are rewound with it."""
    story = stories.find(transaction, conversation, actor.id, player.id, actor.settings)
    state = stories.newest(transaction, story.series).step.story_state.state
    macros = replace(actor.character.macros(player.name, conversation.seed), chat=Chat(greeting=number))
    expander = Expander(macros.with_tables(state=state, fact=given.get("facts", {})))
    text = without_markup(actor.character, expander.expand(actor.character.greetings[number])).strip()
    new = NewMessage("character", actor.id, actor.character.name, text, [actor.id], player.id, actor.id, at=at)
    greeting = timeline.append(transaction, conversation, replace(new, extras={"greeting": number}, given=given))
    mark = [greeted(actor.id)] if actor.character.greetings_set_variables else []
    stories.edit(transaction, story, actor.id, [*changes_between(state, expander.state), *mark], greeting.key)
    return greeting


def _what_to_redo(
    transaction: Transaction, conversation: Conversation, id: str | None
) -> tuple[StoredMessage, StoredMessage | None]:
    """The message to answer and the reply to replace. A greeting answers nothing, and stands for both."""
    if id is not None:
        last = messages.by_id(transaction, conversation, id)
    elif found := messages.live(transaction, conversation, message_rows.c.character.is_not(None), last=1):
        last = found[0]
    else:
        raise ConflictError("There is no reply to regenerate yet.")
    if not last.live:
        raise ConflictError(f"The message '{last.id}' was rewound. Go back to its branch first.")
    if last.kind != "character":
        if id is not None:
            raise ConflictError(f"'{id}' is a player's message or an event. Give the id of a reply.")
        return last, None
    if last.answers is None and "greeting" not in last.extras:
        raise ConflictError(f"No model wrote '{last.id}', so it cannot be regenerated. Edit it instead.")
    message = last if last.answers is None else messages.by_key(transaction, conversation.world, last.answers)
    if message is None:
        raise ConflictError("The message that this reply answered was deleted, so it cannot be regenerated.")
    return message, last


def _next_greeting(
    transaction: Transaction,
    timeline: Timeline,
    conversation: Conversation,
    actor: LoadedCharacter,
    shown: StoredMessage,
) -> StoredMessage:
    transaction.lock_world(conversation.world)
    if len(actor.character.greetings) < 2:
        raise ConflictError(f"{actor.character.name} has no other greeting.")
    number = (shown.extras["greeting"] + 1) % len(actor.character.greetings)
    if messages.newest(transaction, conversation) != shown:
        raise ConflictError("The greeting has been answered. Rewind to it first.")
    for sibling in messages.siblings(transaction, conversation, shown):
        if sibling.extras.get("greeting") == number:
            timeline.rewind(transaction, conversation, sibling.key)
            return replace(sibling, live=True)
    timeline.rewind(transaction, conversation, shown.parent)
    player = conversations.find_player(transaction, conversation.world, shown.player)
    given = messages.given_with(transaction, conversation.world, shown)
    return greet(transaction, timeline, conversation, actor, player, number, shown.at, given)
