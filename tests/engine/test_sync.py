"""A client keeps the chat, and the engine follows it."""

import asyncio
from dataclasses import asdict

import pytest

from greenroom import ConflictError, InputError, NotFoundError
from greenroom.testing import ScriptedModel
from greenroom.timeline import conversations, messages
from greenroom.timeline.syncing import applying

from support.gates import Gate, numbered
from support.memory import scribe, short_mending_delay  # noqa: F401
from support.server import bearer, serving
from support.statements import watched
from support.syncing import history, sync, texts

COUNT = {"type": "increment_state", "data": {"runs": 1}}
RATINGS = {"fool": "NEGATIVE", "thanks": "POSITIVE"}


async def play(engine, *lines, **options):
    """Syncs and asks for notes at each of the player's lines, as a client does."""
    for end, message in enumerate(history(*lines), 1):
        ids = await sync(engine, *lines[:end], **options)
        if message["kind"] == "player":
            await engine.notes(player="Ann")
    await engine.drain()
    return ids


async def standing(engine):
    await engine.drain()
    state = (await engine.scenarios.state(player="Ann")).state
    return state.get("runs", 0), await engine.relationships.get(player="Ann")


async def recalled(engine, query):
    await engine.drain()
    return " ".join(memory.text for memory in await engine.recall(query, player="Ann"))


async def statements_of(work):
    with watched() as seen:
        await work
    return seen.sql


async def test_old_history_is_remembered_and_only_the_newest_exchange_is_rated_and_written_about(open_engine):
    model = scribe()
    engine = await open_engine(model, "[notepad]\nevery = 1\n[journal]\nevery = 2\n")
    old = ["a:Welcome.", "u:I keep bees.", "a:Good.", "e:Thunder rolls.", "u:And goats.", "a:Fine."]
    await sync(engine, *old, "u:I need a boat.")
    await sync(engine, *old, "u:I need a boat.", "a:Take mine.")
    assert "I keep bees." in await recalled(engine, "bees")
    assert model.rated == ["I need a boat."]
    written = " ".join(model.prompts("notepad") + model.prompts("journal"))
    assert "bees" not in written
    assert "I need a boat." in model.prompts("notepad")[0]
    assert "Take mine." in model.prompts("journal")[0]

    calls = len(model.requests)
    for name, option in (("import", {"old": True}), ("off", {"sentiment": False, "memory": False})):
        await sync(engine, "u:Hello.", "a:Hm.", conversation=name, **option)
        await sync(engine, "u:Hello there.", "a:Hm.", conversation=name, **option)
    await engine.drain()
    assert (model.rated, len(model.requests)) == (["I need a boat."], calls)


async def test_swipes_and_branches_come_back_with_their_records_and_no_model_call(open_engine):
    model = ScriptedModel(ratings=RATINGS)
    engine = await open_engine(model, tree=COUNT)
    chat = ["a:Welcome.", "u:Hello.", "a:My sister is Mara.", "u:Many thanks.", "a:Aye."]
    branch = ["a:Welcome.", "u:Hello.", "a:I have no kin.", "u:You fool.", "a:Hm.", "u:Twice a fool."]
    ids = await play(engine, *chat)
    await play(engine, *branch)
    rated = len(model.rated)
    assert await standing(engine) == (3, 0.3)
    assert "Mara" not in await recalled(engine, "sister Mara")

    assert await sync(engine, *chat) == ids
    assert await standing(engine) == (2, 0.6)
    assert "Mara" in await recalled(engine, "sister Mara")
    assert [each.text for each in await engine.alternatives(ids[2])] == ["My sister is Mara.", "I have no kin."]

    assert await sync(engine) == []
    assert (await texts(engine), await standing(engine)) == ([], (0, 0.5))
    await sync(engine, *branch)
    assert await standing(engine) == (3, 0.3)
    assert len(model.rated) == rated == 4


