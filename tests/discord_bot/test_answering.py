"""When the bot answers, and what it does when it cannot."""

import asyncio

from simcord.backend import serializers

from greenroom import ModelError, ModelTimeoutError
from greenroom.frontends.discord.notices import Notices
from greenroom.testing import ScriptedModel

from support.discord_sim import PATIENCE, WORLD
from support.gates import Gate, numbered


async def until(condition):
    async with asyncio.timeout(PATIENCE):
        while not await condition():
            await asyncio.sleep(0.02)


def held_first(gate):
    """A model whose first reply waits at the gate."""
    replies = iter(numbered())
    model = ScriptedModel(lambda _: gate.then(next(replies)) if len(model.sent()) == 1 else next(replies))
    return model


async def test_it_answers_mentions_replies_its_name_and_dms_and_stores_nothing_else(stage):
    s = await stage()
    await s.bob.send(s.general, "Crocodiles, @everyone!")
    asked = await s.ann.send(s.general, f"{s.mention} is {s.bob.mention} late? <:wave:123456789012345678>")
    (reply,) = s.posts()
    assert (reply.content, reply.reference.message_id) == ("Reply 1.", asked.id)
    assert s.requests("POST", f"/channels/{s.general.id}/typing")
    await s.bob.send(s.general, "Am I?", reply_to=reply)
    await s.bob.send(s.general, "Well, odile?", attachments=[("map.png", b"...")])
    await s.bob.send(s.general, s.mention)
    await s.ann.send_dm("Just us.")

    assert s.said() == ["Reply 1.", "Reply 2.", "Reply 3.", "Reply 4."]
    assert s.said(s.users["Ann"].dm_channel) == ["Reply 5."]
    assert (await s.remembered())[::2] == [
        "is @Bob late? :wave:",
        "Am I?",
        "Well, odile? [attached: map.png]",
        f"@{s.env.bot.user.name}",
        "Just us.",
    ]


async def test_a_channel_can_be_overheard_answered_in_full_or_switched_off(stage):
    s = await stage()
    await s.command(s.admin, "server channel", mode="overhear")
    await s.bob.send(s.general, "The tide turns at six.")
    assert s.said() == s.model.requests == []
    assert "Bob: The tide turns at six." in await s.prompts_for(s.tell(s.ann, "When?"))

    await s.command(s.admin, "server channel", mode="everything")
    await s.bob.send(s.general, "Anyone?")
    await s.guild.add_member(s.env.create_user("Other", bot=True)).send(s.general, f"{s.mention} Odile!")
    await s.guild.create_webhook(s.general).send("Odile!")
    assert s.said()[1:] == ["Reply 2.", f"{s.mention} Odile!", "Odile!"]

    await s.command(s.admin, "server channel", mode="off")
    await s.tell(s.ann, "Hello?")
    await s.tell(s.ann, "And here?", s.thread(s.general))
    assert await s.remembered() == ["The tide turns at six.", "When?", "Reply 1.", "Anyone?", "Reply 2."]


async def test_in_a_thread_it_goes_on_with_whoever_addressed_it(stage):
    s = await stage()
    thread = s.thread(s.general)
    await s.ann.send(thread, "Nobody asked yet.")
    await s.tell(s.ann, "Join us.", thread)
    await s.ann.send(thread, "And then?")
    bystander = await s.bob.send(thread, "Not for the bot.")
    await s.ann.send(thread, "Quite so, Bob.", reply_to=bystander)
    assert s.said(thread) == ["Reply 1.", "Reply 2."]

    await s.tell(s.ann, "Tell a tale.")
    on_its_post = s.thread(s.general, on=s.posts()[-1])
    await s.bob.send(on_its_post, "Go on.")
    assert s.said(on_its_post) == ["Reply 4."]

    # Discord does not tell a bot that connects of archived threads.
    s.env.bot.get_guild(s.guild.id)._threads.clear()
    await s.ann.send(thread, "Still there?")
    assert s.said(thread)[-1] == "Reply 5."


