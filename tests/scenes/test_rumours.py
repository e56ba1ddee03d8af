"""News passes between members who meet, and rewinds, saves and is forgotten with everything else."""

import random
import re

import pytest

from greenroom import limits
from greenroom.testing import ScriptedModel

CAST = ["maren", "bram", "odile", "dov"]
TOWN = """
[groups.town]
gossip = {gossip}
[characters.maren]
groups = ["town"]
[characters.bram]
groups = ["town"]
[characters.odile]
groups = ["Town"]
"""


@pytest.fixture
def model():
    return ScriptedModel(ratings={"fool": "NEGATIVE"}, context=32_000)


@pytest.fixture
def open_town(open_engine, model):
    files = {f"characters/{id}.yaml": f"name: {id.title()}\ndescription: Lives here.\n" for id in CAST}
    return lambda gossip=1, more="": open_engine(model, more + TOWN.format(gossip=gossip), characters=(), files=files)


async def steal(engine, what="stole the bell", present=("maren",), sentiment=-0.2, conversation="square", **more):
    turn = await engine.scenes.event(
        what, who="Tom", present=present, sentiment=sentiment, remark=False, conversation=conversation, **more
    )
    return turn.message.id


async def meet(engine, *present, conversation="inn", **more):
    turn = await engine.scenes.event(
        "The kettle boils", present=present, remark=False, conversation=conversation, **more
    )
    return turn.message.id


async def prompt_of(engine, model, character, text="Hello", player="Tom", **more):
    """In a new conversation, which is then taken back."""
    name = f"visit-{len(model.requests)}"
    turn = await engine.send(text, player=player, character=character, conversation=name, **more)
    assert turn.warnings == []
    await engine.rewind(None, conversation=name)
    return model.prompts()[-1]


async def feeling(engine, character):
    return await engine.relationships.get(player="Tom", character=character)


async def test_news_passes_when_members_meet_and_names_its_teller(open_town, model):
    engine = await open_town()
    await steal(engine)
    assert "bell" not in await prompt_of(engine, model, "bram")
    await meet(engine, "maren", "bram", "dov")
    await meet(engine, "bram", "odile", conversation="quay")

    assert re.search(r"Maren told you.*Tom stole the bell", await prompt_of(engine, model, "bram"))
    assert "bell" not in await prompt_of(engine, model, "dov")
    # Someone else has to ask about it.
    assert "Bram told you" in await prompt_of(engine, model, "odile", "What became of the bell?", player="Ann")
    turn = await engine.send("Hello", player="Tom", character="odile")
    (heard,) = [each for each in (await engine.trace(turn.reply.id))["memories"] if "bell" in each["text"]]
    assert (heard["kind"], heard["tellers"]) == ("rumour", ["maren", "bram"])
    assert {request.role for request in model.requests} == {"reply"}


async def test_hearsay_moves_a_feeling_less_and_once(open_town):
    engine = await open_town()
    await steal(engine)
    assert [await feeling(engine, id) for id in CAST] == [0.3, 0.45, 0.45, 0.5]
    for _ in range(3):
        await meet(engine, "maren", "bram")
    await meet(engine, "maren", "bram", "odile")
    assert [await feeling(engine, id) for id in CAST] == [0.3, 0.4, 0.4, 0.5]
    steps = await engine.relationships.history(character="bram")
    assert [(step.cause, step.value) for step in steps] == [("standing", 0.45), ("hearsay", 0.4)]


async def test_news_that_came_twice_counts_once(open_town, model):
    engine = await open_town()
    await engine.relationships.set(0.8, player="Tom", character="bram")
    await steal(engine)
    first = await meet(engine, "maren", "bram")
    await engine.rewind(None, conversation="inn")
    await meet(engine, "maren", "bram", conversation="quay")
    await engine.rewind(first, conversation="inn")
    assert await feeling(engine, "bram") == 0.7
    assert (await prompt_of(engine, model, "bram")).count("stole the bell") == 1


