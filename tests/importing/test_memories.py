"""Chats and journals become what a character recalls."""

from greenroom.testing import ScriptedModel

from support.importing import chat, contents, png_card, told, write

TALK = [
    ("Odile", "Evening."),
    ("Ann", "Thank you! What is your sister called?"),
    ("Odile", "<think>Say Vera?</think>My sister is Nell.", {"swipes": ["My sister is Mara.", "-"], "swipe_id": 1}),
    ("Ann", "My sister is a spy.", {"is_system": True}),
    ("System", "The ferry bell rings.", {"extra": {"type": "narrator"}}),
]


async def texts(engine, conversation):
    return [message.text for message in await engine.messages(conversation=conversation)]


async def test_only_the_chosen_swipes_become_memories_and_only_for_that_player(open_engine, tmp_path):
    model = ScriptedModel()
    engine = await open_engine(model, "[journal]\nevery = 2\n")
    log = chat(*TALK, integrity="c1", note_prompt="Be sad.", scenario="")
    report = await engine.imports.run(write(tmp_path, {"log.txt": log}) / "log.txt")
    assert told(report, "skipped") == "1 hidden message.\nthe chat's author's note."
    stored = await engine.messages(conversation="c1")
    assert [(each.kind, each.text) for each in stored[2:]] == [
        ("character", "My sister is Nell."),
        ("event", "The ferry bell rings."),
    ]
    assert (stored[1].id, stored[1].at) == ("2025-03-01T10:01:00.000Z", "2025-03-01T10:01:00+00:00")
    await engine.drain()
    assert (model.requests, model.rated) == ([], [])

    for player in ("Ann", "Bo"):
        await engine.send("How is your sister?", player=player, conversation=player, private=True)
    anns, bos = model.prompts()
    assert [name for name in ("Nell", "Mara", "Vera", "spy") if name in anns] == ["Nell"]
    assert "Nell" not in bos


async def test_a_chat_that_grew_is_continued_but_later_play_is_never_undone(open_engine, tmp_path):
    engine, file = await open_engine(ScriptedModel()), tmp_path / "log.jsonl"

    async def bring(*more):
        file.write_text(chat(*TALK[:3], *more, integrity="c1"), encoding="utf-8")
        return [item.status for item in (await engine.imports.run(file)).items]

    assert await bring() + await bring() == ["added", "present"]
    assert await bring(("Ann", "And your brother?")) + await bring() == ["added", "present"]
    stored = await engine.messages(conversation="c1")
    assert len(stored) == 4
    await engine.delete(stored[2].id, conversation="c1")
    played = await texts(engine, "c1")
    assert await bring(("Ann", "And your brother?")) == ["present"]
    assert await bring(("Ann", "And your brother?"), ("Odile", "Drowned.")) == ["skipped"]
    assert (await texts(engine, "c1"), await engine.conversations()) == (played, ["c1"])


async def test_a_branch_with_its_parents_id_replaces_nothing(open_engine, tmp_path):
    engine = await open_engine(ScriptedModel())
    branch = chat(*TALK[:2], ("Odile", "I have none."), ("Ann", "Oh."), integrity="c1", main_chat="log")
    source = write(tmp_path / "in", {"log.jsonl": chat(*TALK[:3], integrity="c1"), "log - Branch #1.jsonl": branch})
    assert [item.status for item in (await engine.imports.run(source)).items] == ["added"] * 2
    assert [item.status for item in (await engine.imports.run(source)).items] == ["present"] * 2
    assert [(await texts(engine, name))[-1] for name in await engine.conversations()] == ["My sister is Nell.", "Oh."]


async def test_a_branch_that_comes_in_a_later_import_replaces_nothing(open_engine, tmp_path):
    engine, source = await open_engine(ScriptedModel()), tmp_path / "in"

    async def bring(name, *messages):
        write(source, {name: chat(*TALK[:2], *messages, integrity="c1")})
        return [item.status for item in (await engine.imports.run(source / name)).items]

    assert await bring("log.jsonl", TALK[2]) == ["added"]
    assert await bring("Branch #1.jsonl", ("Odile", "I have none."), ("Ann", "Oh.")) == ["added"]
    assert await bring("Branch #2.jsonl", ("Odile", "Why?")) == ["added"]
    assert await bring("renamed.jsonl", TALK[2]) == ["present"]
    assert {item.status for item in (await engine.imports.run(source)).items} == {"present"}
    assert await bring("Branch #2.jsonl", ("Odile", "Why?"), ("Ann", "No reason.")) == ["added"]
    endings = [(await texts(engine, name))[-1] for name in await engine.conversations()]
    assert sorted(endings) == ["My sister is Nell.", "No reason.", "Oh."]


