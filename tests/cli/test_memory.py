import greenroom as package

from support.commands import greenroom, json_lines
from support.memory import OFTEN, say, scribe
from support.projects import write_project


async def test_memories_are_searched_shown_added_exported_and_forgotten(tmp_path):
    write_project(tmp_path, OFTEN)
    async with package.open(tmp_path, models={"default": scribe()}) as engine:
        await say(engine, "I keep \x1b[2J bees.", "They sting.", private=True)

    def memory(*arguments):
        return greenroom("memory", *arguments, cwd=tmp_path)

    assert "add --player" in memory("search", "bees").stdout
    found = memory("search", "bees", "--player", "Ann")
    assert ("Ann: I keep [2J bees." in found.stdout, "words only" in found.stderr) == (True, True)

    (added,) = json_lines(memory("add", "The toll is two coins.", "--json"))
    assert [each["kind"] for each in json_lines(memory("show", "--json"))] == ["notepad", "journal", "note"]
    memory("export", "out/journal.md")
    assert "Dear diary" in (tmp_path / "out/journal.md").read_text()

    assert memory("forget", "--player", "ann").returncode == 1
    assert json_lines(memory("forget", "--player", "Ann", "--json")) == [{"player": "Ann", "messages": 4}]
    assert memory("show").stdout.split("\n")[1:] == ["The toll is two coins.", "", ""]
    assert [memory("forget", "--id", added["id"]).returncode for _ in range(2)] == [0, 1]
