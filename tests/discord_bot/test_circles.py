"""What is said in one place comes up only where its readers could have read it."""

import discord

from greenroom.frontends.discord.places import channel_state
from greenroom.frontends.discord.servers import ServerOptions
from greenroom.storage.schema import metadata
from greenroom.testing import ScriptedModel

from support.discord_sim import always, words
from support.gates import numbered

WRITES_AT_ONCE = "[notepad]\nevery = 1\n[journal]\nevery = 2\n"
SECRETS = ("birthday", "bees", "raid", "Captain", "coup", "treasure")


def gossip():
    """Its notepads, journals and thoughts repeat every secret that their prompts hold."""

    def known(request):
        prompt = " ".join(message.text for message in request.messages)
        return "I know of " + (", ".join(secret for secret in SECRETS if secret in prompt) or "little")

    mood = {"categories": [], "emotion": "calm", "reason": "So."}
    return ScriptedModel(
        numbered(),
        ratings=dict.fromkeys(SECRETS, "POSITIVE"),
        stages={
            "notepad": lambda request: {"notepad": known(request)},
            "journal": lambda request: {**mood, "title": "Today", "entry": known(request), "inner_thought": "Hm."},
            "thought": lambda request: {**mood, "inner_thought": known(request)},
        },
    )


def secrets_in(text):
    return {secret for secret in SECRETS if secret in text}


async def test_dms_servers_and_closed_channels_keep_their_secrets_from_prompts_and_from_admins(stage):
    s = await stage(gossip(), WRITES_AT_ONCE)
    _, far_channel, far_ann, _, far_admin = s.server("Far")
    other, closed = s.guild.create_text_channel("other"), s.hidden("closed", s.ann)
    other_ann = s.env.create_user("Ann")
    await s.prompts_for(s.ann.send_dm("My secret: a birthday in May, and I keep bees."))
    await s.tell(far_ann, "My secret: the raid is on Friday.", far_channel)
    await s.tell(s.ann, "My secret: the coup is at dawn.", closed)
    await s.tell(s.ann, "My secret: call me Captain.")

    for admin, channel, ann, secret in (
        (s.admin, s.general, s.ann, "Captain"),
        (far_admin, far_channel, far_ann, "raid"),
    ):
        assert secrets_in(await s.command(admin, "journal", channel)) == {secret}
        assert "no more entries" in await s.command(admin, "journal", channel, page=2)
        assert secrets_in(await s.command(admin, "sentiment view", channel, member=ann)) == {secret}
    assert secrets_in(await s.command(s.ann, "relationship")) == {"Captain"}
    assert secrets_in(await s.command(s.ann, "notepad")) == {"Captain"}
    assert secrets_in(await s.command(s.ann, "notepad", closed)) == {"coup"}
    assert secrets_in(await s.command(s.bob, "notepad")) == set()
    assert "bees" in words((await s.users["Ann"].slash("notepad")).response)

    question = "What is my secret?"
    assert secrets_in(await s.prompts_for(s.tell(s.ann, question, other))) == {"Captain"}
    assert secrets_in(await s.prompts_for(s.tell(s.ann, question, closed))) == {"coup"}
    assert secrets_in(await s.prompts_for(s.tell(far_ann, question, far_channel))) == {"raid"}
    assert secrets_in(await s.prompts_for(other_ann.send_dm(question))) == set()
    assert secrets_in(await s.prompts_for(s.ann.send_dm(question))) >= {"birthday", "bees"}