@pytest.mark.parametrize("undone", ["square", "inn", "delete", "load", "forget"])
async def test_a_rumour_ends_with_its_deed_or_any_meeting_on_its_way(open_town, model, undone):
    engine = await open_town()
    await engine.scenes.event("The sun rises", present=["dov"], remark=False)
    await engine.saves.save("morning")
    ids = {"square": await steal(engine), "inn": await meet(engine, "maren", "bram")}
    await meet(engine, "bram", "odile", conversation="quay")
    await engine.saves.save("evening")

    async def has_heard():
        recalled = await engine.recall("the bell", character="odile")
        felt = await feeling(engine, "odile") == 0.4
        return {any("bell" in each.text for each in recalled), "bell" in await prompt_of(engine, model, "odile"), felt}

    assert await has_heard() == {True}
    if undone in ids:
        await engine.rewind(None, conversation=undone)
    elif undone == "delete":
        await engine.delete(ids["square"], conversation="square")
    else:
        await (engine.saves.load("morning") if undone == "load" else engine.memory.forget("Tom"))
    assert await has_heard() == {False}
    await (engine.rewind(ids[undone], conversation=undone) if undone in ids else engine.saves.load("evening"))
    assert await has_heard() == {undone != "forget"}


async def test_hearsay_follows_a_rewind_of_the_first_meeting_with_the_player(open_town):
    engine = await open_town()
    hello = await engine.send("Hello.", player="Tom", character="bram")
    await steal(engine)
    await meet(engine, "maren", "bram")
    for head in (None, hello.reply.id):
        await engine.rewind(head)
        assert await feeling(engine, "bram") == 0.4


async def test_an_edited_meeting_passes_only_what_was_known_then(open_town):
    engine = await open_town()
    await steal(engine)
    lunch = await meet(engine, "bram", "odile", conversation="quay")
    await meet(engine, "maren", "bram")
    await engine.edit(lunch, "The kettle sings", conversation="quay")
    assert not any("bell" in each.text for each in await engine.recall("bell", character="odile"))


async def test_a_rumour_outlasts_an_edit_of_a_meeting_on_its_way_but_not_its_deletion(open_town):
    engine = await open_town()
    await steal(engine)
    lunch = await meet(engine, "maren", "bram")
    await meet(engine, "bram", "odile", conversation="quay")
    for text in ("The kettle sings", "The kettle whistles"):
        await engine.edit(lunch, text, conversation="inn")
        found = await engine.recall("bell", character="odile")
        assert [each.tellers for each in found if "bell" in each.text] == [("maren", "bram")]
        assert await feeling(engine, "odile") == 0.4
    await engine.delete(lunch, conversation="inn")
    assert not any("bell" in each.text for each in await engine.recall("bell", character="odile"))


async def test_a_rewind_brings_back_the_rumours_that_newer_news_pushed_out(open_town):
    engine = await open_town()

    async def known():
        found = await engine.recall("Tom", character="bram", k=1000)
        return {each.text for each in found if each.kind == "rumour"}, await feeling(engine, "bram")

    async def pass_on(deed, sentiment, conversation):
        for number in range(limits.NEWS_KEPT):
            await steal(engine, f"{deed} {number}", sentiment=sentiment)
            last = await meet(engine, "maren", "bram", conversation=conversation)
        return last

    await pass_on("swore", -0.01, "inn")
    morning = await known()
    head = await pass_on("helped", 0.01, "quay")
    evening = await known()
    assert (len(morning[0]), len(evening[0]), morning[0] & evening[0]) == (limits.NEWS_KEPT, limits.NEWS_KEPT, set())
    await engine.rewind(None, conversation="quay")
    assert await known() == morning
    await engine.rewind(head, conversation="quay")
    assert await known() == evening


async def test_an_exported_save_keeps_groups_and_rumours(open_town):
    engine = await open_town()
    await engine.groups.put("town", add=["dov"])
    await steal(engine)
    await meet(engine, "maren", "dov")
    await engine.memory.add("The cellar floods.", groups=["town"], pinned=True)
    await engine.saves.save("s")
    await engine.saves.import_(await engine.saves.export("s"), world="other")
    await engine.saves.load("s", world="other")
    found = await engine.recall("bell cellar", character="dov", world="other", k=2)
    assert {(each.text, each.tellers) for each in found} == {
        ("Tom stole the bell", ("maren",)),
        ("The cellar floods.", ()),
    }


