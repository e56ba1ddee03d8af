"""Who may know what, and what rewinds."""

import random

import pytest
import sqlalchemy as sa

from greenroom.memory.recall import cache
from greenroom.memory.recall.store import expire_caches
from greenroom.memory.recall.tables import memories, passages
from greenroom.timeline import messages
from greenroom.timeline.scopes import Viewpoint
from greenroom.timeline.tables import messages as message_rows
from greenroom.timeline.tables import revisions

from support.recall import Thesaurus


async def test_each_viewpoint_has_its_own_share(stage):
    await stage.say("public")
    await stage.say("other channel", where="yard")
    await stage.say("unheard", present=["odile"])
    await stage.say("other world", world="x")
    await stage.say("ann private", where="ann", private=True)
    await stage.say("bob private", where="bob", by="Bob", private=True)
    await stage.say("ann to maren abroad", where="port", circle="b", to="maren")
    await stage.say("ann overheard abroad", where="port")
    await stage.say("bob to maren abroad", where="port", by="Bob", to="maren")
    await stage.note("public note")
    await stage.note("ann note", scope="private:ann")
    await stage.note("note abroad", scope="circle:b", player="ann")
    await stage.note("odile note", character="odile")
    public = {"public", "other channel", "public note"}
    abroad = {"ann to maren abroad", "ann overheard abroad", "bob to maren abroad", "note abroad"}
    for viewpoint, known in (
        ({"alone_with": "ann"}, public | {"ann private", "ann note", "ann to maren abroad"}),
        ({}, public),
        ({"alone_with": "bob"}, public | {"bob private", "bob to maren abroad"}),
        ({"circle": "b"}, abroad),
        ({"circle": "b", "alone_with": "ann"}, abroad | {"ann private", "ann note"}),
        ({"character": "odile"}, {"unheard", "odile note"}),
        ({"world": "x"}, {"other world"}),
    ):
        assert sorted(await stage.texts("ann", 50, **viewpoint)) == sorted(known)


@pytest.mark.parametrize("watched", [True, False], ids=["cache is told", "only SQL knows"])
async def test_memories_follow_rewinds_edits_and_deletes_made_by_another_process(start, watched):
    writer, reader = await start(watched=watched), await start()
    first, oak = await writer.say("Hello"), await writer.say("The password is oak")
    entry = await writer.note("It is oak", kind="journal", made_from=[oak.revision])
    await writer.note("Thinking on oak", kind="journal", base=entry)
    await writer.note("Admin note")
    everything = {"Hello", "The password is oak", "It is oak", "Thinking on oak", "Admin note"}
    assert set(await reader.texts("oak")) == everything
    await writer.rewind(first)
    assert set(await reader.texts("oak", 2)) == {"Hello", "Admin note"}
    await writer.rewind(oak)
    assert set(await reader.texts("oak")) == everything
    ash = await writer.edit(oak, "The password is ash")
    assert set(await reader.texts("oak")) == {"Hello", "The password is ash", "Admin note"}
    await writer.delete(ash)
    assert set(await reader.texts("ash")) == {"Hello", "Admin note"}


async def test_a_memory_that_lands_after_a_rewind_waits_for_its_branch(stage):
    message = await stage.say("My sister is Mara")
    await stage.rewind(None)
    await stage.note("Mara again", kind="journal", made_from=[message.revision])
    assert await stage.texts("Mara") == []
    await stage.rewind(message)
    assert len(await stage.texts("Mara")) == 2


async def test_what_may_not_be_known_changes_no_score(start):
    stage = await start(Thesaurus())
    for world in ("w", "clean"):
        await stage.say("Is there a dragon?", world=world)
        if world == "w":
            fork = await stage.write(messages.newest)
            await stage.tag(await stage.say(*["dragon gold?"] * 200), "gold")
            await stage.search("dragon")
            await stage.rewind(fork)
            await stage.say("dragon gold", present=["odile"])
            await stage.delete(await stage.say("dragon gold"))
            await stage.say("dragon gold", where="ann", private=True)
        await stage.say("Yes", "Soup is ready", "Gold is heavy", world=world)
    await stage.worker.drain()
    crowded, clean = [await stage.search("dragon gold", 4, world=each, categories=["gold"]) for each in ("w", "clean")]
    assert [memory.text for memory in crowded] == [memory.text for memory in clean]
    assert [memory.score for memory in crowded] == pytest.approx([memory.score for memory in clean], abs=1e-4)


async def test_a_neighbour_that_the_cache_wrongly_holds_lends_nothing(start):
    stage = await start(watched=False)
    await stage.say(*["Soup"] * 8)
    question = await stage.say("Where is the dragon?")
    await stage.say("North", *["Soup"] * 8)
    assert await stage.texts("dragon", 1) in (["North"], ["Where is the dragon?"])
    await stage.delete(question)
    assert not any(memory.related for memory in await stage.search("dragon", 20))


