"""Replays what SillyTavern 1.19.0 really sent, in order, and checks what the model gets and what is stored."""

import json
from pathlib import Path

import pytest

from greenroom.testing import ScriptedModel

RECORDED = [
    json.loads(line)
    for line in (Path(__file__).parent / "data" / "sillytavern-requests.jsonl").read_text("utf-8").splitlines()
]
COUNT = {"type": "increment_state", "data": {"runs": 1}}
TREE = {"type": "sequence", "nodes": [COUNT, {"type": "add_scenarios", "data": ["This is run {{state::runs}}."]}]}
CARDS = {"characters/odile.yaml": "name: Odile Marsh\ndescription: She keeps the light.\n"}
CAST = {"characters": ("odile", "brannock"), "files": CARDS, "tree": TREE}
# The requests that are no part of a story, or that cannot be told from those without the snippet.
UNSTORED = {"impersonate", "quiet_gen", "quiet_summarize", "raw_genraw", "plain/continue"}
# For each stored request of a session: its chat, and which run of the scenario its notes come from.
SESSION = {
    "first_message": ("A", 1),
    "second_message": ("A", 2),
    "swipe": ("A", 2),
    "regenerate": ("A", 2),
    "continue": ("A", 2),
    "edit_earlier_then_send": ("A", 3),
    "delete_last_two_then_send": ("A", 3),
    "send_after_quiet": ("A", 4),
    # The line that the first run was for has been edited since, but its reply stands.
    "branch_then_send": ("A", 2),
    "new_chat_same_greeting": ("B", 1),
    "authors_note_and_lorebook_at_depth": ("B", 2),
    "stream_off": ("B", 3),
    "stop_mid_stream": ("B", 4),
    "send_after_stop": ("B", 5),
    "truncated_history": ("B", 6),
    "truncated_history_next_turn": ("B", 7),
}


class Replay:
    """Answers as the model did in the recording, so that each request holds the replies to those before it."""

    def __init__(self):
        self.reply = ""
        self.model = ScriptedModel(lambda request: self.reply)

    async def send(self, http, number, model):
        recorded, before = RECORDED[number], len(self.model.sent())
        self.reply = f"Reply {number}: the lamp turns."
        response = await http.post(recorded["path"], json={**recorded["body"], "model": model})
        assert response.status_code == 200, response.text
        if recorded["body"]["stream"]:
            *events, done = (line.removeprefix("data: ") for line in response.text.split("\n\n") if line)
            assert done == "[DONE]"
            choices = [choice for event in events for choice in json.loads(event)["choices"] if not choice["index"]]
            text = "".join(choice["delta"].get("content", "") for choice in choices)
        else:
            choices = response.json()["choices"][:1]
            text = choices[0]["message"]["content"]
        assert text == self.reply
        place = {name: choices[-1]["greenroom"][name] for name in ("world", "conversation")}
        return place, [(message.role, message.text) for message in self.model.sent()[before].messages]


def as_sent(number):
    return [(message["role"], message["content"]) for message in RECORDED[number]["body"]["messages"]]


def notes_in(prompt):
    return "".join(text for _, text in prompt if "<stage_notes>\n" in text)


def numbers_of(*groups):
    return [
        number
        for number, recorded in enumerate(RECORDED)
        if recorded["method"] == "POST" and recorded["case"].startswith(groups)
    ]


