"""Recall and writes on PostgreSQL, where transactions overlap and commit in any order."""

import asyncio
import threading

import pytest
import sqlalchemy as sa

from greenroom import Player
from greenroom.testing import ScriptedModel
from greenroom.timeline import conversations
from greenroom.timeline.messages import NewMessage

from support.gates import PATIENCE
from support.operations import eventually
from support.recall import NOON, Thesaurus, open_stage

CHATTER = [f"The weather is fine over field {number}" for number in range(12)]


@pytest.fixture
async def stage(storage_url, tmp_path):
    async with open_stage(storage_url, tmp_path, Thesaurus("dog puppy", width=4096)) as stage:
        yield stage


async def test_every_signal_finds_an_old_memory_and_a_query_stays_text(stage):
    for text in ("We adopted a puppy", "我的妹妹住在北京", "Пароль дуб", "I bought two wolves", "…"):
        await stage.say(*CHATTER[:5], text)
    await stage.say("And your sister, what is she called?", by="Maren")
    await stage.say("Mara")
    await stage.tag(await stage.say(*CHATTER[:5], "He moved north"), "family")
    await stage.say("I cooked soup", at="2030-03-03T10:00:00+00:00", where="march")
    for name in ("Ann", "Élise", "Bob", "Cy", "Di", "Eve"):
        await stage.say("My favourite colour is green", "I cooked soup", by=name, where=name)
    await stage.say(*CHATTER, by="Zed")
    await stage.worker.drain()

    for query, text in (("dog", "We adopted a puppy"), ("北京怎么样？", "我的妹妹住在北京"), ("ПАРОЛЬ", "Пароль дуб")):
        assert await stage.texts(query, 1) == [text]
    assert "Mara" in await stage.texts("sister", 2)
    assert "He moved north" in await stage.texts("hm", 2, categories=["families"])
    for query, speaker in (("What is my favourite colour?", "Ann"), ("Élise's favourite colour?", "Élise")):
        assert (await stage.search(query, 1, asker=Player("ann", "Ann")))[0].speaker == speaker
    assert (await stage.search("What was cooked on 3 March?", 1, now=NOON))[0].conversation == "march"
    for noise in ("'", "a:* & !b | (", "\\", "{NULL}", "%s :x", "\0", "\ud800", "9999-12-30", "\u0130"):
        assert await stage.texts(f"{noise} wolf", 1) == ["I bought two wolves"], noise


async def test_better_matches_that_are_hidden_dead_or_foreign_crowd_out_nothing(stage, storage_url, tmp_path):
    fork = await stage.say(*CHATTER, "A puppy sleeps here", *CHATTER[:5])
    await stage.say(*["dog"] * 30)
    await stage.rewind(fork)
    await stage.say(*["dog"] * 30, present=["odile"])
    await stage.say(*["dog"] * 30, where="bob", by="Bob", private=True)
    await stage.say("My dog is called Rex", *CHATTER, where="ann", private=True)
    await stage.say(*CHATTER)
    await stage.worker.drain()
    assert await stage.texts("dog", 1) == ["A puppy sleeps here"]
    # The two messages after a match borrow some of its score.
    found = await stage.texts("dog", 4, alone_with="ann")
    assert found == ["My dog is called Rex", *CHATTER[:2], "A puppy sleeps here"]
    # A model that was replaced under the same name has left vectors of another width.
    async with open_stage(storage_url, tmp_path, Thesaurus(width=100)) as other:
        assert await other.texts("puppy", 1) == ["A puppy sleeps here"]


async def test_a_loaded_save_is_searched_by_key_though_the_statistics_know_nothing_of_it(open_engine):
    engine = await open_engine(ScriptedModel(), background=False)
    for text in ("We adopted a puppy", *CHATTER * 20):
        await engine.send(text, player="Ann", reply=False)
    await engine.saves.save("slot")
    await engine.database.write(lambda transaction: transaction.execute(sa.text("ANALYZE")))
    await engine.saves.load("slot")
    assert (await engine.recall("puppy", k=1))[0].text == "We adopted a puppy"
    await engine.send("And a kitten", player="Ann", reply=False)
    count, rows_read, read = (
        sa.text("SELECT sum(seq_tup_read + coalesce(idx_tup_fetch, 0)) FROM pg_stat_xact_user_tables"),
        [],
        engine.database.read,
    )

    def counting(transaction, work, *args):
        before, result = transaction.execute(count).scalar(), work(transaction, *args)
        rows_read.append(transaction.execute(count).scalar() - before)
        return result

    engine.database.read = lambda work, *args: read(counting, work, *args)
    assert (await engine.recall("kitten", k=1))[0].text == "And a kitten"
    # Its second read is the cache's.
    assert 0 < rows_read[1] < 50


@pytest.fixture
async def stalled(open_engine):
    """An engine in which Bob's message is written and not yet committed, and the function that lets it commit."""
    engine, written, go_on = await open_engine(ScriptedModel()), threading.Event(), threading.Event()
    await engine.send("Good day.", player="Bob", conversation="yard")
    await engine.drain()

    def slow(transaction):
        yard = conversations.open_conversation(transaction, "default", "yard", only_for="Bob")
        engine.timeline.append(
            transaction, yard, NewMessage("player", "Bob", "Bob", "I keep bees.", ["odile"], "Bob", None)
        )
        written.set()
        go_on.wait(PATIENCE)

    writing = asyncio.ensure_future(engine.database.write(slow))
    await eventually(written.is_set)

    async def commit():
        go_on.set()
        await writing

    yield engine, commit
    await commit()


async def test_another_player_is_answered_meanwhile_and_recall_finds_what_commits_late(stalled):
    engine, commit = stalled
    assert (await engine.send("I keep goats.", player="Ann")).reply
    assert "I keep bees." not in [each.text for each in await engine.recall("keep")]
    await commit()
    assert {"I keep bees.", "I keep goats."} <= {each.text for each in await engine.recall("keep")}


@pytest.mark.parametrize("who", ["the same player", "the same conversation", "a swipe", "a save"])
async def test_a_write_that_could_touch_the_same_rows_waits(stalled, who):
    engine, commit = stalled
    await engine.send("Hello.", player="Ann")
    waiting = asyncio.create_task(
        {
            "the same player": lambda: engine.send("Hello.", player="Bob", conversation="inn"),
            "the same conversation": lambda: engine.send("Hello.", player="Ann", conversation="yard"),
            "a swipe": engine.regenerate,
            "a save": lambda: engine.saves.save("slot"),
        }[who]()
    )
    queued = sa.text(
        "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'advisory' AND datname = current_database()"
    )
    async with asyncio.timeout(PATIENCE):
        while not await engine.database.read(lambda transaction: transaction.execute(queued).scalar()):
            assert not waiting.done()
    await commit()
    assert await waiting
