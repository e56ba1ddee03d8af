"""Every release's database, backup and save file open whole in this version. `write.py` adds a release."""

import json
import shutil
from importlib.metadata import version
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

import greenroom
from greenroom import JobCounts, Player
from greenroom.frontends.discord.notices import Notices
from greenroom.frontends.openai import relay
from greenroom.storage.schema import metadata

from support.memory import prompts_for, short_mending_delay  # noqa: F401
from support.releases import read_project, read_world, release_model, row_counts
from support.syncing import sync, texts
from support.worlds import restore

RELEASES = sorted(file.parent for file in Path(__file__).parent.glob("*/expected.json"))
# After two thanks and four replies, one of them deleted. Since 0.2.0, thanks wear off and a deletion takes back a run.
THANKED = {"0.1.0": (0.7, 4), "0.2.0": (0.65, 3)}
ANN = {"player": Player("ann", "Ann"), "character": "odile"}


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def expected(release):
    return json.loads((release / "expected.json").read_text("utf-8"))


@pytest.fixture
def project(release, tmp_path):
    folder = shutil.copytree(release / "project", tmp_path / "project")
    (folder / ".greenroom").mkdir()
    return folder


def opened(project, model, url=None):
    # In the background, jobs would run and old traces be deleted before they were looked at.
    return greenroom.open(project, models={"default": model}, settings={"storage": {"url": url}}, background=False)


def cut_to(found, recorded):
    """Leaves out the fields that later versions have added."""
    if isinstance(found, dict) and isinstance(recorded, dict) and recorded:
        return {name: cut_to(value, recorded[name]) for name, value in found.items() if name in recorded}
    if isinstance(found, list) and isinstance(recorded, list) and len(found) == len(recorded):
        return [cut_to(*pair) for pair in zip(found, recorded, strict=True)]
    return found


def test_this_version_has_its_folder():
    assert version("greenroom") in [folder.name for folder in RELEASES], "Run: python tests/releases/write.py"


async def test_the_database(release, project, expected):
    file, model = shutil.copy(release / "greenroom.db", project / ".greenroom"), release_model()
    before = row_counts(file)
    assert all(before.values())
    async with opened(project, model) as engine:
        # On SQLite, a migration that rebuilds a table empties those that refer to it.
        assert [name for name, count in row_counts(file).items() if count < before.get(name, 0)] == []
        with engine.database.engine.connect() as connection:
            differences = compare_metadata(MigrationContext.configure(connection), metadata)
        assert differences == [], "A released migration was changed. Add a new one in its place."
        await check_project(release, engine, model, expected)


async def test_the_backup(release, project, expected, storage_url):
    model = release_model()
    async with opened(project, model, storage_url) as engine:
        await restore(engine, release / "greenroom.grbackup")
        await check_project(release, engine, model, expected)


async def test_the_save_file(release, project, expected, storage_url):
    model, world = release_model(), expected["project"]["worlds"]["default"]
    async with opened(project, model, storage_url) as engine:
        await engine.saves.load((await engine.saves.import_((release / "last.grsave").read_bytes())).name)
        assert cut_to(await read_world(engine, "default"), world) == world
        await play_on(release, engine, model)


async def check_project(release, engine, model, expected):
    assert cut_to(await read_project(engine), expected["project"]) == expected["project"]
    assert (await engine.tokens.find(expected["secrets"]["token"])).name == "game"
    assert (await engine.challenge.answer(1, expected["secrets"]["password"], player="bob")).earned
    assert not await Notices(engine.database, "discord").is_due("a notice", 1)

    worlds = await engine.worlds.all()
    chat = [("user", "Good evening."), ("assistant", "Aye."), ("user", "Me again.")]
    await relay.answer(engine, [{"role": role, "content": text} for role, text in chat], character="odile")
    assert await engine.worlds.all() == worlds, "A chat client's conversation was not recognised."

    await play_on(release, engine, model)
    await engine.saves.load("early")
    assert (await texts(engine))[-2:] == ["A crossing, please.", "Aye."]
    assert await standing(engine) == (THANKED[release.name][0], {"runs": THANKED[release.name][1], "toll": 3})


async def standing(engine):
    assert await engine.drain() == JobCounts(0, 0, [])
    return await engine.relationships.get(**ANN), (await engine.scenarios.state(**ANN)).state


async def play_on(release, engine, model):
    """Ann has thanked twice, and then been rude in a message that is neither rated nor answered yet."""
    feeling, runs = round(THANKED[release.name][0] - 0.1, 2), THANKED[release.name][1]
    assert await standing(engine) == (feeling, {"runs": runs, "toll": 3})
    await engine.send("Good night, you fool.", id="unanswered", **ANN)
    assert (await texts(engine))[-3:] == ["Aye.", "Good night, you fool.", "Aye."]
    assert await standing(engine) == (feeling, {"runs": runs + 1, "toll": 3})
    prompts = await prompts_for(engine, model, "Do I ride a zebra?", **ANN)
    assert ("I ride a zebra" in prompts, "bees" in prompts, "Mara" in prompts) == (True, False, False)

    await engine.rewind("rewound")
    assert await texts(engine) == ["I ride a zebra, thanks.", "Aye.", "My sister is Mara, you fool."]
    assert (await standing(engine))[0] == 0.5
    prompts = await prompts_for(engine, model, "Who is my sister?", **ANN)
    assert ("Mara" in prompts, "A crossing" in prompts) == (True, False)

    inn = {"conversation": "inn", "character": "odile", "player": "cy"}
    known = [message.id for message in await engine.messages(conversation="inn")]
    ids = await sync(engine, "1=a:Welcome.", "2=e:Night falls.", "3=u:A room.", "4=a:Here.", "5=u:Good.", **inn)
    assert ids[:4] == known
