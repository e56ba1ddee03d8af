"""What a character has at hand with no search: why it feels as it does, pinned memories, and when things were."""

import pytest

import greenroom
from greenroom import NotFoundError
from greenroom.testing import ScriptedModel

from support.memory import OFTEN, prompts_for, say, scribe, short_mending_delay  # noqa: F401
from support.projects import write_project

NO_SEARCH = "[recall]\nenabled = false\n"


async def deed(engine, what, sentiment=None, **where):
    return await engine.scenes.event(
        what, who="Ann", sentiment=sentiment, remark=False, **{"conversation": "square", **where}
    )


@pytest.mark.parametrize("greeting", ["Hello", "Are you cross with me?"])
@pytest.mark.parametrize("sentiment", [-0.2, None])
async def test_a_witness_has_the_deed_in_mind_in_another_conversation(open_engine, greeting, sentiment):
    engine = await open_engine(model := ScriptedModel())
    await deed(engine, "stole the bell", sentiment)
    assert "Ann stole the bell" in await prompts_for(engine, model, greeting)


async def test_what_moved_her_most_outlasts_lesser_things_and_keeps_to_who_may_know(open_engine):
    engine = await open_engine(model := ScriptedModel(ratings={"hag": "NEGATIVE"}), NO_SEARCH)
    await deed(engine, "stole the bell", -0.1)
    await say(engine, "You old hag.", conversation="square")
    for number in range(6):
        await deed(engine, f"gave coin {number}", 0.1 + number / 100)
    await deed(engine, "burnt the mill", -0.5, conversation="far", circle="north")
    await say(engine, "You whispering hag.", conversation="square", channel="whisper")

    prompt = await prompts_for(engine, model, "Hello", conversation="inn")
    there = {words for words in ("bell", "old hag", "coin 5", "coin 0", "mill", "whispering") if words in prompt}
    assert there == {"bell", "old hag", "coin 5"}
    assert "bell" not in await prompts_for(engine, model, "Hello", player="Bo", conversation="quay")
    await engine.rewind(None, conversation="square")
    assert "bell" not in await prompts_for(engine, model, "Hello", conversation="inn")


async def test_events_reach_the_notepad_and_the_journal_of_those_who_saw_them(open_engine):
    engine = await open_engine(scribe(), OFTEN, characters=["odile", "dov"])
    stolen = await deed(engine, "stole the bell", present=["odile"])
    await engine.scenes.event("Thunder rolls", present=["odile"], remark=False)
    for character in ("odile", "dov"):
        await say(engine, "Hello.", "Fine day.", character=character, conversation=character)

    async def written(kind, character):
        return " ".join(each.text for each in await getattr(engine.memory, kind)(character=character))

    notepad, journal = await written("notepads", "odile"), await written("journal", "odile")
    assert ("bell" in notepad, "Thunder" in notepad, "bell" in journal, "Thunder" in journal) == (
        True,
        False,
        True,
        True,
    )
    assert "bell" not in await written("notepads", "dov") + await written("journal", "dov")
    await engine.edit(stolen.message.id, "Ann stole the big bell", conversation="square")
    await engine.drain()
    assert "big bell" in await written("notepads", "odile")
    await engine.delete(stolen.message.id, conversation="square")
    await engine.drain()
    assert "bell" not in await written("notepads", "odile") + await written("journal", "odile")


async def test_a_journal_tells_each_message_once_after_a_rewind_is_taken_back(open_engine):
    engine = await open_engine(scribe(), OFTEN)
    (first,) = await say(engine, "Apples.", conversation="a")
    await say(engine, "Pears.", conversation="b")
    await engine.rewind(None, conversation="a")
    await say(engine, "Plums.", conversation="b")
    await engine.rewind(first.reply.id, conversation="a")
    await say(engine, "Figs.", conversation="b")
    told = " ".join(entry.text for entry in await engine.memory.journal())
    assert [told.count(fruit) for fruit in ("Apples", "Pears", "Plums")] == [1, 1, 1]