@pytest.mark.parametrize("with_ids", [True, False])
async def test_changes_in_the_middle_leave_later_messages_and_state_standing(open_engine, with_ids):
    model = ScriptedModel(ratings=RATINGS)
    engine = await open_engine(model, tree=COUNT)

    def chat(*lines):
        return [line if with_ids else line.partition("=")[2] for line in lines]

    start, end = chat("1=a:Welcome."), chat("4=u:Many thanks.", "5=a:Aye.", "6=u:Farewell.")
    whole = [*start, *chat("2=u:The password is oak, fool.", "3=a:Noted."), *end]
    ids = await play(engine, *whole)

    assert await sync(engine, *start, *chat("2=u:The password is ash.", "3=a:Noted."), *end) == ids
    assert await standing(engine) == (3, 0.6)
    assert "oak" not in await recalled(engine, "password")

    assert await sync(engine, *start, *end) == [ids[0], *ids[3:]]
    assert "password" not in await recalled(engine, "password")

    inserted = await sync(engine, *start, *chat("7=e:A heron lands.", "8=a:Look!"), *end)
    assert inserted[3:] == ids[3:]
    assert await texts(engine) == ["Welcome.", "A heron lands.", "Look!", "Many thanks.", "Aye.", "Farewell."]
    assert "heron" in await recalled(engine, "heron")

    # As when the client goes back to a branch that shares these messages and never had the changes.
    rated = len(model.rated)
    assert await sync(engine, *whole) == ids
    assert await standing(engine) == (3, 0.5)
    assert "oak" in await recalled(engine, "password")
    assert len(model.rated) == rated


async def test_a_text_that_was_edited_away_before_its_rating_is_rated_when_it_returns(open_engine):
    engine = await open_engine(ScriptedModel(ratings=RATINGS), background=False)
    await sync(engine, "1=u:You fool.")
    await sync(engine, "1=u:You there.")
    assert (await standing(engine))[1] == 0.5
    await sync(engine, "1=u:You fool.")
    assert (await standing(engine))[1] == 0.4


async def test_what_counts_as_the_same_message(open_engine):
    engine = await open_engine(ScriptedModel())
    chat = ["a:Welcome.", "u:go on", "a:One.", "u:go on", "a:Two.", "u:go on", "a:Three."]
    ids = await sync(engine, *chat)

    assert await sync(engine, "u: go\r\non ", "a:Three.") == ids[-2:], "a missing start, and other spacing"
    assert await sync(engine, "u:go on", "a:Three. And four.") == ids[-2:], "a continued reply"
    assert (await sync(engine, "a:Two.", "u:go on", "a:Five."))[-1] not in ids, "a swipe"
    assert await texts(engine) == [line[2:] for line in chat[:-1]] + ["Five."]
    assert await sync(engine, *chat[:4]) == ids[:4], "a rewind to a repeated line"

    await sync(engine, *chat)
    assert (await sync(engine, "a:Welcome.", "u:Wait.", "a:Yes?", "u:Now.", "a:Well.", "u:go on"))[-1] not in ids
    assert await sync(engine, *chat) == ids

    assert await sync(engine, "x=a:Welcome.", "y=u:go on", "z=a:One.") == ["x", "y", "z"], "ids that come late"
    assert await sync(engine, *chat) == ["x", "y", "z", *ids[3:]]
    assert await sync(engine, "x=a:Welcome.", "z=a:One.", "y=u:go on") == ["x", "z", "y"], "under another parent"
    assert [message.id for message in await engine.messages()] == ["x", "z", "y"]


async def test_an_old_branch_does_not_capture_a_history_that_was_only_edited(open_engine):
    engine = await open_engine(ScriptedModel(), tree=COUNT)
    await sync(engine, "u:Hello.", "a:Go away.")
    later = ["u:A boat?", "a:Aye.", "u:How much?"]
    ids = await play(engine, "u:Hello.", "a:Come in.", *later)
    assert await sync(engine, "u:Hello.", "a:Go away.", *later) == ids
    assert (await standing(engine))[0] == 3


async def test_what_the_engine_lists_can_be_synced_back(open_engine):
    engine = await open_engine(ScriptedModel(["Aye.", "", "", "Well met.", "Fog."]), characters=("odile", "bran"))
    await engine.send("Hello.", player="Ann", character="odile")
    assert (await engine.send("Hello?", player={"id": "7", "name": "Bo"}, character="bran")).reply is None
    await engine.scenes.speak("Greet them.", player="Ann", character="bran")
    await engine.scenes.event("rang the bell", who="Ann", present=["odile"], remark=False)
    await engine.scenes.idle(players=["Ann"], present=["odile"], always=True)
    before = await engine.messages()

    ids = [message.id for message in before]
    assert await engine.sync([asdict(message) for message in before]) == ids
    assert await engine.sync([{"speaker": each.speaker, "text": each.text} for each in before[:4]]) == ids[:4]
    assert await engine.sync([asdict(message) for message in before]) == ids
    assert await engine.messages() == before


