"""How replies look: their parts, names, pictures and reactions, and the button that replaces one."""

import asyncio
import base64
import json
import re
import struct
import time
import zlib

import pytest

from greenroom import Completion, ModelError
from greenroom.frontends.discord import writing
from greenroom.testing import ScriptedModel

from support.discord_sim import WORLD, words

TWO = {"characters": ("odile", "bram")}
LONG = "".join(
    [
        *(f"Here is {number}. " for number in range(140)),
        "\n```python\n",
        *(f"print('this is row {number}')\n" for number in range(90)),
        "```\n",
        *(f"That is {number}. " for number in range(58)),
    ]
)


def emoting(text, emote):
    return {"text": text, "command": {"type": "doEmote", "emote": emote}}


def png(**texts):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    added = b"".join(chunk(b"tEXt", f"{key}\0{text}".encode()) for key, text in texts.items())
    head = chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + head + added + chunk(b"IDAT", zlib.compress(b"\0\0")) + chunk(b"IEND", b"")


async def shown(s, wanted):
    # No timer: simcord would hold it back until the turn had ended.
    for _ in range(60_000):
        if wanted(s.said()):
            return s.said()
        time.sleep(0.001)
        await asyncio.sleep(0)
    raise AssertionError(s.said())


def reactions(channel, message):
    return [str(each.emoji) for found in channel.history() if found.id == message.id for each in found.reactions]


async def test_a_long_reply_comes_in_ordered_parts_with_its_fences_balanced_and_nothing_pings(stage):
    pings = "@everyone @here <@&123> <@456>"
    s = await stage(ScriptedModel([f"{pings} {LONG}", f"{pings} {LONG}", pings]), **TWO)
    plain = s.guild.create_text_channel("plain")
    s.overwrite(plain, s.guild.me, manage_webhooks=False)
    assert len(LONG) >= 4500

    for channel, label in ((s.general, ""), (plain, "**Odile**\n")):
        await s.tell(s.ann, "Odile, show me.", channel)
        parts = s.said(channel)
        assert len(parts) > 2
        assert all(len(part) <= 2000 and part.count("```") % 2 == 0 and part.startswith(label) for part in parts)
        whole = " ".join(part.removeprefix(label) for part in parts)
        assert re.sub(r"```\w*", "", whole).split() == re.sub(r"```\w*", "", f"{pings} {LONG}").split()
    for channel in (s.general, plain):
        await s.ann.click(s.posts(channel)[-1], label="Again")
        assert [part[-len(pings) :] for part in s.said(channel)] == [pings]
    await s.command(s.admin, "server block", member=s.bob)

    written = [
        each for each in s.env.http_requests if isinstance(each.json, dict) and {"content", "embeds"} & set(each.json)
    ]
    assert {each.method for each in written} == {"POST", "PATCH"}
    assert [each for each in written if each.json.get("allowed_mentions") != {"parse": []}] == []


async def test_characters_post_with_their_own_names_and_pictures(stage, caplog):
    card = base64.b64encode(json.dumps({"name": "Cora", "description": "Her secret."}).encode()).decode()
    s = await stage(
        toml='[discord.pictures]\nbram = "https://example.com/bram.png"\ndan = "missing.png"\n',
        characters=("odile", "bram", "dan", "clyde"),
        files={"characters/odile.PNG": png(), "characters/cora.png": png(chara=card)},
    )
    for name in ("Odile", "Bram", "Cora", "Dan", "Clyde"):
        await s.ann.send(s.general, f"{name}?")
    await s.restart()
    await s.ann.send(s.general, "What about Odile?", reply_to=s.posts()[1])

    posts = s.posts()
    assert [post.author.name for post in posts] == ["Odile", "Bram", "Cora", "Dan", s.env.bot.user.name, "Bram"]
    assert posts[4].content == "**Clyde**\nReply 5."
    picture = "data:image/png;base64," + base64.b64encode(png()).decode()
    made = s.requests("POST", f"/channels/{s.general.id}/webhooks")
    assert [each.json.get("avatar") for each in made] == [picture, None, picture]
    sends = [each for each in s.requests("POST", "/webhooks/") if "username" in each.json]
    assert [each.json.get("avatar_url") for each in sends][:3] == [None, "https://example.com/bram.png", None]
    assert all(each.params["wait"] for each in sends)
    assert "missing.png: no such file" in caplog.text

    s.env.backend.delete_webhook(posts[0].webhook_id)
    thread = s.thread(s.general)
    await s.ann.send(thread, "Odile?")
    lost, sent = s.requests("POST", "/webhooks/")[-2:]
    assert lost.path != sent.path
    assert (sent.json["username"], sent.params["thread_id"]) == ("Odile", thread.id)

    full = s.guild.create_text_channel("full")
    s.env.inject_error("POST", f"/channels/{full.id}/webhooks", status=400, code=30007, times=None)
    await s.ann.send(full, "Odile?")
    assert s.said(full) == ["**Odile**\nReply 8."]

    closed = s.hidden("closed", s.ann)
    for _ in range(2):
        await s.ann.send(closed, "Bram?")
        s.env.backend.edit_webhook(s.posts(closed)[-1].webhook_id, {"channel_id": s.general.id})
        await s.env.settle()
    assert s.said(closed) == ["Reply 9.", "Reply 10."]


