"""Writes small projects for tests."""

import json

# For tests that read the exact value from a prompt. The default wording has no number.
NUMBERED_FEELING = '[sentiment]\nprompt = "Your feeling toward {player_name} is {sentiment_value}."\n'
PERSONA = "name: {name}\ndescription: {name} runs the ferry.\n"


def query(question, **fields):
    return {"type": "query", "data": question, **fields}


def each(*nodes):
    """Runs all the nodes, whatever their results."""
    return {"type": "sequence", "nodes": [{"type": "succeed", "node": node} for node in nodes]}


def says(*lines):
    return {"add_scenarios": list(lines)}


def directs(*lines):
    return {"type": "add_scenarios", "data": list(lines)}


def write_project(folder, toml="", *, tree=None, characters=("odile",), settings="", files=None):
    """`settings` goes into every character's table. Each gets `tree`, if there is one."""
    scenario = 'scenario = "scenarios/plot.json"\n' if tree else ""
    tables = "".join(f"\n[characters.{id}]\n{scenario}{settings}\n" for id in characters)
    written = {
        "greenroom.toml": toml + tables,
        **{f"characters/{id}.yaml": PERSONA.format(name=id.title()) for id in characters},
        **({"scenarios/plot.json": json.dumps(tree, indent=1)} if tree else {}),
        **(files or {}),
    }
    for name, content in written.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def served_by(server):
    """Settings that give every role to a fake server."""
    return f'[providers.home]\nurl = "{server.url}"\n[models]\ndefault = "home:fake"\n'