async def test_a_burst_gets_one_answer_while_other_channels_are_served(stage):
    gate = Gate()
    s = await stage(held_first(gate))
    other = s.guild.create_text_channel("other")
    s.write(s.ann, "Odile, first.")
    await gate.reached()
    s.write(s.ann, "Odile, second.")
    s.write(s.bob, "Odile, third.")
    newest = s.write(s.bob, "Odile, fourth.")
    s.write(s.bob, "Odile, elsewhere.", other)

    async def served():
        return s.said(other) and await s.env.bot.deliveries.find(newest.id)

    await until(served)
    assert s.said() == []
    gate.open()
    await s.env.settle()

    assert s.said() == ["Reply 1.", "Reply 3."]
    assert s.posts()[-1].reference.message_id == newest.id
    assert all(words in s.model.prompts()[-1] for words in ("second", "third", "fourth", "no answer yet"))


async def test_in_a_burst_each_character_who_was_addressed_answers_its_newest(stage):
    s = await stage(characters=("odile", "bram"))
    for member, text in ((s.ann, "Odile, one."), (s.bob, "Bram, two."), (s.ann, "Odile, three.")):
        s.write(member, text)
    await s.env.settle()
    assert [post.author.name for post in s.posts()] == ["Odile", "Bram"]
    assert "three" in s.model.sent()[0].messages[-1].text
    assert "two" in s.model.sent()[1].messages[-1].text


async def test_a_message_that_is_deleted_or_edited_while_it_is_answered(stage):
    gates = [Gate(), Gate()]
    replies = iter([lambda: gates[0].then("Too late."), lambda: gates[1].then("Stale."), lambda: "Ash it is."])
    s = await stage(ScriptedModel(lambda _: next(replies)()))

    async def remembers(*texts):
        return await s.remembered() == list(texts)

    kept, doomed = s.write(s.ann, "Odile, oak."), s.write(s.bob, "Odile, withdrawn.")
    await gates[0].reached()
    s.env.backend.delete_message(s.general.id, doomed.id)
    await until(lambda: remembers("Odile, oak."))
    gates[0].open()
    await gates[1].reached()
    s.env.backend.edit_message(s.general.id, kept.id, {"content": "Odile, ash."})
    await until(lambda: remembers("Odile, ash."))
    gates[1].open()
    await s.env.settle()
    assert s.said() == ["Ash it is."]
    assert [word in s.model.prompts()[-1] for word in ("Odile, ash", "oak", "withdrawn")] == [True, False, False]


async def test_edits_and_deletions_reach_memory_and_get_no_answer(stage):
    s = await stage()
    password, rude = await s.tell(s.ann, "The password is oak."), await s.tell(s.bob, "You barnacle.")
    await s.restart()
    await s.ann.edit(password, f"{s.mention} The password is ash.")
    await s.bob.delete(rude)
    s.env.backend.bulk_delete_messages(s.general.id, [s.posts()[0].id, 12345])
    await s.env.settle()
    assert await s.remembered() == ["The password is ash.", "Reply 2."]
    assert s.said() == ["Reply 2."]

    await s.command(s.admin, "server channel", mode="overhear")
    s.env.backend.delete_channel(s.general.id)
    await s.env.settle()
    assert (await s.env.bot.servers.options(str(s.guild.id))).channels == {}
    assert await s.remembered() == []


async def test_a_message_delivered_again_is_answered_once_even_if_its_channel_has_changed(stage):
    s = await stage()
    message = s.write(s.ann, "Odile, once.")

    async def deliver_again():
        s.env.backend.emit("MESSAGE_CREATE", dict(serializers.message_payload(s.env.backend, message)))
        await s.env.settle()

    await deliver_again()
    await s.restart()
    s.overwrite(s.general, s.bob, view_channel=False)
    await deliver_again()
    assert s.said() == ["Reply 1."]
    assert await s.remembered() == ["Odile, once.", "Reply 1."]