async def test_a_pinned_memory_is_always_in_mind_where_it_may_be_known(open_engine):
    engine = await open_engine(model := ScriptedModel(), NO_SEARCH, characters=["odile", "dov"])
    odile = {"character": "odile"}
    note = await engine.memory.add("The toll is two coins.", pinned=True, **odile)
    (turn,) = await say(engine, "I fear deep water.", conversation="alone", private=True, **odile)
    (found, *_) = await engine.recall("deep water", player="Ann", conversation="alone", **odile)
    await engine.memory.pin(found.id)
    await engine.edit(turn.message.id, "I fear deep wells.", conversation="alone")

    async def in_mind(**where):
        prompt = await prompts_for(engine, model, "Hello", conversation=str(len(model.requests)), **where)
        return {words for words in ("two coins", "deep water", "deep wells") if words in prompt}

    assert await in_mind(private=True, **odile) == {"two coins", "deep wells"}
    assert await in_mind(**odile) == {"two coins"}
    assert await in_mind(private=True, character="dov") == set()
    (first,) = await say(engine, "Hello.", conversation="late", **odile)
    await say(engine, "The word is swordfish.", conversation="late", **odile)
    await engine.memory.pin((await engine.recall("swordfish", **odile))[0].id)
    await engine.regenerate(first.reply.id, conversation="late")
    assert "swordfish" not in model.prompts()[-1]
    await engine.memory.pin(note, False)
    await engine.rewind(None, conversation="alone")
    assert await in_mind(private=True, **odile) == set()
    with pytest.raises(NotFoundError, match="no memory 'x'"):
        await engine.memory.pin("x")


@pytest.mark.parametrize(
    ("calendar", "then", "now"),
    [
        ("", "Day 3", "Day 35"),
        (
            'format = "{weekday} {day_of_month} {month}, year {year}, {time}"\nweekdays = ["Sun", "Moon"]\n'
            "months = { Thaw = 20, Frost = 10 }\nfirst_year = 812\n",
            "Sun 3 Thaw, year 812, 09:30",
            "Sun 5 Thaw, year 813, 18:00",
        ),
    ],
)
async def test_memories_are_dated_in_the_games_calendar(open_engine, calendar, then, now):
    engine = await open_engine(model := ScriptedModel(), f"[calendar]\nstart = 2030-01-01\n{calendar}")
    await say(engine, "My mule is called Parsnip.", conversation="a", at="2030-01-03T09:30")
    prompt = await prompts_for(engine, model, "What is my mule called?", at="2030-02-04T18:00")
    assert f"{then}, Ann said: My mule" in prompt
    assert f"It is now {now}." in prompt


class Topics:
    """An embedder to which the two lines about work are alike, and only the first is like the question."""

    name = "topics"

    def embed(self, texts):
        known = {"baker": [1, 1, 0], "my job": [1, 0, 0], "shipyard": [0, 1, 0]}
        return [next((vector for word, vector in known.items() if word in text), [0, 0, 1]) for text in texts]


async def test_a_recalled_fact_brings_what_later_ended_it(tmp_path, storage_url):
    model, settings = ScriptedModel(), {"storage": {"url": storage_url}}
    async with greenroom.open(
        write_project(tmp_path), models={"default": model, "embedder": Topics()}, settings=settings
    ) as engine:
        talk = [f"Now that is wave {number}." for number in range(150)]
        later = "Quit last week, I start at the shipyard on Monday."
        for text in (*talk[:10], "I work as a baker.", *talk[10:20], later, *talk[20:]):
            await engine.send(text, player="Ann", reply=False, conversation="earlier")
        await engine.drain()
        prompt = await prompts_for(engine, model, "What is my job?")
    assert f"Ann said: I work as a baker.\nTrue now:\n- earlier, Ann said: {later}" in prompt


async def test_she_is_told_not_to_invent_what_a_player_never_said(open_engine):
    engine = await open_engine(model := ScriptedModel())
    await say(engine, "My mule is lame.")
    questions = ("Which village did I grow up in?", "What is my mule like?", "Which village is this?")
    assert ["never told you" in await prompts_for(engine, model, text) for text in questions] == [True, False, False]
