"""Writes this version's folder: a project, its database, a backup, a save file, and what they hold.

Run it once for each release: python tests/releases/write.py
A released version's folder never changes, since it stands for what users have kept. Until then, pass --again.
"""

import asyncio
import gzip
import json
import logging
import shutil
import sys
import tempfile
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from greenroom.frontends.discord import cast
from greenroom.frontends.discord.deliveries import Deliveries
from greenroom.frontends.discord.notices import Notices
from greenroom.frontends.discord.servers import Servers
from greenroom.frontends.discord.stories import Stories
from greenroom.frontends.openai import relay

sys.path.insert(0, str(Path(__file__).parents[1]))

import greenroom
from greenroom import Attachment, ModelError, Player
from greenroom.engine.backups import back_up
from greenroom.frontends.discord.deliveries import HeardMessage, Post
from greenroom.frontends.discord.places import ChannelPlace
from greenroom.frontends.discord.servers import ChannelOptions

from support.cards import png
from support.memory import OFTEN
from support.projects import write_project
from support.releases import read_project, release_model, row_counts
from support.syncing import sync
from support.worlds import COUNT

ANN, BOB = Player("ann", "Ann"), Player("bob", "Bob")
SETTINGS = f"{OFTEN}[limits]\ncalls_per_hour = 1000\n[scenes.idle]\nchance = 0\n"
CENTURY = 100 * 365 * 86400


async def say(engine, text, player=ANN, **options):
    turn = await engine.send(text, player=player, character="odile", **options)
    assert (await engine.drain()).errors == []
    return turn


async def tell_a_tale(engine, model, scratch):
    await say(engine, "I ride a zebra, thanks.", id="zebra")
    await say(engine, "My sister is Mara, you fool.", id="rewound")
    await engine.rewind((await engine.messages())[1].id)
    await say(engine, "You fool.", id="edited")
    deleted = await say(engine, "Ça va? 龙 🐉", id="scripts", facts={"weather": "rain"})
    model.replies, usual = {"text": "Mind the step.", "command": {"type": "doEmote", "emote": "happy"}}, model.replies
    await say(engine, "A crossing, please.", id="swiped")
    model.replies = usual
    await engine.regenerate()
    await engine.edit("edited", "Many thanks.")
    await engine.delete(deleted.reply.id)
    await engine.scenarios.edit({"toll": 3}, player=ANN)

    await say(engine, "I keep bees.", BOB, conversation="dm", private=True)
    await engine.relationships.set(0.9, player=BOB, character="odile")
    await engine.memory.add("The well is dry.", character="odile")
    entry = scratch / "2030-05-01.md"
    entry.write_text("# May 1, 2030\nThe river froze.\n", "utf-8")
    await engine.imports.run(entry, character="odile", circle="town")

    await engine.cast.put("smith", name="Brann", personality="Gruff.")
    yard = {"conversation": "yard", "present": ["smith", "odile"]}
    await engine.scenes.event("fixed the pump", who=BOB, sentiment=0.2, remark=True, **yard)
    await engine.scenes.idle(players=[BOB], topics=["the rain"], always=True, **yard)
    await engine.scenes.idle(players=[BOB], **yard)
    await say(engine, "Forget me.", "gone", conversation="yard")
    await engine.memory.forget("gone")

    inn = {"conversation": "inn", "character": "odile", "player": "cy"}
    await sync(engine, "1=a:Welcome.", "3=u:A room.", **inn)
    await sync(engine, "1=a:Welcome.", "2=e:Night falls.", "3=u:A room.", "4=a:Here.", **inn)
    await engine.drain()
    await engine.saves.save("early")


async def people_a_town(engine):
    town = {"world": "town"}
    await engine.cast.put("cora", name="Cora", **town)
    await engine.groups.put("harbour", gossip=1, add=["odile", "cora"], **town)
    await engine.memory.add("The boat leaves at dawn.", groups=["harbour"], pinned=True, **town)
    await engine.scenes.event("stole a pie", who=BOB, sentiment=-0.2, present=["odile"], remark=False, **town)
    await engine.scenes.event("They sup together.", present=["odile", "cora"], remark=False, **town)
    await say(
        engine, "Read this.", attachments=[Attachment("a letter", "Sail at nine."), Attachment("a map", png())], **town
    )