async def test_characters_who_name_each_other_stop_until_a_person_speaks(stage):
    s = await stage(
        ScriptedModel([f"Ask Bram, or Odile, by {hour}." for hour in range(9)]), "[scenes]\nmax_chain = 2\n", **TWO
    )
    await s.command(s.admin, "server channel", mode="everything")
    await s.ann.send(s.general, "Odile?")
    assert [post.author.name for post in s.posts()] == ["Odile", "Bram", "Odile"]
    await s.ann.send(s.general, "Bram?")
    assert len(s.posts()) == len(s.model.sent()) == 6


async def test_emotes_are_reactions_and_silence_is_dots_or_nothing(stage):
    model = ScriptedModel(
        [emoting("Aye.", "happy"), emoting("", "love"), "Unsaid."],
        stages={"reflect": [{"reason": "Fine.", "choice": choice} for choice in ("respond", "respond", "nothing")]},
    )
    s = await stage(model, '[discord.reactions]\nlove = "⚓"\n', settings='mind = "deep"')
    glad, fond, _ = [await s.tell(s.ann, text) for text in ("One.", "Two.", "Three.")]
    assert (reactions(s.general, glad), reactions(s.general, fond)) == (["🙂"], ["⚓"])
    assert s.said() == ["Aye.", "..."]

    settings = s.engine.folder / "greenroom.toml"
    settings.write_text('[discord]\nsilence = "nothing"\n' + settings.read_text("utf-8"), "utf-8")
    await s.engine.reload()
    await s.tell(s.ann, "Four.")
    assert s.said() == ["Aye.", "..."]
    assert len(model.sent()) == 4


async def test_the_button_replaces_one_reply_for_the_person_it_answered(stage):
    s = await stage(
        ScriptedModel([emoting("My sister is Mara.", "sad"), "For Bob.", emoting("No sister.", "joy"), LONG, "Rude."])
    )
    asked = await s.tell(s.ann, "Any family?")
    await s.tell(s.bob, "And me?")
    await s.restart()
    for_ann, for_bob = s.posts()

    refused = await s.bob.click(for_ann, label="Again")
    assert [(each.ephemeral, "Only the person" in words(each)) for each in refused.followups] == [(True, True)]
    await s.ann.click(for_ann, label="Again")
    assert [(post.id, post.content) for post in s.posts()] == [(for_ann.id, "No sister."), (for_bob.id, "For Bob.")]
    assert await s.remembered() == ["Any family?", "No sister.", "And me?", "For Bob."]
    assert reactions(s.general, asked) == ["😄"]

    await s.bob.click(for_bob, label="Again")
    assert [bool(post.components) for post in s.posts()] == [True, False, False, True]
    s.env.inject_error("PATCH", f"/channels/{s.general.id}/messages/{for_bob.id}", status=400, code=200000)
    failed = await s.bob.click(s.posts()[-1], label="Again")
    assert "can't answer" in words(*failed.followups)
    assert (await s.remembered())[-1] == LONG.strip()
    await s.bob.click(s.posts()[-1], label="Again")
    assert s.said() == ["No sister.", "Rude."]
    assert await s.remembered() == ["Any family?", "No sister.", "And me?", "Rude."]

    # Discord drops a send whose nonce it has lately seen, even if that post was deleted since.
    for reply in (LONG, "Short.", LONG.replace("row", "oar").replace("all", "it")):
        s.model.replies = reply
        await s.ann.click([post for post in s.posts() if post.components and post.id != for_bob.id][-1], label="Again")
    sends = [each.json for each in s.requests("POST", f"/channels/{s.general.id}/messages")]
    assert len({send["nonce"] for send in sends}) == len(sends) == 8


