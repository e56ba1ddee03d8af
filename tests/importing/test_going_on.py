"""An imported chat goes on in the terminal, and goes back to SillyTavern."""

import json

from greenroom.testing import ScriptedModel

from support.chat_files import said, write_group_chat
from support.commands import greenroom
from support.fake_openai import FakeOpenAI
from support.gates import numbered
from support.projects import served_by, write_project


def test_a_group_chat_goes_on_and_is_exported_and_imported_again(tmp_path):
    with FakeOpenAI(lambda body: "Aye.") as model:
        toml = served_by(model) + "[sentiment]\nenabled = false\n[recall]\nenabled = false\n"
        project = write_project(tmp_path / "project", toml, characters=("odile", "bram"))

        def run(*arguments, stdin=""):
            result = greenroom(*arguments, stdin=stdin, cwd=project)
            assert result.returncode == 0, result.stderr
            return result.stdout

        run("chat", "odile", stdin="An older talk.\n")
        run("import", write_group_chat(tmp_path / "chat.jsonl"))
        shown = run("chat", "odile", stdin="/swipe 3\nWho steers?\n/state\n/chats\n")
        assert "Bram: Eels." in shown and "Bram: Tar." in shown and "Alex: Who steers?\n\nBram: Aye." in shown
        assert "coins" in shown and "1* (imported)" in shown
        assert "An older talk." in run("chat", "odile", "--player", "Player")

        run("export", "odile", "out.jsonl")
        header, *lines = map(json.loads, (project / "out.jsonl").read_text().splitlines())
        assert header["chat_metadata"]["variables"] == {"coins": "3"}
        assert [(each["name"], each["swipes"], each["swipe_id"]) for each in lines if not each["is_user"]] == [
            ("Odile", ["Evening.", "Late, Alex."], 0),
            ("Odile", ["Walruses.", "Salt."], 1),
            ("Bram", ["Rope.", "Eels.", "Tar."], 2),
            ("Bram", ["Aye."], 0),
        ]
        with (project / "out.jsonl").open("a") as file:
            file.write("\n".join(json.dumps(each) for each in (said("Alex", "Home?"), said("Odile", "Home."))))
        assert "2 of them new" in " ".join(run("import", "out.jsonl").split())
        assert "Odile: Home." in run("chat", "odile", stdin="/new\n")
        assert "Home." not in run("chat", "odile")


async def test_only_the_chosen_swipe_is_remembered(open_engine, tmp_path):
    engine = await open_engine(ScriptedModel(numbered()), characters=("odile", "bram"))
    await engine.imports.run(write_group_chat(tmp_path / "chat.jsonl"))
    (chat,) = await engine.imports.chats()
    place = {"conversation": chat.conversation}

    async def recalled():
        await engine.drain()
        return [each.text for each in await engine.recall("Salt walruses", player="Alex", character="odile", **place)]

    assert "Salt." in await recalled() and "Walruses." not in await recalled()
    other, _ = await engine.alternatives((await engine.messages(**place))[2].id, **place)
    await engine.rewind(other.id, **place)
    assert "Walruses." in await recalled() and "Salt." not in await recalled()


async def test_an_export_comes_back_after_an_edit_here_and_a_swipe_there(open_engine, tmp_path):
    engine = await open_engine(ScriptedModel(["So it is zanzibar.", "Aye."]))
    turn = await engine.send("It is zanzibar.", player="Alex", private=True)
    await engine.send("Good.", player="Alex")
    await engine.edit(turn.message.id, "Never mind.")
    lines = [*map(json.loads, (await engine.imports.export_chat()).data.splitlines())]
    lines[-1] |= {"swipes": ["Aye.", "Nay."], "swipe_id": 1, "mes": "Nay."}
    lines += [said("Alex", "Home?"), said("Odile", "Home.")]
    (tmp_path / "back.jsonl").write_text("\n".join(map(json.dumps, lines)), encoding="utf-8")
    await engine.imports.run(tmp_path / "back.jsonl")
    assert [each.text for each in await engine.messages()][-4:] == ["Good.", "Nay.", "Home?", "Home."]