@pytest.mark.parametrize("model", ["director/odile", "odile"])
@pytest.mark.parametrize(("kind", "numbers"), [("plain", range(2, 23)), ("macros", range(28, 49))])
async def test_a_whole_session(open_engine, connect, model, kind, numbers):
    replay, chats = Replay(), {}
    engine = await open_engine(replay.model, background=False, **CAST)
    http = (await connect(engine)).http
    # With a type, or as the character, an empty send is a turn of its own. A bare director may be continuing.
    runs = SESSION | {"empty_send": ("A", 3)}
    if (kind, model) != ("plain", "director/odile"):
        runs |= {"empty_send": ("A", 4), "send_after_quiet": ("A", 5)}

    for number in numbers:
        full_case = RECORDED[number]["case"]
        case = full_case.removeprefix(f"{kind}/")
        place, prompt = await replay.send(http, number, model)
        if (full_case, model) == ("plain/raw_genraw", "odile"):
            assert place not in chats.values(), "a first line, as far as anyone can tell"
        elif {case, full_case} & UNSTORED:
            assert (place["world"], prompt) == (None, as_sent(number)), case
        else:
            chat, run = runs[case]
            assert chats.setdefault(chat, place) == place, case
            assert f"This is run {run}." in notes_in(prompt), case
            if model.startswith("director/") or case == "continue":
                assert [each for each in prompt if not notes_in([each])] == as_sent(number), case
            else:
                assert "She keeps the light." in prompt[0][1]
                assert "You voice" not in str(prompt)
        if case == "send_after_quiet":
            first = numbers[0]
            assert [message.text for message in await engine.messages(**chats["A"])] == [
                *(text for role, text in as_sent(number) if role != "system"),
                f"Reply {first + 11}: the lamp turns.",
            ]
    assert chats["A"]["world"] != chats["B"]["world"]
    assert [each.text for each in await engine.messages(**chats["B"]) if each.kind == "player"] == [
        "I knock the rain off my coat.",
        "What is in the cellar?",
        "I listen to the wind.",
        "Tell me a long story.",
        "Enough, thank you.",
        "What did I say first?",
        "And after that?",
    ]
    await engine.drain()
    assert replay.model.rated.count("Is there a key to the lamp room?") == 1


@pytest.mark.parametrize("model", ["director/odile", "odile"])
async def test_a_group_with_the_snippet(open_engine, connect, model):
    replay = Replay()
    engine = await open_engine(replay.model, background=False, **CAST)
    http = (await connect(engine)).http
    for number in numbers_of("macros/group"):
        place, prompt = await replay.send(http, number, model)
        assert "This is run 1." in notes_in(prompt)
    assert [(each.speaker_id, each.text) for each in await engine.messages(**place)] == [
        ("odile", "Wipe your boots, Tamsin."),
        ("brannock", "Tide is wrong, Tamsin."),
        ("admin", "Who has the key?"),
        ("odile", "Reply 52: the lamp turns."),
        ("brannock", "Reply 53: the lamp turns."),
    ]
    await engine.drain()
    assert replay.model.rated == ["Who has the key?"]
    assert {each.character for each in await engine.relationships.all(world=place["world"])} == {"odile", "brannock"}


async def test_every_other_request(open_engine, connect):
    replay = Replay()
    engine = await open_engine(replay.model, background=False, **CAST)
    http = (await connect(engine)).http
    stored = {}
    for number in [1, *range(23, 28), *range(54, len(RECORDED))]:
        if RECORDED[number]["method"] == "GET":
            assert len((await http.get(RECORDED[number]["path"])).json()["data"]) == 4
            continue
        place, prompt = await replay.send(http, number, "director/odile")
        assert [each for each in prompt if not notes_in([each])] == as_sent(number)
        assert bool(notes_in(prompt)) == bool(place["world"])
        said = await engine.messages(**place) if place["world"] else []
        stored[number] = place["world"], [(each.speaker, each.text) for each in said if each.kind == "player"]

    unstored = {RECORDED[number]["case"] for number, (world, _) in stored.items() if world is None}
    groups = {"plain/group_turn", "plain/group_swipe", "plain/group_regenerate"}
    assert unstored == {"plain/test_message_button", "options/postprocess_single", *groups}

    awkward = 'ユキ "Red" O\'Neil: #1'
    assert stored[59] == (stored[57][0], [(awkward, "Hello."), ("Tamsin", "Still here."), ("Tamsin", "Back again.")])
    assert [text for _, text in stored[60][1]] == ["Still here.", "Back again.", "What was that?"], "hidden messages"
    assert stored[61][0] != stored[57][0], "an id that was not expanded"
    assert stored[62][1] == [("Tamsin", "I knock.")]
    assert [text for _, text in stored[73][1]] == ["I knock.", "I sit.", "May I?", "Thanks."]
    assert len({stored[number][0] for number in range(74, 85)}) == 1, "a chat whose replies all failed"
    assert stored[85][0] == stored[86][0] == stored[87][0] != stored[88][0]
