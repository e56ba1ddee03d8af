import numpy as np
import pytest

from greenroom import InputError, Player
from greenroom.memory.recall import store as memories
from greenroom.memory.recall.store import within_budget

from support.recall import NOON, Thesaurus

ANN = Player("ann", "Ann")
CHATTER = [f"The weather is fine over field {number}" for number in range(12)]


async def test_a_message_is_found_before_it_has_a_vector_and_says_who_and_when(start):
    stage = await start(Thesaurus())
    await stage.say(*CHATTER)
    message = await stage.say("I keep bees", at="1203-04-05T06:07:08+02:00")
    best = (await stage.search("bee"))[0]
    assert (best.kind, best.message, best.key, best.conversation) == ("message", message.id, message.key, "hall")
    assert (best.speaker, best.text, best.at) == ("Ann", "I keep bees", "1203-04-05T06:07:08+02:00")


async def test_meaning_is_found_once_the_job_has_run(start):
    stage = await start(Thesaurus("dog puppy"))
    await stage.say(*CHATTER, "We adopted a puppy", *CHATTER)
    assert await stage.texts("dog", 1) != ["We adopted a puppy"]
    await stage.worker.drain()
    assert await stage.texts("dog", 1) == ["We adopted a puppy"]


@pytest.mark.parametrize(
    ("said", "query"),
    [
        ("I bought two wolves", "Did I buy a wolf?"),
        ("Meet me at the CAFÉ", "cafe"),
        ("Mara’s coming", "Mara"),
        ("我昨天看见龙了", "龙"),
        ("我的妹妹住在北京", "北京怎么样？"),
        ("きのうラーメンを食べました", "ﾗｰﾒﾝは好き？"),
        ("私のiPhoneが壊れた", "iphone"),
        ("어제 고양이를 봤어", "고양이"),
        ("Пароль дуб", "ПАРОЛЬ"),
        ("Look: 🐝", "🐝"),
    ],
)
async def test_words_are_found_in_their_other_forms_and_scripts(stage, said, query):
    await stage.say(*CHATTER, "今天天气很好", "こんにちは", said, *CHATTER)
    assert await stage.texts(query, 1) == [said]


async def test_a_query_is_only_text(start):
    stage = await start(Thesaurus())
    await stage.say(*CHATTER, "I keep bees", *CHATTER)
    odd = [
        '"',
        "NOT",
        "NEAR(",
        "* OR -",
        "a:b & !c",
        "'; DROP TABLE memories; --",
        "%_\\",
        "\0",
        "\ud800",
        "x" * 99_000,
    ]
    for noise in [*odd, "31 February 2030", "0000-00-00", "9999-12", "in 0000", "999 years ago"]:
        assert await stage.texts(f"{noise} bees", 1) == ["I keep bees"], noise[:30]
        assert len(await stage.search(noise, 3, categories=[noise])) == 3


async def test_there_are_exactly_k_different_memories_best_first(stage):
    assert await stage.search("bees") == []
    await stage.say(*CHATTER, "Bees hum in the hive. " * 4500, " ")
    for k, expected in ((0, 0), (5, 5), (13, 13), (500, 13)):
        found = await stage.search("bees", k)
        assert len({memory.id for memory in found}) == len(found) == expected
        assert [memory.score for memory in found] == sorted((memory.score for memory in found), reverse=True)


async def test_a_long_text_is_recalled_by_passage(start):
    stage = await start(Thesaurus("dog puppy"))
    entry = "Ça gèle 🌧 all day. " * 80 + "\n\nAnn brought a puppy.\n\n" + "The fire went out again. " * 30
    key = await stage.note(entry, kind="journal")
    await stage.worker.drain()
    (found,) = await stage.search("dog")
    assert (found.id, found.kind, found.message, found.conversation) == (str(key), "journal", None, None)
    assert "Ann brought a puppy." in found.text
    assert len(found.text) <= 600
    assert found.text in [text.strip() for text in stage.embeddings._model.seen]


async def test_an_answer_is_found_by_its_question_across_other_channels_talk(stage):
    await stage.say(*CHATTER)
    await stage.say("And your sister, what is she called?", by="Maren")
    await stage.say(*CHATTER, where="yard", by="Bob")
    await stage.say("Mara", *CHATTER)
    assert "Mara" in [memory.text for memory in await stage.search("sister", 2) if memory.related]


@pytest.mark.parametrize(
    ("query", "speaker"),
    [
        ("What is my favourite colour?", "Ann"),
        ("Maren, do you remember my favourite colour?", "Ann"),
        ("What is your favourite colour?", "Maren"),
        ("Tell me Bob's favourite colour", "Bob"),
        ("did i hear bob name a favourite colour", "Bob"),
    ],
)
async def test_pronouns_and_names_prefer_a_speaker_but_hide_no_one(stage, query, speaker):
    for name in ("Ann", "Maren", "Bob", "Cy"):
        await stage.say("My favourite colour is green", by=name, where=name)
    found = await stage.search(query, asker=ANN)
    assert (found[0].speaker, len(found)) == (speaker, 4)


