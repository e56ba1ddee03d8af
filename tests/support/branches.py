"""A project with one character for each kind of state, for stories that format 1 stored."""

from support.gates import numbered
from support.memory import OFTEN, scribe
from support.projects import each, write_project

PLACES = ["gate", "inn"]
WHISPER = "The key is under the anvil."
MODES = {"odile": "player", "dov": "shared", "eli": "world"}


def model():
    return scribe(numbered())


def write_tale(folder):
    write_project(folder, tree=each({"type": "increment_state", "data": {"runs": 1}}), characters=MODES)
    tables = (f'[characters.{id}]\nscenario = "plot.json"\nstate = "{mode}"\n' for id, mode in MODES.items())
    (folder / "greenroom.toml").write_text(OFTEN + "".join(tables), "utf-8")
    return folder


async def states_on_every_branch(engine, ids):
    found = []
    for name, to in ((place, id) for place in PLACES for id in (None, *ids[place])):
        await engine.rewind(to, conversation=name)
        pairs = ({"player": player, "character": id} for player in ("Ann", "Bob") for id in MODES)
        found.append([(await engine.scenarios.state(**pair, conversation=name)).state for pair in pairs])
    return found
