"""Recall beyond the newest memories, where PostgreSQL picks what is ranked."""

import pytest
import sqlalchemy as sa

from greenroom import Player
from greenroom.memory.recall import candidates
from greenroom.timeline.scopes import Viewpoint
from greenroom.worlds import saves

from support.recall import NOON, Thesaurus, open_stage

CHATTER = [f"The weather is fine over field {number}" for number in range(12)]


@pytest.fixture
async def stage(storage_url, tmp_path, monkeypatch):
    monkeypatch.setattr(candidates, "NEWEST", 4)
    monkeypatch.setattr(candidates, "SEEDS", 2)
    async with open_stage(storage_url, tmp_path, Thesaurus("dog puppy")) as stage:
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


async def test_a_loaded_save_is_searched_by_key_though_the_statistics_know_nothing_of_it(stage):
    await stage.say("We adopted a puppy", *CHATTER * 40)
    await stage.worker.drain()
    await stage.database.write(saves.save, "w", "slot")
    await stage.database.write(lambda transaction: transaction.execute(sa.text("ANALYZE")))
    await stage.database.write(saves.load, "w", "slot")
    assert await stage.texts("dog", 1) == ["We adopted a puppy"]

    def rows_read(transaction, conversation):
        count = sa.text("SELECT sum(seq_tup_read + coalesce(idx_tup_fetch, 0)) FROM pg_stat_xact_user_tables")
        before = transaction.execute(count).scalar()
        candidates.Candidates(Viewpoint(conversation.world, "maren", ""), "", (), (), False, 20).newest(transaction)
        return transaction.execute(count).scalar() - before

    assert 20 < await stage.write(rows_read) < 400
    await stage.database.write(saves.drop, (await stage.write(lambda _, conversation: conversation)).world)
    left = "SELECT count(DISTINCT world) FROM memory_hearers"
    assert await stage.database.read(lambda transaction: transaction.execute(sa.text(left)).scalar()) == 1
