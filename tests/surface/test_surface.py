"""What was released keeps working."""

import re

import pytest
from surface import listing, recording
from surface.python_names import PythonNames, exported
from surface.recording import Differences


async def test_the_public_surface_is_as_recorded(tmp_path):
    async with listing.open_sample(tmp_path) as engine:
        now, names = await listing.surface(engine), PythonNames(engine)
    differences = Differences.between(recording.read(), now)
    if differences.breaks or differences.additions:
        pytest.fail(str(differences), pytrace=False)
    unnamed = names.mentioned - {each for each in exported().values() if isinstance(each, type)}
    assert not unnamed, "A public signature names these, so greenroom should export them."


@pytest.mark.parametrize(
    ("change", "breaks"),
    [
        ({"python Engine.send mood": "str | None = None"}, False),
        ({"python Engine.wave": "function -> None", "python Engine.wave at": "required, #1, str"}, False),
        ({"python Engine.send mood": "required, str"}, True),
        ({"python Engine.send text": None}, True),
        ({"http POST C/messages body.mood": "required, string"}, True),
        ({"http POST C/messages body.player.age": "required, integer"}, True),
        ({"http PUT W/characters body.characters[].age": "required, integer"}, True),
        ({"command greenroom chat --mood": "required, value"}, True),
        ({"setting server.port": "integer = 1"}, True),
    ],
)
def test_a_break_is_told_from_an_addition(change, breaks):
    recorded = recording.read()
    differences = Differences.between(recorded, {name: fact for name, fact in (recorded | change).items() if fact})
    assert bool(differences.breaks) is breaks
    assert (recording.COMMAND in str(differences)) is not breaks
    assert all(subject in str(differences) for subject in change)


def test_every_table_is_declared_where_saves_look_for_it():
    files = [each for each in listing.SOURCE.rglob("*.py") if "migrations" not in each.parts]
    declaring = [each for each in files if re.search(r"^\w+ = \w*\.?\w*[tT]able\(", each.read_text("utf-8"), re.M)]
    assert {each.name for each in declaring} == {"tables.py", "schema.py"}