@pytest.mark.parametrize("fails", [False, True])
@pytest.mark.parametrize("characters", [("odile",), ("odile", "bram")])
async def test_a_draft_grows_into_the_reply_or_is_taken_down(stage, monkeypatch, characters, fails):
    sentences = [f"Log {' '.join(str(number * 1000 + each) for each in range(24))} ends. " for number in range(1, 32)]
    drafts = []

    class Slow(ScriptedModel):
        async def complete(self, request, on_text=None):
            for some, parts in [(sentences[:3], 1), (sentences[3:], 3)]:
                on_text("".join(some))
                drafts.append(await shown(s, lambda said, parts=parts: len(said) == parts))
            if fails:
                raise ModelError("It broke off.")
            return Completion("".join(sentences))

    monkeypatch.setattr(writing, "SECONDS_BETWEEN_EDITS", 0)
    s = await stage(Slow(), "[sentiment]\nenabled = false\n", characters=characters)
    await s.ann.send(s.general, "Odile, tell all.")
    assert [("".join(each).count("▍"), each[-1][-7:]) for each in drafts] == [(1, "ends. ▍")] * 2
    if fails:
        assert s.said() == ["I can't answer just now. Please try again later."]
    else:
        assert " ".join(s.said()) == "".join(sentences).strip()
        assert [bool(post.components) for post in s.posts()] == [False, False, True]


@pytest.mark.parametrize("ends", ["well", "badly", "deleted", "forgotten"])
@pytest.mark.parametrize("characters", [("odile",), ("odile", "bram")])
async def test_another_reply_is_shown_as_it_is_written_and_the_old_one_returns_if_it_fails(
    stage, monkeypatch, characters, ends
):
    drafts = []

    async def meanwhile(work):
        task = asyncio.create_task(work)
        await shown(s, lambda _: task.done())
        await task

    class SlowAgain(ScriptedModel):
        async def complete(self, request, on_text=None):
            if not s.said():
                return Completion(LONG)
            on_text("The tide is out. So we ")
            drafts.append(await shown(s, lambda said: said[0].endswith("▍") and said[-1] == "..."))
            if ends == "deleted":
                await meanwhile(s.env.bot.deliveries.retract([s.posts()[0].id]))
            if ends == "forgotten":
                await meanwhile(s.engine.memory.forget(str(s.ann.id), world=WORLD))
                on_text("wait. And ")
                await shown(s, lambda said: "wait." in said[0])
            if ends == "badly":
                raise ModelError("It broke off.")
            return Completion("The tide is out. So we wait.")

    s = await stage(SlowAgain(), "[sentiment]\nenabled = false\n", characters=characters)
    await s.ann.send(s.general, "Odile, tell all.")
    before = s.said()
    monkeypatch.setattr(writing, "SECONDS_BETWEEN_EDITS", 0)
    await s.ann.click(s.posts()[-1], label="Again")
    assert (drafts[0][0][:16], len(drafts[0])) == ("The tide is out.", len(before))
    assert s.said() == {"well": ["The tide is out. So we wait."], "badly": before}.get(ends, [])
    assert all(post.components for post in s.posts()[-1:])


async def test_the_channel_is_told_why_the_second_of_two_cannot_answer(stage):
    s = await stage(ScriptedModel(["Far.", ModelError("The model is away.")]), characters=("odile", "bram"))
    await s.tell(s.ann, "Odile and Bram, is it far?")
    assert s.said() == ["Far.", "Not everyone could answer that. I can't answer just now. Please try again later."]


async def test_a_member_whose_cap_stops_the_second_of_two_is_told_of_it(stage):
    s = await stage(
        toml="[sentiment]\nenabled = false\n[limits.player]\ncalls_per_hour = 1\n", characters=("odile", "bram")
    )
    await s.tell(s.ann, "Odile and Bram, is it far?")
    assert s.said()[1].startswith("Not everyone could answer that. You have used up your share")
