import asyncio

import pytest

from greenroom import Completion

from support.gates import Gate
from support.memory import OFTEN, prompts_for, say, scribe, short_mending_delay, take_notes  # noqa: F401


async def written(engine):
    return [each.text for each in await engine.memory.notepads()], [each.text for each in await engine.memory.journal()]


async def test_by_default_a_notepad_follows_10_messages_and_an_entry_100(open_engine):
    model, counts = scribe(), []
    engine = await open_engine(model)
    for number in range(50):
        await engine.send("Overheard.", player="Ann", reply=False)
        await say(engine, f"Line {number}.")
        counts.append((len(model.sent("notepad")), len(model.sent("journal"))))
    assert counts == [((number + 1) // 10, 2 * (number == 49)) for number in range(50)]
    assert "Overheard" not in "".join(model.prompts("notepad") + model.prompts("journal"))
    entry, reflection = model.prompts("journal")
    assert all(words in entry for words in ("Odile runs the ferry", "Ann: Line 0.", "Ann: Line 49.", "Odile: Aye."))
    assert "Dear diary: Ann: Line 0." in reflection


async def test_a_notepad_builds_on_the_last_and_reaches_only_its_players_prompts(open_engine):
    model = scribe(notepad=[{"notepad": "Lives in Bree."}, {"notepad": "Lives in Dale."}])
    engine = await open_engine(model, "[notepad]\nevery = 2")
    await say(engine, "One.", "Two.", "Three.", "Four.")
    second = model.prompts("notepad")[1]
    assert ("Lives in Bree." in second, "Ann: Three." in second, "Ann: Two." in second) == (True, True, False)
    prompt = await prompts_for(engine, model, "Hello.", conversation="inn")
    assert ("Lives in Dale." in prompt, "Bree" in prompt) == (True, False)
    assert "Dale" not in await prompts_for(engine, model, "Hello.", player="Bob")


@pytest.mark.parametrize(
    "unusable",
    [
        "",
        "I cannot help with that.",
        {"notepad": "..."},
        '{"notepad": "Lives in',
        Completion('{"notepad": "Lives in', "length"),
    ],
)
async def test_an_unusable_answer_keeps_the_old_notepad_and_is_tried_again(open_engine, unusable):
    gate = Gate()
    answers = [{"notepad": "Old."}, unusable]
    model = scribe(notepad=lambda request: answers.pop(0) if answers else gate.then({"notepad": "New."}))
    engine = await open_engine(model, "[notepad]\nevery = 1")
    await say(engine, "One.")
    await engine.send("Two.", player="Ann")
    await gate.reached()
    assert await written(engine) == (["Old."], [])
    gate.open()
    await engine.drain()
    assert await written(engine) == (["New."], [])


async def test_a_swiped_reply_is_in_no_later_prompt_notepad_or_journal(open_engine):
    model = scribe(["Aye.", "My sister is Mara.", "I have no kin."])
    engine = await open_engine(model, OFTEN)
    first = (await say(engine, "Hello.", "Have you a sister?"))[-1]
    assert "Mara" in str(await written(engine))
    already = len(model.requests)
    await engine.regenerate()
    await say(engine, "Tell me of your sister.", "Your sister?")
    assert "Mara" not in str(model.requests[already:]) + str(await written(engine))
    assert "no kin" in (await written(engine))[1][0]

    already = len(model.requests)
    await engine.rewind(first.reply.id)
    await engine.drain()
    assert (["Mara" in entry for entry in (await written(engine))[1]], len(model.requests)) == ([True], already)


async def test_an_edit_reaches_recall_the_notepad_and_the_journal(open_engine):
    model = scribe()
    engine = await open_engine(model, OFTEN)
    turns = await say(engine, "The password is oak.", "Two.", "Three.", "Four.")
    await engine.edit(turns[0].message.id, "The password is ash.")
    assert "oak" not in str(await written(engine)) + str(await engine.recall("password", k=50))
    await engine.drain()
    (notepad,), (mended, standing) = await written(engine)
    assert all(words in notepad for words in ("ash", "Two.", "Four."))
    assert ("ash" in mended, "Two." in mended, "Three." in standing) == (True, True, True)
    prompt = await prompts_for(engine, model, "What is the password?")
    assert ("in your journal: Dear diary: Ann: The password is ash" in prompt, "oak" in prompt) == (True, False)


async def test_a_burst_of_deletions_costs_one_rewrite_each_and_the_older_notepad_serves_meanwhile(open_engine):
    model = scribe()
    engine = await open_engine(model, "[notepad]\nevery = 3\n[journal]\nevery = 18", background=False)
    turns = await say(engine, *(f"Line {number}." for number in range(9)))
    model.requests.clear()
    for turn in turns[4:8]:
        await engine.delete(turn.message.id)
    assert await written(engine) == (["Noted: Ann: Line 0. Ann: Line 1. Ann: Line 2."], [])
    await engine.drain()
    assert sorted(request.role for request in model.requests) == ["journal", "journal", "notepad"]
    for (text,) in await written(engine):
        assert [f"Line {number}." in text for number in range(9)] == [number not in range(4, 8) for number in range(9)]


async def test_a_notepad_that_finishes_after_its_message_was_deleted_is_written_again(open_engine):
    gate = Gate()
    engine = await open_engine(scribe(notepad=lambda request: gate.then(take_notes(request))), "[notepad]\nevery = 2")
    turns = [await engine.send(text, player="Ann") for text in ("A secret.", "A fact.")]
    await gate.reached()
    await engine.delete(turns[0].message.id)
    gate.open()
    await engine.drain()
    assert await written(engine) == (["Noted: Ann: A fact."], [])


async def test_a_rewind_in_one_conversation_leaves_the_others_in_the_journal(open_engine):
    engine = await open_engine(scribe(), OFTEN)
    await say(engine, "At the dock.", conversation="dock")
    await say(engine, "At the inn.", "Later.", "Last.", conversation="inn")
    await engine.rewind(None, conversation="dock")
    await engine.drain()
    assert (await written(engine))[0] == ["Noted: Ann: At the inn. Ann: Later. Ann: Last."]
    assert (await written(engine))[1] == [
        "Dear diary: Ann: At the inn. Odile: Aye.",
        "Dear diary: Ann: Later. Odile: Aye. Ann: Last. Odile: Aye.",
    ]


async def test_what_does_not_fit_the_model_goes_into_a_second_entry(open_engine):
    model = scribe()
    model.context = 1024
    engine = await open_engine(model, "[journal]\nevery = 16\n[notepad]\nevery = 0")
    await say(engine, *(f"Tale{number} {'and so on ' * 40}" for number in range(8)))
    entries = (await written(engine))[1]
    assert len(entries) > 1
    assert [" ".join(entries).count(f"Tale{number} ") for number in range(8)] == [1] * 8


async def test_no_reply_waits_for_the_notepad_or_the_journal(open_engine):
    gate = Gate()
    held = {
        role: lambda request: gate.then({"notepad": "N.", "entry": "E.", "emotion": "calm"})
        for role in ("notepad", "journal")
    }
    engine = await open_engine(scribe(**held), OFTEN)
    for number in range(6):
        await engine.send(f"Line {number}.", player="Ann")
    await gate.reached()
    assert await written(engine) == ([], [])
    gate.open()
    await asyncio.wait_for(engine.drain(), 60)
    assert await written(engine) == (["N."], ["E."] * 3)


async def test_the_export_is_markdown_in_which_a_models_text_stays_text(open_engine):
    entry = {
        "title": "A\nday",
        "entry": "# Loud\n<script>x</script> ![](http://x)",
        "emotion": "calm",
        "inner_thought": "Hm.",
    }
    engine = await open_engine(scribe(journal=entry), OFTEN)
    await say(engine, "One.", "Two.", private=True, at="2030-05-17T10:00:00Z")
    await engine.memory.add("The toll is two coins.")
    assert await engine.memory.export() == (
        "# odile\n\n## Journal\n\n### 2030-05-17: A day (in private with Ann)\n\n"
        "\\# Loud\n\\<script>x\\</script> !\\[](http://x)\n\n> (calm) Hm.\n\n"
        "## Notepads\n\n### Ann (in private with Ann)\n\nNoted: Ann: One. Ann: Two.\n\n"
        "## Added memories\n\n- The toll is two coins. (in public)\n"
    )


async def test_a_model_that_ignores_the_schema_still_keeps_notes_and_a_journal(open_engine):
    entry = "Today a beekeeper came to the river. " * 4
    engine = await open_engine(scribe(notepad="Here they are:\n- Ann keeps bees.", journal=entry), OFTEN)
    await say(engine, "One.", "Two.")
    assert await written(engine) == (["Here they are:\n- Ann keeps bees."], [entry.strip()])


@pytest.mark.parametrize("answer", ["Nothing yet.", "None", "No changes."])
async def test_having_nothing_to_add_keeps_the_notepad(open_engine, answer):
    model = scribe(notepad=[{"notepad": "Keeps bees."}, {"notepad": answer}])
    engine = await open_engine(model, "[notepad]\nevery = 2")
    await say(engine, *"12345")
    assert (await written(engine), len(model.sent("notepad"))) == ((["Keeps bees."], []), 2)


async def test_a_mended_typo_does_not_become_the_newest_fact(open_engine):
    engine = await open_engine(scribe(), "[notepad]\nevery = 2")
    turns = await say(engine, "I live in Olso.", "I moved to Rome.")
    await engine.edit(turns[0].message.id, "I live in Oslo.")
    await engine.drain()
    assert (await written(engine))[0] == ["Noted: Ann: I live in Oslo. Ann: I moved to Rome."]


async def test_an_older_reply_is_regenerated_without_what_came_after_it(open_engine):
    model = scribe()
    engine = await open_engine(model, OFTEN)
    turns = await say(engine, "Where is the ferry?", "The ferry sank later.", "Later still.")
    await engine.regenerate(turns[0].reply.id)
    assert "later" not in model.prompts()[-1].lower()
