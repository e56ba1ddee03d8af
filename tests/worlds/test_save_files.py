import gzip
import json
import re
import time

import pytest

from greenroom import ConflictError, InputError, JobCounts, limits
from greenroom.worlds import files

from support.memory import OFTEN, prompts_for, say, short_mending_delay  # noqa: F401
from support.worlds import COUNT, DRIFTING, altered, everything, pack, play, rater, rows, unpack


async def test_a_save_plays_on_in_another_project_and_comes_back(open_engine, elsewhere):
    engine = await open_engine(rater(), DRIFTING, tree=COUNT)
    # An upload to one world takes the keys of all as far as it may, and the rest of this test is none the worse.
    await engine.send("Another world's secret.", player="Ann", reply=False, world="other")
    await engine.saves.save("far", world="other")
    far, furthest = await engine.saves.export("far", world="other"), time.time_ns() // 1000
    await engine.saves.import_(altered(far, last_key=furthest), name="far", world="other")
    with pytest.raises(InputError, match="keys are out of range"):
        await engine.saves.import_(altered(far, last_key=furthest + 2**36), name="far", world="other")
    assert int(await engine.memory.add("The bridge is out.")) > furthest

    await play(engine)
    saved = await engine.saves.save("gate")
    data = await engine.saves.export("gate")
    assert b"secret" not in gzip.decompress(data)
    assert unpack(data)[1]["traces"]["rows"] == []

    assert await elsewhere.saves.import_(data, world="slot") == saved
    assert await elsewhere.messages(world="slot") == []
    await elsewhere.saves.load("gate", world="slot")
    assert await everything(elsewhere, "slot") == await everything(engine)
    assert {"drift", "event", "set"} < {step.cause for step in await elsewhere.relationships.history(world="slot")}
    assert unpack(await again(elsewhere, "slot"))[1] == unpack(data)[1]

    # These are last only if the new project's keys are now above the file's.
    await say(elsewhere, "You fool.", "Fare well.", world="slot")
    assert [message.text for message in await elsewhere.messages(world="slot", last=2)] == ["Fare well.", "Aye."]
    data = await again(elsewhere, "slot")

    with pytest.raises(ConflictError, match="has a save 'gate' already"):
        await engine.saves.import_(data)
    await engine.saves.import_(data, name="gate")
    await engine.saves.load("gate")
    assert await everything(engine) == await everything(elsewhere, "slot")
    assert list(engine.project.data.glob("unpacking-*")) == []

    # Nothing of a forgotten player is in an earlier save's file, and the file is still sound.
    for player in ("Ann", "Cy"):
        await engine.memory.forget(player)
    data = await engine.saves.export("gate")
    assert set(re.findall(r"\b(?:Ann|Cy|zebra|pump|A room|bees)\b", gzip.decompress(data).decode())) == {"bees"}
    await elsewhere.saves.import_(data, name="gate", world="slot")


async def again(engine, world):
    await engine.saves.save("gate", world=world)
    return await engine.saves.export("gate", world=world)


async def test_a_job_in_a_file_spends_in_the_name_of_the_world_that_it_lands_in(open_engine, monkeypatch):
    engine = await open_engine(rater(), background=False)
    await engine.send("You fool.", player="Ann", world="rich")
    await engine.saves.save("rude", world="rich")
    header, tables = unpack(await engine.saves.export("rude", world="rich"))
    await engine.drain()
    for job in tables["jobs"]["rows"]:
        job.update(payload=json.dumps({**json.loads(job["payload"]), "world": "rich"}), attempt=2**31 - 1, error="!")
    spenders, rate = [], engine.models.rate
    monkeypatch.setattr(engine.models, "rate", lambda text, who: spenders.append(who.world) or rate(text, who))

    await engine.saves.import_(pack(header, tables), world="slot")
    await engine.saves.load("rude", world="slot")
    await engine.saves.copy("rude", to="twin", world="rich")
    assert await engine.drain() == JobCounts(0, 0, [])
    assert sorted(spenders) == ["slot", "twin"]