async def test_a_chat_with_no_card_waits_for_one(open_engine, tmp_path):
    engine = await open_engine(ScriptedModel())
    files = {"log.jsonl": chat(("Ann", "I keep bees."), ("Ilse", "Sweet.")), "Ilse.png": png_card("Ilse")}
    source = write(tmp_path / "in", files)
    assert "Ilse has no card here" in told(await engine.imports.run(source / "log.jsonl"), "note")
    assert await engine.recall("bees", character="odile", player="Ann", conversation=None) == []
    assert told(await engine.imports.run(source), "present").startswith("2 messages")
    await engine.cast.put("st:Ilse")
    await engine.imports.run(source / "log.jsonl", character="st:Ilse")
    await engine.imports.run(source / "log.jsonl", character="odile", player="Annie")
    for id, player in (("Ilse", "Ann"), ("st:Ilse", "Ann"), ("odile", "Annie")):
        assert (await engine.recall("bees", character=id, player=player, conversation=None))[0].text == "I keep bees."


async def test_each_versions_dates_are_read(open_engine, tmp_path):
    engine = await open_engine(ScriptedModel())
    dates = [
        1687184400000,
        "1687184400",
        "2023-06-19T14:20:00.000Z",
        "June 19, 2023 2:20pm",
        "2023-6-19 @14h 20m 00s 682ms",
    ]
    for number, written in enumerate(dates):
        log = chat(
            ("Odile", "Hi", {"send_date": written}), ("Ann", "Hi", {"send_date": "Tuesday"}), integrity=f"c{number}"
        )
        await engine.imports.run(write(tmp_path, {"log.jsonl": log}) / "log.jsonl")
        line, undated = await engine.messages(conversation=f"c{number}")
        # Those with no zone are in the computer's own. A line with no date takes that of the line before.
        assert (line.at[:10] in ("2023-06-19", "2023-06-20"), undated.at) == (True, line.at), written


async def test_trinitys_journal_reaches_discord_only_where_the_admin_says(open_engine, tmp_path):
    engine = await open_engine(ScriptedModel())
    files = {
        ".agentforge/personas/default.yaml": "Name: Vesper\nDescription: |+\n  A moth.\nUsername: Vesper\n",
        "Journal/2024-08-01.md": "## August 1, 2024\nKit told me about the telescope.",
        "Journal/2024-08-01_1.md": "## August 1, 2024\nKit confided a fear of geese.",
        "README.md": "Not knowledge.",
        "In/2020-02-02.md": "Moths have no stomach.",
    }
    source = write(tmp_path / "Trinity", files)
    report = await engine.imports.run(source)
    assert "--world discord" in told(report, "note")
    assert b'[characters.Vesper]\nmind = "deep"' in contents(engine.folder)["greenroom.toml"]
    assert [name for name in contents(engine.folder) if "knowledge/" in name] == ["knowledge/2020-02-02.md"]
    assert await engine.memory.added(world="discord") == []
    assert "Add --character" in told(await engine.imports.run(source / "Journal"), "failed")

    for name, where in (("2024-08-01.md", {"circle": "42"}), ("2024-08-01_1.md", {"player": "7"})):
        await engine.imports.run(source / "Journal" / name, world="discord", character="vesper", **where)

    async def known(**where):
        found = await engine.recall("Kit", character="Vesper", world="discord", conversation=None, **where)
        return [word for word in ("telescope", "geese") if any(word in memory.text for memory in found)]

    assert await known(circle="42") == ["telescope"]
    assert await known(circle="dm", player="7") == ["geese"]
    assert await known(circle="43") == await known(circle="dm", player="8") == []

    first, _ = await engine.memory.added()
    assert first.at.startswith("2024-08-01")
    await engine.memory.delete(first.id)
    assert told(await engine.imports.run(source), "added") == ""
    assert len(await engine.memory.added()) == 1