async def test_a_stored_reply_that_discord_did_not_take_is_posted_after_a_restart_or_a_while(stage):
    s = await stage()
    s.env.inject_error("POST", f"/channels/{s.general.id}/messages", status=503)
    await s.tell(s.ann, "Hello.")
    assert s.said() == []
    await s.restart()
    await s.restart()
    assert s.said() == ["Reply 1."]

    s.env.inject_error("POST", f"/channels/{s.general.id}/messages", status=503)
    await s.tell(s.ann, "And now?")
    assert s.said() == ["Reply 1."]
    await s.env.advance_time(121)
    assert s.said() == ["Reply 1.", "Reply 2."]
    assert len(s.model.sent()) == 2


async def test_a_failing_model_is_owned_up_to_once_and_without_its_words(stage, caplog):
    failures = [
        ModelError("http://10.0.0.7 said: bad key sk-123"),
        ModelTimeoutError("slow"),
        ModelTimeoutError("slow"),
    ]
    s = await stage(ScriptedModel([*failures, "Back again."]))
    await s.tell(s.ann, "One.")
    await s.tell(s.ann, "Two.")
    assert s.said() == ["I can't answer just now. Please try again later."]
    assert [str(each.emoji) for each in s.general.history()[-1].reactions] == ["⚠️"]
    await s.ann.send_dm("Three.")
    assert s.said(s.users["Ann"].dm_channel) == ["I took too long to think. Please try again."]
    await s.tell(s.ann, "Four.")
    assert s.said()[-1] == "Back again."
    assert "10.0.0.7" in caplog.text


async def test_a_spent_budget_is_announced_once_to_each_whom_it_stops(stage):
    s = await stage(toml="[sentiment]\nenabled = false\n[limits.player]\ntokens_per_month = 1\n")
    other = s.guild.create_text_channel("other")
    for text in ("One.", "Two.", "Three."):
        await s.tell(s.ann, text)
    await s.restart()
    await s.tell(s.ann, "Four.", other)
    # Ann's is the newest of this burst, and her cap is not Bob's.
    s.write(s.bob, "Odile, five.")
    s.write(s.ann, "Odile, and me.")
    await s.env.settle()
    await s.tell(s.bob, "Six.")
    assert [text[:24] for text in s.said()] == [
        "Reply 1.",
        "You have used up your sh",
        "Reply 2.",
        "You have used up your sh",
    ]
    assert s.said(other) == []
    assert [str(each.emoji) for each in other.last_message.reactions] == ["⏳"]


async def test_without_permission_no_model_is_asked_and_the_fix_is_given_once(stage, caplog):
    s = await stage()
    s.overwrite(s.general, s.guild.me, send_messages=False)
    await s.tell(s.ann, "One.")
    await s.tell(s.ann, "Two.")
    assert s.model.sent() == s.requests("POST", "/messages") == []
    assert caplog.text.count("In #general on Harbour: The bot lacks Send Messages. Give it") == 1
    assert "lacks Send Messages." in await s.command(s.admin, "server show")

    # A thread goes by a permission of its own. Without the history, a post cannot be a reply.
    s.overwrite(s.general, s.guild.me, send_messages=False, read_message_history=False)
    thread = s.thread(s.general)
    await s.tell(s.ann, "Three.", thread)
    assert [(post.content, post.reference) for post in s.posts(thread)] == [("Reply 1.", None)]


async def test_a_broken_card_silences_nobody_else_and_a_reply_that_automod_blocks_is_not_remembered(stage, caplog):
    s = await stage(files={"characters/bram.yaml": "name: [unclosed"})
    s.env.inject_error("POST", f"/channels/{s.general.id}/messages", status=400, code=200000)
    await s.tell(s.ann, "Swear.")
    await s.tell(s.ann, "Be nice.")
    assert s.said() == ["This server's AutoMod blocked my reply.", "Reply 2."]
    assert await s.remembered() == ["Swear.", "Be nice.", "Reply 2."]
    assert "bram.yaml" in caplog.text


async def test_restarts_in_a_loop_are_slowed_below_discords_limit(open_engine):
    notices = Notices((await open_engine(ScriptedModel())).database, WORLD)
    waits = [await notices.wait_before_connecting() for _ in range(30)]
    assert waits[:20] == [0] * 20
    assert 24 * 3600 / 1000 < waits[-1] <= 120.001
