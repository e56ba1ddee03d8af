"""Turns a played conversation into a rehearsal, or one of its replies into a check."""

import json
import os
from pathlib import Path

from greenroom.cast.catalog import LoadedCharacter
from greenroom.errors import InputError
from greenroom.project.documents import as_yaml
from greenroom.project.files import write_new
from greenroom.scenario import stories
from greenroom.scenario.state import StoryState, difference
from greenroom.scenario.stories import RunOutcome
from greenroom.storage.database import Transaction
from greenroom.timeline import messages
from greenroom.timeline.conversations import Conversation
from greenroom.timeline.messages import StoredMessage
from greenroom.types import Json, JsonObject, Player

_CHECK_HISTORY = 20


def record_turns(
    transaction: Transaction, conversation: Conversation, actor: LoadedCharacter, player: Player
) -> JsonObject:
    live = messages.heard(transaction, conversation, actor.id, None, last=None)
    series = stories.find(transaction, conversation, actor.id, player.id, actor.settings).series
    runs = {each.message: each.step for each in stories.since(transaction, series, 0) if each.character == actor.id}
    own = [message for message in live if message.kind == "character" and message.speaker_id == actor.id]
    replies = {message.answers: message.text for message in own}
    greeting = own[0].text if own and own[0] is live[0] else ""
    turns, last = [], StoryState()
    for message in live:
        step = runs.get(message.key)
        if step and (run := step.outcome) and "answers" in run.account:
            # As the run left it: what went before may have been taken back since.
            after = step.story_state if step.changes is None else run.start.changed(step.by_the_tree)
            facts = messages.given_with(transaction, conversation.world, message).get("facts")
            turn = {"say": message.text, **_inputs(run, last, actor.id), "facts": facts}
            turn |= {"reply": replies.get(message.key), "expect": _expectation(run, after.state)}
            turns.append({key: value for key, value in turn.items() if value not in (None, {}, []) or key == "answers"})
            last = after
    if not turns:
        raise InputError("The scenario has not run in this conversation yet, so there is nothing to rehearse.")
    scenario = str(actor.tree_file or actor.character.document.file)
    cast = {"user": player.name, "char": actor.character.macros(player.name).char, "seed": last.track(actor.id).seed}
    return {"id": conversation.name, "scenario": scenario, **cast, "greeting": greeting, "turns": turns}


def write_rehearsal(rehearsal: JsonObject, path: Path) -> None:
    write_new(path, rehearsal_text(rehearsal, path))


def rehearsal_text(rehearsal: JsonObject, path: Path) -> str:
    try:
        scenario = Path(os.path.relpath(rehearsal["scenario"], path.resolve().parent)).as_posix()
    except ValueError:
        # On Windows, no relative path leads to another drive.
        scenario = rehearsal["scenario"]
    data = {**rehearsal, "id": path.stem, "scenario": scenario}
    as_json = path.suffix.lower() == ".json"
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n" if as_json else as_yaml(data)


def _inputs(outcome: RunOutcome, last: StoryState, character: str) -> JsonObject:
    account, track = outcome.account, outcome.start.track(character)
    cleared = bool(last.track(character).cooldowns) and not track.cooldowns
    values, removed = difference({} if cleared else last.state, outcome.start.state)
    return {
        "turn": track.turn + 1,
        "at": account["now"],
        "sentiment": account["sentiment"],
        "standings": account.get("standings", {}),
        "set_state": values,
        "clear_state": cleared or removed,
        "answers": {question: _answer(answer) for question, answer in account["answers"].items()},
        "rolls": account["rolls"],
    }


def _answer(answer: JsonObject) -> Json:
    """The confidence decides whether an answer is cached, so it is part of the script."""
    if answer["value"] is None or answer["confidence"] is None:
        return answer["value"]
    return {"answer": answer["value"], "confidence": answer["confidence"]}


def _expectation(outcome: RunOutcome, state: JsonObject) -> JsonObject:
    return {"vars": outcome.vars, "scenarios": outcome.scenarios, "state": state}


def record_check(
    transaction: Transaction, conversation: Conversation, actor: LoadedCharacter, reply: StoredMessage
) -> JsonObject:
    """The scene that a reply was written in, with its direction. It has no `expect` yet."""
    message = reply.answers and messages.by_key(transaction, conversation.world, reply.answers)
    if not message or message.kind != "player":
        raise InputError("Only a reply to a player's message can be kept as a check.")
    stored = stories.run_for(transaction, conversation.world, actor.id, message.key)
    run = stored.step.outcome if stored else None
    earlier = messages.heard(transaction, conversation, actor.id, message.key, _CHECK_HISTORY)
    speakers = {"player": "user", "event": "event"}
    history = [
        {speakers.get(each.kind) or ("char" if each.speaker_id == actor.id else each.speaker_id): as_literal(each.text)}
        for each in earlier
        if each.kind != "cue" and each.text
    ]
    scene: JsonObject = {"character": actor.id, "player": message.speaker, "history": history, "say": message.text}
    if stored and run:
        directions = [*map(as_literal, run.scenarios)]
        nodes = actor.tree.nodes if actor.tree else ()
        labels = {var.name: var.label for node in nodes for _, block in node.blocks() for var in block.create_vars}
        shown = {labels.get(name) or name: value for name, value in run.vars.items() if value >= 0}
        # With neither, the tree runs again, from where it began.
        state = stored.step.story_state.state if directions or shown else run.start.state
        scene |= {"direction": directions, "vars": shown, "state": state, "sentiment": run.account.get("sentiment")}
    scene["facts"] = messages.given_with(transaction, conversation.world, message).get("facts")
    return {key: value for key, value in scene.items() if value not in (None, [], {})}


def as_literal(text: str) -> str:
    """A scene's lines are expanded, and these were said as they stand."""
    return text.replace("{{", r"\{\{").replace("}}", r"\}\}")
