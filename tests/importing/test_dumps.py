"""mod-ollama-chat's tables."""

import gzip
import tomllib

import pytest
import sqlalchemy as sa

from greenroom import InputError
from greenroom.importers.ollama_chat.names import read_names
from greenroom.importers.ollama_chat.sql_dump import read_dump
from greenroom.importers.tables import import_marks
from greenroom.testing import ScriptedModel

from support.importing import HEIDISQL, MYSQLDUMP, PHPMYADMIN, contents, told, write

SAID = ["guess my pet's name", "No idea.", 'it\'s "Pip"; -- my cat\\dog (really), ok', "Pip it is."]
SENTIMENTS = "INSERT INTO mod_ollama_chat_bot_player_sentiments VALUES (1,501,7,0.8),(2,501,8,1.7);"
DUMPS = {
    "mysqldump": MYSQLDUMP,
    "phpmyadmin": PHPMYADMIN,
    "heidisql": HEIDISQL,
    "powershell": MYSQLDUMP.encode("utf-16"),
    "binary": gzip.compress(b"INSERT INTO account_data VALUES (_binary '\xff\x81\\'');\n" + MYSQLDUMP.encode()),
}


async def feelings(engine, world="default"):
    return {(each.character, each.player): each.value for each in await engine.relationships.all(world=world)}


async def test_each_tools_dump_gives_the_same_realm(open_engine, tmp_path):
    engine = await open_engine(ScriptedModel())
    for world, dump in DUMPS.items():
        name = "dump.sql.gz" if world == "binary" else "dump.txt"
        file = write(tmp_path, {name: dump}) / name
        planned = await engine.imports.run(file, world=world, dry_run=True)
        assert await feelings(engine, world) == {}
        report = await engine.imports.run(file, world=world)
        assert report.items == planned.items
        assert await feelings(engine, world) == {("Brakka", "Anwen"): 0.8, ("Zoë", "Anwen"): 0.2}, world
        assert [each.text for each in await engine.messages(world=world, conversation="ollama/Brakka/Anwen")] == SAID
        assert (await engine.cast.get("Brakka", world=world)).personality == "SOUR"
        assert "1 row of GUIDs that have no name, perhaps of deleted characters: 503." in told(report, "skipped")
    assert tomllib.loads(contents(engine.folder)["greenroom.toml"].decode())["personalities"] == {
        "SOUR": "Grumble; it's all too dear.",
        "BOSS": {"text": "Give orders.", "drawn": False},
    }


async def test_a_second_import_undoes_nothing(open_engine, tmp_path):
    engine = await open_engine(ScriptedModel(ratings={"thanks": "POSITIVE"}))
    talk = {"character": "Brakka", "player": "Anwen", "conversation": "ollama/Brakka/Anwen", "private": True}
    await engine.cast.put("Brakka", personality="Shy.")
    await engine.send("thanks", **talk)
    await engine.drain()
    file = write(tmp_path, {"dump.sql": MYSQLDUMP}) / "dump.sql"
    await engine.imports.run(file)
    assert (await feelings(engine))["Brakka", "Anwen"] == 0.9
    assert (await engine.cast.get("Brakka")).personality == "Shy."
    assert len(await engine.messages(conversation=talk["conversation"])) == 2
    assert SAID[2] in [memory.text for memory in await engine.recall("Pip", character="Brakka", **_place(talk))]

    await engine.relationships.set(0.1, character="Brakka", player="Anwen")
    await engine.cast.delete("Zoë")
    before = await feelings(engine), await engine.conversations(), await engine.cast.all()
    assert told(await engine.imports.run(file), "added") == ""
    assert (await feelings(engine), await engine.conversations(), await engine.cast.all()) == before

    await engine.memory.forget("Anwen")
    marks = await engine.database.read(lambda each: each.execute(sa.select(import_marks.c.digests)).all())
    assert [row.digests for row in marks] == [["made"]]


def _place(talk):
    return {name: talk[name] for name in ("player", "conversation")}


async def test_guids_need_names(open_engine, tmp_path):
    engine = await open_engine(ScriptedModel())
    source = write(tmp_path / "in", {"a.sql": SENTIMENTS, "names.csv": "guid,name\n7,Anwen\n8,Bo\n501,ODILE\n"})
    assert "a CSV of guid,name" in told(await engine.imports.run(source / "a.sql"), "failed")
    assert "names alone" in told(await engine.imports.run(source / "names.csv"), "failed")
    assert "1 row of mod_ollama_chat_bot_player_sentiments" in told(await engine.imports.run(source), "skipped")
    assert await feelings(engine) == {("odile", "Anwen"): 0.8}


async def test_copied_rows_of_private_talk_never_become_knowledge(open_engine, tmp_path):
    engine = await open_engine(ScriptedModel())
    rows = "id,bot_guid,player_guid,player_message\n1,501,7,I hid it in the well\n"
    files = {"history.csv": rows, "history.txt": rows.replace(",", "\t")}
    report = await engine.imports.run([write(tmp_path, files) / name for name in files])
    assert (told(report, "added"), told(report, "failed").count("only as SQL")) == ("", 2)


@pytest.mark.parametrize(
    "text",
    [
        "guid,name\n7,Anwen\n1501,Zoë\n",
        "guid,name\n7,Anwen\0\n1501,Zoë\n",
        'guid,name,note\n7,Anwen,"two\nlines"\n1501,Zoë,\n',
        'My realm\n\n"Name";"Account";"GUID"\nAnwen;1;7.0\nZoë;2;1.501\n;;\n',
        "guid\tname\n7\tAnwen\n1501\tZoë\n9\tNULL\n",
        '"7","1","Anwen","4"\n"1501","2","Zoë","6"',
        "+------+-------+\n| guid | name  |\n+------+-------+\n|    7 | Anwen |\n| 1501 | Zoë   |\n+------+-------+\n",
    ],
)
def test_names_are_read_however_they_were_saved(tmp_path, text):
    assert read_names(write(tmp_path, {"names": text}) / "names") == ({7: "Anwen", 1501: "Zoë"}, [])


@pytest.mark.parametrize(
    ("rows", "cause"),
    [('8,"Bo\n9,Vi\n', ":4: a quote on this line does not close"), ("7,Bo\n", ":4: the GUID 7 is both Anwen and Bo")],
)
def test_names_that_would_be_misread_are_refused_at_their_line(tmp_path, rows, cause):
    with pytest.raises(InputError, match=cause):
        read_names(write(tmp_path, {"names": f"guid,name\n\n7,Anwen\n{rows}"}) / "names")


def test_a_number_too_long_to_be_a_guid_is_listed_as_unread(tmp_path):
    number = "1" + ".000" * 1500
    assert read_names(write(tmp_path, {"names": f"guid,name\n{number},Bo"}) / "names") == ({}, [f"{number} Bo"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("SET a = 1;\nINSERT INTO t VALUES (1, 'cut", "cut short"),
        ("SET a = 1;\nINSERT INTO t VALUES (1, 'a'), (2;", ":2: t cannot be read: a bracket never closes"),
        ("SET a = 1;\nINSERT INTO t VALUES (1), (2)", ":2: this statement has no ;"),
        ("INSERT INTO other VALUES (1), (2", "cut short"),
        ("INSERT INTO t SELECT * FROM u;", "only INSERT with VALUES"),
        ("USE a; INSERT INTO t VALUES (1); USE b; INSERT INTO t VALUES (1);", "one realm at a time"),
    ],
)
def test_a_dump_that_would_be_misread_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_dump(write(tmp_path, {"a.sql": text}) / "a.sql", {"t": ["id"]})