async def test_a_name_in_a_file_is_never_a_path(open_engine, tmp_path):
    engine, outside = await open_engine(rater(), background=False), tmp_path / "outside.json"
    outside.write_text(json.dumps(COUNT))
    await engine.cast.put("smith")
    await engine.saves.save("one")
    card = {"name": "Brann", "extensions": {"greenroom": {"scenario": str(outside)}}}
    data = altered(await engine.saves.export("one"), "made_characters", id="../../outside", card=json.dumps(card))

    save = await engine.saves.import_(altered(data, name="../../up"))
    await engine.saves.load(save.name)
    assert (await engine.send("Hello.", player="Ann", character="../../outside")).scenario is None
    assert sorted(path.name for path in tmp_path.iterdir()) == ["outside.json", "project"]
    assert [*map(files.file_name, (save.name, "NUL"))] == ["_.._up.grsave", "_NUL.grsave"]


def bad_files(data):
    header, tables = unpack(data)
    text, last = gzip.decompress(data), tables["messages"]["rows"][-1]["key"]
    players, middle = tables["players"], len(data) // 2
    with_world = {"columns": [*players["columns"], "world"], "rows": [{**row, "world": 1} for row in players["rows"]]}
    return [
        (b"", "not a Greenroom save"),
        (b"SQLite format 3\0", "not a Greenroom save"),
        (gzip.compress(b"[1]\n"), "not a Greenroom save"),
        (data[:middle], "cut short"),
        (data[:-6] + bytes([data[-6] ^ 1]) + data[-5:], "was altered"),
        (gzip.compress(text[: text.rindex(b"{")]), "cut short"),
        (gzip.compress(text + b"[]\n"), "some of it is missing"),
        (altered(data, greenroom="backup"), "greenroom restore"),
        (altered(data, schema="9999"), "newer Greenroom"),
        (altered(data, version=2), "newer Greenroom"),
        (altered(data, last_key=2**53), "keys are out of range"),
        (altered(data, last_key=3), "keys are out of range"),
        (pack(header, {**tables, "players": with_world}), "players has the wrong columns"),
        (pack(header, {**tables, "saves": players}), "'saves' where none belongs"),
        (altered(data, "messages", parent=last), "out of order"),
        (altered(data, "conversations", head=last + 1), "a message is missing"),
        (altered(data, "messages", extras="[" * 500 + "]" * 500), "nested too deeply"),
        (altered(data, "messages", extras="7"), "messages.extras holds"),
        (altered(data, "messages", on_path="yes"), "on_path holds the wrong kind"),
        (altered(data, "revisions", message=last + 1), "do not fit together"),
        (altered(data, "sentiment_entries", value=7), "sentiment is out of range"),
        (altered(data, "records", successor=tables["records"]["rows"][-1]["key"]), "records are out of order"),
        (altered(data, "jobs", kind="shell"), "job of a kind"),
    ]


async def test_a_bad_file_is_refused_with_its_cause_and_changes_nothing(open_engine, monkeypatch):
    engine = await open_engine(rater(), background=False)
    await engine.send("You fool.", player="Ann")
    await engine.saves.save("rude")
    data, before = await engine.saves.export("rude"), await rows(engine)
    for bad, cause in bad_files(data):
        with pytest.raises(InputError, match=cause):
            await engine.saves.import_(bad, name="rude")

    with pytest.raises(InputError, match="more than 0 unfinished jobs"):
        await engine.saves.import_(data, name="rude", most_jobs=0)
    monkeypatch.setattr(limits, "SAVE_BYTES", 1000)
    with pytest.raises(InputError, match="too large"):
        await engine.saves.import_(altered(data, "revisions", text="a" * 1_000_000), name="rude")
    assert await rows(engine) == before


@pytest.mark.parametrize("text", ["Hello.", "la " * 9000])
async def test_a_save_past_every_fixed_limit_is_exported_and_brought_back(open_engine, monkeypatch, text):
    for name in ("SAVE_BYTES", "SAVE_ROWS", "SAVE_ROW_BYTES", "SAVE_JOBS"):
        monkeypatch.setattr(limits, name, 1)
    engine = await open_engine(rater(), background=False)
    for _ in range(10):
        await engine.send(text, player="Ann")
    await engine.saves.save("long")
    await engine.saves.import_(await engine.saves.export("long"), world="other")
    await engine.saves.load("long", world="other")
    assert await engine.messages(world="other") == await engine.messages()