async def test_exclude_and_before_hide_this_conversations_later_part_and_all_made_from_it(stage):
    await stage.say("early")
    shown, reply = await stage.say("in the prompt"), await stage.say("old reply", by="Maren")
    entry = await stage.note("from the reply", made_from=[reply.revision])
    await stage.note("built on that", base=entry)
    await stage.say("later")
    await stage.say("elsewhere", where="yard")
    await stage.note("admin")
    assert set(await stage.texts("reply", 3, exclude=[shown.key], before=reply.key)) == {"early", "elsewhere", "admin"}


async def test_what_is_made_from_the_later_part_during_the_search_is_hidden_too(stage, monkeypatch):
    await stage.say("early")
    reply = await stage.say("old reply", by="Maren")
    read = stage.database.read

    async def read_and_then_journal(*asked):
        monkeypatch.setattr(stage.database, "read", read)
        found = await read(*asked)
        await stage.note("from the reply", made_from=[reply.revision])
        return found

    monkeypatch.setattr(stage.database, "read", read_and_then_journal)
    assert await stage.texts("reply", before=reply.key) == ["early"]
    assert "from the reply" in await stage.texts("reply")


async def test_categories_rewind_and_stay_with_their_character_and_scope(stage):
    async def lifted(**viewpoint):
        return [memory.text for memory in await stage.search("", categories=["family"], **viewpoint) if memory.related]

    message = await stage.say("Mara moved", present=["maren", "odile"])
    reply = await stage.say("Oh", by="Maren")
    await stage.tag(message, "family", made_from=[reply.revision])
    await stage.tag(await stage.say("Tom is ill", where="ann", private=True), "family")
    assert set(await lifted()) == {"Mara moved", "Oh"}
    assert await lifted(character="odile") == []
    assert set(await lifted(before=reply.key)) == set()
    await stage.rewind(message)
    assert (await lifted(), await lifted(alone_with="ann")) == ([], ["Tom is ill"])


async def test_deleting_messages_empties_the_index_and_every_processs_cache(start):
    stage, other = await start(Thesaurus()), await start(Thesaurus())
    await stage.tag(await stage.say("I keep bees"), "bees")
    await stage.worker.drain()
    assert await other.texts("bees") == ["I keep bees"]

    def forget(transaction, _):
        transaction.execute(message_rows.delete())
        expire_caches(transaction)
        return [transaction.execute(sa.select(table)).all() for table in (memories, passages)]

    assert await stage.write(forget) == [[], []]
    await other.search("anything", world="x")
    assert [viewpoint.character for viewpoint in other.recall._cache._entries] == ["maren"]
    assert await other.texts("bees") == []


@pytest.mark.parametrize("megabytes", [0, 256])
async def test_random_play_recalls_exactly_what_the_timeline_allows(start, monkeypatch, megabytes):
    monkeypatch.setattr(cache, "PAGE", 3)
    writer, reader = await start(Thesaurus()), await start(Thesaurus(), cache_megabytes=megabytes)
    places = {"hall": {}, "port": {"circle": "b"}, "ann": {"private": True}}
    dice, said = random.Random(megabytes), {where: [] for where in places}

    def allowed(transaction, conversation, *viewpoint):
        select = messages.SELECT.where(Viewpoint(conversation.world, *viewpoint).may_know(), revisions.c.live)
        return sorted(row.text for row in transaction.execute(select))

    for step in range(90):
        where, roll = dice.choice(list(places)), dice.random()
        key = dice.choice(said[where]) if said[where] else 0
        old = await writer.write(lambda t, c, key=key: messages.by_key(t, c.world, key))
        if roll < 0.55 or old is None:
            heard = {"present": dice.sample(["maren", "odile"], dice.randint(1, 2)), "to": dice.choice([None, "maren"])}
            said[where].append((await writer.say(f"word {step}", where=where, **places[where], **heard)).key)
        elif roll < 0.75:
            await writer.rewind(old, where)
        elif roll < 0.85:
            await writer.edit(old, f"word {step}", where)
        elif roll < 0.95:
            await writer.delete(old)
        else:
            await writer.worker.drain()
        character, circle, alone = dice.choice(["maren", "odile"]), dice.choice(["", "b"]), dice.choice([None, "ann"])
        found = await reader.texts("word", 100, character=character, circle=circle, alone_with=alone)
        assert sorted(found) == await writer.write(lambda t, c, who=(character, circle, alone): allowed(t, c, *who))
    assert len(reader.recall._cache._entries) <= (8 if megabytes else 2)