async def test_in_a_group_one_rating_moves_all_who_answer_and_the_absent_know_nothing(open_engine):
    model = ScriptedModel(ratings=RATINGS)
    engine = await open_engine(model, characters=("odile", "bran", "dora"))
    chat = history("u:Many thanks for the map.", "odile:Aye.", "bran:Hm.")
    chat.append({"role": "assistant", "speaker": "A Stranger", "text": "Evening."})
    for end, speaking in enumerate(["odile", "bran", "bran", "bran"], 1):
        await engine.sync(chat[:end], character=speaking, player="Ann", present=["odile", "bran"])
    await engine.drain()

    assert [each.speaker for each in await engine.messages()] == ["Ann", "Odile", "Bran", "A Stranger"]
    assert {each.character: each.value for each in await engine.relationships.all()} == {"odile": 0.6, "bran": 0.6}
    assert len(model.rated) == 1
    assert await engine.recall("map", character="bran")
    assert not await engine.recall("map", character="dora")


async def test_a_sync_during_a_turn_discards_the_reply_only_if_its_message_goes(open_engine):
    gates = [Gate(), Gate()]
    engine = await open_engine(ScriptedModel(lambda request: gates[0].then("Aye.")))
    turn = asyncio.create_task(engine.send("Hello.", player="Ann"))
    await gates[0].reached()
    await sync(engine, "u:Hello.")
    gates.pop(0).open()
    assert (await turn).reply.text == "Aye."

    turn = asyncio.create_task(engine.send("A boat?", player="Ann"))
    await gates[0].reached()
    await sync(engine, "u:Hello.", "a:Aye.", "u:A raft?")
    gates[0].open()
    with pytest.raises(ConflictError):
        await turn
    assert await texts(engine) == ["Hello.", "Aye.", "A raft?"]


async def test_the_engine_can_go_on_from_a_synced_history(open_engine):
    model = ScriptedModel(numbered())
    engine = await open_engine(model)
    await sync(engine, "a:Welcome.", "u:I keep bees.", "a:Good.", old=True)
    assert (await engine.regenerate()).reply.text == "Reply 1."
    await engine.send("Well?", player="Ann")
    assert "Ann: I keep bees.\nReply 1." in model.prompts()[-1]


async def test_background_calls_wait_while_the_client_generates(open_engine):
    model = ScriptedModel()
    engine = await open_engine(model)
    await sync(engine, "u:Hello.", generating=True)
    assert ((await engine.drain()).pending, model.rated) == (1, [])
    await sync(engine, "u:Hello.", "a:Aye.")
    assert ((await engine.drain()).pending, model.rated) == (0, ["Hello."])


async def test_an_unchanged_history_costs_the_same_few_statements_at_any_length(open_engine):
    engine = await open_engine(ScriptedModel(), background=False)
    costs = []
    for length in (4, 60):
        lines = [f"{'ua'[number % 2]}:Line {number // 2 % 7}." for number in range(length)]
        await sync(engine, *lines, conversation=f"c{length}")
        costs.append(await statements_of(sync(engine, *lines, conversation=f"c{length}")))
    assert costs[0] == costs[1]
    assert not [each for each in costs[1] if each.startswith(("UPDATE messages", "INSERT INTO messages", "UPDATE rev"))]


async def test_a_bad_history_is_refused_whole(open_engine):
    engine = await open_engine(ScriptedModel())
    await sync(engine, "u:Hello.", private=True)
    good = history("1=u:Other words.")
    for bad, error, words in [
        ("Hello.", InputError, r"messages\[1\]: should be a mapping"),
        ({"text": "Hi."}, InputError, "kind should be player, character or event"),
        ({"kind": "player", "text": 5}, InputError, r"messages\[1\]: text should be a string"),
        ({"kind": "player", "text": "Hi.", "at": "noon"}, InputError, "ISO time"),
        ({"kind": "player", "text": "Hi.", "id": 1}, InputError, r"that of messages\[0\] too"),
        ({"kind": "player", "text": "Hi.", "present": ["odil"]}, NotFoundError, "odile"),
        ({"kind": "player", "text": "Hi.", "speaker_id": "bo"}, ConflictError, "private"),
    ]:
        with pytest.raises(error, match=words):
            await engine.sync([*good, bad], player="Ann")
    with pytest.raises(InputError, match="which player"):
        await engine.sync(good)
    assert await texts(engine) == ["Hello."]