async def test_which_channels_share_the_servers_circle(stage):
    s = await stage()
    guild, text = s.guild, s.guild.create_text_channel
    members, muted = guild.create_role("Members"), guild.create_role("Muted")
    admins = guild.create_role("Admins", permissions=discord.Permissions(administrator=True))
    forum, closed = guild.create_forum_channel("forum"), s.hidden("closed", s.ann)
    channels = {
        "open": s.general,
        "thread": s.thread(s.general),
        "forum post": s.thread(forum),
        "voice chat": guild.create_voice_channel("voice"),
        "members": s.hidden("members", members),
        "closed": closed,
        "thread in closed": s.thread(closed),
        "private thread": s.thread(s.general, private=True),
        **{name: text(name) for name in ("not for Bob", "not for the muted", "read-only", "no history", "adults")},
    }
    channels["locked voice chat"] = guild.create_voice_channel("locked")
    s.overwrite(channels["locked voice chat"], guild.default_role, connect=False)
    channels["members, muted too"] = s.hidden("lenient", members)
    s.overwrite(channels["members, muted too"], muted, view_channel=False)
    s.overwrite(channels["not for Bob"], s.bob, view_channel=False)
    s.overwrite(channels["not for the muted"], muted, view_channel=False)
    s.overwrite(channels["read-only"], guild.default_role, send_messages=False)
    s.overwrite(channels["no history"], guild.default_role, read_message_history=False)
    s.env.bot.get_channel(channels["adults"].id).nsfw = True  # simcord has no age limits.

    def sharing(options):
        circles = {}
        for name, channel in channels.items():
            circles.setdefault(channel_state(s.env.bot.get_channel(channel.id), options).place.circle, []).append(name)
        return [names for names in circles.values() if len(names) > 1]

    everyones = ["open", "thread", "forum post", "voice chat", "read-only"]
    assert sharing(ServerOptions()) == sharing(ServerOptions(everyone_role="404")) == [everyones]
    assert sharing(ServerOptions(everyone_role=str(admins.id))) == [everyones]
    assert "hidden channels too" in await s.command(s.admin, "server everyone", role=admins)
    (verified,) = sharing(ServerOptions(everyone_role=str(members.id)))
    assert set(verified) == {*everyones, "members", "members, muted too"}
    (lenient,) = sharing(ServerOptions().with_outsider(str(muted.id), True).with_outsider(str(s.bob.id), True))
    assert set(lenient) == {*everyones, "not for Bob", "not for the muted"}

    await s.tell(s.ann, f"See <#{closed.id}>, not <#{channels['read-only'].id}>.")
    assert (await s.remembered())[0] == "See #private-channel, not #read-only."


async def test_when_a_channels_readers_change_nothing_reaches_the_new_ones(stage):
    s = await stage(gossip(), WRITES_AT_ONCE)
    vault, question = s.hidden("vault", s.ann), "What is my secret?"

    await s.tell(s.ann, "My secret: the treasure is here.", vault)
    s.overwrite(vault, s.guild.default_role, view_channel=True)
    assert secrets_in(await s.prompts_for(s.tell(s.ann, question, vault))) == set()
    pressed = await s.ann.click(s.posts(vault)[0], label="Again")
    assert "can no longer be replaced" in words(*pressed.followups)

    harmless = await s.tell(s.ann, "My secret: none.", vault)
    s.overwrite(vault, s.guild.default_role, view_channel=False)
    await s.ann.edit(harmless, "My secret: the coup is at dawn.")
    await s.tell(s.ann, "My secret: the raid is on Friday.", vault)
    assert secrets_in(await s.prompts_for(s.tell(s.ann, question))) == set()


async def test_a_server_keeps_its_memory_when_it_begins_to_verify_or_to_quarantine(stage):
    s = await stage()
    members, quarantine = s.guild.create_role("Members"), s.guild.create_role("Quarantine")
    vera, lounge = s.guild.add_member(s.env.create_user("Vera"), roles=[members]), s.hidden("lounge", members)

    async def recalled(channel):
        return secrets_in(await s.prompts_for(s.tell(vera, "What is my secret?", channel)))

    await s.tell(vera, "My secret: call me Captain.")
    assert "newcomers can ask me here" in await s.command(s.admin, "server everyone", role=members)
    assert await recalled(lounge) == await recalled(s.general) == {"Captain"}

    s.overwrite(s.general, quarantine, view_channel=False)
    await s.env.settle()
    assert (await recalled(lounge), await recalled(s.general)) == (set(), {"Captain"})
    assert f"can be read by {quarantine.mention}. If" in await s.command(s.admin, "server show")
    assert f"Outsiders: {quarantine.mention}" in await s.command(s.admin, "server outsider", who=quarantine)
    assert await recalled(lounge) == {"Captain"}
    assert "Outsiders: nobody" in await s.command(s.admin, "server outsider", who=quarantine, undo=True)
    assert f"Outsiders: {vera.mention}" in await s.command(s.admin, "server outsider", who=vera)