async def test_an_insult_is_news_and_small_talk_is_not(open_town, model):
    engine = await open_town()
    for text in ("You fool of a ferrywoman.", "My cat is called Pickle."):
        await engine.send(text, player="Tom", character="maren")
    await engine.drain()
    await meet(engine, "maren", "bram")
    prompt = await prompt_of(engine, model, "bram", "What is my cat called?")
    assert ("Tom said: You fool" in prompt, "Pickle" in prompt, await feeling(engine, "bram")) == (True, False, 0.45)


@pytest.mark.parametrize("gossip", [0, 0.3])
async def test_the_chance_is_that_of_the_group_and_a_load_rolls_the_same(open_town, gossip):
    engine = await open_town(gossip)
    await meet(engine, "dov")

    async def heard():
        return {each.text for each in await engine.recall("stole", character="bram", k=100) if "stole" in each.text}

    passed = 0
    for _ in range(6):
        await engine.rewind(None, conversation="square")
        for number in range(10):
            await steal(engine, f"stole coin {number}")
        await engine.saves.save("before")
        # Its reply is no second meeting.
        await engine.send("Evening.", player="Ann", present=["maren", "bram"], conversation="inn")
        first = await heard()
        await engine.saves.load("before")
        await engine.send("Evening.", player="Ann", present=["maren", "bram"], conversation="inn")
        assert await heard() == first
        passed += len(first)
    # Outside these bounds by chance less than once in a million runs.
    assert 2 <= passed <= 37 if gossip else passed == 0


async def test_old_news_makes_room_but_lesser_or_rewound_news_does_not_push_out_a_crime(open_town, model):
    engine = await open_town()
    await steal(engine)
    for number in range(limits.NEWS_KEPT * 2):
        await steal(engine, f"waved {number}", sentiment=0)
        await meet(engine, "maren", "bram")
        await steal(engine, "helped", ["bram"], 0.01, "quay")
        await steal(engine, "burnt a boat", ["bram"], -0.5, "undone")
        await engine.rewind(None, conversation="undone")
    rumours = [each.text for each in await engine.recall("waved", character="bram", k=1000) if each.kind == "rumour"]
    assert len(rumours) <= limits.NEWS_KEPT + 1
    assert {"Tom stole the bell", f"Tom waved {limits.NEWS_KEPT * 2 - 1}"} <= set(rumours)
    assert "stole the bell" in await prompt_of(engine, model, "bram")


@pytest.mark.parametrize("seed", range(3))
async def test_only_live_public_news_of_the_same_circle_ever_passes(open_town, model, seed):
    """Every insult and deed has a marker. Whoever was not there may have one only if it was public, in that circle."""
    dice, engine, said = random.Random(seed), await open_town(more="[recall]\ntokens = 5000\n"), []
    places = [{"conversation": name, "circle": name[0], "private": "dm" in name} for name in ("a1", "a2", "a-dm", "b1")]
    passed = 0
    for number in range(45):
        place, present = dice.choice(places), dice.sample(CAST, dice.choice([1, 2]))
        marker, whisper = f"mk{number}x", dice.random() < 0.3
        if whisper or dice.random() < 0.4:
            channel = "whisper" if whisper else None
            heard = await engine.hear(
                f"You fool {marker}", player="Tom", character=present[0], present=present, channel=channel, **place
            )
            id = heard.id
        else:
            id = await steal(engine, f"fool {marker}", present, **place)
        await engine.drain()
        said.append((marker, id, place, present[:1] if whisper else present, not (whisper or place["private"])))
        if dice.random() < 0.15:
            _, id, place, *_ = said.pop(dice.randrange(len(said)))
            await engine.delete(id, conversation=place["conversation"])
        character, circle, private = dice.choice(CAST), dice.choice("ab"), dice.random() < 0.3
        prompt = await prompt_of(engine, model, character, "Who is a fool?", circle=circle, private=private)
        own = {
            each[0] for each in said if character in each[3] and (private or (each[4] and each[2]["circle"] == circle))
        }
        news = {each[0] for each in said if each[4] and each[2]["circle"] == circle and character != "dov"}
        shown = set(re.findall(r"mk\d+x", prompt))
        assert shown <= own | news
        passed += len(shown - own)
    assert passed > 10
