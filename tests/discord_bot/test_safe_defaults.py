"""Whom the bot serves, at what cost, and what it drops when a channel closes."""

import discord
import pytest

from greenroom import limits
from greenroom.frontends.discord import access
from greenroom.frontends.discord.servers import ChannelOptions, Servers

from support.discord_sim import WORLD
from support.memory import OFTEN, scribe, short_mending_delay  # noqa: F401

ASKING = "What is my secret?"


async def test_it_serves_its_owners_servers_those_it_had_and_those_listed(stage, monkeypatch, tmp_path):
    s = await stage()
    owner, stranger = s.env.create_user("Owner"), s.env.create_user("Stranger")
    monkeypatch.setattr(s.env.bot.application.owner, "id", owner.id)
    answers = {}
    for name in ("owned", "managed", "visited"):
        guild = s.env.create_guild(name, owner=owner if name == "owned" else None)
        if name != "owned":
            role = guild.create_role("Role", permissions=discord.Permissions(manage_guild=name == "managed"))
            guild.add_member(owner, roles=[role])
        channel, member = (
            guild.create_text_channel("general"),
            guild.add_member(stranger if name == "visited" else s.users["Bob"]),
        )
        await s.tell(member, "Hello.", channel)
        answers[name] = s.said(channel)
    assert answers == {
        "owned": ["Reply 1."],
        "managed": ["Reply 2."],
        "visited": [access.NOT_ACCEPTED.format(id=guild.id)],
    }

    await stranger.send_dm("Hello.")
    await s.restart()
    monkeypatch.setattr(s.env.bot.application.owner, "id", owner.id)
    await s.tell(member, "Hello.", channel)
    assert len(s.model.sent("reply")) == 2

    settings = tmp_path / "project/greenroom.toml"
    settings.write_text(f"{settings.read_text()}\n[discord]\nservers = [{guild.id}]\n")
    await s.engine.reload()
    await s.tell(member, "Hello.", channel)
    assert s.said(channel)[-1] == "Reply 3."


async def test_the_servers_that_it_is_on_at_its_first_start_are_served(open_engine):
    servers = Servers((await open_engine(scribe())).database, WORLD)
    await servers.accept_at_first_start(["1"])
    await servers.accept_at_first_start(["1", "2"])
    assert [(await servers.options(id)).accepted for id in "12"] == [True, False]


async def test_each_member_has_a_cap_that_holds_in_direct_messages_too(stage, monkeypatch):
    monkeypatch.setattr(limits, "MEMBER_CALLS_AN_HOUR", 2)
    s = await stage(toml="[limits.circle]\ncalls_per_hour = 2\n[sentiment]\nenabled = false\n")
    for member in (s.ann, s.bob):
        for _ in range(2):
            await member.send_dm("Hello.")
    await s.tell(s.ann, "Hello.")
    assert (len(s.model.sent("reply")), s.said()[0].startswith("You have used up your share")) == (4, True)


@pytest.mark.parametrize("way", ["private", "off", "while down"])
async def test_a_channel_that_closes_is_not_recalled_elsewhere_until_it_opens(stage, way):
    model = scribe()
    model.ratings = {"secret": "POSITIVE"}
    s = await stage(model, OFTEN)
    den = s.guild.create_text_channel("den")
    for place, text in (
        (den, "My secret is bees."),
        (den, "Keep that secret."),
        (s.thread(den), "My secret is wasps."),
    ):
        await s.tell(s.ann, text, place)
    feeling = await s.engine.relationships.get(player=str(s.ann.id), world=WORLD)

    async def set_open(is_open):
        if way == "off":
            await s.command(s.admin, "server channel", den, mode="addressed" if is_open else "off")
        elif way == "private":
            s.overwrite(den, s.guild.default_role, view_channel=is_open)
        else:
            await s.env.bot.servers.change(
                str(s.guild.id), lambda o: o.with_channel(str(den.id), ChannelOptions(None if is_open else "off"))
            )
            await s.restart()
        await s.env.settle()
        await s.engine.drain()

    await set_open(False)
    assert await s.engine.relationships.get(player=str(s.ann.id), world=WORLD) == feeling
    prompts = await s.prompts_for(s.tell(s.ann, ASKING))
    assert ("bees" in prompts, "wasps" in prompts) == (False, False)
    await set_open(True)
    assert "bees" in await s.prompts_for(s.tell(s.ann, ASKING, s.guild.create_text_channel("new")))


async def test_a_deleted_channel_takes_its_archived_threads_along(stage):
    s = await stage(scribe())
    den = s.guild.create_text_channel("den")
    thread = s.thread(den)
    await s.tell(s.ann, "My secret is wasps.", thread)
    guild = s.env.bot.get_guild(s.guild.id)
    await guild.get_thread(thread.id).edit(archived=True)
    # Discord deletes it with its channel, and sends no event for it. simcord would keep it.
    del s.env.backend.channels[thread.id]
    await guild.get_channel(den.id).delete()
    await s.env.settle()
    assert await s.remembered() == []