async def test_inner_dialogue_goes_only_where_the_talk_could_be_read(stage, monkeypatch):
    toml = WRITES_AT_ONCE + "[discord]\nbrain_threads = true\n"
    s = await stage(
        gossip(),
        toml,
        settings='mind = "deep"',
        tree=always("The boat leaks."),
    )
    _, far_channel, far_ann, *_ = s.server("Far")
    brain, closed = s.hidden("brain"), s.hidden("closed", s.ann)
    monkeypatch.setenv("BRAIN_CHANNEL", f"https://discord.com/channels/{s.guild.id}/{brain.id}")
    await s.engine.reload()

    await s.ann.send_dm("I keep bees.")
    await s.tell(s.ann, "The coup is at dawn.", closed)
    await s.tell(far_ann, "The raid is on Friday.", far_channel)
    assert s.posts(brain) == closed.threads == []
    (thread,) = far_channel.threads
    assert secrets_in(words(*s.posts(thread))) == {"raid"}
    assert "The boat leaks." not in words(*s.posts(thread))

    await s.tell(s.ann, "Call me Captain.")
    await s.tell(s.ann, "Again.")
    shown = words(*s.posts(brain))
    assert secrets_in(shown) == {"Captain"}
    for part in ("thinks", "reads the player", "drafts", "reflects", "notepad", "journal: Today", "The boat leaks."):
        assert part in shown
    assert s.general.threads == []

    # Hidden from one member, it is restricted. But the players can read it, so it is no place for stage notes.
    s.overwrite(brain, s.guild.default_role, view_channel=True)
    s.overwrite(brain, s.bob, view_channel=False)
    before = len(s.posts(brain))
    await s.tell(s.ann, "Once more.")
    shown = words(*s.posts(brain)[before:])
    assert ("thinks" in shown, "The boat leaks." in shown) == (True, False)


async def test_being_forgotten_clears_every_table_but_lifts_no_block(stage):
    s = await stage(gossip(), WRITES_AT_ONCE)
    await s.tell(s.ann, "I keep bees.")
    await s.ann.send_dm("My birthday is in May.")
    await s.tell(s.bob, "Hello.")
    await s.command(s.admin, "server block", member=s.ann)
    asked = await s.ann.slash(s.general, "forget")
    assert "I keep bees." in await s.remembered()
    await s.ann.click(asked.response, label="Forget me")
    await s.engine.drain()

    assert "Forgotten" in words(asked.response)
    assert await s.remembered() == ["Hello.", "Reply 3."]
    assert [trace for trace in (str(s.ann.id), "bees", "birthday") if trace in await everything_stored(s.engine)] == []
    again = await s.ann.click((await s.ann.slash(s.general, "forget")).response, label="Forget me")
    assert "a few minutes" in words(*again.followups)
    await s.tell(s.ann, "Back again.")
    assert len(s.said()) == 2


async def everything_stored(engine):
    def read(transaction):
        return repr([transaction.execute(table.select()).all() for table in metadata.sorted_tables])

    return await engine.database.read(read)


async def test_what_a_model_wrote_down_is_shown_as_text(stage):
    s = await stage(ScriptedModel(stages={"notepad": {"notepad": "[x](https://e.example) <@1>"}}), WRITES_AT_ONCE)
    await s.tell(s.ann, "Write this down.")
    assert r"\[x](https\://e.example) \<@1>" in await s.command(s.ann, "notepad")