async def test_talk_about_a_player_is_found_by_their_name(stage):
    await stage.say("Hello", by="Bob", where="yard")
    await stage.say(*CHATTER, "Someone stole a goat", *CHATTER, "Bob stole a goat", *CHATTER, "Cy stole a goat")
    assert "Bob stole a goat" in await stage.texts("What did Bob steal?", 1)


@pytest.mark.parametrize(
    ("query", "day"),
    [
        ("What did I cook on 3 March?", "03-03"),
        ("What did I cook on March 3rd, 2030?", "03-03"),
        ("What did I cook in April?", "04-10"),
        ("2030-04-10 cook", "04-10"),
        ("What did I cook yesterday?", "05-16"),
        ("What did I cook last week?", "05-07"),
        ("What did I cook last Tuesday?", "05-14"),
        ("What did I cook two months ago?", "03-03"),
        ("What did I cook last month?", "04-10"),
        ("I may cook", "05-17"),
        ("I cooked yesterday", "05-17"),
    ],
)
async def test_a_named_day_is_preferred_and_else_the_newest(stage, query, day):
    for each in ("01-20", "03-03", "04-10", "05-07", "05-14", "05-16", "05-17"):
        await stage.say("I cooked soup", at=f"2030-{each}T10:00:00+00:00", where=each)
    (best,) = await stage.search(query, 1, now=NOON)
    assert best.at[5:10] == day


async def test_categories_lift_an_exchange_and_near_duplicates_are_one(start):
    stage = await start(Thesaurus("family relatives"))
    await stage.say(*CHATTER)
    await stage.tag(await stage.say("Mara moved north"), "Family", "pet names")
    await stage.say("Far from here", *CHATTER)
    await stage.worker.drain()
    for category in ("families", "Relatives", "Name of pets"):
        assert set(await stage.texts("hm", 2, categories=[category])) == {"Mara moved north", "Far from here"}
    assert "Mara moved north" not in await stage.texts("hm", 2, categories=["fishing"])


async def test_added_memories_are_listed_and_removed(stage):
    message = await stage.say("Hello")
    note, entry = await stage.note("Ann owes a coin", player="ann"), await stage.note("A day", kind="journal")
    other = await stage.note("Odile's own", character="odile")
    await stage.tag(message, "greetings")

    async def listed(*which):
        return [each.key for each in await stage.write(lambda t, c: memories.added(t, c.world, *which))]

    async def remove(key):
        return await stage.write(lambda t, c: memories.remove(t, c.world, key))

    assert (await listed(), await listed("maren", "journal")) == ([note, entry, other], [entry])
    assert await stage.texts("coin", 1) == ["Ann owes a coin"]
    said = (await stage.search("hello"))[0]
    assert [await remove(key) for key in (note, note, int(said.id))] == [True, False, False]
    assert set(await stage.texts("coin", 2)) == {"Hello", "A day"}
    with pytest.raises(InputError, match="ISO"):
        await stage.note("When?", at="soon")


async def test_the_budget_takes_the_best_that_fit_without_repeats_or_filler(stage):
    long = "Bees, hives and honey, and so on and so forth. " * 10
    await stage.say(*CHATTER, long, "I keep bees", "i keep BEES!", "Honey is sweet", *CHATTER)
    await stage.say("I keep bees", by="Bob")
    found = await stage.search("bees hives honey", 20)
    assert found[0].text == long.strip()
    chosen = within_budget(found, 100)
    assert sorted((memory.speaker, memory.text.lower()[:11]) for memory in chosen) == [
        ("Ann", "honey is sw"),
        ("Ann", "i keep bees"),
        ("Bob", "i keep bees"),
    ]
    assert len(within_budget(found, 10_000)) == 4
    assert within_budget(found, 0) == []


async def test_a_players_last_words_in_another_channel_go_with_them(stage):
    await stage.say("Call me Captain", where="yard")
    await stage.say("Nice boots", where="yard", by="Bob")
    found = await stage.search("Hello", asker=ANN)
    assert [memory.text for memory in within_budget(found, 400)] == ["Call me Captain"]


async def test_among_thousands_a_passage_is_still_found_by_meaning_alone_or_by_a_word(start):
    class Dense(Thesaurus):
        def embed(self, texts):
            return super().embed(texts) @ np.random.default_rng(0).normal(size=(self.width, 100))

    stage = await start(Dense("dog puppy"))
    for number in range(5):
        await stage.note("".join(f"w{number}x{line} v{line} {'.' * 300}\n\n" for line in range(1000)))
        await stage.say("We adopted a puppy" if number == 3 else f"Zebra {number}")
    await stage.worker.drain()
    assert await stage.texts("dog", 1) == ["We adopted a puppy"]
    assert (await stage.texts("w2x77", 1))[0].startswith("w2x77 ")
