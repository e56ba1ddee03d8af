"""Starting, swiping, undoing and ending a scene; wiping; and answers from several characters."""

from dataclasses import replace

import pytest

from greenroom.testing import ScriptedModel

from support.discord_sim import WORLD, words
from support.gates import numbered
from support.memory import OFTEN, scribe
from support.worlds import COUNT

CARD = "name: Odile\ngreeting: Aboard, {{user}}.\nalternate_greetings: [Storm is coming.]\n"
WITH_A_GREETING = {"characters/odile.yaml": CARD}


async def runs(s, channel):
    state = await s.engine.scenarios.state(
        player=str(s.ann.id), world=WORLD, conversation=str(channel.id), character="odile"
    )
    return state.state.get("runs", 0)


async def test_a_story_from_its_greeting_to_its_end(stage):
    s = await stage(files=WITH_A_GREETING, tree=COUNT)
    await s.tell(s.ann, "Hello.")
    assert "It begins in" in await s.command(s.ann, "story start")
    (thread,) = s.general.threads
    assert s.said(thread) == ["Aboard, Ann."]
    await s.ann.click(s.posts(thread)[0], label="Again")
    assert s.said(thread) == ["Storm is coming."]

    await s.ann.send(thread, "I step aboard.")
    await s.bob.send(thread, "I follow.")
    assert (s.said(thread)[1:], await runs(s, thread)) == (["Reply 2.", "Reply 3."], 1)
    assert "Storm is coming." in s.model.prompts()[-1]

    assert "someone else's" in await s.command(s.ann, "story undo", thread)
    await s.command(s.bob, "story undo", thread)
    await s.command(s.ann, "story undo", thread)
    assert (s.said(thread), await runs(s, thread)) == (["Storm is coming."], 0)
    assert "nothing to take back" in await s.command(s.ann, "story undo", thread)
    assert "step aboard" not in await s.prompts_for(s.ann.send(thread, "I pay a zloty."))

    assert "Only whoever started" in await s.command(s.bob, "story restart", thread)
    await s.confirm(s.ann, "story restart", thread)
    assert (s.said(thread)[-1], await runs(s, thread), await runs(s, s.general)) == ("Aboard, Ann.", 0, 1)
    assert "zloty" not in await s.prompts_for(s.ann.send(thread, "What did I pay?"))

    await s.command(s.ann, "story end", thread)
    asked = len(s.model.sent())
    await s.bob.send(thread, "That was fun.")
    assert (s.said(thread)[-1], len(s.model.sent())) == ("*The end.*", asked)


async def test_a_story_in_a_direct_message_and_a_card_with_no_greeting(stage):
    s = await stage()
    await s.ann.send_dm("I pay a zloty.")
    ann = s.users["Ann"]
    asked = await ann.slash("story start")
    assert "zloty" in str(await s.remembered())
    await ann.click(asked.response, label="Start over")
    assert await s.remembered() == ["Reply 2."]


async def test_swipes_go_back_and_forth_and_the_story_follows(stage):
    s = await stage(tree=COUNT)
    await s.tell(s.ann, "Hello.")
    for _ in range(2):
        await s.ann.click(s.posts()[0], label="Again")
    for button, shown in [("earlier", "Reply 2."), ("earlier", "Reply 1."), ("later", "Reply 2.")]:
        await s.ann.click(s.posts()[0], custom_id=f"greenroom:{button}")
        assert (s.said(), await s.remembered(), await runs(s, s.general)) == ([shown], ["Hello.", shown], 1)
    assert (len(s.model.sent()), s.posts()[0].components[0].children[2].label) == (3, "2/3")
    await s.tell(s.bob, "And me?")
    refused = await s.ann.click(s.posts()[0], custom_id="greenroom:later")
    assert ("moved on" in words(*refused.followups), len(await s.remembered())) == (True, 4)


@pytest.mark.parametrize("what", ["this channel", "whole server"])
async def test_a_wipe_erases_only_after_confirming_and_only_there(stage, what):
    model = scribe()
    model.ratings = {"bees": "NEGATIVE"}
    s = await stage(model, OFTEN, tree=COUNT)
    den, (_, far, far_ann, *_) = s.hidden("den", s.ann), s.server("Far")
    await s.env.bot.servers.change(str(far.guild.id), lambda options: replace(options, accepted=True))
    for member, place, text in [(s.ann, s.general, "bees"), (s.ann, den, "wasps"), (far_ann, far, "moths")]:
        for _ in range(2):
            await s.tell(member, f"I keep {text}.", place)
    await s.engine.saves.save("before", world=WORLD)
    await s.command(s.admin, "server wipe", what=what)
    assert "bees" in str(await s.remembered())

    await s.confirm(s.admin, "server wipe", what=what)
    await s.restart()
    left = str(await s.remembered())
    assert ("bees" in left, "wasps" in left, "moths" in left) == (False, what == "this channel", True)
    assert await s.engine.relationships.get(player=str(s.ann.id), world=WORLD) == 0.5
    assert not any(b"bees" in each.read_bytes() for each in s.engine.project.data.glob("*.db*"))
    assert "bees" not in await s.prompts_for(s.tell(s.ann, "What do I keep?"))
    assert await runs(s, s.general) == 1