async def test_sync_and_notes_over_http(open_engine):
    tree = {"type": "query", "data": "Has {{user}} paid?", "yes": {"add_scenarios": ["Cast off."]}}
    engine = await open_engine(ScriptedModel(), tree=tree)
    at, ann = "/v1/worlds/w/conversations/c", {"player": {"id": "7", "name": "Ann"}}
    chat = [{"id": "g", "role": "assistant", "text": "Welcome."}, {"id": 2, "kind": "player", "text": "A coin."}]
    async with serving(engine) as client:
        synced = await client.post(f"{at}/sync", json={"messages": chat, **ann})
        assert synced.json() == {"items": ["g", "2"], "next": None}
        listed = (await client.get(f"{at}/messages")).json()["items"]
        assert (await client.post(f"{at}/sync", json={"messages": listed})).json() == synced.json()

        as_sent = [{"character": "odile", "text": "Welcome."}, {"role": "user", "content": "A coin.", **ann}]
        assert (await client.post(f"{at}/sync", json={"messages": as_sent})).json() == synced.json()

        asking = (await client.post(f"{at}/notes", json={**ann, "judge": "client"})).json()
        assert [each["text"] for each in asking["questions"]] == ["Has Ann paid?"]
        answered = {**ann, "judge": "client", "answers": {"Has Ann paid?": "Yes."}}
        notes = (await client.post(f"{at}/notes", json=answered)).json()
        assert (notes["message"], notes["scenario"]["scenarios"]) == ("2", ["Cast off."])
        plain = bearer(await engine.tokens.create("plain", worlds=["w"]))
        assert notes["why"]["asked"] == ["Has Ann paid?"]
        assert (await client.post(f"{at}/notes", json={"player": "7"}, headers=plain)).json() == {**notes, "why": None}

        await engine.scenarios.edit({"late": True}, player="7", world="w", conversation="c")
        streamed = await client.post(f"{at}/notes", json={**ann, "stream": True}, headers=plain)
        stage, result = streamed.text.strip().split("\n\n")
        assert stage.startswith("event: stage") and '"questions": ["Has Ann paid?"]' in stage
        assert result.startswith("event: result") and '"why": null' in result

        refused = await client.post(f"{at}/sync", json={"messages": [{**chat[0], "presnt": []}]})
        assert (refused.status_code, refused.json()["error"]["message"]) == (
            422,
            "messages.0.presnt: there is no such field.",
        )


async def test_a_deleted_message_that_returns_is_told_once_in_journal_and_notepad(open_engine):
    engine = await open_engine(scribe(), "[notepad]\nevery = 1\n[journal]\nevery = 4\n")
    chat = ["u:I keep bees.", "a:Good.", "u:And goats.", "a:Fine."]
    for end in (2, 4):
        await sync(engine, "a:Welcome.", *chat[:end])
        await engine.drain()

    for lines, bees in ((chat[1:], 0), (chat, 1)):
        await sync(engine, "a:Welcome.", *lines)
        await engine.drain()
        for writings in (await engine.memory.journal(), await engine.memory.notepads()):
            text = " ".join(each.text for each in writings)
            assert (text.count("bees"), text.count("goats")) == (bees, 1)


async def test_a_long_first_history_lets_others_write_and_is_stored_as_a_short_one_is(open_engine, monkeypatch):
    model = ScriptedModel(ratings=RATINGS)
    engine = await open_engine(model)
    lines = ["a:Welcome.", *(f"{who}:{text} {n}" for n in range(6) for who, text in (("u", "fool"), ("a", "Hm")))]

    async def stored(conversation):
        def read(transaction):
            found = messages.live(transaction, conversations.require(transaction, "default", conversation))
            places = {each.key: place for place, each in enumerate(found)}
            return [(each.text, each.player, each.character, places.get(each.answers), each.extras) for each in found]

        return await engine.database.read(read)

    await sync(engine, *lines, conversation="at once")
    monkeypatch.setattr(applying, "_STORED_AT_ONCE", 2)
    seen, write = [], engine.database.write

    async def looking_between(work, *arguments):
        if work.__name__ == "step":
            seen.append(len(await engine.messages()))
        return await write(work, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(engine.database, "write", looking_between)
        ids = await sync(engine, *lines)
    assert seen == [0, 2, 4, 6, 8, 10, 11]
    assert ids == [message.id for message in await engine.messages()]
    assert await stored("default") == await stored("at once")

    # A later history does not overtake one that is still being stored.
    await asyncio.gather(sync(engine, *lines, conversation="c"), sync(engine, *lines, "u:Bye.", conversation="c"))
    assert (await texts(engine, conversation="c"))[-3:] == ["fool 5", "Hm 5", "Bye."]
    await engine.drain()
    assert set(model.rated) == {"fool 5", "Bye."}