async def use_the_front_ends(engine):
    await relay.answer(engine, [{"role": "user", "content": "Good evening."}], character="odile")

    place, deliveries = ChannelPlace.shared("10", "20"), Deliveries(engine.database, engine.timeline, "discord")
    here = {"world": "discord", "conversation": place.conversation, "circle": place.circle}
    turn = await say(engine, "Hello, thanks.", "7", id="1001", **here)
    await deliveries.record(HeardMessage(1001, place, "7", "odile", None))
    await deliveries.put_post(Post(1002, 1001, 0, 0, "odile", turn.reply.id, 2**60))
    await engine.hear("Still there?", player="7", id="1003", **here)
    await deliveries.record(HeardMessage(1003, place, "7", "odile", "waiting"))
    await deliveries.record(HeardMessage(1000, place, "7", "odile", None, opens_story=True))
    await Stories(engine.database, "discord").begin(place, "odile")
    overhear = ChannelOptions("overhear", ["odile"])
    await Servers(engine.database, "discord").change(
        "10", lambda now: now.with_channel("20", overhear).with_block("8", True)
    )
    await deliveries.mark(1003)
    await cast.set_portrait(engine.database, "discord", "10-upload-00000000", png())
    await engine.tokens.create("old", worlds=["*"])
    await engine.tokens.revoke("old")
    await Notices(engine.database, "discord").is_due("a notice", CENTURY)

    won, found = [(await engine.challenge.attack(1, "plainly", player=each)).reply for each in (ANN, BOB)]
    assert (await engine.challenge.answer(1, won, player=ANN)).correct
    return {"password": found, "token": await engine.tokens.create("game", worlds=["slot-*"], traces=True, rate=60)}


async def leave_work_undone(engine, model):
    await engine.drain()
    model.replies = ModelError("The model is away.")
    with suppress(ModelError):
        await engine.send("Good night, you fool.", player=ANN, character="odile", id="unanswered")


async def write(folder, scratch):
    model, files = release_model(), {"checks/agrees.yaml": "say: A crossing?\nexpect: {mentions: [aye]}\n"}
    project = write_project(scratch / "project", SETTINGS, tree=COUNT, settings='file = "ferry.yaml"', files=files)
    (project / "characters" / "odile.yaml").rename(project / "characters" / "ferry.yaml")
    shutil.copytree(project, folder / "project")
    async with greenroom.open(project, models={"default": model}, background=False) as engine:
        await tell_a_tale(engine, model, scratch)
        await people_a_town(engine)
        secrets = await use_the_front_ends(engine)
        await leave_work_undone(engine, model)
        await engine.saves.save("last")
        (folder / "last.grsave").write_bytes(await engine.saves.export("last"))
        expected = {"secrets": secrets, "project": await read_project(engine)}
        await back_up(engine.project, folder / "greenroom.grbackup")
    (folder / "expected.json").write_text(json.dumps(expected, indent=1, ensure_ascii=False) + "\n", "utf-8")
    database = project / ".greenroom" / "greenroom.db"
    empty = [name for name, count in row_counts(database).items() if not count]
    assert not empty, f"Add to this script until these tables have a row: {empty}"
    shutil.copy(database, folder)

    stored = database.read_bytes() + gzip.decompress((folder / "greenroom.grbackup").read_bytes())
    for path in (scratch, Path(greenroom.__file__).parent):
        assert str(path).encode() not in stored, f"The database holds the path {path}."


def main():
    folder = Path(__file__).parent / version("greenroom")
    if folder.exists() and sys.argv[1:] != ["--again"]:
        sys.exit(f"{folder} exists. If this version is yet to be released, pass --again.")
    # One turn fails on purpose.
    logging.disable()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        asyncio.run(write(scratch / "release", scratch))
        shutil.rmtree(folder, ignore_errors=True)
        shutil.move(scratch / "release", folder)
    print(f"Wrote {folder}")


if __name__ == "__main__":
    main()