@pytest.mark.parametrize(
    ("text", "speakers"),
    [
        ("Odile and Bram, is it far?", ["Odile", "Bram"]),
        ("bram, odile: is it far?", ["Bram", "Odile"]),
        ("Is it far, Odile? And you, Bram?", ["Odile", "Bram"]),
        ("Hello Bram & Odile!", ["Bram", "Odile"]),
        ("Odile, where is Bram?", ["Odile"]),
        ("Odile, Bram is lying.", ["Odile"]),
    ],
)
async def test_each_character_who_is_addressed_answers(stage, text, speakers):
    s = await stage(ScriptedModel(numbered()), characters=("odile", "bram"))
    await s.ann.send(s.general, text)
    assert [post.author.name for post in s.posts()] == speakers


async def test_a_burst_does_not_cost_the_second_character_its_answer(stage):
    s = await stage(characters=("odile", "bram"))
    async with s.down():
        for text in ("Odile and Bram, is it far?", "Odile, hurry."):
            await s.ann.send(s.general, text)
    assert [post.author.name for post in s.posts()] == ["Odile", "Bram", "Odile"]


async def test_whoever_joins_has_the_greetings_variables_and_a_passing_name_takes_nothing_over(stage):
    odile = "name: Odile\ndescription: 'Route: {{.route}}'\ngreeting: '{{setvar::route::sea}}At sea.'"
    s = await stage(files={"characters/odile.yaml": odile, "characters/bram.yaml": "name: Bram"})
    await s.command(s.ann, "story start", character="Odile")
    (thread,) = s.general.threads
    assert "Route: sea" in await s.prompts_for(s.bob.send(thread, "I think of Bram and sigh."))
    assert "Route:" not in await s.prompts_for(s.bob.send(thread, "Bram, row!"))


async def test_a_story_goes_on_for_the_others_when_its_starter_is_forgotten(stage):
    s = await stage(files=WITH_A_GREETING)
    await s.command(s.ann, "story start")
    (thread,) = s.general.threads
    await s.ann.send(thread, "I step aboard.")
    await s.confirm(s.ann, "forget")
    await s.bob.send(thread, "I follow.")
    assert s.said(thread) == ["Aboard, Ann.", "Reply 1.", "Reply 2."]
    assert "Only whoever started" in await s.command(s.bob, "story end", thread)
    assert "It has ended" in await s.command(s.admin, "story end", thread)


async def test_a_story_in_a_direct_message_goes_with_whoever_is_forgotten(stage):
    s = await stage(files=WITH_A_GREETING)
    await s.ann.send_dm("Hello.")
    ann = s.users["Ann"]
    await ann.click((await ann.slash("story start")).response, label="Start over")
    await s.confirm(s.ann, "forget")
    assert "No story was started" in words((await ann.slash("story restart")).response)


@pytest.mark.parametrize("way", ["wiped with its starter forgotten", "ended in a channel that has closed"])
async def test_a_story_that_has_ended_answers_nobody(stage, way):
    s = await stage(files=WITH_A_GREETING)
    await s.command(s.ann, "story start")
    (thread,) = s.general.threads
    if way.startswith("wiped"):
        await s.confirm(s.ann, "forget")
        await s.confirm(s.admin, "server wipe", what="whole server")
    else:
        await s.bob.send(thread, "Hello.")
        s.overwrite(s.general, s.admin, read_message_history=False)
        await s.env.settle()
        await s.command(s.ann, "story end", thread)
    before = s.said(thread)
    await s.bob.send(thread, "Anyone here?")
    assert s.said(thread) == before


async def test_a_story_that_an_admin_restarts_stays_its_starters(stage):
    s = await stage(files=WITH_A_GREETING)
    await s.command(s.ann, "story start")
    (thread,) = s.general.threads
    await s.confirm(s.admin, "story restart", thread)
    assert s.said(thread) == ["Aboard, Ann."] * 2
    assert "It has ended" in await s.command(s.ann, "story end", thread)
